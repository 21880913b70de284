"""One batch against one case of the defender: rolls its dice, sorts the wounds into pools, and lands them."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from math import prod

import numpy as np

from webapp.engine import counts, rolls
from webapp.engine.attack_die import Die, roll_die, rolled_attacks
from webapp.engine.attacks import Attack, IncomingWound, Use
from webapp.engine.layout import VectorLayout, incoming_wounds
from webapp.engine.limits import CALL, LOOP, MAX_CELLS
from webapp.engine.pools import Pool, fewest_likely
from webapp.engine.target import ANY_CHARACTER, Floats
from webapp.engine.transitions import AllocatedWound, Transition

_SMALL = 8_000
_KEPT, _KEPT_POOLS = 100_000, 16
"""The size of a pool's matrices that are kept, and how many are."""
_NARROW, _LONG = 130, 500
"""On so few numbers, factoring the odds of fewer dice than that takes longer than it saves."""

Current = tuple[int, int]
"""The group whose re-rolls a save gets: for a wound without Precision, and for one with it."""


class BatchCase:
    """`named` is the character that Precision picked.

    With `defer`, mortal wounds are counted and do not land yet (10th edition). Each of `waiting` adds an axis for
    that count.
    """

    def __init__(
        self,
        layout: VectorLayout,
        attack: Attack,
        weapon_dice: counts.WeaponDice,
        current: Current,
        named: int | None,
        defer: bool,
    ) -> None:
        self.layout, self.weapon_dice, self.current = layout, weapon_dice, current
        self.named = named if layout.edition.batches else ANY_CHARACTER
        self.pools: list[Pool] = []
        self._routes: dict[int, tuple[float, list[int]]] = {}
        known: dict[IncomingWound, tuple[float, list[int]]] = {}
        saved = 0
        for incoming in incoming_wounds(attack):
            if id(incoming) in self._routes:
                continue
            if incoming is attack.mortal:
                self._routes[id(incoming)] = self._route(incoming, False, False)
                continue
            if incoming not in known:
                apart = not incoming.saves and len(self.pools) == saved and self._must_wait(defer, saved)
                known[incoming] = self._route(incoming, apart, True)
                saved = len(self.pools) if incoming.saves else saved
            self._routes[id(incoming)] = known[incoming]
        # In 10th, wounds of different profiles land in the order that their dice were rolled.
        self.in_order = saved > 1 and not layout.edition.batches
        self.landing = saved if defer or self.in_order else len(self.pools)
        self.waiting = tuple(pool.transitions[0] for pool in self.pools[saved:]) if defer else ()
        self.dice = every = self._dice(attack)
        self.most = counts.most_dice(weapon_dice)
        self.rolled: counts.Rolled = []
        if on_table := weapon_dice[0][1].rolled:
            self.rolled = [(self._dice(each), number) for each, number in rolled_attacks(attack, on_table)]
            self.most += on_table.total
            every = [*every, *(die for dice, _ in self.rolled for die in dice)]
        layout.meter.charge_preparing(4 * LOOP * len(self.pools) * sum(len(die.outcomes) for die in every))
        self.shape = counts.shape_of(every, len(self.pools), self.most)
        one_pool = layout.rows == self.landing == len(self.pools) == len(self.pools[0].transitions) == 1
        self._only_transition = (
            self.pools[0].transitions[0] if one_pool and self.shape[0] * layout.size <= _SMALL else None
        )
        """Set if the batch is small and all its wounds land alike, which allows a short cut."""

    def _dice(self, attack: Attack) -> list[Die]:
        layout = self.layout
        return [
            roll_die(attack, layout.early, spent, self._sort, self.in_order, layout.meter)
            for spent in range(layout.rows)
        ]

    @cached_property
    def _joining(self) -> float:
        return sum(chance * joined.count(0) for (_, joined), chance in self.dice[0].outcomes.items())

    def _must_wait(self, defer: bool, saved: int) -> bool:
        return defer or (saved > 1 and not self.layout.edition.batches)

    def _join(self, pool: Pool, apart: bool = False) -> int:
        """Neighbouring pools that land alike are one."""
        if apart or not self.pools or self.pools[-1] != pool or len(pool.transitions) > 1:
            self.pools.append(pool)
        return len(self.pools) - 1

    def _route(self, incoming: IncomingWound, apart: bool, tallied: bool) -> tuple[float, list[int]]:
        """The chance that a wound joins a pool at all, and which one; or which one for each face of its save."""
        aim = self.named if incoming.precision else None
        saves, damages = incoming.saves, incoming.damages

        def transition(fails: list[float]) -> Transition:
            return self.layout.transition(aim, tuple(map(AllocatedWound, fails, damages)), tallied)

        if not saves:
            return 1.0, [self._join(Pool((transition([1.0] * len(damages)),)), apart)]
        if not self.layout.edition.batches:
            fails = [rolls.chance_of_faces(save, 1, save.needs - 1) for save in saves]
            blanks = (once.use for dealt in damages for once in dealt.blanks)
            if any(save.once_only for save in saves) or Use.BLANK_ALLOCATED in blanks:
                whole = self.layout.transition(aim, tuple(map(AllocatedWound, fails, damages, saves)))
                return 1.0, [self._join(Pool((whole,)))]
            worst = max(fails)
            return worst, [self._join(Pool((transition([each / worst for each in fails]),)))]
        roll = saves[self.current[incoming.precision]]
        classes = list(pairwise([1, *sorted({save.needs for save in saves})]))
        transitions = [transition([float(low < save.needs) for save in saves]) for low, _ in classes]
        if roll.once_only:
            joined = [self._join(Pool((each,))) for each in transitions]
            return 0.0, [pool for pool, (low, high) in zip(joined, classes, strict=True) for _ in range(low, high)]
        chances = [rolls.chance_of_faces(roll, low, high - 1) for low, high in classes]
        total = sum(chances)
        return total, [self._join(Pool(tuple(transitions), tuple(chance / total for chance in chances)))]

    def _sort(self, incoming: IncomingWound, spent: int) -> list[tuple[float, tuple[int, ...], int]]:
        """Sorts one wound into its pool. See `attack_die.Sorter`."""
        chance, pools = self._routes[id(incoming)]
        if not chance:
            ended = rolls.faces(incoming.saves[self.current[incoming.precision]], self.layout.early, spent)
            return [(share, tuple(pools[face - 1 : face]), used) for share, face, used in ended]
        joins = (chance, (pools[0],), spent)
        return [joins] if chance > 1 - 1e-15 else [joins, (1 - chance, (), spent)]

    @cached_property
    def numbers(self) -> list[counts.Numbers]:
        return [counts.number_of_dice(self.weapon_dice, self.layout.early, spent) for spent in range(self.layout.rows)]

    @cached_property
    def joint(self) -> list[dict[int, Floats]]:
        # Switches that touch only the saves or the damage often leave the dice as they were.
        dice = [*self.dice, *(die for kind, _ in self.rolled for die in kind)]
        key = tuple(tuple(die.outcomes.items()) for die in dice), self.weapon_dice, self.shape
        joint = self.layout.joints.get(key)
        if joint is None:
            joint = self.layout.joints[key] = counts.joint_counts(self.dice, self.numbers, self.shape, self.rolled)
        return joint

    @cached_property
    def means(self) -> Floats:
        """Mean attacks, hits and wounds, for each set of once-only effects used beforehand."""
        means = np.array([counts.stage_means(self.dice, numbers) for numbers in self.numbers])
        for spent in range(self.layout.rows if self.rolled else 0):
            means[spent] += counts.rolled_means(self.rolled, spent)
        return means

    def cost(self, vectors: int) -> tuple[float, int]:
        """The work of landing on that many vectors, and the size of the largest array that it needs."""
        layout, shape = self.layout, self.shape
        if self._only_transition and vectors <= _SMALL // 40 and self.most <= _SMALL // 40:
            return self._only_transition.work_for(shape[0], vectors) + (30 + self.most) * CALL, shape[
                0
            ] * vectors * layout.size
        rolling = counts.work_of_numbers(self.weapon_dice, len(layout.early))
        if self.in_order:
            vectors *= prod(shape[self.landing :])
            landings = [
                {joined[:done] for _, joined in die.outcomes for done in range(len(joined))} for die in self.dice
            ]
            products = sum(map(len, landings)) + sum(len(die.outcomes) for die in self.dice)
            orders = len(self.rolled) * prod(number + 1 for _, number in self.rolled)
            work = (self.most + orders) * products * (self.pools[0].transitions[0].work_for(1, vectors) + 3 * CALL)
            return rolling + work, vectors * layout.size * (2 * layout.rows + max(map(len, landings))) // 2
        once_only, span = len(layout.early), self.most - counts.fewest_dice(self.weapon_dice)
        pairs, later = 3**once_only, prod(shape[1:])
        work = prod(shape) * vectors * layout.size / 8 + 20 * CALL + 2 * later * vectors * layout.size
        factored = self._factored_cost(vectors)
        for place, pool in enumerate(self.pools[: self.landing]):
            if place:
                work += pool.work_for(shape[place], vectors * prod(shape[place + 1 :]))
            else:
                work += factored[0] if factored else pool.work_for(shape[0], vectors) * layout.rows / pairs
        at_once = min(vectors, self._at_once)
        cells = max(
            max(shape[0], later) * at_once * layout.size,
            prod(shape[self.landing :]) * vectors * layout.size * layout.rows,
            2 * prod(shape) * pairs,
            factored[1] if factored else 0,
        )
        return rolling + counts.work_for(shape, once_only, span) + work * pairs, cells

    def _factored_cost(self, vectors: int) -> tuple[float, int] | None:
        if not self.landing:
            return None
        return self.pools[0].factored_cost(self.shape[0], vectors, prod(self.shape[1:]), self._joining)

    @cached_property
    def _at_once(self) -> int:
        """How many vectors are landed on together, to keep the arrays small."""
        return max(1, MAX_CELLS // 4 // (max(self.shape[0], prod(self.shape[1:])) * self.layout.size))

    def __call__(self, vectors: Floats) -> Floats:
        if self._only_transition and vectors.size <= _SMALL:
            chances = self.joint[0][0]
            after = self._only_transition.powers(vectors, len(chances))
            return (chances @ after.reshape(len(chances), -1)).reshape(vectors.shape)
        return self._one_by_one(vectors) if self.in_order else self._counted(vectors)

    @cached_property
    def matrix(self) -> Floats:
        """The whole batch as one matrix over the last two axes. No mortal wounds may be deferred."""
        layout = self.layout
        width = layout.rows * layout.size
        if self._only_transition:
            chances = self.joint[0][0]
            return (chances @ self._only_transition.table(len(chances)).reshape(len(chances), -1)).reshape(width, width)
        if self.in_order or (len(self.pools[0].transitions) > 1 and self.shape[0] * layout.size**2 > _KEPT):
            return self(np.eye(width).reshape(width, layout.rows, layout.size)).reshape(width, width)
        matrix = np.zeros((layout.rows, layout.size, layout.rows, layout.size))
        for before, tables in enumerate(self.joint):
            for after, table in tables.items():
                matrix[before, :, after] = self._mixed(table, self._pool_matrices(len(table)))
        return matrix.reshape(width, width)

    def _pool_matrices(self, count: int) -> Floats:
        """The matrices of the first pool after 0 to `count` - 1 dice. Switches that touch only the dice share them."""
        pool, known = self.pools[0], self.layout.pool_matrices
        if len(pool.transitions) == 1:
            return pool.transitions[0].table(count)
        if pool not in known or len(known[pool]) < count:
            if len(known) == _KEPT_POOLS:
                known.clear()
            known[pool] = pool.after_each_count(np.eye(self.layout.size), count)
        return known[pool][:count]

    def _mixed(self, table: Floats, landed_first: Floats) -> Floats:
        """Weighs the first pool's results by the joint odds, and lands the other pools."""
        place, each = 1, landed_first.shape[1:]
        # A pool lands on one vector for each count of the pools before it, or of those after it: whichever are fewer.
        while place < self.landing and 2 * len(landed_first) < prod(table.shape[place + 1 :]):
            landed_first = (
                self.pools[place].after_each_count(landed_first, table.shape[place]).swapaxes(0, 1).reshape(-1, *each)
            )
            place += 1
        mixed = table.reshape(len(landed_first), -1).T @ landed_first.reshape(len(landed_first), -1)
        return self._rest(mixed.reshape(table.shape[place:] + each), place)

    def _rest(self, vectors: Floats, first: int = 1) -> Floats:
        for pool in self.pools[first : self.landing]:
            vectors = pool.gather(vectors)
        return vectors

    def _counted(self, vectors: Floats) -> Floats:
        """Lands the pools in turn, weighted by the joint odds of how many wounds each holds."""
        waits, lead = next(iter(self.joint[0].values())).shape[self.landing :], vectors.shape[:-2]
        flat = vectors.reshape(-1, *vectors.shape[-2:])
        result = np.zeros((*waits, *flat.shape))
        for first in range(0, len(flat), self._at_once):
            some = slice(first, first + self._at_once)
            for before, tables in enumerate(self.joint):
                start = flat[some, before]
                if self.layout.rows == 1 or start.any():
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
            landed_first = self.pools[0].after_each_count(start, len(tables[0]), fewest := fewest_likely(tables))
            yield from (self._mixed(table[fewest:], landed_first) for table in tables)

    def _one_by_one(self, vectors: Floats) -> Floats:
        """Lands one attack die at a time, for 10th edition wounds whose order matters."""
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
                total = self._roll(total, self.dice)
        if self.rolled:
            total = self._in_any_order(total)
        if not self.waiting:
            for pool in self.pools[self.landing :]:
                total = pool.gather(total)
        return _behind(total, len(self.waiting), vectors.ndim - 2)

    def _in_any_order(self, vectors: Floats) -> Floats:
        """Dice that were rolled together stand for attacks made one by one, so each order of them is as likely."""
        after: dict[tuple[int, ...], Floats] = {(0,) * len(self.rolled): vectors}
        for left in range(sum(number for _, number in self.rolled), 0, -1):
            before, after = after, {}
            for had, so_far in before.items():
                for kind, (dice, number) in enumerate(self.rolled):
                    if had[kind] < number:
                        now = (*had[:kind], had[kind] + 1, *had[kind + 1 :])
                        after[now] = after.get(now, 0) + self._roll(so_far, dice) * ((number - had[kind]) / left)
        return next(iter(after.values()))

    def _roll(self, vectors: Floats, dice: list[Die]) -> Floats:
        rolled = np.zeros(vectors.shape)
        waits = range(self.landing, len(self.pools))
        for before, die in enumerate(dice):
            landed: dict[tuple[int, ...], Floats] = {(): vectors[..., before, :]}
            for (after, joined), chance in die.outcomes.items():
                now = tuple(pool for pool in joined if pool < self.landing)
                for done in range(1, len(now) + 1):
                    if now[:done] not in landed:
                        landed[now[:done]] = self.pools[now[done - 1]].transitions[0](landed[now[: done - 1]])
                shifts = [joined.count(pool) for pool in waits]
                source = landed[now][tuple(slice(-shift or None) for shift in shifts)]
                rolled[tuple(slice(shift, None) for shift in shifts)][..., after, :] += source * chance

        return rolled


def _behind(vectors: Floats, new: int, old: int) -> Floats:
    """Moves the first `new` axes behind the `old` that follow them."""
    return np.moveaxis(vectors, range(new), range(old, old + new)) if new and old else vectors
