"""An army's briefing on its opponents. The page is streamed, so that it can be read while the rest is worked out."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, cast
from weakref import proxy

from flask import Blueprint, Response, abort, redirect, render_template, request, stream_template, url_for
from flask.typing import ResponseReturnValue

from webapp.advice.plan.cheapest import KillSet
from webapp.advice.plan.options import Option
from webapp.armies.army import Army
from webapp.armies.store import load_army
from webapp.catalogue.catalogue import NotFound
from webapp.game.briefing import answers, field
from webapp.game.briefing.briefing import MAX_OPPONENTS, Briefing
from webapp.game.game import Game, new_state
from webapp.game.players import GameUnit
from webapp.game.state import GameState
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.goals import DESTROY
from webapp.matchup.headline import Headline
from webapp.views.context import army_linked, catalogue, store
from webapp.views.game_view import TABS, OpenGame

blueprint = Blueprint("briefing", __name__)

MAX_GIVEN = 40
"""The ids and links that are looked up, so that a player who ticks too many keeps the ticks."""
_SEND = "<!--send-->"
"""In a template, comes before slow work."""


class Opponent(NamedTuple):
    id: str
    army: Army
    name: str
    state: GameState


def _in_parts(pieces: Iterator[str]) -> Iterator[str]:
    part = ""
    for piece in pieces:
        part += str(piece)
        if _SEND in piece:
            yield part.replace(_SEND, "")
            part = ""
    yield part


def _steps(briefing: Briefing, found: KillSet, how: Callable[[Option], str]) -> list[tuple[tuple[str, str], int]]:
    """Each unit's name and way of attacking, and how many do the same."""
    return list(Counter((briefing.name(cast(GameUnit, each.unit)), how(each)) for each in found.options).items())


def _page(opponents: Sequence[Opponent], seat: int = 0, **values: object) -> Response:
    def briefings() -> Iterator[Briefing]:
        """Each lasts until the next is asked for. Held by the page's macros, it would wait for the collector."""
        for opponent in opponents:
            briefing = Briefing(Calculator(catalogue()), opponent.state, seat)
            yield proxy(briefing)

    values.update(opponents=opponents, briefings=briefings(), field=field.Field(), kinds=field.KINDS, destroy=DESTROY)
    values.update(chance=answers.CHANCE, matchup_of=answers.matchup_of, headline=Headline, steps=_steps)
    # The second header keeps nginx from holding the parts back.
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return Response(_in_parts(stream_template("briefing/page.html", **values)), headers=headers)


def _opponents(mine: tuple[str, Army]) -> tuple[list[Opponent], list[str]]:
    """Each is an id or a link. There is a notice for whatever is left out."""
    given = " ".join(request.args.getlist("against")).replace(",", " ").split()
    found, notices = dict[str, Opponent](), list[str]()
    for text in given[:MAX_GIVEN]:
        try:
            theirs = army_linked(text)
            game = Game(Calculator(catalogue()), new_state([mine, theirs]))
            found[theirs[0]] = Opponent(*theirs, game.players[1].name, game.state)
        except (NotFound, BadInput) as error:
            notices.append(f"An opponent was left out. {error.message if isinstance(error, BadInput) else error}")
    if len(found) > MAX_OPPONENTS or len(given) > MAX_GIVEN:
        notices.append(f"A briefing takes up to {MAX_OPPONENTS} opponents. Untick some.")
    return list(found.values()), list(dict.fromkeys(notices))


@blueprint.get("/armies/<army_id>/briefing")
def page(army_id: str) -> ResponseReturnValue:
    """With no opponent, with a wrong one or with `choose`, it is the choice of opponents."""
    try:
        army = load_army(store(), army_id)
    except NotFound as error:
        abort(404, str(error))
    opponents, notices = _opponents((army_id, army))
    against = ",".join(each.id for each in opponents)
    values = {"army_id": army_id, "army": army, "against": against}
    if notices or not opponents or "choose" in request.args:
        choice = render_template(
            "briefing/choose.html", opponents=opponents, notices=notices, most=MAX_OPPONENTS, **values
        )
        return choice, 422 if notices else 200
    if request.args.getlist("against") != [against]:
        return redirect(url_for(".page", army_id=army_id, against=against), 303)
    return _page(opponents, 0, **values)


@blueprint.get("/game/<mine>/<theirs>/briefing")
@blueprint.get("/games/<game_id>/briefing")
def in_game(**route: str) -> ResponseReturnValue:
    source = OpenGame(route)
    me, them = (source.game.players[each] for each in (source.seat, 1 - source.seat))
    if not (me.army_id and them.army_id):
        return redirect(source.url(), 303)
    opponent = Opponent(them.army_id, them.army, them.name, source.game.state)
    return _page([opponent], source.seat, source=source, tabs=TABS, army_id=me.army_id, army=me.army)
