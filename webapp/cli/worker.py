"""gunicorn's threaded worker, with time-outs for clients that stall. It has none of its own."""

import socket
import struct
from contextlib import suppress
from typing import Any

from gunicorn.util import close_graceful
from gunicorn.workers.gthread import ThreadWorker

STALL_SECONDS = 10
_DRAINED_BYTES = 8_000_000  # More than the shipped nginx file lets through.


class Worker(ThreadWorker):  # type: ignore[misc]
    def handle(self, conn: Any) -> object:
        for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            with suppress(OSError):  # The client has gone.
                conn.sock.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", STALL_SECONDS, 0))
        keep_open = super().handle(conn)
        if not keep_open:
            with suppress(OSError):
                # A client that is still sending a refused upload would get a reset, and nginx would make that a 502.
                close_graceful(socket.socket(fileno=socket.dup(conn.sock.fileno())), STALL_SECONDS, _DRAINED_BYTES)
                # Otherwise the worker's main loop waits 2 s for each stalled client, and accepts nobody meanwhile.
                conn.sock.shutdown(socket.SHUT_RD)
        return keep_open
