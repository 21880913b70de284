"""The ways that things can stand in an exchange, and how many are followed."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from webapp.engine.target import State
from webapp.rules.scene import Gate

MAX_WORLDS = 150_000
MANY_WORLDS = 20_000
NEGLIGIBLE = 1e-14
"""A joint state that is less likely is dropped, which also ends chains of explosions."""
RARE = 1e-9
"""Takes the place of `NEGLIGIBLE` once an exchange has many joint states."""
BOTH = (0, 1)
"""The matchup's attacker and its defender. They keep these numbers when the roles turn."""


class World(NamedTuple):
    """One way that things can stand. Pairs are by side."""

    states: tuple[State, State]
    shocked: tuple[bool, bool]
    verdicts: tuple[tuple[Gate, int], ...] = ()
    """Rolls inside rules that a later step reads again. In a gate, True is the matchup's attacker."""
    risen: tuple[tuple[int, ...], tuple[int, ...]] = ((), ())
    """By stand, the slain models that have yet to strike."""
    blown: tuple[tuple[int, ...], tuple[int, ...]] = ((), ())
    """The stand of each slain model that has rolled for Deadly Demise."""
    hazards: tuple[tuple[int, int], ...] = ()
    """(the bearers' stands as bits, tests) that the unit which just attacked has yet to take."""
    killer: int | None = None
    """The side whose attacks destroyed the other."""

    def with_state(self, side: int, state: State) -> "World":
        return self.with_states((self.states[0], state) if side else (state, self.states[1]))

    def with_states(self, states: tuple[State, State]) -> "World":
        return tuple.__new__(World, (states, *self[1:]))  # Four times as quick as `_replace`, on the busiest path.

    def with_shock(self, side: int, shocked: bool = True) -> "World":
        return self._replace(shocked=(self.shocked[0], shocked) if side else (shocked, self.shocked[1]))

    def with_risen(self, side: int, risen: tuple[int, ...]) -> "World":
        if risen == self.risen[side]:
            return self
        return self._replace(risen=(self.risen[0], risen) if side else (risen, self.risen[1]))


Worlds = dict[World, float]
Ways = Iterable[tuple[World, float]]


def joined(*parts: Worlds) -> Worlds:
    full = [part for part in parts if part]
    total: Worlds = defaultdict(float, full[0] if full else {})  # A copy hashes nothing again.
    for part in full[1:]:
        for world, chance in part.items():
            total[world] += chance
    return total
