"""Reads sentences from left to right, one stock phrase at a time. Every word must belong to a phrase."""

import re

from webapp.rule_parser import asides, grants, menus, mortals  # noqa: F401 (they register their phrases)
from webapp.rule_parser.draft import Draft, negated
from webapp.rule_parser.grammar import Unread, clause, compiled, holds

_JOINT = re.compile(r"(?:[,;:‹›]| |(?:and|but|then|in addition|also)\b(?!/))*")
_STOP = re.compile(r"\.›?(?: |$)|$")
_BEST_APPLIES = ("re-roll", "feel no pain", "invuln", "sustained hits", "critical")


def _family(change: str) -> str:
    """The same for a change and a stronger or weaker one of its kind."""
    return re.sub(r"[+-]?\d*D?\d\S*|successful|s\b| ", "", change)


@clause("as well")
def _as_well(draft: Draft) -> None:
    if not draft.acted:
        raise Unread("it adds to nothing")


@clause("instead")
def _instead(draft: Draft) -> None:
    if not draft.trailing or len(draft.groups) < 2 or draft.replacing or draft.latest == len(draft.lines):
        raise Unread("it is unclear what its “instead” replaces")
    draft.replacing = True


@clause("or,?(?= [^.]{1,200} instead)")
def _or_instead(draft: Draft) -> None:
    """The change after it begins a run of its own."""
    if not draft.acted:
        raise Unread("it is unclear what its “instead” replaces")
    draft.acted = False


def _replace(draft: Draft) -> None:
    """The last run of changes takes the place of the like changes in the run before, where its conditions hold."""
    draft.replacing = False
    start, end = draft.groups[-2:]
    new = draft.lines[end:]
    families = {_family(line.change) for line in new}
    like = [place for place in range(start, end) if _family(draft.lines[place].change) in families]
    for place in like or range(start, end):
        old = draft.lines[place]
        extra = [each for each in new[0].conditions if each not in old.conditions]
        if not extra or (len(extra) > 1 and any(" or " in each for each in extra)):
            raise Unread("it is unclear what its “instead” replaces")
        targets = [each[8:] for each in (*old.conditions, *extra) if re.match("against [A-Z]", each)]
        if len(targets) > 1 and targets[0] not in targets[-1] and "Titanic" not in targets[-1]:
            raise Unread("it is unclear whether its second target must also be its first")
        if not (like and any(word in old.change for word in _BEST_APPLIES)):
            unless = negated(extra[0]) if len(extra) == 1 else (" or ".join(negated(" or ".join(extra))),)
            draft.narrow(place, place + 1, unless)


def _open(draft: Draft, sentence: str) -> None:
    draft.scope, draft.acted = draft.gate, False
    follows = draft.earlier and set(draft.gate.conditions) <= set(draft.earlier.conditions)
    if draft.earlier and follows and holds("instead|as well", sentence) and not holds("each time", sentence):
        if holds("instead", sentence) and any("below" not in each for each in draft.earlier.provisos):
            raise Unread("it is unclear whether the first condition still holds")
        draft.scope = draft.earlier._replace(provisos=draft.gate.provisos)
    elif draft.earlier and draft.kind == "stratagem":
        draft.change_scope(span=draft.earlier.span)


def read_sentences(draft: Draft, text: str) -> None:
    place, number = 0, 0
    while place < len(text):
        number += 1
        _open(draft, text[place:].partition(". ")[0])
        place = _read_sentence(draft, text, place, number)
    mortals.with_bonus(draft)
    if draft.owed:
        raise Unread("it announces a limit, a roll, a status or a choice and does not go on to use it")


def _read_sentence(draft: Draft, text: str, place: int, number: int) -> int:
    """Gives the place where the next sentence begins."""
    changed, statuses = False, len(draft.statuses)
    while not (stop := _STOP.match(text, place)):
        start = place + (text[place] == " ")
        found = clause.longest(text, start)
        if not found:
            joint = _JOINT.match(text, place)
            start = joint.end() if joint else place
            if ":" in text[place:start] and not draft.acted and not draft.pool:
                draft.gate = draft.scope
            if _STOP.match(text, start):
                place = start
                continue
            changed, found = False, clause.longest(text, start)
        if draft.menu and text[start - 2] in ".:" and (label := compiled("<label>:").match(text, start)):
            menus.heading(draft, label[1])
            place = label.end()
            continue
        if not found:
            raise Unread(f"sentence {number} has a clause that is not a stock one", text[start:])
        draft.trailing, before = changed, (len(draft.lines), len(draft.asides))
        if draft.replacing and not changed:
            _replace(draft)
        found[1](draft, *found[0].groups())
        changed &= found[1] is not _or_instead
        if before != (len(draft.lines), len(draft.asides)):
            changed, draft.latest = True, before[0]
        place = found[0].end()
    if draft.replacing:
        _replace(draft)
    if len(draft.statuses) > statuses:
        draft.gate = draft.scope._replace(provisos=())
    elif not changed and draft.scope != draft.gate and (not draft.acted or draft.scope != draft.earlier):
        raise Unread(f"sentence {number} ends in a condition that governs nothing")
    return stop.end()
