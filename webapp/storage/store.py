"""The store of what visitors save, in the database."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from sqlalchemy import Engine
from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, SQLModel

from webapp.storage.tables import ArmyRow, LinkRow, OwnUnitRow
from webapp.store import ItemKind

TABLES: dict[ItemKind, type[SQLModel]] = {"army": ArmyRow, "own_unit": OwnUnitRow, "link": LinkRow}


class DatabaseStore:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def add(self, kind: ItemKind, key: str, **fields: object) -> None:
        with suppress(IntegrityError), Session(self.engine) as session, session.begin():
            session.add(TABLES[kind].model_validate({"id": key, **fields}))

    def get(self, kind: ItemKind, key: str) -> Mapping[str, Any] | None:
        with Session(self.engine) as session:
            row = session.get(TABLES[kind], key)
            return None if row is None else row.model_dump()
