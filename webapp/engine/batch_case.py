"""Identical attacks against a defender in one case: the dice, the pools that they fill, and their landing."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from math import prod

import numpy as np

from webapp.engine import counts, rolls
from webapp.engine.attack_die import roll_die
from webapp.engine.attacks import Attack, Strike, Use
from webapp.engine.layout import Arena, strikes
from webapp.engine.limits import CALL, LOOP, MAX_CELLS
from webapp.engine.pools import Pool, fewest_likely
from webapp.engine.target import ANY_CHARACTER, Floats
from webapp.engine.transitions import Blow, Step

_SMALL = 8_000
_KEPT, _SPREADS = 100_000, 16
"""The size of a pool's matrices that are kept, and how many are."""
_NARROW, _LONG = 130, 500
"""On so few numbers, factoring the odds of fewer dice than that takes longer than it saves."""

Current = tuple[int, int]
"""The group whose re-rolls a save gets: for a wound without Precision, and for one with it."""


class Salvo:
    """`named` is the character that Precision picked.

    With `defer`, mortal wounds do not land: each of `waiting` adds an axis that counts them.
    """

    def __init__(
        self, arena: Arena, attack: Attack, lines: counts.Lines, current: Current, named: int | None, defer: bool
    ) -> None:
        self.arena, self.lines, self.current = arena, lines, current
        self.named = named if arena.edition.batches else ANY_CHARACTER
        self.pools: list[Pool] = []
        self._routes: dict[int, tuple[float, list[int]]] = {}
        known: dict[Strike, tuple[float, list[int]]] = {}
        saved = 0
        for strike in strikes(attack):
            if id(strike) in self._routes:
                continue
            if strike is attack.mortal:
                self._routes[id(strike)] = self._route(strike, False, False)
                continue
            if strike not in known:
                apart = not strike.saves and len(self.pools) == saved and self._must_wait(defer, saved)
                known[strike] = self._route(strike, apart, True)
                saved = len(self.pools) if strike.saves else saved
            self._routes[id(strike)] = known[strike]
        # In 10th, wounds of different profiles land in the order that their dice were rolled.
        self.in_order = saved > 1 and not arena.edition.batches
        self.landing = saved if defer or self.in_order else len(self.pools)
        self.waiting = tuple(pool.steps[0] for pool in self.pools[saved:]) if defer else ()
        self.dice = [
            roll_die(attack, arena.early, spent, self._sort, self.in_order, arena.meter) for spent in range(arena.rows)
        ]
        self.most = counts.most_dice(lines)
        arena.meter.spend(4 * LOOP * len(self.pools) * sum(len(die.outcomes) for die in self.dice))
        self.shape = counts.shape_of(self.dice, len(self.pools), self.most)
        one_pool = arena.rows == self.landing == len(self.pools) == len(self.pools[0].steps) == 1
        self._line = self.pools[0].steps[0] if one_pool and self.shape[0] * arena.size <= _SMALL else None
        """The one step of a small salvo whose every wound lands alike, which needs none of the general machinery."""

    @cached_property
    def _joining(self) -> float:
        return sum(chance * joined.count(0) for (_, joined), chance in self.dice[0].outcomes.items())

    def _must_wait(self, defer: bool, saved: int) -> bool:
        return defer or (saved > 1 and not self.arena.edition.batches)

    def _join(self, pool: Pool, apart: bool = False) -> int:
        """Neighbouring pools that land alike are one."""
        if apart or not self.pools or self.pools[-1] != pool or len(pool.steps) > 1:
            self.pools.append(pool)
        return len(self.pools) - 1

    def _route(self, strike: Strike, apart: bool, tallied: bool) -> tuple[float, list[int]]:
        """The chance that a wound joins a pool at all, and which one; or which one for each face of its save."""
        aim = self.named if strike.precision else None
        saves, harms = strike.saves, strike.harms

        def step(fails: list[float]) -> Step:
            return self.arena.step(aim, tuple(map(Blow, fails, harms)), tallied)

        if not saves:
            return 1.0, [self._join(Pool((step([1.0] * len(harms)),)), apart)]
        if not self.arena.edition.batches:
            fails = [rolls.chance_of_faces(save, 1, save.needs - 1) for save in saves]
            blanks = (spare.use for harm in harms for spare in harm.blanks)
            if any(save.spares for save in saves) or Use.BLANK_ALLOCATED in blanks:
                whole = self.arena.step(aim, tuple(map(Blow, fails, harms, saves)))
                return 1.0, [self._join(Pool((whole,)))]
            worst = max(fails)
            return worst, [self._join(Pool((step([each / worst for each in fails]),)))]
        roll = saves[self.current[strike.precision]]
        classes = list(pairwise([1, *sorted({save.needs for save in saves})]))
        steps = [step([float(low < save.needs) for save in saves]) for low, _ in classes]
        if roll.spares:
            joined = [self._join(Pool((each,))) for each in steps]
            return 0.0, [pool for pool, (low, high) in zip(joined, classes, strict=True) for _ in range(low, high)]
        chances = [rolls.chance_of_faces(roll, low, high - 1) for low, high in classes]
        total = sum(chances)
        return total, [self._join(Pool(tuple(steps), tuple(chance / total for chance in chances)))]

    def _sort(self, strike: Strike, spent: int) -> list[tuple[float, tuple[int, ...], int]]:
        chance, pools = self._routes[id(strike)]
        if not chance:
            ended = rolls.faces(strike.saves[self.current[strike.precision]], self.arena.early, spent)
            return [(share, tuple(pools[face - 1 : face]), used) for share, face, used in ended]
        joins = (chance, (pools[0],), spent)
        return [joins] if chance > 1 - 1e-15 else [joins, (1 - chance, (), spent)]

    @cached_property
    def numbers(self) -> list[counts.Numbers]:
        return [counts.number_of_dice(self.lines, self.arena.early, spent) for spent in range(self.arena.rows)]

    @cached_property
    def joint(self) -> list[dict[int, Floats]]:
        # Switches that touch only the saves or the damage often leave the dice as they were.
        key = tuple(tuple(die.outcomes.items()) for die in self.dice), self.lines, self.shape
        joint = self.arena.joints.get(key)
        if joint is None:
            joint = self.arena.joints[key] = counts.joint_counts(self.dice, self.numbers, self.shape)
        return joint

    @cached_property
    def means(self) -> Floats:
        """By the spares spent beforehand."""
        return np.array([counts.stage_means(self.dice, numbers) for numbers in self.numbers])

    def cost(self, vectors: int) -> tuple[float, int]:
        """The work of landing on that many vectors, and the size of the largest array that it needs."""
        arena, shape = self.arena, self.shape
        if self._line and vectors <= _SMALL // 40 and self.most <= _SMALL // 40:
            return self._line.work_for(shape[0], vectors) + (30 + self.most) * CALL, shape[0] * vectors * arena.size
        rolling = counts.work_of_numbers(self.lines, len(arena.early))
        if self.in_order:
            vectors *= prod(shape[self.landing :])
            landings = [
                {joined[:done] for _, joined in die.outcomes for done in range(len(joined))} for die in self.dice
            ]
            steps = sum(map(len, landings)) + sum(len(die.outcomes) for die in self.dice)
            work = self.most * steps * (self.pools[0].steps[0].work_for(1, vectors) + 3 * CALL)
            return rolling + work, vectors * arena.size * (2 * arena.rows + max(map(len, landings))) // 2
        spares, spread = len(arena.early), self.most - counts.fewest_dice(self.lines)
        pairs, later = 3**spares, prod(shape[1:])
        work = prod(shape) * vectors * arena.size / 8 + 20 * CALL + 2 * later * vectors * arena.size
        factored = self._factored_cost(vectors)
        for place, pool in enumerate(self.pools[: self.landing]):
            if place:
                work += pool.work_for(shape[place], vectors * prod(shape[place + 1 :]))
            else:
                work += factored[0] if factored else pool.work_for(shape[0], vectors) * arena.rows / pairs
        at_once = min(vectors, self._at_once)
        cells = max(
            max(shape[0], later) * at_once * arena.size,
            prod(shape[self.landing :]) * vectors * arena.size * arena.rows,
            2 * prod(shape) * pairs,
            factored[1] if factored else 0,
        )
        return rolling + counts.work_for(shape, spares, spread) + work * pairs, cells

    def _factored_cost(self, vectors: int) -> tuple[float, int] | None:
        if not self.landing:
            return None
        return self.pools[0].factored_cost(self.shape[0], vectors, prod(self.shape[1:]), self._joining)

    @cached_property
    def _at_once(self) -> int:
        """How many vectors are landed on together, to keep the arrays small."""
        return max(1, MAX_CELLS // 4 // (max(self.shape[0], prod(self.shape[1:])) * self.arena.size))

    def __call__(self, vectors: Floats) -> Floats:
        if self._line and vectors.size <= _SMALL:
            chances = self.joint[0][0]
            after = self._line.powers(vectors, len(chances))
            return (chances @ after.reshape(len(chances), -1)).reshape(vectors.shape)
        return self._one_by_one(vectors) if self.in_order else self._counted(vectors)

    @cached_property
    def matrix(self) -> Floats:
        """The whole salvo as one matrix over the last two axes. Nothing may be waiting."""
        arena = self.arena
        width = arena.rows * arena.size
        if self._line:
            chances = self.joint[0][0]
            return (chances @ self._line.table(len(chances)).reshape(len(chances), -1)).reshape(width, width)
        if self.in_order or (len(self.pools[0].steps) > 1 and self.shape[0] * arena.size**2 > _KEPT):
            return self(np.eye(width).reshape(width, arena.rows, arena.size)).reshape(width, width)
        matrix = np.zeros((arena.rows, arena.size, arena.rows, arena.size))
        for before, tables in enumerate(self.joint):
            for after, table in tables.items():
                matrix[before, :, after] = self._mixed(table, self._spread(len(table)))
        return matrix.reshape(width, width)

    def _spread(self, count: int) -> Floats:
        """The matrices of the first pool after 0 to `count` - 1 dice. Switches that touch only the dice share them."""
        pool, known = self.pools[0], self.arena.spreads
        if len(pool.steps) == 1:
            return pool.steps[0].table(count)
        if pool not in known or len(known[pool]) < count:
            if len(known) == _SPREADS:
                known.clear()
            known[pool] = pool.spread(np.eye(self.arena.size), count)
        return known[pool][:count]

    def _mixed(self, table: Floats, spread: Floats) -> Floats:
        """Weighs the first pool's results by the joint odds, and lands the other pools."""
        place, each = 1, spread.shape[1:]
        # A pool lands on one vector for each count of the pools before it, or of those after it: whichever are fewer.
        while place < self.landing and 2 * len(spread) < prod(table.shape[place + 1 :]):
            spread = self.pools[place].spread(spread, table.shape[place]).swapaxes(0, 1).reshape(-1, *each)
            place += 1
        mixed = table.reshape(len(spread), -1).T @ spread.reshape(len(spread), -1)
        return self._rest(mixed.reshape(table.shape[place:] + each), place)

    def _rest(self, vectors: Floats, first: int = 1) -> Floats:
        for pool in self.pools[first : self.landing]:
            vectors = pool.gather(vectors)
        return vectors

    def _counted(self, vectors: Floats) -> Floats:
        waits, lead = next(iter(self.joint[0].values())).shape[self.landing :], vectors.shape[:-2]
        flat = vectors.reshape(-1, *vectors.shape[-2:])
        result = np.zeros((*waits, *flat.shape))
        for first in range(0, len(flat), self._at_once):
            some = slice(first, first + self._at_once)
            for before, tables in enumerate(self.joint):
                start = flat[some, before]
                if self.arena.rows == 1 or start.any():
                    for after, landed in zip(tables, self._landed(start, list(tables.values())), strict=True):
                        result[..., some, after, :] += landed
        return _behind(result.reshape(*waits, *vectors.shape), len(waits), len(lead))

    def _landed(self, start: Floats, tables: list[Floats]) -> Iterator[Floats]:
        if not self.landing:
            yield from (np.multiply.outer(table, start) for table in tables)
        elif self.pools[0].worth_weighing(len(tables[0]), len(tables) * tables[0][0].size, start.size):
            weights = np.concatenate([table.reshape(len(table), -1) for table in tables], axis=1)
            sums = self.pools[0].weighed(start, weights)
            yield from map(self._rest, sums.reshape(len(tables), *tables[0].shape[1:], *start.shape))
        elif self._factored_cost(len(start)) and (start.size > _NARROW or self.shape[0] > _LONG):
            for table in tables:
                mix, basis = self.pools[0].factored(start, table.reshape(len(table), -1))
                yield self._rest((mix @ basis).reshape(table.shape[1:] + start.shape))
        else:
            spread = self.pools[0].spread(start, len(tables[0]), fewest := fewest_likely(tables))
            yield from (self._mixed(table[fewest:], spread) for table in tables)

    def _one_by_one(self, vectors: Floats) -> Floats:
        waits = self.shape[self.landing :]
        total = np.zeros((*waits, *vectors.shape))
        starts: dict[int, list[tuple[int, Floats, Floats]]] = {}
        for before, numbers in enumerate(self.numbers):
            for spent, (fewest, chances) in numbers.items():
                starts.setdefault(spent, []).append((fewest, chances, vectors[..., before, :]))
        # Horner's rule over the number of dice: those who roll the most start first.
        for left in range(self.most, -1, -1):
            for spent, entries in starts.items():
                for fewest, chances, start in entries:
                    if 0 <= left - fewest < len(chances):
                        total[(0,) * len(waits)][..., spent, :] += start * chances[left - fewest]
            if left:
                total = self._roll(total)
        if not self.waiting:
            for pool in self.pools[self.landing :]:
                total = pool.gather(total)
        return _behind(total, len(self.waiting), vectors.ndim - 2)

    def _roll(self, vectors: Floats) -> Floats:
        rolled = np.zeros(vectors.shape)
        waits = range(self.landing, len(self.pools))
        for before, die in enumerate(self.dice):
            landed: dict[tuple[int, ...], Floats] = {(): vectors[..., before, :]}
            for (after, joined), chance in die.outcomes.items():
                now = tuple(pool for pool in joined if pool < self.landing)
                for done in range(1, len(now) + 1):
                    if now[:done] not in landed:
                        landed[now[:done]] = self.pools[now[done - 1]].steps[0](landed[now[: done - 1]])
                shifts = [joined.count(pool) for pool in waits]
                source = landed[now][tuple(slice(-shift or None) for shift in shifts)]
                rolled[tuple(slice(shift, None) for shift in shifts)][..., after, :] += source * chance

        return rolled


def _behind(vectors: Floats, new: int, old: int) -> Floats:
    """Moves the first `new` axes behind the `old` that follow them."""
    return np.moveaxis(vectors, range(new), range(old, old + new)) if new and old else vectors
