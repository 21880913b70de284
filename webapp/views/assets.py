"""Puts a hash of each static file in its URL, so that browsers can cache it until it changes."""

import hashlib
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, request, send_from_directory, url_for

from webapp.paths import ROOT

blueprint = Blueprint("assets", __name__)

YEAR = 365 * 24 * 3600
MODULES = ROOT / "static" / "js"


@lru_cache(maxsize=128)
def _digest(path: Path, _modified: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:10]


def fingerprint(filename: str) -> str:
    path = ROOT / "static" / filename
    return _digest(path, path.stat().st_mtime_ns) if path.is_file() else ""


@lru_cache(maxsize=1)
def _modules_version() -> str:
    """Modules import each other by relative names, so one hash of them all is their folder's name."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(MODULES.glob("*.js")))).hexdigest()[:10]


@blueprint.app_template_global()
def module_url(name: str) -> str:
    return url_for("assets.module", version=_modules_version(), name=name)


@blueprint.app_template_global()
@lru_cache(maxsize=16)
def imported_by(name: str) -> tuple[str, ...]:
    """All that a module needs. A page names them, which saves a round trip for each level of imports."""
    direct = re.findall(r'^import .*"\./(.+)";$', (MODULES / name).read_text("utf-8"), re.MULTILINE)
    return tuple(sorted({*direct, *(deeper for each in direct for deeper in imported_by(each))}))


@blueprint.get("/static/js/<version>/<name>")
def module(version: str, name: str) -> Response:
    return _cached(send_from_directory(MODULES, name), version == _modules_version())


@blueprint.app_url_defaults
def add_fingerprint(endpoint: str, values: dict[str, Any]) -> None:
    if endpoint == "static":
        values.setdefault("v", fingerprint(values["filename"]))


def _cached(response: Response, current: bool) -> Response:
    # Flask-Compress gives a stream no gzip.
    response.direct_passthrough = False
    response.make_sequence()
    if current:
        response.headers["Cache-Control"] = f"public, max-age={YEAR}, immutable"
    return response


@blueprint.after_app_request
def cache_static(response: Response) -> Response:
    if request.endpoint == "static" and request.view_args and response.status_code in (200, 304):
        return _cached(response, request.args.get("v") == fingerprint(request.view_args["filename"]))
    return response
