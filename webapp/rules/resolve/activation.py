"""One unit's activation against another, starting from any distribution of the defender's wounds."""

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
from webapp.rules.resolve.plan import Plan, PlanCache, Planner, WeaponLine
from webapp.rules.resolve.rule_rolls import Branches, branches, has_rule_rolls

Branch = tuple[StateDistribution, RollResults]
"""The defender's states, weighted by the chance of one set of results of the rules' rolls, and those results."""

_Part = tuple[Plan, dict[State, float]]
_Grouped = tuple[StateDistribution, list[_Part]]
"""The states with nobody left, and the others by plan."""


class WorkingRow(NamedTuple):
    """One weapon's working, in a branch that has `chance`. Its means are already weighted by that."""

    chance: float
    line: WeaponLine
    working: Working


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    defence: Defence
    context: AttackContext
    rows: tuple[WorkingRow, ...] = ()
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
        self.cache = PlanCache()
        self._equal: dict[Activation, Activation] = {}
        self._first_by_id: dict[int, tuple[Activation, Activation]] = {}
        self._last: _PlansByState | None = None
        self._solved: dict[tuple[object, ...], Outcome] = {}
        self.plans: dict[tuple[Setting, Force, Force, Defence], dict[object, Plan]] = defaultdict(dict)
        """Kept because a chain of attacks often repeats the same two forces."""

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
        plans = self.plans_for(attacker, defender, setting, defence)
        context, defence = plans.context, plans.defence
        start = start or {defence.target.unhurt: 1.0}
        run = _ActivationRun(self, plans, working)
        with self.solver.meter.activation():
            ends = run.solve_all(plans.split(start))
        outcome = Outcome(defence.target, merged(ends), run.wasted, (), run.exhaustive)
        return Result(outcome, defence, context, tuple(run.rows), tuple(run.unused.items()))

    def plans_for(
        self, attacker: Force, defender: Force, setting: Setting, defence: Defence | None = None
    ) -> "_PlansByState":
        if not self._last or self._last.key != (setting, attacker, defender, defence):
            self._last = _PlansByState(self, AttackContext(setting, attacker, defender), defence)
        return self._last

    def solve(
        self, defence: Defence, activation: Activation, start: StateDistribution, working: bool, share: float = 1
    ) -> Outcome:
        target, activation = defence.target, self.canonical(activation)
        key = target.groups, id(activation), tuple(start.items())
        outcome = self._solved.get(key)
        if outcome is None or (working and not outcome.working):
            outcome = self._solved[key] = self.solver.solve(target, activation, start, working, share)
        return outcome

    def canonical(self, activation: Activation) -> Activation:
        """The first equal activation seen. Hashing one is slow, so callers compare these by identity."""
        if id(activation) not in self._first_by_id:
            self._first_by_id[id(activation)] = activation, self._equal.setdefault(activation, activation)
        return self._first_by_id[id(activation)][1]


def context_at(context: AttackContext, defence: Defence, state: State, roll_results: RollResults) -> AttackContext:
    """The context once the defender is in that state, and the rules' rolls have those results."""
    if roll_results == context.roll_results and not any(state):
        return context
    defender = context.forces[False]
    hurt = Force(defence.unit_at(state), defender.actives, defender.states)
    return AttackContext(context.setting, context.forces[True], hurt, roll_results)


def _weighted(start: StateDistribution, found: Branches) -> list[Branch]:
    return [({state: p * chance for state, p in start.items()}, results) for chance, results in found]


class _PlansByState:
    """For two forces, the plan and the rules' rolls in each state that the defender may be in."""

    def __init__(self, activator: Activator, context: AttackContext, defence: Defence | None) -> None:
        check_wounds(context)
        self.context, self.defence = context, defence or Defence(context)
        self.key = context.setting, context.forces[True], context.forces[False], self.defence
        self._meter, self._cache, self._plans = activator.solver.meter, activator.cache, activator.plans[self.key]
        self._cache_key, self._has_rolls = CacheKey(context), has_rule_rolls(context)
        self._state_keys: dict[State, object] = {}
        self._branches: dict[object, Branches] = {}

    def _state_key(self, state: State) -> object:
        if state not in self._state_keys:
            self._state_keys[state] = self._cache_key.state_key(self.defence, state)
        return self._state_keys[state]

    def split(self, start: StateDistribution) -> list[Branch]:
        """Which rolls and tests are made, and at what odds, can depend on what the defender has lost already."""
        if not self._has_rolls:
            return [(start, {})]
        by_key = self._branches
        alike: list[tuple[Branches, dict[State, float]]] = []
        for state, chance in start.items():
            if (state_key := self._state_key(state)) not in by_key:
                dead = sum(state) == self.defence.target.wounds
                by_key[state_key] = [(1.0, {})] if dead else branches(context_at(self.context, self.defence, state, {}))
            states = next((states for found, states in alike if found == by_key[state_key]), None)
            if states is None:
                alike.append((by_key[state_key], states := {}))
            states[state] = chance
        return [branch for found, states in alike for branch in _weighted(states, found)]

    def plan(self, state: State, roll_results: RollResults) -> Plan:
        results = tuple(roll_results.items())
        if (plan := self._plans.get(exact := ("state", state, results))) is None:
            if (key := (self._state_key(state), results)) not in self._plans:
                context = context_at(self.context, self.defence, state, roll_results)
                self._plans[key] = Planner(context, self.defence, self._meter, self._cache, self._cache_key).make()
            plan = self._plans[exact] = self._plans[key]
        return plan


class _ActivationRun:
    """Solves one call of `Activator.attack`, and gathers its working."""

    def __init__(self, activator: Activator, plans: _PlansByState, working: bool) -> None:
        self.activator, self.defence, self.working = activator, plans.defence, working
        self.wasted, self.exhaustive = 0.0, True
        self.rows: list[WorkingRow] = []
        self.unused: dict[str, str] = {}
        self._plan = plans.plan

    def solve_all(self, to_solve: list[Branch]) -> list[StateDistribution]:
        """The defender's states at the end of each branch."""
        grouped = [self._by_plan(*branch) for branch in to_solve]
        if any(plan.before.choices for _, parts in grouped for plan, _ in parts):
            begun = self._solve_stage(grouped, lambda plan: plan.before)
            grouped = [
                self._by_plan(start, roll_results) for start, (_, roll_results) in zip(begun, to_solve, strict=True)
            ]
        return self._solve_stage(grouped, lambda plan: plan.main)

    def _by_plan(self, start: StateDistribution, roll_results: RollResults) -> _Grouped:
        wounds, dead, parts = self.defence.target.wounds, {}, dict[int, _Part]()
        for state, chance in start.items():
            if sum(state) == wounds:
                dead[state] = chance
                continue
            if id(plan := self._plan(state, roll_results)) not in parts:
                parts[id(plan)] = plan, {}
                self.unused.update(plan.unused)
            parts[id(plan)][1][state] = chance
        return dead, [*parts.values()]

    def _merge_equal(self, parts: list[_Part], stage: Callable[[Plan], Activation]) -> list[_Part]:
        """Merges the parts whose activations are equal, so that they are solved once."""
        if len(parts) == 1:
            return parts
        alike: dict[int, _Part] = {}
        for plan, states in parts:
            alike.setdefault(id(self.activator.canonical(stage(plan))), (plan, {}))[1].update(states)
        return [*alike.values()]

    def _solve_stage(self, grouped: list[_Grouped], stage: Callable[[Plan], Activation]) -> list[StateDistribution]:
        """Solves one stage of every plan. Costs are estimated first, since the parts share one limit on work."""
        solver, target = self.activator.solver, self.defence.target
        grouped = [(dead, self._merge_equal(parts, stage)) for dead, parts in grouped]
        every = [part for _, parts in grouped for part in parts]
        solver.meter.charge(LOOP * sum(300 + 10 * len(states) for _, states in every))
        canonical, shares = self.activator.canonical, dict[int, float]()
        if len(every) > 1:
            prices = {id(states): solver.price(target, canonical(stage(plan)), states) for plan, states in every}
            if (total := sum(prices.values())) > MAX_WORK:
                raise TooCostly("it rolls too many dice against so many wounds")
            shares = {part: max(1 / len(every), price / (total or 1)) for part, price in prices.items()}

        def solve_part(plan: Plan, states: StateDistribution) -> StateDistribution:
            return self._solve_part(stage(plan), plan, states, shares.get(id(states), 1))

        ends = ([dead] * bool(dead) + [solve_part(*part) for part in parts] for dead, parts in grouped)
        return [each[0] if len(each) == 1 else merged(each) for each in ends]

    def _solve_part(
        self, activation: Activation, plan: Plan, states: StateDistribution, share: float
    ) -> StateDistribution:
        if not activation.choices and not activation.after:
            return states
        outcome = self.activator.solve(self.defence, activation, states, self.working, share)
        self.wasted += outcome.wasted
        self.exhaustive &= outcome.exhaustive
        chance = sum(states.values())
        self.rows += [WorkingRow(chance, plan.lines[row.weapon.position], row) for row in outcome.working]
        return outcome.states
