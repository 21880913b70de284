"""Players' names for things, from data/nicknames.toml, and the form in which loosely typed names are compared."""

import re
import tomllib
from collections import defaultdict
from functools import cache, lru_cache
from typing import NamedTuple

from webapp.paths import DATA
from webapp.rules.names import slug

_LEFT_OUT = frozenset({"the", "squad", "sodality"})


class Nicknames(NamedTuple):
    factions: dict[str, list[str]]
    """By faction id."""
    units: dict[str, list[str]]
    """By unit id, the likeliest meaning of a shared nickname first."""
    rules: dict[str, list[str]]
    """By the name of a rule or an option."""
    words: dict[str, list[str]]
    """The words that a short form stands for, by its stem."""


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """The same for a singular and its plural: boy and boyz, carnifex and carnifexes, guardsman and guardsmen."""
    if len(word) < 3:
        return word
    word = re.sub("(?<!s)[sz]$", "", word)
    return word if len(word) < 4 else re.sub("men$", "man", re.sub("y$", "i", word.removesuffix("e")))


@cache
def nicknames() -> Nicknames:
    tables = tomllib.loads((DATA / "nicknames.toml").read_text("utf-8"))
    units = tables["units"].items()
    return Nicknames(
        {faction: names.split(", ") for faction, names in tables["factions"].items()},
        {f"{faction}/{unit}": names.split(", ") for faction, table in units for unit, names in table.items()},
        {rule: names.split(", ") for rule, names in tables["rules"].items()},
        {stem(short): full.split() for full, names in tables["words"].items() for short in names.split(", ")},
    )


def in_full(text: str) -> list[str]:
    """Its words, with short forms such as "dread" written out."""
    return [
        each for word in re.findall(r"[a-z]+|\d+", slug(text)) for each in nicknames().words.get(stem(word), [word])
    ]


@lru_cache(maxsize=16384)
def stems(text: str) -> tuple[str, ...]:
    """Without the words that players leave out, such as "Squad"."""
    return tuple(stem(word) for word in in_full(text) if word not in _LEFT_OUT)


def loose_key(text: str) -> str:
    """Equal for "Terminator Squad" and "termies", and for "Land Raider" and "landraiders"."""
    return "".join(stems(text))


@cache
def nicknamed() -> dict[str, list[str]]:
    """The ids of units, by the `loose_key` of their nicknames."""
    found = defaultdict(list)
    for unit, names in nicknames().units.items():
        for key in dict.fromkeys(map(loose_key, names)):
            found[key].append(unit)
    return dict(found)


@cache
def legends_names() -> list[str]:
    names: list[str] = tomllib.loads((DATA / "legends.toml").read_text("utf-8"))["names"]
    return names
