"""One row in or out. A Session would cost each worker 2 MB, and nothing stored is ever changed."""

from typing import Any

from sqlalchemy import Engine, Row, Table
from sqlmodel import SQLModel


def table_of(model: type[SQLModel]) -> Table:
    return model.metadata.tables[str(model.__tablename__)]


def add_row(engine: Engine, model: type[SQLModel], **values: object) -> None:
    with engine.begin() as connection:
        connection.execute(table_of(model).insert(), values)


def row_by_id(engine: Engine, model: type[SQLModel], key: str) -> Row[Any] | None:
    table = table_of(model)
    with engine.connect() as connection:
        return connection.execute(table.select().where(table.c.id == key)).first()
