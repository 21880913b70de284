"""The app as a server runs it: on a database, with its guards, and perhaps behind a proxy."""

from contextlib import suppress
from functools import partial

from flask import Flask, request
from sqlalchemy.exc import DBAPIError

from webapp.app import build_app
from webapp.catalogue.catalogue import Catalogue
from webapp.custom_units.store import own_datasheet
from webapp.settings import Settings
from webapp.sources.daily import update_daily
from webapp.sources.starting import open_contents
from webapp.sources.stored import load_contents, stamps
from webapp.storage.store import DatabaseStore
from webapp.views.guards import guard
from webapp.views.proxy import behind_proxy


def build_server(settings: Settings | None = None) -> Flask:
    settings = settings or Settings()
    engine, loaded, contents = open_contents(settings.database_url, settings.rules_folder)
    store = DatabaseStore(engine)
    own_units = partial(own_datasheet, store)
    app = build_app(Catalogue(contents, own_units), store, settings)
    app.wsgi_app = behind_proxy(app.wsgi_app, settings)  # type: ignore[method-assign, assignment]
    guard(app, engine, settings)
    if settings.update:
        update_daily(settings)

    @app.before_request
    def pick_up_imports() -> None:
        nonlocal loaded
        if request.endpoint != "static":
            with suppress(DBAPIError), engine.connect() as connection:  # What is in memory can still answer.
                if (held := stamps(connection)) != loaded:
                    app.extensions["catalogue"], loaded = Catalogue(load_contents(connection), own_units), held

    return app
