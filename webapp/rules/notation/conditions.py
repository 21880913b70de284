"""The conditions of the notation: how each is written, and how it reads on the page.

Zones are from the unit's own side, and melee is within every distance. A defender is also in `cover` when a rule gives
all its models cover or, in 11th, Stealth. `weapon with` counts abilities that other rules give, and takes Pistol and
Close-quarters as one. `one model` holds only for the unit's own attacks. A condition that only one rule cares about
should be an option of that rule, which may have no lines of its own and be named by `with`.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from webapp.rules.names import listed, rule_slug, slug, with_article
from webapp.rules.notation.effects import About, Fact, Keywords
from webapp.rules.notation.states import DISTANCES, STATES

NAME = r"[A-Z0-9À-Þ'’‘][^:,]*"
_NUMBERS = r"(\d{1,3}(?:\+|-\d{1,3})?)"
_DISTANCE = "|".join(map(str, DISTANCES))


class ConditionForm(NamedTuple):
    example: str
    pattern: str
    build: Callable[..., Fact]


def parse_keywords(text: str) -> Keywords:
    return tuple(frozenset(map(slug, choice.split("+"))) for choice in text.split("/"))


def _either(text: str) -> str:
    return listed(re.sub(r"\+(?=\w)", " ", text).split("/"), "or")


def _names(text: str) -> tuple[str, ...]:
    return tuple(map(rule_slug, text.split("/")))


def _ranged(about: About, name: str, words: str, numbers: str, names: tuple[str, ...] = ()) -> Fact:
    low, _, high = numbers.rstrip("+").partition("-")
    return Fact(about, name, words, names, low=int(low), high=999 if "+" in numbers else int(high or low))


def _faces(numbers: str) -> str:
    low, _, high = numbers.partition("-")
    return low if low == high else numbers


def _fixed(example: str, about: About, words: str) -> ConditionForm:
    return ConditionForm(example, example, lambda: Fact(about, slug(example), words))


def _test(kind: str, penalty: str | None, rule: str | None, result: str) -> Fact:
    test = f"a {kind.capitalize()} test{f' at {penalty}' if penalty else ''}{f' for {rule}' if rule else ''}"
    verb = "fails" if result == "failed" else "passes"
    return Fact(About.UNIT, "test", f"{verb} {test}", (kind, result, rule_slug(rule or "")), low=int(penalty or 0))


_STATE_WORDS = {
    "charged": "charged this turn",
    "was-charged": "was charged this turn",
    "stationary": "remained stationary",
    "advanced": "advanced this turn",
    "fell-back": "fell back this turn",
    "disembarked": "disembarked this turn",
    "arrived": "was set up this turn",
    "cover": "has cover",
    "synapse-range": "is in Synapse range",
    "warlord": "holds the Warlord",
    "battle-shocked": "is Battle-shocked",
}


def _state(name: str) -> Fact:
    label = STATES[name]
    return Fact(About.UNIT, "state", _STATE_WORDS.get(name, f"is {label[0].lower()}{label[1:]}"), (name,))


UNIT_FORMS = (
    ConditionForm("on-objective", f"({'|'.join(STATES)})", _state),
    _fixed("below-starting", About.UNIT, "is below its starting strength"),
    _fixed("below-half", About.UNIT, "is below half-strength"),
    _fixed("half-or-below", About.UNIT, "is at or below half-strength"),
    _fixed("damaged", About.UNIT, "is in its Damaged bracket"),
    _fixed("wounded", About.UNIT, "has lost wounds"),
    _fixed("attached", About.UNIT, "is an attached unit"),
    _fixed("leading", About.UNIT, "is led by this rule’s model"),
    ConditionForm("10+ models", f"{_NUMBERS} models", lambda n: _ranged(About.UNIT, "models", f"has {n} models", n)),
    ConditionForm(
        "toughness 5+",
        f"(toughness|wounds|save|leadership) {_NUMBERS}",
        lambda stat, n: _ranged(About.UNIT, stat, f"has {stat.capitalize()} {n}", n),
    ),
    ConditionForm(
        "leadership failed", rf"(leadership|battle-shock)(?: at ([+-]\d))?(?: for ({NAME}))? (passed|failed)", _test
    ),
    ConditionForm(
        "contains Gretchin",
        f"contains ({NAME})",
        lambda names: Fact(About.UNIT, "contains", f"contains {_either(names)} models", _names(names)),
    ),
    ConditionForm(
        "has Deep Strike",
        f"has ({NAME})",
        lambda names: Fact(About.UNIT, "has", f"has {_either(names)}", _names(names)),
    ),
    ConditionForm(
        "Monster/Vehicle",
        f"({NAME})",
        lambda text: Fact(
            About.UNIT, "keywords", f"is {with_article(_either(text))} unit", keywords=parse_keywords(text)
        ),
    ),
)
"""What may follow `if` (the rule's own unit) or `against` (the enemy unit)."""

FORMS = (
    _fixed("melee", About.MATCHUP, "in melee"),
    _fixed("ranged", About.MATCHUP, "when shooting"),
    ConditionForm(
        "half-range",
        "(half-range|closest|overwatch|indirect|target-engaged)",
        lambda name: Fact(About.MATCHUP, "circumstance", _CIRCUMSTANCE_WORDS[name], (name,)),
    ),
    ConditionForm(
        "within 12",
        f"(within|beyond) ({_DISTANCE})",
        lambda side, inches: Fact(About.MATCHUP, "circumstance", f"{side} {inches}″", (f"{side}-{inches}",)),
    ),
    ConditionForm(
        "with Oath of Moment",
        f"with ({NAME})",
        lambda names: Fact(About.MATCHUP, "rule", f"with {_either(names)}", _names(names)),
    ),
    _fixed("own unit", About.MATCHUP, "for the rule’s own unit"),
    ConditionForm(
        "on roll 4+", f"on roll {_NUMBERS}", lambda n: _ranged(About.MATCHUP, "roll", f"on a {_faces(n)}", n)
    ),
    ConditionForm(
        "this model",
        "(this model|bearer)",
        lambda who: Fact(About.MODEL, "source", f"for {who.replace('be', 'the be')}"),
    ),
    _fixed("own models", About.MODEL, "for this datasheet’s models"),
    _fixed("one model", About.MODEL, "for one model"),
    _fixed("bodyguard", About.MODEL, "for bodyguard models"),
    ConditionForm(
        "models Character",
        f"models ({NAME})",
        lambda text: Fact(About.MODEL, "keywords", f"for {_either(text)} models", keywords=parse_keywords(text)),
    ),
    ConditionForm(
        "carrying 2 Macro-scalpel",
        f"carrying (?:(\\d) )?({NAME})",
        lambda n, names: Fact(
            About.MODEL,
            "carrying",
            f"for models with {n + ' ' if n else ''}{_either(names)}",
            _names(names),
            low=int(n or 1),
        ),
    ),
    ConditionForm(
        "weapon with Torrent/Blast",
        f"weapon with ({NAME})",
        lambda names: Fact(About.WEAPON, "ability", f"with {_either(names)} weapons", _names(names)),
    ),
    ConditionForm(
        "weapon Bolt rifle",
        f"weapon ({NAME})",
        lambda names: Fact(About.WEAPON, "name", f"with {_either(names)}", _names(names)),
    ),
    ConditionForm(
        "weapon named bolt",
        "weapon named ([^:,]+)",
        lambda names: Fact(About.WEAPON, "named", f"with any {_either(names)} weapon", _names(names)),
    ),
    _fixed("firing deck", About.WEAPON, "with passengers’ weapons"),
    _fixed("one copy", About.WEAPON, "for one such weapon on a model"),
    ConditionForm("psychic", "psychic", lambda: Fact(About.WEAPON, "ability", "with Psychic attacks", ("psychic",))),
    ConditionForm(
        "strength > toughness",
        "strength (>|>=|<|<=|=) toughness",
        lambda sign: Fact(About.ATTACK, "compare", f"when Strength is {_SIGNS[sign]} Toughness", (sign,)),
    ),
    ConditionForm(
        "damage 1",
        f"(strength|damage|ap) {_NUMBERS}",
        lambda stat, n: _ranged(
            About.ATTACK, stat, f"for attacks with {'AP' if stat == 'ap' else stat.capitalize()} {n}", n
        ),
    ),
    ConditionForm(
        "unmodified damage 1",
        f"unmodified damage {_NUMBERS}",
        lambda n: _ranged(About.ATTACK, "unmodified-damage", f"for attacks with unmodified Damage {n}", n),
    ),
    _fixed("mortal", About.ATTACK, "against mortal wounds"),
    _fixed("on critical hit", About.ATTACK, "on a critical hit"),
    _fixed("on critical wound", About.ATTACK, "on a critical wound"),
    _fixed("on hit", About.MOMENT, "on each hit"),
    _fixed("on wound", About.MOMENT, "on each wound"),
    _fixed("after attacking", About.MOMENT, "after its attacks"),
    _fixed("after hitting", About.MOMENT, "after it scores a hit"),
)

_CIRCUMSTANCE_WORDS: dict[str, str] = {
    "half-range": "within half range",
    "closest": "against the closest eligible target",
    "overwatch": "in Overwatch",
    "indirect": "against an unseen target",
    "target-engaged": "against a target engaged with another unit",
}
_SIGNS: dict[str, str] = {">": "above", ">=": "at least", "<": "below", "<=": "at most", "=": "equal to"}

EXAMPLES = (
    "incoming",
    "allocated",
    *(form.example for form in FORMS),
    *(f"{subject} {form.example}" for subject in ("if", "against") for form in UNIT_FORMS),
    *(f"{subject} {state}" for subject in ("if", "against") for state in STATES),
)


def _match(forms: tuple[ConditionForm, ...], text: str) -> Fact | None:
    for form in forms:
        if found := re.fullmatch(form.pattern, text):
            fact = form.build(*found.groups())
            return fact._replace(plain=fact.words)
    return None


def parse_fact(text: str, subject: str = "") -> tuple[Fact | None, str]:
    """Reads one fact. `subject` is the `if` or `against` that an earlier alternative began with."""
    found = re.fullmatch("(not )?(?:(if|against) )?(not )?(.*)", text, re.DOTALL)
    assert found
    negated, rest = bool(found[1]) != bool(found[3]), found[4]
    if not found[2] and (fact := _match(FORMS, rest)):
        words = f"except {fact.words}".replace("except beyond", "within") if negated else fact.words
        return fact._replace(negated=negated, words=words), ""
    subject = found[2] or subject
    if not subject or not (fact := _match(UNIT_FORMS, rest)):
        return None, subject
    who, about = ("the unit", About.UNIT) if subject == "if" else ("the enemy", About.ENEMY)
    words = f"{'unless' if negated else 'if'} {who} {fact.words}"
    return fact._replace(about=about, negated=negated, words=words), subject
