"""Firing Deck (24.14): while a transport shoots, it has one gun from each of some of its passengers."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from webapp.rules.units.datasheet import Datasheet, Profile, Weapon
from webapp.rules.units.loadout import default_models


@dataclass(frozen=True, eq=False)
class PassengerWeapon(Weapon):
    """A passenger's gun in its transport's hands. None of the passenger's own rules come with it."""

    places: int = 1
    """How much of the Firing Deck one copy takes up."""


Guns = tuple[tuple[Datasheet, str], ...]
"""Each is a passenger's datasheet and the id of one of its weapons."""


def deck_size(sheet: Datasheet) -> int:
    """The X of Firing Deck X, or 0."""
    return next((int(found[1]) for name in sheet.core if (found := re.fullmatch(r"(?i)firing deck (\d+)", name))), 0)


def _usable_profiles(weapon: Weapon) -> Iterator[Profile]:
    ranged = (profile for profile in weapon.profiles if not profile.melee)
    return (profile for profile in ranged if all(ability.name != "one-shot" for ability in profile.abilities))


def deck_weapons(passenger: Datasheet) -> dict[str, Weapon]:
    """By id, those that a transport may fire: ranged weapons without One Shot."""
    return {weapon.id: weapon for weapon in passenger.weapons if any(_usable_profiles(weapon))}


def places_taken(passenger: Datasheet) -> int:
    """By each of its guns. The Embarking ability of heavy weapons teams makes theirs count twice."""
    return 2 if "embarking" in passenger.ability_slugs else 1


def power(weapon: Weapon) -> tuple[float, int]:
    """A rough measure of a passenger's gun, with range to break ties."""
    return max(
        (each.attacks.mean * each.strength.mean * each.damage.mean * (1 - each.ap / 4), each.range or 0)
        for each in _usable_profiles(weapon)
    )


def default_guns(passenger: Datasheet, room: int) -> dict[str, int]:
    """The strongest guns of the smallest squad with default wargear, one from each model, as far as there is room."""
    usable, models = deck_weapons(passenger), default_models(passenger, passenger.sizes[0])
    carried = ([usable[item] for item in model.wargear if item in usable] for model in models)
    best = [gun.id for gun in sorted((max(guns, key=power) for guns in carried if guns), key=power, reverse=True)]
    return dict(Counter(best[: max(0, room) // places_taken(passenger)]))


@lru_cache(maxsize=16)
def with_guns(transport: Datasheet, guns: Guns) -> Datasheet:
    """The transport's datasheet with those guns after its own weapons. Cached, as datasheets compare by identity."""
    borrowed = []
    for passenger, item in guns:
        weapon = passenger.weapon_by_id[item]
        profiles = tuple(replace(profile) for profile in _usable_profiles(weapon))
        borrowed.append(
            PassengerWeapon(
                f"{weapon.name} ({passenger.title})", profiles, weapon.published_name, places_taken(passenger)
            )
        )
    return replace(transport, weapons=(*transport.weapons, *borrowed))
