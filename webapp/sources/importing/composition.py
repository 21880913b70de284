"""Which models an imported unit has and what each carries, out of the prose of its composition and loadout."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rapidfuzz import fuzz

from webapp.rules.names import slug
from webapp.sources.importing.wargear import NUMBERS, stem
from webapp.sources.printed import Kit

MAX_MODELS = 100
_EVERYONE = re.compile(r"(?:this|every|each|all)(?:-other)?-(?:model|unit)s?(?:-in-this-unit)?")
_COUNTED = re.compile(r"(?:^|, | and )(\d{1,3})(?: ?- ?(\d{1,3}))? (.+?)(?=, \d| and \d|$)")


@dataclass
class Rank:
    """Alike models, with their fewest and most in each make-up of the unit."""

    name: str
    spans: list[tuple[int, int]]
    hero: bool = False
    items: tuple[str, ...] | None = None
    shared: bool = field(default=False, repr=False)
    """Whether `items` are only those that the loadout gives to every model."""

    @property
    def most(self) -> int:
        return max(most for _, most in self.spans)


def likeness(one: str, other: str) -> float:
    """100 for the same name, and 70 or more where one name holds all the words of the other."""
    if stem(one) == stem(other):
        return 100
    words = [" ".join(map(stem, slug(name).split("-"))) for name in (one, other)]
    return 0.7 * fuzz.token_set_ratio(*words) + 0.29 * fuzz.ratio(*words)


def ranks_of(lines: Sequence[str]) -> list[Rank]:
    """Lines add up, except that OR starts another make-up and a stated maximum caps them."""
    makeups: list[dict[str, tuple[int, int]]] = [{}]
    ranks: dict[str, Rank] = {}
    cap, each_alone = MAX_MODELS + 1, False
    for line in (line.strip("▪■◦•*. ") for line in lines):
        each_alone = each_alone or slug(line) == "one-of-the-following"
        if each_alone or slug(line) == "or":
            makeups.append({})
        if limit := re.search(r"maximum of (\d+) models|(\d+) models maximum", line.lower()):
            cap = int(limit[1] or limit[2])
            continue
        for fewest, most, printed in _COUNTED.findall(re.sub(r" ?[(:].*", "", line) if line[:1].isdigit() else ""):
            name = re.sub(r" ?-? ?epic hero.*|\*| models?$", "", printed, flags=re.IGNORECASE).strip()
            ranks.setdefault(stem(name), Rank(name, [], "epic-hero" in slug(printed)))
            low, high = makeups[-1].get(stem(name), (0, 0))
            makeups[-1][stem(name)] = low + int(fewest), high + max(int(fewest), int(most or 0))
    for makeup in filter(None, makeups):
        room = max(0, cap - sum(fewest for fewest, _ in makeup.values()))
        for key, (fewest, most) in sorted(makeup.items(), key=lambda each: -each[1][1]):
            makeup[key] = fewest, min(most, fewest + room)
            room -= makeup[key][1] - fewest
        if not 0 < sum(most for _, most in makeup.values()) <= MAX_MODELS:
            raise ValueError(f"its composition is outside the limit of 1 to {MAX_MODELS} models")
        for key, rank in ranks.items():
            rank.spans.append(makeup.get(key, (0, 0)))
    return list(ranks.values())


def _subject(who: str) -> tuple[int | None, str]:
    """How many models a loadout's line is for (None: all of that name), and their name."""
    words = re.sub(r" models?$", "", who.strip("* "), flags=re.IGNORECASE).split()
    first = words[0].lower() if len(words) > 1 else ""
    count = int(first) if first.isdecimal() else NUMBERS.get(first)
    rest = words[1:] if count or first in ("the", "every", "each", "all") else words
    return count, " ".join(word for word in rest if word.lower() != "other")


def _split(ranks: list[Rank], rank: Rank, count: int) -> Rank:
    """Takes that many models out of a rank, if it has more."""
    if rank.most <= count:
        return rank
    taken = replace(rank, spans=[(min(count, fewest), min(count, most)) for fewest, most in rank.spans])
    rank.spans = [(max(0, fewest - count), max(0, most - count)) for fewest, most in rank.spans]
    ranks.append(taken)
    return taken


def hand_out(ranks: list[Rank], kits: Sequence[Kit]) -> list[str]:
    """Gives each rank its items, splitting those whose models differ. Returns the subjects that it can't place."""
    unplaced, named = [], []
    # Models that join during the battle are no part of the unit's default.
    for kit in (kit for kit in kits if "added to this unit" not in kit.who):
        if _EVERYONE.fullmatch(slug(kit.who)):
            for rank in ranks:
                rank.items, rank.shared = kit.items, True
            continue
        whole = any(likeness(_subject(kit.who)[1], rank.name) > 95 for rank in ranks)
        subjects = [kit.who] if whole else re.split(r",? and |, ", kit.who)
        named += [(*_subject(who), kit) for who in subjects]

    def fit(name: str) -> float:
        return max(likeness(name, rank.name) for rank in ranks)

    for count, name, kit in sorted(named, key=lambda each: (each[0] is None, -fit(each[1]))):
        bare = [rank for rank in ranks if rank.items is None or rank.shared]
        best = max(bare, key=lambda rank: likeness(name, rank.name), default=None)
        if best is None or (likeness(name, best.name) < 60 and len(bare) > 1):
            unplaced.append(kit.who)
            continue
        rank = _split(ranks, best, count) if count else best
        rank.items, rank.shared = kit.items, False
    return unplaced
