"""Applies one edit to a matchup."""

import re
from collections.abc import Callable

from webapp.advice.focus_lineup import read_lineup
from webapp.edits import fields, lineup, rolled, switches, units
from webapp.edits.conflicts import after_tap
from webapp.edits.edit import Edit, Editing
from webapp.edits.edition import set_edition
from webapp.edits.swap import swap
from webapp.matchup.calculator import Calculator
from webapp.matchup.model import Matchup
from webapp.matchup.naming import weapon_names
from webapp.matchup.setup import Setup

_NEW_ATTACK = ("swap", "pick", "show", "remove")
"""After these the matchup is another attacker's, so nothing in it is new."""
_SIDE, _SQUAD = "[ad]", r"[ad](\.leader|\.support)?"
_HANDLERS: dict[str, Callable[[Editing], Matchup]] = {
    rf"(on|off):{_SQUAD}\.rules(\.exchange)?": switches.switch_rule,
    rf"(on|off):(situation|{_SIDE}\.state)": switches.switch_fact,
    rf"(on|off):(a\.left_out|{_SIDE}\.off)": switches.switch_listed,
    "(on|off):exchange": fields.switch_exchange,
    rf"(on|off):{_SIDE}\.mod\.\w+": fields.switch_flag,
    "shoot:.*": switches.shoot_from,
    "swap:": swap,
    "roll:(all)?": rolled.set_all,
    "roll:charge": rolled.set_charge,
    "roll:(used|kept)": rolled.set_once_only,
    r"roll:[\w-]+\.((hits|wounds|unsaved)(\.critical)?|damage\.\d|lost|lost_to_precision)": rolled.set_count,
    f"pick:{_SIDE}": units.pick_unit,
    "pick:more": units.add_attacker,
    r"show:\d+": lineup.show_attacker,
    r"remove:\d+": lineup.remove_attacker,
    r"earlier:\d+": lineup.move_earlier,
    r"cover:\d+": lineup.set_cover,
    rf"add:{_SIDE}": fields.add_row,
    rf"drop:{_SIDE}": fields.drop_row,
    rf"reset:{_SQUAD}": units.reset_wargear,
    "set:edition": set_edition,
    "set:(charge|charge_modifier|first)": fields.set_exchange_option,
    rf"set:{_SIDE}\.(leader|support)": units.set_attached,
    rf"set:{_SIDE}\.faction": switches.set_faction,
    rf"set:{_SIDE}\.detachments\.\d": switches.set_detachment,
    rf"set:{_SQUAD}\.size": units.set_size,
    rf"set:{_SQUAD}\.left": units.set_models_left,
    rf"set:{_SQUAD}\.living\.[^.]+": units.set_living,
    rf"set:{_SQUAD}\.wargear\.[^.]+": units.set_wargear,
    rf"set:{_SQUAD}\.profiles\.[^.]+": units.set_profile,
    r"set:a\.passenger\.\d": units.set_passenger,
    r"set:a\.guns\.[^.]+\.[^.]+": units.set_gun,
    r"set:(a\.weapon|d\.model)\.\d+\.\w+": fields.set_cell,
    "set:.+": fields.set_field,
}
_PATTERNS = [(re.compile(pattern), handler) for pattern, handler in _HANDLERS.items()]


def apply_edit(calculator: Calculator, setup: Setup, text: str) -> tuple[Setup, list[str]]:
    """The matchup afterwards, and a sentence for whatever gave way. Raises BadInput."""
    edit = Edit.read(text).aimed(setup.matchup)
    if not setup.matchup.rolled or edit.verb == "roll" or edit.key.startswith("rolled."):
        return _applied(calculator, setup, edit)
    after, notices = _applied(calculator, calculator.prepare(setup.matchup.model_copy(update={"rolled": None})), edit)
    kept = edit.verb not in _NEW_ATTACK and rolled.with_dice_kept(calculator, setup, after)
    return (kept, notices) if kept else (after, [*notices, rolled.CLEARED])


def _without_lost_weapons(editing: Editing, matchup: Matchup) -> Matchup:
    """A weapon that was left out may go with the rule or the wargear that gave it."""
    left_out = matchup.attacker.left_out
    if not left_out or left_out != editing.matchup.attacker.left_out:
        return matchup
    attacker = editing.calculator.prepare(matchup.with_side("attacker", left_out=())).sides["attacker"]
    known = weapon_names(attacker.army.unit, attacker.force.actives)
    return matchup.with_side("attacker", left_out=tuple(each for each in left_out if each in known))


def _applied(calculator: Calculator, setup: Setup, edit: Edit) -> tuple[Setup, list[str]]:
    editing, name = Editing(calculator, setup, edit), f"{edit.verb}:{edit.key}"
    handler = next((handler for pattern, handler in _PATTERNS if pattern.fullmatch(name)), None)
    if not handler:
        raise editing.refusal
    matchup = _without_lost_weapons(editing, handler(editing))
    before = calculator.prepare(matchup) if edit.verb in _NEW_ATTACK else setup
    unticked = [switches.fact_of(editing)] if handler is switches.switch_fact and edit.verb == "off" else []
    after, gave_way = after_tap(calculator, before, matchup, unticked)
    calculator.check(after)
    moved = edit.verb in ("shoot", "set") or name == "pick:a"
    if moved and after.complete and after.matchup.focus and after.matchup.phase != setup.matchup.phase:
        after = calculator.prepare(read_lineup(calculator, after)[0].in_phase_order().link())
    return after, list(dict.fromkeys([*editing.notices, *gave_way]))
