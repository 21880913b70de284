"""The values of the matchup's slower tabs, and the routes that open them."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue

from webapp.advice import comparing
from webapp.advice.dice import dice_advice
from webapp.advice.focus import focus_fire
from webapp.advice.focus_lineup import read_lineup
from webapp.advice.list_building.cells import solve_cell
from webapp.advice.list_building.durability import durability, weapon_classes
from webapp.advice.spending import best_spend
from webapp.advice.trials import Evaluator
from webapp.answer.answer import Answer, solve_answer
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.figures import figure, percent
from webapp.matchup.goals import Goal, goals_for, read_goal
from webapp.matchup.headline import headline_goal
from webapp.matchup.model import MAX_PIN, ExchangeOptions
from webapp.matchup.setup import Setup
from webapp.rules.resolve.activation import Result
from webapp.views.codex_link import RANKS, link_from

blueprint = Blueprint("advice", __name__)

_TABLES = {"targets": "loadouts", "faction": "units"}
"""The views of `/advice/compare` that list building answers, each with its `rank`."""

Values = dict[str, Any]


def _gain(goal: Goal, gain: float) -> str:
    """A chance's gain is in percentage points."""
    size = abs(gain) * (100 if goal.is_chance else 1)
    text = "<0.1" if size < 0.05 else f"{size:.0f}" if size >= 9.95 else f"{size:.1f}"
    return f"{text}%" if goal.is_chance else f"{text} {goal.measure.split()[0]}"


def _goal_values(setup: Setup, result: Result) -> Values:
    """A goal that does not fit this defender stays in the link, and the headline's stands in for it."""
    goal, problem = headline_goal(result), ""
    try:
        if asked := read_goal(setup.matchup.goal):
            asked.check(result)
            goal = asked
    except BadInput as error:
        problem = f"{error.message} The goal here is “{goal.words}”."
    return {
        "problem": problem,
        "goal": goal,
        "goals": {str(each): each.words for each in (*goals_for(result), goal)},
        "shown": percent if goal.is_chance else figure,
        "gained": lambda gain: _gain(goal, gain),
        # Advice that has been taken is still judged by the goal that it was given for.
        "with_goal": lambda matchup: matchup.model_copy(update={"goal": str(goal)}),
    }


def _evaluated(calculator: Calculator, setup: Setup, answer: Answer | None) -> tuple[Evaluator, Values]:
    """Advice is on this attack: after those of any earlier attackers, and before any later."""
    earlier = answer.reports[: answer.lineup.current] if answer else []
    before = earlier[-1].result.distribution if earlier else None
    values = _goal_values(setup, calculator.solve(setup, distribution=before))
    evaluator = Evaluator(calculator, setup, values["goal"], before)
    return evaluator, {**values, "now": evaluator.now}


def _spend(calculator: Calculator, setup: Setup, answer: Answer | None) -> Values:
    evaluator, values = _evaluated(calculator, setup, answer)
    return {**values, "spending": best_spend(evaluator, setup.matchup.command_points)}


def _dice(calculator: Calculator, setup: Setup, answer: Answer | None) -> Values:
    evaluator, values = _evaluated(calculator, setup, answer)
    return {**values, "advice": dice_advice(evaluator)}


def _order(calculator: Calculator, setup: Setup, answer: Answer | None) -> Values:
    lineup, _notices = read_lineup(calculator, setup)
    values = _goal_values(setup, answer.reports[-1].result if answer else calculator.solve(setup))
    focus = focus_fire(calculator, list(map(calculator.prepare, lineup.matchups)), values["goal"])
    return {**values, "lineup": lineup, "focus": focus, "dead_by": list(enumerate(focus.dead_by, 1))}


def _exchange(calculator: Calculator, setup: Setup, answer: Answer | None) -> Values:
    if answer and answer.exchange:
        return {"exchange": answer.exchange}
    alone = {"exchange": setup.matchup.exchange or ExchangeOptions(), "focus": ""}
    return {"exchange": solve_answer(calculator, calculator.prepare(setup.matchup.model_copy(update=alone))).exchange}


def _pin(calculator: Calculator, setup: Setup, *_: object) -> Values:
    present = comparing.entry(calculator, setup)
    values = {"present": present, "pinning": comparing.pinning(setup.matchup), "limit": MAX_PIN}
    try:
        pinned = comparing.pinned(calculator, setup)
    except BadInput as error:
        return {**values, "problem": error.message}
    if pinned is None:
        return values
    overlay = comparing.overlay(pinned.outcome, present.outcome)
    changes = comparing.differences(calculator, pinned.matchup, setup.matchup)
    return {**values, "pinned": pinned, "overlay": overlay, "changes": changes}


def _list(calculator: Calculator, setup: Setup, *_: object) -> Values:
    """The figures that a list-building table has for this matchup, and the ways to those tables."""
    attacker, defender = (resolved.army for resolved in setup.sides.values())
    # A distance that suits this loadout would silence the others.
    in_range = calculator.prepare(setup.matchup.model_copy(update={"distance": None}))
    links = [("Against six targets", "From Guardsmen to a Knight", link_from(in_range, "loadouts"))]
    if setup.matchup.attacker.unit:
        against = f"Ranked against {defender.unit.name}"
        links += [(RANKS[rank], against, link_from(in_range, rank, targeted=True)) for rank in ("loadouts", "leaders")]
    army = f"Every unit of {attacker.codex.faction.name if attacker.codex.faction else 'a faction'}"
    links.append(("Codex", f"{army} against {defender.unit.name}", link_from(in_range, "units", targeted=True)))
    classes = weapon_classes(calculator.catalogue, setup.matchup.edition)
    lasting = list(zip(classes, durability(calculator, setup.matchup), strict=True))
    return {"cell": solve_cell(calculator, setup), "links": links, "durability": lasting}


PANELS: dict[str, Callable[[Calculator, Setup, Answer | None], Values]] = {
    **{"spend": _spend, "dice": _dice, "order": _order, "exchange": _exchange},
    **{"pin": _pin, "list": _list},
}


def _table_address(view: str) -> str:
    """The link goes on as it is, so that the page can name any mistake in it."""
    pairs = [(key, text) for key, text in request.args.items(multi=True) if key != "view"]
    if view == "targets":
        pairs = [(key, text) for key, text in pairs if key.partition(".")[0] != "d" or key == "d.state"]
    return f"{url_for('codex.page')}?{urlencode([('rank', _TABLES[view]), *pairs], safe='/,:;')}"


@blueprint.get("/advice/spend", defaults={"tab": "spend"})
@blueprint.get("/advice/dice", defaults={"tab": "dice"})
@blueprint.get("/advice/compare", defaults={"tab": "pin"})
@blueprint.get("/focus", defaults={"tab": "order"})
@blueprint.get("/exchange", defaults={"tab": "exchange"})
def open_tab(tab: str) -> ResponseReturnValue:
    if request.args.get("view") in _TABLES:
        return redirect(_table_address(request.args["view"]))
    rest = [pair for pair in request.args.items(multi=True) if pair[0] != "view"]
    own = [("tab", request.args.get("view") or tab), *[("exchange", "yes")] * bool(rest and tab == "exchange")]
    return redirect(f"{url_for('page.matchup')}?{urlencode([*own, *rest], safe='/,:;')}")
