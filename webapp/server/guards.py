"""What every save must pass: it comes from this site, at a sane size and rate, and there is room for it."""

import ipaddress
import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping
from typing import Any

from flask import current_app, has_request_context, request
from sqlalchemy import Connection
from werkzeug.exceptions import Forbidden, HTTPException, TooManyRequests

from webapp.matchup.errors import BadInput
from webapp.server.database import Database, Unavailable
from webapp.settings import Settings
from webapp.storage import items
from webapp.storage.database import bytes_used, known_fault
from webapp.storage.faults import OF_THE_DISK
from webapp.store import ItemKind

MAX_ADDRESSES = 4096
MAX_ITEM_BYTES = 32_000
"""The largest real armies and units take about 5 kB."""
_ROW_BYTES = 100  # The id, the date and the index.
_DAY = 24 * 3600
_TOO_LARGE = {
    "army": "Take out some units, or wargear that their datasheets lack.",
    "own_unit": "Take out some weapons or abilities.",
    "link": "Share its full link instead.",
}


class CannotSave(HTTPException):
    code = 507

    def __init__(self, reason: str) -> None:
        super().__init__(f"This can’t be saved, because {reason}. The odds still work, and so does their full link.")


class RateLimit:
    """A bucket for each address, which holds `most` and refills evenly over `seconds`. Each worker has its own."""

    def __init__(self, most: int, seconds: int, clock: Callable[[], float] = time.monotonic) -> None:
        self.most, self._rate, self._clock = most, most / seconds, clock
        self.buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()
        self._lock = threading.Lock()

    def wait(self, address: str, amount: int = 1) -> int:
        """Takes `amount` and gives 0, or gives the seconds until there is that much. A `most` of 0 is no limit."""
        if not self.most:
            return 0
        with self._lock:
            now = self._clock()
            left, then = self.buckets.pop(address, (self.most, now))
            left = min(self.most, left + (now - then) * self._rate)
            self.buckets[address] = (left - amount if left >= amount else left, now)
            if len(self.buckets) > MAX_ADDRESSES:
                self.buckets.popitem(last=False)
        return max(0, math.ceil((amount - left) / self._rate))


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


def refuse_posts_from_other_sites() -> None:
    if request.method not in ("GET", "HEAD", "OPTIONS"):
        _refuse_other_sites()


class GuardedStore:
    """The server's `Store`. Views have no other way to write, so none can skip these checks."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self.engine, self._database, self._quota_mb = database.engine, database, settings.quota_mb
        self._saves = RateLimit(settings.saves_per_minute, 60)
        self._bytes = RateLimit(settings.saved_mb_per_day * 10**6, _DAY)

    def get(self, kind: ItemKind, key: str) -> Mapping[str, Any] | None:
        return self._database.run(lambda connection: items.get(connection, kind, key))

    def add(self, kind: ItemKind, key: str, **fields: object) -> None:
        size = sum(len(str(value).encode()) for value in fields.values())
        if size > MAX_ITEM_BYTES:
            sizes = f"{math.ceil(size / 1000):,} kB, and the limit is {MAX_ITEM_BYTES // 1000} kB"
            raise BadInput((), f"This is too large to save: it would take {sizes}. {_TOO_LARGE[kind]}")
        if has_request_context():
            _refuse_other_sites()
            self._count(_client(), size + _ROW_BYTES)

        def write(connection: Connection) -> None:
            if fault := known_fault(connection):
                raise CannotSave(fault)
            if self._quota_mb and bytes_used(connection) >= self._quota_mb * 10**6:
                raise CannotSave(f"this server has used its storage quota of {self._quota_mb:,} MB")
            items.add(connection, kind, key, fields)

        try:
            self._database.run(write)
        except Unavailable as error:
            current_app.logger.error("A save failed, because %s.", error.fault)
            if error.fault not in OF_THE_DISK:
                raise
            # SQLite opens a read-only file for reading alone, and would not notice that it has been put right.
            self.engine.dispose()
            raise CannotSave(error.fault) from None

    def _count(self, address: str, size: int) -> None:
        if seconds := self._saves.wait(address):
            limit = f"{self._saves.most:,} saves a minute"
        elif seconds := self._bytes.wait(address, size):
            limit = f"{self._bytes.most // 10**6:,} MB of saves a day"
        else:
            return
        message = f"Your network is over the limit of {limit}. Try again in {seconds:,} s."
        raise TooManyRequests(message, retry_after=seconds)
