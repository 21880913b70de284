"""Several servers, crashes, backups and restores, on SQLite and on a real PostgreSQL."""

import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from glob import glob
from http.client import HTTPException
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from click.testing import CliRunner
from sqlalchemy import text
from sqlmodel import SQLModel

from tests.hosting import LIST, MATCHUP, Server, does_the_main_job, free_port, running
from tests.import_samples import built_in, wahapedia_files, written
from webapp import create_app
from webapp.cli import main
from webapp.settings import Settings
from webapp.sources import filling
from webapp.sources.credits import CREDITS
from webapp.storage.backup import restore
from webapp.storage.database import connect


@pytest.fixture(scope="module")
def postgresql(program):
    """The address of an empty database in a PostgreSQL of our own."""
    programs = Path(program("initdb", *glob("/usr/lib/postgresql/*/bin/initdb"))).resolve().parent
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="woundroll-postgres-") as folder:
        options = {"cwd": folder}
        if os.getuid() == 0:
            shutil.chown(folder, "postgres")
            options.update(user="postgres", group="postgres", extra_groups=[])
        creating = [programs / "initdb", "-D", "data", "-U", "odds", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run(creating, check=True, stdout=subprocess.DEVNULL, **options)
        command = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        with running(command, port, signal.SIGINT, **options):
            ready = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]
            while subprocess.run(ready, check=False).returncode == 1:
                time.sleep(0.1)
            yield f"postgresql://odds@127.0.0.1:{port}/postgres"


def woundroll(url, *arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), env={"DATABASE_URL": url, "WOUNDROLL_RULES": None})
    assert result.exit_code == status, (result.output, result.exception)
    return result.output


def run(url, statement):
    engine = connect(url)
    with engine.begin() as connection:
        result = connection.execute(text(statement))
        rows = result.all() if result.returns_rows else None
    engine.dispose()
    return rows


def save(server):
    return server.ask("/api/v1/armies", LIST).json["url"]


def share_links(first, second):
    does_the_main_job(first)
    assert "Haruspex" in second.ask(save(first)).text
    short = second.ask("/api/v1/links", MATCHUP).json["url"]
    assert short.rpartition("/")[2] == first.ask("/api/v1/links", MATCHUP).json["url"].rpartition("/")[2]
    opened = first.ask(short.removeprefix(f"http://127.0.0.1:{second.port}"))
    assert "haruspex" in (opened.headers.get("Location") or opened.text).lower()


def back_up_and_restore(url, server, file):
    before = save(server)
    assert "army " in woundroll(url, "backup", file)
    run(url, "DELETE FROM army")
    since = save(server)
    assert server.ask(before).status == 404
    woundroll(url, "restore", file)
    assert (server.ask(before).status, server.ask(since).status) == (200, 200)
    woundroll(url, "restore", file, "--replace")
    assert (server.ask(before).status, server.ask(since).status) == (200, 404)
    return before


def kill_mid_write(doomed, survivor):
    confirmed, enough = [], threading.Event()

    def write():
        with suppress(OSError, HTTPException, ValueError):
            while True:
                confirmed.append(save(doomed))
                if len(confirmed) >= 20:
                    enough.set()

    with ThreadPoolExecutor(6) as writers:
        for _ in range(6):
            writers.submit(write)
        enough.wait(60)
        doomed.kill()
    assert len(confirmed) >= 20
    assert {survivor.ask(army).status for army in confirmed} == {200}


def test_two_servers_share_an_sqlite_file_from_empty(tmp_path):
    url = f"sqlite:///{tmp_path}/new/odds.sqlite"
    with Server(url) as first, Server(url) as second:
        share_links(first, second)
        back_up_and_restore(url, first, tmp_path / "backup")
        kill_mid_write(first, second)


def test_two_servers_share_postgresql_from_empty(postgresql, client, own_database, tmp_path):
    with Server(postgresql) as first, Server(postgresql) as second:
        share_links(first, second)
        army = back_up_and_restore(postgresql, first, tmp_path / "backup")
        kill_mid_write(first, second)

        assert second.ask("/api/v1/odds", MATCHUP).json == client.post("/api/v1/odds", json=MATCHUP).json
        for address in ("/api/v1/units?q=terminators", "/api/v1/units?faction=orks&edition=10", "/api/v1/coverage"):
            assert second.ask(address).json == client.get(address).json
        assert second.ask("/?a=tyranids/%00&d=%00").status < 500

        others = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE pid <> pg_backend_pid()"
        run(postgresql, "ALTER DATABASE postgres SET default_transaction_read_only = on")
        run(postgresql, f"{others} AND backend_type = 'client backend'")
        does_the_main_job(second)
        assert "read-only" in second.ask("/api/v1/armies", LIST).json["error"]["message"]

    small = create_app(Settings(postgresql, None, quota_mb=1))
    assert "quota of 1 MB" in small.test_client().post("/api/v1/armies", data=LIST).json["error"]["message"]
    with small.extensions["store"].engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), SQLModel.metadata) == []
    small.extensions["store"].engine.dispose()

    woundroll(own_database, "restore", tmp_path / "backup")
    assert "Haruspex" in create_app(Settings(own_database, None)).test_client().get(army).text


def test_a_backup_holds_every_table_and_brings_imports_to_a_new_machine(own_database, tmp_path, monkeypatch):
    monkeypatch.setattr(filling, "gather", built_in)
    woundroll(own_database, "backup", tmp_path / "earlier")
    woundroll(own_database, "import", "wahapedia", written(wahapedia_files(), tmp_path / "export"))
    counts = woundroll(own_database, "backup", tmp_path / "backup")
    filled = {"stamp", "faction", "datasheet", "detachment", "rule", "wording"}
    assert all(f" {name} " in counts for name in SQLModel.metadata.tables.keys() - filled)
    new = f"sqlite:///{tmp_path}/new.sqlite"
    woundroll(new, "restore", tmp_path / "backup")
    assert run(new, "SELECT source FROM datasheet WHERE name = 'Bog Lurkers'") == [("wahapedia-11",)]

    def due_for_filling(backup):
        restore(engine, tmp_path / backup, CREDITS, replace=True)
        return ("restored",) in run(new, "SELECT fingerprint FROM stamp")

    engine = connect(new)
    assert [due_for_filling("backup"), due_for_filling("earlier")] == [False, True]
    engine.dispose()


def test_a_mistaken_backup_or_restore_changes_nothing(own_database, tmp_path):
    run(own_database, "INSERT INTO army VALUES ('kept', 1, '{}')")
    good, bad = tmp_path / "good", tmp_path / "bad"
    woundroll(own_database, "backup", good)
    assert "exists" in woundroll(own_database, "backup", good, status=1)
    assert "itself" in woundroll(own_database, "backup", own_database.removeprefix("sqlite:///"), "--force", status=1)
    assert "no folder" in woundroll(own_database, "backup", tmp_path / "none/file", status=1)
    assert "empty" in woundroll(f"sqlite:///{tmp_path}/empty.sqlite", "backup", bad, status=1)
    for data in (b"", b"An army list", good.read_bytes()[:20_000]):
        bad.write_bytes(data)
        assert "cannot be read as a Woundroll backup" in woundroll(own_database, "restore", bad, "--replace", status=1)
    run(f"sqlite:///{good}", "UPDATE alembic_version SET version_num = '9999'")
    assert "newer Woundroll" in woundroll(own_database, "restore", good, "--replace", status=1)
    assert run(own_database, "SELECT id FROM army") == [("kept",)]
