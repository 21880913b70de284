"""Fills a copy of an SQLite database in memory, for a server whose disk cannot be written, and prints its bytes.

Runs as a process of its own, as `filling` does.
"""

import json
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path

from alembic.util import CommandError
from sqlalchemy import StaticPool, create_engine, make_url
from sqlalchemy.exc import DBAPIError

from webapp.sources.filling import fill
from webapp.storage.database import open_file
from webapp.storage.migrate import explained


def filled_copy(path: Path, fingerprint: str, overlay: Path | None) -> bytes:
    memory = sqlite3.connect(":memory:")
    memory.execute("PRAGMA temp_store=MEMORY")
    # The odds need nothing from the file, so one that is missing or unreadable is no obstacle.
    with suppress(sqlite3.OperationalError), closing(open_file(path)) as held:
        held.backup(memory)
    fill(create_engine("sqlite://", creator=lambda: memory, poolclass=StaticPool), fingerprint, overlay, {})
    return memory.serialize()


if __name__ == "__main__":
    address, mark, folder = json.load(sys.stdin)
    file = Path(str(make_url(address).database)).absolute()
    try:
        sys.stdout.buffer.write(filled_copy(file, mark, Path(folder) if folder else None))
    except (DBAPIError, CommandError, ValueError) as mistake:
        sys.exit(explained(mistake))
