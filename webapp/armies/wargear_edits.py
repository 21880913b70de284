"""Changes to one unit's wargear that keep the rest of it."""

from collections import Counter
from collections.abc import Mapping

from webapp.armies.army import ArmyUnit, nearest_legal_size, wargear_of
from webapp.rules.names import slug
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.legality import resized, wargear_problems


def wargear_at_size(unit: ArmyUnit, sheet: Datasheet, size: int) -> dict[str, int]:
    """What the unit would carry with that many models."""
    wargear = wargear_of(unit, sheet)
    if size == unit.size:
        return wargear
    if not unit.wargear:
        return wargear_of(unit.model_copy(update={"size": size}), sheet)
    if size in sheet.sizes and unit.size in sheet.sizes:
        return resized(sheet, wargear, unit.size, size)
    return {item: max(1, round(count * size / unit.size)) for item, count in wargear.items()}


def _with_option_taken(sheet: Datasheet, wargear: Counter[str], item: str, count: int) -> list[Counter[str]]:
    """The wargear after `count` models take `item`, for each option that offers it, the plainest first."""
    ways = [
        (Counter(map(slug, choice)), Counter(map(slug, option.replaces)))
        for option in sheet.options
        for choice in option.choices
        if item in map(slug, choice) and item not in map(slug, option.replaces)
    ]
    results = []
    for gained, lost in sorted(ways, key=lambda way: way[0].total() + way[1].total()):
        models = -(-count // gained[item])
        gained, lost = (Counter({each: n * models for each, n in side.items()}) for side in (gained, lost))
        if lost <= wargear:
            results.append(wargear - lost + gained)
    return results


def wargear_with(unit: ArmyUnit, sheet: Datasheet, added: Mapping[str, int]) -> dict[str, int]:
    """The unit's wargear once it has these too.

    A list that counts its wargear has left room for them. On top of default wargear they replace what the datasheet's
    options say, or are there already. If the likelier of those is not legal and the other is, the other is used.
    """
    wargear, size = Counter(wargear_of(unit, sheet)), nearest_legal_size(unit, sheet)
    for item, count in added.items():
        extra = [wargear + Counter({item: count})]
        instead = [wargear] * (wargear[item] >= count) + _with_option_taken(sheet, wargear, item, count)
        ways = extra + instead if unit.wargear else instead + extra
        wargear = min(ways, key=lambda each: len(wargear_problems(sheet, size, each)))
    return dict(wargear)
