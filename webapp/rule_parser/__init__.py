"""Reads the game's stock sentences into the rule notation (docs/wording-reader.md)."""

from typing import Any

from webapp.catalogue.wording import RuleWording, digest
from webapp.rule_parser import frames
from webapp.rule_parser.draft import Draft
from webapp.rule_parser.entries import fields_of
from webapp.rule_parser.grammar import Unread
from webapp.rule_parser.sentences import read_sentences
from webapp.rule_parser.tidying import tidy
from webapp.rules.book import PHASES, Rule, RuleEntry

MAX_WORDING = 1500
"""Characters."""


def _read(worded: RuleWording, known_keywords: frozenset[str]) -> dict[str, Any]:
    if len(worded.text) > MAX_WORDING:
        raise Unread(f"it is longer than {MAX_WORDING:,} characters")
    draft, text = Draft(worded.kind), tidy(worded.text, known_keywords)
    if worded.kind == "stratagem":
        text = frames.stratagem(draft, text)
    elif worded.kind == "enhancement":
        text = frames.enhancement(draft, text)
    read_sentences(draft, text)
    return fields_of(draft)


def read_wording(worded: RuleWording, known_keywords: frozenset[str]) -> RuleEntry:
    """All or nothing: what cannot be read in whole is `not_modelled`, with a reason. `known_keywords` are slugs."""
    phases = [phase for phase in worded.phases if phase in PHASES]
    known = {
        "kind": worded.kind,
        "cp": max(0, min(9, worded.cp)),
        "phase": ", ".join(phases) if len(phases) < 4 else "any",
        "digest": digest(worded.text),
    }
    try:
        entry = RuleEntry.model_validate({**known, **_read(worded, known_keywords), "automatic": True})
        Rule("", worded.group, worded.name, entry).check()
    except Unread as error:
        reason = error.args[0]
    except ValueError:
        reason = "the notation cannot say it"
    else:
        return entry
    return RuleEntry.model_validate({**known, "not_modelled": f"Its wording was not read: {reason}"})
