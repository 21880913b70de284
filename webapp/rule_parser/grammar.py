"""The pattern language: regular expressions with named slots, each pattern registered with a function.

In a pattern, `(...)` only groups. `<slot>` and `<=a|b>` are passed to the function, and `<~slot>` is not.
Every repeat has an upper bound, and a match is tried at one place only, so time is bounded.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Generic, TypeVar

Meaning = TypeVar("Meaning")

SLOTS = {
    "n": r"\d{1,2}",
    "dice": r"\d?d[36](\+\d)?|\d{1,2}|one",
    "key": "«[^»]{1,80}»",
    "keys": "<~key>((,? (or|and|and/or) (an? )?|, |/| )<~key>){0,15}",
    "except": (
        ",? ‹excluding (units that can |attacks that target )?<~keys>( (units?|models?))?((,| and| or) <~keys>"
        "( (units?|models?))?){0,3}›"
    ),
    "noun": (
        "((an?|one|any|each|every|all|this|that|those|((one|either) of )?your|the|such a|its|their) )?"
        "((friendly|enemy|other|visible|eligible|attacking|target|selected|battle-shocked) ){0,2}"
        "(<~keys> )?(units?|models?)"
        "(<~except>)?( from your army)?( with this ability)?(<~except>)?"
    ),
    "ref": "(<~noun>|the bearer|(this|that|your) <~key>|it|they)( in (<~noun>|it|the bearer))?('s unit)?(<~except>)?",
    "owner": "<~ref>'s( <~keys> models?'s)?|its|their",
    "word": (
        r"(?!(an?|the|this|that|those|its|their|and|or|with|in|by|to|ha(s|ve)|is|are|if|while|each|equipped|targets?"
        r"|weapons?|attacks?|units?|models?|your?|one|all|any|other|friendly|enemy|makes?|scores?|instead|as|for"
        r"|ranged|melee|same|selected|until|against|from|stat|can|add|improve)(?![\w-]))([\w'-]{1,30}|<~key>)"
    ),
    "name": "<~word>( <~word>){0,4}",
    "names": "<~name>((,| or| and|/) ?(its )?<~name>){0,4}",
}


class CannotParse(Exception):
    """Part of the wording is not understood. The message is fit to show."""


def _expanded(pattern: str) -> str:
    def slot(found: re.Match[str]) -> str:
        mark, name = found.groups()
        inside = name if mark == "=" else _expanded(SLOTS[name])
        return f"(?:{inside})" if mark == "~" else f"({inside})"

    return re.sub(r"<([~=]?)([^<>]+)>", slot, re.sub(r"\((?!\?)", "(?:", pattern))


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(f"(?:{_expanded(pattern)})(?![\\w'-])")


@cache
def _literals(pattern: str) -> tuple[str, ...]:
    """Text that every match holds. Looking for it first spares most patterns their compiling, which is slow."""
    rest, found = re.sub(r"\\.|<[^<>]+>|\[[^]]+]", ".", pattern), 1
    while found:
        rest, found = re.subn(r"\([^()]*\)", ".", rest)
    return () if "|" in rest else tuple(filter(None, re.split(r".?(?:[?*]|\{[\d,]+\})|[.+^$]", rest)))


@cache
def _opening(pattern: str) -> str:
    """The text that every match begins with, if any."""
    return next((each for each in _literals(pattern)[:1] if pattern.startswith(each)), "")


def full_match(pattern: str, text: str) -> re.Match[str] | None:
    return compiled(pattern).fullmatch(text)


def has_word(pattern: str, text: str) -> bool:
    return re.search(rf"\b(?:{pattern})\b", text) is not None


def any_of(patterns: Iterable[str]) -> str:
    """One slot that matches whatever any of these patterns does."""
    quiet = (re.sub(r"<(\w+)>", r"<~\1>", re.sub(r"<=([^<>]+)>", r"(\1)", pattern)) for pattern in patterns)
    return "|".join(f"({pattern})" for pattern in quiet)


class Phrases(Generic[Meaning]):
    def __init__(self) -> None:
        self.meanings: dict[str, Callable[..., Meaning]] = {}

    def __call__(self, *patterns: str) -> Callable[[Callable[..., Meaning]], Callable[..., Meaning]]:
        def register(meaning: Callable[..., Meaning]) -> Callable[..., Meaning]:
            self.meanings.update(dict.fromkeys(patterns, meaning))
            return meaning

        return register

    def longest(self, text: str, start: int = 0) -> tuple[re.Match[str], Callable[..., Meaning]] | None:
        begun = (pattern for pattern in self.meanings if text.startswith(_opening(pattern), start))
        possible = (pattern for pattern in begun if all(each in text for each in _literals(pattern)))
        matches = ((compiled(pattern).match(text, start), self.meanings[pattern]) for pattern in possible)
        return max(((found, each) for found, each in matches if found), key=lambda pair: pair[0].end(), default=None)


clause: Phrases[None] = Phrases()
"""The parts of a sentence. Each function takes the `Draft`, then its slots."""
