"""Opens the catalogue, filling the database first if the package, the data or the schema has changed."""

import hashlib
import logging
import subprocess
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session

from webapp.catalogue.catalogue import Catalogue
from webapp.children import in_child
from webapp.paths import DATA, PACKAGE
from webapp.sources.overlay import rule_files
from webapp.storage.database import connect, in_memory, known_fault
from webapp.storage.faults import OF_THE_DISK
from webapp.storage.tables import BUILT_IN, Stamp

_log = logging.getLogger(__name__)


class CannotStart(RuntimeError):
    pass


def fingerprint(overlay: Path | None) -> str:
    """Covers the code that shapes the rows too, so that no upgrade reads rows of an older form.

    Its second line is the rule folder, if there is one.
    """
    files = [*DATA.rglob("*.toml"), *(rule_files(overlay) if overlay else ())]
    files += [
        path for package in ("sources", "rule_parser", "rules", "storage") for path in (PACKAGE / package).rglob("*.py")
    ]
    digest = hashlib.sha256(version("wh40kdc").encode())
    for path in sorted(files):
        digest.update(path.name.encode() + path.read_bytes())
    return f"{digest.hexdigest()}\n{overlay}" if overlay else digest.hexdigest()


def _held(engine: Engine) -> str | None:
    try:
        with Session(engine) as session:
            stamp = session.get(Stamp, BUILT_IN)
    except DBAPIError:
        return None
    return stamp.fingerprint if stamp else None


def rule_folder_in_use(engine: Engine) -> str:
    """The folder that the catalogue was last filled with, or nothing."""
    return (_held(engine) or "").partition("\n")[2]


def _in_child(module: str, url: str, mark: str, overlay: Path | None) -> subprocess.CompletedProcess[bytes]:
    return in_child(f"webapp.sources.{module}", [url, mark, overlay and str(overlay)])


def open_catalogue(url: str, overlay: Path | None = None) -> Catalogue:
    """An SQLite file that needs filling and cannot be written is filled in memory instead."""
    try:
        mark, engine = fingerprint(overlay), connect(url)
    except ValueError as mistake:
        raise CannotStart(str(mistake)) from None
    if _held(engine) != mark:
        _log.warning("Filling the catalogue. This takes a few seconds, and longer with imports...")
        child = _in_child("filling", url, mark, overlay)
        fault = child.stdout.decode().strip()
        if fault in OF_THE_DISK and engine.dialect.name == "sqlite":
            with suppress(DBAPIError), engine.connect() as connection:
                fault = known_fault(connection) or fault
            engine.dispose()
            child = _in_child("standing_in", url, mark, overlay)
            if not child.returncode:
                warning = "%s cannot be written, because %s. Serving from memory: nothing is saved until a restart."
                _log.warning(warning, engine.url.database, fault)
                engine = in_memory(child.stdout, fault)
        if child.returncode:
            raise CannotStart(child.stderr.decode().strip())
    catalogue = Catalogue(engine)
    # A forked worker must not inherit this process's connection.
    engine.dispose()
    return catalogue
