"""One unit's activation against another, from any spread of the defender's states."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from webapp.engine.attacks import Activation
from webapp.engine.edition import Edition
from webapp.engine.limits import LOOP, MAX_WORK, Meter, TooCostly
from webapp.engine.outcome import Outcome, Working, merged
from webapp.engine.solver import Solver
from webapp.engine.target import State, StateDistribution
from webapp.rules.resolve.cache_key import CacheKey
from webapp.rules.resolve.context import AttackContext, RollResults
from webapp.rules.resolve.defence import Defence, Distribution, check_wounds
from webapp.rules.resolve.force import Force, Setting
from webapp.rules.resolve.plan import Known, Plan, Planner, WeaponLine
from webapp.rules.resolve.rule_rolls import Branches, branches, has_gates

Way = tuple[StateDistribution, RollResults]
"""The defender's states in one way that the gates can fall."""

_Part = tuple[Plan, dict[State, float]]
_Sorted = tuple[StateDistribution, list[_Part]]
"""The states with nobody left, and the others by plan."""


class Row(NamedTuple):
    """A volley's working, in a branch that has `chance`. Its means are already weighted by that."""

    chance: float
    line: WeaponLine
    working: Working


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    defence: Defence
    context: AttackContext
    rows: tuple[Row, ...] = ()
    unused: tuple[tuple[str, str], ...] = ()

    @property
    def distribution(self) -> Distribution:
        return Distribution(self.defence, self.outcome.states)

    @property
    def applied(self) -> set[tuple[bool, str]]:
        """The rules that took part, by whether they are the attacker's and their label."""
        return self.context.applied.union(*(row.line.used for row in self.rows))


class Activator:
    """Remembers equal activations, so that a page's switches are solved once each. Use one per request."""

    def __init__(self, edition: Edition, meter: Meter) -> None:
        self.solver = Solver(edition, meter)
        self.known = Known()
        self._equal: dict[Activation, Activation] = {}
        self._met: dict[int, tuple[Activation, Activation]] = {}
        self._last: _Meeting | None = None
        self._solved: dict[tuple[object, ...], Outcome] = {}
        self.plans: dict[tuple[Setting, Force, Force, Defence], dict[object, Plan]] = defaultdict(dict)
        """Chained activations meet the same forces again."""

    def attack(
        self,
        attacker: Force,
        defender: Force,
        distribution: Distribution | None = None,
        *,
        setting: Setting,
        working: bool = True,
    ) -> Result:
        """One unit shoots or fights once. Every calculation is built from this.

        `distribution` is the defender's wounds beforehand, or None if it is as given, and the result's is its wounds
        afterwards. From one call to the next the defender may have other rules and states, but must be the same unit.
        """
        defence, start = distribution or (None, None)
        if not self._last or self._last.key != (setting, attacker, defender, defence):
            self._last = _Meeting(self, AttackContext(setting, attacker, defender), defence)
        context, defence = self._last.context, self._last.defence
        start = start or {defence.target.unhurt: 1.0}
        fight = _Fight(self, self._last, working)
        with self.solver.meter.activation():
            ends = fight.land_all(self._last.ways(start))
        outcome = Outcome(defence.target, merged(ends), fight.wasted, (), fight.exhaustive)
        return Result(outcome, defence, context, tuple(fight.rows), tuple(fight.unused.items()))

    def solve(
        self, defence: Defence, activation: Activation, start: StateDistribution, working: bool, share: float = 1
    ) -> Outcome:
        target, activation = defence.target, self.first_like(activation)
        key = target.groups, id(activation), tuple(start.items())
        outcome = self._solved.get(key)
        if outcome is None or (working and not outcome.working):
            outcome = self._solved[key] = self.solver.solve(target, activation, start, working, share)
        return outcome

    def first_like(self, activation: Activation) -> Activation:
        """Hashing an activation is slow, so equal ones are known by the identity of the first."""
        if id(activation) not in self._met:
            self._met[id(activation)] = activation, self._equal.setdefault(activation, activation)
        return self._met[id(activation)][1]


def scene_at(context: AttackContext, defence: Defence, state: State, verdicts: RollResults) -> AttackContext:
    """The scene once the defender is in that state, and the gates have fallen that way."""
    if verdicts == context.verdicts and not any(state):
        return context
    defender = context.forces[False]
    hurt = Force(defence.unit_at(state), defender.actives, defender.states)
    return AttackContext(context.setting, context.forces[True], hurt, verdicts)


def _weighted(start: StateDistribution, found: Branches) -> list[Way]:
    return [({state: p * chance for state, p in start.items()}, fallen) for chance, fallen in found]


class _Meeting:
    """Two forces, and what follows from each state that the defender may be in."""

    def __init__(self, activator: Activator, context: AttackContext, defence: Defence | None) -> None:
        check_wounds(context)
        self.context, self.defence = context, defence or Defence(context)
        self.key = context.setting, context.forces[True], context.forces[False], self.defence
        self._meter, self._known, self._plans = activator.solver.meter, activator.known, activator.plans[self.key]
        self._sight, self._gated = CacheKey(context), has_gates(context)
        self._views: dict[State, object] = {}
        self._branches: dict[object, Branches] = {}

    def _view(self, state: State) -> object:
        if state not in self._views:
            self._views[state] = self._sight.view(self.defence, state)
        return self._views[state]

    def ways(self, start: StateDistribution) -> list[Way]:
        """Which rolls and tests are made, and at what odds, can depend on what the defender has lost already."""
        if not self._gated:
            return [(start, {})]
        by_view = self._branches
        alike: list[tuple[Branches, dict[State, float]]] = []
        for state, chance in start.items():
            if (view := self._view(state)) not in by_view:
                dead = sum(state) == self.defence.target.wounds
                by_view[view] = [(1.0, {})] if dead else branches(scene_at(self.context, self.defence, state, {}))
            states = next((states for found, states in alike if found == by_view[view]), None)
            if states is None:
                alike.append((by_view[view], states := {}))
            states[state] = chance
        return [way for found, states in alike for way in _weighted(states, found)]

    def plan(self, state: State, verdicts: RollResults) -> Plan:
        fallen = tuple(verdicts.items())
        if (plan := self._plans.get(exact := ("state", state, fallen))) is None:
            if (key := (self._view(state), fallen)) not in self._plans:
                context = scene_at(self.context, self.defence, state, verdicts)
                self._plans[key] = Planner(context, self.defence, self._meter, self._known, self._sight).make()
            plan = self._plans[exact] = self._plans[key]
        return plan


class _Fight:
    def __init__(self, activator: Activator, meeting: _Meeting, working: bool) -> None:
        self.activator, self.defence, self.working = activator, meeting.defence, working
        self.wasted, self.exhaustive = 0.0, True
        self.rows: list[Row] = []
        self.unused: dict[str, str] = {}
        self._plan = meeting.plan

    def land_all(self, ways: list[Way]) -> list[StateDistribution]:
        """The defender's states after each way."""
        sorted_out = [self._by_plan(*way) for way in ways]
        if any(plan.before.choices for _, parts in sorted_out for plan, _ in parts):
            begun = self._landed(sorted_out, lambda plan: plan.before)
            sorted_out = [self._by_plan(start, verdicts) for start, (_, verdicts) in zip(begun, ways, strict=True)]
        return self._landed(sorted_out, lambda plan: plan.main)

    def _by_plan(self, start: StateDistribution, verdicts: RollResults) -> _Sorted:
        wounds, dead, parts = self.defence.target.wounds, {}, dict[int, _Part]()
        for state, chance in start.items():
            if sum(state) == wounds:
                dead[state] = chance
                continue
            if id(plan := self._plan(state, verdicts)) not in parts:
                parts[id(plan)] = plan, {}
                self.unused.update(plan.unused)
            parts[id(plan)][1][state] = chance
        return dead, [*parts.values()]

    def _alike(self, parts: list[_Part], stage: Callable[[Plan], Activation]) -> list[_Part]:
        """Only what the rules tell apart is solved apart."""
        if len(parts) == 1:
            return parts
        alike: dict[int, _Part] = {}
        for plan, states in parts:
            alike.setdefault(id(self.activator.first_like(stage(plan))), (plan, {}))[1].update(states)
        return [*alike.values()]

    def _landed(self, sorted_out: list[_Sorted], stage: Callable[[Plan], Activation]) -> list[StateDistribution]:
        """Every part is priced before any is solved, and they share the limit on work."""
        solver, target = self.activator.solver, self.defence.target
        sorted_out = [(dead, self._alike(parts, stage)) for dead, parts in sorted_out]
        every = [part for _, parts in sorted_out for part in parts]
        solver.meter.charge(LOOP * sum(300 + 10 * len(states) for _, states in every))
        like, shares = self.activator.first_like, dict[int, float]()
        if len(every) > 1:
            prices = {id(states): solver.price(target, like(stage(plan)), states) for plan, states in every}
            if (total := sum(prices.values())) > MAX_WORK:
                raise TooCostly("it rolls too many dice against so many wounds")
            shares = {part: max(1 / len(every), price / (total or 1)) for part, price in prices.items()}

        def land(plan: Plan, states: StateDistribution) -> StateDistribution:
            return self._land(stage(plan), plan, states, shares.get(id(states), 1))

        ends = ([dead] * bool(dead) + [land(*part) for part in parts] for dead, parts in sorted_out)
        return [each[0] if len(each) == 1 else merged(each) for each in ends]

    def _land(self, activation: Activation, plan: Plan, states: StateDistribution, share: float) -> StateDistribution:
        if not activation.choices and not activation.after:
            return states
        outcome = self.activator.solve(self.defence, activation, states, self.working, share)
        self.wasted += outcome.wasted
        self.exhaustive &= outcome.exhaustive
        chance = sum(states.values())
        self.rows += [Row(chance, plan.lines[row.weapon.position], row) for row in outcome.working]
        return outcome.states
