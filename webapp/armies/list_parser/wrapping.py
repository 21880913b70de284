"""Rejoins the lines that a mail program has wrapped."""

import re
from collections.abc import Callable
from itertools import pairwise

from webapp.armies.list_parser.headings import PARTNER
from webapp.armies.list_parser.lines import MAX_LINE, ListLine
from webapp.armies.list_parser.words import key_of

_NARROWEST, _WIDEST = 60, 80
_UNFINISHED = re.compile(r"(?:[,&+]| (?:and|with|w/|\d+x?)|[(\[][^)\]]*)$")
_CONTINUING = re.compile(r"[(\[]|(?:and|with|w/) ")
_OWN_LINE = re.compile(r"\d+x? |& |[^,(]*:")


def _could_wrap(line: ListLine, after: ListLine, width: int) -> bool:
    """Whether the next line's first word would not have fitted on this one."""
    full = line.width + 1 + len(after.text.split()[0]) > width
    own_line = after.bullet or after.after_blank or after.depth > line.depth or PARTNER.match(after.text)
    return full and line.width <= _WIDEST and not own_line


def _splits_a_name(line: ListLine, after: ListLine, is_name: Callable[[str], bool]) -> bool:
    before, rest = line.text.split()[-4:], after.text.split()[:4]
    spans = (" ".join(before[start:] + rest[: end + 1]) for start in range(len(before)) for end in range(len(rest)))
    return key_of(rest[0]) != "" and any(is_name(span) for span in spans)


def unwrapped(
    lines: list[ListLine], is_name: Callable[[str], bool], begins_unit: Callable[[str], bool]
) -> list[ListLine]:
    """`is_name` knows every model and piece of wargear.

    A full line is joined to the next if it plainly stops short. Two such lines show that the whole text is wrapped.
    """
    breaks = {
        place
        for place, (line, after) in enumerate(pairwise(lines))
        if _could_wrap(line, after, _NARROWEST)
        and not begins_unit(after.text)
        and (_UNFINISHED.search(line.text) or _CONTINUING.match(after.text) or _splits_a_name(line, after, is_name))
    }
    if len(breaks) > 1:
        width = max(line.width for line in lines if line.width <= _WIDEST)
        breaks |= {
            place
            for place, (line, after) in enumerate(pairwise(lines))
            if _could_wrap(line, after, width) and not begins_unit(after.text) and not _OWN_LINE.match(after.text)
        }
    joined: list[ListLine] = []
    for place, line in enumerate(lines):
        if place - 1 in breaks and len(joined[-1].text) < MAX_LINE:
            gap = "" if re.search(r"\w-$", joined[-1].text) else " "
            joined[-1] = joined[-1]._replace(text=joined[-1].text + gap + line.text)
        else:
            joined.append(line)
    return joined
