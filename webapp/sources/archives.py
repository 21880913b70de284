"""The imports that a database holds. Their files are kept, so that each rebuild can read them again."""

import io
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session, select

from webapp.sources.importing.export import Export
from webapp.sources.importing.files import Files, packed, unpacked
from webapp.sources.importing.sources import SOURCES
from webapp.storage.tables import ArchiveRow


@dataclass(frozen=True, eq=False)
class Archive:
    """One import's files. A source has several where a later import left out some factions of an earlier one."""

    source: str
    """Such as wahapedia-11."""
    date: str
    data: bytes
    """A zip."""
    fault: str = ""
    """Why this version cannot read the files, if it cannot."""

    @classmethod
    def of(cls, source: str, files: Files, export: Export) -> "Archive":
        archive = cls(source, export.date, packed(files))
        vars(archive)["export"] = export
        return archive

    @property
    def files(self) -> Files:
        return unpacked(io.BytesIO(self.data), Path(self.source), SOURCES[self.source.partition("-")[0]].files)

    @cached_property
    def export(self) -> Export:
        """Raises ValueError if the files cannot be read."""
        name, _, edition = self.source.partition("-")
        return SOURCES[name].read(self.files, int(edition), self.date)

    def checked(self) -> "Archive":
        """With `fault` up to date. This version may refuse files that an older one took, and must still start."""
        try:
            return self if self.export and not self.fault else replace(self, fault="")
        except ValueError as error:
            return replace(self, fault=str(error))

    @property
    def factions(self) -> set[str]:
        return set() if self.fault else {sheet.faction for sheet in self.export.datasheets}


def stored_archives(engine: Engine) -> list[Archive]:
    """Each source's newest first. Empty if the database is new or cannot be read."""
    with suppress(DBAPIError), Session(engine) as session:
        rows = sorted(session.exec(select(ArchiveRow)), key=lambda row: row.source)
        return [Archive(row.source.partition("/")[0], row.date, row.data, row.fault) for row in rows]
    return []


def row_keys(archives: Iterable[Archive]) -> dict[str, Archive]:
    """A source's newest is stored under its name, and those before it as NAME/02 and so on."""
    found: dict[str, Archive] = {}
    for archive in archives:
        count = sum(each.source == archive.source for each in found.values())
        found[f"{archive.source}/{count + 1:02}" if count else archive.source] = archive
    return found


def with_import(stored: list[Archive], new: Archive) -> list[Archive]:
    """The archives once `new` is added. An earlier one stays for as long as it has a faction that no later one has."""
    kept, in_use = [new], set[str]()
    for archive in stored:
        if archive.source != new.source:
            kept.append(archive)
            continue
        factions = archive.factions - in_use
        in_use |= factions
        if archive.date > new.date and factions & new.factions:
            raise ValueError(
                f"These files are of {new.date}, and {new.source} is already imported as of {archive.date}. "
                f"To go back, first run: woundroll import remove {new.source}"
            )
        if factions - new.factions:
            kept.append(archive)
    return kept


def with_restored(stored: list[Archive], restored: list[Archive]) -> list[Archive]:
    """The archives once a backup's are added. A faction comes from the newest that has it; `stored` wins a tie."""
    known = {(each.source, each.date, each.data) for each in stored}
    new = [each for each in restored if (each.source, each.date, each.data) not in known]
    sources = {each.source for each in new}
    kept = [each for each in stored if each.source not in sources]
    merged = [each.checked() for each in (*stored, *new) if each.source in sources]
    for archive in sorted(merged, key=lambda each: each.date, reverse=True):
        later = [each.factions for each in kept if each.source == archive.source]
        if not later or archive.factions.difference(*later):
            kept.append(archive)
    return kept


def exports_in_use(archives: list[Archive]) -> list[tuple[Archive, Export]]:
    """Oldest first, each without the factions that a later import of its source has."""
    found = []
    for place, archive in enumerate(archives):
        later = {faction for each in archives[:place] if each.source == archive.source for faction in each.factions}
        if not archive.fault:
            sheets = [sheet for sheet in archive.export.datasheets if sheet.faction not in later]
            rules = [rule for rule in archive.export.rules if rule.faction not in later]
            found.append((archive, replace(archive.export, datasheets=sheets, rules=rules)))
    return sorted(found, key=lambda pair: (pair[0].date, pair[0].source))
