"""Deadly Demise (24.08): each slain model rolls once, and its explosion can slay more."""

from collections import defaultdict
from collections.abc import Callable

from webapp.engine.dice import Dice, Odds
from webapp.engine.limits import LOOP
from webapp.engine.target import Spread
from webapp.exchange.context import Table
from webapp.exchange.states import BOTH, Ways, World, Worlds

Landing = Callable[[World, int, Odds], Spread]
"""The states that so many mortal wounds leave a side in."""


class Blasts:
    def __init__(self, table: Table, demises: list[list[Dice | None]], land: Landing) -> None:
        self.table, self._land = table, land
        self.stands = [(side, at, dice) for side in BOTH for at, dice in enumerate(demises[side]) if dice]

    def explode(self, worlds: Worlds, reaches: bool) -> Worlds:
        """Rolls for one slain model at a time in every joint state. With `reaches`, the enemy is hit as well."""
        done: Worlds = defaultdict(float)
        while worlds:
            due = {}
            for world, chance in worlds.items():
                self.table.meter.charge((4 + 3 * len(self.stands)) * LOOP)
                if next_model := self._next(world):
                    due[world] = next_model
                else:
                    done[world] += chance
            self.table.check_size(len(done))
            rolling = {world: worlds[world] for world in due}
            worlds = self.table.each(rolling, lambda world: self._roll(world, *due[world], reaches))  # noqa: B023
        return done

    def _next(self, world: World) -> tuple[int, int, Dice] | None:
        """A slain model that has yet to roll. One that fights on death rolls after its attacks."""
        for side, at, dice in self.stands:
            was, now = self.table.main.forces[side].unit, self.table.unit(world, side)
            waiting = world.risen[side][at] if world.risen[side] else 0
            if was.stands[at].models - now.stands[at].models > world.blown[side].count(at) + waiting:
                return side, at, dice
        return None

    def _roll(self, world: World, side: int, at: int, dice: Dice, reaches: bool) -> Ways:
        table, blown = self.table, tuple(sorted((*world.blown[side], at)))
        world = world._replace(blown=(world.blown[0], blown) if side else (blown, world.blown[1]))
        hit = [each for each in BOTH if (reaches or each == side) and not table.destroyed(world, each)]
        if not hit:
            return [(world, 1.0)]
        lines = [line for line in table.lines(table.main, table.start, side, "explodes") if line.stands >> at & 1]
        table.use(side, lines)
        explodes = (7 - min((line.change.number for line in lines), default=6)) / 6
        # The mortal wounds are rolled for each unit apart.
        first, second = (self._land(world, s, dice.odds) if s in hit else {world.states[s]: 1.0} for s in BOTH)
        ends = [(world.with_states((a, b)), explodes * p * q) for a, p in first.items() for b, q in second.items()]
        return [(world, 1 - explodes), *ends]
