"""Replaces the workers before they outgrow their memory. Python cannot give all of it back."""

import os
import re
import signal
from collections.abc import Iterable, Sequence
from contextlib import suppress
from math import inf
from pathlib import Path
from time import monotonic, time
from typing import Any

from webapp.paths import DATA, PACKAGE, ROOT

MARGIN_MB = 10
"""Workers are renewed this far short of the limit, which leaves room for the requests in progress."""
LULL_SECONDS = 5.0
"""How long they must stay that large. What a dear request takes has come back by then."""
REST_SECONDS = 120.0
"""Between one renewal and the next."""
WORK_SECONDS = 1.0
"""Workers that have used less CPU are kept, so that a limit which new ones cannot meet starts no endless round."""
_STIRRING = 0.015  # CPU seconds between two looks. A heartbeat takes less, and a page more.


def megabytes(pids: Iterable[int]) -> float:
    """Their proportional set size, in which a shared page counts once. Only Linux tells it."""
    sums = "".join(Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
    return sum(map(int, re.findall(r"^Pss: +(\d+)", sums, re.MULTILINE))) / 1024


def cpu_seconds(pids: Iterable[int]) -> float:
    fields = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids]
    return sum(int(each[11]) + int(each[12]) for each in fields) / os.sysconf("SC_CLK_TCK")


def _last_change(folders: Iterable[Path]) -> float:
    files = (path for folder in folders for path in folder.rglob("*") if path.suffix in (".py", ".toml", ".html"))
    return max((path.stat().st_ctime for path in files), default=0)


class Renewer:
    def __init__(self, arbiter: Any, limit: int, sources: Sequence[Path] = ()) -> None:
        """`sources` are the folders that new workers are made from."""
        self._arbiter, self._limit, self._sources = arbiter, limit, sources
        self._started, self._used, self._not_before = time(), 0.0, monotonic()
        self._size = self._smallest = inf

    def look(self) -> None:
        """For the master to call about once a second."""
        arbiter, workers, now = self._arbiter, list(self._arbiter.WORKERS), monotonic()
        with suppress(OSError):  # A worker has just gone.
            before, self._used = self._used, cpu_seconds(workers)
            busy, whole = abs(self._used - before) > _STIRRING, len(workers) == arbiter.num_workers
            most = self._limit - MARGIN_MB
            if self._used != before or self._size > most:  # Measuring takes a few ms, and idle workers do not grow.
                self._size = megabytes([arbiter.pid, *workers])
            size = self._size
            self._smallest = min(self._smallest, size) if whole else self._smallest
            # Where even new workers are too large, no player is kept waiting for them.
            if not whole or size <= most or (busy and self._smallest > most):
                self._not_before = max(self._not_before, now + LULL_SECONDS)
            elif self._used >= WORK_SECONDS and now >= self._not_before:
                self._not_before = now + REST_SECONDS
                self._renew(size)

    def _renew(self, size: float) -> None:
        fault = f"{size:.0f} MB is near or over WOUNDROLL_MEMORY_MB"
        if _last_change(self._sources) > self._started:
            # An edit or an upgrade may be half done, and only the operator's restart should bring it in.
            self._arbiter.log.warning(f"{fault}, and files have changed: restart.")
        else:
            self._arbiter.log.warning(f"Renewing the workers: {fault}.")
            # The old ones go first, since both sets at once would take far more. Requests wait at the socket.
            self._arbiter.kill_workers(signal.SIGTERM)


def renew_past(arbiter: Any, limit: int, rules_folder: Path | None) -> None:
    sources = [PACKAGE, DATA, ROOT / "templates", *filter(None, [rules_folder])]
    renewer, murder_workers = Renewer(arbiter, limit, sources), arbiter.murder_workers

    def look_at_workers() -> None:
        murder_workers()
        renewer.look()

    arbiter.murder_workers = look_at_workers
