"""The attacker's best order and choices: the most wounds lost on average, then the best chance to destroy.

With too many batches, it tries the listed order and heaviest damage first, and then swaps neighbours while that helps.
With too many combinations, it improves one choice at a time. Ties keep the listed order. An activation that costs over
a third of `limits.MAX_WORK`, far more than real units do, keeps its listed order and first profiles.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise, permutations, product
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


class _Orders(NamedTuple):
    every: list[Order]
    levels: list[tuple[Ints, Ints]]
    """For each length of sequence, up to half: its last batch, and the number of the sequence before it."""
    heads: Ints
    """For each order, the number of its first half."""
    tails: Ints
    """For each order, the number of its second half, read backwards."""


@lru_cache(maxsize=MAX_ORDERED)
def _orders(count: int) -> _Orders:
    half, every = (count + 1) // 2, list(permutations(range(count)))
    places = [{each: at for at, each in enumerate(permutations(range(count), length))} for length in range(half + 1)]
    levels = [
        (np.array([each[-1] for each in longer]), np.array([shorter[each[:-1]] for each in longer]))
        for shorter, longer in pairwise(places)
    ]
    heads = [places[half][order[:half]] for order in every]
    tails = [places[count - half][order[half:][::-1]] for order in every]
    return _Orders(every, levels, np.array(heads), np.array(tails))


def best_of_all_orders(start: Floats, matrices: Floats, readings: Floats) -> tuple[Score, Order]:
    """`readings` turns a vector into a score. Orders are worked from both ends, and share their halves."""
    orders, levels, heads, tails = _orders(len(matrices))
    vectors, worths = start[None], readings.T[None]
    for batch, shorter in levels:
        vectors = (vectors @ matrices)[batch, shorter]
    for batch, shorter in levels[: len(matrices) // 2]:
        moved = worths.reshape(-1, len(start)) @ matrices.transpose(0, 2, 1)
        worths = moved.reshape(len(matrices), *worths.shape)[batch, shorter]
    scores = (vectors @ worths.reshape(-1, len(start)).T).reshape(len(vectors), len(worths), -1)[heads, tails]
    destroyed = np.where(scores[:, 0] >= scores[:, 0].max() - _TIE, scores[:, 1], -1)
    best = int((destroyed >= destroyed.max() - _TIE).argmax())
    return Score(*scores[best].tolist()), orders[best]


def scorer(start: Floats, matrices: Floats, readings: Floats) -> Callable[[Order], Score]:
    """For orders that each differ little from the one before, and so share its beginning and its end."""
    heads: dict[Order, Floats] = {(): start}
    tails: dict[Order, Floats] = {(): readings}
    last: Order = ()

    def score(order: Order) -> Score:
        nonlocal last
        cut = len(order)
        while cut and last and order[cut - 1] == last[cut - 1]:
            cut -= 1
        last, begun, ended = order, cut, cut
        while order[:begun] not in heads:
            begun -= 1
        while order[ended:] not in tails:
            ended += 1
        head, tail = heads[order[:begun]], tails[order[ended:]]
        for at in range(begun, cut):
            head = heads[order[: at + 1]] = head.dot(matrices[order[at]])
        for at in reversed(range(cut, ended)):
            tail = tails[order[at:]] = matrices[order[at]].dot(tail)
        return Score(*head.dot(tail).tolist())

    return score


def best_order(count: int, score: Callable[[Order], Score], guess: Order, tries: int) -> tuple[Score, Order, bool]:
    """Tries every order if `tries` allows, and otherwise swaps neighbours for as long as that helps."""
    listed = tuple(range(count))
    best, order = score(listed), listed
    exhaustive = prod(range(1, count + 1)) <= tries
    for other in permutations(listed) if exhaustive else [guess][: tries - 1]:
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
