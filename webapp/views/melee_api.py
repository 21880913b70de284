"""The JSON forms of several charges and of the order of fights. docs/exchange.md describes them."""

from flask import Blueprint
from flask.typing import ResponseReturnValue

from webapp.exchange.melee_requests import charges_asked, fights_asked
from webapp.matchup.calculator import Calculator
from webapp.views.context import catalogue, json_body

blueprint = Blueprint("melee_api", __name__, url_prefix="/api/v1")


@blueprint.post("/charges")
def charges() -> ResponseReturnValue:
    return charges_asked(Calculator(catalogue()), json_body()).to_json()


@blueprint.post("/fights")
def fights() -> ResponseReturnValue:
    return fights_asked(Calculator(catalogue()), json_body()).to_json()
