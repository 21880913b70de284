"""The odds of a question in one line, as JSON."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from webapp.answer.answer import solve_answer
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.question import read_question
from webapp.views.context import catalogue, edition_asked, matchup_url
from webapp.views.summary import summary

blueprint = Blueprint("ask", __name__)


@blueprint.get("/api/v1/ask")
def ask() -> ResponseReturnValue:
    calculator = Calculator(catalogue())
    question = read_question(calculator, request.args.get("q", ""), edition_asked())
    setup = calculator.prepare(question.matchup)
    if not setup.complete:
        raise BadInput(("q",), " ".join((*question.warnings, "Name two units, as in “10 genestealers vs rhino”.")))
    answer = solve_answer(calculator, setup)
    odds = answer.report.to_json()
    return {
        **odds,
        "text": summary(answer, question.warnings).text,
        "notes": [*question.notes, *odds["notes"]],
        "warnings": list(dict.fromkeys((*question.warnings, *odds["warnings"]))),
        "url": matchup_url(setup.matchup),
    }
