"""A game's screen, its moves and its news."""

import re

from flask import Blueprint, Response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from webapp.game.log import MAX_MOVES, key_of, moves_after
from webapp.game.summary import summaries, verdict
from webapp.game.tally import play_on_tally
from webapp.matchup.errors import BadInput
from webapp.views.card import PageCard
from webapp.views.context import store, wants_fragment
from webapp.views.game_dice import with_dice
from webapp.views.game_matchup import GameMatchup
from webapp.views.game_plan import PlanTab
from webapp.views.game_start import lobby
from webapp.views.game_table import Table
from webapp.views.game_taps import make_edit, make_move
from webapp.views.game_view import GameView, OpenGame, read_view, stored_game
from webapp.views.link_previews import render_with_card
from webapp.views.qr import qr_svg
from webapp.views.taps import MAX_EDITS, edits_asked

blueprint = Blueprint("game", __name__)

MAX_CARD_ROWS = 8


def _render(view: GameView) -> str:
    planned = PlanTab(view) if view.tab == "plan" and not view.attack else None
    table, attack = Table(view), view.attack
    values: dict[str, object] = {"table": table, "planned": planned, "template": "game/_screen.html"}
    if attack:
        try:
            values.update(screen=GameMatchup(table, with_dice(view, attack)), template="matchup/_screen.html")
        except BadInput as error:
            view.page.notices.append(error.message)
            view.close_matchup()
            return _render(view)
    return render_template(str(values["template"]) if wants_fragment() else "game/screen.html", **values)


def _reply(view: GameView, tapped: bool) -> ResponseReturnValue:
    view.page.tapped = tapped
    if tapped and (attack := view.attack):
        with_dice(view, attack)  # A redirect would lose its notice.
    if tapped and not (wants_fragment() or view.page.notices):
        return redirect(view.address, 303)
    return _render(view), {"Cache-Control": "no-cache"}


def _check_count(taps: int) -> None:
    if taps > MAX_EDITS:
        raise BadInput(("do",), f"A request is limited to {MAX_EDITS} taps.")


@blueprint.get("/game/<mine>/<theirs>")
@blueprint.get("/games/<game_id>")
def screen(**route: str) -> ResponseReturnValue:
    """Writes nothing. A game that is not stored takes its tally's moves as `do`."""
    source, taps = OpenGame(route), request.args.getlist("do")
    if not all(player.army_id for player in source.game.players):
        return lobby(source)
    _check_count(len(taps))
    view = read_view(source)
    for text in taps:
        try:
            if source.stored or ":" in text:
                make_edit(view, None, text)
            else:
                play_on_tally(source.game, text)
        except BadInput as error:
            view.page.notices.append(error.in_words)
    return _reply(view, bool(taps))


def _taps_sent() -> list[tuple[str, str, str]]:
    """Each one's id, whether it is a `move` or an edit (`do`), and its text. Without a script they have no ids."""
    form = request.form
    if "id" in form:
        return list(zip(*(form.getlist(name) for name in ("id", "kind", "tap")), strict=False))
    edits = (("", "do", text) for text in edits_asked(form))
    return [*edits, *(("", "move", text) for text in form.getlist("move"))]


@blueprint.post("/game/<mine>/<theirs>")
@blueprint.post("/games/<game_id>")
def tap(**route: str) -> ResponseReturnValue:
    """The first move stores a game that was only in its address. A refused tap gets a notice, and the others go on."""
    source, taps = OpenGame(route), _taps_sent()
    _check_count(len(taps))
    view = read_view(source)
    for tap_id, kind, text in taps:
        try:
            (make_move if kind == "move" else make_edit)(view, tap_id, text)
        except BadInput as error:
            view.page.notices.append(error.in_words)
    return _reply(view, True)


@blueprint.get("/game/<mine>/<theirs>/rows")
def rows(**route: str) -> ResponseReturnValue:
    return redirect(read_view(OpenGame(route)).address, 303)


@blueprint.get("/games/<game_id>/news")
def news(game_id: str) -> ResponseReturnValue:
    """204 if the log is as the page saw it. It reads no list and works out nothing."""
    seen = request.args.get("seen", "")
    if not re.fullmatch("[0-9]{1,5}", seen) or int(seen) > MAX_MOVES:
        raise BadInput(("seen",), f"“seen” is a number of moves, up to {MAX_MOVES:,}.")
    first, moves = moves_after(store(), key_of(game_id), int(seen), request.args.get("last", ""))
    headers = {"Cache-Control": "no-store"}
    if first == int(seen) and not moves:
        return Response(status=204, headers=headers)
    return {"moves": first + len(moves)}, headers


@blueprint.get("/reports/<key>")
def report(key: str) -> ResponseReturnValue:
    stored = stored_game(key)
    armies = summaries(stored.game, stored.standing)
    title, dice, state = " against ".join(army.player.name for army in armies), verdict(armies), stored.state
    figures = tuple((f"Wounds by {army.player.name}", str(army.dealt)) for army in armies)
    best = sorted((each for army in armies for each in army.units if each.dealt), key=lambda each: -each.dealt)
    rows = tuple((each.unit.name, f"{each.dealt:.0f} wounds") for each in best[:MAX_CARD_ROWS])
    link = url_for(".report", key=key, _external=True)
    values = {"title": title, "armies": armies, "dice": dice, "state": state, "link": link}
    card = PageCard(title, dice.rstrip("."), figures, rows)
    return render_with_card("game/report.html", card, qr=qr_svg(link, "QR code of this report"), **values)
