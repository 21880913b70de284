"""The operator's command that lets phones keep the calculator."""

import click

from webapp.cli.database import database
from webapp.server.runtime import NotPrepared, prepare, runtime_folder


@click.command(short_help="Let phones keep the calculator, for use with no signal.")
def offline() -> None:
    """Fetch Pyodide with npm and its libraries with pip. Run it once: the server adds its own code and data."""
    with database() as (_, settings):
        try:
            prepare(folder := runtime_folder(settings))
        except NotPrepared as error:
            raise ValueError(error) from None
    click.echo(f"The calculator for phones is in {folder.parent}. Players find it at /offline, over HTTPS.")
