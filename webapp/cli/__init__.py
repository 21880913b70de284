"""The `woundroll` command."""

import click


@click.group()
def main() -> None:
    """Exact Warhammer 40,000 odds."""
