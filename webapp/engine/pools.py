"""A pool of saves taken lowest first (05.04).

Faces fall into classes by which groups fail them. The dice of a lower class all land before any of a
higher one, and how many fall in each is binomial.
"""

from functools import lru_cache
from math import log, sqrt
from typing import NamedTuple

import numpy as np

from webapp.engine.limits import CALL, MAX_CELLS
from webapp.engine.target import Floats
from webapp.engine.transitions import Transition

_FEW = 60
"""Up to this many dice, following every count is quicker than factoring their odds."""

_AT_ONCE = 4_000_000
"""Up to this many products, a class lands in a few large ones, though half of them go unused."""

FEW_FACTORS = 48
"""More factors than a table of nearly independent counts usually has."""


class Pool(NamedTuple):
    """`shares` are the chances that a die of the pool falls in each class, lowest faces first."""

    transitions: tuple[Transition, ...]
    shares: tuple[float, ...] = (1.0,)

    def after_each_count(self, vectors: Floats, count: int, fewest: int = 0) -> Floats:
        """The vectors after each number of dice from `fewest` to `count` - 1, along a new first axis."""
        total, below = sum(self.shares), self.shares[0]
        if len(self.transitions) == 1:
            return self.transitions[0].powers(vectors, count)[fewest:]
        # Only the likely numbers of dice in the classes so far are followed.
        had = range(_least(fewest, below / total), _reach(count, below / total))
        after = self.transitions[0].powers(vectors, had.stop)[had.start :]
        for place, (transition, share) in enumerate(zip(self.transitions[1:], self.shares[1:], strict=True), 2):
            below += share
            least = fewest if place == len(self.transitions) else _least(fewest, below / total)
            wanted = range(least, _reach(count, below / total))
            after, had = _with_class(after, had, wanted, transition, share / below), wanted
        return after

    def weighed(self, vectors: Floats, weights: Floats) -> Floats:
        """For each column j, the sum over k of weights[k, j] times the vectors after k dice. It needs two classes.

        The last class lands on the sums, so it is quicker than `after_each_count` where the columns are few.
        """
        count, columns = weights.shape
        chance = self.shares[-1] / sum(self.shares)
        chances = _binomial(count, chance, 1)
        highs, lows = chances.shape[1], _reach(count, 1 - chance)
        joint = np.zeros((max(count, lows + highs), highs, columns))
        np.multiply(chances, weights[:, None], out=joint[:count])
        by_count, by_high, by_column = joint.strides
        # [low, high] is joint[low + high, high].
        split = np.ndarray((lows, highs, columns), float, joint, 0, (by_count, by_count + by_high, by_column))
        lower = Pool(self.transitions[:-1], self.shares[:-1]).after_each_count(vectors, lows)
        sums = split.reshape(lows, -1).T @ lower.reshape(lows, -1)
        return self.transitions[-1].gather(sums.reshape(highs, columns, *vectors.shape))

    def worth_weighing(self, count: int, columns: int, numbers: int) -> bool:
        """Whether `weighed` is the quickest way, on vectors of so many numbers in all."""
        few = 2 * columns <= min(count, numbers) and count * columns * max(count, numbers) <= MAX_CELLS // 4
        return few and len(self.transitions) > 1

    def factored(self, vectors: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """(mix, basis), where mix[j] @ basis is the sum over k of weights[k, j] times the vectors after k dice.

        The counts of a large batch are nearly independent, so a few dozen vectors hold all the sums, to rounding.
        """
        weights, mix = factors(weights)
        count, rank = weights.shape
        *lower, transition = self.transitions
        if not lower:
            return mix, weights.T @ transition.powers(vectors, count).reshape(count, -1)
        chances = _binomial(count, self.shares[-1] / sum(self.shares), 0)
        split = np.zeros((count, chances.shape[1], rank))
        for high in range(chances.shape[1]):
            split[: count - high, high] = weights[high:] * chances[high:, high, None]
        inner, basis = Pool(tuple(lower), self.shares[:-1]).factored(vectors, split.reshape(count, -1))
        total = np.zeros((rank, *vectors.shape))
        for part in inner.reshape(-1, rank, len(basis))[::-1]:
            total = transition(total)
            total += (part @ basis).reshape(total.shape)
        return mix, total.reshape(rank, -1)

    def factored_cost(self, count: int, vectors: int, sums: int, joining: float) -> tuple[float, int] | None:
        """The work and largest array of `factored`, or None if it gains nothing. A die joins with chance `joining`."""
        if count <= _FEW or len(self.transitions) == 1:
            return None
        # The surer a die is to join, the more one class's count says of another's, and the more factors it takes.
        tie = min(0.999, max(0.4, joining / (2 - min(1, joining))))
        most = min(count, int(34 / log((1 + sqrt(1 - tie * tie)) / tie)))
        work, cells, size = self.transitions[0].work_for(count, vectors), 0, self.transitions[0].size
        for place in reversed(range(1, len(self.transitions))):
            rank, highs = min(sums, most), _reach(count, self.shares[place] / sum(self.shares[: place + 1]))
            sums = rank * highs
            factoring = count * sums * (30 if most < FEW_FACTORS else count)
            work += (
                self.transitions[place].work_for(highs, rank * vectors) + factoring + sums * most * vectors * size / 8
            )
            cells = max(cells, count * sums, 2 * most * vectors * size)
        return (work, cells) if work < self.work_for(count, vectors) else None

    def gather(self, vectors: Floats) -> Floats:
        """The sum over k of vectors[k] after k dice. May overwrite `vectors`."""
        count, above = len(vectors), 1.0
        for transition, share in zip(self.transitions[:-1], self.shares, strict=False):
            chances = _binomial(count, share / above, vectors.ndim - 1)
            above -= share
            rest = np.zeros(vectors.shape)
            for low in reversed(range(chances.shape[1])):
                rest[: count - low] = transition(rest[: count - low]) + vectors[low:] * chances[low:, low]
            vectors = rest
        return self.transitions[-1].gather(vectors)

    def work_for(self, count: int, vectors: int) -> float:
        sweeps = sum(
            transition.work_for(_reach(count, share), count * vectors) + 4 * CALL * _reach(count, share)
            for transition, share in zip(self.transitions[1:], self.shares[1:], strict=True)
        )
        return self.transitions[0].work_for(count, vectors) + sweeps + 40 * self.cells_for(count)

    def cells_for(self, count: int) -> int:
        """The entries of the binomial tables, where those are large enough to matter."""
        if count <= _FEW:
            return 0
        chances = (self.shares[at] / sum(self.shares[: at + 1]) for at in range(1, len(self.transitions)))
        return count * sum(_reach(count, chance) for chance in chances)


def _with_class(before: Floats, had: range, wanted: range, transition: Transition, chance: float) -> Floats:
    """From the vectors after each number of dice in `had`, those after each in `wanted`, with one more class."""
    chances = _binomial(wanted.stop, chance, before.ndim - 1)
    highs = min(chances.shape[1], wanted.stop - had.start)
    if had == wanted and not had.start and transition.is_dense and highs * before.size * transition.size <= _AT_ONCE:
        moved = transition.powers(before, highs).reshape(highs, len(had), -1)
        by_high, by_count, within = moved.strides
        # [n, high] is moved[high, n - high]. Where high is above n it is some other row, and its chance is 0.
        sheared = np.ndarray((len(had), highs, moved.shape[2]), float, moved, 0, (by_count, by_high - by_count, within))
        summed: Floats = chances.reshape(len(had), 1, highs) @ sheared
        return summed.reshape(before.shape)
    after, moved = np.zeros((len(wanted), *before.shape[1:])), before
    for high in range(highs):
        lowest = had.start + high
        moved = transition(moved[: wanted.stop - lowest]) if high else moved
        first, end = max(lowest, wanted.start), lowest + len(moved)
        if first < end:
            after[first - wanted.start : end - wanted.start] += moved[first - lowest :] * chances[first:end, high]
    return after


def fewest_likely(tables: list[Floats]) -> int:
    """The number of dice in the first pool that all but 1e-15 of those joint odds reach."""
    if len(tables[0]) <= _FEW:
        return 0
    odds = sum(table.reshape(len(table), -1).sum(axis=1) for table in tables)
    return int((np.cumsum(odds) > 1e-15).argmax())


def factors(table: Floats) -> tuple[Floats, Floats]:
    """(a, b) with a @ b.T equal to the table, to rounding, and as few columns as that allows."""
    if min(table.shape) > 2 * FEW_FACTORS:
        # Any generic columns span a table of low rank. If they prove too few, it is factored whole.
        span = np.linalg.qr(table @ np.random.default_rng(0).standard_normal((table.shape[1], FEW_FACTORS)))[0]
        left, right = factors(span.T @ table)
        if left.shape[1] < FEW_FACTORS - 4:
            return span @ left, right
    left, sizes, right = np.linalg.svd(table, full_matrices=False)
    kept = max(1, int((sizes > 1e-15).sum()))
    return left[:, :kept] * sizes[:kept], right[:kept].T


def _reach(count: int, chance: float) -> int:
    """A bound on the successes in `count` - 1 trials, passed with a chance under 1e-15 (Hoeffding)."""
    return min(count, int(count * chance + sqrt(17.3 * count)) + 1)


def _least(trials: int, chance: float) -> int:
    """The same bound from below."""
    return max(0, int(trials * chance - sqrt(17.3 * trials)))


def _binomial(count: int, chance: float, axes: int) -> Floats:
    """[n, k] is the chance of k successes in n trials, shaped to multiply arrays with `axes` further axes."""
    table = _few_trials(chance)[:count] if count <= _FEW else _trials(count, chance)
    kept = np.flatnonzero(table[-1] > 1e-16)[-1] + 1
    return table[:, :kept].reshape(count, kept, *(1,) * axes)


@lru_cache(maxsize=16)
def _few_trials(chance: float) -> Floats:
    return _trials(_FEW, chance)


def _trials(count: int, chance: float) -> Floats:
    chance = min(max(chance, 1e-300), 1 - 1e-16)
    trials, successes = np.arange(count)[:, None], np.arange(_reach(count, chance))
    failures = np.maximum(trials - successes, 0)
    factorials = np.concatenate([[0.0], np.log(np.arange(1, count)).cumsum()])
    logs = factorials[trials] - factorials[successes] - factorials[failures]
    logs += successes * np.log(chance)
    logs += failures * np.log1p(-chance)
    table: Floats = np.exp(logs, out=np.zeros(logs.shape), where=(successes <= trials) & (logs > -200))
    return table
