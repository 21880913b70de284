"""Builds the catalogue from the built-in data and the imports, and writes it to the database."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Engine

from webapp.catalogue.contents import Contents
from webapp.sources.archives import Archive, exports_in_use, row_keys, stored_archives
from webapp.sources.built_in import built_in_contents
from webapp.sources.credits import IMPORT_CREDITS
from webapp.sources.importing.files import Progress
from webapp.sources.importing.merge import merge
from webapp.sources.importing.working_catalogue import ImportReport, WorkingCatalogue
from webapp.sources.stored import Rows, credited, rows_of, stamps, store
from webapp.storage.database import exclusively
from webapp.storage.migrate import upgrade
from webapp.storage.tables import BUILT_IN, ArchiveRow, Stamp

Edit = Callable[[list[Archive]], list[Archive]]
"""Takes the stored imports, and returns those to store in their place."""


class Built(NamedTuple):
    contents: Contents
    archives: list[Archive]
    reports: dict[Archive, ImportReport]


def build(
    engine: Engine, rule_folder: Path | None, edit: Edit | None = None, progress: Progress = lambda _: None
) -> Built:
    """Builds the catalogue in memory, and writes nothing."""
    progress("Reading the built-in data and earlier imports")
    working, archives = (
        WorkingCatalogue(built_in_contents(rule_folder)),
        [archive.checked() for archive in stored_archives(engine)],
    )
    archives, reports = edit(archives) if edit else archives, {}
    for archive, export in exports_in_use(archives):
        progress(f"Merging {archive.source} into the catalogue: {len(export.datasheets):,} datasheets and their rules")
        reports[archive] = merge(working, export, archive.source, IMPORT_CREDITS[archive.source].name)
    contents = working.contents
    contents.imported = frozenset({key for _, key in contents.datasheets} - {key for _, key in working.built_in})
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


def rebuild(
    engine: Engine,
    fingerprint: str,
    rule_folder: Path | None,
    edit: Edit | None = None,
    progress: Progress = lambda _: None,
    check: Callable[[Built], None] = lambda _: None,
) -> Built | None:
    """Migrates the database and replaces its catalogue in one transaction. None if it was up to date.

    `check` may raise to cancel. The build runs before the write lock is taken, and again if another has finished since.
    """
    with exclusively(engine) as connection:
        upgrade(connection)
    while True:
        with engine.connect() as connection:
            before = stamps(connection)
        if not edit and before.get(BUILT_IN) == fingerprint:
            return None
        built = build(engine, rule_folder, edit, progress)
        check(built)
        rows = _rows(built, fingerprint)
        with exclusively(engine) as connection:
            if stamps(connection) == before:
                progress("Writing the database")
                store(connection, rows)
                return built
