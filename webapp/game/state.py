"""A game's state: named fields with JSON values, which need no catalogue."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from webapp.rules.notation.timing_fields import TURN_PHASES
from webapp.rules.timing import Moment

MAX_CP = 99
MAX_FIELDS = 1500
ROUNDS = 5
DEPLOYMENT = Moment(0, 1, len(TURN_PHASES) - 1)
"""Stands for all that comes before the first turn."""
FIRST_MOMENT = Moment(1, 0, 0)

Changes = dict[str, tuple[Any, Any]]
"""Each field's value before and after a move. None is a field that is not set."""


class Survivors(NamedTuple):
    models: int
    wounds_lost: int = 0
    """The wounds that one of those models has lost."""
    wargear: tuple[tuple[str, int], ...] | None = None
    """What they carry, if the player has chosen who died."""
    living: tuple[tuple[str, int], ...] | None = None
    """Likewise, how many there are of each type of model."""

    @property
    def chosen(self) -> bool:
        return self.wargear is not None or self.living is not None


class Choice(NamedTuple):
    """A rule that `player` has on. `key` is the enemy unit's for a mark, or else an own unit's. None is the army."""

    mark: bool
    player: int
    key: int | None
    pick: str

    def __str__(self) -> str:
        return f"{'mark' if self.mark else 'on'}.{self.player}.{'all' if self.key is None else self.key}.{self.pick}"

    @classmethod
    def read(cls, field: str) -> "Choice":
        kind, player, key, pick = field.split(".")
        return cls(kind == "mark", int(player), None if key == "all" else int(key), pick)

    @property
    def unit(self) -> str | None:
        """The id of the unit that it is on."""
        return None if self.key is None else f"{self.player ^ self.mark}.{self.key}"


class GameState:
    def __init__(self, fields: Mapping[str, Any] | None = None) -> None:
        self.fields = dict(fields or {})

    def set(self, field: str, value: object) -> None:
        """None takes the field away. Values are replaced and never altered, so a copy of `fields` is a snapshot."""
        if value is None:
            self.fields.pop(field, None)
        else:
            self.fields[field] = value

    def hold(self, field: str, until: Moment | None, **values: object) -> None:
        """Sets a field that goes when the game reaches `until`, or that stays if there is none."""
        self.set(field, {"until": until and list(until), **values})

    def expire(self) -> None:
        for field, value in list(self.fields.items()):
            if isinstance(value, dict) and value.get("until") and Moment(*value["until"]) <= self.moment:
                del self.fields[field]

    def under(self, prefix: str) -> Iterator[str]:
        """The rest of the name of each field that begins so, oldest first."""
        return iter([field.removeprefix(prefix) for field in self.fields if field.startswith(prefix)])

    def changes_since(self, before: Mapping[str, Any]) -> Changes:
        pairs = ((field, (before.get(field), self.fields.get(field))) for field in {**before, **self.fields})
        return {field: pair for field, pair in pairs if pair[0] != pair[1]}

    @property
    def moment(self) -> Moment:
        return Moment(*self.fields.get("moment", DEPLOYMENT))

    @property
    def begun(self) -> bool:
        return self.moment > DEPLOYMENT

    @property
    def ended(self) -> bool:
        return "ended" in self.fields

    @property
    def first(self) -> int:
        """The player who takes the first turn of each round."""
        return int(self.fields.get("first", 0))

    @property
    def turn(self) -> int:
        """The player whose turn it is."""
        return self.first ^ self.moment.turn if self.begun else self.first

    @property
    def phase(self) -> str:
        return TURN_PHASES[self.moment.phase] if self.begun else "deployment"

    @property
    def when(self) -> str:
        """How a move names this phase."""
        return f"{self.moment.round}.{self.turn}.{self.phase}"

    def cp(self, player: int) -> int:
        return int(self.fields.get(f"cp.{player}", 0))

    def cp_to_spend(self, player: int) -> int:
        """Spending begins the battle, and its first Command phase gives 1 CP."""
        return max(self.cp(player), int(not self.begun))

    def set_cp(self, player: int, count: int) -> None:
        self.set(f"cp.{player}", min(count, MAX_CP) or None)

    def fights_of(self, unit: str) -> dict[str, str]:
        """By the enemy's id, the field of each fight that the unit is said to be in."""
        found = {}
        for rest in self.under("fighting."):
            parts = rest.split(".")
            pair = {".".join(parts[:2]), ".".join(parts[2:])}
            if unit in pair and self.fields[f"fighting.{rest}"]["engaged"]:
                found[min(pair - {unit})] = f"fighting.{rest}"
        return found

    def survivors(self, member: str) -> Survivors | None:
        """None for a squad with no losses."""
        if (found := self.fields.get(f"left.{member}")) is None:
            return None
        models, wounds_lost, *chosen = found
        return Survivors(models, wounds_lost, *(None if each is None else tuple(each.items()) for each in chosen))

    def set_survivors(self, member: str, left: Survivors | None) -> None:
        chosen = [None if each is None else dict(each) for each in left[2:]] if left and left.chosen else []
        self.set(f"left.{member}", left and [*left[:2], *chosen])

    @property
    def choices(self) -> list[Choice]:
        """Oldest first."""
        return [Choice.read(field) for field in self.fields if field.startswith(("on.", "mark."))]
