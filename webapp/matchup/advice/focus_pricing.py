"""Prices all the attackers of a focus fire before any is solved, so that a refusal comes at once."""

from collections.abc import Sequence

from webapp.engine.attacks import Activation
from webapp.engine.cost import MAX_WORK, TooCostly
from webapp.engine.outcome import mean_of
from webapp.engine.solver import Solver
from webapp.engine.target import Target
from webapp.matchup.model import SIDES
from webapp.matchup.setup import Setup
from webapp.rules.activating import Activator
from webapp.rules.defence import Defence
from webapp.rules.gates import branches
from webapp.rules.planning import Planner
from webapp.rules.scene import Scene

_SAMPLE_COPIES = 8
_MAY_BE_ALL = 0.5  # A sample meets only the first models, and those behind may be softer.


def _likeliest(activator: Activator, setup: Setup) -> tuple[Target, Activation]:
    """Its attacks on the defender as it begins, when any rolls in its rules fall the likeliest way."""
    attacker, defender = (setup.camps[name].force for name in SIDES)
    scene = Scene(setup.setting, attacker, defender)
    defence, (_, verdicts) = Defence(scene), max(branches(scene), key=lambda branch: branch[0])
    scene = Scene(setup.setting, attacker, defender, verdicts) if verdicts else scene
    return defence.target, Planner(scene, defence, activator.solver.meter, activator.known).make().main


def _share_lost(solver: Solver, target: Target, activation: Activation) -> float:
    """Roughly the part of its wounds that the target loses, which may be above 1. A few of the attacks tell."""
    volleys = [volley for choice in activation.choices for volley in choice[0]]
    thinning = max(1, sum(volley.copies for volley in volleys) / _SAMPLE_COPIES)
    few = tuple(volley._replace(copies=max(1, round(volley.copies / thinning))) for volley in volleys)
    sample = Activation(((few,),), activation.cases)
    scale = sum(volley.copies for volley in volleys) / max(1, sum(volley.copies for volley in few))
    outcome = solver.solve(target, sample, working=False)
    return 1 if outcome.destroyed > 0.5 else scale * mean_of(outcome.wounds_lost) / target.wounds


def refuse_if_too_dear(activator: Activator, setups: Sequence[Setup]) -> None:
    """Raises TooCostly. Attackers that may find nobody left are taken to cost nothing."""
    solver, spent = activator.solver, activator.solver.meter.spent
    priced: list[tuple[Target, Activation, float]] = []
    for setup in setups:
        with solver.meter.running():
            target, activation = _likeliest(activator, setup)
            try:
                work = solver.check(target, activation, {target.unhurt: 1.0}, 1)
            except TooCostly:
                if not priced:
                    raise
                work = MAX_WORK
        priced.append((target, activation, work))
    solver.meter.spent = spent  # Solving counts this preparing again.
    if solver.meter.affords(sum(work for *_, work in priced)):
        return
    lost = ahead = 0.0
    for place, (target, activation, work) in enumerate(priced):
        # However hard the first hits, some chance is usually left for the second.
        if place > 1 and lost >= _MAY_BE_ALL:
            return
        solver.meter.foresee(ahead := ahead + work)
        with solver.meter.running():
            lost += _share_lost(solver, target, activation)
        solver.meter.spent = spent
