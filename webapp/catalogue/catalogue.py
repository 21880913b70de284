"""Reads factions, datasheets and rules from the database, keeping a bounded number in memory."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, wraps
from sys import intern
from threading import RLock
from typing import Any, NamedTuple, TypeVar

from markupsafe import Markup
from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, Engine, Executable, bindparam
from sqlmodel import Session, col, select
from sqlmodel.sql.expression import SelectOfScalar

from webapp.catalogue.keeping import kept, plain
from webapp.catalogue.search import Listing, UnitIndex
from webapp.catalogue.stored_rules import StoredRules, laid_together
from webapp.custom_units.sheets import datasheet_of
from webapp.custom_units.store import load_unit
from webapp.engine.edition import EDITIONS
from webapp.rules.book import Rule
from webapp.rules.codex import CORE, Codex, Detachment, Faction
from webapp.rules.datasheet import Datasheet, load_datasheet
from webapp.rules.names import did_you_mean, rule_slug, slug
from webapp.rules.own import OWN, listed_as
from webapp.sources.credits import CREDITS, IMPORTS
from webapp.storage.tables import BUILT_IN, DatasheetRow, DetachmentRow, FactionRow, RuleRow, Stamp, WordingRow

_FACTION = TypeAdapter(Faction)
_DETACHMENT = TypeAdapter(Detachment)
_IMPORTED = col(DatasheetRow.source).in_(IMPORTS)
_BEST_LAST = col(DatasheetRow.edition).desc(), _IMPORTED
_BOOKS = 48  # Every faction of one edition, and a dozen more.
_DATASHEETS, _RULES_KEPT = 40, 400  # Enough for two armies.
_BATCH = 50  # Rows at a time: a worker never gives back the memory that a whole table would take.
_RULES = (
    select(RuleRow.group, RuleRow.name, RuleRow.data)
    .filter_by(edition=bindparam("edition"), faction=bindparam("faction"))
    .order_by(col(RuleRow.position))
)
_RULES_CALLED = _RULES.where(col(RuleRow.names).contains(bindparam("word")))
_DETACHMENTS = select(DetachmentRow.data).where(
    col(DetachmentRow.edition) == bindparam("edition"), col(DetachmentRow.faction).in_(bindparam("books"))
)
_WITH_DETACHMENT = select(DetachmentRow.faction).filter_by(edition=bindparam("edition"), id=bindparam("id"))
_RULE_NAMES = (
    select(RuleRow.faction, RuleRow.names)
    .where(col(RuleRow.edition) == bindparam("edition"), RuleRow.faction != CORE)
    .execution_options(yield_per=_BATCH)
)
_WORDING = select(WordingRow.html).filter_by(
    edition=bindparam("edition"), faction=bindparam("faction"), id=bindparam("id")
)

T = TypeVar("T")


class NotFound(LookupError):
    """Its message is fit to show."""


class Leader(NamedTuple):
    """Enough of a datasheet to list it."""

    name: str
    id: str
    faction: str
    role: str | None


def stamps(connection: Connection) -> dict[str, str]:
    """The fingerprint of each source. Any change to the catalogue changes these."""
    return {row[0]: row[1] for row in connection.exec_driver_sql("SELECT source, fingerprint FROM stamp")}


def _serving(edition: int) -> ColumnElement[bool]:
    """10th edition falls back on the built-in datasheets, but not on imported ones, which have no rules for it."""
    own = col(DatasheetRow.edition) == edition
    return own | ((col(DatasheetRow.edition) > edition) & ~_IMPORTED)


@lru_cache(maxsize=len(EDITIONS))
def _by_id(edition: int) -> SelectOfScalar[str]:
    """Built once, which takes longer than running it. Naming every source and edition lets it use the primary key."""
    anywhere = col(DatasheetRow.source).in_(CREDITS) & col(DatasheetRow.edition).in_(EDITIONS)
    query = select(DatasheetRow.data).where(anywhere, col(DatasheetRow.id) == bindparam("id"), _serving(edition))
    return query.order_by(*_BEST_LAST)


@lru_cache(maxsize=len(EDITIONS))
def _all_serving(edition: int) -> tuple[Executable, Executable]:
    """The key of each datasheet, the best last; and the same with the data, in no order."""
    key = DatasheetRow.id, DatasheetRow.source, DatasheetRow.edition
    sheets = select(*key, DatasheetRow.data).where(_serving(edition)).execution_options(yield_per=_BATCH)
    return select(*key).where(_serving(edition)).order_by(*_BEST_LAST), sheets


def _listings(rows: Iterable[tuple[str, str, str, str]]) -> dict[str, Listing]:
    return {key: Listing(key, name, intern(faction), intern(mode)) for key, name, faction, mode in rows}


def per_edition(build: Callable[["Catalogue", int], T]) -> Callable[["Catalogue", int], T]:
    """For what takes a pass over a whole catalogue: one thread builds it, and it lasts as long as the catalogue."""
    building = RLock()

    @wraps(build)
    def built(catalogue: "Catalogue", edition: int) -> T:
        with building:
            found: T | None = catalogue.derived.get((build, edition))
            if found is None:
                found = catalogue.derived[build, edition] = build(catalogue, edition)
        return found

    return built


def per_datasheets(build: Callable[["Catalogue", int], T]) -> Callable[["Catalogue", int], T]:
    """The same, for what is made from datasheets alone. Until something is imported, both editions have the same."""
    built = per_edition(build)
    return wraps(build)(lambda catalogue, edition: built(catalogue, edition if len(catalogue.credits) > 1 else 11))


class Catalogue:
    """One state of the database. `current` gives the latest."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        with Session(engine) as session:
            held = {stamp.source: stamp for stamp in session.exec(select(Stamp))}
            self._stamps = {source: stamp.fingerprint for source, stamp in held.items()}
            self.date = held[BUILT_IN].date
            self.credits = tuple(each._replace(date=held[key].date) for key, each in CREDITS.items() if key in held)
            factions = map(_FACTION.validate_json, session.exec(select(FactionRow.data)))
            self.factions = {faction.id: faction for faction in sorted(factions, key=lambda each: each.name)}
            columns = DatasheetRow.id, DatasheetRow.name, DatasheetRow.faction, DatasheetRow.mode
            query = select(*columns).order_by(*_BEST_LAST).execution_options(yield_per=_BATCH)
            tenth, eleventh = (_listings(session.exec(query.where(_serving(edition)))) for edition in (10, 11))
            added = {*tenth, *eleventh}.difference(session.exec(select(DatasheetRow.id).where(~_IMPORTED)))
        latest = UnitIndex(list(eleventh.values()), self.factions, added)
        earlier = latest if tenth == eleventh else UnitIndex(list(tenth.values()), self.factions, added)
        self._units = {11: latest, 10: earlier}
        self.datasheet = kept(self._datasheet, _DATASHEETS)
        self.codex = kept(self._codex, _BOOKS)
        self._book = kept(self._read_book, _BOOKS)
        self._rule = kept(StoredRules.unpack, _RULES_KEPT)
        self.derived: dict[object, Any] = {}

    def current(self) -> "Catalogue":
        """This one, unless an import has been made or removed since it was opened."""
        with self.engine.connect() as connection:
            if stamps(connection) == self._stamps:
                return self
        # The collector seldom reaches an old catalogue, and never the one that a server started with.
        for cache in (self.datasheet, self.codex, self._book, self._rule):
            cache.cache_clear()
        self.derived.clear()
        return Catalogue(self.engine)

    def units(self, edition: int) -> UnitIndex:
        """Both editions list the built-in datasheets, and each lists its own imports."""
        return self._units[edition]

    def wording(self, rule: Rule, edition: int) -> Markup | None:
        """The rule's full wording, where an import has the wording that the rule in use stands for."""
        if len(self.credits) == 1:
            return None
        with self.engine.connect() as connection:
            html = connection.scalar(_WORDING, {"edition": edition, "faction": rule.faction, "id": rule.id})
        return None if html is None else Markup(html)

    def faction(self, name: str) -> Faction:
        wanted = slug(name)
        for faction in self.factions.values():
            if wanted in (faction.id, slug(faction.name), *map(slug, faction.aliases)):
                return faction
        names = [name for faction in self.factions.values() for name in (faction.name, *faction.aliases)]
        raise NotFound(f"There is no faction “{name}”.{did_you_mean(name, names)}")

    def _datasheet(self, unit_id: str, edition: int) -> Datasheet:
        if unit_id.startswith(OWN):
            if unit := load_unit(self.engine, unit_id):
                return datasheet_of(self, unit_id, unit, edition)
            raise NotFound("No player’s own unit has that id. Check that its link was copied whole.")
        with self.engine.connect() as connection:
            rows = connection.scalars(_by_id(edition), {"id": unit_id}).all()
        if not rows:
            raise NotFound(f"There is no unit “{unit_id}”.")
        return load_datasheet(rows[-1])

    def find_datasheet(self, name: str, faction: Faction | None, edition: int) -> Datasheet:
        """By id, which may be an ally's, or by name within the faction."""
        if name.startswith(OWN):
            return self.datasheet(name, edition)
        index = self.units(edition)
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
            raise NotFound(f"There is no unit “{name}”{f' in {faction.name}' if faction else ''}.{hint}")
        return self.datasheet(found[0].id, edition)

    def leaders(self, unit_id: str, edition: int) -> list[Leader]:
        """The datasheets that can be attached to that one."""
        if unit_id.startswith(OWN):
            unit_id = listed_as(self.datasheet(unit_id, edition))
        return _leaders(self, edition).get(unit_id, [])

    def _read_book(self, faction: str, edition: int) -> StoredRules:
        with self.engine.connect() as connection:
            rows = connection.execute(_RULES, {"edition": edition, "faction": faction}).all()
        return StoredRules(faction, rows)

    def read_books(self, edition: int) -> None:
        """Ahead of need. Packed rules are never written to, so forked workers share them for good."""
        for faction in (CORE, *self.factions):
            self._book(faction, edition)

    def _codex(self, faction_id: str | None, edition: int) -> Codex:
        faction = self.factions[faction_id] if faction_id else None
        books = list(dict.fromkeys((CORE, faction.family, faction.id) if faction else (CORE,)))
        with self.engine.connect() as connection:
            stored = connection.scalars(_DETACHMENTS, {"edition": edition, "books": books}).all()
        detachments = map(_DETACHMENT.validate_json, stored)
        usable = [each for each in detachments if not each.factions or faction_id in each.factions]
        usable.sort(key=lambda each: (each.mode, each.name))
        rules, rule_at = laid_together([self._book(book, edition) for book in books], self._rule)
        return Codex(faction, rules, usable, rule_at)

    def factions_with_rule(self, name: str, edition: int) -> list[str]:
        word = f" {rule_slug(name.rpartition('/')[2])} "
        return [faction for faction, names in _rule_names(self, edition).items() if word in names]

    def rules_called(self, name: str, faction_id: str, edition: int) -> list[Rule]:
        """Those of a faction's codex, without the cost of opening it."""
        wanted, books = rule_slug(name), []
        with self.engine.connect() as connection:
            for book in dict.fromkeys((self.factions[faction_id].family, faction_id)):
                asked = {"edition": edition, "faction": book, "word": f" {wanted} "}
                books.append(StoredRules(book, connection.execute(_RULES_CALLED, asked).all()))
        return [rule for rule in laid_together(books, StoredRules.unpack)[0] if rule.slug == wanted]

    def factions_with_detachment(self, name: str, edition: int) -> list[str]:
        with self.engine.connect() as connection:
            return sorted(set(connection.scalars(_WITH_DETACHMENT, {"edition": edition, "id": slug(name)})))

    def stored_datasheets(self, edition: int) -> Iterator[str]:
        """The JSON of each datasheet in use. Sorting the data itself would need a temporary file."""
        keys, sheets = _all_serving(edition)
        with self.engine.connect() as connection:
            best = {row[0]: row for row in connection.execute(keys)}
            with connection.execute(sheets) as rows:
                yield from (row[3] for row in rows if best.get(row[0]) == row[:3])

    def every_datasheet(self, edition: int) -> Iterator[Datasheet]:
        """Read afresh, as `every_rule` is."""
        return map(load_datasheet, self.stored_datasheets(edition))

    def every_rule(self, edition: int) -> Iterator[Rule]:
        """Read afresh, so that a pass over the whole book does not crowd the cache."""
        for faction in (CORE, *self.factions):
            yield from self._read_book(faction, edition)


@per_datasheets
def _leaders(catalogue: Catalogue, edition: int) -> dict[str, list[Leader]]:
    """By the unit that they can join, in the order of their names."""
    found: dict[str, list[Leader]] = {}
    for sheet in map(plain, catalogue.stored_datasheets(edition)):
        leader = Leader(sheet["name"], sheet["id"], sheet["faction"], sheet.get("role"))
        for unit_id in set(sheet.get("leads", ())):
            found.setdefault(unit_id, []).append(leader)
    return {unit_id: sorted(leaders) for unit_id, leaders in found.items()}


@per_edition
def _rule_names(catalogue: Catalogue, edition: int) -> dict[str, str]:
    """By faction, in order: every name of its rules, between spaces. The database would read each rule to find one."""
    found: dict[str, str] = {}
    with catalogue.engine.connect() as connection:
        for faction, names in connection.execute(_RULE_NAMES, {"edition": edition}):
            found[faction] = f"{found.get(faction, '')}{names},"
    return dict(sorted(found.items()))
