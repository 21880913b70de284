"""Game mode: choosing two armies, the game screen, and the way from it to a matchup."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlencode

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from webapp.armies.army import Army, title_of
from webapp.armies.store import load_army
from webapp.catalogue.catalogue import NotFound
from webapp.game.game import Game, new_state
from webapp.game.matrix import PHASES, SITUATIONS, situation_in
from webapp.game.players import GameUnit, check_editions
from webapp.game.setups import setup as game_setup
from webapp.game.tally import play_on_tally, read_tally, tally_of
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput, shortened
from webapp.views.context import catalogue, matchup_url, store, wants_fragment
from webapp.views.qr import qr_svg
from webapp.views.sharing import in_full

blueprint = Blueprint("game", __name__)

MAX_MOVES = 4
MAX_LINK = 2000
MAX_NOTICES = 5
_ARMY_IN_LINK = re.compile(r"(?:^|/armies/|[?&](?:mine|theirs)=)([A-Za-z0-9_-]{16})(?![A-Za-z0-9_-])")


def one_of(name: str, known: Collection[str], default: str) -> str:
    text = request.args.get(name) or default
    if text not in known:
        raise BadInput((name,), f"“{name}” is one of {', '.join(known)}, not “{shortened(text)}”.")
    return text


@dataclass
class GameView:
    """The game that a request names, with the turn, phase and situation on view."""

    mine: str
    theirs: str
    game: Game
    turn: int
    """The player who attacks."""
    phase: str
    situation: list[str]
    notices: list[str]

    def query(self, **changes: object) -> str:
        values = {"s": tally_of(self.game), "turn": self.turn, "phase": self.phase, "if": ",".join(self.situation)}
        kept = {key: value for key, value in {**values, **changes}.items() if value and value != "shooting"}
        return urlencode(kept, safe="/,")

    def url(self, endpoint: str, **changes: object) -> str:
        return f"{url_for(endpoint, mine=self.mine, theirs=self.theirs)}?{self.query(**changes)}".rstrip("?")

    def unit(self, name: str) -> GameUnit:
        text = request.args.get(name, "")
        if text not in self.game.units:
            raise BadInput((name,), f"The game has no unit “{shortened(text)}”.")
        return self.game.units[text]


def view_asked(mine: str, theirs: str) -> GameView:
    try:
        armies = [load_army(store(), each) for each in (mine, theirs)]
    except NotFound as error:
        abort(404, str(error))
    game = Game(Calculator(catalogue()), new_state(list(zip((mine, theirs), armies, strict=True))))
    notices = read_tally(game, request.args.get("s", ""))
    asked = set(filter(None, request.args.get("if", "").split(",")))
    if unknown := asked - SITUATIONS.keys():
        raise BadInput(("if",), f"“if” takes {', '.join(SITUATIONS)}, not “{shortened(min(unknown))}”.")
    if len(notices) > MAX_NOTICES:
        notices[MAX_NOTICES:] = [f"So were {len(notices) - MAX_NOTICES} more parts."]
    turn = int(one_of("turn", ("0", "1"), "0"))
    return GameView(mine, theirs, game, turn, one_of("phase", PHASES, "shooting"), sorted(asked), notices)


def _army_asked(name: str) -> tuple[str, Army]:
    """From an id, an army's link, or the link behind its QR code."""
    found = _ARMY_IN_LINK.search(request.args[name].strip()[:MAX_LINK])
    if not found:
        raise NotFound("That is not an army’s link. A list is pasted under Armies, which gives it a link.")
    return found[1], load_army(store(), found[1])


@blueprint.get("/game")
def choose() -> ResponseReturnValue:
    ids, armies, notices = {}, {}, []
    for name in ("mine", "theirs"):
        try:
            if request.args.get(name, "").strip():
                ids[name], armies[name] = _army_asked(name)
        except NotFound as error:
            notices.append(str(error))
    if len(ids) == 2:
        try:
            check_editions(list(armies.values()))
        except BadInput as error:
            notices.append(error.message)
        else:
            replaces = request.args.get("replaces")
            return redirect(url_for(".screen", mine=ids["mine"], theirs=ids["theirs"], replaces=replaces), 303)
    link = url_for(".choose", theirs=ids["mine"], _external=True) if list(ids) == ["mine"] else ""
    page = render_template(
        "game/choose.html",
        ids=ids,
        armies=armies,
        titles={name: title_of(catalogue(), army) for name, army in armies.items()},
        notices=notices,
        link=link,
        qr=link and qr_svg(link, "QR code of your army"),
    )
    return page, 422 if notices else 200


@blueprint.get("/game/<mine>/<theirs>")
def screen(mine: str, theirs: str) -> ResponseReturnValue:
    view, moves = view_asked(mine, theirs), request.args.getlist("do")
    game = view.game
    view.phase, view.situation = PHASES[view.phase][0], []
    if len(moves) > MAX_MOVES:
        raise BadInput(("do",), f"A request is limited to {MAX_MOVES} moves.")
    for move in moves:
        try:
            play_on_tally(game, move)
        except BadInput as error:
            view.notices.append(error.message)
    selected = view.unit("u") if request.args.get("u") else None
    address = view.url(".screen", u=selected and selected.id)
    if moves and not (wants_fragment() or view.notices):
        return redirect(address, 303)
    template = "game/_screen.html" if wants_fragment() else "game/screen.html"
    values = {"view": view, "game": game, "selected": selected, "address": address}
    return render_template(template, **values)


@blueprint.get("/game/<mine>/<theirs>/odds")
def odds(mine: str, theirs: str) -> ResponseReturnValue:
    """Redirects to an ordinary matchup link. The URL fragment tells the script which game it came from."""
    view = view_asked(mine, theirs)
    attacker, defender, phase = view.unit("a"), view.unit("d"), PHASES[view.phase][0]
    setup = game_setup(view.game, attacker, defender, phase, situation_in(phase, view.situation))
    origin = view.query(turn=attacker.player, a=attacker.id, d=defender.id)
    return redirect(f"{matchup_url(setup.matchup)}#game/{mine}/{theirs}?{origin}", 303)


@blueprint.get("/game/<mine>/<theirs>/rows")
def rows(mine: str, theirs: str) -> ResponseReturnValue:
    """Both armies' units, shown above a matchup that was opened from a game."""
    view = view_asked(mine, theirs)
    attacker, defender = view.unit("a"), view.unit("d")
    return render_template("game/_rows.html", view=view, game=view.game, attacker=attacker, defender=defender)


@blueprint.get("/game/<mine>/<theirs>/invite")
def invite(mine: str, theirs: str) -> ResponseReturnValue:
    view = view_asked(mine, theirs)
    swapped = GameView(theirs, mine, view.game, 1 - view.turn, view.phase, [], [])
    link = in_full(swapped.url(".screen", s=tally_of(view.game, swapped=True)))
    return render_template("game/invite.html", view=view, link=link, qr=qr_svg(link, "QR code of this game"))


@blueprint.get("/games/<game_id>")
def stored(game_id: str) -> ResponseReturnValue:
    return redirect(url_for("game_api.read", game_id=game_id), 303)
