"""The operator's command that lets phones keep the calculator."""

import click
from sqlalchemy.exc import ArgumentError

from webapp.server.runtime import NotPrepared, prepare, runtime_folder
from webapp.settings import Settings


@click.command(short_help="Let phones keep the calculator, for use with no signal.")
def offline() -> None:
    """Fetch Pyodide with npm and its libraries with pip. Run it once: the server adds its own code and data."""
    try:
        prepare(folder := runtime_folder(Settings()))
    except (ArgumentError, NotPrepared, ValueError) as error:
        raise click.ClickException(f"{error}\nNothing was changed.") from None
    click.echo(f"The calculator for phones is in {folder.parent}. Players find it at /offline, over HTTPS.")
