"""Which odds a thing that is not modelled could change, as data/not-modelled.toml has it."""

import tomllib
from functools import cache
from typing import NamedTuple

from webapp.paths import DATA


class Role(NamedTuple):
    """One way in which a unit takes part in an attack."""

    attacks: bool
    melee: bool


EXCHANGE = None
"""In place of a `Role`: what surrounds the attacks, such as explosions and Battle-shock."""

Roles = frozenset[Role | None]
SHOOTS, FIGHTS, IS_SHOT, IS_FOUGHT = (Role(attacks, melee) for attacks in (True, False) for melee in (False, True))
ALL_ROLES: Roles = frozenset({SHOOTS, FIGHTS, IS_SHOT, IS_FOUGHT, EXCHANGE})

_HEADINGS: dict[str, Roles] = {
    "its own shooting": frozenset({SHOOTS}),
    "its own attacks": frozenset({SHOOTS, FIGHTS}),
    "shooting at it": frozenset({IS_SHOT}),
    "attacks on it": frozenset({IS_SHOT, IS_FOUGHT}),
    "the exchange": frozenset({EXCHANGE}),
    "no odds": frozenset(),
}


@cache
def listed_reasons() -> dict[str, Roles]:
    """By their first words."""
    headings = tomllib.loads((DATA / "not-modelled.toml").read_text("utf-8"))
    return {words: _HEADINGS[heading] for heading, reasons in headings.items() for words in reasons}


def could_change(reason: str, otherwise: Roles = ALL_ROLES) -> Roles:
    return next((roles for words, roles in listed_reasons().items() if reason.startswith(words)), otherwise)
