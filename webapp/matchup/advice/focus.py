"""Several attackers against one defender, whose wounds carry over. See docs/exchange.md."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, cycle, groupby, islice, pairwise, permutations, product
from math import factorial, prod
from typing import Any, NamedTuple

from webapp.engine.cost import TooCostly
from webapp.engine.outcome import mean_of
from webapp.matchup.advice.focus_pricing import Price, expect, refuse_if_too_dear
from webapp.matchup.advice.goals import Goal, usual_goal
from webapp.matchup.errors import BadInput
from webapp.matchup.legality import stratagems
from webapp.matchup.model import SIDES
from webapp.matchup.report import Report
from webapp.matchup.setup import Setup
from webapp.matchup.solving import Calculator
from webapp.rules.activating import Result

MAX_ATTACKERS = 6
MAX_ORDERS = 24
"""Up to so many orders, all are tried."""
SEARCH_ACTIVATIONS = 64
SEARCH_WORK = 60_000_000
"""What the search for an order may spend, in activations and in the units of `engine.cost`. Repeating gets the same."""
MAX_REPEATS = 24
NEARLY_SURE = 0.999

Order = tuple[int, ...]

_DIGITS = 9
_HURRIED = (
    "Some attackers’ odds may be too low: time ran out before their best weapons and order were found. "
    "Use fewer attackers, or fix their profiles."
)
_ONCE = frozenset({"reroll-one", "reroll-die", "preset", "mend", "blank-failed", "blank-allocated"})


class Sequel(NamedTuple):
    """The attackers in some order, and how things stand after each."""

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


class _Chain:
    """Orders that begin alike share their first activations."""

    def __init__(self, calculator: Calculator, setups: Sequence[Setup], first: Result) -> None:
        self.calculator, self.setups, self.defence = calculator, setups, first.defence
        self.known: dict[Order, Result] = {(0,): first}
        self.meter = calculator.bound(setups[0])

    def after(self, order: Order, working: bool = False) -> Result:
        if order not in self.known:
            setup = self.setups[order[-1]]
            start = self.after(order[:-1]).outcome.states if len(order) > 1 else None
            attacker, defender = (setup.camps[name].force for name in SIDES)
            activator = self.calculator.activator(setup)
            self.known[order] = activator.activate(setup.setting, attacker, defender, start, self.defence, working)
        return self.known[order]

    def sequel(self, order: Order, working: bool = False) -> Sequel:
        return Sequel(order, [self.after(order[: done + 1], working) for done in range(len(order))])


def _runs(setups: Sequence[Setup]) -> list[Order]:
    """Attackers change places only with their neighbours of the same phase."""
    return [tuple(run) for _, run in groupby(range(len(setups)), lambda at: setups[at].matchup.phase)]


class _Search:
    def __init__(self, links: _Chain, goal: Goal, given: Sequel) -> None:
        self.links, self.goal, self.best = links, goal, given
        self.runs = _runs(links.setups)
        self._limits = len(links.known) + SEARCH_ACTIVATIONS, links.calculator.work + SEARCH_WORK
        self.tried = {given.order}
        self.orders = prod(factorial(len(run)) for run in self.runs)

    def _rank(self, sequel: Sequel) -> tuple[float, float]:
        return self.goal.rank(sequel.results[-1]), -round(sequel.attackers_used, _DIGITS)

    def _improves(self, order: Order) -> bool:
        links = self.links
        fresh = sum(order[: done + 1] not in links.known for done in range(len(order)))
        many = self.orders > MAX_ORDERS and len(links.known) + fresh > self._limits[0]
        if order in self.tried or many or links.calculator.work > self._limits[1] or links.meter.tired:
            return False
        try:
            sequel = links.sequel(order)
        except TooCostly:
            return False
        self.tried.add(order)
        better = self._rank(sequel) > self._rank(self.best)
        self.best = sequel if better else self.best
        return better

    def run(self) -> None:
        if self.orders <= MAX_ORDERS:
            for parts in product(*map(permutations, self.runs)):
                self._improves(tuple(chain(*parts)))
            return
        if self.links.meter.tired:
            return
        try:
            alone = {at: mean_of(self.links.after((at,)).outcome.wounds_lost) for at in self.best.order}
        except TooCostly:
            return
        self._improves(tuple(at for run in self.runs for at in sorted(run, key=lambda at: -alone[at])))
        # Late swaps come first, since they repeat the fewest activations.
        swaps = [pair for run in self.runs for pair in pairwise(run)][::-1]
        while sum(self._improves(_swapped(self.best.order, *pair)) for pair in swaps):
            pass


def _swapped(order: Order, first: int, second: int) -> Order:
    return (*order[:first], order[second], order[first], *order[second + 1 :])


@dataclass(frozen=True)
class Focus:
    setups: Sequence[Setup]
    goal: Goal
    given: Sequel
    best: Sequel
    orders_tried: int
    orders: int
    dead_by: list[float]
    """The chance of destruction after 1, 2, 3… activations, if the attackers go round again in their order."""
    hurried: bool = False

    @property
    def names(self) -> list[str]:
        return [setup.camps["attacker"].army.unit.name for setup in self.setups]

    @cached_property
    def reports(self) -> list[Report]:
        return [Report(setup, result) for setup, result in zip(self.setups, self.given.results, strict=True)]

    def activations_for(self, chance: float) -> int | None:
        """The fewest that destroy the defender with that chance, if it is reached."""
        return next((count for count, dead in enumerate(self.dead_by, 1) if dead >= chance - 1e-12), None)

    def _repeated(self) -> Iterator[str]:
        """15.01, and the defender's rules that can be used only once."""
        played = Counter(
            (rule.name, setup.matchup.phase)
            for setup in self.setups
            for rule in stratagems(setup.camps["attacker"])
            if not rule.entry.support and (setup.matchup.phase in rule.phases or "any" in rule.phases)
        )
        for (name, phase), count in played.items():
            if count > 1:
                yield f"{name} is on for {count} attackers, and can be used once in the {phase.title()} phase."
        held: Counter[str] = Counter()
        for setup in self.setups:
            camp = setup.camps["defender"]
            once = (a.label for a in camp.force.actives for e in a.effects for c in e.defending if c.verb in _ONCE)
            held.update({*once, *(rule.name for rule in stratagems(camp) if rule.effects)})
        if several := sorted(name for name, count in held.items() if count > 1):
            yield f"The defender has {', '.join(several)} afresh against each attacker. Check that it may."

    @cached_property
    def warnings(self) -> list[str]:
        own = (warning for report in self.reports for warning in report.warnings)
        return list(dict.fromkeys([*own, *self._repeated(), *[_HURRIED] * self.hurried]))

    @cached_property
    def not_modelled(self) -> list[str]:
        return list(dict.fromkeys(str(note) for report in self.reports for note in report.not_modelled))

    def _sequel(self, sequel: Sequel) -> dict[str, Any]:
        return {
            "order": list(sequel.order),
            "destroyed_after": sequel.destroyed,
            "value": self.goal.value(sequel.results[-1]),
            "last_not_needed": sequel.last_not_needed,
            "attackers_used": sequel.attackers_used,
        }

    def plain(self) -> dict[str, Any]:
        """The JSON answer, but for its `url`."""
        kept = ("wounds_lost", "models_slain", "destroyed", "parts", "applied", "no_effect", "exhaustive")
        answers = (report.plain() for report in self.reports)
        return {
            "goal": str(self.goal),
            "steps": [
                {"name": name, "phase": setup.matchup.phase, **{key: answer[key] for key in kept}}
                for name, setup, answer in zip(self.names, self.setups, answers, strict=True)
            ],
            "destroyed": self.given.destroyed[-1],
            **self._sequel(self.given),
            "best": {
                **self._sequel(self.best),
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


def _until_dead(links: _Chain, given: Sequel) -> list[float]:
    order, dead_by, limit = given.order, given.destroyed, links.calculator.work + SEARCH_WORK
    for at in islice(cycle(given.order), MAX_REPEATS - len(order)):
        if dead_by[-1] >= NEARLY_SURE or links.calculator.work > limit or links.meter.tired:
            break
        order = (*order, at)
        try:
            dead_by.append(links.after(order).outcome.destroyed)
        except TooCostly:
            break
    return dead_by


def focus_fire(calculator: Calculator, setups: Sequence[Setup], goal: Goal | None = None) -> Focus:
    """The setups share their defending unit and their edition. Raises BadInput."""
    if not 1 <= len(setups) <= MAX_ATTACKERS:
        raise BadInput(("attackers",), f"Focus fire takes 1 to {MAX_ATTACKERS} attackers, not {len(setups)}.")
    prices: list[Price] = []
    try:
        if len(setups) > 1 and all(setup.complete for setup in setups):
            for setup in setups:
                calculator.check(setup)
            calculator.bound(setups[0])
            prices = refuse_if_too_dear(calculator.activator(setups[0]), setups)
        with calculator.activator(setups[0]).solver.meter.hurrying(by_share=False):
            links = _Chain(calculator, setups, calculator.solve(setups[0]))
        with links.meter.hurrying():
            for done in range(1, len(setups)):
                expect(links.meter, prices[done:])
                links.after(tuple(range(done + 1)), working=True)
        links.meter.answered()
        given = links.sequel(tuple(range(len(setups))))
        if goal:
            goal.check(given.results[-1])
        search = _Search(links, goal or usual_goal(given.results[-1]), given)
        search.run()
        dead_by = _until_dead(links, given)
    except TooCostly as error:
        raise BadInput((), str(error)) from None
    return Focus(
        setups, search.goal, given, search.best, len(search.tried), search.orders, dead_by, links.meter.hurried
    )
