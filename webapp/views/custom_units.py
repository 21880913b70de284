"""Pasting and editing a player's own units. `datasheets.py` shows a saved one."""

from collections.abc import Sequence

from flask import Blueprint, abort, redirect, render_template, request
from flask.typing import ResponseReturnValue

from webapp.catalogue.catalogue import NotFound
from webapp.custom_units.datasheets import book_entry, copy_of, original_of
from webapp.custom_units.fields import TABLES, Fields, fields_from_form, fields_of, split_names
from webapp.custom_units.paste_sections import MAX_PASTE
from webapp.custom_units.pasting import UnreadablePaste, parse_paste
from webapp.custom_units.renaming import Renames, new_names
from webapp.custom_units.row_edits import EVERY_MODEL, ONE_MODEL, carried, note_shown_names, with_row_edits
from webapp.custom_units.store import load_unit, save_unit
from webapp.custom_units.validation import InvalidUnit, parse_rule_entry, validate_unit
from webapp.matchup.editing import with_unit
from webapp.matchup.errors import BadInput
from webapp.matchup.model import Matchup, Squad
from webapp.matchup.setup import Preparer
from webapp.rules.book import Rule
from webapp.rules.names import rule_slug, slug
from webapp.rules.units.datasheet import Datasheet
from webapp.views import datasheet_words
from webapp.views.context import catalogue, edition_asked, matchup_url, store, text_asked
from webapp.views.datasheets import unit_url

blueprint = Blueprint("custom_units", __name__)

MAX_ROWS = 150
"""In all of a form's tables, which is above what a unit may have."""

NEW_ROWS: Fields = {"models": {}, "weapons": {"carrier": EVERY_MODEL}, "abilities": {}, "points": {}}
_ROW_NAMES = {"models": "Model", "weapons": "Weapon", "abilities": "Ability", "points": "Price"}
LABELS = {
    "name": "Name", "faction": "Faction", "role": "Joins units as", "keywords": "Keywords",
    "faction_keywords": "Faction keywords", "core": "Core abilities", "army": "Army rules", "gear": "Other wargear",
    "models": "Models", "weapons": "Weapons", "abilities": "Abilities", "points": "Points",
    "damaged": "Damaged at or under", "damaged_lines": "While damaged", "fewest": "Fewest", "most": "Most",
    "move": "Move", "toughness": "Toughness", "save": "Save", "wounds": "Wounds", "leadership": "Leadership",
    "control": "OC", "invuln": "Invulnerable", "invuln_ranged": "Invuln., ranged", "invuln_melee": "Invuln., melee",
    "feel_no_pain": "Feel No Pain", "wargear": "Each carries", "profile": "Profile", "range": "Range",
    "attacks": "Attacks", "skill": "BS or WS", "strength": "Strength", "ap": "AP", "damage": "Damage",
    "lines": "Notation lines", "read": "Wording", "cost": "Points", "first": "From unit", "last": "To unit",
    "carrier": "Carried by",
}  # fmt: skip


def _field_label(fields: Fields, mistake: BadInput) -> str:
    """The field as the form calls it, as in “Weapon 2 (Claws), Damage”."""
    label = LABELS.get(str(mistake.path[-1]), str(mistake.path[-1]))
    if len(mistake.path) < 3:
        return label
    table, place = str(mistake.path[0]), int(mistake.path[1])
    name = fields[table][place].get("name", "")[:40]
    return f"{_ROW_NAMES[table]} {place + 1}{f' ({name})' if name else ''}, {label}"


def _ability_rules(fields: Fields, edition: int) -> list[Rule | None]:
    """For each ability's row, the rule that it has unless the player types notation lines."""
    copied = {rule.slug: rule for rule in original_of(catalogue(), fields.get("original", ""), edition)[1]}

    def meaning(row: dict[str, str]) -> Rule | None:
        name = row.get("name", "")
        if row.get("copied"):
            return copied.get(rule_slug(name))
        try:
            entry = parse_rule_entry(row["read"]) if row.get("read") else None
        except ValueError:
            return None
        entry = book_entry(catalogue(), name, row.get("book", ""), edition) or entry
        return Rule("", "", name, entry) if entry else None

    weapons, models = (
        new_names((row.get("original_name", ""), row.get("shown_name") or row.get("name", "")) for row in fields[table])
        for table in ("weapons", "models")
    )
    renames = Renames(weapons, models, frozenset(map(slug, split_names(fields.get("keywords", "")))))
    return [rule and renames.rule(rule) for rule in map(meaning, fields["abilities"])]


def _wargear_in_options(sheet: Datasheet | None) -> set[str]:
    return {slug(name) for option in sheet.options for choice in option.choices for name in choice} if sheet else set()


def _carriers(fields: Fields) -> list[tuple[str, str]]:
    """The choices of who carries a weapon that nobody has yet."""
    names = [row["name"] for row in fields["models"] if row.get("name")] if len(fields["models"]) > 1 else []
    return [("", "Nobody"), (EVERY_MODEL, "Every model"), *((ONE_MODEL + name, name) for name in names)]


def _render_editor(
    fields: Fields, mistakes: Sequence[BadInput] = (), checks: Sequence[str] = (), added: str = ""
) -> str:
    if sum(len(fields[table]) for table in TABLES) > MAX_ROWS:
        abort(422, f"A unit is limited to {MAX_ROWS} models, weapons, abilities and prices in all.")
    note_shown_names(fields)
    edition = 10 if fields.get("edition") == "10" else 11
    return render_template(
        "custom_units/editor.html",
        fields=fields,
        edition=edition,
        words=datasheet_words,
        labels=LABELS,
        factions=[(faction.id, faction.name) for faction in catalogue().factions.values()],
        meanings=_ability_rules(fields, edition),
        mistakes=[(each.field, _field_label(fields, each), each.message) for each in mistakes],
        faults={each.field: each.message for each in mistakes},
        carried=carried(fields),
        options=_wargear_in_options(original_of(catalogue(), fields.get("original", ""), edition)[0]),
        carriers=_carriers(fields),
        checks=checks,
        added=added,
    )


def _render_start(text: str = "", problem: str = "") -> str:
    return render_template(
        "custom_units/start.html", edition=edition_asked(), text=text, problem=problem, limit=MAX_PASTE
    )


@blueprint.app_template_global()
def leading_url(leader: Datasheet, unit_id: str, edition: int) -> str:
    """A matchup with an own character attached to that unit, since the page's list of leaders lacks own ones."""
    blank = Preparer(catalogue()).prepare(Matchup.model_validate({"edition": edition}))
    matchup = with_unit(blank, "attacker", catalogue().datasheet(unit_id, edition))
    return matchup_url(matchup.with_side("attacker", **{leader.role or "leader": Squad(unit=leader.id)}))


@blueprint.app_template_global()
def uncarried_weapons(sheet: Datasheet) -> list[str]:
    """Those that no model starts with and no wargear option offers."""
    ids = {slug(name) for model in sheet.models for name in model.wargear} | _wargear_in_options(sheet)
    return [weapon.name for weapon in sheet.weapons if weapon.id not in ids]


@blueprint.get("/own")
def start() -> str:
    return _render_start()


@blueprint.post("/own")
def paste() -> ResponseReturnValue:
    text = request.form.get("text", "")
    try:
        pasted = parse_paste(catalogue(), text, edition_asked())
    except UnreadablePaste as error:
        return _render_start(text, str(error)), 422
    try:
        validate_unit(catalogue(), pasted.fields)
    except InvalidUnit as mistakes:
        return _render_editor(pasted.fields, mistakes.errors, pasted.checks)
    return _render_editor(pasted.fields, checks=pasted.checks)


@blueprint.get("/own/edit")
def edit() -> str:
    edition, unit_id = edition_asked(), text_asked("copy")
    if not unit_id:
        blank: Fields = {
            "models": [{"fewest": "1", "most": "1"}],
            "weapons": [NEW_ROWS["weapons"]],
            "abilities": [],
            "points": [],
        }
        return _render_editor({**blank, "edition": str(edition)})
    try:
        sheet = catalogue().find_datasheet(unit_id, None, edition)
    except NotFound as error:
        abort(404, str(error))
    return _render_editor(fields_of(load_unit(store(), sheet.id) or copy_of(catalogue(), sheet, edition)))


@blueprint.post("/own/edit")
def save() -> ResponseReturnValue:
    fields = with_row_edits(fields_from_form(request.form))
    if (table := fields.get("add")) in TABLES:
        fields[table].append(NEW_ROWS[table])
        return _render_editor(fields, added=f"{table}.{len(fields[table]) - 1}")
    try:
        unit = validate_unit(catalogue(), fields)
    except InvalidUnit as mistakes:
        return _render_editor(fields, mistakes.errors), 422
    return redirect(unit_url(save_unit(store(), unit), unit.edition), 303)
