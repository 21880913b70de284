"""Brings a database up to the current schema."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

_SCRIPTS = Path(__file__).parent / "migrations"


def upgrade(connection: Connection, revision: str = "head") -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
    command.upgrade(config, revision)


def revision_of(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def is_current(connection: Connection) -> bool:
    return revision_of(connection) == ScriptDirectory(_SCRIPTS).get_current_head()


def explained(failure: Exception) -> str:
    """Why a migration, or the work after it, failed: for the operator."""
    if isinstance(failure, DBAPIError):
        return f"The database at DATABASE_URL cannot be used: {failure.orig}"
    if isinstance(failure, CommandError):
        return f"The database or backup was made by a newer Woundroll: {failure}"
    return str(failure)
