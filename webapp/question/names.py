"""Matches a few words against names: whole, by nickname, misspelt or in part."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from rapidfuzz import process
from rapidfuzz.distance import OSA

from webapp.catalogue.nicknames import in_full, loose_key, stem, stems
from webapp.question.words import Word

T = TypeVar("T")

LONGEST_NAME = 8
"""In words."""
_JOINING = frozenset({"a", "an", "and", "at", "by", "for", "from", "in", "into", "of", "on", "the", "to", "with"})


class Fit(IntEnum):
    NICKNAME = 0
    WHOLE = 1
    MISSPELT = 2
    PART = 3
    MISSPELT_PART = 4


class Match(NamedTuple, Generic[T]):
    value: T
    fit: Fit


@lru_cache(maxsize=1024)
def _keys(name: str) -> list[str]:
    """The second is for a name that is typed with more or fewer spaces."""
    return list(dict.fromkeys((loose_key(name), stem("".join(in_full(name))))))


def _misspelt(word: str, known: Iterable[str]) -> list[str]:
    allowed = 0 if len(word) < 4 else 1 if len(word) < 8 else 2
    found = process.extract(word, list(known), scorer=OSA.distance, score_cutoff=allowed, limit=None)
    return [each for each, _, _ in found if each[0] == word[0] or len(word) > 5]


class Names(Generic[T]):
    """Of equal matches, the one that was given first comes first."""

    def __init__(self, names: Iterable[tuple[str, T]], nicknames: Iterable[tuple[str, T]] = ()) -> None:
        self._names: list[tuple[tuple[str, ...], T]] = []
        self._whole: dict[str, list[Match[T]]] = defaultdict(list)
        self._by_word: dict[str, set[int]] = defaultdict(set)
        self._with_word = lru_cache(128)(self._places_with)
        for name, value in nicknames:
            for key in _keys(name):
                self._whole[key].append(Match(value, Fit.NICKNAME))
        for place, (name, value) in enumerate(names):
            self._names.append((stems(name), value))
            for key in _keys(name):
                self._whole[key].append(Match(value, Fit.WHOLE))
            for word in stems(name):
                self._by_word[word].add(place)

    def _places_with(self, word: str) -> set[int]:
        if word in self._by_word:
            return self._by_word[word]
        begun = [each for each in self._by_word if len(word) > 3 and each.startswith(word)]
        return {place for each in (*begun, *_misspelt(word, self._by_word)) for place in self._by_word[each]}

    def _by_words(self, typed: Sequence[str]) -> list[Match[T]]:
        """The names that have all these words, in any order. Those with the fewest others come first."""
        places = self._with_word(typed[0])
        for word in typed[1:]:
            places = places and places & self._with_word(word)
        spelt = all(word in self._by_word for word in typed)
        found = []
        for place in sorted(places, key=lambda place: (len(self._names[place][0]), place)):
            words, value = self._names[place]
            if len(words) >= len(typed):
                whole = len(words) == len(typed)
                found.append(Match(value, Fit.MISSPELT if whole else Fit.PART if spelt else Fit.MISSPELT_PART))
        return found

    def find(self, words: Sequence[Word]) -> list[Match[T]]:
        """The best first."""
        keys = [word.key for word in words]
        text = " ".join(keys)
        if keys[-1] in _JOINING or not all(key.isascii() and key.rstrip("+").isalnum() for key in keys):
            return []
        if not (typed := stems(text)) or not stems(keys[0]):
            return []
        found = [match for key in _keys(text) for match in self._whole.get(key, ())]
        if keys[0] not in _JOINING and len("".join(typed)) > 2 and not any(word.isdigit() for word in typed):
            if len(typed) == 1 and typed[0] not in self._by_word and not found:
                near = _misspelt(typed[0], self._whole)
                found += [Match(match.value, Fit.MISSPELT) for key in near for match in self._whole[key]]
            found += self._by_words(typed)
        best: dict[T, Match[T]] = {}
        for match in sorted(found, key=lambda match: match.fit):
            best.setdefault(match.value, match)
        return list(best.values())
