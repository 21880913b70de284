"""The whole exchange: its panel, its page and its JSON form."""

from urllib.parse import urlencode

from flask import Blueprint, make_response, render_template, request, url_for
from flask.typing import ResponseReturnValue

from webapp.engine.outcome import mean_of
from webapp.exchange.solving import read_options, solve_exchange
from webapp.exchange.switches import switches, with_switches
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.link import PREFIXES, pairs_of, query_of
from webapp.matchup.model import MAX_CHARGE, MAX_RULES, ExchangeOptions, Matchup, read_matchup
from webapp.matchup.repair import repaired
from webapp.matchup.setup import Setup
from webapp.views.context import catalogue, json_body, setup_asked, wants_fragment

blueprint = Blueprint("exchange", __name__)

_SWITCHES = tuple(f"{verb}.{prefix}" for verb in ("use", "had") for prefix in PREFIXES)
"""The panel's form sends the rules that are ticked, and those that were when it was shown."""


def _address(matchup: Matchup, terms: ExchangeOptions) -> str:
    own = urlencode(terms.model_dump(exclude_defaults=True))
    return f"{url_for('exchange.panel')}?{own}{'&' if own else ''}{query_of(matchup)}"


def _with_ticked_rules(calculator: Calculator, setup: Setup) -> tuple[Setup, list[str]]:
    matchup = setup.matchup
    if not setup.complete or not any(key in request.args for key in _SWITCHES):
        return setup, []
    for prefix, name in PREFIXES.items():
        on, had = (request.args.getlist(f"{verb}.{prefix}")[:MAX_RULES] for verb in ("use", "had"))
        changed = {rule.rpartition("/")[0] for rule in on if rule not in had}
        kept = [pick for pick in setup.sides[name].picks if pick.option and (pick.id in on or pick.id not in had)]
        rules = {pick.rule for pick in kept if pick.rule.id in changed}
        replaced = {
            pick.id for rule in rules for pick in rule.displaced_options([each for each in kept if each.rule is rule])
        }
        matchup = with_switches(matchup, name, [rule for rule in on if rule not in replaced], [*had, *replaced])
    return repaired(calculator, matchup.model_dump(mode="json", exclude_defaults=True))


@blueprint.get("/exchange")
def panel() -> ResponseReturnValue:
    calculator = Calculator(catalogue())
    setup, notices = setup_asked(calculator, *ExchangeOptions.model_fields, *_SWITCHES)
    (setup, problems), terms, exchange = _with_ticked_rules(calculator, setup), ExchangeOptions(), None
    try:
        terms = read_options({key: text for key in ExchangeOptions.model_fields if (text := request.args.get(key))})
        exchange = solve_exchange(calculator, setup, terms)
    except BadInput as error:
        problems.append(error.message)
    page = render_template(
        "exchange/_panel.html" if wants_fragment() else "panel.html",
        title="The whole exchange",
        fragment="exchange/_panel.html",
        setup=setup,
        notices=notices,
        problems=problems,
        terms=terms,
        exchange=exchange,
        switches={prefix: switches(setup, name) for prefix, name in PREFIXES.items()} if setup.complete else {},
        pairs=pairs_of(setup.matchup),
        address=_address(setup.matchup, terms),
        charging=_address(
            setup.matchup.model_copy(update={"phase": "fight", "situation": ()}), ExchangeOptions(charge=7)
        ),
        gaps=range(3, MAX_CHARGE + 1),
        mean_of=mean_of,
    )
    response = make_response(page)
    if request.headers.get("HX-Current-URL", "").partition("?")[0].endswith(url_for("exchange.panel")):
        response.headers["HX-Replace-Url"] = _address(setup.matchup, terms)
    return response


@blueprint.post("/api/v1/exchange")
def answer() -> ResponseReturnValue:
    body, calculator = json_body(), Calculator(catalogue())
    terms = read_options(
        {key: body.pop(key) for key in ExchangeOptions.model_fields if isinstance(body, dict) and key in body}
    )
    setup = calculator.prepare(read_matchup(body))
    return {**solve_exchange(calculator, setup, terms).to_json(), "url": _address(setup.matchup, terms)}
