"""The connection."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError
from sqlalchemy.pool import ConnectionPoolEntry

from webapp.storage.faults import OF_THE_DISK, fault_of

_BUSY_SECONDS = 30
# The last two end a connection whose other end has vanished.
_POSTGRESQL = {"connect_timeout": "5", "client_encoding": "utf8", "keepalives_idle": "10", "tcp_user_timeout": "30000"}
_LOG_HEADER = 32
_LOG_BYTES = 4_000_000  # The write-ahead log is cut back to this after an import has swollen it.
_FORMS = "DATABASE_URL must be sqlite:///PATH or postgresql://USER:PASSWORD@HOST/NAME."


class _Reader(sqlite3.Connection):
    """A connection that cannot write, and knows why."""

    fault = ""


def _reader(uri: str, fault: str) -> _Reader:
    connection = sqlite3.connect(uri, uri=True, check_same_thread=False, factory=_Reader)
    connection.fault = fault
    connection.execute("PRAGMA query_only=ON")
    return connection


def _read_only(path: Path, fault: str) -> _Reader:
    """Makes no file, as even a reader otherwise does, and still sees what a crash left in the write-ahead log."""
    log = Path(f"{path}-wal")
    logged = log.exists() and log.stat().st_size > _LOG_HEADER
    connection = _reader(f"{path.as_uri()}?mode=ro&{'vfs=unix-none' if logged else 'immutable=1'}", fault)
    connection.execute("PRAGMA locking_mode=EXCLUSIVE")  # Keeps the log's index in memory.
    return connection


def open_file(path: Path) -> sqlite3.Connection:
    """On a full or read-only disk, the connection can still read."""
    connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, check_same_thread=False)
    try:
        # This ignores the busy time-out, and may fail when another process is making the same change.
        with suppress(sqlite3.OperationalError):
            connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("SELECT count(*) FROM sqlite_master").fetchall()
        connection.execute(f"PRAGMA journal_size_limit={_LOG_BYTES}")
    except sqlite3.Error as error:
        connection.close()
        if (fault := fault_of(error)) in OF_THE_DISK:
            return _read_only(path, fault)
        raise
    return connection


def _sqlite(address: URL) -> Engine:
    if address.database in (None, "", ":memory:"):
        raise ValueError("DATABASE_URL must name a file: workers cannot share a database in memory.")
    path = Path(str(address.database)).absolute()
    with suppress(OSError):  # Opening the file then fails, and says so in SQLite's terms.
        if path.is_dir():
            raise ValueError(f"DATABASE_URL must name a file, and {path} is a folder.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600, exist_ok=False)  # An id is all that guards an army. SQLite gives its logs the same mode.
    engine = create_engine(address, creator=lambda: open_file(path), max_overflow=-1)

    @event.listens_for(engine, "checkin")
    def try_the_disk_again(connection: object, entry: ConnectionPoolEntry) -> None:
        if isinstance(connection, _Reader):
            entry.invalidate()

    return engine


def _postgresql(address: URL) -> Engine:
    options = {**_POSTGRESQL, **address.query}
    try:
        return create_engine(address.set(drivername="postgresql+psycopg", query=options), pool_pre_ping=True)
    except ImportError:
        raise ValueError("PostgreSQL needs the postgres extra: pip install 'woundroll[postgres]'") from None


def connect(url: str) -> Engine:
    """Raises ValueError, whose message never repeats the address: it may hold a password."""
    try:
        address = make_url(url)
    except (ArgumentError, ValueError):
        raise ValueError(_FORMS) from None
    if address.drivername in ("sqlite", "sqlite+pysqlite") and not address.host:
        return _sqlite(address)
    if address.get_backend_name() in ("postgresql", "postgres"):
        return _postgresql(address)
    raise ValueError(_FORMS)


def whereabouts(engine: Engine) -> str:
    """Which database this is, without any password."""
    url = engine.url
    if engine.dialect.name == "sqlite":
        return str(Path(url.database).absolute()) if url.database else "in memory"
    return f"{url.database or url.username} on PostgreSQL at {url.host or 'this machine'}"


def known_fault(connection: Connection) -> str:
    """Why this connection cannot write, if that was clear when it was opened."""
    driver = connection.connection.dbapi_connection
    return driver.fault if isinstance(driver, _Reader) else ""


def bytes_used(connection: Connection) -> int:
    """By every table and index. Neither database reads a row to answer."""
    if connection.dialect.name == "sqlite":
        query = (
            "SELECT (page_count - freelist_count) * page_size"
            " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
    else:
        query = (
            "SELECT sum(pg_total_relation_size(oid)) FROM pg_class"
            " WHERE relkind = 'r' AND relnamespace = to_regnamespace(quote_ident(current_schema()))"
        )
    return int(connection.exec_driver_sql(query).scalar() or 0)


@contextmanager
def exclusively(engine: Engine) -> Iterator[Connection]:
    """One transaction that waits for any other of its kind, so that servers starting at once take turns."""
    with engine.begin() as connection:
        sqlite = engine.dialect.name == "sqlite"
        connection.exec_driver_sql("BEGIN IMMEDIATE" if sqlite else "SELECT pg_advisory_xact_lock(40000)")
        yield connection
