"""Puts the built-in catalogue together from the wh40kdc package, our corrections and the rule book."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from webapp.catalogue.contents import Contents, RuleKey
from webapp.paths import DATA
from webapp.rules.book import Kind, Rule, RuleEntry, read_book
from webapp.rules.codex import CORE, Detachment, Faction
from webapp.rules.names import did_you_mean, rule_slug, slug
from webapp.rules.units.datasheet import RETIRED, Datasheet
from webapp.sources.corrections import corrected, read_toml
from webapp.sources.package import COMBAT_PATROL, Package
from webapp.sources.rule_folder import rule_files

UNWRITTEN = "It is not in the rule book."
_TITANS = Faction("adeptus-titanicus", "Adeptus Titanicus", keywords=("Adeptus Titanicus",), aliases=("Titan Legions",))
"""The one faction that the package lacks."""


class RuleBook:
    def __init__(self, factions: dict[str, Faction]) -> None:
        self.factions = factions
        self.rules: dict[RuleKey, Rule] = {}

    def family(self, faction: str) -> str:
        return faction if faction == CORE else self.factions[faction].family

    def merge_file(self, path: Path, sheets: Iterable[Datasheet] | None = None) -> None:
        """Adds a TOML file's entries, replacing those of the same name.

        With `sheets`, for house rules, an entry that names no such datasheet or removes nothing is an error.
        """
        faction, tables = slug(path.stem), read_toml(path)
        if faction != CORE and faction not in self.factions:
            raise ValueError(f"{path.name} is not named after a faction.{did_you_mean(faction, self.factions)}")
        rules = list(read_book(faction, tables))
        if sheets is not None:
            names = {sheet.slug: sheet.name for sheet in sheets if self.family(sheet.faction) == self.family(faction)}
            for _, rule in rules:
                for name in (rule.group, *rule.entry.also) if rule.datasheets else ():
                    if slug(name) not in names:
                        hint = did_you_mean(name, names.values())
                        raise ValueError(f"{path.name}: {rule.group}/{rule.name}: “{name}” is not a datasheet.{hint}")
        for group, entries in tables.items():
            for name, table in entries.items():
                old = [self.rules.pop((each, faction, f"{slug(group)}/{rule_slug(name)}"), None) for each in (10, 11)]
                if sheets is not None and table.get("editions") == [] and not any(old):
                    known = (f"{r.group}/{r.name}" for r in self.rules.values() if r.faction == faction)
                    hint = did_you_mean(f"{group}/{name}", known)
                    raise ValueError(f"{path.name}: the book has no {group}/{name} to remove.{hint}")
        self.rules.update({(edition, faction, rule.id): rule for edition, rule in rules})

    def add_unwritten(self, named: Iterable[tuple[str, str, Kind, str]], mode: str = "") -> None:
        """Adds a "not modelled" entry for each 11th edition (faction, group, kind, name) that the book lacks."""
        written = {
            (self.family(faction), group, name)
            for (edition, faction, _), rule in self.rules.items()
            if edition == 11 and not rule.entry.retired
            for group in rule.datasheets or [rule.group_slug]
            for name in map(rule_slug, (rule.name, *rule.entry.called, *rule.entry.options))
        }
        reason = f"{mode} rules are not in the rule book." if mode else UNWRITTEN
        for faction, group, kind, name in named:
            if written.isdisjoint((self.family(faction), each, rule_slug(name)) for each in (slug(group), "army")):
                rule = Rule(faction, group, name, RuleEntry(kind=kind, mode=mode, not_modelled=reason))
                self.rules[11, faction, rule.id] = rule


def _with_abilities(sheet: Datasheet, rules: list[Rule], gear_ever: Iterable[str]) -> Datasheet:
    """The book, and not the package, says which abilities a datasheet has now.

    `gear_ever` names what the datasheet has had in any edition, since older links and armies may give it that.
    """
    rules = [rule for rule in rules if not rule.entry.retired or sheet.mode == RETIRED]
    gear = {
        rule.slug: rule.name for rule in rules if rule.entry.kind == "wargear" and rule.slug not in sheet.wargear_names
    }
    abilities = dict.fromkeys(rule.name for rule in rules if rule.entry.kind == "ability")
    gone = sorted(set(map(slug, gear_ever)).difference(sheet.wargear_names, gear, dict(sheet.renamed)))
    renamed = *sheet.renamed, *((item, "") for item in gone)
    return replace(sheet, gear=(*sheet.gear, *gear.values()), abilities=tuple(abilities), renamed=renamed)


def _detachments(book: RuleBook, listed: dict[tuple[str, str], Detachment]) -> dict[tuple[int, str, str], Detachment]:
    """A detachment is retired once all its rules are. Its own rule may give its cost."""
    groups: dict[tuple[int, str, str], list[Rule]] = defaultdict(list)
    for (edition, faction, _), rule in book.rules.items():
        if not rule.datasheets and faction != CORE and rule.group_slug not in ("army", CORE):
            groups[edition, faction, rule.group_slug].append(rule)
    found = {}
    for (edition, faction, key), rules in groups.items():
        known = listed.get((book.family(faction), key)) or Detachment(key, rules[0].group)
        cost = max((rule.entry.points for rule in rules if rule.entry.kind == "detachment"), default=0)
        mode = RETIRED if all(rule.entry.retired for rule in rules) else rules[0].entry.mode
        found[edition, faction, key] = replace(known, mode=mode, points=cost or known.points)
    return found


def built_in_contents(rule_folder: Path | None = None) -> Contents:
    """Raises ValueError, naming the file and the entry, if any of the TOML is wrong."""
    house_rules = rule_files(rule_folder) if rule_folder else []
    package = Package()
    packaged = package.datasheets()
    sheets = corrected(packaged, DATA / "datasheets")
    book = RuleBook({**package.factions, _TITANS.id: _TITANS})
    for path in rule_files(DATA / "rules"):
        book.merge_file(path)
    current = read_toml(DATA / "current-rules.toml")
    date = current.pop("date").isoformat()
    book.add_unwritten(
        (faction, group, kind, name)
        for faction, groups in current.items()
        for group, kinds in groups.items()
        for kind, names in kinds.items()
        for name in names
    )
    patrols = [sheet for sheet in sheets.values() if sheet.mode == COMBAT_PATROL]
    book.add_unwritten(
        [(book.family(s.faction), s.name, "ability", name) for s in patrols for name in s.abilities], COMBAT_PATROL
    )
    for path in house_rules:
        book.merge_file(path, sheets.values())

    abilities: dict[tuple[int, str, str], list[Rule]] = defaultdict(list)
    for (edition, faction, _), rule in book.rules.items():
        for datasheet in rule.datasheets:
            abilities[edition, faction, datasheet].append(rule)
    for key, sheet in sheets.items():
        family = book.family(sheet.faction)
        # A chapter's entry takes the place of its family's, for that chapter's own datasheet.
        rules = [r for each in (family, sheet.faction) for r in abilities[key[0], each, sheet.slug]]
        ever = [
            r for edition in (10, 11) for each in (family, sheet.faction) for r in abilities[edition, each, sheet.slug]
        ]
        gear = [
            *(rule.name for rule in ever if rule.entry.kind == "wargear"),
            *packaged.get(sheet.id, {}).get("gear", ()),
        ]
        sheets[key] = _with_abilities(sheet, list({rule.id: rule for rule in rules}.values()), gear)
    return Contents(book.factions, sheets, _detachments(book, package.detachments()), book.rules, date)
