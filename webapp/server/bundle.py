"""Serves what a phone keeps: the runtime, this server's code and catalogue, and the player's saved items."""

import gzip
import hashlib
import mimetypes
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from flask import Blueprint, Response, abort, request, url_for
from flask.typing import ResponseReturnValue

from webapp.catalogue.catalogue import Catalogue
from webapp.catalogue.snapshot import dump_contents
from webapp.game.log import MAX_MOVES, key_of, moves_after
from webapp.paths import DATA, PACKAGE, ROOT
from webapp.server.runtime import tar_of
from webapp.store import ItemKind
from webapp.views.assets import MODULES, module_url
from webapp.views.context import catalogue, store

_SERVER_ONLY = ("cli", "rule_parser", "server", "sources", "storage")
_OWN_ID = "own/[0-9a-f]{24}"


class File(NamedTuple):
    packed: bytes
    """With gzip."""
    sha256: str
    size: int

    @classmethod
    def of(cls, data: bytes, packed: bytes = b"") -> "File":
        return cls(packed or gzip.compress(data, 6, mtime=0), hashlib.sha256(data).hexdigest(), len(data))


@cache
def _code() -> File:
    """Laid out as in a wheel. It is read at the start, so that it is the code that this process runs."""
    modules = (path for path in PACKAGE.rglob("*.py") if path.relative_to(PACKAGE).parts[0] not in _SERVER_ONLY)
    others = (*(ROOT / "templates").rglob("*"), *(ROOT / "static").rglob("*"), *DATA.glob("*.toml"))
    named = [(path.relative_to(PACKAGE), path) for path in modules]
    named += [(path.relative_to(ROOT), path) for path in others if path.is_file()]
    return File.of(tar_of((f"webapp/{name.as_posix()}", path.read_bytes()) for name, path in named))


@cache
def _runtime(folder: Path) -> dict[str, File]:
    packed = {path.stem: path.read_bytes() for path in sorted(folder.glob("*.gz"))}
    return {name: File.of(gzip.decompress(data), data) for name, data in packed.items()}


def _snapshot(loaded: Catalogue) -> File:
    if _snapshot not in loaded.derived:
        loaded.derived[_snapshot] = File.of(dump_contents(loaded.contents))
    found: File = loaded.derived[_snapshot]
    return found


@cache
def _static() -> dict[Path, File]:
    return {path: File.of(path.read_bytes()) for path in sorted((ROOT / "static").rglob("*")) if path.is_file()}


def copies(item_id: str) -> ResponseReturnValue:
    """The stored rows that an id opens, with the own units that they name, and a game's moves from `first` on."""
    if not re.fullmatch(f"{_OWN_ID}|[A-Za-z0-9_-]{{16}}", item_id):
        abort(404, "That is not the id of anything that can be saved.")
    key, seen = key_of(item_id), request.args.get("seen", 0, type=int)
    places: list[tuple[ItemKind, str]] = [("army", item_id), ("link", item_id), ("game", key)]
    rows = {f"{kind} {name}": row for kind, name in places if (row := store().get(kind, name))}
    first, moves = moves_after(store(), key, min(max(seen, 0), MAX_MOVES), request.args.get("last", ""))
    own = {f"own_unit {each}": store().get("own_unit", each) for each in re.findall(_OWN_ID, f"{item_id}{rows}{moves}")}
    copy = {"rows": rows | own, "game": f"game {key}" in rows and key, "first": first, "moves": moves}
    return copy, {"Cache-Control": "no-store"}


def bundle_blueprint(folder: Path, stamps: Callable[[], Mapping[str, str]]) -> Blueprint:
    """`stamps` gives those of the catalogue that is being served."""
    blueprint, code = Blueprint("bundle", __name__, url_prefix="/offline"), _code()

    def version() -> str:
        return hashlib.sha256(f"{code.sha256}{folder.name}{sorted(stamps().items())}".encode()).hexdigest()[:16]

    def files() -> dict[tuple[str, str], File]:
        """By folder and name. Pyodide finds its files beside one another."""
        if not folder.is_dir():
            abort(404, "This server has no calculator for phones. Whoever runs it can run “woundroll offline”.")
        own = {"code.tar": code, "catalogue.json": _snapshot(catalogue())}
        runtime = {(folder.name, name): file for name, file in _runtime(folder).items()}
        return runtime | {(file.sha256[:16], name): file for name, file in own.items()}

    def addresses() -> Iterator[tuple[str, str, File]]:
        for (place, name), file in files().items():
            yield name, url_for(".download", place=place, name=name), file
        for path, file in _static().items():
            name = path.relative_to(ROOT / "static").as_posix()
            yield name, module_url(path.name) if path.parent == MODULES else url_for("static", filename=name), file

    @blueprint.get("/bundle")
    def listing() -> ResponseReturnValue:
        current = version()  # Before the files, so that an import in between can only make them look older.
        listed = {
            name: {"url": url, "sha256": file.sha256, "size": file.size, "download": len(file.packed)}
            for name, url, file in addresses()
        }
        return {"version": current, "files": listed}, {"Cache-Control": "no-store"}

    @blueprint.get("/bundle/<place>/<name>")
    def download(place: str, name: str) -> ResponseReturnValue:
        file = files().get((place, name)) or abort(404, "That file belongs to an earlier calculator.")
        kind = "text/javascript" if name.endswith(".mjs") else mimetypes.guess_type(name)[0]
        return Response(file.packed, mimetype=kind, headers={"Content-Encoding": "gzip", "Cache-Control": "no-store"})

    blueprint.add_url_rule("/copies/<path:item_id>", view_func=copies)

    @blueprint.after_app_request
    def name_version(response: Response) -> Response:
        """So that any reply tells a phone that its copy is out of date."""
        response.headers["X-Woundroll-Version"] = version()
        return response

    return blueprint
