"""The search for each player's best pick of a unit to fight (12.04), and for the use of Counter-offensive (15.12).

A player who picks knows which units are destroyed, but not how many wounds the others have lost.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import inf, prod
from typing import NamedTuple, TypeVar

from webapp.engine.limits import LOOP, OverBudget
from webapp.exchange.combats import Branch, Combat, Losses, Melee, Pair, connected
from webapp.exchange.states import BOTH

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
    """Minimax over the picks. At each it tries the `width` most urgent attacks, or all if there is no width."""

    def __init__(self, melee: Melee, width: int | None, limit: float = inf) -> None:
        self.melee, self.width, self.limit = melee, width, limit
        self.exhaustive = True
        self.best: dict[Position, tuple[float, Pick]] = {}
        self._figures: dict[Position, Figures] = {}
        self._urgency: dict[Combat, dict[tuple[int, int], float]] = {}
        self._free = {unit: melee.can_be_targeted(unit, "fight") for unit in melee.side}

    def openings(self, pairs: Sequence[Pair], start: Position) -> list[Result]:
        """Each way in which the fights of those pairs can begin."""
        ways = product(*map(self.melee.begin, connected(pairs)))
        return [(prod(branch.chance for branch in way), way, self._after(start, way)) for way in ways]

    def _after(self, position: Position, branches: Sequence[Branch]) -> Position:
        combats = sorted([*position.combats, *(b.combat for b in branches if b.combat)], key=lambda c: c.number)
        idle = list(position.idle)
        # They matter only where they decide who starts the other fights.
        if position.first_step and self.melee.edition.picks_run_on:
            for unit in (unit for branch in branches for unit in branch.idle):
                idle[self.melee.side[unit]] += 1
        return position._replace(combats=tuple(combats), idle=tuple(idle))

    def _urgencies(self, combat: Combat) -> dict[tuple[int, int], float]:
        """A guess at what each attack gains by going now: the harm that it stops, and that it would itself lose."""
        if combat not in self._urgency:
            melee = self.melee
            dealt = {attack: melee.first_blow(*attack) for attack in combat.attacks}
            most = {u: max((p for (by, _), p in dealt.items() if by == u), default=0.0) for u in combat.status}
            share = {attack: points / (melee.worth(attack[1]) or 1) for attack, points in dealt.items()}
            risk = {u: max((s for (_, at), s in share.items() if at == u), default=0.0) for u in combat.status}
            self._urgency[combat] = {
                (unit, at): share[unit, at] * most[at] + points * (risk[unit] + 0.01) + points - most[unit]
                for (unit, at), points in dealt.items()
            }
        return self._urgency[combat]

    def _attacks(self, after: Position, attacks: list[tuple[Combat, int, int]], counter: bool = False) -> list[Pick]:
        if len(attacks) > 1:
            attacks = sorted(attacks, key=lambda a: (-round(self._urgencies(a[0])[a[1:]], 6), a[1:]))
        self.exhaustive &= len(attacks) <= (self.width or inf)
        picks = []
        for combat, unit, target in attacks[: self.width]:
            side, others = self.melee.side[unit], tuple(each for each in after.combats if each is not combat)
            counters = _with(after.counters, side, False) if counter else after.counters
            following = Position(others, 1 - side, after.first_step, after.first_step, counters, after.idle)
            picks.append(Pick(side, following, combat, unit, target, counter))
        return picks

    def picks(self, position: Position) -> list[Pick]:
        """The choices of the one player who decides next."""
        edition, picker = self.melee.edition, position.picker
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
            allowed, usual = first[side], self._attacks(position, first[side]) or [idle]
        else:
            afresh = position.first_step and not edition.picks_run_on
            side = int(not edition.active_player_fights_first) if afresh else picker
            side = side if ready[side] else 1 - side
            allowed, usual = ready[side], self._attacks(Position(position.combats, side, False), ready[side])
        others = [a for a in ready[picker] if a not in allowed] if position.may_interrupt else []
        paid = [a for a in others if a[0].status[a[1]].fights_next]
        able = [a for a in others if a not in paid and self._free[a[1]] and not a[0].status[a[1]].shocked]
        interrupts = self._attacks(position, paid) + self._attacks(position, able * position.counters[picker], True)
        if interrupts and side != picker:
            usual = [Pick(picker, position._replace(may_interrupt=False))]
        return usual + interrupts

    def results(self, pick: Pick) -> list[Result]:
        if not pick.combat:
            return [(1.0, (), pick.after)]
        branches = self.melee.fight(pick.combat, pick.unit, pick.target)
        return [(branch.chance, (branch,), self._after(pick.after, (branch,))) for branch in branches]

    def mean(self, results: Sequence[Result]) -> float:
        """The points traded by the player whose turn it is."""
        return sum(chance * (sum(b.traded for b in way) + self._value(after)) for chance, way, after in results)

    def _value(self, position: Position) -> float:
        if not position.combats:
            return 0.0
        if position not in self.best:
            if self.melee.meter.spent > self.limit:
                raise OverBudget
            picks = self.picks(position)
            self.melee.meter.charge((150 + 150 * len(picks)) * LOOP)
            values = [self.mean(self.results(pick)) for pick in picks]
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
