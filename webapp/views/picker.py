"""The search for a unit to put in a matchup."""

from typing import NamedTuple

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import ServiceUnavailable

from webapp.catalogue.search import Listing, UnitIndex
from webapp.custom_units.store import listings
from webapp.matchup.field_types import MAX_NAME
from webapp.views.context import catalogue, edition_asked, store

blueprint = Blueprint("picker", __name__)

MAX_FOUND = 12
MAX_RECENT = 70


def _found(edition: int, text: str, faction_id: str, recent: list[str]) -> list[Listing]:
    """Recent units first. Combat Patrol datasheets are shown only when nothing else matches."""
    index, faction = catalogue().units(edition), catalogue().factions.get(faction_id)
    try:
        own = [each for each in listings(store(), recent) if each.faction in catalogue().factions]
    except ServiceUnavailable:  # The picker must go on without the database.
        own = []
    mine = UnitIndex(own, catalogue().factions)
    if not text and not faction:
        known = (mine.by_id.get(unit) or index.by_id.get(unit) for unit in dict.fromkeys(recent))
        return list(dict.fromkeys([*[each for each in known if each and each.offered][:MAX_FOUND], *own[:MAX_FOUND]]))
    found = [each for among in (mine, index) for each in (among.search(text, faction) if text else among.of(faction))]
    found = [listing for listing in found if listing.mode != "Combat Patrol"] or found
    found.sort(key=lambda listing: listing.id not in recent and listing.name.casefold() != text.casefold())
    return found[:MAX_FOUND] if text else found


class Search(NamedTuple):
    side: str
    """`a`, `d`, or `more` for another attacker."""
    text: str
    faction: str
    found: list[Listing]
    edition: int

    @classmethod
    def asked(cls, edition: int) -> "Search":
        text, faction = request.args.get("find", "")[:MAX_NAME], request.args.get("within", "")
        found = _found(edition, text.strip(), faction, request.args.get("recent", "").split(",")[:MAX_RECENT])
        return cls(request.args.get("picking", "a"), text, faction, found, edition)


@blueprint.get("/pick")
@blueprint.get("/focus/find")
def pick() -> ResponseReturnValue:
    return render_template("matchup/_found.html", search=Search.asked(edition_asked()))
