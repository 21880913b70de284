"""What every save must pass: it comes from this site, at a sane size and rate, and there is room for it."""

import ipaddress
import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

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

T = TypeVar("T")

MAX_ADDRESSES = 4096
MAX_ITEM_BYTES = 32_000
"""The largest real armies and units take about 5 kB."""
MAX_GAME_BYTES = 3 * MAX_ITEM_BYTES
"""For a game's first state, or one move. Either may hold two lists."""
MOVES_PER_SAVE = 5
"""Moves have rate limits of their own, this many times as high: a club's games all come from one address."""
_ROW_BYTES = 100  # The id, the date and the index.
_DAY = 24 * 3600
_TOO_LARGE = {
    "army": "Take out some units, or wargear that their datasheets lack.",
    "own_unit": "Take out some weapons or abilities.",
    "link": "Share its full link instead.",
    "game": "Use smaller lists.",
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


class _Allowance:
    """What one address may write in a minute and in a day."""

    def __init__(self, what: str, per_minute: int, mb_per_day: int) -> None:
        self._what, self._writes, self._bytes = what, RateLimit(per_minute, 60), RateLimit(mb_per_day * 10**6, _DAY)

    def count(self, address: str, size: int) -> None:
        if seconds := self._writes.wait(address):
            limit = f"{self._writes.most:,} {self._what} a minute"
        elif seconds := self._bytes.wait(address, size):
            limit = f"{self._bytes.most // 10**6:,} MB of {self._what} a day"
        else:
            return
        message = f"Your network is over the limit of {limit}. Try again in {seconds:,} s."
        raise TooManyRequests(message, retry_after=seconds)


class GuardedStore:
    """The server's `Store`. Views have no other way to write, so none can skip these checks."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self.engine, self._database, self._quota_mb = database.engine, database, settings.quota_mb
        self._saves, self._moves = (
            _Allowance(what, times * settings.saves_per_minute, times * settings.saved_mb_per_day)
            for what, times in (("saves", 1), ("moves", MOVES_PER_SAVE))
        )

    def get(self, kind: ItemKind, key: str) -> Mapping[str, Any] | None:
        return self._database.run(lambda connection: items.get(connection, kind, key))

    def moves(self, game: str, first: int = 0) -> list[str]:
        return self._database.run(lambda connection: items.moves(connection, game, first))

    def add(self, kind: ItemKind, key: str, **fields: object) -> None:
        size = sum(len(str(value).encode()) for value in fields.values())
        self._write(kind, size, self._saves, lambda connection: items.add(connection, kind, key, fields))

    def add_move(self, game: str, number: int, data: str) -> bool:
        size = len(data.encode())
        return self._write("game", size, self._moves, lambda connection: items.add_move(connection, game, number, data))

    def _write(self, kind: ItemKind, size: int, allowance: _Allowance, add: Callable[[Connection], T]) -> T:
        if size > (limit := MAX_GAME_BYTES if kind == "game" else MAX_ITEM_BYTES):
            sizes = f"{math.ceil(size / 1000):,} kB, and the limit is {limit // 1000} kB"
            raise BadInput((), f"This is too large to save: it would take {sizes}. {_TOO_LARGE[kind]}")
        if has_request_context():
            _refuse_other_sites()
            allowance.count(_client(), size + _ROW_BYTES)

        def write(connection: Connection) -> T:
            if fault := known_fault(connection):
                raise CannotSave(fault)
            if self._quota_mb and bytes_used(connection) >= self._quota_mb * 10**6:
                raise CannotSave(f"this server has used its storage quota of {self._quota_mb:,} MB")
            return add(connection)

        try:
            return self._database.run(write)
        except Unavailable as error:
            current_app.logger.error("A save failed, because %s.", error.fault)
            if error.fault not in OF_THE_DISK:
                raise
            # SQLite opens a read-only file for reading alone, and would not notice that it has been put right.
            self.engine.dispose()
            raise CannotSave(error.fault) from None
