"""What a plan is asked for: who can attack whom, what each enemy is worth, and what may be spent."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from webapp.engine.outcome import Outcome
from webapp.engine.target import State
from webapp.matchup.setup import Setup
from webapp.rules.book import Rule
from webapp.rules.resolve.activation import Result
from webapp.rules.resolve.defence import Defence

MAX_UNITS = 30
"""On each side."""

PlanGoal = Literal["points", "destroy"]
Pair = tuple[int, int]
"""The places of an attacker and a defender."""


@dataclass(frozen=True, eq=False)
class Enemy:
    alone: Setup
    """A matchup with this defender and no attacker."""
    model_worth: Sequence[float]
    """Of one model, for each of the unit's datasheets."""
    must_die: bool = False

    @cached_property
    def untouched(self) -> Result:
        defence = Defence(self.alone.context)
        return Result(Outcome(defence.target, {defence.target.unhurt: 1.0}), defence, self.alone.context)

    @cached_property
    def worth(self) -> float:
        """Of all its living models."""
        unit = self.alone.sides["defender"].army.unit
        return sum(group.models * self.model_worth[unit.parts.index(group.part)] for group in unit.model_groups)

    def worth_lost(self, goal: PlanGoal, defence: Defence, state: State) -> float:
        target, unit = defence.target, defence.force.unit
        if goal == "destroy":
            return self.worth * (sum(state) == target.wounds)
        parts = (unit.parts.index(unit.model_groups[at].part) for at in defence.groups)
        groups = zip(parts, target.groups, target.lost(state), strict=True)
        return sum(self.model_worth[part] * (lost // group.wounds) for part, group, lost in groups)


class Outline(NamedTuple):
    """Enough of a plan to start the next one from. Whatever no longer fits is passed over."""

    targets: Mapping[int, tuple[int, ...]]
    """By attacker, in their order: one defender, or one for each of its weapon groups."""
    marks: Sequence[tuple[int | None, int]]
    """Each giver, and its defender."""
    stratagems: Sequence[tuple[int, str]]
    """Each attacker, and the id of what it uses."""


@dataclass(frozen=True)
class Problem:
    setups: Mapping[Pair, Setup]
    """Every attack that can be made, each from `Sequences.prepare`."""
    enemies: Sequence[Enemy]
    goal: PlanGoal = "points"
    split_fire: bool = True
    help: bool = True
    command_points: int = 0
    enemy_command_points: int = 2
    least_gain_per_cp: float = 0
    least_gain_per_split: float = 0
    """A player would rather keep the CP, or roll at one target, than gain less."""
    allows: Callable[[str, int, Rule], bool] = lambda _side, _place, _rule: True
    """Whether that attacker or defender may use that stratagem, or give that help."""
    observers: frozenset[int] = frozenset()
    """The attackers that are Observers already, and so are never Guided."""
    begun: frozenset[int] = frozenset()
    """Those that have declared their attacks. They go first, and get no stratagem."""
    unmeasured: frozenset[Pair] = frozenset()
    """The pairs whose distance is only the attacker's usual one."""
    earlier: Outline | None = None
    """With this, the search is short, and changes little."""

    @cached_property
    def targets(self) -> dict[int, list[int]]:
        """By attacker, the defenders that it can attack."""
        found: dict[int, list[int]] = {}
        for attacker, defender in sorted(self.setups):
            found.setdefault(attacker, []).append(defender)
        return found
