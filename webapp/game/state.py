"""What has happened in a game. It lives in the address, in the form that docs/games.md describes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from webapp.matchup.errors import BadInput, shortened

MAX_STATE_LENGTH = 3000
MAX_CP = 99

_CP = re.compile(r"cp\.([01])\.([0-9]{1,2})")
_LEFT = re.compile(r"left\.([01])\.([0-9]{1,2})\.([0-9]{1,3})\.([0-9]{1,3})")
_CHOICE = re.compile(r"(on|mark)\.([01])\.(all|[0-9]{1,2})\.([a-z0-9/-]{1,200})")


class Survivors(NamedTuple):
    models: int
    wounds_lost: int = 0
    """The wounds that one of those models has lost."""


class StandingChoice(NamedTuple):
    """A rule that `player` keeps switched on.

    `place` is a unit's index in its list: the enemy's for a mark, otherwise the player's own. None is the whole army.
    """

    mark: bool
    player: int
    place: int | None
    pick: str

    def __str__(self) -> str:
        return (
            f"{'mark' if self.mark else 'on'}.{self.player}.{'all' if self.place is None else self.place}.{self.pick}"
        )


def read_choice(text: str) -> StandingChoice | None:
    found = _CHOICE.fullmatch(text)
    return found and StandingChoice(
        found[1] == "mark", int(found[2]), None if found[3] == "all" else int(found[3]), found[4]
    )


@dataclass(frozen=True)
class GameState:
    cp: Mapping[int, int] = field(default_factory=dict)
    survivors: Mapping[tuple[int, int], Survivors] = field(default_factory=dict)
    """By player and place in the list, for the squads that have losses."""
    choices: tuple[StandingChoice, ...] = ()
    """Oldest first."""

    def __str__(self) -> str:
        cp = (f"cp.{player}.{count}" for player, count in sorted(self.cp.items()) if count)
        survivors = (
            f"left.{p}.{place}.{each.models}.{each.wounds_lost}" for (p, place), each in sorted(self.survivors.items())
        )
        return ",".join((*cp, *survivors, *map(str, self.choices)))

    def swapped(self) -> "GameState":
        """The same game with the players swapped, for the opponent's phone."""
        return GameState(
            {1 - player: count for player, count in self.cp.items()},
            {(1 - player, place): survivors for (player, place), survivors in self.survivors.items()},
            tuple(each._replace(player=1 - each.player) for each in self.choices),
        )


def check_length(text: str) -> None:
    if len(text) > MAX_STATE_LENGTH:
        raise BadInput(
            ("s",), f"A game’s losses and choices are limited to {MAX_STATE_LENGTH:,} characters of its address."
        )


def read_state(text: str) -> tuple[GameState, list[str]]:
    """Also returns a notice for each part that is not understood. `Game` checks the rest against the armies."""
    check_length(text)
    cp, survivors, choices, notices = {}, {}, [], []
    for part in filter(None, text.split(",")):
        if found := _CP.fullmatch(part):
            cp[int(found[1])] = int(found[2])
        elif found := _LEFT.fullmatch(part):
            survivors[int(found[1]), int(found[2])] = Survivors(int(found[3]), int(found[4]))
        elif choice := read_choice(part):
            choices.append(choice)
        else:
            notices.append(f"The link’s part “{shortened(part)}” is unknown, and was left out.")
    return GameState(cp, survivors, tuple(dict.fromkeys(choices))), notices
