"""A game's matrix, and its rankings for one unit."""

import re

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from webapp.game.matrix import MEASURES, PHASES, SITUATIONS, Matrix, as_csv
from webapp.matchup.errors import BadInput, shortened
from webapp.rules.notation.states import SITUATIONS as LABELS
from webapp.views.game import GameView, one_of, view_asked

blueprint = Blueprint("matrix", __name__)


def _skip() -> int:
    text = request.args.get("skip") or "0"
    if not re.fullmatch("[0-9]{1,5}", text):
        raise BadInput(("skip",), f"“skip” is a number of cells, not “{shortened(text)}”.")
    return int(text)


def _full_matrix(view: GameView) -> Matrix:
    game = view.game
    return Matrix(
        game, game.living_units(view.turn), game.living_units(1 - view.turn), view.phase, view.situation, _skip()
    )


def _page(template: str, view: GameView, matrix: Matrix, measure: str, **values: object) -> str:
    situations = {name: LABELS[name] for name, phase in SITUATIONS.items() if phase in PHASES[view.phase]}
    return render_template(
        template, view=view, matrix=matrix, measure=measure, measures=MEASURES, situations=situations, **values
    )


@blueprint.get("/game/<mine>/<theirs>/matrix")
def page(mine: str, theirs: str) -> ResponseReturnValue:
    view, measure = view_asked(mine, theirs), one_of("measure", MEASURES, "destroyed")
    return _page("game/matrix.html", view, _full_matrix(view), measure)


@blueprint.get("/game/<mine>/<theirs>/matrix.csv")
def download(mine: str, theirs: str) -> ResponseReturnValue:
    view, measure = view_asked(mine, theirs), one_of("measure", MEASURES, "destroyed")
    name = f"{('my', 'their')[view.turn]}-attacks-{view.phase}-{measure}.csv"
    # Excel needs the byte order mark to read UTF-8.
    body = as_csv(_full_matrix(view), measure).encode("utf-8-sig")
    return Response(body, mimetype="text/csv", headers={"Content-Disposition": f"attachment; filename={name}"})


@blueprint.get("/game/<mine>/<theirs>/targets", defaults={"attacks": True}, endpoint="targets")
@blueprint.get("/game/<mine>/<theirs>/threats", defaults={"attacks": False}, endpoint="threats")
def ranking(mine: str, theirs: str, attacks: bool) -> ResponseReturnValue:
    view, measure = view_asked(mine, theirs), one_of("measure", MEASURES, "points" if attacks else "destroyed")
    unit = view.unit("u")
    if not view.game.living(unit):
        raise BadInput(("u",), f"{unit.label} has been destroyed.")
    others = view.game.living_units(1 - unit.player)
    attackers, defenders = ([unit], others) if attacks else (others, [unit])
    matrix = Matrix(view.game, attackers, defenders, view.phase, view.situation, _skip())
    return _page("game/ranking.html", view, matrix, measure, unit=unit, attacks=attacks)
