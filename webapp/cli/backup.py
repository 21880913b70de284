"""The operator's commands that back up and restore. Both work while the app is being served."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from alembic.util import CommandError
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from webapp.catalogue.credits import CREDITS
from webapp.catalogue.starting import CannotStart, open_catalogue
from webapp.settings import Settings
from webapp.storage import backup as copying
from webapp.storage.database import connect


@contextmanager
def _database() -> Iterator[Engine]:
    try:
        engine = connect(Settings().database_url)
        try:
            yield engine
        finally:
            engine.dispose()
    except CommandError as error:
        raise click.ClickException(f"This was made by a newer Woundroll: {error}\nNothing was changed.") from None
    except (DBAPIError, OSError, ValueError) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        raise click.ClickException(f"{cause}\nNothing was changed.") from None


def _summary(counts: dict[str, int]) -> str:
    return ", ".join(f"{table} {count:,}" for table, count in counts.items())


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Overwrite FILE if it exists.")
def backup(file: Path, force: bool) -> None:
    """Copy all that players have saved, and the imports, to FILE."""
    with _database() as engine:
        if not file.parent.is_dir():
            raise ValueError(f"There is no folder {file.parent}.")
        if engine.dialect.name == "sqlite" and file.resolve() == Path(str(engine.url.database)).resolve():
            raise ValueError(f"{file} is the database itself.")
        if file.exists() and not (force and file.is_file()):
            raise ValueError(f"{file} exists. Choose another name, or give --force to overwrite a file.")
        counts = copying.back_up(engine, file, tuple(CREDITS))
    click.echo(f"Wrote {file}. Rows: {_summary(counts)}.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Also delete whatever the backup does not hold.")
def restore(file: Path, replace: bool) -> None:
    """Bring back what the backup FILE holds, and keep what has been saved since."""
    with _database() as engine:
        counts = copying.restore(engine, file, tuple(CREDITS), replace=replace)
    click.echo(f"Restored {file}. Rows: {_summary(counts)}.")
    settings = Settings()
    try:
        open_catalogue(settings.database_url, settings.rules_folder)
    except CannotStart as error:
        raise click.ClickException(f"The catalogue could not be filled again: {error}") from None
