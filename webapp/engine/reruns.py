"""One activation from many starts, as in an exchange. Its batches become matrices, which serve every start."""

from collections import defaultdict
from functools import cached_property, reduce
from math import inf

import numpy as np

from webapp.engine import search, sequence
from webapp.engine.attacks import Activation
from webapp.engine.batch import Batch
from webapp.engine.cost import CALL, MAX_CELLS, TooCostly
from webapp.engine.lots import Lot, Lots
from webapp.engine.outcome import Outcome
from webapp.engine.search import Order, Score
from webapp.engine.target import Floats, Spread, Target

_KEPT = MAX_CELLS // 3
"""The numbers in all the matrices that are kept."""
_PREPARING = 100 * CALL  # What a run of its own spends on each batch, beyond the heavy work.
_BY_MATRIX, _NARROW = (0.3, 1.3), 100
"""A matrix's time over the price of landing on each of its rows: up to that width, and past it, out of the cache."""
_AT_A_STRETCH = 200_000_000  # The clock is not looked at while a matrix is made.


class _Shelf:
    """The batches whose matrices are kept, the longest unused first."""

    def __init__(self) -> None:
        self._sizes: dict[Batch, int] = {}
        self._total = 0

    def __contains__(self, batch: Batch) -> bool:
        return batch in self._sizes

    def matrix(self, batch: Batch) -> Floats:
        self._total -= self._sizes.pop(batch, 0)
        self._sizes[batch] = batch.matrix.size
        self._total += batch.matrix.size
        while self._total > _KEPT:
            self._total -= self._sizes.pop(oldest := next(iter(self._sizes)))
            oldest.forget_matrix()
        return batch.matrix


class Rerun:
    """It tries all the picks and orders that a run of its own might. `work` is what the first run spent."""

    def __init__(self, lots: Lots, work: float, shelf: _Shelf) -> None:
        self.lots, self._work, self._shelf = lots, work, shelf
        self._width = lots.arena.rows * lots.arena.size
        self._batches: dict[Order, list[Batch]] = {}
        self._chosen = False

    def _of(self, picks: Order) -> list[Batch]:
        if picks not in self._batches:
            self._batches[picks] = self.lots.batches(self.lots.of(picks))
        return self._batches[picks]

    def _searching(self, batches: int) -> float:
        """The work of finding the best order of so many."""
        return batches * (8 * CALL + min(batches, search.MAX_ORDERED) ** 2 * self._width**2 / 4)

    @cached_property
    def _needed(self) -> set[Batch]:
        """Empty if they cannot be matrices. Mortal wounds that wait for the last batch need more than a vector."""
        lots, room = self.lots, _KEPT / 2 / self._width**2
        volleys = [volley for choice in lots.activation.choices for option in choice for volley in option]
        if len(lots.of(lots.first)) > room:
            return set()
        if len(volleys) > 1 and any(lots.waits(Lot(way, [])) for volley in volleys for way in volley.ways):
            return set()
        try:
            tried = [lots.first] if lots.arena.meter.hurries() else search.likely_picks(lots.sizes)
            every = {batch for picks in tried for batch in self._of(picks)} | {*map(lots.batch, lots.after)}
        except TooCostly:
            return set()
        return every if len(every) <= room else set()

    @property
    def alone(self) -> float:
        """The work of a start that has a run of its own."""
        return self._work + len(self._needed) * _PREPARING

    def each(self, starts: float) -> float:
        """The work of each of so many starts by matrices, with its share of making them."""
        if not self._needed or not all(map(self._fits, self._needed)):
            return inf
        making = sum(self._price(batch) for batch in self._needed if batch not in self._shelf)
        return making / starts + sum(self._searching(len(batches)) for batches in self._batches.values())

    def pays(self, starts: float) -> bool:
        self._chosen = self._chosen or self.each(starts) < self.alone
        return self._chosen

    def _fits(self, batch: Batch) -> bool:
        work, cells = batch.cost(self._width)
        return work <= _AT_A_STRETCH and cells < MAX_CELLS

    def _price(self, batch: Batch) -> float:
        return _BY_MATRIX[self._width > _NARROW] * batch.cost(self._width)[0]

    def _matrices(self, batches: list[Batch]) -> list[Floats]:
        if missing := [batch for batch in dict.fromkeys(batches) if not batch.has_matrix]:
            if not all(map(self._fits, missing)):
                raise TooCostly("a choice of weapons is too dear to try")
            meter, prices = self.lots.arena.meter, [*map(self._price, missing)]
            meter.charge(sum(prices))
            for batch in meter.landing(missing, prices):
                self._shelf.matrix(batch)
        return [*map(self._shelf.matrix, batches)]

    def _score(self, start: Floats, picks: Order) -> tuple[Score, Order, bool]:
        lots, matrices = self.lots, self._matrices(self._of(picks))
        lots.arena.meter.charge(self._searching(len(matrices)))
        if lots.order_is_free(lots.of(picks)):
            return lots.by_matrices(start, lots.of(picks), np.array(matrices))
        read = reduce(np.dot, matrices, start.ravel()).dot(lots.readings)
        return Score(*read.tolist()), tuple(range(len(matrices))), True

    def outcome(self, start: Spread, working: bool) -> Outcome:
        lots, arena = self.lots, self.lots.arena
        vector, found = arena.vector(start), dict[Order, tuple[Score, Order, bool]]()

        def score(picks: Order) -> Score | None:
            try:
                found[picks] = self._score(vector, picks)
            except TooCostly:
                if not found:
                    raise
                return None
            return found[picks][0]

        picks, order, exhaustive = lots.first, tuple(range(len(lots.of(lots.first)))), not lots.open_choices
        if lots.open_choices and not arena.meter.hurries():
            picks, exhaustive = search.best_picks(lots.sizes, score)
            order, exhaustive = found[picks][1], exhaustive and all(every for _, _, every in found.values())
        batches = [*(self._of(picks)[place] for place in order), *map(lots.batch, lots.after)]
        arena.meter.charge(len(self._matrices(batches)) * (15 * CALL + self._width**2))
        notes: list[Floats] = []
        end = sequence.run(arena, vector, batches, notes if working else None)
        return lots.outcome(vector, end, [lots.of(picks)[place] for place in order], notes, exhaustive)


class Reruns:
    """What it chooses depends on nothing that was solved without it. Activations are known by identity."""

    def __init__(self) -> None:
        self.starts: float = 0
        self._kept: dict[object, dict[int, Rerun]] = defaultdict(dict)
        self._shelf = _Shelf()

    def keep(self, lots: Lots, work: float) -> None:
        kept = self._kept[lots.arena.space.target.groups, id(lots.activation)]
        kept.setdefault(id(lots.arena), Rerun(lots, work, self._shelf))

    def saving(self, starts: float) -> tuple[float, float]:
        """The work that those kept would be spared at each of so many starts, and its part of their whole."""
        kept = [rerun for alike in self._kept.values() for rerun in alike.values()]
        saved = sum(max(0, rerun.alone - rerun.each(starts)) for rerun in kept)
        return saved, saved and saved / sum(rerun.alone for rerun in kept)

    def find(self, target: Target, activation: Activation, start: Spread) -> Rerun | None:
        """An earlier run that can reach all of `start`, if the starts to come repay its matrices."""
        kept = self._kept[target.groups, id(activation)].values()
        reaching = (rerun for rerun in kept if start.keys() <= rerun.lots.arena.space.index.keys())
        return next((rerun for rerun in reaching if rerun.pays(self.starts)), None)
