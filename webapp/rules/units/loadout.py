"""Which models a unit has, what each carries, and who dies first."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from webapp.rules.names import slug
from webapp.rules.units.datasheet import Datasheet, ModelType, WargearOption


class Model(NamedTuple):
    kind: ModelType
    wargear: tuple[str, ...]
    """Ids, sorted, once for each copy."""


def _default_wargear(kind: ModelType) -> tuple[str, ...]:
    return tuple(sorted(map(slug, kind.wargear)))


def takers(sheet: Datasheet, option: WargearOption) -> list[ModelType]:
    """The types of model that may take the option."""
    return [kind for kind in sheet.models if kind.name == option.model] or list(sheet.models)


def default_models(sheet: Datasheet, size: int) -> list[Model]:
    """The unit at that size with its default wargear, first casualty first. `size` must be one of its sizes."""
    spans = next(c for c in sheet.compositions if sum(low for low, _ in c) <= size <= sum(high for _, high in c))
    counts = [low for low, _ in spans]
    for row in sorted(range(len(spans)), key=lambda row: -spans[row][1]):
        counts[row] += min(size - sum(counts), spans[row][1] - counts[row])
    rows = sorted(zip(sheet.models, counts, strict=True), key=lambda row: -row[1])
    return in_dying_order([Model(kind, _default_wargear(kind)) for kind, count in rows for _ in range(count)])


def in_dying_order(models: list[Model]) -> list[Model]:
    """Models with default wargear, then those with other wargear, then the champion, then characters."""
    return sorted(models, key=lambda m: (m.kind.character, m.kind.champion, m.wargear != _default_wargear(m.kind)))


def wargear_counts(models: list[Model]) -> Counter[str]:
    return Counter(item for model in models for item in model.wargear)


def equip(sheet: Datasheet, models: list[Model], wanted: Mapping[str, int]) -> list[Model]:
    """Hands out exactly the `wanted` wargear, changing as few models as it can and as the options allow."""
    held = [list(model.wargear) for model in models]
    have = wargear_counts(models)
    surplus, missing = have - Counter(wanted), Counter(wanted) - have
    changed: set[int] = set()
    for option in sorted(sheet.options, key=lambda option: (not option.replaces, not option.model)):
        for choice in sorted(option.choices, key=len, reverse=True):
            _take_option(option, Counter(map(slug, choice)), models, held, surplus, missing, changed)

    for item in surplus.elements():
        holders = [place for place in range(len(held)) if item in held[place]]
        place = max(holders, key=lambda p: (held[p].count(item), p in changed, not models[p].kind.champion, p))
        held[place].remove(item)
        changed.add(place)
    loads = [Counter(_sort(sheet, item) for item in items) for items in held] if missing else []
    for item in missing.elements():
        sort = _sort(sheet, item)
        place = min(range(len(held)), key=lambda p: (held[p].count(item), loads[p][sort], p not in changed, -p))
        held[place].append(item)
        loads[place][sort] += 1
    return in_dying_order([Model(model.kind, tuple(sorted(items))) for model, items in zip(models, held, strict=True)])


def _take_option(
    option: WargearOption,
    choice: Counter[str],
    models: list[Model],
    held: list[list[str]],
    surplus: Counter[str],
    missing: Counter[str],
    changed: set[int],
) -> None:
    replaced = Counter(map(slug, option.replaces))
    gained, lost = choice - replaced, replaced - choice
    named = [place for place, model in enumerate(models) if model.kind.name == option.model]
    for place in sorted(named or range(len(models)), key=lambda p: (p in changed, models[p].kind.champion, -p)):
        if not gained or gained - missing or lost - surplus:
            return
        if replaced - Counter(held[place]) or (not replaced and gained.keys() & set(held[place])):
            continue
        held[place] = list((Counter(held[place]) - lost + gained).elements())
        surplus -= lost
        missing -= gained
        changed.add(place)


def _sort(sheet: Datasheet, item: str) -> str:
    weapon = sheet.weapon_by_id.get(item)
    if weapon is None:
        return "gear"
    first = weapon.profiles[0]
    sidearm = any(ability.name in ("pistol", "close-quarters", "extra-attacks") for ability in first.abilities)
    return ("melee" if first.melee else "ranged") + (" sidearm" if sidearm else "")
