"""Divides a question into the attacker's words and the defender's, and finds the unit in each."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from webapp.catalogue.catalogue import Catalogue, per_edition
from webapp.catalogue.nicknames import legends_names, nicknames
from webapp.catalogue.search import Listing
from webapp.engine.edition import EDITIONS
from webapp.question.names import LONGEST_NAME, Fit, Match, Names
from webapp.question.phrases import ATTACK, CHARGE, FIGHT, SHOOT, phrase_of, spelt_right
from webapp.question.words import Word
from webapp.rules.codex import Faction
from webapp.rules.units.datasheet import RETIRED

_VERSUS = re.compile("vs?|versus|into|against")
_VERB = re.compile(f"{CHARGE}|{SHOOT}|{FIGHT}|{ATTACK}|overwatch(?:es|ing)?|sweeps|survives?")
_PREPOSITION = re.compile("at|on|to")


class Span(NamedTuple):
    start: int
    end: int

    def within(self, other: "Span") -> bool:
        return other.start <= self.start and self.end <= other.end


class Half(NamedTuple):
    """One side's words. Those in `span` name its unit, which may be any of `units`, the likeliest first."""

    words: Sequence[Word]
    span: Span = Span(0, 0)
    units: Sequence[Match[Listing]] = ()
    faction: Faction | None = None
    faction_span: Span = Span(0, 0)
    missing: bool = False
    """Whether `span` names a unit that this catalogue lacks in this edition."""


@per_edition
def unit_names(catalogue: Catalogue, edition: int) -> Names[Listing]:
    index = catalogue.units(edition)
    usual = sorted((each for each in index.listings if each.mode != "Combat Patrol"), key=lambda each: bool(each.mode))
    retired = [each for each in index.by_id.values() if each.mode == RETIRED]
    names = [(each.name, now) for each in (*usual, *retired) for now in index.current(each)]
    nicknamed = [
        (name, index.by_id[unit]) for unit, all_ in nicknames().units.items() if unit in index.by_id for name in all_
    ]
    return Names(names, [(name, listing) for name, listing in nicknamed if listing.offered])


@per_edition
def _missing_names(catalogue: Catalogue, edition: int) -> Names[str]:
    """So that a Leviathan Dreadnought is not taken for a Dreadnought."""
    others = (each.name for other in EDITIONS if other != edition for each in catalogue.units(other).listings)
    return Names((name, name) for name in dict.fromkeys((*legends_names(), *others)))


@per_edition
def _faction_names(catalogue: Catalogue, _: int) -> Names[Faction]:
    every = catalogue.factions.values()
    return Names((), ((n, f) for f in every for n in (f.name, *f.aliases, *nicknames().factions.get(f.id, ()))))


def spans(start: int, end: int) -> Iterator[Span]:
    """Those that begin at `start` and could be a name, the longest first."""
    return (Span(start, stop) for stop in range(min(end, start + LONGEST_NAME), start, -1))


def fielded_by(catalogue: Catalogue, listing: Listing, faction: Faction) -> bool:
    own = catalogue.factions[listing.faction]
    return faction.id in (own.id, own.parent) or faction.parent == own.id


class _Finder:
    def __init__(self, catalogue: Catalogue, words: Sequence[Word], edition: int) -> None:
        self.catalogue, self.words, self.edition = catalogue, words, edition
        self.half = cache(self._half)
        every = [span for start in range(len(words)) for span in spans(start, len(words))]
        units, factions = unit_names(catalogue, edition), _faction_names(catalogue, edition)
        phrases = [span for span in every if phrase_of(words[slice(*span)])]
        every = [span for span in every if not any(span.within(phrase) for phrase in phrases)]
        self.factions = {
            span: found[0].value
            for span in every
            if (found := factions.find(words[slice(*span)])) and found[0].fit == Fit.NICKNAME
        }
        self.units = {span: named for span in every if (named := units.find(words[slice(*span)]))}
        for span in every:
            missing = _missing_names(catalogue, edition).find(words[slice(*span)])
            known = self.units.get(span)
            if missing and missing[0].fit < (known[0].fit if known else Fit.MISSPELT_PART):
                self.units[span] = []
        for faction in (span for span in self.factions if span.end - span.start > 1):
            # No unit is meant by "guard terminators" in "death guard terminators", nor by "blood angels" alone.
            cut = [span for span in self.units if faction.start < span.start < faction.end]
            cut += [faction] * any(match.fit >= Fit.PART for match in self.units.get(faction, ())[:1])
            self.units = {span: found for span, found in self.units.items() if span not in cut}

    def _is_squad_and_leader(self, span: Span) -> bool:
        """A "terminator captain" is one model, but in "terminators captain" the first word is a squad."""
        first, found = self.words[span.start].key, self.units[span]
        partial = bool(found) and found[0].fit >= Fit.PART and first.endswith("s")
        return partial and self._leads(Span(span.start + 1, span.end), Span(span.start, span.start + 1))

    def _leads(self, leader: Span, squad: Span) -> bool:
        found = self.units.get(leader, [])
        led = {
            unit
            for match in found
            if match.fit == found[0].fit
            or fielded_by(self.catalogue, match.value, self.catalogue.factions[found[0].value.faction])
            for unit in self.catalogue.datasheet(match.value.id, self.edition).leads
        }
        return any(match.value.id in led for match in self.units.get(squad, ()))

    def _mentions(self, half: Span) -> list[Span]:
        """The longest names of units, but for the name of a faction that stands before one."""
        found = [span for span in self.units if span.within(half) and not self._is_squad_and_leader(span)]
        names = [*found, *(span for span in self.factions if span.within(half))]
        starts = {span.start for span in found}
        longest = [span for span in found if not any(span != other and span.within(other) for other in names)]
        return [
            span
            for span in longest
            if span not in self.factions or not (span.end in starts and self._of_faction(span, found))
        ]

    def _of_faction(self, faction: Span, found: list[Span]) -> bool:
        """Whether the words after that faction's name are a unit of it."""
        after = (match.value for span in found if span.start == faction.end for match in self.units[span])
        return any(fielded_by(self.catalogue, listing, self.factions[faction]) for listing in after)

    def _half(self, half: Span) -> Half:
        words, mentions = self.words[slice(*half)], self._mentions(half)
        if not mentions:
            return Half(words)

        def vague(span: Span) -> bool:
            return not self.units[span] or (span.end - span.start == 1 and self.units[span][0].fit > Fit.WHOLE)

        span = min(mentions, key=lambda span: (vague(span), span.start))
        # In "a captain with 5 terminators" the unit is the squad.
        squads = (each for each in mentions if not vague(each) or self.words[each.start].key.endswith("s"))
        span = next((other for other in squads if other.start >= span.end and self._leads(span, other)), span)
        shifted = Span(span.start - half.start, span.end - half.start)
        found = Half(words, shifted, self.units[span], missing=not self.units[span])
        for other, faction in self.factions.items():
            apart = other.within(half) and (other.end <= span.start or other.start >= span.end)
            if apart and (own := [m for m in found.units if fielded_by(self.catalogue, m.value, faction)]):
                own.sort(key=lambda match: (match.fit > Fit.WHOLE, match.value.faction != faction.id))
                at = Span(other.start - half.start, other.end - half.start)
                return found._replace(units=own, faction=faction, faction_span=at)
        return found

    def cuts(self) -> Iterator[tuple[Span, Span]]:
        """The ways to divide the words into the attacker's and the defender's, the likeliest first."""
        keys, size = [spelt_right(word) for word in self.words], len(self.words)
        named = [span for span in self._mentions(Span(0, size)) if span.end - span.start > 1]
        for pattern in (_VERSUS, _VERB, _PREPOSITION):
            for at, key in enumerate(keys):
                if not pattern.fullmatch(key) or any(Span(at, at + 1).within(span) for span in named):
                    continue
                if re.match(f"(?:and |then )+(?:{_VERB.pattern}) ", " ".join(keys[at + 1 :])):
                    continue  # Both verbs of "shoots and charges" are the attacker's.
                if key.startswith("survive"):
                    yield Span(at + 1, size), Span(0, at)
                elif pattern is _VERB and keys[at + 1 : at + 2] == ["by"]:
                    yield Span(at, size), Span(0, at)
                else:
                    # A verb also says how the attacker attacks.
                    yield Span(0, at + (pattern is _VERB)), Span(at + 1, size)
                    if pattern is _VERB and "with" in keys[at:] and not self.half(Span(0, at)).units:
                        yield Span(middle := keys.index("with", at), size), Span(0, middle)  # "Kill a rhino with…"


def split_sides(catalogue: Catalogue, words: Sequence[Word], edition: int) -> tuple[Half, Half]:
    """With no word such as "vs" between two units, all the words are the attacker's."""
    finder = _Finder(catalogue, words, edition)
    cuts = [(finder.half(first), finder.half(second)) for first, second in finder.cuts()]
    whole = next((cut for cut in cuts if all(half.units or half.missing for half in cut)), None)
    if whole or (cuts and any(re.fullmatch(f"{_VERSUS.pattern}|{ATTACK}", spelt_right(word)) for word in words)):
        return whole or cuts[0]
    return finder.half(Span(0, len(words))), Half(())
