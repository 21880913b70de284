"""Prices all the attackers of a focus fire before any is solved, so that a refusal comes at once."""

from collections.abc import Sequence
from contextlib import suppress
from math import inf, log
from typing import NamedTuple

from webapp.engine.arena import strikes
from webapp.engine.attacks import Activation
from webapp.engine.cost import FORECAST_SECONDS, MAX_WORK, Meter, OverBudget, TooCostly
from webapp.engine.outcome import mean_of
from webapp.engine.solver import Solver
from webapp.engine.target import Space, State, Target
from webapp.matchup.advice.focus_probes import probe
from webapp.matchup.model import SIDES
from webapp.matchup.setup import Setup
from webapp.rules.activating import Activator
from webapp.rules.defence import Defence
from webapp.rules.gates import branches
from webapp.rules.planning import Planner
from webapp.rules.scene import Scene
from webapp.rules.sight import Sight

_SAMPLE_COPIES, _SAMPLE_STATES = 8, 40
_WORTH_SAMPLING, _WORTH_PROBING, _LAST_PROBE = 0.4, 0.08, 0.25
_MAY_BE_GONE, _SURELY_GONE = 25, 60
"""Minus the log of the defender's chance to live. An attacker costs no less until that is lost in rounding, at 35."""
# Fitted to the requests of benchmarks/refusals.py.
_PLANNED_AGAIN, _PRICED_AGAIN, _WORKED_AGAIN = 0.5, 4.5, 1.5
_SOLVED_OVER_PRICED, _SHARED_BRANCH, _REPEATED, _UNPROBED = 1.3, 0.5, 0.4, 1.5


class Price(NamedTuple):
    """Of one activation: the seconds of its preparing, and its heavy work."""

    seconds: float
    work: float

    def scaled(self, factor: float) -> "Price":
        return Price(factor * self.seconds, factor * self.work)


def _seconds(meter: Meter, *prices: Price) -> float:
    return sum(price.seconds + price.work * meter.outlook.pace for price in prices)


class _Plain(NamedTuple):
    """An attacker against the defender as it begins, when any rolls in its rules fall the likeliest way."""

    scene: Scene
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

    def after(self, earlier: Sequence["_Plain"]) -> "_Plain":
        """One like an earlier attacker took no time to price, but shares less with it once the defender is hurt."""
        alike = [plain for plain in earlier if plain.activation == self.activation]
        if not alike:
            return self
        part = 1 if alike[-1] is earlier[0] else _REPEATED
        return self._replace(planning=part * alike[0].planning, pricing=part * alike[0].pricing)

    def later(self, states: Sequence[State]) -> Price:
        """A guess. It is planned again for each view that its rules can have of the defender."""
        views = len({self.sight.view(self.defence, state) for state in states[:: 1 + len(states) // _SAMPLE_STATES]})
        seconds = _PLANNED_AGAIN * views * self.planning + _PRICED_AGAIN * self.pricing
        return Price(self.branches * seconds, self.branches * _WORKED_AGAIN * self.work)

    def probed(self, activator: Activator, states: Sequence[State]) -> Price:
        try:
            found = probe(activator, self.scene, self.defence, self.sight, states)
        except OverBudget:
            raise
        except TooCostly:  # It is past a limit, unless it is spared those states. The verdict must not wait to see.
            return Price(FORECAST_SECONDS, 0)
        seconds = found.planning + _SOLVED_OVER_PRICED * max(self.pricing, found.pricing)
        return Price((self.branches - _SHARED_BRANCH) * seconds, self.branches * found.work)

    @property
    def precise(self) -> bool:
        volleys = (volley for choice in self.activation.choices for option in choice for volley in option)
        return any(strike.precision for volley in volleys for attack in volley.ways[0] for strike in strikes(attack))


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
        return _Plain(scene, defence, sight, activation, len(ways), work, planned - began, solver.meter.gone - planned)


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


def _chances_to_act(solver: Solver, plains: Sequence[_Plain]) -> list[float]:
    """For each attacker, how likely it is to have any living defender to solve for."""
    target, chances, lost = plains[0].defence.target, [1.0], 0.0
    shares: dict[Activation, float] = {}
    for plain in plains[:-1]:
        if chances[-1] and plain.activation not in shares and solver.meter.gone < _LAST_PROBE:
            with solver.meter.running():
                shares[plain.activation] = share_lost(solver, plain.defence.target, plain.activation)
        lost = max(1e-9, lost + shares.get(plain.activation, 0))
        # Chernoff's bound on too few blows landing, where each model needs one.
        gone = target.models * (lost - 1 - log(lost)) if lost > 1 else 0
        chances.append(min(1, max(0, (_SURELY_GONE - gone) / (_SURELY_GONE - _MAY_BE_GONE))))
    return chances


def _states_after(plains: Sequence[_Plain], before: list[State]) -> list[State]:
    """The ways that the last can leave the defender. Only the first with Precision adds to those `before` it."""
    target = plains[0].defence.target
    if target.characters and plains[-1].precise and not any(plain.precise for plain in plains[:-1]):
        with suppress(TooCostly):  # From where it begins, it may reach few enough of them.
            return Space(target, [target.unhurt], True).states
    return before


def _probe_the_dearest(
    activator: Activator, plains: Sequence[_Plain], met: list[list[State]], prices: list[Price], chances: list[float]
) -> None:
    """Replaces their guessed prices, while there is time before the verdict."""
    meter, again = activator.solver.meter, dict[tuple[Activation, int], Price]()
    for place in sorted(range(1, len(plains)), key=lambda place: -chances[place] * _seconds(meter, prices[place])):
        plain = plains[place]
        if (key := (plain.activation, plain.branches)) in again:
            prices[place] = again[key]
        elif chances[place] * _seconds(meter, prices[place]) < _WORTH_PROBING:
            continue
        elif meter.gone > _LAST_PROBE:
            prices[place] = prices[place]._replace(seconds=_UNPROBED * prices[place].seconds)
        else:
            seconds, work = prices[place] = plain.probed(activator, met[place])
            again[key] = Price(_REPEATED * seconds, work)


def refuse_if_too_dear(activator: Activator, setups: Sequence[Setup]) -> list[Price]:
    """Raises TooCostly if that is plain. Gives each attacker's price, which is less if it may find none left."""
    meter, spent = activator.solver.meter, activator.solver.meter.spent
    meter.suppose(0)
    plains = [_plain(activator, setups[0], True)]
    target, prices = plains[0].defence.target, [plains[0].first]
    met = [[target.unhurt], Space(target, [target.unhurt], False).states]
    for setup in setups[1:]:
        # On a slow machine the verdict comes first, and takes the rest to be like those priced so far.
        meter.suppose(_seconds(meter, *prices) + (len(setups) - len(plains)) * _seconds(meter, prices[-1]))
        met[len(plains) :] = [_states_after(plains, met[-1])]
        plains.append(_plain(activator, setup, False).after(plains))
        prices.append(plains[-1].later(met[-1]))
    meter.suppose(_seconds(meter, *prices))
    if _seconds(meter, *prices) > _WORTH_SAMPLING:
        chances = _chances_to_act(activator.solver, plains)
        meter.suppose(_seconds(meter, *map(Price.scaled, prices, chances)))
        meter.outlook.pricing_since = inf  # A probe does work that is in the forecast already.
        _probe_the_dearest(activator, plains, met, prices, chances)
        prices = [*map(Price.scaled, prices, chances)]
    meter.spent = spent
    expect(meter, prices)
    return prices


def expect(meter: Meter, prices: Sequence[Price]) -> None:
    """Tells the meter of the activations to come, the first of which begins."""
    now, *later = prices or [Price(0, 0)]
    meter.expect(_seconds(meter, now), sum(price.seconds for price in later), sum(price.work for price in later))
