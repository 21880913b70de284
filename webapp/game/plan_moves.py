"""What a game remembers for its plans: the player's corrections, and what an entered step has committed them to."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, cast

from webapp.game import choices, unit_states
from webapp.game.attack import MAX_TRIED, Attack
from webapp.game.game import Game, Phase
from webapp.game.players import GameUnit
from webapp.game.results import Done
from webapp.game.state import Choice
from webapp.matchup.errors import BadInput, shortened

Priority = Literal["ignore", "usual", "double", "must"]

COMMITS = "plan:"
"""Among the changes that are tried for an attacker, this begins the moves that its result brings with it."""

_UNIT = r"[01]\.[0-9]{1,3}"
_RULE = r"[a-z0-9/-]{1,200}"
_OBSERVER = "observer"


def _hold(game: Game, field: str, on: bool = True, **values: object) -> None:
    """For the rest of the turn."""
    if on:
        game.state.hold(f"plan.{field}", unit_states.ends(game, "turn", game.state.turn), **values)
    else:
        game.state.set(f"plan.{field}", None)


def ruled_out(game: Game, phase: Phase) -> list[tuple[GameUnit, GameUnit]]:
    """Each attacker and defender."""
    pairs = (rest.split(">") for rest in game.state.under(f"plan.out.{phase}."))
    return [(game.units[a], game.units[d]) for a, d in pairs if a in game.units and d in game.units]


def only_target(game: Game, unit: GameUnit, phase: Phase) -> GameUnit | None:
    """It holds while that enemy lives."""
    enemy = game.units.get(game.state.fields.get(f"plan.only.{phase}.{unit.id}", {}).get("enemy"))
    return enemy if enemy and game.living(enemy) else None


def unused_rules(game: Game) -> list[tuple[str, str]]:
    """Each is a unit's id, or a player for a whole army, and a rule's id."""
    return [(rest.partition(":")[0], rest.partition(":")[2]) for rest in game.state.under("plan.without.")]


def priority(game: Game, unit: GameUnit) -> Priority:
    return cast(Priority, game.state.fields.get(f"plan.worth.{unit.id}", {}).get("is", "usual"))


def has_spotted(game: Game, unit: GameUnit) -> bool:
    return f"plan.spotted.{unit.id}" in game.state.fields


def declared(game: Game, unit: GameUnit, phase: Phase) -> Iterator[tuple[GameUnit, list[str]]]:
    """The targets at which a unit that split its weapons has yet to roll, with the edits for each."""
    prefix = f"plan.declared.{phase}.{unit.id}>"
    for enemy in filter(None, map(game.units.get, game.state.under(prefix))):
        yield enemy, game.state.fields[prefix + enemy.id]["edits"]


def _rule_out(game: Game, attacker_id: str, defender_id: str, phase: Phase, answer: str) -> Done:
    attacker, defender = game.unit(attacker_id), game.unit(defender_id)
    _hold(game, f"out.{phase}.{attacker.id}>{defender.id}", answer == "yes")
    said = f"{game.name(attacker)} {'cannot' if answer == 'yes' else 'can'} attack {game.name(defender)}"
    return Done(said, attacker.player)


def _only(game: Game, attacker_id: str, phase: Phase, defender_id: str | None) -> Done:
    attacker, defender = game.unit(attacker_id), game.unit(defender_id) if defender_id else None
    _hold(game, f"only.{phase}.{attacker.id}", bool(defender), enemy=defender_id)
    _hold(game, f"out.{phase}.{attacker.id}>{defender_id}", False)
    target = f"only {game.name(defender)}" if defender else "any enemy"
    return Done(f"{game.name(attacker)} can attack {target}", attacker.player)


def _do_without(game: Game, whose: str, name: str, answer: str) -> Done:
    player, unit = int(whose[0]), game.unit(whose) if whose[1:] else None
    if not (pick := next(iter(game.players[player].codex.named(name)), None)):
        raise BadInput((), f"“{shortened(name)}” is not a rule of this army.")
    _hold(game, f"without.{whose}:{pick.rule.id}", answer == "yes")
    source = f" from {game.name(unit)}" if unit else ""
    return Done(f"Plan {'without' if answer == 'yes' else 'with'} {pick.rule.name}{source}", player)


def _set_priority(game: Game, unit_id: str, name: str) -> Done:
    """The opponent reads the log, so it names no unit."""
    unit = game.unit(unit_id)
    _hold(game, f"worth.{unit.id}", name != "usual", **{"is": name})
    return Done("Changed what matters most", 1 - unit.player)


MOVES: dict[str, Callable[..., Done]] = {
    rf"rule-out\.({_UNIT})\.({_UNIT})\.(shooting|fight)=(yes|no)": _rule_out,
    rf"only\.({_UNIT})\.(shooting|fight)=(?:no|({_UNIT}))": _only,
    rf"without\.([01]|{_UNIT})\.({_RULE})=(yes|no)": _do_without,
    rf"worth\.({_UNIT})=(ignore|usual|double|must)": _set_priority,
}


def _declare(game: Game, unit: GameUnit, enemy: GameUnit, phase: Phase, edits: list[str]) -> None:
    """A rule that lasts for the unit's attacks has ended with the first of them, so it is put back."""
    _hold(game, f"declared.{phase}.{unit.id}>{enemy.id}", edits=edits[:MAX_TRIED])
    for name in (edit.partition("=")[2] for edit in edits if edit.startswith("on:a.rules=")):
        pick = choices.find_pick(game, unit.player, name)
        if pick and choices.has_used(game, unit, pick.rule):
            choices.switch_on(game, choices.choice_for(pick, unit, enemy))


def _commit(game: Game, unit: GameUnit, phase: Phase, text: str) -> None:
    if not (found := re.fullmatch(rf"(observe|spot|mark|declare)\.({_UNIT})(?:=(.*))?", text)):
        raise BadInput((), f"“{shortened(text)}” is not a part of a plan.")
    verb, other, value = found[1], game.unit(found[2]), found[3] or ""
    if verb == "mark":
        choices.switch_on(game, Choice(True, unit.player, other.key, value))
    elif verb == "declare":
        _declare(game, unit, other, phase, list(filter(None, value.split(";"))))
    else:
        unit_states.set_state(game, other, _OBSERVER, True)
        if verb == "spot":
            _hold(game, f"spotted.{other.id}")


def after_result(game: Game, attack: Attack) -> None:
    """Records the Observers, marks and further targets that go with the steps whose result this is."""
    for unit, phase in attack.steps:
        _hold(game, f"declared.{phase}.{unit.id}>{attack.defender.id}", False)
        # A result that arrives after its turn is over commits nobody to anything.
        for entry in attack.tried if game.has_acted(unit, phase) else ():
            if entry.startswith(prefix := f"{unit.id}:{COMMITS}"):
                for text in entry.removeprefix(prefix).split():
                    _commit(game, unit, phase, text)
