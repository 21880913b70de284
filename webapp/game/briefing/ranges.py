"""How far a unit can strike in one turn."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from webapp.exchange.charging import charge_chance, roll_needed
from webapp.exchange.timeline import Charge, Timeline
from webapp.game.briefing.answers import can_charge
from webapp.game.players import GameUnit
from webapp.matchup.calculator import Calculator
from webapp.matchup.model import MAX_CHARGE, ExchangeOptions, Matchup
from webapp.matchup.ranges import reaches
from webapp.matchup.setup import Setup
from webapp.rules.book import Rule

_EVEN = 0.5
_USUAL_GAP = 7
_GOES_FARTHER = re.compile(
    r"charges? after (it )?advanc|advances? and charge|^advances|moves?\b.* (further|faster)|\+\S+ move", re.IGNORECASE
)


class Distance(NamedTuple):
    inches: float
    matchup: Matchup
    chance: float = 1


class ThreatRange(NamedTuple):
    """The distances are from where the unit stands once it has moved."""

    unit: GameUnit
    move: int
    """That of its slowest model."""
    charge: Distance | None
    """The longest that it makes at least half the time."""
    guns: Distance | None
    """The farthest from which all its main guns can fire."""
    longest_gun: float
    rules: list[Rule]
    """Its own that may take it farther, and are not counted."""


def going_farther(rules: Iterable[Rule]) -> list[Rule]:
    """The notation has no movement, so these are found by the rule book's summaries."""
    return [rule for rule in dict.fromkeys(rules) if _GOES_FARTHER.search(rule.entry.no_effect)]


def hinders_charges(setup: Setup) -> bool:
    lines = (line for active in setup.sides["defender"].force.actives for line in active.exchange)
    return any(change.stat == "enemy-charge" for line in lines for change in line.changes)


def _charge(calculator: Calculator, fight: Setup) -> Distance:
    def at(gap: int) -> Charge:
        timeline, charge = Timeline(fight, calculator.activator(fight), gap, 0, None), Charge(gap)
        timeline.roll_charge(timeline.approach or timeline.main, {timeline.context.start: 1.0}, charge)
        return charge

    usual, edition = at(_USUAL_GAP), fight.setting.edition
    gaps = range(1, MAX_CHARGE + 1)
    likely = (gap for gap in gaps if charge_chance(roll_needed(edition, gap, usual.modifier), usual.reroll) >= _EVEN)
    gap = max(likely, default=1)
    chance = (usual if gap == _USUAL_GAP else at(gap)).chance
    return Distance(gap, fight.matchup.model_copy(update={"exchange": ExchangeOptions(charge=gap)}), chance)


def threat_range(
    calculator: Calculator, unit: GameUnit, shooting: Setup, fight: Setup, rules: Iterable[Rule]
) -> ThreatRange:
    """The setups are against a unit that neither hides nor hinders charges."""
    groups = fight.sides["attacker"].army.unit.model_groups
    moves = (re.match("[0-9]{1,2}", group.kind.move) for group in groups if group.models)
    move = min((int(found[0]) for found in moves if found), default=0)
    usual, longest = shooting.setting.distance, max(reaches(shooting).values(), default=0)
    guns = Distance(usual, shooting.matchup) if usual else None
    charge = _charge(calculator, fight) if can_charge(fight) else None
    return ThreatRange(unit, move, charge, guns, longest, going_farther(rules))
