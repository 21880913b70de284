"""Everything that one army can call on, in one edition."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from webapp.rules.book import Rule
from webapp.rules.names import rule_slug, slug

CORE = "core"
_RECENT = 64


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


def _spellings(rule: Rule) -> Iterator[tuple[str, str]]:
    """Each name of the rule, and the option that it means, if any."""
    groups = rule.datasheets or {rule.group_slug}
    for name in (rule.slug, f"{rule.slug}-{rule.group_slug}", *(f"{group}/{rule.slug}" for group in groups)):
        yield name, ""
    for name in rule.entry.called:
        yield rule_slug(name), ""
    for option in rule.entry.options:
        for head in ("", f"{rule.slug}/", *(f"{g}/{middle}" for g in groups for middle in ("", f"{rule.slug}/"))):
            yield head + rule_slug(option), option


def _first_word(spelling: str) -> str:
    return spelling.rpartition("/")[2].partition("-")[0]


class Codex:
    def __init__(self, faction: Faction | None, rules: Iterable[Rule], detachments: Iterable[Detachment]) -> None:
        self.faction = faction
        self.rules = tuple(rules)
        self._recent: dict[str, list[Pick]] = {}
        self.detachments = {detachment.id: detachment for detachment in detachments}
        self.by_group: dict[str, list[Rule]] = defaultdict(list)
        self.by_datasheet: dict[str, list[Rule]] = defaultdict(list)
        for rule in self.rules:
            for datasheet in rule.datasheets:
                self.by_datasheet[datasheet].append(rule)
            if not rule.datasheets:
                self.by_group[rule.group_slug].append(rule)

    def of_groups(self, groups: Iterable[str]) -> list[Rule]:
        return [rule for group in groups for rule in self.by_group.get(group, ())]

    @cached_property
    def lent(self) -> list[Rule]:
        """Datasheet abilities that reach other units."""
        return [rule for rule in self.rules if rule.datasheets and rule.entry.support]

    @cached_property
    def _by_word(self) -> dict[str, tuple[Rule, ...]]:
        """Keeping every spelling of every rule instead would cost a worker megabytes."""
        found: dict[str, list[Rule]] = defaultdict(list)
        for rule in self.rules:
            for word in set(map(_first_word, (rule.slug, *map(rule_slug, (*rule.entry.called, *rule.entry.options))))):
                found[word].append(rule)
        return {word: tuple(rules) for word, rules in found.items()}

    def _spelt(self, name: str) -> list[Pick]:
        rules = self._by_word.get(_first_word(name), ())
        return [Pick(rule, option) for rule in rules for each, option in _spellings(rule) if each == name]

    def named(self, name: str) -> list[Pick]:
        """Everything that a name, an id or a form such as `Detachment/Name` may mean."""
        if (found := self._recent.get(name)) is None:
            if len(self._recent) >= _RECENT:
                self._recent.clear()
            path = "/".join(map(rule_slug, name.split("/")))
            found = self._recent[name] = self._spelt(path) or self._spelt(rule_slug(name)) or self._spelt(slug(name))
        return found

    def names(self) -> list[str]:
        return [name for rule in self.rules for name in (rule.name, *rule.entry.options)]
