"""Whether an import is newer than the built-in data, faction by faction.

Whatever its date, a faction is behind if over 15% of its rules have 10th edition wording that the book knows to be
replaced. It then counts as older, and the datasheets that it adds are retired unless they are Legends. A newer import
with at least half of a faction's datasheets, or of its detachments, stands for them all, and retires those that it
lacks. An added datasheet with a like name becomes the successor.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from enum import Enum

from webapp.catalogue.wording import digest
from webapp.rules.codex import CORE
from webapp.sources.importing.working_catalogue import WorkingCatalogue

_MONTHS = "January|February|March|April|May|June|July|August|September|October|November|December"
_MONTH = re.compile(rf"({_MONTHS}) (20\d\d)")
_MOST_REPLACED = 0.15


class Recency(Enum):
    NEWER = "it is newer than the built-in data"
    SAME = "the built-in data is of the same day"
    OLDER = "the built-in data is newer"
    OLD_CODEX = "it has the faction's previous codex"


def _built_in_dates(working: WorkingCatalogue, edition: int) -> dict[str, str]:
    """By family: the date of its newest datasheet, or the latest month that one of its entries names as its source."""
    dates: dict[str, str] = defaultdict(str)
    for (each, _), sheet in working.built_in.items():
        if each == sheet.edition == edition:
            family = working.family(sheet.faction)
            dates[family] = max(dates[family], sheet.date)
    for (each, faction, _), rule in working.book.items():
        for month, year in _MONTH.findall(rule.entry.source) if each == edition else ():
            family = working.family(faction)
            dates[family] = max(dates[family], f"{year}-{_MONTHS.split('|').index(month) + 1:02}-01")
    return {**dates, CORE: max(dates.values())}


def replaced_wordings(working: WorkingCatalogue) -> set[tuple[str, str]]:
    """(family, digest) of the 10th edition wordings that the book does not hold for 11th."""
    found: dict[int, set[tuple[str, str]]] = defaultdict(set)
    for (edition, faction, _), rule in working.book.items():
        found[edition].update((working.family(faction), text_digest) for text_digest in rule.digests)
    return found[10] - found[11]


def recency_by_family(
    working: WorkingCatalogue, edition: int, date: str, wordings: Iterable[tuple[str, str]]
) -> dict[str, Recency]:
    """By family, given (family, wording) for the import's rules.

    A late date is not enough, since sources are republished before they have each new codex. A faction that still has
    much replaced 10th edition wording is OLD_CODEX, whatever its date.
    """
    dates, replaced = _built_in_dates(working, edition), replaced_wordings(working) if edition == 11 else set()
    counts: dict[str, Counter[bool]] = defaultdict(Counter)
    for family, text in wordings:
        counts[family][(family, digest(text)) in replaced] += 1
    found = {}
    for family in {*dates, *map(working.family, working.contents.factions)}:
        built_in = dates.get(family, "")
        if counts[family][True] > _MOST_REPLACED * counts[family].total():
            found[family] = Recency.OLD_CODEX
        elif date == built_in:
            found[family] = Recency.SAME
        else:
            found[family] = Recency.NEWER if date >= built_in else Recency.OLDER
    return found
