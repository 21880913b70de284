"""Mortal wounds that come from no attack: impacts, a rule's price, Hazardous and Deadly Demise."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce
from operator import or_

from webapp.engine.attacks import Activation, Strike, mortal_volley
from webapp.engine.dice import NOTHING, Dice, Odds, add, certain, collect, repeat
from webapp.engine.limits import LOOP, Meter
from webapp.engine.solver import Solver
from webapp.engine.target import Spread, State
from webapp.engine.transitions import after_feel_no_pain
from webapp.exchange.context import Line, Table, Wanted
from webapp.exchange.deadly_demise import Blasts
from webapp.exchange.stages import Stage
from webapp.exchange.states import NEGLIGIBLE, Ways, World, Worlds
from webapp.rules.effects import About, Change, Effect
from webapp.rules.force import Active, Force
from webapp.rules.hitting import BIG
from webapp.rules.mortals import mortal_wounds, pool_dice, wounds_by_face
from webapp.rules.notation import parse_effect
from webapp.rules.planning import Planner
from webapp.rules.resolving import PER_ATTACK
from webapp.rules.scene import Live, Scene
from webapp.rules.unit import Stand

HAZARD_WOUNDS = 3

Chosen = Callable[[Active, Effect], bool]

_DEMISE = re.compile(r"Deadly Demise (\S+)(?: \((.+?) model only\))?")


def comes_first(effect: Effect, change: Change) -> bool:
    """Whether the change is mortal wounds that land before the unit's attacks, whatever its weapons."""
    late = any(fact.about in (About.MOMENT, About.WEAPON) for fact in effect.facts)
    return change.verb == "mortals" and not late and not effect.fact_names & PER_ATTACK


def demise_of(stand: Stand) -> Dice | None:
    for name in stand.part.sheet.core:
        if (found := _DEMISE.fullmatch(name)) and (found[2] or "") in stand.kind.name:
            return Dice.parse(found[1])
    return None


def _by_price(pool: dict[tuple[int, int], float]) -> list[tuple[Odds, Odds, float]]:
    """For each price that the unit may pay: what the enemy then takes, that price, and its chance."""
    dealt: dict[int, list[tuple[int, float]]] = defaultdict(list)
    for (out, back), chance in pool.items():
        dealt[back].append((out, chance))
    chances = {back: sum(p for _, p in ways) for back, ways in dealt.items()}
    return [
        (collect((out, p / whole) for out, p in dealt[back]), certain(back), whole)
        for back, whole in chances.items()
        if whole
    ]


def _shared_pool(scene: Scene, live: Live, price: Change, meter: Meter) -> dict[tuple[int, int], float]:
    """(mortal wounds to the enemy, to the unit itself) from one roll of the pool."""
    faces = zip(wounds_by_face(live.change), wounds_by_face(price), strict=True)
    die = [(out, back, p * q / 6) for dealt, paid in faces for out, p in dealt for back, q in paid]
    totals, limits = {(0, 0): 1.0}, (live.change.limit or 999, price.limit or 999)
    for _ in range(pool_dice(scene, live)):
        meter.charge(4 * len(totals) * len(die) * LOOP)
        after: dict[tuple[int, int], float] = defaultdict(float)
        for (out, back), chance in totals.items():
            for more, worse, share in die:
                after[min(out + more, limits[0]), min(back + worse, limits[1])] += chance * share
        totals = after
    return totals


class Wounder:
    def __init__(self, table: Table, solver: Solver, near: bool) -> None:
        self.table, self.solver, self.near = table, solver, near
        """Whether the units are within the 6″ of Deadly Demise."""
        self.demises = [list(map(demise_of, force.unit.stands)) for force in table.main.forces]
        self._points: dict[object, Strike] = {}
        self.blasts = Blasts(table, self.demises, partial(self._ends, table.main))
        self._landed: dict[object, Spread] = {}
        self._burns: dict[object, dict[State, list[tuple[State, float]]]] = defaultdict(dict)
        self._tested: dict[object, list[Spread]] = {}

    def _point(self, stage: Stage, world: World, side: int, psychic: bool) -> Strike:
        """How one mortal wound lands, with its Feel No Pain. An unarmed enemy that deals one is planned for."""
        table = self.table
        key = stage, side, table.sight(world, side), world.shocked, table.heeded(stage, world, 1 - side), psychic
        if key not in self._points:
            enemy = stage.forces[1 - side].unit
            unarmed = replace(enemy, stands=tuple(stand._replace(wargear=()) for stand in enemy.stands))
            cause = Force(unarmed, (Active("", (parse_effect("1 mortal wound"),), psychic=psychic),))
            victim = table.settled(table.force(stage, world, side, table.unit(world, side)), world, side)
            plan = Planner(Scene(stage.settings[1 - side], cause, victim), table.defences[side], table.meter).make()
            strike = plan.before.choices[0][0][0].ways[0][0].mortal
            assert strike
            self._points[key] = strike
        return self._points[key]

    def land(
        self, stage: Stage, world: World, side: int, odds: Odds, psychic: bool = False, precise: bool = False
    ) -> Iterator[tuple[World, float]]:
        """A point at a time, carrying over from model to model (06.02)."""
        ends = self._ends(stage, world, side, odds, psychic, precise)
        self.table.meter.charge(4 * len(ends) * LOOP)
        yield from ((world.with_state(side, state), chance) for state, chance in ends.items())

    def _ends(
        self, stage: Stage, world: World, side: int, odds: Odds, psychic: bool = False, precise: bool = False
    ) -> Spread:
        if odds == NOTHING or self.table.destroyed(world, side):
            return {world.states[side]: 1.0}
        point, state = self._point(stage, world, side, psychic), world.states[side]
        key = side, state, odds, tuple(harm.feel_no_pain for harm in point.harms), precise
        if key not in self._landed:
            activation = Activation((((mortal_volley(odds, point._replace(precision=precise)),),),))
            with self.table.meter.running():
                outcome = self.solver.solve(self.table.defences[side].target, activation, {state: 1.0}, working=False)
            self._landed[key] = outcome.states
        return self._landed[key]

    def inflict(self, stage: Stage, worlds: Worlds, side: int, chosen: Chosen) -> Worlds:
        """The mortal wounds that those of the side's lines deal before its attacks."""
        table = self.table
        wanted: Wanted = [
            (side, active, effect)
            for active in stage.forces[side].actives
            for effect in active.effects
            if any(comes_first(effect, change) for change in effect.changes) and chosen(active, effect)
        ]
        worlds = table.roll(stage, worlds, side, wanted)
        for _, active, effect in wanted:
            worlds = table.each(worlds, lambda world: self._inflicted(stage, world, side, active, effect))  # noqa: B023
        return worlds

    def _inflicted(self, stage: Stage, world: World, side: int, active: Active, effect: Effect) -> Ways:
        table, ways = self.table, {world: 1.0}
        living = table.unit(world, side, striking=True).living
        if not living or table.destroyed(world, 1 - side):
            return ways.items()
        scene = table.scene(stage, world, side)
        prices = [line for line in table.lines(stage, world, side, "suffers-by-pool") if line.active is active]
        for live in scene.lives():
            change = live.change
            if live.active is not active or live.effect is not effect or not live.attackers:
                continue
            if not comes_first(effect, change) or not live.stands & living:
                continue
            table.used[side, active.label][effect] = None
            if prices and change.bands:
                table.use(side, prices)
                falls = _by_price(_shared_pool(scene, live, prices[0].change, table.meter))
            else:
                falls = [(mortal_wounds(scene, live), NOTHING, 1.0)]
            precise = change.precise and scene.setting.precision

            def fall(now: World, falls: list[tuple[Odds, Odds, float]] = falls, precise: bool = precise) -> Ways:
                for out, back, chance in falls:
                    for struck, p in self.land(stage, now, 1 - side, out, active.psychic, precise):
                        yield from ((last, chance * p * q) for last, q in self.land(stage, struck, side, back))

            ways = table.each(ways, fall)
        return ways.items()

    def pay(self, stage: Stage, worlds: Worlds, side: int, chosen: Chosen) -> Worlds:
        """The price of those of the side's rules."""
        table = self.table
        wanted = [line for line in table.having(stage, side, "suffers") if chosen(*line[1:])]

        def paid(world: World) -> Ways:
            lines: list[Line] = [] if table.destroyed(world, side) else table.lines(stage, world, side, "suffers")
            lines = [line for line in lines if chosen(line.active, line.effect)]
            table.use(side, lines)
            odds = NOTHING
            for line in lines:
                odds = add(odds, line.change.dice.odds if line.change.dice else NOTHING)
            return self.land(stage, world, side, odds)

        return table.each_alike(table.roll(stage, worlds, side, wanted), paid, side) if wanted else worlds

    def hazards(self, stage: Stage, worlds: Worlds, side: int) -> Worlds:
        """24.15."""
        table = self.table

        def tested(world: World) -> Ways:
            tests, world = world.hazards, world._replace(hazards=())
            if not tests or table.destroyed(world, side):
                return [(world, 1.0)]
            count, bearers = sum(number for _, number in tests), reduce(or_, (stands for stands, _ in tests))
            lines = table.lines(stage, world, side, "add", "reroll", stat="hazard")
            table.use(side, lines)
            fails = min(6, max(0, table.edition.hazard_fails_on - sum(line.change.number for line in lines))) / 6
            fails *= fails if any(line.change.verb == "reroll" for line in lines) else 1
            if table.edition.hazard_hits_bearer:
                ends = self._after_tests(stage, world, side, bearers, fails, count)
                return [(world.with_state(side, state), chance) for state, chance in ends.items()]
            own = table.scene(stage, world, side, counting=False).attacker
            big = all(words & BIG for at, words in enumerate(own.keywords) if own.unit.living >> at & 1)
            die = collect([(0, 1 - fails), (HAZARD_WOUNDS if big else 1, fails)])
            return self.land(stage, world, side, repeat(die, count))

        return table.each_alike(worlds, tested, side) if any(world.hazards for world in worlds) else worlds

    def _after_tests(self, stage: Stage, world: World, side: int, bearers: int, fails: float, count: int) -> Spread:
        """In 10th edition. Worlds that differ in the enemy's losses, or in the number of tests, share the work."""
        table, start = self.table, world.states[side]
        alike = stage, side, world.shocked, table.heeded(stage, world, 1 - side), bearers, fails
        burns, runs = self._burns[alike], self._tested.setdefault((alike, start), [{start: 1.0}])
        while len(runs) <= count:
            table.meter.charge(4 * len(runs[-1]) * LOOP)
            after: dict[State, float] = defaultdict(float)
            for state, chance in runs[-1].items():
                if state not in burns:
                    burns[state] = self._burnt(stage, world.with_state(side, state), side, bearers, fails)
                for following, share in burns[state]:
                    after[following] += chance * share
            runs.append({state: chance for state, chance in after.items() if chance > NEGLIGIBLE})
        table.meter.charge(2 * len(runs[count]) * LOOP)
        return runs[count]

    def _burnt(self, stage: Stage, world: World, side: int, bearers: int, fails: float) -> list[tuple[State, float]]:
        """One test. The next casualty stands in for a bearer who is no character."""
        self.table.meter.charge(40 * LOOP)
        table = self.table
        defence, state, unit = table.defences[side], world.states[side], table.unit(world, side)
        living = [at for at in range(len(unit.stands)) if (bearers & unit.living) >> at & 1]
        if not living:
            return [(state, 1.0)]
        at = min(living, key=lambda at: (not unit.stands[at].lost, unit.stands[at].kind.character))
        group, left, place = defence.target.struck(state, False)
        if unit.stands[at].kind.character:
            group = defence.groups.index(at)
            left, place = defence.wounds[at] - unit.stands[at].lost, 1 + defence.target.characters.index(group)
        needs = self._point(stage, world, side, False).harms[group].feel_no_pain
        points = after_feel_no_pain(certain(HAZARD_WOUNDS), needs)
        return [(state, 1 - fails), *((_hurt(state, place, min(left, lost)), fails * p) for lost, p in points)]

    def explode(self, worlds: Worlds, apart: bool = False) -> Worlds:
        """Deadly Demise for every model slain so far, and for those that it slays in turn (24.08)."""
        return self.blasts.explode(worlds, self.near and not apart) if self.blasts.stands else worlds


def _hurt(state: State, place: int, wounds: int) -> State:
    return (*state[:place], state[place] + wounds, *state[place + 1 :])
