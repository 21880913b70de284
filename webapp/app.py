"""Puts the Flask application together."""

import gc

from flask import Flask

from webapp.catalogue.catalogue import Catalogue
from webapp.paths import ROOT
from webapp.settings import Settings
from webapp.store import Store
from webapp.views import (
    advice,
    advice_api,
    api,
    armies,
    assets,
    coverage,
    datasheets,
    errors,
    exchange,
    figures,
    focus,
    game,
    headers,
    matrix,
    offline,
    own_units,
    page,
    recurring,
    reference,
    sharing,
)
from webapp.views.context import catalogue, matchup_url
from webapp.views.thrift import thrifty
from webapp.views.warming import warm

MAX_BODY = 256 * 1024


def build_app(loaded: Catalogue, store: Store, settings: Settings) -> Flask:
    app = Flask("webapp", template_folder=ROOT / "templates", static_folder=ROOT / "static")
    app.config.update(MAX_CONTENT_LENGTH=MAX_BODY, SETTINGS=settings)
    app.extensions.update(catalogue=loaded, store=store)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(figures.FILTERS | recurring.FILTERS)
    app.jinja_env.globals.update(catalogue=catalogue, matchup_url=matchup_url, recurring=recurring.recurring)
    for module in (
        advice,
        advice_api,
        page,
        api,
        armies,
        game,
        matrix,
        coverage,
        focus,
        exchange,
        datasheets,
        own_units,
        reference,
        sharing,
        offline,
        assets,
        errors,
        headers,
    ):
        app.register_blueprint(module.blueprint)
    return app


def settle(app: object) -> None:
    """For a server to call once, before it forks, so that its workers share what is loaded and stay small."""
    if isinstance(app, Flask):  # An operator may have wrapped it.
        warm(app)
        app.wsgi_app = thrifty(app.wsgi_app)  # type: ignore[method-assign, assignment]
    # Collecting first would leave holes for the workers to fill, and each would copy every page that has one.
    gc.freeze()  # A collection writes to every object that it visits, which would give each worker its own copy.
    gc.set_threshold(10_000)
    gc.enable()
