"""The matchup page."""

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue

from webapp.edits.conflicts import after_tap
from webapp.matchup.calculator import Calculator
from webapp.matchup.repair import read_link
from webapp.question import MAX_QUESTION, read_question
from webapp.views.context import catalogue, edition_asked, wants_fragment
from webapp.views.picker import Search
from webapp.views.screen import Screen
from webapp.views.taps import View, edits_asked, link_pairs, view_asked, with_edits

blueprint = Blueprint("page", __name__)


def render_screen(screen: Screen) -> str:
    if wants_fragment():
        return render_template("matchup/_screen.html", screen=screen)
    search = Search.asked(screen.matchup.edition) if _is_picking() else None
    values = {"screen": screen, "search": search, "answer": screen.answer, "notices": screen.view.notices}
    return render_template("matchup/page.html", **values)


def _is_picking() -> bool:
    """Without a script, the server opens the picker."""
    return "picking" in request.args and "unit" not in request.args


def _answer_question(calculator: Calculator, text: str) -> ResponseReturnValue:
    """The address keeps the question until the first tap, so that the page can say what was guessed."""
    setup = calculator.prepare(read_question(calculator, text, edition_asked()).matchup)
    query = View(question=text[: MAX_QUESTION + 1]).query(setup)
    return redirect(f"{request.script_root}/?{query}")


@blueprint.get("/")
def matchup() -> ResponseReturnValue:
    calculator, view = Calculator(catalogue()), view_asked(request.args)
    if "q" in request.args:
        return _answer_question(calculator, request.args["q"])
    setup, notices = read_link(calculator, link_pairs(request.args))
    setup, gave_way = after_tap(calculator, setup, setup.matchup)
    view.notices += [*notices, *gave_way]
    setup = with_edits(calculator, setup, [*request.args.getlist("typed"), *edits_asked(request.args)], view)
    if not view.tapped and (text := request.args.get("asked", "")[: MAX_QUESTION + 1]):
        _, guesses, problems = read_question(calculator, text, setup.matchup.edition)
        view.question, view.hints, view.notices = text, guesses, [*view.notices, *problems]
    submitted = (view.tapped or "apply" in request.args) and not _is_picking()
    if submitted and not (wants_fragment() or view.notices):
        return redirect(f"{request.script_root}/?{view.query(setup)}", 303)
    return render_screen(Screen(calculator, setup, view))
