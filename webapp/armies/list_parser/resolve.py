"""Looks up everything that a draft names, and gives the army."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from webapp.armies import army as limits
from webapp.armies.army import Army, ArmyUnit
from webapp.armies.list_parser import joining
from webapp.armies.list_parser.draft import Draft, ListEntry
from webapp.armies.list_parser.files import HOW_TO_EXPORT, refusal, text_of
from webapp.armies.list_parser.kit import kit_for
from webapp.armies.list_parser.lines import count_items, lines_of
from webapp.armies.list_parser.naming import SEGMENTS, detachments_in, names_of
from webapp.armies.list_parser.roster import read_roster
from webapp.armies.list_parser.squad import Squad
from webapp.armies.list_parser.text import read_text
from webapp.armies.list_parser.words import lexicon
from webapp.catalogue.catalogue import Catalogue
from webapp.matchup.errors import shortened
from webapp.matchup.model import MAX_NAME
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.loadout import default_models, wargear_counts

MAX_GUESSED_ITEMS = 1000
"""Where a name could mean several datasheets, its items are read against each. This bounds that for a whole list."""


@dataclass(frozen=True)
class Reading:
    army: Army
    unread: tuple[str, ...] = ()
    """Free text within the list. It may hold a name, so it is shown once and never stored."""
    above: tuple[str, ...] = ()
    """The same, above the list."""


def _likely_size(sheet: Datasheet, points: int | None, wargear: Counter[str]) -> int:
    """For a list that gives none: the size whose default wargear, and then whose price, is nearest."""

    def distance(size: int) -> tuple[int, int]:
        apart = abs(wargear_counts(default_models(sheet, size)).total() - wargear.total()) if wargear else 0
        return apart, abs((sheet.cost(size) or 0) - points) if points else 0

    priced = {price.models for price in sheet.points}
    return min(sheet.sizes, key=lambda size: (*distance(size), bool(points) and size not in priced))


class _Muster:
    def __init__(self, catalogue: Catalogue, edition: int, draft: Draft) -> None:
        self.catalogue, self.edition, self.draft = catalogue, edition, draft
        self.names = names_of(catalogue, edition)
        declared = [faction for text in draft.factions for faction in self.names.factions_in(text)]
        declared = declared or [faction for text in draft.titles for faction in self.names.factions_in(text)]
        self.declared = bool(declared)
        self.faction = self.names.faction(declared, [entry.name for entry in draft.entries])
        self.codex = catalogue.codex(self.faction.id if self.faction else None, edition)
        self.detachments, self.unknown_detachments = self._detachments()
        self._guessed = 0
        people = [re.escape(name) for name in draft.people[:20] if len(name) > 2]
        self._people = re.compile(rf"(?<!\w)(?:{'|'.join(people)})(?!\w)", re.IGNORECASE) if people else None

    def _detachments(self) -> tuple[tuple[str, ...], list[str]]:
        draft = self.draft
        found: list[str] = []
        unknown: list[str] = []
        for text in draft.detachments[:20]:
            known, rest = detachments_in(text, self.codex)
            found += known
            unknown += rest
        for lines in (draft.preamble, draft.above):
            for text in lines[-20:]:
                known, rest = detachments_in(text, self.codex)
                if known and not rest:
                    found += known
                    lines.remove(text)
        if self.faction and not found and not unknown:
            other = self.catalogue.codex(self.faction.id, 21 - self.edition)
            unknown = [text for text in draft.preamble[:20] if not detachments_in(text, other)[1]]
            draft.preamble = [text for text in draft.preamble if text not in unknown]
        if not found and not unknown:
            parts = [part for title in draft.titles[:5] for part in SEGMENTS.split(title)[1:][-1:]]
            found = [each for part in parts for each in detachments_in(part, self.codex)[0]]
        return tuple(dict.fromkeys(found)), list(dict.fromkeys(filter(None, unknown)))

    def _kept(self, text: str) -> str:
        return (self._people.sub("…", text) if self._people else text)[:MAX_NAME].strip() or "…"

    def _squad(self, entry: ListEntry, sheet: Datasheet | None) -> Squad:
        kit = kit_for(self.catalogue, self.edition, sheet, self.codex, self.detachments)
        return Squad(entry, kit, partial(lexicon, self.catalogue), self.draft.stepped)

    def _identified(self, entry: ListEntry) -> Squad:
        sure = self.names.surely(entry.name, self.faction)
        listings = sure[:4] or self.names.possibly(entry.name, self.faction)
        if guesses := len(listings) - bool(sure):
            self._guessed += guesses * count_items(entry.contents)
            if self._guessed > MAX_GUESSED_ITEMS:
                listings = sure[:1]  # A name that is not sure is then left for the player to settle.
        squads = [self._squad(entry, self.catalogue.datasheet(each.id, self.edition)) for each in listings]
        if not sure:
            squads = [each for each in squads if each.kit.wargear and not each.kit.unknown]
        return min(squads, key=lambda each: len(each.kit.unknown)) if squads else self._squad(entry, None)

    def _unit(self, squad: Squad, joins: int | None) -> ArmyUnit:
        entry, kit, sheet = squad.entry, squad.kit, squad.kit.sheet
        noted = entry.partial and not entry.body
        size, wargear, remarks = squad.size, kit.wargear, list(kit.remarks)
        if sheet and size is None:
            size = _likely_size(sheet, entry.points, Counter() if noted else wargear)
            if len(sheet.sizes) > 1 and (size > 1 or not wargear):
                remarks.append(f"The list gives no number of models, so it was taken to be {size}.")
        if noted and wargear:
            remarks = [*remarks, f"It has its default wargear: set {', '.join(kit.names[item] for item in wargear)}."]
            wargear = Counter()
        unknown: Counter[str] = Counter()
        for name, count in kit.unknown.items():
            unknown[self._kept(name)] += count
        enhancements, lacking = _distinct(kit.enhancements), _distinct(map(self._kept, kit.unknown_enhancements))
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
            name=self._kept(entry.name),
            unit=sheet.id if sheet else None,
            size=size or 1,
            wargear=dict(wargear) or None,
            unknown_wargear=dict(unknown),
            enhancements=enhancements,
            unknown_enhancements=lacking,
            options=_distinct(kit.options)[:1],
            points=entry.points,
            warlord=kit.warlord,
            joins=joins,
            remarks=_distinct(map(self._kept, remarks))[: limits.MAX_WARGEAR],
        )

    def _from_summary(self, squads: list[Squad]) -> None:
        """The summary at the top counts where the units themselves are silent."""
        draft = self.draft
        if draft.warlord and not any(squad.kit.warlord for squad in squads):
            for place in joining.called(draft.warlord, draft.entries)[:1]:
                squads[place].kit.warlord = True
        if not any(squad.kit.enhancements or squad.kit.unknown_enhancements for squad in squads):
            for name, bearer in draft.enhancements[:20]:
                kits = [squads[place].kit for place in joining.called(bearer, draft.entries)]
                if kits:
                    min(kits, key=lambda kit: len(kit.enhancements)).enhance(name)
                else:
                    draft.unread.append(f"{name} (on {bearer})")

    def _joins(self, squads: list[Squad]) -> dict[int, int]:
        draft, entries = self.draft, self.draft.entries
        sheets = [squad.kit.sheet for squad in squads]
        joins = joining.by_role(entries)
        headed = [0] * bool(draft.preamble) + [
            place + 1 for place, squad in enumerate(squads[:-1]) if squad.strays[-1:] == squad.entry.body[-1:] != []
        ]
        for start, end in zip(headed, [*headed[1:], len(entries)], strict=False):
            places = [place for place in range(start, end) if entries[place].section == entries[start].section]
            if not any(entries[place].role for place in places) and (found := joining.by_heading(places, sheets)):
                joins.update(found)
                if start:
                    squads[start - 1].strays.pop()
                else:
                    draft.preamble.pop()
        draft.unread += joining.by_name(entries, sheets, joins)
        return joins

    def reading(self) -> Reading:
        draft = self.draft
        squads = []
        for entry in draft.entries:
            squads.append(self._identified(entry))
            self._unit(squads[-1], None)  # A unit past its limits is refused before the rest are read.
        if not squads or not (self.declared or any(squad.kit.sheet for squad in squads)):
            raise refusal(f"That does not look like a Warhammer 40,000 army list: it names no unit. {HOW_TO_EXPORT}")
        if (most := max(len(self.detachments), len(self.unknown_detachments))) > limits.MAX_DETACHMENTS:
            raise refusal(f"The list has {most} detachments, and the limit is {limits.MAX_DETACHMENTS}.")
        self._from_summary(squads)
        joins = self._joins(squads)
        army = Army(
            edition=10 if self.edition == 10 else 11,
            faction=self.faction.id if self.faction else None,
            detachments=self.detachments,
            unknown_detachments=tuple(map(self._kept, self.unknown_detachments)),
            units=tuple(self._unit(squad, joins.get(place)) for place, squad in enumerate(squads)),
        )
        unread = [*draft.preamble, *(line.text for squad in squads for line in squad.strays), *draft.unread]
        if (count := len(unread) + len(draft.above)) > limits.MAX_UNREAD:
            raise refusal(f"{count:,} lines are no part of a list, and the limit is {limits.MAX_UNREAD}. Cut them out.")
        return Reading(army, tuple(map(self._kept, unread)), tuple(map(self._kept, draft.above)))


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


def read_army(catalogue: Catalogue, data: bytes, edition: int = 11) -> Reading:
    """Raises BadInput for what is no list or is past a limit, and never for a name that it does not know."""
    text = text_of(data)
    draft = read_roster(text) or read_text(lines_of(text), names_of(catalogue, edition))
    if len(draft.entries) > limits.MAX_UNITS:
        raise refusal(f"The list has {len(draft.entries):,} units, and the limit is {limits.MAX_UNITS}.")
    return _Muster(catalogue, edition, draft).reading()
