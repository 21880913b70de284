"""Finds the units of an army that no matchup can tell apart."""

from collections.abc import Sequence

from webapp.game import unit_states
from webapp.game.game import PHASES, Game
from webapp.game.players import GameUnit
from webapp.game.setups import rules_on, side
from webapp.matchup.errors import BadInput


def _key(game: Game, unit: GameUnit, enemies: Sequence[GameUnit]) -> object:
    try:
        sides = [id(side(game, "attacker", unit, None, phase)) for phase in PHASES["both"]]
    except BadInput:
        return unit
    pairs = (pair for enemy in enemies for pair in ((unit, enemy), (enemy, unit)))
    told = [(rules_on(game, *p), unit_states.circumstances(game, *p), unit_states.distance(game, *p)) for p in pairs]
    return str((sides, game.states(unit), game.notes(unit), told))


def twins(game: Game, units: Sequence[GameUnit], enemies: Sequence[GameUnit]) -> dict[GameUnit, list[GameUnit]]:
    """The first of each kind, with all of that kind: equal in wargear, points, losses, states, marks and distances."""
    sheets = {unit: [(member.sheet.id, member.points, member.models) for member in unit.members] for unit in units}
    kinds: dict[object, list[GameUnit]] = {}
    for unit in units:
        alone = list(sheets.values()).count(sheets[unit]) == 1
        kinds.setdefault(unit if alone else (*sheets[unit], _key(game, unit, enemies)), []).append(unit)
    return {alike[0]: alike for alike in kinds.values()}
