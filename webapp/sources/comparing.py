"""Compares the catalogue and the rule book with the factions of a Game Datacards folder."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from webapp.catalogue.contents import Contents
from webapp.catalogue.wording import RuleWording, digest
from webapp.rules.book import Rule
from webapp.rules.codex import CORE
from webapp.rules.names import rule_slug, slug
from webapp.sources import differences
from webapp.sources.datacards import Cards

TOPICS = (*differences.TOPICS, "new", "absent", "cost", "reworded", "other-wording")


class Finding(NamedTuple):
    faction: str
    subject: str
    topic: str
    text: str


def _datasheets(contents: Contents, cards: Cards) -> Iterator[Finding]:
    family = contents.factions[cards.faction].family
    sheets = [sheet for (edition, _), sheet in contents.datasheets.items() if edition == 11 and not sheet.mode]
    names = {sheet.id: sheet.name for sheet in sheets}
    kin = [sheet for sheet in sheets if contents.factions[sheet.faction].family == family]
    # A chapter may have a datasheet of its own under a name that the whole family uses.
    ours = {sheet.slug: sheet for sheet in sorted(kin, key=lambda sheet: sheet.faction == cards.faction)}
    for printed in cards.datasheets:
        if sheet := ours.get(slug(printed.name)):
            for topic, text in differences.differences(sheet, printed, names):
                yield Finding(cards.faction, sheet.name, topic, text)
        else:
            yield Finding(cards.faction, printed.name, "new", "the catalogue has no such datasheet")
    there = {slug(printed.name) for printed in cards.datasheets}
    for sheet in kin:
        if sheet.faction == cards.faction and sheet.slug not in there:
            yield Finding(cards.faction, sheet.name, "absent", "the folder has no such datasheet")


def _verdict(worded: RuleWording, entries: Sequence[Rule], digests: set[str]) -> Iterator[tuple[str, str]]:
    """`digests` has every wording that the folder gives this rule, since datasheets that share one may vary it."""
    written = [rule.entry for rule in entries if rule.entry.digest or rule.entry.unverified or rule.entry.source]
    if not written:
        yield "new", f"the rule book has no such {worded.kind} rule for 11th edition"
    elif not any(digests.intersection(rule.digests) for rule in entries):
        if source := next((entry.source for entry in written if entry.source), None):
            yield "other-wording", f"the entry was written from {source}, which may be the newer"
        elif written[0].unverified:
            yield "other-wording", "the entry is unverified"
        else:
            yield "reworded", f"digest {written[0].digest} here, {digest(worded.text)} there"
    elif worded.kind == "stratagem" and all(entry.cp != worded.cp for entry in written):
        yield "cost", f"{written[0].cp}CP here, {worded.cp}CP there"


def _rules(contents: Contents, cards: Cards) -> Iterator[Finding]:
    family = contents.factions[cards.faction].family
    book: dict[tuple[str, str], list[Rule]] = defaultdict(list)
    for (edition, faction, _), rule in contents.rules.items():
        if edition == 11 and faction != CORE and contents.factions[faction].family == family:
            for group in {rule.group_slug, *rule.datasheets}:
                book[group, rule.slug].append(rule)
    digests = defaultdict(set)
    for worded in cards.rules:
        digests[slug(worded.group), rule_slug(worded.name)].add(digest(worded.text))
    for worded in cards.rules:
        name = rule_slug(worded.name)
        entries = book[slug(worded.group), name] or book["army", name]
        groups = {slug(worded.group), *(rule.group_slug for rule in entries)}
        for topic, text in _verdict(worded, entries, set().union(*(digests[each, name] for each in groups))):
            yield Finding(cards.faction, f"{worded.group} / {worded.name}", topic, text)


def compare(contents: Contents, folder: Sequence[Cards]) -> list[Finding]:
    found = (finding for cards in folder for finding in (*_datasheets(contents, cards), *_rules(contents, cards)))
    return list(dict.fromkeys(found))
