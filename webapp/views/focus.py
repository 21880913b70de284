"""Focus fire: its panel, its page and its JSON form."""

from flask import Blueprint, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from webapp.advice.focus import MAX_ATTACKERS, focus_fire
from webapp.advice.focus_lineup import Lineup, read_lineup, read_request
from webapp.catalogue.catalogue import NotFound
from webapp.catalogue.search import Listing
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.goals import goals_for, read_goal
from webapp.matchup.link import pairs_of, query_of
from webapp.matchup.setup import Setup
from webapp.views.context import catalogue, json_body, setup_asked, text_asked, wants_fragment

blueprint = Blueprint("focus", __name__)

MAX_FOUND = 8


def _address(lineup: Lineup) -> str:
    return f"{url_for('focus.panel')}?{query_of(lineup.link())}"


def _found(setup: Setup, text: str) -> list[Listing]:
    """The attacker's own army first."""
    index, resolved = catalogue().units(setup.matchup.edition), setup.sides.get("attacker")
    faction = resolved.army.codex.faction if resolved else None
    found = dict.fromkeys([*index.search(text, faction, MAX_FOUND), *index.search(text, None, MAX_FOUND)])
    return ([listing for listing in found if listing.mode != "Combat Patrol"] or list(found))[:MAX_FOUND]


@blueprint.get("/focus/find")
def find() -> ResponseReturnValue:
    setup, _ = setup_asked(Calculator(catalogue()), "find")
    text = text_asked("find")
    return render_template("focus/_found.html", text=text, found=_found(setup, text))


@blueprint.get("/focus")
def panel() -> ResponseReturnValue:
    calculator = Calculator(catalogue())
    setup, notices = setup_asked(calculator, "find", "add")
    text, values, goal = text_asked("find"), {}, None
    lineup, problems = read_lineup(calculator, setup) if setup.complete else (Lineup((setup.matchup,)), [])
    try:
        goal = read_goal(setup.matchup.goal)
        if (unit := text_asked("add")) and setup.complete:
            sheet = catalogue().find_datasheet(unit, None, setup.matchup.edition)
            return redirect(_address(lineup.with_unit(calculator, sheet)), 303)
    except (BadInput, NotFound) as error:
        problems.append(str(error))
    setups = [calculator.prepare(matchup) for matchup in lineup.matchups]
    try:
        focus = focus_fire(calculator, setups, goal)
        values = {"focus": focus, "goals": goals_for(focus.given.results[-1])}
    except BadInput as error:
        problems.append(error.message)
    return render_template(
        "focus/_panel.html" if wants_fragment() else "panel.html",
        title="Focus fire",
        fragment="focus/_panel.html",
        setup=setup,
        notices=notices,
        problems=problems,
        lineup=lineup,
        setups=setups if setup.complete else [],
        room=len(setups) < MAX_ATTACKERS,
        address=_address,
        pairs=pairs_of(lineup.link()),
        text=text,
        found=_found(setup, text),
        **values,
    )


@blueprint.post("/api/v1/focus")
def answer() -> ResponseReturnValue:
    calculator = Calculator(catalogue())
    setups = read_request(calculator, json_body())
    focus = focus_fire(calculator, setups, read_goal(setups[0].matchup.goal))
    return {**focus.to_json(), "url": _address(Lineup(tuple(setup.matchup for setup in setups)))}
