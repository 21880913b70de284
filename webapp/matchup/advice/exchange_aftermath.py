"""What an exchange leaves of a unit: its losses and their points, its nerve, and what it gets back."""

from dataclasses import dataclass, field

from webapp.engine.cost import LOOP
from webapp.engine.outcome import Outcome
from webapp.engine.target import State
from webapp.matchup.advice import exchange_mending as mending
from webapp.matchup.advice.exchange_table import Line, Table, Ways, World, Worlds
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


def _points_lost(table: Table, side: int, state: State, costs: list[float]) -> float:
    """Each model is an equal share of its datasheet's points, lost in step with its wounds."""
    defence = table.defences[side]
    return sum(
        costs[at] * lost / defence.wounds[at]
        for at, lost in zip(defence.groups, defence.target.lost(state), strict=True)
    )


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

    return table.each(table.roll(main, worlds, enemy, wanted), tested) if wanted else worlds


def _strength(table: Table, world: World, side: int, was: mending.Health, now: mending.Health) -> tuple[int, int]:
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
    return table.customs.leaders_part and len(unit.parts) > 1 and not unit.bodyguard & unit.living


def _command_phase(table: Table, world: World, side: int, chance: float, found: Aftermath) -> None:
    """Battle-shock and healing, in the order of the edition."""
    main, customs = table.main, table.customs
    table.meter.charge(150 * LOOP)
    health = mending.health_of(main.forces[side].unit, table.unit(world, side), table.defences[side].wounds)
    health = health._replace(fallen=()) if _parted(table, world, side) else health
    now, start = _strength(table, world, side, health, health)
    found.below_half += chance * (2 * now < start)
    found.shocked_by_rules += chance * (world.shocked[side] and not table.start.shocked[side])
    world = world if customs.shock_lasts else world.with_shock(side, False)
    early: list[Line] = []
    late: list[Line] = []
    for line in table.lines(main, world, side, *mending.VERBS):
        rule = main.rule_of(side, line.active)
        if line.change.text == AFTER_A_KILL:
            early += [line] * (world.killer == side)
        else:
            (early if customs.commands_before_tests and rule and "command" in rule.phases else late).append(line)
    table.use(side, [*early, *late] if health.missing else [])
    # A player cannot target a Battle-shocked unit with a stratagem (01.07).
    free = [line for line in late if not (r := main.rule_of(side, line.active)) or r.entry.kind != "stratagem"]
    for mended, share in mending.mend({health: chance}, early, table.meter).items():
        now, start = _strength(table, world, side, health, mended)
        due = world.shocked[side] or 2 * now < start + customs.tests_at_half
        fails = 1 - table.steadiness(main, world, side) if due else 0.0
        found.tests += share * due
        found.fails += share * fails
        for lines, part in ((late, 1 - fails), (free, fails)):
            for last, weight in mending.mend({mended: share * part}, lines, table.meter).items():
                found.wounds_back += weight * (health.missing - last.missing)
                found.models_back += weight * (len(health.fallen) - len(last.fallen))


def aftermath(table: Table, fought: Worlds, stopped: Worlds, side: int) -> Aftermath:
    """`stopped` are the worlds where the units never met, so that the enemy's rules force no test."""
    main, unit = table.main, table.main.forces[side].unit
    states: dict[State, float] = {}
    for world, chance in (*fought.items(), *stopped.items()):
        states[world.states[side]] = states.get(world.states[side], 0.0) + chance
    found = Aftermath(Outcome(table.defences[side].target, states), None, None)
    prices = {part: part.sheet.cost(part.size) for part in unit.parts}
    if None not in prices.values():
        costs = [(prices[stand.part] or 0) / stand.part.size for stand in unit.stands]
        found.points = sum(price or 0 for price in prices.values())
        found.points_lost = sum(chance * _points_lost(table, side, state, costs) for state, chance in states.items())
    for world, chance in fought.items():
        for line in table.lines(main, world, side, "shocks-bystanders") if world.killer == side else ():
            table.use(side, [line])
            total = found.bystanders.get(line.active.label, (0.0, 0))[0] + chance
            found.bystanders[line.active.label] = total, line.change.number
    mends = table.having(main, side, *mending.VERBS)
    for worlds in (_forced_tests(table, fought, side), stopped):
        living = {world: chance for world, chance in worlds.items() if not table.destroyed(world, side)}
        alike = _alike(table, table.roll(main, living, side, mends), side)
        for world, chance in table.meter.paced(alike.items(), sure=0.7):
            _command_phase(table, world, side, chance, found)
    return found


def _alike(table: Table, worlds: Worlds, side: int) -> Worlds:
    """Merges the worlds that differ only in what no rule can see of the enemy."""
    enemy, seen = 1 - side, dict[object, State]()

    def merged(world: World) -> Ways:
        state = seen.setdefault(table.outline(world, enemy), world.states[enemy])
        return [(world.with_state(enemy, state)._replace(blown=((), ())), 1.0)]

    return table.each(worlds, merged)
