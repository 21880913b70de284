"""One figure of a table: an attack, solved exactly, and what it cost."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from webapp.advice.list_building.search import LoadoutSearch
from webapp.engine.outcome import mean_of
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.model import Matchup
from webapp.matchup.report import Report, may_have_unknown_ability
from webapp.matchup.setup import ResolvedSide, Setup
from webapp.rules.names import slug
from webapp.rules.units.loadout import default_models, wargear_counts
from webapp.rules.units.unit import Unit

UNKNOWN_WORTH = 100
"""The points of a target that has none, such as typed numbers."""


class Cell(NamedTuple):
    matchup: Matchup
    points: int | None
    """The attacker's."""
    loadout: str
    wounds: float
    points_removed: float
    """The worth of the wounds that the target loses."""
    not_modelled: tuple[tuple[str, str], ...]
    """The side and the name of each."""

    @property
    def per_100_points(self) -> float | None:
        return 100 * self.wounds / self.points if self.points else None


def points_of(resolved: ResolvedSide) -> int | None:
    """With its leaders, wargear and enhancements, as an army's first such unit."""
    points = resolved.army.unit.points
    borne = (held.rule.entry for held in resolved.selection.on if held.part)
    return points and points + sum(entry.points for entry in borne if entry.kind == "enhancement")


def loadout_words(unit: Unit, role: str = "unit") -> str:
    """What the models have beyond their default wargear. Empty for the default."""
    part = next(part for part in unit.parts if part.role == role)
    if not part.sheet.id:
        return ""
    models, names = unit.models_of(part), part.sheet.wargear_names
    held, usual = wargear_counts(models), wargear_counts(default_models(part.sheet, part.size)[-len(models) :])
    gained = [f"{held[item]} × " * (held[item] > 1) + name for item, name in names.items() if held[item] > usual[item]]
    lost = [f"No {name}" for item, name in names.items() if usual[item] > held[item]]
    return ", ".join(gained or lost)


def price_doubts(unit: Unit) -> Iterator[str]:
    """Every reason that is known why the unit's points may be wrong."""
    for sheet in (part.sheet for part in unit.parts):
        for name, points in sheet.wargear_points:
            if slug(name) not in sheet.wargear_names:
                yield f"{name} costs {points} points, but is not found on the datasheet, so it is not counted."


def solve_cell(calculator: Calculator, setup: Setup) -> Cell:
    """Raises BadInput."""
    result = calculator.solve(setup, working=may_have_unknown_ability(setup))
    attacker, target = setup.sides["attacker"], setup.sides["defender"].army.unit
    prices: Sequence[float] = target.prices or [UNKNOWN_WORTH * part.size / target.size for part in target.parts]
    worth = [price / part.size for price, part in zip(prices, target.parts, strict=True)]
    return Cell(
        setup.matchup,
        points_of(attacker),
        loadout_words(attacker.army.unit),
        mean_of(result.outcome.wounds_lost),
        result.distribution.points_lost(worth),
        tuple(dict.fromkeys((note.side, note.name) for note in Report(setup, result).not_modelled)),
    )


def _for_its_points(cell: Cell) -> float:
    """Rounded, so that the first of two equals stays."""
    return round(cell.wounds / (cell.points or 1), 11)


def best_cell(calculator: Calculator, search: LoadoutSearch, setup: Setup) -> Cell:
    """With the loadout that takes most wounds for its points. Raises BadInput."""
    sides = map(search.equipped, search.candidates([setup]))
    matchups = (setup.matchup.model_copy(update={"attacker": side}) for side in sides)
    setups = (setup if each.attacker is search.attacker else calculator.prepare(each) for each in matchups)
    return max((solve_cell(calculator, each) for each in setups), key=_for_its_points)


def cells_of(calculator: Calculator, matchups: Iterable[Matchup], best: bool = False) -> list[Cell | str]:
    """With `best`, each has its own best loadout. In the place of one that cannot be solved stands the reason."""
    cells: list[Cell | str] = []
    search = None
    for matchup in matchups:
        try:
            setup = calculator.prepare(matchup)
            search = search or (LoadoutSearch(setup) if best else None)
            cells.append(best_cell(calculator, search, setup) if search else solve_cell(calculator, setup))
        except BadInput as error:
            cells.append(error.message)
    return cells
