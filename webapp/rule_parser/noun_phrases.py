"""Noun phrases: which units and models some words mean."""

import re
from itertools import product

from webapp.rule_parser.draft import Conditions, Draft, UnitRef
from webapp.rule_parser.grammar import CannotParse, compiled, has_word
from webapp.rule_parser.normalising import titled

OWN = UnitRef("own")
ENEMY = UnitRef("enemy")
_MOST_CHOICES = 24


def keywords(text: str) -> str:
    """A list of keywords in the notation. A slash binds more tightly than a space, unless a keyword repeats."""
    words = re.findall("«([^»]+)»", text)
    shape, names, choices = re.sub("«[^»]+»", "K", text), iter(map(titled, words)), []
    for run in re.findall("K(?:[ /]K)*", shape):
        taken = [[next(names) for _ in part.split("/")] for part in run.split()]
        flat = [name for part in taken for name in part]
        if len(set(flat)) < len(flat):
            rest = iter(flat)
            choices += ["+".join(next(rest) for _ in part.split()) for part in run.split("/")]
        else:
            choices += map("+".join, product(*taken))
    if len(choices) > _MOST_CHOICES:
        raise CannotParse("it lists too many keywords")
    return "/".join(choices)


def keyword_conditions(text: str) -> Conditions:
    """The keywords that a noun phrase asks for, and those that it excludes."""
    excluded = " or ".join(re.findall("‹excluding ([^›]*)›", text))
    wanted = keywords(re.sub("‹[^›]*›", "", text))
    return tuple(filter(None, (wanted, excluded and f"not {keywords(excluded)}")))


def of_models(text: str) -> Conditions:
    return tuple(
        f"not models {each[4:]}" if each.startswith("not ") else f"models {each}" for each in keyword_conditions(text)
    )


def of_enemy(text: str) -> Conditions:
    adjectives = {"battle-shocked": "against battle-shocked", "visible": "not indirect"}
    said = (condition for word, condition in adjectives.items() if has_word(word, text))
    return (*(f"against {each}" for each in keyword_conditions(text)), *said)


def friends(text: str) -> UnitRef:
    if has_word("with this ability", text):
        raise CannotParse("it does not say which units have the ability")
    conditions = ("not own unit",) if has_word("other", text) else ()
    models = of_models(text) if has_word("models?", re.sub("‹[^›]*›", "", text)) else ()
    units = re.sub("‹[^›]* models›", "", text) if models else text
    return UnitRef("friend", ", ".join(keyword_conditions(units)), conditions, models)


def _with_keywords(draft: Draft, text: str) -> UnitRef | None:
    """What "that Vehicle unit" means: the last unit that was named with that keyword."""
    keyword = re.split("[+/]", keywords(text))[-1]
    if draft.friend and keyword in draft.friend.who:
        return draft.friend
    if draft.that and draft.that.side == "own" and keyword in " ".join(draft.that.models):
        return draft.that
    if keyword in draft.who:
        return OWN._replace(models=of_models(text) if has_word("models?", text) else ())
    enemy = draft.scope.target or draft.enemy
    return enemy if enemy and keyword in " ".join((*enemy.conditions, *draft.scope.conditions)) else None


def _antecedent(draft: Draft, text: str) -> UnitRef:
    if has_word("enemy", text):
        found = draft.scope.target or draft.enemy
    elif has_word("friendly", text):
        found = draft.friend
    else:
        found = _with_keywords(draft, text) if "«" in text else draft.that
    if not found:
        raise CannotParse("it points back at a unit that it has not named")
    return found


def _noun(draft: Draft, text: str) -> UnitRef:
    bare = re.sub(",? ‹[^›]*›|^(?:one|either) of ", "", text)
    if has_word("battle-shocked", bare) and not has_word("enemy", bare):
        raise CannotParse("it picks out units in a way that is not a stock one")
    if bare in ("the bearer", "this model", "your model") or re.fullmatch(
        "(?:this|your) (?:«[^»]+» ?)+(?:model)?", bare
    ):
        return UnitRef("own", models=("bearer" if draft.kind in ("enhancement", "wargear") else "this model",))
    if re.match("this |your ", bare):
        if "«" in bare and keywords(bare).split("+")[-1] not in draft.who:
            raise CannotParse("it names a unit other than its target")
        return OWN
    if bare in ("it", "they") or re.match("that |those |such a |the selected ", bare):
        found = _antecedent(draft, bare)
        return found._replace(models=()) if has_word("units?", bare) else found
    if re.fullmatch("(?:its|their) unit", bare):
        return _antecedent(draft, bare)._replace(models=())
    if has_word("attacking|target", bare):
        return ENEMY
    if has_word("enemy", bare):
        return UnitRef("enemy", conditions=of_enemy(text))
    if has_word("friendly|from your army", bare) or ("«" in bare and draft.kind in ("army", "detachment")):
        return friends(text)
    raise CannotParse("it does not say whose units it means")


def parse_ref(draft: Draft, text: str) -> UnitRef:
    """Parses a `<ref>`, which then becomes what "that unit" means."""
    inner = compiled("<noun> in <ref>").fullmatch(text)
    if inner and has_word("models?", inner[1]):
        excluded = re.search(" ‹excluding [^›]* models›$", inner[2])
        unit = parse_ref(draft, inner[2].removesuffix(excluded[0]) if excluded else inner[2])
        models = of_models(inner[1] + (excluded[0] if excluded else ""))
        if has_word("other", inner[1]) and unit.side == "own":
            models = (*models, "not this model")
        elif has_word("other|this|that|one", inner[1]) or (models and unit.side == "enemy"):
            raise CannotParse("it picks out models in a way that is not a stock one")
        return unit._replace(models=(*(each for each in unit.models if each.startswith("not ")), *models))
    if inner:
        raise CannotParse("it puts one unit inside another")
    owner, unit_of, rest = text.partition("'s unit")
    found = _noun(draft, owner)
    if unit_of:
        found = found._replace(models=())
    if rest or (found.side == "own" and "‹" in text):
        found = found._replace(models=(*found.models, *of_models(text[text.index("‹") :])))
    if found.side == "friend":
        draft.friend = found
    if found.side != "own" or not found.models or not draft.that or text == "the bearer's":
        draft.that = found
    return found


def subject(draft: Draft, text: str) -> UnitRef:
    """As `parse_ref`, where "it" is the model or unit that the sentence began with."""
    if some := re.fullmatch("(.+?)'s («.+» models?)'s", text):
        return parse_ref(draft, f"{some[2]} in {some[1]}")
    if text in ("it", "its") and draft.scope.ref:
        return draft.scope.ref
    return parse_ref(draft, "it" if text in ("its", "their") else text.removesuffix("'s"))
