"""The app as a browser runs it, under Pyodide. static/js/calculator.js starts it."""

import compileall
import gc
import importlib.util
import json
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from flask import request
from jinja2 import FileSystemBytecodeCache
from werkzeug.exceptions import ServiceUnavailable
from werkzeug.test import Client

from webapp.app import build_app
from webapp.catalogue.catalogue import Catalogue
from webapp.catalogue.snapshot import load_contents
from webapp.custom_units.store import own_datasheet
from webapp.paths import PACKAGE
from webapp.settings import Settings
from webapp.store import ItemKind


class PhoneStore:
    """Copies of what the server has stored, and after them what this phone has added to its games."""

    def __init__(self) -> None:
        self._rows: dict[str, Mapping[str, Any] | None] = {}
        self._logs: dict[str, list[str]] = {}
        self.wrote: list[tuple[str, str, Any]] = []
        """What the present request has added. The page keeps it until the server has had that request."""

    def fill(self, copies: Mapping[str, Any], written: list[tuple[str, str, Any]]) -> None:
        self._rows = {name: row for copy in copies.values() for name, row in copy["rows"].items()}
        self._logs = {copy["game"]: list(copy["moves"]) for copy in copies.values() if copy["game"]}
        confirmed = {move_id for log in self._logs.values() for move_id in map(_move_id, log)} if written else set()
        self.wrote = []
        for kind, key, data in written:
            if kind == "game":
                self._rows.setdefault(f"game {key}", data)
            elif _move_id(data) not in confirmed:
                self._logs.setdefault(key, []).append(data)

    def get(self, kind: ItemKind, key: str) -> Mapping[str, Any] | None:
        if f"{kind} {key}" not in self._rows:
            raise ServiceUnavailable("That needs a signal.")
        return self._rows[f"{kind} {key}"]

    def moves(self, game: str, first: int = 0) -> list[str]:
        return self._logs.get(game, [])[first:]

    def add(self, kind: ItemKind, key: str, **fields: object) -> None:
        """Only a game that its first move starts has an id that the server will arrive at too."""
        if request.endpoint != "game.tap" or "mine" not in (request.view_args or {}):
            raise ServiceUnavailable("Saving needs a signal.")
        self._rows.setdefault(f"{kind} {key}", fields)
        self.wrote.append((kind, key, fields))

    def add_move(self, game: str, number: int, data: str) -> bool:
        self._logs.setdefault(game, []).append(data)
        self.wrote.append(("move", game, data))
        return True


def _move_id(data: str) -> str:
    return str(json.loads(data)["id"])


class Phone:
    def __init__(self, snapshot: str, home: str) -> None:
        """Takes the path of the catalogue's snapshot, which it deletes, and the address of the app's first page."""
        self._home, self._store = home, PhoneStore()
        catalogue = Catalogue(load_contents(Path(snapshot).read_bytes()), partial(own_datasheet, self._store))
        Path(snapshot).unlink()
        self._app = build_app(catalogue, self._store, Settings())
        self._app.config["ON_PHONE"] = True
        self._app.jinja_env.bytecode_cache = FileSystemBytecodeCache(str(PACKAGE))
        gc.freeze()
        gc.enable()

    def _reply(self, path: str, **options: Any) -> str:
        reply = Client(self._app, use_cookies=False).open(path, self._home, **options)
        headers = [*reply.headers, ("X-Woundroll-Phone", "1")]
        wrote = self._store.wrote if reply.status_code < 500 else []
        body = reply.get_data().decode(errors="replace")
        return json.dumps({"status": reply.status_code, "headers": headers, "body": body, "wrote": wrote})

    def answer(self, text: str, copies: str) -> str:
        """All three are JSON: see static/js/phone.js and copies.js."""
        asked = json.loads(text)
        self._store.fill(json.loads(copies), asked["written"])
        return self._reply(
            asked["url"].removeprefix(self._home[:-1]).partition("#")[0],
            method=asked["method"],
            headers=[tuple(pair) for pair in asked["headers"]],
            data=asked["body"],
            follow_redirects=asked["redirect"] == "follow",
        )

    def compile(self) -> str:
        """Turns the templates, and each module that an answer needs, into bytecode. Gives the stand-in page."""
        for name in self._app.jinja_env.list_templates():
            self._app.jinja_env.get_template(name)
        self._reply("/?q=10 intercessors vs boyz", follow_redirects=True)
        for module in list(sys.modules.values()):
            # The standard library's first modules came from its zip file, which has since been unpacked.
            source = PACKAGE.parent / (getattr(module, "__file__", None) or "").rpartition(".zip/")[2]
            if source.suffix == ".py" and source.is_file() and compileall.compile_file(source, quiet=1):
                Path(importlib.util.cache_from_source(source)).rename(source.with_suffix(".pyc"))
                source.unlink()
        return self._reply("/offline?waiting")
