"""The lines of a list, rid of what chats, mail and word processors add to them."""

import html
import re
import unicodedata
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from webapp.armies.list_parser.files import refusal

MAX_TEXT = 100_000
MAX_LINES = 2000
MAX_LINE = 1000
MAX_ITEMS = 3000

QUOTING = re.compile(r"^(?:[ \t]{0,8}>){1,8} ?", re.MULTILINE)
_INNER_BULLETS = "◦○⚬∘▫o"
_BULLET = re.compile(
    r"(?:[•◦○●⚬∘▪▫■□‣⁃∙·►▸➤→└├│↳\uf0a7\uf0b7\ufffd?*\-–—]\s*|[o.+]\s+|\d{1,3}[.)]\s+){1,6}"  # noqa: RUF001
)
_INVISIBLE = re.compile("\x1b\\[[0-9;]{0,12}m|[\u200b-\u200f\u202a-\u202e\u2060\xad\ufe0f\x00-\x08\x0e-\x1f]")
_BETWEEN_ITEMS = re.compile(r"[,;]| (?:and|with|w/|[&+]) ", re.IGNORECASE)
_TAG = re.compile(r"</?(?:b|i|u|em|strong|span|code|pre)>", re.IGNORECASE)
_BREAK = re.compile(r"<br ?/?>|</?(?:p|div|li)>", re.IGNORECASE)
_FENCE = re.compile(r"^\s*(?:```|~~~)(?:[a-z]{1,10}\s*$)?|(?:```|~~~)\s*$")
_CHAT_EMPHASIS = re.compile(r"(?<![\w*])([*_~])([^\s*_~][^*_~]{0,200})(?<=\S)\1(?!\w)")
_RULE = re.compile(r"[─━═]+|(?<![-=*])(?:[-=]{2,}|\*+)$")
_TIME = r"\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?"
_CHAT_HEADER = re.compile(
    rf"^\[[\d/.,: APM-]{{5,25}}\] [^:]{{1,40}}: ?|^[^:•◦]{{1,40}} [-–—] [\w/.,à ]{{0,25}}?{_TIME}$|^\[{_TIME}\]$"
)
_SPACED_COUNT = re.compile(r"^(\d{1,6}) ?[x×] (?=\D)", re.IGNORECASE)
_EMPHASIS = re.compile(r"\*\*|__|`|\\(?=[\[\]()*+.#_-])")


class ListLine(NamedTuple):
    text: str
    depth: int = 0
    """The column where its words begin, and more after an inner bullet."""
    bullet: bool = False
    after_blank: bool = False
    width: int = 0
    """Its length as it was written."""
    last: bool = False
    """It ends the text, where a signature would stand."""


def count_items(texts: Iterable[str]) -> int:
    """Each thing that a text names is looked up by itself."""
    return sum(1 + len(_BETWEEN_ITEMS.findall(text)) for text in texts)


def check_items(texts: Iterable[str]) -> None:
    """Raises BadInput."""
    if (items := count_items(texts)) > MAX_ITEMS:
        raise refusal(f"The text lists {items:,} things, and a list is limited to {MAX_ITEMS:,}.")


def lines_of(text: str) -> list[ListLine]:
    """Raises BadInput."""
    if len(text) > MAX_TEXT:
        raise refusal(f"The text has {len(text):,} characters, and a list is limited to {MAX_TEXT:,}.")
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", html.unescape(text)).replace("´", "'"))  # noqa: RUF001
    lines, after_blank = [], True
    given = _BREAK.sub("\n", _TAG.sub("", text)).splitlines()
    # Some apps put an empty line after every line, the empty ones included.
    filled = "".join("x" if line.strip() else " " for line in given).rstrip()
    step = 2 if "x" not in filled[1::2] and "x   " in filled else 1
    for number, raw in islice(enumerate(given, 1), 0, None, step):
        raw = raw.rstrip()
        if len(raw) > MAX_LINE:
            raise refusal(
                f"Line {number} has {len(raw):,} characters, and the limit is {MAX_LINE:,}. "
                "If the list has lost its line breaks, copy it again."
            )
        width = len(raw)
        raw = _EMPHASIS.sub("", _FENCE.sub("", QUOTING.sub("", raw))).expandtabs(4)
        if header := _CHAT_HEADER.match(raw):
            raw = raw[header.end() :]
            if not raw:
                continue
        raw = _RULE.sub("", _CHAT_EMPHASIS.sub(r"\2", raw))
        words = raw.lstrip()
        bullet = _BULLET.match(words)
        mark = bullet[0] if bullet else ""
        depth = len(raw) - len(words) + (2 * len(mark.split()) + 2 * (mark[0] in _INNER_BULLETS) if mark else 0)
        words = _SPACED_COUNT.sub(r"\1x ", " ".join(words[len(mark) :].split()))
        if any(letter.isalnum() for letter in words):
            lines.append(ListLine(words, depth, bool(mark), after_blank, width))
            after_blank = False
        else:
            after_blank = True
    if len(lines) > MAX_LINES:
        raise refusal(f"The text has {len(lines):,} lines, and a list is limited to {MAX_LINES:,}.")
    check_items(line.text for line in lines)
    return [*lines[:-1], *(line._replace(last=True) for line in lines[-1:])]
