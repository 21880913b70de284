"""Migrates and fills the database. Runs as a process of its own, so that no worker keeps its memory.

The tables hold the catalogue as it stands, with the imports laid over the built-in data. Each import's files are kept
too, so that every filling can lay them again over a newer rule book, or leave one out.
"""

import hashlib
import io
import json
import sys
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from alembic.util import CommandError
from sqlalchemy import Connection, Engine, delete, insert, select
from sqlalchemy.exc import DBAPIError
from sqlmodel import SQLModel, col

from webapp.catalogue.catalogue import stamps
from webapp.rules.datasheet import Datasheet, dump_datasheet
from webapp.rules.names import rule_slug
from webapp.sources.built_in import gather
from webapp.sources.credits import CREDITS
from webapp.sources.importing.export import Export
from webapp.sources.importing.files import Files, Progress, packed, unpacked
from webapp.sources.importing.laying import lay
from webapp.sources.importing.sources import SOURCES
from webapp.sources.importing.stack import Report, Stack
from webapp.storage.database import connect, exclusively
from webapp.storage.faults import fault_of
from webapp.storage.migrate import explained, upgrade
from webapp.storage.rows import table_of
from webapp.storage.tables import (
    BUILT_IN,
    ArchiveRow,
    DatasheetRow,
    DetachmentRow,
    FactionRow,
    RuleRow,
    Stamp,
    WordingRow,
)

Rows = dict[type[SQLModel], list[dict[str, object]]]


class Import(NamedTuple):
    """A source's files, and what they say."""

    files: Files
    export: Export

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(self.export.date.encode())
        for name, data in sorted(self.files.items()):
            digest.update(name.encode() + data)
        return digest.hexdigest()


def _rows(stack: Stack) -> Rows:
    contents = stack.contents

    def row(key: object, **values: object) -> dict[str, object]:
        return {"source": stack.origins.get(key, BUILT_IN), **values}

    # A built-in datasheet stays beneath an import's, for 10th edition to fall back on.
    sheets: list[tuple[object, int, Datasheet]] = [(None, key[0], s) for key, s in stack.built_in.items()]
    sheets += [(key, key[0], s) for key, s in contents.datasheets.items() if key in stack.origins]
    return {
        FactionRow: [row(key, id=key, data=json.dumps(asdict(each))) for key, each in contents.factions.items()],
        DatasheetRow: [
            row(key, edition=edition, id=s.id, name=s.name, faction=s.faction, mode=s.mode, data=dump_datasheet(s))
            for key, edition, s in sheets
        ],
        DetachmentRow: [
            row(key, edition=key[0], faction=key[1], id=key[2], data=json.dumps(asdict(each)))
            for key, each in contents.detachments.items()
        ],
        RuleRow: [
            row(
                key,
                edition=key[0],
                faction=key[1],
                id=key[2],
                position=position,
                group=rule.group,
                name=rule.name,
                status=rule.status,
                names=f" {' '.join((rule.slug, *map(rule_slug, rule.entry.options)))} ",
                data=rule.entry.model_dump_json(by_alias=True, exclude_defaults=True),
            )
            for position, (key, rule) in enumerate(contents.rules.items())
        ],
        WordingRow: [
            {"source": source, "edition": edition, "faction": faction, "id": key, "html": html}
            for (edition, faction, key), (source, html) in stack.wordings.items()
        ],
    }


def store(connection: Connection, rows: Rows) -> None:
    """Replaces all that those tables hold from the built-in data and from imports."""
    for table, values in rows.items():
        connection.execute(delete(table).where(table_of(table).c.source.in_(CREDITS)))
        if values:
            connection.execute(insert(table), values)


def _read_again(source: str, date: str, archive: bytes) -> Import:
    name, _, edition = source.partition("-")
    files = unpacked(io.BytesIO(archive), Path(source), SOURCES[name].files)
    return Import(files, SOURCES[name].read(files, int(edition), date))


def _filled(
    engine: Engine, fingerprint: str, overlay: Path | None, changes: Mapping[str, Import | None], progress: Progress
) -> tuple[Rows, dict[str, Report]]:
    progress("Reading the built-in data")
    stack = Stack(gather(overlay))
    with engine.connect() as connection:
        held = connection.execute(select(col(ArchiveRow.source), col(ArchiveRow.date), col(ArchiveRow.data))).all()
    imports = {source: change for source, change in changes.items() if change}
    archives: list[dict[str, object]] = [
        {"source": source, "date": each.export.date, "data": packed(each.files), "fault": ""}
        for source, each in imports.items()
    ]
    for source, date, data in (row for row in held if row[0] not in changes):
        progress(f"Reading the earlier import {source}")
        archives.append({"source": source, "date": date, "data": data, "fault": ""})
        try:
            imports[source] = _read_again(source, date, data)
        except ValueError as error:
            # A later reader may refuse what an earlier one took, and that must not keep the server from starting.
            archives[-1]["fault"] = str(error)
    marks: list[dict[str, object]] = [{"source": BUILT_IN, "fingerprint": fingerprint, "date": stack.contents.date}]
    reports = {}
    for source, each in sorted(imports.items(), key=lambda pair: (pair[1].export.date, pair[0])):
        progress(f"Laying {source} over the catalogue: {len(each.export.cards):,} datasheets and their rules")
        reports[source] = lay(stack, each.export, source, CREDITS[source].name)
        marks.append({"source": source, "fingerprint": each.fingerprint, "date": each.export.date})
    return {**_rows(stack), Stamp: marks, ArchiveRow: archives}, reports


def fill(
    engine: Engine,
    fingerprint: str,
    overlay: Path | None,
    changes: Mapping[str, Import | None],
    progress: Progress = lambda _: None,
) -> dict[str, Report]:
    """`changes` adds or replaces imports, and removes those that it gives None. The catalogue changes at one stroke.

    The work is done before the write lock is taken, and done again if another filling has finished meanwhile.
    """
    with exclusively(engine) as connection:
        upgrade(connection)
    while True:
        with engine.connect() as connection:
            before = stamps(connection)
        if not changes and before.get(BUILT_IN) == fingerprint:
            return {}
        rows, reports = _filled(engine, fingerprint, overlay, changes, progress)
        with exclusively(engine) as connection:
            if stamps(connection) == before:
                progress("Writing the database")
                store(connection, rows)
                return reports


if __name__ == "__main__":
    # The address may hold a password, so it comes on standard input and not among the arguments.
    address, mark, folder = json.load(sys.stdin)
    try:
        fill(connect(address), mark, Path(folder) if folder else None, {})
    except (DBAPIError, CommandError, ValueError) as mistake:
        print(fault_of(mistake) or "")
        sys.exit(explained(mistake))
