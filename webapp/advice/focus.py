"""Several attackers against one defender, whose wounds carry over.

An attacker picks one weapon order and one set of profiles for all the states of the defender that its rules cannot tell
apart. In 10th, a character who outlives the bodyguard stays the target.

The search for the best order starts from the better of the given order and strongest first. It moves one attacker or
swaps two, within a phase, until nothing gains. Of equal orders it takes the one that uses fewest units on average.
Going round again uses the same rules and weapons, once-only ones included, and nothing heals or strikes back.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations, cycle, groupby, islice, permutations, product
from math import factorial, prod
from typing import Any, NamedTuple

from webapp.advice.sequences import Attacks, Sequences
from webapp.engine.limits import OverBudget
from webapp.engine.outcome import mean_of
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.goals import Goal, usual_goal
from webapp.matchup.legality import stratagems
from webapp.matchup.report import Report
from webapp.matchup.setup import Setup
from webapp.rules.resolve.activation import Result
from webapp.rules.timing import timing_of

MAX_ORDERED = 6
"""With more attackers than this, the search for their order is a short one."""
MAX_ORDERS = 120
"""Up to so many different orders, all are tried."""
SEARCH_WORK, SHORT_SEARCH_WORK = 7_000_000_000, 700_000_000
REPEAT_WORK = 1_000_000_000
"""What the search for an order, and going round again, may spend, in the units of `engine.limits`."""
MAX_REPEATS = 24
NEARLY_SURE = 0.999

Order = tuple[int, ...]

_DIGITS = 9
_CUT_SHORT = "These attacks are too large to finish the search for the best order, so there may be a better one."
_ONCE = frozenset({"reroll-one", "reroll-die", "preset", "mend", "blank-failed", "blank-allocated"})


class OrderResult(NamedTuple):
    """The attackers in one order, and the result after each."""

    order: Order
    results: list[Result]

    @property
    def destroyed(self) -> list[float]:
        return [result.outcome.destroyed for result in self.results]

    @property
    def last_not_needed(self) -> float:
        return self.destroyed[-2] if len(self.order) > 1 else 0.0

    @property
    def attackers_used(self) -> float:
        """On average, if none is sent against a destroyed unit."""
        return len(self.order) - sum(self.destroyed[:-1])


class _Sequences:
    """Solves orders of these attackers. Identical attackers share activations."""

    def __init__(self, calculator: Calculator, setups: Sequence[Setup]) -> None:
        self.calculator, self.setups, self._sequences = calculator, setups, Sequences(calculator)
        matchups = [setup.matchup for setup in setups]
        self._first_alike = [setups[matchups.index(matchup)] for matchup in matchups]

    def key(self, order: Order) -> Attacks:
        return tuple(self._first_alike[at] for at in order)

    def after(self, order: Order, working: bool = False) -> Result:
        return self._sequences.after(self.key(order), working)

    def solved(self, order: Order, working: bool = False) -> OrderResult:
        return OrderResult(order, [self.after(order[: done + 1], working) for done in range(len(order))])


class _Search:
    """Goes on until no move or swap of attackers gains anything, and then tries the other orders if they are few."""

    def __init__(self, sequences: _Sequences, goal: Goal, given: OrderResult) -> None:
        self.sequences, self.goal, self.best = sequences, goal, given
        # Attackers change places only with their neighbours of the same phase.
        self._runs = [tuple(run) for _, run in groupby(given.order, lambda at: sequences.setups[at].matchup.phase)]
        self.order_count, few = prod(factorial(len(run)) for run in self._runs), len(given.order) <= MAX_ORDERED
        self._orders = [tuple(chain(*parts)) for parts in product(*map(permutations, self._runs))] if few else []
        self._tried = {sequences.key(given.order)}
        self._limit = sequences.calculator.meter.stop_after(SEARCH_WORK if few else SHORT_SEARCH_WORK)
        self.finished = True

    @property
    def orders_tried(self) -> int:
        return sum(self.sequences.key(order) in self._tried for order in self._orders) or len(self._tried)

    def _rank(self, solved: OrderResult) -> tuple[float, float]:
        return self.goal.rank(solved.results[-1]), -round(solved.attackers_used, _DIGITS)

    def _improves(self, order: Order) -> bool:
        if (key := self.sequences.key(order)) in self._tried:
            return False
        if self.sequences.calculator.meter.spent >= self._limit:
            raise OverBudget
        solved = self.sequences.solved(order)
        self._tried.add(key)
        better = self._rank(solved) > self._rank(self.best)
        self.best = solved if better else self.best
        return better

    def _neighbours(self) -> list[Order]:
        """The best order with one attacker moved, or two swapped. Late changes repeat the fewest activations."""
        order, found = self.best.order, []
        for run in self._runs:
            for first, last in combinations(run, 2):
                early, *between, late = order[first : last + 1]
                for middle in ((late, *between, early), (*between, late, early), (late, early, *between)):
                    found.append((last - first, -first, (*order[:first], *middle, *order[last + 1 :])))
        return [order for *_, order in sorted(found)]

    def run(self) -> None:
        try:
            alone = [mean_of(self.sequences.after((at,)).outcome.wounds_lost) for at in sorted(self.best.order)]
            self._improves(tuple(at for run in self._runs for at in sorted(run, key=lambda at: -alone[at])))
            while any(map(self._improves, self._neighbours())):
                pass
            if len({*map(self.sequences.key, self._orders)}) <= MAX_ORDERS:
                for order in self._orders:
                    self._improves(order)
        except (BadInput, OverBudget):
            self.finished = False


def repeated_rules(setups: Sequence[Setup]) -> Iterator[str]:
    """15.01, and the defender's rules that can be used only once."""
    played = Counter(
        (rule.name, setup.matchup.phase)
        for setup in setups
        for rule in stratagems(setup.sides["attacker"])
        if not rule.entry.support and (setup.matchup.phase in rule.phases or "any" in rule.phases)
    )
    for (name, phase), count in played.items():
        if count > 1:
            yield f"{name} is on for {count} attackers, and can be used once in the {phase.title()} phase."
    held: Counter[str] = Counter()
    for setup in setups:
        resolved = setup.sides["defender"]
        once = (a.label for a in resolved.force.actives for e in a.effects for c in e.defending if c.verb in _ONCE)
        brief = (rule.name for rule in stratagems(resolved) if rule.effects and timing_of(rule).until == "activation")
        held.update({*once, *brief})
    if several := sorted(name for name, count in held.items() if count > 1):
        yield f"The defender has {', '.join(several)} afresh against each attacker. Check that it may."


@dataclass(frozen=True)
class Focus:
    setups: Sequence[Setup]
    goal: Goal
    given: OrderResult
    best: OrderResult
    orders_tried: int
    orders: int
    dead_by: list[float]
    """The chance of destruction after 1, 2, 3… activations, if the attackers go round again in their order."""
    search_finished: bool

    @property
    def names(self) -> list[str]:
        return [setup.sides["attacker"].army.unit.name for setup in self.setups]

    @cached_property
    def reports(self) -> list[Report]:
        return [Report(setup, result) for setup, result in zip(self.setups, self.given.results, strict=True)]

    def activations_for(self, chance: float) -> int | None:
        """The fewest that destroy the defender with that chance, if it is reached."""
        return next((count for count, dead in enumerate(self.dead_by, 1) if dead >= chance - 1e-12), None)

    @cached_property
    def warnings(self) -> list[str]:
        own = (warning for report in self.reports for warning in report.warnings)
        cut_short = [] if self.search_finished else [_CUT_SHORT]
        return list(dict.fromkeys([*own, *repeated_rules(self.setups), *cut_short]))

    @cached_property
    def not_modelled(self) -> list[str]:
        return list(dict.fromkeys(str(note) for report in self.reports for note in report.not_modelled))

    def _order_json(self, solved: OrderResult) -> dict[str, Any]:
        return {
            "order": list(solved.order),
            "destroyed_after": solved.destroyed,
            "value": self.goal.value(solved.results[-1]),
            "last_not_needed": solved.last_not_needed,
            "attackers_used": solved.attackers_used,
        }

    def to_json(self) -> dict[str, Any]:
        """The JSON answer, but for its `url`."""
        kept = ("wounds_lost", "models_slain", "destroyed", "parts", "applied", "no_effect", "exhaustive")
        answers = (report.to_json() for report in self.reports)
        return {
            "goal": str(self.goal),
            "steps": [
                {"name": name, "phase": setup.matchup.phase, **{key: answer[key] for key in kept}}
                for name, setup, answer in zip(self.names, self.setups, answers, strict=True)
            ],
            "destroyed": self.given.destroyed[-1],
            **self._order_json(self.given),
            "best": {
                **self._order_json(self.best),
                "orders": self.orders,
                "orders_tried": self.orders_tried,
                "exhaustive": self.orders_tried == self.orders,
            },
            "activations": {
                "destroyed_within": self.dead_by,
                "median": self.activations_for(0.5),
                "nine_in_ten": self.activations_for(0.9),
            },
            "not_modelled": self.not_modelled,
            "warnings": self.warnings,
        }


def _until_dead(sequences: _Sequences, given: OrderResult) -> list[float]:
    order, dead_by, limit = given.order, given.destroyed, sequences.calculator.meter.stop_after(REPEAT_WORK)
    for at in islice(cycle(given.order), MAX_REPEATS - len(order)):
        if dead_by[-1] >= NEARLY_SURE or sequences.calculator.meter.spent >= limit:
            break
        order = (*order, at)
        try:
            dead_by.append(sequences.after(order).outcome.destroyed)
        except BadInput:
            break
    return dead_by


def focus_fire(calculator: Calculator, setups: Sequence[Setup], goal: Goal | None = None) -> Focus:
    """The setups share their defending unit and their edition. Raises BadInput."""
    sequences = _Sequences(calculator, setups)
    given = sequences.solved(tuple(range(len(setups))), working=True)
    if goal:
        goal.check(given.results[-1])
    search = _Search(sequences, goal or usual_goal(given.results[-1]), given)
    search.run()
    dead_by = _until_dead(sequences, given)
    orders = search.order_count
    return Focus(setups, search.goal, given, search.best, search.orders_tried, orders, dead_by, search.finished)
