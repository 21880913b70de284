"""Several servers, outages, crashes, backups and restores, on SQLite and on a real PostgreSQL."""

import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from glob import glob
from http.client import HTTPException
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel

from tests.commands import sql, woundroll
from tests.hosting import LIST, MATCHUP, Server, children_of, does_the_main_job, free_port, running
from webapp import create_app
from webapp.server import database
from webapp.settings import Settings
from webapp.storage.database import bytes_used


@pytest.fixture
def postgres(program):
    """A PostgreSQL of our own: its process, and the address of an empty database."""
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
        with running(command, port, signal.SIGINT, **options) as process:
            ready = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]
            while subprocess.run(ready, check=False).returncode == 1:
                time.sleep(0.1)
            yield process, f"postgresql://odds@127.0.0.1:{port}/postgres"


def save(server):
    return server.ask("/api/v1/armies", LIST).json["url"]


def share_links(first, second):
    does_the_main_job(first)
    share_a_game(first, second)
    assert "Haruspex" in second.ask(save(first)).text
    short = second.ask("/api/v1/links", MATCHUP).json["url"]
    assert short.rpartition("/")[2] == first.ask("/api/v1/links", MATCHUP).json["url"].rpartition("/")[2]
    opened = first.ask(short.removeprefix(f"http://127.0.0.1:{second.port}"))
    assert "haruspex" in (opened.headers.get("Location") or opened.text).lower()


def share_a_game(first, second):
    """Each move is sent to both servers at once."""
    army = first.ask("/api/v1/armies", LIST).json["id"]
    game = f"/api/v1/games/{first.ask('/api/v1/games', {'armies': [army, army]}).json['id']}"
    moves = [(server, {"id": str(number), "do": "cp.0.1"}) for number in range(10) for server in (first, second)]
    with ThreadPoolExecutor(4) as phones:
        assert {each.status for each in phones.map(lambda move: move[0].ask(f"{game}/moves", move[1]), moves)} == {200}
    assert second.ask(game).json["cp"] == [11, 1]


def back_up_and_restore(url, server, file):
    before = save(server)
    assert "army " in woundroll(url, "backup", file)
    sql(url, "DELETE FROM army")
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


def test_two_servers_share_postgresql_from_empty(postgres, client, own_database, tmp_path):
    _, postgresql = postgres
    with Server(postgresql) as first, Server(postgresql) as second:
        share_links(first, second)
        army = back_up_and_restore(postgresql, first, tmp_path / "backup")
        kill_mid_write(first, second)

        assert second.ask("/api/v1/odds", MATCHUP).json == client.post("/api/v1/odds", json=MATCHUP).json
        for address in ("/api/v1/units?q=terminators", "/api/v1/units?faction=orks&edition=10", "/api/v1/coverage"):
            assert second.ask(address).json == client.get(address).json
        assert second.ask("/?a=tyranids/%00&d=%00").status < 500

        others = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE pid <> pg_backend_pid()"
        sql(postgresql, "ALTER DATABASE postgres SET default_transaction_read_only = on")
        sql(postgresql, f"{others} AND backend_type = 'client backend'")
        does_the_main_job(second)
        assert "read-only" in second.ask("/api/v1/armies", LIST).json["error"]["message"]

    small = create_app(Settings(postgresql, None, quota_mb=1))
    assert "quota of 1 MB" in small.test_client().post("/api/v1/armies", data=LIST).json["error"]["message"]
    with small.extensions["store"].engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), SQLModel.metadata) == []
    small.extensions["store"].engine.dispose()

    woundroll(own_database, "restore", tmp_path / "backup")
    assert "Haruspex" in create_app(Settings(own_database, None)).test_client().get(army).text


@contextmanager
def paused(process):
    process.send_signal(signal.SIGSTOP)
    backends = children_of(process.pid)
    try:
        for pid in backends:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGSTOP)
        yield
    finally:
        for pid in (*backends, process.pid):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)


def test_odds_go_on_while_postgresql_is_paused_or_stopped_and_pruning_makes_room(postgres, monkeypatch):
    process, url = postgres
    empty_database = create_app(Settings(url, None))
    with empty_database.extensions["store"].engine.connect() as connection:
        quota = bytes_used(connection) // 10**6 + 2
    empty_database.extensions["store"].engine.dispose()
    client = create_app(Settings(url, None, quota_mb=quota)).test_client()

    def statuses():
        """Of odds, the picker with an own unit among its recent ones, a save and the health check."""
        answers = client.post("/api/v1/odds", json=MATCHUP), client.get(f"/pick?recent=own/{'0' * 24}")
        answers += client.post("/api/v1/armies", data=LIST), client.get("/healthz")
        return [answer.status_code for answer in answers]

    rows = "SELECT n, 1, repeat('x', 1000) FROM generate_series(1, 3000) AS n"
    sql(url, f"INSERT INTO army (id, version, data) {rows}")
    assert statuses() == [200, 200, 507, 200]
    woundroll(url, "prune", "--over", 0, "--yes")
    assert statuses() == [200] * 4

    with paused(process), monkeypatch.context() as patch:
        patch.setattr(database, "ANSWER_SECONDS", 0.3)
        assert client.post("/api/v1/odds", json=MATCHUP).status_code == 200
        patch.setattr(database, "ANSWER_SECONDS", "No later request may wait, and so none reads this.")
        assert statuses() == [200, 200, 503, 503]
    while client.get("/healthz").status_code != 200:
        time.sleep(0.05)
    assert statuses() == [200] * 4

    process.send_signal(signal.SIGINT)
    process.wait()
    assert statuses() == [200, 200, 503, 503]
    assert client.get("/healthz").json == {"status": "the database cannot be reached"}
