"""More or fewer of one piece of wargear, by the datasheet's options: a new weapon takes away the one it replaces."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from webapp.rules.names import slug
from webapp.rules.units.datasheet import Datasheet, WargearOption
from webapp.rules.units.legality import is_legal
from webapp.rules.units.loadout import Model, equip, takers, wargear_counts

MAX_SWAPS = 40
"""Bounds the refits tried for one step, and the steps to a new count. The rest is simply added or removed."""


class Swap(NamedTuple):
    option: WargearOption
    given_up: Counter[str]
    gained: Counter[str]


def _swaps_of(sheet: Datasheet, model: Model) -> list[Swap]:
    return [
        Swap(option, Counter(map(slug, option.replaces)), Counter(map(slug, choice)))
        for option in sheet.options
        if model.kind in takers(sheet, option)
        for choice in option.choices
    ]


def _made(held: Counter[str], swaps: list[Swap]) -> Iterator[Counter[str]]:
    return (held - swap.given_up + swap.gained for swap in swaps if swap.given_up <= held)


def _undone(held: Counter[str], usual: Counter[str], swaps: list[Swap]) -> Iterator[Counter[str]]:
    for _, given_up, gained in swaps:
        returned = given_up - gained
        if gained <= held and gained - given_up <= held - usual and all(held[i] < max(1, usual[i]) for i in returned):
            yield held - gained + given_up


def _refits(sheet: Datasheet, model: Model, adding: bool) -> Iterator[tuple[str, ...]]:
    """What the model could carry instead. To gain something, it may first need to make or undo another swap."""
    held, swaps = Counter(model.wargear), _swaps_of(sheet, model)
    found = list(_undone(held, Counter(map(slug, model.kind.wargear)), swaps))
    if adding:
        found += _made(held, swaps)
        found += [second for first in found for second in _made(first, swaps)]
        # Some squads get a special weapon by including another type of model.
        others = (kind for kind in sheet.models if not kind.champion and not kind.character and kind is not model.kind)
        found += [Counter(map(slug, kind.wargear)) for kind in others if not model.kind.champion]
    return iter(dict.fromkeys(tuple(sorted(each.elements())) for each in found))


def _refitted(sheet: Datasheet, models: Sequence[Model], place: int, wargear: tuple[str, ...]) -> list[Model]:
    """The squad with one model refitted, or all of them where the option is for all or none."""
    old, new = Counter(models[place].wargear), Counter(wargear)
    lost, gained = old - new, new - old
    swaps = (swap for swap in _swaps_of(sheet, models[place]) if swap.option.together)
    together = next((swap.option for swap in swaps if swap.gained - swap.given_up in (gained, lost)), None)
    kinds = takers(sheet, together) if together else []
    return [
        Model(model.kind, tuple(sorted((Counter(model.wargear) - lost + gained).elements())))
        if at == place or (model.kind in kinds and lost <= Counter(model.wargear))
        else model
        for at, model in enumerate(models)
    ]


def _step(sheet: Datasheet, size: int, models: list[Model], item: str, by: int) -> list[Model]:
    """The smallest legal refit that moves the count that way, or else the smallest."""
    found = []
    for model in dict.fromkeys(models):
        old = Counter(model.wargear)
        for wargear in _refits(sheet, model, by > 0):
            new = Counter(wargear)
            if (new[item] - old[item]) * by > 0:
                found.append(((old - new).total() + (new - old).total(), models.index(model), wargear))
    squads = [_refitted(sheet, models, place, wargear) for _, place, wargear in sorted(found)[:MAX_SWAPS]]

    def legal(wargear: Counter[str]) -> bool:
        return is_legal(sheet, size, wargear, len(models))

    counts = wargear_counts(models)
    replaced = (slug(name) for option in sheet.options for name in option.replaces)
    companions = bool(squads) and (wargear_counts(squads[0]) - counts).keys() != {item}
    known = sheet.checked_wargear.issuperset((item, *replaced))
    if by > 0 and known and legal(counts + Counter([item])) and not (companions and legal(wargear_counts(squads[0]))):
        squads = []  # What it replaces has been taken away already.
    if not squads:
        return equip(sheet, models, +Counter({**counts, item: counts[item] + by}))
    return next((squad for squad in squads if legal(wargear_counts(squad))), squads[0])


def with_count(sheet: Datasheet, size: int, models: list[Model], item: str, count: int) -> Counter[str]:
    """The wargear of the living `models` once they have `count` of `item`. An option that gives two may overshoot."""
    by = 1 if count > wargear_counts(models)[item] else -1
    for _ in range(MAX_SWAPS):
        if (count - wargear_counts(models)[item]) * by <= 0:
            return wargear_counts(models)
        models = _step(sheet, size, models, item, by)
    return +Counter({**wargear_counts(models), item: count})
