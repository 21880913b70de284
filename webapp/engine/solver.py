"""The engine's one entry point: an activation and a distribution of starting states in, an outcome out."""

import numpy as np

from webapp.engine import search, sequence
from webapp.engine.attack_groups import AttackGroup, AttackGroups, Batches, heaviest_first
from webapp.engine.attacks import Activation, WeaponAttacks
from webapp.engine.batch import Batch
from webapp.engine.edition import Edition
from webapp.engine.layout import VectorLayout, collect_once_only
from webapp.engine.limits import CHOICE_WORK, LOOP, MAX_CELLS, MAX_PREPARING, MAX_WORK, ORDER_WORK, Meter, TooCostly
from webapp.engine.outcome import Outcome
from webapp.engine.search import Order, Score
from webapp.engine.target import Floats, State, StateDistribution, StateSpace, Target

_MATRIX_WIDTH = 100
_WORTH_NOTES = 1_000_000


class Solver:
    """Keeps what it has worked out, so that activations which differ a little share the rest. Use one per request."""

    def __init__(self, edition: Edition, meter: Meter) -> None:
        self.edition, self.meter = edition, meter
        self._spaces: dict[tuple[object, ...], StateSpace] = {}
        self._layouts: dict[tuple[object, ...], tuple[VectorLayout, Batches]] = {}

    def solve(
        self,
        target: Target,
        activation: Activation,
        start: StateDistribution | None = None,
        working: bool = True,
        share: float = 1,
    ) -> Outcome:
        """Raises TooCostly before the heavy work begins. The outcome's chances sum to those of `start`.

        `share` is the part of the limit on work that this call may use.
        """
        start = start or {target.unhurt: 1.0}
        if not activation.weapons:
            return Outcome(target, start)
        return self._run(target, activation, start, share).outcome(working)

    def price(self, target: Target, activation: Activation, start: StateDistribution) -> float:
        """The least work that `solve` would do, without doing it. Raises TooCostly where `solve` would."""
        return self._run(target, activation, start, 1).least_work() if activation.choices else 0

    def _run(self, target: Target, activation: Activation, start: StateDistribution, share: float) -> "_Run":
        return _Run(AttackGroups(*self._layout(target, tuple(start), activation.weapons), activation), start, share)

    def _layout(
        self, target: Target, starts: tuple[State, ...], weapons: list[WeaponAttacks]
    ) -> tuple[VectorLayout, Batches]:
        early: set[str] = set()
        late: set[str] = set()
        precision = False
        for weapon in weapons:
            for way in weapon.ways:
                for attack in way:
                    precision |= collect_once_only(self.edition, attack, weapon.attacks, early, late)
        space = self._space(target, starts, precision)
        rolled, landed = tuple(sorted(early)), tuple(sorted(late))
        if (space, (), landed) not in self._layouts:
            self._layouts[space, (), landed] = VectorLayout(self.edition, space, (), landed, self.meter), {}
        if (space, rolled, landed) not in self._layouts:
            self._layouts[space, rolled, landed] = self._layouts[space, (), landed][0].with_early(rolled), {}
        return self._layouts[space, rolled, landed]

    def _space(self, target: Target, starts: tuple[State, ...], precision: bool) -> StateSpace:
        """Starts that lead to the same states share one `StateSpace`, and so all that is built on it."""
        if (place := (target.groups, starts, precision)) not in self._spaces:
            space = StateSpace(target, starts, precision)
            self.meter.charge_preparing(LOOP * space.size * (20 + 4 * len(target.groups)))
            self._spaces[place] = self._spaces.setdefault((target.groups, tuple(space.states), precision), space)
        return self._spaces[place]


class _Run:
    """One activation from one start: searches for the best weapons and order, and then lands the attacks."""

    def __init__(self, groups: AttackGroups, start: StateDistribution, share: float) -> None:
        self._max_work = MAX_WORK * share
        self.groups, self.layout = groups, groups.layout
        self.start = groups.layout.vector(start, groups.activation.used)
        self.spent, self.exhaustive = 0.0, True
        self._charged: set[int] = set()
        self._limit = float("inf")
        self._reserve = 0.0
        """The search stops while this much preparing is still allowed, so that the best choice can be finished."""
        self._orders: dict[Order, Order] = {}
        self._working = False
        self._ran: dict[tuple[Batch, ...], tuple[Floats, list[Floats]]] = {}
        """The end vectors and notes of orders that were tried, so that the best is not run again."""

    def _charge(self, work: float) -> None:
        self.layout.meter.charge(work)
        self.spent += work

    def _checked_work(self, batches: list[Batch], first: bool = True) -> float:
        work, cells = sequence.cost(self.layout, batches, self.start if first else None)
        if work > self._max_work or cells > MAX_CELLS:
            raise TooCostly("it rolls too many dice against so many wounds")
        return work

    def _score(self, picks: Order) -> Score | None:
        """The best score of these picks, or None if the search cannot afford them."""
        meter = self.layout.meter
        if self._orders and (self.spent > self._limit or meter.preparing_left < self._reserve):
            return None
        groups = self.groups.of(picks)
        try:
            score, order, exhaustive = self._ordered(groups)
        except TooCostly:
            if not self._orders:
                raise
            return None
        self._orders[picks] = order
        self._reserve = MAX_PREPARING / 2
        self.exhaustive &= exhaustive
        self._limit = min(self._limit, self.spent + CHOICE_WORK)
        return score

    def _ordered(self, groups: list[AttackGroup]) -> tuple[Score, Order, bool]:
        batches = self.groups.batches(groups)
        work = self._checked_work(batches)
        free = self.groups.order_is_free(groups)
        width = self.start.size
        if free and width <= _MATRIX_WIDTH and not any(map(self.groups.waits, groups)):
            fresh = [batch for batch in batches if id(batch) not in self._charged]
            costs = [batch.cost(width) for batch in fresh]
            cheap = all(more < ORDER_WORK and cells < MAX_CELLS for more, cells in costs)
            if cheap and self.spent + sum(more for more, _ in costs) < self._max_work / 2:
                self._charged.update(map(id, fresh))
                self._charge(sum(more for more, _ in costs) / 4)
                return self.groups.by_matrices(self.start, groups, np.array([batch.matrix for batch in batches]))

        def score(order: Order) -> Score:
            try:
                ordered = self.groups.batches([groups[place] for place in order])
                more = self._checked_work(ordered)
            except TooCostly:
                more = self._max_work
            # The best order may be run once more, for its working.
            if self.spent + 2 * more > self._max_work:
                self.exhaustive = False
                return Score(-1, -1)
            self._charge(more)
            notes: list[Floats] | None = [] if self._working and more > _WORTH_NOTES else None
            vectors = sequence.run(self.layout, self.start, ordered, notes)
            if notes or not self._working:
                self._ran[tuple(ordered)] = vectors, notes or []
            read = self.layout.read(vectors)
            return Score(float(read[0]), float(read[2]))

        if not free:
            return score(listed := tuple(range(len(groups)))), listed, True
        return search.best_order(
            len(groups), score, heaviest_first(groups), max(2, min(24, int(ORDER_WORK / 2 / work)))
        )

    def least_work(self) -> float:
        """The work of the first of every choice, in the listed order."""
        return self._checked_work(self.groups.batches(self.groups.of(self.groups.first)))

    def outcome(self, working: bool) -> Outcome:
        groups, self._working = self.groups.of(self.groups.first), working
        open_choices = self.groups.open_choices
        if open_choices and 3 * self.least_work() > self._max_work:
            self.exhaustive = False
        elif open_choices:
            picks, exhaustive = search.best_picks(self.groups.sizes, self._score)
            self.exhaustive &= exhaustive
            groups = [self.groups.of(picks)[place] for place in self._orders[picks]]
        sequences = [self.groups.batches(groups), *([self.groups.batch(group)] for group in self.groups.after)]
        steps = [(batches, self._checked_work(batches, not number)) for number, batches in enumerate(sequences)]
        notes: list[Floats] | None = [] if working else None
        vectors = self.start
        if ran := self._ran.get(tuple(sequences[0])):
            vectors, notes = ran[0], ran[1] if working else None
            self.spent += steps.pop(0)[1]  # So that a search's bounds are the same, whatever it has kept.
        self._charge(sum(work for _, work in steps))
        for batches, _ in steps:
            vectors = sequence.run(self.layout, vectors, batches, notes)
        return self.groups.outcome(self.start, vectors, groups, notes or [], self.exhaustive)
