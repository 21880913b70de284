"""Looks up everything that a parsed names, and gives the army."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from webapp.armies import army as limits
from webapp.armies.army import Army, ArmyUnit
from webapp.armies.list_parser import attachments
from webapp.armies.list_parser.files import HOW_TO_EXPORT, refusal, text_of
from webapp.armies.list_parser.lines import count_items, lines_of
from webapp.armies.list_parser.lookup import SEGMENTS, detachments_in, name_lookup
from webapp.armies.list_parser.parsed import ListEntry, ParsedList
from webapp.armies.list_parser.roster import read_roster
from webapp.armies.list_parser.text import read_text
from webapp.armies.list_parser.units import UnitParser
from webapp.armies.list_parser.wargear import wargear_matcher
from webapp.armies.list_parser.words import vocabulary
from webapp.catalogue.catalogue import Catalogue
from webapp.matchup.errors import shortened
from webapp.matchup.model import MAX_NAME
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.loadout import default_models, wargear_counts

MAX_GUESSED_ITEMS = 1000
"""Where a name could mean several datasheets, its items are read against each. This bounds that for a whole list."""


@dataclass(frozen=True)
class ReadResult:
    """The army, and the lines of the list that are no part of it."""

    army: Army
    unread: tuple[str, ...] = ()
    """Free text within the list. It may hold a name, so it is shown once and never stored."""
    above: tuple[str, ...] = ()
    """The same, above the list."""


def _likely_size(sheet: Datasheet, points: int | None, wargear: Counter[str]) -> int:
    """For a list that gives none: the size whose default wargear, and then whose price, is nearest."""

    def distance(size: int) -> tuple[int, int]:
        difference = abs(wargear_counts(default_models(sheet, size)).total() - wargear.total()) if wargear else 0
        return difference, abs((sheet.cost(size) or 0) - points) if points else 0

    priced = {price.models for price in sheet.points}
    return min(sheet.sizes, key=lambda size: (*distance(size), bool(points) and size not in priced))


class _ArmyBuilder:
    """Settles a list's faction and detachments, and then each unit's datasheet, wargear and leaders."""

    def __init__(self, catalogue: Catalogue, edition: int, parsed: ParsedList) -> None:
        self.catalogue, self.edition, self.parsed = catalogue, edition, parsed
        self.names = name_lookup(catalogue, edition)
        declared = [faction for text in parsed.factions for faction in self.names.factions_in(text)]
        declared = declared or [faction for text in parsed.titles for faction in self.names.factions_in(text)]
        self.declared = bool(declared)
        self.faction = self.names.faction(declared, [entry.name for entry in parsed.entries])
        self.codex = catalogue.codex(self.faction.id if self.faction else None, edition)
        self.detachments, self.unknown_detachments = self._detachments()
        self._guessed = 0
        people = [re.escape(name) for name in parsed.people[:20] if len(name) > 2]
        self._people = re.compile(rf"(?<!\w)(?:{'|'.join(people)})(?!\w)", re.IGNORECASE) if people else None

    def _detachments(self) -> tuple[tuple[str, ...], list[str]]:
        parsed = self.parsed
        found: list[str] = []
        unknown: list[str] = []
        for text in parsed.detachments[:20]:
            known, rest = detachments_in(text, self.codex)
            found += known
            unknown += rest
        for lines in (parsed.preamble, parsed.above):
            for text in lines[-20:]:
                known, rest = detachments_in(text, self.codex)
                if known and not rest:
                    found += known
                    lines.remove(text)
        if self.faction and not found and not unknown:
            other = self.catalogue.codex(self.faction.id, 21 - self.edition)
            unknown = [text for text in parsed.preamble[:20] if not detachments_in(text, other)[1]]
            parsed.preamble = [text for text in parsed.preamble if text not in unknown]
        if not found and not unknown:
            parts = [part for title in parsed.titles[:5] for part in SEGMENTS.split(title)[1:][-1:]]
            found = [each for part in parts for each in detachments_in(part, self.codex)[0]]
        return tuple(dict.fromkeys(found)), list(dict.fromkeys(filter(None, unknown)))

    def _storable(self, text: str) -> str:
        """The text without the player's or team's name, cut to the length that is stored."""
        return (self._people.sub("…", text) if self._people else text)[:MAX_NAME].strip() or "…"

    def _parse_unit(self, entry: ListEntry, sheet: Datasheet | None) -> UnitParser:
        matcher = wargear_matcher(self.catalogue, self.edition, sheet, self.codex, self.detachments)
        return UnitParser(entry, matcher, partial(vocabulary, self.catalogue), self.parsed.android_bullets)

    def _best_datasheet(self, entry: ListEntry) -> UnitParser:
        """Parses the unit against each datasheet that its name may mean, and keeps the best fit."""
        sure = self.names.matches(entry.name, self.faction)
        listings = sure[:4] or self.names.partial_matches(entry.name, self.faction)
        if guesses := len(listings) - bool(sure):
            self._guessed += guesses * count_items(entry.contents)
            if self._guessed > MAX_GUESSED_ITEMS:
                listings = sure[:1]  # A name that is not sure is then left for the player to settle.
        units = [self._parse_unit(entry, self.catalogue.datasheet(each.id, self.edition)) for each in listings]
        if not sure:
            units = [each for each in units if each.matcher.wargear and not each.matcher.unknown]
        return min(units, key=lambda each: len(each.matcher.unknown)) if units else self._parse_unit(entry, None)

    def _unit(self, unit: UnitParser, joins: int | None) -> ArmyUnit:
        entry, matcher, sheet = unit.entry, unit.matcher, unit.matcher.sheet
        noted = entry.partial and not entry.body
        size, wargear, remarks = unit.size, matcher.wargear, list(matcher.remarks)
        if sheet and size is None:
            size = _likely_size(sheet, entry.points, Counter() if noted else wargear)
            if len(sheet.sizes) > 1 and (size > 1 or not wargear):
                remarks.append(f"The list gives no number of models, so it was taken to be {size}.")
        if noted and wargear:
            remarks = [
                *remarks,
                f"It has its default wargear: set {', '.join(matcher.names[item] for item in wargear)}.",
            ]
            wargear = Counter()
        unknown: Counter[str] = Counter()
        for name, count in matcher.unknown.items():
            unknown[self._storable(name)] += count
        enhancements, lacking = (
            _distinct(matcher.enhancements),
            _distinct(map(self._storable, matcher.unknown_enhancements)),
        )
        for count, limit, what in (
            (size or 1, limits.MAX_MODELS, "models"),
            (max((wargear + unknown).values(), default=0), limits.MAX_COUNT, "of one piece of wargear"),
            (max(len(wargear), len(unknown)), limits.MAX_WARGEAR, "kinds of wargear"),
            (max(len(enhancements), len(lacking)), limits.MAX_ENHANCEMENTS, "enhancements"),
            (entry.points or 0, limits.MAX_POINTS, "points"),
        ):
            if count > limit:
                raise refusal(f"“{shortened(entry.name)}” has {shortened(count)} {what}, and the limit is {limit:,}.")
        return ArmyUnit(
            name=self._storable(entry.name),
            unit=sheet.id if sheet else None,
            size=size or 1,
            wargear=dict(wargear) or None,
            unknown_wargear=dict(unknown),
            enhancements=enhancements,
            unknown_enhancements=lacking,
            options=_distinct(matcher.options)[:1],
            points=entry.points,
            warlord=matcher.warlord,
            joins=joins,
            remarks=_distinct(map(self._storable, remarks))[: limits.MAX_WARGEAR],
        )

    def _from_summary(self, units: list[UnitParser]) -> None:
        """Takes the warlord and enhancements from the list's summary, if no unit names them."""
        parsed = self.parsed
        if parsed.warlord and not any(unit.matcher.warlord for unit in units):
            for place in attachments.called(parsed.warlord, parsed.entries)[:1]:
                units[place].matcher.warlord = True
        if not any(unit.matcher.enhancements or unit.matcher.unknown_enhancements for unit in units):
            for name, bearer in parsed.enhancements[:20]:
                matchers = [units[place].matcher for place in attachments.called(bearer, parsed.entries)]
                if matchers:
                    min(matchers, key=lambda matcher: len(matcher.enhancements)).enhance(name)
                else:
                    parsed.unread.append(f"{name} (on {bearer})")

    def _joins(self, units: list[UnitParser]) -> dict[int, int]:
        """The place of each leader's squad, by the leader's place."""
        parsed, entries = self.parsed, self.parsed.entries
        sheets = [unit.matcher.sheet for unit in units]
        joins = attachments.by_role(entries)
        headed = [0] * bool(parsed.preamble) + [
            place + 1 for place, unit in enumerate(units[:-1]) if unit.free_text[-1:] == unit.entry.body[-1:] != []
        ]
        for start, end in zip(headed, [*headed[1:], len(entries)], strict=False):
            places = [place for place in range(start, end) if entries[place].section == entries[start].section]
            if not any(entries[place].role for place in places) and (found := attachments.by_heading(places, sheets)):
                joins.update(found)
                if start:
                    units[start - 1].free_text.pop()
                else:
                    parsed.preamble.pop()
        parsed.unread += attachments.by_name(entries, sheets, joins)
        return joins

    def build(self) -> ReadResult:
        parsed = self.parsed
        units = []
        for entry in parsed.entries:
            units.append(self._best_datasheet(entry))
            self._unit(units[-1], None)  # A unit past its limits is refused before the rest are read.
        if not units or not (self.declared or any(unit.matcher.sheet for unit in units)):
            raise refusal(f"That does not look like a Warhammer 40,000 army list: it names no unit. {HOW_TO_EXPORT}")
        if (most := max(len(self.detachments), len(self.unknown_detachments))) > limits.MAX_DETACHMENTS:
            raise refusal(f"The list has {most} detachments, and the limit is {limits.MAX_DETACHMENTS}.")
        self._from_summary(units)
        joins = self._joins(units)
        army = Army(
            edition=10 if self.edition == 10 else 11,
            faction=self.faction.id if self.faction else None,
            detachments=self.detachments,
            unknown_detachments=tuple(map(self._storable, self.unknown_detachments)),
            units=tuple(self._unit(unit, joins.get(place)) for place, unit in enumerate(units)),
        )
        unread = [*parsed.preamble, *(line.text for unit in units for line in unit.free_text), *parsed.unread]
        if (count := len(unread) + len(parsed.above)) > limits.MAX_UNREAD:
            raise refusal(f"{count:,} lines are no part of a list, and the limit is {limits.MAX_UNREAD}. Cut them out.")
        return ReadResult(army, tuple(map(self._storable, unread)), tuple(map(self._storable, parsed.above)))


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


def read_army(catalogue: Catalogue, data: bytes, edition: int = 11) -> ReadResult:
    """Raises BadInput for what is no list or is past a limit, and never for a name that it does not know."""
    text = text_of(data)
    parsed = read_roster(text) or read_text(lines_of(text), name_lookup(catalogue, edition))
    if len(parsed.entries) > limits.MAX_UNITS:
        raise refusal(f"The list has {len(parsed.entries):,} units, and the limit is {limits.MAX_UNITS}.")
    return _ArmyBuilder(catalogue, edition, parsed).build()
