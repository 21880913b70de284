"""The plain values that a catalogue is made from, and who they come from."""

from dataclasses import dataclass, field
from typing import NamedTuple

from webapp.rules.book import Rule
from webapp.rules.codex import Detachment, Faction
from webapp.rules.units.datasheet import Datasheet

RuleKey = tuple[int, str, str]
"""Edition, faction and id."""


class Credit(NamedTuple):
    name: str
    link: str

    @property
    def line(self) -> str:
        """The words that the source's terms ask for."""
        return f"Powered by {self.name}"


@dataclass
class Contents:
    """Keys begin with the edition. Rules are in the book's order."""

    factions: dict[str, Faction]
    datasheets: dict[tuple[int, str], Datasheet]
    detachments: dict[tuple[int, str, str], Detachment]
    rules: dict[RuleKey, Rule]
    rules_date: str
    """The day on which the rule book was last checked against the game's current rules."""
    wordings: dict[RuleKey, str] = field(default_factory=dict)
    """Safe HTML, which only imports bring."""
    imported: frozenset[str] = frozenset()
    """The ids of the datasheets that only imports bring."""
    credits: tuple[Credit, ...] = ()
