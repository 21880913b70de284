"""What the headline would be after an edit."""

from collections.abc import Callable
from typing import NamedTuple

from webapp.answer.answer import Answer
from webapp.engine.outcome import Outcome
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.goals import DAMAGE, MODELS, Goal
from webapp.matchup.headline import written
from webapp.rules.resolve.activation import Result

MAX_WORK = 1_000_000_000
"""A page stops previewing once it has cost this much, in the units of `engine.limits`."""

_UNITS = {MODELS: " slain", DAMAGE: " W"}


class Preview(NamedTuple):
    text: str
    gain: float
    """For the attacker, in the headline's measure."""
    wounds: float
    """The gain in wounds lost, which tells switches apart where the headline cannot."""
    same: bool
    """Whether no chance changes at all."""
    late: bool = False
    """Whether it would clear the dice that are rolled."""

    @property
    def direction(self) -> str:
        gain = self.gain or self.wounds
        return "better" if gain > 0 else "worse" if gain < 0 else ""


def alike(first: Outcome, second: Outcome) -> bool:
    states = first.states.keys() | second.states.keys()
    differences = (abs(first.states.get(state, 0) - second.states.get(state, 0)) for state in states)
    return first.target.groups == second.target.groups and max(differences) < 1e-12


def short_text(goal: Goal, result: Result) -> str:
    """Such as “31%”, “2.4 slain” or “5.1 W”."""
    return written(goal, goal.value(result)) + _UNITS.get(goal, "")


class Previewer:
    def __init__(self, calculator: Calculator, answer: Answer, after: Callable[[str], Answer]) -> None:
        """`after` gives the answer that a tap on an edit would, or raises BadInput."""
        self._after = after
        self._calculator, self._answer, self._each = calculator, answer, calculator.meter.spent
        self._known: dict[str, Result | None] = {}
        self._too_late: set[str] = set()

    def result(self, edit: str) -> Result | None:
        """None where that matchup is refused, or the page can afford no more."""
        calculator = self._calculator
        if edit not in self._known:
            self._known[edit] = None
            if calculator.meter.spent + self._each <= MAX_WORK:
                try:
                    answer = self._after(edit)
                    if self._answer.before and not answer.before:
                        self._too_late.add(edit)
                    self._known[edit] = answer.result
                except BadInput:
                    return None
        return self._known[edit]

    def __call__(self, edit: str) -> Preview | None:
        now, goal = self._answer.result, self._answer.headline.goal
        if not (then := self.result(edit)):
            return None
        if edit in self._too_late:
            return Preview("too late", 0, 0, False, True)
        gain, wounds = (round(each.value(then) - each.value(now), 9) for each in (goal, DAMAGE))
        return Preview(short_text(goal, then), gain, wounds, alike(then.outcome, now.outcome))
