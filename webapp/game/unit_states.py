"""What a game is told of where units stand and how they moved, and for how long that holds."""

from webapp.game.game import Game
from webapp.game.players import GameUnit
from webapp.game.state import FIRST_MOMENT
from webapp.matchup.errors import BadInput, shortened
from webapp.matchup.facts import TableFact, fact_claim
from webapp.rules.notation.states import CIRCUMSTANCES, RANGE_SWITCHES, STATES
from webapp.rules.notation.timing_fields import TURN_PHASES, Until
from webapp.rules.timing import Moment, Timing

LABELS = {**STATES, "steady": CIRCUMSTANCES["steady"], "reserve": "In reserve", "observer": "Observer"}
"""A unit's states in a game."""
BETWEEN_UNITS = tuple(name for name in CIRCUMSTANCES if name not in ("steady", "overwatch"))
"""The circumstances that belong to one attacker and one target."""

_MOVES = ("charged", "advanced", "fell-back", "disembarked", "arrived")
_FOR_THE_TURN = (*_MOVES, "was-charged", "stationary", "steady", "engaged", "observer")
_PLACES = ("cover", "in-terrain", "hidden", "on-objective", "on-held-objective")
"""These hold until the unit is said to have moved."""
_ZONES = ("home-zone", "midfield", "enemy-zone")


def ends(game: Game, until: Until, player: int) -> Moment | None:
    """When something that the player does now is over. What is said during deployment counts for the first turn."""
    state = game.state
    return Timing(until, (), (), "", False).ends(max(state.moment, FIRST_MOMENT), player ^ state.first)


def _contradict(first: str, second: str) -> bool:
    if first in _ZONES and second in _ZONES:
        return first != second
    if {first, second} <= STATES.keys():
        one, other = (fact_claim(TableFact("attacker", name), False) for name in (first, second))
        return one.contradicts(other)
    return "steady" in (first, second) and not {first, second}.isdisjoint(("advanced", "arrived"))


def _forget_place(game: Game, unit: GameUnit, charged: bool = False) -> None:
    state = game.state
    for name in (*_PLACES, "reserve"):
        state.set(f"state.{unit.id}.{name}", None)
    state.set(f"embarked.{unit.id}", None)
    for kind in ("distance.", "between.", *["fighting."] * (not charged)):
        for rest in state.under(kind):
            parts = rest.split(".")
            if unit.id in (".".join(parts[:2]), ".".join(parts[2:4])):
                state.set(kind + rest, None)


def set_state(game: Game, unit: GameUnit, name: str, on: bool) -> None:
    """The newest wins: whatever contradicts it goes."""
    if name not in LABELS:
        raise BadInput((), f"“{shortened(name)}” is not a state of a unit.")
    state, field, held = game.state, f"state.{unit.id}.{name}", game.states(unit)
    if not on:
        for each in (field, *(state.fights_of(unit.id).values() if name == "engaged" else ())):
            state.set(each, None)
    elif name not in held:
        if name in (*_MOVES, "reserve"):
            _forget_place(game, unit, name == "charged")
        for other in held:
            if _contradict(name, other):
                state.set(f"state.{unit.id}.{other}", None)
        wears_off = name == "battle-shocked" and not game.edition.shock_lasts
        until: Until = "turn" if name in _FOR_THE_TURN else "next command" if wears_off else "battle"
        state.hold(field, ends(game, until, unit.player))


def embark(game: Game, unit: GameUnit, transport: GameUnit | None) -> None:
    """With no transport, the unit disembarks."""
    if transport is None:
        if game.transport(unit) and game.state.begun:
            set_state(game, unit, "disembarked", True)
        game.state.set(f"embarked.{unit.id}", None)
    elif transport not in transports_for(game, unit):
        raise BadInput((), f"{unit.name} cannot embark in {transport.name}.")
    else:
        _forget_place(game, unit)
        game.state.set(f"embarked.{unit.id}", transport.id)


def _is_transport(unit: GameUnit) -> bool:
    sheet = unit.members[0].sheet
    return bool(sheet.transport) or any(word.lower() == "transport" for word in sheet.keywords)


def transports_for(game: Game, unit: GameUnit) -> list[GameUnit]:
    """Who may ride in what is left to the players."""
    return [] if _is_transport(unit) else list(filter(_is_transport, game.living_units(unit.player)))


def _next_movement(game: Game) -> Moment:
    """That of the next turn. A player who goes from the Command phase straight to a result has already moved."""
    next_turn = ends(game, "turn", game.state.turn) or game.state.moment
    return next_turn._replace(phase=TURN_PHASES.index("movement"))


def _distance_field(one: GameUnit, other: GameUnit) -> str:
    return f"distance.{'.'.join(sorted((one.id, other.id)))}"


def distance(game: Game, one: GameUnit, other: GameUnit) -> float | None:
    """In inches, if it has been given since the last Movement phase began."""
    found: float | None = game.state.fields.get(_distance_field(one, other), {}).get("inches")
    return found


def set_distance(game: Game, one: GameUnit, other: GameUnit, inches: float | None) -> None:
    if inches is None:
        game.state.set(_distance_field(one, other), None)
    else:
        game.state.hold(_distance_field(one, other), _next_movement(game), inches=inches)
        for name in RANGE_SWITCHES:
            game.state.set(f"between.{one.id}.{other.id}.{name}", None)


def circumstances(game: Game, attacker: GameUnit, defender: GameUnit) -> list[str]:
    return list(game.state.under(f"between.{attacker.id}.{defender.id}."))


def set_circumstance(game: Game, attacker: GameUnit, defender: GameUnit, name: str, on: bool) -> None:
    if name not in BETWEEN_UNITS:
        raise BadInput((), f"“{shortened(name)}” is not a circumstance of an attack.")
    field = f"between.{attacker.id}.{defender.id}.{name}"
    if on:
        game.state.hold(field, _next_movement(game))
    else:
        game.state.set(field, None)
