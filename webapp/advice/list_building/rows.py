"""A table's rows: the units of a codex, or one unit's loadouts or leaders."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, product, zip_longest
from typing import NamedTuple
from zlib import crc32

from webapp.advice.list_building.cells import Cell, cells_of, loadout_words, points_of, price_doubts
from webapp.advice.list_building.durability import Durability, as_defender, durability
from webapp.advice.list_building.question import PHASES, Phase, Question
from webapp.advice.list_building.search import LoadoutSearch
from webapp.catalogue.catalogue import Catalogue
from webapp.engine.limits import Meter
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.legality import list_warnings
from webapp.matchup.model import ATTACHED, Attacker, Squad
from webapp.matchup.setup import Setup
from webapp.rules.codex import Faction
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.legal_loadouts import priced_sizes

TABLE_WORK = 12_000_000_000
"""A table takes no further row once it has spent this, in the units of `engine.limits`."""
ROW_WORK = 4_000_000_000
MAX_LOADOUTS = 36
"""The rows of one unit's loadouts, shared among its sizes."""
MAX_KEPT_ROWS = 600

_OF_ONE_LOADOUT = (
    "models_left",
    "living",
    "wounds_lost",
    "wargear",
    "starting_wargear",
    "profiles",
    "order",
    "left_out",
)
_AS_BUILT = {name: getattr(Attacker(), name) for name in _OF_ONE_LOADOUT}


class Entry(NamedTuple):
    """A row that is still to be worked out."""

    id: str
    name: str
    attacker: Attacker
    best: bool = False
    """Whether each cell gets its own best loadout."""


@dataclass(frozen=True, eq=False)
class Row:
    entry: Entry
    points: int | None
    """With the wargear of its entry. A cell with another loadout has its own."""
    models: int
    cells: dict[Phase, list[Cell | str]]
    durability: list[Durability | str]
    notes: tuple[str, ...]
    work: float


def units_of(catalogue: Catalogue, faction: Faction, edition: int) -> list[Datasheet]:
    """Without Legends and Combat Patrol, and without the units of a Chapter other than its own."""
    listings = catalogue.units(edition).of(faction)
    ids = (each.id for each in listings if not each.mode and each.faction in (faction.id, faction.family))
    return [catalogue.datasheet(each, edition) for each in ids]


def unit_entries(catalogue: Catalogue, army: Attacker, edition: int, largest: bool = False) -> list[Entry]:
    entries = []
    for sheet in units_of(catalogue, catalogue.factions[army.faction or ""], edition):
        attacker = army.model_copy(update={"unit": sheet.id, "size": priced_sizes(sheet)[-largest]})
        entries.append(Entry(sheet.id, sheet.name, attacker, best=True))
    return entries


def _entry(setup: Setup, name: str) -> Entry:
    attacker = setup.matchup.attacker
    return Entry(f"{crc32(attacker.model_dump_json().encode()):08x}", name, attacker)


def _distinct(entries: Iterable[Entry]) -> list[Entry]:
    found: dict[str, Entry] = {}
    for entry in entries:
        found.setdefault(entry.id, entry)
    return list(found.values())


def _setups(calculator: Calculator, question: Question, attacker: Attacker, phase: Phase) -> list[Setup]:
    return list(map(calculator.prepare, question.matchups(attacker, phase)))


def _alone(calculator: Calculator, question: Question, attacker: Attacker) -> Setup:
    return calculator.prepare(question.base.model_copy(update={"attacker": attacker}))


def loadout_entries(calculator: Calculator, question: Question, phase: Phase | None) -> tuple[list[Entry], bool]:
    """The question's own loadout first, and whether every legal one is there.

    They differ in that phase's wargear or, with no phase, in their defences.
    """

    def entry(attacker: Attacker) -> Entry:
        setup = _alone(calculator, question, attacker)
        unit = setup.sides["attacker"].army.unit
        return _entry(setup, loadout_words(unit) or ("Default wargear" if attacker.unit else unit.name))

    given = question.base.attacker
    if not given.unit:
        return [entry(given)], True
    sizes = priced_sizes(calculator.catalogue.datasheet(given.unit, question.base.edition))
    by_size, every = [], True
    for size in sizes:
        sized = given.model_copy(update={**_AS_BUILT, "size": size})
        setups = _setups(calculator, question, sized, phase or "shooting")
        search = LoadoutSearch(setups[0], defending=not phase)
        all_legal = search.loadouts.every(MAX_LOADOUTS // len(sizes))
        every &= all_legal is not None
        by_size.append([search.attacker, *map(search.equipped, all_legal or search.varied(setups))])
    in_turn = filter(None, chain(*zip_longest(*by_size)))
    entries = _distinct(map(entry, (given, *in_turn)))
    return entries if every else entries[:MAX_LOADOUTS], every


def _partners(catalogue: Catalogue, setup: Setup) -> tuple[list[Datasheet], list[Datasheet]]:
    """The units of its army that can join the attacker, and those that it can join."""
    army, edition = setup.sides["attacker"].army, setup.matchup.edition
    sheet = army.unit.parts[0].sheet
    fielded = units_of(catalogue, army.codex.faction, edition) if army.codex.faction and sheet.id else []
    leaders = catalogue.leaders(sheet.id, edition)
    return [each for each in fielded if each in leaders], [each for each in fielded if each.id in sheet.leads]


def _armed(calculator: Calculator, question: Question, attacker: Attacker, role: str, phase: Phase) -> Setup:
    """That part of the unit gets the loadout that does most for its points against all the targets."""
    setups = _setups(calculator, question, attacker, phase)
    search = LoadoutSearch(setups[0], role)
    sides = list(map(search.equipped, search.candidates(setups)))

    def traded(side: Attacker) -> float:
        cells = (cell for cell in cells_of(calculator, question.matchups(side, phase)) if isinstance(cell, Cell))
        return round(sum(cell.points_removed / (cell.points or 1) for cell in cells), 9)

    return _alone(calculator, question, max(sides, key=traded) if len(sides) > 1 else sides[0])


def leader_entries(calculator: Calculator, question: Question, phase: Phase) -> list[Entry]:
    """The question's own unit first, then the unit alone and with each character, or a character with each unit.

    A leader or a support that the question has stays while the other kind is tried.
    """
    given = question.base.attacker
    now = _alone(calculator, question, given)
    joiners, bodyguards = _partners(calculator.catalogue, now)

    def entry(setup: Setup, roles: Sequence[str]) -> Entry:
        unit = setup.sides["attacker"].army.unit
        parts = ((part.sheet.title, loadout_words(unit, part.role)) for part in unit.parts if part.role in roles)
        names = (f"{name} ({words})" if words else name for name, words in parts)
        return _entry(setup, " + ".join(names) or "On its own")

    alone = given.model_copy(update=dict.fromkeys(ATTACHED))
    found = [entry(now, ATTACHED), entry(_alone(calculator, question, alone), ATTACHED)]
    for sheet, unit in product(joiners, [alone] if alone == given else [alone, given]):
        role = sheet.role or "leader"
        joined = unit.model_copy(update={role: Squad(unit=sheet.id, size=priced_sizes(sheet)[0])})
        found.append(entry(_armed(calculator, question, joined, role, phase), ATTACHED))
    character = Squad.model_construct(**{name: getattr(given, name) for name in Squad.model_fields if name != "rules"})
    for sheet in bodyguards:
        role = now.sides["attacker"].army.unit.parts[0].sheet.role or "leader"
        led = alone.model_copy(update={**_AS_BUILT, "unit": sheet.id, "size": priced_sizes(sheet)[0], role: character})
        found.append(entry(_armed(calculator, question, led, "unit", phase), ["unit"]))
    return _distinct(found)


def _notes(setup: Setup, cells: Iterable[Cell | Durability | str]) -> Iterator[str]:
    unit = setup.sides["attacker"].army.unit
    yield from price_doubts(unit)
    yield from list_warnings(setup)
    if unit.parts[0].sheet.id and not unit.points:
        yield "Its points are not known."
    if any(part.sheet.unchecked for part in unit.parts):
        yield "Some limits on its wargear are not known, so check that the loadout is legal."
    for cell in cells:
        if isinstance(cell, str):
            yield cell
        elif isinstance(cell, Durability):
            yield from (f"Durability leaves out {name}, which works only once." for name in cell.ignored)
        else:
            yield from (f"Not modelled: {name}." for side, name in cell.not_modelled if side == "attacker")


def _row(calculator: Calculator, question: Question, entry: Entry) -> Row:
    """It starts afresh, so that its count of work is the same whichever rows were kept from earlier requests."""
    calculator.forget()
    calculator.meter = Meter()
    calculator.meter.limit = ROW_WORK
    setup = _alone(calculator, question, entry.attacker)
    attacker, resolved = setup.matchup.attacker, setup.sides["attacker"]
    cells = {phase: cells_of(calculator, question.matchups(attacker, phase), entry.best) for phase in PHASES}
    under_fire = question.base.model_copy(update={"defender": as_defender(attacker)})
    lasting = durability(calculator, under_fire) if attacker.unit else []
    notes = _notes(setup, chain(*cells.values(), lasting))
    points, models = points_of(resolved), resolved.army.unit.models
    return Row(entry, points, models, cells, lasting, tuple(dict.fromkeys(notes)), calculator.meter.spent)


def solve_rows(catalogue: Catalogue, question: Question, entries: Iterable[Entry]) -> tuple[list[Row], dict[str, str]]:
    """The rows, and by name the reason for each that is left out.

    Rows are kept between requests, since sorting a table or comparing two of its rows asks for all of them again.
    """
    kept: dict[object, Row] = catalogue.derived.setdefault(solve_rows, {})
    calculator, rows, left_out, spent = Calculator(catalogue), [], {}, 0.0
    for entry in entries:
        key = question.key, entry.id, entry.name
        try:
            if spent >= TABLE_WORK:
                raise BadInput((), "The table had reached its limit of work. Use fewer targets.")
            rows.append(kept.get(key) or _row(calculator, question, entry))
        except BadInput as error:
            left_out[entry.name] = error.message
            continue
        if len(kept) >= MAX_KEPT_ROWS:
            kept.clear()
        kept[key] = rows[-1]
        spent += rows[-1].work
    return rows, left_out
