"""Dice expressions and the small distributions that they give."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Odds = tuple[tuple[int, float], ...]
"""(value, chance) pairs in ascending order of value."""

MAX_DICE = 20
MAX_BONUS = 999
_FEW = 200
"""Up to this many products, a Python loop is quicker than numpy."""
_EXPRESSION = re.compile(r"(?:(\d{1,3})?d([36])(?:\+(\d{1,4}))?|(\d{1,4}))", re.ASCII)


class Dice(NamedTuple):
    """A printed characteristic such as 3, D6 or 2D3+1."""

    number: int
    sides: int
    bonus: int

    @classmethod
    def flat(cls, value: int) -> "Dice":
        return cls(0, 0, value)

    @classmethod
    def parse(cls, text: str | int) -> "Dice":
        found = _EXPRESSION.fullmatch(str(text).replace(" ", "").lower())
        if not found:
            shown = str(text)[:20].encode(errors="replace").decode()  # JSON can hold half a surrogate pair.
            raise ValueError(f"“{shown}” is not a number or dice such as 3, D6 or 2D3+1")
        number, sides, bonus, flat = found.groups()
        dice = cls.flat(int(flat)) if flat else cls(int(number or 1), int(sides), int(bonus or 0))
        if dice.number > MAX_DICE or dice.bonus > MAX_BONUS or (sides and not dice.number):
            raise ValueError(f"“{text}” is past the limit of 1 to {MAX_DICE} dice plus {MAX_BONUS}")
        return dice

    @property
    def most(self) -> int:
        return self.number * self.sides + self.bonus

    @property
    def mean(self) -> float:
        return self.number * (self.sides + 1) / 2 + self.bonus

    @property
    def odds(self) -> Odds:
        return _odds(self)

    def with_one_die_showing(self, face: int) -> Odds:
        """The totals when one D6 is set to `face`. A D3 is a D6 halved and rounded up (01.05)."""
        shown = face if self.sides == 6 else (face + 1) // 2
        return Dice(self.number - 1, self.sides, self.bonus + shown).odds

    def __str__(self) -> str:
        if not self.number:
            return str(self.bonus)
        return f"{self.number if self.number > 1 else ''}D{self.sides}{f'+{self.bonus}' if self.bonus else ''}"


def certain(value: int) -> Odds:
    return ((value, 1.0),)


NOTHING = certain(0)


def collect(pairs: Iterable[tuple[int, float]]) -> Odds:
    merged: dict[int, float] = defaultdict(float)
    for value, chance in pairs:
        if chance:
            merged[value] += chance
    return tuple(sorted(merged.items()))


def _as_array(odds: Odds) -> NDArray[np.float64]:
    """From the lowest value up."""
    chances = np.zeros(odds[-1][0] - odds[0][0] + 1)
    chances[[value - odds[0][0] for value, _ in odds]] = [chance for _, chance in odds]
    return chances


def _from_array(chances: NDArray[np.float64], lowest: int) -> Odds:
    return tuple(pair for pair in enumerate(chances.tolist(), lowest) if pair[1])


def add(first: Odds, second: Odds) -> Odds:
    if second is NOTHING:
        return first
    if len(first) * len(second) > _FEW:
        return _from_array(np.convolve(_as_array(first), _as_array(second)), first[0][0] + second[0][0])
    return collect((a + b, p * q) for a, p in first for b, q in second)


@lru_cache(maxsize=64)
def repeat(odds: Odds, times: int) -> Odds:
    """The sum of `times` independent rolls."""
    if times * len(odds) ** 2 > _FEW:
        chances = reduce(np.convolve, [_as_array(odds)] * times)
        return _from_array(chances, odds[0][0] * times)
    total = NOTHING
    for _ in range(times):
        total = add(total, odds)
    return total


def mean(odds: Odds) -> float:
    return sum(value * chance for value, chance in odds)


def at_least(odds: Odds, value: int) -> float:
    return sum(chance for rolled, chance in odds if rolled >= value)


@lru_cache(maxsize=256)
def _odds(dice: Dice) -> Odds:
    die = tuple((face, 1 / dice.sides) for face in range(1, dice.sides + 1))
    return add(repeat(die, dice.number), certain(dice.bonus))
