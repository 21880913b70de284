"""The charge roll, and what else differs between the editions outside an attack."""

from typing import NamedTuple

from webapp.engine.dice import Dice, at_least
from webapp.engine.edition import Edition
from webapp.rules.states import DISTANCES

MAX_CHARGE = 12


class Customs(NamedTuple):
    charge_slack: int
    """How many inches short of the gap a charge roll may fall (11.04)."""
    active_player_fights_first: bool
    """12.04."""
    hazard_fails_on: int
    hazard_hits_bearer: bool
    """A failed test costs one bearer 3 wounds, and not the unit 1 or 3 (06.03)."""
    tests_at_half: bool
    shock_lasts: bool
    """Until a test is passed, and not until the unit's Command phase (08.03)."""
    commands_before_tests: bool
    leaders_part: bool
    """Characters who outlive their bodyguard become units of their own (19.02)."""


_CUSTOMS = {
    11: Customs(0, True, 2, False, True, True, False, False),
    10: Customs(1, False, 1, True, False, False, True, True),
}


def customs_of(edition: Edition) -> Customs:
    return _CUSTOMS[edition.number]


def roll_needed(edition: Edition, gap: int, modifier: int = 0) -> int:
    """The natural 2D6 that covers a gap of so many inches."""
    return gap - customs_of(edition).charge_slack - modifier


def charge_chance(needed: int, reroll: bool = False) -> float:
    """Only a failed charge is re-rolled."""
    made = 1.0 if needed <= 2 else at_least(Dice(2, 6, 0).odds, needed)
    return made * (2 - made) if reroll else made


def circumstances_at(gap: int) -> frozenset[str]:
    return frozenset(f"within-{inches}" if gap <= inches else f"beyond-{inches}" for inches in DISTANCES)
