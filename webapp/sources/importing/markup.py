"""Imported HTML, made safe to show and made into lines of prose."""

import re

import nh3

from webapp.catalogue.wording import plain_text

_INLINE = {"b", "br", "em", "i", "span", "strong", "u"}
_BLOCKS = {"div", "li", "ol", "p", "table", "tbody", "td", "th", "thead", "tr", "ul"}
_CLEANER = nh3.Cleaner(tags=_INLINE | _BLOCKS, attributes={"*": set()}, allowed_classes={"span": {"kwb"}})


def sanitised(markup: str) -> str:
    """Text, emphasis, lists and tables, with no link, image or style. A keyword is a span of the class `kwb`."""
    return _CLEANER.clean(re.sub(r"<(/?)ky?>", lambda tag: "</span>" if tag[1] else '<span class="kwb">', markup))


def lines_of(markup: str) -> list[str]:
    """One line for each line break, with ◦ before each item of a list."""
    marked = re.sub(r"<li\b[^<>]*>", " ◦ ", re.sub(r"(?:<br\b[^<>]*>|\s)+(?=<ul)", "", markup))
    lines = (plain_text(re.sub("[‑‐–−]", "-", line)) for line in re.split(r"<br\b[^<>]*>|[\r\n](?! *◦)", marked))
    return [line for line in lines if line]
