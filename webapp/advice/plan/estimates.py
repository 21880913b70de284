"""A quick search for the cheapest set, where many defenders are asked about. Estimates choose the sets to solve."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from webapp.advice.focus import MAX_ATTACKERS
from webapp.advice.plan.cheapest import KillSet, Option, SetSolver
from webapp.advice.sequences import Sequences
from webapp.engine.outcome import mean_of

WIDTH = 24
"""How many unfinished sets are kept to grow."""
MAX_SOLVED = 12
"""The sets that one search solves exactly."""
_DOUBT = 0.04
"""A set is solved if its estimate is within this of the chance wanted."""
_SURE = 0.9999


class _Estimate(NamedTuple):
    """Adds up what each attack does to the unhurt unit, which overlooks damage that is wasted on a hurt model."""

    options: tuple[Option, ...]
    points: float
    command_points: int
    attacks: int
    alive: NDArray[np.float64]
    """The chance of each number of wounds lost, short of them all."""
    destroyed: float = 0
    wounds_left: float = 0

    def plus(self, other: "_Estimate") -> "_Estimate":
        alive = np.convolve(self.alive, other.alive)[: len(self.alive)]
        costs = self.points + other.points, self.command_points + other.command_points, self.attacks + other.attacks
        so_far = alive.cumsum()
        return _Estimate(self.options + other.options, *costs, alive, 1 - float(so_far[-1]), float(so_far.sum()))


def _alone(sequences: Sequences, option: Option) -> _Estimate:
    outcome = sequences.after(option.setups).outcome
    alive = np.array(outcome.wounds_lost[:-1])
    return _Estimate((option,), option.points, option.command_points, len(option.setups), alive)


def _unbeaten(sets: list[_Estimate]) -> list[_Estimate]:
    """Cheapest first, those that leave fewer wounds than every cheaper set with no more CP and no more attacks."""
    kept, least = [], dict[tuple[int, int], float]()
    for each in sorted(sets, key=lambda each: (each.points, each.command_points, each.attacks, each.wounds_left)):
        rivals = (
            left for (cp, attacks), left in least.items() if cp <= each.command_points and attacks <= each.attacks
        )
        if all(left > each.wounds_left + 1e-9 for left in rivals):
            least[each.command_points, each.attacks] = each.wounds_left
            kept.append(each)
    return kept


def _fits(start: _Estimate, more: _Estimate, command_points: int) -> bool:
    if start.attacks + more.attacks > MAX_ATTACKERS or start.command_points + more.command_points > command_points:
        return False
    used = more.options[0].stratagem
    return not used or all(not each.stratagem or each.stratagem[0].rule is not used[0].rule for each in start.options)


def _estimates(sequences: Sequences, options: Sequence[Option], command_points: int) -> list[_Estimate]:
    def efficiency(own: list[Option]) -> float:
        return -max(wounds_by(sequences, option) for option in own) / max(1, own[0].points)

    size = len(_alone(sequences, options[0]).alive)
    nothing, growing, found = _Estimate((), 0, 0, 0, np.eye(1, size)[0]), list[_Estimate](), list[_Estimate]()
    for own in sorted((list(own) for _, own in groupby(options, lambda option: option.unit)), key=efficiency):
        ways = _unbeaten([nothing.plus(_alone(sequences, option)) for option in own])
        grown = [*ways, *(start.plus(way) for start in growing for way in ways if _fits(start, way, command_points))]
        found += grown
        kept = _unbeaten([e for e in (*growing, *grown) if e.destroyed < _SURE and e.attacks < MAX_ATTACKERS])
        kept.sort(key=lambda each: each.wounds_left)
        growing = kept if len(kept) <= WIDTH else [kept[at * len(kept) // WIDTH] for at in range(WIDTH)]
    return _unbeaten(found)


def wounds_by(sequences: Sequences, option: Option) -> float:
    result = sequences.try_after(option.setups)
    return round(mean_of(result.outcome.wounds_lost), 9) if result else 0


def _solved(solver: SetSolver, estimates: list[_Estimate], chance: float) -> Iterator[KillSet]:
    """Cheapest first, and the strongest last. Once a set has fallen short, only clearly stronger ones are solved."""
    most_left, count = float("inf"), 1
    for each in estimates:
        if count < MAX_SOLVED and each.destroyed >= chance - _DOUBT and each.wounds_left < most_left:
            count += 1
            if found := solver.solved(each.options):
                yield found
                most_left = each.wounds_left * min(1, (1 - chance + _DOUBT) / max(1e-9, 1 - found.destroyed))
    if found := solver.solved(min(estimates, key=lambda each: each.wounds_left).options):
        yield found


def cheapest_set(sequences: Sequences, options: Sequence[Option], chance: float, command_points: int) -> KillSet | None:
    """The cheapest found that fits in a matchup or, if none reaches the chance, the strongest. Its odds are exact.

    Each unit's options stand together, from the least demanding to the strongest, and all can be solved.
    """
    solver, tried = SetSolver(sequences, options, command_points, MAX_ATTACKERS), []
    for found in _solved(solver, _estimates(sequences, options, command_points), chance) if options else ():
        if found.destroyed >= chance:
            return solver.eased(found, chance)
        tried.append(found)
    return max(reversed(tried), key=lambda found: round(found.destroyed, 9), default=None)
