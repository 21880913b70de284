"""Applies the forms of the review and unit screens to an army. Each edit returns a new `Army`."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from webapp.armies.army import (
    MAX_COUNT,
    MAX_MODELS,
    MAX_POINTS,
    MAX_UNITS,
    Army,
    ArmyUnit,
    codex_of,
    nearest_legal_size,
    sheet_of,
)
from webapp.armies.list_parser.lookup import detachments_in
from webapp.armies.list_parser.wargear import enhancement_finder, wargear_matcher
from webapp.catalogue.catalogue import Catalogue, NotFound
from webapp.matchup.errors import BadInput, first_mistake, shortened
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.loadout import default_models, wargear_counts

Form = Mapping[str, str]
REMOVE = "-"


def _updated(army: Army, **fields: Any) -> Army:
    """A validated copy with those fields. Raises BadInput."""
    units = [dict(unit) for unit in fields.pop("units", army.units)]
    if len(units) > MAX_UNITS:
        raise BadInput(("units",), f"An army is limited to {MAX_UNITS} units.")
    try:
        return Army.model_validate({**dict(army), **fields, "units": units})
    except ValidationError as error:
        raise first_mistake(error) from None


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
    _one_of("unit", unit_id, catalogue.units(army.edition).by_id)
    return catalogue.datasheet(unit_id, army.edition)


def _faction(catalogue: Catalogue, name: str) -> str:
    try:
        return catalogue.faction(shortened(name)).id
    except NotFound as error:
        raise BadInput(("faction",), str(error)) from None


def _enhancement_ids(catalogue: Catalogue, army: Army) -> set[str]:
    return {rule.id for rule in codex_of(catalogue, army).enhancements}


def wargear_of(unit: ArmyUnit, sheet: Datasheet) -> dict[str, int]:
    """The wargear that the list names, or else the datasheet's default for the unit's size."""
    return unit.wargear or dict(wargear_counts(default_models(sheet, nearest_legal_size(unit, sheet))[-unit.size :]))


def empty_army(catalogue: Catalogue, faction: str, edition: int) -> Army:
    return _updated(Army(), faction=_faction(catalogue, faction), edition=edition)


def with_unit_added(catalogue: Catalogue, army: Army, choice: str) -> Army:
    """`choice` is a datasheet's id, with its size after a space unless it is the smallest."""
    unit_id, _, models = choice.partition(" ")
    sheet = _datasheet(catalogue, army, unit_id)
    size = _integer({"size": models}, "size", "The number of models", 1, MAX_MODELS) or sheet.sizes[0]
    unit = ArmyUnit(name=sheet.name, unit=sheet.id, size=size, points=sheet.cost(size))
    return _updated(army, units=(*army.units, unit), faction=army.faction or sheet.faction)


def without_units(army: Army, places: Collection[int]) -> Army:
    kept = [place for place in range(len(army.units)) if place not in places]
    moved: dict[int | None, int] = {old: new for new, old in enumerate(kept)}
    units = (army.units[place] for place in kept)
    return _updated(army, units=[unit.model_copy(update={"joins": moved.get(unit.joins)}) for unit in units])


def _with_datasheet(catalogue: Catalogue, army: Army, unit: ArmyUnit, sheet: Datasheet) -> ArmyUnit:
    """The same entry with its wargear looked up on another datasheet."""
    old = sheet_of(catalogue, army, unit)
    kit = wargear_matcher(catalogue, army.edition, sheet, codex_of(catalogue, army), army.detachments)
    for item, count in (unit.wargear or {}).items():
        kit.take_one(old.wargear_names.get(item, item) if old else item, count)
    for name, count in unit.unknown_wargear.items():
        kit.take(name, count)
    kit.close()
    unsized = unit.size == 1 and old is None and 1 not in sheet.sizes
    found = {
        "unit": sheet.id,
        "size": sheet.sizes[0] if unsized else unit.size,
        "wargear": dict(kit.wargear) or None,
        "unknown_wargear": dict(kit.unknown),
        "options": tuple(kit.options[:1]),
        "remarks": tuple(kit.remarks),
    }
    return unit.model_copy(update=found)


def _with_unit_fixes(catalogue: Catalogue, army: Army, place: int, form: Form, offered: set[str]) -> ArmyUnit:
    """One unit, with the fixes chosen for it on the review screen. `offered` are the valid enhancement ids."""
    unit = army.units[place]
    sheet = sheet_of(catalogue, army, unit)
    wargear, unknown = Counter(unit.wargear or {}), dict(unit.unknown_wargear)
    for number, name in enumerate(unit.unknown_wargear):
        if choice := form.get(field := f"wargear-{place}-{number}"):
            count = unknown.pop(name)
            if choice != REMOVE:
                wargear[_one_of(field, choice, sheet.wargear_names if sheet else ())] += count
    enhancements, missing = list(unit.enhancements), []
    for number, name in enumerate(unit.unknown_enhancements):
        if not (choice := form.get(field := f"enhancement-{place}-{number}")):
            missing.append(name)
        elif choice != REMOVE:
            enhancements.append(_one_of(field, choice, offered))
    fields: dict[str, object] = {
        "wargear": dict(wargear) or None,
        "unknown_wargear": unknown,
        "enhancements": tuple(dict.fromkeys(enhancements)),
        "unknown_enhancements": tuple(missing),
    }
    if (field := f"joins-{place}") in form:
        fields["joins"] = _integer(form, field, "The squad", 0, len(army.units) - 1)
    unit = unit.model_copy(update=fields)
    choice = form.get(f"unit-{place}", "")
    if choice not in ("", REMOVE, unit.unit):
        return _with_datasheet(catalogue, army, unit, _datasheet(catalogue, army, choice))
    return unit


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
    known = {*codex_of(catalogue, army).detachments, *army.detachments}
    fixes = [form.get(f"detachment-{number}", "") for number in range(len(army.unknown_detachments))]
    wanted, enhancements = [*(detachments or army.detachments), *fixes], _enhancement_ids(catalogue, army)
    edited = _updated(
        army,
        detachments=list(dict.fromkeys(_one_of("detachment", d, known) for d in wanted if d not in ("", REMOVE))),
        unknown_detachments=[name for name, fix in zip(army.unknown_detachments, fixes, strict=True) if not fix],
        units=[_with_unit_fixes(catalogue, army, place, form, enhancements) for place in range(len(army.units))],
        faction=_faction(catalogue, form["faction"]) if form.get("faction") else army.faction,
        edition=_integer(form, "edition", "The edition", 10, 11) or army.edition,
    )
    if (edited.faction, edited.edition) != (army.faction, army.edition):
        edited = _with_rules_looked_up(catalogue, edited, army)
    edited = without_units(edited, [place for place in range(len(army.units)) if form.get(f"unit-{place}") == REMOVE])
    for choice in filter(None, added):
        edited = with_unit_added(catalogue, edited, choice)
    return edited


def with_unit_edited(catalogue: Catalogue, army: Army, place: int, form: Form, enhancements: Sequence[str]) -> Army:
    """Applies the unit screen. Default wargear and points follow a new size unless they were changed too."""
    unit = army.units[place]
    size = _integer(form, "size", "The number of models", 1, MAX_MODELS) or unit.size
    known = {*_enhancement_ids(catalogue, army), *unit.enhancements}
    fields: dict[str, object] = {
        "size": size,
        "points": _integer(form, "points", "The points", 0, MAX_POINTS),
        "warlord": "warlord" in form,
        "enhancements": tuple(dict.fromkeys(_one_of("enhancement", each, known) for each in enhancements if each)),
        "remarks": (),
    }
    if sheet := sheet_of(catalogue, army, unit):
        names = sheet.wargear_names.items()
        counts = {item: n for item, name in names if (n := _integer(form, f"count-{item}", name, 0, MAX_COUNT))}
        if sheet.weapons and not counts:
            raise BadInput(("wargear",), f"{sheet.name} needs at least one piece of wargear.")
        if counts != wargear_of(unit, sheet):
            fields["wargear"] = counts or None
        if fields["points"] == unit.points == sheet.cost(unit.size):
            fields["points"] = sheet.cost(size)
    unit = unit.model_copy(update=fields)
    if form.get("unit") not in (None, "", unit.unit):
        unit = _with_datasheet(catalogue, army, unit, _datasheet(catalogue, army, form["unit"]))
    others = [each.model_copy(update={"warlord": each.warlord and not unit.warlord}) for each in army.units]
    return _updated(army, units=[*others[:place], unit, *others[place + 1 :]])
