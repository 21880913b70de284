"""Puts the Flask application together."""

from flask import Flask, Request
from werkzeug.routing import MapAdapter
from werkzeug.sansio.utils import host_is_trusted

from webapp.catalogue.catalogue import Catalogue
from webapp.paths import ROOT
from webapp.settings import Settings
from webapp.store import Store
from webapp.views import (
    advice,
    advice_api,
    api,
    armies,
    ask,
    assets,
    briefing,
    cached_markup,
    codex,
    coverage,
    custom_units,
    datasheets,
    errors,
    exchange,
    figures,
    focus,
    game,
    game_api,
    game_start,
    game_threats,
    headers,
    matrix,
    melee_api,
    offline,
    page,
    picker,
    plan_api,
    reference,
    sharing,
)
from webapp.views.context import catalogue, matchup_url
from webapp.views.request import MAX_BODY, WholeRequest


class _App(Flask):
    request_class = WholeRequest

    def create_url_adapter(self, request: Request | None) -> MapAdapter | None:
        """Werkzeug blanks a host name with an underscore, which a PC on a club's network may well have."""
        adapter = super().create_url_adapter(request)
        if request and adapter and "_" in (host := request.headers.get("Host", "")):
            request.host = adapter.server_name = host if host_is_trusted(host.replace("_", "-")) else ""
        return adapter


def build_app(loaded: Catalogue, store: Store, settings: Settings) -> Flask:
    app = _App("webapp", template_folder=ROOT / "templates", static_folder=ROOT / "static")
    app.config.update(MAX_CONTENT_LENGTH=MAX_BODY, SETTINGS=settings)
    app.extensions.update(catalogue=loaded, store=store)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(figures.FILTERS | cached_markup.FILTERS)
    app.jinja_env.globals.update(
        catalogue=catalogue, matchup_url=matchup_url, render_cached=cached_markup.render_cached
    )
    for module in (
        advice,
        advice_api,
        page,
        picker,
        plan_api,
        api,
        ask,
        armies,
        briefing,
        game,
        game_api,
        game_start,
        game_threats,
        matrix,
        melee_api,
        codex,
        coverage,
        focus,
        exchange,
        datasheets,
        custom_units,
        reference,
        sharing,
        offline,
        assets,
        errors,
        headers,
    ):
        app.register_blueprint(module.blueprint)
    return app
