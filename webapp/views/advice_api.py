"""The JSON forms of best spend, dice advice and the comparisons. docs/api.md describes them."""

from typing import Any

from flask import Blueprint
from flask.typing import ResponseReturnValue
from pydantic import ValidationError

from webapp.advice import comparing
from webapp.advice.comparing import Comparison, ComparisonRow
from webapp.advice.dice import dice_advice
from webapp.advice.spending import Search, Spend, best_spend
from webapp.advice.spending_options import options, spelling
from webapp.advice.trials import Evaluator, Trial
from webapp.answer.answer import solve_answer
from webapp.answer.roll_advice import roll_advice
from webapp.catalogue.catalogue import NotFound
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput, first_mistake
from webapp.matchup.field_types import MAX_NAME
from webapp.matchup.goals import DESTROY, read_goal
from webapp.matchup.legality import warnings
from webapp.matchup.model import SIDES, CommandPoints, Value, read_matchup
from webapp.matchup.setup import Setup
from webapp.rules.codex import Faction
from webapp.views.context import catalogue, json_body, matchup_url

blueprint = Blueprint("advice_api", __name__, url_prefix="/api/v1")

Json = dict[str, Any]


class _Budget(Value):
    command_points: CommandPoints = CommandPoints()


def read_points(given: object) -> CommandPoints:
    try:
        return _Budget.model_validate({} if given is None else {"command_points": given}).command_points
    except ValidationError as error:
        raise first_mistake(error, frozenset(SIDES)) from None


def read_faction(name: object, setup: Setup) -> Faction | None:
    """The attacker's, unless another is named."""
    if name is None or name == "":
        return setup.sides["attacker"].army.codex.faction if "attacker" in setup.sides else None
    if not isinstance(name, str) or len(name) > MAX_NAME:
        raise BadInput(("faction",), f"The faction is a name of up to {MAX_NAME} characters.")
    try:
        return catalogue().faction(name)
    except NotFound as error:
        raise BadInput(("faction",), str(error)) from None


def _request(*own_keys: str, mid_roll: bool = False) -> tuple[Calculator, Setup, Json]:
    body = json_body()
    own = {key: body.pop(key, None) for key in own_keys} if isinstance(body, dict) else {}
    calculator, matchup = Calculator(catalogue()), read_matchup(body)
    if matchup.rolled and not mid_roll:
        raise BadInput(("rolled",), "This is for before any dice. /api/v1/advice/roll advises in the middle of a roll.")
    return calculator, calculator.prepare(matchup), own


def _odds(trial: Trial) -> Json:
    return {"destroyed": trial.result.outcome.destroyed, "value": trial.value, "url": matchup_url(trial.matchup)}


def _spend(spend: Spend) -> Json:
    return {
        "rules": [spelling(pick) for pick in spend.picks],
        "ids": [pick.id for pick in spend.picks],
        "cost": spend.cost,
        **_odds(spend.trial),
        "gain": spend.gain,
        "gain_per_cp": spend.per_cp,
    }


def _search(search: Search) -> Json:
    return {
        "best": _spend(search.best),
        "advised": _spend(search.advised),
        "save_cp": search.advised.cost < search.best.cost or not search.best.picks,
        "by_cost": [_spend(spend) for spend in search.best_by_cost],
        "sets_tried": len(search.spends),
        "too_large": [[spelling(pick) for pick in picks] for picks in search.unsolved],
        "exhaustive": search.exhaustive,
    }


@blueprint.post("/advice")
def spend() -> ResponseReturnValue:
    calculator, setup, own = _request("command_points")
    points = read_points(own["command_points"])
    evaluator = Evaluator(calculator, setup, read_goal(setup.matchup.goal) or DESTROY)
    spending = best_spend(evaluator, points)
    return {
        "goal": str(evaluator.goal),
        **_odds(evaluator.now),
        "options": [
            {
                **{key: getattr(option, key) for key in ("name", "id", "side", "kind", "cost", "on")},
                **(_odds(option.trial) if option.trial else dict.fromkeys(("destroyed", "value", "url"))),
            }
            for option in options(evaluator)
        ],
        **_search(spending.attack),
        "answer": _search(spending.answer_to_best),
        "answer_to_advised": _search(spending.answer_to_advised),
        "kept": {side: [rule.name for rule in rules] for side, rules in spending.kept.items()},
        "not_modelled": [rule.name for rule in spending.not_modelled],
        "unstated": [rule.name for rule in spending.unstated],
        "untriggered": {rule.name: [fact.name for fact in facts] for rule, facts in spending.untriggered.items()},
        "warnings": warnings(setup),
    }


@blueprint.post("/advice/dice")
def dice() -> ResponseReturnValue:
    calculator, setup, _ = _request()
    evaluator = Evaluator(calculator, setup, read_goal(setup.matchup.goal) or DESTROY)
    advice = dice_advice(evaluator)
    return {
        "goal": str(evaluator.goal),
        **_odds(evaluator.now),
        "tips": [
            {
                **{key: getattr(tip, key) for key in ("topic", "side", "text", "cost", "taken", "exhaustive")},
                **_odds(tip.trial),
                "request": tip.trial.matchup.model_dump(mode="json", exclude_defaults=True),
            }
            for tip in advice.tips
        ],
        "unanswered": [{"side": side, "topic": topic} for side, topic in advice.unanswered],
    }


@blueprint.post("/advice/roll")
def roll() -> ResponseReturnValue:
    calculator, setup, _ = _request(mid_roll=True)
    if not setup.matchup.rolled:
        raise BadInput(("rolled",), "“rolled” is missing. It holds the dice so far.")
    answer = solve_answer(calculator, setup)
    goal = read_goal(setup.matchup.goal) or answer.headline.goal
    goal.check(answer.result)
    advice = roll_advice(calculator, answer, goal)
    return {
        "goal": str(goal),
        "value": goal.value(answer.result),
        "destroyed": answer.result.outcome.destroyed,
        "url": matchup_url(setup.matchup),
        "advice": advice
        and {
            **{key: getattr(advice, key) for key in ("topic", "side", "text", "act", "value", "cost")},
            "results": [
                {"name": name, "rolled": rolled.model_dump(mode="json", exclude_defaults=True)}
                for name, rolled in advice.results
            ],
        },
    }


def _entry(entry: ComparisonRow) -> Json:
    return {
        "name": entry.name,
        "destroyed": entry.outcome.destroyed,
        "wounds_lost": entry.wounds,
        "models_slain": entry.slain,
        "points": entry.points,
        "wounds_per_100_points": entry.per_100_points,
        "not_modelled": entry.not_modelled,
        "url": matchup_url(entry.matchup),
    }


def _table(table: Comparison) -> Json:
    return {
        "rows": [_entry(entry) for entry in table.entries],
        "left_out": [{"name": name, "reason": reason} for name, reason in table.left_out],
        "exhaustive": table.exhaustive,
    }


@blueprint.post("/compare")
def overlay() -> ResponseReturnValue:
    calculator, setup, _ = _request()
    present = comparing.entry(calculator, setup)
    pinned = comparing.pinned(calculator, setup)
    if pinned is None:
        raise BadInput(("pin",), "“pin” is missing. It is the url of the matchup to compare with.")
    both = comparing.overlay(pinned.outcome, present.outcome)
    return {
        "pinned": _entry(pinned),
        "present": _entry(present),
        "measure": both.measure,
        "at_least": [{"count": count, "pinned": old, "present": new} for count, old, new in both.at_least],
    }


@blueprint.post("/compare/targets")
def targets() -> ResponseReturnValue:
    calculator, setup, _ = _request()
    return _table(comparing.standard_targets(calculator, setup))


@blueprint.post("/compare/faction")
def ranking() -> ResponseReturnValue:
    calculator, setup, own = _request("faction")
    faction = read_faction(own["faction"], setup)
    if faction is None:
        raise BadInput(("faction",), "“faction” is missing, and the attacker has none.")
    return {"faction": faction.name, **_table(comparing.faction_ranking(calculator, setup, faction))}
