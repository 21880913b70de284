"""The JSON API for stored games."""

from typing import Annotated, Any, Literal, TypeVar

from flask import Blueprint, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field, ValidationError

from webapp.armies.store import load_army
from webapp.catalogue.catalogue import NotFound
from webapp.game import turns
from webapp.game.game import Game, new_state
from webapp.game.log import MAX_MOVE_ID, MAX_MOVE_LENGTH, StoredGame, key_of, start_game
from webapp.game.players import GameUnit
from webapp.game.setups import rules_on
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput, first_mistake
from webapp.matchup.field_types import Name
from webapp.matchup.model import Value
from webapp.views.context import catalogue, json_body, store
from webapp.views.game_view import stored_game

blueprint = Blueprint("game_api", __name__, url_prefix="/api/v1/games")

V = TypeVar("V", bound=Value)


class NewGame(Value):
    armies: Annotated[tuple[Name, ...], Field(min_length=2, max_length=2)]
    """The ids of the armies of players 0 and 1, which must be of one edition."""
    first: Literal[0, 1] = 0
    """The player who has the first turn."""


class NewMove(Value):
    id: Annotated[str, Field(json_schema_extra={"maxLength": MAX_MOVE_ID})]
    """Chosen by the client. A move whose id is known changes nothing."""
    do: Annotated[str, Field(json_schema_extra={"maxLength": MAX_MOVE_LENGTH})]
    """The move, as docs/api.md lists them."""
    seat: Literal[0, 1] | None = None
    """The player whose Undo takes it back."""


def _read(kind: type[V]) -> V:
    try:
        return kind.model_validate(json_body())
    except ValidationError as error:
        raise first_mistake(error, frozenset(kind.model_fields)) from None


def _unit_json(game: Game, unit: GameUnit) -> dict[str, Any]:
    left, transport = game.wounds_left(unit), game.transport(unit)
    marks = (choice.pick for choice in game.state.choices if choice.mark and choice.unit == unit.id)
    return {
        "id": unit.id,
        "player": unit.player,
        "name": unit.label,
        "models": len(left),
        "wounds": sum(left),
        "destroyed": not left,
        "members": [
            {"id": each.id, "unit": each.sheet.id, "models": alive.models, "wounds_lost": alive.wounds_lost}
            for each in unit.members
            for alive in [game.survivors(each)]
        ],
        "states": game.states(unit),
        "embarked": transport and transport.id,
        "acted": [phase for phase in ("shooting", "fight") if game.has_acted(unit, phase)],
        "rules": rules_on(game, unit, None),
        "marks": list(marks),
    }


def _game_json(game_id: str, stored: StoredGame) -> dict[str, Any]:
    state = stored.state
    return {
        "id": game_id,
        "seats": [url_for("game.screen", game_id=game_id, seat=seat or None) for seat in (0, 1)],
        "round": state.moment.round,
        "turn": state.turn,
        "phase": state.phase,
        "ended": state.ended,
        "cp": [state.cp(player) for player in (0, 1)],
        "units": [_unit_json(stored.game, unit) for unit in stored.game.units.values()],
        "moves": len(stored.log),
    }


@blueprint.post("")
def create() -> ResponseReturnValue:
    asked, armies = _read(NewGame), []
    for place, army_id in enumerate(asked.armies):
        try:
            armies.append((army_id, load_army(store(), army_id)))
        except NotFound as error:
            raise BadInput(("armies", place), str(error)) from None
    game = Game(Calculator(catalogue()), new_state(armies))
    turns.start(game, asked.first)
    game_id = start_game(store(), game.state)
    return _game_json(game_id, stored_game(key_of(game_id)))


@blueprint.get("/<game_id>")
def read(game_id: str) -> ResponseReturnValue:
    return _game_json(game_id, stored_game(key_of(game_id)))


@blueprint.get("/<game_id>/moves")
def log(game_id: str) -> ResponseReturnValue:
    moves = stored_game(key_of(game_id)).log
    return {"moves": [move.model_dump(mode="json", exclude={"changes"}) for move in moves]}


@blueprint.post("/<game_id>/moves")
def move(game_id: str) -> ResponseReturnValue:
    stored, asked = stored_game(key_of(game_id)), _read(NewMove)
    stored.make(asked.id, asked.do, asked.seat)
    return _game_json(game_id, stored)
