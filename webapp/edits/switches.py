"""Edits that turn a rule, a fact or a weapon on or off, and those of the army that the rules come from."""

from webapp.edits.edit import Editing
from webapp.edits.fields import mended, plain_with
from webapp.edits.lineup import for_every_attacker
from webapp.matchup import naming
from webapp.matchup.distance import at_distance
from webapp.matchup.facts import SITUATIONS_OF, TableFact, with_facts
from webapp.matchup.model import ATTACHED, ExchangeOptions, Matchup, read_matchup
from webapp.matchup.offers import Offer, flip
from webapp.matchup.setup import ResolvedSide
from webapp.rules.notation.states import SITUATIONS, STATES


def _resolved(editing: Editing) -> ResolvedSide:
    if editing.edit.side not in editing.setup.sides:
        raise editing.refusal
    return editing.setup.sides[editing.edit.side]


def switch_rule(editing: Editing) -> Matchup:
    """A stratagem of some detachment brings that detachment to a side with none."""
    edit, matchup, army = editing.edit, editing.matchup, _resolved(editing).army
    if edit.role and not getattr(matchup.side(edit.side), edit.role):
        raise editing.refusal
    found = naming.find_rule(editing.calculator.catalogue, army, edit.value, matchup.edition, (edit.side, "rules"))
    matchup = flip(matchup, edit.side, Offer(found._replace(role=edit.role), "ability", on=edit.verb == "off"))
    if edit.verb == "on" and not army.detachments and found.rule.group_slug in army.codex.detachments:
        matchup = matchup.with_side(edit.side, detachments=(found.rule.group_slug,))
    if edit.verb == "on" and edit.path[-1] == "exchange":
        matchup = matchup.model_copy(update={"exchange": matchup.exchange or ExchangeOptions()})
    return matchup


def fact_of(editing: Editing) -> TableFact:
    side, name = editing.edit.side, editing.edit.value
    if name not in (STATES if side else SITUATIONS):
        raise editing.refusal
    return TableFact(side or next((owner for owner, names in SITUATIONS_OF.items() if name in names), ""), name)


def switch_fact(editing: Editing) -> Matchup:
    """Cover is the target's, so it holds against every attacker."""
    fact, on = fact_of(editing), editing.edit.verb == "on"
    if fact.side == "defender" and fact.in_situation:
        return for_every_attacker(editing, lambda matchup: with_facts(matchup, [fact], on))
    return with_facts(editing.matchup, [fact], on)


def switch_listed(editing: Editing) -> Matchup:
    """For a list of names: the weapons that are left out, or the rules that are ignored."""
    edit = editing.edit
    field = {"left_out": "left_out", "off": "rules_off"}[edit.path[0]]
    names = [name for name in getattr(editing.matchup.side(edit.side), field, ()) if name != edit.value]
    return read_matchup(plain_with(editing, {edit.key: ",".join(names + [edit.value] * (edit.verb == "on"))}))


def shoot_from(editing: Editing) -> Matchup:
    """The key is the inches, or nothing for any distance."""
    inches = read_matchup({"distance": editing.edit.key or None}).distance
    matchup = editing.matchup.model_copy(update={"phase": "shooting"})
    return matchup if inches == matchup.distance else at_distance(matchup, inches)


def _without_rules_of(editing: Editing, matchup: Matchup, groups: set[str]) -> Matchup:
    side, gone = editing.edit.side, {pick.id for pick in _resolved(editing).picks if pick.rule.group_slug in groups}
    old = matchup.side(side)
    squads = {role: squad for role in ATTACHED if (squad := getattr(old, role))}
    kept = {
        role: squad.model_copy(update={"rules": tuple(rule for rule in squad.rules if rule not in gone)})
        for role, squad in squads.items()
    }
    return matchup.with_side(side, rules=tuple(rule for rule in old.rules if rule not in gone), **kept)


def set_detachment(editing: Editing) -> Matchup:
    """The key ends in its place among the side's. The rules of the one that it replaces go too."""
    edit, old = editing.edit, _resolved(editing).army.detachments
    place = editing.number(edit.path[-1], 0, 5)
    new = tuple(dict.fromkeys(filter(None, (*old[:place], edit.value, *old[place + 1 :]))))
    return _without_rules_of(editing, editing.matchup.with_side(edit.side, detachments=new), {*old} - {*new})


def set_faction(editing: Editing) -> Matchup:
    side, before = editing.edit.side, _resolved(editing).army.detachments
    matchup = mended(editing, plain_with(editing, {editing.edit.key: editing.edit.value}))
    return _without_rules_of(editing, matchup, {*before} - {*matchup.side(side).detachments})
