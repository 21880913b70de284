"""The engine's one entry point: an activation and a spread of starting states in, an outcome out."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from webapp.engine import rolls, search, sequence
from webapp.engine.arena import Arena, note_spares, strikes
from webapp.engine.attacks import Activation, Attack, Volley
from webapp.engine.batch import Batch
from webapp.engine.cost import LOOP, MAX_CELLS, MAX_PREPARING, MAX_WORK, SEARCH_WORK, TIMED_WORK, Meter, TooCostly
from webapp.engine.counts import Lines
from webapp.engine.dice import mean
from webapp.engine.edition import Edition
from webapp.engine.outcome import Outcome, Stages, Working
from webapp.engine.search import Order, Score
from webapp.engine.target import Floats, Space, Spread, State, Target

_MATRIX_WIDTH = 100
_NOISE = 1e-15
_WORTH_NOTES = 1_000_000

_Batches = dict[tuple[object, ...], Batch]


class Solver:
    """Keeps what it has worked out, so that activations which differ a little share the rest. Use one per request."""

    def __init__(self, edition: Edition) -> None:
        self.edition = edition
        self.work = 0.0
        """All the work taken on so far, in the units of `cost`."""
        self.meter = Meter()
        self._spaces: dict[tuple[object, ...], Space] = {}
        self._arenas: dict[tuple[object, ...], tuple[Arena, _Batches]] = {}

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
        volleys = [volley for choice in activation.choices for option in choice for volley in option]
        if not volleys and not activation.after:
            return Outcome(target, start)
        arena, batches = self._arena(target, tuple(start), [*volleys, *activation.after])
        run = _Run(arena, batches, activation, arena.vector(start), share)
        outcome = run.outcome(working)
        self.work += run.spent
        return outcome

    def check(self, target: Target, activation: Activation, start: Spread, share: float) -> float:
        """Raises TooCostly where `solve` would. Gives the least of the heavy work, and does none of it."""
        volleys = [volley for choice in activation.choices for option in choice for volley in option]
        if not volleys:
            return 0
        arena, batches = self._arena(target, tuple(start), [*volleys, *activation.after])
        return _Run(arena, batches, activation, arena.vector(start), share).plainest()

    def _arena(self, target: Target, starts: tuple[State, ...], volleys: list[Volley]) -> tuple[Arena, _Batches]:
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


class _Lot(NamedTuple):
    """The volleys of one batch, each with its way of rolling."""

    attacks: tuple[Attack, ...]
    members: list[tuple[Volley, int]]

    @property
    def lines(self) -> Lines:
        return tuple((volley.copies, volley.attacks) for volley, _ in self.members)


class _Run:
    def __init__(self, arena: Arena, known: _Batches, activation: Activation, start: Floats, share: float) -> None:
        self._most = MAX_WORK * share
        self.arena, self.known, self.activation, self.start = arena, known, activation, start
        self.spent, self.exhaustive = 0.0, True
        self._charged: set[int] = set()
        self._met: _Batches = {}
        self._limit = float("inf")
        self._reserve = 0.0
        """The search stops while there is still enough on the meter to finish."""
        self._orders: dict[Order, Order] = {}
        self._lots_of: dict[Order, list[_Lot]] = {}
        self._working = self._scored = False
        self._ran: dict[tuple[Batch, ...], tuple[Floats, list[Floats]]] = {}
        """The ends and notes of orders that were tried, so that the best is not run again."""
        volleys = (volley for choice in activation.choices for option in choice for volley in option)
        # Volleys that can be rolled in the same ways are one batch, so they are decided together.
        self._styles = list(dict.fromkeys(volley.ways for volley in volleys if len(volley.ways) > 1))
        cases = dict(activation.cases)
        self._cases = np.array([cases.get(living, 0) for living in arena.space.living]) if cases else None
        # Against one model the order of events cannot matter, unless something is spent on the first of them.
        self._timeless = arena.space.target.models == 1 and arena.rows == arena.blocks == 1

    def _lots(self, picks: Order) -> list[_Lot]:
        if picks not in self._lots_of:
            self._lots_of[picks] = self._gathered(picks)
        return self._lots_of[picks]

    def _gathered(self, picks: Order) -> list[_Lot]:
        choices = self.activation.choices
        chosen = sorted((v for choice, pick in zip(choices, picks, strict=False) for v in choice[pick]), key=_position)
        lots: list[_Lot] = []
        for volley in chosen:
            way = picks[len(choices) + self._styles.index(volley.ways)] if len(volley.ways) > 1 else 0
            attacks = volley.ways[way]
            merging = lots if self.arena.edition.batches else lots[-1:]
            lot = next((lot for lot in merging if lot.attacks == attacks), None)
            if lot is None:
                lots.append(lot := _Lot(attacks, []))
            lot.members.append((volley, way))
        return lots

    def _batch(self, lot: _Lot, defer: bool = False) -> Batch:
        # Hashing an attack is slow, so a lot met before in this run is known by its volleys' identities.
        met = defer, *((id(volley), way) for volley, way in lot.members)
        batch = self._met.get(met)
        if batch is None:
            lines = lot.lines
            key = lot.attacks, lines, self.activation.cases, defer
            batch = self.known.get(key)
            if batch is None:
                batch = self.known[key] = Batch(self.arena, lot.attacks, lines, self._cases, defer)
            self._met[met] = batch
        return batch

    def _waits(self, lot: _Lot) -> bool:
        if self.arena.edition.batches or self._timeless:
            return False
        return any(not strike.saves for strike in strikes(lot.attacks[0]))

    def _batches(self, lots: list[_Lot]) -> list[Batch]:
        if self.arena.edition.batches or len(lots) == 1:
            return list(map(self._batch, lots))
        waits = [self._waits(lot) for lot in lots]
        if not any(waits[:-1]):
            waits = [False] * len(lots)
        return list(map(self._batch, lots, waits))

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

    @cached_property
    def _readings(self) -> Floats:
        return np.concatenate([self.arena.readings[:, (0, 2)]] * self.arena.rows)

    def _score(self, picks: Order) -> Score | None:
        """The best score of these picks, or None if the search cannot afford them."""
        meter = self.arena.meter
        if self._orders and (self.spent > self._limit or meter.left < self._reserve or meter.hurries()):
            return None
        lots = self._lots(picks)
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

    def _ordered(self, lots: list[_Lot]) -> tuple[Score, Order, bool]:
        batches = self._batches(lots)
        work = self._afford(batches)
        free = self.activation.best_order and len(lots) > 1 and not self._timeless
        width = self.start.size
        if free and width <= _MATRIX_WIDTH and not any(map(self._waits, lots)):
            fresh = [batch for batch in batches if id(batch) not in self._charged]
            costs = [batch.cost(width) for batch in fresh]
            cheap = all(more < SEARCH_WORK and cells < MAX_CELLS for more, cells in costs)
            if cheap and self.spent + sum(more for more, _ in costs) < self._most / 2:
                self._charged.update(map(id, fresh))
                self._take_on(sum(more for more, _ in costs) / 4)
                return self._by_matrices(lots, np.array([batch.matrix for batch in batches]))

        def score(order: Order) -> Score:
            try:
                ordered = self._batches([lots[place] for place in order])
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
        return search.best_order(len(lots), score, _hunch(lots), max(2, min(24, int(SEARCH_WORK / 2 / work))))

    def _by_matrices(self, lots: list[_Lot], matrices: Floats) -> tuple[Score, Order, bool]:
        start = self.start.ravel()
        if len(lots) <= search.MAX_ORDERED:
            return *search.best_of_all_orders(start, matrices, self._readings), True
        score = search.scorer(start, matrices, self._readings)
        return search.best_order(len(lots), score, _hunch(lots), 4 * len(lots))

    def plainest(self) -> float:
        """The work of the first of every choice, in the listed order."""
        return self._afford(self._batches(self._lots((0,) * (len(self.activation.choices) + len(self._styles)))))

    def outcome(self, working: bool) -> Outcome:
        arena, activation, self._working = self.arena, self.activation, working
        sizes = [*map(len, activation.choices), *map(len, self._styles)]
        picks = (0,) * len(sizes)
        lots = self._lots(picks)
        open_choices = max(sizes, default=1) > 1 or (activation.best_order and len(lots) > 1 and not self._timeless)
        if open_choices and (3 * self.plainest() > self._most or arena.meter.hurries()):
            self.exhaustive = False
        elif open_choices:
            picks, exhaustive = search.best_picks(sizes, self._score)
            self.exhaustive &= exhaustive
            lots = self._lots(picks)
            lots = [lots[place] for place in self._orders[picks]]
        after = [_Lot(volley.ways[0], [(volley, 0)]) for volley in activation.after]
        sequences = [self._batches(lots), *([self._batch(lot)] for lot in after)]
        steps = [(batches, self._afford(batches, not number)) for number, batches in enumerate(sequences)]
        notes: list[Floats] | None = [] if working else None
        vectors = self.start
        if ran := self._ran.get(tuple(sequences[0])):
            vectors, notes = ran[0], ran[1] if working else None
            self.spent += steps.pop(0)[1]  # So that a search's bounds are the same, whatever it has kept.
        self._take_on(sum(work for _, work in steps))
        for batches, work in steps:
            vectors = self._land(vectors, batches, notes, work)
        chances = arena.by_state(vectors).tolist()
        states = {state: chance for state, chance in zip(arena.space.states, chances, strict=True) if chance > _NOISE}
        # Rounding over thousands of dice can leave a little more than there was, and so a chance above 1.
        if 1e-14 < (grown := sum(states.values()) / float(self.start.sum())) - 1 < 1e-10:
            states = {state: chance / grown for state, chance in states.items()}
        rows = [row for lot, note in zip([*lots, *after], notes or (), strict=False) for row in _working(lot, note)]
        return Outcome(arena.space.target, states, float(vectors[..., -1].sum()), tuple(rows), self.exhaustive)


def _position(volley: Volley) -> int:
    return volley.position


def _hunch(lots: list[_Lot]) -> Order:
    """The heaviest blows first, while no model is half dead."""

    def damage(place: int) -> float:
        strike = next(iter(strikes(lots[place].attacks[0])), None)
        return -mean(rolls.outcome(strike.harms[0].damage)) if strike else 0

    return tuple(sorted(range(len(lots)), key=damage))


def _working(lot: _Lot, note: Floats) -> list[Working]:
    """Shares a batch's means among its volleys, by their dice."""
    *means, wounds, slain, _, through, wasted, case = note.tolist()
    dice = [volley.copies * mean(rolls.outcome(volley.attacks)) for volley, _ in lot.members]
    total = sum(dice) or 1
    return [
        Working(volley, way, int(case), Stages(*(v * share / total for v in (*means, wounds, slain, through, wasted))))
        for (volley, way), share in zip(lot.members, dice, strict=True)
    ]
