"""The catalogue while imports are merged into it, and the report of what each one did."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from webapp.catalogue.contents import Contents, RuleKey
from webapp.rules.book import Rule
from webapp.rules.codex import CORE
from webapp.rules.names import slug
from webapp.sources.importing.export import Skip


@dataclass
class ImportReport:
    source: str
    date: str
    done: dict[tuple[str, str], list[str]] = field(default_factory=lambda: defaultdict(list))
    """Names, by what they are and what became of them, such as ("datasheets", "added")."""
    skipped: list[Skip] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, what: str, outcome: str, name: str) -> None:
        self.done[what, outcome].append(name)

    def skip(self, what: str, name: str, reason: str) -> None:
        self.skipped.append(Skip(what, name, reason))


class WorkingCatalogue:
    """Changes `contents` in place."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self.book, self.built_in = dict(contents.rules), dict(contents.datasheets)
        """The rules and datasheets as they were before any import."""
        self.origins: dict[object, str] = {}
        """The import that a key of `contents` comes from. The others are built in."""
        self.wordings = contents.wordings
        self._groups: dict[tuple[int, str, str], dict[RuleKey, None]] = defaultdict(dict)
        for key, rule in contents.rules.items():
            self._index(key, rule)

    def family(self, faction: str) -> str:
        return faction if faction == CORE else self.contents.factions[faction].family

    def _index(self, key: RuleKey, rule: Rule) -> None:
        for group in (rule.group_slug, *rule.datasheets):
            self._groups[key[0], self.family(rule.faction), group][key] = None

    def rules_of(self, edition: int, family: str, groups: Iterable[str]) -> dict[RuleKey, Rule]:
        """Those of some detachments or datasheets, given by their slugs."""
        rules = self.contents.rules
        return {
            key: rules[key]
            for group in groups
            for key in self._groups.get((edition, family, group), ())
            if key in rules and (group == rules[key].group_slug or group in rules[key].datasheets)
        }

    def put(self, edition: int, rule: Rule, source: str | None = None) -> RuleKey:
        key = edition, rule.faction, rule.id
        self.contents.rules[key] = rule
        self._index(key, rule)
        if source:
            self.origins[key] = source
        return key

    def withdraw(self, key: RuleKey, groups: Iterable[str]) -> None:
        """Takes a rule from those groups. Other datasheets that share it keep it."""
        rule = self.contents.rules.pop(key)
        wording, source = self.wordings.pop(key, None), self.origins.pop(key, None)
        if others := [name for name in (rule.group, *rule.entry.also) if slug(name) not in groups]:
            left = replace(rule, group=others[0], entry=rule.entry.model_copy(update={"also": others[1:]}))
            moved = self.put(key[0], left, source)
            if wording:
                self.wordings[moved] = wording
