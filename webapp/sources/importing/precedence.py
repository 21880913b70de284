"""Whether an import is newer than the built-in data, faction by faction."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from enum import Enum

from webapp.catalogue.wording import digest
from webapp.rules.codex import CORE
from webapp.sources.importing.stack import Stack

_MONTHS = "January|February|March|April|May|June|July|August|September|October|November|December"
_MONTH = re.compile(rf"({_MONTHS}) (20\d\d)")
_MOST_REPLACED = 0.15


class Age(Enum):
    NEWER = "it is newer than the built-in data"
    SAME = "the built-in data is of the same day"
    OLDER = "the built-in data is newer"
    BEHIND = "it has the faction's previous codex"


def _built_in_dates(stack: Stack, edition: int) -> dict[str, str]:
    """By family: the date of its newest datasheet, or the latest month that one of its entries names as its source."""
    dates: dict[str, str] = defaultdict(str)
    for (each, _), sheet in stack.built_in.items():
        if each == sheet.edition == edition:
            family = stack.family(sheet.faction)
            dates[family] = max(dates[family], sheet.date)
    for (each, faction, _), rule in stack.book.items():
        for month, year in _MONTH.findall(rule.entry.source) if each == edition else ():
            family = stack.family(faction)
            dates[family] = max(dates[family], f"{year}-{_MONTHS.split('|').index(month) + 1:02}-01")
    return {**dates, CORE: max(dates.values())}


def replaced_wordings(stack: Stack) -> set[tuple[str, str]]:
    """(family, digest) of the 10th edition wordings that the book does not hold for 11th."""
    found: dict[int, set[tuple[str, str]]] = defaultdict(set)
    for (edition, faction, _), rule in stack.book.items():
        found[edition].update((stack.family(faction), mark) for mark in rule.digests)
    return found[10] - found[11]


def ages(stack: Stack, edition: int, date: str, wordings: Iterable[tuple[str, str]]) -> dict[str, Age]:
    """By family, given (family, wording) for the import's rules.

    A source is republished long before it has every new codex, so a late date is not enough: a faction that still
    has much wording that 11th edition has replaced is behind, whatever its date.
    """
    dates, replaced = _built_in_dates(stack, edition), replaced_wordings(stack) if edition == 11 else set()
    counts: dict[str, Counter[bool]] = defaultdict(Counter)
    for family, text in wordings:
        counts[family][(family, digest(text)) in replaced] += 1
    found = {}
    for family in {*dates, *map(stack.family, stack.contents.factions)}:
        held = dates.get(family, "")
        if counts[family][True] > _MOST_REPLACED * counts[family].total():
            found[family] = Age.BEHIND
        elif date == held:
            found[family] = Age.SAME
        else:
            found[family] = Age.NEWER if date >= held else Age.OLDER
    return found
