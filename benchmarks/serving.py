"""`woundroll serve` with its two workers, over loopback HTTP: start, memory and requests a second. Needs Linux.

This process must not import the app. It would share the libraries' pages with the server, and lower the server's PSS.
"""

import json
import os
import random
import re
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from threading import Event
from time import perf_counter, sleep

from benchmarks import verdict

CLIENTS, MEMORY_MB = 8, 300
PLAYERS, SECONDS, PAUSE = 50, 30, 2.0
TAP = {"HX-Request-Type": "partial"}
PANELS = (*(f"/?tab={tab}&" for tab in ("rules", "spend", "dice", "pin", "order", "exchange")), "/share?", "/card.png?")
LIST = "Tyranids\n\nHaruspex (125 points)\n\nTermagants (60 points)\n"


def megabytes(pids):
    """Their proportional set size, in which a shared page counts once."""
    sums = "".join(Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
    return sum(map(int, re.findall(r"^Pss: +(\d+)", sums, re.MULTILINE))) / 1024


def cpu_seconds(pids):
    fields = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids]
    return sum(int(each[11]) + int(each[12]) for each in fields) / os.sysconf("SC_CLK_TCK")


def ask(port, address, headers=TAP, body=None):
    """The status, or 0 if there was no answer, and the body."""
    try:
        with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            connection.request("POST" if body else "GET", address, body, headers)
            response = connection.getresponse()
            return response.status, response.read()
    except OSError:
        return 0, b""


@contextmanager
def serving(folder, database_url=None):
    """The server's process, its port, and the seconds until it first answered."""
    env = {key: value for key, value in os.environ.items() if not key.startswith("WOUNDROLL_")}
    command = [sys.executable, "-c", "from webapp.cli import main; main()", "serve", "--port", "0"]
    began = perf_counter()
    env["DATABASE_URL"] = database_url or f"sqlite:///{folder}/served.sqlite"
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r":(\d+)/", server.stdout.readline())[1])
            assert ask(port, "/healthz")[0] == 200
            yield server, port, perf_counter() - began
        finally:
            server.terminate()


def family(server):
    return [server.pid, *Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()]


def report_memory(server, when):
    size = megabytes(family(server))
    print(f"Memory (PSS) of the master and workers, {when}: {size:.0f} MB  {verdict(size, MEMORY_MB)}")


@contextmanager
def watching_memory(server):
    """Requests in progress take more than the workers keep, and only a look during the load sees that."""
    done, sizes = Event(), []

    def watch():
        while not done.wait(0.03):
            sizes.append(megabytes(family(server)))

    with ThreadPoolExecutor(1) as watcher:
        watching = watcher.submit(watch)
        try:
            yield
        finally:
            done.set()
    watching.result()
    print(f"Memory (PSS) at its highest during the loads: {max(sizes):.0f} MB  {verdict(max(sizes), MEMORY_MB)}")


def flat_out(server, port, taps):
    began, used = perf_counter(), cpu_seconds(family(server))
    with ThreadPoolExecutor(CLIENTS) as clients:
        errors = sum(status != 200 for status in clients.map(lambda address: ask(port, address)[0], taps))
    rate, each = len(taps) / (perf_counter() - began), (cpu_seconds(family(server)) - used) / len(taps) * 1000
    print(f"Taps a second, on {len(taps)} different matchups: {rate:.0f}  target 80{'  MISSED' * (rate < 80)}")
    print(f"  {each:.1f} ms of the server's CPU for each; {errors} errors  {verdict(errors, 0)}")


def visit(port, addresses, lists=(), at_once=CLIENTS):
    """Gives the ids of the armies."""
    with ThreadPoolExecutor(at_once) as clients:
        pages = list(clients.map(lambda address: ask(port, address, {}), addresses))
        armies = list(clients.map(lambda text: ask(port, "/api/v1/armies", {}, text.encode()), lists))
    assert {status for status, _ in (*pages, *armies)} == {200}
    return [json.loads(body)["url"].rpartition("/")[2] for _, body in armies]


def everything_else(port, visits):
    panels = [panel + tap[2:] for panel in PANELS for tap in visits["taps"][:12]]
    armies = visit(port, panels, visits["lists"])
    games = [f"/game/{mine}/{theirs}" for mine, theirs in zip(armies[::2], armies[1::2], strict=True)]
    visit(port, [game + page for game in games for page in ("", "/matrix", "/threats?u=1.2")])


def club(port, taps):
    end = perf_counter() + SECONDS

    def play(seed):
        rng, answers = random.Random(seed), []
        while sleep(rng.uniform(0, 2 * PAUSE)) or (began := perf_counter()) < end:
            answers.append((ask(port, rng.choice(taps))[0], perf_counter() - began))
        return answers

    with ThreadPoolExecutor(PLAYERS) as players:
        answers = [answer for each in players.map(play, range(PLAYERS)) for answer in each]
    errors, times = sum(status != 200 for status, _ in answers), sorted(seconds * 1000 for _, seconds in answers)
    print(f"{PLAYERS} players tapping every {PAUSE:g} s for {SECONDS} s: {errors} errors  {verdict(errors, 0)}")
    print(f"  {len(times)} taps; median {times[len(times) // 2]:.0f} ms; slowest {times[-1]:.0f} ms")


def stalled_uploads(port, taps):
    """Taps go on until well after the server has dropped the uploads."""
    with ExitStack() as stack:
        for _ in range(12):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            client.sendall(b"POST /api/v1/armies HTTP/1.1\r\nHost: x\r\nContent-Length: 200\r\n\r\nTyranids")
        end, times = perf_counter() + 25, []
        while (began := perf_counter()) < end:
            assert ask(port, taps[0])[0] == 200
            times.append(perf_counter() - began)
            sleep(0.1)
    print(f"The slowest tap beside 12 stalled uploads: {max(times):.2f} s  {verdict(max(times), 1)}")


def load(server, port, visits):
    taps = visits["taps"]
    sleep(1)  # For the second worker.
    report_memory(server, "idle")
    flat_out(server, port, taps)
    report_memory(server, "after those taps")
    with watching_memory(server):  # Not before, since it would lower the taps a second.
        visit(port, visits["pages"] * 4, [LIST] * 16)  # What taps leave alone, in both workers.
        club(port, taps)
        everything_else(port, visits)
        report_memory(server, "after browsing, the players, advice, cards, games and matrices too")
        visit(port, taps[:400], at_once=64)
        report_memory(server, "after taps by 64 clients at once too")


def main():
    visits = json.loads(subprocess.check_output([sys.executable, "-m", "benchmarks.serving_visits"]))
    with tempfile.TemporaryDirectory(prefix="woundroll-bench-") as folder:
        with serving(folder) as (server, port, seconds):
            print(f"First start, on an empty database: {seconds:.1f} s  {verdict(seconds, 10)}")
            load(server, port, visits)
        with serving(folder) as (server, port, seconds):
            print(f"\nStart on a filled database: {seconds:.2f} s  {verdict(seconds, 1.5)}")
            load(server, port, visits)
            stalled_uploads(port, visits["taps"])
