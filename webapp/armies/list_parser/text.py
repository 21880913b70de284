"""Cuts a list's text into its preamble and its units. Every builder begins a unit with its name and points."""

import re
from copy import deepcopy

from webapp.armies.list_parser import headings
from webapp.armies.list_parser.handwritten import copies_of, entries_in, sized
from webapp.armies.list_parser.headings import NUMBER, POINTS, pattern
from webapp.armies.list_parser.lines import ListLine
from webapp.armies.list_parser.lookup import NameLookup
from webapp.armies.list_parser.parsed import ListEntry, ParsedList
from webapp.armies.list_parser.words import BRACKETS, key_of, vocabulary, without
from webapp.armies.list_parser.wrapping import unwrapped
from webapp.rules.names import slug

_HEADERS = (
    pattern(rf"(?P<name>.*?) ?[(\[](?:\d+ ?PL, )?{NUMBER} ?{POINTS}(?:, [^)\]]*)?[)\]] ?[:\-–·]? ?(?P<inline>.*)"),
    pattern(
        rf"(?P<name>.*?(?:[^\d\s+(\[,.:=–—-]|×\d\d?))[ ,:=–—-]{{1,3}}{NUMBER} ?{POINTS}"
        r"(?: ?[:·] ?(?P<inline>.*))?"
    ),
    pattern(rf"(?P<name>\D*[^\W\d]){NUMBER} {POINTS}(?P<inline>)"),  # Copied from a web page, with no space.
    pattern(r"(?P<name>\D.*?|\d+x? .*?) ?[(\[](?P<points>\d[05]|\d{3,4})[)\]](?: ?: ?(?P<inline>.*))?"),
)
_TAGGED = pattern(r"(?P<tag>[a-z]{2,10}\d{1,3}) ?: ?(?P<name>.*)")
_WARLORD_MARK = pattern(r" ?[(\[]warlord[)\]]")
_LABELLED = re.compile(r"(?P<label>[^:]{1,50}?) ?:(?!//) ?(?P<value>.*)")
_BEARER = pattern(r"(?:& ?)?(?P<name>.+?) \(on (?P<bearer>.+)\)")
_COUNTED = pattern(r"\d+x? ")


def _points(found: re.Match[str]) -> int:
    return int(re.sub(r"\D", "", found["points"]))


def _header(text: str) -> ListEntry | None:
    """The unit that a line such as "10x Boyz (80 pts): Choppa" begins, or None."""
    text, warlord = _WARLORD_MARK.subn("", text)
    patterns = _HEADERS if re.search(rf"\d ?{POINTS}", text, re.IGNORECASE) else _HEADERS[-1:]
    found = next(filter(None, (each.fullmatch(text) for each in patterns)), None)
    if not found:
        return None
    title = found["name"].strip(" -–")
    tagged = _TAGGED.fullmatch(title)
    name, size = sized(tagged["name"] if tagged else title)
    inline = ", ".join(filter(None, ["Warlord" * bool(warlord), *(found["inline"] or "").split(" · ")]))
    return ListEntry(name, _points(found), size, tag=tagged["tag"] if tagged else "", inline=inline)


class _TextParser:
    """Goes through the lines once, and gives each to the list as a whole or to the current unit."""

    def __init__(self, lines: list[ListLine], names: NameLookup) -> None:
        self.names, self.parsed = names, ParsedList()
        self.lines = lines = unwrapped(lines, self._is_model_or_wargear, self._begins_unit)
        self.section, self.depth = 0, 0
        self.begun = self.grouped = self.in_errors = False
        self.entry: ListEntry | None = None
        self.paragraph: list[ListEntry] = []
        """The units since the last empty line or heading."""
        self.headers = [_header(line.text) for line in lines]
        priced = [line for line, entry in zip(lines, self.headers, strict=True) if entry]
        # Where units have no bullets, a bulleted line with a price is wargear or an enhancement.
        self.bulleted = 2 * sum(line.bullet for line in priced) > len(priced)
        self.priced = any(entry and entry.name and (entry.points or 0) < 1000 for entry in self.headers)
        self.translated = any(re.search(r"\d (?:Punkte|puntos|punti)\)", line.text) for line in priced)

    def _is_model_or_wargear(self, name: str) -> bool:
        return key_of(name) in vocabulary(self.names.catalogue).sheets_with

    def _begins_unit(self, text: str) -> bool:
        header = _header(text)
        return bool(header and (header.tag or header.size or self.names.exactly(header.name)))

    def _text(self, place: int) -> str:
        return self.lines[place].text if 0 <= place < len(self.lines) else ""

    def _begin_section(self, grouped: bool = False) -> None:
        self.section, self.entry, self.grouped = self.section + 1, None, grouped
        self.paragraph = []

    def _heads_its_members(self, place: int) -> bool:
        """Whether the line is ListForge's "Overlord + Immortals (155 pts)", above those units."""
        header = self.headers[place]
        if not header or " + " not in header.name:
            return False
        members = [key_of(sized(part)[0]) for part in header.name.split(" + ")]
        below = (key_of(each.name) for each in self.headers[place + 1 :] if each)
        return next(below, None) in members

    def _is_translated_heading(self, place: int) -> bool:
        """The app's headings and force dispositions are known by their place in languages that `headings` lacks."""
        text = self._text(place)
        if not self.translated or self.lines[place].bullet or re.search(r"[\d:]", text):
            return False
        if text.isupper():
            return bool(_header(self._text(place + 1)))
        return bool(headings.DETACHMENT_POINTS.search(self._text(place - 1)))

    def _take_list_line(self, place: int) -> bool:
        """Takes a line about the whole list, such as a heading or the faction. False if it is not one."""
        text, parsed, header = self._text(place).strip("+#= "), self.parsed, self.headers[place]
        labelled = _LABELLED.fullmatch(text)
        label, value = (labelled["label"], labelled["value"]) if labelled else (text, "")
        key = key_of(without(BRACKETS, label))
        self.in_errors = key in headings.ERRORS or (self.in_errors and self.lines[place].bullet)
        if self.in_errors or headings.FOOTNOTE.match(text):
            return True
        if labelled and headings.PEOPLE.match(label) and not header:
            parsed.people.append(value)
        elif key in headings.FACTION_LABELS and labelled:
            parsed.factions.append(value)
        elif (key in headings.DETACHMENT_LABELS and labelled) or headings.DETACHMENT_POINTS.search(text):
            parsed.detachments.append(value if key in headings.DETACHMENT_LABELS else text)
        elif key in headings.TOTALS or headings.OUT_OF_LIMIT.fullmatch(text):
            if total := re.search(NUMBER, text):
                parsed.stated_points = _points(total)
        elif headings.ATTACHED_UNIT.fullmatch(slug(header.name if header else text)) or self._heads_its_members(place):
            self._begin_section(grouped=True)
        elif (
            (key in headings.SECTIONS and not value)
            or slug(label) == "attached-units"
            or self._is_translated_heading(place)
        ):
            self._begin_section()
        elif headings.CREDIT.match(text):
            self.entry = None
            return True
        elif not (
            key in headings.BATTLE_SIZES or key in headings.SETTINGS or headings.ONLY_DETACHMENT_POINTS.fullmatch(text)
        ):
            return False
        self.begun = True
        return True

    def _take_summary_line(self, line: ListLine) -> bool:
        """Takes a line above the first unit that names the warlord, an enhancement or the faction."""
        text, parsed = line.text.strip("+# "), self.parsed
        labelled = _LABELLED.fullmatch(text)
        key = key_of(without(BRACKETS, labelled["label"])) if labelled else ""
        enhancement = labelled["value"] if labelled and key in headings.ENHANCEMENT_LABELS else None
        if labelled and key == "warlord":
            parsed.warlord = labelled["value"]
        elif text.startswith("&") or enhancement is not None:
            if borne := _BEARER.fullmatch(enhancement or text):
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
        after, points = self._text(place + 1), entry.points or 0
        if not entry.name or self.names.factions_in(entry.name):
            return not self.names.exactly(entry.name)
        if self.parsed.entries or entry.tag:
            return False
        if self.names.factions_in(after) or key_of(without(BRACKETS, after)) in headings.BATTLE_SIZES:
            return True
        if self._has_contents(place) and (points < 1000 or _COUNTED.match(after)):
            return False
        if self.names.exactly(entry.name):
            return points >= 1000 and not entry.inline
        others = [each.points or 0 for each in self.headers[place + 1 :] if each and (each.points or 0) < 1000]
        return points >= 1000 or points == sum(others) or (len(others) > 1 and points >= 0.95 * sum(others))

    def _has_contents(self, place: int) -> bool:
        """Whether models or wargear follow the line."""
        if place + 1 == len(self.lines) or self.headers[place + 1]:
            return False
        after = self.lines[place + 1]
        return bool(after.bullet or _COUNTED.match(after.text) or self._is_model_or_wargear(after.text))

    def _may_be_a_name(self, place: int, entry: ListEntry) -> bool:
        """Whether nothing shows a first priced line to be a unit. It may be the player's name, so is not stored."""
        if self.parsed.entries or self.section or entry.size or entry.tag or self._has_contents(place):
            return False
        wargear = any(map(self._is_model_or_wargear, entry.inline.split(",")))
        return not wargear and not any(self.names.matches(each.name, None) for each in self._members(entry))

    def _members(self, header: ListEntry) -> list[ListEntry]:
        """The units of a priced line such as "10 Hellblasters with Azrael (330 pts)". The first has the points."""
        found = [] if self.names.exactly(header.name) else entries_in(header.name, self.names)
        if len(found) < 2 or not self.names.exactly(found[0].name):
            return [header]
        found[0].points, found[0].size = header.points, header.size
        return found

    def _unpriced(self, place: int, line: ListLine) -> list[ListEntry]:
        """The units that a line without points begins, if any."""
        last, counted = self.entry, _COUNTED.match(line.text)
        after = self.lines[place + 1] if place + 1 < len(self.lines) else None
        # One unit that has lost its points stands apart, above lines of its own.
        heads = line.after_blank and not line.bullet and after and after.bullet and not after.after_blank
        if self.priced and heads and self.names.matches(without(BRACKETS, line.text), None):
            return entries_in(line.text, self.names)
        if (last and line.depth > self.depth) or (self.priced and last and last.body and not line.after_blank):
            return []
        found = entries_in(copies_of(line.text)[1], self.names)
        if not found or headings.PARTNER.match(line.text):
            return []
        name = found[0].name
        if self.priced:
            known = not last or (self.names.exactly(last.name) and not self.names.has_part(last.name, name))
            wanted = known and self.names.exactly(name) and (counted or not last or not self._is_model_or_wargear(name))
            return found if wanted and (self.begun or last) else []
        if self.names.matches(name, None):
            return found
        if line.last and not counted:
            return []
        if line.bullet:
            return found if self.parsed.entries or counted else []
        own_lines = after and after.depth > line.depth
        return found if last and (own_lines or (counted and not self.names.has_part(last.name, name))) else []

    def _add_line(self, line: ListLine) -> None:
        entry, parsed = self.entry, self.parsed
        labelled = _LABELLED.fullmatch(line.text)
        if entry is None:
            (parsed.unread if parsed.entries else parsed.preamble if self.begun else parsed.above).append(line.text)
        elif labelled and headings.ROLE.fullmatch(slug(labelled["label"])):
            entry.role = "bodyguard" if headings.BODYGUARD.match(labelled["value"]) else "leader"
        elif partner := headings.PARTNER.fullmatch(line.text):
            entry.partners.append(partner[1])
        elif not (labelled and not labelled["value"] and key_of(labelled["label"]) in headings.CONTENT_LABELS):
            entry.body.append(line)

    def _add_entries(self, entries: list[ListEntry], line: ListLine) -> None:
        """Several are one attached unit."""
        if len(entries) > 1:
            self._begin_section(grouped=True)
        for entry in entries:
            entry.section, entry.grouped = self.section, self.grouped
        if len(entries) > 1:
            self._begin_section()
        self.parsed.entries += entries
        self.paragraph = [*([] if line.after_blank else self.paragraph), entries[-1]]
        self.entry, self.depth = entries[-1], line.depth

    def _read_header(self, place: int, header: ListEntry) -> None:
        line, parsed = self.lines[place], self.parsed
        led = headings.PARTNER.fullmatch(header.name)
        if led and self.entry:
            # Warmind writes a squad under its leaders, as "Leads: Immortals ×5 (70 pts)".
            header.name = led[1]
            leaders = [*(each for each in self.paragraph[-2:-1] if not each.size), self.entry]
            del parsed.entries[len(parsed.entries) - len(leaders) :]
            self._add_entries([*leaders, header], line._replace(depth=self.depth))
            self.paragraph = []
        elif line.bullet and not self.bulleted and self.entry and not self.names.exactly(header.name):
            self._add_line(line)
        elif self._is_title(place, header):
            parsed.titles.append(header.name)
            parsed.stated_points = parsed.stated_points or header.points
            self.begun = True
        elif self._may_be_a_name(place, header):
            self._add_line(line)
        else:
            self._add_entries(self._members(header), line)

    def read(self) -> ParsedList:
        parsed = self.parsed
        for place, (line, header) in enumerate(zip(self.lines, self.headers, strict=True)):
            if self._take_list_line(place):
                continue
            if header:
                self._read_header(place, header)
            elif not parsed.entries and self._take_summary_line(line):
                continue
            elif entries := self._unpriced(place, line):
                for _ in range(copies_of(line.text)[0]):
                    self._add_entries(deepcopy(entries), line)
            else:
                self._add_line(line)
        counted = [line for entry in parsed.entries for line in entry.body if re.match(r"\d+x ", line.text)]
        parsed.android_bullets = len({line.bullet for line in counted}) == 2
        return parsed


def read_text(lines: list[ListLine], names: NameLookup) -> ParsedList:
    return _TextParser(lines, names).read()
