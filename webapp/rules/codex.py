"""The rules and detachments that one army can use, in one edition."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from webapp.rules.book import Rule
from webapp.rules.names import rule_slug, slug
from webapp.rules.notation.effects import Condition
from webapp.rules.notation.parser import parse_conditions
from webapp.rules.units.datasheet import RETIRED

CORE = "core"


@dataclass(frozen=True)
class Faction:
    id: str
    name: str
    parent: str | None = None
    keywords: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()

    @property
    def family(self) -> str:
        """Space Marine chapters share their datasheets and most of their rules."""
        return self.parent or self.id


@dataclass(frozen=True)
class Detachment:
    id: str
    name: str
    points: int = 0
    mode: str = ""
    factions: tuple[str, ...] = ()
    """The only factions that may take it, if it is limited within its family."""

    @property
    def retired(self) -> bool:
        return self.mode == RETIRED


class Pick(NamedTuple):
    """A rule that is switched on, or one of its options. `role` is the part of the unit that bears it, if given."""

    rule: Rule
    option: str = ""
    role: str = ""

    @property
    def id(self) -> str:
        return f"{self.rule.id}/{rule_slug(self.option)}" if self.option else self.rule.id

    @property
    def label(self) -> str:
        return f"{self.rule.name}: {self.option}" if self.option else self.rule.name

    @property
    def needs(self) -> tuple[Condition, ...]:
        return (*self.rule.needs, *parse_conditions(self.rule.entry.option_needs.get(self.option, "")))


def _spellings(rule: Rule) -> Iterator[tuple[str, str]]:
    """Each name of the rule, and the option that it means, if any."""
    groups = rule.datasheets or {rule.group_slug}
    for name in (rule.slug, f"{rule.slug}-{rule.group_slug}", *(f"{group}/{rule.slug}" for group in groups)):
        yield name, ""
    for name in rule.entry.called:
        yield rule_slug(name), ""
    renamed = {old: new for old, new in rule.entry.renamed.items() if new in rule.entry.options}
    for name, option in ({option: option for option in rule.entry.options} | renamed).items():
        for head in ("", f"{rule.slug}/", *(f"{g}/{middle}" for g in groups for middle in ("", f"{rule.slug}/"))):
            yield head + rule_slug(name), option


class Codex:
    def __init__(self, faction: Faction | None, rules: Iterable[Rule], detachments: Iterable[Detachment]) -> None:
        """Retired rules and detachments are among them, since links and stored armies still name them."""
        self.faction, self.rules = faction, tuple(rules)
        self.detachments = {detachment.id: detachment for detachment in detachments}
        self.by_group: dict[str, list[Rule]] = {}
        self.by_datasheet: dict[str, list[Rule]] = {}
        for rule in self.rules:
            for name in rule.datasheets:
                self.by_datasheet.setdefault(name, []).append(rule)
            if not rule.datasheets:
                self.by_group.setdefault(rule.group_slug, []).append(rule)
        self.lent = [rule for rule in self.rules if rule.datasheets and rule.entry.support and not rule.entry.retired]
        """Datasheet abilities that reach other units."""
        self.enhancements = [rule for rule in self.rules if rule.entry.kind == "enhancement"]

    @cached_property
    def _by_name(self) -> dict[str, list[Pick]]:
        found: dict[str, list[Pick]] = {}
        for rule in self.rules:
            for name, option in _spellings(rule):
                found.setdefault(name, []).append(Pick(rule, option))
        return found

    def of_groups(self, groups: Iterable[str]) -> list[Rule]:
        return [rule for group in groups for rule in self.by_group.get(group, ())]

    def is_retired(self, rule: Rule) -> bool:
        """Whether an army's or a detachment's rule is retired. A retired detachment keeps its own."""
        detachment = self.detachments.get(rule.group_slug)
        return rule.entry.retired and not (detachment and detachment.retired and rule.entry.kind == "detachment")

    def named(self, name: str) -> list[Pick]:
        """Everything that a name, an id or a form such as `Detachment/Name` may mean."""
        path, known = "/".join(map(rule_slug, name.split("/"))), self._by_name
        return list(known.get(path) or known.get(rule_slug(name)) or known.get(slug(name)) or ())

    def names(self) -> list[str]:
        return [name for rule in self.rules if not rule.entry.retired for name in (rule.name, *rule.entry.options)]
