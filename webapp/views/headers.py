"""Security and caching headers for every response."""

from urllib.parse import quote

from flask import Blueprint, Response, g, request

blueprint = Blueprint("headers", __name__)

POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"


@blueprint.after_app_request
def secure(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = POLICY
    if request.endpoint == "assets.module" and request.path.endswith("/calculator.js"):
        # A worker has a policy of its own, so no page may compile WebAssembly.
        response.headers["Content-Security-Policy"] += "; script-src 'self' 'wasm-unsafe-eval'"
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    # A Wi-Fi login page answers 200 too. The scripts take only a reply that has this.
    response.headers["X-Woundroll"] = "1"
    return response


@blueprint.after_app_request
def name_game(response: Response) -> Response:
    """A phone that keeps the calculator copies the game as far as this reply has read it."""
    if (source := g.get("game")) and source.stored:
        moves, last = len(source.stored.log), quote(source.stored.last_id)
        response.headers["X-Woundroll-Game"] = f"{source.route['game_id']} {moves} {last}".strip()
    return response


@blueprint.after_app_request
def vary(response: Response) -> Response:
    if g.get("asked_for_fragment"):
        response.vary.add("HX-Request-Type")
    return response
