"""One unit's attacks within an exchange, made by whoever is left of it, and the slain who rise to answer."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from math import comb, prod
from random import Random

from webapp.engine.cost import LOOP, TooCostly
from webapp.engine.target import Spread, State
from webapp.matchup.advice.exchange_stages import Stage
from webapp.matchup.advice.exchange_table import NEGLIGIBLE, Table, Wanted, World, Worlds, bounded
from webapp.matchup.advice.exchange_wounds import comes_first
from webapp.rules.activating import Activator, Result
from webapp.rules.effects import Effect
from webapp.rules.force import Force
from webapp.rules.unit import Unit

MAX_ACTIVATIONS = 600

_DIGITS = 13


def attack_lines(stage: Stage, side: int) -> Wanted:
    """The lines of both sides that bear on that side's attacks."""
    return [
        (at, active, effect)
        for at, force in enumerate(stage.forces)
        for active in force.actives
        for effect in active.effects
        if effect.settles or (effect.attacking if at == side else effect.defending)
    ]


def _attacks_only(force: Force) -> Force:
    """Without the mortal wounds that the exchange has dealt in a step of their own."""

    def kept(effect: Effect) -> Effect:
        changes = tuple(change for change in effect.changes if not comes_first(effect, change))
        return effect if len(changes) == len(effect.changes) else replace(effect, changes=changes)

    return replace(force, actives=tuple(a._replace(effects=tuple(map(kept, a.effects))) for a in force.actives))


def _may_be_hazardous(stage: Stage, side: int) -> bool:
    printed = (ability for part in stage.forces[side].unit.parts for ability in part.sheet.weapon_abilities)
    given = (
        c.ability.name if c.ability else c.text for *_, effect in attack_lines(stage, side) for c in effect.changes
    )
    return any("hazardous" in name.lower() for name in (*(ability.name for ability in printed), *given))


def _hazards(result: Result, unit: Unit) -> tuple[tuple[int, int], ...]:
    """A test for each Hazardous weapon used, by the stands that carry it."""
    tests: dict[int, float] = defaultdict(float)
    living = [at for at, stand in enumerate(unit.stands) if stand.models]
    for row in result.rows:
        if row.line.resolvers and "hazardous" in (arming := row.line.resolvers[0].arming).abilities:
            bearers = [at for at in living if arming.weapon in unit.stands[at].part.sheet.weapons]
            bearers = [at for at in bearers if arming.weapon.id in unit.stands[at].wargear]
            tests[sum(1 << at for at in bearers or living)] += row.chance * row.working.volley.copies
    return tuple(sorted((stands, round(count)) for stands, count in tests.items()))


class Striker:
    def __init__(self, table: Table, activator: Activator) -> None:
        self.table, self.activator = table, activator
        self.exhaustive = True
        self.shown: dict[tuple[Stage, int], Result] = {}
        """The first activation of each side in each stage, with its working."""
        self.applied: dict[tuple[Stage, int], set[tuple[bool, str]]] = defaultdict(set)
        """The rules that took part in those attacks, whichever way their rolls fell."""
        self._explained: set[object] = set()
        self._forces: dict[object, tuple[Force, Force]] = {}
        self._known: dict[object, tuple[Spread, tuple[tuple[int, int], ...]]] = {}

    def can_strike(self, world: World, side: int) -> bool:
        destroyed = self.table.destroyed
        return (any(world.risen[side]) or not destroyed(world, side)) and not destroyed(world, 1 - side)

    def strike(self, stage: Stage, worlds: Worlds, side: int, answer: str = "") -> Worlds:
        """`answer` is the verb by which the enemy's slain may still strike back. `side` must be able to strike."""
        table, victim = self.table, 1 - side
        risers = table.having(stage, victim, answer)
        worlds = table.roll(stage, table.roll(stage, worlds, side, attack_lines(stage, side)), victim, risers)
        hazardous = _may_be_hazardous(stage, side)
        # The engine takes a spread of the victim's states at once, unless what follows depends on where it began.
        groups: dict[tuple[World, object], dict[State, float]] = defaultdict(dict)
        for world, chance in worlds.items():
            seen = table.sight(world, victim) if hazardous or risers else None
            groups[world.with_state(victim, ()), seen][world.states[victim]] = chance
        cases = []
        for (rest, _), starts in groups.items():
            before, total = rest.with_state(victim, next(iter(starts))), sum(starts.values())
            cases.append((rest, before, total, {state: chance / total for state, chance in sorted(starts.items())}))
        self._solve_all(stage, side, [(before, shares) for _, before, _, shares in cases], hazardous)
        after: Worlds = defaultdict(float)
        for rest, before, total, shares in table.meter.paced(cases, sure=0.4):
            ends, hazards = self._activate(stage, before, side, shares, hazardous)
            rises = self._chances_to_rise(stage, before, victim, answer)
            table.meter.charge(12 * len(ends) * LOOP)
            rest = rest.with_risen(side, ())._replace(hazards=hazards)
            for state, chance in ends.items():
                if total * chance <= NEGLIGIBLE:
                    continue
                world = rest.with_state(victim, state)
                world = world._replace(killer=side) if table.destroyed(world, victim) else world
                for risen, share in self._risen(before, world, victim, rises):
                    if (share := total * chance * share) > NEGLIGIBLE:
                        after[world.with_risen(victim, risen)] += share
                        bounded(after)
        return after

    def _solve_all(self, stage: Stage, side: int, starts: list[tuple[World, Spread]], hazardous: bool) -> None:
        fresh: dict[object, tuple[World, Spread]] = {}
        for world, start in starts:
            if (key := self._key(stage, world, side, start)) not in self._known:
                fresh.setdefault(key, (world, start))
            if len(self._known) + len(fresh) > MAX_ACTIVATIONS:
                raise TooCostly(f"the survivors can strike in over {MAX_ACTIVATIONS} different ways")
        # The first is the one shown. The rest are shuffled, so that a few of them tell what all will cost.
        first, rest = [*fresh.values()][:1], [*fresh.values()][1:]
        Random(0).shuffle(rest)
        for world, start in self.table.meter.paced([*first, *rest], sure=0.7):
            self._activate(stage, world, side, start, hazardous)

    def _key(self, stage: Stage, world: World, side: int, start: Spread) -> tuple[object, object]:
        setting = stage, side, self.table.sight(world, side, striking=True), world.shocked, world.verdicts
        return setting, tuple((state, round(share, _DIGITS)) for state, share in start.items())

    def _activate(
        self, stage: Stage, world: World, side: int, start: Spread, hazardous: bool
    ) -> tuple[Spread, tuple[tuple[int, int], ...]]:
        table, victim = self.table, 1 - side
        setting, _ = key = self._key(stage, world, side, start)
        if key not in self._known:
            if setting not in self._forces:
                units = {side: table.unit(world, side, striking=True), victim: stage.forces[victim].unit}
                own, enemy = (
                    table.settled(table.force(stage, world, at, unit), world, at) for at, unit in units.items()
                )
                self._forces[setting] = _attacks_only(own), enemy
            own, enemy = self._forces[setting]
            fallen = stage, side, world.shocked, world.verdicts
            working = hazardous or fallen not in self._explained
            result = self.activator.activate(stage.settings[side], own, enemy, start, table.defences[victim], working)
            self.shown.setdefault((stage, side), result)
            if fallen not in self._explained:
                self._explained.add(fallen)
                self.applied[stage, side] |= result.applied
            self.exhaustive &= result.outcome.exhaustive
            self._known[key] = result.outcome.states, _hazards(result, own.unit) if hazardous else ()
            for _, active, effect in table.having(stage, victim, "endangers") if self._known[key][1] else ():
                table.used[victim, active.label][effect] = None
        return self._known[key]

    def _chances_to_rise(self, stage: Stage, world: World, side: int, verb: str) -> dict[int, float]:
        """By stand. Of several such rules the best one counts."""
        lines = self.table.lines(stage, world, side, verb)
        self.table.use(side, lines)
        chances: dict[int, float] = defaultdict(float)
        for line, at in product(lines, range(len(stage.forces[side].unit.stands))):
            if line.stands >> at & 1:
                chances[at] = max(chances[at], (7 - max(1, line.change.number)) / 6)
        return chances

    def _risen(
        self, before: World, after: World, side: int, chances: dict[int, float]
    ) -> Iterator[tuple[tuple[int, ...], float]]:
        """A D6 for each model that these attacks slew (05.04.05)."""
        if not chances:
            yield (), 1.0
            return
        ways = []
        stands = zip(self.table.unit(before, side).stands, self.table.unit(after, side).stands, strict=True)
        for at, (was, now) in enumerate(stands):
            slain, p = was.models - now.models, chances.get(at, 0.0)
            odds = ((up, comb(slain, up) * p**up * (1 - p) ** (slain - up)) for up in range(slain + 1))
            ways.append([way for way in odds if way[1]])
        self.table.meter.charge((20 + 10 * prod(map(len, ways))) * LOOP)
        for fallen in product(*ways):
            risen = tuple(up for up, _ in fallen)
            yield risen if any(risen) else (), prod(chance for _, chance in fallen)
