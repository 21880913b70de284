"""The engine's one entry point: an activation and a spread of starting states in, an outcome out."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from webapp.engine import search, sequence
from webapp.engine.arena import Arena, note_spares
from webapp.engine.attacks import Activation, Volley
from webapp.engine.batch import Batch
from webapp.engine.cost import LOOP, MAX_CELLS, MAX_PREPARING, MAX_WORK, SEARCH_WORK, TIMED_WORK, Meter, TooCostly
from webapp.engine.edition import Edition
from webapp.engine.lots import Batches, Lot, Lots, hunch
from webapp.engine.outcome import Outcome
from webapp.engine.reruns import Reruns
from webapp.engine.search import Order, Score
from webapp.engine.target import Floats, Space, Spread, State, Target

_MATRIX_WIDTH = 100
_WORTH_NOTES = 1_000_000


class Solver:
    """Keeps what it has worked out, so that activations which differ a little share the rest. Use one per request."""

    def __init__(self, edition: Edition) -> None:
        self.edition = edition
        self.work = 0.0
        """All the work taken on so far, in the units of `cost`."""
        self.meter = Meter()
        self._spaces: dict[tuple[object, ...], Space] = {}
        self._arenas: dict[tuple[object, ...], tuple[Arena, Batches]] = {}
        self.reruns: Reruns | None = None

    @contextmanager
    def rerunning(self, reruns: Reruns, starts: float) -> Iterator[None]:
        """For activations that will be solved from so many starts, this one included, the least hurt first.

        With 0 each is solved alone. A rerun can afford a longer search than that, and so find better choices.
        """
        self.reruns, reruns.starts = reruns if starts else None, starts
        try:
            yield
        finally:
            self.reruns = None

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
        if self.reruns and (rerun := self.reruns.find(target, activation, start)):
            before, outcome = self.meter.spent, rerun.outcome(start, working)
            self.work += self.meter.spent - before
            return outcome
        volleys = [volley for choice in activation.choices for option in choice for volley in option]
        if not volleys and not activation.after:
            return Outcome(target, start)
        run = _Run(Lots(*self._arena(target, tuple(start), [*volleys, *activation.after]), activation), start, share)
        outcome = run.outcome(working)
        self.work += run.spent
        if self.reruns:
            self.reruns.keep(run.lots, run.spent)
        return outcome

    def check(self, target: Target, activation: Activation, start: Spread, share: float) -> float:
        """Raises TooCostly where `solve` would. Gives the least of the heavy work, and does none of it."""
        if self.reruns and self.reruns.find(target, activation, start):
            return 0
        volleys = [volley for choice in activation.choices for option in choice for volley in option]
        if not volleys:
            return 0
        arena, batches = self._arena(target, tuple(start), [*volleys, *activation.after])
        return _Run(Lots(arena, batches, activation), start, share).plainest()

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
        self._working = self._scored = False
        self._ran: dict[tuple[Batch, ...], tuple[Floats, list[Floats]]] = {}
        """The ends and notes of orders that were tried, so that the best is not run again."""

    def _take_on(self, work: float) -> None:
        self.arena.meter.charge(work)
        self.spent += work

    def _afford(self, batches: list[Batch], first: bool = True) -> float:
        work, cells = sequence.cost(self.arena, batches, self.start if first else None)
        if (work > self._most and not self.arena.meter.lenient) or cells > MAX_CELLS:
            raise TooCostly(f"it needs more than the limit of {MAX_WORK:,} steps or {MAX_CELLS:,} numbers at once")
        return work

    def _land(self, vectors: Floats, batches: list[Batch], notes: list[Floats] | None, work: float) -> Floats:
        if work < TIMED_WORK:
            return sequence.run(self.arena, vectors, batches, notes)
        prices = [batch.cost(1)[0] for batch in batches]
        timed = self.arena.meter.landing(batches, [work * price / sum(prices) for price in prices])
        return sequence.run(self.arena, vectors, timed, notes)

    def _score(self, picks: Order) -> Score | None:
        """The best score of these picks, or None if the search cannot afford them."""
        meter = self.arena.meter
        if self._orders and (self.spent > self._limit or meter.left < self._reserve or meter.hurries()):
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
            if self.spent + 2 * more > self._most or (self._scored and self.arena.meter.hurries(more)):
                self.exhaustive = False
                return Score(-1, -1)
            self._take_on(more)
            notes: list[Floats] | None = [] if self._working and more > _WORTH_NOTES else None
            vectors, self._scored = self._land(self.start, ordered, notes, more), True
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
        if open_choices and (3 * self.plainest() > self._most or self.arena.meter.hurries()):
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
        for batches, work in steps:
            vectors = self._land(vectors, batches, notes, work)
        return self.lots.outcome(self.start, vectors, lots, notes or [], self.exhaustive)
