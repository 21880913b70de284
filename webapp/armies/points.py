"""What an army's units cost by their datasheets, and how their listed points follow an edit."""

from collections.abc import Sequence
from math import log

from webapp.armies.army import MAX_POINTS, ArmyUnit
from webapp.rules.codex import Codex
from webapp.rules.units.datasheet import Datasheet


def copy_number(units: Sequence[ArmyUnit], place: int) -> int:
    """1 for an army's first unit of a datasheet, and so on. Later copies can cost more."""
    return 1 + sum(unit.unit == units[place].unit for unit in units[:place])


def enhancement_points(codex: Codex, unit: ArmyUnit) -> int:
    return sum(pick.rule.entry.points for rule in unit.enhancements for pick in codex.named(rule)[:1])


def price(codex: Codex, sheet: Datasheet, unit: ArmyUnit, copy: int) -> int | None:
    """The datasheet's points for the unit's size, plus its enhancements. None if that size has no price."""
    cost = sheet.cost(unit.size, copy)
    return None if cost is None else min(MAX_POINTS, cost + enhancement_points(codex, unit))


def distance(listed: int, expected: int) -> float:
    """How far apart two prices are as a ratio, so that half and double are equally far."""
    return abs(log(max(1, listed) / max(1, expected)))


def points_after_edit(codex: Codex, sheet: Datasheet, old: ArmyUnit, new: ArmyUnit, copy: int) -> int | None:
    """`sheet` is `new`'s. The list's own points stay as far as the edit allows: they may include paid wargear."""
    now = price(codex, sheet, new, copy)
    if new.unit != old.unit or old.points is None:
        return now
    if sheet.cost(old.size, copy) != sheet.cost(new.size, copy) and now is not None:
        before = price(codex, sheet, old, copy)
        size_was_misread = before is not None and distance(old.points, now) < distance(old.points, before) / 2
        if not size_was_misread:
            return now
    return max(0, min(MAX_POINTS, old.points + enhancement_points(codex, new) - enhancement_points(codex, old)))
