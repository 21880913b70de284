"""The joint state of both units in an exchange, and the limits on how many are followed."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from webapp.engine.target import State
from webapp.rules.resolve.context import RuleRoll

MAX_JOINT_STATES = 400_000
MANY_JOINT_STATES = 20_000
NEGLIGIBLE = 1e-14
"""A joint state that is less likely is dropped, which also ends chains of explosions."""
RARE = 1e-9
"""Takes the place of `NEGLIGIBLE` once an exchange has many joint states."""
BOTH = (0, 1)
"""The matchup's attacker and its defender. They keep these numbers when the roles turn."""


class Slain(NamedTuple):
    """From `least` to `most` of a group's slain models strike on death. Each of the `most` has that `chance`."""

    least: int
    most: int
    chance: float


class JointState(NamedTuple):
    """One possible state of both units. Each pair is (attacker, defender)."""

    states: tuple[State, State]
    shocked: tuple[bool, bool]
    rolls: tuple[tuple[RuleRoll, int], ...] = ()
    """Results of rolls inside rules that a later step reads again. In a roll's key, True is the matchup's attacker."""
    fights_on_death: tuple[tuple[Slain, ...], tuple[Slain, ...]] = ((), ())
    """For each group of models, the slain that have yet to fight or shoot on death. Empty if there are none."""
    rolled_demise: tuple[tuple[int, ...], tuple[int, ...]] = ((), ())
    """The group of each slain model that has rolled for Deadly Demise."""
    hazards: tuple[tuple[int, int], ...] = ()
    """The Hazardous tests that the unit which just attacked still owes: (the bearers' groups as bits, tests)."""
    killer: int | None = None
    """The side whose attacks destroyed the other."""

    def with_state(self, side: int, state: State) -> "JointState":
        return self.with_states((self.states[0], state) if side else (state, self.states[1]))

    def with_states(self, states: tuple[State, State]) -> "JointState":
        return tuple.__new__(JointState, (states, *self[1:]))  # Four times as quick as `_replace`, on the busiest path.

    def with_shock(self, side: int, shocked: bool = True) -> "JointState":
        return self._replace(shocked=(self.shocked[0], shocked) if side else (shocked, self.shocked[1]))

    def with_on_death(self, side: int, slain: tuple[Slain, ...]) -> "JointState":
        first, second = self.fights_on_death
        return self._replace(fights_on_death=(first, slain) if side else (slain, second))


JointDistribution = dict[JointState, float]
Outcomes = Iterable[tuple[JointState, float]]


def joined(*parts: JointDistribution) -> JointDistribution:
    """The sum of several partial distributions."""
    full = [part for part in parts if part]
    total: JointDistribution = defaultdict(float, full[0] if full else {})  # A copy hashes nothing again.
    for part in full[1:]:
        for joint, chance in part.items():
            total[joint] += chance
    return total
