"""Stored armies. None is ever changed: an edit is stored as a new army."""

import hashlib
import re
import secrets

from webapp.armies.army import Army
from webapp.catalogue.catalogue import NotFound
from webapp.store import Store

_ID = re.compile("[A-Za-z0-9_-]{16}")


def save_army(store: Store, army: Army) -> str:
    """Returns its id, of 96 random bits. The list parser has already left out the names of players and teams."""
    army_id = secrets.token_urlsafe(12)
    data = army.model_dump_json(exclude_defaults=True)
    store.add("army", army_id, version=army.version, data=data)
    return army_id


def content_digest(army: Army) -> str:
    """The same for armies with the same contents, as when one list is pasted twice."""
    return hashlib.sha256(army.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16]


def load_army(store: Store, army_id: str) -> Army:
    """Raises NotFound."""
    row = store.get("army", army_id) if _ID.fullmatch(army_id) else None
    if row is None:
        raise NotFound("There is no army with that link. Check that it was copied whole.")
    return Army.model_validate_json(row["data"])
