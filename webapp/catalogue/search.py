"""Finds units by name or nickname, forgiving typos, plurals, apostrophes and accents."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from webapp.catalogue.nicknames import in_full, legends_names, loose_key, nicknamed, nicknames, stems
from webapp.rules.codex import Faction
from webapp.rules.names import slug
from webapp.rules.units.datasheet import ONLY_11TH


class Listing(NamedTuple):
    id: str
    name: str
    faction: str
    mode: str = ""
    offered: bool = True
    successors: tuple[str, ...] = ()


def _word_score(typed: str, word: str) -> float:
    """1 for a word that begins as typed, less for one that nearly does, and otherwise 0."""
    if word.startswith(typed):
        return 1.0
    if len(typed) < 4:
        return 0.0
    if typed in word:
        return 0.8
    allowed = 1 + len(typed) // 7
    typos = min(OSA.distance(typed, word[: len(typed) + more], score_cutoff=allowed) for more in (-1, 0, 1))
    return 0.9 - 0.15 * typos if typos <= allowed else 0.0


class UnitIndex:
    """`listings` are the datasheets that are offered. `by_id` also has those that only old links and armies name."""

    def __init__(self, every: list[Listing], factions: Mapping[str, Faction], secondary: Container[str] = ()) -> None:
        """`secondary` has the ids that give way to another faction's datasheet of the same name."""
        every = sorted(every, key=lambda listing: (listing.name.casefold(), listing.id))
        self.listings = [listing for listing in every if listing.offered]
        self.by_id = {listing.id: listing for listing in every}
        self._factions, self._secondary = factions, secondary
        self._by_name: dict[str, list[Listing]] = defaultdict(list)
        for listing in every:
            for each in self.current(listing):
                for key in dict.fromkeys((slug(listing.name), listing.id.partition("/")[2])):
                    self._by_name[key].append(each)
        self._slugs = [slug(listing.name) for listing in self.listings]
        self._joined = [name.replace("-", "") for name in self._slugs]
        # The places of the units with that word, and whether it is in the unit's name or only in its army's.
        self._by_word: dict[str, list[tuple[int, bool]]] = defaultdict(list)
        for place, (listing, name) in enumerate(zip(self.listings, self._slugs, strict=True)):
            faction = factions[listing.faction]
            army = slug(" ".join((faction.name, *faction.aliases, *nicknames().factions.get(faction.id, ())))).split(
                "-"
            )
            for word, own in (dict.fromkeys(army, False) | dict.fromkeys(name.split("-"), True)).items():
                self._by_word[word].append((place, own))
        self._words = list(self._by_word)
        self._places = {listing.id: place for place, listing in enumerate(self.listings)}
        self._keys = [loose_key(listing.name) for listing in self.listings]
        self._initials = ["".join(word[:1] for word in name.split("-")) for name in self._slugs]

    def current(self, listing: Listing) -> list[Listing]:
        """The datasheet that this name finds today: itself, its successor, or none in an edition that never had it."""
        if listing.mode == ONLY_11TH:
            return []
        return [self.by_id[listing.successors[0]] if listing.successors else listing]

    def own_version(self, unit_id: str, faction: Faction | None) -> str:
        """A chapter that has its own version of its family's datasheet fields that one."""
        family, _, name = unit_id.partition("/")
        own = self.by_id.get(f"{faction.id}/{name}") if faction and faction.parent == family else None
        return own.id if own and own.offered else unit_id

    def _is_in_faction(self, listing: Listing, faction: Faction | None) -> bool:
        """A chapter has its own datasheets and its family's; the family has those of every chapter."""
        if faction is None:
            return True
        if self._factions[listing.faction].parent == faction.id:
            return not listing.id.startswith(f"{listing.faction}/")
        return listing.faction in (faction.id, faction.family) and self.own_version(listing.id, faction) == listing.id

    def named(self, name: str, faction: Faction | None) -> list[Listing]:
        """Exact matches. A Combat Patrol, Legends or retired datasheet counts only when nothing else does."""
        family = self._factions[faction.family] if faction else None
        found = [each for each in dict.fromkeys(self._by_name.get(slug(name), ())) if self._is_in_faction(each, family)]
        found = [self.by_id[self.own_version(each.id, faction)] for each in found]
        by_id = [listing for listing in found if faction and listing.id.partition("/")[2] == slug(name)]
        usual = [listing for listing in found if not listing.mode] or found
        return by_id or [listing for listing in usual if listing.id not in self._secondary] or usual

    def of(self, faction: Faction | None) -> list[Listing]:
        return [listing for listing in self.listings if self._is_in_faction(listing, faction)]

    def _matching(self, typed: str) -> dict[int, float]:
        scores: dict[int, float] = {}
        if len(typed) < 4:
            near = [word for word in self._words if word.startswith(typed)]
        else:
            found = process.extract(typed, self._words, scorer=fuzz.partial_ratio, score_cutoff=65, limit=None)
            near = [word for word, _, _ in found]
        for word in near:
            if score := _word_score(typed, word):
                for place, own in self._by_word[word]:
                    scores[place] = max(scores.get(place, 0), score if own else score / 2)
        return scores

    def _by_words(self, typed: list[str]) -> dict[int, float]:
        # Players say "Terminators" for the Terminator Squad.
        first, *others = (self._matching(word.removesuffix("s") if len(word) > 5 else word) for word in typed[:8])
        return {
            place: (score + sum(other[place] for other in others)) / (1 + len(others))
            for place, score in first.items()
            if all(place in other for other in others)
        }

    def _by_nickname(self, key: str) -> Iterator[tuple[int, float]]:
        """A whole nickname comes just after an exact name, and one that is half typed after names that begin so."""
        for nickname, units in nicknamed().items():
            if nickname == key or (len(key) > 3 and nickname.startswith(key)):
                places = (self._places[unit] for unit in units if unit in self._places)
                yield from ((place, (2.19 if nickname == key else 1.19) - at / 100) for at, place in enumerate(places))

    def _scores(self, typed: str) -> Iterator[tuple[int, float]]:
        """The places of the units that match, once for each way in which they do."""
        joined, key = typed.replace("-", ""), loose_key(typed)
        for words in dict.fromkeys((typed, "-".join(in_full(typed)))):
            yield from self._by_words(words.split("-")).items()
        for _, score, place in process.extract(joined, self._joined, scorer=fuzz.ratio, score_cutoff=78, limit=None):
            yield place, score / 100 - 0.1
        yield from self._by_nickname(key)
        for place, name in enumerate(self._joined):
            if name.startswith(joined):
                yield place, 1.2 + (name == joined)
            if key == self._keys[place]:
                yield place, 2.0
            if len(joined) > 1 and joined == self._initials[place]:
                yield place, 1.1 if len(joined) > 2 else 0.9

    def missing_legend(self, text: str) -> str:
        """The name of the Legends unit that the text means, if this catalogue lacks it."""
        typed, key = set(stems(text)), loose_key(text)
        if len(key) < 4 or key in self._keys or key in nicknamed():
            return ""
        missing = [name for name in legends_names() if loose_key(name) not in self._keys]
        found = [name for name in missing if loose_key(name) == key]
        if not found and not any(typed <= set(stems(listing.name)) for listing in self.listings):
            found = [name for name in missing if typed <= set(stems(name))]
        return found[0] if found else ""

    def search(self, text: str, faction: Faction | None = None, limit: int = 50) -> list[Listing]:
        """The best matches first, Legends after their equals, and Combat Patrol datasheets last."""
        typed = slug(text)
        if not typed:
            return []
        scores: dict[int, float] = {}
        for place, score in self._scores(typed):
            scores[place] = max(scores.get(place, 0), score)

        def rank(place: int) -> tuple[bool, float, bool, bool, int, bool]:
            name, mode, score = self._slugs[place], self.listings[place].mode, round(scores[place], 2)
            secondary = self.listings[place].id in self._secondary
            return mode == "Combat Patrol", -score, bool(mode), name[:3] != typed[:3], len(name), secondary

        places = (place for place in scores if self._is_in_faction(self.listings[place], faction))
        return [self.listings[place] for place in sorted(places, key=rank)[:limit]]
