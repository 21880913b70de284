"""Solves variants of one matchup and judges them by a goal, within a bound."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from webapp.matchup.advice.goals import DAMAGE, Goal, usual_goal
from webapp.matchup.errors import BadInput
from webapp.matchup.model import Matchup
from webapp.matchup.setup import Setup
from webapp.matchup.solving import Calculator
from webapp.rules.activating import Result

TRIAL_WORK = 400_000
"""What planning costs for each weapon of a trial, in the units of `engine.cost`, which leaves planning out."""

SIGNS = {"attacker": 1, "defender": -1}
"""The defender wants the goal's value low."""


class Trial(NamedTuple):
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


class Judge:
    """`now` is the matchup as asked. A search's own bound counts work, so that a link gives the same advice."""

    def __init__(self, calculator: Calculator, setup: Setup, goal: Goal | None) -> None:
        """Raises BadInput."""
        result = calculator.solve(setup)
        self.calculator, self.goal = calculator, goal or usual_goal(result)
        self.goal.check(result)
        self._meter = calculator.bound(setup)
        self.now = self._trial(setup, result)
        self._known = {setup.matchup.model_dump_json(): self.now}
        self._tried = 0
        self.missed = 0
        """Variants that were past the bound, or too large to solve."""
        self._planning = TRIAL_WORK * (2 + len(result.rows))
        self._limit = float("inf")

    def _trial(self, setup: Setup, result: Result) -> Trial:
        return Trial(setup, result, self.goal.value(result), (self.goal.rank(result), DAMAGE.rank(result)))

    @property
    def spent(self) -> float:
        return self.calculator.work + self._tried * self._planning

    @property
    def tired(self) -> bool:
        return self.spent >= self._limit or self._meter.tired

    def allow(self, work: float) -> None:
        """Sets the bound for the trials that follow."""
        self._limit = self.spent + work

    def insist(self, matchup: Matchup, working: bool = False) -> Trial:
        """Solves it whatever the search's bound. Raises BadInput."""
        key = matchup.model_dump_json()
        known = self._known.get(key)
        if known is None or (working and not known.result.rows):
            self._tried += 1
            setup = self.calculator.prepare(matchup)
            known = self._known[key] = self._trial(setup, self.calculator.solve(setup, working))
        return known

    def weigh(self, matchup: Matchup, working: bool = False) -> Trial | None:
        if not self.tired:
            with suppress(BadInput):
                return self.insist(matchup, working)
        self.missed += 1
        return None

    def weigh_all(self, matchups: Iterable[Matchup], working: bool = False) -> list[Trial]:
        return [trial for matchup in matchups if (trial := self.weigh(matchup, working))]


def best_for(side: str, trials: Iterable[Trial]) -> Trial:
    """A tie goes to the first."""
    return max(trials, key=lambda trial: trial.merit(side))
