"""Opens the catalogue, rebuilding it first if the package, the data or the schema has changed."""

import hashlib
import logging
import os
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from alembic.util import CommandError
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from webapp.catalogue.contents import Contents
from webapp.paths import DATA, PACKAGE
from webapp.sources.build import build, rebuild
from webapp.sources.rule_folder import rule_files
from webapp.sources.stored import load_contents, stamps
from webapp.storage.database import connect, known_fault
from webapp.storage.faults import OF_THE_DISK, fault_of
from webapp.storage.migrate import explained
from webapp.storage.tables import BUILT_IN

_log = logging.getLogger(__name__)


class CannotStart(ValueError):
    pass


class Opened(NamedTuple):
    engine: Engine
    stamps: dict[str, str]
    """The database's stamps when `contents` was read. They change when it is rebuilt."""
    contents: Contents


def fingerprint(rule_folder: Path | None) -> str:
    """A hash of all that the built-in catalogue is made from, with the rule folder's path on a second line.

    It covers the code too, so that an upgrade never reads rows of an older form.
    """
    files = [*DATA.rglob("*.toml"), *(rule_files(rule_folder) if rule_folder else ())]
    packages = ("sources", "rule_parser", "rules", "storage")
    files += [path for package in packages for path in (PACKAGE / package).rglob("*.py")]
    digest = hashlib.sha256(version("wh40kdc").encode())
    for path in sorted(files):
        digest.update(path.name.encode() + path.read_bytes())
    return f"{digest.hexdigest()}\n{rule_folder}" if rule_folder else digest.hexdigest()


def _stored_stamps(engine: Engine) -> dict[str, str]:
    with suppress(DBAPIError), engine.connect() as connection:
        return stamps(connection)
    return {}


def check_rule_folder(engine: Engine, rule_folder: Path | None) -> None:
    """Raises ValueError if a rebuild would drop the database's house rules, and so change other servers' odds.

    A different folder is accepted if the stored one is not on this machine: it has moved, or is on another server.
    """
    stored = _stored_stamps(engine).get(BUILT_IN, "").partition("\n")[2]
    if stored and stored != str(rule_folder) and (rule_folder is None or os.path.isdir(stored)):
        raise ValueError(
            f"This database has the rules in {stored}, so set WOUNDROLL_RULES to that folder. "
            "To take those rules from every server that uses the database, run: woundroll drop-rules"
        )


def _rebuild(engine: Engine, expected: str, rule_folder: Path | None) -> Contents | None:
    """Returns None, or the contents to serve from memory if the database's disk cannot be written."""
    check_rule_folder(engine, rule_folder)
    _log.warning("Filling the catalogue. This takes a few seconds, and longer with imports...")
    try:
        # Checked again, since another server may be starting at the same time.
        rebuild(engine, expected, rule_folder, check=lambda _: check_rule_folder(engine, rule_folder))
    except DBAPIError as error:
        if (fault := fault_of(error)) not in OF_THE_DISK:
            raise
        with suppress(DBAPIError), engine.connect() as connection:
            fault = known_fault(connection) or fault
        _log.warning("%s cannot be written, because %s. Serving from memory.", engine.url.database, fault)
        return build(engine, rule_folder).contents
    return None


def open_contents(url: str, rule_folder: Path | None = None) -> Opened:
    try:
        expected, engine = fingerprint(rule_folder), connect(url)
        stored = _stored_stamps(engine)
        contents = _rebuild(engine, expected, rule_folder) if stored.get(BUILT_IN) != expected else None
        if contents is None:
            with engine.connect() as connection:
                stored, contents = stamps(connection), load_contents(connection)
    except (CommandError, DBAPIError, ValueError) as mistake:
        raise CannotStart(explained(mistake)) from None
    engine.dispose()  # A forked worker must not inherit this process's connection.
    return Opened(engine, stored, contents)
