"""Fewer bytes: answers are compressed, and a static file is cached for as long as its contents stand."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

from flask import Blueprint, Flask, Response, request
from flask.blueprints import BlueprintSetupState
from flask_compress import Compress

from webapp.paths import ROOT

blueprint = Blueprint("assets", __name__)

YEAR = 365 * 24 * 3600


@blueprint.record_once
def compress(state: BlueprintSetupState) -> None:
    # Browsers offer Brotli only over HTTPS. A window of 64 kB packs a page as well as a larger one, in less memory.
    state.app.config.update(COMPRESS_ALGORITHM=["br", "gzip"], COMPRESS_BR_LEVEL=5, COMPRESS_BR_WINDOW=16)
    Compress(cast(Flask, state.app))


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
    """Runs before compression, which was registered earlier."""
    if request.endpoint == "static" and request.view_args and response.status_code in (200, 304):
        # Flask-Compress gives a stream no gzip.
        response.direct_passthrough = False
        response.make_sequence()
        if request.args.get("v") == fingerprint(request.view_args["filename"]):
            response.headers["Cache-Control"] = f"public, max-age={YEAR}, immutable"
    return response
