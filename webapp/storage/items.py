"""What visitors save: armies, own units, short links and games."""

import secrets
from collections.abc import Callable, Mapping
from typing import Any

from sqlalchemy import ColumnElement, Connection, Engine, Table, bindparam, func, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlmodel import SQLModel

from webapp.storage.tables import ArmyRow, GameRow, LinkRow, MoveRow, OwnUnitRow
from webapp.store import ItemKind

TABLES: dict[ItemKind, Table] = {
    row.__tablename__: row.__table__  # type: ignore[misc, union-attr]
    for row in (ArmyRow, OwnUnitRow, LinkRow, GameRow)
}
_MOVES = SQLModel.metadata.tables[str(MoveRow.__tablename__)]
Chosen = Callable[[Table], ColumnElement[bool]]
"""Gives the condition that picks rows of a table."""


def insert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """One that can say what to do when the key is taken."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def add(connection: Connection, kind: ItemKind, key: str, fields: Mapping[str, object]) -> None:
    connection.execute(insert(connection, TABLES[kind]).on_conflict_do_nothing(), {"id": key, **fields})


def get(connection: Connection, kind: ItemKind, key: str) -> Mapping[str, Any] | None:
    # Without the time, which a database that could not be migrated on a full disk lacks.
    columns = (column for column in TABLES[kind].c if column.name != "saved")
    row = connection.execute(select(*columns).filter_by(id=key)).mappings().first()
    return None if row is None else dict(row)


def add_move(connection: Connection, game: str, number: int, data: str) -> bool:
    new = insert(connection, _MOVES).values(game=game, number=number, data=data).on_conflict_do_nothing()
    return connection.execute(new.execution_options(preserve_rowcount=True)).rowcount == 1


_LOG = (
    select(_MOVES.c.data)
    .where(_MOVES.c.game == bindparam("game"), _MOVES.c.number >= bindparam("first"))
    .order_by(_MOVES.c.number)
)


def moves(connection: Connection, game: str, first: int) -> list[str]:
    return list(connection.scalars(_LOG, {"game": game, "first": first}))


def size_of(table: Table) -> ColumnElement[int]:
    """In characters, which are nearly all one byte. A game's includes its log."""
    if table.name == "game":
        logged = select(func.coalesce(func.sum(func.length(_MOVES.c.data)), 0)).where(_MOVES.c.game == table.c.id)
        return func.length(table.c.data) + logged.scalar_subquery()
    return func.length(table.c.query if table.name == "link" else table.c.data)


def delete(engine: Engine, chosen: Chosen) -> int:
    """Gives how many went."""
    with engine.begin() as connection:
        count = sum(connection.execute(table.delete().where(chosen(table))).rowcount for table in TABLES.values())
        connection.execute(_MOVES.delete().where(_MOVES.c.game.not_in(select(TABLES["game"].c.id))))
        # A new stamp makes running servers drop the own units that they have cached.
        mark = {"source": "deleted", "fingerprint": secrets.token_hex(8), "date": ""}
        stamp = insert(connection, SQLModel.metadata.tables["stamp"]).values(mark)
        connection.execute(stamp.on_conflict_do_update(index_elements=["source"], set_=mark))
    return count


def give_back_room(engine: Engine) -> None:
    """The quota counts a PostgreSQL table's files, which keep their size when rows are deleted."""
    if engine.dialect.name == "postgresql":
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql(f"VACUUM FULL {', '.join(TABLES)}, move")
