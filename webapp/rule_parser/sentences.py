"""Reads sentences from left to right, one stock phrase at a time. Every word must belong to a phrase."""

import re

from webapp.rule_parser import choices, grants, mortal_wounds, non_attack  # noqa: F401 (they register their phrases)
from webapp.rule_parser.draft import Draft, negated
from webapp.rule_parser.grammar import CannotParse, clause, compiled, has_word

_SEPARATOR = re.compile(r"(?:[,;:‹›]| |(?:and|but|then|in addition|also)\b(?!/))*")
_STOP = re.compile(r"\.›?(?: |$)|$")
_BEST_APPLIES = ("re-roll", "feel no pain", "invuln", "sustained hits", "critical")


def _change_kind(change: str) -> str:
    """The same for a change and a stronger or weaker one of its kind."""
    return re.sub(r"[+-]?\d*D?\d\S*|successful|s\b| ", "", change)


@clause("as well")
def _as_well(draft: Draft) -> None:
    if not draft.has_change:
        raise CannotParse("it adds to nothing")


@clause("instead")
def _instead(draft: Draft) -> None:
    if not draft.trailing or len(draft.groups) < 2 or draft.replacing or draft.latest == len(draft.lines):
        raise CannotParse("it is unclear what its “instead” replaces")
    draft.replacing = True


@clause("or,?(?= [^.]{1,200} instead)")
def _or_instead(draft: Draft) -> None:
    """The change after it begins a new group."""
    if not draft.has_change:
        raise CannotParse("it is unclear what its “instead” replaces")
    draft.has_change = False


def _replace(draft: Draft) -> None:
    """Handles "instead": the last group of changes replaces its like in the group before, where its conditions hold."""
    draft.replacing = False
    start, end = draft.groups[-2:]
    new = draft.lines[end:]
    kinds = {_change_kind(line.change) for line in new}
    like = [place for place in range(start, end) if _change_kind(draft.lines[place].change) in kinds]
    for place in like or range(start, end):
        old = draft.lines[place]
        extra = [each for each in new[0].conditions if each not in old.conditions]
        if not extra or (len(extra) > 1 and any(" or " in each for each in extra)):
            raise CannotParse("it is unclear what its “instead” replaces")
        targets = [each[8:] for each in (*old.conditions, *extra) if re.match("against [A-Z]", each)]
        if len(targets) > 1 and targets[0] not in targets[-1] and "Titanic" not in targets[-1]:
            raise CannotParse("it is unclear whether its second target must also be its first")
        if not (like and any(word in old.change for word in _BEST_APPLIES)):
            unless = negated(extra[0]) if len(extra) == 1 else (" or ".join(negated(" or ".join(extra))),)
            draft.narrow(place, place + 1, unless)


def _open(draft: Draft, sentence: str) -> None:
    draft.scope, draft.has_change = draft.base_scope, False
    follows = draft.last_scope and set(draft.base_scope.conditions) <= set(draft.last_scope.conditions)
    if draft.last_scope and follows and has_word("instead|as well", sentence) and not has_word("each time", sentence):
        if has_word("instead", sentence) and any("below" not in each for each in draft.last_scope.if_conditions):
            raise CannotParse("it is unclear whether the first condition still holds")
        draft.scope = draft.last_scope._replace(if_conditions=draft.base_scope.if_conditions)
    elif draft.last_scope and draft.kind == "stratagem":
        draft.change_scope(duration=draft.last_scope.duration)


def read_sentences(draft: Draft, text: str) -> None:
    place, number = 0, 0
    while place < len(text):
        number += 1
        _open(draft, text[place:].partition(". ")[0])
        place = _read_sentence(draft, text, place, number)
    mortal_wounds.with_bonus(draft)
    if draft.pending:
        raise CannotParse("it announces a limit, a roll, a status or a choice and does not go on to use it")


def _read_sentence(draft: Draft, text: str, place: int, number: int) -> int:
    """Gives the place where the next sentence begins."""
    changed, statuses = False, len(draft.statuses)
    while not (stop := _STOP.match(text, place)):
        start = place + (text[place] == " ")
        found = clause.longest(text, start)
        if not found:
            joint = _SEPARATOR.match(text, place)
            start = joint.end() if joint else place
            if ":" in text[place:start] and not draft.has_change and not draft.dice_roll:
                draft.base_scope = draft.scope
            if _STOP.match(text, start):
                place = start
                continue
            changed, found = False, clause.longest(text, start)
        if draft.choice_scope and text[start - 2] in ".:" and (label := compiled("<label>:").match(text, start)):
            choices.heading(draft, label[1])
            place = label.end()
            continue
        if not found:
            raise CannotParse(f"sentence {number} has a clause that is not a stock one", text[start:])
        draft.trailing, before = changed, (len(draft.lines), len(draft.summaries))
        if draft.replacing and not changed:
            _replace(draft)
        found[1](draft, *found[0].groups())
        changed &= found[1] is not _or_instead
        if before != (len(draft.lines), len(draft.summaries)):
            changed, draft.latest = True, before[0]
        place = found[0].end()
    if draft.replacing:
        _replace(draft)
    if len(draft.statuses) > statuses:
        draft.base_scope = draft.scope._replace(if_conditions=())
    elif not changed and draft.scope != draft.base_scope and (not draft.has_change or draft.scope != draft.last_scope):
        raise CannotParse(f"sentence {number} ends in a condition that governs nothing")
    return stop.end()
