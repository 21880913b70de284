"""Pairs the wording in ../shared with the rule book's entries that were written from it."""

from collections import defaultdict
from typing import NamedTuple

from webapp.catalogue.wording import RuleWording, digest
from webapp.rules.book import Rule
from webapp.rules.names import rule_slug, slug
from webapp.rules.units.datasheet import Datasheet
from webapp.sources import datacards
from webapp.sources.built_in import built_in_contents
from webapp.sources.importing.tables import read_tables
from webapp.sources.importing.wahapedia_rules import army_rules, datasheet_rules, grouped


class Pair(NamedTuple):
    edition: int
    family: str
    wording: RuleWording
    rule: Rule


class Corpus(NamedTuple):
    pairs: list[Pair]
    keywords: frozenset[str]
    sheets: dict[tuple[int, str], list[Datasheet]]
    """By edition and family."""


def corpus(shared):
    """One pair for each entry and edition whose digest matches its wording."""
    contents = built_in_contents()
    family = {faction.id: faction.family for faction in contents.factions.values()} | {"core": "core"}
    tables = read_tables({path.name: path.read_bytes() for path in (shared / "wahapedia-10e").glob("*.csv")})
    files = sorted(shared / "datacards-11e" / f"{stem}.json" for stem in datacards.FACTIONS)
    factions = [datacards.parse_faction(path.name, path.read_bytes()) for path in files]
    wordings = [(11, each) for faction in factions for each in datacards.rule_wordings(faction)]
    tenth, abilities = list(army_rules(tables, 10)), grouped(tables["Datasheets_abilities"])
    for sheet in tables["Datasheets"]:
        tenth += datasheet_rules("", sheet["name"], abilities[sheet["id"]])
    wordings += [(10, each.wording) for each in tenth]
    found = {(edition, slug(w.group), rule_slug(w.name), digest(w.text)): w for edition, w in wordings}
    pairs = [
        Pair(edition, family[faction], wording._replace(kind=rule.entry.kind), rule)
        for (edition, faction, _), rule in contents.rules.items()
        for mark in rule.digests[:1]
        # A retired rule may have no datasheet in use to be judged on.
        if not rule.entry.retired
        if (wording := found.get((edition, rule.group_slug, rule.slug, mark)))
    ]
    sheets, keywords = defaultdict(list), set()
    for (edition, _), sheet in contents.datasheets.items():
        sheets[edition, family[sheet.faction]] += [sheet] * sheet.offered
        keywords.update(*sheet.keywords_of.values(), (slug(keyword) for _, keyword in sheet.gains))
    return Corpus(pairs, frozenset(keywords - {""}), dict(sheets))
