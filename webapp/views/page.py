"""The matchup page, and its unit pickers."""

from typing import Any

from flask import Blueprint, Response, make_response, redirect, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import ServiceUnavailable

from webapp.catalogue.search import Listing, UnitIndex
from webapp.custom_units.store import listings
from webapp.matchup.calculator import Calculator
from webapp.matchup.charts import Chart
from webapp.matchup.errors import BadInput
from webapp.matchup.legality import command_points, warnings
from webapp.matchup.link import PREFIXES, query_of
from webapp.matchup.model import MAX_NAME, SIDES
from webapp.matchup.previews import Previewer
from webapp.matchup.ranges import distance_row
from webapp.matchup.report import Report
from webapp.views.context import catalogue, edition_asked, matchup_url, store, wants_fragment
from webapp.views.form import ParsedMatchup, drop_contradictions, read_form, read_link
from webapp.views.squads import unit_view
from webapp.views.switches import charge_switch, side_switches, situation_switches

blueprint = Blueprint("page", __name__)

MAX_FOUND = 12
MAX_RECENT = 70


def _found(edition: int, text: str, faction_id: str, recent: list[str]) -> list[Listing]:
    """Recent units first. Combat Patrol datasheets are shown only when nothing else matches."""
    index, faction = catalogue().units(edition), catalogue().factions.get(faction_id)
    text = text.strip()[:MAX_NAME]
    try:
        own = [each for each in listings(store(), recent) if each.faction in catalogue().factions]
    except ServiceUnavailable:  # The picker must go on without the database.
        own = []
    mine = UnitIndex(own, catalogue().factions)
    if not text and not faction:
        known = (mine.by_id.get(unit) or index.by_id.get(unit) for unit in dict.fromkeys(recent))
        return list(dict.fromkeys([*[each for each in known if each and each.offered][:MAX_FOUND], *own[:MAX_FOUND]]))
    found = [each for among in (mine, index) for each in (among.search(text, faction) if text else among.of(faction))]
    found = [listing for listing in found if listing.mode != "Combat Patrol"] or found
    found.sort(key=lambda listing: listing.id not in recent and listing.name.casefold() != text.casefold())
    return found[:MAX_FOUND] if text else found


@blueprint.get("/pick")
def pick() -> ResponseReturnValue:
    prefix = "d" if "find.d" in request.args else "a"
    text, faction = request.args.get(f"find.{prefix}", ""), request.args.get(f"find.{prefix}.faction", "")
    found = _found(edition_asked(), text, faction, request.args.get("recent", "").split(",")[:MAX_RECENT])
    return render_template("matchup/_found.html", prefix=prefix, text=text, found=found)


def _solved(calculator: Calculator, parsed: ParsedMatchup) -> dict[str, Any]:
    setup = parsed.setup
    try:
        report = Report(setup, calculator.solve(setup))
    except BadInput as error:
        parsed.notices.append(error.message)
        return {}
    outcome = report.outcome
    charts = [Chart("Wounds lost", outcome.wounds_lost)]
    previewer = Previewer(calculator, setup, outcome)
    if outcome.target.models > 1:
        charts.insert(previewer.measure == "wounds", Chart("Models slain", outcome.models_slain))
    return {"report": report, "charts": charts, "previewer": previewer}


def page_values(calculator: Calculator, parsed: ParsedMatchup) -> dict[str, Any]:
    setup = parsed.setup
    solved = _solved(calculator, parsed) if setup.complete else {}
    previewer, searches = solved.get("previewer"), parsed.searches
    situations = situation_switches(setup, previewer) if setup.complete else ([], [])
    return {
        **solved,
        "setup": setup,
        "matchup": setup.matchup,
        "query": query_of(setup.matchup),
        "typed": parsed.typed,
        "notices": parsed.notices,
        "warnings": warnings(setup),
        "searches": searches,
        "factions": tuple((each.id, (*each.aliases, each.name)[0]) for each in catalogue().factions.values()),
        "found": {
            prefix: _found(
                setup.matchup.edition,
                searches.get(f"find.{prefix}", ""),
                searches.get(f"find.{prefix}.faction", ""),
                [],
            )
            for prefix in PREFIXES
        },
        "units": {name: unit_view(catalogue(), setup, name) for name in SIDES},
        "ranges": distance_row(setup, previewer) if setup.complete and not setup.setting.melee else None,
        "situations": situations,
        "charge": charge_switch(setup, situations),
        "switches_by_side": {name: side_switches(setup, name, previewer) for name in setup.sides},
        "spent": {name: command_points(resolved) for name, resolved in setup.sides.items()},
    }


@blueprint.get("/")
def matchup() -> ResponseReturnValue:
    calculator, pairs = Calculator(catalogue()), list(request.args.items(multi=True))
    from_form = "was" in request.args
    parsed = read_form(calculator, pairs) if from_form else read_link(calculator, pairs)
    drop_contradictions(calculator, parsed, parsed.setup)
    address = matchup_url(parsed.setup.matchup)
    if from_form and not (wants_fragment() or parsed.notices or any(parsed.searches.values())):
        return redirect(address, 303)
    template = "matchup/_matchup.html" if wants_fragment() else "matchup/page.html"
    response: Response = make_response(render_template(template, **page_values(calculator, parsed)))
    unchanged = request.headers.get("HX-Current-URL", "").endswith(address)
    response.headers["HX-Replace-Url" if unchanged else "HX-Push-Url"] = address
    return response
