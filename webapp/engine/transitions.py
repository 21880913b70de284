"""One wound landing on the defender, as a linear map over its states."""

from collections.abc import Iterator
from functools import lru_cache, partial
from math import comb
from typing import NamedTuple

import numpy as np

from webapp.engine import rolls
from webapp.engine.attacks import NEVER, Damage, Roll, Use
from webapp.engine.dice import NOTHING, Odds, collect
from webapp.engine.limits import CALL, LOOP, MAX_CELLS, Meter, TooCostly
from webapp.engine.target import Floats, Ints, StateSpace

TALLIES = 2
"""Two last entries of every vector sum up, on average, the attacks that got through and the damage wasted."""

_DENSE = 130


class AllocatedWound(NamedTuple):
    """A wound allocated to one group: the chance that its save fails, or the roll itself if a once-only effect can
    change it.
    """

    fails: float
    dealt: Damage
    save: Roll | None = None


class Transition:
    """One wound as a linear map on the last axis of an array. See `VectorLayout` for that axis.

    A small one is a dense matrix, and a large one is kept as its diagonals.
    """

    def __init__(self, size: int, sources: Ints, ends: Ints, chances: Floats, tallies: Floats) -> None:
        self.size = size
        self._squares: list[Floats] = []
        self._table: Floats | None = None
        if size <= _DENSE:
            matrix = np.asarray(np.bincount(sources * size + ends, chances, size * size), float).reshape(size, size)
            matrix[:-TALLIES, -TALLIES:] = tallies
            matrix[-1, -1] = matrix[-2, -2] = 1
            self._squares.append(matrix)
            self.work = size * size // 16 + size
            self.calls = 0.15
            return
        self._tallies = tallies
        shifts = ends - sources
        self._bands = [
            (shift, np.bincount(sources[shifts == shift], chances[shifts == shift], size - shift))
            for shift in sorted(set(shifts[chances > 0].tolist()))
        ]
        self.work = size * (2 * len(self._bands) + 3)
        self.calls = len(self._bands) + 3

    @property
    def is_dense(self) -> bool:
        return bool(self._squares)

    def __call__(self, vectors: Floats) -> Floats:
        if self._squares:
            return _product(vectors, self._squares[0])
        moved = np.zeros(vectors.shape)
        for shift, chances in self._bands:
            moved[..., shift:] += vectors[..., : self.size - shift] * chances
        moved[..., -TALLIES:] = vectors[..., -TALLIES:] + vectors[..., :-TALLIES] @ self._tallies
        return moved

    def work_for(self, times: int, vectors: int) -> float:
        work = times * (vectors * self.work + self.calls * CALL)
        # Products that outgrow the processor's cache take twice as long.
        return 2 * work if self._squares and work > 50_000_000 else work

    def _square(self, level: int) -> Floats:
        while len(self._squares) <= level:
            self._squares.append(self._squares[-1].dot(self._squares[-1]))
        return self._squares[level]

    def powers(self, vectors: Floats, count: int) -> Floats:
        """The vectors after 0 to `count` - 1 wounds, along a new first axis."""
        after = np.empty((count, *vectors.shape))
        after[0] = vectors
        if not self._squares:
            for done in range(1, count):
                after[done] = self(after[done - 1])
            return after
        rows, each = after.reshape(-1, self.size), vectors.size // self.size
        for level in range((count - 1).bit_length()):
            done = each << level
            np.dot(rows[: min(done, len(rows) - done)], self._square(level), out=rows[done : 2 * done])
        return after

    def table(self, count: int) -> Floats:
        """The matrices of 0 to `count` - 1 wounds. Kept, since many batches share a transition."""
        if count * self.size**2 > MAX_CELLS // 30:  # Thirty weapons' tables of this size would fill the memory.
            return self.powers(np.eye(self.size), count)
        if self._table is None or len(self._table) < count:
            self._table = self.powers(np.eye(self.size), count)
        return self._table[:count]

    def gather(self, vectors: Floats) -> Floats:
        """The sum over k of vectors[k] after k wounds, by Horner's rule. May overwrite `vectors`."""
        if not self._squares:
            total: Floats = vectors[-1]
            for earlier in vectors[-2::-1]:
                total = self(total) + earlier
            return total
        for level in reversed(range((len(vectors) - 1).bit_length())):
            half = 1 << level
            vectors[: len(vectors) - half] += _product(vectors[half:], self._square(level))
            vectors = vectors[:half]
        return vectors.reshape(vectors.shape[1:])


def _product(vectors: Floats, matrix: Floats) -> Floats:
    # One flat product: numpy would otherwise loop over the leading axes.
    product: Floats = np.dot(vectors.reshape(-1, len(matrix)), matrix)
    return product.reshape(vectors.shape)


@lru_cache(maxsize=512)
def after_feel_no_pain(damage: Odds, needs: int) -> Odds:
    """One roll for each point, before any is lost to overkill (24.12)."""
    if needs >= NEVER:
        return damage
    fails = (needs - 1) / 6
    return collect(
        (lost, chance * comb(points, lost) * fails**lost * (1 - fails) ** (points - lost))
        for points, chance in damage
        for lost in range(points + 1)
    )


def _wounds_taken(feel_no_pain: int, left: int, damage: Odds) -> float:
    return sum(min(points, left) * chance for points, chance in after_feel_no_pain(damage, feel_no_pain))


def _branches(
    wound: AllocatedWound, left: int, bits: rolls.Bits, spent: int
) -> Iterator[tuple[int, float, Odds | None]]:
    """(once-only effects used, chance, the damage or None if it was saved)."""
    dealt = wound.dealt
    early = rolls.unspent(dealt.blanks, bits, spent, Use.BLANK_ALLOCATED)
    if early:
        spent |= bits[early.key]
    saves = (
        rolls.results(wound.save, bits, spent) if wound.save else [(wound.fails, 0, spent), (1 - wound.fails, 1, spent)]
    )
    for chance, saved, used in saves:
        if not chance:
            continue
        if saved:
            yield used, chance, None
        elif blank := early or rolls.unspent(dealt.blanks, bits, used, Use.BLANK_FAILED):
            yield used | bits[blank.key], chance, dealt.blanked
        else:
            worth = partial(_wounds_taken, dealt.feel_no_pain, left)
            for last, damage in rolls.rolled(dealt.damage, worth, bits, used).items():
                yield last, chance, damage


def build_transition(
    space: StateSpace,
    bits: rolls.Bits,
    aim: int | None,
    allocated: tuple[AllocatedWound, ...],
    tallied: bool,
    meter: Meter,
) -> Transition:
    path, states = space.path(aim), space.size
    # A model's wounds left matter before the damage is rolled only to the choice of a re-roll.
    careful = any(wound.dealt.damage.reroll or wound.dealt.damage.once_only for wound in allocated)
    if careful:
        span = int(path.left.max()) + 1
        codes, kind = np.unique(path.group * span + path.left, return_inverse=True)
        kinds = [divmod(int(code), span) for code in codes]
    else:
        kind, kinds = path.group, [(group, 0) for group in range(len(allocated))]
    results = (odds for wound in allocated for odds in (*wound.dealt.damage.results, wound.dealt.blanked))
    points = range(max(odds[-1][0] for odds in results) + 1)
    blocks = 1 << len(bits)
    cells = 3 ** len(bits) * states * len(points)
    if cells > MAX_CELLS // 3:
        raise TooCostly("its damage can fall on the defender in too many ways")
    totals = max(len(wound.dealt.damage.results) for wound in allocated)
    weighing = totals * (60 + 8 * len(points)) * (1 + len(bits)) if careful else 12 + len(points)
    meter.charge_preparing(60 * cells + blocks * len(kinds) * weighing * LOOP + 30 * CALL)

    origins, reached, excess = space.damage_table(aim, len(points))

    tallies = np.zeros((blocks * states, TALLIES))
    sources, ends, chances = [], [], []
    for spent in range(blocks):
        tables: dict[int, Floats] = {}
        through = np.zeros(len(kinds))
        for number, (group, wounds) in enumerate(kinds):
            for used, chance, damage in _branches(allocated[group], wounds, bits, spent):
                if used not in tables:
                    tables[used] = np.zeros((len(kinds), len(points)))
                for lost, share in after_feel_no_pain(damage or NOTHING, allocated[group].dealt.feel_no_pain):
                    tables[used][number, lost] += chance * share
                if damage and tallied:
                    through[number] += chance * sum(share for _, share in damage)
        block = tallies[spent * states : (spent + 1) * states]
        block[:, 0] = through[kind]
        for used, table in tables.items():
            by_state = table[kind]
            block[:, 1] += np.vecdot(by_state, excess)
            sources.append(origins + spent * states if spent else origins)
            ends.append(reached + used * states if used else reached)
            chances.append(by_state.ravel())
    if len(sources) > 1:
        sources, ends, chances = [np.concatenate(sources)], [np.concatenate(ends)], [np.concatenate(chances)]
    transition = Transition(blocks * states + TALLIES, sources[0], ends[0], chances[0], tallies)
    meter.charge_preparing(transition.calls * (2 * cells + 8 * transition.size))
    return transition
