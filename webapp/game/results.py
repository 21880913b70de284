"""Entering what an attack did, and setting that against its odds."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from pydantic import BaseModel

from webapp.answer.answer import solve_in_turn
from webapp.engine.outcome import Outcome, mean_of
from webapp.game import choices, losses, melee_state, payments, turns, unit_states
from webapp.game.attack import Attack
from webapp.game.game import Game
from webapp.game.payments import Unpaid
from webapp.game.players import GameUnit, Member
from webapp.matchup.errors import BadInput
from webapp.matchup.facts import CHARGED
from webapp.matchup.figures import figure
from webapp.matchup.setup import Setup
from webapp.rules.notation.timing_fields import TURN_PHASES
from webapp.rules.timing import Moment, timing_of

_NEVER = 1e-12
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
    possible: bool = True
    """False if the odds allowed no such result, so that something else than the dice explains it."""


class Done(NamedTuple):
    """What the log says of a move, and whose army it is about."""

    said: str
    player: int | None = None
    roll: Roll | None = None
    paid: Sequence[int] = (0, 0)
    """The CP that each player paid for rules."""


def against_the_odds(outcome: Outcome, wounds: int, slain: int) -> str:
    """Such as “7 slain, 4.1 expected, a top 6% roll”."""
    by_models = outcome.target.models > 1 and (slain > 0 or mean_of(outcome.models_slain) >= 1)
    chances, count = (outcome.models_slain, slain) if by_models else (outcome.wounds_lost, wounds)
    said = f"{count} {'slain' if by_models else 'wound' + 's' * (count != 1)}, {figure(mean_of(chances))} expected"
    high, low = sum(chances[count:]), sum(chances[: count + 1])
    if min(high, low) < _NEVER:
        return f"{said}, beyond what these odds allow"
    if min(high, low) >= _UNUSUAL:
        return f"{said}, about par"
    return f"{said}, a {'top' if high < low else 'bottom'} {max(min(high, low), 0.01):.0%} roll"


def _receipt(paid: Sequence[tuple[Unpaid, int]]) -> tuple[list[str], list[int]]:
    """The words for each rule, and the CP that each player paid."""
    said = [f"{each.pick.label}, {cost} CP" if cost else each.pick.label for each, cost in paid]
    return said, [sum(cost for each, cost in paid if each.user.player == player) for player in (0, 1)]


def _is_late(game: Game, when: Moment) -> bool:
    """Whether a move has arrived after its turn, as from a phone that had no signal."""
    return bool(game.state.begun and when.round and when[:2] != game.state.moment[:2])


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


def _end_activation(game: Game, attacker: GameUnit, defender: GameUnit, phase: str) -> None:
    for unit, enemy in ((attacker, defender), (defender, attacker)):
        for choice, pick in choices.held(game, unit.player).items():
            over = timing_of(pick.rule).until == "activation" and choices.is_for_phase(game, choice, phase)
            if over and choice.unit == (enemy if choice.mark else unit).id:
                choices.end_for(game, choice, phase)


def fought_unannounced(game: Game, unit: GameUnit) -> bool:
    """Whether its result in this turn was the first that the game heard of its fight."""
    return "unannounced" in game.state.fields.get(f"acted.{unit.id}.fight", {})


def enter(game: Game, attack: Attack, wounds: int, when: Moment, first: Member | None = None) -> Done:
    """The defender loses so many wounds. They are set against the odds of the attack alone, with no charge roll."""
    state, defender, attackers = game.state, attack.defender, [attacker for attacker, _ in attack.steps]
    setups, left, player = attack.setups(game), game.wounds_left(defender), attackers[0].player
    if wounds > game.starting_wounds(defender):
        raise BadInput((), f"{defender.name} has only {sum(left)} wounds left.")
    wounds, late = min(wounds, sum(left)), _is_late(game, when)
    names = f"{' and '.join(map(game.name, attack.attackers))} into {game.name(defender)}"
    owed = payments.unpaid(game, attack, setups)  # Before moving on ends what is paid already.
    unannounced = [
        unit for unit in attackers if not melee_state.in_a_fight(game, unit) or fought_unannounced(game, unit)
    ]
    held, receipt = set(state.choices), []
    for phase, setup in {each.matchup.phase: each for each in setups}.items():
        _move_on_to(game, attackers[0], setup, when if when.round else state.moment)
        receipt += payments.pay(game, (each for each in owed if each.phase in ("", phase)))
    used, paid = _receipt(receipt)
    for choice in [each for each in state.choices if late and each not in held]:
        state.set(str(choice), None)
    for attacker, setup in zip(attackers, setups, strict=True):
        _end_activation(game, attacker, defender, setup.matchup.phase)
        if not late and not setup.sides["attacker"].selection.overwatch:
            how = {"unannounced": True} if setup.setting.melee and attacker in unannounced else {}
            until = unit_states.ends(game, "turn", attacker.player)
            state.hold(f"acted.{attacker.id}.{setup.matchup.phase}", until, **how)
        if not late and CHARGED in setup.facts.on:
            unit_states.set_state(game, attacker, "charged", True)
        if not late and setup.setting.melee:
            melee_state.set_fighting(game, attacker, defender, True)
    if not late:
        state.hold(f"results.{attack.name}", unit_states.ends(game, "turn", player), count=attack.entered(game) + 1)
    for unit in (*attackers, defender):
        state.set(f"state.{unit.id}.reserve", None)
        state.set(f"embarked.{unit.id}", None)
    losses.lose_wounds(game, defender, wounds, first)
    slain = len(left) - len(game.wounds_left(defender))
    notes = "".join(f" {note}." for note in (*["Destroyed"] * (wounds == sum(left)), *used))
    try:
        outcomes = [report.result.outcome for report in solve_in_turn(game.calculator, setups)]
    except BadInput:
        return Done(f"{names}: {wounds} wounds.{notes}", player, paid=paid)
    means = [0.0, *(mean_of(outcome.wounds_lost) for outcome in outcomes)]
    shares = dict.fromkeys((attacker.id for attacker in attackers), 0.0)
    for attacker, (before, after) in zip(attackers, pairwise(means), strict=True):
        shares[attacker.id] += round((after - before) / means[-1] if means[-1] else 1 / len(setups), 3)
    roll = Roll(
        shares=shares,
        possible=sum(outcomes[-1].wounds_lost[wounds:]) >= _NEVER,
        defender=defender.id,
        wounds=wounds,
        expected=round(means[-1], 3),
        variance=round(sum(p * (n - means[-1]) ** 2 for n, p in enumerate(outcomes[-1].wounds_lost)), 3),
    )
    return Done(f"{names}: {against_the_odds(outcomes[-1], wounds, slain)}.{notes}", player, roll, paid)


def settle(game: Game, owed: Sequence[Unpaid], when: Moment) -> Done:
    """Pays for what a result that is already entered left out, though the other phone had it on."""
    held, paid = set(game.state.choices), payments.pay(game, owed)
    for each in owed:
        if each.choice not in held and (_is_late(game, when) or timing_of(each.pick.rule).until == "activation"):
            game.state.set(str(each.choice), None)
    said, cp = _receipt(paid)
    return Done("; ".join(said), owed[0].user.player if owed else None, paid=cp)
