"""What each switch would give if it were tapped."""

from typing import Literal, NamedTuple

from webapp.engine.outcome import Outcome, mean_of
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.model import Matchup
from webapp.matchup.setup import Setup
from webapp.matchup.taps import after_tap

MAX_WORK = 1_000_000_000
"""A page stops previewing once it has cost this much, in the units of `engine.limits`."""

Measure = Literal["destroyed", "slain", "wounds"]


class Preview(NamedTuple):
    value: float
    same: bool
    """Whether no chance changes at all."""


def measure_for(outcome: Outcome) -> Measure:
    """The chance to destroy, unless that is out of reach or certain."""
    if 0.05 <= outcome.destroyed <= 0.99:
        return "destroyed"
    return "slain" if outcome.target.models > 1 and mean_of(outcome.models_slain) >= 0.75 else "wounds"


def measured(outcome: Outcome, measure: Measure) -> float:
    if measure == "destroyed":
        return outcome.destroyed
    return mean_of(outcome.models_slain if measure == "slain" else outcome.wounds_lost)


def alike(first: Outcome, second: Outcome) -> bool:
    states = first.states.keys() | second.states.keys()
    differences = (abs(first.states.get(state, 0) - second.states.get(state, 0)) for state in states)
    return first.target.groups == second.target.groups and max(differences) < 1e-12


class Previewer:
    def __init__(self, calculator: Calculator, setup: Setup, outcome: Outcome) -> None:
        self._calculator, self._setup, self.outcome = calculator, setup, outcome
        self.measure = measure_for(outcome)
        self.now = measured(outcome, self.measure)
        self._each = calculator.meter.spent

    def solve(self, matchup: Matchup) -> Outcome | None:
        """None where that matchup is refused, or the page can afford no more."""
        calculator = self._calculator
        if calculator.meter.spent + self._each > MAX_WORK:
            return None
        try:
            setup, _ = after_tap(calculator, self._setup, calculator.prepare(matchup))
            return calculator.solve(setup, working=False).outcome
        except BadInput:
            return None

    def __call__(self, matchup: Matchup) -> Preview | None:
        outcome = self.solve(matchup)
        return Preview(measured(outcome, self.measure), alike(outcome, self.outcome)) if outcome else None
