"""Conditions: "if", "while" and "unless", before or after the change that they govern."""

import re

from webapp.rule_parser import predicates
from webapp.rule_parser.draft import Conditions, Draft, UnitRef
from webapp.rule_parser.grammar import SLOTS, CannotParse, clause, has_word
from webapp.rule_parser.noun_phrases import ENEMY, OWN, friends, keywords, of_enemy, parse_ref, subject
from webapp.rules.notation.states import DISTANCES


def add_conditions(draft: Draft, word: str, conditions: Conditions) -> None:
    if word == "unless":
        conditions = (" or ".join(fact for each in conditions for fact in predicates.opposite(each)),)
    if word.endswith("or if"):
        if len(conditions) != 1 or not draft.scope.if_conditions or draft.trailing:
            raise CannotParse("its alternatives are too involved")
        *others, last = draft.scope.if_conditions
        draft.change_scope(if_conditions=(*others, f"{last} or {conditions[0]}"))
    elif draft.trailing:
        if draft.groups and draft.groups[-1] < draft.latest < len(draft.lines):
            raise CannotParse("it is unclear how much its last condition governs")
        draft.narrow(draft.latest, None, conditions)
        draft.last_scope = draft.last_scope and draft.last_scope._replace(if_conditions=conditions)
    elif word == "while" and not draft.has_change:
        draft.require(*conditions)
    else:
        kept = draft.scope.if_conditions
        if draft.has_change and draft.last_scope == draft.scope:
            # One condition on strength or on the target's keywords gives way to the next. Others may or may not.
            if not all("below" in each or re.match("against [A-Z]", each) for each in kept):
                raise CannotParse("it is unclear whether the first condition still holds")
            kept = ()
        draft.change_scope(if_conditions=(*kept, *conditions))


IF = "<=if|while|unless|or if|and/or if>"


@clause(f"{IF} (?!an? (friendly|enemy) )<ref> <state>", "<=in> a turn in which <ref> <state>")
def _if_unit(draft: Draft, word: str, who: str, state: str) -> None:
    that = draft.that
    found = draft.scope.target if draft.scope.target and who in ("that unit", "it") else subject(draft, who)
    if found.side == "enemy" and not found.marked and not draft.scope.attack and not draft.trailing:
        draft.recall_attack()
    if found.side == "enemy" and not found.marked:
        draft.that = that
    elif not draft.scope.ref:
        draft.change_scope(ref=found)
    if found.side == "friend" and draft.kind not in ("army", "detachment") and has_word("an?|any", who):
        raise CannotParse("it depends on another friendly unit")
    add_conditions(draft, word, predicates.conditions_of(draft, found, state))


@clause(f"{IF} (the|that) target( unit)?( of (that|the) attack)? <state>")
def _if_target(draft: Draft, word: str, state: str) -> None:
    if not draft.trailing:
        draft.recall_attack()
    if draft.scope.attack == "taken":
        raise CannotParse("it is unclear whose target it means")
    add_conditions(draft, word, predicates.conditions_of(draft, ENEMY, state))


@clause(
    f"{IF} (the|that attack's) (strength|s)( stat)?( of (that attack|the attack|those attacks))? is "
    "<=greater than|greater than or equal to|less than|lower than|less than or equal to|equal to> "
    "(the (toughness|t)( stat)? of (<~ref>|the target)|(<~owner>|the target's) (toughness|t)( stat)?)"
)
def _if_stronger(draft: Draft, word: str, relation: str) -> None:
    draft.recall_attack()
    sign = ">" * ("greater" in relation) + "<" * relation.startswith("l") + "=" * ("equal" in relation)
    add_conditions(draft, word, (f"strength {sign} toughness",))


@clause(f"{IF} (the|a) waaagh! is active for (your army|your unit|this unit)")
def _if_waaagh(draft: Draft, word: str) -> None:
    add_conditions(draft, word, ("with Waaagh!",))


@clause("while (this model|this unit|your unit|the bearer) is on the battlefield")
def _while_there(draft: Draft) -> None:
    """Adds no condition, since a unit in a matchup is always on the battlefield."""


@clause("while firing overwatch")
def _in_overwatch(draft: Draft) -> None:
    add_conditions(draft, "while", ("overwatch",))


@clause("(while|if) (this model|this unit|the bearer) is leading (a|an) (<keys> )?unit")
def _leading(draft: Draft, keys: str | None) -> None:
    conditions = ("if leading", *([f"if {keywords(keys)}"] if keys else []))
    draft.require(*conditions)
    draft.change_scope(ref=parse_ref(draft, "this model"))
    draft.that = OWN._replace(conditions=conditions)


@clause("contains an? <keys> model")
def _and_contains(draft: Draft, keys: str) -> None:
    if draft.scope.conditions[-1:] != ("if leading",):
        raise CannotParse("one of its conditions is not a stock one")
    draft.require(f"if contains {keywords(keys)}")


@clause("(while|if) (an?|any) <keys>( (models?|units?))? (is|are) leading (this|your) unit")
def _led(draft: Draft, keys: str) -> None:
    wanted = keywords(keys)
    add_conditions(draft, "while", ("if attached", *([] if wanted == "Character" else [f"if {wanted}"])))
    draft.that = OWN._replace(models=(f"models {wanted}",))


SLOTS["source"] = "this (model|unit|<~key>)|the bearer('s unit)?"


@clause('while <noun> (is|are) (wholly )?within (<n>"|engagement range) of (and visible to )?<~source>')
def _aura(draft: Draft, who: str, inches: str | None) -> None:
    if draft.kind in ("army", "detachment"):
        raise CannotParse("it does not say which units have the aura")
    if has_word("enemy", who):
        # A distance switch is measured from the unit in the matchup, so it serves only the aura's owner.
        measured = int(inches or 0) in DISTANCES and draft.kind != "enhancement"
        near = f"not own unit or within {inches}" if measured else draft.switch("The enemy is in range")
        draft.that = draft.enemy = UnitRef("enemy", conditions=(near, *of_enemy(who)), marked=True)
    elif has_word("friendly|from your army", who):
        draft.that = draft.friend = friends(who)
    else:
        raise CannotParse("it does not say whose units it means")


@clause(
    "on a critical <=hit|wound>", "(if|each time) (it scores |that attack scores )?a critical <=hit|wound>( is scored)?"
)
def _on_critical(draft: Draft, roll: str) -> None:
    draft.recall_attack()
    add_conditions(draft, "if", (f"on critical {roll}",))


@clause("(while|if) (a|an enemy) unit is <word>")
def _while_status(draft: Draft, status: str) -> None:
    if status not in draft.statuses:
        raise CannotParse("it depends on a status that another rule gives")
    draft.pending.discard(status)
    draft.that = draft.enemy = draft.statuses[status]


@clause("(that|the) (enemy )?unit is <word>", "it is <word>")
def _give_status(draft: Draft, status: str) -> None:
    if not draft.enemy or draft.that != draft.enemy:
        raise CannotParse("it gives a status that another rule explains")
    scope = draft.scope
    draft.statuses[status] = draft.enemy._replace(conditions=(*draft.enemy.conditions, *scope.if_conditions))
    draft.pending.add(status)


@clause(f'{IF} there are no other friendly units within <n>" of (that|this|your) unit')
def _alone(draft: Draft, word: str, inches: str) -> None:
    add_conditions(draft, word, (draft.switch(f"No other friendly unit within {inches}″"),))


@clause("to be this (model|unit)'s <=quarry|prey|victim>")
def _name_enemy(draft: Draft, name: str) -> None:
    _give_status(draft, name)
