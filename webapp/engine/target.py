"""The defending unit, and the states that its wounds can be in."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from webapp.engine.limits import MAX_STATES, TooCostly

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]

State = tuple[int, ...]
"""Wounds lost by the other models together, then by each character."""

StateDistribution = Mapping[State, float]

ANY_CHARACTER = -1
"""An `aim` says whom Precision picks: None for nobody, this for the first living character, or a group's index for
that character only while it is the first.
"""


class Group(NamedTuple):
    """Alike models with `wounds` left each. A character, or a model already damaged, is a group of one."""

    models: int
    wounds: int
    character: bool = False
    damaged: bool = False


class Target:
    """Groups in the defender's allocation order, characters last (05.03)."""

    def __init__(self, groups: tuple[Group, ...]) -> None:
        self.groups = groups
        self.characters = [index for index, group in enumerate(groups) if group.character]
        self.wounds = sum(group.models * group.wounds for group in groups)
        self.models = sum(group.models for group in groups)
        self.unhurt: State = (0,) * (1 + len(self.characters))
        self.body = [
            (index, left, 0)
            for index, group in enumerate(groups)
            if not group.character
            for _ in range(group.models)
            for left in range(group.wounds, 0, -1)
        ]
        self._slain = [0, *accumulate(left == 1 for _, left, _ in self.body)]

    def slain(self, state: State) -> int:
        if not self.characters:
            return self._slain[state[0]]
        fallen = (state[place] == self.groups[index].wounds for place, index in enumerate(self.characters, 1))
        return self._slain[state[0]] + sum(fallen)

    def struck(self, state: State, precision: bool) -> tuple[int, int, int]:
        """The group of the model that takes the next wound, its wounds left, and its place in the state."""
        if not precision and state[0] < len(self.body):
            return self.body[state[0]]
        living = [
            (index, self.groups[index].wounds - state[place], place)
            for place, index in enumerate(self.characters, 1)
            if state[place] < self.groups[index].wounds
        ]
        if not living:
            return self.body[state[0]] if state[0] < len(self.body) else (len(self.groups) - 1, 0, 0)
        if precision:
            return living[0]
        return next((who for who in living if state[who[2]] or self.groups[who[0]].damaged), living[0])

    def lost(self, state: State) -> list[int]:
        """The wounds that each group has lost."""
        body, lost = state[0], []
        for group in self.groups:
            if not group.character:
                lost.append(min(body, group.models * group.wounds))
                body -= lost[-1]
        return [*lost, *state[1:]]

    def living(self, state: State) -> list[int]:
        """The models left in each group."""
        return [g.models - lost // g.wounds for g, lost in zip(self.groups, self.lost(state), strict=True)]


class Path(NamedTuple):
    """For each state: the group struck, that model's wounds left, and the state one wound later."""

    group: Ints
    left: Ints
    following: Ints


class StateSpace:
    """The states that can be reached from some start, numbered."""

    def __init__(self, target: Target, starts: Iterable[State], precision: bool) -> None:
        self.target = target
        self.states = sorted(starts)
        self._paths: dict[int | None, Path] = {}
        self._damage_tables: dict[tuple[int | None, int], tuple[Ints, Ints, Floats]] = {}
        if target.characters:
            self._explore(precision)
        else:
            self._line_up()
        self.size = len(self.states)

    def _line_up(self) -> None:
        """Without characters, each state leads only to the next."""
        target, first = self.target, self.states[0][0]
        self.states = [(lost,) for lost in range(first, target.wounds + 1)]
        self.index = {state: number for number, state in enumerate(self.states)}
        groups, left, _ = zip(*target.body[first:], target.struck(self.states[-1], False), strict=True)
        last = len(self.states) - 1
        self._paths[None] = Path(*np.array([groups, left, [*range(1, last + 1), last]]))

    def _explore(self, precision: bool) -> None:
        target = self.target
        aims = (False, True) if precision else (False,)
        seen, moves = set(self.states), {}
        for state in self.states:
            for aim in aims:
                group, left, place = target.struck(state, aim)
                after = (*state[:place], state[place] + 1, *state[place + 1 :]) if left else state
                moves[state, aim] = group, left, after
                if after not in seen:
                    seen.add(after)
                    self.states.append(after)
            if len(seen) > MAX_STATES:
                raise TooCostly(f"the defender’s wounds can fall in over {MAX_STATES:,} ways")
        self.states.sort()
        self.index = {state: number for number, state in enumerate(self.states)}
        for aim in aims:
            rows = [moves[state, aim] for state in self.states]
            columns = np.array([(group, left, self.index[after]) for group, left, after in rows]).T
            self._paths[ANY_CHARACTER if aim else None] = Path(*columns)

    def damage_table(self, aim: int | None, points: int) -> tuple[Ints, Ints, Floats]:
        """For each state and each damage below `points`: that state, the one reached, and the damage wasted (05.04)."""
        if (aim, points) not in self._damage_tables:
            path, damage = self.path(aim), np.arange(points)
            trail = [np.arange(self.size)]
            for _ in range(min(points - 1, max(group.wounds for group in self.target.groups))):
                trail.append(path.following[trail[-1]])
            taken = np.minimum(damage, path.left[:, None])
            reached = np.array(trail)[taken, trail[0][:, None]]
            self._damage_tables[aim, points] = trail[0].repeat(points), reached.ravel(), (damage - taken).astype(float)
        return self._damage_tables[aim, points]

    def path(self, aim: int | None) -> Path:
        if aim not in self._paths:
            plain = self._paths[None]
            aimed = self._paths.get(ANY_CHARACTER, plain)
            self._paths[aim] = Path(*np.where(aimed.group == aim, aimed, plain))
        return self._paths[aim]

    @cached_property
    def living(self) -> list[int]:
        """By state, a bit for each group that has a model left."""
        return [
            sum(1 << group for group, models in enumerate(self.target.living(state)) if models) for state in self.states
        ]

    @cached_property
    def losses(self) -> Floats:
        """By state: wounds lost, models slain, and 1 if the unit is destroyed."""
        lost = list(map(sum, self.states))
        destroyed = [wounds == self.target.wounds for wounds in lost]
        return np.array([lost, list(map(self.target.slain, self.states)), destroyed], float).T
