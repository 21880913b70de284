"""What a draft is worth: exactly, or by a quick estimate that says which drafts to solve first."""

from math import inf
from typing import NamedTuple

import numpy as np

from webapp.advice.plan.caching import cached
from webapp.advice.plan.drafts import Draft, Drafter
from webapp.advice.plan.support import cost_of
from webapp.advice.sequences import Attacks
from webapp.engine.limits import LOOP, OPTIONAL_WORK
from webapp.engine.outcome import mean_of
from webapp.engine.target import Floats, State
from webapp.matchup.errors import BadInput
from webapp.matchup.setup import Setup
from webapp.rules.resolve.activation import Result

MUST_DIE = 10
"""Destroying a unit that must die counts as this many times the worth of the dearest enemy."""

_DIGITS = 9
_WOUND = 1e-6
"""What a wound adds to an estimate, to settle ties."""
_DRAFT_WORK = 150 * LOOP


class Score(NamedTuple):
    """Compared in this order."""

    merit: float
    """The value, with a bonus for units that must die, less the least gains asked of its CP and splits."""
    wounds: float
    spared: float
    """The mean number of attacks whose target is dead by then, which leaves them free for another."""

    def rounded(self) -> "Score":
        return Score(*(round(each, _DIGITS) for each in self))


ILLEGAL = Score(-inf, 0, 0)


class Scorer:
    def __init__(self, drafter: Drafter) -> None:
        self.drafter, self.sequences, self.problem = drafter, drafter.sequences, drafter.problem
        self._bonus = MUST_DIE * max([1, *(enemy.worth for enemy in self.problem.enemies)])
        self._worths: dict[object, dict[State, float]] = {}
        self.exact_at, self._estimate_at = cached(self._exact_at), cached(self._convolved)
        self._by_wounds, self._wounds = cached(self._merit_by_wounds), cached(self._wounds_lost)

    def value(self, defender: int, result: Result) -> float:
        """The mean worth that the defender has lost."""
        defence, states = result.defence, result.outcome.states
        worths = self._worths.setdefault((defender, defence.groups, defence.target.groups), {})
        for state in states.keys() - worths.keys():
            worths[state] = self.problem.enemies[defender].worth_lost(self.problem.goal, defence, state)
        return sum(chance * worths[state] for state, chance in states.items())

    def _exact_at(self, defender: int, attacks: Attacks) -> Score:
        if (result := self.sequences.try_after(attacks)) is None:
            return ILLEGAL
        bonus = self._bonus * self.problem.enemies[defender].must_die * result.outcome.destroyed
        spared = sum(self.sequences.after(attacks[:done]).outcome.destroyed for done in range(1, len(attacks)))
        return Score(self.value(defender, result) + bonus, mean_of(result.outcome.wounds_lost), spared)

    def alone(self, defender: int, setup: Setup) -> Score:
        """One attack by itself. The baseline needs them all, so this raises BadInput once the work is spent."""
        if self.sequences.calculator.meter.spent >= OPTIONAL_WORK:
            raise BadInput((), "These units are too large to plan for all at once. Choose fewer.")
        return self.exact_at(defender, (setup,)).rounded()

    def _by_defender(self, draft: Draft) -> list[tuple[int, Attacks]] | None:
        self.sequences.calculator.meter.spent += _DRAFT_WORK
        if (attacks := self.drafter.attacks(draft)) is None:
            return None
        return [(defender, tuple([each.setup for each in own])) for defender, own in attacks.items()]

    def _price(self, draft: Draft) -> float:
        price, problem = 0.0, self.problem
        for each in draft.activations:
            if each.stratagems or len(each.targets) > 1:
                price += problem.least_gain_per_cp * cost_of(each.stratagems)
                price += problem.least_gain_per_split * (len(set(each.targets)) - 1)
        return price

    def exact(self, draft: Draft) -> Score:
        if (attacks := self._by_defender(draft)) is None:
            return ILLEGAL
        scores = [Score(-self._price(draft), 0, 0), *(self.exact_at(*each) for each in attacks)]
        return Score(*map(sum, zip(*scores, strict=True))).rounded()

    def estimate(self, draft: Draft) -> float:
        """Adds up the wounds that each attack would take off the unhurt defender, so each is solved only once."""
        if (attacks := self._by_defender(draft)) is None:
            return -inf
        return round(sum([self._estimate_at(*each) for each in attacks]) - self._price(draft), _DIGITS)

    def _merit_by_wounds(self, defender: int) -> Floats:
        enemy = self.problem.enemies[defender]
        defence = enemy.untouched.defence
        target, state, merits = defence.target, defence.target.unhurt, [0.0]
        for lost in range(1, target.wounds + 1):
            place = target.struck(state, precision=False)[2]
            state = (*state[:place], state[place] + 1, *state[place + 1 :])
            merits.append(enemy.worth_lost(self.problem.goal, defence, state) + _WOUND * lost)
        merits[-1] += self._bonus * enemy.must_die
        return np.array(merits)

    def _wounds_lost(self, attacks: Attacks) -> Floats:
        if len(attacks) == 1:
            return np.array(self.sequences.after(attacks).outcome.wounds_lost)
        return np.convolve(self._wounds(attacks[:-1]), self._wounds(attacks[-1:]))

    def _convolved(self, defender: int, attacks: Attacks) -> float:
        alone = [self.exact_at(defender, (each,)) for each in attacks]
        if len(alone) == 1 or ILLEGAL in alone:
            return min(alone).merit + _WOUND * alone[0].wounds
        merits = self._by_wounds(defender)
        chances = self._wounds(attacks)[: len(merits)]
        return float(merits[-1] + chances @ (merits[: len(chances)] - merits[-1]))
