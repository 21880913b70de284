"""The fixed parts around a rule's sentences: a stratagem's WHEN and TARGET, and an enhancement's bearer."""

import re

from webapp.rule_parser.draft import Draft, UnitRef
from webapp.rule_parser.grammar import CannotParse, compiled, has_word
from webapp.rule_parser.noun_phrases import OWN, keyword_conditions
from webapp.rule_parser.timing import phases_in
from webapp.rule_parser.triggers import line_conditions, needs_of

_PARTS = re.compile(r"each time: (.*?)\.? target: (.*?)\.? effect: (.*)")


def _target(draft: Draft, when: str, text: str) -> None:
    text = re.sub("^(?:up to (?:two|three)|any) ", "one ", text)
    text = re.sub("^(one (?:friendly )?)(?:un)?engaged |(?<=») attached(?= unit)", r"\1", text)
    text = re.sub("^(that (?:«[^»]+» )+)model's unit", r"\1unit", text)
    found = compiled("<noun>").match(text)
    if not found or not re.match("one |that ", text) or has_word("enemy|with this ability", found[1]):
        raise CannotParse("its target is not one friendly unit")
    noun, rest = found[1], text[found.end() :]
    if (excluded := compiled(".{0,300}?<except>$").match(rest)) and not has_word("enemy|friendly", rest):
        noun, rest = noun + excluded[1], rest.removesuffix(excluded[1])
    # What else the target must satisfy, but for the stock triggers, is taken as met by switching the stratagem on.
    plain = not rest or re.match(",? (?:that|within|wholly|on the|in|which|affected by|engaged)\\b", rest)
    if not plain or re.search(
        r"‹|\. |\b(?:and|or) (?:up to|one(?! or)|two|an?) |(?:with|has) the .{1,40} ability|keyword", rest
    ):
        raise CannotParse("its target is more than one friendly unit with keywords")
    if noun.startswith("that "):
        wanted = keyword_conditions(noun)
        named = [each[0] for each in compiled("<~noun>").finditer(when) if has_word("friendly|from your army", each[0])]
        if len(named) == 1 and set(re.findall("«[^»]+»", noun)) <= set(re.findall("«[^»]+»", named[0])):
            noun = named[0]
        elif not wanted or "‹" in when:
            raise CannotParse("it is unclear which unit it targets")
    draft.who = ", ".join(keyword_conditions(noun))
    draft.that = OWN._replace(models=("this model",)) if has_word("model", noun.partition("‹")[0]) else OWN
    if (has_word("enemy unit", when) or has_word("that enemy unit", rest)) and not has_word("targets", when):
        draft.enemy = UnitRef("enemy", marked=True) if not re.search("enemy «|enemy unit ‹", when + rest) else None


def stratagem(draft: Draft, text: str) -> str:
    """Gives the sentences that are left to read."""
    found = _PARTS.fullmatch(text)
    if not found:
        raise CannotParse("it lacks a WHEN, a TARGET or an EFFECT")
    when, target, effect = found.groups()
    draft.phases = phases_in(when) or ("any",)
    _target(draft, when, target)
    if when.startswith("your opponent's charge phase") and "overwatch" not in effect and "shoot" not in effect:
        draft.base_scope = draft.base_scope._replace(conditions=("melee",))
    preamble = f"{when}. {target}"
    draft.needs = needs_of(preamble, draft.phases)
    if re.search(r"(not eligible to|cannot) declare a charge", effect) and not has_word("if|disembark", effect):
        draft.needs += ("if not charged",)
    conditions = (*draft.base_scope.conditions, *line_conditions(preamble, draft.phases))
    draft.base_scope = draft.base_scope._replace(conditions=conditions)
    if after := re.search(r"\bhas (shot|fought)\b", when):
        draft.base_scope = draft.base_scope._replace(after="untracked" if has_word("enemy", when) else after[1])
    return re.sub(r"\.? restrictions?: ", ". ", effect)


def enhancement(draft: Draft, text: str) -> str:
    found = compiled("<keys>( <=models?|units?>)?<except>? only<except>?").match(text)
    if not found:
        return text
    draft.bearer = ", ".join(keyword_conditions(found[1] + (found[3] or found[4] or "")))
    # An enhancement for plain vehicles comes with a rule that lets them bear one.
    plain = has_word("vehicle", found[1]) and not has_word("character|officer", found[1])
    draft.upgrade = plain or (found[2] or "").startswith("unit") or (not found[2] and has_word("squad", found[1]))
    return text[found.end() :].lstrip(". ")
