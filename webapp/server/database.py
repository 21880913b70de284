"""The database as a request uses it: trouble there becomes a prompt 503, and never a hang."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Lock, Thread
from typing import TypeVar

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DataError, DBAPIError
from werkzeug.exceptions import ServiceUnavailable, UnprocessableEntity

from webapp.storage.faults import AWAY, fault_of

T = TypeVar("T")

ANSWER_SECONDS = 3.0
_CONNECTIONS = 4  # Fewer than the engine's pool holds, so that none waits for it.


class Unavailable(ServiceUnavailable):
    def __init__(self, fault: str) -> None:
        super().__init__(f"This can’t be done just now, because {fault}. Try again soon.", retry_after=5)
        self.fault = fault


class Database:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._threads = ThreadPoolExecutor(_CONNECTIONS)  # It starts none until it is used, which is after the fork.
        self._silent = Lock()
        """Held from a missed deadline until the database answers again."""

    def run(self, work: Callable[[Connection], T], seconds: float = 0) -> T:
        """In one transaction. `seconds` allows longer than usual."""
        try:
            if self.engine.dialect.name == "sqlite":
                return self._transaction(work)
            return self._within(seconds or ANSWER_SECONDS, work)
        except (DBAPIError, OSError) as error:
            if fault := fault_of(error):
                raise Unavailable(fault) from error
            if isinstance(error, DataError):
                raise UnprocessableEntity("The request holds a character or a number that cannot be stored.") from None
            raise

    def _transaction(self, work: Callable[[Connection], T]) -> T:
        with self.engine.begin() as connection:
            return work(connection)

    def _within(self, seconds: float, work: Callable[[Connection], T]) -> T:
        """PostgreSQL's driver waits for ever on a server that is paused, so another thread does the waiting."""
        if not self._silent.locked():
            future = self._threads.submit(self._transaction, work)
            with suppress(TimeoutError):
                return future.result(seconds)
            future.cancel()
            if self._silent.acquire(blocking=False):
                Thread(target=self._await_answer, daemon=True).start()
        raise Unavailable(AWAY)

    def _await_answer(self) -> None:
        while True:
            with suppress(DBAPIError):
                self._threads.submit(self._transaction, lambda each: each.exec_driver_sql("SELECT 1").all()).result()
                return self._silent.release()
            time.sleep(1)
