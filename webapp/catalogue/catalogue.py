"""Looks up factions, datasheets and rules, all in memory."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, wraps
from typing import Any, TypeVar

from markupsafe import Markup

from webapp.catalogue.contents import Contents
from webapp.catalogue.search import Listing, UnitIndex
from webapp.engine.edition import EDITIONS
from webapp.rules.book import Rule
from webapp.rules.codex import CORE, Codex, Faction
from webapp.rules.names import did_you_mean, rule_slug, slug
from webapp.rules.units.datasheet import ONLY_11TH, RETIRED, Datasheet
from webapp.rules.units.own import OWN, listed_as

_OWN_UNITS_KEPT = 256

T = TypeVar("T")
OwnUnits = Callable[["Catalogue", str, int], Datasheet | None]
"""Finds a player's own unit by its id, as a datasheet of that edition."""


class NotFound(LookupError):
    """Its message is fit to show."""


def per_edition(build: Callable[["Catalogue", int], T]) -> Callable[["Catalogue", int], T]:
    """Caches what takes a pass over a whole catalogue, for as long as that catalogue lasts."""

    @wraps(build)
    def cached(catalogue: "Catalogue", edition: int) -> T:
        if (build, edition) not in catalogue.derived:
            catalogue.derived[build, edition] = build(catalogue, edition)
        found: T = catalogue.derived[build, edition]
        return found

    return cached


class Catalogue:
    def __init__(self, contents: Contents, own_units: OwnUnits = lambda *_: None) -> None:
        self.contents, self.credits = contents, contents.credits
        self.factions = {each.id: each for each in sorted(contents.factions.values(), key=lambda each: each.name)}
        self.derived: dict[object, Any] = {}
        self.codex = cache(self._codex)
        self._own_units = own_units
        self._own_datasheet = lru_cache(_OWN_UNITS_KEPT)(self._find_own)
        self._books: dict[tuple[int, str], list[Rule]] = defaultdict(list)
        for (edition, faction, _), rule in contents.rules.items():
            self._books[edition, faction].append(rule)
        self._units = {edition: self._index(edition) for edition in EDITIONS}

    def _index(self, edition: int) -> UnitIndex:
        sheets = list(self.every_datasheet(edition))
        listings = [Listing(s.id, s.name, s.faction, s.mode, s.offered, s.successors) for s in sheets]
        secondary = self.contents.imported | {sheet.id for sheet in sheets if sheet.version_of}
        return UnitIndex(listings, self.factions, secondary)

    def units(self, edition: int) -> UnitIndex:
        return self._units[edition]

    def wording(self, rule: Rule, edition: int) -> Markup | None:
        """The rule's full text, if an import has the text that its entry was written from."""
        html = self.contents.wordings.get((edition, rule.faction, rule.id))
        return None if html is None else Markup(html)

    def faction(self, name: str) -> Faction:
        wanted = slug(name)
        for faction in self.factions.values():
            if wanted in (faction.id, slug(faction.name), *map(slug, faction.aliases)):
                return faction
        names = [name for faction in self.factions.values() for name in (faction.name, *faction.aliases)]
        raise NotFound(f"There is no faction “{name}”.{did_you_mean(name, names)}")

    def _find_own(self, unit_id: str, edition: int) -> Datasheet:
        if sheet := self._own_units(self, unit_id, edition):
            return sheet
        raise NotFound("No player’s own unit has that id. Check that its link was copied whole.")

    def datasheet(self, unit_id: str, edition: int) -> Datasheet:
        if unit_id.startswith(OWN):
            return self._own_datasheet(unit_id, edition)
        if sheet := self.contents.datasheets.get((edition, unit_id)):
            return sheet
        raise NotFound(f"There is no unit “{unit_id}”.")

    def find_datasheet(self, name: str, faction: Faction | None, edition: int) -> Datasheet:
        """By id, which may be an ally's, or by name within the faction."""
        index = self.units(edition)
        if name.startswith(OWN) or name in index.by_id:
            return self.datasheet(index.own_version(name, faction), edition)
        head, slash, tail = name.partition("/")
        if slash:
            faction, name = self.faction(head), tail
        found = index.named(name, faction)
        if len(found) > 1:
            choices = " or ".join(f"“{listing.id}”" for listing in found)
            raise NotFound(f"Several factions have “{name}”. Give the faction, or write {choices}.")
        if not found:
            for other, units in self._units.items():
                if elsewhere := units.named(name, faction):
                    raise NotFound(f"This server has {elsewhere[0].name} only for {other}th edition.")
            guesses = index.search(name, faction, 1) or index.search(name, None, 1)
            hint = f" Did you mean “{guesses[0].name}” ({self.factions[guesses[0].faction].name})?" if guesses else ""
            hint = f" {legends}" if (legends := self.legends_hint(name, edition)) else hint
            raise NotFound(f"There is no unit “{name}”{f' in {faction.name}' if faction else ''}.{hint}")
        return self.datasheet(found[0].id, edition)

    def legends_hint(self, text: str, edition: int) -> str:
        """How to get the Legends unit that a search text names, or nothing."""
        name = self.units(edition).missing_legend(text)
        command = "woundroll update" if edition == 11 else "woundroll import wahapedia --download --edition 10"
        return name and (
            f"{name} is a Legends unit that this server does not have. You can paste its datasheet as your own unit, "
            f"and whoever runs the server can fetch Legends with “{command}”."
        )

    def why_not_offered(self, sheet: Datasheet) -> str:
        """What to tell a player whose link or army names the datasheet, or nothing."""
        if sheet.mode == ONLY_11TH:
            return f"10th edition never had {sheet.name}: these are 10th edition rules on 11th edition stat lines."
        if sheet.mode != RETIRED:
            return ""
        names = " or ".join(self.datasheet(each, sheet.edition).name for each in sheet.successors)
        return f"{sheet.name} is retired, and these are its last numbers." + f" It is now {names}." * bool(names)

    def leaders(self, unit_id: str, edition: int) -> list[Datasheet]:
        """The datasheets that can be attached to that one."""
        if unit_id.startswith(OWN):
            unit_id = listed_as(self.datasheet(unit_id, edition))
        return _leaders(self, edition).get(unit_id, [])

    def _codex(self, faction_id: str | None, edition: int) -> Codex:
        faction = self.factions[faction_id] if faction_id else None
        books = list(dict.fromkeys((CORE, faction.family, faction.id) if faction else (CORE,)))
        detachments = [
            each
            for (of_edition, book, _), each in self.contents.detachments.items()
            if of_edition == edition and book in books and (not each.factions or faction_id in each.factions)
        ]
        detachments.sort(key=lambda each: (each.mode, each.name))
        # A chapter's entry takes the place of its family's.
        rules = {rule.id: rule for book in books for rule in self._books.get((edition, book), ())}
        return Codex(faction, rules.values(), detachments)

    def factions_with_rule(self, name: str, edition: int) -> list[str]:
        return _factions_by_rule(self, edition).get(rule_slug(name.rpartition("/")[2]), [])

    def factions_with_detachment(self, name: str, edition: int) -> list[str]:
        return sorted(each for each in self.factions if (edition, each, slug(name)) in self.contents.detachments)

    def every_datasheet(self, edition: int) -> Iterator[Datasheet]:
        """Includes those that are no longer offered."""
        return (sheet for (of_edition, _), sheet in self.contents.datasheets.items() if of_edition == edition)

    def every_rule(self, edition: int) -> Iterator[Rule]:
        return (rule for faction in (CORE, *self.factions) for rule in self._books.get((edition, faction), ()))


@per_edition
def _leaders(catalogue: Catalogue, edition: int) -> dict[str, list[Datasheet]]:
    """By the unit that they can join, in the order of their names."""
    found = defaultdict(list)
    for sheet in sorted(catalogue.every_datasheet(edition), key=lambda sheet: (sheet.name, sheet.id)):
        for unit_id in dict.fromkeys(sheet.leads if sheet.offered else ()):
            found[unit_id].append(sheet)
    return dict(found)


@per_edition
def _factions_by_rule(catalogue: Catalogue, edition: int) -> dict[str, list[str]]:
    """By the slug of a rule or an option."""
    found = defaultdict(set)
    for rule in catalogue.every_rule(edition):
        for name in (rule.slug, *map(rule_slug, rule.entry.options)) if rule.faction != CORE else ():
            found[name].add(rule.faction)
    return {name: sorted(factions) for name, factions in found.items()}
