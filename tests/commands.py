"""Runs the operator's commands, and plain SQL, on a database."""

import sqlite3
from contextlib import closing

from click.testing import CliRunner
from sqlalchemy import text

from webapp.cli import main
from webapp.storage.database import connect


def woundroll(url, *arguments, status=0, typed=None, rules=None):
    env = {"DATABASE_URL": url, "WOUNDROLL_RULES": rules and str(rules), "PORT": "0"}
    result = CliRunner().invoke(main, list(map(str, arguments)), input=typed, env=env)
    assert result.exit_code == status, (result.output, result.exception)
    return result.output


def sql(url, statement):
    engine = connect(url)
    with engine.begin() as connection:
        result = connection.execute(text(statement))
        rows = result.all() if result.returns_rows else None
    engine.dispose()
    return rows


def copy_of(database, folder):
    with closing(sqlite3.connect(database)) as source, closing(sqlite3.connect(folder / "copy.sqlite")) as copy:
        source.backup(copy)
    return f"sqlite:///{folder / 'copy.sqlite'}"
