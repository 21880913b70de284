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
    """Copies of what the server has stored."""

    def __init__(self) -> None:
        self.items: dict[str, Mapping[str, Any] | None] = {}

    def get(self, kind: ItemKind, key: str) -> Mapping[str, Any] | None:
        if f"{kind} {key}" not in self.items:
            raise ServiceUnavailable("That is not on this phone, so it needs a signal.")
        return self.items[f"{kind} {key}"]

    def add(self, kind: ItemKind, key: str, **fields: object) -> None:
        raise ServiceUnavailable("Saving needs a signal.")


class Phone:
    def __init__(self, snapshot: bytes, home: str) -> None:
        """`home` is the address of the app's first page."""
        self._home, self._store = home, PhoneStore()
        catalogue = Catalogue(load_contents(snapshot), partial(own_datasheet, self._store))
        self._app = build_app(catalogue, self._store, Settings())
        self._app.config["ON_PHONE"] = True
        self._app.jinja_env.auto_reload = False
        self._app.jinja_env.bytecode_cache = FileSystemBytecodeCache(str(PACKAGE))
        gc.freeze()
        gc.enable()

    def answer(self, text: str) -> str:
        """Both are JSON. The request has `url`, `method`, `headers` and `body`."""
        asked = json.loads(text)
        path = asked["url"].removeprefix(self._home[:-1])
        options = {"method": asked["method"], "headers": asked["headers"], "data": asked["body"]}
        reply = Client(self._app, use_cookies=False).open(path, self._home, **options)
        return json.dumps({"status": reply.status_code, "headers": list(reply.headers), "body": reply.text})

    def compile(self) -> None:
        """Turns every template, and each module that an answer needs, into bytecode. That halves later starts."""
        for name in self._app.jinja_env.list_templates():
            self._app.jinja_env.get_template(name)
        self._app.test_client().get("/?q=10 intercessors vs boyz", follow_redirects=True)
        for module in list(sys.modules.values()):
            # The standard library's first modules came from its zip file, which has since been unpacked.
            source = PACKAGE.parent / (getattr(module, "__file__", None) or "").rpartition(".zip/")[2]
            if source.suffix == ".py" and source.is_file() and compileall.compile_file(source, quiet=1):
                Path(importlib.util.cache_from_source(source)).rename(source.with_suffix(".pyc"))
                source.unlink()
