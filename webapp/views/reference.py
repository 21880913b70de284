"""The pages around the datasheets: factions, detachments, keywords, the glossary, and search over all of them."""

from itertools import groupby

from flask import Blueprint, abort, render_template
from flask.typing import ResponseReturnValue

from webapp.catalogue import reference_index, usable_rules
from webapp.catalogue.catalogue import NotFound
from webapp.catalogue.glossary import glossary as terms_of
from webapp.catalogue.reference_index import MAX_FOUND, SearchResult
from webapp.catalogue.search import Listing
from webapp.matchup.errors import shortened
from webapp.matchup.field_types import MAX_NAME
from webapp.rules.codex import Faction
from webapp.rules.names import did_you_mean, slug
from webapp.views import datasheet_words
from webapp.views.card import PageCard
from webapp.views.context import catalogue, edition_asked, text_asked
from webapp.views.datasheets import GAME_PHASES, edition_url, phase_asked, unit_url
from webapp.views.link_previews import faction_card, render_with_card, rules_card

blueprint = Blueprint("reference", __name__)


def _page(name: str, edition: int, **values: object) -> str:
    return render_template(f"reference/{name}.html", edition=edition, words=datasheet_words, **values)


def _page_with_card(name: str, card: PageCard, edition: int, **values: object) -> ResponseReturnValue:
    return render_with_card(f"reference/{name}.html", card, edition=edition, words=datasheet_words, **values)


def _faction(name: str) -> Faction:
    try:
        return catalogue().faction(name[:MAX_NAME])
    except NotFound as error:
        abort(404, str(error))


def _address(result: SearchResult, edition: int) -> str:
    faction, _, name = result.id.partition("/")
    if result.page == "unit":
        return unit_url(result.id, edition, _anchor=result.anchor)
    values = {
        "faction": {"faction": faction},
        "detachment": {"faction": faction, "name": name},
        "keyword": {"name": result.id},
    }
    return edition_url(f"reference.{result.page}", edition, **values.get(result.page, {}), _anchor=result.anchor)


@blueprint.get("/units")
def index() -> str:
    edition, text = edition_asked(), text_asked("q")
    found = reference_index.search(catalogue(), text, edition)
    return _page("index", edition, text=text, found=found, address=_address, most=MAX_FOUND)


@blueprint.get("/units/<faction>")
def faction(faction: str) -> ResponseReturnValue:
    edition, army = edition_asked(), _faction(faction)
    codex = catalogue().codex(army.id, edition)
    listings = (each for each in catalogue().units(edition).of(army) if each.faction in (army.id, army.family))
    groups = [group for group in usable_rules.groups_of(codex) if group.detachment]
    roles = reference_index.by_role(catalogue(), listings, edition)
    return _page_with_card(
        "faction",
        faction_card(army, roles, groups, edition),
        edition,
        faction=army,
        army_rules=usable_rules.army_rules(codex).rules,
        groups=groups,
        roles=roles,
        summaries=reference_index.index(catalogue(), edition).summaries,
    )


def _faction_with_detachment(army: Faction, name: str, edition: int) -> Faction | None:
    """The faction, or else the chapter that the detachment is limited to."""
    if name in catalogue().codex(army.id, edition).detachments:
        return army
    if army.id not in catalogue().factions_with_detachment(name, edition):
        return None
    chapters = (each for each in catalogue().factions.values() if each.parent == army.id)
    return next((each for each in chapters if name in catalogue().codex(each.id, edition).detachments), None)


@blueprint.get("/detachments/<faction>/<name>")
def detachment(faction: str, name: str) -> ResponseReturnValue:
    edition, named, phase, key = edition_asked(), _faction(faction), phase_asked(), slug(name[:MAX_NAME])
    army = _faction_with_detachment(named, key, edition)
    if army is None:
        names = [each.name for each in catalogue().codex(named.id, edition).detachments.values()]
        missing = f"{named.name} have no detachment “{shortened(name)}” in {edition}th edition."
        abort(404, missing + did_you_mean(key, names))
    codex = catalogue().codex(army.id, edition)
    found = codex.detachments[key]
    retired = usable_rules.Group(key, found.name, tuple(codex.of_groups([key])), found)
    group = next((group for group in usable_rules.groups_of(codex) if group.id == key), retired)
    return _page_with_card(
        "detachment",
        rules_card(group, army, edition),
        edition,
        editions=[each for each in (11, 10) if _faction_with_detachment(named, key, each)],
        faction=army,
        group=group.keeping(rule for rule in group.rules if usable_rules.in_phase(rule, phase)),
        phase=phase,
        phases=GAME_PHASES,
    )


@blueprint.get("/stratagems")
def core() -> ResponseReturnValue:
    edition = edition_asked()
    groups = usable_rules.groups_of(catalogue().codex(None, edition))
    return _page_with_card("core", rules_card(groups[0], None, edition), edition, groups=groups)


@blueprint.get("/glossary")
def glossary() -> str:
    edition = edition_asked()
    sections = {name: list(terms) for name, terms in groupby(terms_of(edition).values(), lambda term: term.section)}
    return _page("glossary", edition, sections=sections)


@blueprint.get("/keywords/<name>")
def keyword(name: str) -> str:
    edition, key, first = edition_asked(), slug(name[:MAX_NAME]), text_asked("faction")
    index = reference_index.index(catalogue(), edition)
    if key not in index.keywords:
        hint = did_you_mean(key, (each.name for each in index.keywords.values()))
        abort(404, f"No unit has the keyword “{shortened(name)}” in {edition}th edition.{hint}")
    found, factions = index.keywords[key], catalogue().factions
    members: dict[Faction, list[tuple[Listing, str]]] = {}
    for listing, where in sorted((*((each, "") for each in found.units), *found.gained), key=lambda m: m[0].name):
        members.setdefault(factions[listing.faction], []).append((listing, where))
    return _page(
        "keyword",
        edition,
        key=key,
        keyword=found,
        first=first,
        term=terms_of(edition).get(key),
        members=sorted(members.items(), key=lambda pair: (pair[0].id != first, pair[0].name)),
    )
