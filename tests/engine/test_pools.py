"""The short cuts in landing a pool, against the plain sum that they stand for."""

from math import comb

import numpy as np
import pytest

from webapp.engine.pools import Pool
from webapp.engine.transitions import TALLIES, Transition


def step_of(size, fails):
    """A wound moves one state on with that chance."""
    states = np.arange(size - TALLIES)
    ends = np.concatenate([states, np.minimum(states + 1, states[-1])])
    return Transition(
        size, np.tile(states, 2), ends, np.repeat([1 - fails, fails], len(states)), np.zeros((len(states), 2))
    )


def class_by_class(pool, vectors, count):
    after = pool.transitions[0].powers(vectors, count)
    for place, step in enumerate(pool.transitions[1:], 1):
        chance, moved, after = pool.shares[place] / sum(pool.shares[: place + 1]), after, np.zeros(after.shape)
        for high in range(count):
            odds = [comb(n, high) * chance**high * (1 - chance) ** (n - high) for n in range(high, count)]
            after[high:] += moved * np.array(odds)[:, None, None]
            moved = step(moved[:-1]) if len(moved) > 1 else moved
    return after


@pytest.mark.parametrize(
    ("size", "count", "fewest"), [(12, 1, 0), (12, 9, 0), (30, 61, 5), (100, 40, 0), (140, 30, 0), (60, 260, 200)]
)
def test_a_pool_lands_as_its_classes_do_in_turn(size, count, fewest):
    pool = Pool(tuple(step_of(size, fails) for fails in (0.3, 0.1, 0.2)), (1 / 2, 1 / 6, 1 / 3))
    vectors = np.eye(size)[[0, 3]]
    assert (
        np.abs(pool.after_each_count(vectors, count, fewest) - class_by_class(pool, vectors, count)[fewest:]).max()
        < 1e-12
    )


@pytest.mark.parametrize(("size", "count", "classes"), [(12, 2, 2), (30, 61, 3), (60, 260, 2)])
def test_a_pool_weighed_by_its_numbers_of_dice_is_the_plain_sum(size, count, classes):
    pool = Pool(tuple(step_of(size, fails) for fails in (0.3, 0.1, 0.2)[:classes]), (1 / 2, 1 / 6, 1 / 3)[:classes])
    vectors, weights = np.eye(size)[[0, 3]], np.random.default_rng(0).dirichlet(np.ones(count), 3).T
    plain = np.tensordot(weights.T, class_by_class(pool, vectors, count), 1)
    assert np.abs(pool.weighed(vectors, weights) - plain).max() < 1e-12
