"""Replaces the workers in a lull, once they have outgrown their memory. Python cannot give all of it back."""

import os
import re
import signal
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any

LULL_SECONDS = 5.0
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


class Renewer:
    def __init__(self, arbiter: Any, limit: int) -> None:
        self._arbiter, self._limit = arbiter, limit
        self._used, self._quiet_since = 0.0, monotonic()

    def look(self) -> None:
        """For the master to call about once a second."""
        arbiter, workers = self._arbiter, list(self._arbiter.WORKERS)
        with suppress(OSError):  # A worker has just gone, or this is not Linux.
            before, self._used = self._used, cpu_seconds(workers)
            if abs(self._used - before) > _STIRRING or len(workers) != arbiter.num_workers:
                self._quiet_since = monotonic()
            elif self._used >= WORK_SECONDS and monotonic() - self._quiet_since >= LULL_SECONDS:
                self._quiet_since = monotonic()
                if (size := megabytes([arbiter.pid, *workers])) > self._limit:
                    arbiter.log.warning("Renewing the workers: %.0f MB is over WOUNDROLL_MEMORY_MB.", size)
                    # Its loss brings a whole new set, and the others serve until that is ready.
                    arbiter.kill_worker(workers[0], signal.SIGTERM)


def renew_past(arbiter: Any, limit: int) -> None:
    renewer, murder_workers = Renewer(arbiter, limit), arbiter.murder_workers

    def look_at_workers() -> None:
        murder_workers()
        renewer.look()

    arbiter.murder_workers = look_at_workers
