"""The JSON form of a plan. docs/api.md describes it."""

from typing import Any

from flask import Blueprint
from flask.typing import ResponseReturnValue

from webapp.advice.plan.plan import Plan, Step, make_plan
from webapp.advice.plan.request import read_problem
from webapp.advice.plan.support import cost_of
from webapp.advice.sequences import Sequences
from webapp.advice.spending_options import spelling
from webapp.engine.outcome import mean_of
from webapp.matchup.calculator import Calculator
from webapp.rules.resolve.activation import Result
from webapp.views.context import catalogue, json_body, matchup_url

blueprint = Blueprint("plan_api", __name__, url_prefix="/api/v1")

Json = dict[str, Any]


def _odds(result: Result) -> Json:
    counts = {"models_slain": result.outcome.models_slain, "wounds_lost": result.outcome.wounds_lost}
    return {"destroyed": result.outcome.destroyed} | {
        key: {"mean": mean_of(pmf), "pmf": pmf} for key, pmf in counts.items()
    }


def _step(step: Step) -> Json:
    attack, reply = step.attack, step.reply
    return {
        "activation": step.number,
        "attacker": attack.attacker,
        "defender": attack.defender,
        "weapons": attack.weapons,
        "rules": [spelling(pick) for pick in attack.picks],
        "helped_by": [each.giver for each in attack.helps if each.giver is not None],
        **_odds(step.result),
        "needed": step.needed,
        "reply": reply
        and {"rules": list(map(spelling, reply.use)), "cost": cost_of([reply.use]), **_odds(reply.result)},
        "request": attack.setup.matchup.model_dump(mode="json", exclude_defaults=True),
        "url": matchup_url(step.lineup.link()) if step.lineup.fits_a_link else None,
    }


def _warnings(plan: Plan) -> list[str]:
    unpriced = (at for at, enemy in enumerate(plan.problem.enemies) if not enemy.worth)
    return [
        *plan.warnings,
        *(f"Defender {at} is worth 0, so only its wounds count. Give it a “worth”." for at in unpriced),
        *(f"Attacker {a} against defender {d} is too large to solve, and was left out." for a, d in plan.unsolved),
    ]


@blueprint.post("/plan")
def answer() -> ResponseReturnValue:
    sequences = Sequences(Calculator(catalogue()))
    plan = make_plan(sequences, read_problem(sequences, json_body()))
    return {
        "goal": plan.problem.goal,
        "steps": [_step(step) for step in plan.steps],
        "marks": [
            {"attacker": each.giver, "defender": defender, "rules": list(map(spelling, each.picks))}
            for each, defender in plan.marks
        ],
        "defenders": [
            {"worth": enemy.worth, **_odds(result)}
            for enemy, result in zip(plan.problem.enemies, plan.results, strict=True)
        ],
        "value": plan.value,
        "baseline": plan.baseline,
        "command_points": plan.command_points,
        "exhaustive": plan.exhaustive,
        "not_modelled": plan.not_modelled,
        "warnings": _warnings(plan),
    }
