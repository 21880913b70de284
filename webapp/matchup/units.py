"""Builds the unit that a side describes, from datasheets or from plain profiles."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache

from webapp.catalogue.catalogue import Catalogue, NotFound
from webapp.engine.dice import Dice
from webapp.matchup.errors import BadInput, Path
from webapp.matchup.field_types import MAX_DEFENDING_WOUNDS
from webapp.matchup.model import ATTACHED, MAX_ATTACK_DICE, Attacker, Defender, Side, Squad
from webapp.rules.codex import Faction
from webapp.rules.names import did_you_mean, slug
from webapp.rules.units.abilities import parse_ability
from webapp.rules.units.datasheet import Datasheet, ModelType, Profile, Weapon
from webapp.rules.units.loadout import (
    Model,
    default_models,
    equip,
    last_to_die,
    matching_survivors,
    model_counts,
    wargear_counts,
)
from webapp.rules.units.own import OWN
from webapp.rules.units.unit import ModelGroup, Part, model_groups_of

MAX_COPIES = 24
"""Of one piece of wargear, for each model."""
MAX_SWAPPED = 400
"""Pieces of wargear that a squad gains or gives up. Handing out each one looks at every model."""

UnitModels = tuple[tuple[Part, ...], tuple[ModelGroup, ...]]
"""A unit's datasheets, and its living models."""


def find_datasheet(catalogue: Catalogue, name: str, faction: Faction | None, edition: int, path: Path) -> Datasheet:
    try:
        return catalogue.find_datasheet(name, faction, edition)
    except NotFound as error:
        raise BadInput((*path, "unit"), str(error)) from None


def sizes_in_words(sizes: list[int]) -> str:
    if len(sizes) > 2 and sizes[-1] - sizes[0] == len(sizes) - 1:
        return f"{sizes[0]} to {sizes[-1]}"
    return " or ".join(map(str, sizes))


def wargear_id(sheet: Datasheet, name: str, known: Mapping[str, str], path: Path) -> str:
    item = sheet.wargear_now(slug(name))
    # The package's ids may end in the unit's own.
    found = next((each for each in (item, item.removesuffix(f"-{sheet.id.partition('/')[2]}")) if each in known), None)
    if found is None:
        raise BadInput((*path, name), f"{sheet.title} has no “{name}”.{did_you_mean(name, known.values())}")
    return found


def _profiles(sheet: Datasheet, wanted: Mapping[str, str], path: Path) -> dict[str, str]:
    chosen = {}
    for name, profile in wanted.items():
        weapon = sheet.weapon_by_id[wargear_id(sheet, name, {w.id: w.name for w in sheet.weapons}, path)]
        known = [each.name for each in weapon.profiles if each.name]
        found = [each for each in known if slug(profile) in (slug(each), slug(f"{weapon.name} {each}"))]
        if found:
            chosen[weapon.id] = slug(found[0])
        elif slug(profile) != "best":
            listed = f"It has {' and '.join(known)}." if known else "It has only one."
            raise BadInput((*path, name), f"{weapon.name} has no profile “{profile}”. {listed}")
    return chosen


@lru_cache(maxsize=64)
def _equipped(sheet: Datasheet, models: tuple[Model, ...], wanted: tuple[tuple[str, int], ...]) -> tuple[Model, ...]:
    """Cached, since a link is looked up again after each of its mistakes."""
    return tuple(equip(sheet, list(models), dict(wanted)))


def equipped(
    sheet: Datasheet, size: int, left: int, wargear: Mapping[str, int] | None, living: Mapping[str, int] | None = None
) -> list[Model]:
    """The last `left` models of the unit, first casualty first, with that wargear among them or else their default."""
    models = last_to_die(default_models(sheet, size), left, living)
    if wargear is None:
        return models
    return list(_equipped(sheet, tuple(models), tuple((i, wargear[i]) for i in sheet.wargear_names if wargear.get(i))))


def model_id(sheet: Datasheet, name: str, path: Path) -> str:
    if slug(name) not in sheet.model_names:
        close = did_you_mean(name, sheet.model_names.values())
        raise BadInput((*path, name), f"{sheet.title} has no model “{name}”.{close}")
    return slug(name)


def _living_by_id(
    sheet: Datasheet, named: Mapping[str, int], everyone: list[Model], left: int, path: Path
) -> dict[str, int]:
    living = {model_id(sheet, name, path): count for name, count in named.items()}
    models = last_to_die(everyone, left, living)
    if len(models) != left or any(model_counts(models)[kind] != count for kind, count in living.items()):
        said = " and ".join(f"{count} × {sheet.model_names[kind]}" for kind, count in living.items())
        raise BadInput(path, f"With {left} of {len(everyone)} models left, {sheet.title} cannot have {said}.")
    return living


def _counts_by_id(sheet: Datasheet, named: Mapping[str, int], models: list[Model], path: Path) -> dict[str, int]:
    """Checks the limits on wargear for those models."""
    counts: Counter[str] = Counter()
    for name, count in named.items():
        if count > MAX_COPIES * len(models):
            raise BadInput((*path, name), f"“{name}” is limited to {MAX_COPIES} for each model.")
        if (slug(name), "") not in sheet.renamed:
            counts[wargear_id(sheet, name, sheet.wargear_names, path)] += count
    if sheet.id.startswith(OWN):
        dice = sum(counts[w.id] * max(each.attacks.most for each in w.profiles) for w in sheet.weapons)
        if dice > MAX_ATTACK_DICE:
            raise BadInput(path, f"The weapons can make {dice:,} attacks, and the limit is {MAX_ATTACK_DICE:,}.")
    usual = wargear_counts(models)
    if (swapped := (counts - usual).total() + (usual - counts).total()) > MAX_SWAPPED:
        message = f"{sheet.title} gains or loses {swapped:,} pieces of wargear, and the limit is {MAX_SWAPPED}."
        raise BadInput(path, message)
    return {item: counts[item] for item in sheet.wargear_names if counts[item]}


def living_models(sheet: Datasheet, squad: Squad, path: Path) -> tuple[list[Model], Squad]:
    """The models, first casualty first, and the squad with ids for names and its defaults left out."""
    size = squad.size or sheet.sizes[0]
    if size not in sheet.sizes:
        raise BadInput((*path, "size"), f"{sheet.title} has {sizes_in_words(sheet.sizes)} models, not {size}.")
    left = squad.models_left or size
    if left > size:
        raise BadInput((*path, "models_left"), f"{sheet.title} began with {size} models, so {left} cannot be left.")
    default = default_models(sheet, size)
    starting = wargear = living = None
    if squad.living:
        living = _living_by_id(sheet, squad.living, default, left, (*path, "living"))
    if squad.starting_wargear is not None:
        starting = _counts_by_id(sheet, squad.starting_wargear, default, (*path, "starting_wargear"))
    if squad.wargear is not None:
        wargear = _counts_by_id(sheet, squad.wargear, default[size - left :], (*path, "wargear"))
    if left == size:
        starting, wargear = None, starting if wargear is None else wargear
    usual = starting == wargear_counts(default)
    everyone = default if usual else equipped(sheet, size, size, starting)

    def survivors(living: Mapping[str, int] | None) -> tuple[list[Model], dict[str, int] | None]:
        """With their wargear, unless it is what they began with."""
        models = last_to_die(everyone, left, living)
        if wargear is None or wargear == wargear_counts(models):
            return models, None
        models = equipped(sheet, size, left, wargear, living)
        # If the player has only said who died, each survivor keeps its own wargear.
        return (matching_survivors(everyone, models) if left < size else None) or models, wargear

    models, changed = survivors(None)
    if living and model_counts((chosen := survivors(living))[0]) != model_counts(models):
        models, changed = chosen
        living = {kind: model_counts(models)[kind] for kind in model_counts(default)}
    else:
        living = None
    shortest = {
        "unit": sheet.id,
        "size": None if size == sheet.sizes[0] else size,
        "models_left": None if left == size else left,
        "living": living,
        "wargear": changed,
        "starting_wargear": None if usual and changed is None else starting,
        "profiles": _profiles(sheet, squad.profiles, (*path, "profiles")),
    }
    return models, squad.model_copy(update=shortest)


def from_datasheets(
    catalogue: Catalogue, side: Side, sheet: Datasheet, edition: int, path: Path
) -> tuple[UnitModels, dict[str, object]]:
    """The unit, and the side's fields in their shortest form."""
    models, shortest = living_models(sheet, side, path)
    parts = [Part("unit", sheet, side.size or sheet.sizes[0], shortest.profiles)]
    model_groups = list(model_groups_of(parts[0], models, side.wounds_lost))
    names = ("unit", "size", "models_left", "living", "wargear", "starting_wargear", "profiles")
    fields = {name: getattr(shortest, name) for name in names}
    for role in ATTACHED:
        squad: Squad | None = getattr(side, role)
        if squad is None:
            continue
        if not squad.unit:
            raise BadInput((*path, role), f"The {role} needs a unit.")
        family = catalogue.factions[catalogue.factions[sheet.faction].family]
        own = [each.id for each in catalogue.leaders(sheet.id, edition) if slug(squad.unit) == slug(each.name)]
        if own:
            joined = catalogue.datasheet(own[0], edition)
        else:
            joined = find_datasheet(catalogue, squad.unit, family, edition, (*path, role))
        if not joined.role and not any(model.character for model in joined.models):
            raise BadInput((*path, role, "unit"), f"{joined.title} cannot be attached to another unit.")
        models, fields[role] = living_models(joined, squad, (*path, role))
        parts.append(Part(role, joined, squad.size or joined.sizes[0], _profiles(joined, squad.profiles, path)))
        model_groups += model_groups_of(parts[-1], models, squad.wounds_lost)
    return (tuple(parts), tuple(model_groups)), fields


def _plain_sheet(name: str, kinds: Iterable[ModelType], side: Side, weapons: tuple[Weapon, ...] = ()) -> Datasheet:
    return Datasheet(id="", name=name, models=tuple(kinds), compositions=(), keywords=side.keywords, weapons=weapons)


def from_weapons(side: Attacker, melee: bool) -> UnitModels:
    """Each copy of a weapon is taken to be on a model of its own, so that all of them attack."""
    dice = sum(weapon.count * Dice.parse(weapon.attacks).most for weapon in side.weapons)
    if dice > MAX_ATTACK_DICE:
        message = f"The weapons can make {dice:,} attacks, and the limit is {MAX_ATTACK_DICE:,}."
        raise BadInput(("attacker", "weapons"), message)
    weapons = tuple(
        Weapon(
            f"Weapon {number}",
            (
                Profile(
                    attacks=Dice.parse(weapon.attacks),
                    strength=Dice.parse(weapon.strength),
                    damage=Dice.parse(weapon.damage),
                    ap=weapon.ap,
                    skill=weapon.skill,
                    range=None if melee else 0,
                    abilities=tuple(map(parse_ability, weapon.abilities)),
                ),
            ),
        )
        for number, weapon in enumerate(side.weapons, 1)
    )
    kind = ModelType("Model", toughness=0, save=7, wounds=1, leadership=side.leadership or 7)
    part = Part("unit", _plain_sheet("Plain weapons", [kind], side, weapons), sum(w.count for w in side.weapons))
    pairs = zip(weapons, side.weapons, strict=True)
    return (part,), tuple(ModelGroup(part, kind, (weapon.id,), given.count) for weapon, given in pairs)


def from_models(side: Defender) -> UnitModels:
    wounds = sum(model.count * model.wounds for model in side.models)
    if wounds > MAX_DEFENDING_WOUNDS:
        message = f"The models have {wounds:,} wounds, and the limit is {MAX_DEFENDING_WOUNDS:,}."
        raise BadInput(("defender", "models"), message)
    known = min((model.leadership for model in side.models if model.leadership), default=7)
    kinds = []
    for number, model in enumerate(side.models):
        if model.wounds_lost >= model.wounds:
            message = f"A model with {model.wounds} wounds can have lost {model.wounds - 1} at most."
            raise BadInput(("defender", "models", number, "wounds_lost"), message)
        kinds.append(
            ModelType(
                name=f"{'Character' if model.character else 'Model'} {number + 1}",
                toughness=model.toughness,
                save=model.save,
                wounds=model.wounds,
                leadership=model.leadership or known,
                invuln=model.invuln,
                feel_no_pain=model.feel_no_pain,
                character=model.character,
            )
        )
    part = Part("unit", _plain_sheet("Plain models", kinds, side), sum(model.count for model in side.models))
    return (part,), tuple(
        model_group
        for kind, model in zip(kinds, side.models, strict=True)
        for model_group in model_groups_of(part, [Model(kind, ())] * model.count, model.wounds_lost)
    )
