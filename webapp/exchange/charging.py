"""The charge roll."""

from webapp.engine.dice import Dice, at_least
from webapp.engine.edition import Edition


def deep_strike_gap(edition: Edition) -> int:
    """The shortest gap after a Deep Strike, rounded up."""
    return edition.deep_strike + 1


def roll_needed(edition: Edition, gap: int, modifier: int = 0) -> int:
    """The natural 2D6 that covers a gap of so many inches."""
    return gap - edition.charge_slack - modifier


def charge_chance(needed: int, reroll: bool = False) -> float:
    """Only a failed charge is re-rolled."""
    made = 1.0 if needed <= 2 else at_least(Dice(2, 6, 0).odds, needed)
    return made * (2 - made) if reroll else made
