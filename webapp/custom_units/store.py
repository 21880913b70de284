"""Stored own units. None is ever changed: an edit is stored as a new unit."""

import re
import secrets
from collections.abc import Sequence

from sqlalchemy import Engine, bindparam
from sqlmodel import col, select

from webapp.catalogue.search import Listing
from webapp.custom_units.unit import OwnUnit
from webapp.rules.own import OWN
from webapp.storage.rows import add_row, row_by_id
from webapp.storage.tables import OwnUnitRow

_ID = re.compile(f"{OWN}[0-9a-f]{{24}}")
_LISTED = select(OwnUnitRow.id, OwnUnitRow.name, OwnUnitRow.faction).where(col(OwnUnitRow.id).in_(bindparam("ids")))


def save_unit(engine: Engine, unit: OwnUnit) -> str:
    """Gives its unit id, with 96 random bits."""
    unit_id = OWN + secrets.token_hex(12)
    data = unit.model_dump_json(exclude_defaults=True, by_alias=True)
    add_row(engine, OwnUnitRow, id=unit_id, version=unit.version, name=unit.name, faction=unit.faction, data=data)
    return unit_id


def load_unit(engine: Engine, unit_id: str) -> OwnUnit | None:
    row = row_by_id(engine, OwnUnitRow, unit_id) if _ID.fullmatch(unit_id) else None
    return OwnUnit.model_validate_json(row.data) if row else None


def listings(engine: Engine, unit_ids: Sequence[str]) -> list[Listing]:
    """Those of the ids that are own units, in the order given."""
    wanted = list(dict.fromkeys(filter(_ID.fullmatch, unit_ids)))
    if not wanted:
        return []
    with engine.connect() as connection:
        rows = connection.execute(_LISTED, {"ids": wanted}).all()
    found = {key: Listing(key, name, faction, "your own") for key, name, faction in rows}
    return [found[each] for each in wanted if each in found]
