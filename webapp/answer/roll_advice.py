"""Mid-roll advice for a whole answer, judged by the figure in its headline."""

from dataclasses import replace

from webapp.advice.dice import COMMAND_REROLL, command_reroll
from webapp.advice.rerolls import Change, RollAdvice, RollAdviser, Wording, why_not_paid
from webapp.answer.answer import Answer
from webapp.exchange.solving import solve_exchange
from webapp.matchup.calculator import Calculator
from webapp.matchup.goals import Goal
from webapp.matchup.model import Rolled
from webapp.matchup.rolled.solving import COMMAND_REROLLS, RolledResult
from webapp.rules.codex import Pick
from webapp.rules.resolve.activation import Result


def roll_advice(calculator: Calculator, answer: Answer, goal: Goal | None = None) -> RollAdvice | None:
    """None where no dice are given, or there is nothing to decide. Raises BadInput."""
    goal, rolled, result = goal or answer.headline.goal, answer.setup.matchup.rolled, answer.report.result
    if rolled and rolled.stage == "charge":
        return _charge(calculator, answer, rolled, goal)
    if not isinstance(result, RolledResult):
        return None

    def finish(result: Result) -> Result:
        for report in answer.reports[1:]:
            result = calculator.solve(report.setup, False, result.distribution)
        return result

    return RollAdviser(calculator, answer.report.setup, result, goal, finish).advice()


def _charge(calculator: Calculator, answer: Answer, rolled: Rolled, goal: Goal) -> RollAdvice | None:
    setup, charge = answer.setup, answer.exchange and answer.exchange.ending.charge
    if not answer.exchange or not charge or rolled.count is None:
        return None
    wording = Wording(goal, goal.value(answer.result), answer.result, "charge", "attacker")
    if rolled.count >= charge.needed:
        return wording.keep("the charge is made")
    if rolled.rerolled:
        return wording.keep("no roll is re-rolled twice")
    exchange = solve_exchange(calculator, setup, answer.exchange.options, again=True)
    paid = any(rule == f"{COMMAND_REROLL}-charge" for rule in setup.matchup.attacker.rules)
    used = (COMMAND_REROLLS["attacker"],) * (not charge.reroll)
    counts = {"Failed": rolled.count, "Made": min(12, charge.needed)}
    results = tuple((n, rolled.model_copy(update={"count": counts[n], "rerolled": 1, "used": used})) for n in counts)
    change = Change(
        "Re-roll the charge",
        goal.value(replace(answer, exchange=exchange).result),
        cost=int(paid or not charge.reroll),
        results=results,
    )
    if charge.reroll:
        return wording.take(change) if charge.needed <= 12 else wording.keep("no roll is enough")
    rule = command_reroll(setup, "attacker", f"{COMMAND_REROLL}-charge")
    why = why_not_paid(calculator, setup, "attacker", Pick(rule)) if rule else "no re-roll is allowed"
    return wording.keep(why) if why else wording.paid(change)
