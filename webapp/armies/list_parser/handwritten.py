"""Reads a line of a player's own notes, such as "2x5 Intercessors (power fist)" or "10 Hellblasters with Azrael"."""

from webapp.armies.list_parser.headings import pattern
from webapp.armies.list_parser.lookup import NameLookup
from webapp.armies.list_parser.parsed import ListEntry

_SQUADS = pattern(r"(?P<copies>\d) ?[x×] ?(?P<size>\d{1,2}) (?P<name>.+)")
_LEADING_SIZE = pattern(r"(?:(?P<size>\d{1,4})(?: ?[x×] ?| ))?(?P<name>.*)")
_TRAILING_SIZE = pattern(r"(?P<name>.+?) (?:[x×] ?(?P<size>\d{1,2})|\((?P<models>\d{1,2})(?: models?)?\))")
_SEPARATORS = pattern(r"( ?[(:+] ?|\)? ?, |\)? (?:with|w/|and|&|led by|leading|attached to|joined by|[-–—]) |\) ?)")
_MOST_PIECES = 25


def sized(text: str) -> tuple[str, int | None]:
    """The name and the number of models in "10 Boyz", "10x Boyz", "Boyz x10" or "Boyz (10)"."""
    if trailing := _TRAILING_SIZE.fullmatch(text):
        return trailing["name"], int(trailing["size"] or trailing["models"]) or None
    leading = _LEADING_SIZE.fullmatch(text)
    return (leading["name"], int(leading["size"] or 0) or None) if leading else (text, None)


def entries_in(text: str, names: NameLookup) -> list[ListEntry]:
    """The first unit of the line, and any other that it names. What follows a unit's name is its wargear."""
    if _TRAILING_SIZE.fullmatch(text) and not _SEPARATORS.search(sized(text)[0]):
        pieces = [text]
    else:
        pieces = _SEPARATORS.split(text, _MOST_PIECES)
    entries: list[ListEntry] = []
    start = 0
    while start < len(pieces):
        # A name may hold a separator itself, as "Captain with Jump Pack" does.
        spans = ((end, "".join(pieces[start:end])) for end in range(min(len(pieces), start + 5), start, -2))
        end = next((end for end, span in spans if names.exactly(sized(span)[0])), None)
        part = "".join(pieces[start : end or start + 1])
        if not entries or (end and not names.has_part(entries[-1].name, sized(part)[0])):
            name, size = sized(part)
            entries.append(ListEntry(name, size=size, partial=True))
        elif part:
            entries[-1].inline += (pieces[start - 1].replace(")", "") if entries[-1].inline else "") + part
        start = (end or start + 1) + 1
    return entries if entries[0].name else []


def copies_of(text: str) -> tuple[int, str]:
    """ "2x5 Intercessors" is two of "5x Intercessors"."""
    squads = _SQUADS.fullmatch(text)
    return (int(squads["copies"]), f"{squads['size']}x {squads['name']}") if squads else (1, text)
