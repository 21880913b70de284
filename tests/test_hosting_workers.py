"""How gunicorn's workers are started, replaced and kept small."""

import os
import signal
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import pytest
from sqlalchemy.sql.compiler import SQLCompiler

from tests.hosting import MATCHUP, WOUNDROLL, Server, does_the_main_job
from webapp import create_app
from webapp.cli import renewing
from webapp.settings import Settings
from webapp.views import thrift
from webapp.views.thrift import Turns
from webapp.views.warming import warm

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's /proc")


def serve_after(script):
    return [*WOUNDROLL[:2], f"{script}\n{WOUNDROLL[2]}", "serve"]


def workers_of(server):
    pid = server.process.pid
    return set(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


def holds_the_app(pid):
    return "numpy" in Path(f"/proc/{pid}/maps").read_text()


def settled_workers(server, old=frozenset()):
    """Two that are none of `old`. The server must answer all the while."""
    deadline, found = time.monotonic() + 60, None
    while time.monotonic() < deadline:
        assert server.ask("/healthz").status == 200
        time.sleep(0.3)
        before, found = found, workers_of(server)
        if len(found) == 2 and found == before and found.isdisjoint(old):
            return found
    raise AssertionError(server.log)


@on_linux
def test_the_master_holds_no_app_and_replaces_workers_without_a_gap(own_database):
    with Server(own_database) as server:
        first = settled_workers(server)
        assert [holds_the_app(pid) for pid in (server.process.pid, *first)] == [False, True, True]
        os.kill(min(first), signal.SIGKILL)
        second = settled_workers(server, first)
        server.process.send_signal(signal.SIGHUP)
        settled_workers(server, second)
        does_the_main_job(server)
        server.process.terminate()
        assert server.process.wait(30) == 0
        assert "Woundroll is at" not in server.process.stdout.read()


@on_linux
def test_where_workers_cannot_be_adopted_the_master_loads_the_app(own_database):
    script = "from webapp.cli import workers; workers._adopt_orphans = lambda: False"
    with Server(own_database, serve_after(script)) as server:
        does_the_main_job(server)
        assert holds_the_app(server.process.pid)


@on_linux
def test_a_worker_that_is_left_serves_while_new_ones_cannot_start(own_database, tmp_path):
    (sound := tmp_path / "sound").mkdir()
    script = f"""
import os
from webapp.cli import serve
load = serve._load
serve._load = lambda settings: load(settings) if os.path.isdir({str(sound)!r}) else 1 / 0"""
    with Server(own_database, serve_after(script)) as server:
        first = settled_workers(server)
        sound.rmdir()
        os.kill(min(first), signal.SIGKILL)
        while "ZeroDivisionError" not in server.log:
            assert server.ask("/healthz").status == 200
        sound.mkdir()
        settled_workers(server, first)


@on_linux
def test_workers_stop_without_taking_the_app_apart_and_leave_the_database_whole(own_database, tmp_path):
    script = f"""
import os, sys
class Witness:
    def __del__(self, mkdir=os.mkdir, getpid=os.getpid):
        mkdir(f"{tmp_path}/freed-{{getpid()}}")
sys.witness = Witness()"""
    # Two that close SQLite at the same moment may each leave its log to the other.
    with Server(own_database, [*serve_after(script), "--workers", "1"]) as server:
        assert server.ask("/api/v1/links", MATCHUP).status == 200
        server.process.terminate()
        assert server.process.wait(30) == 0
        assert "ERROR" not in server.log
    assert [each.name for each in tmp_path.glob("freed-*")] == [f"freed-{server.process.pid}"]
    assert not Path(f"{own_database.removeprefix('sqlite:///')}-wal").exists()


def test_a_server_that_cannot_start_gives_the_reason_and_nothing_else():
    with Server("sqlite://") as server:
        assert server.process.wait(60) == 1
        assert server.log == "Error: DATABASE_URL must name a file: workers cannot share a database in memory.\n"


@on_linux
def test_workers_over_their_memory_are_renewed(own_database):
    script = "from webapp.cli import renewing; renewing.LULL_SECONDS, renewing.WORK_SECONDS = 0.5, 0.3"
    with Server(own_database, serve_after(script), WOUNDROLL_MEMORY_MB="20") as server:
        first = settled_workers(server)
        while renewing.cpu_seconds(first) < 0.3:
            assert server.ask("/api/v1/odds", MATCHUP).status == 200
        deadline = time.monotonic() + 30
        while "over WOUNDROLL_MEMORY_MB" not in server.log and time.monotonic() < deadline:
            time.sleep(0.1)
        settled_workers(server, first)


@on_linux
def test_busy_workers_are_renewed_and_no_request_is_lost(own_database, tmp_path):
    script = f"""
import os
from webapp.cli import renewing
renewing.LULL_SECONDS, renewing.WORK_SECONDS = 0, 0.3
renewing.megabytes = lambda _: 149 if os.path.exists({str(tmp_path / "grown")!r}) else 100"""
    with Server(own_database, serve_after(script)) as server, ThreadPoolExecutor(4) as players:
        first, done = settled_workers(server), threading.Event()

        def play():
            return {server.ask("/api/v1/links", MATCHUP).status for _ in iter(done.is_set, True)}

        playing = [players.submit(play) for _ in range(4)]
        try:
            time.sleep(1.1)  # The master looks once a second.
            (tmp_path / "grown").touch()
            settled_workers(server, first)
        finally:
            done.set()
        assert [each.result() for each in playing] == [{200}] * 4


def idle(_):
    return 9


def busy(now):
    return 9 + now / 10


@pytest.mark.parametrize(
    ("size", "used", "renewed"),
    [
        pytest.param(lambda _: 151, idle, True, id="over"),
        pytest.param(lambda _: 140, idle, False, id="within"),
        pytest.param(lambda now: min(141, 100 + now), busy, True, id="nearly over, and never idle"),
        pytest.param(lambda now: 200 if now % 10 > 6 else 140, busy, False, id="over for one request at a time"),
        pytest.param(lambda _: 151, busy, False, id="busy, and over from the start"),
        pytest.param(lambda _: 151, lambda _: 0.5, False, id="new"),
    ],
)
def test_workers_are_renewed_only_when_they_have_grown(monkeypatch, size, used, renewed):
    arbiter, now = Mock(WORKERS={11: None, 12: None}, num_workers=2), 0
    monkeypatch.setattr(renewing, "monotonic", lambda: now)
    monkeypatch.setattr(renewing, "megabytes", lambda _: size(now))
    monkeypatch.setattr(renewing, "cpu_seconds", lambda _: used(now))
    renewer = renewing.Renewer(arbiter, 150)
    while (now := now + 1) < 100:
        renewer.look()
    assert arbiter.kill_workers.call_count == renewed


def test_workers_are_not_renewed_from_files_that_have_changed(monkeypatch, tmp_path):
    arbiter = Mock(WORKERS={11: None}, num_workers=1)
    for name, value in {"megabytes": 151, "cpu_seconds": 9, "time": 0}.items():
        monkeypatch.setattr(renewing, name, Mock(return_value=value))
    monkeypatch.setattr(renewing, "LULL_SECONDS", 0)
    renewer = renewing.Renewer(arbiter, 150, [tmp_path])
    (tmp_path / "orks.toml").write_text("[half an edit")
    renewer.look()
    renewer.look()
    assert "files have changed" in arbiter.log.warning.call_args[0][0]
    assert not arbiter.kill_workers.called


def started(turns, done):
    def request():
        with turns.take():
            done.set()

    threading.Thread(target=request, daemon=True).start()
    return done


def test_requests_take_turns():
    turns = Turns(seconds=600)
    with turns.take():
        others = [started(turns, threading.Event()) for _ in range(3)]
        assert not others[0].wait(0.05)
    assert all(each.wait(30) for each in others)


def test_a_request_that_outlasts_its_turn_holds_nobody_up():
    turns = Turns(seconds=0.01)
    with turns.take():
        assert started(turns, threading.Event()).wait(30)


@pytest.mark.parametrize(
    "damage",
    [lambda path: path.write_bytes(path.read_bytes()[:20]), lambda path: (path.unlink(), path.mkdir())],
    ids=["cut short", "unwritable"],
)
def test_damaged_compiled_templates_are_compiled_again(own_database, tmp_path, monkeypatch, damage):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    warm(create_app(Settings(own_database, None)))
    compiled = list(tmp_path.rglob("woundroll-*.cache"))
    assert compiled
    for path in compiled:
        damage(path)
    warm(app := create_app(Settings(own_database, None)))
    assert "Or start from an example" in app.test_client().get("/").text


def test_a_warm_worker_compiles_no_statement_to_save_or_search_and_warming_stores_nothing(own_database, monkeypatch):
    warm(app := create_app(Settings(own_database, None)))
    with app.extensions["store"].engine.connect() as connection:
        for table in ("army", "link", "own_unit"):
            assert connection.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar() == 0
    monkeypatch.setattr(SQLCompiler, "__init__", Mock(side_effect=AssertionError))
    client = app.test_client()
    army = client.post("/api/v1/armies", data="Orks\n\nBoyz (80 points)\n• 10x Spoon").json["url"]
    link = client.post("/api/v1/links", json=MATCHUP).json["url"]
    assert [client.get(page).status_code for page in (army, link, "/units?q=hive")] == [200] * 3


def test_a_worker_tidies_after_its_last_request_each_time(monkeypatch):
    tidied = threading.Semaphore(0)
    monkeypatch.setattr(thrift, "_TIDY_SECONDS", 0.01)
    monkeypatch.setattr(thrift, "gc", Mock(collect=tidied.release))
    serve = thrift.thrifty(lambda *_: [b"odds"])
    for _ in range(2):
        assert serve({}, None) == [b"odds"]
        assert tidied.acquire(timeout=30)
