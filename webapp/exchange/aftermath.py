"""What an exchange leaves of a unit: its losses and their points, its Battle-shock, and its healing."""

from collections import defaultdict
from dataclasses import dataclass, field

from webapp.engine.limits import LOOP
from webapp.engine.outcome import Outcome
from webapp.engine.target import State
from webapp.exchange import healing
from webapp.exchange.context import ActiveChange, ExchangeContext
from webapp.exchange.states import JointDistribution, JointState, Outcomes
from webapp.rules.names import rule_slug
from webapp.rules.notation.exchange_forms import AFTER_A_KILL
from webapp.rules.resolve.context import rule_roll_of
from webapp.rules.resolve.defence import Distribution
from webapp.rules.resolve.unit_facts import UnitFacts


@dataclass
class Aftermath:
    outcome: Outcome
    points: int | None
    points_lost: float | None
    below_half: float = 0.0
    """Like all that follow, the chance that the unit lives and that this holds."""
    shocked_by_rules: float = 0.0
    tests: float = 0.0
    """It must take the test of its next Command phase."""
    fails: float = 0.0
    wounds_back: float = 0.0
    models_back: float = 0.0
    bystanders: dict[str, tuple[float, int]] = field(default_factory=dict)
    """By rule: the chance that it makes other enemy units test, and the test's modifier."""


def _forced_tests(context: ExchangeContext, joints: JointDistribution, side: int) -> JointDistribution:
    """The tests that the enemy's rules force on the survivors, but for those that the attacks have rolled."""
    main, enemy = context.main, 1 - side
    wanted = context.lines_with(main, enemy, "forces-battle-shock")

    def tested(joint: JointState) -> Outcomes:
        passes = 1.0
        taken = {gate[1] for gate, _ in joint.rolls if gate[2] == "battle-shock" and gate[0] == (side == 0)}
        lines = [] if context.destroyed(joint, side) else context.lines(main, joint, enemy, "forces-battle-shock")
        for line in lines:
            name = rule_slug(line.active.label)
            gates = (
                rule_roll_of(fact, line.active, enemy == 0) for effect in line.active.effects for fact in effect.facts
            )
            if name in taken:
                context.use(enemy, [line])
            elif not any(gate and gate[2] == "battle-shock" for gate in gates):
                context.use(enemy, [line])
                passes *= context.chance_to_pass_shock(main, joint, side, line.change.number, name)
        return [(joint, passes), (joint.with_shock(side), 1 - passes)]

    return context.each_alike(context.roll(main, joints, enemy, wanted), tested) if wanted else joints


def _strength(
    context: ExchangeContext, joint: JointState, side: int, was: healing.Health, now: healing.Health
) -> tuple[int, int]:
    """The unit's strength after healing, and its Starting Strength."""
    unit, wounds = context.unit(joint, side), context.defences[side].wounds
    if _only_leaders_left(context, joint, side) and unit.models == 1:
        full = wounds[unit.living.bit_length() - 1]
        return full - sum(lost for lost, _ in now.wounded), full
    if _only_leaders_left(context, joint, side):
        return unit.models, sum(part.size for part in unit.parts if unit.of(part) & unit.living)
    left, start = UnitFacts(unit, frozenset(), [], wounds).strength
    return left + (was.missing - now.missing if unit.size == 1 else len(was.fallen) - len(now.fallen)), start


def _only_leaders_left(context: ExchangeContext, joint: JointState, side: int) -> bool:
    """Whether only characters are left, who are then units of their own (10th edition)."""
    unit = context.unit(joint, side)
    return context.edition.leaders_part and len(unit.parts) > 1 and not unit.bodyguard & unit.living


def must_test(context: ExchangeContext, joint: JointState, side: int, strength: tuple[int, int] | None = None) -> bool:
    """Whether the unit tests in its Command phase (08.03). `strength` is for one that has healed since `joint`."""
    if strength is None:
        health = _health(context, joint, side)
        strength = _strength(context, joint, side, health, health)
    now, start = strength
    return (joint.shocked[side] and context.edition.shock_lasts) or 2 * now < start + context.edition.tests_at_half


def _health(context: ExchangeContext, joint: JointState, side: int) -> healing.Health:
    start, now = context.main.forces[side].unit, context.unit(joint, side)
    health = healing.health_of(start, now, context.defences[side].wounds)
    return health._replace(fallen=()) if _only_leaders_left(context, joint, side) else health


class _CommandPhase:
    """Battle-shock and healing, in the order of the edition."""

    def __init__(self, context: ExchangeContext, side: int, found: Aftermath) -> None:
        self.context, self.side, self.found = context, side, found
        self._healths: dict[State, healing.Health] = {}
        self._strengths: dict[object, tuple[int, int]] = {}
        self._healed: dict[object, dict[healing.Health, float]] = {}
        self._back: dict[object, tuple[float, float]] = {}
        self._pass_chances: dict[object, float] = {}

    def _health(self, joint: JointState) -> healing.Health:
        context, side = self.context, self.side
        if (state := joint.states[side]) not in self._healths:
            context.meter.charge(100 * LOOP)
            self._healths[state] = _health(context, joint, side)
        return self._healths[state]

    def _strength(self, joint: JointState, now: healing.Health) -> tuple[int, int]:
        if (key := (joint.states[self.side], now)) not in self._strengths:
            self._strengths[key] = _strength(self.context, joint, self.side, self._health(joint), now)
        return self._strengths[key]

    def _heal(self, health: healing.Health, lines: list[ActiveChange]) -> dict[healing.Health, float]:
        if (key := (health, _key_of(lines))) not in self._healed:
            self._healed[key] = healing.heal({health: 1.0}, lines, self.context.meter)
        return self._healed[key]

    def _gets_back(
        self, health: healing.Health, healed: healing.Health, lines: list[ActiveChange]
    ) -> tuple[float, float]:
        """Mean wounds and models, once those lines have acted too."""
        if (key := (health, healed, _key_of(lines))) not in self._back:
            ends = self._heal(healed, lines).items()
            wounds = sum(chance * (health.missing - last.missing) for last, chance in ends)
            self._back[key] = wounds, sum(chance * (len(health.fallen) - len(last.fallen)) for last, chance in ends)
        return self._back[key]

    def _fails(self, joint: JointState) -> float:
        context, side = self.context, self.side
        if (key := (context.condition_ids(joint), joint.shocked, joint.rolls)) not in self._pass_chances:
            self._pass_chances[key] = context.chance_to_pass_shock(context.main, joint, side)
        return 1 - self._pass_chances[key]

    def add(self, joint: JointState, chance: float) -> None:
        context, side, found, health = self.context, self.side, self.found, self._health(joint)
        main, edition = context.main, context.edition
        context.meter.charge(40 * LOOP)
        now, start = self._strength(joint, health)
        found.below_half += chance * (2 * now < start)
        found.shocked_by_rules += chance * (joint.shocked[side] and not context.start.shocked[side])
        joint = joint if edition.shock_lasts else joint.with_shock(side, False)
        early: list[ActiveChange] = []
        late: list[ActiveChange] = []
        for line in context.lines(main, joint, side, *healing.VERBS):
            rule = main.rule_of(side, line.active)
            if line.change.text == AFTER_A_KILL:
                early += [line] * (joint.killer == side)
            else:
                (early if edition.commands_before_tests and rule and "command" in rule.phases else late).append(line)
        context.use(side, [*early, *late] if health.wounded or health.fallen else [])
        # A player cannot target a Battle-shocked unit with a stratagem (01.07).
        free = [line for line in late if not (r := main.rule_of(side, line.active)) or r.entry.kind != "stratagem"]
        for healed, share in self._heal(health, early).items():
            due = must_test(context, joint, side, self._strength(joint, healed))
            fails = self._fails(joint) if due else 0.0
            found.tests += chance * share * due
            found.fails += chance * share * fails
            for lines, part in ((late, 1 - fails), (free, fails)):
                wounds, models = self._gets_back(health, healed, lines)
                found.wounds_back += chance * share * part * wounds
                found.models_back += chance * share * part * models


def _key_of(lines: list[ActiveChange]) -> object:
    """A cache key for those changes, which is quicker to hash than they are."""
    return tuple([(id(line.effect), id(line.change), line.active.label, line.model_groups) for line in lines])


def aftermath(context: ExchangeContext, fought: JointDistribution, stopped: JointDistribution, side: int) -> Aftermath:
    """`stopped` holds the joint states where the units never met, so that the enemy's rules force no test."""
    main, unit = context.main, context.main.forces[side].unit
    states: dict[State, float] = {}
    for joint, chance in (*fought.items(), *stopped.items()):
        states[joint.states[side]] = states.get(joint.states[side], 0.0) + chance
    found = Aftermath(Outcome(context.defences[side].target, states), None, None)
    if prices := unit.prices:
        per_model = [price / part.size for price, part in zip(prices, unit.parts, strict=True)]
        found.points, found.points_lost = (
            sum(prices),
            Distribution(context.defences[side], states).points_lost(per_model),
        )
    fought, stopped = _alike(context, fought, side), _alike(context, stopped, side)
    for joint, chance in fought.items():
        for line in context.lines(main, joint, side, "shocks-bystanders") if joint.killer == side else ():
            context.use(side, [line])
            total = found.bystanders.get(line.active.label, (0.0, 0))[0] + chance
            found.bystanders[line.active.label] = total, line.change.number
    heals, phase = context.lines_with(main, side, *healing.VERBS), _CommandPhase(context, side, found)
    for joints in (_forced_tests(context, fought, side), stopped):
        living = {joint: chance for joint, chance in joints.items() if not context.destroyed(joint, side)}
        for joint, chance in context.roll(main, living, side, heals).items():
            phase.add(joint, chance)
    return found


def _alike(context: ExchangeContext, joints: JointDistribution, side: int) -> JointDistribution:
    """Merges joint states that differ only in enemy losses that no condition reads, or in rolls that only attacks
    read.
    """
    actives = [(at, active) for at, force in enumerate(context.main.forces) for active in force.actives]
    later = [(at, a, e) for at, a in actives for e in (*a.exchange, *(each for each in a.effects if each.unit_changes))]
    enemy, seen, standing_for = 1 - side, dict[object, State](), dict[State, State]()
    context.meter.charge(3 * len(joints) * LOOP)
    alike: JointDistribution = defaultdict(float)
    for joint, chance in joints.items():
        (first, second), shocked, rolls, fights_on_death, _, hazards, killer = joint
        if (state := standing_for.get(was := first if side else second)) is None:
            state = standing_for[was] = seen.setdefault(context.condition_key(joint, enemy), was)
        states = (state, second) if side else (first, state)
        alike[tuple.__new__(JointState, (states, shocked, rolls, fights_on_death, ((), ()), hazards, killer))] += chance
    return context.forget(alike, later)
