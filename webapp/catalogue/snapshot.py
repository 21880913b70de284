"""A catalogue's contents as one JSON text, for the copy of the app that runs in a browser."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from webapp.catalogue.contents import Contents, Credit, RuleKey
from webapp.rules.book import Rule, RuleEntry
from webapp.rules.codex import Detachment, Faction
from webapp.rules.units.datasheet import Datasheet


@dataclass
class _Snapshot:
    factions: dict[str, Faction]
    datasheets: list[tuple[tuple[int, str], Datasheet]]
    detachments: list[tuple[tuple[int, str, str], Detachment]]
    entries: list[RuleEntry]
    """Most are the same in both editions, so each is written once."""
    rules: list[tuple[RuleKey, str, str, int]]
    """With the group, the name and the place in `entries`."""
    rules_date: str
    wordings: list[tuple[RuleKey, str]]
    imported: list[str]
    credits: tuple[Credit, ...]


def dump_contents(contents: Contents) -> bytes:
    """The same contents give the same bytes, in every worker."""
    entries: dict[str, tuple[int, RuleEntry]] = {}
    rules = [
        (key, rule.group, rule.name, entries.setdefault(rule.entry.model_dump_json(), (len(entries), rule.entry))[0])
        for key, rule in contents.rules.items()
    ]
    snapshot = _Snapshot(
        contents.factions,
        list(contents.datasheets.items()),
        list(contents.detachments.items()),
        [entry for _, entry in entries.values()],
        rules,
        contents.rules_date,
        list(contents.wordings.items()),
        sorted(contents.imported),
        contents.credits,
    )
    return TypeAdapter(_Snapshot).dump_json(snapshot, by_alias=True, exclude_defaults=True)


def load_contents(text: bytes) -> Contents:
    read = TypeAdapter(_Snapshot).validate_json(text)
    return Contents(
        read.factions,
        dict(read.datasheets),
        dict(read.detachments),
        {key: Rule(key[1], group, name, read.entries[place]) for key, group, name, place in read.rules},
        read.rules_date,
        dict(read.wordings),
        frozenset(read.imported),
        read.credits,
    )
