"""The operator's command that brings the catalogue up to date."""

import click

from webapp.cli.database import database
from webapp.cli.importing import progress
from webapp.sources import updating
from webapp.sources.archives import stored_archives, with_import
from webapp.sources.build import rebuild
from webapp.sources.credits import WAHAPEDIA
from webapp.sources.importing.files import SILENCE_SECONDS
from webapp.sources.startup import check_rule_folder, fingerprint, open_contents

_EXAMPLES = 5


@click.command(short_help="Fetch today's 11th edition datasheets and rules.")
@click.option("--url", metavar="ADDRESS", help="The folder to fetch from.  [default: Wahapedia, then its mirror]")
@click.option("--verbose", "-v", is_flag=True, help="Name everything that changes.")
def update(url: str | None, verbose: bool) -> None:
    """Fetch Wahapedia's 11th edition export and use it, unless it is unchanged or broken."""
    with database() as (engine, settings):
        check_rule_folder(engine, settings.rules_folder)
        given, rule_folder = url or settings.update_url, settings.rules_folder
        held = next((each for each in stored_archives(engine) if each.source == updating.SOURCE), None)
        new = updating.fetch([given] if given else updating.ADDRESSES, held, progress, SILENCE_SECONDS)
        if new is None:
            click.echo(f"Already up to date, with the export of {held and held.date}.")
            return
        before = open_contents(settings.database_url, rule_folder).contents
        built = rebuild(
            engine,
            fingerprint(rule_folder),
            rule_folder,
            lambda archives: with_import(archives, new),
            progress,
            check=lambda built: updating.refuse_losses(before, built.contents, new.export),
        )
    assert built  # An edit always fills.
    click.echo(f"Updated to the export of {new.date}. {WAHAPEDIA.line} ({WAHAPEDIA.link})")
    changes = list(updating.changes(before, built.contents))
    for sort, outcome, names in changes:
        shown = names if verbose else names[:_EXAMPLES]
        more = f", and {len(names) - len(shown):,} more" if len(names) > len(shown) else ""
        click.echo(f"{sort} {outcome} ({len(names):,}): {', '.join(shown)}{more}")
    if not changes:
        click.echo("No datasheet or rule changed.")
