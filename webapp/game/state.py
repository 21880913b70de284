"""What has happened in a game. It lives in the address, in the form that docs/games.md describes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from webapp.matchup.errors import BadInput, shortened

MAX_TALLY = 3000
MAX_CP = 99

_CP = re.compile(r"cp\.([01])\.([0-9]{1,2})")
_LEFT = re.compile(r"left\.([01])\.([0-9]{1,2})\.([0-9]{1,3})\.([0-9]{1,3})")
_CHOSEN = re.compile(r"(on|mark)\.([01])\.(all|[0-9]{1,2})\.([a-z0-9/-]{1,200})")


class Left(NamedTuple):
    models: int
    lost: int = 0
    """The wounds that one of those models has lost."""


class Chosen(NamedTuple):
    """A standing choice of `player`: a mark on the enemy's unit at `place`, or for its own, or with none for all."""

    mark: bool
    player: int
    place: int | None
    pick: str

    def __str__(self) -> str:
        return (
            f"{'mark' if self.mark else 'on'}.{self.player}.{'all' if self.place is None else self.place}.{self.pick}"
        )


def read_chosen(text: str) -> Chosen | None:
    found = _CHOSEN.fullmatch(text)
    return found and Chosen(found[1] == "mark", int(found[2]), None if found[3] == "all" else int(found[3]), found[4])


@dataclass(frozen=True)
class GameState:
    cp: Mapping[int, int] = field(default_factory=dict)
    left: Mapping[tuple[int, int], Left] = field(default_factory=dict)
    """By player and place in the list, for the squads that have losses."""
    chosen: tuple[Chosen, ...] = ()
    """Oldest first."""

    def __str__(self) -> str:
        cp = (f"cp.{player}.{count}" for player, count in sorted(self.cp.items()) if count)
        left = (f"left.{p}.{place}.{each.models}.{each.lost}" for (p, place), each in sorted(self.left.items()))
        return ",".join((*cp, *left, *map(str, self.chosen)))

    def turned(self) -> "GameState":
        """The same game from the other side of the table."""
        return GameState(
            {1 - player: count for player, count in self.cp.items()},
            {(1 - player, place): left for (player, place), left in self.left.items()},
            tuple(each._replace(player=1 - each.player) for each in self.chosen),
        )


def check_length(text: str) -> None:
    if len(text) > MAX_TALLY:
        raise BadInput(("s",), f"A game’s losses and choices are limited to {MAX_TALLY:,} characters of its address.")


def read_state(text: str) -> tuple[GameState, list[str]]:
    """With a notice for each part that is not understood. `Game` checks the rest against the armies."""
    check_length(text)
    cp, left, chosen, notices = {}, {}, [], []
    for part in filter(None, text.split(",")):
        if found := _CP.fullmatch(part):
            cp[int(found[1])] = int(found[2])
        elif found := _LEFT.fullmatch(part):
            left[int(found[1]), int(found[2])] = Left(int(found[3]), int(found[4]))
        elif choice := read_chosen(part):
            chosen.append(choice)
        else:
            notices.append(f"The link’s part “{shortened(part)}” is unknown, and was left out.")
    return GameState(cp, left, tuple(dict.fromkeys(chosen))), notices
