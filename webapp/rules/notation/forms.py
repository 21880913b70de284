"""What the written forms of changes have in common: dice, counts and limits."""

import re
from collections.abc import Callable
from typing import NamedTuple

from webapp.engine.dice import Dice
from webapp.rules.names import slug
from webapp.rules.notation.conditions import NAME
from webapp.rules.notation.effects import Change, Count

MAX_NUMBER = 40

DICE = r"(\d?[dD][36](?:\+\d{1,2})?|\d{1,2})"
PER = rf"(?: per ((?:\d{{1,2}} )?(?:enemy )?models?|(?:other )?{NAME}?))?"
MOST = r"(?: \(at most (\d{1,2})\))?"


class ChangeForm(NamedTuple):
    example: str
    pattern: str
    build: Callable[..., Change]


def read_dice(text: str) -> Dice:
    dice = Dice.parse(text)
    if dice.most > MAX_NUMBER:
        raise ValueError(f"{text} is past the limit of {MAX_NUMBER}")
    return dice


def read_count(text: str | None) -> Count | None:
    if not text:
        return None
    if found := re.fullmatch(r"(?:(\d+) )?(enemy )?models?", text):
        return Count("enemy-models" if found[2] else "models", max(1, int(found[1] or 1)))
    other = text.startswith("other ")
    return Count(("other:" if other else "wargear:") + slug(text.removeprefix("other ")))
