"""One unit's attacks within an exchange, made by whoever is left of it, and the slain who rise to answer."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, islice, product
from math import comb, prod
from typing import NamedTuple

from webapp.engine.limits import LOOP, TooCostly
from webapp.engine.target import Spread, State
from webapp.exchange.context import Table, attack_lines
from webapp.exchange.mortal_wounds import comes_first
from webapp.exchange.stages import Stage
from webapp.exchange.states import MAX_WORLDS, World, Worlds
from webapp.rules.activating import Activator
from webapp.rules.defence import Distribution
from webapp.rules.effects import Effect
from webapp.rules.force import Force
from webapp.rules.planning import Line
from webapp.rules.unit import Unit

MAX_ACTIVATIONS = 5_000
ALL_FOLLOWED = 500
MAX_OMITTED = 1e-4
"""A strike that needs more than `ALL_FOLLOWED` activations drops its rarest, up to this chance in all."""

_DIGITS = 13

_Rising = list[tuple[tuple[int, ...], float]]
_NONE_RISE: _Rising = [((), 1.0)]
_Fate = tuple[State, tuple[tuple[int, ...], tuple[int, ...]], bool, float]
"""The struck unit's state, each side's risen models, whether it is destroyed, and the chance."""


class Case(NamedTuple):
    """Worlds that differ only in the state of the unit to be struck."""

    key: tuple[object, object]
    """Equal for equal activations: the strikers, and the spread that they meet."""
    world: World
    chance: float
    start: Spread


def _likely(cases: list[Case]) -> list[Case]:
    """Drops the cases of the rarest activations, if there are many. Those with the same strikers come together."""
    chances: dict[object, float] = defaultdict(float)
    for case in cases:
        chances[case.key] += case.chance
    rarest = sorted(chances, key=chances.__getitem__)[:-ALL_FOLLOWED]
    totals = accumulate(chances[key] for key in rarest)
    dropped = {key for key, total in zip(rarest, totals, strict=True) if total <= MAX_OMITTED}
    by_strikers: dict[object, list[Case]] = defaultdict(list)
    for case in cases:
        if case.key not in dropped:
            by_strikers[case.key[0]].append(case)
    return [case for alike in by_strikers.values() for case in alike]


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


def hazards_of(volleys: Iterable[tuple[Line, float]], unit: Unit) -> tuple[tuple[int, int], ...]:
    """A test for each Hazardous weapon used, by the stands that carry it."""
    tests: dict[int, float] = defaultdict(float)
    living = [at for at, stand in enumerate(unit.stands) if stand.models]
    for line, copies in volleys:
        if line.resolvers and "hazardous" in (arming := line.resolvers[0].arming).abilities:
            bearers = [at for at in living if arming.weapon in unit.stands[at].part.sheet.weapons]
            bearers = [at for at in bearers if arming.weapon.id in unit.stands[at].wargear]
            tests[sum(1 << at for at in bearers or living)] += copies
    return tuple(sorted((stands, round(count)) for stands, count in tests.items()))


class Striker:
    def __init__(self, table: Table, activator: Activator) -> None:
        self.table, self.activator = table, activator
        self.exhaustive = True
        self.applied: dict[tuple[Stage, int], set[tuple[bool, str]]] = defaultdict(set)
        """The rules that took part in those attacks, however their rolls and wounds fell."""
        self._wounds = [defence.target.wounds for defence in table.defences]
        self._explained: dict[object, set[tuple[int, int]]] = defaultdict(set)
        self._effects: dict[Effect, Effect] = {}
        self._rising: dict[object, _Rising] = {}
        self._forces: dict[object, tuple[Force, Force]] = {}
        self._known: dict[object, tuple[Spread, tuple[tuple[int, int], ...]]] = {}

    def can_strike(self, world: World, side: int) -> bool:
        states, wounds = world.states, self._wounds
        return (sum(states[side]) < wounds[side] or any(world.risen[side])) and sum(states[1 - side]) < wounds[1 - side]

    def strike(self, stage: Stage, worlds: Worlds, side: int, answer: str = "") -> Worlds:
        """`answer` is the verb by which the enemy's slain may still strike back. `side` must be able to strike."""
        table, victim = self.table, 1 - side
        worlds = table.roll(stage, worlds, side, attack_lines(stage, side))
        worlds = table.roll(stage, worlds, victim, table.having(stage, victim, answer))
        cases, hazardous = _likely(self._cases(stage, worlds, side, answer)), may_be_hazardous(stage, side)
        if len(self._known.keys() | {case.key for case in cases}) > MAX_ACTIVATIONS:
            raise TooCostly(f"the survivors can strike in over {MAX_ACTIVATIONS:,} different ways")
        for case in cases:
            if case.key not in self._known:
                self._activate(stage, side, case, hazardous)
        return self._landed(stage, cases, side, answer)

    def _cases(self, stage: Stage, worlds: Worlds, side: int, answer: str) -> list[Case]:
        """The engine takes a spread of the victim's states at once, unless what follows depends on where it began."""
        table, victim = self.table, 1 - side
        apart = table.having(stage, victim, answer) or may_be_hazardous(stage, side)
        table.meter.charge(8 * len(worlds) * LOOP)
        groups: dict[object, tuple[World, dict[State, float]]] = {}
        sights: dict[State, int] = {}
        numbers: dict[object, int] = {}
        for world, chance in worlds.items():
            if (seen := sights.get(state := world.states[victim])) is None:
                seen = sights[state] = numbers.setdefault(table.sight(world, victim) if apart else None, len(numbers))
            if (group := groups.get(key := (world.states[side], world[1:], seen))) is None:
                group = groups[key] = world, {}
            group[1][state] = chance
        table.meter.charge(30 * len(groups) * LOOP)
        return [self._case(stage, side, *group) for group in groups.values()]

    def _landed(self, stage: Stage, cases: list[Case], side: int, answer: str) -> Worlds:
        table, victim = self.table, 1 - side
        after: Worlds = defaultdict(float)
        fates: dict[object, list[_Fate]] = {}
        for key, before, total, _ in cases:
            ends, hazards = self._known[key]
            rises = self._chances_to_rise(stage, before, victim, answer)
            alike = id(ends), table.sight(before, victim) if rises else None, *rises.items()
            if alike not in fates:
                fates[alike] = list(islice(self._fates(before, victim, ends, rises), MAX_WORLDS + 1))
                self.table.check_size(len(fates[alike]))
            table.meter.charge((20 + 3 * len(fates[alike])) * LOOP)
            own, (_, shocked, verdicts, _, blown, _, killer) = before.states[side], before
            for state, risen, destroyed, chance in fates[alike]:
                if (chance := total * chance) > self.table.negligible:
                    states, slayer = (state, own) if side else (own, state), side if destroyed else killer
                    after[tuple.__new__(World, (states, shocked, verdicts, risen, blown, hazards, slayer))] += chance
            self.table.check_size(len(after))
        return after

    def _case(self, stage: Stage, side: int, world: World, starts: dict[State, float]) -> Case:
        table, total = self.table, sum(starts.values())
        shares = {state: chance / total for state, chance in sorted(starts.items())}
        setting = stage, side, table.sight(world, side, striking=True), world.shocked, table.heeded(stage, world, side)
        key = setting, tuple([(state, round(share, _DIGITS)) for state, share in shares.items()])
        return Case(key, world, total, shares)

    def _forces_in(self, stage: Stage, side: int, case: Case) -> tuple[Force, Force]:
        table, world = self.table, case.world
        if (setting := case.key[0]) not in self._forces:
            units = {side: table.unit(world, side, striking=True), 1 - side: stage.forces[1 - side].unit}
            own, enemy = (table.settled(table.force(stage, world, at, unit), world, at) for at, unit in units.items())
            self._forces[setting] = _attacks_only(own, self._effects), enemy
        return self._forces[setting]

    def _activate(self, stage: Stage, side: int, case: Case, hazardous: bool) -> None:
        table, victim, (key, world, _, start) = self.table, 1 - side, case
        own, enemy = self._forces_in(stage, side, case)
        # The working names the rules that took part, which can differ wherever their conditions see a difference.
        fallen = stage, side, world.shocked, table.heeded(stage, world, side)
        seen = set() if hazardous else {table.looks(world.with_state(victim, state)) for state in start}
        working = hazardous or not seen <= self._explained[fallen]
        before = Distribution(table.defences[victim], start)
        result = self.activator.attack(own, enemy, before, setting=stage.settings[side], working=working)
        if working:
            self._explained[fallen] |= seen
            self.applied[stage, side] |= result.applied
        self.exhaustive &= result.outcome.exhaustive
        volleys = ((row.line, row.chance * row.working.volley.copies) for row in result.rows)
        self._known[key] = result.outcome.states, hazards_of(volleys, own.unit) if hazardous else ()
        for _, active, effect in table.having(stage, victim, "endangers") if self._known[key][1] else ():
            table.used[victim, active.label][effect] = None

    def _fates(self, before: World, side: int, ends: Spread, rises: dict[int, float]) -> Iterator[_Fate]:
        """`side` is the one struck."""
        wounds = self.table.defences[side].target.wounds
        for state, chance in ends.items():
            for risen, share in self._risen(before, state, side, rises) if rises else _NONE_RISE:
                if chance * share > self.table.negligible:
                    yield state, ((), risen) if side else (risen, ()), sum(state) == wounds, chance * share

    def _chances_to_rise(self, stage: Stage, world: World, side: int, verb: str) -> dict[int, float]:
        """By stand. Of several such rules the best one counts."""
        lines = self.table.lines(stage, world, side, verb)
        self.table.use(side, lines)
        chances: dict[int, float] = defaultdict(float)
        for line, at in product(lines, range(len(stage.forces[side].unit.stands))):
            if line.stands >> at & 1:
                chances[at] = max(chances[at], (7 - max(1, line.change.number)) / 6)
        return chances

    def _risen(self, before: World, state: State, side: int, chances: dict[int, float]) -> _Rising:
        """A D6 for each model that these attacks slew (05.04.05)."""
        was, now = (self.table.unit(world, side).stands for world in (before, before.with_state(side, state)))
        key = tuple(
            (one.models - two.models, chances.get(at, 0.0)) for at, (one, two) in enumerate(zip(was, now, strict=True))
        )
        if key not in self._rising:
            odds = ([comb(slain, up) * p**up * (1 - p) ** (slain - up) for up in range(slain + 1)] for slain, p in key)
            ways = [[(up, chance) for up, chance in enumerate(each) if chance] for each in odds]
            self.table.check_size(prod(map(len, ways)))
            self.table.meter.charge((20 + 10 * prod(map(len, ways))) * LOOP)
            falls = (zip(*fallen, strict=True) for fallen in product(*ways))
            self._rising[key] = [(risen if any(risen) else (), prod(shares)) for risen, shares in falls]
        self.table.meter.charge((6 + len(self._rising[key])) * LOOP)
        return self._rising[key]
