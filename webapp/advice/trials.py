"""Solves variants of one matchup and scores them by a goal, within a limit on work."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.goals import DAMAGE, Goal, usual_goal
from webapp.matchup.model import Matchup
from webapp.matchup.setup import Setup
from webapp.rules.resolve.activation import Result
from webapp.rules.resolve.defence import Distribution

SIGNS = {"attacker": 1, "defender": -1}
"""The defender wants the goal's value low."""


class Trial(NamedTuple):
    """One variant of the matchup, solved."""

    setup: Setup
    result: Result
    value: float
    rank: tuple[float, float]
    """The goal's value and then the wounds lost, without rounding noise."""

    @property
    def matchup(self) -> Matchup:
        return self.setup.matchup

    def merit(self, side: str) -> tuple[float, float]:
        return SIGNS[side] * self.rank[0], SIGNS[side] * self.rank[1]


class Evaluator:
    """`now` is the matchup as asked. Variants that have been solved are remembered."""

    def __init__(
        self, calculator: Calculator, setup: Setup, goal: Goal | None, before: Distribution | None = None
    ) -> None:
        """`before` is what earlier attackers have left of the defender. Raises BadInput."""
        result = calculator.solve(setup, distribution=before)
        self._before = before
        self.calculator, self.goal = calculator, goal or usual_goal(result)
        self.goal.check(result)
        self.now = self._trial(setup, result)
        self._known = {setup.matchup.model_dump_json(): self.now}
        self.missed = 0
        """Variants that were past the bound, or too large to solve."""
        self._limit = float("inf")

    def _trial(self, setup: Setup, result: Result) -> Trial:
        return Trial(setup, result, self.goal.value(result), (self.goal.rank(result), DAMAGE.rank(result)))

    @property
    def at_limit(self) -> bool:
        return self.calculator.meter.spent >= self._limit

    def allow(self, work: float) -> None:
        """Sets the bound for the trials that follow."""
        self._limit = self.calculator.meter.stop_after(work)

    def solve(self, matchup: Matchup, working: bool = False) -> Trial:
        """Solves it whatever the search's bound. Raises BadInput."""
        key = matchup.model_dump_json()
        known = self._known.get(key)
        if known is None or (working and not known.result.rows):
            setup = self.calculator.prepare(matchup)
            known = self._known[key] = self._trial(setup, self.calculator.solve(setup, working, self._before))
        return known

    def try_solve(self, matchup: Matchup, working: bool = False) -> Trial | None:
        """None if the search is at its limit, or the variant is too large to solve."""
        if not self.at_limit:
            with suppress(BadInput):
                return self.solve(matchup, working)
        self.missed += 1
        return None

    def try_all(self, matchups: Iterable[Matchup], working: bool = False) -> list[Trial]:
        return [trial for matchup in matchups if (trial := self.try_solve(matchup, working))]


def best_for(side: str, trials: Iterable[Trial]) -> Trial:
    """A tie goes to the first."""
    return max(trials, key=lambda trial: trial.merit(side))
