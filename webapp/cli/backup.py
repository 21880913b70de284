"""The operator's commands that back up and restore. Both work while the app is being served."""

from pathlib import Path

import click

from webapp.cli.database import check_rule_folder, database
from webapp.sources.starting import CannotStart, open_contents
from webapp.storage import backup as copying


def _summary(counts: dict[str, int]) -> str:
    return ", ".join(f"{table} {count:,}" for table, count in counts.items())


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Overwrite FILE if it exists.")
def backup(file: Path, force: bool) -> None:
    """Copy all that players have saved, and the imports, to FILE."""
    with database() as (engine, _):
        if not file.parent.is_dir():
            raise ValueError(f"There is no folder {file.parent}.")
        if engine.dialect.name == "sqlite" and file.resolve() == Path(str(engine.url.database)).resolve():
            raise ValueError(f"{file} is the database itself.")
        if file.exists() and not (force and file.is_file()):
            raise ValueError(f"{file} exists. Choose another name, or give --force to overwrite a file.")
        counts = copying.back_up(engine, file)
    click.echo(f"Wrote {file}. Rows: {_summary(counts)}.")


@click.command(short_help="Bring back what a backup holds.")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Also delete whatever the backup does not hold.")
def restore(file: Path, replace: bool) -> None:
    """Bring back what the backup FILE holds, and keep what has been saved since."""
    with database() as (engine, settings):
        check_rule_folder(engine, settings)
        counts = copying.restore(engine, file, replace=replace)
    click.echo(f"Restored {file}. Rows: {_summary(counts)}.")
    try:
        open_contents(settings.database_url, settings.rules_folder)
    except CannotStart as error:
        raise click.ClickException(f"The catalogue could not be filled again: {error}") from None
