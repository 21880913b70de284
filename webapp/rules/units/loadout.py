"""Which models a unit has, what each carries, and who dies first."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import NamedTuple

from webapp.rules.names import slug
from webapp.rules.units.datasheet import Datasheet, ModelType, WargearOption

MAX_WAYS = 20
"""Bounds the search for who has survived."""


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
    rows = sorted(zip(sheet.models, counts, strict=True), key=lambda row: (row[0].character, row[0].champion, -row[1]))
    return [Model(kind, _default_wargear(kind)) for kind, count in rows for _ in range(count)]


def in_dying_order(sheet: Datasheet, models: list[Model]) -> list[Model]:
    """Default wargear first, then other wargear from the commonest, special weapons, the champion and characters.

    A special weapon is one that only some models may take. It outlives a champion who is just like his squad.
    """
    rationed = (option for option in sheet.options if option.most or option.per_models)
    special = {slug(name) for option in rationed for choice in option.choices for name in choice}
    special &= sheet.weapon_by_id.keys()
    alike = Counter(model.wargear for model in models)
    troopers = {(m.kind.wounds, m.kind.toughness, m.kind.defences, m.wargear) for m in models if not m.kind.champion}

    def rank(model: Model) -> tuple[bool, int, int]:
        kind, usual = model.kind, _default_wargear(model.kind)
        armed = not special.isdisjoint(Counter(model.wargear) - Counter(usual))
        if kind.champion:
            ordinary = not armed and (kind.wounds, kind.toughness, kind.defences, model.wargear) in troopers
            return kind.character, 2 if ordinary else 4, 0
        if model.wargear == usual:
            return kind.character, 0, 0
        return kind.character, 3 if armed else 1, -alike[model.wargear]

    return sorted(models, key={model: rank(model) for model in dict.fromkeys(models)}.__getitem__)


def wargear_counts(models: Iterable[Model]) -> Counter[str]:
    return Counter(item for model in models for item in model.wargear)


def model_counts(models: Iterable[Model]) -> Counter[str]:
    """By the id of their type."""
    return Counter(model.kind.id for model in models)


def last_to_die(models: list[Model], left: int, living: Mapping[str, int] | None = None) -> list[Model]:
    """The last `left` of the models, among them exactly so many of each type that `living` names."""
    if not living:
        return models[len(models) - left :]
    wanted = Counter({**living, "": left - sum(living.values())})
    kept = []
    for model in reversed(models):
        if wanted[kind := model.kind.id if model.kind.id in living else ""] > 0:
            wanted[kind] -= 1
            kept.append(model)
    return kept[::-1]


def matching_survivors(everyone: list[Model], models: list[Model]) -> list[Model] | None:
    """Those of `everyone` who have, between them, the types and the wargear of `models`. None if none are found."""

    def contents(some: list[Model]) -> Counter[object]:
        return Counter([*((model.kind.id,) for model in some), *(item for model in some for item in model.wargear)])

    ways, rest = [(contents(models), list[Model]())], contents(everyone)
    for model, count in Counter(reversed(everyone)).items():
        rest -= contents([model] * count)
        takes = [(contents([model] * number), [model] * number) for number in range(count, -1, -1)]
        grown = ((need - part, [*some, *taken]) for need, taken in ways for part, some in takes if part <= need)
        ways = list(islice(((need, taken) for need, taken in grown if need <= rest), MAX_WAYS))
    return ways[0][1] if ways else None


def equip(sheet: Datasheet, models: list[Model], wanted: Mapping[str, int]) -> list[Model]:
    """Hands out exactly the `wanted` wargear, changing as few models as it can and as the options allow."""
    held = [list(model.wargear) for model in models]
    have = wargear_counts(models)
    surplus, missing = have - Counter(wanted), Counter(wanted) - have
    changed: set[int] = set()
    for option in sorted(sheet.options, key=lambda option: (not option.replaces, not option.model)):
        turns: Counter[int] = Counter()
        for choice in sorted(option.choices, key=len, reverse=True):
            gained = Counter(map(slug, choice)) - Counter(map(slug, option.replaces))
            lost = Counter(map(slug, option.replaces)) - Counter(map(slug, choice))
            wanted_now = gained and gained <= missing and lost <= surplus
            for place in _able(sheet, option, models, held, gained, changed, turns) if wanted_now else ():
                if gained - missing or lost - surplus:
                    break
                held[place] = list((Counter(held[place]) - lost + gained).elements())
                surplus -= lost
                missing -= gained
                changed.add(place)
                turns[place] += 1

    # What no option explains is taken from, or given to, whichever model it suits best.
    for item in surplus.elements():
        holders = [place for place in range(len(held)) if item in held[place]]
        place = max(holders, key=lambda p: (held[p].count(item), p in changed, not models[p].kind.champion, p))
        held[place].remove(item)
        changed.add(place)
    loads = [Counter(_category(sheet, item) for item in items) for items in held] if missing else []
    for item in missing.elements():
        category = _category(sheet, item)
        place = min(range(len(held)), key=lambda p: (held[p].count(item), loads[p][category], p not in changed, -p))
        held[place].append(item)
        loads[place][category] += 1
    pairs = zip(models, held, strict=True)
    return in_dying_order(sheet, [Model(model.kind, tuple(sorted(items))) for model, items in pairs])


def _able(
    sheet: Datasheet,
    option: WargearOption,
    models: list[Model],
    held: list[list[str]],
    gained: Counter[str],
    changed: set[int],
    turns: Counter[int],
) -> list[int]:
    """The places of the models that can still take the option, those with the plainest wargear first."""
    replaced, kinds = Counter(map(slug, option.replaces)), takers(sheet, option)
    named = [place for place, model in enumerate(models) if model.kind in kinds] or range(len(models))
    able = (p for p in named if (replaced <= Counter(held[p]) if replaced else turns[p] < option.picks))
    return sorted(
        able, key=lambda p: (not gained.keys().isdisjoint(held[p]), p in changed, models[p].kind.champion, -p)
    )


def _category(sheet: Datasheet, item: str) -> str:
    """A model rarely has two weapons of one category, so spare weapons go to models that have none."""
    weapon = sheet.weapon_by_id.get(item)
    if weapon is None:
        return "gear"
    first = weapon.profiles[0]
    sidearm = any(ability.name in ("pistol", "close-quarters", "extra-attacks") for ability in first.abilities)
    return ("melee" if first.melee else "ranged") + (" sidearm" if sidearm else "")
