"""Solves all that a matchup says, so that the page, its card and its text give one figure."""

from dataclasses import dataclass, replace
from functools import cached_property

from webapp.advice.focus import repeated_rules
from webapp.advice.focus_lineup import Lineup, read_lineup
from webapp.exchange.solving import Exchange, solve_exchange
from webapp.matchup.calculator import Calculator
from webapp.matchup.goals import read_goal
from webapp.matchup.headline import Headline
from webapp.matchup.report import Note, Report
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
        return Headline(self.result, read_goal(self.setup.matchup.goal))

    @cached_property
    def warnings(self) -> list[str]:
        own = (warning for report in self.reports for warning in report.warnings)
        return list(dict.fromkeys([*own, *repeated_rules([report.setup for report in self.reports])]))

    @cached_property
    def not_modelled(self) -> list[Note]:
        if self.exchange:
            return self.exchange.not_modelled
        return list(dict.fromkeys(note for report in self.reports for note in report.not_modelled))


def solve_answer(calculator: Calculator, setup: Setup, working: bool = True) -> Answer:
    """An exchange is between two units, so it waits while there are other attackers. Raises BadInput."""
    matchup = setup.matchup
    if matchup.focus and setup.complete:
        lineup, notices = read_lineup(calculator, setup)
        if len(lineup.matchups) > 1:
            reports: list[Report] = []
            for each in map(calculator.prepare, lineup.matchups):
                before = reports[-1].result.distribution if reports else None
                reports.append(Report(each, calculator.solve(each, working, before)))
            return Answer(setup, lineup, reports, notices=tuple(notices))
    else:
        lineup, notices = Lineup((matchup,)), []
    if options := matchup.exchange:
        options = options if setup.setting.melee else options.model_copy(update={"charge": None})
        exchange = solve_exchange(calculator, setup, options)
        return Answer(setup, lineup, [exchange.report], exchange, tuple(notices))
    return Answer(setup, lineup, [Report(setup, calculator.solve(setup, working))], notices=tuple(notices))
