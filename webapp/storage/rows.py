"""One row in or out. A Session would cost each worker 2 MB, and nothing stored is ever changed."""

from contextlib import suppress
from functools import cache
from typing import Any, NoReturn

from sqlalchemy import Engine, Executable, Row, Table, bindparam, event
from sqlmodel import SQLModel


class _NotSent(Exception):
    pass


def table_of(model: type[SQLModel]) -> Table:
    return model.metadata.tables[str(model.__tablename__)]


@cache
def _statements(table: Table) -> tuple[Executable, Executable]:
    return table.insert(), table.select().where(table.c.id == bindparam("key"))


def add_row(engine: Engine, model: type[SQLModel], **values: object) -> None:
    with engine.begin() as connection:
        connection.execute(_statements(table_of(model))[0], values)


def row_by_id(engine: Engine, model: type[SQLModel], key: str) -> Row[Any] | None:
    with engine.connect() as connection:
        return connection.execute(_statements(table_of(model))[1], {"key": key}).first()


def compile_ahead(engine: Engine, model: type[SQLModel]) -> None:
    """Writes nothing. A forked worker that compiled these statements would copy 2 MB of the compiler's pages."""

    def hold_back(*_: object) -> NoReturn:
        raise _NotSent

    table = table_of(model)
    row_by_id(engine, model, "")
    with engine.connect() as connection, suppress(_NotSent):
        event.listen(connection, "before_cursor_execute", hold_back)
        connection.execute(_statements(table)[0], dict.fromkeys(table.c.keys()))
