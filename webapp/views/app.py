"""Puts the Flask application together."""

from flask import Flask, current_app, request

from webapp.catalogue.starting import open_catalogue
from webapp.paths import ROOT
from webapp.settings import Settings
from webapp.views import (
    advice,
    advice_api,
    api,
    armies,
    coverage,
    datasheets,
    errors,
    exchange,
    figures,
    focus,
    game,
    headers,
    matrix,
    page,
    reference,
)
from webapp.views.context import catalogue, matchup_url

MAX_BODY = 256 * 1024


def _pick_up_imports() -> None:
    if request.endpoint != "static":
        current_app.extensions["catalogue"] = catalogue().current()


def build_app(settings: Settings | None = None) -> Flask:
    settings = settings or Settings()
    app = Flask("webapp", template_folder=ROOT / "templates", static_folder=ROOT / "static")
    app.config.update(MAX_CONTENT_LENGTH=MAX_BODY, SETTINGS=settings)
    app.extensions["catalogue"] = open_catalogue(settings.database_url, settings.rules_folder)
    app.before_request(_pick_up_imports)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(figures.FILTERS)
    app.jinja_env.globals.update(catalogue=catalogue, matchup_url=matchup_url)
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
        reference,
        errors,
        headers,
    ):
        app.register_blueprint(module.blueprint)
    return app
