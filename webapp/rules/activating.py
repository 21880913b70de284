"""One unit's activation against another, from any spread of the defender's states."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from webapp.engine.attacks import Activation
from webapp.engine.edition import Edition
from webapp.engine.outcome import Outcome, Working, merged
from webapp.engine.solver import Solver
from webapp.engine.target import Spread, State
from webapp.rules.defence import Defence, check_wounds
from webapp.rules.force import Force, Setting
from webapp.rules.gates import Branches, branches, has_gates
from webapp.rules.planning import Known, Line, Plan, Planner
from webapp.rules.scene import Scene, Verdicts
from webapp.rules.sight import Sight

_WORTH_PACING = 60

Way = tuple[Spread, Verdicts]
"""The defender's states in one way that the gates can fall."""


class Row(NamedTuple):
    """A volley's working, in a branch that has `chance`. Its means are already weighted by that."""

    chance: float
    line: Line
    working: Working


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    defence: Defence
    scene: Scene
    rows: tuple[Row, ...] = ()
    unused: tuple[tuple[str, str], ...] = ()

    @property
    def applied(self) -> set[tuple[bool, str]]:
        """The rules that took part, by whether they are the attacker's and their label."""
        return self.scene.applied.union(*(row.line.used for row in self.rows))


class Activator:
    """Remembers equal activations, so that a page's switches are solved once each. Use one per request."""

    def __init__(self, edition: Edition) -> None:
        self.solver = Solver(edition)
        self.known = Known()
        self._solved: dict[tuple[object, ...], Outcome] = {}
        self.plans: dict[tuple[Setting, Force, Force, Defence], dict[object, Plan]] = defaultdict(dict)
        """Chained activations meet the same forces again."""

    def activate(
        self,
        setting: Setting,
        attacker: Force,
        defender: Force,
        start: Spread | None = None,
        defence: Defence | None = None,
        working: bool = True,
    ) -> Result:
        """To chain activations, pass an earlier result's `outcome.states` and `defence`. `defender` may then
        have other rules and states than before, but must be the same unit."""
        scene = Scene(setting, attacker, defender)
        check_wounds(scene)
        defence = defence or Defence(scene)
        start = start or {defence.target.unhurt: 1.0}
        fight = _Fight(self, scene, defence, working)
        with self.solver.meter.running():
            begun = fight.land_all(fight.ways(start), lambda plan: plan.before)
            ends = [states for states, _ in fight.land_all(begun, lambda plan: plan.main)]
        outcome = Outcome(defence.target, merged(ends), fight.wasted, (), fight.exhaustive)
        return Result(outcome, defence, scene, tuple(fight.rows), tuple(fight.unused.items()))

    def solve(
        self, defence: Defence, activation: Activation, start: Spread, working: bool, share: float = 1
    ) -> Outcome:
        key = defence.target.groups, activation, tuple(start.items())
        outcome = self._solved.get(key)
        if outcome is None or (working and not outcome.working):
            outcome = self._solved[key] = self.solver.solve(defence.target, activation, start, working, share)
        return outcome


def scene_at(scene: Scene, defence: Defence, state: State, verdicts: Verdicts) -> Scene:
    """The scene once the defender is in that state, and the gates have fallen that way."""
    if verdicts == scene.verdicts and not any(state):
        return scene
    defender = scene.forces[False]
    hurt = Force(defence.unit_at(state), defender.actives, defender.states)
    return Scene(scene.setting, scene.forces[True], hurt, verdicts)


def _weighted(start: Spread, found: Branches) -> list[Way]:
    return [({state: p * chance for state, p in start.items()}, fallen) for chance, fallen in found]


class _Fight:
    def __init__(self, activator: Activator, scene: Scene, defence: Defence, working: bool) -> None:
        self.activator, self.scene, self.defence, self.working = activator, scene, defence, working
        self.wasted, self.exhaustive = 0.0, True
        self.rows: list[Row] = []
        self.unused: dict[str, str] = {}
        self._plans = activator.plans[scene.setting, scene.forces[True], scene.forces[False], defence]
        self._sight = Sight(scene)

    def ways(self, start: Spread) -> list[Way]:
        """Which rolls and tests are made, and at what odds, can depend on what the defender has lost already."""
        if not any(map(any, start)) or not has_gates(self.scene):
            return _weighted(start, branches(self.scene))
        by_view: dict[object, Branches] = {}
        alike: list[tuple[Branches, dict[State, float]]] = []
        for state, chance in start.items():
            view = self._sight.view(self.defence, state)
            if view not in by_view:
                dead = sum(state) == self.defence.target.wounds
                by_view[view] = [(1.0, {})] if dead else branches(scene_at(self.scene, self.defence, state, {}))
            states = next((states for found, states in alike if found == by_view[view]), None)
            if states is None:
                alike.append((by_view[view], states := {}))
            states[state] = chance
        return [way for found, states in alike for way in _weighted(states, found)]

    def _plan(self, state: State, verdicts: Verdicts) -> Plan:
        exact = "state", state, tuple(verdicts.items())
        if exact not in self._plans:
            self._plans[exact] = self._plan_for_view(state, verdicts)
        self.unused.update(self._plans[exact].unused)
        return self._plans[exact]

    def _plan_for_view(self, state: State, verdicts: Verdicts) -> Plan:
        key = self._sight.view(self.defence, state), tuple(verdicts.items())
        if key not in self._plans:
            scene, activator = scene_at(self.scene, self.defence, state, verdicts), self.activator
            self._plans[key] = Planner(scene, self.defence, activator.solver.meter, activator.known, self._sight).make()
        return self._plans[key]

    def land_all(self, ways: list[Way], stage: Callable[[Plan], Activation]) -> list[Way]:
        """Every part is priced before any is solved, and they share the limit on work."""
        if len(ways) == 1 and len(ways[0][0]) == 1:
            [(start, verdicts)], [state] = ways, ways[0][0]
            if sum(state) < self.defence.target.wounds:
                plan = self._plan(state, verdicts)
                return [(self._land(stage(plan), plan, start, 1), verdicts)]
        solver, target = self.activator.solver, self.defence.target
        if sum(len(start) for start, _ in ways) > _WORTH_PACING:
            met = [(state, verdicts) for start, verdicts in ways for state in start if sum(state) < target.wounds]
            for state, verdicts in solver.meter.paced(met, sure=0.6):
                self._plan(state, verdicts)
        sorted_out = [self._parts(start, verdicts, stage) for start, verdicts in ways]
        every = [(activation, states) for _, parts in sorted_out for activation, (_, states) in parts.items()]
        share = 1 / max(1, len(every))
        prices: list[float] = []
        for activation, states in solver.meter.paced(every if len(every) > 1 else (), sure=0.6):
            prices.append(solver.check(target, activation, states, share))
            solver.meter.outlook.owed = sum(prices) * len(every) / len(prices)

        def land(activation: Activation, part: tuple[Plan, Spread]) -> Spread:
            del prices[:1]
            solver.meter.outlook.owed = sum(prices)
            return self._land(activation, *part, share)

        return [
            (merged([*dead, *map(land, parts, parts.values())]), verdicts)
            for (dead, parts), (_, verdicts) in zip(sorted_out, ways, strict=True)
        ]

    def _parts(
        self, start: Spread, verdicts: Verdicts, stage: Callable[[Plan], Activation]
    ) -> tuple[list[dict[State, float]], dict[Activation, tuple[Plan, dict[State, float]]]]:
        """The states with nobody left, and the others by activation: what the rules tell apart is solved apart."""
        target = self.defence.target
        by_plan: dict[int, dict[State, float]] = defaultdict(dict)
        plans, ends = {}, []
        for state, chance in start.items():
            if sum(state) == target.wounds:
                ends.append({state: chance})
                continue
            plan = self._plan(state, verdicts)
            plans[id(plan)] = plan
            by_plan[id(plan)][state] = chance
        alike: dict[Activation, tuple[Plan, dict[State, float]]] = {}
        for key, states in by_plan.items():
            alike.setdefault(stage(plans[key]), (plans[key], {}))[1].update(states)
        return ends, alike

    def _land(self, activation: Activation, plan: Plan, states: Spread, share: float) -> Spread:
        if not activation.choices and not activation.after:
            return states
        outcome = self.activator.solve(self.defence, activation, states, self.working, share)
        self.wasted += outcome.wasted
        self.exhaustive &= outcome.exhaustive
        chance = sum(states.values())
        self.rows += [Row(chance, plan.lines[row.volley.position], row) for row in outcome.working]
        return outcome.states
