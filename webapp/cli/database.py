"""What the commands that work on the database share."""

from collections.abc import Iterator
from contextlib import contextmanager

import click
from alembic.util import CommandError
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from webapp.settings import Settings
from webapp.storage.database import connect, whereabouts
from webapp.storage.migrate import explained


@contextmanager
def database() -> Iterator[tuple[Engine, Settings]]:
    """Names the database, since a forgotten DATABASE_URL means another one, and turns a failure into a message."""
    try:
        settings = Settings()
        engine = connect(settings.database_url)
        click.echo(f"Database: {whereabouts(engine)}", err=True)
        try:
            yield engine, settings
        finally:
            engine.dispose()
    except (CommandError, DBAPIError, OSError, ValueError) as failure:
        raise click.ClickException(f"{explained(failure)}\nNothing was changed.") from None
