"""Reads a move, and makes it. docs/api.md lists them."""

import re
from collections.abc import Callable
from typing import cast

from webapp.advice.focus_lineup import MAX_ATTACKERS
from webapp.game import choices, losses, melee_state, plan_moves, results, turns, unit_states
from webapp.game.attack import MAX_TRIED, Attack, Mode
from webapp.game.game import Game
from webapp.game.players import GameUnit, Member
from webapp.game.results import Done
from webapp.game.state import MAX_FIELDS, Choice, Survivors
from webapp.matchup.errors import BadInput, shortened
from webapp.matchup.field_types import MAX_DISTANCE
from webapp.rules.notation.states import CIRCUMSTANCES
from webapp.rules.timing import next_turn, timing_of

MAX_PARTS = 8

_UNIT = r"[01]\.[0-9]{1,3}"
_PAIR = rf"{_UNIT}\.{_UNIT}"
_PICK = r"[a-z0-9/-]{1,200}"
_AT = rf"(?:@({turns.WHEN}))?"
_ATTACK = rf"({_UNIT}(?:,{_UNIT}){{0,{MAX_ATTACKERS - 1}}})\.({_UNIT})\.(shooting|fight|both|overwatch)"
_RESULT = rf"result\.{_ATTACK}(?:\.[0-9]{{1,4}})?{_AT}=([0-9]{{1,4}})(?::({_UNIT}))?(\|.*)?"

_Maker = Callable[..., Done]
_MOVES: dict[re.Pattern[str], _Maker] = {re.compile(pattern): make for pattern, make in plan_moves.MOVES.items()}


def _move(pattern: str) -> Callable[[_Maker], _Maker]:
    """The function is called with the game and the pattern's groups."""
    return lambda make: _MOVES.setdefault(re.compile(pattern), make)


def play(game: Game, move: str) -> Done:
    """Spaces join several moves into one, but for a result. Raises BadInput, and then changes nothing."""
    before = dict(game.state.fields)
    try:
        parts = [move] if "result." in move else move.split(" ", MAX_PARTS - 1)
        done = [_make(game, part) for part in parts]
        if len(game.state.fields) > max(MAX_FIELDS, len(before)):
            raise BadInput((), f"A game is limited to {MAX_FIELDS:,} losses, states and choices at a time.")
    except BadInput as error:
        game.state.fields = before
        raise BadInput(("do",), error.message) from None
    paid = [sum(each.paid[player] for each in done) for player in (0, 1)]
    return Done("; ".join(each.said for each in done if each.said), done[0].player, done[0].roll, paid)


def _make(game: Game, move: str) -> Done:
    for pattern, make in _MOVES.items():
        if found := pattern.fullmatch(move):
            return make(game, *found.groups())
    raise _unknown(move)


def _unknown(move: str) -> BadInput:
    return BadInput((), f"“{shortened(move)}” is not a move in this game.")


def _member(game: Game, member_id: str) -> Member:
    return game.members[member_id] if member_id in game.members else game.unit(member_id).members[0]


def _phase_reached(game: Game) -> Done:
    state = game.state
    if state.ended:
        return Done("The game is over")
    return Done(f"{state.phase.title()} phase of round {state.moment.round}", state.turn)


@_move(rf"(next|end-turn){_AT}")
def _next(game: Game, verb: str, when: str | None) -> Done:
    now = game.state.moment
    left = turns.read_when(game.state, when)
    if verb == "next" and left == now:
        turns.move_on(game, turns.next_phase(now))
    elif verb == "end-turn" and left[:2] == now[:2]:
        turns.move_on(game, next_turn(now))
    return _phase_reached(game)


@_move(r"first=([01])")
def _first(game: Game, player: str) -> Done:
    turns.start(game, int(player))
    return Done(f"First turn: {game.players[int(player)].name}", int(player))


@_move(r"round=([1-5])")
def _round(game: Game, number: str) -> Done:
    turns.set_round(game, int(number))
    return _phase_reached(game)


@_move(r"(end|resume)")
def _end(game: Game, verb: str) -> Done:
    game.state.set("ended", verb == "end" or None)
    return Done("The game is over" if verb == "end" else "The game goes on")


@_move(r"reset")
def _reset(game: Game) -> Done:
    game.state.fields = {field: value for field, value in game.state.fields.items() if field.startswith("army.")}
    return Done("Started afresh")


@_move(r"cp\.([01])(?:=([0-9]{1,2})|\.(-?[0-9]{1,2}))")
def _cp(game: Game, whose: str, count: str | None, change: str | None) -> Done:
    player = int(whose)
    had = game.state.cp(player)
    if (now := int(count) if count else had + int(change or 0)) < 0:
        raise BadInput((), f"That costs {had - now} CP, with {had or 'none'} left.")
    game.state.set_cp(player, now)
    return Done(f"CP from {had} to {game.state.cp(player)}", player)


def _strength(game: Game, member: Member) -> Done:
    unit = game.unit_of[member]
    name = unit.name if member is unit.members[0] else member.name
    return Done(f"{name}: {losses.strength(game, member)}", member.player)


@_move(rf"(models|wounds)\.({_UNIT})(?:=([0-9]{{1,3}})|\.(-?1))")
def _losses(game: Game, what: str, member_id: str, count: str | None, step: str | None) -> Done:
    member = _member(game, member_id)
    if count:
        (losses.set_models if what == "models" else losses.set_wounds)(game, member, int(count))
    elif what == "wounds":
        losses.step_wounds(game, member, int(step or 0))
    else:
        losses.set_models(game, member, max(0, min(member.models, game.survivors(member).models + int(step or 0))))
    return _strength(game, member)


@_move(rf"(living|wargear)\.({_UNIT})\.([a-z0-9-]{{1,200}})=([0-9]{{1,3}})")
def _who_died(game: Game, field: str, member_id: str, item: str, count: str) -> Done:
    member = _member(game, member_id)
    name = losses.set_count(game, member, field, item, int(count)).name
    return Done(f"{_strength(game, member).said}, with {count}× {name}", member.player)


@_move(rf"(destroy|restore)\.({_UNIT})")
def _whole_unit(game: Game, verb: str, unit_id: str) -> Done:
    unit = game.unit(unit_id)
    for member in unit.members:
        game.set_survivors(member, Survivors(member.models if verb == "restore" else 0))
    return Done(f"{unit.name}: {'at full strength' if verb == 'restore' else 'destroyed'}", unit.player)


def _switched(label: str, on: bool) -> str:
    return label if on else f"{label} off"


@_move(rf"state\.({_UNIT})\.([a-z-]{{1,30}})=(yes|no)")
def _state(game: Game, unit_id: str, name: str, answer: str) -> Done:
    unit = game.unit(unit_id)
    unit_states.set_state(game, unit, name, answer == "yes")
    return Done(f"{game.name(unit)}: {_switched(unit_states.LABELS[name], answer == 'yes')}", unit.player)


@_move(rf"embarked\.({_UNIT})=(?:no|({_UNIT}))")
def _embark(game: Game, unit_id: str, transport_id: str | None) -> Done:
    unit, transport = game.unit(unit_id), game.unit(transport_id) if transport_id else None
    unit_states.embark(game, unit, transport)
    return Done(f"{game.name(unit)}: {f'in {transport.name}' if transport else 'disembarked'}", unit.player)


def _enemies(game: Game, first: str, second: str) -> tuple[GameUnit, GameUnit]:
    one, other = game.unit(first), game.unit(second)
    if one.player == other.player:
        raise BadInput((), "That needs one unit of each army.")
    return one, other


@_move(rf"distance\.({_UNIT})\.({_UNIT})=(?:no|([0-9]{{1,3}}(?:\.[0-9]{{1,2}})?))")
def _distance(game: Game, first: str, second: str, inches: str | None) -> Done:
    one, other = _enemies(game, first, second)
    if float(inches or 0) > MAX_DISTANCE:
        raise BadInput((), f"A distance is limited to {MAX_DISTANCE}″.")
    unit_states.set_distance(game, one, other, float(inches) if inches else None)
    return Done(f"{game.name(one)} to {game.name(other)}: {f'{inches}″' if inches else 'no distance'}", one.player)


@_move(rf"between\.({_UNIT})\.({_UNIT})\.([a-z0-9-]{{1,30}})=(yes|no)")
def _circumstance(game: Game, first: str, second: str, name: str, answer: str) -> Done:
    attacker, defender = _enemies(game, first, second)
    unit_states.set_circumstance(game, attacker, defender, name, answer == "yes")
    said = _switched(CIRCUMSTANCES[name], answer == "yes")
    return Done(f"{game.name(attacker)} into {game.name(defender)}: {said}", attacker.player)


@_move(rf"charge\.({_PAIR}(?:,{_PAIR}){{0,19}})=(yes|declared|no|landed|failed|deep-strike|[1-9]|1[0-2])")
def _charges(game: Game, listed: str, said: str) -> Done:
    pairs = [_enemies(game, *re.findall(_UNIT, pair)) for pair in listed.split(",")]
    changed = [pair for pair in pairs if melee_state.set_charge(game, *pair, said)]
    words = {"yes": "", "declared": "", "no": ": no charge", "deep-strike": ": Deep Strike"}.get(said, f": {said}")
    names = (
        f"{game.name(unit)} charges {game.name(target)}{words}{'″' * said.isdecimal()}" for unit, target in changed
    )
    return Done("; ".join(names), pairs[0][0].player)


@_move(rf"fighting\.({_UNIT})\.({_UNIT})=(yes|no)")
def _fighting(game: Game, first: str, second: str, answer: str) -> Done:
    one, other = _enemies(game, first, second)
    if melee_state.fighting(game, one, other) is (answer == "yes"):
        return Done("", one.player)
    melee_state.set_fighting(game, one, other, answer == "yes")
    return Done(f"{game.name(one)} is {'' if answer == 'yes' else 'not '}fighting {game.name(other)}", one.player)


@_move(rf"acted\.({_UNIT})\.(shooting|fight)=(yes|no)")
def _acted(game: Game, unit_id: str, phase: str, answer: str) -> Done:
    unit, field = game.unit(unit_id), f"acted.{unit_id}.{phase}"
    if answer == "yes":
        game.state.hold(field, unit_states.ends(game, "turn", unit.player))
    else:
        game.state.set(field, None)
    said = f"has {'' if answer == 'yes' else 'not '}{'shot' if phase == 'shooting' else 'fought'}"
    return Done(f"{game.name(unit)} {said}", unit.player)


def _use(game: Game, choice: Choice, user: GameUnit | None = None, phase: str = "") -> Done:
    """Paying during deployment begins the battle, with a turn that suits the stratagem."""
    pick = choices.find_pick(game, choice.player, choice.pick)
    if pick and pick.rule.entry.cp and not game.state.begun:
        theirs = all(window.turn == "opponent" for window in timing_of(pick.rule).windows)
        turns.start(game, choice.player ^ theirs)
    return _chosen(game, choice, True, choices.use(game, choice, user, phase))


def _chosen(game: Game, choice: Choice, on: bool, cost: int = 0) -> Done:
    pick = choices.find_pick(game, choice.player, choice.pick)
    unit = game.units.get(choice.unit or "")
    where = f" {'against' if choice.mark else 'for'} {game.name(unit)}" if unit else ""
    said = _switched(pick.label if pick else "", on) + where + f", {cost} CP" * bool(cost)
    return Done(said, choice.player, paid=[cost * (player == choice.player) for player in (0, 1)])


@_move(rf"((?:on|mark)\.[01]\.(?:all|[0-9]{{1,3}})\.{_PICK})(?:=(yes|no))?")
def _choice(game: Game, field: str, answer: str | None) -> Done:
    """With no answer, it toggles."""
    choice = Choice.read(field)
    if answer == "no" or (not answer and choice in game.state.choices):
        choices.switch_off(game, choice)
        return _chosen(game, choice, False)
    return _use(game, choice)


@_move(rf"pay\.({_UNIT})\.({_PICK})(?:\.({_UNIT}))?(?::(shooting|fight))?{_AT}")
def _pay(game: Game, unit_id: str, name: str, enemy_id: str | None, phase: str | None, when: str | None) -> Done:
    unit, state = game.unit(unit_id), game.state
    pick = choices.find_pick(game, unit.player, name)
    if pick and choices.is_mark(pick) and not enemy_id:
        raise BadInput((), f"{pick.label} needs the enemy unit that it is used against.")
    enemy = _enemies(game, unit_id, enemy_id)[1] if enemy_id else unit
    choice = choices.choice_for(pick, unit, enemy) if pick else Choice(False, unit.player, unit.key, name)
    paid_at = turns.read_when(state, when)
    late = state.moment > paid_at and paid_at.round and choice not in state.choices
    done = _use(game, choice, unit, phase or "")
    if pick and late and (over := choices.ends(game, unit.player, pick.rule, paid_at)) and over <= state.moment:
        state.set(str(choice), None)
    return done


def read_result(game: Game, move: str) -> Attack:
    """The attack that a `result` move is of. Raises BadInput."""
    if not (found := re.fullmatch(_RESULT, move)):
        raise _unknown(move)
    attackers, defender, mode, *_, tried = found.groups("")
    units = tuple(game.unit(each) for each in dict.fromkeys(attackers.split(",")))
    return Attack(units, game.unit(defender), cast(Mode, mode), tuple(tried.split("|")[1 : MAX_TRIED + 1]))


@_move(f"({_RESULT})")
def _result(game: Game, move: str, *parts: str | None) -> Done:
    attack, (*_, when, wounds, leader, _) = read_result(game, move), parts
    first = next((member for member in attack.defender.members if member.id == leader), None)
    if leader and not first:
        raise BadInput((), f"{attack.defender.name} has no leader “{leader}”.")
    done = results.enter(game, attack, int(wounds or 0), turns.read_when(game.state, when), first)
    plan_moves.after_result(game, attack)
    return done
