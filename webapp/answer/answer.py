"""Solves all that a matchup says, so that the page, its card and its text give one figure."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from webapp.advice.focus import repeated_rules
from webapp.advice.focus_lineup import Lineup, read_lineup
from webapp.exchange.solving import Exchange, solve_exchange
from webapp.matchup.calculator import Calculator
from webapp.matchup.facts import CHARGED, with_facts
from webapp.matchup.goals import read_goal
from webapp.matchup.headline import Headline
from webapp.matchup.report import Note, Report
from webapp.matchup.rolled.solving import RolledResult
from webapp.matchup.setup import Setup
from webapp.rules.resolve.activation import Result


@dataclass(frozen=True)
class Answer:
    setup: Setup
    lineup: Lineup
    reports: list[Report]
    """One for each attacker, in their order."""
    exchange: Exchange | None = None
    notices: tuple[str, ...] = ()
    """What had to be left out of the other attackers."""
    before: "Answer | None" = None
    """Mid-roll, the answer before any dice."""

    @property
    def report(self) -> Report:
        """That of the matchup's own attacker."""
        return self.reports[self.lineup.current]

    @cached_property
    def result(self) -> Result:
        """What is left of the defender at the end."""
        last = self.reports[-1].result
        return replace(last, outcome=self.exchange.sides[1].outcome) if self.exchange else last

    @property
    def whole(self) -> Report:
        """For the figures of `result`. Its account of the rules is the last attacker's."""
        return Report(self.reports[-1].setup, self.result)

    @cached_property
    def headline(self) -> Headline:
        return Headline(self.result, self.before.result if self.before else None, read_goal(self.setup.matchup.goal))

    @property
    def dice_so_far(self) -> list[str]:
        """In words. Empty unless it is mid-roll."""
        if isinstance(result := self.report.result, RolledResult):
            return result.mid_roll.notes
        rolled, charge = self.setup.matchup.rolled, self.exchange and self.exchange.ending.charge
        if not (rolled and rolled.count and charge):
            return []
        return [f"the charge roll {'is enough' if rolled.count >= charge.needed else 'falls short'}"]

    @cached_property
    def warnings(self) -> list[str]:
        own = (warning for report in self.reports for warning in report.warnings)
        return list(dict.fromkeys([*own, *repeated_rules([report.setup for report in self.reports])]))

    @cached_property
    def not_modelled(self) -> list[Note]:
        if self.exchange:
            return self.exchange.not_modelled
        return list(dict.fromkeys(note for report in self.reports for note in report.not_modelled))


def solve_in_turn(calculator: Calculator, setups: Iterable[Setup], working: bool = False) -> list[Report]:
    """Each attacks what the last has left of their one defender. Raises BadInput."""
    reports: list[Report] = []
    for each in setups:
        before = reports[-1].result.distribution if reports else None
        reports.append(Report(each, calculator.solve(each, working, before)))
    return reports


def solve_answer(calculator: Calculator, setup: Setup, working: bool = True) -> Answer:
    """An exchange is between two units, so it waits while there are other attackers. Raises BadInput."""
    matchup = setup.matchup
    if not matchup.rolled:
        return _solve(calculator, setup, working)
    # Once weapons are rolled, the charge is made and whoever strikes first has done so.
    charging = matchup.rolled.stage == "charge"
    setup = calculator.prepare(with_facts(matchup, [CHARGED])) if setup.charges and not charging else setup
    unrolled = setup.matchup.model_copy(update={"rolled": None, "exchange": matchup.exchange if charging else None})
    before = _solve(calculator, replace(setup, matchup=unrolled), working)
    return replace(_solve(calculator, setup, working), before=before)


def _solve(calculator: Calculator, setup: Setup, working: bool) -> Answer:
    matchup = setup.matchup
    if matchup.focus and setup.complete:
        lineup, notices = read_lineup(calculator, setup)
        if len(lineup.matchups) > 1:
            reports = solve_in_turn(calculator, map(calculator.prepare, lineup.matchups), working)
            return Answer(setup, lineup, reports, notices=tuple(notices))
    else:
        lineup, notices = Lineup((matchup,)), []
    if (options := matchup.exchange) and (not matchup.rolled or matchup.rolled.stage == "charge"):
        options = options if setup.setting.melee else options.model_copy(update={"charge": None})
        exchange = solve_exchange(calculator, setup, options)
        return Answer(setup, lineup, [exchange.report], exchange, tuple(notices))
    return Answer(setup, lineup, [Report(setup, calculator.solve(setup, working))], notices=tuple(notices))
