"""Sharing a matchup: the share page, short links, and the preview card."""

from collections.abc import Iterable
from urllib.parse import parse_qsl

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from webapp.answer.answer import Answer, solve_answer
from webapp.catalogue.catalogue import NotFound
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.figures import figure, percent
from webapp.matchup.link import Pairs, query_of
from webapp.matchup.model import read_matchup
from webapp.matchup.repair import read_link
from webapp.matchup.short_links import Figures, ShortLink, load_link, save_link
from webapp.views.card import PageCard, matchup_card, page_card
from webapp.views.context import catalogue, json_body, matchup_url, store, wants_fragment
from webapp.views.link_previews import LinkPreview
from webapp.views.page import render_screen
from webapp.views.qr import qr_svg
from webapp.views.screen import Screen
from webapp.views.summary import summary
from webapp.views.taps import View

blueprint = Blueprint("sharing", __name__)
blueprint.add_app_template_global(summary)

SITE_CARD = PageCard(
    "If this unit attacks that one, what happens?",
    "Exact Warhammer 40,000 odds at the table, for 11th and 10th edition",
    rows=(
        ("Any unit against any unit", "with leaders, wargear and stratagems"),
        ("The dice to roll", "for each weapon"),
        ("Advice", "on where a command point does most"),
        ("Your army against theirs", "from a pasted list"),
    ),
)


@blueprint.app_template_global()
def in_full(address: str) -> str:
    return request.host_url.rstrip("/") + address


@blueprint.app_template_global()
def matchup_preview(answer: Answer, notices: Iterable[str]) -> LinkPreview:
    said = summary(answer, notices)
    image = f"{url_for('sharing.card')}?{query_of(answer.setup.matchup)}"
    return LinkPreview(said.title, said.description, in_full(image))


def _solved(pairs: Pairs) -> tuple[Answer, list[str]]:
    calculator = Calculator(catalogue())
    setup, notices = read_link(calculator, pairs)
    return solve_answer(calculator, setup), notices


def _stored(link_id: str) -> ShortLink:
    try:
        return load_link(store(), link_id)
    except NotFound as error:
        abort(404, str(error))


def _share_page(answer: Answer, notices: list[str], link_id: str = "") -> str:
    matchup = answer.setup.matchup
    link = in_full(url_for(".follow", link_id=link_id) if link_id else matchup_url(matchup))
    try:
        code = qr_svg(link, "QR code of this matchup")
    except BadInput:
        code = None
    template = "sharing/_ways.html" if wants_fragment() else "sharing/page.html"
    values = {"link": link, "code": code, "short": bool(link_id), "notices": notices, "query": query_of(matchup)}
    return render_template(template, answer=answer, said=summary(answer), matchup=matchup, **values)


@blueprint.post("/api/v1/links")
def create() -> ResponseReturnValue:
    calculator = Calculator(catalogue())
    setup = calculator.prepare(read_matchup(json_body()))
    link_id = save_link(store(), setup.matchup, solve_answer(calculator, setup, working=False).result.outcome)
    url = url_for(".follow", link_id=link_id)
    return {"id": link_id, "url": url, "absolute_url": in_full(url)}


@blueprint.get("/share")
def ways() -> ResponseReturnValue:
    return _share_page(*_solved(request.args.items(multi=True)))


@blueprint.post("/share")
def shorten() -> ResponseReturnValue:
    answer, notices = _solved(parse_qsl(request.form.get("query", "")))
    link_id = save_link(store(), answer.setup.matchup, answer.result.outcome)
    if wants_fragment() or notices:
        return _share_page(answer, notices, link_id)
    return redirect(url_for(".short_ways", link_id=link_id), 303)


@blueprint.get("/s/<link_id>/share")
def short_ways(link_id: str) -> ResponseReturnValue:
    return _share_page(*_solved(_stored(link_id).pairs), link_id)


def _in_words(figures: Figures) -> str:
    destroyed, slain, lost = figures
    return f"{percent(destroyed)} destroyed, {figure(slain)} slain and {figure(lost)} wounds lost"


def changes_since(link: ShortLink, calculator: Calculator, answer: Answer | None) -> list[str]:
    """A notice, if a short link no longer gives the figures that it was made with."""
    then = _in_words(link.figures)
    if answer is None:
        return [f"When this link was made, on {link.date}, it gave {then}."]
    now = _in_words(Figures.of(answer.result.outcome))
    # A link that release 0.1 made of several attackers holds the figures of the matchup's own attacker.
    alone = len(answer.reports) > 1 and _in_words(Figures.of(calculator.solve(answer.setup, working=False).outcome))
    if then in (now, alone):
        return []
    return [f"Newer data changed these odds. On {link.date} this link gave {then}. Now it gives {now}."]


@blueprint.get("/s/<link_id>")
def follow(link_id: str) -> ResponseReturnValue:
    link, calculator = _stored(link_id), Calculator(catalogue())
    setup, notices = read_link(calculator, link.pairs)
    screen = Screen(calculator, setup, View(notices=notices))
    notices[:0] = changes_since(link, calculator, screen.answer)
    return render_screen(screen)


@blueprint.get("/card.png")
def card() -> ResponseReturnValue:
    return matchup_card(summary(*_solved(request.args.items(multi=True))))


@blueprint.get("/woundroll.png")
def site_card() -> ResponseReturnValue:
    return page_card(SITE_CARD)
