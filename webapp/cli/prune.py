"""The operator's commands that delete what players have saved."""

import re
from datetime import UTC, datetime, timedelta

import click
from sqlalchemy import ColumnElement, Engine, Table, and_, func, select

from webapp.cli.database import database
from webapp.game.log import key_of
from webapp.rules.units.own import OWN
from webapp.storage import items
from webapp.storage.migrate import is_current

_TIME = click.DateTime(["%Y-%m-%d", "%Y-%m-%d %H:%M"])
_NAMES = {"army": "Armies", "own_unit": "Own units", "link": "Short links", "game": "Games"}
_YES = click.option("--yes", is_flag=True, help="Do not ask first.")


def _delete(engine: Engine, chosen: items.Chosen, yes: bool) -> bool:
    """Shows what is chosen, and asks. False if that is nothing."""
    found = False
    with engine.connect() as connection:
        if not is_current(connection):
            raise ValueError("The database is empty or of another release. Start this release's server on it first.")
        for kind, table in items.TABLES.items():
            totals = func.count(), func.sum(items.size_of(table)), func.min(table.c.saved), func.max(table.c.saved)
            count, size, first, last = connection.execute(select(*totals).where(chosen(table))).one()
            if count:
                found = True
                click.echo(
                    f"{_NAMES[kind]}: {count:,}, of {size / 1000:,.1f} kB, saved from {first:.16} to {last:.16} UTC"
                )
    if found:
        if not yes:
            click.confirm("Their links will stop working. Delete them?", abort=True)
        click.echo(f"Deleted {items.delete(engine, chosen):,}.")
    return found


@click.command(short_help="Delete what players have saved, by age or size.")
@click.option("--before", type=_TIME, metavar="TIME", help="Those saved before this, as YYYY-MM-DD [HH:MM] in UTC.")
@click.option("--since", type=_TIME, metavar="TIME", help="Those saved at or after this.")
@click.option("--over", type=click.IntRange(0, 100_000), metavar="KB", help="Those larger than this.")
@_YES
def prune(before: datetime | None, since: datetime | None, over: int | None, yes: bool) -> None:
    """Delete the saved items that meet every option given, or with none, those saved over a year ago."""
    now = datetime.now(UTC).replace(tzinfo=None)
    if (before, since, over) == (None, None, None):
        before = now - timedelta(days=365)
    # Whatever is saved while the question waits has not been shown, and so must stay.
    first, end = str(since or ""), str(min(before or now, now))

    def chosen(table: Table) -> ColumnElement[bool]:
        return and_(table.c.saved >= first, table.c.saved < end, items.size_of(table) > (over or 0) * 1000)

    with database() as (engine, _):
        if _delete(engine, chosen, yes):
            items.give_back_room(engine)
        else:
            click.echo("There is nothing to delete. --before, --since and --over choose what goes.")


# An army's id may begin with a hyphen.
@click.command(
    short_help="Delete one saved item.",
    context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]},
)
@click.argument("item")
@_YES
def delete(item: str, yes: bool) -> None:
    """Delete the army, own unit, short link or game ITEM, given as its id or the address of its page."""
    last = re.split("[?#]", item.strip())[0].rstrip("/").rpartition("/")[2]
    with database() as (engine, _):
        if not _delete(engine, lambda table: table.c.id.in_([last, OWN + last, key_of(last)]), yes):
            raise ValueError(f"Nothing that is saved has the id “{last}”.")
