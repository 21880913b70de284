"""The rows of a distribution's charts."""

from itertools import accumulate
from math import ceil
from typing import NamedTuple

from webapp.engine.outcome import mean_of

MAX_BARS = 12
_VISIBLE = 0.005


class Bar(NamedTuple):
    label: str
    chance: float


class Chart:
    def __init__(self, title: str, chances: list[float]) -> None:
        self.title, self.chances = title, chances
        self.mean = mean_of(chances)
        self.tails = [min(1.0, tail) for tail in accumulate(reversed(chances))][::-1]
        self.usual = max(count for count, tail in enumerate(self.tails) if tail >= 0.9 - 1e-12)
        """The most that is reached 9 times in 10."""
        low = max(count for count, tail in enumerate(self.tails) if tail >= 1 - _VISIBLE)
        high = max(1, max(count for count, tail in enumerate(self.tails) if tail >= _VISIBLE))
        self._step = ceil((high - low + 1) / MAX_BARS)
        # Counted down from the top, so that the last bar of all is the unit's destruction when that is in reach.
        self._starts = sorted({max(0, start) for start in range(high, low - self._step, -self._step)})

    @property
    def usual_or_more(self) -> str:
        """Such as “3+”. With no plus, “0” would wrongly say that 9 times in 10 nothing happens."""
        return f"{self.usual}{'+' * any(self.chances[self.usual + 1 :])}"

    @property
    def at_least(self) -> list[Bar]:
        most = len(self.chances) - 1
        return [Bar(f"{count}{'+' * (count < most)}", self.tails[count]) for count in self._starts if count]

    @property
    def exactly(self) -> list[Bar]:
        bars = []
        for start, end in zip(self._starts, [*self._starts[1:], self._starts[-1] + self._step], strict=True):
            last = min(end, len(self.chances)) - 1
            bars.append(Bar(str(start) if last == start else f"{start}–{last}", sum(self.chances[start:end])))
        return bars

    @property
    def table(self) -> list[tuple[int, float, float]]:
        """(count, exactly, at least), wherever the chance is one in 10,000 or more."""
        return [(count, chance, self.tails[count]) for count, chance in enumerate(self.chances) if chance >= 1e-4]
