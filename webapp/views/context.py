"""What every view needs: the catalogue, the request's matchup, and links to others."""

import json
import re

from flask import abort, current_app, g, request

from webapp.armies.army import Army
from webapp.armies.store import load_army
from webapp.catalogue.catalogue import Catalogue, NotFound
from webapp.engine.edition import EDITIONS
from webapp.matchup.errors import BadInput, shortened
from webapp.matchup.link import query_of
from webapp.matchup.model import MAX_NAME, Matchup
from webapp.store import Store

MAX_ARMY_LINK = 2000
_ARMY_IN_LINK = re.compile(r"(?:^|/armies/|[?&](?:mine|theirs)=)([A-Za-z0-9_-]{16})(?![A-Za-z0-9_-])")


def catalogue() -> Catalogue:
    """The same one for a whole request, though another thread may pick up an import meanwhile."""
    found: Catalogue = g.setdefault("catalogue", current_app.extensions["catalogue"])
    return found


def store() -> Store:
    found: Store = current_app.extensions["store"]
    return found


def army_linked(text: str) -> tuple[str, Army]:
    """From an id, an army's link, or the link behind its QR code. Raises NotFound."""
    if not (found := _ARMY_IN_LINK.search(text.strip()[:MAX_ARMY_LINK])):
        raise NotFound("That is not an army’s link. A list is pasted under Armies, which gives it a link.")
    return found[1], load_army(store(), found[1])


def matchup_url(matchup: Matchup) -> str:
    """Pass a `Setup.matchup`, whose names are ids."""
    return f"{request.script_root}/?{query_of(matchup)}"


def wants_fragment() -> bool:
    g.asked_for_fragment = True  # `headers` then sends Vary.
    return request.headers.get("HX-Request-Type") == "partial"


def json_body() -> object:
    try:
        return json.loads(request.get_data())
    except (ValueError, RecursionError) as error:
        abort(400, f"The body is not valid JSON: {shortened(error)}")


def edition_asked() -> int:
    text = request.args.get("edition") or "11"
    if text not in map(str, EDITIONS):
        raise BadInput(("edition",), f"The edition is 11 or 10, not “{shortened(text)}”.")
    return int(text)


def text_asked(name: str) -> str:
    text = request.args.get(name, "").strip()
    if len(text) > MAX_NAME:
        raise BadInput((name,), f"“{name}” is limited to {MAX_NAME} characters.")
    return text
