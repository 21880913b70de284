"""Whether a squad's wargear is within its datasheet's options, and changes that keep it so."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

from webapp.rules.names import slug
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.loadout import Model, default_models, equip, in_dying_order, takers, wargear_counts
from webapp.rules.units.option_search import can_carry


def is_legal(sheet: Datasheet, size: int, wargear: Mapping[str, int], left: int | None = None) -> bool:
    """Too little is legal: lists leave out plain weapons, and players those that do not fire."""
    if not sheet.checked_wargear or size not in sheet.sizes:
        return True
    return not _mixes(sheet, wargear) and can_carry(sheet, size, left or size, wargear)


def _mixes(sheet: Datasheet, wargear: Mapping[str, int]) -> bool:
    """Whether only some models have made a swap that all must make together."""
    for option in (option for option in sheet.options if option.together):
        others = [kind.wargear for kind in sheet.models if kind not in takers(sheet, option)]
        others += [choice for other in sheet.options if other is not option for choice in other.choices]
        elsewhere = {slug(name) for names in others for name in names}
        kits = [set(map(slug, names)) for names in (option.replaces, *option.choices)]
        starting = {slug(name) for kind in sheet.models for name in kind.wargear} - kits[0]
        telling = (kit.difference(elsewhere, starting, *(each for each in kits if each is not kit)) for kit in kits)
        if sum(any(map(wargear.get, kit)) for kit in telling) > 1:
            return True
    return False


def wargear_problems(sheet: Datasheet, size: int, wargear: Mapping[str, int], left: int | None = None) -> list[str]:
    """Empty if the options allow these counts, by wargear id, or are not known. `left` models carry them."""
    counts = tuple((item, wargear[item]) for item in sheet.wargear_names if wargear.get(item))
    return list(_problems(sheet, size, left or size, counts)) if counts else []


@lru_cache(maxsize=256)
def _problems(sheet: Datasheet, size: int, left: int, counts: tuple[tuple[str, int], ...]) -> tuple[str, ...]:
    def too_much(wargear: Mapping[str, int]) -> bool:
        return not is_legal(sheet, size, wargear, left)

    rest = dict(counts)
    if not too_much(rest):
        return ()
    who = f"{left} models left of {size}" if 1 < left < size else f"a unit of {size}" if left > 1 else "one model"
    problems = []
    for item, count in counts:
        if too_much({item: count}):
            most = bisect_left(range(1, count), True, key=lambda fewer: too_much({item: fewer}))
            allowed = f"at most {most}" if most else "none"
            problems.append(f"{count} × {sheet.wargear_names[item]} is too many: {who} can have {allowed}.")
            del rest[item]
    if too_much(rest):
        for item in list(rest):
            if too_much(others := {each: count for each, count in rest.items() if each != item}):
                rest = others
        *first, last = (f"{count} × {sheet.wargear_names[item]}" for item, count in rest.items())
        problems.append(f"{who.capitalize()} cannot have {', '.join(first)} as well as {last}.")
    return tuple(problems)


def resized(sheet: Datasheet, wargear: Mapping[str, int], old_size: int, new_size: int) -> dict[str, int]:
    """Keeps every choice that the new size allows. Both sizes must be the datasheet's."""
    if old_size == new_size:
        return dict(wargear)
    old = equip(sheet, default_models(sheet, old_size), wargear)
    return dict(wargear_counts(refilled(sheet, old, new_size, is_legal(sheet, old_size, wargear))))


def refilled(sheet: Datasheet, models: list[Model], size: int, legally: bool = True) -> list[Model]:
    """A unit of `size` with as many of `models` as fit. Further models copy what most of their type carry."""
    unit = default_models(sheet, size)
    for kind in sheet.models:
        places = [place for place, model in enumerate(unit) if model.kind is kind]
        kept = [model for model in reversed(models) if model.kind is kind]
        usual = [model for model, count in Counter(kept).items() if 2 * count > len(kept)]
        for model in (*kept, *usual * len(places)):
            if places:
                tried = [model if place == places[-1] else each for place, each in enumerate(unit)]
                if tried == unit or not legally or can_carry(sheet, size, size, wargear_counts(tried)):
                    unit = tried
                    places.pop()
    return in_dying_order(sheet, unit)
