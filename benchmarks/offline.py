"""The calculator on a phone: its download, first odds, later taps and memory. It needs Chromium, npm and Linux."""

import os
import shutil
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.common import database_url
from tests.hosting import Server
from tests.views.player import Player
from webapp.server.runtime import prepare, runtime_folder
from webapp.settings import Settings

MATCHUPS = (
    "a=aeldari/fire-dragons&d=adeptus-astartes/rhino",
    "a=tyranids/exocrine&d=adeptus-astartes/terminator-squad",
    "a=adeptus-astartes/intercessor-squad&d=orks/boyz",
    "a=necrons/immortals&d=tyranids/termagants",
)
SEARCHES = ("term", "intercesors", "necron warriors", "hive tyrant")
ASK = """async (address) => {
    const { askPhone } = await import(document.querySelector("script[type=module]").src.replace("main", "phone"));
    return (await askPhone(address, { headers: { "HX-Request-Type": "partial" } })).status;
}"""


def _processes(profile):
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if profile.encode() in (command := (folder / "cmdline").read_bytes()):
                yield folder, b"--type=renderer" in command
        except OSError:
            continue


def _cpu(profile):
    """Of all the browser's processes, in seconds."""
    stats = ((folder / "stat").read_text().rpartition(")")[2].split() for folder, _ in _processes(profile))
    return sum(int(each[11]) + int(each[12]) for each in stats) / os.sysconf("SC_CLK_TCK")


def _megabytes(profile):
    """The PSS of the largest renderer, which holds the page and the worker."""
    rollups = ((folder / "smaps_rollup").read_text() for folder, renderer in _processes(profile) if renderer)
    return max(int(text.split("Pss:")[1].split()[0]) for text in rollups) / 1000


@contextmanager
def _browser(profile, port):
    with sync_playwright() as playwright:
        options = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "base_url": f"http://127.0.0.1:{port}"}
        context = playwright.chromium.launch_persistent_context(
            profile, executable_path=shutil.which("chromium"), args=["--no-proxy-server"], **options
        )
        context.set_default_timeout(300_000)
        context.pages[0].wait_for_timeout(3000)  # For Chromium's own start.
        yield context.pages[0]
        context.close()


def _timed(profile, name, *jobs):
    times = []
    for job in jobs:
        wall, cpu = time.perf_counter(), _cpu(profile)
        job()
        times.append((time.perf_counter() - wall, _cpu(profile) - cpu))
    wall, cpu = map(median, zip(*times, strict=True))
    print(
        f"{name}: {wall:.2f} s, with {cpu:.2f} s of CPU (median of {len(times)}, most {max(c for _, c in times):.2f})"
    )


def main():
    prepare(runtime_folder(Settings(database_url())))
    with tempfile.TemporaryDirectory() as profile:
        with Server(database_url()) as server, _browser(profile, port := server.port) as page:
            files = server.ask("/offline/bundle").json["files"].values()
            print(f"Download: {sum(file['download'] for file in files) / 1e6:.1f} MB")
            page.goto("/offline")
            print(f"A page with no calculator: {_megabytes(profile):.0f} MB")
            page.get_by_role("button", name="Keep on this phone").tap()
            _timed(profile, "Setting up", page.locator("html[data-offline=ready]").wait_for)
            print(f"Stored: {page.evaluate('navigator.storage.estimate()')['usage'] / 1e6:.0f} MB")
        with _browser(profile, port) as page:
            _timed(
                profile, "First odds", lambda: (page.goto(f"/?{MATCHUPS[0]}&v=1"), page.locator("#figure").wait_for())
            )
            edits = ("on:situation=cover", "set:distance=6", "set:phase=fight", "swap")
            taps = [f"/?{each}&v=1&part=first&do={edit}" for each in MATCHUPS for edit in edits]
            for name, addresses in (
                ("A tap's answer", taps),
                ("Its previews", [each.replace("=first", "=rest") for each in taps]),
                ("A search", [f"/pick?find={text}" for text in SEARCHES]),
            ):
                _timed(profile, name, *(lambda each=each: page.evaluate(ASK, each) for each in addresses))
            player = Player(page, f"/?{MATCHUPS[0]}&v=1")
            _timed(profile, "A whole tap, drawn twice", *[lambda: player.tap("Cover")] * 9)
            _timed(profile, "A datasheet", *[lambda: page.goto("/units/orks/boyz")] * 3)
            print(f"Memory: {_megabytes(profile):.0f} MB")
