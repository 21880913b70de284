"""Finds the faction, the detachments and the datasheets that a list names."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from rapidfuzz import fuzz, process

from webapp.armies.list_parser.words import BRACKETS, key_of, vocabulary, without, words_of
from webapp.catalogue.catalogue import Catalogue
from webapp.catalogue.search import Listing
from webapp.rules.codex import Codex, Faction
from webapp.rules.names import slug

_OTHER_NAMES = {
    "aeldari": ("Asuryani", "Craftworlds", "Ynnari", "Harlequins", "Eldar"),
    "astra-militarum": ("Imperial Guard",),
    "adepta-sororitas": ("Sisters of Battle",),
    "chaos-daemons": ("Legiones Daemonica", "Daemons", "Démons du Chaos"),
    "chaos-knights": ("Chevaliers du Chaos",),
    "chaos-space-marines": ("Heretic Astartes", "Space Marines du Chaos"),
    "genestealer-cults": ("Cultes Genestealers",),
    "grey-knights": ("Chevaliers Gris",),
    "imperial-knights": ("Chevaliers Impériaux",),
    "agents-of-the-imperium": ("Agents Impériaux", "Agents de l'Imperium"),
    "leagues-of-votann": ("Ligues de Votann",),
    "tau-empire": ("Empire T'au", "T'au"),
    "tyranids": ("Tyranides",),
}
_ALLIES = ("chaos-daemons", "agents-of-the-imperium", "imperial-knights", "chaos-knights")
_FILLER = frozenset({"squad", "unit", "team", "mob", "chao"})
_VARIANT = frozenset({"with", "on", "in", "legend"})
SEGMENTS = re.compile(r"\s[-–—|]\s")
_NICKNAME = re.compile(r"""\s[-–—|]\s|[:,()\[\]"“”«»]|(?<!\w)['‘]|['’](?!\w)|\b(?:the|aka)\b""", re.IGNORECASE)
_SEPARATORS = re.compile(r"(\s*[,+/;]\s*|\s(?:and|et|und|y|e|&)\s)", re.IGNORECASE)
_LOOSE_ENDS = re.compile(r"^(?:and|et|und|[ye&+/;])(?: |$)| (?:and|et|und|[ye&+/;])$", re.IGNORECASE)
_MOST_PARTS = 4


def split_names(pieces: list[str], find: Callable[[str], object]) -> Iterator[tuple[str, bool]]:
    """Regroups a split text into names, since a name may itself contain a separator such as "and".

    `pieces` alternates text and separators. Yields the longest name that `find` knows at each place, or else one
    piece, and whether it is known.
    """
    start = 0
    while start < len(pieces):
        ends = range(min(len(pieces), start + 2 * _MOST_PARTS - 1), start, -2)
        end = next((end for end in ends if find("".join(pieces[start:end]))), None)
        yield "".join(pieces[start : end or start + 1]).strip(), end is not None
        start = (end or start + 1) + 1


def detachments_in(text: str, codex: Codex) -> tuple[list[str], list[str]]:
    """The ids of the detachments that the text names, and the parts of it that name none."""
    known = {key_of(each.name): each.id for each in reversed(codex.detachments.values())}

    def find(name: str) -> str | None:
        found = process.extractOne(key_of(name), list(known), scorer=fuzz.ratio, score_cutoff=93)
        return known[found[0]] if found else None

    rest = without(BRACKETS, text)
    found = [name for name, ok in split_names(_SEPARATORS.split(rest)[:40], find) if ok]
    for name in found:
        rest = rest.replace(name, ",", 1)
    others = (_LOOSE_ENDS.sub("", part.strip()) for part in rest.split(","))
    return [find(name) or "" for name in found], [part for part in others if key_of(part)]


def _short_key(words: Iterable[str]) -> str:
    """Joins the words, without those that players leave out, such as "Squad"."""
    return "".join(word for word in words if word not in _FILLER)


class NameLookup:
    """Finds factions and datasheets by the names that lists give them, in one edition."""

    def __init__(self, catalogue: Catalogue, edition: int) -> None:
        self.catalogue, self.edition = catalogue, edition
        self.index = index = catalogue.units(edition)
        self._last_faction: tuple[Faction | None, dict[str, Listing], dict[str, str]] | None = None
        self._factions = {
            key_of(name): faction
            for faction in catalogue.factions.values()
            for name in (faction.name, *faction.aliases, *_OTHER_NAMES.get(faction.id, ()))
        }
        self._units: dict[str, list[Listing]] = defaultdict(list)
        for listing in index.by_id.values():
            known = self._units[_short_key(words_of(listing.name))]
            current = [index.by_id[each] for each in listing.successors] or index.current(listing)
            known += [each for each in current if each not in known]
        self._keys = list(self._units)

    def factions_in(self, text: str) -> list[Faction]:
        parts = (part for segment in SEGMENTS.split(without(BRACKETS, text)) for part in segment.split(","))
        return [self._factions[key] for key in map(key_of, parts) if key in self._factions]

    def exactly(self, name: str) -> list[Listing]:
        """The datasheets of that name in any faction, ignoring plurals and a trailing "Squad"."""
        key = _short_key(words_of(name))
        return self._units.get(key, []) if key else []

    def has_part(self, unit: str, name: str) -> bool:
        """Whether a datasheet called `unit` has that name too, or has a model or wargear of that name."""
        holders = {*vocabulary(self.catalogue).sheets_with.get(key_of(name), ()), *(e.id for e in self.exactly(name))}
        return any(each.id in holders for each in self.exactly(unit))

    def _is_version(self, listing: Listing) -> bool:
        return bool(self.catalogue.datasheet(listing.id, self.edition).version_of)

    def _distance(self, listing: Listing, faction: Faction | None) -> int:
        """0 to 2 within the faction's family, 3 for a usual ally and 4 for the rest."""
        if faction and self.catalogue.factions[listing.faction].family == faction.family:
            return 0 if listing.faction == faction.id else 1 if listing.faction == faction.family else 2
        return 3 if listing.faction in _ALLIES else 4

    def faction(self, declared: list[Faction], units: list[str], other_lines: list[str]) -> Faction | None:
        """The declared faction that has most of the units, or failing that any that has. None for a tie."""
        factions = self.catalogue.factions
        found = [(name, [each for each in self.exactly(name) if not each.mode]) for name in units]
        owners = [factions[each] for each in sorted({each.faction for _, listings in found for each in listings})]
        names = (name.strip() for line in other_lines[:20] for name in _SEPARATORS.split(without(BRACKETS, line))[:9])
        hinted = {each for name in names for each in self.catalogue.factions_with_detachment(name, self.edition)}

        def has(faction: Faction, test: Callable[[str, Listing], bool] = lambda *_: True) -> int:
            own = (faction.id, faction.family)
            return sum(any(each.faction in own and test(name, each) for each in listings) for name, listings in found)

        def evidence(faction: Faction) -> tuple[int, bool, int, int, bool]:
            exact = has(faction, lambda name, each: slug(name) == slug(each.name))
            originals = has(faction, lambda _, each: not self._is_version(each))
            detachment = not hinted.isdisjoint((faction.id, faction.family))
            return has(faction), detachment, exact, originals, not faction.parent

        def only_best(choices: list[Faction]) -> Faction | None:
            scores = list(map(evidence, choices))
            best = [each for each, score in zip(choices, scores, strict=True) if score == max(scores)]
            families = {each.family for each in best}
            return best[0] if len(best) == 1 else factions[families.pop()] if len(families) == 1 else None

        if not declared:
            return only_best(owners)
        best = max(declared, key=lambda each: (has(each), bool(each.parent)))
        return only_best([each for each in owners if each.parent == best.id and has(each) > has(best)]) or best

    def _nearest(self, listings: Iterable[Listing], name: str, faction: Faction | None) -> list[Listing]:
        """Those that fit best: standard play first, then the army's own, then the exact spelling."""

        def rank(each: Listing) -> tuple[bool, bool, bool, int, bool]:
            far = self._distance(each, faction)
            inexact = slug(each.name) != slug(name)
            return bool(each.mode), far > 2, inexact, far if faction else 0, self._is_version(each)

        ranked = sorted(listings, key=rank)
        return [each for each in ranked if rank(each) == rank(ranked[0])]

    def matches(self, name: str, faction: Faction | None) -> list[Listing]:
        """The datasheets that the name means, allowing a typo, the faction's name in front or a marked nickname."""
        if found := self.exactly(name):
            return self._nearest(found, name, faction)
        plain = without(BRACKETS, name)
        prefix = words_of(faction.name) if faction else ()
        words = words_of(plain)
        words = words[len(prefix) :] if words[: len(prefix)] == prefix else words
        if found := self._units.get(_short_key(words), []):
            return self._nearest(found, plain, faction)
        cuts = [0, *(at for cut in list(_NICKNAME.finditer(name))[:6] for at in cut.span()), len(name)]
        parts = {name[start:end] for start in cuts[::2] for end in cuts[1::2] if start < end}
        for part in sorted(parts, key=lambda part: (-len(part), part)):
            if found := [each for each in self.exactly(part) if self._distance(each, faction) < 4 or not faction]:
                return self._nearest(found, part, faction)
        for key, _, _ in process.extract(_short_key(words), self._keys, scorer=fuzz.ratio, score_cutoff=88, limit=3):
            near = [each for each in self._units[key] if self._distance(each, faction) < 3 or not faction]
            if near and abs(len(key) - len(_short_key(words))) < 3:
                return self._nearest(near, plain, faction)
        return []

    def _faction_units(self, faction: Faction | None) -> tuple[dict[str, Listing], dict[str, str]]:
        """The faction's usual datasheets and their words, by id. A list asks many times, so the last is kept."""
        if not (last := self._last_faction) or last[0] is not faction:
            own = {each.id: each for each in self.index.of(faction) if not each.mode}
            last = self._last_faction = faction, own, {key: " ".join(words_of(each.name)) for key, each in own.items()}
        return last[1], last[2]

    def partial_matches(self, name: str, faction: Faction | None) -> list[Listing]:
        """The faction's datasheets whose names are part of this one, or contain it. These are only guesses."""
        if faction is None or "legend" in words_of(name):
            return []
        typed = set(words_of(without(BRACKETS, name))) - _FILLER
        short = typed - set(words_of(faction.name))
        found = []
        own, spelt = self._faction_units(faction)
        for key, listing in own.items():
            words = set(spelt[key].split()) - _FILLER
            if (words < typed and _VARIANT.isdisjoint(typed - words)) or set() < short < words:
                found.append((len(words ^ typed), self._distance(listing, faction), listing))
        return [listing for _, _, listing in sorted(found)[:4]]

    def suggestions(self, name: str, contents: Iterable[str], faction: Faction | None) -> list[Listing]:
        """For a name that was not found: by its spelling, and by the models and wargear under it."""
        own, spelt = self._faction_units(faction)
        near = process.extract(" ".join(words_of(name)), spelt, scorer=fuzz.WRatio, score_cutoff=70, limit=8)
        scores: dict[str, float] = defaultdict(float, {key: score / 100 - 0.5 for _, score, key in near})
        for item in contents:
            holders = [each for each in vocabulary(self.catalogue).sheets_with.get(key_of(item), ()) if each in own]
            for holder in holders:
                scores[holder] += 0.6 / len(holders)
        best = [own[key] for key in sorted(scores, key=lambda key: -scores[key]) if scores[key] >= 0.1]
        tied = self.matches(name, faction)
        found = list(dict.fromkeys([*tied, *best]))[: max(5, len(tied))]
        names = Counter(each.name for each in found)
        return [
            each._replace(name=f"{each.name} ({self.catalogue.factions[each.faction].name})")
            if names[each.name] > 1
            else each
            for each in found
        ]


@lru_cache(maxsize=2)
def name_lookup(catalogue: Catalogue, edition: int) -> NameLookup:
    return NameLookup(catalogue, edition)
