"""Finds units by name, forgiving typos, apostrophes and accents."""

from array import array
from collections import defaultdict
from collections.abc import Container, Mapping
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from webapp.rules.codex import Faction
from webapp.rules.names import slug


class Listing(NamedTuple):
    id: str
    name: str
    faction: str
    mode: str = ""


def _fit(typed: str, word: str) -> float:
    """1 for a word that begins as typed, less for one that nearly does, and otherwise 0."""
    if word.startswith(typed):
        return 1.0
    if len(typed) < 4:
        return 0.0
    if typed in word:
        return 0.8
    allowed = 1 + len(typed) // 7
    slips = min(OSA.distance(typed, word[: len(typed) + more], score_cutoff=allowed) for more in (-1, 0, 1))
    return 0.9 - 0.15 * slips if slips <= allowed else 0.0


class UnitIndex:
    def __init__(self, listings: list[Listing], factions: Mapping[str, Faction], added: Container[str] = ()) -> None:
        """`added` has the ids that only imports bring."""
        self._added = added
        self.listings = sorted(listings, key=lambda listing: (listing.name.casefold(), listing.id))
        self.by_id = {listing.id: listing for listing in self.listings}
        self._factions = factions
        self._slugs = [slug(listing.name) for listing in self.listings]
        self._joined = [name.replace("-", "") for name in self._slugs]
        self._by_name: dict[str, tuple[Listing, ...]] = {}
        # Twice each unit's place, and one more where the word is in its own name and not only in its army's.
        self._by_word: dict[str, array[int]] = defaultdict(lambda: array("I"))
        for place, (listing, name) in enumerate(zip(self.listings, self._slugs, strict=True)):
            for key in {name, listing.id.partition("/")[2]}:
                self._by_name[key] = (*self._by_name.get(key, ()), listing)
            faction = factions[listing.faction]
            army = slug(" ".join((faction.name, *faction.aliases))).split("-")
            for word, own in (dict.fromkeys(army, 0) | dict.fromkeys(name.split("-"), 1)).items():
                self._by_word[word].append(2 * place + own)
        self._words = list(self._by_word)

    def _serves(self, listing: Listing, faction: Faction | None) -> bool:
        """A chapter has its own datasheets and its family's; the family has those of every chapter."""
        if faction is None:
            return True
        return listing.faction in (faction.id, faction.family) or self._factions[listing.faction].parent == faction.id

    def named(self, name: str, faction: Faction | None) -> list[Listing]:
        """Exact matches. A Combat Patrol or Legends datasheet counts only when nothing else does."""
        family = self._factions[faction.family] if faction else None
        found = [listing for listing in self._by_name.get(slug(name), ()) if self._serves(listing, family)]
        by_id = [listing for listing in found if faction and listing.id.partition("/")[2] == slug(name)]
        usual = [listing for listing in found if not listing.mode] or found
        # A name that meant one unit before an import still means that one.
        return by_id or [listing for listing in usual if listing.id not in self._added] or usual

    def of(self, faction: Faction | None) -> list[Listing]:
        one_each = {listing.faction: listing for listing in self.listings}
        served = {name for name, listing in one_each.items() if self._serves(listing, faction)}
        return [listing for listing in self.listings if listing.faction in served]

    def _matching(self, typed: str) -> dict[int, float]:
        scores: dict[int, float] = {}
        if len(typed) < 4:
            near = [word for word in self._words if word.startswith(typed)]
        else:
            found = process.extract(typed, self._words, scorer=fuzz.partial_ratio, score_cutoff=65, limit=None)
            near = [word for word, _, _ in found]
        for word in near:
            if fit := _fit(typed, word):
                for each in self._by_word[word]:
                    place, own = divmod(each, 2)
                    scores[place] = max(scores.get(place, 0), fit if own else fit / 2)
        return scores

    def search(self, text: str, faction: Faction | None = None, limit: int = 50) -> list[Listing]:
        """The best matches first, Legends after their equals, and Combat Patrol datasheets last."""
        typed = slug.__wrapped__(text)
        if not typed:
            return []
        # Players say "Terminators" for the Terminator Squad.
        words = [word.removesuffix("s") if len(word) > 5 else word for word in typed.split("-")[:8]]
        first, *others = map(self._matching, words)
        scores = {
            place: (score + sum(other[place] for other in others)) / (1 + len(others))
            for place, score in first.items()
            if all(place in other for other in others)
        }
        joined = typed.replace("-", "")
        for _, score, place in process.extract(joined, self._joined, scorer=fuzz.ratio, score_cutoff=78, limit=None):
            scores[place] = max(scores.get(place, 0), score / 100 - 0.1)
        for place, name in enumerate(self._joined):
            if name.startswith(joined):
                scores[place] = 1.2 + (name == joined)

        def rank(place: int) -> tuple[bool, float, bool, bool, int]:
            name, mode = self._slugs[place], self.listings[place].mode
            return mode == "Combat Patrol", -round(scores[place], 2), bool(mode), name[:3] != typed[:3], len(name)

        places = (place for place in scores if self._serves(self.listings[place], faction))
        return [self.listings[place] for place in sorted(places, key=rank)[:limit]]
