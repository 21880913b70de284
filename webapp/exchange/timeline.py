"""The order of events in an exchange. docs/exchange.md states each policy."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import filterfalse
from operator import or_

from webapp.engine.dice import Odds, at_least
from webapp.engine.limits import LOOP
from webapp.exchange.attacks import AttackResolver
from webapp.exchange.charging import charge_chance, roll_needed
from webapp.exchange.context import ExchangeContext, RuleLines, attack_lines
from webapp.exchange.mortal_wounds import Chosen, MortalWounds, comes_first
from webapp.exchange.stages import Stage, approach_stage, main_stage
from webapp.exchange.states import BOTH, JointDistribution, JointState, joined
from webapp.matchup.setup import Setup
from webapp.rules.notation.effects import Effect
from webapp.rules.notation.exchange_forms import AT_THE_END
from webapp.rules.resolve.activation import Activator
from webapp.rules.resolve.distance import span_of
from webapp.rules.resolve.force import ActiveRule

CAUSES = ("overwatch", "impact", "price", "attacks", "hazardous", "deadly-demise")


@dataclass
class Charge:
    gap: int
    chance: float = 0.0
    """Of making it, Overwatch included."""
    needed: int = 0
    reroll: bool = False
    """These two are for the unit as it begins."""
    modifier: int = 0


@dataclass
class Ending:
    """The joint states at the end. `stopped` holds those where Overwatch or a failed charge kept the units apart."""

    fought: JointDistribution
    """After the attacks. Their chances sum to that of the charge, if there is one."""
    stopped: JointDistribution = field(default_factory=dict)
    charge: Charge | None = None


def fires_overwatch(effects: tuple[Effect, ...]) -> bool:
    return any(effect.fires_overwatch for effect in effects)


def _split(
    joints: JointDistribution, test: Callable[[JointState], bool]
) -> tuple[JointDistribution, JointDistribution]:
    failing = {joint: joints[joint] for joint in filterfalse(test, joints)}
    passing = dict(joints)
    for joint in failing:
        del passing[joint]
    return passing, failing


def _wounds_lost(joints: JointDistribution) -> tuple[float, float]:
    first = second = 0.0
    for joint, chance in joints.items():
        one, two = joint.states
        first += sum(one) * chance
        second += sum(two) * chance
    return first, second


class Timeline:
    """Takes the distribution of joint states through each step in turn, and records the losses by cause."""

    def __init__(self, setup: Setup, activator: Activator, gap: int | None, bonus: int, first: int | None) -> None:
        self.main, self.gap, self.bonus, self.first = main_stage(setup), gap, bonus, first
        self.melee = setup.setting.melee
        self.approach = approach_stage(setup, gap) if self.melee else None
        self.context = ExchangeContext(self.main, activator.solver.meter, filter(None, [self.approach]))
        near = span_of(setup.setting, "engaged" in self.main.forces[0].states).within(6)
        self.mortals = MortalWounds(self.context, activator.solver, near)
        self.resolver = AttackResolver(self.context)
        self.attacker_has_models = not setup.matchup.attacker.plain
        """Plain weapons have no models to take wounds."""
        self.losses: list[dict[str, float]] = [defaultdict(float), defaultdict(float)]
        """By side and cause, the mean wounds lost."""
        self.struck_first = [0.0, 0.0]
        self.charge_roll: Odds | None = None
        """The odds of the 2D6, where it is rolled already or can no longer be re-rolled."""

    def _step(
        self, cause: str, joints: JointDistribution, step: Callable[[JointDistribution], JointDistribution]
    ) -> JointDistribution:
        """Applies a step, and puts the wounds that it takes down to `cause`."""
        if not joints or (after := step(joints)) is joints:
            return joints
        for losses, was, now in zip(self.losses, _wounds_lost(joints), _wounds_lost(after), strict=True):
            losses[cause] += now - was
        return after

    def run(self) -> Ending:
        context, main = self.context, self.main
        joints: JointDistribution = {context.start: 1.0}
        if not self.melee:
            joints = self.activation(main, self.prices(joints, "opening"), 0, "shoots-on-death")
            fights_on_death, others = _split(joints, lambda joint: bool(joint.fights_on_death[1]))
            return Ending(self.prices(joined(self.activation(main, fights_on_death, 1), others), "end"))
        assert self.approach
        joints, stopped = _split(self._overwatch(self.approach, joints), lambda joint: not context.destroyed(joint, 0))
        charge = None
        if self.gap:
            charge = Charge(self.gap)
            joints, failed = self.roll_charge(self.approach, joints, charge)
            stopped = joined(stopped, failed)
        joints = self.prices(self.impact(context.forget(joints, [])), "opening")
        joints = context.roll(
            main, joints, 0, [w for side in BOTH for w in context.lines_with(main, side, "fights-first")]
        )
        ends = []
        for side, part in enumerate(_split(joints, lambda joint: self._first_to_fight(joint) == 0)):
            self.struck_first[side] = sum(part.values())
            struck = self.activation(main, part, side, "fights-on-death")
            ends.append(self.activation(main, struck, 1 - side))
        return Ending(self.prices(joined(*ends), "end"), stopped, charge)

    def _overwatch(self, stage: Stage, joints: JointDistribution) -> JointDistribution:
        context = self.context
        if not self.attacker_has_models or not any(
            fires_overwatch(active.effects) for active in stage.forces[1].actives
        ):
            return joints
        joints = context.roll(stage, joints, 0, context.lines_with(stage, 0, "no-overwatch"))
        spared, shot = _split(joints, lambda joint: bool(context.lines(stage, joint, 0, "no-overwatch")))
        for joint in spared:
            context.use(0, context.lines(stage, joint, 0, "no-overwatch"))
        return joined(spared, self.activation(stage, shot, 1))

    def roll_charge(
        self, stage: Stage, joints: JointDistribution, charge: Charge, reroll: bool = False
    ) -> tuple[JointDistribution, JointDistribution]:
        """The joint states in which it lands, and those in which it fails. `reroll` is on top of the rules."""
        context = self.context

        def charge_terms(joint: JointState) -> tuple[int, int, bool]:
            own = context.lines(stage, joint, 0, "add", "reroll", stat="charge")
            hostile = context.lines(stage, joint, 1, "add", stat="enemy-charge")
            context.use(0, own)
            context.use(1, hostile)
            modifier = self.bonus + sum(line.change.number for line in (*own, *hostile))
            needed = roll_needed(stage.settings[0].edition, charge.gap, modifier)
            return modifier, needed, reroll or any(line.change.verb == "reroll" for line in own)

        def chance(needed: int, again: bool) -> float:
            return at_least(self.charge_roll, needed) if self.charge_roll else charge_chance(needed, again)

        wanted = (
            context.lines_with(stage, 0, "add", "reroll", stat="charge"),
            context.lines_with(stage, 1, "add", stat="enemy-charge"),
        )
        for side in BOTH:
            joints = context.roll(stage, joints, side, wanted[side])
        charge.modifier, charge.needed, charge.reroll = charge_terms(context.start)
        forbidden = "charged" not in self.main.forces[0].states
        made = {w: 0.0 if forbidden or context.destroyed(w, 1) else chance(*charge_terms(w)[1:]) for w in joints}
        arrived = context.each(joints, lambda joint: [(joint, made[joint])])
        charge.chance = sum(arrived.values())
        return arrived, context.each(joints, lambda joint: [(joint, 1 - made[joint])])

    def _on_impact(self, side: int) -> Chosen:
        def chosen(active: ActiveRule, effect: Effect) -> bool:
            rule = self.main.rule_of(side, active)
            charged = any(fact.names == ("charged",) and not fact.negated for fact in effect.facts)
            return self.melee and (charged or bool(rule and rule.phases == {"charge"}))

        return chosen

    def impact(self, joints: JointDistribution, sides: Sequence[int] = BOTH) -> JointDistribution:
        """Mortal wounds at the end of a charge move land before anyone fights."""
        main, later = self.main, list[RuleLines]()
        for side in BOTH:
            chosen = self._on_impact(side)
            if side in sides:
                joints = self._step("impact", joints, partial(self.mortals.inflict, main, side=side, chosen=chosen))
            later.append([(side, a, e) for a in main.forces[side].actives for e in a.exchange])
            later.append(
                [
                    (side, active, effect)
                    for active in main.forces[side].actives
                    for effect in active.effects
                    if not (chosen(active, effect) and all(comes_first(effect, c) for c in effect.changes))
                ]
            )
        return self._explosions(self.context.forget(joints, [line for lines in later for line in lines]))

    def _arms_attacks(self, stage: Stage, side: int, active: ActiveRule) -> bool:
        """Whether the rule improves the unit's attacks, so that it is paid for only if the unit attacks."""
        rule = stage.rule_of(side, active)
        kin = (a for a in stage.forces[side].actives if a is active or (rule and stage.rule_of(side, a) is rule))
        return any(effect.attacking for each in kin for effect in each.effects)

    def _price(self, stage: Stage, joints: JointDistribution, side: int, moment: str) -> JointDistribution:
        """The mortal wounds that a side suffers for its own rules at that moment: opening, before, after or end."""

        def chosen(active: ActiveRule, effect: Effect) -> bool:
            if any(change.text == AT_THE_END for change in effect.changes):
                return moment == "end"
            if stage.approach and not effect.fact_names & {"ranged", "circumstance"}:
                return False
            if effect.fact_names & {"after-attacking", "after-hitting"}:
                return moment == "after"
            return moment == ("before" if self._arms_attacks(stage, side, active) else "opening")

        if side == 0 and not self.attacker_has_models:
            return joints
        return self._step("price", joints, lambda now: self.mortals.pay(stage, now, side, chosen))

    def prices(self, joints: JointDistribution, moment: str, sides: Sequence[int] = BOTH) -> JointDistribution:
        for side in sides:
            joints = self._price(self.main, joints, side, moment)
        return self._explosions(joints)

    def _explosions(self, joints: JointDistribution, apart: bool = False) -> JointDistribution:
        apart = apart or not self.attacker_has_models
        return self._step("deadly-demise", joints, lambda now: self.mortals.explode(now, apart))

    def fights_first(self, joint: JointState, side: int) -> bool:
        """Every model must have it (24.13), as all have after a charge."""
        context, unit = self.context, self.context.unit(joint, side)
        if "charged" in self.main.forces[side].states:
            return True
        lines = context.lines(self.main, joint, side, "fights-first")
        printed = (unit.of(part) for part in unit.parts if "fights-first" in part.sheet.ability_slugs)
        has = not unit.living & ~reduce(or_, (*printed, *(line.model_groups for line in lines)), 0)
        context.use(side, lines if has else ())
        return has

    def _first_to_fight(self, joint: JointState) -> int:
        """Who strikes first (12.04). It is the attacker's turn, unless only the defender has charged."""
        if self.first is not None:
            return self.first
        context, (attacker, defender) = self.context, (force.states for force in self.main.forces)
        fight_next = [context.lines(self.main, joint, side, "fights-next") for side in BOTH]
        if bool(fight_next[0]) != bool(fight_next[1]):
            context.use(side := int(bool(fight_next[1])), fight_next[side])
            return side
        fight_first = [self.fights_first(joint, side) for side in BOTH]
        if fight_first[0] != fight_first[1]:
            return fight_first.index(True)
        active = int("charged" not in attacker and ("charged" in defender or "was-charged" in attacker))
        return active if context.edition.active_player_fights_first else 1 - active

    def activation(self, stage: Stage, joints: JointDistribution, side: int, answer: str = "") -> JointDistribution:
        """All that happens when a unit is selected to attack."""
        context, resolver, mortals = self.context, self.resolver, self.mortals
        context.meter.charge(10 * len(joints) * LOOP)

        def by_ability(now: JointDistribution) -> tuple[JointDistribution, JointDistribution]:
            return _split(resolver.on_death[side].again(now), lambda joint: resolver.can_strike(joint, side))

        able, idle = by_ability(joints) if self.attacker_has_models or not side else ({}, joints)
        cause, impact = "overwatch" if stage.approach else "attacks", self._on_impact(side)

        def early(active: ActiveRule, effect: Effect) -> bool:
            return not impact(active, effect)

        able = self._price(stage, able, side, "before")
        able, spent = by_ability(able)
        able = context.roll(stage, able, side, [line for line in attack_lines(stage, side) if line[2].unit_changes])
        able = self._step(cause, able, lambda now: mortals.inflict(stage, now, side, early))
        able, done = by_ability(able)
        able = self._step(cause, able, lambda now: resolver.strike(stage, now, side, answer))
        able = self._price(stage, able, side, "after")
        if side == 0 and not self.attacker_has_models:
            able = context.each(able, lambda joint: [(joint._replace(hazards=()), 1.0)])
        able = self._step("hazardous", able, lambda now: mortals.hazards(stage, now, side))
        rest = context.each(joined(idle, spent, done), lambda joint: [(joint.with_on_death(side, ()), 1.0)])
        return self._explosions(
            joined(able, rest), apart=stage.approach and not span_of(stage.settings[1], False).within(6)
        )
