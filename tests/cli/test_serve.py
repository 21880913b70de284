"""Settings, and `woundroll serve`."""

import os
import re
import signal
import socket
import sys
import threading
import time
from dataclasses import fields
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.hosting import (
    MATCHUP,
    ROOT,
    WOUNDROLL,
    Server,
    ask,
    children_of,
    does_the_main_job,
    free_port,
)
from webapp.cli import main, serve
from webapp.settings import Settings


def test_the_table_of_settings_names_every_setting_and_nothing_else():
    listed = re.findall(r"^\| `([A-Z_]+)` \|", (ROOT / "docs/hosting.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(each.metadata["variable"] for each in fields(Settings))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("PORT", "http", "PORT must be a whole number from 0 to 65,535"),
        ("WOUNDROLL_WORKERS", "0", "WOUNDROLL_WORKERS must be a whole number from 1"),
        ("WOUNDROLL_PREFIX", "https://club.invalid/odds", "WOUNDROLL_PREFIX must be a path"),
        ("DATABASE_URL", "mysql://player:secret@127.0.0.1/odds", "DATABASE_URL must be sqlite:///PATH or postgresql"),
        ("DATABASE_URL", "odds.sqlite", "DATABASE_URL must be sqlite:///PATH or postgresql"),
        ("DATABASE_URL", "sqlite://", "must name a file"),
        ("DATABASE_URL", f"sqlite:///{ROOT}", "is a folder"),
    ],
)
@pytest.mark.parametrize("command", ["serve", "import list", "backup file"])
def test_a_bad_setting_is_named(command, name, value, message):
    result = CliRunner().invoke(main, command, env={"PORT": "0", name: value})
    assert result.exit_code == 1
    assert message in result.output
    assert "secret" not in result.output


def test_a_busy_port_is_named_before_anything_is_filled(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        env = {"PORT": str(other.getsockname()[1]), "DATABASE_URL": f"sqlite:///{tmp_path}/odds.sqlite"}
        result = CliRunner().invoke(main, "serve", env=env)
    assert result.exit_code == 1
    assert f"127.0.0.1:{env['PORT']}: another program has that port" in result.output
    assert not list(tmp_path.iterdir())


def test_the_help_cuts_no_command_short():
    assert "..." not in "".join(
        CliRunner().invoke(main, each).output.partition("\n")[2] for each in ("-h", "import -h")
    )


def test_only_this_machine_is_served_unless_told_otherwise(monkeypatch):
    monkeypatch.delenv("WOUNDROLL_HOST", raising=False)
    assert serve.gunicorn_options(Settings())["bind"].startswith("127.0.0.1:")


def test_a_qr_code_is_printed_only_for_the_network(capsys, monkeypatch):
    monkeypatch.setattr(serve, "_network_addresses", lambda: ["192.168.1.20"])
    serve.announce("127.0.0.1", 8000, "")
    assert "█" not in capsys.readouterr().out
    serve.announce("0.0.0.0", 8000, "/odds")
    printed = capsys.readouterr().out
    assert "can open http://192.168.1.20:8000/odds/" in printed
    assert "█" in printed


def test_waitress_serves_where_gunicorn_cannot_be_imported(own_database):
    script = "import sys; sys.modules['gunicorn'] = None; from webapp.cli import main; main()"
    with Server(own_database, [sys.executable, "-c", script, "serve"]) as server:
        does_the_main_job(server)
        assert server.ask("/healthz").headers["Server"] == "waitress"


def test_gunicorn_takes_the_shipped_config_and_believes_no_forwarded_header(own_database):
    with Server(own_database, [sys.executable, "-m", "gunicorn", "wsgi:app"]) as server:
        does_the_main_job(server)
        answer = server.ask("/api/v1/odds", MATCHUP, {"SCRIPT_NAME": "/api", "X-Forwarded-Prefix": "/api"})
        assert answer.json["url"].startswith("/?")
        server.process.terminate()
        assert server.process.wait(30) == 0


def test_a_server_that_cannot_start_gives_the_reason_and_nothing_else():
    with Server("sqlite://") as server:
        assert server.process.wait(60) == 1
        assert server.log == "Error: DATABASE_URL must name a file: workers cannot share a database in memory.\n"


def test_a_dead_worker_is_replaced_and_stopping_leaves_the_database_in_one_file(own_database):
    # Two that close SQLite at the same moment may each leave its log to the other.
    with Server(own_database, [*WOUNDROLL, "serve", "--workers", "1"]) as server:
        assert server.ask("/healthz").status == 200
        [worker] = children_of(server.process.pid)
        os.kill(worker, signal.SIGKILL)
        while children_of(server.process.pid) in ([], [worker]):
            time.sleep(0.02)
        assert server.ask("/api/v1/links", MATCHUP).status == 200
        server.process.terminate()
        assert server.process.wait(30) == 0
    assert not Path(f"{own_database.removeprefix('sqlite:///')}-wal").exists()


def test_output_to_a_full_disk_stops_no_server_and_gives_no_traceback(own_database):
    to_full = ["sh", "-c", 'exec "$@" >/dev/full', "sh", *WOUNDROLL]
    port = free_port()
    with Server(own_database, [*to_full, "serve"], PORT=str(port)) as server:
        while "No space left" not in server.log and server.process.poll() is None:
            time.sleep(0.05)
        assert ask(port, "/healthz").status == 200
        server.process.terminate()
        assert server.process.wait(30) == 0
        assert "Error" not in server.log
    with Server(own_database, [*to_full, "import", "list"]) as command:
        assert command.process.wait(60) == 1
        assert command.log.splitlines()[1:] == ["Error: [Errno 28] No space left on device"]


def test_the_daily_update_runs_once_for_all_the_workers(own_database):
    asked = []

    class Mirror(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as mirror:
        threading.Thread(target=mirror.serve_forever, args=(0.01,), daemon=True).start()
        daily = {"WOUNDROLL_UPDATE": "daily", "WOUNDROLL_UPDATE_URL": f"http://127.0.0.1:{mirror.server_port}"}
        with Server(own_database, no_proxy="127.0.0.1", **daily) as server:
            while "answered 404" not in server.log and server.process.poll() is None:
                time.sleep(0.05)
            assert server.ask("/healthz").status == 200
            assert [children_of(pid) for pid in children_of(server.process.pid)[:2]] == [[], []]
        mirror.shutdown()
    assert asked == ["/Last_update.csv"]
