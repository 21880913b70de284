"""The notation of an entry's `used` and `limit` fields (docs/notation.md, Timing)."""

import re
from typing import Literal, NamedTuple, cast, get_args

TURN_PHASES = ("command", "movement", "shooting", "charge", "fight")

Until = Literal[
    "activation",
    "phase",
    "turn",
    "round",
    "battle",
    "next command",
    "next movement",
    "next shooting",
    "next charge",
    "next fight",
    "next opponent command",
    "next opponent movement",
    "next opponent shooting",
    "next opponent charge",
    "next opponent fight",
    "end of next turn",
    "end of own next turn",
]
"""`activation` is one roll, one move or one unit's attacks. `next` is the start of the next such phase."""
Period = Literal["phase", "turn", "round", "battle"]
Turn = Literal["own", "opponent", "either"]


class Window(NamedTuple):
    """When a rule can be used: a phase, "any" phase, or the start of the "round" or the "battle"."""

    phase: str
    turn: Turn = "either"

    def __str__(self) -> str:
        if self.phase in ("round", "battle"):
            return f"start of {self.phase}"
        return self.phase if self.turn == "either" else f"{self.turn} {self.phase}"


class Limit(NamedTuple):
    """How often a rule can be used: by each unit, by the whole army, or with each of its options."""

    times: int
    period: Period
    scope: Literal["unit", "army", "option"]

    def __str__(self) -> str:
        return f"{self.times} per {self.period} per {self.scope}"


def _parts(text: str) -> list[str]:
    return [part.strip() for part in text.split(",")] if text else []


def parse_windows(text: str) -> tuple[Window, ...]:
    windows = []
    for part in _parts(text):
        found = re.fullmatch(rf"start of (round|battle)|(?:(own|opponent) )?({'|'.join(TURN_PHASES)}|any)", part)
        if not found:
            raise ValueError(f"used takes times such as “own shooting, fight” or “start of round”, not “{part}”")
        windows.append(Window(found[1] or found[3], cast(Turn, found[2] or "either")))
    return tuple(windows)


def parse_limits(text: str) -> tuple[Limit, ...]:
    limits = []
    for part in _parts(text):
        found = re.fullmatch(rf"([1-9]) per ({'|'.join(get_args(Period))}) per (unit|army|option)", part)
        if not found:
            raise ValueError(f"limit takes limits such as “1 per battle per unit”, not “{part}”")
        limits.append(Limit(int(found[1]), found[2], found[3]))  # type: ignore[arg-type]
    return tuple(limits)
