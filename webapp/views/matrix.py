"""A game's matrix, its rankings for one unit, and the plain link of any of its matchups."""

import re
from dataclasses import dataclass

from flask import Blueprint, Response, redirect, render_template, request
from flask.typing import ResponseReturnValue

from webapp.game.attack import Attack
from webapp.game.game import PHASES, Game
from webapp.game.matrix import MEASURES, SITUATIONS, Matrix, as_csv
from webapp.game.players import GameUnit
from webapp.matchup.errors import BadInput, shortened
from webapp.rules.notation.states import SITUATIONS as LABELS
from webapp.views.context import matchup_url
from webapp.views.game_view import OpenGame, one_of

blueprint = Blueprint("matrix", __name__)


@dataclass
class MatrixView:
    """The game that a request names, with the turn, phase and situation on view."""

    source: OpenGame
    turn: int
    """0 if this phone's player attacks, and 1 if the opponent does."""
    phase: str
    situation: list[str]

    @property
    def game(self) -> Game:
        return self.source.game

    def url(self, endpoint: str, **changes: object) -> str:
        values = {"turn": self.turn, "phase": self.phase, "if": ",".join(self.situation), **changes}
        return self.source.url(endpoint, **{key: value for key, value in values.items() if value != "shooting"})

    def tried(self, attacker: GameUnit) -> tuple[str, ...]:
        return tuple(f"{attacker.id}:on:situation={name}" for name in self._said)

    @property
    def _said(self) -> list[str]:
        return [name for name in self.situation if SITUATIONS[name] in PHASES[self.phase]]

    def matchup(self, attacker: GameUnit, defender: GameUnit) -> str:
        """The address of a cell's matchup within the game."""
        return self.source.url(a=attacker.id, d=defender.id, phase=self.phase, **{"try": self.tried(attacker)})


def _view_asked(route: dict[str, str]) -> MatrixView:
    source, asked = OpenGame(route), set(filter(None, request.args.get("if", "").split(",")))
    if unknown := asked - SITUATIONS.keys():
        raise BadInput(("if",), f"“if” takes {', '.join(SITUATIONS)}, not “{shortened(min(unknown))}”.")
    turn = int(one_of("turn", ("0", "1"), "0"))
    return MatrixView(source, turn, one_of("phase", PHASES, "shooting"), sorted(asked))


def _skip() -> int:
    text = request.args.get("skip") or "0"
    if not re.fullmatch("[0-9]{1,5}", text):
        raise BadInput(("skip",), f"“skip” is a number of cells, not “{shortened(text)}”.")
    return int(text)


def _full_matrix(view: MatrixView) -> Matrix:
    game, player = view.game, view.turn ^ view.source.seat
    return Matrix(game, game.living_units(player), game.living_units(1 - player), view.phase, view.situation, _skip())


def _page(template: str, view: MatrixView, matrix: Matrix, measure: str, **values: object) -> ResponseReturnValue:
    situations = {name: LABELS[name] for name, phase in SITUATIONS.items() if phase in PHASES[view.phase]}
    values.update(view=view, source=view.source, matrix=matrix, measure=measure)
    return render_template(template, measures=MEASURES, situations=situations, **values), {"Cache-Control": "no-cache"}


@blueprint.get("/game/<mine>/<theirs>/matrix")
@blueprint.get("/games/<game_id>/matrix")
def page(**route: str) -> ResponseReturnValue:
    view, measure = _view_asked(route), one_of("measure", MEASURES, "destroyed")
    return _page("game/matrix.html", view, _full_matrix(view), measure)


@blueprint.get("/game/<mine>/<theirs>/matrix.csv")
@blueprint.get("/games/<game_id>/matrix.csv")
def download(**route: str) -> ResponseReturnValue:
    view, measure = _view_asked(route), one_of("measure", MEASURES, "destroyed")
    name = f"{('my', 'their')[view.turn]}-attacks-{view.phase}-{measure}.csv"
    # Excel needs the byte order mark to read UTF-8.
    body = as_csv(_full_matrix(view), measure).encode("utf-8-sig")
    return Response(body, mimetype="text/csv", headers={"Content-Disposition": f"attachment; filename={name}"})


@blueprint.get("/game/<mine>/<theirs>/targets", defaults={"attacks": True}, endpoint="targets")
@blueprint.get("/game/<mine>/<theirs>/threats", defaults={"attacks": False}, endpoint="threats")
@blueprint.get("/games/<game_id>/targets", defaults={"attacks": True}, endpoint="targets")
@blueprint.get("/games/<game_id>/threats", defaults={"attacks": False}, endpoint="threats")
def ranking(attacks: bool, **route: str) -> ResponseReturnValue:
    view, measure = _view_asked(route), one_of("measure", MEASURES, "points" if attacks else "destroyed")
    unit = view.game.unit(request.args.get("u", ""))
    if not view.game.living(unit):
        if view.source.stored:
            return redirect(view.source.url(), 303)
        raise BadInput(("u",), f"{unit.label} has been destroyed.")
    others = view.game.living_units(1 - unit.player)
    attackers, defenders = ([unit], others) if attacks else (others, [unit])
    matrix = Matrix(view.game, attackers, defenders, view.phase, view.situation, _skip())
    return _page("game/ranking.html", view, matrix, measure, unit=unit, attacks=attacks)


@blueprint.get("/game/<mine>/<theirs>/odds")
@blueprint.get("/games/<game_id>/odds")
def odds(**route: str) -> ResponseReturnValue:
    """Redirects to an ordinary matchup link, which opens the same for anyone."""
    view = _view_asked(route)
    attacker, defender = (view.game.unit(request.args.get(name, "")) for name in ("a", "d"))
    attack = Attack((attacker,), defender, view.phase, view.tried(attacker))  # type: ignore[arg-type]
    return redirect(matchup_url(attack.linked(view.game, attack.setups(view.game)).matchup), 303)
