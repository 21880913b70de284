"""The Best spend, Dice advice and Compare panels."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, Response, make_response, render_template, request

from webapp.advice import comparing
from webapp.advice.dice import dice_advice
from webapp.advice.spending import best_spend
from webapp.advice.trials import Evaluator
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput, shortened
from webapp.matchup.figures import figure, percent
from webapp.matchup.goals import Goal, goals_for, read_goal
from webapp.matchup.legality import warnings
from webapp.matchup.link import pairs_of, query_of
from webapp.matchup.model import MAX_COMMAND_POINTS, MAX_PIN, CommandPoints, Matchup
from webapp.matchup.report import Report
from webapp.views.advice_api import read_faction, read_points
from webapp.views.context import catalogue, setup_asked, wants_fragment

blueprint = Blueprint("advice", __name__)

POINTS = {"cp.a": "attacker", "cp.d": "defender"}
VIEWS = {"pin": "Pin", "targets": "Targets", "faction": "Faction"}
MAX_BARS = 12

Values = dict[str, Any]


class _Panel:
    """One request for a panel. A bad parameter is left out with a notice, as in a matchup's link."""

    def __init__(self, *own_keys: str) -> None:
        self.calculator = Calculator(catalogue())
        self.setup, self.notices = setup_asked(self.calculator, *own_keys)
        self.own = {key: request.args[key] for key in own_keys if request.args.get(key)}

    def leave_out(self, error: BadInput, *keys: str) -> None:
        self.notices.append(f"{error.message} It was left out.")
        self.own = {key: value for key, value in self.own.items() if key not in keys}

    def evaluator(self) -> Evaluator:
        matchup = self.setup.matchup
        try:
            return Evaluator(self.calculator, self.setup, read_goal(matchup.goal))
        except BadInput as error:
            if error.field != "goal":
                raise
            self.leave_out(error)
        self.setup = self.calculator.prepare(matchup.model_copy(update={"goal": ""}))
        return Evaluator(self.calculator, self.setup, None)

    def address(self, matchup: Matchup, **changes: str) -> str:
        rest, joint, version = query_of(matchup).rpartition("&")
        own = urlencode({**self.own, **changes})
        return f"{request.script_root}{request.path}?{rest}{joint}{own}{'&' * bool(own)}{version}"

    def answer(self, title: str, name: str, values: Callable[["_Panel"], Values]) -> Response:
        try:
            fragment, found = f"advice/_{name}.html", values(self)
        except BadInput as error:
            fragment, found = "advice/_refused.html", {"message": error.message}
        matchup = self.setup.matchup
        page = render_template(
            fragment if wants_fragment() else "panel.html",
            **found,
            title=title,
            fragment=fragment,
            setup=self.setup,
            notices=self.notices,
            own_notices=self.notices if wants_fragment() else [],
            fields=pairs_of(matchup)[:-1],
            address=self.address,
        )
        response = make_response(page)
        if request.headers.get("HX-Current-URL", "").partition("?")[0].endswith(request.path):
            response.headers["HX-Replace-Url"] = self.address(matchup)
        return response


def _gain(goal: Goal, gain: float) -> str:
    """A chance's gain is in percentage points."""
    size = abs(gain) * (100 if goal.is_chance else 1)
    text = "<0.1" if size < 0.05 else f"{size:.0f}" if size >= 9.95 else f"{size:.1f}"
    return f"{text}%" if goal.is_chance else f"{text} wounds"


def _goal_values(evaluator: Evaluator) -> Values:
    goal, now = evaluator.goal, evaluator.now
    return {
        "goal": goal,
        "goals": {str(each): each.words for each in (*goals_for(now.result), goal)},
        "now": now,
        "shown": percent if goal.is_chance else figure,
        "gained": lambda gain: _gain(goal, gain),
        "warnings": warnings(now.setup),
        "gaps": list(dict.fromkeys(note.name for note in Report(now.setup, now.result).not_modelled)),
    }


def _spend(panel: _Panel) -> Values:
    try:
        points = read_points({side: panel.own[key] for key, side in POINTS.items() if key in panel.own})
    except BadInput as error:
        points = CommandPoints()
        panel.leave_out(error, *POINTS)
    evaluator, counts = panel.evaluator(), [(count, count) for count in range(MAX_COMMAND_POINTS + 1)]
    return {**_goal_values(evaluator), "spending": best_spend(evaluator, points), "points": points, "counts": counts}


def _dice(panel: _Panel) -> Values:
    evaluator = panel.evaluator()
    return {**_goal_values(evaluator), "advice": dice_advice(evaluator)}


def _overlay(panel: _Panel) -> Values:
    calculator, matchup = panel.calculator, panel.setup.matchup
    present = comparing.entry(calculator, panel.setup)
    values = {"present": present, "pinning": comparing.pinning(matchup), "limit": MAX_PIN}
    try:
        pinned = comparing.pinned(calculator, panel.setup)
    except BadInput as error:
        panel.notices.append(error.message)
        return values
    if pinned is None:
        return values
    overlay = comparing.overlay(pinned.outcome, present.outcome)
    likely = [row for row in overlay.at_least if max(row[1:]) >= 0.005] or overlay.at_least[:1]
    step = -(-len(likely) // MAX_BARS)
    changes = comparing.differences(calculator, pinned.matchup, matchup)
    return {**values, "pinned": pinned, "overlay": overlay, "bars": likely[step - 1 :: step], "changes": changes}


def _compare(panel: _Panel) -> Values:
    calculator, setup = panel.calculator, panel.setup
    view = panel.own.get("view", "pin")
    if view not in VIEWS:
        panel.leave_out(BadInput(("view",), f"The view is pin, targets or faction, not “{shortened(view)}”."), "view")
        view = "pin"
    values: Values = {"view": view, "views": VIEWS}
    if view == "pin":
        return values | _overlay(panel)
    if view == "targets":
        return values | {"table": comparing.standard_targets(calculator, setup)}
    try:
        faction = read_faction(panel.own.get("faction"), setup)
    except BadInput as error:
        faction = read_faction(None, setup)
        panel.leave_out(error, "faction")
    values["faction_names"] = [("", "Pick a faction")] * (not faction) + [
        (each.id, each.name) for each in catalogue().factions.values()
    ]
    return values | {"faction": faction, "table": faction and comparing.faction_ranking(calculator, setup, faction)}


@blueprint.get("/advice/spend")
def spend() -> Response:
    return _Panel(*POINTS).answer("Best spend", "spend", _spend)


@blueprint.get("/advice/dice")
def dice() -> Response:
    return _Panel().answer("Dice advice", "dice", _dice)


@blueprint.get("/advice/compare")
def compare() -> Response:
    return _Panel("view", "faction").answer("Compare", "compare", _compare)
