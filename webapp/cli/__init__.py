"""The `woundroll` command."""

import click

from webapp.cli.compare import compare
from webapp.cli.importing import import_


@click.group()
def main() -> None:
    """Exact Warhammer 40,000 odds."""


main.add_command(import_)


main.add_command(compare)
