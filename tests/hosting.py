"""Real servers on loopback, for the hosting tests. Run as a script, it checks an installed `woundroll`."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
WOUNDROLL = [sys.executable, "-c", "from webapp.cli import main; main()"]
LIST = "Tyranids\n\nHaruspex (125 points)\n"
OWN_UNIT = {
    "name": "Swamp Thing",
    "faction": "tyranids",
    **{f"models.0.{field}": 4 for field in ("fewest", "most", "toughness", "save", "wounds", "leadership")},
    "models.0.name": "Swamp Thing",
}
MATCHUP = {"attacker": {"unit": "tyranids/haruspex"}, "defender": {"unit": "tyranids/termagants"}, "phase": "fight"}


class Answer(NamedTuple):
    status: int
    headers: object
    text: str

    @property
    def json(self):
        return json.loads(self.text)


def ask(port, address, body=None, headers=None):
    if isinstance(body, dict):
        body, headers = json.dumps(body), {"Content-Type": "application/json", **(headers or {})}
    with closing(HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        connection.request("GET" if body is None else "POST", address, body, headers or {})
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read().decode(errors="replace"))


def sending(port, head, body=b"", path="/api/v1/armies"):
    """A connection on which a POST has been sent as far as `body`."""
    client = socket.create_connection(("127.0.0.1", port), timeout=60)
    client.sendall(f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{head}".encode() + body)
    return client


def serve_after(script):
    """The command for a server that first runs some Python."""
    return [*WOUNDROLL[:2], f"{script}\n{WOUNDROLL[2]}", "serve"]


def children_of(pid):
    return [int(each) for each in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(port, process):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    raise AssertionError(f"{process.args} did not start")


class Server:
    """Starts at once. Reading `port` waits until it has printed its address."""

    def __init__(self, url, command=(*WOUNDROLL, "serve"), cwd=ROOT, **variables):
        env = {key: value for key, value in os.environ.items() if not key.startswith("WOUNDROLL_")}
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self.process = subprocess.Popen(
            command,
            cwd=cwd,
            env={**env, "DATABASE_URL": url, "PORT": "0", **variables},
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            start_new_session=True,
        )
        self.printed, self._reading = "", threading.Lock()

    @property
    def log(self):
        return os.pread(self._log.fileno(), 100_000, 0).decode()

    @property
    def port(self):
        with self._reading:  # A second thread would wait for a second line.
            self.printed = self.printed or self.process.stdout.readline()
        assert self.printed.startswith("Woundroll is at http://127.0.0.1:"), self.log
        return int(re.search(r":(\d+)/", self.printed)[1])

    def ask(self, *request, **options):
        return ask(self.port, *request, **options)

    def kill(self):
        """The master and its workers, with no chance to tidy up."""
        if self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self.process.stdout.close()
        self._log.close()


@contextmanager
def running(command, port, stop=signal.SIGTERM, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            wait_for(port, process)
            yield process
        finally:
            process.send_signal(stop)


def does_the_main_job(server):
    odds = server.ask("/api/v1/odds", MATCHUP)
    assert odds.status == 200, odds.text
    page = server.ask(odds.json["url"])
    assert "Haruspex" in page.text
    assert 'id="figure"' in page.text
    files = re.findall(r'(?:src|href)="([^"]*/static/[^"]*)"', page.text)
    assert {server.ask(file).status for file in files} == {200}


if __name__ == "__main__":
    program, database = sys.argv[1:]
    with Server(f"sqlite:///{database}", [program, "serve"], cwd=Path(database).parent) as installed:
        does_the_main_job(installed)
        assert installed.ask("/api/v1/armies", LIST).status == 200
    print(f"The {Path(database).stem} install serves odds.")
