"""The JSON form of focus fire."""

from flask import Blueprint, url_for
from flask.typing import ResponseReturnValue

from webapp.advice.focus import focus_fire
from webapp.advice.focus_lineup import Lineup, read_request
from webapp.matchup.calculator import Calculator
from webapp.matchup.goals import read_goal
from webapp.matchup.link import query_of
from webapp.views.context import catalogue, json_body

blueprint = Blueprint("focus", __name__)


@blueprint.post("/api/v1/focus")
def answer() -> ResponseReturnValue:
    calculator = Calculator(catalogue())
    setups = read_request(calculator, json_body())
    focus = focus_fire(calculator, setups, read_goal(setups[0].matchup.goal))
    link = Lineup(tuple(setup.matchup for setup in setups)).link()
    return {**focus.to_json(), "url": f"{url_for('advice.open_tab', tab='order')}?{query_of(link)}"}
