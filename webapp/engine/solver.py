"""The engine's one entry point: an activation and a spread of starting states in, an outcome out."""

import numpy as np

from webapp.engine import search, sequence
from webapp.engine.attack_groups import Batches, Lot, Lots, hunch
from webapp.engine.attacks import Activation, Volley
from webapp.engine.batch import Batch
from webapp.engine.edition import Edition
from webapp.engine.layout import Arena, note_spares
from webapp.engine.limits import LOOP, MAX_CELLS, MAX_PREPARING, MAX_WORK, SEARCH_WORK, Meter, TooCostly
from webapp.engine.outcome import Outcome
from webapp.engine.search import Order, Score
from webapp.engine.target import Floats, Space, Spread, State, Target

_MATRIX_WIDTH = 100
_WORTH_NOTES = 1_000_000


class Solver:
    """Keeps what it has worked out, so that activations which differ a little share the rest. Use one per request."""

    def __init__(self, edition: Edition, meter: Meter) -> None:
        self.edition, self.meter = edition, meter
        self._spaces: dict[tuple[object, ...], Space] = {}
        self._arenas: dict[tuple[object, ...], tuple[Arena, Batches]] = {}

    def solve(
        self,
        target: Target,
        activation: Activation,
        start: Spread | None = None,
        working: bool = True,
        share: float = 1,
    ) -> Outcome:
        """Raises TooCostly before the heavy work begins. The outcome's chances sum to those of `start`.

        `share` is the part of the limit on work that this call may use.
        """
        start = start or {target.unhurt: 1.0}
        if not activation.volleys:
            return Outcome(target, start)
        return self._run(target, activation, start, share).outcome(working)

    def price(self, target: Target, activation: Activation, start: Spread) -> float:
        """The least work that `solve` would do, without doing it. Raises TooCostly where `solve` would."""
        return self._run(target, activation, start, 1).plainest() if activation.choices else 0

    def _run(self, target: Target, activation: Activation, start: Spread, share: float) -> "_Run":
        return _Run(Lots(*self._arena(target, tuple(start), activation.volleys), activation), start, share)

    def _arena(self, target: Target, starts: tuple[State, ...], volleys: list[Volley]) -> tuple[Arena, Batches]:
        early: set[str] = set()
        late: set[str] = set()
        precision = False
        for volley in volleys:
            for way in volley.ways:
                for attack in way:
                    precision |= note_spares(self.edition, attack, volley.attacks, early, late)
        space = self._space(target, starts, precision)
        rolled, landed = tuple(sorted(early)), tuple(sorted(late))
        if (space, (), landed) not in self._arenas:
            self._arenas[space, (), landed] = Arena(self.edition, space, (), landed, self.meter), {}
        if (space, rolled, landed) not in self._arenas:
            self._arenas[space, rolled, landed] = self._arenas[space, (), landed][0].with_early(rolled), {}
        return self._arenas[space, rolled, landed]

    def _space(self, target: Target, starts: tuple[State, ...], precision: bool) -> Space:
        """Starts that lead to the same states share a space, and so all that is built on it."""
        if (place := (target.groups, starts, precision)) not in self._spaces:
            space = Space(target, starts, precision)
            self.meter.spend(LOOP * space.size * (20 + 4 * len(target.groups)))
            self._spaces[place] = self._spaces.setdefault((target.groups, tuple(space.states), precision), space)
        return self._spaces[place]


class _Run:
    def __init__(self, lots: Lots, start: Spread, share: float) -> None:
        self._most = MAX_WORK * share
        self.lots, self.arena, self.start = lots, lots.arena, lots.arena.vector(start)
        self.spent, self.exhaustive = 0.0, True
        self._charged: set[int] = set()
        self._limit = float("inf")
        self._reserve = 0.0
        """The search stops while there is still enough on the meter to finish."""
        self._orders: dict[Order, Order] = {}
        self._working = False
        self._ran: dict[tuple[Batch, ...], tuple[Floats, list[Floats]]] = {}
        """The ends and notes of orders that were tried, so that the best is not run again."""

    def _take_on(self, work: float) -> None:
        self.arena.meter.charge(work)
        self.spent += work

    def _afford(self, batches: list[Batch], first: bool = True) -> float:
        work, cells = sequence.cost(self.arena, batches, self.start if first else None)
        if work > self._most or cells > MAX_CELLS:
            raise TooCostly("it rolls too many dice against so many wounds")
        return work

    def _score(self, picks: Order) -> Score | None:
        """The best score of these picks, or None if the search cannot afford them."""
        meter = self.arena.meter
        if self._orders and (self.spent > self._limit or meter.left < self._reserve):
            return None
        lots = self.lots.of(picks)
        try:
            score, order, exhaustive = self._ordered(lots)
        except TooCostly:
            if not self._orders:
                raise
            return None
        self._orders[picks] = order
        self._reserve = MAX_PREPARING / 2
        self.exhaustive &= exhaustive
        self._limit = min(self._limit, self.spent + SEARCH_WORK)
        return score

    def _ordered(self, lots: list[Lot]) -> tuple[Score, Order, bool]:
        batches = self.lots.batches(lots)
        work = self._afford(batches)
        free = self.lots.order_is_free(lots)
        width = self.start.size
        if free and width <= _MATRIX_WIDTH and not any(map(self.lots.waits, lots)):
            fresh = [batch for batch in batches if id(batch) not in self._charged]
            costs = [batch.cost(width) for batch in fresh]
            cheap = all(more < SEARCH_WORK and cells < MAX_CELLS for more, cells in costs)
            if cheap and self.spent + sum(more for more, _ in costs) < self._most / 2:
                self._charged.update(map(id, fresh))
                self._take_on(sum(more for more, _ in costs) / 4)
                return self.lots.by_matrices(self.start, lots, np.array([batch.matrix for batch in batches]))

        def score(order: Order) -> Score:
            try:
                ordered = self.lots.batches([lots[place] for place in order])
                more = self._afford(ordered)
            except TooCostly:
                more = self._most
            # The best order may be run once more, for its working.
            if self.spent + 2 * more > self._most:
                self.exhaustive = False
                return Score(-1, -1)
            self._take_on(more)
            notes: list[Floats] | None = [] if self._working and more > _WORTH_NOTES else None
            vectors = sequence.run(self.arena, self.start, ordered, notes)
            if notes or not self._working:
                self._ran[tuple(ordered)] = vectors, notes or []
            read = self.arena.read(vectors)
            return Score(float(read[0]), float(read[2]))

        if not free:
            return score(listed := tuple(range(len(lots)))), listed, True
        return search.best_order(len(lots), score, hunch(lots), max(2, min(24, int(SEARCH_WORK / 2 / work))))

    def plainest(self) -> float:
        """The work of the first of every choice, in the listed order."""
        return self._afford(self.lots.batches(self.lots.of(self.lots.first)))

    def outcome(self, working: bool) -> Outcome:
        lots, self._working = self.lots.of(self.lots.first), working
        open_choices = self.lots.open_choices
        if open_choices and 3 * self.plainest() > self._most:
            self.exhaustive = False
        elif open_choices:
            picks, exhaustive = search.best_picks(self.lots.sizes, self._score)
            self.exhaustive &= exhaustive
            lots = [self.lots.of(picks)[place] for place in self._orders[picks]]
        sequences = [self.lots.batches(lots), *([self.lots.batch(lot)] for lot in self.lots.after)]
        steps = [(batches, self._afford(batches, not number)) for number, batches in enumerate(sequences)]
        notes: list[Floats] | None = [] if working else None
        vectors = self.start
        if ran := self._ran.get(tuple(sequences[0])):
            vectors, notes = ran[0], ran[1] if working else None
            self.spent += steps.pop(0)[1]  # So that a search's bounds are the same, whatever it has kept.
        self._take_on(sum(work for _, work in steps))
        for batches, _ in steps:
            vectors = sequence.run(self.arena, vectors, batches, notes)
        return self.lots.outcome(self.start, vectors, lots, notes or [], self.exhaustive)
