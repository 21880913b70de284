"""A page for each datasheet."""

from flask import Blueprint, abort, redirect, url_for
from flask.typing import ResponseReturnValue

from webapp.catalogue import usable_rules
from webapp.catalogue.catalogue import NotFound
from webapp.catalogue.glossary import term_for
from webapp.catalogue.reference_index import printed_keywords
from webapp.matchup.calculator import Calculator
from webapp.matchup.editing import with_unit
from webapp.matchup.errors import BadInput, shortened
from webapp.matchup.field_types import MAX_NAME
from webapp.matchup.model import SIDES, Matchup
from webapp.matchup.opening import opening
from webapp.rules.book import PHASES
from webapp.rules.codex import Codex, Faction
from webapp.rules.resolve.selection import printed_rules
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.own import OWN
from webapp.views import datasheet_words
from webapp.views.context import catalogue, edition_asked, matchup_url, text_asked
from webapp.views.link_previews import datasheet_card, render_with_card

blueprint = Blueprint("datasheets", __name__)

GAME_PHASES = tuple(phase for phase in PHASES if phase != "any")


@blueprint.app_template_global()
def edition_url(endpoint: str, edition: int, **values: str | None) -> str:
    """11th edition is the default, and empty values are left out."""
    given = {name: value for name, value in values.items() if value}
    return url_for(endpoint, **given, edition=None if edition == 11 else edition)  # type: ignore[arg-type]


@blueprint.app_template_global()
def unit_url(unit_id: str, edition: int, **values: str | None) -> str:
    faction, _, name = unit_id.partition("/")
    return edition_url("datasheets.page", edition, faction=faction, name=name, **values)


def phase_asked() -> str:
    phase = text_asked("phase")
    if phase and phase not in GAME_PHASES:
        raise BadInput(("phase",), f"The phase is one of {', '.join(GAME_PHASES)}, not “{shortened(phase)}”.")
    return phase


def _armies(sheet: Datasheet) -> list[Faction]:
    """Its own faction, and then the chapters that can field it."""
    factions = catalogue().factions
    return [factions[sheet.faction], *(each for each in factions.values() if each.parent == sheet.faction)]


def _is_offered(unit_id: str, edition: int) -> bool:
    listing = catalogue().units(edition).by_id.get(unit_id)
    return bool(listing and listing.offered)


def _army_asked(sheet: Datasheet) -> Faction:
    wanted = text_asked("army") or sheet.faction
    for army in _armies(sheet):
        if army.id == wanted:
            return army
    raise BadInput(("army",), f"{sheet.title} is not a unit of “{shortened(wanted)}”.")


def _matchup_urls(sheet: Datasheet, codex: Codex, detachment: str, edition: int) -> dict[str, str]:
    """The address of a matchup with the unit on each side, in the army and detachment that are chosen."""
    calculator = Calculator(catalogue())
    blank = calculator.prepare(Matchup.model_validate({"edition": edition}))
    army = codex.faction.id if codex.faction and codex.faction.id != sheet.faction else None
    chosen = (detachment,) if detachment in codex.detachments else ()
    matchups = (with_unit(blank, side, sheet).with_side(side, faction=army, detachments=chosen) for side in SIDES)
    return {side: matchup_url(opening(calculator, matchup)) for side, matchup in zip(SIDES, matchups, strict=True)}


@blueprint.get("/units/<faction>/<name>")
def page(faction: str, name: str) -> ResponseReturnValue:
    edition, unit_id, phase, detachment = edition_asked(), f"{faction}/{name}", phase_asked(), text_asked("detachment")
    units = catalogue().units(edition)
    own = unit_id.startswith(OWN)
    if unit_id not in units.by_id:
        try:
            found = catalogue().find_datasheet(unit_id[:MAX_NAME], None, edition)
        except NotFound as error:
            abort(404, str(error))
        if not own:
            return redirect(unit_url(found.id, edition))
    sheet = catalogue().datasheet(unit_id, edition)
    codex = catalogue().codex(_army_asked(sheet).id, edition)
    choices = usable_rules.groups_of(codex)
    notice = ""
    if detachment and all(group.id != detachment for group in choices):
        notice, detachment = f"This army has no detachment “{shortened(detachment)}” in {edition}th edition.", ""
    return render_with_card(
        "reference/unit.html",
        datasheet_card(sheet),
        words=datasheet_words,
        term_for=term_for,
        edition=edition,
        editions=[each for each in (11, 10) if own or each == edition or _is_offered(unit_id, each)],
        sheet=sheet,
        keywords=printed_keywords(sheet),
        abilities=usable_rules.abilities(sheet, codex),
        army_rules=usable_rules.printed_army_rules(sheet, codex, edition),
        damaged=next((rule for rule in printed_rules(sheet) if rule.name == "Damaged"), None),
        leads=[units.by_id[each] for each in sheet.leads if _is_offered(each, edition)],
        successors=[units.by_id[each] for each in sheet.successors],
        leaders=catalogue().leaders(unit_id, edition),
        armies=_armies(sheet),
        codex=codex,
        choices=choices,
        detachment=detachment,
        phase=phase,
        phases=GAME_PHASES,
        notice=notice,
        groups=list(usable_rules.filtered(sheet, codex, edition, detachment, phase)),
        starts=_matchup_urls(sheet, codex, detachment, edition),
    )
