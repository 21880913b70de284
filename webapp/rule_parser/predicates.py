"""What can be said of a unit: the words after "if this unit" or "a unit that"."""

import re

from webapp.rule_parser.draft import Conditions, Draft, UnitRef, negated
from webapp.rule_parser.grammar import SLOTS, CannotParse, Phrases, any_of
from webapp.rule_parser.normalising import titled
from webapp.rule_parser.noun_phrases import keyword_conditions, keywords
from webapp.rules.notation.states import DISTANCES

predicate: Phrases[str] = Phrases()
"""Each function takes the draft, the `UnitRef`, then its slots, and gives one condition."""

_STATES = {
    "below (its |their )?starting strength": "below-starting",
    "at (its |their )?starting strength": "not below-starting",
    "below half-strength": "below-half",
    "at or below half-strength": "half-or-below",
    "battle-shocked": "battle-shocked",
    "within range of (an|any) objective(?! (that )?your? )": "on-objective",
    "(made|has made|ended) a charge move( this turn)?|charged this turn": "charged",
    "was charged( this turn)?": "was-charged",
    "(remained|remains) stationary( this turn)?": "stationary",
    "(advanced|made an advance move) this turn": "advanced",
    "disembarked( from (a|this) «transport»)?( this turn)?": "disembarked",
    "engaged|within engagement range of any enemy units": "engaged",
    "unengaged": "not engaged",
    "hidden": "hidden",
    "has the benefit of cover( against that attack)?": "cover",
    "an attached unit": "attached",
    "within (your army's )?«?synapse»? range( of your army)?": "synapse-range",
    "(wholly )?within no man's land": "midfield",
    "can «fly»": "Fly",
    "cannot «fly»": "not Fly",
}
_MARKS = {"(your|the) oath of moment target": "Oath of Moment", "afflicted": "Nurgle’s Gift"}
"""Marks that army rules put on the enemy."""


def about(ref: UnitRef, fact: str) -> str:
    return f"{'against' if ref.side == 'enemy' else 'if'} {fact}"


def _enemy_only(ref: UnitRef, condition: str) -> str:
    if ref.side != "enemy":
        raise CannotParse("it says of its own unit what is only known of a target")
    return condition


for _pattern, _fact in _STATES.items():
    predicate(_pattern)(lambda draft, ref, fact=_fact: about(ref, fact))
for _pattern, _rule in _MARKS.items():
    predicate(_pattern)(lambda draft, ref, rule=_rule: _enemy_only(ref, f"with {rule}"))


@predicate("within range of (an|any) objective (that )?<=you control|your opponent controls|you do not control>")
def _held(draft: Draft, ref: UnitRef, whose: str) -> str:
    if whose == ("your opponent controls" if ref.side == "enemy" else "you control"):
        return about(ref, "on-held-objective")
    raise CannotParse("it asks who holds an objective in a way that no switch says")


@predicate("under the effects of the <name>")
def _under(draft: Draft, ref: UnitRef, name: str) -> str:
    if ref.side == "enemy" or not name.endswith(" doctrine"):
        raise CannotParse("it depends on a status that another rule gives")
    return f"with {titled(name)}"


@predicate("does not have the <keys> keywords?")
def _lacks(draft: Draft, ref: UnitRef, keys: str) -> str:
    return about(ref, f"not {keywords(keys)}")


@predicate("was set up( on the battlefield)? this turn")
def _set_up(draft: Draft, ref: UnitRef) -> str:
    """A unit that disembarks is set up too."""
    return f"{about(ref, 'arrived')} or {about(ref, 'disembarked')}"


@predicate("has lost any wounds")
def _wounded(draft: Draft, ref: UnitRef) -> str:
    return draft.switch("The bearer has lost wounds") if "bearer" in ref.models else about(ref, "wounded")


@predicate("(wholly )?within <=your|your opponent's> deployment zone")
def _zone(draft: Draft, ref: UnitRef, whose: str) -> str:
    return about(ref, "home-zone" if (whose == "your") != (ref.side == "enemy") else "enemy-zone")


@predicate(
    "(an? )?<keys>( (unit|model))?(?! range)", "has the <keys> keywords?", "contains (an?|any) <keys>( models?)?"
)
def _is(draft: Draft, ref: UnitRef, keys: str) -> str:
    return about(ref, keywords(keys))


@predicate("(contains|containing|has) <n> or <=more|fewer> models")
def _size(draft: Draft, ref: UnitRef, count: str, way: str) -> str:
    return about(ref, f"{count}+ models" if way == "more" else f"1-{count} models")


@predicate("the closest( eligible)?( enemy)? (target|unit)")
def _closest(draft: Draft, ref: UnitRef) -> str:
    return "closest" if draft.scope.attack == "taken" and ref.side == "own" else _enemy_only(ref, "closest")


@predicate("within half range")
def _half_range(draft: Draft, ref: UnitRef) -> str:
    return _enemy_only(ref, "half-range")


@predicate(
    "<=within|more than> <n>\"( away)?( (of|from) (it|the bearer|(this|that|your|the bearer's) (model|unit)))?(?! of)"
)
def _distance(draft: Draft, ref: UnitRef, way: str, inches: str) -> str:
    if int(inches) not in DISTANCES:
        raise CannotParse(f"no switch says {inches}″")
    return _enemy_only(ref, f"{'within' if way == 'within' else 'beyond'} {inches}")


@predicate(
    '(wholly )?within <=\\d{1,2}"|engagement range> of (an?|any) <=other |>(friendly '
    "|(?=[^.,]{1,80} from your army))<keys> (units?|models?)( from your army)?"
)
def _near(draft: Draft, ref: UnitRef, reach: str, other: str, keys: str) -> str:
    near = "engaged with" if reach[0] == "e" else f"within {reach[:-1]}″ of"
    name = keywords(keys).replace("+", " ").replace("/", " & ")
    switch = draft.switch(f"{'Enemy' if ref.side == 'enemy' else 'Unit'} {near} {name}")
    # A unit is always within reach of itself.
    return switch if other or ref.side == "enemy" else f"{switch} or if {keywords(keys)}"


_COPULA = "(?:(?:is|are) )?(?:also )?(?:an? (?:enemy )?unit (?:that is )?)?"
SLOTS["predicate"] = f"{_COPULA}(not )?({any_of(predicate.meanings)})"
SLOTS["state"] = "<~predicate>(,? (or|and|and/or) (that )?<~predicate>){0,2}"


def opposite(condition: str) -> Conditions:
    """Negates a condition. "Not within" becomes "beyond", since an unset distance is neither."""
    return tuple(re.sub(r"^not within (?=\d)", "beyond ", fact) for fact in negated(condition))


def conditions_of(draft: Draft, ref: UnitRef, text: str) -> Conditions:
    """Reads a `<state>`."""
    found: list[Conditions] = []
    joints, place = set(), 0
    while place < len(text):
        lead = re.compile(f"(?:,? (or|and/or|and) (?:that )?)?{_COPULA}(not )?").match(text, place)
        if not lead or not (match := predicate.longest(text, lead.end())):
            raise CannotParse("one of its conditions is not a stock one")
        condition = match[1](draft, ref, *match[0].groups())
        found.append(opposite(condition) if lead[2] else (condition,))
        joints.update([lead[1] == "and"] if lead[1] else [])
        place = match[0].end()
    flat = tuple(condition for each in found for condition in each)
    if len(joints) > 1:
        raise CannotParse("it mixes “and” with “or”")
    return (" or ".join(flat),) if joints == {False} else flat


def excluded(ref: UnitRef, text: str | None) -> Conditions:
    return tuple(about(ref, each) for each in keyword_conditions(text or ""))
