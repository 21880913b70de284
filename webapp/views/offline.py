"""What a phone needs to install the app and to open it with no connection."""

from flask import Blueprint, Response, jsonify, render_template, request, url_for
from flask.typing import ResponseReturnValue

from webapp.paths import ROOT

blueprint = Blueprint("offline", __name__)


@blueprint.get("/manifest.webmanifest")
def manifest() -> ResponseReturnValue:
    home = url_for("page.matchup")
    icons = [
        {"src": url_for("static", filename=f"icon-{size}.png"), "sizes": f"{size}x{size}", "type": "image/png"}
        for size in (192, 512)
    ]
    response = jsonify(
        name="Woundroll",
        short_name="Woundroll",
        description="Exact Warhammer 40,000 odds",
        start_url=home,
        scope=home,
        display="standalone",
        background_color="#11141a",
        theme_color="#11141a",
        icons=[*icons, {**icons[-1], "purpose": "maskable"}],
    )
    response.mimetype = "application/manifest+json"
    response.cache_control.max_age = 3600
    return response


@blueprint.get("/worker.js")
def worker() -> ResponseReturnValue:
    """A service worker controls only URLs under its own, so it is not served from /static."""
    response = Response((ROOT / "static" / "worker.js").read_bytes(), mimetype="text/javascript")
    response.cache_control.no_cache = True
    response.add_etag()
    return response


@blueprint.get("/offline")
def page() -> ResponseReturnValue:
    """With `waiting`, it is what the service worker shows in place of a page that did not come."""
    return render_template("offline.html", waiting="waiting" in request.args)
