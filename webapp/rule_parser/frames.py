"""The fixed parts around a rule's sentences: a stratagem's WHEN and TARGET, and an enhancement's bearer."""

import re

from webapp.rule_parser.draft import Draft, Party
from webapp.rule_parser.grammar import Unread, compiled, holds
from webapp.rule_parser.parties import OWN, limits
from webapp.rule_parser.timing import phases_in

_PARTS = re.compile(r"each time: (.*?)\.? target: (.*?)\.? effect: (.*)")


def _target(draft: Draft, when: str, text: str) -> None:
    text = re.sub("^(?:up to (?:two|three)|any) ", "one ", text)
    text = re.sub("^(one (?:friendly )?)(?:un)?engaged |(?<=») attached(?= unit)", r"\1", text)
    text = re.sub("^(that (?:«[^»]+» )+)model's unit", r"\1unit", text)
    found = compiled("<noun>").match(text)
    if not found or not re.match("one |that ", text) or holds("enemy|with this ability", found[1]):
        raise Unread("its target is not one friendly unit")
    noun, rest = found[1], text[found.end() :]
    if (excluded := compiled(".{0,300}?<except>$").match(rest)) and not holds("enemy|friendly", rest):
        noun, rest = noun + excluded[1], rest.removesuffix(excluded[1])
    # What else the target must satisfy is taken as met by switching the stratagem on.
    plain = not rest or re.match(",? (?:that|within|wholly|on the|in|which|affected by|engaged)\\b", rest)
    if not plain or re.search(
        r"‹|\. |\b(?:and|or) (?:up to|one(?! or)|two|an?) |(?:with|has) the .{1,40} ability|keyword", rest
    ):
        raise Unread("its target is more than one friendly unit with keywords")
    if noun.startswith("that "):
        wanted = limits(noun)
        named = [each[0] for each in compiled("<~noun>").finditer(when) if holds("friendly|from your army", each[0])]
        if len(named) == 1 and set(re.findall("«[^»]+»", noun)) <= set(re.findall("«[^»]+»", named[0])):
            noun = named[0]
        elif not wanted or "‹" in when:
            raise Unread("it is unclear which unit it targets")
    draft.who = ", ".join(limits(noun))
    draft.that = OWN._replace(models=("this model",)) if holds("model", noun.partition("‹")[0]) else OWN
    if (holds("enemy unit", when) or holds("that enemy unit", rest)) and not holds("targets", when):
        draft.enemy = Party("enemy", marked=True) if not re.search("enemy «|enemy unit ‹", when + rest) else None


def stratagem(draft: Draft, text: str) -> str:
    """Gives the sentences that are left to read."""
    found = _PARTS.fullmatch(text)
    if not found:
        raise Unread("it lacks a WHEN, a TARGET or an EFFECT")
    when, target, effect = found.groups()
    draft.phases = phases_in(when) or ("any",)
    _target(draft, when, target)
    if when.startswith("your opponent's charge phase") and "overwatch" not in effect and "shoot" not in effect:
        draft.gate = draft.gate._replace(conditions=("melee",))
    if after := re.search(r"\bhas (shot|fought)\b", when):
        draft.gate = draft.gate._replace(after="aside" if holds("enemy", when) else after[1])
    return re.sub(r"\.? restrictions?: ", ". ", effect)


def enhancement(draft: Draft, text: str) -> str:
    found = compiled("<keys>( <=models?|units?>)?<except>? only<except>?").match(text)
    if not found:
        return text
    draft.bearer = ", ".join(limits(found[1] + (found[3] or found[4] or "")))
    # An enhancement for plain vehicles comes with a rule that lets them bear one.
    plain = holds("vehicle", found[1]) and not holds("character|officer", found[1])
    draft.upgrade = plain or (found[2] or "").startswith("unit") or (not found[2] and holds("squad", found[1]))
    return text[found.end() :].lstrip(". ")
