"""Picks the sets of units that are worth solving, by adding up what each does to the unhurt defender.

That is exact for most lone models. It overlooks damage that is wasted on a hurt model, and a leader's own defences.
"""

from collections.abc import Sequence
from itertools import compress, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from webapp.advice.plan.options import Option, wounds_by
from webapp.advice.sequences import Sequences
from webapp.engine.limits import CALL

RUNNERS_UP = 6
"""At each price, so many of the strongest sets are kept, since the estimate may rank them wrongly."""
MAX_KEPT = 1500
"""Past so many sets, no more runners-up are kept."""


class Estimate(NamedTuple):
    price: float
    survives: float
    """The defender's chance."""
    chosen: NDArray[np.bool_]
    among: Sequence[Option]

    @property
    def options(self) -> tuple[Option, ...]:
        return tuple(compress(self.among, self.chosen))


class _Sets(NamedTuple):
    """A row for each set."""

    chosen: NDArray[np.bool_]
    """A column for each option."""
    alive: NDArray[np.float64]
    """The chance of each number of wounds lost, short of them all."""

    def rows(self, which: NDArray[np.intp] | NDArray[np.bool_]) -> "_Sets":
        return _Sets(self.chosen[which], self.alive[which])


def _strongest(sequences: Sequences, options: Sequence[Option]) -> list[list[Option]]:
    """By unit, its best option with each stratagem and with none. The most damage for the points comes first."""
    by_unit: dict[object, dict[object, Option]] = {}
    for option in sorted(options, key=lambda each: wounds_by(sequences, each)):
        by_unit.setdefault(option.unit, {})[option.rule] = option
    units = [list(own.values()) for own in by_unit.values()]
    return sorted(units, key=lambda own: -max(wounds_by(sequences, each) for each in own) / max(1, own[0].points))


def _best_for_their_price(prices: NDArray[np.float64], wounds_left: NDArray[np.float64]) -> list[int]:
    """The places of the sets that beat every cheaper one, then of those that do so among the rest, and so on."""
    order = np.lexsort((wounds_left, prices))
    # Identical units make identical sets.
    repeats = (np.diff(prices[order]) == 0) & (np.diff(wounds_left[order]) <= 1e-9 * wounds_left[order][1:])
    order, kept = order[np.append(True, ~repeats)], list[int]()
    for _ in range(RUNNERS_UP):
        if len(order) and len(kept) < MAX_KEPT:
            left = wounds_left[order]
            best = np.append(True, left[1:] < np.minimum.accumulate(left)[:-1])
            kept += order[best].tolist()
            order = order[~best]
    return kept


def estimates(sequences: Sequences, options: Sequence[Option], command_points: int, cp_price: float) -> list[Estimate]:
    """Cheapest first, and of equal price the strongest. A stratagem is used once in a set (15.01)."""
    units = _strongest(sequences, options)
    every = [option for own in units for option in own]
    costs = np.array([option.command_points for option in every])
    prices = np.array([option.points for option in every]) + cp_price * costs
    wounds = sequences.after(every[0].setups).outcome.target.wounds
    sets, more = (
        _Sets(np.zeros((1, len(every)), bool), np.eye(1, wounds)),
        np.arange(wounds) - np.arange(wounds)[:, None],
    )
    for own in units:
        grown, spent = [sets], sets.chosen @ costs
        for option in own:
            same_rule = [bool(option.rule) and each.rule is option.rule for each in every]
            chosen, alive = sets.rows((spent + option.command_points <= command_points) & ~(sets.chosen @ same_rule))
            chosen[:, every.index(option)] = True
            lost = np.array(sequences.after(option.setups).outcome.wounds_lost)
            sequences.calculator.meter.spent += 40 * CALL + alive.size * (10 + wounds / 10)
            grown.append(_Sets(chosen, alive @ np.triu(lost[more])))
        sets = _Sets(*map(np.concatenate, zip(*grown, strict=True)))
        price, spent, left = sets.chosen @ prices, sets.chosen @ costs, sets.alive @ np.arange(wounds, 0, -1.0)
        alike = (np.flatnonzero(spent == cp) for cp in np.unique(spent))
        sets = sets.rows(np.concatenate([at[_best_for_their_price(price[at], left[at])] for at in alike]))
    price, survives = sets.chosen @ prices, sets.alive.sum(axis=1)
    order = np.lexsort((sets.alive @ np.arange(wounds, 0, -1.0), survives.round(12), price))
    order = order[sets.chosen[order].any(axis=1)]
    return list(map(Estimate, price[order].tolist(), survives[order].tolist(), sets.chosen[order], repeat(every)))
