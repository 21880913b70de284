"""Drives WebKit, the engine of every browser on an iPhone, through Debian's WebDriver for it."""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, Request, build_opener

PATIENCE = 20
_ELEMENT = "element-6066-11e4-a52e-4f735466cecf"


class Refused(Exception):
    """Such as for an element that is not there yet."""


def eventually(attempt):
    """The first true value that it gives."""
    end = time.monotonic() + PATIENCE
    while time.monotonic() < end:
        with suppress(Refused, URLError):
            if found := attempt():
                return found
        time.sleep(0.05)
    found = attempt()
    assert found
    return found


class WebKit:
    def __init__(self, address):
        self._address = address
        eventually(lambda: self.call("status"))
        self._address += "/session/" + self.call("session", {"capabilities": {}})["sessionId"]

    def call(self, command, body=None):
        request = Request(f"{self._address}/{command}", None if body is None else json.dumps(body).encode())
        try:
            with build_opener(ProxyHandler({})).open(request, timeout=3 * PATIENCE) as response:
                return json.load(response)["value"]
        except HTTPError as error:
            raise Refused(command, body, error.read()) from None

    def evaluate(self, expression):
        return self.call("execute/sync", {"script": f"return {expression}", "args": []})

    def text(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)})?.textContent.trim()")

    def _act(self, selector, action, body):
        def attempt():
            element = self.call("element", {"using": "css selector", "value": selector})[_ELEMENT]
            self.call(f"element/{element}/{action}", body)
            return True

        eventually(attempt)

    def click(self, selector):
        self._act(selector, "click", {})

    def type(self, selector, text):
        self._act(selector, "value", {"text": text})


@contextmanager
def started(xvfb_run, driver, home):
    """On a virtual screen, and with nothing stored."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [xvfb_run, "--auto-servernum", driver, "--host=127.0.0.1", f"--port={port}"]
    settings = {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(home), "NO_AT_BRIDGE": "1"}
    with subprocess.Popen(command, env=settings, start_new_session=True) as process:
        try:
            yield WebKit(f"http://127.0.0.1:{port}")
        finally:
            os.killpg(process.pid, signal.SIGTERM)
