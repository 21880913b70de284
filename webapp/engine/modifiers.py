"""The order, caps and bounds of modifiers (02.02.01), and the rolls that they lead to."""

from functools import lru_cache
from typing import NamedTuple

from webapp.engine.attacks import Amount
from webapp.engine.dice import NOTHING, Dice, Odds, add, collect
from webapp.engine.edition import Edition


class Modifiers(NamedTuple):
    """Every modifier to one characteristic."""

    set_to: Dice | None = None
    times: int = 1
    over: int = 1
    plus: int = 0
    minus: int = 0
    plus_dice: tuple[Dice, ...] = ()


UNMODIFIED = Modifiers()


def modify(edition: Edition, base: int, modifiers: Modifiers, rolled: int = 0) -> int:
    """Attacks, Strength, Toughness or Damage after modifiers. `rolled` is what `plus_dice` came to."""
    _, times, over, plus, minus, _ = modifiers
    plus += rolled
    if base == 0:
        # Damage set to 0 is final in 11th. In 10th additions still follow it, with no minimum of 1.
        return 0 if edition.adds_before_dividing else max(0, plus - minus)
    if edition.adds_before_dividing:
        return max(1, -(-(base * times + plus) // over) - minus)
    return max(1, -(-base * times // over) + plus - minus)


@lru_cache(maxsize=1024)
def amount(edition: Edition, printed: Dice, modifiers: Modifiers, beside: tuple[Dice, ...] = ()) -> Amount:
    """A characteristic that may be random. `beside` is added after everything else."""
    dice = modifiers.set_to or printed
    added, extra = _total(modifiers.plus_dice), _total(beside)
    results = tuple(
        add(collect((modify(edition, total, modifiers, rolled), chance) for rolled, chance in added), extra)
        for total, _ in dice.odds
    )
    return Amount(dice, results)


def _total(dice: tuple[Dice, ...]) -> Odds:
    total = NOTHING
    for each in dice:
        total = add(total, each.odds)
    return total


def capped(modifier: int) -> int:
    """The sum of the modifiers to a hit or wound roll counts for 1 at most."""
    return max(-1, min(1, modifier))


def bounded_skill(skill: int) -> int:
    return max(2, min(6, skill))


def to_wound(strength: int, toughness: int) -> int:
    """05.02."""
    if strength > toughness:
        return 2 if strength >= 2 * toughness else 3
    if strength < toughness:
        return 6 if 2 * strength <= toughness else 5
    return 4


def thresholds(needed: int, critical: int, if_successful: int, floor: int = 2) -> tuple[int, int]:
    """The natural rolls from which a hit or wound succeeds, and from which it is critical.

    A plain `critical` roll succeeds even when `needed` is not met. Nothing below `floor` does.
    """
    needs = max(2, floor, min(needed, critical, 6))
    return needs, max(needs, min(critical, if_successful, 6))


def to_save(needed: int) -> int:
    """The natural roll that saves. A 1 never does, nor must a 6 (05.04)."""
    return max(2, min(needed, 7))
