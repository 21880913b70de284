"""Changes to the characteristics of attacks, weapons and models."""

import re

from webapp.rule_parser.attacks import weapons
from webapp.rule_parser.draft import Conditions, Draft, UnitRef
from webapp.rule_parser.grammar import SLOTS, CannotParse, clause, full_match
from webapp.rule_parser.noun_phrases import subject
from webapp.rule_parser.rolls import signed

_OF_WEAPONS = {
    "attacks": "attacks",
    "strength": "strength",
    "ap": "ap",
    "damage": "damage",
    "bs": "skill",
    "ws": "skill",
    "range": "range",
}
_OF_MODELS = ("toughness", "wounds", "save", "leadership")
_SUMMARIES = {"move": "Changes movement", "oc": "Changes Objective Control"}
_SHORT = {"a": "attacks", "s": "strength", "d": "damage", "t": "toughness", "w": "wounds", "sv": "save", "m": "move"}
_SHORT |= {"ld": "leadership", "r": "range"}
_LOWER_IS_BETTER = ("ap", "bs", "ws", "save", "leadership")

SLOTS["stat"] = "|".join((*_OF_WEAPONS, *_OF_MODELS, *_SUMMARIES))
SLOTS["stats"] = "<~stat>( stat)?((,| and|, and) (the )?<~stat>( stat)?){0,4}"
SLOTS["short"] = "|".join(("<~stat>", *_SHORT))
SLOTS["holder"] = "(that|the) attack|<~weapons>|<~ref>"
SLOTS["whose"] = "(the )?<~stats> of (<~holder>)|(that attack's|<~owner>) <~stats>|the <~stat> stat"

Holder = tuple[UnitRef, Conditions]


def stats_in(text: str) -> list[str]:
    return [_SHORT.get(word, word) for word in re.findall("[a-z]+", text) if full_match("<~short>", word)]


def of_attack(draft: Draft) -> Holder:
    draft.recall_attack()
    assert draft.scope.ref
    return draft.scope.ref, ()


def leave_attack(draft: Draft) -> None:
    """A change with a subject of its own, after one to an attack, is no longer about that attack."""
    if draft.scope.attack and draft.has_change and draft.last_scope == draft.scope:
        draft.scope = draft.outer._replace(duration=draft.scope.duration)


def of_weapons(draft: Draft, text: str) -> Holder:
    leave_attack(draft)
    owner, which = weapons(draft, text)
    return owner, (*(("incoming",) if owner.side == "enemy" else owner.models), *which)


def _holder(draft: Draft, text: str, stats: list[str]) -> Holder:
    if text in ("that attack", "the attack", "that attack's"):
        return of_attack(draft)
    if any(stat in _OF_WEAPONS for stat in stats):
        return of_weapons(draft, text)
    if not full_match("<~ref>|<~owner>", text):
        raise CannotParse("it gives a weapon a model’s characteristic")
    leave_attack(draft)
    owner = subject(draft, text)
    return owner, owner.models


def _whose(draft: Draft, text: str) -> tuple[list[str], Holder]:
    if found := full_match("(the )?<stats> of <holder>", text):
        return stats_in(found[1]), _holder(draft, found[2], stats_in(found[1]))
    if found := full_match("the <stat> stat", text):
        return [found[1]], _holder(draft, "that attack" if draft.scope.attack else "those weapons", [found[1]])
    found = full_match("(<=that attack's>|<owner>) <stats>", text)
    assert found
    return stats_in(found[3]), _holder(draft, found[1] or found[2], stats_in(found[3]))


def alter(draft: Draft, holder: Holder, stats: list[str], form: str) -> None:
    """`form` is a change with {} for the characteristic."""
    owner, conditions = holder
    for stat in stats:
        if stat in _SUMMARIES:
            draft.summarise(_SUMMARIES[stat])
        elif stat in _OF_MODELS:
            if draft.scope.attack == "made":
                raise CannotParse("it changes a model for one attack")
            draft.add(owner, conditions, form.format(f"enemy {stat}" if owner.side == "enemy" else stat))
        elif stat != "ws" or "bs" not in stats:
            lone = ("melee",) * (stat == "ws") + ("ranged",) * (stat in ("bs", "range") and "ws" not in stats)
            draft.add(owner, (*conditions, *lone), form.format(_OF_WEAPONS[stat]))


def _shift(draft: Draft, holder: Holder, stats: list[str], verb: str, amount: str) -> None:
    if verb not in ("improve", "worsen") and any(stat in _LOWER_IS_BETTER for stat in stats):
        raise CannotParse("it is unclear whether its change is for better or worse")
    alter(draft, holder, stats, f"{signed(verb, amount)} {{}}")


@clause('<=add|subtract> <dice>"? (to|from) <whose>')
def _add(draft: Draft, verb: str, amount: str, whose: str) -> None:
    stats, holder = _whose(draft, whose)
    _shift(draft, holder, stats, verb, amount)


@clause('add <dice>"? to the <stats>,? and (add )?<dice>"? to (the )?<stats> of <holder>')
def _add_two(draft: Draft, first: str, these: str, second: str, those: str, text: str) -> None:
    holder = _holder(draft, text, stats_in(f"{these} {those}"))
    _shift(draft, holder, stats_in(these), "add", first)
    _shift(draft, holder, stats_in(those), "add", second)


@clause('<=improve|worsen|increase|reduce> <whose> by <dice>"?')
def _improve(draft: Draft, verb: str, whose: str, amount: str) -> None:
    stats, holder = _whose(draft, whose)
    _shift(draft, holder, stats, verb, amount)


@clause("<=halve|double> <whose>")
def _halve(draft: Draft, verb: str, whose: str) -> None:
    stats, holder = _whose(draft, whose)
    alter(draft, holder, stats, f"{verb} {{}}")


def set_to(draft: Draft, holder: Holder, stats: list[str], value: str) -> None:
    alter(draft, holder, stats, f"{{}} = {value.upper()}".rstrip('"'))


SLOTS["value"] = '-?<~dice>[+"]?'


@clause("change <whose> to <value>")
def _change(draft: Draft, whose: str, value: str) -> None:
    stats, holder = _whose(draft, whose)
    if value == "0" and "limit" in draft.pending:
        raise CannotParse("it is unclear which attack loses its Damage")
    set_to(draft, holder, stats, value)


@clause(
    "the first time a saving throw is failed for <ref>, (you can )?change the damage stat of that attack to 0",
)
def _zero_damage(draft: Draft, who: str) -> None:
    owner = subject(draft, who)
    draft.pending.discard("limit")
    draft.add(owner, owner.models, "first failed save does 0 damage")


@clause(
    "(each time an attack is|after an attack has been) allocated to <ref>, you can change the damage stat"
    "( of that attack)? to 0"
)
def _zero_damage_once(draft: Draft, who: str) -> None:
    if not (draft.switched or "limit" in draft.pending):
        raise CannotParse("it does not say how often it can be used")
    owner = subject(draft, who)
    draft.pending.discard("limit")
    draft.add(owner, owner.models, "one attack does 0 damage")
