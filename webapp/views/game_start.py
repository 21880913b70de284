"""Starting a game: choosing the armies, inviting the other player, and joining."""

import re
import secrets
from collections.abc import Mapping

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from webapp.armies.army import Army, title_of
from webapp.catalogue.catalogue import NotFound
from webapp.game.game import Game, new_state
from webapp.game.log import key_of, start_game
from webapp.game.players import check_editions
from webapp.game.tally import tally_of
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.views.context import army_linked, catalogue, store
from webapp.views.game_view import OpenGame, stored_game
from webapp.views.qr import qr_svg
from webapp.views.sharing import in_full

blueprint = Blueprint("game_start", __name__)

PLACE_IN_GAME = re.compile(r"([A-Za-z0-9_-]{16})\.([01])\.([01])")
"""Where an army is to go: a game's id, the seat of this phone, and the player whose army it is."""

Chosen = dict[str, tuple[str, Army]]
"""The id and the list of `mine` and of `theirs`."""


def _chosen(given: Mapping[str, str]) -> tuple[Chosen, list[str]]:
    armies, notices = {}, []
    for name in (name for name in ("mine", "theirs") if given.get(name, "").strip()):
        try:
            armies[name] = army_linked(given[name])
        except NotFound as error:
            notices.append(str(error))
    return armies, notices


def _chooser(armies: Chosen, notices: list[str], place: str = "", **values: object) -> ResponseReturnValue:
    page = render_template(
        "game/choose.html",
        ids={name: army_id for name, (army_id, _) in armies.items()},
        armies={name: army for name, (_, army) in armies.items()},
        titles={name: title_of(catalogue(), army) for name, (_, army) in armies.items()},
        notices=notices,
        place=place if PLACE_IN_GAME.fullmatch(place) else "",
        **values,
    )
    return page, 422 if notices else 200


@blueprint.get("/game")
def choose() -> ResponseReturnValue:
    armies, notices = _chosen(request.args)
    if len(armies) == 2:
        try:
            check_editions([army for _, army in armies.values()])
        except BadInput as error:
            notices.append(error.message)
        else:
            mine, theirs = armies["mine"][0], armies["theirs"][0]
            return redirect(
                url_for("game.screen", mine=mine, theirs=theirs, replaces=request.args.get("replaces")), 303
            )
    return _chooser(armies, notices)


def play_with(given: Mapping[str, str], replaces: str | None = None) -> ResponseReturnValue:
    """For a POST. Puts an army into `game`, or starts a game with both armies, or with `mine` for an `invite`."""
    armies, notices = _chosen(given)
    place = PLACE_IN_GAME.fullmatch(given.get("game", ""))
    try:
        if place and (name := "mine" if place[2] == place[3] else "theirs") in armies:
            move = f"army.{place[3]}={armies[name][0]}"
            stored_game(key_of(place[1])).make(secrets.token_urlsafe(9), move, int(place[2]))
            game_id, seat = place[1], int(place[2])
        elif not (place or notices) and (len(armies) == 2 or ("invite" in given and "mine" in armies)):
            game = Game(Calculator(catalogue()), new_state(list(armies.values())))
            game_id, seat = start_game(store(), game.state), 0
        elif not (place or notices):
            ids = {name: army_id for name, (army_id, _) in armies.items()}
            return redirect(url_for("game_start.choose", **ids, replaces=replaces), 303)  # type: ignore[arg-type]
        else:
            return _chooser(armies, notices, given.get("game", ""))
    except BadInput as error:
        return _chooser(armies, [error.message], given.get("game", ""))
    return redirect(url_for("game.screen", game_id=game_id, seat=seat or None, replaces=replaces), 303)


@blueprint.post("/games")
def start() -> ResponseReturnValue:
    """A button for a remembered army comes after the field for a link, which has the same name."""
    return play_with({name: values[-1] for name, values in request.form.lists()})


def _invitation(source: OpenGame) -> dict[str, object]:
    if source.stored:
        link = in_full(source.url(seat=1 - source.seat))
    else:
        swapped = {"mine": source.route["theirs"], "theirs": source.route["mine"]}
        query = f"?s={tally_of(source.game, swapped=True)}".removesuffix("?s=")
        link = in_full(url_for("game.screen", **swapped) + query)  # type: ignore[arg-type]
    return {"source": source, "link": link, "qr": qr_svg(link, "QR code of this game")}


def lobby(source: OpenGame) -> ResponseReturnValue:
    """A stored game that lacks its second army. The host's phone shows the QR code, and either may add the list."""
    host = source.game.players[0]
    armies = {"theirs" if source.seat else "mine": (host.army_id, host.army)}
    values = {"source": source} if source.seat else _invitation(source)
    return _chooser(armies, [], f"{source.route['game_id']}.{source.seat}.1", **values)


@blueprint.get("/game/<mine>/<theirs>/invite")
@blueprint.get("/games/<game_id>/invite")
def invite(**route: str) -> ResponseReturnValue:
    return render_template("game/invite.html", **_invitation(OpenGame(route)))


@blueprint.post("/game/<mine>/<theirs>/invite")
def store_and_invite(**route: str) -> ResponseReturnValue:
    source = OpenGame(route)
    source.keep(secrets.token_urlsafe(12))
    return redirect(source.url(".invite"), 303)
