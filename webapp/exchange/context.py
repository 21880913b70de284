"""Which rules hold in each joint state of an exchange, and the rolls and tests that they depend on."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from webapp.engine.limits import LOOP, Meter, TooCostly
from webapp.exchange.stages import Stage
from webapp.exchange.states import (
    BOTH,
    MANY_JOINT_STATES,
    MAX_JOINT_STATES,
    NEGLIGIBLE,
    RARE,
    JointDistribution,
    JointState,
    Outcomes,
)
from webapp.rules.notation.effects import About, Change, Effect, Fact
from webapp.rules.resolve.context import AttackContext, RuleRoll, rule_roll_of
from webapp.rules.resolve.defence import Defence, check_wounds
from webapp.rules.resolve.force import ActiveRule, Force
from webapp.rules.resolve.rule_rolls import ROLL_FACTS, chance_to_pass
from webapp.rules.resolve.unit_facts import UnitFacts, narrow
from webapp.rules.units.unit import Unit

BY_WOUNDS = frozenset({"wounded", "below-starting", "below-half", "half-or-below"})


RuleLines = list[tuple[int, ActiveRule, Effect]]
"""Lines of the notation, each with its side and its rule."""


class ActiveChange(NamedTuple):
    """A change from an exchange rule whose conditions hold, and the groups of models that it covers, as bits."""

    change: Change
    model_groups: int
    active: ActiveRule
    effect: Effect


class _UnitView(NamedTuple):
    """A unit in one state, with two cache keys."""

    unit: Unit
    attack_key: object
    """Equal for states that attack and defend alike: the models in each group, and how hurt the unit is."""
    condition_key: object
    """Equal for states in which the same conditions hold. It is coarser, and omits counts that no condition reads."""


def attack_lines(stage: Stage, side: int) -> RuleLines:
    """The lines of both sides that bear on that side's attacks."""
    return [
        (at, active, effect)
        for at, force in enumerate(stage.forces)
        for active in force.actives
        for effect in active.effects
        if effect.unit_changes or (effect.attacking if at == side else effect.defending)
    ]


def gates_of(lines: RuleLines) -> set[RuleRoll | None]:
    return {rule_roll_of(fact, active, side == 0) for side, active, effect in lines for fact in effect.facts}


def _for_attacker(gate: RuleRoll, side: int) -> RuleRoll:
    """Converts a roll's key between the matchup's sides and those of an attack by `side`."""
    return (gate[0] != bool(side), *gate[1:])


class ExchangeContext:
    """What the steps of one exchange share: both units, their rules, caches, and a record of the rules used."""

    def __init__(self, main: Stage, meter: Meter, others: Iterable[Stage] = ()) -> None:
        self.main, self.meter = main, meter
        self.edition = main.settings[0].edition
        contexts = [AttackContext(main.settings[1 - side], main.forces[1 - side], main.forces[side]) for side in BOTH]
        check_wounds(contexts[1])
        self.defences = [Defence(context) for context in contexts]
        first, second = (defence.target.unhurt for defence in self.defences)
        shocked = ["battle-shocked" in force.states for force in main.forces]
        self.start = JointState((first, second), (shocked[0], shocked[1]))
        actives = (active for stage in (main, *others) for force in stage.forces for active in force.actives)
        self._asked = {name for a in actives for effect in (*a.effects, *a.exchange) for name in effect.fact_names}
        self.used: dict[tuple[int, str], dict[Effect, None]] = defaultdict(dict)
        """The exchange lines that took part, by side and rule."""
        self.assumed: dict[str, None] = {}
        self.negligible = NEGLIGIBLE
        self._units: dict[object, _UnitView] = {}
        self._scenes: dict[object, AttackContext] = {}
        self._lines: dict[object, list[ActiveChange]] = {}
        self._lines_with: dict[object, RuleLines] = {}
        self._condition_ids: dict[object, int] = {}
        self._relevant_rolls: dict[object, object] = {}
        self._narrowed: dict[object, Effect] = {}

    def check_size(self, states: int) -> None:
        """Refuses too many joint states, and drops more of the rare ones once there are many."""
        if states > MAX_JOINT_STATES:
            raise TooCostly(f"the two units’ wounds can fall in over {MAX_JOINT_STATES:,} ways")
        if states > MANY_JOINT_STATES:
            self.negligible = RARE

    def each(self, joints: JointDistribution, step: Callable[[JointState], Outcomes]) -> JointDistribution:
        """Applies a step, which gives the outcomes of one joint state, to a whole distribution."""
        after: JointDistribution = defaultdict(float)
        for joint, chance in joints.items():
            ways = 0
            for following, share in step(joint):
                ways += 1
                if (share := chance * share) > self.negligible:
                    after[following] += share
            self.check_size(len(after))
            self.meter.charge((25 + 5 * ways) * LOOP)
        return after

    def each_alike(
        self, joints: JointDistribution, step: Callable[[JointState], Outcomes], hurt: int | None = None
    ) -> JointDistribution:
        """As `each`, but the step is run once for all joint states in which the same conditions hold.

        It must read only conditions, and wound no side but `hurt`.
        """
        known: dict[object, list[tuple[JointState, float]]] = {}
        after: JointDistribution = defaultdict(float)
        for joint, chance in joints.items():
            states, shocked, rolls, fights_on_death, rolled_demise, hazards, killer = joint
            key = self.condition_ids(joint), () if hurt is None else states[hurt], shocked, rolls, hazards
            if (ways := known.get(key)) is None:
                ways = known[key] = list(step(joint))
            for (ends, shocked, rolls, _, _, hazards, _), share in ways:
                if (share := chance * share) > self.negligible:
                    ends = states if hurt is None else (states[0], ends[1]) if hurt else (ends[0], states[1])
                    after[
                        tuple.__new__(
                            JointState, (ends, shocked, rolls, fights_on_death, rolled_demise, hazards, killer)
                        )
                    ] += share
            self.check_size(len(after))
            self.meter.charge((6 + 3 * len(ways)) * LOOP)
        return after

    def condition_ids(self, joint: JointState) -> tuple[int, int]:
        """A number for each unit's `condition_key`, taken with and without its models that fight on death."""
        (first, second), _, _, (up, other_up), _, _, _ = joint
        try:
            return self._condition_ids[0, first, up], self._condition_ids[1, second, other_up]
        except KeyError:
            return self._condition_id(joint, 0), self._condition_id(joint, 1)

    def _condition_id(self, joint: JointState, side: int) -> int:
        key = side, joint.states[side], joint.fights_on_death[side]
        if (number := self._condition_ids.get(key)) is None:
            condition_keys = side, self.condition_key(joint, side), self._unit(joint, side, True).condition_key
            number = self._condition_ids[key] = self._condition_ids.setdefault(condition_keys, len(self._condition_ids))
        return number

    def relevant_rolls(self, stage: Stage, joint: JointState, side: int) -> object:
        """The rolls made so far that bear on that side's attacks."""
        key = stage, side, joint.rolls
        if key not in self._relevant_rolls:
            gates = gates_of(attack_lines(stage, side))
            self._relevant_rolls[key] = tuple(pair for pair in joint.rolls if pair[0] in gates)
        return self._relevant_rolls[key]

    def destroyed(self, joint: JointState, side: int) -> bool:
        return sum(joint.states[side]) == self.defences[side].target.wounds

    def _unit(self, joint: JointState, side: int, striking: bool) -> _UnitView:
        key = side, joint.states[side], joint.fights_on_death[side] if striking else (), striking
        if key not in self._units:
            self.meter.charge(100 * LOOP)
            defence = self.defences[side]
            unit, left = defence.unit_at(key[1]), None
            if key[2]:
                # A slain model strikes as if on its last wound. Only the slain shoot back.
                melee = self.main.settings[0].melee
                counts = zip(unit.model_groups, (each.least for each in key[2]), defence.wounds, strict=True)
                left = tuple((s.models * melee + up, w - 1 if up and not s.models else s.lost) for s, up, w in counts)
            # Many joint states leave the same models to strike, and share one view.
            if (alike := (side, left) if left else key) not in self._units:
                self._units[alike] = self._view(unit.with_losses(left) if left else unit, side)
            self._units[key] = self._units[alike]
        return self._units[key]

    def _view(self, unit: Unit, side: int) -> _UnitView:
        asked, wounds = self._asked, self.defences[side].wounds
        hurt: tuple[bool, ...] = ()
        if asked & BY_WOUNDS or "damaged" in asked:
            standing = UnitFacts(unit, frozenset(), [], wounds)
            if asked & BY_WOUNDS:
                now, start = standing.strength
                hurt = (
                    any(model_group.lost for model_group in unit.model_groups),
                    now < start,
                    2 * now < start,
                    2 * now <= start,
                )
            if "damaged" in asked:
                hurt += tuple(standing.damaged(unit.of(part)) for part in unit.parts)
        models = tuple(model_group.models for model_group in unit.model_groups)
        return _UnitView(unit, (models, hurt), (unit.living, unit.models if "models" in asked else 0, hurt))

    def unit(self, joint: JointState, side: int, striking: bool = False) -> Unit:
        """The models that are left. With `striking`, those that are sure to fight on death count too."""
        return self._unit(joint, side, striking).unit

    def attack_key(self, joint: JointState, side: int, striking: bool = False) -> object:
        return self._unit(joint, side, striking).attack_key

    def condition_key(self, joint: JointState, side: int) -> object:
        return self._unit(joint, side, False).condition_key

    def force(self, stage: Stage, joint: JointState, side: int, unit: Unit) -> Force:
        force = stage.forces[side]
        states = force.states - {"battle-shocked"} | ({"battle-shocked"} if joint.shocked[side] else set())
        return replace(force, unit=unit, states=frozenset(states))

    def context(self, stage: Stage, joint: JointState, side: int, counting: bool = True) -> AttackContext:
        """The context of an attack by `side`. A destroyed unit is seen as it began, for rules that speak of it.

        Without `counting` it serves only to judge conditions, and is shared by all joint states in which the same
        ones hold.
        """
        seen = [self._unit(joint, at, at == side) for at in BOTH]
        attack_keys = (
            (seen[0].attack_key, seen[1].attack_key) if counting else (seen[0].condition_key, seen[1].condition_key)
        )
        key = stage, side, attack_keys, joint.shocked, joint.rolls
        if key not in self._scenes:
            self.meter.charge(400 * LOOP)
            units = [unit if unit.models else stage.forces[at].unit for at, (unit, *_) in enumerate(seen)]
            own, enemy = (self.force(stage, joint, at, units[at]) for at in (side, 1 - side))
            rolls = {_for_attacker(gate, side): result for gate, result in joint.rolls}
            self._scenes[key] = AttackContext(stage.settings[side], own, enemy, rolls)
        return self._scenes[key]

    def lines_with(self, stage: Stage, side: int, *verbs: str, stat: str | None = None) -> RuleLines:
        """The side's exchange lines with such a change, whether or not they hold."""
        key = stage, side, verbs, stat
        if key not in self._lines_with:
            self._lines_with[key] = [
                (side, active, effect)
                for active in stage.forces[side].actives
                for effect in active.exchange
                if any(c.role == "exchange" and c.verb in verbs and stat in (None, c.stat) for c in effect.changes)
            ]
        return self._lines_with[key]

    def lines(
        self, stage: Stage, joint: JointState, side: int, *verbs: str, stat: str | None = None
    ) -> list[ActiveChange]:
        """The side's exchange changes with those verbs whose conditions hold. Call `roll` first for any that need
        dice.
        """
        if not (wanted := self.lines_with(stage, side, *verbs, stat=stat)):
            return []
        context = self.context(stage, joint, side, counting=False)
        key = context, verbs, stat
        if key not in self._lines:
            self._lines[key] = [
                ActiveChange(change, model_groups, active, effect)
                for _, active, effect in wanted
                if (model_groups := self._covered(context, active, effect))
                for change in effect.changes
                if change.role == "exchange" and change.verb in verbs and stat in (None, change.stat)
            ]
        return self._lines[key]

    def _covered(self, context: AttackContext, active: ActiveRule, effect: Effect) -> int:
        own = context.attacker
        pending = narrow(effect.conditions, lambda fact: context.judge(fact, active, True))
        if pending is None or (active.own and not active.source & own.unit.living):
            return 0
        model_groups = (1 << len(own.unit.model_groups)) - 1
        for condition in pending:
            met = 0
            for fact in condition:
                if fact.about is About.MODEL:
                    where = own.groups_where(fact, active)
                    met |= ~where if fact.negated else where
                elif fact.name not in ROLL_FACTS:
                    met = -1
                    if fact.name != "after-attacking":
                        self.assumed[f"{active.label}: “{fact.words}” is taken to hold."] = None
            model_groups &= met
        return model_groups if model_groups & own.unit.living else 0

    def use(self, side: int, lines: Iterable[ActiveChange]) -> None:
        """Records that those changes took part, for the report."""
        for line in lines:
            self.used[side, line.active.label][line.effect] = None

    def roll(self, stage: Stage, joints: JointDistribution, striker: int, wanted: RuleLines) -> JointDistribution:
        """Makes the rolls and tests that those lines wait for, unless an earlier step has."""
        gated = [line for line in wanted if line[2].fact_names & ROLL_FACTS]
        return self.each_alike(joints, lambda joint: self._rolled(stage, joint, striker, gated)) if gated else joints

    def _rolled(
        self, stage: Stage, joint: JointState, striker: int, gated: RuleLines
    ) -> Iterator[tuple[JointState, float]]:
        context = self.context(stage, joint, striker, counting=False)
        for side, active, effect in gated:
            pending = context.pending(effect, active, side == striker)
            for fact in (fact for condition in pending or () for fact in condition):
                if gate := rule_roll_of(fact, active, side == 0):
                    for following, chance in self._roll_results(stage, joint, gate, active):
                        for last, share in self._rolled(stage, following, striker, gated):
                            yield last, chance * share
                    return
        yield joint, 1.0

    def _roll_results(
        self, stage: Stage, joint: JointState, gate: RuleRoll, active: ActiveRule
    ) -> Iterator[tuple[JointState, float]]:
        """Each result of one roll or test, recorded in the joint state, with its chance."""
        side, kind = int(not gate[0]), gate[2]
        ways: dict[int, float] = defaultdict(float)
        if kind == "roll":
            facts = [f for effect in (*active.effects, *active.exchange) for f in effect.facts if f.name == "roll"]
            alike: dict[tuple[bool, ...], int] = {}
            for face in range(1, 7):
                ways[alike.setdefault(tuple(f.low <= face <= f.high for f in facts), face)] += 1 / 6
        else:
            if kind == "battle-shock":
                ways[1] = self.chance_to_pass_shock(stage, joint, side, gate[3], gate[1])
            else:
                own = self.context(stage, joint, side, counting=False).attacker
                ways[1] = chance_to_pass(own, kind, gate[3], gate[1])
            ways[0] = 1 - ways[1]
        for result, chance in ways.items():
            following = joint._replace(rolls=tuple(sorted((*joint.rolls, (gate, result)))))
            if chance > 1e-12:
                yield following.with_shock(side) if kind == "battle-shock" and not result else following, chance

    def forget(self, joints: JointDistribution, later: RuleLines) -> JointDistribution:
        """Drops the rolls that no `later` line reads, so that equal joint states merge. Battle-shock tests stay."""
        kept = gates_of(later)

        def without(joint: JointState) -> Outcomes:
            left = tuple(pair for pair in joint.rolls if pair[0] in kept or pair[0][2] == "battle-shock")
            return [(joint._replace(rolls=left), 1.0)]

        return self.each_alike(joints, without) if any(joint.rolls for joint in joints) else joints

    def with_rolls(self, force: Force, joint: JointState, side: int) -> Force:
        """The force with the results of rolls already made written into its effects' conditions."""
        rolls = dict(joint.rolls)

        def known(active: ActiveRule) -> Iterator[Effect]:
            def judge(fact: Fact) -> bool | None:
                gate = rule_roll_of(fact, active, side == 0)
                if gate is None or gate not in rolls:
                    return None
                if gate[2] == "roll":
                    return fact.low <= rolls[gate] <= fact.high
                return bool(rolls[gate]) == (fact.names[1] == "passed")

            for effect in active.effects:
                if not effect.fact_names & ROLL_FACTS:
                    yield effect
                elif (left := narrow(effect.conditions, judge)) is not None:
                    if (effect, left) not in self._narrowed:  # Equal effects share what is planned with them.
                        self._narrowed[effect, left] = replace(effect, conditions=left)
                    yield self._narrowed[effect, left]

        if not rolls:
            return force
        return replace(force, actives=tuple(active._replace(effects=tuple(known(active))) for active in force.actives))

    def chance_to_pass_shock(
        self, stage: Stage, joint: JointState, side: int, modifier: int = 0, forced_by: str = ""
    ) -> float:
        """The chance to pass a Battle-shock test: one that a rule forces, or else that of the Command phase."""

        def usable(line: ActiveChange) -> bool:
            rule = stage.rule_of(side, line.active)
            if not rule or rule.entry.kind != "stratagem":
                return True
            return not joint.shocked[side] and not (forced_by and rule.phases == {"command"})

        passes = list(filter(usable, self.lines(stage, joint, side, "passes-battle-shock")))
        own = list(filter(usable, self.lines(stage, joint, side, "add", "reroll", stat="battle-shock")))
        hostile = [] if self.destroyed(joint, 1 - side) else self.lines(stage, joint, 1 - side, "add")
        hostile = [
            line
            for line in hostile
            if line.change.stat == "enemy-battle-shock"
            or (line.change.stat == "forced-battle-shock" and line.change.text == forced_by)
        ]
        self.use(side, passes or own)
        if passes:
            return 1.0
        self.use(1 - side, hostile)
        modifier += sum(line.change.number for line in (*own, *hostile))
        tested = self.context(stage, joint, side, counting=False).attacker
        chance = min(1.0, chance_to_pass(tested, "battle-shock", modifier))
        return chance * (2 - chance) if any(line.change.verb == "reroll" for line in own) else chance
