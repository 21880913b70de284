"""The `woundroll` command."""

import io
import sys
from typing import Any

import click

from webapp.cli import backup, compare, importing, offline, prune, serve, update


class _Commands(click.Group):
    def main(self, *given: Any, **options: Any) -> Any:
        try:
            return super().main(*given, **options)
        except OSError as error:  # Such as output to a full disk.
            sys.stdout = io.StringIO()  # Python would try to flush it again on leaving.
            sys.exit(f"Error: {error}")


@click.group(
    cls=_Commands,
    commands=[
        backup.backup,
        backup.restore,
        compare.compare,
        importing.import_,
        importing.drop_rules,
        offline.offline,
        prune.prune,
        prune.delete,
        serve.serve,
        update.update,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="woundroll")
def main() -> None:
    """Exact Warhammer 40,000 odds.

    DATABASE_URL names the database, and WOUNDROLL_RULES a folder of your own rules. Give every command the same.
    docs/hosting.md lists the other settings.
    """
