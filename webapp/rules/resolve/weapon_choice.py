"""Which weapons a model may use, and the choices between them (04.01, 10.02)."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, product

from webapp.engine.dice import Dice
from webapp.rules.names import slug
from webapp.rules.notation.changes import WEAPON_LINE
from webapp.rules.resolve.context import ActiveModifier
from webapp.rules.resolve.hit_roll import BIG
from webapp.rules.resolve.weapon import ArmedWeapon
from webapp.rules.units.abilities import parse_ability
from webapp.rules.units.datasheet import Profile, Weapon
from webapp.rules.units.firing_deck import PassengerWeapon
from webapp.rules.units.unit import ModelGroup

MAX_OPTIONS = 64

WeaponCopies = tuple[ArmedWeapon, int]
"""A profile, and the copies of it that one model uses."""

Options = list[list[WeaponCopies]]
"""A model takes one of these."""


@lru_cache(maxsize=256)
def extra_weapon(text: str) -> Weapon:
    found = WEAPON_LINE.fullmatch(text)
    assert found
    name, kind, attacks, skill, strength, ap, damage, abilities = found.groups()
    profile = Profile(
        attacks=Dice.parse(attacks),
        strength=Dice.parse(strength),
        damage=Dice.parse(damage),
        ap=int(ap),
        skill=int(skill) if skill else None,
        range=None if kind == "melee" else int(kind.removeprefix("ranged") or 0),
        abilities=tuple(map(parse_ability, abilities.split(";"))) if abilities else (),
    )
    return Weapon(name, (profile,))


def carried(
    model_group: ModelGroup, modifiers: list[ActiveModifier], melee: bool
) -> Iterator[tuple[Weapon, list[Profile], int]]:
    """Each weapon of the phase, in the datasheet's order, with the profiles left open and its copies."""
    weapons = [(weapon, model_group.wargear.count(weapon.id)) for weapon in model_group.part.sheet.weapons]
    weapons += [(extra_weapon(modifier.change.text), 1) for modifier in modifiers if modifier.change.verb == "weapon"]
    for weapon, copies in weapons:
        if copies and (profiles := [profile for profile in weapon.profiles if profile.melee == melee]):
            wanted = model_group.part.profiles.get(weapon.id)
            yield (weapon, [profile for profile in profiles if slug(profile.name) == wanted] or profiles, copies)


def why_unusable(armed: ArmedWeapon, big: bool) -> str:
    """Why the profile cannot be used, or nothing."""
    context, profile, abilities = armed.context, armed.profile, armed.abilities
    if armed.changes.get("cannot-attack"):
        return f"“{armed.changes.get('cannot-attack')[0].active.label}” stops it"
    hunts = [ability for ability in profile.abilities if ability.name == "hunter"]
    if hunts and "hunter" not in abilities:
        return "it may not target this unit"
    if profile.melee:
        return ""
    states, circumstances = context.attacker.states, context.circumstances
    if "overwatch" in circumstances and isinstance(armed.weapon, PassengerWeapon):
        return "a Firing Deck works only in its own Shooting phase"
    if "advanced" in states and "assault" not in abilities:
        return "only Assault weapons fire after advancing"
    if "engaged" in states and not big and not armed.sidearm:
        return "only Close-quarters weapons and Pistols fire while engaged"
    fighting = "engaged" in states and "engaged-elsewhere" not in circumstances
    fighting = fighting and not armed.changes.get("blast-engaged")
    if "blast" in abilities and (fighting or "target-engaged" in circumstances):
        return "Blast cannot target an engaged unit"
    if armed.out_of_range:
        return "it is out of range"
    return ""


def choices(weapons: list[tuple[list[ArmedWeapon], int]], keywords: frozenset[str], melee: bool) -> list[Options]:
    """One model's independent choices. `weapons` holds the usable profiles of each, and its copies."""

    def each(kept: list[tuple[list[ArmedWeapon], int]]) -> list[Options]:
        return [[[(armed, copies)] for armed in armed_weapons] for armed_weapons, copies in kept if armed_weapons]

    def having(wanted: bool, test: str) -> list[tuple[list[ArmedWeapon], int]]:
        def passes(armed: ArmedWeapon) -> bool:
            return armed.sidearm if test == "sidearm" else test in armed.abilities

        return [([armed for armed in armed_weapons if passes(armed) == wanted], n) for armed_weapons, n in weapons]

    if melee:
        # One ordinary weapon, and all those with Extra Attacks (24.11).
        ordinary = [[(armed, 1)] for armed_weapons, _ in having(False, "extra-attacks") for armed in armed_weapons]
        return ([ordinary] if ordinary else []) + each(having(True, "extra-attacks"))
    guns, sidearms = each(having(False, "sidearm")), each(having(True, "sidearm"))
    if BIG & keywords or not guns or not sidearms:
        return each(weapons)
    combined = (picks for kind in (guns, sidearms) for picks in islice(product(*kind), MAX_OPTIONS))
    return [[[armed for pick in picks for armed in pick] for picks in combined]]
