"""A game's two armies, as their lists have them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any

from webapp.armies.army import Army, FieldedUnit, codex_of, fielded, title_of, unit_labels, units_without_datasheet
from webapp.catalogue.catalogue import Catalogue
from webapp.game.names import short_names
from webapp.game.state import Survivors
from webapp.matchup.errors import BadInput
from webapp.matchup.model import ATTACHED, Squad
from webapp.matchup.squad_edits import with_models_left
from webapp.rules.units.datasheet import Datasheet

MAX_ARMY_WARGEAR = 1500
MAX_SQUAD_WARGEAR = 40
MAX_MODEL_WARGEAR = 6
"""A squad may have this many pieces for each model, and `MAX_SQUAD_WARGEAR` more. Handing them out is quadratic."""
MAX_KEY = 999


@dataclass(frozen=True, eq=False)
class Member:
    """One datasheet of a unit."""

    player: int
    key: int
    """Its place in the list when it joined the game. It stays the same when the list is edited."""
    sheet: Datasheet
    squad: Squad
    points: int
    name: str
    """Short, and without a number."""
    warlord: bool
    _squads: dict[int, Squad] = field(default_factory=dict, init=False)

    @property
    def id(self) -> str:
        return f"{self.player}.{self.key}"

    @property
    def wargear_count(self) -> int:
        return sum((self.squad.wargear or {}).values())

    @property
    def size(self) -> int:
        """Its datasheet's, which a list with too few models falls short of."""
        return self.squad.size or self.sheet.sizes[0]

    @property
    def models(self) -> int:
        return self.squad.models_left or self.size

    def squad_of(self, survivors: Survivors) -> Squad:
        left = survivors.models
        if left not in self._squads:
            self._squads[left] = with_models_left(self.sheet, self.squad, left) if left < self.models else self.squad
        given = {"wargear": survivors.wargear, "living": survivors.living}
        chosen = {field: dict(counts) for field, counts in given.items() if counts is not None}
        return self._squads[left].model_copy(update={**chosen, "wounds_lost": survivors.wounds_lost})


@dataclass(frozen=True, eq=False)
class GameUnit:
    """A unit with its leaders."""

    player: int
    listed: FieldedUnit
    members: tuple[Member, ...]
    number: str
    """What tells it from the army's other units of that datasheet, if it has any."""

    @property
    def key(self) -> int:
        return self.members[0].key

    @property
    def id(self) -> str:
        return self.members[0].id

    @property
    def points(self) -> int:
        """At full strength."""
        return sum(member.points for member in self.members)

    @property
    def label(self) -> str:
        return self.listed.label

    @property
    def name(self) -> str:
        """Short, and distinct within the army."""
        return f"{self.members[0].name} {self.number}".strip()


def army_field(army_id: str, army: Army, old: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The game's own copy of a list. Entries that were in the `old` one keep their keys."""
    listed = army.model_dump(mode="json", exclude_defaults=True)
    keys = _kept_keys(old["list"].get("units", []), old["keys"], listed.get("units", [])) if old else {}
    unused = old["unused"] if old else 0
    for place in range(len(army.units)):
        if place not in keys:
            keys[place], unused = unused, unused + 1
    if unused > MAX_KEY:
        raise BadInput((), f"A player’s lists are limited to {MAX_KEY} different entries in one game.")
    return {"id": army_id, "list": listed, "keys": [keys[place] for place in sorted(keys)], "unused": unused}


def _kept_keys(old: list[dict[str, Any]], keys: list[int], new: list[dict[str, Any]]) -> dict[int, int]:
    """By place in the new list. Unchanged entries are matched first, then edited ones by datasheet or name."""
    texts = ([str({**entry, "joins": None}) for entry in entries] for entries in (old, new))
    blocks = SequenceMatcher(None, next(texts), next(texts), autojunk=False).get_matching_blocks()
    kept = {block.b + step: keys[block.a + step] for block in blocks for step in range(block.size)}
    for same in ("unit", "name"):
        for place, entry in enumerate(new):
            alike = (key for key, other in zip(keys, old, strict=True) if other.get(same) == entry.get(same, ""))
            if place not in kept and (free := [key for key in alike if key not in kept.values()]):
                kept[place] = free[0]
    return kept


def check_editions(armies: Sequence[Army]) -> None:
    if armies[0].edition != armies[1].edition:
        editions = " and ".join(f"{army.edition}th" for army in armies)
        raise BadInput((), f"These armies are of {editions} edition. Open one of them and change its edition.")


class Player:
    def __init__(self, catalogue: Catalogue, number: int, stored: Mapping[str, Any]) -> None:
        """`stored` is an `army_field`."""
        self._catalogue, self.number, self._keys = catalogue, number, stored["keys"]
        self.army_id: str = stored["id"]
        """Empty until the player has joined."""
        self.army = army = Army.model_validate(stored["list"])
        self.title, self.codex = title_of(catalogue, army), codex_of(catalogue, army)
        listed = fielded(catalogue, army)
        squads = {place: self._squad(unit, role) for unit in listed for role, place in unit.places.items()}
        sheets = {place: catalogue.datasheet(squad.unit or "", army.edition) for place, squad in squads.items()}
        names, labels = short_names(sheet.title for sheet in sheets.values()), unit_labels(catalogue, army)
        members = {place: self._member(place, sheets[place], squads[place], names) for place in squads}
        self._check_wargear(list(members.values()))
        self.units = [
            GameUnit(
                number,
                unit,
                tuple(members[place] for place in unit.places.values()),
                labels[unit.place].removeprefix(sheets[unit.place].title).strip(),
            )
            for unit in listed
        ]

    @staticmethod
    def _squad(unit: FieldedUnit, role: str) -> Squad:
        given = unit.side[role] if role in ATTACHED else unit.side
        return Squad.model_validate({key: each for key, each in given.items() if key in Squad.model_fields})

    def _member(self, place: int, sheet: Datasheet, squad: Squad, names: Mapping[str, str]) -> Member:
        entry = self.army.units[place]
        points = entry.points or sheet.cost(squad.size or sheet.sizes[0]) or 0
        return Member(self.number, self._keys[place], sheet, squad, points, names[sheet.title], entry.warlord)

    def _check_wargear(self, members: list[Member]) -> None:
        counts = [(m.sheet.title, m.wargear_count, MAX_SQUAD_WARGEAR + MAX_MODEL_WARGEAR * m.models) for m in members]
        for name, count, limit in (*counts, ("The army", sum(count for _, count, _ in counts), MAX_ARMY_WARGEAR)):
            if count > limit:
                problem = f"{name} has {count:,} pieces of wargear, and a game allows it {limit:,}."
                raise BadInput((), f"{problem} Edit the list of {self.title}.")

    @property
    def name(self) -> str:
        """The army's own name, or its faction's."""
        return self.army.name or (self.codex.faction.name if self.codex.faction else "Army")

    @cached_property
    def missing(self) -> list[str]:
        """The list's entries that have no datasheet."""
        return [unit.name for unit in units_without_datasheet(self._catalogue, self.army)]
