"""A list split into units, before any name in it is looked up."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from webapp.armies.list_parser.lines import ListLine


class Selection(NamedTuple):
    """A node of a roster file. `number` is the total in the unit."""

    name: str
    number: int
    model: bool
    enhancement: bool
    weapons: tuple[str, ...]
    children: tuple["Selection", ...]


def _names(selections: Iterable[Selection]) -> Iterator[str]:
    for each in selections:
        yield from (each.name, *each.weapons, *_names(each.children))


@dataclass
class ListEntry:
    """One unit. A text gives it `inline` and `body`, and a roster file `selections`."""

    name: str
    points: int | None = None
    size: int | None = None
    tag: str = ""
    """What the rest of the list calls it, such as Char3."""
    inline: str = ""
    body: list[ListLine] = field(default_factory=list)
    selections: tuple[Selection, ...] = ()
    partial: bool = False
    """Its wargear is a player's note, not the whole of what it carries."""
    section: int = 0
    grouped: bool = False
    """Its section is one attached unit."""
    role: str = ""
    """Within its section's attached unit: "leader" or "bodyguard"."""
    partners: list[str] = field(default_factory=list)
    """The names or tags of the units that it is said to lead or be led by. "" is the next squad."""

    @property
    def contents(self) -> list[str]:
        """Every text that may name a model or wargear."""
        return [*filter(None, [self.inline]), *(line.text for line in self.body), *_names(self.selections)]


@dataclass
class ParsedList:
    """The units of a list, and the text around them sorted by what it may name."""

    entries: list[ListEntry] = field(default_factory=list)
    factions: list[str] = field(default_factory=list)
    """Text that may name the faction."""
    detachments: list[str] = field(default_factory=list)
    """Text that is said to name detachments."""
    titles: list[str] = field(default_factory=list)
    preamble: list[str] = field(default_factory=list)
    """Other lines between the list's start and its first unit."""
    above: list[str] = field(default_factory=list)
    """Lines above the list's start, such as a greeting."""
    unread: list[str] = field(default_factory=list)
    people: list[str] = field(default_factory=list)
    """The names of the player and the team, to be kept out of what is stored."""
    stated_points: int | None = None
    warlord: str = ""
    enhancements: list[tuple[str, str]] = field(default_factory=list)
    """(enhancement, bearer), from a summary at the top."""
    android_bullets: bool = False
    """Only the first of a model's wargear has a bullet, as the Android app writes it."""
