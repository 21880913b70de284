"""Reads a line of the rule notation, `conditions: changes`."""

import re
from collections.abc import Iterator
from functools import lru_cache

from webapp.rules.names import did_you_mean
from webapp.rules.notation import changes, conditions
from webapp.rules.notation.effects import About, Change, Condition, Effect, Fact

MAX_LINE = 600

_AFTER_HIT = {"wound", "strength", "ap", "damage"}
_AFTER_WOUND = {"ap", "damage"}
_PER_ATTACK = {"on-hit", "on-critical-hit", "on-wound", "on-critical-wound"}
_SINGLE = {"one-model", "one-copy"}
_GUARDS = {"feel-no-pain", "invuln", "ignores-invuln", "ignores-feel-no-pain", "mortals"}


class NotationError(ValueError):
    def __init__(self, line: str, column: int, problem: str) -> None:
        super().__init__(f"In “{line[:120]}”, at character {column + 1}: {problem}")
        self.column = column


def _parts(text: str, offset: int) -> Iterator[tuple[str, int]]:
    for found in re.finditer(r"[^,\s][^,]*", text):
        yield " ".join(found[0].split()), offset + found.start()


def _condition(line: str, text: str, column: int) -> Condition:
    facts, subject = [], ""
    for alternative in text.split(" or "):
        fact, subject = conditions.parse_fact(alternative, subject)
        if fact is None:
            hint = did_you_mean(alternative, conditions.EXAMPLES)
            raise NotationError(line, column, f"“{alternative}” is not a condition.{hint}")
        facts.append(fact)
    if any(fact.name in _SINGLE and (fact.negated or len(facts) > 1) for fact in facts):
        raise NotationError(line, column, "“one model” and “one copy” take neither “not” nor “or”.")
    if len(facts) > 1 and any(fact.about is About.MOMENT for fact in facts):
        raise NotationError(line, column, "a moment cannot be one of several alternatives.")
    return tuple(facts)


def _change(line: str, text: str, column: int) -> Change:
    try:
        change = changes.parse_change(text) or changes.parse_change(text.lower())
    except ValueError as error:
        raise NotationError(line, column, f"{error}{'' if str(error).endswith(('.', '?')) else '.'}") from None
    if change is None:
        raise NotationError(line, column, f"“{text}” is not an effect.{did_you_mean(text, changes.EXAMPLES)}")
    return change


def _too_late(fact: Fact, change: Change) -> bool:
    """Whether the change would have to be made before the fact can be known."""
    if change.role == "exchange":
        return False
    if fact.about is About.MOMENT:
        return change.verb != "mortals" or (fact.name.startswith("after") and change.stat == "instead")
    if fact.about in (About.WEAPON, About.ATTACK) and (change.role == "unit" or change.stat == "wounds"):
        return True
    if fact.name in ("roll", "test") and change.stat == "wounds":
        return True
    if fact.about is not About.ATTACK or change.verb in _GUARDS or change.stat.startswith(("save", "armour", "invuln")):
        return False
    if fact.name == "mortal":
        return True
    if fact.name == "on-critical-wound":
        return change.stat not in {*_AFTER_WOUND, "precision", "devastating-wounds"}
    if fact.name == "on-critical-hit":
        return change.stat not in {*_AFTER_HIT, "precision", "devastating-wounds", "anti", "twin-linked"}
    return change.stat in ("strength", "toughness") if fact.name in ("compare", "strength") else False


def _check(effect: Effect, line: str, column: int, change: Change) -> None:
    for fact in effect.facts:
        if _too_late(fact, change):
            raise NotationError(line, column, f"“{change.words}” cannot apply “{fact.words}”.")
    if effect.fact_names & _SINGLE and (change not in effect.attacking or change.verb == "mortals" or change.on_enemy):
        raise NotationError(line, column, "“one model” and “one copy” are only for the unit’s own attacks.")
    if "one-copy" in effect.fact_names and "name" not in effect.fact_names:
        raise NotationError(line, column, "“one copy” needs a weapon, as in “weapon Plasma rifle”.")
    if change.verb == "activates" and effect.conditions:
        raise NotationError(line, column, "“activates” takes no conditions.")
    if change.verb != "mortals":
        return
    if not effect.fact_names & _PER_ATTACK and (change.stat == "instead" or not (change.dice or change.bands)):
        raise NotationError(line, column, "this needs a moment, such as “on critical wound”.")
    if change.precise and effect.fact_names & _PER_ATTACK:
        raise NotationError(line, column, "an attack’s mortal wounds follow its own Precision.")
    if effect.incoming:
        raise NotationError(line, column, "mortal wounds to the attacker are not part of its odds.")


@lru_cache(maxsize=8192)
def parse_effect(line: str) -> Effect:
    if len(line) > MAX_LINE:
        raise NotationError(line, MAX_LINE, f"a line is limited to {MAX_LINE} characters.")
    head, colon, body = line.partition(":")
    if not colon:
        head, body = "", line
    qualifiers = list(_parts(head, 0))
    markers = {text for text, _ in qualifiers} & {"incoming", "allocated"}
    when = tuple(_condition(line, text, column) for text, column in qualifiers if text not in markers)
    made = [(_change(line, text, column), column) for text, column in _parts(body, len(head) + len(colon))]
    if not made:
        raise NotationError(line, len(line), "an effect is missing, such as “+1 to hit”.")
    effect = Effect(line, when, tuple(change for change, _ in made), bool(markers), "allocated" in markers)
    for change, column in made:
        _check(effect, line, column, change)
    return effect


@lru_cache(maxsize=8192)
def parse_who(text: str) -> tuple[Condition, ...]:
    """Reads who a rule is for, as in `Tyranids+Monster, not Titanic`."""
    return tuple(_condition(text, f"if {part}", column) for part, column in _parts(text, 0))


@lru_cache(maxsize=1024)
def parse_conditions(text: str) -> tuple[Condition, ...]:
    """Reads conditions that stand alone, as in `if charged, against not engaged`."""
    return tuple(_condition(text, part, column) for part, column in _parts(text, 0))
