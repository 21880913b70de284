"""Sharing a matchup: the share page, short links, and the preview card."""

from urllib.parse import parse_qsl

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from webapp.catalogue.catalogue import NotFound
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.figures import figure, percent
from webapp.matchup.link import Pairs, query_of
from webapp.matchup.model import read_matchup
from webapp.matchup.report import Report
from webapp.matchup.short_links import Figures, ShortLink, load_link, save_link
from webapp.views.card import card_png
from webapp.views.context import catalogue, json_body, matchup_url, store, wants_fragment
from webapp.views.form import read_link
from webapp.views.page import page_values
from webapp.views.qr import qr_svg
from webapp.views.summary import summary

blueprint = Blueprint("sharing", __name__)
blueprint.add_app_template_global(summary)

CARD_SECONDS = 3600


@blueprint.app_template_global()
def in_full(address: str) -> str:
    return request.host_url.rstrip("/") + address


def _solved(pairs: Pairs) -> tuple[Report, list[str]]:
    calculator = Calculator(catalogue())
    parsed = read_link(calculator, pairs)
    return Report(parsed.setup, calculator.solve(parsed.setup)), parsed.notices


def _stored(link_id: str) -> ShortLink:
    try:
        return load_link(store(), link_id)
    except NotFound as error:
        abort(404, str(error))


def _share_page(report: Report, notices: list[str], link_id: str = "") -> str:
    matchup = report.setup.matchup
    link = in_full(url_for(".follow", link_id=link_id) if link_id else matchup_url(matchup))
    try:
        code = qr_svg(link, "QR code of this matchup")
    except BadInput:
        code = None
    template = "sharing/_ways.html" if wants_fragment() else "sharing/page.html"
    values = {"link": link, "code": code, "short": bool(link_id), "notices": notices, "query": query_of(matchup)}
    return render_template(template, said=summary(report), matchup=matchup, **values)


@blueprint.post("/api/v1/links")
def create() -> ResponseReturnValue:
    calculator = Calculator(catalogue())
    setup = calculator.prepare(read_matchup(json_body()))
    link_id = save_link(store(), setup.matchup, calculator.solve(setup, working=False).outcome)
    url = url_for(".follow", link_id=link_id)
    return {"id": link_id, "url": url, "absolute_url": in_full(url)}


@blueprint.get("/share")
def ways() -> ResponseReturnValue:
    return _share_page(*_solved(request.args.items(multi=True)))


@blueprint.post("/share")
def shorten() -> ResponseReturnValue:
    report, notices = _solved(parse_qsl(request.form.get("query", "")))
    link_id = save_link(store(), report.setup.matchup, report.outcome)
    if wants_fragment() or notices:
        return _share_page(report, notices, link_id)
    return redirect(url_for(".short_ways", link_id=link_id), 303)


@blueprint.get("/s/<link_id>/share")
def short_ways(link_id: str) -> ResponseReturnValue:
    return _share_page(*_solved(_stored(link_id).pairs), link_id)


def _in_words(figures: Figures) -> str:
    destroyed, slain, lost = figures
    return f"{percent(destroyed)} destroyed, {figure(slain)} slain and {figure(lost)} wounds lost"


@blueprint.get("/s/<link_id>")
def follow(link_id: str) -> ResponseReturnValue:
    link, calculator = _stored(link_id), Calculator(catalogue())
    values = page_values(calculator, read_link(calculator, link.pairs))
    then = _in_words(link.figures)
    now = _in_words(Figures.of(values["report"].outcome)) if "report" in values else ""
    if not now:
        values["notices"].append(f"When this link was made, on {link.date}, it gave {then}.")
    elif now != then:
        values["notices"].insert(
            0, f"Newer data changed these odds. On {link.date} this link gave {then}. Now it gives {now}."
        )
    return render_template("matchup/page.html", **values)


@blueprint.get("/card.png")
def card() -> ResponseReturnValue:
    report, notices = _solved(request.args.items(multi=True))
    said = summary(report)
    png = card_png(said._replace(caveat=notices[0]) if notices else said)
    return Response(png, mimetype="image/png", headers={"Cache-Control": f"public, max-age={CARD_SECONDS}"})
