"""Keeps a worker small: its threads take turns, and what a large request took goes back to the system."""

import ctypes
import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from threading import Condition, Lock, Timer
from time import monotonic
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

TURN_SECONDS = 0.25
_TIDY_SECONDS = 0.8
_LARGE_SECONDS = 0.06  # A trim after every request would cost a tenth of the taps a second, in page faults.
_M_ARENA_MAX = -8


def _in_glibc(function: str, *arguments: int) -> None:
    with suppress(AttributeError, OSError, TypeError):
        getattr(ctypes.pythonapi, function)(*arguments)


class Turns:
    """Python runs one thread at a time, so requests side by side take more memory and end no sooner.

    A request that outlasts its turn runs on beside the next, so that a dear one or a slow upload holds nobody up.
    """

    def __init__(self, seconds: float = TURN_SECONDS) -> None:
        self._seconds, self._ends = seconds, 0.0
        self._free = Condition()

    @contextmanager
    def take(self) -> Iterator[None]:
        with self._free:
            while (left := self._ends - monotonic()) > 0:
                self._free.wait(left)
            ends = self._ends = monotonic() + self._seconds
        try:
            yield
        finally:
            with self._free:
                if self._ends == ends:
                    self._ends = 0.0
                    self._free.notify()


def thrifty(app: WSGIApplication) -> WSGIApplication:
    _in_glibc("mallopt", _M_ARENA_MAX, 1)  # It would keep a heap for each thread.
    turns, untidy = Turns(), Lock()

    def tidy() -> None:
        with turns.take():
            untidy.release()
            gc.collect()  # It empties Python's free lists too. What was loaded before the fork is not visited.
            _in_glibc("malloc_trim", 0)

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with turns.take():
            began = monotonic()
            answer = app(environ, start_response)
            if monotonic() - began > _LARGE_SECONDS:
                _in_glibc("malloc_trim", 0)
        if untidy.acquire(blocking=False):
            timer = Timer(_TIDY_SECONDS, tidy)
            timer.daemon = True
            timer.start()
        return answer

    return serve
