"""What an activation leaves behind."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from webapp.engine.attacks import Attack, WeaponAttacks
from webapp.engine.target import State, StateDistribution, Target


class Stages(NamedTuple):
    """Means. `through` counts failed saves and devastating wounds; saves go on being rolled once all are dead."""

    attacks: float
    hits: float
    wounds: float
    devastating: float
    mortals: float
    wounds_lost: float
    slain: float
    through: float
    wasted: float


class Working(NamedTuple):
    """One weapon's line in the shown working. `attack` is how it was rolled in the likeliest `case`."""

    weapon: WeaponAttacks
    way: int
    case: int
    stages: Stages

    @property
    def attack(self) -> Attack:
        return self.weapon.ways[self.way][self.case]


@dataclass(frozen=True)
class Outcome:
    target: Target
    states: StateDistribution
    wasted: float = 0.0
    working: tuple[Working, ...] = ()
    exhaustive: bool = True
    """Whether every order and choice was tried."""

    @cached_property
    def wounds_lost(self) -> list[float]:
        chances = [0.0] * (self.target.wounds + 1)
        for state, chance in self.states.items():
            chances[sum(state)] += chance
        return chances

    @cached_property
    def models_slain(self) -> list[float]:
        chances = [0.0] * (self.target.models + 1)
        for state, chance in self.states.items():
            chances[self.target.slain(state)] += chance
        return chances

    @property
    def destroyed(self) -> float:
        return min(1.0, self.wounds_lost[-1])

    def wiped_out(self, groups: Iterable[int]) -> float:
        """The chance that every model of those groups is dead."""
        groups = list(groups)
        living = ((self.target.living(state), chance) for state, chance in self.states.items())
        return sum(chance for left, chance in living if not any(left[group] for group in groups))


def mean_of(chances: list[float]) -> float:
    return sum(value * chance for value, chance in enumerate(chances))


def merged(distributions: Iterable[StateDistribution]) -> StateDistribution:
    total: dict[State, float] = defaultdict(float)
    for distribution in distributions:
        for state, chance in distribution.items():
            total[state] += chance
    return total
