"""What the commands that work on the database share."""

from collections.abc import Iterator
from contextlib import contextmanager

import click
from alembic.util import CommandError
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from webapp.settings import Settings
from webapp.sources.starting import rule_folder_in_use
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


def check_rule_folder(engine: Engine, settings: Settings) -> None:
    """Filling the catalogue without the server's rule folder would take its rules from a running server."""
    if not settings.rules_folder and (folder := rule_folder_in_use(engine)):
        raise ValueError(
            f"This database has the rules in {folder}, so set WOUNDROLL_RULES as the server does. "
            "To drop those rules, first start the server without it."
        )
