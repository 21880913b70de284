"""The operator's commands that back up and restore. Both work while the app is being served."""

from pathlib import Path

import click

from webapp.cli.database import database
from webapp.sources.archives import Archive, row_keys, with_restored
from webapp.sources.startup import CannotStart, check_rule_folder, open_contents
from webapp.storage import backup as copying


def _summary(counts: dict[str, int]) -> str:
    return ", ".join(f"{table} {count:,}" for table, count in counts.items())


def _merged(*imports: copying.Imports) -> copying.Imports:
    held, restored = ([Archive(row[0].partition("/")[0], *row[1:]) for row in rows] for rows in imports)
    kept = with_restored(held, restored)
    in_use = {(each.source, each.date, each.data) for each in kept}
    for whose, archives in (("The backup’s", restored), ("The database’s", held)):
        for each in archives:
            if (each.source, each.date, each.data) not in in_use:
                click.echo(f"{whose} {each.source} of {each.date} gives way to a newer import.")
    return [(key, each.date, each.data, each.fault) for key, each in row_keys(kept).items()]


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
    """Bring back what the backup FILE holds, and keep what has been saved or imported since."""
    with database() as (engine, settings):
        check_rule_folder(engine, settings.rules_folder)
        counts = copying.restore(engine, file, None if replace else _merged)
    click.echo(f"Restored {file}. Rows: {_summary(counts)}.")
    try:
        open_contents(settings.database_url, settings.rules_folder)
    except CannotStart as error:
        raise click.ClickException(f"The catalogue could not be filled again: {error}") from None
