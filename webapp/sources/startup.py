"""Opens the catalogue, filling the database first if the package, the data or the schema has changed."""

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
from webapp.sources.build import build, fill
from webapp.sources.overlay import rule_files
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
    """The state of the database that `contents` stands for."""
    contents: Contents


def fingerprint(overlay: Path | None) -> str:
    """Covers the code that shapes the rows too, so that no upgrade reads rows of an older form.

    Its second line is the rule folder, if there is one.
    """
    files = [*DATA.rglob("*.toml"), *(rule_files(overlay) if overlay else ())]
    packages = ("sources", "rule_parser", "rules", "storage")
    files += [path for package in packages for path in (PACKAGE / package).rglob("*.py")]
    digest = hashlib.sha256(version("wh40kdc").encode())
    for path in sorted(files):
        digest.update(path.name.encode() + path.read_bytes())
    return f"{digest.hexdigest()}\n{overlay}" if overlay else digest.hexdigest()


def _held_stamps(engine: Engine) -> dict[str, str]:
    with suppress(DBAPIError), engine.connect() as connection:
        return stamps(connection)
    return {}


def check_rule_folder(engine: Engine, overlay: Path | None) -> None:
    """Filling the catalogue without its rule folder would take those rules from every server that uses it.

    Another folder may stand in for one that this machine lacks, since it has moved or is on another server.
    """
    held = _held_stamps(engine).get(BUILT_IN, "").partition("\n")[2]
    if held and held != str(overlay) and (overlay is None or os.path.isdir(held)):
        raise ValueError(
            f"This database has the rules in {held}, so set WOUNDROLL_RULES to that folder. "
            "To take those rules from every server that uses the database, run: woundroll drop-rules"
        )


def _filled(engine: Engine, mark: str, overlay: Path | None) -> Contents | None:
    """Fills the database. If its disk cannot be written, gives the contents that it would have held."""
    check_rule_folder(engine, overlay)
    _log.warning("Filling the catalogue. This takes a few seconds, and longer with imports...")
    try:
        # Checked again, since another server may be starting at the same time.
        fill(engine, mark, overlay, check=lambda _: check_rule_folder(engine, overlay))
    except DBAPIError as error:
        if (fault := fault_of(error)) not in OF_THE_DISK:
            raise
        with suppress(DBAPIError), engine.connect() as connection:
            fault = known_fault(connection) or fault
        _log.warning("%s cannot be written, because %s. Serving from memory.", engine.url.database, fault)
        return build(engine, overlay).contents
    return None


def open_contents(url: str, overlay: Path | None = None) -> Opened:
    try:
        mark, engine = fingerprint(overlay), connect(url)
        held = _held_stamps(engine)
        contents = _filled(engine, mark, overlay) if held.get(BUILT_IN) != mark else None
        if contents is None:
            with engine.connect() as connection:
                held, contents = stamps(connection), load_contents(connection)
    except (CommandError, DBAPIError, ValueError) as mistake:
        raise CannotStart(explained(mistake)) from None
    engine.dispose()  # A forked worker must not inherit this process's connection.
    return Opened(engine, held, contents)
