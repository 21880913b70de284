"""The JSON API for odds, units and coverage."""

from time import perf_counter

from flask import Blueprint, abort
from flask.typing import ResponseReturnValue

from webapp.catalogue.catalogue import NotFound
from webapp.catalogue.coverage import coverage
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.field_types import MAX_NAME
from webapp.matchup.model import Attacker, Matchup, read_matchup
from webapp.matchup.report import Report
from webapp.rules.units.datasheet import ONLY_11TH
from webapp.views.context import catalogue, edition_asked, json_body, matchup_url, text_asked
from webapp.views.datasheet_json import datasheet_json
from webapp.views.datasheets import unit_url

blueprint = Blueprint("api", __name__)


@blueprint.get("/healthz")
def health() -> ResponseReturnValue:
    return {"status": "ok"}


@blueprint.post("/api/v1/odds")
def odds() -> ResponseReturnValue:
    calculator = Calculator(catalogue())
    setup = calculator.prepare(read_matchup(json_body()))
    if setup.matchup.exchange:
        raise BadInput(("exchange",), "These are the odds of one attack. /api/v1/exchange gives the whole exchange.")
    began = perf_counter()
    result = calculator.solve(setup)
    timing = f"engine;dur={(perf_counter() - began) * 1000:.3f}"
    return {**Report(setup, result).to_json(), "url": matchup_url(setup.matchup)}, {"Server-Timing": timing}


@blueprint.get("/api/v1/units")
def units() -> ResponseReturnValue:
    edition, text, name = edition_asked(), text_asked("q"), text_asked("faction")
    try:
        faction = catalogue().faction(name) if name else None
    except NotFound as error:
        raise BadInput(("faction",), str(error)) from None
    index, blank = catalogue().units(edition), Matchup.model_validate({"edition": edition})
    return {
        "units": [
            {
                "id": listing.id,
                "name": listing.name,
                "faction": catalogue().factions[listing.faction].name,
                "mode": listing.mode,
                "page": unit_url(listing.id, edition),
                "url": matchup_url(blank.model_copy(update={"attacker": Attacker(unit=listing.id)})),
            }
            for listing in (index.search(text, faction) if text else index.of(faction))
        ],
        "notes": list(filter(None, [catalogue().legends_hint(text, edition)])),
    }


@blueprint.get("/api/v1/units/<faction>/<name>")
def datasheet(faction: str, name: str) -> ResponseReturnValue:
    edition = edition_asked()
    try:
        sheet = catalogue().find_datasheet(f"{faction}/{name}"[:MAX_NAME], None, edition)
    except NotFound as error:
        abort(404, str(error))
    if sheet.mode == ONLY_11TH:
        abort(404, f"10th edition never had {sheet.name}.")
    return {**datasheet_json(sheet), "page": unit_url(sheet.id, edition)}


@blueprint.get("/api/v1/coverage")
def rule_coverage() -> ResponseReturnValue:
    edition = edition_asked()
    return {
        "edition": edition,
        "date": catalogue().contents.rules_date if edition == 11 else None,
        "factions": [
            {
                "id": each.id,
                "name": each.name,
                **{status: each.counts[status] for status in ("modelled", "no_effect", "not_modelled")},
                "unverified": each.unverified,
                "missing": [
                    {"group": rule.group, "name": rule.name, "reason": rule.entry.not_modelled} for rule in each.missing
                ],
            }
            for each in coverage(catalogue(), edition)
        ],
    }
