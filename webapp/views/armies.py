"""The pages for pasting, reviewing, editing and building an army list."""

import re
from dataclasses import asdict, replace
from typing import Any

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from webapp.armies import editing
from webapp.armies.army import MAX_ARMY_NAME, MAX_UNREAD, Army, codex_of, summary_of, title_of, wargear_of
from webapp.armies.checks import failed_checks
from webapp.armies.list_parser import MAX_BYTES, ReadResult, read_army
from webapp.armies.review import Review, unread_lines
from webapp.armies.store import content_digest, load_army, save_army
from webapp.armies.wargear_edits import wargear_at_size
from webapp.catalogue.catalogue import NotFound
from webapp.catalogue.search import Listing
from webapp.custom_units.store import listings
from webapp.matchup.errors import BadInput
from webapp.matchup.field_types import MAX_NAME
from webapp.rules.names import slug
from webapp.rules.units.own import OWN
from webapp.views.context import catalogue, edition_asked, store, text_asked, wants_fragment
from webapp.views.game_start import PLACE_IN_GAME, play_with
from webapp.views.link_previews import army_card, render_with_card

blueprint = Blueprint("armies", __name__)
MAX_FOUND = 12
MAX_OWN_UNITS = 100
MAX_SIZES_AHEAD = 24
"""The unit screen holds the wargear for this many sizes, so that its counts follow Models without a request."""
PLAYERS = ("mine", "theirs")


@blueprint.app_template_global()
def waiting_army() -> dict[str, str]:
    """While a game is being set up, the other army: {"mine": id} or {"theirs": id}. The id is empty until chosen.

    For a list that is to go into a stored game, `game` says where.
    """
    given = ((player, request.args[player]) for player in PLAYERS if player in request.args)
    army = next(({player: each} for player, each in given if re.fullmatch(r"([\w-]{16})?", each, re.ASCII)), {})
    return army | ({"game": place} if army and PLACE_IN_GAME.fullmatch(place := request.args.get("game", "")) else {})


@blueprint.url_defaults
def keep_waiting_army(_endpoint: str, values: dict[str, Any]) -> None:
    if request.blueprint == blueprint.name:
        for player, army_id in waiting_army().items():
            values.setdefault(player, army_id)


@blueprint.app_template_global()
def device_entry(army_id: str, army: Army) -> dict[str, object]:
    """What the browser keeps of an army in its list. See static/js/army_list.js."""
    return {
        "id": army_id,
        "title": title_of(catalogue(), army),
        "summary": summary_of(catalogue(), army) if army.name else "",
        "units": len(army.units),
        "url": url_for("armies.review", army_id=army_id, **dict.fromkeys((*PLAYERS, "game"), None)),
        "digest": content_digest(army),
    }


def _army_or_404(army_id: str, place: int | None = None) -> Army:
    try:
        army = load_army(store(), army_id)
    except NotFound as error:
        abort(404, str(error))
    if place is not None and place >= len(army.units):
        abort(404, "The army has no such unit.")
    return army


def _allow_large_upload() -> None:
    request.max_content_length = request.max_form_memory_size = MAX_BYTES


def _edition_chosen() -> int:
    return 10 if request.form.get("edition") == "10" else 11


def _read_and_save(data: bytes, edition: int) -> tuple[str, ReadResult]:
    reading = read_army(catalogue(), data, edition)
    reading = replace(reading, army=reading.army.model_copy(update={"lines_left_out": len(reading.unread)}))
    return save_army(store(), reading.army), reading


def _save_and_redirect(then: str, old_id: str, old: Army, new: Army, place: int | None = None) -> ResponseReturnValue:
    """Stores `new` if it differs. `then` is an endpoint, or one of `PLAYERS` to start a game with it as that army."""
    army_id = old_id if new == old else save_army(store(), new)
    # Tells the browser's list of armies that the two are versions of one.
    replaces = None if new == old else f"{old_id}.{army_id}"
    if then in PLAYERS:
        return play_with({**waiting_army(), then: army_id}, replaces)
    return redirect(url_for(then, army_id=army_id, place=place, replaces=replaces), 303)


def _review_page(army_id: str, reading: ReadResult, message: str = "") -> str | Response:
    review = Review(catalogue(), reading.army)
    return render_with_card(
        "armies/review.html",
        army_card(reading.army),
        army_id=army_id,
        army=reading.army,
        title=title_of(catalogue(), reading.army),
        summary=summary_of(catalogue(), reading.army),
        max_name=MAX_ARMY_NAME,
        review=review,
        lines=review.line_fixes(reading.unread),
        above=review.line_fixes(reading.above),
        message=message,
        typed=request.form if message else {},
    )


@blueprint.post("/api/v1/armies")
def create() -> ResponseReturnValue:
    _allow_large_upload()
    upload = next(iter(request.files.values()), None) if request.mimetype == "multipart/form-data" else None
    army_id, reading = _read_and_save(upload.read() if upload else request.get_data(), edition_asked())
    army = reading.army
    return {
        "id": army_id,
        "url": url_for(".review", army_id=army_id),
        "edition": army.edition,
        "faction": army.faction,
        "detachments": army.detachments,
        "points": army.points,
        "stated_points": army.stated_points,
        "units": [{**unit.model_dump(exclude={"size"}), "models": unit.size} for unit in army.units],
        "unread": [*reading.unread, *unread_lines(army)],
        "above": reading.above,
        "checks": [asdict(check) for check in failed_checks(catalogue(), army)],
    }


@blueprint.get("/armies")
def index() -> ResponseReturnValue:
    return render_template("armies/index.html")


@blueprint.post("/armies")
def read() -> ResponseReturnValue:
    _allow_large_upload()
    upload = request.files.get("file")
    data = upload.read() if upload and upload.filename else request.form.get("list", "").encode()
    try:
        army_id, reading = _read_and_save(data, _edition_chosen())
    except BadInput as error:
        return render_template("armies/index.html", message=error.message), 422
    if reading.unread or reading.above:
        # These lines are not stored, so a redirect would lose them.
        return _review_page(army_id, reading)
    return redirect(url_for(".review", army_id=army_id), 303)


@blueprint.post("/armies/new")
def begin() -> ResponseReturnValue:
    army = editing.empty_army(catalogue(), request.form.get("faction", ""), _edition_chosen())
    return redirect(url_for(".add", army_id=save_army(store(), army)), 303)


@blueprint.get("/armies/<army_id>")
def review(army_id: str) -> ResponseReturnValue:
    return _review_page(army_id, ReadResult(_army_or_404(army_id)))


@blueprint.post("/armies/<army_id>")
def fix(army_id: str) -> ResponseReturnValue:
    _allow_large_upload()
    army, form = _army_or_404(army_id), request.form
    try:
        edited = editing.with_review_applied(catalogue(), army, form, form.getlist("detachment"), form.getlist("add"))
    except BadInput as error:
        # A reading gives no more lines than this, and none longer.
        unread, above = (tuple(line[:MAX_NAME] for line in form.getlist(name)) for name in ("unread", "above"))
        reading = ReadResult(army, unread[:MAX_UNREAD], above[: max(0, MAX_UNREAD - len(unread))])
        return _review_page(army_id, reading, error.message), 422
    then = form.get("then", "")
    kept = [str(place) for place in range(len(army.units)) if form.get(f"unit-{place}") != editing.REMOVE]
    if then in kept:
        return _save_and_redirect(".unit", army_id, army, edited, kept.index(then))
    steps = {"add": ".add", "play": "theirs" if "mine" in waiting_army() else "mine", "against": "theirs"}
    return _save_and_redirect({**steps, "briefing": "briefing.page"}.get(then, ".review"), army_id, army, edited)


def _own_units(text: str) -> list[Listing]:
    """The own unit whose link is the search text, or else those of the device (`own`) whose names hold it."""
    if linked := re.search(f"{OWN}[0-9a-f]+", text):
        return listings(store(), [linked[0]])
    on_device = listings(store(), request.args.get("own", "").split(",")[:MAX_OWN_UNITS])
    return [each for each in on_device if slug(text) in slug(each.name)]


@blueprint.route("/armies/<army_id>/add", methods=["GET", "POST"])
def add(army_id: str) -> ResponseReturnValue:
    army = _army_or_404(army_id)
    if request.method == "POST":
        edited = editing.with_unit_added(catalogue(), army, request.form.get("unit", ""))
        return _save_and_redirect(".add", army_id, army, edited)
    text, faction, index = text_asked("q"), codex_of(catalogue(), army).faction, catalogue().units(army.edition)
    if text:
        found = list(dict.fromkeys([*_own_units(text), *index.search(text, faction), *index.search(text)]))[:MAX_FOUND]
    elif "own" in request.args and "q" not in request.args:
        found = _own_units("")
    else:
        found = [each for each in index.of(faction) if each.mode != "Combat Patrol"] if faction else []
    return render_template(
        "armies/_found.html" if wants_fragment() else "armies/add.html",
        army_id=army_id,
        army=army,
        title=title_of(catalogue(), army),
        text=text,
        sheets=[catalogue().datasheet(each.id, army.edition) for each in found],
    )


@blueprint.route("/armies/<army_id>/units/<int:place>", methods=["GET", "POST"])
def unit(army_id: str, place: int) -> ResponseReturnValue:
    army, form, message = _army_or_404(army_id, place), request.form, ""
    if request.method == "POST":
        try:
            if "remove" in form:
                edited = editing.without_units(catalogue(), army, [place])
            else:
                edited = editing.with_unit_edited(catalogue(), army, place, form, form.getlist("enhancement"))
        except BadInput as error:
            message = error.message
        else:
            return _save_and_redirect(".review", army_id, army, edited)
    review = Review(catalogue(), army)
    sheet = review.sheets[place]
    sizes = [army.units[place].size, *(sheet.sizes[:MAX_SIZES_AHEAD] if sheet else ())]
    page = render_template(
        "armies/unit.html",
        army_id=army_id,
        army=army,
        title=title_of(catalogue(), army),
        review=review,
        place=place,
        wargear=wargear_of(army.units[place], sheet) if sheet else {},
        wargear_by_size={size: wargear_at_size(army.units[place], sheet, size) for size in sizes} if sheet else {},
        message=message,
    )
    return page, 422 if message else 200
