"""The JSON form of the whole exchange."""

from flask import Blueprint, url_for
from flask.typing import ResponseReturnValue

from webapp.exchange.solving import read_options, solve_exchange
from webapp.matchup.calculator import Calculator
from webapp.matchup.link import query_of
from webapp.matchup.model import ExchangeOptions, read_matchup
from webapp.views.context import catalogue, json_body

blueprint = Blueprint("exchange", __name__)


@blueprint.post("/api/v1/exchange")
def answer() -> ResponseReturnValue:
    body, calculator = json_body(), Calculator(catalogue())
    given = {key: body.pop(key) for key in ExchangeOptions.model_fields if isinstance(body, dict) and key in body}
    options, setup = read_options(given), calculator.prepare(read_matchup(body))
    options = options if given else setup.matchup.exchange or options
    query = query_of(setup.matchup.model_copy(update={"exchange": options, "focus": ""}))
    url = f"{url_for('advice.open_tab', tab='exchange')}?{query}"
    return {**solve_exchange(calculator, setup, options).to_json(), "url": url}
