"""Everything that can come of one attack die, from the hit roll to the pools that its wounds join."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from webapp.engine import rolls
from webapp.engine.attacks import AUTOMATIC, Attack, HitResult, IncomingWound, Roll, RolledDice, Use
from webapp.engine.dice import NOTHING, Odds, mean
from webapp.engine.limits import LOOP, MAX_OUTCOMES, Meter, TooCostly

Outcomes = dict[tuple[int, tuple[int, ...]], float]
"""The chance of each (once-only effects used, pools joined)."""

Sorter = Callable[[IncomingWound, int], list[tuple[float, tuple[int, ...], int]]]
"""Takes a wound and the once-only effects used. Gives each (chance, its pool or none if saved, effects used)."""

_CRITICAL = Roll(1, 1)


class Die(NamedTuple):
    outcomes: Outcomes
    means: tuple[float, float, float, float]
    """Hits, wounds, devastating wounds, and other mortal wounds."""


class _Roller:
    def __init__(self, attack: Attack, bits: rolls.Bits, sort: Sorter, in_order: bool, meter: Meter) -> None:
        self.meter = meter
        self.attack, self.bits, self.sort, self.in_order = attack, bits, sort, in_order
        self.hits = self.wounds = self.devastating = self.mortals = 0.0
        self._known: dict[tuple[int, int], tuple[Outcomes, float, float, float]] = {}

    def _with_mortals(self, outcomes: Outcomes, mortals: Odds) -> Outcomes:
        if mortals == NOTHING or not self.attack.mortal:
            return outcomes
        [(_, pool, _)] = self.sort(self.attack.mortal, 0)
        self.meter.charge_preparing(len(outcomes) * len(mortals) * (2 * LOOP + 100 * mortals[-1][0]))
        more: Outcomes = defaultdict(float)
        for (spent, pools), chance in outcomes.items():
            for points, share in mortals:
                more[spent, pools + pool * points] += chance * share
        return more

    def _one_hit(self, wounding: HitResult, spent: int) -> tuple[Outcomes, float, float, float]:
        outcomes: Outcomes = defaultdict(float)
        wounds, devastating, mortals = 0.0, 0.0, 0.0 if wounding.mortals is NOTHING else mean(wounding.mortals)
        if not wounding.rolls:
            outcomes[spent, ()] = 1.0
        self.meter.charge_preparing(40 * LOOP * len(wounding.rolls))
        for weight, roll in wounding.rolls:
            for share, result, used in rolls.results(roll, self.bits, spent):
                chance = weight * share
                if not result:
                    outcomes[used, ()] += chance
                    continue
                incoming, extra = wounding.critical if result == 2 else wounding.plain
                wounds += chance
                devastating += chance if incoming and not incoming.saves else 0
                mortals += chance * mean(extra) if extra is not NOTHING else 0
                for part, pool, last in self.sort(incoming, used) if incoming else [(1.0, (), used)]:
                    if extra is NOTHING:
                        outcomes[last, pool] += chance * part
                        continue
                    for key, whole in self._with_mortals({(last, pool): chance * part}, extra).items():
                        outcomes[key] += whole
        return self._with_mortals(outcomes, wounding.mortals), wounds, devastating, mortals

    def hit(self, before: Outcomes, wounding: HitResult) -> Outcomes:
        after: Outcomes = defaultdict(float)
        for (spent, pools), chance in before.items():
            key = id(wounding), spent
            if key not in self._known:
                self._known[key] = self._one_hit(wounding, spent)
            outcomes, wounds, devastating, mortals = self._known[key]
            self.meter.charge_preparing((len(outcomes) + 1) * (2 * LOOP + 30 * len(pools)))
            self.hits += chance
            self.wounds += chance * wounds
            self.devastating += chance * devastating
            self.mortals += chance * mortals
            for (used, joined), share in outcomes.items():
                both = pools + joined
                after[used, both if self.in_order or len(both) < 2 else tuple(sorted(both))] += chance * share
            if len(after) > MAX_OUTCOMES:
                raise TooCostly(f"one attack die can end in over {MAX_OUTCOMES:,} ways")
        return after


def rolled_attacks(attack: Attack, rolled: RolledDice) -> list[tuple[Attack, int]]:
    """For each kind of die on the table: the attack with that roll settled, and how many there are."""
    if rolled.wounds:
        # A failed die says something of a random Strength: the weaker ones fail more often.
        failing = [(chance * (roll.needs - 1), roll) for chance, roll in attack.plain.rolls if roll.needs]
        total = sum(chance for chance, _ in failing)
        again = tuple((chance / total, Roll(roll.needs, roll.critical)) for chance, roll in failing)
        results = (attack.plain._replace(rolls=each) for each in (((1.0, _CRITICAL),), ((1.0, AUTOMATIC),), again))
        attacks = [attack._replace(hit=AUTOMATIC, plain=result) for result in results]
    else:
        hits = _CRITICAL, AUTOMATIC, Roll(attack.hit.needs, attack.hit.critical)
        marks = tuple(once for once in attack.hit.once_only if once.use is Use.MARK)
        attacks = [attack._replace(hit=hit._replace(once_only=marks)) for hit in hits]
    return [pair for pair in zip(attacks, (rolled.critical, rolled.plain, rolled.again), strict=True) if pair[1]]


def roll_die(attack: Attack, bits: rolls.Bits, spent: int, sort: Sorter, in_order: bool, meter: Meter) -> Die:
    """`spent` has a bit for each once-only effect that is used already. `in_order` keeps the order of the wounds."""
    roller = _Roller(attack, bits, sort, in_order, meter)
    total: Outcomes = defaultdict(float)
    barred = attack.requires and not spent & bits.get(attack.requires, 0)
    for chance, result, used in [(1.0, 0, spent)] if barred else rolls.results(attack.hit, bits, spent):
        outcomes: Outcomes = {(used, ()): chance}
        if result:
            outcomes = roller.hit(outcomes, attack.critical if result == 2 else attack.plain)
        # Extra hits are ordinary ones: they roll to wound, and get nothing that the critical hit got (24.36).
        done, remaining = 0, 1.0
        for extra, share in attack.sustained if result == 2 else NOTHING:
            for _ in range(extra - done):
                outcomes = roller.hit(outcomes, attack.plain)
            stopping = min(1.0, share / remaining)
            for key, whole in outcomes.items():
                total[key] += whole * stopping
            if stopping < 1:
                outcomes = {key: whole * (1 - stopping) for key, whole in outcomes.items()}
            done, remaining = extra, remaining - share
    return Die(total, (roller.hits, roller.wounds, roller.devastating, roller.mortals))
