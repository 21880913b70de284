"""Rounds, turns and phases: moving on, and the choices that the armies make on the way."""

from webapp.game import choices
from webapp.game.game import Game
from webapp.game.state import DEPLOYMENT, FIRST_MOMENT, ROUNDS, Choice, GameState
from webapp.matchup.errors import BadInput
from webapp.rules.book import Rule
from webapp.rules.codex import Pick
from webapp.rules.notation.timing_fields import TURN_PHASES
from webapp.rules.timing import Moment, next_turn, timing_of

WHEN = rf"[0-9]\.[01]\.(?:deployment|{'|'.join(TURN_PHASES)})"
"""How a move names a phase: the round, the player whose turn it is, and the phase."""


def read_when(state: GameState, text: str | None) -> Moment:
    """With no text, the present."""
    if not text:
        return state.moment
    number, player, phase = text.split(".")
    if phase == "deployment":
        return DEPLOYMENT
    return Moment(int(number), int(player) ^ state.first, TURN_PHASES.index(phase))


def next_phase(moment: Moment) -> Moment:
    return moment._replace(phase=moment.phase + 1) if moment.phase + 1 < len(TURN_PHASES) else next_turn(moment)


def start(game: Game, first: int) -> None:
    state = game.state
    if state.begun:
        if first != state.first:
            raise BadInput((), "The battle has begun with the other player’s turn. Undo that first.")
        return
    # A count that was made before this, as in a tally, is of the battle so far.
    counts = [state.cp_to_spend(player) for player in (0, 1)]
    state.set("first", first)
    state.set("moment", list(FIRST_MOMENT))
    for player in (0, 1):
        state.set_cp(player, counts[player])
        # How long these hold could not be known without the order of the turns.
        for choice, pick in choices.held(game, player).items():
            state.hold(str(choice), choices.ends(game, player, pick.rule))


def move_on(game: Game, to: Moment) -> None:
    """To a moment of this turn, or the start of the next, where both players gain 1 CP (08.02)."""
    state = game.state
    if state.ended:
        raise BadInput((), "The game is over. Resume it first.")
    if not state.begun:
        start(game, state.first)
    if to.round > ROUNDS:
        state.set("ended", True)
    elif to > state.moment:
        for player in (0, 1) if to[:2] != state.moment[:2] else ():
            state.set_cp(player, state.cp(player) + 1)
        state.set("moment", list(to))
        state.expire()
        for kind in ("distance.", "between.") if state.phase == "movement" else ():
            for rest in state.under(kind):
                state.set(kind + rest, None)


def set_round(game: Game, number: int) -> None:
    """For a game that is taken up late. It grants no CP."""
    if not game.state.begun:
        raise BadInput((), "Say who has the first turn, and then set the round.")
    game.state.set("moment", list(game.state.moment._replace(round=number)))
    game.state.expire()


def asked_now(game: Game, player: int) -> list[Rule]:
    """The rules for which this army makes a choice at this point, whether it has made it yet or not."""
    state, codex = game.state, game.players[player].codex
    if state.phase not in ("deployment", "command") or state.ended:
        return []
    now = {"round"} if state.begun and not state.moment.turn else set()
    now |= {"battle"} if state.moment <= FIRST_MOMENT else set()
    now |= {"command"} if state.begun and state.turn == player else set()
    own = (rule for unit in game.living_units(player) for rule in choices.abilities(game, unit))
    rules = (rule for rule in (*choices.army_rules(game, player), *own) if not codex.is_retired(rule))
    on = {pick.rule for pick in choices.held(game, player).values()}
    return [
        rule
        for rule in dict.fromkeys(rules)
        if timing_of(rule).asked in now and rule.all_effects
        if any(rule in on or not choices.refusal(game, player, pick) for pick in choices.picks_of([rule]))
    ]


def places_for(game: Game, player: int, pick: Pick) -> list[Choice]:
    """Where it can be switched on: against each enemy, for the army, or for each unit that has it."""
    if choices.is_mark(pick):
        return [Choice(True, player, unit.key, pick.id) for unit in game.living_units(1 - player)]
    if choices.is_army_wide(pick.rule):
        return [Choice(False, player, None, pick.id)]
    units = game.living_units(player)
    return [Choice(False, player, unit.key, pick.id) for unit in units if choices.suits(game, unit, pick.rule)]
