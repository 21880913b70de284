"""Deadly Demise (24.08). It takes a round for each slain model, so all the worlds go through a round at once."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from math import log
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from webapp.engine.cost import CALL, LOOP, MAX_CELLS, TooCostly
from webapp.engine.dice import Dice, Odds
from webapp.engine.target import Floats, Ints, Spread
from webapp.matchup.advice.exchange_table import Table
from webapp.matchup.advice.exchange_worlds import BOTH, NEGLIGIBLE, World, Worlds, check_worlds

ROLL_WORK = 8 * LOOP
"""One model's roll in one world."""
_CHAINING = 0.4  # The part of the longest chain that is rolled, on average, in benchmarks/refusals.py.
_WORTH_A_TABLE = 50

Landing = Callable[[World, int, Odds], Spread]
"""The states that so many mortal wounds leave a side in."""

_Counts = NDArray[np.signedinteger[Any]]

T = TypeVar("T")
H = TypeVar("H", bound=Hashable)


class _Numbered(Generic[H]):
    def __init__(self) -> None:
        self.items: list[H] = []
        self._numbers: dict[H, int] = {}

    def __call__(self, item: H) -> int:
        number = self._numbers.setdefault(item, len(self.items))
        if number == len(self.items):
            self.items.append(item)
        return number


class _Rows(NamedTuple):
    """A world in each column of `numbers`: its two sides' plights, its frame, and the stand that is rolling."""

    numbers: Ints
    chances: Floats

    def where(self, kept: NDArray[np.bool_]) -> "_Rows":
        return _Rows(self.numbers[:, kept], self.chances[kept])

    def merged(self) -> "_Rows":
        first, places = _distinct(self.numbers)
        chances = np.bincount(places, self.chances).astype(float)
        return _Rows(self.numbers[:, first], chances).where(chances > NEGLIGIBLE)


_FRAME, _STAND = 2, 3


def _distinct(numbers: Ints) -> tuple[Ints, Ints]:
    """One column of each kind, and the kind of every column."""
    sizes = numbers.max(axis=1, initial=0) + 1
    keys, span = np.ravel_multi_index(tuple(numbers), sizes), int(sizes.prod())
    if span <= min(MAX_CELLS, _WORTH_A_TABLE * len(keys)):  # Ticking them off is far quicker than sorting.
        met, numbered = np.zeros(span, bool), np.empty(span, np.intp)
        met[keys] = True
        kinds = np.flatnonzero(met)
        numbered[kinds] = np.arange(len(kinds))
        places = numbered[keys]
    else:
        kinds, places = np.unique(keys, return_inverse=True)
    first = np.empty(len(kinds), np.intp)
    first[places] = np.arange(len(places))
    return first, places


def _once_each(function: Callable[..., T], numbers: Ints) -> tuple[list[T], Ints]:
    first, places = _distinct(numbers)
    return [function(*column) for column in numbers[:, first].T.tolist()], places


class Blasts:
    """A plight is a world with only what decides how wounds land on one side. A frame is a world without its states."""

    def __init__(self, table: Table, demises: list[list[Dice | None]], land: Landing) -> None:
        self.table, self._land = table, land
        self.stands = [(side, at, dice) for side in BOTH for at, dice in enumerate(demises[side]) if dice]
        self._plights, self._frames = [_Numbered[tuple[object, ...]]() for _ in BOTH], _Numbered[World]()
        self._seen: list[dict[int, World]] = [{}, {}]
        self._gone: dict[tuple[int, int], list[int]] = {}
        self._ways: dict[tuple[int, int, Dice], list[tuple[int, float]]] = {}

    def frail(self, side: int) -> int:
        """The exploding models that one blast of their own kind can slay."""
        stands, wounds = self.table.main.forces[side].unit.stands, self.table.defences[side].wounds
        own = ((at, dice) for each, at, dice in self.stands if each == side)
        return sum(stands[at].models for at, dice in own if dice.odds[-1][0] >= wounds[at])

    def explode(self, worlds: Worlds, reaches: bool) -> Worlds:
        """With `reaches`, a blast hits the enemy as well as its own unit."""
        meter, done = self.table.meter, defaultdict[World, float](float)
        rows = self._rows(worlds)
        while len(rows.chances):
            owed = self._owed(rows.numbers)
            due = owed.sum(axis=1) > 0
            self._finish(rows.where(~due), done)
            if not due.any():
                break
            rows, owed = rows.where(due), owed[due]
            rows.numbers[_STAND] = (owed > 0).argmax(axis=1)
            meter.foresee(self._rolls_ahead(rows, owed.sum(axis=1)) * ROLL_WORK)
            meter.charge(len(owed) * ROLL_WORK + 300 * CALL)
            rows = self._round(rows, reaches)
        return done

    def rolls(self, worlds: Worlds) -> float:
        """About how many rolls `explode` would make, over all the worlds."""
        rows = self._rows(worlds)
        owed = self._owed(rows.numbers)
        rows.numbers[_STAND], due = (owed > 0).argmax(axis=1), owed.sum(axis=1) > 0
        return self._rolls_ahead(rows.where(due), owed.sum(axis=1)[due])

    def _rows(self, worlds: Worlds) -> _Rows:
        self.table.meter.charge(6 * len(worlds) * LOOP)
        numbers = [
            (self._plight(world, 0), self._plight(world, 1), self._frames(world.with_states(((), ()))), 0)
            for world in worlds
        ]
        return _Rows(np.array(numbers, np.intp).reshape(-1, 4).T, np.array([*worlds.values()]))

    def _plight(self, world: World, side: int) -> int:
        number = self._plights[side]((world.states[side], world.shocked, world.verdicts))
        self._seen[side].setdefault(number, world)
        return number

    def _slain(self, side: int, plight: int) -> list[int]:
        if (side, plight) not in self._gone:
            was, now = self.table.main.forces[side].unit, self.table.unit(self._seen[side][plight], side)
            gone = (was.stands[at].models - now.stands[at].models if each == side else 0 for each, at, _ in self.stands)
            self._gone[side, plight] = [*gone]
        return self._gone[side, plight]

    def _excused(self, frame: int) -> list[int]:
        """Those that have rolled. One that strikes on death rolls afterwards."""
        risen, blown = self._frames.items[frame].risen, self._frames.items[frame].blown
        return [blown[side].count(at) + (risen[side][at] if risen[side] else 0) for side, at, _ in self.stands]

    def _owed(self, numbers: Ints) -> _Counts:
        """By world and stand, the slain models that have yet to roll."""

        def counts(function: Callable[[int], list[int]], row: int) -> _Counts:
            found, places = _once_each(function, numbers[row : row + 1])
            self.table.meter.charge(len(found) * (4 + len(self.stands) / 3) * LOOP)
            return np.array(found, np.int16)[places]

        slain = counts(lambda plight: self._slain(0, plight), 0) + counts(lambda plight: self._slain(1, plight), 1)
        return np.maximum(slain - counts(self._excused, _FRAME), 0)

    def _rolls_ahead(self, rows: _Rows, owed: _Counts) -> float:
        """Roughly, where one blast can slay the next model."""
        frail = [self.frail(side) for side in BOTH]
        left = np.array([frail[side] for side, _, _ in self.stands])[rows.numbers[_STAND]] - owed
        blasts = np.log(NEGLIGIBLE / rows.chances) / log(1 / 6)  # Before the chain is too unlikely to follow.
        return float(owed.sum() + _CHAINING * np.maximum(0, np.minimum(blasts, left)).sum())

    def _finish(self, rows: _Rows, done: Worlds) -> None:
        self.table.meter.charge(4 * len(rows.chances) * LOOP)
        first, second = self._seen
        for (one, two, frame, _), chance in zip(rows.numbers.T.tolist(), rows.chances.tolist(), strict=True):
            done[self._frames.items[frame].with_states((first[one].states[0], second[two].states[1]))] += chance
        check_worlds(len(done))

    def _round(self, rows: _Rows, reaches: bool) -> _Rows:
        """Each world's next model rolls."""
        numbers = rows.numbers
        frames, places = _once_each(self._having_rolled, numbers[_FRAME:])
        numbers[_FRAME] = np.array(frames)[places]
        exposed = np.zeros(len(rows.chances), bool)
        for side in BOTH:
            worlds = self._seen[side]
            dead, places = _once_each(lambda at: self.table.destroyed(worlds[at], side), numbers[side : side + 1])  # noqa: B023
            own = np.array([reaches or each == side for each, _, _ in self.stands])
            exposed |= own[numbers[_STAND]] & ~np.array(dead)[places]
        odds, places = _once_each(self._chance, numbers[_STAND:, exposed])
        explodes = np.zeros(len(exposed))
        explodes[exposed] = np.array(odds)[places]
        hit = _Rows(numbers, rows.chances * explodes).where(rows.chances * explodes > NEGLIGIBLE)
        # Each unit's share is rolled apart, and neither's losses change the other's.
        for side in BOTH:
            hit = self._hit(hit, side, reaches)
        both = np.concatenate([numbers, hit.numbers], axis=1)
        both[_STAND] = 0
        rows = _Rows(both, np.concatenate([rows.chances * (1 - explodes), hit.chances])).merged()
        check_worlds(len(rows.chances))
        return rows

    def _having_rolled(self, frame: int, stand: int) -> int:
        world, (side, at, _) = self._frames.items[frame], self.stands[stand]
        blown = tuple(sorted((*world.blown[side], at)))
        return self._frames(world._replace(blown=(world.blown[0], blown) if side else (blown, world.blown[1])))

    def _chance(self, stand: int) -> float:
        table, (side, at, _) = self.table, self.stands[stand]
        lines = [line for line in table.lines(table.main, table.start, side, "explodes") if line.stands >> at & 1]
        table.use(side, lines)
        return (7 - min((line.change.number for line in lines), default=6)) / 6

    def _hit(self, rows: _Rows, side: int, reaches: bool) -> _Rows:
        def ways(plight: int, stand: int) -> list[tuple[int, float]]:
            owner, _, dice = self.stands[stand]
            if owner != side and not reaches:
                return [(plight, 1.0)]
            if (side, plight, dice) not in self._ways:
                world = self._seen[side][plight]
                ends = self._land(world, side, dice.odds).items()
                self._ways[side, plight, dice] = [(self._plight(world.with_state(side, s), side), p) for s, p in ends]
            return self._ways[side, plight, dice]

        found, places = _once_each(ways, rows.numbers[[side, _STAND]])
        if not found:
            return rows
        lengths = np.array([*map(len, found)])
        counts = lengths[places]
        if (total := int(counts.sum())) > MAX_CELLS // 5:
            raise TooCostly(f"its explosions can fall in over {MAX_CELLS // 5:,} ways at once")
        self.table.meter.charge((total / 4 + int(lengths.sum())) * LOOP)
        plights, shares = map(np.array, zip(*(way for each in found for way in each), strict=True))
        picked = np.arange(total) + (lengths.cumsum()[places] - counts.cumsum()).repeat(counts)
        numbers = rows.numbers.repeat(counts, axis=1)
        numbers[side] = plights[picked]
        return _Rows(numbers, rows.chances.repeat(counts) * shares[picked]).merged()
