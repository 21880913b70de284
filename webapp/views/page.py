"""The matchup page."""

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue

from webapp.edits.conflicts import after_tap
from webapp.matchup.calculator import Calculator
from webapp.matchup.repair import read_link
from webapp.matchup.setup import Setup
from webapp.views.context import catalogue, wants_fragment
from webapp.views.picker import Search
from webapp.views.screen import Screen
from webapp.views.taps import View, edits_asked, link_pairs, view_asked, with_edits

blueprint = Blueprint("page", __name__)


def render_screen(calculator: Calculator, setup: Setup, view: View) -> str:
    screen = Screen(calculator, setup, view)
    if wants_fragment():
        return render_template("matchup/_screen.html", screen=screen)
    search = Search.asked(setup.matchup.edition) if "picking" in request.args and "unit" not in request.args else None
    return render_template(
        "matchup/page.html", screen=screen, search=search, answer=screen.answer, notices=view.notices
    )


@blueprint.get("/")
def matchup() -> ResponseReturnValue:
    calculator, view = Calculator(catalogue()), view_asked(request.args)
    setup, notices = read_link(calculator, link_pairs(request.args))
    setup, gave_way = after_tap(calculator, setup, setup.matchup)
    view.notices += [*notices, *gave_way]
    setup = with_edits(calculator, setup, [*request.args.getlist("typed"), *edits_asked(request.args)], view)
    submitted = view.tapped or ("apply" in request.args and "picking" not in request.args)
    if submitted and not (wants_fragment() or view.notices):
        return redirect(f"{request.script_root}/?{view.query(setup)}", 303)
    return render_screen(calculator, setup, view)
