"""Holds an army against its datasheets and its own points, to catch a list that was misread without a sign."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import log
from typing import Literal

from webapp.armies.army import Army, ArmyUnit, can_join, codex_of, may_lead, sheet_of, size_note, wargear_of
from webapp.armies.points import copy_number, distance, price
from webapp.catalogue.catalogue import Catalogue
from webapp.matchup.model import ATTACHED
from webapp.rules.codex import Codex
from webapp.rules.names import slug
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.legality import wargear_problems
from webapp.rules.units.loadout import default_models

SAME_PRICE = log(1.2)
"""Prices change between seasons and wargear can cost extra, so points within 20% count as the same price."""
UNRELATED_PRICE = log(2)
"""Half or double the price, which even a new codex seldom brings."""

Kind = Literal["size", "unarmed", "wargear", "leader", "points", "total"]


@dataclass(frozen=True)
class FailedCheck:
    kind: Kind
    unit: int | None
    """An index into `Army.units`, or None for the whole army."""
    message: str


def _unarmed(sheet: Datasheet, unit: ArmyUnit) -> Iterator[str]:
    """Wargear that was not found might be any weapon, and is reported as not found already."""
    wargear, models = wargear_of(unit, sheet), default_models(sheet, unit.size)
    for name, kinds in (("weapon", (True, False)), ("melee weapon", (True,)), ("ranged weapon", (False,))):
        weapons = {weapon.id for weapon in sheet.weapons if any(each.melee in kinds for each in weapon.profiles)}
        may_go_without = any(
            weapons.intersection(map(slug, option.replaces)) and weapons.isdisjoint(map(slug, choice))
            for option in sheet.options
            for choice in option.choices
        )
        needed = sum(not weapons.isdisjoint(model.wargear) for model in models)
        short = needed - sum(wargear.get(item, 0) for item in weapons) - sum(unit.unknown_wargear.values())
        # The catalogue lacks some options that give up a gun, so a few models without one pass.
        if short > (0 if True in kinds else needed // 2) and not may_go_without:
            some = f"At least {short} of its {unit.size} models {'have' if short > 1 else 'has'}"
            yield f"{'It has' if short == unit.size else some} no {name}, unlike on the datasheet."
            return


def _points(codex: Codex, sheet: Datasheet, unit: ArmyUnit, copy: int) -> Iterator[str]:
    """Only a price that points to a misreading: most real lists differ a little from the catalogue's prices."""
    expected = price(codex, sheet, unit, copy)
    if not unit.points or not expected or unit.unknown_enhancements or distance(unit.points, expected) <= SAME_PRICE:
        return
    listed = unit.points
    said = f"The list gives it {listed:,} points, and Woundroll has {expected:,} for this unit."
    sizes = sorted({each.models for each in sheet.points})
    prices = {size: price(codex, sheet, unit.model_copy(update={"size": size}), copy) or 0 for size in sizes}
    nearest = min(sizes, key=lambda size: distance(listed, prices[size]))
    if distance(listed, prices[nearest]) <= SAME_PRICE:
        yield f"{said} That is nearer the price of {nearest}: check the number of models, unless its price has changed."
    elif distance(listed, expected) >= UNRELATED_PRICE:
        yield f"{said} Check its datasheet and size, unless its price has changed."


def _leader(army: Army, sheets: list[Datasheet | None], place: int) -> Iterator[str]:
    """Two Leaders on one unit pass, since many datasheets allow it."""
    joins, sheet = army.units[place].joins, sheets[place]
    if joins is None or sheet is None or (bodyguard := sheets[joins]) is None:
        return
    if not can_join(sheet):
        yield f"It cannot be attached to another unit, but the list has it join {bodyguard.title}."
    elif not may_lead(sheet, bodyguard) and bodyguard.offered:
        yield f"Its datasheet does not list {bodyguard.title} among the units that it can join."
    elif sum(unit.joins == joins for unit in army.units[:place]) >= len(ATTACHED):
        yield f"{bodyguard.title} has {len(ATTACHED)} characters attached already, which is the most that count."


def total_differs(army: Army) -> bool:
    """Where some units have no points, only too high a sum shows anything."""
    if army.stated_points is None:
        return False
    all_priced = all(unit.points is not None for unit in army.units)
    return army.points != army.stated_points if all_priced else army.points > army.stated_points


def failed_checks(catalogue: Catalogue, army: Army) -> list[FailedCheck]:
    codex, sheets = codex_of(catalogue, army), [sheet_of(catalogue, army, unit) for unit in army.units]
    failed = []
    if total_differs(army):
        cause = "missing" if army.points < (army.stated_points or 0) else "counted twice"
        said = f"The list gives a total of {army.stated_points:,} points, but its units add up to {army.points:,}."
        failed.append(FailedCheck("total", None, f"{said} A unit or an enhancement may be {cause}."))
    for place, (unit, sheet) in enumerate(zip(army.units, sheets, strict=True)):
        if sheet is None:
            continue
        if note := size_note(unit, sheet):
            failed.append(FailedCheck("size", place, note))
        else:
            too_many = wargear_problems(sheet, unit.size, wargear_of(unit, sheet))
            mispriced = _points(codex, sheet, unit, copy_number(army.units, place))
            failed += [FailedCheck("unarmed", place, message) for message in _unarmed(sheet, unit)]
            failed += [FailedCheck("wargear", place, message) for message in too_many]
            failed += [FailedCheck("points", place, message) for message in mispriced]
        failed += [FailedCheck("leader", place, message) for message in _leader(army, sheets, place)]
    return failed
