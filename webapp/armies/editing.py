"""Applies the forms of the review and unit screens to an army. Each edit returns a new `Army`.

Wargear counts that the player leaves alone follow a new size. Points follow the size, datasheet and enhancements,
unless the player types their own. An enhancement that replaces one that was not found is already paid for.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from pydantic import ValidationError
from rapidfuzz import fuzz, utils

from webapp.armies.army import (
    MAX_ARMY_NAME,
    MAX_COUNT,
    MAX_MODELS,
    MAX_POINTS,
    MAX_UNITS,
    Army,
    ArmyUnit,
    codex_of,
    nearest_legal_size,
    sheet_of,
    wargear_of,
)
from webapp.armies.checks import total_differs
from webapp.armies.list_parser.lookup import detachments_in
from webapp.armies.list_parser.wargear import enhancement_finder, wargear_matcher
from webapp.armies.points import copy_number, points_after_edit, price
from webapp.armies.wargear_edits import wargear_at_size, wargear_with
from webapp.catalogue.catalogue import Catalogue, NotFound
from webapp.matchup.errors import BadInput, first_mistake, shortened
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.own import OWN

Form = Mapping[str, str]
REMOVE = "-"


def _updated(army: Army, **fields: Any) -> Army:
    """A validated copy with those fields. Raises BadInput."""
    units = [dict(unit) for unit in fields.pop("units", army.units)]
    if len(units) > MAX_UNITS:
        raise BadInput(("units",), f"An army is limited to {MAX_UNITS} units.")
    try:
        edited = Army.model_validate({**dict(army), **fields, "units": units})
    except ValidationError as error:
        raise first_mistake(error) from None
    if total_differs(edited) and not total_differs(army):
        # The list added up, so the difference is the player's own doing.
        return edited.model_copy(update={"stated_points": None})
    return edited


def _integer(form: Form, field: str, what: str, low: int, high: int) -> int | None:
    text = form.get(field, "").strip()
    if text and not (text.isascii() and text.isdigit() and len(text) < 9 and low <= int(text) <= high):
        raise BadInput((field,), f"{what} must be a whole number from {low} to {high:,}, not “{shortened(text)}”.")
    return int(text) if text else None


def _one_of(field: str, value: str, known: Collection[str]) -> str:
    if value not in known:
        raise BadInput((field,), f"“{shortened(value)}” is not one of the choices.")
    return value


def _datasheet(catalogue: Catalogue, army: Army, unit_id: str) -> Datasheet:
    if not unit_id.startswith(OWN):
        _one_of("unit", unit_id, catalogue.units(army.edition).by_id)
    try:
        return catalogue.datasheet(unit_id, army.edition)
    except NotFound as error:
        raise BadInput(("unit",), str(error)) from None


def _army_name(text: str) -> str:
    name = " ".join("".join(letter if letter >= " " else " " for letter in text).split())
    if len(name) > MAX_ARMY_NAME:
        raise BadInput(("name",), f"An army’s name is limited to {MAX_ARMY_NAME} characters.")
    return name


def _faction(catalogue: Catalogue, name: str) -> str:
    try:
        return catalogue.faction(shortened(name)).id
    except NotFound as error:
        raise BadInput(("faction",), str(error)) from None


def _enhancement_ids(catalogue: Catalogue, army: Army) -> set[str]:
    return {rule.id for rule in codex_of(catalogue, army).enhancements}


def empty_army(catalogue: Catalogue, faction: str, edition: int) -> Army:
    return _updated(Army(), faction=_faction(catalogue, faction), edition=edition)


def with_unit_added(catalogue: Catalogue, army: Army, choice: str) -> Army:
    """`choice` is a datasheet's id, with its size after a space unless it is the smallest."""
    unit_id, _, models = choice.partition(" ")
    sheet = _datasheet(catalogue, army, unit_id)
    size = _integer({"size": models}, "size", "The number of models", 1, MAX_MODELS) or sheet.sizes[0]
    points = sheet.cost(size, 1 + sum(unit.unit == sheet.id for unit in army.units))
    unit = ArmyUnit.model_construct(name=sheet.title, unit=sheet.id, size=size, points=points)
    return _updated(army, units=(*army.units, unit), faction=army.faction or sheet.faction)


def without_units(catalogue: Catalogue, army: Army, places: Collection[int]) -> Army:
    """Leaders keep their bodyguards, and a copy that moves up to a cheaper price gets it."""
    kept = [place for place in range(len(army.units)) if place not in places]
    moved: dict[int | None, int] = {old: new for new, old in enumerate(kept)}
    codex, units = codex_of(catalogue, army), [army.units[place] for place in kept]
    for place, unit in enumerate(units):
        points = unit.points
        sheet = sheet_of(catalogue, army, unit)
        if sheet and points and points == price(codex, sheet, unit, copy_number(army.units, kept[place])):
            points = price(codex, sheet, unit, copy_number(units, place))
        units[place] = unit.model_copy(update={"joins": moved.get(unit.joins), "points": points})
    return _updated(army, units=units)


def _with_datasheet(catalogue: Catalogue, army: Army, unit: ArmyUnit, sheet: Datasheet) -> ArmyUnit:
    """The same entry on another datasheet, with its wargear looked up there by name."""
    old = sheet_of(catalogue, army, unit)
    matcher = wargear_matcher(catalogue, army.edition, sheet, codex_of(catalogue, army), army.detachments)
    blank = unit.model_copy(update={"wargear": None})
    # Default wargear belongs to the old datasheet, and gives way to the new one's.
    chosen = {} if old and wargear_of(unit, old) == wargear_of(blank, old) else unit.wargear or {}
    for item, count in chosen.items():
        matcher.take_one(old.wargear_names.get(item, item) if old else item, count)
    for name, count in unit.unknown_wargear.items():
        matcher.take(name, count)
    matcher.close()
    # A size of 1 on an unknown unit only means that the list gave none.
    size = nearest_legal_size(unit, sheet) if old or unit.size == 1 else unit.size
    fields = {
        "name": sheet.title if old and unit.name == old.title else unit.name,
        "unit": sheet.id,
        "size": size,
        "unknown_wargear": dict(matcher.unknown),
        "options": tuple(matcher.options[:1]),
        "remarks": tuple(matcher.remarks),
    }
    blank, found = blank.model_copy(update=fields), dict(matcher.wargear)
    if not found:
        return blank
    if chosen:
        found = wargear_at_size(unit.model_copy(update={"wargear": found}), sheet, size)
    elif old or unit.points is None or matcher.wargear.total() < size:
        # These are choices on top of the default, as in notes. An exported list would count every weapon.
        found = wargear_with(blank, sheet, found)
    return blank.model_copy(update={"wargear": found})


def _repriced(catalogue: Catalogue, army: Army, place: int, old: ArmyUnit, unit: ArmyUnit) -> ArmyUnit:
    """`unit` is about to replace `old`, at `place`. A list without points stays without them."""
    sheet = sheet_of(catalogue, army, unit)
    unchanged = (old.unit, old.size, old.enhancements) == (unit.unit, unit.size, unit.enhancements)
    only_identified = old.points is not None and sheet_of(catalogue, army, old) is None
    if sheet is None or unchanged or only_identified or not army.points:
        return unit
    copy = copy_number((*army.units[:place], unit), place)
    return unit.model_copy(update={"points": points_after_edit(codex_of(catalogue, army), sheet, old, unit, copy)})


def _with_unit_fixes(catalogue: Catalogue, army: Army, place: int, form: Form, offered: set[str]) -> ArmyUnit:
    """One unit, with the fixes chosen for it on the review screen. `offered` are the valid enhancement ids."""
    unit = army.units[place]
    sheet = sheet_of(catalogue, army, unit)
    added: Counter[str] = Counter()
    unknown = dict(unit.unknown_wargear)
    for number, name in enumerate(unit.unknown_wargear):
        if choice := form.get(field := f"wargear-{place}-{number}"):
            count = unknown.pop(name)
            if choice != REMOVE:
                added[_one_of(field, choice, sheet.wargear_names if sheet else ())] += count
    enhancements, missing = list(unit.enhancements), []
    for number, name in enumerate(unit.unknown_enhancements):
        if not (choice := form.get(field := f"enhancement-{place}-{number}")):
            missing.append(name)
        elif choice != REMOVE:
            enhancements.append(_one_of(field, choice, offered))
    # The list's points already pay for an enhancement that was not found, so they stay.
    fields: dict[str, object] = {
        "wargear": wargear_with(unit, sheet, added) if sheet and added else unit.wargear,
        "unknown_wargear": unknown,
        "enhancements": tuple(dict.fromkeys(enhancements)),
        "unknown_enhancements": tuple(missing),
    }
    if (field := f"joins-{place}") in form:
        fields["joins"] = _integer(form, field, "The squad", 0, len(army.units) - 1)
    unit = unit.model_copy(update=fields)
    choice = form.get(f"unit-{place}", "")
    if choice in ("", REMOVE, unit.unit):
        return unit
    unit = _with_datasheet(catalogue, army, unit, _datasheet(catalogue, army, choice))
    return _repriced(catalogue, army, place, army.units[place], unit)


def _with_detachments(catalogue: Catalogue, army: Army, form: Form, selected: Sequence[str]) -> Army:
    """A newly selected detachment takes the place of the unknown one whose name is most like it."""
    codex = codex_of(catalogue, army)
    fixes = [form.get(f"detachment-{number}", "") for number in range(len(army.unknown_detachments))]
    known = {*codex.detachments, *army.detachments}
    wanted = [each for each in (*(selected or army.detachments), *fixes) if each not in ("", REMOVE)]
    detachments = list(dict.fromkeys(_one_of("detachment", each, known) for each in wanted))
    unknown = [name for name, fix in zip(army.unknown_detachments, fixes, strict=True) if not fix]
    for each in detachments:
        if unknown and each not in (*army.detachments, *fixes):
            likeness = [fuzz.ratio(name, each, processor=utils.default_process) for name in unknown]
            del unknown[likeness.index(max(likeness))]
    return _updated(army, detachments=detachments, unknown_detachments=unknown)


def _with_rules_looked_up(catalogue: Catalogue, army: Army, before: Army) -> Army:
    """Finds the detachments and enhancements again by name, after a change of faction or edition."""
    old, codex = codex_of(catalogue, before), codex_of(catalogue, army)
    names = [old.detachments[each].name if each in old.detachments else each for each in army.detachments]
    found = [detachments_in(name, codex) for name in (*names, *army.unknown_detachments)]
    detachments = tuple(dict.fromkeys(each for known, _ in found for each in known))
    units, find = [], enhancement_finder(codex, detachments)
    for unit in army.units:
        names = [next((pick.rule.name for pick in old.named(each)), each) for each in unit.enhancements]
        rules = {name: find(name) for name in (*names, *unit.unknown_enhancements)}
        known, missing = [rule.id for rule in rules.values() if rule], [name for name in rules if not rules[name]]
        units.append(unit.model_copy(update={"enhancements": known, "unknown_enhancements": missing}))
    unknown = [name for _, rest in found for name in rest]
    return _updated(army, detachments=detachments, unknown_detachments=unknown, units=units)


def with_review_applied(
    catalogue: Catalogue, army: Army, form: Form, detachments: Sequence[str], added: Sequence[str]
) -> Army:
    """Applies every fix chosen on the review screen. Raises BadInput."""
    enhancements = _enhancement_ids(catalogue, army)
    edited = _updated(
        _with_detachments(catalogue, army, form, detachments),
        name=_army_name(form.get("name", army.name)),
        lines_left_out=0,
        units=[_with_unit_fixes(catalogue, army, place, form, enhancements) for place in range(len(army.units))],
        faction=_faction(catalogue, form["faction"]) if form.get("faction") else army.faction,
        edition=_integer(form, "edition", "The edition", 10, 11) or army.edition,
    )
    if (edited.faction, edited.edition) != (army.faction, army.edition):
        edited = _with_rules_looked_up(catalogue, edited, army)
    removed = [place for place in range(len(army.units)) if form.get(f"unit-{place}") == REMOVE]
    edited = without_units(catalogue, edited, removed)
    for choice in filter(None, added):
        edited = with_unit_added(catalogue, edited, choice)
    return edited


def _wargear_entered(unit: ArmyUnit, sheet: Datasheet, size: int, form: Form) -> dict[str, int] | None:
    """Counts that the player changed are taken as they are. The rest follow the new size."""
    shown = wargear_at_size(
        unit, sheet, _integer(form, "counts-for", "The number of models", 1, MAX_MODELS) or unit.size
    )
    following = wargear_at_size(unit, sheet, size)
    counts = dict(following)
    for item, name in sheet.wargear_names.items():
        field = f"count-{item}"
        if field in form and (typed := _integer(form, field, name, 0, MAX_COUNT) or 0) != shown.get(item, 0):
            counts[item] = typed
    counts = {item: count for item, count in counts.items() if count and item in sheet.wargear_names}
    if following and sheet.weapons and not counts:
        raise BadInput(("wargear",), f"{sheet.title} needs at least one piece of wargear.")
    return counts if unit.wargear or counts != following else None


def with_unit_edited(catalogue: Catalogue, army: Army, place: int, form: Form, enhancements: Sequence[str]) -> Army:
    """Applies the unit screen. Wargear and points follow the other changes unless they were changed too."""
    old = army.units[place]
    size, sheet = (
        _integer(form, "size", "The number of models", 1, MAX_MODELS) or old.size,
        sheet_of(catalogue, army, old),
    )
    known = {*_enhancement_ids(catalogue, army), *old.enhancements}
    fields = {
        "size": size,
        "wargear": _wargear_entered(old, sheet, size, form) if sheet else old.wargear,
        "points": _integer(form, "points", "The points", 0, MAX_POINTS) if "points" in form else old.points,
        "warlord": "warlord" in form,
        "enhancements": tuple(dict.fromkeys(_one_of("enhancement", each, known) for each in enhancements if each)),
        "remarks": (),
    }
    unit = old.model_copy(update=fields)
    if old.unknown_enhancements and len(unit.enhancements) > len(old.enhancements):
        # It stands for the one that was not found, which the list's points already pay for.
        unit = unit.model_copy(update={"unknown_enhancements": old.unknown_enhancements[1:]})
        old = old.model_copy(update={"enhancements": unit.enhancements})
    if form.get("unit") not in (None, "", unit.unit):
        unit = _with_datasheet(catalogue, army, unit, _datasheet(catalogue, army, form["unit"]))
    if unit.points == old.points:
        unit = _repriced(catalogue, army, place, old, unit)
    others = [each.model_copy(update={"warlord": each.warlord and not unit.warlord}) for each in army.units]
    return _updated(army, units=[*others[:place], unit, *others[place + 1 :]])
