"""Prices all the attackers of a focus fire before any is solved, so that a refusal comes at once."""

from collections.abc import Sequence
from typing import NamedTuple

from webapp.engine.attacks import Activation
from webapp.engine.cost import MAX_WORK, Meter, TooCostly, seconds_for
from webapp.engine.outcome import mean_of
from webapp.engine.solver import Solver
from webapp.engine.target import Space, State, Target
from webapp.matchup.model import SIDES
from webapp.matchup.setup import Setup
from webapp.rules.activating import Activator
from webapp.rules.defence import Defence
from webapp.rules.gates import branches
from webapp.rules.planning import Planner
from webapp.rules.scene import Scene
from webapp.rules.sight import Sight

_SAMPLE_COPIES, _SAMPLE_STATES, _WORTH_SAMPLING = 8, 40, 0.4
# Fitted to the requests of benchmarks/refusals.py.
_MAY_BE_ALL, _SURELY_ALL, _LEFT_FOR_THE_SECOND = 0.5, 2.5, 0.4
_PLANNED_AGAIN, _PRICED_AGAIN, _WORKED_AGAIN = 0.75, 4.5, 1.5


class Price(NamedTuple):
    """Of one activation: the seconds of its preparing, and its heavy work."""

    seconds: float
    work: float


class _Plain(NamedTuple):
    """An attacker against the defender as it begins, when any rolls in its rules fall the likeliest way."""

    defence: Defence
    sight: Sight
    activation: Activation
    branches: int
    work: float
    planning: float
    pricing: float
    """These two are the seconds that were taken."""

    @property
    def first(self) -> Price:
        return Price((self.branches - 1) * (self.planning + self.pricing) / 2, self.branches * self.work)

    def later(self, states: Sequence[State]) -> Price:
        """It is planned again for each view that its rules can have of the defender."""
        views = len({self.sight.view(self.defence, state) for state in states})
        seconds = _PLANNED_AGAIN * views * self.planning + _PRICED_AGAIN * self.pricing
        return Price(self.branches * seconds, self.branches * _WORKED_AGAIN * self.work)


def _plain(activator: Activator, setup: Setup, first: bool) -> _Plain:
    solver, (attacker, defender) = activator.solver, (setup.camps[name].force for name in SIDES)
    with solver.meter.running():
        began, scene = solver.meter.gone, Scene(setup.setting, attacker, defender)
        defence, ways = Defence(scene), branches(scene)
        _, verdicts = max(ways, key=lambda branch: branch[0])
        scene = Scene(setup.setting, attacker, defender, verdicts) if verdicts else scene
        sight = Sight(scene)
        activation = Planner(scene, defence, solver.meter, activator.known, sight).make().main
        planned = solver.meter.gone
        try:
            work = solver.check(defence.target, activation, {defence.target.unhurt: 1.0}, 1)
        except TooCostly:
            if first:
                raise
            work = MAX_WORK / len(ways)
        return _Plain(defence, sight, activation, len(ways), work, planned - began, solver.meter.gone - planned)


def price_alone(activator: Activator, setup: Setup) -> Price:
    """Raises TooCostly."""
    spent, price = activator.solver.meter.spent, _plain(activator, setup, True).first
    activator.solver.meter.spent = spent  # Solving counts this preparing again.
    return price


def share_lost(solver: Solver, target: Target, activation: Activation) -> float:
    """Roughly the part of its wounds that the target loses, which may be above 1. A few of the attacks tell."""
    volleys = [volley for choice in activation.choices for volley in choice[0]]
    thinning = max(1, sum(volley.copies for volley in volleys) / _SAMPLE_COPIES)
    few = tuple(volley._replace(copies=max(1, round(volley.copies / thinning))) for volley in volleys)
    sample = Activation(((few,),), activation.cases)
    scale = sum(volley.copies for volley in volleys) / max(1, sum(volley.copies for volley in few))
    outcome = solver.solve(target, sample, working=False)
    return 1 if outcome.destroyed > 0.5 else scale * mean_of(outcome.wounds_lost) / target.wounds


def refuse_if_too_dear(activator: Activator, setups: Sequence[Setup]) -> list[Price]:
    """Raises TooCostly if that is plain. Gives each attacker's price, which is less if it may find few left."""
    solver, meter, spent = activator.solver, activator.solver.meter, activator.solver.meter.spent
    plains = [_plain(activator, setup, not place) for place, setup in enumerate(setups)]
    target = plains[0].defence.target
    states = Space(target, [target.unhurt], False).states
    prices = [plains[0].first, *(plain.later(states[:: 1 + len(states) // _SAMPLE_STATES]) for plain in plains[1:])]
    lost = 0.0
    if sum(price.seconds + seconds_for(price.work) for price in prices) > _WORTH_SAMPLING:
        shares: dict[Activation, float] = {}
        for place, plain in enumerate(plains[:-1], 1):
            if lost < _SURELY_ALL and plain.activation not in shares:
                with meter.running():
                    shares[plain.activation] = share_lost(solver, plain.defence.target, plain.activation)
            lost += shares.get(plain.activation, 0)
            # However hard the first hits, some chance is usually left for the second.
            part = min(1, max(_LEFT_FOR_THE_SECOND * (place == 1), (_SURELY_ALL - lost) / (_SURELY_ALL - _MAY_BE_ALL)))
            prices[place] = Price(part * prices[place].seconds, part * prices[place].work)
    meter.spent = spent
    expect(meter, prices)
    return prices


def expect(meter: Meter, prices: Sequence[Price]) -> None:
    """Tells the meter of the activations to come, the first of which begins."""
    now, *later = prices or [Price(0, 0)]
    seconds = now.seconds + now.work * meter.outlook.pace
    meter.expect(seconds, sum(price.seconds for price in later), sum(price.work for price in later))
