"""Splits a question into words, whatever punctuation a phone has put in it."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from webapp.rules.names import slug

COMMA = ","

_WORD = re.compile(
    r"""(?P<vs>[-=–—]*>|[→⇒➡])
    |(?P<inch>(?<=\d)\ ?(?:''|’’|["“”″])|(?<=\d)in\b)
    |(?P<without>\bw/o\b)
    |(?P<with>\bw/)
    |(?P<number>(?:(?<![\w+])[-+−–])?[0-9]+(?:\.[0-9]+)?(?:\+{1,3}(?![0-9]))?)
    |(?P<letters>[^\W\d_]+(?:['’‘`][^\W\d_]+)*)
    |(?P<and>[+&])
    |(?P<at>@)
    |(?P<x>[×*])
    |(?P<comma>[,;:?()\[\]/|\n]|\ [-–—]\ |—|(?<!\bvs)(?<!\bv)\.)
    |(?P<other>[^\s\-‐‑–_.!…'’‘`"“”«»])""",
    re.VERBOSE | re.IGNORECASE,
)


class Word(NamedTuple):
    key: str
    """In lower case and plain letters. Punctuation that ends a clause is `COMMA`, and an inch mark is "inch"."""
    typed: str
    """With whatever stood between it and the word before."""


def words_of(text: str) -> list[Word]:
    text = unicodedata.normalize("NFC", text.encode(errors="replace").decode())
    words, end = [], 0
    for found in _WORD.finditer(text):
        kind, typed = found.lastgroup or "", found[0]
        if kind == "other" and unicodedata.category(typed) in ("So", "Mn", "Cf"):
            continue  # Emoji, and marks that take no room.
        keys = {"number": re.sub("[−–]", "-", typed), "letters": slug(typed) or typed, "comma": COMMA, "other": typed}
        words.append(Word(keys.get(kind, kind), text[end : found.end()]))
        end = found.end()
    return words


def as_typed(words: Sequence[Word]) -> str:
    return " ".join("".join(word.typed for word in words).split()).strip(" ,.!?")
