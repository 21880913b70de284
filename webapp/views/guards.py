"""What every save must pass: it comes from this site, at a sane rate, and there is room for it.

The checks hang on the database engine, so a route that writes gets them without asking, and one that only
calculates is never limited.
"""

import ipaddress
import math
import re
import threading
import time
from collections import OrderedDict
from collections.abc import Callable

from flask import Flask, current_app, has_request_context, request
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection, Engine, event
from sqlalchemy.exc import DataError, DBAPIError
from werkzeug.exceptions import Forbidden, HTTPException, ServiceUnavailable, TooManyRequests, UnprocessableEntity

from webapp.settings import Settings
from webapp.storage.database import bytes_used, known_fault
from webapp.storage.faults import OF_THE_DISK, fault_of

MAX_ADDRESSES = 4096
_WRITE = re.compile(r"\s*(INSERT|UPDATE|DELETE|REPLACE)\b", re.IGNORECASE)
_SAVING = "woundroll.saving"


class CannotSave(HTTPException):
    code = 507

    def __init__(self, reason: str) -> None:
        super().__init__(f"This can’t be saved, because {reason}. The odds still work, and so does their full link.")


class RateLimit:
    """A bucket for each address, which holds a minute's saves and refills evenly. Each worker has its own."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self.per_minute, self._clock = per_minute, clock
        self.buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()
        self._lock = threading.Lock()

    def wait(self, address: str) -> int:
        """Takes one save and gives 0, or gives the seconds until there is one."""
        with self._lock:
            now, rate = self._clock(), self.per_minute / 60
            left, then = self.buckets.pop(address, (self.per_minute, now))
            left = min(self.per_minute, left + (now - then) * rate)
            self.buckets[address] = (left - 1 if left >= 1 else left, now)
            if len(self.buckets) > MAX_ADDRESSES:
                self.buckets.popitem(last=False)
        return 0 if left >= 1 else math.ceil((1 - left) / rate)


def _client() -> str:
    """An IPv6 subscriber has a whole /64 to choose from."""
    try:
        address = ipaddress.ip_address(request.remote_addr or "")
    except ValueError:
        return ""
    if isinstance(address, ipaddress.IPv6Address):
        return str(address.ipv4_mapped or ipaddress.IPv6Address(int(address) >> 64 << 64))
    return str(address)


def _refuse_other_sites() -> None:
    """Browsers send Sec-Fetch-Site over HTTPS and Origin everywhere. Other programs send neither, and may write."""
    site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    if site is not None:
        ours = site in ("same-origin", "none")
    else:
        ours = origin is None or origin.partition("://")[2].lower() == request.host.lower()
    if not ours:
        raise Forbidden("This came from another site, so it was refused. Open Woundroll itself and try again.")


def _before_request() -> None:
    if request.method not in ("GET", "HEAD", "OPTIONS"):
        _refuse_other_sites()


def _storage_failed(error: Exception) -> ResponseReturnValue:
    answer: HTTPException
    if fault := fault_of(error):
        current_app.logger.error("%s %s failed, because %s.", request.method, request.endpoint, fault)
        if fault in OF_THE_DISK and (_SAVING in request.environ or request.method == "POST"):
            answer = CannotSave(fault)
            # SQLite opens a read-only file for reading alone, and would not notice that it has been put right.
            current_app.extensions["store"].engine.dispose()
        else:
            answer = ServiceUnavailable(f"This can’t be done just now, because {fault}. Try again soon.", retry_after=5)
    elif isinstance(error, DataError):
        answer = UnprocessableEntity("The request holds a character or a number that the database cannot take.")
    else:
        raise error
    return current_app.handle_http_exception(answer)


def guard(app: Flask, engine: Engine, settings: Settings) -> None:
    limit = RateLimit(settings.saves_per_minute)

    @event.listens_for(engine, "before_cursor_execute")
    def before_writing(connection: Connection, _cursor: object, statement: str, *_: object) -> None:
        write = _WRITE.match(statement)
        if not write or not has_request_context():
            return
        if _SAVING not in request.environ:
            _refuse_other_sites()
            if limit.per_minute and (seconds := limit.wait(_client())):
                message = f"Your network is over the limit of {limit.per_minute:,} saves a minute."
                raise TooManyRequests(f"{message} Try again in {seconds} s.", retry_after=seconds)
            request.environ[_SAVING] = True
        if fault := known_fault(connection):
            raise CannotSave(fault)
        if settings.quota_mb and write[1].upper() != "DELETE" and bytes_used(connection) >= settings.quota_mb * 10**6:
            raise CannotSave(f"this server has used its storage quota of {settings.quota_mb:,} MB")

    app.before_request(_before_request)
    app.register_error_handler(DBAPIError, _storage_failed)
    app.register_error_handler(OSError, _storage_failed)
