"""`woundroll serve` with its two workers, over loopback HTTP: start, memory and requests a second. Needs Linux."""

import os
import random
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from time import perf_counter, sleep

from benchmarks.common import catalogue, verdict
from benchmarks.taps import addresses

MATCHUPS = 800
CLIENTS = 8
PLAYERS, SECONDS, PAUSE = 50, 60, 2.0
TAP = {"HX-Request-Type": "partial"}
LIST = "Tyranids\n\nHaruspex (125 points)\n\nTermagants (60 points)\n"


def ask(port, address, headers=TAP, body=None):
    """The status, or 0 if there was no answer."""
    try:
        with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            connection.request("POST" if body else "GET", address, body, headers)
            response = connection.getresponse()
            response.read()
            return response.status
    except OSError:
        return 0


@contextmanager
def serving(folder):
    """The server's process, its port, and the seconds until it first answered."""
    env = {key: value for key, value in os.environ.items() if not key.startswith("WOUNDROLL_")}
    command = [sys.executable, "-c", "from webapp.cli import main; main()", "serve", "--port", "0"]
    began = perf_counter()
    env["DATABASE_URL"] = f"sqlite:///{folder}/served.sqlite"
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r":(\d+)/", server.stdout.readline())[1])
            assert ask(port, "/healthz") == 200
            yield server, port, perf_counter() - began
        finally:
            server.terminate()


def family(server):
    return [server.pid, *Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()]


def report_memory(server, when):
    sums = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in family(server))
    megabytes = sum(int(re.search(r"^Pss: +(\d+)", text, re.MULTILINE)[1]) for text in sums) / 1024
    print(f"Memory (PSS) of the master and both workers, {when}: {megabytes:.0f} MB  {verdict(megabytes, 150)}")


def cpu_seconds(server):
    fields = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in family(server)]
    return sum(int(each[11]) + int(each[12]) for each in fields) / os.sysconf("SC_CLK_TCK")


def flat_out(server, port, taps):
    began, used = perf_counter(), cpu_seconds(server)
    with ThreadPoolExecutor(CLIENTS) as clients:
        errors = sum(status != 200 for status in clients.map(lambda address: ask(port, address), taps))
    rate, each = len(taps) / (perf_counter() - began), (cpu_seconds(server) - used) / len(taps) * 1000
    print(f"Taps a second, on {len(taps)} different matchups: {rate:.0f}  target 80{'  MISSED' * (rate < 80)}")
    print(f"  {each:.1f} ms of the server's CPU for each; {errors} errors  {verdict(errors, 0)}")


def browse(port):
    """Fills the caches that taps leave alone, in both workers."""
    pages = [f"/api/v1/coverage?edition={edition}" for edition in (10, 11)]
    pages += [f"/units/{listing.id}" for listing in catalogue().units(11).listings[::20]]
    pages += [f"/units?q=hive&edition={edition}" for edition in (10, 11)]
    with ThreadPoolExecutor(CLIENTS) as clients:
        statuses = list(clients.map(lambda page: ask(port, page, {}), pages * 4))
        statuses += clients.map(lambda _: ask(port, "/api/v1/armies", {}, LIST), range(16))
    assert set(statuses) == {200}, statuses


def club(port, taps):
    end = perf_counter() + SECONDS

    def play(seed):
        rng, answers = random.Random(seed), []
        while sleep(rng.uniform(0, 2 * PAUSE)) or (began := perf_counter()) < end:
            answers.append((ask(port, rng.choice(taps)), perf_counter() - began))
        return answers

    with ThreadPoolExecutor(PLAYERS) as players:
        answers = [answer for each in players.map(play, range(PLAYERS)) for answer in each]
    errors, times = sum(status != 200 for status, _ in answers), sorted(seconds * 1000 for _, seconds in answers)
    print(f"{PLAYERS} players tapping every {PAUSE:g} s for {SECONDS} s: {errors} errors  {verdict(errors, 0)}")
    print(f"  {len(times)} taps; median {times[len(times) // 2]:.0f} ms; slowest {times[-1]:.0f} ms")


def main():
    taps = list(dict.fromkeys(addresses(MATCHUPS)))
    with tempfile.TemporaryDirectory(prefix="woundroll-bench-") as folder:
        with serving(folder) as (_, _, seconds):
            print(f"First start, on an empty database: {seconds:.1f} s  {verdict(seconds, 10)}")
        with serving(folder) as (server, port, seconds):
            print(f"Start on a filled database: {seconds:.2f} s  {verdict(seconds, 1.5)}")
            sleep(1)  # For the second worker.
            report_memory(server, "idle")
            flat_out(server, port, taps)
            report_memory(server, "after those taps")
            browse(port)
            club(port, taps)
            report_memory(server, "after browsing, army lists and the players too")
