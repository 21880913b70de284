"""What an exchange leaves of a unit: its losses and their points, its nerve, and what it gets back."""

from collections import defaultdict
from dataclasses import dataclass, field

from webapp.engine.limits import LOOP
from webapp.engine.outcome import Outcome
from webapp.engine.target import State
from webapp.exchange import healing
from webapp.exchange.context import Line, Table
from webapp.exchange.states import Ways, World, Worlds
from webapp.rules.defence import Distribution
from webapp.rules.exchange_forms import AFTER_A_KILL
from webapp.rules.names import rule_slug
from webapp.rules.scene import gate_of
from webapp.rules.standing import Standing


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


def _forced_tests(table: Table, worlds: Worlds, side: int) -> Worlds:
    """The tests that the enemy's rules force on the survivors, but for those that the attacks have rolled."""
    main, enemy = table.main, 1 - side
    wanted = table.having(main, enemy, "forces-battle-shock")

    def tested(world: World) -> Ways:
        steady = 1.0
        taken = {gate[1] for gate, _ in world.verdicts if gate[2] == "battle-shock" and gate[0] == (side == 0)}
        lines = [] if table.destroyed(world, side) else table.lines(main, world, enemy, "forces-battle-shock")
        for line in lines:
            name = rule_slug(line.active.label)
            gates = (gate_of(fact, line.active, enemy == 0) for effect in line.active.effects for fact in effect.facts)
            if name in taken:
                table.use(enemy, [line])
            elif not any(gate and gate[2] == "battle-shock" for gate in gates):
                table.use(enemy, [line])
                steady *= table.steadiness(main, world, side, line.change.number, name)
        return [(world, steady), (world.with_shock(side), 1 - steady)]

    return table.each_alike(table.roll(main, worlds, enemy, wanted), tested) if wanted else worlds


def _strength(table: Table, world: World, side: int, was: healing.Health, now: healing.Health) -> tuple[int, int]:
    unit, wounds = table.unit(world, side), table.defences[side].wounds
    if _parted(table, world, side) and unit.models == 1:
        full = wounds[unit.living.bit_length() - 1]
        return full - sum(lost for lost, _ in now.wounded), full
    if _parted(table, world, side):
        return unit.models, sum(part.size for part in unit.parts if unit.of(part) & unit.living)
    left, start = Standing(unit, frozenset(), [], wounds).strength
    return left + (was.missing - now.missing if unit.size == 1 else len(was.fallen) - len(now.fallen)), start


def _parted(table: Table, world: World, side: int) -> bool:
    unit = table.unit(world, side)
    return table.edition.leaders_part and len(unit.parts) > 1 and not unit.bodyguard & unit.living


class _CommandPhase:
    """Battle-shock and healing, in the order of the edition."""

    def __init__(self, table: Table, side: int, found: Aftermath) -> None:
        self.table, self.side, self.found = table, side, found
        self._healths: dict[State, healing.Health] = {}
        self._strengths: dict[object, tuple[int, int]] = {}
        self._mended: dict[object, dict[healing.Health, float]] = {}
        self._back: dict[object, tuple[float, float]] = {}
        self._steady: dict[object, float] = {}

    def _health(self, world: World) -> healing.Health:
        table, side = self.table, self.side
        if (state := world.states[side]) not in self._healths:
            table.meter.charge(100 * LOOP)
            start, now = table.main.forces[side].unit, table.unit(world, side)
            health = healing.health_of(start, now, table.defences[side].wounds)
            self._healths[state] = health._replace(fallen=()) if _parted(table, world, side) else health
        return self._healths[state]

    def _strength(self, world: World, now: healing.Health) -> tuple[int, int]:
        if (key := (world.states[self.side], now)) not in self._strengths:
            self._strengths[key] = _strength(self.table, world, self.side, self._health(world), now)
        return self._strengths[key]

    def _mend(self, health: healing.Health, lines: list[Line]) -> dict[healing.Health, float]:
        if (key := (health, _named(lines))) not in self._mended:
            self._mended[key] = healing.mend({health: 1.0}, lines, self.table.meter)
        return self._mended[key]

    def _gets_back(self, health: healing.Health, mended: healing.Health, lines: list[Line]) -> tuple[float, float]:
        """Mean wounds and models, once those lines have acted too."""
        if (key := (health, mended, _named(lines))) not in self._back:
            ends = self._mend(mended, lines).items()
            wounds = sum(chance * (health.missing - last.missing) for last, chance in ends)
            self._back[key] = wounds, sum(chance * (len(health.fallen) - len(last.fallen)) for last, chance in ends)
        return self._back[key]

    def _fails(self, world: World) -> float:
        table, side = self.table, self.side
        if (key := (table.looks(world), world.shocked, world.verdicts)) not in self._steady:
            self._steady[key] = table.steadiness(table.main, world, side)
        return 1 - self._steady[key]

    def add(self, world: World, chance: float) -> None:
        table, side, found, health = self.table, self.side, self.found, self._health(world)
        main, edition = table.main, table.edition
        table.meter.charge(40 * LOOP)
        now, start = self._strength(world, health)
        found.below_half += chance * (2 * now < start)
        found.shocked_by_rules += chance * (world.shocked[side] and not table.start.shocked[side])
        world = world if edition.shock_lasts else world.with_shock(side, False)
        early: list[Line] = []
        late: list[Line] = []
        for line in table.lines(main, world, side, *healing.VERBS):
            rule = main.rule_of(side, line.active)
            if line.change.text == AFTER_A_KILL:
                early += [line] * (world.killer == side)
            else:
                (early if edition.commands_before_tests and rule and "command" in rule.phases else late).append(line)
        table.use(side, [*early, *late] if health.wounded or health.fallen else [])
        # A player cannot target a Battle-shocked unit with a stratagem (01.07).
        free = [line for line in late if not (r := main.rule_of(side, line.active)) or r.entry.kind != "stratagem"]
        for mended, share in self._mend(health, early).items():
            now, start = self._strength(world, mended)
            due = world.shocked[side] or 2 * now < start + edition.tests_at_half
            fails = self._fails(world) if due else 0.0
            found.tests += chance * share * due
            found.fails += chance * share * fails
            for lines, part in ((late, 1 - fails), (free, fails)):
                wounds, models = self._gets_back(health, mended, lines)
                found.wounds_back += chance * share * part * wounds
                found.models_back += chance * share * part * models


def _named(lines: list[Line]) -> object:
    """Quicker to hash than the lines."""
    return tuple([(id(line.effect), id(line.change), line.active.label, line.stands) for line in lines])


def aftermath(table: Table, fought: Worlds, stopped: Worlds, side: int) -> Aftermath:
    """`stopped` are the worlds where the units never met, so that the enemy's rules force no test."""
    main, unit = table.main, table.main.forces[side].unit
    states: dict[State, float] = {}
    for world, chance in (*fought.items(), *stopped.items()):
        states[world.states[side]] = states.get(world.states[side], 0.0) + chance
    found = Aftermath(Outcome(table.defences[side].target, states), None, None)
    prices = [price for part in unit.parts if (price := part.sheet.cost(part.size)) is not None]
    if len(prices) == len(unit.parts):
        per_model = [price / part.size for price, part in zip(prices, unit.parts, strict=True)]
        found.points, found.points_lost = sum(prices), Distribution(table.defences[side], states).points_lost(per_model)
    fought, stopped = _alike(table, fought, side), _alike(table, stopped, side)
    for world, chance in fought.items():
        for line in table.lines(main, world, side, "shocks-bystanders") if world.killer == side else ():
            table.use(side, [line])
            total = found.bystanders.get(line.active.label, (0.0, 0))[0] + chance
            found.bystanders[line.active.label] = total, line.change.number
    mends, phase = table.having(main, side, *healing.VERBS), _CommandPhase(table, side, found)
    for worlds in (_forced_tests(table, fought, side), stopped):
        living = {world: chance for world, chance in worlds.items() if not table.destroyed(world, side)}
        for world, chance in table.roll(main, living, side, mends).items():
            phase.add(world, chance)
    return found


def _alike(table: Table, worlds: Worlds, side: int) -> Worlds:
    """Merges the worlds that differ only in what no rule can see of the enemy, or in rolls that only attacks read."""
    actives = [(at, active) for at, force in enumerate(table.main.forces) for active in force.actives]
    later = [(at, a, e) for at, a in actives for e in (*a.exchange, *(each for each in a.effects if each.settles))]
    enemy, seen, standing_for = 1 - side, dict[object, State](), dict[State, State]()
    table.meter.charge(3 * len(worlds) * LOOP)
    alike: Worlds = defaultdict(float)
    for world, chance in worlds.items():
        (first, second), shocked, verdicts, risen, _, hazards, killer = world
        if (state := standing_for.get(was := first if side else second)) is None:
            state = standing_for[was] = seen.setdefault(table.outline(world, enemy), was)
        states = (state, second) if side else (first, state)
        alike[tuple.__new__(World, (states, shocked, verdicts, risen, ((), ()), hazards, killer))] += chance
    return table.forget(alike, later)
