"""Copies what cannot be made again, from either kind of database to an SQLite file and back.

The tables are found by asking the database, so a new one needs no change here.
"""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, Engine, MetaData, NullPool, Table, create_engine, update
from sqlmodel import col

from webapp.storage.database import exclusively
from webapp.storage.items import insert
from webapp.storage.migrate import revision_of, upgrade
from webapp.storage.tables import BUILT_IN, Stamp

# Filling makes the catalogue again, from the built-in data and the imports' files.
_NOT_COPIED = frozenset({"alembic_version", "stamp", "faction", "datasheet", "detachment", "rule", "wording"})
_BATCH = 200

Imports = list[tuple[str, str, bytes, str]]
"""The rows of the archive table, in the order of their keys."""


def _tables(connection: Connection) -> list[Table]:
    schema = MetaData()
    schema.reflect(connection)
    return [table for table in schema.sorted_tables if table.name not in _NOT_COPIED]


def _copy(source: Connection, target: Connection, tables: list[Table]) -> dict[str, int]:
    """A row takes the place of one with the same key."""
    counts = dict.fromkeys((table.name for table in tables), 0)
    for table in tables:
        new = insert(target, table)
        write = new.on_conflict_do_update(index_elements=list(table.primary_key), set_=dict(new.excluded))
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
        if (revision := revision_of(source)) is None:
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


def _imports(connection: Connection) -> Imports:
    return sorted(map(tuple, connection.exec_driver_sql("SELECT source, date, data, fault FROM archive")))


def restore(engine: Engine, path: Path, merge: Callable[[Imports, Imports], Imports] | None) -> dict[str, int]:
    """In one transaction. Without `merge`, whatever the backup lacks is deleted.

    `merge` gets the database's imports and the backup's, and gives those to keep. If they change, the catalogue is left
    due for filling.
    """
    with _brought_up_to_date(path) as source, exclusively(engine) as target:
        upgrade(target)
        tables, held, restored = {table.name: table for table in _tables(source)}, _imports(target), _imports(source)
        archive, kept = tables.pop("archive"), sorted(merge(held, restored)) if merge else restored
        for table in () if merge else reversed(tables.values()):
            target.execute(table.delete())
        counts = {"archive": len(restored), **_copy(source, target, list(tables.values()))}
        if kept != held:
            target.execute(archive.delete())
            for row in kept:
                target.execute(archive.insert().values(row))
            # The old mark is kept behind the new, since it names the rule folder.
            due = "restored " + col(Stamp.fingerprint)
            target.execute(update(Stamp).filter_by(source=BUILT_IN).values(fingerprint=due))
    return counts
