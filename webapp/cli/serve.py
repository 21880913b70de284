"""Serves the app with gunicorn, or with waitress where gunicorn cannot run."""

import ctypes
import errno
import gc
import io
import ipaddress
import os
import platform
import socket
import sys
from contextlib import suppress
from dataclasses import replace
from typing import Any

import click
import ifaddr
import segno
from flask import Flask

from webapp import create_app
from webapp.settings import BadSetting, Settings
from webapp.sources.startup import CannotStart
from webapp.storage.database import whereabouts

THREADS = 32  # Each stalled client holds one until it times out.
_M_ARENA_MAX = -8  # From glibc's malloc.h.
_WAITRESS_BODY = 8_000_000  # It takes in a whole body before the app can refuse it.


def _joined(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _network_addresses() -> list[str]:
    """This machine's IPv4 addresses, with the likeliest to be the Wi-Fi's first."""
    found = [each.ip for adapter in ifaddr.get_adapters() for each in adapter.ips if isinstance(each.ip, str)]
    usable = [ip for ip in found if not ip.startswith(("127.", "169.254."))]
    return sorted(usable, key=lambda ip: (not ip.startswith("192.168."), not ip.startswith("10.")))


def announce(host: str, port: int, prefix: str) -> None:
    """`host` is the numeric address that the server has bound. It serves even if this cannot be printed."""
    try:
        _print_address(host, port, prefix)
    except OSError as error:
        sys.stdout = io.StringIO()  # Each worker would otherwise try to flush it again.
        _log(f"Woundroll is on port {port}. Its output cannot be written: {error.strerror}.")


def _log(message: str) -> None:
    with suppress(OSError):
        click.echo(message, err=True)


def _print_address(host: str, port: int, prefix: str) -> None:
    def url(name: str) -> str:
        return f"http://{_joined(name, port)}{prefix}/"

    bound = ipaddress.ip_address(host)
    click.echo(f"Woundroll is at {url('localhost' if bound.is_unspecified else host)}")
    if bound.is_loopback:
        click.echo(
            "Only this machine can reach it. To let in phones, give --host 0.0.0.0 or set WOUNDROLL_HOST to that."
        )
    elif reachable := (_network_addresses() if bound.is_unspecified else [host]):
        click.echo(f"Phones on this network can open {' or '.join(map(url, reachable))}")
        drawing = io.StringIO()
        segno.make_qr(url(reachable[0])).terminal(drawing, compact=True, border=2)
        with suppress(UnicodeEncodeError):
            for line in drawing.getvalue().splitlines():
                # The blocks are the light squares, whatever the terminal's own colours.
                click.secho(line, fg="bright_white", bg="black")


def _save_memory() -> None:
    """For the master, just before it forks."""
    gc.collect()
    gc.freeze()  # Otherwise each worker's collector walks the whole catalogue, and so copies it.
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.malloc_trim(0)  # Gives back what loading has freed.
        if "MALLOC_ARENA_MAX" not in os.environ:
            libc.mallopt(_M_ARENA_MAX, 1)  # Otherwise threads get heaps of their own, and each stays at its peak.


def gunicorn_options(settings: Settings) -> dict[str, object]:
    """For `woundroll serve` and gunicorn.conf.py alike."""

    def when_ready(arbiter: Any) -> None:
        _save_memory()
        for name in (listener.getsockname() for listener in arbiter.LISTENERS):
            if isinstance(name, tuple):
                announce(name[0], name[1], settings.prefix)

    def worker_exit(_: Any, worker: Any) -> None:
        if app := getattr(worker, "wsgi", None):
            app.extensions["store"].engine.dispose()  # The last to close SQLite folds its log into the file.

    return {
        "bind": _joined(settings.host, settings.port),
        "workers": settings.workers,
        "worker_class": "webapp.cli.worker.Worker",
        "threads": THREADS,
        "preload_app": True,
        "when_ready": when_ready,
        "worker_exit": worker_exit,
        "limit_request_line": 8190,
        "limit_request_field_size": 16380,  # Referer and HX-Current-URL repeat the longest link.
        "forwarded_allow_ips": "",  # Otherwise gunicorn believes loopback. WOUNDROLL_PROXIES alone decides.
        "control_socket_disable": True,
        "graceful_timeout": 5,
        # A worker's heartbeat is a temporary file, which a full or read-only disk would refuse.
        "worker_tmp_dir": "/dev/shm" if os.access("/dev/shm", os.W_OK) else None,
    }


def _check_address(host: str, port: int) -> None:
    """Before the catalogue is filled, and since gunicorn would try five times and print eleven errors."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, TypeError) as error:
        code = getattr(error, "errno", None)
        if code == errno.EADDRINUSE:
            reason = "another program has that port. Stop it, or choose another with --port or PORT"
        elif code == errno.EACCES:
            reason = "this user may not use that port. Choose one above 1023 with --port or PORT"
        else:
            reason = "--host or WOUNDROLL_HOST must be an address of this machine, or 0.0.0.0 for all of them"
        raise BadSetting(f"Cannot listen on {_joined(host, port)}: {reason}.") from None


def _has_gunicorn() -> bool:
    try:
        import gunicorn.app.base  # noqa: F401
    except ImportError:
        return False
    return True


def _load(settings: Settings) -> Flask:
    try:
        app = create_app(settings)
    except CannotStart as error:
        raise click.ClickException(str(error)) from None
    _log(f"Database: {whereabouts(app.extensions['store'].engine)}")
    return app


def _gunicorn(settings: Settings) -> None:
    from gunicorn.app.base import BaseApplication

    class Server(BaseApplication):  # type: ignore[misc]
        def load_config(self) -> None:
            for name, value in {**gunicorn_options(settings), "loglevel": "warning"}.items():
                self.cfg.set(name, value)

        def load(self) -> Flask:
            return _load(settings)

    Server().run()


def _waitress(settings: Settings) -> None:
    try:
        from waitress.server import create_server
    except ImportError:
        raise click.ClickException("waitress is not installed: pip install waitress") from None
    app, listen = _load(settings), _joined(settings.host, settings.port)
    try:
        # The app decides for itself whether to believe forwarded headers.
        server: Any = create_server(
            app, listen=listen, max_request_body_size=_WAITRESS_BODY, clear_untrusted_proxy_headers=False
        )
    except (OSError, ValueError) as error:
        raise click.ClickException(f"Cannot listen on {listen}: {error}") from None
    for host, port in getattr(server, "effective_listen", None) or [(server.effective_host, server.effective_port)]:
        announce(host, int(port), settings.prefix)
    server.run()


@click.command()
@click.option(
    "--host",
    metavar="ADDRESS",
    help="The address to listen on: 0.0.0.0 lets in phones on your network.  [default: 127.0.0.1]",
)
@click.option("--port", type=click.IntRange(0, 65535), metavar="PORT", help="0 takes any free port.  [default: 8000]")
@click.option("--workers", type=click.IntRange(1, 64), metavar="N", help="gunicorn's processes.  [default: 2]")
@click.option("--waitress", is_flag=True, help="Use waitress even where gunicorn can run.")
def serve(waitress: bool, **given: Any) -> None:
    """Serve Woundroll, and print its address."""
    try:
        settings = replace(Settings(), **{name: value for name, value in given.items() if value not in (None, "")})
        _check_address(settings.host, settings.port)
    except BadSetting as error:
        raise click.ClickException(str(error)) from None
    (_waitress if waitress or not _has_gunicorn() else _gunicorn)(settings)
