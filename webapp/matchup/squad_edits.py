"""Changes to a squad's size, losses and wargear. Each takes a squad with ids for names, and keeps its other choices.

A new weapon takes away the one that it replaces, and removing it brings that one back. Models with default wargear die
first, then those with other wargear, those with special weapons, and the champion, who dies before the special weapons
if he is just like his squad. A model that comes back has the weapons that it fell with.
"""

from collections import Counter
from collections.abc import Mapping

from webapp.matchup.model import Squad
from webapp.matchup.units import equipped, living_models
from webapp.rules.names import slug
from webapp.rules.units.datasheet import Datasheet, ModelType
from webapp.rules.units.legality import refilled, resized
from webapp.rules.units.loadout import Model, in_dying_order, last_to_die, model_counts, wargear_counts
from webapp.rules.units.swaps import with_count


def _size(sheet: Datasheet, squad: Squad) -> int:
    return squad.size or sheet.sizes[0]


def _living_and_fallen(sheet: Datasheet, squad: Squad) -> tuple[list[Model], list[Model]]:
    """The fallen are in the order in which they return, which is the reverse of that in which they died."""
    size, (living, _) = _size(sheet, squad), living_models(sheet, squad, ())
    if squad.starting_wargear is None and squad.wargear is not None:
        everyone = refilled(sheet, living, size)
    else:
        everyone = living_models(sheet, Squad(size=size, wargear=squad.starting_wargear), ())[0]
    unmatched, dead = (
        list((Counter(everyone) - Counter(living)).elements()),
        model_counts(everyone) - model_counts(living),
    )
    # A survivor's wargear may be no one model's of the whole squad, so the types say how many have fallen.
    fallen = last_to_die(unmatched[::-1], dead.total(), dead)[::-1][: size - len(living)]
    # Any that should have outlived the next to die were removed by the player, so before the others.
    order = in_dying_order(sheet, [*fallen, *living])
    early = [model for model in fallen if order.index(model) > order.index(living[0])]
    return living, [*reversed([model for model in fallen if model not in early]), *early]


def _starting_wargear(sheet: Datasheet, squad: Squad) -> Mapping[str, int]:
    living, fallen = _living_and_fallen(sheet, squad)
    if not fallen or squad.starting_wargear is None:
        return wargear_counts([*living, *fallen])
    return squad.starting_wargear


def _changed(sheet: Datasheet, squad: Squad, **fields: object) -> Squad:
    return living_models(sheet, squad.model_copy(update=fields), ())[1]


def with_size(sheet: Datasheet, squad: Squad, size: int) -> Squad:
    """At full strength. `size` must be one of the datasheet's."""
    chosen = squad.wargear is not None or squad.starting_wargear is not None
    wargear = resized(sheet, _starting_wargear(sheet, squad), _size(sheet, squad), size) if chosen else None
    unhurt = {"models_left": None, "living": None, "wounds_lost": 0}
    return _changed(sheet, squad, size=size, wargear=wargear, starting_wargear=None, **unhurt)


def _with_survivors(sheet: Datasheet, squad: Squad, models: list[Model], wounds_lost: int) -> Squad:
    living = model_counts(models)
    gear = {"wargear": wargear_counts(models), "starting_wargear": _starting_wargear(sheet, squad)}
    return _changed(sheet, squad, models_left=len(models), living=living, wounds_lost=wounds_lost, **gear)


def with_models_left(sheet: Datasheet, squad: Squad, left: int) -> Squad:
    """Models that come back have the weapons that they fell with. More than the unit had makes it a larger unit."""
    if left > _size(sheet, squad):
        squad = with_size(sheet, squad, next(size for size in sheet.sizes if size >= left))
    living, fallen = _living_and_fallen(sheet, squad)
    if left == len(living):
        return squad
    if fallen and (squad.wargear is not None or squad.living) and left < _size(sheet, squad):
        return _with_survivors(sheet, squad, [*living[-left:], *fallen[: max(0, left - len(living))]], 0)
    gear = {"wargear": None, "starting_wargear": _starting_wargear(sheet, squad)}
    return _changed(sheet, squad, models_left=left, living=None, wounds_lost=0, **gear)


def possible_living(everyone: list[Model], left: int) -> dict[ModelType, range]:
    """How many of each type of model can be among the living. The commonest is left out, since it makes up the rest."""
    dead, kinds = len(everyone) - left, {model.kind.id: model.kind for model in everyone}
    others = model_counts(everyone).most_common()[1:] if dead else []
    return {kinds[kind]: range(max(0, count - dead), min(count, left) + 1) for kind, count in others}


def with_living(sheet: Datasheet, squad: Squad, kind: str, count: int) -> Squad:
    """Other models died instead, so that `count` of the type with that id are alive. Raises BadInput."""
    living_models(sheet, squad.model_copy(update={"living": {kind: count}}), ())
    living, fallen = _living_and_fallen(sheet, squad)
    more = count - model_counts(living)[kind]
    returning = [model for model in fallen if (model.kind.id == kind) == (more > 0)][: abs(more)]
    for model in [model for model in living if (model.kind.id == kind) != (more > 0)][: abs(more)]:
        living.remove(model)
    living = in_dying_order(sheet, [*living, *returning])
    return _with_survivors(sheet, squad, living, min(squad.wounds_lost, living[0].kind.wounds - 1)) if more else squad


def with_bearers(sheet: Datasheet, squad: Squad, item: str, count: int) -> Squad:
    """As few other models as possible died instead, type for type, so that the living carry `count` of the item."""
    living, fallen = _living_and_fallen(sheet, squad)
    # By how many are taken and what they carry: how many have come back, and the models.
    ways: dict[tuple[int, int], tuple[int, list[Model]]] = {(0, 0): (0, [])}
    wanted = 0
    for kind, number in model_counts(living).items():
        wanted += number
        for back, model in (*((0, each) for each in living[::-1]), *((1, each) for each in fallen)):
            for (taken, total), (changes, chosen) in list(ways.items()) if model.kind.id == kind else ():
                key = taken + 1, total + model.wargear.count(item)
                if taken < wanted and (key not in ways or changes + back < ways[key][0]):
                    ways[key] = changes + back, [*chosen, model]
        ways = {key: way for key, way in ways.items() if key[0] == wanted}
    found = ways.get((wanted, count))
    return (
        _with_survivors(sheet, squad, found[1], squad.wounds_lost)
        if found
        else with_wargear(sheet, squad, {item: count})
    )


def _traded(living: list[Model], fallen: list[Model], item: str, count: int) -> list[Model]:
    """The living, had other models died instead, as far as that brings them nearer to `count` of the item."""
    living = list(living)
    for other in fallen:
        missing = count - wargear_counts(living)[item]
        for place, model in enumerate(living):
            change = other.wargear.count(item) - model.wargear.count(item)
            # Fewer of a default weapon means only that it does not fire.
            chosen = change > 0 or item not in map(slug, model.kind.wargear)
            if model.kind.id == other.kind.id and change * missing > 0 and chosen:
                living[place] = other
                break
    return living


def with_wargear(sheet: Datasheet, squad: Squad, counts: Mapping[str, int]) -> Squad:
    """`counts` are the new ones among the living. After losses they say who died, or else wargear is swapped."""
    size, (living, fallen) = _size(sheet, squad), _living_and_fallen(sheet, squad)
    wargear, types = wargear_counts(living), model_counts(living)
    for item in sorted(counts, key=lambda item: counts[item] > wargear[item]):
        wargear = with_count(sheet, size, _traded(living, fallen, item, counts[item]), item, counts[item])
        living = equipped(sheet, size, len(living), wargear, types)
    if len(counts) > 1:
        wargear = +Counter({**wargear, **counts})
    # If the unit began with all of this, the player has only said that other models died.
    starting = Counter(_starting_wargear(sheet, squad))
    if not wargear <= starting:
        starting = wargear + wargear_counts(fallen)
    return _changed(sheet, squad, living=types, wargear=wargear, starting_wargear=starting)
