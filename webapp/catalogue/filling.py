"""Migrates and fills the database. Runs as a process of its own, so that no worker keeps its memory."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from alembic.util import CommandError
from sqlalchemy import Connection, delete, insert, select
from sqlalchemy.exc import DBAPIError
from sqlmodel import SQLModel, col

from webapp.catalogue.built_in import Contents, gather
from webapp.rules.datasheet import dump_datasheet
from webapp.rules.names import rule_slug
from webapp.storage.database import connect, exclusively
from webapp.storage.migrate import upgrade
from webapp.storage.tables import BUILT_IN, DatasheetRow, DetachmentRow, FactionRow, RuleRow, Stamp


def store(connection: Connection, source: str, fingerprint: str, contents: Contents) -> None:
    """Replaces all that the database holds from that source."""
    rows: dict[type[SQLModel], list[dict[str, object]]] = {
        Stamp: [{"fingerprint": fingerprint, "date": contents.date}],
        FactionRow: [{"id": key, "data": json.dumps(asdict(each))} for key, each in contents.factions.items()],
        DatasheetRow: [
            {
                "edition": edition,
                "id": key,
                "name": s.name,
                "faction": s.faction,
                "mode": s.mode,
                "data": dump_datasheet(s),
            }
            for (edition, key), s in contents.datasheets.items()
        ],
        DetachmentRow: [
            {"edition": edition, "faction": faction, "id": key, "data": json.dumps(asdict(each))}
            for (edition, faction, key), each in contents.detachments.items()
        ],
        RuleRow: [
            {
                "edition": edition,
                "faction": faction,
                "id": key,
                "position": position,
                "group": rule.group,
                "name": rule.name,
                "status": rule.status,
                "names": f" {' '.join((rule.slug, *map(rule_slug, rule.entry.options)))} ",
                "data": rule.entry.model_dump_json(by_alias=True, exclude_defaults=True),
            }
            for position, ((edition, faction, key), rule) in enumerate(contents.rules.items())
        ],
    }
    for table, values in rows.items():
        connection.execute(delete(table).filter_by(source=source))
        if values:
            connection.execute(insert(table), [{"source": source, **row} for row in values])


def fill(url: str, fingerprint: str, overlay: Path | None) -> None:
    contents = gather(overlay)
    with exclusively(connect(url)) as connection:
        upgrade(connection)
        if connection.scalar(select(col(Stamp.fingerprint)).filter_by(source=BUILT_IN)) != fingerprint:
            store(connection, BUILT_IN, fingerprint, contents)


if __name__ == "__main__":
    # The address may hold a password, so it comes on standard input and not among the arguments.
    address, mark, folder = json.load(sys.stdin)
    try:
        fill(address, mark, Path(folder) if folder else None)
    except DBAPIError as failure:
        sys.exit(f"The database could not be written: {failure.orig}")
    except CommandError as failure:
        sys.exit(f"The database was made by a newer Woundroll: {failure}")
    except ValueError as mistake:
        sys.exit(str(mistake))
