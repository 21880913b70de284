"""Parses the game's standard rule sentences into our notation.

A sentence is read from left to right, taking the longest phrase at each place, and every word must belong to a phrase.
A rule's name is never looked at. Each repeat in a pattern is bounded.

A stratagem's stock triggers become its `needs`, and whatever else its target must satisfy is taken as met. The marks
and states of a few army rules are known, and wording that depends on another is not read. Timing is picked out even
where the rest is not read; of several durations the first is taken.

To add a phrase, write a function under `@clause("pattern")`, raise `CannotParse` wherever its meaning is in doubt, test
it on a sentence of your own, and run tests/rule_parser/test_against_book.py.
"""

from typing import Any

from webapp.catalogue.wording import RuleWording, digest
from webapp.rule_parser import preamble
from webapp.rule_parser.draft import Draft
from webapp.rule_parser.entries import fields_of
from webapp.rule_parser.grammar import CannotParse
from webapp.rule_parser.normalising import normalise
from webapp.rule_parser.sentences import read_sentences
from webapp.rule_parser.usage import usage_fields
from webapp.rules.book import PHASES, Rule, RuleEntry

MAX_WORDING = 1500
"""Characters."""


def _read(wording: RuleWording, known_keywords: frozenset[str]) -> dict[str, Any]:
    if len(wording.text) > MAX_WORDING:
        raise CannotParse(f"it is longer than {MAX_WORDING:,} characters")
    draft, text = Draft(wording.kind), normalise(wording.text, known_keywords)
    if wording.kind == "stratagem":
        text = preamble.stratagem(draft, text)
    elif wording.kind == "enhancement":
        text = preamble.enhancement(draft, text)
    read_sentences(draft, text)
    return fields_of(draft)


def read_wording(wording: RuleWording, known_keywords: frozenset[str]) -> RuleEntry:
    """All or nothing: what cannot be read in whole is `not_modelled`, with a reason. `known_keywords` are slugs."""
    phases = [phase for phase in wording.phases if phase in PHASES]
    known = {
        "kind": wording.kind,
        "cp": max(0, min(9, wording.cp)),
        "phase": ", ".join(phases) if len(phases) < 4 else "any",
        "digest": digest(wording.text),
    }
    entry = _entry(wording, known, known_keywords)
    usage = usage_fields(Rule("", wording.group, wording.name, entry), wording.text[:MAX_WORDING])
    return entry.model_copy(update=usage)


def _entry(wording: RuleWording, known: dict[str, Any], known_keywords: frozenset[str]) -> RuleEntry:
    try:
        entry = RuleEntry.model_validate({**known, **_read(wording, known_keywords), "automatic": True})
        Rule("", wording.group, wording.name, entry).check()
    except CannotParse as error:
        reason = error.args[0]
    except ValueError:
        reason = "the notation cannot say it"
    else:
        return entry
    return RuleEntry.model_validate({**known, "not_modelled": f"Its wording was not read: {reason}"})
