"""The page of “What can kill that?”."""

from typing import cast

from flask import Blueprint, redirect, render_template
from flask.typing import ResponseReturnValue

from webapp.game.attack import Attack, Mode
from webapp.game.plan_steps import fits_a_matchup
from webapp.game.plan_threats import Threats
from webapp.matchup.headline import Headline
from webapp.views.matrix import living_unit_asked, view_asked

blueprint = Blueprint("game_threats", __name__)


@blueprint.get("/game/<mine>/<theirs>/threats")
@blueprint.get("/games/<game_id>/threats")
def page(**route: str) -> ResponseReturnValue:
    view = view_asked(route)
    if not (unit := living_unit_asked(view)):
        return redirect(view.source.url(), 303)

    def address(attack: Attack) -> str:
        units = ",".join(each.id for each in attack.attackers)
        query = {"a": units, "d": unit.id, "phase": attack.mode, "try": attack.tried}
        return view.source.url("game.screen", **query) if fits_a_matchup(attack) else ""

    threats = Threats(view.game, unit, cast(Mode, view.phase), view.said)
    values = {"view": view, "source": view.source, "threats": threats, "address": address, "headline": Headline}
    return render_template("plan/threats.html", **values), {"Cache-Control": "no-cache"}
