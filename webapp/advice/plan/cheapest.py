"""“What can kill that?”: the cheapest sets of units that destroy one defender with given chances.

The search finds where the sets that are estimated to be strongest for their price become enough, and then tries the
likeliest of the cheaper ones. Every chance is exact, but a cheaper set may be missed. No new marks are assigned.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from webapp.advice.plan.estimates import Estimate, estimates
from webapp.advice.plan.options import Option
from webapp.advice.sequences import Attacks, Sequences
from webapp.rules.resolve.activation import Result

CHANCES = (0.5, 0.8, 0.95)
LEAST_CP_PRICE = 0.01
"""In points, so that CP only settle ties."""
MAX_MISSES = 40
"""The search ends when so many cheaper sets have fallen short."""
_DOUBT, _SQUAD_DOUBT = 0.05, 0.35
"""How far an estimate may be under the true chance, for a lone model and for a squad."""
_SLIGHT = 0.005


class KillSet(NamedTuple):
    options: tuple[Option, ...]
    """In the order of attack."""
    result: Result

    @property
    def attacks(self) -> Attacks:
        return _attacks(self.options)

    @property
    def destroyed(self) -> float:
        return self.result.outcome.destroyed

    @property
    def points(self) -> float:
        return sum(option.points for option in self.options)

    @property
    def command_points(self) -> int:
        return sum(option.command_points for option in self.options)


class Cheapest(NamedTuple):
    sets: dict[float, KillSet]
    """By chance, for those that can be reached."""
    strongest: KillSet | None = None
    """Where a chance is out of reach, the set that comes nearest."""
    solved: bool = True
    """False if some set was too large to solve, so that a chance may only seem out of reach."""


def _attacks(options: Iterable[Option]) -> Attacks:
    """All shoot before any fights."""
    return tuple(sorted((setup for each in options for setup in each.setups), key=lambda setup: setup.setting.melee))


class _Search:
    def __init__(self, sequences: Sequences, options: Sequence[Option], sets: list[Estimate]) -> None:
        self.sequences, self.options, self.sets = sequences, options, sets
        self.all_solved, lone = True, sequences.after(options[0].setups).outcome.target.models == 1
        self._doubt = _DOUBT if lone else _SQUAD_DOUBT
        self.unbeaten = sets[:1]
        """Each is estimated to be stronger than every cheaper set."""
        for each in sets:
            self.unbeaten += [each] * (each.survives < self.unbeaten[-1].survives)
        # Estimates cannot tell apart sets that are sure to kill, or sure not to.
        self.unbeaten += [sets[-1]] * (sets[-1] is not self.unbeaten[-1])

    def solved(self, options: tuple[Option, ...]) -> KillSet | None:
        result = self.sequences.try_after(_attacks(options))
        self.all_solved &= bool(result)
        return KillSet(options, result) if result else None

    def _reaches(self, estimate: Estimate, chance: float) -> bool:
        found = self.solved(estimate.options)
        return bool(found and found.destroyed >= chance)

    def _first_enough(self, chance: float) -> Estimate | None:
        """From the first that is estimated to be enough, in ever longer steps, since large sets are slow to solve."""
        unbeaten, last = self.unbeaten, len(self.unbeaten) - 1
        low = high = next((at for at, each in enumerate(unbeaten) if 1 - each.survives >= chance), last)
        start = low
        while not self._reaches(unbeaten[high], chance):
            if high == last:
                return None
            low, high = high + 1, min(last, 2 * high - start + 1)
        return unbeaten[bisect_left(unbeaten, True, low, high, key=lambda each: self._reaches(each, chance))]

    def cheapest(self, chance: float) -> KillSet | None:
        best, misses = self._first_enough(chance), 0
        for each in sorted(self.sets, key=lambda each: each.survives):
            if misses == MAX_MISSES or 1 - each.survives + self._doubt < chance:
                break
            if not best or each.price < best.price:
                best, misses = (each, misses) if self._reaches(each, chance) else (best, misses + 1)
        found = best and self.solved(best.options)
        return self.eased(found, chance) if found else None

    def strongest(self) -> KillSet | None:
        tried = filter(None, (self.solved(each.options) for each in self.unbeaten[:-3:-1]))
        found = max(tried, key=lambda each: round(each.destroyed, 9), default=None)
        return self.eased(found, found.destroyed - _SLIGHT) if found and found.destroyed > 2 * _SLIGHT else found

    def eased(self, found: KillSet, chance: float) -> KillSet:
        """Leaves out units that are not needed, and then takes each one's least demanding option that is enough."""
        for option in sorted(found.options, key=lambda each: -each.points):
            rest = tuple(each for each in found.options if each is not option)
            found = next(self._reaching([rest] * bool(rest), chance), found)
        for at, option in enumerate(found.options):
            easier = (
                each
                for each in self.options[: self.options.index(option)]
                if each.unit == option.unit and each.rule in (None, option.rule)
            )
            sets = ((*found.options[:at], each, *found.options[at + 1 :]) for each in easier)
            found = next(self._reaching(sets, chance), found)
        return found

    def _reaching(self, sets: Iterable[tuple[Option, ...]], chance: float) -> Iterator[KillSet]:
        return (found for found in map(self.solved, sets) if found and found.destroyed >= chance)


def cheapest_sets(
    sequences: Sequences,
    options: Sequence[Option],
    chances: Sequence[float] = CHANCES,
    command_points: int = 0,
    cp_price: float = LEAST_CP_PRICE,
) -> Cheapest:
    """A unit's options are listed from the least demanding to the strongest, and each can be solved alone."""
    if not (sets := estimates(sequences, options, command_points, cp_price) if options else []):
        return Cheapest({})
    search = _Search(sequences, options, sets)
    found = {chance: each for chance in chances if (each := search.cheapest(chance))}
    return Cheapest(found, search.strongest() if len(found) < len(chances) else None, search.all_solved)
