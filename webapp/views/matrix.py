"""A game's matrix, and its rankings for one unit."""

import re

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from webapp.game.matrix import MEASURES, PHASES, SITUATIONS, Matrix, as_csv
from webapp.matchup.errors import BadInput, shortened
from webapp.rules.notation.states import SITUATIONS as LABELS
from webapp.views.game import GameScreen, one_of, table_asked

blueprint = Blueprint("matrix", __name__)


def _skip() -> int:
    text = request.args.get("skip") or "0"
    if not re.fullmatch("[0-9]{1,5}", text):
        raise BadInput(("skip",), f"“skip” is a number of cells, not “{shortened(text)}”.")
    return int(text)


def _whole(table: GameScreen) -> Matrix:
    game = table.game
    return Matrix(game, game.standing(table.turn), game.standing(1 - table.turn), table.phase, table.situation, _skip())


def _page(template: str, table: GameScreen, matrix: Matrix, measure: str, **values: object) -> str:
    situations = {name: LABELS[name] for name, phase in SITUATIONS.items() if phase in PHASES[table.phase]}
    return render_template(
        template, table=table, matrix=matrix, measure=measure, measures=MEASURES, situations=situations, **values
    )


@blueprint.get("/game/<mine>/<theirs>/matrix")
def page(mine: str, theirs: str) -> ResponseReturnValue:
    table, measure = table_asked(mine, theirs), one_of("measure", MEASURES, "destroyed")
    return _page("game/matrix.html", table, _whole(table), measure)


@blueprint.get("/game/<mine>/<theirs>/matrix.csv")
def download(mine: str, theirs: str) -> ResponseReturnValue:
    table, measure = table_asked(mine, theirs), one_of("measure", MEASURES, "destroyed")
    name = f"{('my', 'their')[table.turn]}-attacks-{table.phase}-{measure}.csv"
    # Excel needs the byte order mark to read UTF-8.
    body = as_csv(_whole(table), measure).encode("utf-8-sig")
    return Response(body, mimetype="text/csv", headers={"Content-Disposition": f"attachment; filename={name}"})


@blueprint.get("/game/<mine>/<theirs>/targets", defaults={"attacks": True}, endpoint="targets")
@blueprint.get("/game/<mine>/<theirs>/threats", defaults={"attacks": False}, endpoint="threats")
def ranking(mine: str, theirs: str, attacks: bool) -> ResponseReturnValue:
    table, measure = table_asked(mine, theirs), one_of("measure", MEASURES, "points" if attacks else "destroyed")
    piece = table.piece("u")
    if not table.game.living(piece):
        raise BadInput(("u",), f"{piece.label} has been destroyed.")
    others = table.game.standing(1 - piece.player)
    attackers, defenders = ([piece], others) if attacks else (others, [piece])
    matrix = Matrix(table.game, attackers, defenders, table.phase, table.situation, _skip())
    return _page("game/ranking.html", table, matrix, measure, piece=piece, attacks=attacks)
