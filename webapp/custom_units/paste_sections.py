"""Splits a pasted datasheet by its headings, and reads its tables of stats and weapons, however they are spaced."""

import html
import re
import unicodedata
from dataclasses import dataclass, field

MAX_PASTE = 100_000
"""Characters. A whole page with its tooltips has about 60,000."""

_HEADINGS = {
    "weapons": r"(?:ranged|melee) weapons",
    "abilities": r"(?:wargear |unit |datasheet )?abilities",
    "composition": r"unit composition|points|unit costs?",
    "invuln": r"invulnerable save",
    "skipped": r"wargear options|leader|support|led by|supported by|attached units?",
    "end": r"stratagems|detachment abilit(?:y|ies)|enhancements",
}
_AFTER_HEADING = {"weapons": r"(?:\s.*)?", "invuln": r"\*?:?(?:\s?[2-6]\+.*)?"}
_HEADING = re.compile(
    "|".join(f"(?P<{name}>{pattern}){_AFTER_HEADING.get(name, ':?')}" for name, pattern in _HEADINGS.items()),
    re.IGNORECASE,
)
_STATS = {"m": "move", "t": "toughness", "sv": "save", "w": "wounds", "ld": "leadership", "oc": "control"}
_STATS |= dict.fromkeys(("insv", "inv", "invuln"), "invuln")
_FIGURE = r'(?>\d{1,3}(?:-\d\d)?\+?"?\+?\*?|-)'
"""Atomic: “4+” can match in two ways, and a run of them would be tried in every one."""
_DICE = r"(?:\d{0,2}D\d(?: ?\+ ?\d{1,2})?|\d{1,3})"
_PROFILE = re.compile(
    rf'(?<!\S)(melee|n/a|\d{{1,3}} ?"|\d{{1,3}}(?=\t))\s({_DICE})'
    rf"\s([2-6]\+?|n/a|-)\s({_DICE})\s([-+]?\d|-)\s({_DICE})(?!\S)",
    re.IGNORECASE,
)
_WEAPON_HEADER = re.compile(r"(?<!\S)range\sA\s(?:BS/WS|BS|WS)\sS\sAP\sD(?!\S)", re.IGNORECASE)
_STAT_NAME = f"(?:{'|'.join(_STATS)})"
_LABELLED_STATS = re.compile(rf"(?<!\S)(?:{_STAT_NAME}:?\s?{_FIGURE}(?!\S)\s?){{4,7}}", re.IGNORECASE)
_STAT_HEADER = re.compile(rf"(?<!\S)(?:{_STAT_NAME}(?!\S)\s?){{4,7}}", re.IGNORECASE)


@dataclass
class Sections:
    """Lines by section, with a tab between cells."""

    head: list[str] = field(default_factory=list)
    """What comes before the first heading: the name and the stat lines."""
    weapons: list[str] = field(default_factory=list)
    abilities: list[str] = field(default_factory=list)
    composition: list[str] = field(default_factory=list)
    invuln: list[str] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)
    keywords: list[str] = field(default_factory=list)
    faction_keywords: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    titled_rules: dict[str, list[str]] = field(default_factory=dict)
    """Rules under a heading of their own, such as FORTIFICATION."""


def _clean_lines(text: str) -> list[str]:
    text = re.sub("[”“″]|''|’’", '"', html.unescape(text))
    text = re.sub("[‑‐−]|(?<![^\\s|\\d])–(?=\\d)", "-", unicodedata.normalize("NFKC", text))
    text = "".join(c for c in text if c in "\t\r\n" or unicodedata.category(c) not in ("Cf", "Cc", "Cs"))
    lines = []
    for line in text.replace("**", "").splitlines():
        cells = (" ".join(cell.split()) for cell in re.split(r"[|\t]", line))
        line = re.sub(r"^(?:[•■▪◦·*#>➤]+ ?|- (?=\D|\d\S* \w))", "", "\t".join(filter(None, cells))).strip()
        if line and not re.fullmatch(r"[-:\t]{3,}|[\[\]]", line):
            lines.append(line)
    return lines


def _section_of_heading(line: str) -> str:
    found = _HEADING.fullmatch(line)
    section = (found.lastgroup or "") if found else ""
    return "" if section == "weapons" and "." in line else section


def split_sections(text: str) -> Sections:
    """Stops after the datasheet: a page goes on with stratagems and tooltips, which are not the unit's."""
    sections, lines = Sections(), _clean_lines(text)
    current, begun = sections.head, False
    for place, line in enumerate(lines):
        section = _section_of_heading(line)
        if found := re.match(r"(faction )?keywords(?=$|:|\s?[-–—])[:\s]*(.*)", line, re.IGNORECASE):
            current, begun = sections.faction_keywords if found[1] else sections.keywords, True
            current += filter(None, [found[2]])
        elif re.match(r"damaged:? ?\d", line, re.IGNORECASE):
            current = sections.damaged
            current.append(line)
        elif section == "end":
            if begun:
                break
        elif section and not (section == "skipped" and not begun):
            current, begun = getattr(sections, section), begun or section != "invuln"
            current += [line] * (section in ("weapons", "invuln"))
        elif current is sections.faction_keywords and current:
            current = sections.skipped
        elif begun and _is_rule_heading(line, lines[place + 1 : place + 2]) and current is not sections.keywords:
            current = sections.titled_rules.setdefault(line.title(), [])
        elif current is sections.invuln and not re.search(r"(?i)^[2-6]\+\*?$|invulnerable|against|^\*", line):
            current = sections.abilities if begun else sections.head
            current.append(line)
        else:
            current.append(line)
    return sections


def _is_rule_heading(line: str, after: list[str]) -> bool:
    """Whether the line is in capitals and a sentence follows it."""
    prose = bool(after) and len(after[0].split()) > 7 and "\t" not in after[0] and not _PROFILE.search(after[0])
    return prose and line.isupper() and bool(re.fullmatch(r"[^\W\d][^\d:;,\t]{3,50}", line))


def stat_lines(head: list[str]) -> list[dict[str, str]]:
    """Each stat line's values. `before` and `after` hold the text beside it, which may be its model's name."""
    text = "\t".join(head)
    rows, order, start = [], [], 0
    for found in _LABELLED_STATS.finditer(text):
        pairs = re.findall(rf"({_STAT_NAME}):?\s?({_FIGURE})(?!\S)", found[0], re.IGNORECASE)
        order, start = [_STATS[name.lower()] for name, _ in pairs], found.end()
        rows.append({_STATS[name.lower()]: value for name, value in pairs} | {"after": _next_cell(text, start)})
    if not rows and (header := _STAT_HEADER.search(text)):
        order, start = [_STATS[name.lower()] for name in header[0].split()], header.end()
    if not order:
        return []
    # Further stat lines have figures alone.
    for found in re.compile(rf"(?<!\S)(?:{_FIGURE}(?!\S)\s?){{{len(order)}}}").finditer(text, start):
        before = text[start : found.start()].strip().rpartition("\t")[2]
        named = {"after": _next_cell(text, found.end()), "before": before}
        rows.append(dict(zip(order, found[0].split(), strict=True)) | named)
        start = found.end()
    return rows


def _next_cell(text: str, start: int) -> str:
    return text[start : start + 200].partition("\t")[0]


def weapon_rows(lines: list[str]) -> tuple[list[tuple[str, tuple[str, ...]]], list[str]]:
    """Each profile's label and six figures, and the text that belongs to no profile."""
    text = re.sub(r"(?i)(?:^|(?<=\t))(?:ranged|melee) weapons\b", "", _WEAPON_HEADER.sub("", "\t".join(lines)))
    rows, unread, start = [], [], 0
    for found in _PROFILE.finditer(text):
        cells = [cell.strip() for cell in text[start : found.start()].split("\t") if cell.strip()]
        label = cells.pop() if cells else ""
        while cells and (label.startswith("[") or (label.isupper() and not cells[-1].isupper() and len(cells) == 1)):
            label = f"{cells.pop()} [{label.strip('[]')}]"
        # Pages repeat the label on a row of its own, for narrow screens.
        unread += [cell for cell in cells if cell not in label]
        rows.append((label, found.groups()))
        start = found.end()
    return rows, [*unread, *filter(None, map(str.strip, text[start:].split("\t")))]
