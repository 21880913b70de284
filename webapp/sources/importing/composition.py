"""Which models an imported unit has and what each carries, out of the prose of its composition and loadout."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rapidfuzz import fuzz

from webapp.rules.names import slug
from webapp.sources.importing.wargear import NUMBERS, stem
from webapp.sources.printed import DefaultWargear

MAX_MODELS = 100
_EVERYONE = re.compile(r"(?:this|every|each|all)(?:-other)?-(?:model|unit)s?(?:-in-this-unit)?")
_COUNTED = re.compile(r"(?:^|, | and )(\d{1,3})(?: ?- ?(\d{1,3}))? (.+?)(?=, \d| and \d|$)")


@dataclass
class ModelEntry:
    """One kind of model in a unit. `spans` has its fewest and most in each legal composition."""

    name: str
    spans: list[tuple[int, int]]
    epic_hero: bool = False
    items: tuple[str, ...] | None = None
    shared: bool = field(default=False, repr=False)
    """Whether `items` are only those that the loadout gives to every model."""

    @property
    def most(self) -> int:
        return max(most for _, most in self.spans)


def name_similarity(one: str, other: str) -> float:
    """100 for the same name, and 70 or more where one name holds all the words of the other."""
    if stem(one) == stem(other):
        return 100
    words = [" ".join(map(stem, slug(name).split("-"))) for name in (one, other)]
    return 0.7 * fuzz.token_set_ratio(*words) + 0.29 * fuzz.ratio(*words)


def parse_composition(lines: Sequence[str]) -> list[ModelEntry]:
    """The lines of Unit Composition add up, except that OR starts an alternative and a stated maximum caps them."""
    compositions: list[dict[str, tuple[int, int]]] = [{}]
    entries: dict[str, ModelEntry] = {}
    cap, each_alone = MAX_MODELS + 1, False
    for line in (line.strip("▪■◦•*. ") for line in lines):
        each_alone = each_alone or slug(line) == "one-of-the-following"
        if each_alone or slug(line) == "or":
            compositions.append({})
        if limit := re.search(r"maximum of (\d+) models|(\d+) models maximum", line.lower()):
            cap = int(limit[1] or limit[2])
            continue
        for fewest, most, printed in _COUNTED.findall(re.sub(r" ?[(:].*", "", line) if line[:1].isdigit() else ""):
            name = re.sub(r" ?-? ?epic hero.*|\*| models?$", "", printed, flags=re.IGNORECASE).strip()
            entries.setdefault(stem(name), ModelEntry(name, [], "epic-hero" in slug(printed)))
            low, high = compositions[-1].get(stem(name), (0, 0))
            compositions[-1][stem(name)] = low + int(fewest), high + max(int(fewest), int(most or 0))
    for composition in filter(None, compositions):
        room = max(0, cap - sum(fewest for fewest, _ in composition.values()))
        for key, (fewest, most) in sorted(composition.items(), key=lambda each: -each[1][1]):
            composition[key] = fewest, min(most, fewest + room)
            room -= composition[key][1] - fewest
        if not 0 < sum(most for _, most in composition.values()) <= MAX_MODELS:
            raise ValueError(f"its composition is outside the limit of 1 to {MAX_MODELS} models")
        for key, entry in entries.items():
            entry.spans.append(composition.get(key, (0, 0)))
    return list(entries.values())


def _subject(who: str) -> tuple[int | None, str]:
    """How many models a loadout's line is for (None: all of that name), and their name."""
    words = re.sub(r" models?$", "", who.strip("* "), flags=re.IGNORECASE).split()
    first = words[0].lower() if len(words) > 1 else ""
    count = int(first) if first.isdecimal() else NUMBERS.get(first)
    rest = words[1:] if count or first in ("the", "every", "each", "all") else words
    return count, " ".join(word for word in rest if word.lower() != "other")


def _split(entries: list[ModelEntry], entry: ModelEntry, count: int) -> ModelEntry:
    """Splits `count` models off into an entry of their own, if there are more than that."""
    if entry.most <= count:
        return entry
    taken = replace(entry, spans=[(min(count, fewest), min(count, most)) for fewest, most in entry.spans])
    entry.spans = [(max(0, fewest - count), max(0, most - count)) for fewest, most in entry.spans]
    entries.append(taken)
    return taken


def assign_wargear(entries: list[ModelEntry], loadouts: Sequence[DefaultWargear]) -> list[str]:
    """Sets each entry's items, splitting it if its models differ. Returns the names that match no model."""
    unplaced, named = [], []
    # Models that join during the battle are no part of the unit's default.
    for loadout in (loadout for loadout in loadouts if "added to this unit" not in loadout.who):
        if _EVERYONE.fullmatch(slug(loadout.who)):
            for entry in entries:
                entry.items, entry.shared = loadout.items, True
            continue
        whole = any(name_similarity(_subject(loadout.who)[1], entry.name) > 95 for entry in entries)
        subjects = [loadout.who] if whole else re.split(r",? and |, ", loadout.who)
        named += [(*_subject(who), loadout) for who in subjects]

    def fit(name: str) -> float:
        return max(name_similarity(name, entry.name) for entry in entries)

    for count, name, loadout in sorted(named, key=lambda each: (each[0] is None, -fit(each[1]))):
        unarmed = [entry for entry in entries if entry.items is None or entry.shared]
        best = max(unarmed, key=lambda entry: name_similarity(name, entry.name), default=None)
        if best is None or (name_similarity(name, best.name) < 60 and len(unarmed) > 1):
            unplaced.append(loadout.who)
            continue
        entry = _split(entries, best, count) if count else best
        entry.items, entry.shared = loadout.items, False
    return unplaced
