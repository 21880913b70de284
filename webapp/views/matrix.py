"""A game's matrix, its rankings for one unit, and the plain link of any of its matchups."""

import re
from dataclasses import dataclass

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue

from webapp.game.attack import Attack
from webapp.game.game import PHASES, Game
from webapp.game.matrix import MEASURES, SITUATIONS, Matrix, situation_in
from webapp.game.matrix_csv import as_csv
from webapp.game.players import GameUnit
from webapp.matchup.errors import BadInput, shortened
from webapp.rules.notation.states import SITUATIONS as LABELS
from webapp.views.context import matchup_url
from webapp.views.downloads import csv_download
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
        return tuple(f"{attacker.id}:on:situation={name}" for name in self.said)

    @property
    def said(self) -> tuple[str, ...]:
        return situation_in(PHASES[self.phase], self.situation)

    @property
    def situations(self) -> dict[str, str]:
        return {name: LABELS[name] for name in situation_in(PHASES[self.phase], SITUATIONS)}

    def matchup(self, attacker: GameUnit, defender: GameUnit) -> str:
        """The address of a cell's matchup within the game."""
        return self.source.url(a=attacker.id, d=defender.id, phase=self.phase, **{"try": self.tried(attacker)})


def view_asked(route: dict[str, str]) -> MatrixView:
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
    values.update(view=view, source=view.source, matrix=matrix, measure=measure)
    return render_template(template, measures=MEASURES, situations=view.situations, **values), {
        "Cache-Control": "no-cache"
    }


@blueprint.get("/game/<mine>/<theirs>/matrix")
@blueprint.get("/games/<game_id>/matrix")
def page(**route: str) -> ResponseReturnValue:
    view, measure = view_asked(route), one_of("measure", MEASURES, "points")
    return _page("game/matrix.html", view, _full_matrix(view), measure)


@blueprint.get("/game/<mine>/<theirs>/matrix.csv")
@blueprint.get("/games/<game_id>/matrix.csv")
def download(**route: str) -> ResponseReturnValue:
    view, measure = view_asked(route), one_of("measure", MEASURES, "destroyed")
    name = f"{('my', 'their')[view.turn]}-attacks-{view.phase}-{measure}"
    return csv_download(name, as_csv(_full_matrix(view), measure))


def living_unit_asked(view: MatrixView) -> GameUnit | None:
    """None if it has died since, in a stored game."""
    unit = view.game.unit(request.args.get("u", ""))
    if not view.game.living(unit) and not view.source.stored:
        raise BadInput(("u",), f"{unit.label} has been destroyed.")
    return unit if view.game.living(unit) else None


@blueprint.get("/game/<mine>/<theirs>/targets")
@blueprint.get("/games/<game_id>/targets")
def targets(**route: str) -> ResponseReturnValue:
    view, measure = view_asked(route), one_of("measure", MEASURES, "points")
    if not (unit := living_unit_asked(view)):
        return redirect(view.source.url(), 303)
    matrix = Matrix(view.game, [unit], view.game.living_units(1 - unit.player), view.phase, view.situation, _skip())
    return _page("game/ranking.html", view, matrix, measure, unit=unit)


@blueprint.get("/game/<mine>/<theirs>/odds")
@blueprint.get("/games/<game_id>/odds")
def odds(**route: str) -> ResponseReturnValue:
    """Redirects to an ordinary matchup link, which opens the same for anyone."""
    view = view_asked(route)
    attacker, defender = (view.game.unit(request.args.get(name, "")) for name in ("a", "d"))
    attack = Attack((attacker,), defender, view.phase, view.tried(attacker))  # type: ignore[arg-type]
    return redirect(matchup_url(attack.linked(view.game, attack.setups(view.game)).matchup), 303)
