"""Stored own units. None is ever changed: an edit is stored as a new unit."""

import re
import secrets
from collections.abc import Sequence

from webapp.catalogue.catalogue import Catalogue
from webapp.catalogue.search import Listing
from webapp.custom_units.datasheets import datasheet_of
from webapp.custom_units.unit import OwnUnit
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.own import OWN, own_title
from webapp.store import Store

_ID = re.compile(f"{OWN}[0-9a-f]{{24}}")


def save_unit(store: Store, unit: OwnUnit) -> str:
    """Returns the new id, whose 96 random bits are all that keeps the unit private."""
    unit_id = OWN + secrets.token_hex(12)
    data = unit.model_dump_json(exclude_defaults=True, by_alias=True)
    store.add("own_unit", unit_id, version=unit.version, name=unit.name, faction=unit.faction, data=data)
    return unit_id


def load_unit(store: Store, unit_id: str) -> OwnUnit | None:
    row = store.get("own_unit", unit_id) if _ID.fullmatch(unit_id) else None
    return OwnUnit.model_validate_json(row["data"]) if row else None


def own_datasheet(store: Store, catalogue: Catalogue, unit_id: str, edition: int) -> Datasheet | None:
    unit = load_unit(store, unit_id)
    return datasheet_of(catalogue, unit_id, unit, edition) if unit else None


def listings(store: Store, unit_ids: Sequence[str]) -> list[Listing]:
    """Those of the ids that are own units, in the order given. Each is named by its title."""
    units = ((unit_id, load_unit(store, unit_id)) for unit_id in dict.fromkeys(unit_ids))
    return [Listing(key, own_title(unit.name, unit.copy_of_original), unit.faction) for key, unit in units if unit]
