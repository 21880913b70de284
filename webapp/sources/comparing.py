"""Compares the catalogue and the rule book with the factions of a Game Datacards folder.

In a finding, "here" is the catalogue and "there" the folder. Most topics name the part that differs. `new` is only in
the folder, and `absent` only in the catalogue. `reworded` no longer matches its entry's `digest`: check the entry, then
copy in the new digest. `other-wording` differs too, but its entry is unverified or has a source that may be newer. A
finding is not always our fault, since the files have slips of their own.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from webapp.catalogue.contents import Contents
from webapp.catalogue.wording import RuleWording, digest
from webapp.rules.book import Rule
from webapp.rules.codex import CORE
from webapp.rules.names import rule_slug, slug
from webapp.sources import differences
from webapp.sources.datacards import FactionFile

TOPICS = (*differences.TOPICS, "new", "absent", "cost", "reworded", "other-wording")


class Finding(NamedTuple):
    faction: str
    subject: str
    topic: str
    text: str


def _datasheets(contents: Contents, file: FactionFile) -> Iterator[Finding]:
    family = contents.factions[file.faction].family
    sheets = [sheet for (edition, _), sheet in contents.datasheets.items() if edition == 11 and not sheet.mode]
    names = {sheet.id: sheet.name for sheet in sheets}
    in_family = [sheet for sheet in sheets if contents.factions[sheet.faction].family == family]
    # A chapter may have a datasheet of its own under a name that the whole family uses.
    ours = {sheet.slug: sheet for sheet in sorted(in_family, key=lambda sheet: sheet.faction == file.faction)}
    for printed in file.datasheets:
        if sheet := ours.get(slug(printed.name)):
            for topic, text in differences.differences(sheet, printed, names):
                yield Finding(file.faction, sheet.name, topic, text)
        else:
            yield Finding(file.faction, printed.name, "new", "the catalogue has no such datasheet")
    there = {slug(printed.name) for printed in file.datasheets}
    for sheet in in_family:
        if sheet.faction == file.faction and sheet.slug not in there:
            yield Finding(file.faction, sheet.name, "absent", "the folder has no such datasheet")


def _rule_findings(wording: RuleWording, entries: Sequence[Rule], digests: set[str]) -> Iterator[tuple[str, str]]:
    """Yields (topic, text). `digests` has all the folder's wordings of this rule, since datasheets may vary it."""
    written = [rule.entry for rule in entries if rule.entry.digest or rule.entry.unverified or rule.entry.source]
    if not written:
        yield "new", f"the rule book has no such {wording.kind} rule for 11th edition"
    elif not any(digests.intersection(rule.digests) for rule in entries):
        if source := next((entry.source for entry in written if entry.source), None):
            yield "other-wording", f"the entry was written from {source}, which may be the newer"
        elif written[0].unverified:
            yield "other-wording", "the entry is unverified"
        else:
            yield "reworded", f"digest {written[0].digest} here, {digest(wording.text)} there"
    elif wording.kind == "stratagem" and all(entry.cp != wording.cp for entry in written):
        yield "cost", f"{written[0].cp}CP here, {wording.cp}CP there"


def _rules(contents: Contents, file: FactionFile) -> Iterator[Finding]:
    family = contents.factions[file.faction].family
    book: dict[tuple[str, str], list[Rule]] = defaultdict(list)
    for (edition, faction, _), rule in contents.rules.items():
        if edition == 11 and faction != CORE and contents.factions[faction].family == family:
            for group in {rule.group_slug, *rule.datasheets}:
                book[group, rule.slug].append(rule)
    digests = defaultdict(set)
    for wording in file.rules:
        digests[slug(wording.group), rule_slug(wording.name)].add(digest(wording.text))
    for wording in file.rules:
        name = rule_slug(wording.name)
        entries = book[slug(wording.group), name] or book["army", name]
        groups = {slug(wording.group), *(rule.group_slug for rule in entries)}
        for topic, text in _rule_findings(wording, entries, set().union(*(digests[each, name] for each in groups))):
            yield Finding(file.faction, f"{wording.group} / {wording.name}", topic, text)


def compare(contents: Contents, folder: Sequence[FactionFile]) -> list[Finding]:
    found = (finding for file in folder for finding in (*_datasheets(contents, file), *_rules(contents, file)))
    return list(dict.fromkeys(found))
