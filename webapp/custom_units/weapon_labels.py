"""Splits a pasted weapon's label into its name, its profile and its abilities."""

import re
from collections.abc import Container
from typing import NamedTuple

from webapp.rules.names import slug
from webapp.rules.units.abilities import TITLES, parse_ability

_ONLY_RANGED = {"assault", "close-quarters", "heavy", "pistol", "torrent", "blast", "melta", "conversion"}
_ONLY_MELEE = {"lance", "cleave", "extra-attacks"}
_COMMON_IN_NAMES = {"assault", "conversion", "heavy", "hunter", "lance", "melta", "pistol"}
_ABILITY_IN_NAME = re.compile(rf"-(?:melta-\d|{'|'.join(sorted(TITLES.keys() - _COMMON_IN_NAMES))})-")


class WeaponLabel(NamedTuple):
    name: str
    profile: str
    abilities: list[str]
    doubtful: bool = False
    """Whether the name seems still to contain an ability."""


def _trailing_ability(words: list[str], melee: bool, already_found: list[str]) -> tuple[int, str]:
    """The ability that ends the label, as (its number of words, the ability), or (0, "") if there is none."""
    kinds = {parse_ability(each).name for each in already_found}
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


def parse_weapon_label(label: str, melee: bool, known_names: Container[str]) -> WeaponLabel:
    """Without brackets, abilities follow the name directly: “Bolt pistol pistol”. `known_names` are weapons' slugs."""
    abilities = [each.strip() for inner in re.findall(r"\[([^\[\]]*)\]", label) for each in inner.split(",")]
    words = re.sub(r"\[[^\[\]]*\]", " ", label).split()
    while "[" not in label and slug(" ".join(words)) not in known_names:
        count, ability = _trailing_ability(words, melee, abilities)
        if not count:
            break
        words, abilities = words[:-count], [ability, *abilities]
    name, *profile = re.split(r" [-–—] ", " ".join(words).rstrip(","), maxsplit=1)
    unsure = "".join(profile) if slug(name) in known_names else " ".join(words)
    doubtful = "[" not in label and bool(_ABILITY_IN_NAME.search(f"{slug(unsure)}-"))
    return WeaponLabel(
        name, "".join(profile), [each.title() if each.islower() else each for each in abilities], doubtful
    )
