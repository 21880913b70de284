"""What a game is told of who charges whom, and of who is fighting whom."""

from typing import NamedTuple

from webapp.exchange.charging import deep_strike_gap
from webapp.game import turns, unit_states
from webapp.game.game import Game
from webapp.game.players import GameUnit
from webapp.rules.notation.timing_fields import TURN_PHASES

RESULTS = ("landed", "failed")
FIGHT_STATES = frozenset({"charged", "was-charged", "engaged"})


class Declared(NamedTuple):
    """A unit's charge in this turn. With no target, it has been said not to charge."""

    target: GameUnit | None
    gap: int | None = None
    result: str = ""


def declared(game: Game, unit: GameUnit) -> Declared | None:
    if not (found := game.state.fields.get(f"charge.{unit.id}")):
        return None
    # The unit may have been marked as charged on another screen.
    result = found["result"] or "landed" * ("charged" in game.states(unit))
    return Declared(game.units.get(found["target"]), found["gap"], result)


def _fight_field(one: GameUnit, other: GameUnit) -> str:
    return f"fighting.{'.'.join(sorted((one.id, other.id)))}"


def fighting(game: Game, one: GameUnit, other: GameUnit) -> bool | None:
    """None if the game has not been told."""
    found = game.state.fields.get(_fight_field(one, other))
    return found and found["engaged"]


def in_a_fight(game: Game, unit: GameUnit) -> bool:
    return not FIGHT_STATES.isdisjoint(game.states(unit))


def set_fighting(game: Game, one: GameUnit, other: GameUnit, engaged: bool) -> None:
    """A fight lasts until either unit is said to have moved away. That there is none is kept for the turn."""
    until = None if engaged else unit_states.ends(game, "turn", one.player)
    game.state.hold(_fight_field(one, other), until, engaged=engaged)


def _take_back_landing(game: Game, unit: GameUnit, target: GameUnit) -> None:
    unit_states.set_state(game, unit, "charged", False)
    game.state.set(_fight_field(unit, target), None)
    others = (declared(game, other) for other in game.living_units(unit.player) if other is not unit)
    if not any(each and (each.target, each.result) == (target, "landed") for each in others):
        unit_states.set_state(game, target, "was-charged", False)


def set_charge(game: Game, unit: GameUnit, target: GameUnit, said: str) -> bool:
    """`said` is yes or declared, no, one of `RESULTS`, deep-strike or the gap. False if it was known already."""
    state, old = game.state, declared(game, unit)
    same = old if old and old.target is target else None
    if same and said in ("yes", "declared"):
        return False
    if not state.begun:
        turns.start(game, unit.player)
    if old and old.target and old.result == "landed":
        _take_back_landing(game, unit, old.target)
    gap, shortest = same.gap if same else None, deep_strike_gap(game.edition)
    if said == "deep-strike" or said.isdecimal():
        gap = int(said) if said.isdecimal() else shortest
        # A Deep Strike that is corrected to a shorter gap was none.
        if said == "deep-strike" or (gap < shortest and same and same.gap == shortest):
            unit_states.set_state(game, unit, "arrived", said == "deep-strike")
        unit_states.set_distance(game, unit, target, gap)
    if said in RESULTS and state.turn == unit.player and not state.ended:
        turns.move_on(game, state.moment._replace(phase=TURN_PHASES.index("charge")))
    if said == "landed":
        for enemy in game.players[target.player].units:  # It cannot have charged out of a fight.
            state.set(_fight_field(unit, enemy), None)
        unit_states.set_state(game, unit, "charged", True)
        unit_states.set_state(game, target, "was-charged", True)
        set_fighting(game, unit, target, True)
    values = {"target": None if said == "no" else target.id, "gap": gap, "result": said * (said in RESULTS)}
    state.hold(f"charge.{unit.id}", unit_states.ends(game, "turn", unit.player), **values)
    return True
