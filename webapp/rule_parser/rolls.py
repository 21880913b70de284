"""Changes to an attack's rolls."""

import re

from webapp.rule_parser.attacks import weapons
from webapp.rule_parser.draft import Draft
from webapp.rule_parser.grammar import SLOTS, CannotParse, clause, has_word
from webapp.rule_parser.noun_phrases import OWN, subject

_CAN = "(((you|it|that model|this model|that unit|this unit) )?can:? (also )?)?"
SLOTS["roll"] = "hit|wound|damage"
SLOTS["ignored"] = (
    "(all modifiers to )?(the |that attack's |that model's |its )?(bs|ws|strength|ap|damage|hit|wound)"
    "( stat| rolls?)?( of that attack)?"
)


def on_attack(draft: Draft, *changes: str, conditions: tuple[str, ...] = ()) -> None:
    draft.recall_attack()
    assert draft.scope.ref
    draft.add(draft.scope.ref, conditions, *changes)


def signed(verb: str, amount: str) -> str:
    return f"{'-' if verb in ('subtract', 'worsen', 'reduce') else '+'}{amount.replace('one', '1').upper()}"


@clause("<=add|subtract> <n> (to|from) (the|that attack's|its) <=hit|wound>( rolls?)?( and (the )?<=wound>)? rolls?")
def _modifier(draft: Draft, verb: str, amount: str, *rolls: str | None) -> None:
    on_attack(draft, *(f"{signed(verb, amount)} to {roll}" for roll in rolls if roll))


def rerolls(text: str) -> list[str]:
    ones = has_word("of 1", text)
    rolls = re.findall("hit|wound|damage", text)
    return [f"re-roll {roll} 1s" if ones else f"re-roll {roll}{'s' * (roll != 'damage')}" for roll in rolls]


@clause(f"{_CAN}re-roll <=(?:an? |the )?(?:hit|wound|damage)(?: and (?:wound|damage))? rolls?(?: of 1)?>")
def _reroll(draft: Draft, text: str) -> None:
    if text.startswith("a") and not has_word("of 1", text):
        raise CannotParse("it is unclear how many dice it re-rolls")
    on_attack(draft, *rerolls(text))


@clause("and <=(?:an?|the) (?:wound|damage) roll(?: of 1)?>")
def _and_reroll(draft: Draft, text: str) -> None:
    if not draft.trailing or not draft.lines or not draft.lines[-1].change.startswith("re-roll"):
        raise CannotParse("it names a roll and no change to it")
    _reroll(draft, text)


_ONE = "one (?:hit roll|wound roll|damage roll)"


@clause(f"{_CAN}re-roll:? <={_ONE}(?:(?:[,.]|,? and|,? or) (?:you can )?(?:re-roll )?{_ONE}){{0,2}}>")
def _reroll_one(draft: Draft, text: str) -> None:
    scope = draft.scope
    if scope.attack or not scope.ref or scope.duration != "phase":
        raise CannotParse("it does not say how often its single re-roll comes")
    for roll in re.findall("hit|wound|damage", text):
        picked = (draft.choice(f"{roll.capitalize()} roll"),) if has_word("or", text) else ()
        draft.add(scope.ref, (*scope.ref.models, *picked), f"re-roll one {roll}")


@clause(
    "an? <=(?:successful )?unmodified(?: successful)?> <=hit|wound> roll of <n>\\+ (scores|is) a critical "
    "(hit|wound)(, instead of only a 6)?",
)
def _critical(draft: Draft, how: str, roll: str, face: str) -> None:
    on_attack(draft, f"{'successful ' * has_word('successful', how)}{roll}s are critical on {face}+")


@clause(
    "a critical (hit|wound) is scored on an? <=(?:successful )?unmodified(?: successful)?> <=hit|wound> roll of <n>\\+"
    "(, instead of only a 6)?"
)
def _critical_scored(draft: Draft, how: str, roll: str, face: str) -> None:
    _critical(draft, how, roll, face)


@clause("an unmodified <=hit|wound> roll of 1-<n> (always )?fails")
def _fails(draft: Draft, roll: str, face: str) -> None:
    on_attack(draft, f"{roll} rolls of 1-{face} fail")


SLOTS["ignoring"] = "<~ignored>(([,;.]|,? and|,? or|,? and/or|; and) (to )?<~ignored>){0,7}"


def ignored(draft: Draft, text: str) -> None:
    found = re.findall(r"\b(bs|ws|strength|ap|damage|hit|wound)\b", text)
    for name in found:
        lone = ("ranged",) * (name == "bs" and "ws" not in found) + ("melee",) * (name == "ws" and "bs" not in found)
        on_attack(draft, f"ignore {'skill' if name in ('bs', 'ws') else name} modifiers", conditions=lone)


clause(f"{_CAN}ignore (all )?modifiers to( the following| this unit's| your unit's)?:? <ignoring>")(ignored)


@clause(
    "each time you (target|select) (this unit|this model|the bearer's unit) (with|for) the fire overwatch stratagem, "
    "((while|each time) resolving that stratagem, )?hits are scored on unmodified hit rolls of <n>\\+"
    "( (while|each time) resolving that stratagem)?",
    "(this|your) unit's snap shooting attacks hit on unmodified hit rolls of <n>\\+",
)
def _overwatch(draft: Draft, face: str) -> None:
    draft.add(OWN, (), f"overwatch hits on {face}+")


@clause("an unmodified hit roll of <n>\\+ is required to score a hit, instead of an unmodified 6")
def _overwatch_instead(draft: Draft, face: str) -> None:
    if "overwatch" not in draft.scope.conditions:
        raise CannotParse("it speaks of an attack without saying which")
    on_attack(draft, f"overwatch hits on {face}+")


@clause("(each|every|a) successful (unmodified )?hit roll scores a critical hit")
def _all_critical(draft: Draft) -> None:
    on_attack(draft, "successful hits are critical on 2+")


@clause("add <n> to (any|the) <=armour |>saving throws?( made)? against that attack")
def _better_save(draft: Draft, amount: str, armour: str) -> None:
    if draft.scope.attack != "taken":
        raise CannotParse("it speaks of an attack without saying which")
    on_attack(draft, f"+{amount} to {armour}save")


@clause(
    "each time you roll to determine the number of attacks made with <weapons>, you can re-roll (the|that) "
    "(result|roll)"
)
def _reroll_attacks(draft: Draft, which: str) -> None:
    owner, conditions = weapons(draft, which)
    draft.add(owner, (*owner.models, *conditions), "re-roll attacks")


@clause("<ref> can re-roll rolls to determine the a of a weapon")
def _reroll_a(draft: Draft, who: str) -> None:
    owner = subject(draft, who)
    draft.add(owner, owner.models, "re-roll attacks")


_RESULTS = {"hit": "failed hit", "wound": "failed wound", "saving": "failed save", "damage": "low damage"}
SLOTS["results"] = "(one|a) (<~roll> roll|saving throw)((,| or|, or) (one |a )?(<~roll> roll|saving throw)){0,3}"


@clause(
    "you can change the result of <results> made for <ref> to an unmodified 6",
    "after making <results> for <ref>, you can change (the result of )?that roll to an unmodified 6",
)
def _make_six(draft: Draft, results: str, who: str) -> None:
    owner, rolls = subject(draft, who), re.findall("hit|wound|saving|damage", results)
    if not (draft.switched or "limit" in draft.pending):
        raise CannotParse("it does not say how often it can be used")
    draft.pending.discard("limit")
    for roll in rolls:
        picked = draft.choice("Saving throw" if roll == "saving" else f"{roll.capitalize()} roll")
        draft.add(owner, (*owner.models, picked), f"one {_RESULTS[roll]} becomes 6")
