"""What a source holds, in the same form whichever source it is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from webapp.catalogue.wording import RuleWording
from webapp.rules.units.datasheet import Price
from webapp.sources.printed import Invulns, PrintedSheet


class ImportedRule(NamedTuple):
    """A rule's wording. `faction` is the source's id or name for it, and `markup` is not yet sanitised."""

    faction: str
    wording: RuleWording
    markup: str
    mode: str = ""
    parts: tuple[str, ...] = ()
    """For a rule with choices: its opening, all its choices, and then each. The book may have entries for these."""
    points: int = 0
    """An enhancement's cost."""


@dataclass(frozen=True)
class ImportedSheet:
    """A datasheet, with its options and Damaged bracket still in prose."""

    faction: str
    printed: PrintedSheet
    faction_keywords: tuple[str, ...]
    options: tuple[str, ...]
    """One line each, with ◦ before each item of a list."""
    points: tuple[Price, ...]
    damaged: str
    rules: tuple[ImportedRule, ...]
    invulns: tuple[Invulns, ...] = ()
    """By stat line, where the source gives each its own."""
    personal: Mapping[str, list[str]] = field(default_factory=dict)
    """The keywords that only some models have, by the label that names those models."""
    mode: str = ""
    transport: str = ""
    army_rules: tuple[str, ...] = ()
    wargear_points: tuple[tuple[str, int], ...] | None = None
    """None where the source gives no prices of wargear."""


class Skip(NamedTuple):
    what: str
    name: str
    reason: str


@dataclass
class Export:
    edition: int
    date: str
    datasheets: list[ImportedSheet] = field(default_factory=list)
    rules: list[ImportedRule] = field(default_factory=list)
    """Those of armies and detachments, and the core stratagems."""
    detachment_points: dict[str, int] = field(default_factory=dict)
    """By the slug of the detachment's name."""
    faction_names: dict[str, str] = field(default_factory=dict)
    """By the `faction` of the datasheets and rules, for those that the catalogue may not have."""
    skipped: list[Skip] = field(default_factory=list)
