"""Starts gunicorn's workers so that they share one copy of the app, and the master holds none.

Python writes to every object that it uses, so forked workers soon have their own copies of many pages, and a master
that had loaded the app would be left with a third. So a short-lived child loads it and forks the workers, and the
master adopts them.
"""

import atexit
import ctypes
import mmap
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any

import click

_PR_SET_CHILD_SUBREAPER = 36
_REASON_BYTES = 65_536


class CannotLoad(SystemExit):
    """Its `code` is the reason. gunicorn would bury any other exception under errors of its own."""


def _adopt_orphans() -> bool:
    return sys.platform == "linux" and not ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _be_the_loader(
    arbiter: Any, load: Callable[[], None], workers: list[Any], pids: memoryview, reason: mmap.mmap
) -> None:
    """Never returns. A worker leaves by the SystemExit that gunicorn raises in it."""
    loader, unforked = os.getpid(), iter(workers)

    def await_adoption() -> None:
        while os.getppid() == loader:  # A worker stops if its parent is not the master.
            time.sleep(0.002)

    try:
        for number in (*arbiter.SIGNALS, signal.SIGCHLD):
            signal.signal(number, signal.SIG_DFL)
        load()
        os.register_at_fork(after_in_child=await_adoption)
        arbiter.worker_class = lambda *_: next(unforked)
        for place in range(len(workers)):
            pids[place] = arbiter.spawn_worker()
    except SystemExit as leaving:
        # Python would free every object, and so copy the pages that the workers share: 15 MB more for each.
        atexit.register(os._exit, leaving.code if isinstance(leaving.code, int) else 1)
        raise
    except click.ClickException as error:
        reason.write(error.message.encode(errors="replace")[-_REASON_BYTES:])
    except Exception:
        reason.write(traceback.format_exc().encode(errors="replace")[-_REASON_BYTES:])
    finally:
        if os.getpid() == loader:
            sys.stderr.flush()
            os._exit(0)


def _spawn(arbiter: Any, load: Callable[[], None]) -> str:
    """A whole set, even to replace one worker: gunicorn then retires the older ones, which share nothing with it.

    Gives the reason if it fails.
    """
    # Made here, since each holds the heartbeat file that the master watches.
    given = arbiter.pid, arbiter.LISTENERS, arbiter.app, arbiter.timeout / 2, arbiter.cfg, arbiter.log
    workers = [arbiter.worker_class(arbiter.worker_age + 1 + place, *given) for place in range(arbiter.num_workers)]
    arbiter.worker_age += len(workers)
    pids = memoryview(mmap.mmap(-1, 4 * len(workers))).cast("i")
    reason = mmap.mmap(-1, _REASON_BYTES)
    if not (loader := os.fork()):
        _be_the_loader(arbiter, load, workers, pids, reason)
    os.waitpid(loader, 0)
    for worker, pid in zip(workers, pids, strict=True):
        if pid:
            worker.pid, arbiter.WORKERS[pid] = pid, worker
        else:
            worker.tmp.close()
    return "" if all(pids) else reason.read().rstrip(b"\0").decode(errors="replace") or "Loading the app was stopped."


def load_for_workers(arbiter: Any, load: Callable[[bool], None]) -> bool:
    """For gunicorn's `when_ready`. `load` is told whether the server is only now starting.

    Gives False where the master cannot adopt workers, and has loaded the app itself.
    """
    if not _adopt_orphans():
        load(True)
        return False

    def spawn_workers() -> None:
        starting = not arbiter.worker_age
        if failure := _spawn(arbiter, lambda: load(starting)):
            if starting:
                arbiter.stop()
                raise CannotLoad(failure)
            arbiter.log.error("New workers cannot start: %s", failure)
            time.sleep(1)  # gunicorn tries again, and those that are left serve meanwhile.

    arbiter.spawn_workers = spawn_workers
    return True
