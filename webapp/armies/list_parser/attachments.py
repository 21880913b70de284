"""Which squad each leader of a list joins."""

import re
from collections.abc import Sequence
from itertools import groupby, islice, takewhile

from webapp.armies.army import can_join
from webapp.armies.list_parser.parsed import ListEntry
from webapp.armies.list_parser.words import BRACKETS, key_of
from webapp.rules.units.datasheet import Datasheet

Sheets = Sequence[Datasheet | None]
_SIZE = re.compile(r" ?[x×]\d+$")
_ORDINAL = re.compile(r"(.+?) ?(?:\[(\d{1,2})\]|#(\d{1,2})|\((\d{1,2})\)| (\d{1,2}))")


def called(text: str, entries: Sequence[ListEntry]) -> list[int]:
    """The places of the units that "Char3", "Boyz" or "Boyz[2]" may refer to."""
    tag, _, name = _SIZE.sub("", text).rpartition(":")
    tagged = [at for at, entry in enumerate(entries) if entry.tag and entry.tag in (text, tag)]
    if tagged and (not tag or key_of(entries[tagged[0]].name) == key_of(name)):
        return tagged[:1]
    numbered = _ORDINAL.fullmatch(name.strip())
    key = key_of(BRACKETS.sub("", numbered[1] if numbered else name))
    places = [at for at, entry in enumerate(entries) if key_of(BRACKETS.sub("", entry.name)) == key]
    number = int(next(filter(None, numbered.groups()[1:]))) if numbered else 0
    return places[number - 1 : number] if 0 < number <= len(places) else places


def _leads(leader: Datasheet | None, squad: Datasheet | None) -> bool:
    return leader is not None and squad is not None and squad.id in leader.leads


def _is_leader(sheet: Datasheet | None) -> bool:
    return sheet is not None and can_join(sheet)


def by_role(entries: Sequence[ListEntry]) -> dict[int, int]:
    """The official app puts leaders before their bodyguard, under one heading."""
    joins = {}
    for _, section in groupby(range(len(entries)), key=lambda place: entries[place].section):
        places = list(section)
        squads = [place for place in places if entries[place].role == "bodyguard"]
        for place in places:
            if entries[place].role == "leader" and squads:
                joins[place] = next((squad for squad in squads if squad > place), squads[-1])
    return joins


def by_group(entries: Sequence[ListEntry], sheets: Sheets) -> dict[int, int]:
    """For a heading or a line that makes one attached unit of several, without saying which of them leads."""
    joins: dict[int, int] = {}
    for _, section in groupby(range(len(entries)), key=lambda place: entries[place].section):
        places = [place for place in section if entries[place].grouped and not entries[place].role]
        led = [place for place in places[:3] if any(_leads(sheets[other], sheets[place]) for other in places[:3])]
        squad = next(iter(led or [place for place in places if not _is_leader(sheets[place])]), None)
        if squad is not None:
            after = takewhile(lambda place: _is_leader(sheets[place]), places[places.index(squad) + 1 :])
            joins |= {place: squad for place in (*places[: places.index(squad)], *after) if _is_leader(sheets[place])}
    return joins


def by_heading(places: Sequence[int], sheets: Sheets) -> dict[int, int]:
    """WarOrgan puts a squad and its leaders under a name of their own."""
    for squad in places if 2 <= len(places) <= 3 else ():
        if all(_leads(sheets[place], sheets[squad]) for place in places if place != squad):
            return {place: squad for place in places if place != squad}
    return {}


def by_name(entries: Sequence[ListEntry], sheets: Sheets, joins: dict[int, int]) -> list[str]:
    """Adds to `joins` for lines such as "Leading: Hellblasters", and gives those that it could not follow."""

    def leading(place: int) -> bool:
        return _is_leader(sheets[place])

    def role(place: int) -> object:
        return getattr(sheets[place], "role", None)

    lost = []
    # A squad that names its leader is one particular squad, so squads speak first.
    for place in sorted(range(len(entries)), key=leading):
        for partner in entries[place].partners:
            # With no name, it means the squad below.
            below = (other for other in range(place + 1, len(entries)) if "" not in entries[other].partners)
            others = [other for other in (called(partner, entries) if partner else islice(below, 1)) if other != place]
            if any(joins.get(place) == other or joins.get(other) == place for other in others):
                continue
            pairs = [
                (other, place) if _leads(sheets[other], sheets[place]) or not leading(place) else (place, other)
                for other in others
            ]
            free = [(a, b) for a, b in pairs if a not in joins and b not in joins and a not in joins.values()]
            free.sort(key=lambda pair: any(joins[a] == pair[1] and role(a) == role(pair[0]) for a in joins))
            if free:
                joins[free[0][0]] = free[0][1]
            else:
                lost.append(f"{entries[place].name} with {partner}")
    return lost
