"""Reads the game's stock sentences into the rule notation (docs/wording-reader.md)."""

from webapp.catalogue.wording import Worded, digest
from webapp.rules.book import Entry


def read_wording(worded: Worded, known_keywords: frozenset[str]) -> Entry:
    """All or nothing. `known_keywords` are slugs."""
    return Entry(
        kind=worded.kind,
        cp=max(0, min(9, worded.cp)),
        phase=", ".join(worded.phases) if len(worded.phases) < 4 else "any",
        digest=digest(worded.text),
        not_modelled="Its wording could not be read automatically",
    )
