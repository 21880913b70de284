"""A pool of saves taken lowest first (05.04).

Faces fall into classes by which groups fail them. The dice of a lower class all land before any of a
higher one, and how many fall in each is binomial.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from webapp.engine.cost import CALL
from webapp.engine.steps import Step
from webapp.engine.target import Floats


class Pool(NamedTuple):
    """`shares` are the chances that a die of the pool falls in each class, lowest faces first."""

    steps: tuple[Step, ...]
    shares: tuple[float, ...] = (1.0,)

    def spread(self, vectors: Floats, count: int) -> Floats:
        """The vectors after 0 to `count` - 1 dice, along a new first axis."""
        after, below = self.steps[0].powers(vectors, count), self.shares[0]
        for step, share in zip(self.steps[1:], self.shares[1:], strict=True):
            below += share
            chances = _binomial(count, share / below, vectors.ndim)
            moved, after = after, after * chances[:, 0]
            for high in range(1, chances.shape[1]):
                moved = step(moved[:-1])
                after[high:] += moved * chances[high:, high]
        return after

    def gather(self, vectors: Floats) -> Floats:
        """The sum over k of vectors[k] after k dice. May overwrite `vectors`."""
        count, above = len(vectors), 1.0
        for step, share in zip(self.steps[:-1], self.shares, strict=False):
            chances = _binomial(count, share / above, vectors.ndim - 1)
            above -= share
            rest = np.zeros(vectors.shape)
            for low in reversed(range(chances.shape[1])):
                rest[: count - low] = step(rest[: count - low]) + vectors[low:] * chances[low:, low]
            vectors = rest
        return self.steps[-1].gather(vectors)

    def work_for(self, count: int, vectors: int) -> float:
        sweeps = sum(
            step.work_for(_reach(count, share), count * vectors) + 4 * CALL * _reach(count, share)
            for step, share in zip(self.steps[1:], self.shares[1:], strict=True)
        )
        return self.steps[0].work_for(count, vectors) + sweeps


def _reach(count: int, chance: float) -> int:
    """A bound on the successes in `count` - 1 trials, passed with a chance under 1e-15 (Hoeffding)."""
    return min(count, int(count * chance + sqrt(17.3 * count)) + 1)


def _binomial(count: int, chance: float, axes: int) -> Floats:
    """[n, k] is the chance of k successes in n trials, shaped to multiply arrays with `axes` further axes."""
    chance = min(max(chance, 1e-300), 1 - 1e-16)
    trials, successes = np.arange(count)[:, None], np.arange(_reach(count, chance))
    failures = np.maximum(trials - successes, 0)
    factorials = np.concatenate([[0.0], np.log(np.arange(1, count)).cumsum()])
    logs = factorials[trials] - factorials[successes] - factorials[failures]
    table: Floats = np.exp(logs + successes * np.log(chance) + failures * np.log1p(-chance)) * (successes <= trials)
    kept = np.flatnonzero(table.max(axis=0) > 1e-16)[-1] + 1
    return table[:, :kept].reshape(count, kept, *(1,) * axes)
