"""The attacker's best order and choices: the most wounds lost on average, then the best chance to destroy."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import permutations, product
from math import prod
from typing import NamedTuple

import numpy as np

from webapp.engine.target import Floats, Ints

MAX_ORDERED = 6
"""Every order of this many batches is tried."""

MAX_COMBINATIONS = 24
"""Every combination of choices is tried when there are this many at most."""

_TIE = 1e-11

Order = tuple[int, ...]


class Score(NamedTuple):
    wounds: float
    destroyed: float

    def beats(self, other: "Score") -> bool:
        if abs(self.wounds - other.wounds) > _TIE:
            return self.wounds > other.wounds
        return self.destroyed > other.destroyed + _TIE


@lru_cache(maxsize=MAX_ORDERED)
def _orders(count: int) -> tuple[list[Order], list[tuple[Ints, Ints]]]:
    """Every order, and for each length of beginning its last batch and the number of the beginning before it."""
    levels = []
    earlier: list[Order] = [()]
    for length in range(1, count + 1):
        places = {beginning: place for place, beginning in enumerate(earlier)}
        earlier = list(permutations(range(count), length))
        levels.append((np.array([each[-1] for each in earlier]), np.array([places[each[:-1]] for each in earlier])))
    return earlier, levels


def best_of_all_orders(start: Floats, matrices: Floats, readings: Floats) -> tuple[Score, Order]:
    """`readings` turns a vector into a score. Orders that begin alike share that work."""
    orders, levels = _orders(len(matrices))
    vectors = start[None]
    for batch, earlier in levels[:-1]:
        vectors = (vectors @ matrices)[batch, earlier]
    batch, earlier = levels[-1]
    scores = (vectors @ (matrices @ readings))[batch, earlier]
    destroyed = np.where(scores[:, 0] >= scores[:, 0].max() - _TIE, scores[:, 1], -1)
    best = int((destroyed >= destroyed.max() - _TIE).argmax())
    return Score(*scores[best].tolist()), orders[best]


def best_order(count: int, score: Callable[[Order], Score], hunch: Order, tries: int) -> tuple[Score, Order, bool]:
    """Tries every order if `tries` allows, and otherwise swaps neighbours for as long as that helps."""
    listed = tuple(range(count))
    best, order = score(listed), listed
    exhaustive = prod(range(1, count + 1)) <= tries
    for other in permutations(listed) if exhaustive else [hunch][: tries - 1]:
        if other != listed and (found := score(other)).beats(best):
            best, order = found, other
    unchanged = place = 0
    for _ in range(0 if exhaustive else tries - 2):
        other = (*order[:place], order[place + 1], order[place], *order[place + 2 :])
        unchanged += 1
        if (found := score(other)).beats(best):
            best, order, unchanged = found, other, 0
        if unchanged == count - 1:
            break
        place = (place + 1) % (count - 1)
    return best, order, exhaustive


def best_picks(sizes: Sequence[int], score: Callable[[Order], Score | None]) -> tuple[Order, bool]:
    """One pick below each size. `score` gives None once it can afford no more."""
    picks = (0,) * len(sizes)
    best = score(picks)
    assert best is not None
    if prod(sizes) <= MAX_COMBINATIONS:
        exhaustive = True
        for other in list(product(*map(range, sizes)))[1:]:
            found = score(other)
            exhaustive &= found is not None
            if found and found.beats(best):
                best, picks = found, other
        return picks, exhaustive
    for place, size in enumerate(sizes):
        for pick in range(1, size):
            other = (*picks[:place], pick, *picks[place + 1 :])
            if (found := score(other)) and found.beats(best):
                best, picks = found, other
    return picks, False
