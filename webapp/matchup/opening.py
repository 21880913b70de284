"""Where a matchup starts: in the phase in which the attacker does more, at its usual distance."""

from webapp.engine.outcome import mean_of
from webapp.matchup.calculator import Calculator
from webapp.matchup.distance import at_distance
from webapp.matchup.errors import BadInput
from webapp.matchup.model import Defender, Matchup, PlainModel
from webapp.matchup.ranges import at_usual_distance, distance_limits

_STAND_INS = (
    Defender(models=(PlainModel(count=20, toughness=4, save=3, wounds=2),), keywords=("infantry",)),
    Defender(models=(PlainModel(toughness=10, save=3, wounds=40),), keywords=("vehicle",)),
)
"""The targets until a defender is picked."""


def _damage(calculator: Calculator, matchup: Matchup) -> float:
    targets = [matchup.defender] if matchup.defender.unit or matchup.defender.plain else _STAND_INS
    setups = (calculator.prepare(matchup.model_copy(update={"defender": target})) for target in targets)
    try:
        return round(sum(mean_of(calculator.solve(each, working=False).outcome.wounds_lost) for each in setups), 9)
    except BadInput:
        return 0.0


def opening(calculator: Calculator, matchup: Matchup) -> Matchup:
    """It fights only if that beats shooting from every distance. Plain weapons keep their phase. Raises BadInput."""
    if not matchup.attacker.unit:
        return matchup
    usual = at_usual_distance(calculator, matchup)
    shooting, fight = (usual.model_copy(update={"phase": phase}) for phase in ("shooting", "fight"))
    limits = reversed(distance_limits(calculator.prepare(shooting)))
    nearer = (at_distance(shooting, inches) for inches in limits if inches < (usual.distance or 0))
    in_melee = _damage(calculator, fight)
    return next((each for each in (shooting, *nearer) if _damage(calculator, each) >= in_melee), fight)
