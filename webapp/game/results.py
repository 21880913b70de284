"""Entering what an attack did, and setting that against its odds."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from pydantic import BaseModel

from webapp.engine.outcome import Outcome, mean_of
from webapp.game import choices, losses, turns, unit_states
from webapp.game.game import Game
from webapp.game.players import GameUnit
from webapp.game.setups import rules_on
from webapp.matchup.errors import BadInput
from webapp.matchup.figures import figure
from webapp.matchup.setup import Setup
from webapp.rules.codex import Pick
from webapp.rules.notation.timing_fields import TURN_PHASES
from webapp.rules.resolve.activation import Result
from webapp.rules.timing import Moment, timing_of

_UNUSUAL = 0.35
"""A roll is called high or low if one as good, or as bad, has under this chance."""


class Roll(BaseModel):
    """What the log keeps of an attack."""

    shares: dict[str, float]
    """Each attacker's part in the damage expected, by its id."""
    defender: str
    wounds: int
    expected: float
    variance: float


def solve_in_turn(game: Game, setups: Sequence[Setup]) -> list[Result]:
    """What is left of their one defender after each. Raises BadInput."""
    results: list[Result] = []
    for setup in setups:
        results.append(game.calculator.solve(setup, False, results[-1].distribution if results else None))
    return results


def slain_by(wounds_left: Sequence[int], wounds: int) -> int:
    return sum(total <= wounds for total in accumulate(wounds_left))


def against_the_odds(outcome: Outcome, wounds: int, slain: int) -> str:
    """Such as “7 slain, 4.1 expected, a top 6% roll”."""
    by_models = outcome.target.models > 1 and (slain > 0 or mean_of(outcome.models_slain) >= 1)
    chances, count = (outcome.models_slain, slain) if by_models else (outcome.wounds_lost, wounds)
    said = f"{count} {'slain' if by_models else 'wound' + 's' * (count != 1)}, {figure(mean_of(chances))} expected"
    high, low = sum(chances[count:]), sum(chances[: count + 1])
    if min(high, low) < 1e-12:
        return f"{said}, beyond what these odds allow"
    if min(high, low) >= _UNUSUAL:
        return f"{said}, about par"
    return f"{said}, a {'top' if high < low else 'bottom'} {max(min(high, low), 0.01):.0%} roll"


def unpaid(game: Game, setup: Setup, side: str, unit: GameUnit, enemy: GameUnit) -> list[Pick]:
    """The stratagems and limited rules that the matchup has on, and that the game has not counted yet."""
    counted = {*rules_on(game, unit, enemy), *(each for member in unit.members for each in member.squad.rules)}
    return [pick for pick in setup.sides[side].on if pick.id not in counted and choices.is_spent(pick.rule)]


def pay_for(game: Game, attackers: Sequence[GameUnit], defender: GameUnit, setups: Sequence[Setup]) -> list[str]:
    """Pays for all that is unpaid on both sides, and names it."""
    paid = []
    for attacker, setup in zip(attackers, setups, strict=True):
        for side, unit, enemy in (("attacker", attacker, defender), ("defender", defender, attacker)):
            for pick in unpaid(game, setup, side, unit, enemy):
                cost = choices.use(game, choices.choice_for(pick, unit, enemy), unit)
                paid.append(f"{pick.label}, {cost} CP" if cost else pick.label)
    return paid


def _move_on_to(game: Game, attacker: GameUnit, setup: Setup, when: Moment) -> None:
    """A fight moves the game on to the Fight phase, and the active player's shooting to the Shooting phase."""
    state, phase = game.state, setup.matchup.phase
    overwatch = setup.sides["attacker"].selection.overwatch
    if not state.begun:
        turns.start(game, attacker.player ^ overwatch)
    elif when[:2] != state.moment[:2]:
        return  # It has arrived late, from a phone that had no signal.
    if not state.ended and not overwatch and (phase == "fight" or attacker.player == state.turn):
        turns.move_on(game, state.moment._replace(phase=TURN_PHASES.index(phase)))


def _end_activation(game: Game, attacker: GameUnit, defender: GameUnit) -> None:
    for unit, enemy in ((attacker, defender), (defender, attacker)):
        for choice, pick in choices.held(game, unit.player).items():
            if timing_of(pick.rule).until == "activation" and choice.unit == (enemy if choice.mark else unit).id:
                game.state.set(str(choice), None)


def enter(
    game: Game, attackers: Sequence[GameUnit], defender: GameUnit, setups: Sequence[Setup], wounds: int, when: Moment
) -> tuple[str, Roll | None]:
    """The defender loses so many wounds. Returns the words for the log, and the roll if its odds could be had."""
    state, left = game.state, game.wounds_left(defender)
    if wounds > game.starting_wounds(defender):
        raise BadInput((), f"{defender.name} has only {sum(left)} wounds left.")
    wounds, late = min(wounds, sum(left)), state.begun and when.round and when[:2] != state.moment[:2]
    names = f"{' and '.join(map(game.name, attackers))} into {game.name(defender)}"
    _move_on_to(game, attackers[0], setups[0], when if when.round else state.moment)
    held = set(state.choices)
    paid = pay_for(game, attackers, defender, setups)
    for choice in [each for each in state.choices if late and each not in held]:
        state.set(str(choice), None)
    for attacker, setup in zip(attackers, setups, strict=True):
        _end_activation(game, attacker, defender)
        if not late and not setup.sides["attacker"].selection.overwatch:
            state.hold(f"acted.{attacker.id}.{setup.matchup.phase}", unit_states.ends(game, "turn", attacker.player))
    for unit in (*attackers, defender):
        state.set(f"state.{unit.id}.reserve", None)
        state.set(f"embarked.{unit.id}", None)
    losses.lose_wounds(game, defender, wounds)
    notes = "".join(f" {note}." for note in (*["Destroyed"] * (wounds == sum(left)), *paid))
    try:
        outcomes = [result.outcome for result in solve_in_turn(game, setups)]
    except BadInput:
        return f"{names}: {wounds} wounds.{notes}", None
    means = [0.0, *(mean_of(outcome.wounds_lost) for outcome in outcomes)]
    parts = [(after - before) / means[-1] if means[-1] else 1 / len(setups) for before, after in pairwise(means)]
    roll = Roll(
        shares={attacker.id: round(part, 3) for attacker, part in zip(attackers, parts, strict=True)},
        defender=defender.id,
        wounds=wounds,
        expected=round(means[-1], 3),
        variance=round(sum(p * (n - means[-1]) ** 2 for n, p in enumerate(outcomes[-1].wounds_lost)), 3),
    )
    return f"{names}: {against_the_odds(outcomes[-1], wounds, slain_by(left, wounds))}.{notes}", roll
