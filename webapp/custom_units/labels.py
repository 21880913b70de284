"""Parts a pasted weapon's label into its name, its profile and its abilities."""

import re
from collections.abc import Container
from typing import NamedTuple

from webapp.rules.names import slug
from webapp.rules.units.abilities import TITLES, parse_ability

_ONLY_RANGED = {"assault", "close-quarters", "heavy", "pistol", "torrent", "blast", "melta", "conversion"}
_ONLY_MELEE = {"lance", "cleave", "extra-attacks"}
_IN_NAMES = {"assault", "conversion", "heavy", "hunter", "lance", "melta", "pistol"}
_TELLING = re.compile(rf"-(?:melta-\d|{'|'.join(sorted(TITLES.keys() - _IN_NAMES))})-")


class Label(NamedTuple):
    name: str
    profile: str
    abilities: list[str]
    doubtful: bool = False
    """Whether abilities may be left in the name."""


def _last_ability(words: list[str], melee: bool, taken: list[str]) -> tuple[int, str]:
    """How many of the last words make an ability that the weapon could have, and that ability."""
    kinds = {parse_ability(each).name for each in taken}
    kinds |= {"pistol"} if "close-quarters" in kinds else set()
    tails = [count for count in range(1, min(7, len(words))) if words[-count] not in ("-", "–")]
    # In “lethal hits: monster psychic” the last word is an ability, not part of a keyword, so short tails go first.
    for count in tails:
        try:
            ability = parse_ability(" ".join(words[-count:]).strip(","))
        except ValueError:
            continue
        repeated = ability.name in kinds and not ability.keywords
        named = ability.name == "hunter" and ":" not in words[-count] and "-" not in words[-count]
        if not (repeated or named or ability.name in (_ONLY_RANGED if melee else _ONLY_MELEE)):
            return count, str(ability)
    return 0, ""


def read_label(label: str, melee: bool, known: Container[str]) -> Label:
    """Without brackets, abilities run on from the name: “Bolt pistol pistol”. `known` has the slugs of whole names."""
    abilities = [each.strip() for inner in re.findall(r"\[([^\[\]]*)\]", label) for each in inner.split(",")]
    words = re.sub(r"\[[^\[\]]*\]", " ", label).split()
    while "[" not in label and slug(" ".join(words)) not in known:
        count, ability = _last_ability(words, melee, abilities)
        if not count:
            break
        words, abilities = words[:-count], [ability, *abilities]
    name, *profile = re.split(r" [-–—] ", " ".join(words).rstrip(","), maxsplit=1)
    unsure = "".join(profile) if slug(name) in known else " ".join(words)
    doubtful = "[" not in label and bool(_TELLING.search(f"{slug(unsure)}-"))
    return Label(name, "".join(profile), [each.title() if each.islower() else each for each in abilities], doubtful)
