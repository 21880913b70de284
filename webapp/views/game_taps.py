"""A tap in a game: a move, an edit of what the phone has on view, or an edit of the open matchup."""

import re
from dataclasses import replace
from functools import partial
from typing import cast, get_args

from webapp.advice.focus_lineup import MAX_ATTACKERS
from webapp.edits.edit import Edit, not_an_edit
from webapp.game.attack import Attack, Mode
from webapp.matchup.errors import BadInput
from webapp.views.game_dice import edit_dice
from webapp.views.game_view import MELEE_TABS, TABS, GameView

_ON_THE_TABLE = ("select", "deselect", "phase", "unit", "change")


def make_move(view: GameView, move_id: str, move: str) -> None:
    """A result leads back to the table, and so does a new phase. Raises BadInput."""
    when, attack = view.game.state.when, view.attack
    view.source.play(move_id, move)
    if move.startswith("result.") and view.plan:
        # A step's result leads back to the plan. The units that a step's matchup selects were not the player's choice.
        view.tab, view.selected, view.tried = _plan_of_step(view), [] if attack else view.selected, ()
        view.chosen_mode = None if view.game.state.phase == view.mode else view.chosen_mode
        view.close_matchup()
    elif move.startswith(("result.", "next", "end-turn")) or (view.game.state.when != when and not attack):
        view.selected, view.chosen_mode = [], None
        if view.is_planning and move.startswith(("next", "end-turn")):
            view.tab = MELEE_TABS.get(view.game.state.phase, "plan" if view.tab == "plan" else "table")
        view.close_matchup()
    elif attack and not view.attack:
        view.close_matchup()
    elif attack and move.startswith("pay."):
        # What is paid is the game's now, and must end when the game says.
        paid = re.split("[.:@]", move)
        gone = [each for each in view.tried if each.partition("=")[2] in paid]
        exchange = [f"{attack.attackers[0].id}:on:exchange"] * any(".exchange=" in each for each in gone)
        view.tried = (*exchange, *(each for each in view.tried if each not in (*gone, *exchange)))


def _select(view: GameView, unit_id: str) -> None:
    unit, attackers = view.game.unit(unit_id), view.attackers
    if not view.game.living(unit):
        raise BadInput((), f"{unit.name} has been destroyed.")
    view.close_matchup()
    view.tab, view.plan = "table", ""
    if attackers and unit.player != attackers[0].player:
        view.target = unit.id
    elif len(attackers) == MAX_ATTACKERS and unit not in attackers:
        raise BadInput((), f"Odds combine for up to {MAX_ATTACKERS} units.")
    else:
        view.selected = [*(each.id for each in attackers), unit.id]


def _edit_table(view: GameView, edit: Edit) -> None:
    if edit.verb == "select":
        return _select(view, edit.key)
    if edit.verb == "deselect" or (edit.verb, edit.key) == ("change", "a"):
        view.selected = [each for each in view.selected if edit.verb == "deselect" and each != edit.key]
    elif edit.verb == "phase":
        if edit.key not in get_args(Mode):
            raise not_an_edit(f"phase:{edit.key}")
        view.chosen_mode = cast(Mode, edit.key)
    elif edit.verb == "unit":
        view.shown = view.game.unit(edit.key).id
    if view.target and view.chosen_mode == _usual_mode(view):
        view.chosen_mode = None
    view.tab = {"unit": "unit", "tab": edit.key}.get(edit.verb, "table")
    return view.close_matchup()


def _edit_plan(view: GameView, edit: Edit) -> None:
    """Opens the plan for all units, or for the other phase."""
    if edit.key not in ("all", "shooting", "fight"):
        raise not_an_edit(f"plan:{edit.key}")
    if edit.key == "all":
        view.selected = []
    else:
        view.chosen_mode = cast(Mode, edit.key)
    view.tab = _plan_of_step(view)
    view.close_matchup()


def _plan_of_step(view: GameView) -> str:
    """The tab that a step's matchup leads back to."""
    return "fights" if view.plan == "fights" else "plan"


def _usual_mode(view: GameView) -> Mode:
    return replace(view, chosen_mode=None).mode


def _edit_lineup(view: GameView, attack: Attack, edit: Edit) -> None:
    if edit.key not in map(str, range(len(attack.steps))):
        raise not_an_edit(f"{edit.verb}:{edit.key}")
    place, ids = int(edit.key), [unit.id for unit in attack.attackers]
    unit, phase = attack.steps[place]
    view.current = place if edit.verb == "show" else 0
    if edit.verb == "earlier":
        ids.insert(max(0, ids.index(unit.id) - 1), ids.pop(ids.index(unit.id)))
    elif edit.verb == "remove" and len(ids) > 1:
        ids.remove(unit.id)
    elif edit.verb == "remove" and attack.mode == "both":
        view.chosen_mode = "fight" if phase == "shooting" else "shooting"
    view.selected = ids


def _swap(view: GameView, attack: Attack) -> None:
    view.selected, view.target = [attack.defender.id], attack.steps[view.current][0].id
    view.current, view.tried = 0, ()
    view.clear_dice()
    view.chosen_mode = None if view.may_overwatch or attack.mode == "overwatch" else attack.mode


def _edit_matchup(view: GameView, attack: Attack, move_id: str, text: str) -> None:
    after, view.current, notices = attack.tapped(view.game, view.current, text, partial(view.source.play, move_id))
    view.page.notices += notices
    view.tried = after.tried
    if after.mode != attack.mode:
        view.chosen_mode = after.mode


def make_edit(view: GameView, move_id: str | None, text: str) -> None:
    """With no id, as in a GET, nothing is written. Raises BadInput."""
    edit, attack = Edit.read(text), view.attack
    if edit.verb in _ON_THE_TABLE or (edit.verb == "tab" and edit.key in (*TABS, *MELEE_TABS.values())):
        _edit_table(view, edit)
    elif edit.verb == "plan":
        _edit_plan(view, edit)
    elif not attack:
        if view.source.stored and any(move.id == move_id for move in view.source.stored.log):
            return  # It was made, and only the reply was lost.
        raise BadInput((), "A tap was for a matchup that is no longer open, and was left out.")
    elif edit.verb == "tab":
        view.page.open_tab(edit.key)
    elif edit.verb == "pad":
        view.page.pad = edit.key
    elif edit.verb == "roll":
        edit_dice(view, attack, text)
    elif edit.key.startswith("rolled."):
        raise not_an_edit(text)
    elif edit.verb == "swap":
        _swap(view, attack)
    elif edit.verb in ("show", "remove", "earlier"):
        _edit_lineup(view, attack, edit)
    elif move_id is None:
        raise not_an_edit(text)
    else:
        _edit_matchup(view, attack, move_id, text)
