"""The order of events in an exchange. docs/exchange.md states each policy."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from itertools import filterfalse
from operator import or_

from webapp.engine.limits import LOOP
from webapp.exchange.attacks import Striker
from webapp.exchange.charging import charge_chance, roll_needed
from webapp.exchange.context import Table, Wanted, attack_lines
from webapp.exchange.mortal_wounds import Chosen, Wounder, comes_first
from webapp.exchange.stages import Stage, approach_stage, main_stage
from webapp.exchange.states import BOTH, World, Worlds, joined
from webapp.matchup.setup import Setup
from webapp.rules.activating import Activator
from webapp.rules.effects import Effect
from webapp.rules.exchange_forms import AT_THE_END
from webapp.rules.force import Active
from webapp.rules.states import with_implied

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
    fought: Worlds
    """After the attacks. Their chances sum to that of the charge, if there is one."""
    stopped: Worlds = field(default_factory=dict)
    charge: Charge | None = None


def fires_overwatch(effects: tuple[Effect, ...]) -> bool:
    return any(effect.fires_overwatch for effect in effects)


def _split(worlds: Worlds, test: Callable[[World], bool]) -> tuple[Worlds, Worlds]:
    failing = {world: worlds[world] for world in filterfalse(test, worlds)}
    passing = dict(worlds)
    for world in failing:
        del passing[world]
    return passing, failing


def _wounds_lost(worlds: Worlds) -> tuple[float, float]:
    first = second = 0.0
    for world, chance in worlds.items():
        one, two = world.states
        first += sum(one) * chance
        second += sum(two) * chance
    return first, second


class Course:
    def __init__(self, setup: Setup, activator: Activator, gap: int | None, bonus: int, first: int | None) -> None:
        self.main, self.gap, self.bonus, self.first = main_stage(setup), gap, bonus, first
        self.melee = setup.setting.melee
        self.approach = approach_stage(setup, gap) if self.melee else None
        self.table = Table(self.main, activator.solver.meter, filter(None, [self.approach]))
        circumstances = with_implied(setup.setting.circumstances)
        engaged = "engaged" in self.main.forces[0].states and "engaged-elsewhere" not in circumstances
        self.wounder = Wounder(self.table, activator.solver, self.melee or engaged or "within-6" in circumstances)
        self.striker = Striker(self.table, activator)
        self.answerable = not setup.matchup.attacker.plain
        """Plain weapons have no models to take wounds."""
        self.losses: list[dict[str, float]] = [defaultdict(float), defaultdict(float)]
        """By side and cause, the mean wounds lost."""
        self.struck_first = [0.0, 0.0]

    def _step(self, cause: str, worlds: Worlds, step: Callable[[Worlds], Worlds]) -> Worlds:
        if not worlds or (after := step(worlds)) is worlds:
            return worlds
        for losses, was, now in zip(self.losses, _wounds_lost(worlds), _wounds_lost(after), strict=True):
            losses[cause] += now - was
        return after

    def run(self) -> Ending:
        table, main = self.table, self.main
        worlds: Worlds = {table.start: 1.0}
        if not self.melee:
            worlds = self._activation(main, self._prices(worlds, "opening"), 0, "shoots-on-death")
            risen, others = _split(worlds, lambda world: any(world.risen[1]))
            return Ending(self._prices(joined(self._activation(main, risen, 1), others), "end"))
        assert self.approach
        worlds, stopped = _split(self._overwatch(self.approach, worlds), lambda world: not table.destroyed(world, 0))
        charge = None
        if self.gap:
            charge = Charge(self.gap)
            worlds, failed = self._charge(self.approach, worlds, charge)
            stopped = joined(stopped, failed)
        worlds = self._prices(self._impact(table.forget(worlds, [])), "opening")
        worlds = table.roll(main, worlds, 0, [w for side in BOTH for w in table.having(main, side, "fights-first")])
        ends = []
        for side, part in enumerate(_split(worlds, lambda world: self._leader(world) == 0)):
            self.struck_first[side] = sum(part.values())
            struck = self._activation(main, part, side, "fights-on-death")
            ends.append(self._activation(main, struck, 1 - side))
        return Ending(self._prices(joined(*ends), "end"), stopped, charge)

    def _overwatch(self, stage: Stage, worlds: Worlds) -> Worlds:
        table = self.table
        if not self.answerable or not any(fires_overwatch(active.effects) for active in stage.forces[1].actives):
            return worlds
        worlds = table.roll(stage, worlds, 0, table.having(stage, 0, "no-overwatch"))
        spared, shot = _split(worlds, lambda world: bool(table.lines(stage, world, 0, "no-overwatch")))
        for world in spared:
            table.use(0, table.lines(stage, world, 0, "no-overwatch"))
        return joined(spared, self._activation(stage, shot, 1))

    def _charge(self, stage: Stage, worlds: Worlds, charge: Charge) -> tuple[Worlds, Worlds]:
        table = self.table

        def terms(world: World) -> tuple[int, int, bool]:
            own = table.lines(stage, world, 0, "add", "reroll", stat="charge")
            hostile = table.lines(stage, world, 1, "add", stat="enemy-charge")
            table.use(0, own)
            table.use(1, hostile)
            modifier = self.bonus + sum(line.change.number for line in (*own, *hostile))
            needed = roll_needed(stage.settings[0].edition, charge.gap, modifier)
            return modifier, needed, any(line.change.verb == "reroll" for line in own)

        wanted = (
            table.having(stage, 0, "add", "reroll", stat="charge"),
            table.having(stage, 1, "add", stat="enemy-charge"),
        )
        for side in BOTH:
            worlds = table.roll(stage, worlds, side, wanted[side])
        charge.modifier, charge.needed, charge.reroll = terms(table.start)
        made = {w: 0.0 if table.destroyed(w, 1) else charge_chance(*terms(w)[1:]) for w in worlds}
        arrived = table.each(worlds, lambda world: [(world, made[world])])
        charge.chance = sum(arrived.values())
        return arrived, table.each(worlds, lambda world: [(world, 1 - made[world])])

    def _on_impact(self, side: int) -> Chosen:
        def chosen(active: Active, effect: Effect) -> bool:
            rule = self.main.rule_of(side, active)
            charged = any(fact.names == ("charged",) and not fact.negated for fact in effect.facts)
            return self.melee and (charged or bool(rule and rule.phases == {"charge"}))

        return chosen

    def _impact(self, worlds: Worlds) -> Worlds:
        """Mortal wounds at the end of a charge move land before anyone fights."""
        main, later = self.main, list[Wanted]()
        for side in BOTH:
            chosen = self._on_impact(side)
            worlds = self._step("impact", worlds, lambda now: self.wounder.inflict(main, now, side, chosen))  # noqa: B023
            later.append([(side, a, e) for a in main.forces[side].actives for e in a.exchange])
            later.append(
                [
                    (side, active, effect)
                    for active in main.forces[side].actives
                    for effect in active.effects
                    if not (chosen(active, effect) and all(comes_first(effect, c) for c in effect.changes))
                ]
            )
        return self._explosions(self.table.forget(worlds, [line for lines in later for line in lines]))

    def _arms_attacks(self, stage: Stage, side: int, active: Active) -> bool:
        rule = stage.rule_of(side, active)
        kin = (a for a in stage.forces[side].actives if a is active or (rule and stage.rule_of(side, a) is rule))
        return any(effect.attacking for each in kin for effect in each.effects)

    def _price(self, stage: Stage, worlds: Worlds, side: int, moment: str) -> Worlds:
        def chosen(active: Active, effect: Effect) -> bool:
            if any(change.text == AT_THE_END for change in effect.changes):
                return moment == "end"
            if stage.approach and not effect.fact_names & {"ranged", "circumstance"}:
                return False
            if effect.fact_names & {"after-attacking", "after-hitting"}:
                return moment == "after"
            return moment == ("before" if self._arms_attacks(stage, side, active) else "opening")

        if side == 0 and not self.answerable:
            return worlds
        return self._step("price", worlds, lambda now: self.wounder.pay(stage, now, side, chosen))

    def _prices(self, worlds: Worlds, moment: str) -> Worlds:
        return self._explosions(self._price(self.main, self._price(self.main, worlds, 0, moment), 1, moment))

    def _explosions(self, worlds: Worlds, apart: bool = False) -> Worlds:
        apart = apart or not self.answerable
        return self._step("deadly-demise", worlds, lambda now: self.wounder.explode(now, apart))

    def _fights_first(self, world: World, side: int) -> bool:
        """Every model must have it (24.13), as all have after a charge."""
        table, unit = self.table, self.table.unit(world, side)
        if "charged" in self.main.forces[side].states:
            return True
        lines = table.lines(self.main, world, side, "fights-first")
        printed = (unit.of(part) for part in unit.parts if "fights-first" in part.sheet.ability_slugs)
        has = not unit.living & ~reduce(or_, (*printed, *(line.stands for line in lines)), 0)
        table.use(side, lines if has else ())
        return has

    def _leader(self, world: World) -> int:
        """Who strikes first (12.04). It is the attacker's turn, unless only the defender has charged."""
        if self.first is not None:
            return self.first
        table, (attacker, defender) = self.table, (force.states for force in self.main.forces)
        cutting = [table.lines(self.main, world, side, "fights-next") for side in BOTH]
        if bool(cutting[0]) != bool(cutting[1]):
            table.use(side := int(bool(cutting[1])), cutting[side])
            return side
        swift = [self._fights_first(world, side) for side in BOTH]
        if swift[0] != swift[1]:
            return swift.index(True)
        active = int("charged" not in attacker and ("charged" in defender or "was-charged" in attacker))
        return active if table.edition.active_player_fights_first else 1 - active

    def _activation(self, stage: Stage, worlds: Worlds, side: int, answer: str = "") -> Worlds:
        """All that happens when a unit is selected to attack."""
        table, striker, wounder = self.table, self.striker, self.wounder
        table.meter.charge(10 * len(worlds) * LOOP)
        able, idle = _split(worlds, lambda world: striker.can_strike(world, side) and (self.answerable or not side))
        cause, impact = "overwatch" if stage.approach else "attacks", self._on_impact(side)

        def early(active: Active, effect: Effect) -> bool:
            return not impact(active, effect)

        able = self._price(stage, able, side, "before")
        able, spent = _split(able, lambda world: striker.can_strike(world, side))
        able = table.roll(stage, able, side, [line for line in attack_lines(stage, side) if line[2].settles])
        able = self._step(cause, able, lambda now: wounder.inflict(stage, now, side, early))
        able, done = _split(able, lambda world: striker.can_strike(world, side))
        able = self._step(cause, able, lambda now: striker.strike(stage, now, side, answer))
        able = self._price(stage, able, side, "after")
        if side == 0 and not self.answerable:
            able = table.each(able, lambda world: [(world._replace(hazards=()), 1.0)])
        able = self._step("hazardous", able, lambda now: wounder.hazards(stage, now, side))
        rest = table.each(joined(idle, spent, done), lambda world: [(world.with_risen(side, ()), 1.0)])
        return self._explosions(
            joined(able, rest), apart=stage.approach and "within-6" not in stage.settings[1].circumstances
        )
