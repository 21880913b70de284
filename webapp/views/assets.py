"""Puts a hash of each static file in its URL, so that browsers can cache it until it changes."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, request

from webapp.paths import ROOT

blueprint = Blueprint("assets", __name__)

YEAR = 365 * 24 * 3600


@lru_cache(maxsize=128)
def _digest(path: Path, _modified: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:10]


def fingerprint(filename: str) -> str:
    path = ROOT / "static" / filename
    return _digest(path, path.stat().st_mtime_ns) if path.is_file() else ""


@blueprint.app_url_defaults
def add_fingerprint(endpoint: str, values: dict[str, Any]) -> None:
    if endpoint == "static":
        values.setdefault("v", fingerprint(values["filename"]))


@blueprint.after_app_request
def cache_static(response: Response) -> Response:
    if request.endpoint == "static" and request.view_args and response.status_code in (200, 304):
        # Flask-Compress gives a stream no gzip.
        response.direct_passthrough = False
        response.make_sequence()
        if request.args.get("v") == fingerprint(request.view_args["filename"]):
            response.headers["Cache-Control"] = f"public, max-age={YEAR}, immutable"
    return response
