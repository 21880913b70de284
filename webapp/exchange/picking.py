"""The search for each player's best pick of a unit to fight (12.04), and for the use of Counter-offensive (15.12).

A player who picks knows which units are destroyed, but not how many wounds the others have lost.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from math import prod
from typing import NamedTuple, TypeVar

from webapp.engine.limits import LOOP, REQUEST_WORK, OverBudget
from webapp.exchange.combats import Branch, Combat, Losses, Melee, Pair, connected
from webapp.exchange.states import BOTH
from webapp.exchange.urgency import urgencies

_TIE = 1e-7
_T = TypeVar("_T")


class Position(NamedTuple):
    """A moment between two picks. Side 0 is the player whose turn it is."""

    combats: tuple[Combat, ...]
    picker: int
    """Whose pick it is, if they have a unit that may fight."""
    first_step: bool = True
    """Whether the Fights First step is still on."""
    may_interrupt: bool = False
    """Whether an enemy of the picker has just fought."""
    counters: tuple[bool, ...] = (False, False)
    """Who can still use Counter-offensive."""
    idle: tuple[int, ...] = (0, 0)
    """Each side's Fights First units with no enemy left, which must still be picked."""


class Pick(NamedTuple):
    """Without a combat nobody fights: the side picks an idle unit, or lets its chance to interrupt go."""

    side: int
    after: Position
    """But for the results of the attacks."""
    combat: Combat | None = None
    unit: int = -1
    target: int = -1
    counter: bool = False


@dataclass
class Figures:
    """The means from some position on, if both players pick as the search does."""

    losses: dict[int, Losses] = field(default_factory=lambda: defaultdict(Losses))
    fights: dict[int, float] = field(default_factory=lambda: defaultdict(float))
    """By unit, the chance that it attacks."""
    counters: dict[int, float] = field(default_factory=lambda: defaultdict(float))
    """By unit, the chance that it is given Counter-offensive."""

    def add(self, other: "Figures", chance: float) -> None:
        for unit, lost in other.losses.items():
            self.losses[unit] = self.losses[unit].plus(lost, chance)
        for mine, theirs in ((self.fights, other.fights), (self.counters, other.counters)):
            for unit, share in theirs.items():
                mine[unit] += chance * share


Result = tuple[float, Sequence[Branch], Position]
"""A chance, what has then happened, and the position that it leads to."""


def _with(pair: tuple[_T, ...], side: int, value: _T) -> tuple[_T, ...]:
    return (pair[0], value) if side else (value, pair[1])


class Search:
    """Minimax over the picks. It tries the most urgent attacks: `first_width` at the first pick, and `width` later."""

    def __init__(
        self, melee: Melee, first_width: int = 1, width: int = 1, limit: float = REQUEST_WORK, price: float = 0
    ) -> None:
        """`price` is what a use of Counter-offensive costs its player, in points."""
        self.price = price
        self.melee, self.first_width, self.width, self.limit = melee, first_width, width, limit
        self.exhaustive = True
        self.best: dict[Position, tuple[float, Pick]] = {}
        self._figures: dict[Position, Figures] = {}
        self._firsts: set[Position] = set()
        self._free = {unit: melee.can_be_targeted(unit, "fight") for unit in melee.side}

    def openings(self, pairs: Sequence[Pair], start: Position) -> list[Result]:
        """Each way in which the fights of those pairs can begin."""
        ways = product(*map(self.melee.begin, connected(pairs)))
        found: list[Result] = [(prod(each.chance for each in way), way, self._after(start, way)) for way in ways]
        self._firsts.add(max(found, key=lambda result: result[0])[2])
        return found

    def _after(self, position: Position, branches: Sequence[Branch]) -> Position:
        combats = sorted([*position.combats, *(b.combat for b in branches if b.combat)], key=lambda c: c.number)
        idle = list(position.idle)
        # They matter only where they decide who starts the other fights.
        if position.first_step and self.melee.edition.picks_run_on:
            for unit in (unit for branch in branches for unit in branch.idle):
                idle[self.melee.side[unit]] += 1
        return position._replace(combats=tuple(combats), idle=tuple(idle))

    def _rank(self, combat: Combat, unit: int, target: int) -> tuple[float, ...]:
        """The most urgent first, and of equals the hardest hitter."""
        if combat not in self.melee.urgencies:
            self.melee.urgencies[combat] = urgencies(self.melee, combat)
        urgency = self.melee.urgencies[combat][unit, target]
        return -round(urgency, 6), -round(self.melee.points_striking_first(unit, target), 6), unit, target

    def _attacks(
        self, width: int, after: Position, attacks: list[tuple[Combat, int, int]], counter: bool = False
    ) -> list[Pick]:
        if len(attacks) > 1:
            attacks = sorted(attacks, key=lambda attack: self._rank(*attack))
        self.exhaustive &= len(attacks) <= width
        picks = []
        for combat, unit, target in attacks[:width]:
            side, others = self.melee.side[unit], tuple(each for each in after.combats if each is not combat)
            counters = _with(after.counters, side, False) if counter else after.counters
            following = Position(others, 1 - side, after.first_step, after.first_step, counters, after.idle)
            picks.append(Pick(side, following, combat, unit, target, counter))
        return picks

    def picks(self, position: Position) -> list[Pick]:
        """The choices of the one player who decides next."""
        edition, picker = self.melee.edition, position.picker
        tried = partial(self._attacks, self.first_width if position in self._firsts else self.width)
        ready: tuple[list[tuple[Combat, int, int]], ...] = [], []
        for combat in position.combats:
            for unit, target in combat.attacks:
                ready[self.melee.side[unit]].append((combat, unit, target))
        first = [[a for a in ready[side] if a[0].status[a[1]].fights_first] for side in BOTH]
        in_step = [position.first_step and bool(first[side] or position.idle[side]) for side in BOTH]
        if any(in_step):
            side = picker if in_step[picker] else 1 - picker
            fewer = _with(position.idle, side, position.idle[side] - 1)
            idle = Pick(side, position._replace(picker=1 - side, may_interrupt=True, idle=fewer))
            allowed, usual = first[side], tried(position, first[side]) or [idle]
        else:
            afresh = position.first_step and not edition.picks_run_on
            side = int(not edition.active_player_fights_first) if afresh else picker
            side = side if ready[side] else 1 - side
            allowed, usual = ready[side], tried(Position(position.combats, side, False), ready[side])
        others = [a for a in ready[picker] if a not in allowed] if position.may_interrupt else []
        paid = [a for a in others if a[0].status[a[1]].fights_next]
        able = [a for a in others if a not in paid and self._free[a[1]] and not a[0].status[a[1]].shocked]
        interrupts = tried(position, paid) + tried(position, able * position.counters[picker], True)
        if interrupts and side != picker:
            usual = [Pick(picker, position._replace(may_interrupt=False))]
        return usual + interrupts

    def results(self, pick: Pick) -> list[Result]:
        if not pick.combat:
            return [(1.0, (), pick.after)]
        branches = self.melee.fight(pick.combat, pick.unit, pick.target)
        return [(branch.chance, (branch,), self._after(pick.after, (branch,))) for branch in branches]

    def mean(self, results: Sequence[Result]) -> float:
        """The points traded by the player whose turn it is, with the price of any Counter-offensive."""
        return sum(chance * (sum(b.traded for b in way) + self._value(after)) for chance, way, after in results)

    def value_of(self, pick: Pick) -> float:
        return self.mean(self.results(pick)) + self.price * pick.counter * (1 if pick.side else -1)

    def _value(self, position: Position) -> float:
        if not position.combats:
            return 0.0
        if position not in self.best:
            if self.melee.meter.spent > self.limit:
                raise OverBudget
            picks = self.picks(position)
            self.melee.meter.charge((150 + 150 * len(picks)) * LOOP)
            values = list(map(self.value_of, picks))
            best = min(values) if picks[0].side else max(values)
            # Of equal picks the first is taken, so no CP is spent for nothing.
            self.best[position] = next(each for each in zip(values, picks, strict=True) if abs(each[0] - best) < _TIE)
        return self.best[position][0]

    def figures(self, results: Sequence[Result]) -> Figures:
        """Call `mean` first."""
        total = Figures()
        for chance, way, after in results:
            for branch in way:
                total.add(Figures(branch.losses), chance)
            if after.combats:
                if after not in self._figures:
                    pick = self.best[after][1]
                    found = self._figures[after] = self.figures(self.results(pick))
                    if pick.combat:
                        found.fights[pick.unit] += 1
                        found.counters[pick.unit] += pick.counter
                total.add(self._figures[after], chance)
        return total

    def likeliest(self, results: Sequence[Result]) -> Iterator[tuple[Position, Pick]]:
        """The picks that are made if each step has its likeliest result. Call `mean` first."""
        while (position := max(results, key=lambda result: result[0])[2]).combats:
            pick = self.best[position][1]
            if pick.combat:
                yield position, pick
            results = self.results(pick)
