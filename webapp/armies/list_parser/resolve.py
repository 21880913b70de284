"""Looks up everything that a parsed names, and gives the army."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from webapp.armies import army as limits
from webapp.armies.army import Army, ArmyUnit
from webapp.armies.list_parser import attachments
from webapp.armies.list_parser.defaults import is_abridged, left_out, most_of, successors
from webapp.armies.list_parser.files import HOW_TO_EXPORT, refusal, text_of
from webapp.armies.list_parser.lines import count_items, lines_of
from webapp.armies.list_parser.lookup import SEGMENTS, detachments_in, name_lookup
from webapp.armies.list_parser.parsed import ListEntry, ParsedList
from webapp.armies.list_parser.roster import read_roster
from webapp.armies.list_parser.text import read_text
from webapp.armies.list_parser.units import UnitParser
from webapp.armies.list_parser.wargear import wargear_matcher
from webapp.armies.list_parser.words import vocabulary, words_of
from webapp.catalogue.catalogue import Catalogue, NotFound
from webapp.matchup.errors import shortened
from webapp.matchup.field_types import MAX_NAME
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
        default = wargear_counts(default_models(sheet, size))
        difference = sum(abs(default[item] - count) for item, count in wargear.items() if item in default)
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
        self.faction = self.names.faction(
            declared, [entry.name for entry in parsed.entries], [*parsed.detachments, *parsed.preamble, *parsed.above]
        )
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
        """Parses the unit against each datasheet that its name may mean, and keeps the best fit. A tie gives none."""
        sure = self.names.matches(entry.name, self.faction)
        listings = sure or self.names.partial_matches(entry.name, self.faction)
        if guesses := len(listings) - bool(sure):
            self._guessed += guesses * count_items(entry.contents)
            if self._guessed > MAX_GUESSED_ITEMS:
                return self._parse_unit(entry, None)
        units = [self._parse_unit(entry, self.catalogue.datasheet(each.id, self.edition)) for each in listings]
        # In notes, "Rubrics" is short for the one datasheet that has the word.
        short = entry.partial and len(listings) == 1 and set(words_of(entry.name)) < set(words_of(listings[0].name))
        if not sure and not short:
            units = [each for each in units if each.matcher.wargear and not each.matcher.unknown]
        fewest = min((each.matcher.unknown.total() for each in units), default=0)
        best = [each for each in units if each.matcher.unknown.total() == fewest]
        sheets = [each.matcher.sheet for each in best if each.matcher.sheet]
        if sure:
            tied = len({sheet.faction for sheet in sheets}) > 1  # Within a faction, a retired name means the first.
        else:
            tied = len(sheets) > 1 and len(words_of(sheets[0].name)) == len(words_of(sheets[1].name))
        return best[0] if best and not tied else self._parse_unit(entry, None)

    def _former(self, sheet: Datasheet) -> Datasheet:
        """The datasheet as it was before its latest codex, for which 10th edition's stands."""
        listings = self.names.index.by_id.values()
        retired = next((each.id for each in listings if sheet.id in each.successors), sheet.id)
        try:
            return self.catalogue.datasheet(retired, 10)
        except NotFound:
            return sheet

    def _complete(self, unit: UnitParser) -> int:
        """Adds to the unit's wargear what its list leaves unsaid, with a remark for each guess. Gives its size."""
        matcher, sheet, size = unit.matcher, unit.matcher.sheet, unit.size
        if sheet is None:
            return size or 1
        wargear = matcher.wargear
        if size is None:
            size = _likely_size(sheet, unit.entry.points, Counter() if unit.shared or unit.entry.partial else wargear)
            if len(sheet.sizes) > 1 and (size > 1 or not wargear):
                matcher.remarks.append(f"The list gives no number of models, so it was taken to be {size}.")
        models = unit.model_types(sheet, size) if size <= limits.MAX_MODELS else []
        if not models or wargear.total() > limits.MAX_COUNT * limits.MAX_WARGEAR:
            return size
        for item in unit.shared:
            wargear[item] = max(wargear[item], most_of(sheet, models, item))
        if matcher.unknown:
            absent = left_out(sheet, models, wargear)
            for name, new in successors(matcher.unknown, self._former(sheet), sheet, absent).items():
                wargear[new] += absent.pop(new, 0)
                del matcher.unknown[name]
                matcher.read_as(name, new)
        # An unknown name may be what replaces a default, so the player settles it first.
        absent = left_out(sheet, models, wargear) if wargear and not matcher.unknown else Counter()
        if is_abridged(sheet, size, wargear, absent):
            wargear += absent
            matcher.remarks += [f"{n}× {matcher.names[item]} added from the datasheet." for item, n in absent.items()]
        return size

    def _unit(self, unit: UnitParser, size: int, joins: int | None) -> ArmyUnit:
        entry, matcher, sheet = unit.entry, unit.matcher, unit.matcher.sheet
        wargear, remarks = matcher.wargear, matcher.remarks
        unknown: Counter[str] = Counter()
        for name, count in matcher.unknown.items():
            unknown[self._storable(name)] += count
        enhancements, lacking = (
            _distinct(matcher.enhancements),
            _distinct(map(self._storable, matcher.unknown_enhancements)),
        )
        for count, limit, what in (
            (size, limits.MAX_MODELS, "models"),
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
            size=size,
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

    def _implied_detachments(self, units: list[UnitParser]) -> tuple[str, ...]:
        """A list that has lost its top still shows its detachments by its enhancements, unless two share a name."""
        rules, borne = self.codex.enhancements, {each for unit in units for each in unit.matcher.enhancements}
        names = Counter(rule.name for rule in rules if not rule.entry.retired)
        groups = (rule.group_slug for rule in rules if rule.id in borne and names[rule.name] == 1)
        implied = _distinct(group for group in groups if group in self.codex.detachments)
        return () if self.unknown_detachments else implied[: limits.MAX_DETACHMENTS]

    def _joins(self, units: list[UnitParser]) -> dict[int, int]:
        """The place of each leader's squad, by the leader's place."""
        parsed, entries = self.parsed, self.parsed.entries
        sheets = [unit.matcher.sheet for unit in units]
        joins = attachments.by_role(entries) | attachments.by_group(entries, sheets)
        headed = [0] * bool(parsed.preamble) + [
            place + 1 for place, unit in enumerate(units[:-1]) if unit.free_text[-1:] == unit.entry.body[-1:] != []
        ]
        for start, end in zip(headed, [*headed[1:], len(entries)], strict=False):
            places = [place for place in range(start, end) if entries[place].section == entries[start].section]
            if not any(entries[place].role or entries[place].grouped for place in places) and (
                found := attachments.by_heading(places, sheets)
            ):
                joins.update(found)
                if start:
                    units[start - 1].free_text.pop()
                else:
                    parsed.preamble.pop()
        parsed.unread += attachments.by_name(entries, sheets, joins)
        return joins

    def build(self) -> ReadResult:
        parsed = self.parsed
        units, sizes = [], []
        for entry in parsed.entries:
            units.append(self._best_datasheet(entry))
            sizes.append(self._complete(units[-1]))
            self._unit(units[-1], sizes[-1], None)  # A unit past its limits is refused before the rest are read.
        if not units or not (
            self.declared or any(unit.matcher.sheet or self.names.exactly(unit.entry.name) for unit in units)
        ):
            raise refusal(f"That does not look like a Warhammer 40,000 army list: it names no unit. {HOW_TO_EXPORT}")
        if (most := max(len(self.detachments), len(self.unknown_detachments))) > limits.MAX_DETACHMENTS:
            raise refusal(f"The list has {most} detachments, and the limit is {limits.MAX_DETACHMENTS}.")
        self._from_summary(units)
        joins = self._joins(units)
        stated = parsed.stated_points or 0
        army = Army(
            edition=10 if self.edition == 10 else 11,
            faction=self.faction.id if self.faction else None,
            detachments=self.detachments or self._implied_detachments(units),
            unknown_detachments=tuple(map(self._storable, self.unknown_detachments)),
            units=tuple(self._unit(unit, sizes[place], joins.get(place)) for place, unit in enumerate(units)),
            stated_points=stated if stated <= limits.MAX_POINTS and stated else None,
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
