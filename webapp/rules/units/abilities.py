"""Weapon abilities as printed (24)."""

import re
from typing import NamedTuple

from webapp.engine.dice import Dice
from webapp.rules.names import did_you_mean, slug

MAX_SUSTAINED_HITS = 12
MAX_ABILITY_VALUE = 40

_PLAIN = (
    "Assault", "Close-quarters", "Devastating Wounds", "Extra Attacks", "Hazardous", "Heavy", "Ignores Cover",
    "Indirect Fire", "Lance", "Lethal Hits", "One Shot", "Pistol", "Precision", "Psychic", "Torrent",
    "Twin-linked",
)  # fmt: skip
_WITH_VALUE = ("Blast", "Cleave", "Melta", "Rapid Fire", "Sustained Hits")
TITLES = {slug(title): title for title in (*_PLAIN, *_WITH_VALUE, "Anti", "Hunter", "Conversion")}

_ANTI = re.compile(r"anti[- ](.+?) ?([2-6])\+?", re.IGNORECASE)
_HUNTER = re.compile(r"hunter[-: ]+(.+)", re.IGNORECASE)
_VALUE = re.compile(r"(.+?) (\d*d\d(?: ?\+ ?\d+)?|\d+)\"?", re.IGNORECASE | re.ASCII)


class Ability(NamedTuple):
    """`keywords` limits the ability to targets with one of them, or with none if `non` (24.01)."""

    name: str
    value: Dice | None = None
    keywords: tuple[str, ...] = ()
    non: bool = False

    def works_against(self, target: frozenset[str]) -> bool:
        return not self.keywords or target.isdisjoint(self.keywords) == self.non

    def __str__(self) -> str:
        title = TITLES.get(self.name) or _title(self.name)
        targets = ("non-" if self.non else "") + "/".join(map(_title, self.keywords))
        if self.name == "anti":
            return f"Anti-{targets} {self.value}+"
        return title + (f" {self.value}" if self.value else "") + (f": {targets}" if targets else "")


def _title(name: str) -> str:
    return name.replace("-", " ").title()


def _targets(text: str) -> tuple[tuple[str, ...], bool]:
    names = [slug(name) for name in text.split("/")]
    if not all(names):
        raise ValueError(f"“{text}” is not a list of keywords such as Monster/Vehicle")
    return tuple(name.removeprefix("non-") for name in names), names[0].startswith("non-")


def parse_ability(text: str) -> Ability:
    """Reads a core weapon ability. Raises ValueError for anything else."""
    text = " ".join(re.sub("[‑‐–]", "-", text).strip("[] ").split())
    if found := _ANTI.fullmatch(text):
        return Ability("anti", Dice.flat(int(found[2])), *_targets(found[1]))
    if found := _HUNTER.fullmatch(text):
        return Ability("hunter", None, *_targets(found[1]))
    head, _, condition = text.partition(":")
    keywords, non = _targets(condition) if condition else ((), False)
    found = _VALUE.fullmatch(head.strip())
    name, value = (slug(found[1]), Dice.parse(found[2])) if found else (slug(head), None)
    if name not in TITLES:
        raise ValueError(f"“{text}” is not a weapon ability.{did_you_mean(head, TITLES.values())}")
    if name in ("anti", "hunter"):
        raise ValueError(f"“{text}” needs keywords, as in Anti-Vehicle 4+ or Hunter: Monster/Vehicle")
    if name in ("blast", "cleave") and value is None:
        value = Dice.flat(1)
    if TITLES[name] in _WITH_VALUE and value is None:
        raise ValueError(f"“{text}” needs a value, as in {TITLES[name]} 1")
    if TITLES[name] in _PLAIN and value is not None:
        raise ValueError(f"{TITLES[name]} takes no value")
    limit = MAX_SUSTAINED_HITS if name == "sustained-hits" else MAX_ABILITY_VALUE
    if value and not 1 <= value.most <= limit:
        raise ValueError(f"“{text}” is outside the limit of 1 to {limit}")
    if value and value.number and name in ("blast", "cleave", "conversion"):
        raise ValueError(f"{TITLES[name]} takes a whole number")
    return Ability(name, value, keywords, non)


def printed_ability(text: str) -> Ability:
    """Reads an ability off a datasheet, which may define abilities of its own."""
    try:
        return parse_ability(text)
    except ValueError:
        return Ability(slug(text))
