"""One unit's attacks in an exchange, made by whoever is left of it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from webapp.engine.limits import LOOP, ON_DEATH_WORK, TooCostly
from webapp.engine.target import State, StateDistribution
from webapp.exchange.context import ExchangeContext, attack_lines
from webapp.exchange.mortal_wounds import comes_first
from webapp.exchange.on_death import OnDeath, OnDeathActivator
from webapp.exchange.stages import Stage
from webapp.exchange.states import BOTH, JointDistribution, JointState
from webapp.rules.notation.effects import Effect
from webapp.rules.resolve.defence import Distribution
from webapp.rules.resolve.force import Force
from webapp.rules.resolve.plan import WeaponLine
from webapp.rules.units.unit import Unit

MAX_ACTIVATIONS = 10_000
ALL_FOLLOWED = 500
MAX_OMITTED = 1e-4
"""A strike that needs more than `ALL_FOLLOWED` activations drops its rarest, up to this chance in all."""

_DIGITS = 13

_Hazards = tuple[tuple[int, int], ...]


class AttackCase(NamedTuple):
    """Joint states that one activation serves: the same models attack, and their target's states are as likely."""

    start: StateDistribution
    joints: list[tuple[JointState, float]]
    """Each stands for all those that differ from it only in the target's state, and has their chance."""


def _without_rarest(strikers: list[list[AttackCase]]) -> list[list[AttackCase]]:
    """Drops the rarest activations, if there are many."""
    chances = {id(case): sum(chance for _, chance in case.joints) for cases in strikers for case in cases}
    rarest = sorted(chances, key=chances.__getitem__)[:-ALL_FOLLOWED]
    totals = accumulate(chances[key] for key in rarest)
    dropped = {key for key, total in zip(rarest, totals, strict=True) if total <= MAX_OMITTED}
    return [kept for cases in strikers if (kept := [case for case in cases if id(case) not in dropped])]


def _attacks_only(force: Force, known: dict[Effect, Effect]) -> Force:
    """Without the mortal wounds that the exchange has dealt in a step of their own."""

    def kept(effect: Effect) -> Effect:
        if effect not in known:
            changes = tuple(change for change in effect.changes if not comes_first(effect, change))
            known[effect] = effect if len(changes) == len(effect.changes) else replace(effect, changes=changes)
        return known[effect]

    return replace(force, actives=tuple(a._replace(effects=tuple(map(kept, a.effects))) for a in force.actives))


def may_be_hazardous(stage: Stage, side: int) -> bool:
    melee = stage.settings[side].melee
    printed = (ability for part in stage.forces[side].unit.parts for ability in part.sheet.abilities_by_phase[melee])
    given = (
        c.ability.name if c.ability else c.text for *_, effect in attack_lines(stage, side) for c in effect.changes
    )
    return any("hazardous" in name.lower() for name in (*(ability.name for ability in printed), *given))


def hazards_of(weapons: Iterable[tuple[WeaponLine, float]], unit: Unit) -> _Hazards:
    """A test for each Hazardous weapon used, by the groups of models that carry it."""
    tests: dict[int, float] = defaultdict(float)
    living = [at for at, model_group in enumerate(unit.model_groups) if model_group.models]
    for line, copies in weapons:
        if line.resolvers and "hazardous" in (arming := line.resolvers[0].armed).abilities:
            bearers = [at for at in living if arming.weapon in unit.model_groups[at].part.sheet.weapons]
            bearers = [at for at in bearers if arming.weapon.id in unit.model_groups[at].wargear]
            tests[sum(1 << at for at in bearers or living)] += copies
    return tuple(sorted((model_groups, round(count)) for model_groups, count in tests.items()))


class AttackResolver:
    """Resolves a unit's attacks in every joint state, and solves each different activation once."""

    def __init__(self, context: ExchangeContext) -> None:
        self.context, self.activator = context, OnDeathActivator(context.edition, context.meter)
        self.on_death = [OnDeath(context, side) for side in BOTH]
        self.exhaustive = True
        self.applied: dict[tuple[Stage, int], set[tuple[bool, str]]] = defaultdict(set)
        """The rules that took part in those attacks, however their rolls and wounds fell."""
        self._wounds = [defence.target.wounds for defence in context.defences]
        self._explained: dict[object, set[tuple[int, int]]] = defaultdict(set)
        self._effects: dict[Effect, Effect] = {}
        self._activations = 0

    def can_strike(self, joint: JointState, side: int) -> bool:
        own, enemy = (sum(joint.states[at]) < self._wounds[at] for at in (side, 1 - side))
        return enemy and (own or bool(joint.fights_on_death[side]))

    def strike(self, stage: Stage, joints: JointDistribution, side: int, answer: str = "") -> JointDistribution:
        """`side` attacks, and must be able to in every joint state.

        `answer` is the verb of the rules that let the slain strike back, such as `fights-on-death`.
        """
        context, victim = self.context, 1 - side
        joints = context.roll(stage, joints, side, attack_lines(stage, side))
        if answering := context.lines_with(stage, victim, answer):
            context.meter.limit = ON_DEATH_WORK
        joints = context.roll(stage, joints, victim, answering)
        strikers = _without_rarest(self._cases(stage, joints, side, answer))
        if self._activations + sum(map(len, strikers)) > MAX_ACTIVATIONS:
            raise TooCostly(f"the survivors can strike in over {MAX_ACTIVATIONS:,} different ways")
        hazardous = may_be_hazardous(stage, side)
        landed: dict[object, tuple[JointState, dict[int, float], dict[State, float]]] = {}
        for cases in strikers:
            forces = self._forces(stage, side, cases[0].joints[0][0])
            for case in cases:
                ends, hazards = self._activate(stage, side, forces, case, hazardous)
                for joint, total in case.joints:
                    # Who struck no longer matters, so the ends are summed before any is found too rare to keep.
                    chances = self.on_death[victim].chances(joint, answer)
                    before = joint.with_on_death(side, ())._replace(hazards=hazards)
                    alive = context.attack_key(joint, victim) if chances else None
                    key = joint.states[side], before[1:], alive, *chances.items()
                    if key not in landed:
                        landed[key] = before, chances, defaultdict(float)
                        context.check_size(len(landed) * len(ends))
                    context.meter.charge((20 + len(ends) // 2) * LOOP)
                    sums = landed[key][2]
                    for state, chance in ends.items():
                        sums[state] += total * chance
        return self._joined(landed.values(), side)

    def _cases(self, stage: Stage, joints: JointDistribution, side: int, answer: str) -> list[list[AttackCase]]:
        """Groups the joint states into activations, and those by the attacking models, who share their planning.

        Targets with different losses are kept apart if it matters which models these attacks slay, or which weapons
        were used.
        """
        context, victim = self.context, 1 - side
        apart = context.lines_with(stage, victim, answer) or may_be_hazardous(stage, side)
        context.meter.charge(8 * len(joints) * LOOP)
        groups: dict[object, tuple[JointState, dict[State, float]]] = {}
        attack_keys: dict[State, int] = {}
        numbers: dict[object, int] = {}
        for joint, chance in joints.items():
            if (seen := attack_keys.get(state := joint.states[victim])) is None:
                view = context.attack_key(joint, victim) if apart else None
                seen = attack_keys[state] = numbers.setdefault(view, len(numbers))
            if (group := groups.get(key := (joint.states[side], joint[1:], seen))) is None:
                group = groups[key] = joint, {}
            group[1][state] = chance
        context.meter.charge(30 * len(groups) * LOOP)
        cases: dict[object, dict[object, AttackCase]] = defaultdict(dict)
        for joint, starts in groups.values():
            total = sum(starts.values())
            shares = {state: chance / total for state, chance in sorted(starts.items())}
            strikers, rolls = context.attack_key(joint, side, striking=True), context.relevant_rolls(stage, joint, side)
            start = tuple([(state, round(share, _DIGITS)) for state, share in shares.items()])
            unsure = tuple([pair for pair in enumerate(joint.fights_on_death[side]) if pair[1].least < pair[1].most])
            alike = cases[strikers, unsure, joint.shocked, rolls]
            alike.setdefault(start, AttackCase(shares, [])).joints.append((joint, total))
        return [list(alike.values()) for alike in cases.values()]

    def _joined(
        self, landed: Iterable[tuple[JointState, dict[int, float], StateDistribution]], side: int
    ) -> JointDistribution:
        """The joint states after the attacks: each end of the target, with each result of its rolls on death."""
        context, victim = self.context, 1 - side
        after: JointDistribution = defaultdict(float)
        for before, chances, ends in landed:
            own, (_, shocked, rolls, waiting, rolled_demise, hazards, killer) = before.states[side], before
            for state, total in ends.items():
                states = (state, own) if side else (own, state)
                slayer = side if sum(state) == self._wounds[victim] else killer
                odds = self.on_death[victim].results(before, state, chances) if chances else [(waiting[victim], 1.0)]
                context.meter.charge((4 + 3 * len(odds)) * LOOP)
                for slain, share in odds:
                    if (chance := total * share) > context.negligible:
                        on_death = ((), slain) if victim else (slain, ())
                        fields = states, shocked, rolls, on_death, rolled_demise, hazards, slayer
                        after[tuple.__new__(JointState, fields)] += chance
                context.check_size(len(after))
        return after

    def _forces(self, stage: Stage, side: int, joint: JointState) -> tuple[Force, Force]:
        context = self.context
        units = {side: context.unit(joint, side, striking=True), 1 - side: stage.forces[1 - side].unit}
        own, enemy = (
            context.with_rolls(context.force(stage, joint, at, unit), joint, at) for at, unit in units.items()
        )
        return self.activator.with_open_rolls(_attacks_only(own, self._effects), joint.fights_on_death[side]), enemy

    def _activate(
        self, stage: Stage, side: int, forces: tuple[Force, Force], case: AttackCase, hazardous: bool
    ) -> tuple[StateDistribution, _Hazards]:
        context, victim, (own, enemy), joint, start = self.context, 1 - side, forces, case.joints[0][0], case.start
        self._activations += 1
        # Only the working names the rules that took part. It is needed again whenever other conditions hold.
        fallen = stage, side, joint.shocked, context.relevant_rolls(stage, joint, side)
        seen = set() if hazardous else {context.condition_ids(joint.with_state(victim, state)) for state in start}
        working = hazardous or not seen <= self._explained[fallen]
        before = Distribution(context.defences[victim], start)
        result = self.activator.attack(own, enemy, before, setting=stage.settings[side], working=working)
        if working:
            self._explained[fallen] |= seen
            self.applied[stage, side] |= result.applied
        self.exhaustive &= result.outcome.exhaustive
        weapons = ((row.line, row.chance * row.working.weapon.copies) for row in result.rows)
        hazards = hazards_of(weapons, own.unit) if hazardous else ()
        for _, active, effect in context.lines_with(stage, victim, "endangers") if hazards else ():
            context.used[victim, active.label][effect] = None
        return result.outcome.states, hazards
