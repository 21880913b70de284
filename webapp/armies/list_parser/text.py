"""Cuts a list's text into its preamble and its units. Every builder begins a unit with its name and points."""

import re

from webapp.armies.list_parser.lines import ListLine
from webapp.armies.list_parser.lookup import NameLookup
from webapp.armies.list_parser.parsed import ListEntry, ParsedList
from webapp.armies.list_parser.words import BRACKETS, key_of, without
from webapp.rules.names import slug


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


def _keys(names: str) -> frozenset[str]:
    return frozenset(map(key_of, names.split(",")))


POINTS = r"(?:pts?|points?|punkte|puntos|punti|pkt)\.?"
_NUMBER = r"(?P<points>\d{1,2}[,.' ’]\d{3}|\d{1,5})(?:[.,]0{1,2})?"
_HEADERS = (
    _pattern(rf"(?P<name>.*?) ?[(\[](?:\d+ ?PL, )?{_NUMBER} ?{POINTS}(?:, [^)\]]*)?[)\]] ?[:\-–]? ?(?P<inline>.*)"),
    _pattern(rf"(?P<name>.*?[^\d\s+(\[,.:=–—-])[ ,:=–—-]{{1,3}}{_NUMBER} ?{POINTS}(?: ?: ?(?P<inline>.*))?"),
    _pattern(r"(?P<name>\D.*?|\d+x? .*?) ?[(\[](?P<points>\d[05]|\d{3,4})[)\]](?: ?: ?(?P<inline>.*))?"),
)
_COUNTED = _pattern(r"(?:(?P<tag>[a-z]{2,10}\d{1,3}) ?: ?)?(?:(?P<size>\d{1,4})(?: ?[x×] | ))?(?P<name>.*)")
_SQUADS = _pattern(r"(?P<copies>\d) ?[x×] ?(?P<size>\d{1,2}) (?P<name>.+)")
_TRAILING_SIZE = _pattern(r"(?P<name>.+?) (?:[x×] ?(?P<size>\d{1,2})|\((?P<models>\d{1,2})(?: models?)?\))")
_LABELLED = re.compile(r"(?P<label>[^:]{1,50}?) ?:(?!//) ?(?P<value>.*)")
_BEARER = _pattern(r"(?:& ?)?(?P<name>.+?) \(on (?P<bearer>.+)\)")
_DETACHMENT_POINTS = _pattern(r"\(\d(?:/\d)? ?(?:DP|[^()]*(?:d[eé]tach|destacam|distacc|kontingent)[^()]*)\)")
_ATTACHED_HEADING = re.compile(r"attached-units|attached-unit-\d+|unites-attachees|unite-\d+-attachee")
_CREDIT = _pattern(r"(?:export|created|generated|made|built)\S* (?:with|avec|by|using|mit|con) |https?://\S+$")
_PEOPLE = _pattern(r"(?:player|team|joueur|[eé]quipe|spieler|club|author|owner|captain name|discord|e-?mail|name$)")
_ROLE = re.compile(r"attached-as|attachee?-en-tant-que")
_PARTNER = _pattern(r"(?:leading|leader|leads|led by|attached to|supporting|supported by|joined (?:to|by))\b:? (.+)")

_BATTLE_SIZES = _keys("Combat Patrol,Incursion,Strike Force,Onslaught,Force de Frappe,Offensive,Patrouille,Army Roster")
_SETTINGS = _keys(
    "Take and Hold,Purge the Foe,Priority Assets,Disruption,Reconnaissance,Éliminez l'Adversaire,Prendre et Tenir,"
    "Perturbation,Atouts Prioritaires,Show/Hide Options,Battle Size,Force Disposition,Disposition,"
    "Dispositions des Forces,Total Army Points,Army Points,Points,Total,Total Points,Number of Units,Secondary,"
    "List Name,Army Name,Interactive List Link"
)
_SECTIONS = _keys(
    "Character,Epic Hero,Epic Heroes,Battleline,Dedicated Transport,Transport,Other Datasheets,Other,Allied Units,"
    "Allies,Infantry,Vehicle,Monster,Mounted,Beast,Swarm,Aircraft,Fortification,Walker,Configuration,Personnages,"
    "Ligne,Transport Assigné,Transports Assignés,Autres Fiches Techniques,Unités Alliées"
)
_FACTION_LABELS = _keys("Faction,Faction Keyword,Factions Used,Army,Army Faction,Chapter,Subfaction")
_DETACHMENT_LABELS = _keys("Detachment,Detachment Rule,Detachment Choice,Detachment Used")
_ENHANCEMENT_LABELS = _keys("Enhancement,Army Enhancements")


def _header(text: str) -> ListEntry | None:
    """The unit that a line such as "10x Boyz (80 pts): Choppa" begins, or None."""
    patterns = _HEADERS if re.search(rf"\d ?{POINTS}", text, re.IGNORECASE) else _HEADERS[2:]
    found = next(filter(None, (pattern.fullmatch(text) for pattern in patterns)), None)
    counted = found and _COUNTED.fullmatch(found["name"].strip(" -–"))
    if not found or not counted:
        return None
    entry = ListEntry(counted["name"], int(re.sub(r"\D", "", found["points"])), inline=found["inline"] or "")
    entry.tag, entry.size = counted["tag"] or "", int(counted["size"] or 0) or None
    if trailing := _TRAILING_SIZE.fullmatch(entry.name):
        entry.name, entry.size = trailing["name"], int(trailing["size"] or trailing["models"]) or None
    return entry


class _TextParser:
    """Goes through the lines once, and gives each to the list as a whole or to the current unit."""

    def __init__(self, lines: list[ListLine], names: NameLookup) -> None:
        self.lines, self.names, self.parsed = lines, names, ParsedList()
        self.section, self.depth, self.begun = 0, 0, False
        self.entry: ListEntry | None = None
        self.headers = [_header(line.text) for line in lines]
        priced = [line for line, entry in zip(lines, self.headers, strict=True) if entry]
        # Where units have no bullets, a bulleted line with a price is wargear or an enhancement.
        self.bulleted = 2 * sum(line.bullet for line in priced) > len(priced)
        self.priced = sum(bool(entry and entry.name and (entry.points or 0) < 1000) for entry in self.headers) > 0

    def _take_list_line(self, line: ListLine) -> bool:
        """Takes a line about the whole list, such as a heading or the faction. False if it is not one."""
        text, parsed = line.text.strip("+#= "), self.parsed
        labelled = _LABELLED.fullmatch(text)
        label, value = (labelled["label"], labelled["value"]) if labelled else (text, "")
        key = key_of(without(BRACKETS, label))
        if labelled and _PEOPLE.match(label) and not _header(text):
            parsed.people.append(value)
        elif key in _FACTION_LABELS and labelled:
            parsed.factions.append(value)
        elif (key in _DETACHMENT_LABELS and labelled) or _DETACHMENT_POINTS.search(text):
            parsed.detachments.append(value if key in _DETACHMENT_LABELS else text)
        elif (key in _SECTIONS and not value) or _ATTACHED_HEADING.fullmatch(slug(text)):
            self.section, self.entry = self.section + 1, None
        elif _CREDIT.match(text):
            self.entry = None
            return True
        elif not (key in _BATTLE_SIZES or key in _SETTINGS):
            return False
        self.begun = True
        return True

    def _take_summary_line(self, line: ListLine) -> bool:
        """Takes a line above the first unit that names the warlord, an enhancement or the faction."""
        text, parsed = line.text.strip("+# "), self.parsed
        labelled = _LABELLED.fullmatch(text)
        key = key_of(without(BRACKETS, labelled["label"])) if labelled else ""
        if labelled and key == "warlord":
            parsed.warlord = labelled["value"]
        elif text.startswith("&") or key in _ENHANCEMENT_LABELS:
            if borne := _BEARER.fullmatch(labelled["value"] if labelled and key in _ENHANCEMENT_LABELS else text):
                parsed.enhancements.append((borne["name"], borne["bearer"]))
        elif self.names.factions_in(text) and not self.names.exactly(text):
            parsed.factions.append(text)
            parsed.titles.append(text)
        elif not (self.begun and text.lower().endswith(" reference")):
            return False
        self.begun = True
        return True

    def _is_title(self, place: int, entry: ListEntry) -> bool:
        """A list's own name has points too, and may even be a unit's name."""
        after = self.lines[place + 1].text if place + 1 < len(self.lines) else ""
        if not entry.name or self.names.factions_in(entry.name):
            return not self.names.exactly(entry.name)
        if self.parsed.entries or entry.inline or entry.tag:
            return False
        if self.names.factions_in(after) or key_of(without(BRACKETS, after)) in _BATTLE_SIZES:
            return True
        others = [each.points or 0 for each in self.headers[place + 1 :] if each and (each.points or 0) < 1000]
        if re.match(r"\d+ ?[x×] ", after) and not self.headers[place + 1]:
            return False
        known = bool(self.names.exactly(entry.name))
        return (entry.points or 0) >= 1000 or (
            not known and len(others) > 1 and (entry.points or 0) >= 0.95 * sum(others) and not self._has_lines(place)
        )

    def _has_lines(self, place: int) -> bool:
        return any(line.bullet and not line.after_blank for line in self.lines[place + 1 : place + 2])

    def _handwritten(self, line: ListLine) -> list[ListEntry]:
        """The units of a line without points, such as "2x5 Intercessors (power fist)"."""
        text, copies = line.text, 1
        if squads := _SQUADS.fullmatch(text):
            copies, text = int(squads["copies"]), f"{squads['size']}x {squads['name']}"
        if trailing := _TRAILING_SIZE.fullmatch(text):
            text = f"{trailing['size'] or trailing['models']}x {trailing['name']}"
        counted = _COUNTED.fullmatch(text)
        name, *notes = re.split(r" ?[(:+] ?|, ", counted["name"] if counted else text, maxsplit=1)
        size = int(counted["size"] or 0) or None if counted else None
        inline = "".join(notes).rstrip(")")
        return [ListEntry(name, size=size, inline=inline, partial=True) for _ in range(copies if name else 0)]

    def _unpriced(self, place: int, line: ListLine) -> list[ListEntry]:
        """The units that a line without points begins, if any."""
        last = self.entry
        after = self.lines[place + 1] if place + 1 < len(self.lines) else None
        if self.priced:
            # One unit that has lost its points: it stands after_blank, above lines of its own.
            heads = line.after_blank and not line.bullet and after and after.bullet and not after.after_blank
            return self._handwritten(line) if heads and self.names.matches(without(BRACKETS, line.text), None) else []
        if last and line.depth > self.depth:
            return []
        found = self._handwritten(line)
        if found and (self.names.matches(found[0].name, None) or (line.bullet and self.parsed.entries)):
            return found
        return found if last and not line.bullet and after and after.depth > line.depth else []

    def _add(self, line: ListLine) -> None:
        entry = self.entry
        labelled = _LABELLED.fullmatch(line.text)
        if entry is None:
            lost = (
                self.parsed.unread if self.parsed.entries else self.parsed.preamble if self.begun else self.parsed.above
            )
            lost.append(line.text)
        elif labelled and _ROLE.fullmatch(slug(labelled["label"])):
            entry.role = "bodyguard" if re.match("bodyguard|garde", slug(labelled["value"])) else "leader"
        elif partner := _PARTNER.fullmatch(line.text):
            entry.partners.append(partner[1])
        else:
            entry.body.append(line)

    def read(self) -> ParsedList:
        parsed = self.parsed
        for place, (line, header) in enumerate(zip(self.lines, self.headers, strict=True)):
            if self._take_list_line(line):
                continue
            if header and line.bullet and not self.bulleted and self.entry and not self.names.exactly(header.name):
                header = None
            if header and self._is_title(place, header):
                parsed.titles.append(header.name)
                self.begun = True
            elif not header and not parsed.entries and self._take_summary_line(line):
                continue
            elif entries := [header] if header else self._unpriced(place, line):
                for entry in entries:
                    entry.section = self.section
                parsed.entries += entries
                self.entry, self.depth = entries[-1], line.depth
            else:
                self._add(line)
        counted = [line for entry in parsed.entries for line in entry.body if re.match(r"\d+x ", line.text)]
        parsed.android_bullets = len({line.bullet for line in counted}) == 2
        return parsed


def read_text(lines: list[ListLine], names: NameLookup) -> ParsedList:
    return _TextParser(lines, names).read()
