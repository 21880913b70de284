"""The app as a server runs it: on a database, with its guards, and perhaps behind a proxy."""

import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from threading import Lock

from flask import Flask, Response, request
from flask.typing import ResponseReturnValue
from flask_compress import Compress
from sqlalchemy.exc import DBAPIError

from webapp.app import build_app
from webapp.catalogue.catalogue import Catalogue
from webapp.custom_units.store import own_datasheet
from webapp.server.bundle import bundle_blueprint
from webapp.server.database import Database, Unavailable
from webapp.server.guards import GuardedStore, refuse_posts_from_other_sites
from webapp.server.proxy import behind_proxy
from webapp.server.runtime import earlier_runtimes, runtime_folder
from webapp.settings import Settings
from webapp.sources.daily import run_in_background
from webapp.sources.startup import open_contents
from webapp.sources.stored import load_contents, stamps

_LOAD_SECONDS = 30


def _gzipped(parts: Iterable[bytes]) -> Iterator[bytes]:
    packer = zlib.compressobj(wbits=31)
    for part in parts:
        yield packer.compress(part) + packer.flush(zlib.Z_SYNC_FLUSH)
    yield packer.flush()


def _compress_stream(response: Response) -> Response:
    """Flask-Compress would hold back the parts of a streamed page until it had a buffer's worth."""
    if response.headers.get("X-Accel-Buffering") == "no":
        response.content_encoding = "gzip" if request.accept_encodings["gzip"] else "identity"
        if response.content_encoding == "gzip":
            response.response = _gzipped(response.iter_encoded())
    return response


def _compress(app: Flask) -> None:
    # Browsers offer Brotli only over HTTPS.
    app.config.update(COMPRESS_ALGORITHM=["br", "gzip"], COMPRESS_BR_LEVEL=5, COMPRESS_REGISTER=False)
    app.after_request_funcs[None][:0] = Compress(app).after_request, _compress_stream  # The first runs last.


def build_server(settings: Settings | None = None) -> Flask:
    settings = settings or Settings()
    engine, loaded, contents = open_contents(settings.database_url, settings.rules_folder)
    database, loading = Database(engine), Lock()
    store = GuardedStore(database, settings)
    own_units = partial(own_datasheet, store)
    app = build_app(Catalogue(contents, own_units), store, settings)
    app.wsgi_app = behind_proxy(app.wsgi_app, settings)  # type: ignore[method-assign, assignment]
    app.before_request(refuse_posts_from_other_sites)
    runtime = runtime_folder(settings)
    app.register_blueprint(bundle_blueprint(runtime, lambda: loaded))
    _compress(app)
    if settings.update:
        run_in_background("update", settings, daily=True)
    if earlier_runtimes(runtime):  # An upgrade has changed the pins.
        run_in_background("offline", settings)

    @app.before_request
    def pick_up_imports() -> ResponseReturnValue | None:
        """Without the database, the catalogue in memory still answers, and only the health check fails."""
        nonlocal loaded
        try:
            if request.endpoint != "static" and database.run(stamps) != loaded:
                with loading:
                    if (held := database.run(stamps)) != loaded:
                        app.extensions["catalogue"] = Catalogue(database.run(load_contents, _LOAD_SECONDS), own_units)
                        loaded = held
        except (Unavailable, DBAPIError) as error:
            if request.endpoint == "api.health":
                return {"status": error.fault if isinstance(error, Unavailable) else "the database cannot be read"}, 503
        return None

    return app
