"""An activation's volleys gathered into batches, for each way of making its choices. No start changes them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from webapp.engine import rolls, search
from webapp.engine.attacks import Activation, Attack, Volley
from webapp.engine.batch import Batch
from webapp.engine.counts import Lines
from webapp.engine.dice import mean
from webapp.engine.layout import Arena, strikes
from webapp.engine.outcome import Outcome, Stages, Working
from webapp.engine.search import Order, Score
from webapp.engine.target import Floats, Ints

_NOISE = 1e-15

Batches = dict[tuple[object, ...], Batch]


class Lot(NamedTuple):
    """The volleys of one batch, each with its way of rolling."""

    attacks: tuple[Attack, ...]
    members: list[tuple[Volley, int]]

    @property
    def lines(self) -> Lines:
        return tuple((volley.copies, volley.attacks) for volley, _ in self.members)


class Lots:
    """`known` are the arena's batches so far. Picks are one number below each of `sizes`."""

    def __init__(self, arena: Arena, known: Batches, activation: Activation) -> None:
        self.arena, self.known, self.activation = arena, known, activation
        self._met: Batches = {}
        self._of: dict[Order, list[Lot]] = {}
        volleys = (volley for choice in activation.choices for option in choice for volley in option)
        # Volleys that can be rolled in the same ways are one batch, so they are decided together.
        self._styles = list(dict.fromkeys(volley.ways for volley in volleys if len(volley.ways) > 1))
        self.sizes = [*map(len, activation.choices), *map(len, self._styles)]
        self.first: Order = (0,) * len(self.sizes)
        self.after = [Lot(volley.ways[0], [(volley, 0)]) for volley in activation.after]
        # Against one model the order of events cannot matter, unless something is spent on the first of them.
        self._timeless = arena.space.target.models == 1 and arena.rows == arena.blocks == 1

    def of(self, picks: Order) -> list[Lot]:
        if picks not in self._of:
            self._of[picks] = self._gathered(picks)
        return self._of[picks]

    def _gathered(self, picks: Order) -> list[Lot]:
        choices = self.activation.choices
        chosen = sorted((v for choice, pick in zip(choices, picks, strict=False) for v in choice[pick]), key=_position)
        lots: list[Lot] = []
        for volley in chosen:
            way = picks[len(choices) + self._styles.index(volley.ways)] if len(volley.ways) > 1 else 0
            attacks = volley.ways[way]
            merging = lots if self.arena.edition.batches else lots[-1:]
            lot = next((lot for lot in merging if lot.attacks == attacks), None)
            if lot is None:
                lots.append(lot := Lot(attacks, []))
            lot.members.append((volley, way))
        return lots

    def order_is_free(self, lots: list[Lot]) -> bool:
        return self.activation.best_order and len(lots) > 1 and not self._timeless

    @cached_property
    def open_choices(self) -> bool:
        return max(self.sizes, default=1) > 1 or self.order_is_free(self.of(self.first))

    @cached_property
    def _cases(self) -> Ints | None:
        cases = dict(self.activation.cases)
        return np.array([cases.get(living, 0) for living in self.arena.space.living]) if cases else None

    def batch(self, lot: Lot, defer: bool = False) -> Batch:
        # Hashing an attack is slow, so a lot met before is known by its volleys' identities.
        met = defer, *[(id(volley), way) for volley, way in lot.members]
        batch = self._met.get(met)
        if batch is None:
            lines = lot.lines
            key = lot.attacks, lines, self.activation.cases, defer
            batch = self.known.get(key)
            if batch is None:
                batch = self.known[key] = Batch(self.arena, lot.attacks, lines, self._cases, defer)
            self._met[met] = batch
        return batch

    def waits(self, lot: Lot) -> bool:
        if self.arena.edition.batches or self._timeless:
            return False
        return any(not strike.saves for strike in strikes(lot.attacks[0]))

    def batches(self, lots: list[Lot]) -> list[Batch]:
        if self.arena.edition.batches or len(lots) == 1:
            return list(map(self.batch, lots))
        waits = [self.waits(lot) for lot in lots]
        if not any(waits[:-1]):
            waits = [False] * len(lots)
        return list(map(self.batch, lots, waits))

    @cached_property
    def readings(self) -> Floats:
        """Turns a vector into a score."""
        return np.concatenate([self.arena.readings[:, (0, 2)]] * self.arena.rows)

    def by_matrices(self, start: Floats, lots: list[Lot], matrices: Floats) -> tuple[Score, Order, bool]:
        """The best order, and whether all were tried."""
        start = start.ravel()
        if len(lots) <= search.MAX_ORDERED:
            return *search.best_of_all_orders(start, matrices, self.readings), True
        score = search.scorer(start, matrices, self.readings)
        return search.best_order(len(lots), score, hunch(lots), 4 * len(lots))

    def outcome(self, start: Floats, end: Floats, lots: list[Lot], notes: list[Floats], exhaustive: bool) -> Outcome:
        """`lots` are in the order resolved, without those that come after. There is a note for each, or none."""
        space, chances = self.arena.space, self.arena.by_state(end).tolist()
        states = {state: chance for state, chance in zip(space.states, chances, strict=True) if chance > _NOISE}
        # Rounding over thousands of dice can leave a little more than there was, and so a chance above 1.
        if 1e-14 < (grown := sum(states.values()) / float(start.sum())) - 1 < 1e-10:
            states = {state: chance / grown for state, chance in states.items()}
        rows = [row for lot, note in zip([*lots, *self.after], notes, strict=False) for row in _working(lot, note)]
        return Outcome(space.target, states, float(end[..., -1].sum()), tuple(rows), exhaustive)


def _position(volley: Volley) -> int:
    return volley.position


def hunch(lots: list[Lot]) -> Order:
    """The heaviest blows first, while no model is half dead."""

    def damage(place: int) -> float:
        strike = next(iter(strikes(lots[place].attacks[0])), None)
        return -mean(rolls.outcome(strike.harms[0].damage)) if strike else 0

    return tuple(sorted(range(len(lots)), key=damage))


def _working(lot: Lot, note: Floats) -> list[Working]:
    """Shares a batch's means among its volleys, by their dice."""
    *means, wounds, slain, _, through, wasted, case = note.tolist()
    dice = [volley.copies * mean(rolls.outcome(volley.attacks)) for volley, _ in lot.members]
    total = sum(dice) or 1
    return [
        Working(volley, way, int(case), Stages(*(v * share / total for v in (*means, wounds, slain, through, wasted))))
        for (volley, way), share in zip(lot.members, dice, strict=True)
    ]
