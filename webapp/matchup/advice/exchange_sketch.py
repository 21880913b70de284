"""Many worlds in brief, as if the two units' losses were independent. It sizes an exchange, and gives no odds."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from webapp.engine.target import State
from webapp.matchup.advice.exchange_worlds import BOTH, NEGLIGIBLE, World, Worlds

Half = tuple[State, tuple[int, ...], tuple[int, ...]]
"""One side of a world: its state, its risen models and those that have rolled to explode."""


def _half(world: World, side: int) -> Half:
    return world.states[side], world.risen[side], world.blown[side]


def with_half(world: World, side: int, half: Half) -> World:
    other = _half(world, 1 - side)
    states, risen, blown = zip(*((other, half) if side else (half, other)), strict=True)
    return tuple.__new__(World, (states, world.shocked, world.verdicts, risen, blown, world.hazards, None))


def halves_of(worlds: Worlds, side: int) -> dict[Half, float]:
    """Each with the chance of its likeliest world, the least hurt first."""
    halves: dict[Half, float] = {}
    for world, chance in worlds.items():
        half = _half(world, side)
        halves[half] = max(chance, halves.get(half, 0))
    return dict(sorted(halves.items(), key=lambda pair: sum(pair[0][0])))


class Sketch(NamedTuple):
    frames: list[World]
    """One for each way that the rolls and tests have fallen, with both units at their least hurt."""
    halves: list[dict[Half, float]]

    @classmethod
    def of(cls, worlds: Worlds, halves: list[dict[Half, float]] | None = None) -> "Sketch":
        first, second = halves = halves or [halves_of(worlds, side) for side in BOTH]
        frames = {(world.shocked, world.verdicts): world for world in reversed(worlds)}.values()
        fresh = (with_half(with_half(frame, 0, next(iter(first))), 1, next(iter(second))) for frame in frames)
        return cls([*fresh][::-1], halves)

    def arm(self, side: int, frame: World | None = None) -> Worlds:
        """Every way that one side can stand."""
        return {with_half(frame or self.frames[0], side, half): chance for half, chance in self.halves[side].items()}

    def like(self, world: World, test: Callable[[World], bool]) -> "Sketch":
        """The part of it for which `test` gives what it does for that world."""
        found = test(world)
        halves = [
            {half: chance for half, chance in self.halves[side].items() if test(with_half(world, side, half)) == found}
            for side in BOTH
        ]
        frames = (with_half(with_half(frame, 0, _half(world, 0)), 1, _half(world, 1)) for frame in self.frames)
        return Sketch.of({frame: 1.0 for frame in (world, *frames) if test(frame) == found}, halves)

    def worlds(self) -> Worlds:
        """Few worlds with the same sketch."""
        return dict.fromkeys(self.frames, NEGLIGIBLE**0.25) | self.arm(0) | self.arm(1)

    @property
    def size(self) -> int:
        """About how many worlds it stands for."""
        first, second = (np.sort([*halves.values()]) for halves in self.halves)
        too_rare = np.searchsorted(second, NEGLIGIBLE * len(self.frames) / first)
        return max(1, int((len(second) - too_rare).sum())) * len(self.frames)
