"""The connection."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, Engine, create_engine, event, make_url

_BUSY_SECONDS = 30


def connect(url: str) -> Engine:
    address = make_url(url)
    if address.get_backend_name() != "sqlite":
        return create_engine(address, pool_pre_ping=True)
    if address.database in (None, "", ":memory:"):
        raise ValueError("DATABASE_URL must name a file: workers cannot share a database in memory.")
    Path(str(address.database)).parent.mkdir(parents=True, exist_ok=True)
    engine = create_engine(address, connect_args={"timeout": _BUSY_SECONDS})

    @event.listens_for(engine, "connect")
    def use_write_ahead_log(connection: sqlite3.Connection, _: object) -> None:
        # This ignores the busy time-out, and fails only when another process is making the same change.
        with suppress(sqlite3.OperationalError):
            connection.execute("PRAGMA journal_mode=WAL")

    return engine


@contextmanager
def exclusively(engine: Engine) -> Iterator[Connection]:
    """One transaction that waits for any other of its kind, so that servers starting at once take turns."""
    with engine.begin() as connection:
        sqlite = engine.dialect.name == "sqlite"
        connection.exec_driver_sql("BEGIN IMMEDIATE" if sqlite else "SELECT pg_advisory_xact_lock(40000)")
        yield connection
