"""One unit's attacks in an exchange, made by whoever is left of it, and the enemy's rolls to fight on death."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, islice, product
from math import comb, prod
from typing import NamedTuple, TypeVar

from webapp.engine.limits import LOOP, TooCostly
from webapp.engine.target import State, StateDistribution
from webapp.exchange.context import ExchangeContext, attack_lines
from webapp.exchange.mortal_wounds import comes_first
from webapp.exchange.stages import Stage
from webapp.exchange.states import MAX_JOINT_STATES, JointDistribution, JointState
from webapp.rules.notation.effects import Effect
from webapp.rules.resolve.activation import Activator
from webapp.rules.resolve.defence import Distribution
from webapp.rules.resolve.force import Force
from webapp.rules.resolve.plan import WeaponLine
from webapp.rules.units.unit import Unit

MAX_ACTIVATIONS = 5_000
ALL_FOLLOWED = 500
MAX_OMITTED = 1e-4
"""A strike that needs more than `ALL_FOLLOWED` activations drops its rarest, up to this chance in all."""

_DIGITS = 13
_CACHED_LISTS, _CACHED_ITEMS = 500, 100_000

T = TypeVar("T")

_OnDeathOdds = list[tuple[tuple[int, ...], float]]
_NONE_FIGHT: _OnDeathOdds = [((), 1.0)]
_TargetOutcome = tuple[State, tuple[tuple[int, ...], tuple[int, ...]], bool, float]
"""The target's state, each side's models that fight on death, whether it is destroyed, and the chance."""


class AttackCase(NamedTuple):
    """Joint states that differ only in the state of the target, so that one activation serves them all."""

    key: tuple[object, object]
    """Equal for equal activations: the attacking models, and the distribution of their target."""
    joint: JointState
    chance: float
    start: StateDistribution


def _without_rarest(cases: list[AttackCase]) -> list[AttackCase]:
    """Drops the cases of the rarest activations, if there are many. The rest are ordered to keep those with the same
    attacking models together, since they share their planning.
    """
    chances: dict[object, float] = defaultdict(float)
    for case in cases:
        chances[case.key] += case.chance
    rarest = sorted(chances, key=chances.__getitem__)[:-ALL_FOLLOWED]
    totals = accumulate(chances[key] for key in rarest)
    dropped = {key for key, total in zip(rarest, totals, strict=True) if total <= MAX_OMITTED}
    by_strikers: dict[object, list[AttackCase]] = defaultdict(list)
    for case in cases:
        if case.key not in dropped:
            by_strikers[case.key[0]].append(case)
    return [case for alike in by_strikers.values() for case in alike]


def _make_room(cache: dict[object, list[T]]) -> None:
    """Empties a cache whose lists have grown large. Those of a unit with many kinds of model would fill the memory."""
    if len(cache) > _CACHED_LISTS or sum(map(len, cache.values())) > _CACHED_ITEMS:
        cache.clear()


def _attacks_only(force: Force, known: dict[Effect, Effect]) -> Force:
    """Without the mortal wounds that the exchange has dealt in a step of their own."""

    def kept(effect: Effect) -> Effect:
        if effect not in known:
            changes = tuple(change for change in effect.changes if not comes_first(effect, change))
            known[effect] = effect if len(changes) == len(effect.changes) else replace(effect, changes=changes)
        return known[effect]

    return replace(force, actives=tuple(a._replace(effects=tuple(map(kept, a.effects))) for a in force.actives))


def may_be_hazardous(stage: Stage, side: int) -> bool:
    printed = (ability for part in stage.forces[side].unit.parts for ability in part.sheet.weapon_abilities)
    given = (
        c.ability.name if c.ability else c.text for *_, effect in attack_lines(stage, side) for c in effect.changes
    )
    return any("hazardous" in name.lower() for name in (*(ability.name for ability in printed), *given))


def hazards_of(weapons: Iterable[tuple[WeaponLine, float]], unit: Unit) -> tuple[tuple[int, int], ...]:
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

    def __init__(self, context: ExchangeContext, activator: Activator) -> None:
        self.context, self.activator = context, activator
        self.exhaustive = True
        self.applied: dict[tuple[Stage, int], set[tuple[bool, str]]] = defaultdict(set)
        """The rules that took part in those attacks, however their rolls and wounds fell."""
        self._wounds = [defence.target.wounds for defence in context.defences]
        self._explained: dict[object, set[tuple[int, int]]] = defaultdict(set)
        self._effects: dict[Effect, Effect] = {}
        self._on_death: dict[object, _OnDeathOdds] = {}
        self._forces: dict[object, tuple[Force, Force]] = {}
        self._known: dict[object, tuple[StateDistribution, tuple[tuple[int, int], ...]]] = {}

    def can_strike(self, joint: JointState, side: int) -> bool:
        own, enemy = (sum(joint.states[at]) < self._wounds[at] for at in (side, 1 - side))
        return enemy and (own or any(joint.fights_on_death[side]))

    def strike(self, stage: Stage, joints: JointDistribution, side: int, answer: str = "") -> JointDistribution:
        """`side` attacks, and must be able to in every joint state.

        `answer` is the verb of the rules that let the slain strike back, such as `fights-on-death`.
        """
        context, victim = self.context, 1 - side
        joints = context.roll(stage, joints, side, attack_lines(stage, side))
        joints = context.roll(stage, joints, victim, context.lines_with(stage, victim, answer))
        cases, hazardous = _without_rarest(self._cases(stage, joints, side, answer)), may_be_hazardous(stage, side)
        if len(self._known.keys() | {case.key for case in cases}) > MAX_ACTIVATIONS:
            raise TooCostly(f"the survivors can strike in over {MAX_ACTIVATIONS:,} different ways")
        for case in cases:
            if case.key not in self._known:
                self._activate(stage, side, case, hazardous)
        return self._landed(stage, cases, side, answer)

    def _cases(self, stage: Stage, joints: JointDistribution, side: int, answer: str) -> list[AttackCase]:
        """Groups the joint states into activations.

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
        return [self._case(stage, side, *group) for group in groups.values()]

    def _landed(self, stage: Stage, cases: list[AttackCase], side: int, answer: str) -> JointDistribution:
        """The joint states after the attacks of those cases, which are solved already."""
        context, victim = self.context, 1 - side
        after: JointDistribution = defaultdict(float)
        outcomes: dict[object, list[_TargetOutcome]] = {}
        for key, before, total, _ in cases:
            ends, hazards = self._known[key]
            on_death = self._on_death_chances(stage, before, victim, answer)
            alike = id(ends), context.attack_key(before, victim) if on_death else None, *on_death.items()
            if alike not in outcomes:
                _make_room(outcomes)
                every = self._target_outcomes(before, victim, ends, on_death)
                outcomes[alike] = list(islice(every, MAX_JOINT_STATES + 1))
                context.check_size(len(outcomes[alike]))
            context.meter.charge((20 + 3 * len(outcomes[alike])) * LOOP)
            own, (_, shocked, rolls, _, rolled_demise, _, killer) = before.states[side], before
            for state, fights_on_death, destroyed, chance in outcomes[alike]:
                if (chance := total * chance) > context.negligible:
                    states, slayer = (state, own) if side else (own, state), side if destroyed else killer
                    fields = states, shocked, rolls, fights_on_death, rolled_demise, hazards, slayer
                    after[tuple.__new__(JointState, fields)] += chance
            context.check_size(len(after))
        return after

    def _case(self, stage: Stage, side: int, joint: JointState, starts: dict[State, float]) -> AttackCase:
        context, total = self.context, sum(starts.values())
        shares = {state: chance / total for state, chance in sorted(starts.items())}
        strikers, rolls = context.attack_key(joint, side, striking=True), context.relevant_rolls(stage, joint, side)
        setting = stage, side, strikers, joint.shocked, rolls
        key = setting, tuple([(state, round(share, _DIGITS)) for state, share in shares.items()])
        return AttackCase(key, joint, total, shares)

    def _forces_in(self, stage: Stage, side: int, case: AttackCase) -> tuple[Force, Force]:
        context, joint = self.context, case.joint
        if (setting := case.key[0]) not in self._forces:
            units = {side: context.unit(joint, side, striking=True), 1 - side: stage.forces[1 - side].unit}
            own, enemy = (
                context.with_rolls(context.force(stage, joint, at, unit), joint, at) for at, unit in units.items()
            )
            self._forces[setting] = _attacks_only(own, self._effects), enemy
        return self._forces[setting]

    def _activate(self, stage: Stage, side: int, case: AttackCase, hazardous: bool) -> None:
        context, victim, (key, joint, _, start) = self.context, 1 - side, case
        own, enemy = self._forces_in(stage, side, case)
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
        self._known[key] = result.outcome.states, hazards_of(weapons, own.unit) if hazardous else ()
        for _, active, effect in context.lines_with(stage, victim, "endangers") if self._known[key][1] else ():
            context.used[victim, active.label][effect] = None

    def _target_outcomes(
        self, before: JointState, side: int, ends: StateDistribution, on_death: dict[int, float]
    ) -> Iterator[_TargetOutcome]:
        """Each end state of `side`, the target, with each result of its rolls to fight on death."""
        wounds = self.context.defences[side].target.wounds
        for state, chance in ends.items():
            for fights_on_death, share in (
                self._on_death_odds(before, state, side, on_death) if on_death else _NONE_FIGHT
            ):
                if chance * share > self.context.negligible:
                    yield (
                        state,
                        ((), fights_on_death) if side else (fights_on_death, ()),
                        sum(state) == wounds,
                        chance * share,
                    )

    def _on_death_chances(self, stage: Stage, joint: JointState, side: int, verb: str) -> dict[int, float]:
        """For each group of models, the chance that a slain one fights on death. Of several rules the best counts."""
        lines = self.context.lines(stage, joint, side, verb)
        self.context.use(side, lines)
        chances: dict[int, float] = defaultdict(float)
        for line, at in product(lines, range(len(stage.forces[side].unit.model_groups))):
            if line.model_groups >> at & 1:
                chances[at] = max(chances[at], (7 - max(1, line.change.number)) / 6)
        return chances

    def _on_death_odds(self, before: JointState, state: State, side: int, chances: dict[int, float]) -> _OnDeathOdds:
        """The odds of how many in each group fight on death: a D6 for each model that these attacks slew (05.04.05)."""
        was, now = (self.context.unit(joint, side).model_groups for joint in (before, before.with_state(side, state)))
        key = tuple(
            (one.models - two.models, chances.get(at, 0.0)) for at, (one, two) in enumerate(zip(was, now, strict=True))
        )
        if key not in self._on_death:
            _make_room(self._on_death)
            odds = ([comb(slain, up) * p**up * (1 - p) ** (slain - up) for up in range(slain + 1)] for slain, p in key)
            ways = [[(up, chance) for up, chance in enumerate(each) if chance] for each in odds]
            self.context.check_size(prod(map(len, ways)))
            self.context.meter.charge((20 + 10 * prod(map(len, ways))) * LOOP)
            falls = (zip(*fallen, strict=True) for fallen in product(*ways))
            self._on_death[key] = [
                (fights_on_death if any(fights_on_death) else (), prod(shares)) for fights_on_death, shares in falls
            ]
        self.context.meter.charge((6 + len(self._on_death[key])) * LOOP)
        return self._on_death[key]
