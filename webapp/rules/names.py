"""Names compare equal whatever their letter case, accents, apostrophes or punctuation."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import filterfalse

from rapidfuzz import fuzz, process

_APOSTROPHES = re.compile("['’‘`ʼ´]")  # noqa: RUF001
_WORD = re.compile("[a-z0-9]+")
_TAGS = re.compile(r"\s*\((?:aura|psychic|upgrade|pain|bondsman|[ ,])+\)\s*$", re.IGNORECASE)


@lru_cache(maxsize=16384)
def slug(name: str) -> str:
    letters = unicodedata.normalize("NFKD", _APOSTROPHES.sub("", name))
    plain = letters if letters.isascii() else "".join(filterfalse(unicodedata.combining, letters))
    return "-".join(_WORD.findall(plain.lower()))


def untagged(name: str) -> str:
    """A rule's name without a trailing (Aura), (Psychic) or the like, which sources disagree on."""
    return (_TAGS.sub("", name) if ")" in name else name).strip()


@lru_cache(maxsize=8192)
def rule_slug(name: str) -> str:
    return slug(untagged(name))


def closest(name: str, known: Iterable[str], cutoff: int = 60) -> str | None:
    found = process.extractOne(name, list(known), scorer=fuzz.ratio, processor=slug, score_cutoff=cutoff)
    return found[0] if found else None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing."""
    guess = closest(name, known)
    return f" Did you mean “{guess}”?" if guess else ""


def listed(items: Sequence[str], joint: str = "and") -> str:
    return f"{', '.join(items[:-1])} {joint} {items[-1]}" if len(items) > 1 else "".join(items)


def with_article(words: str) -> str:
    return f"{'an' if words[0] in 'AEIOUaeiou' else 'a'} {words}"
