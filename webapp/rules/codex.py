"""Everything that one army can call on, in one edition."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, NamedTuple

from webapp.rules.book import Rule
from webapp.rules.names import rule_slug, slug

CORE = "core"
_PLACES = 1 << 20
"""More than a codex has rules."""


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


def _headings(rule: Rule) -> Iterator[tuple[str, str]]:
    """All that the rule is filed under."""
    yield "kind", rule.entry.kind
    yield from (("datasheet", each) for each in rule.datasheets)
    if not rule.datasheets:
        yield "group", rule.group_slug
    elif rule.entry.support:
        yield "lent", ""
    names = rule.slug, f"{rule.slug}-{rule.group_slug}", *map(rule_slug, (*rule.entry.called, *rule.entry.options))
    yield from (("name", each) for each in set(names))


def _mark(heading: tuple[str, str]) -> int:
    digest = blake2b(" ".join(heading).encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True) & -_PLACES


class _Filed(Mapping[str, list[Rule]]):
    """The rules under one sort of heading. A name that it lacks gives none."""

    def __init__(self, codex: "Codex", sort: str) -> None:
        self._codex, self._sort = codex, sort

    def __getitem__(self, name: str) -> list[Rule]:
        return self._codex.filed(self._sort, name)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and bool(self[name])

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] or default

    def __iter__(self) -> Iterator[str]:
        return iter({name: 0 for rule in self._codex.rules for sort, name in _headings(rule) if sort == self._sort})

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Codex:
    def __init__(
        self,
        faction: Faction | None,
        rules: Iterable[Rule],
        detachments: Iterable[Detachment],
        rule_at: Callable[[int], Rule] | None = None,
    ) -> None:
        """Given `rule_at`, which finds one of `rules` again by its place, it holds none of them."""
        rules = tuple(rules)
        self.faction = faction
        self.detachments = {detachment.id: detachment for detachment in detachments}
        self._count, self._rule_at = len(rules), rule_at or rules.__getitem__
        # A heading's hash, with a rule's place in its low bits. Dicts would cost a worker megabytes.
        self._index = array("q", sorted(_mark(each) + at for at, rule in enumerate(rules) for each in _headings(rule)))

    def filed(self, sort: str, name: str) -> list[Rule]:
        """In the book's order. `_headings` has the sorts."""
        index, mark = self._index, _mark((sort, name))
        found = index[bisect_left(index, mark) : bisect_left(index, mark + _PLACES)]
        return [self._rule_at(each - mark) for each in found]

    @property
    def rules(self) -> tuple[Rule, ...]:
        return tuple(map(self._rule_at, range(self._count)))

    @property
    def by_group(self) -> Mapping[str, list[Rule]]:
        return _Filed(self, "group")

    @property
    def by_datasheet(self) -> Mapping[str, list[Rule]]:
        return _Filed(self, "datasheet")

    @property
    def lent(self) -> list[Rule]:
        """Datasheet abilities that reach other units."""
        return self.filed("lent", "")

    @property
    def enhancements(self) -> list[Rule]:
        return self.filed("kind", "enhancement")

    def of_groups(self, groups: Iterable[str]) -> list[Rule]:
        return [rule for group in groups for rule in self.filed("group", group)]

    def _spelt(self, name: str) -> list[Pick]:
        rules = self.filed("name", name.rpartition("/")[2])
        return [Pick(rule, option) for rule in rules for each, option in _spellings(rule) if each == name]

    def named(self, name: str) -> list[Pick]:
        """Everything that a name, an id or a form such as `Detachment/Name` may mean."""
        path = "/".join(map(rule_slug, name.split("/")))
        return self._spelt(path) or self._spelt(rule_slug(name)) or self._spelt(slug(name))

    def names(self) -> list[str]:
        return [name for rule in self.rules for name in (rule.name, *rule.entry.options)]
