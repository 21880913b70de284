"""Puts the built-in catalogue together from the package, the corrections and the rule book."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from webapp.paths import DATA
from webapp.rules.book import Entry, Rule, read_book
from webapp.rules.codex import CORE, Detachment, Faction
from webapp.rules.datasheet import Datasheet
from webapp.rules.names import did_you_mean, rule_slug, slug
from webapp.sources.corrections import corrected, read_toml
from webapp.sources.overlay import rule_files
from webapp.sources.package import Listed, Package

UNWRITTEN = "It is not in the rule book."


@dataclass
class Contents:
    """What one source holds. Keys begin with the edition."""

    date: str
    factions: dict[str, Faction]
    datasheets: dict[tuple[int, str], Datasheet]
    detachments: dict[tuple[int, str, str], Detachment]
    rules: dict[tuple[int, str, str], Rule]


class Book:
    def __init__(self, factions: dict[str, Faction]) -> None:
        self.factions = factions
        self.rules: dict[tuple[int, str, str], Rule] = {}
        self.known: set[tuple[str, str, str]] = set()
        """(family, group, rule) for every entry, even one that holds in no edition."""

    def family(self, faction: str) -> str:
        return faction if faction == CORE else self.factions[faction].family

    def lay_over(self, path: Path, sheets: Iterable[Datasheet] | None = None) -> None:
        """With `sheets`, an entry that could never take effect is a mistake."""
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
                groups = (group, *table.get("also", ()))
                self.known.update((self.family(faction), slug(each), rule_slug(name)) for each in groups)
        self.rules.update({(edition, faction, rule.id): rule for edition, rule in rules})

    def admit(self, listed: Listed, faction: str, editions: tuple[int, ...]) -> None:
        """A rule that the package names and the book does not is shown as not modelled."""
        name = rule_slug(listed.name)
        if not self.known.isdisjoint((listed.family, group, name) for group in (slug(listed.group), "army")):
            return
        reason = f"{listed.mode} rules are not in the rule book." if listed.mode else UNWRITTEN
        entry = Entry(kind=listed.kind, cp=listed.cp, phase=listed.phase, mode=listed.mode, not_modelled=reason)
        rule = Rule(faction, listed.group, listed.name, entry)
        self.rules.update({(edition, faction, rule.id): rule for edition in editions})


def _with_book(sheet: Datasheet, rules: list[Rule]) -> Datasheet:
    """The book, and not the package, says which abilities a datasheet has now."""
    gear = {
        rule.slug: rule.name for rule in rules if rule.entry.kind == "wargear" and rule.slug not in sheet.wargear_names
    }
    abilities = dict.fromkeys(rule.name for rule in rules if rule.entry.kind == "ability")
    return replace(sheet, gear=(*sheet.gear, *gear.values()), abilities=tuple(abilities))


def gather(overlay: Path | None = None) -> Contents:
    """Raises ValueError, naming the file and the entry, if any of the TOML is wrong."""
    laid_over = rule_files(overlay) if overlay else []
    package = Package()
    sheets = corrected(package.datasheets(), DATA / "datasheets")
    book = Book(package.factions)
    for path in rule_files(DATA / "rules"):
        book.lay_over(path)
    for path in laid_over:
        book.lay_over(path, sheets.values())
    listed = package.detachments()
    ruled = {(book.family(r.faction), r.group_slug) for r in book.rules.values() if r.entry.kind == "detachment"}
    for named in package.detachment_rules():
        if named.kind != "detachment" or (named.family, slug(named.group)) not in ruled:
            book.admit(named, named.family, (11,))
    for sheet in sheets.values():
        family = book.family(sheet.faction)
        for name in sheet.abilities:
            book.admit(Listed(family, "ability", sheet.name, name, mode=sheet.mode), family, (11, 10))

    abilities: dict[tuple[str, str], list[Rule]] = defaultdict(list)
    detachments: dict[tuple[int, str, str], Detachment] = {}
    for (edition, faction, _), rule in book.rules.items():
        family = book.family(faction)
        for datasheet in rule.datasheets:
            abilities[family, datasheet].append(rule)
        if not rule.datasheets and faction != CORE and rule.group_slug not in ("army", CORE):
            known = listed.get((family, rule.group_slug)) or Detachment(rule.group_slug, rule.group)
            detachments.setdefault((edition, faction, known.id), replace(known, mode=rule.entry.mode))
    for key, sheet in sheets.items():
        sheets[key] = _with_book(sheet, abilities[book.family(sheet.faction), sheet.slug])
    return Contents(package.date, package.factions, sheets, detachments, book.rules)
