"""A list-building table as it is shown: its columns, its figures and their colours, and its order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from webapp.advice.list_building.cells import Cell
from webapp.advice.list_building.durability import Durability
from webapp.advice.list_building.rows import Row
from webapp.matchup.figures import figure, times
from webapp.matchup.model import Matchup

GROUPS = {"shooting": "Shooting", "fight": "Fight", "durability": "Durability"}

_HEAT = (0.001, 0.25, 0.45, 0.65, 0.9)
"""The shares of a column's best figure at which the colour deepens."""


class Figure(NamedTuple):
    value: float = 0
    """What it is sorted and coloured by."""
    text: str = "?"
    small: str = ""
    words: str = ""
    """The whole of it, for a tooltip."""
    matchup: Matchup | None = None
    loadout: str = ""
    points: int | None = None


def _of_attack(cell: Cell, for_points: bool) -> Figure:
    rate, wounds = cell.per_100_points, figure(cell.wounds)
    words = f"{wounds} wounds" + (f" for {cell.points} points" if cell.points else "")
    value, other = (rate, cell.wounds) if for_points and rate is not None else (cell.wounds, rate)
    text, small = (figure(value), "" if other is None else figure(other)) if cell.wounds else ("–", "")
    return Figure(value, text, small, words, cell.matchup, cell.loadout, cell.points)


def _of_durability(cell: Durability, for_points: bool) -> Figure:
    fire, ratio = f"{cell.fire:.0f}", times(cell.ratio) if cell.ratio else ""
    words = f"{figure(cell.attacks)} attacks, which cost {fire} points"
    if for_points and cell.ratio:
        return Figure(cell.ratio, ratio, fire, words, cell.matchup, points=cell.points)
    return Figure(cell.fire, fire, ratio, words, cell.matchup, points=cell.points)


@dataclass
class ShownRow:
    row: Row
    figures: dict[str, list[Figure]]
    """By group."""
    overall: dict[str, float]

    @classmethod
    def of(cls, row: Row, for_points: bool) -> "ShownRow":
        figures, overall = dict[str, list[Figure]](), dict[str, float]()
        for phase, cells in row.cells.items():
            figures[phase] = [Figure(words=c) if isinstance(c, str) else _of_attack(c, for_points) for c in cells]
            solved = [cell for cell in cells if isinstance(cell, Cell) and (cell.points or not for_points)]
            removed = [cell.points_removed * (100 / (cell.points or 1) if for_points else 1) for cell in solved]
            overall[phase] = fmean(removed) if removed else 0
        lasting = [Figure(words=c) if isinstance(c, str) else _of_durability(c, for_points) for c in row.durability]
        figures["durability"] = lasting
        overall["durability"] = min((each.value for each in lasting if each.matchup), default=0)
        return cls(row, figures, overall)


class Table:
    def __init__(self, rows: Sequence[Row], for_points: bool, group: str, column: str) -> None:
        self.for_points, self.group = for_points, group
        shown = [ShownRow.of(row, for_points) for row in rows if row.points or not for_points]
        width = max((len(each.figures[group]) for each in shown), default=0)
        self.place = int(column) if column.isdecimal() and int(column) < width else None
        """Of the column that the rows are sorted by."""
        if width == 1 and not column:
            self.place = 0
        self.rows = sorted(shown, key=self._order(column))
        self._tops: dict[tuple[str, int], float] = {}
        for name in GROUPS:
            for place, figures in enumerate(zip(*(each.figures[name] for each in shown), strict=False)):
                # In a long table, one freak figure must not leave all the others pale.
                self._tops[name, place] = sorted((each.value for each in figures), reverse=True)[len(figures) // 25]

    def _order(self, column: str) -> Callable[[ShownRow], str | tuple[float, ...]]:
        """Equal rows keep their order."""
        group, place = self.group, self.place
        if column == "name":
            return lambda each: each.row.entry.name.casefold()
        if column == "points":
            return lambda each: (each.row.points or 0,)
        return lambda each: (
            -round(0 if place is None else each.figures[group][place].value, 9),
            -round(each.overall[group], 9),
        )

    def heat(self, group: str, place: int, shown: Figure) -> int:
        top = self._tops.get((group, place)) or shown.value
        return sum(shown.value >= share * top for share in _HEAT) if shown.value else 0

    def overall(self, shown: ShownRow) -> str:
        value = shown.overall[self.group]
        if self.group == "durability":
            return f"{times(value) if self.for_points else f'{value:.0f}'} at least"
        return f"trades {value:.0f}%" if self.for_points else f"removes {value:.0f}"

    def detail(self, shown: ShownRow) -> list[str]:
        """Under a row's name. Sorted by a target, a unit shows the loadout that it takes against that one."""
        row = shown.row
        own = shown.figures[self.group][self.place] if self.place is not None and row.entry.best else None
        prices = {each.points or 0 for each in ([own] if own else shown.figures[self.group]) if each.matchup}
        low, high = min(prices, default=row.points), max(prices, default=row.points)
        price = f"{low}{f'–{high}' * (high != low)} pts" if low else ""
        size = f"{row.models} for " * (row.models > 1 and bool(price))
        return list(filter(None, (size + price, own.loadout if own else self.overall(shown))))
