"""The attacker's weapon ranges, the distance that it starts at, and the distances at which a matchup changes."""

from collections.abc import Iterator
from typing import NamedTuple

from webapp.matchup.calculator import Calculator
from webapp.matchup.distance import at_distance
from webapp.matchup.model import Matchup
from webapp.matchup.offers import acts
from webapp.matchup.setup import Setup
from webapp.rules.notation.effects import Effect
from webapp.rules.resolve.distance import asks_distance
from webapp.rules.resolve.weapon import ArmedWeapon
from webapp.rules.resolve.weapon_choice import carried

MAIN_GUN_SHARE = 0.25
"""A gun is a main one if all its copies have this share of the firepower of the unit's best gun."""

_AT_HALF_RANGE = frozenset({"half-range", "melta", "rapid-fire"})


class Gun(NamedTuple):
    """A weapon of one model group, with each profile that it may use."""

    profiles: list[ArmedWeapon]
    copies: int
    model_group: int


def weapons_of(setup: Setup, melee: bool = False) -> Iterator[Gun]:
    context = setup.context
    modifiers = context.modifiers()
    for place, group in enumerate(context.attacker.unit.model_groups):
        covering = [m for m in modifiers if not m.attackers or m.model_groups >> place & 1]
        for weapon, profiles, copies in carried(group, covering, melee) if group.models else ():
            armed = [ArmedWeapon(context, weapon, profile, group.wargear, covering) for profile in profiles]
            yield Gun(armed, copies * group.models, place)


def firepower_of(armed: ArmedWeapon) -> float:
    profile = armed.profile
    return profile.attacks.mean * profile.strength.mean * profile.damage.mean


def at_usual_distance(calculator: Calculator, matchup: Matchup) -> Matchup:
    """At the farthest distance from which all the attacker's main guns can fire. Raises BadInput."""
    setup = calculator.prepare(at_distance(matchup, None).model_copy(update={"phase": "shooting"}))
    guns = [(max(gun.profiles, key=firepower_of), gun.copies) for gun in weapons_of(setup)] if setup.sides else []
    guns = [(armed, copies) for armed, copies in guns if armed.range]
    firepower: dict[str, float] = {}
    for armed, copies in [(armed, copies) for armed, copies in guns if not armed.sidearm] or guns:
        firepower[armed.weapon.id] = firepower.get(armed.weapon.id, 0) + copies * firepower_of(armed)
    least = MAIN_GUN_SHARE * max(firepower.values(), default=0)
    ranges = [armed.range for armed, _ in guns if firepower.get(armed.weapon.id, -1) >= least]
    return within_sight(setup, at_distance(matchup, min(ranges, default=None)))


def within_sight(setup: Setup, matchup: Matchup) -> Matchup:
    """No farther than the defender can be shot from, as with Lone Operative."""
    defender, inches = setup.sides.get("defender"), matchup.distance
    if not defender or inches is None:
        return matchup
    for active in defender.force.actives:
        for effect in (effect for effect in active.effects if "cannot-attack" in effect.verbs):
            others = [fact for fact in effect.facts if not asks_distance(fact) and fact.name != "ranged"]
            if all(setup.context.judge(fact, active, False) != fact.negated for fact in others):
                inches = min([inches, *_inches_in(effect)])
    return matchup.model_copy(update={"distance": inches})


def _inches_in(effect: Effect) -> list[int]:
    return [int(fact.names[0].partition("-")[2]) for fact in effect.facts if asks_distance(fact)]


def distance_limits(setup: Setup) -> list[float]:
    """The distances just beyond which something may change, nearest first. For the Shooting phase."""
    armed_weapons = [armed for gun in weapons_of(setup) for armed in gun.profiles]
    effects = [
        effect
        for side, resolved in setup.sides.items()
        for active in resolved.force.actives
        for effect in active.effects
        if acts(effect, side == "attacker", melee=False) or effect.unit_changes
    ]
    found: set[float] = {inches for effect in effects for inches in _inches_in(effect)}
    words = {name for effect in effects for fact in effect.facts for name in fact.names}
    words.update(change.stat for effect in effects for change in effect.changes)
    for armed in armed_weapons:
        found.add(armed.reach)
        if not _AT_HALF_RANGE.isdisjoint(words | armed.abilities.keys()):
            found.add(armed.range / 2)
        if conversion := armed.abilities.get("conversion"):
            found.add(conversion.bonus)
    limits = sorted(inches for inches in found if inches > setup.setting.edition.engagement_range)
    # Plain weapons reach any distance, so a last one stands for all that are farther.
    return [*limits, int(limits[-1]) + 1] if limits and not all(armed.reach for armed in armed_weapons) else limits


def has_guns(setup: Setup) -> bool:
    return any(weapons_of(setup))


def reaches(setup: Setup) -> dict[str, float]:
    """How far each of the attacker's guns can shoot, by its name."""
    return {gun.profiles[0].weapon.name: max(armed.reach for armed in gun.profiles) for gun in weapons_of(setup)}
