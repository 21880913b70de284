"""Copies what cannot be made again, from either kind of database to an SQLite file and back.

The tables are found by asking the database, so a new one needs no change here.
"""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, Engine, MetaData, NullPool, Table, create_engine, inspect, update
from sqlalchemy.dialects import postgresql
from sqlalchemy.dialects import sqlite as lite

from webapp.storage.database import exclusively
from webapp.storage.migrate import upgrade
from webapp.storage.tables import BUILT_IN, Stamp

# Filling makes the catalogue again, from the built-in data and the imports' files.
_NOT_COPIED = frozenset({"alembic_version", "stamp", "faction", "datasheet", "detachment", "rule", "wording"})
_BATCH = 200


def _tables(connection: Connection) -> list[Table]:
    schema = MetaData()
    schema.reflect(connection)
    return [table for table in schema.sorted_tables if table.name not in _NOT_COPIED]


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _copy(source: Connection, target: Connection, tables: list[Table]) -> dict[str, int]:
    """A row takes the place of one with the same key."""
    counts = dict.fromkeys((table.name for table in tables), 0)
    for table in tables:
        insert = lite.insert(table) if target.dialect.name == "sqlite" else postgresql.insert(table)
        write = insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=dict(insert.excluded))
        rows = source.execute(table.select().execution_options(yield_per=_BATCH))
        for batch in rows.mappings().partitions():
            target.execute(write, [dict(row) for row in batch])
            counts[table.name] = counts[table.name] + len(batch)
    return counts


def _plain_file(path: Path) -> Engine:
    return create_engine("sqlite://", creator=lambda: sqlite3.connect(path), poolclass=NullPool)


@contextmanager
def _snapshot(engine: Engine) -> Iterator[Connection]:
    """Sees one moment of the database, and keeps no writer waiting."""
    with engine.connect() as connection:
        sqlite = engine.dialect.name == "sqlite"
        connection.exec_driver_sql("BEGIN" if sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield connection


def back_up(engine: Engine, path: Path) -> dict[str, int]:
    """Counts the rows of each table. The file appears whole or not at all."""
    with _snapshot(engine) as source, TemporaryDirectory(dir=path.parent, prefix=".woundroll-") as folder:
        if (revision := _revision(source)) is None:
            raise ValueError("The database at DATABASE_URL is empty: there is nothing to back up.")
        draft = Path(folder) / "backup.sqlite"
        draft.touch(0o600)  # An id is all that guards an army.
        with _plain_file(draft).begin() as target:
            upgrade(target, revision)
            counts = _copy(source, target, _tables(target))
        os.replace(draft, path)
    return counts


@contextmanager
def _brought_up_to_date(path: Path) -> Iterator[Connection]:
    """A copy of the backup, in today's schema."""
    with TemporaryDirectory(prefix="woundroll-") as folder:
        draft = Path(folder) / "backup.sqlite"
        try:
            held = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)
            with closing(held), closing(sqlite3.connect(draft)) as copy:
                held.backup(copy)
                if copy.execute("PRAGMA quick_check").fetchone() != ("ok",):
                    raise ValueError(f"{path} is damaged.")
                copy.execute("SELECT version_num, fingerprint FROM alembic_version, stamp")
        except sqlite3.DatabaseError as error:
            raise ValueError(f"{path} cannot be read as a Woundroll backup: {error}.") from None
        with _plain_file(draft).begin() as connection:
            upgrade(connection)
            yield connection


def _imports(connection: Connection) -> set[tuple[str, str, bytes]]:
    rows = connection.exec_driver_sql("SELECT source, date, data FROM archive")
    return {(source, date, hashlib.sha256(data).digest()) for source, date, data in rows}


def restore(engine: Engine, path: Path, *, replace: bool) -> dict[str, int]:
    """In one transaction. Rows made since the backup stay, unless `replace`.

    If that changes the imports, the catalogue is left due for filling.
    """
    with _brought_up_to_date(path) as source, exclusively(engine) as target:
        upgrade(target)
        tables, before = _tables(source), _imports(target)
        for table in reversed(tables) if replace else ():
            target.execute(table.delete())
        counts = _copy(source, target, tables)
        if _imports(target) != before:
            target.execute(update(Stamp).filter_by(source=BUILT_IN).values(fingerprint="restored"))
    return counts
