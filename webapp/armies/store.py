"""Stored armies. None is ever changed: an edit is stored as a new army."""

import re
import secrets

from sqlalchemy import Engine

from webapp.armies.army import Army
from webapp.catalogue.catalogue import NotFound
from webapp.storage.rows import add_row, row_by_id
from webapp.storage.tables import ArmyRow

_ID = re.compile("[A-Za-z0-9_-]{16}")


def save_army(engine: Engine, army: Army) -> str:
    """Gives its id, of 96 random bits. The readers have already left out the names of players and teams."""
    army_id = secrets.token_urlsafe(12)
    data = army.model_dump_json(exclude_defaults=True)
    add_row(engine, ArmyRow, id=army_id, version=army.version, data=data)
    return army_id


def load_army(engine: Engine, army_id: str) -> Army:
    """Raises NotFound."""
    row = row_by_id(engine, ArmyRow, army_id) if _ID.fullmatch(army_id) else None
    if row is None:
        raise NotFound("There is no army with that link. Check that it was copied whole.")
    return Army.model_validate_json(row.data)
