"""Migrates the database, and fills it with the built-in data and the imports on top of that."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Engine

from webapp.catalogue.contents import Contents
from webapp.sources.archives import Archive, exports_in_use, held_archives, row_keys
from webapp.sources.built_in import gather
from webapp.sources.credits import IMPORT_CREDITS
from webapp.sources.importing.files import Progress
from webapp.sources.importing.merge import merge
from webapp.sources.importing.stack import Report, Stack
from webapp.sources.stored import Rows, credited, rows_of, stamps, store
from webapp.storage.database import exclusively
from webapp.storage.migrate import upgrade
from webapp.storage.tables import BUILT_IN, ArchiveRow, Stamp

Edit = Callable[[list[Archive]], list[Archive]]
"""From the imports that the database holds to those that it is to hold."""


class Built(NamedTuple):
    contents: Contents
    archives: list[Archive]
    reports: dict[Archive, Report]


def build(engine: Engine, overlay: Path | None, edit: Edit | None = None, progress: Progress = lambda _: None) -> Built:
    """Writes nothing."""
    progress("Reading the built-in data and earlier imports")
    stack, archives = Stack(gather(overlay)), [archive.checked() for archive in held_archives(engine)]
    archives, reports = edit(archives) if edit else archives, {}
    for archive, export in exports_in_use(archives):
        progress(f"Merging {archive.source} into the catalogue: {len(export.cards):,} datasheets and their rules")
        reports[archive] = merge(stack, export, archive.source, IMPORT_CREDITS[archive.source].name)
    contents = stack.contents
    contents.imported = frozenset({key for _, key in contents.datasheets} - {key for _, key in stack.built_in})
    return Built(credited(contents, {archive.source for archive in reports}), archives, reports)


def _rows(built: Built, fingerprint: str) -> Rows:
    rows = rows_of(built.contents)
    rows[Stamp] = [{"source": BUILT_IN, "fingerprint": fingerprint, "date": built.contents.rules_date}]
    rows[ArchiveRow] = []
    for key, each in row_keys(built.archives).items():
        rows[ArchiveRow].append({"source": key, "date": each.date, "data": each.data, "fault": each.fault})
        if not each.fault:
            digest = hashlib.sha256(each.date.encode() + each.data).hexdigest()
            rows[Stamp].append({"source": key, "fingerprint": digest, "date": each.date})
    return rows


def fill(
    engine: Engine,
    fingerprint: str,
    overlay: Path | None,
    edit: Edit | None = None,
    progress: Progress = lambda _: None,
    check: Callable[[Built], None] = lambda _: None,
) -> Built | None:
    """The catalogue changes at one stroke, or not at all if `check` raises. None if it was up to date.

    The work is done before the write lock is taken, and done again if another filling has finished meanwhile.
    """
    with exclusively(engine) as connection:
        upgrade(connection)
    while True:
        with engine.connect() as connection:
            before = stamps(connection)
        if not edit and before.get(BUILT_IN) == fingerprint:
            return None
        built = build(engine, overlay, edit, progress)
        check(built)
        rows = _rows(built, fingerprint)
        with exclusively(engine) as connection:
            if stamps(connection) == before:
                progress("Writing the database")
                store(connection, rows)
                return built
