"""The attacker's weapon ranges, the distance that it starts at, and the distances at which a matchup changes."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from webapp.engine.outcome import Outcome, mean_of
from webapp.matchup.calculator import Calculator
from webapp.matchup.distance import at_distance
from webapp.matchup.model import Matchup
from webapp.matchup.offers import acts
from webapp.matchup.previews import Measure, Previewer, alike, measure_for, measured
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


class DistanceChoice(NamedTuple):
    """Stands for every distance from the next nearer choice up to `inches`."""

    inches: float
    chosen: bool
    value: float | None
    """In the row's measure. None where the page can afford no more."""
    or_more: bool = False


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


def _limits(setup: Setup, armed_weapons: list[ArmedWeapon]) -> list[float]:
    """The distances just beyond which something may change, nearest first."""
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
    return sorted(inches for inches in found if inches > setup.setting.edition.engagement_range)


class DistanceRow(NamedTuple):
    choices: list[DistanceChoice]
    """Nearest first. They keep their places and their measure, whichever is chosen."""
    measure: Measure
    out_of_range: dict[str, int]
    """The weapons that do not reach, and how far they do."""


def _changing(outcomes: dict[float, Outcome | None]) -> Iterator[float]:
    """The farthest distance of each run with the same odds, but for a last one at which nothing happens."""
    for (inches, near), (_, far) in pairwise(outcomes.items()):
        if not (near and far and alike(near, far)):
            yield inches
    for inches, last in list(outcomes.items())[-1:]:
        if not last or mean_of(last.wounds_lost):
            yield inches


def distance_row(setup: Setup, previewer: Previewer | None) -> DistanceRow:
    """For a complete matchup in the Shooting phase."""
    guns, now = list(weapons_of(setup)), setup.matchup.distance
    armed_weapons = [armed for gun in guns for armed in gun.profiles]
    limits = _limits(setup, armed_weapons)
    # Plain weapons reach any distance, so a last choice stands for all that are farther.
    open_end = int(limits[-1]) + 1 if limits and not all(armed.reach for armed in armed_weapons) else None
    limits += [open_end] if open_end else []
    here = None if now is None else next((at for at in limits if now <= at or at == open_end), None)
    outcomes: dict[float, Outcome | None] = dict.fromkeys(limits)
    if previewer:
        for at in limits:
            outcomes[at] = previewer.outcome if at == here else previewer.solve(at_distance(setup.matchup, at))
    shown = {at: outcomes[at] for at in _changing(outcomes)}
    measures = [measure_for(outcome) for outcome in shown.values() if outcome] or ["wounds"]
    measure: Measure = "destroyed" if "destroyed" in measures else measures[0]
    if now is not None:
        # The distance that is set stands in the place of the choice that covers it.
        shown.pop(next((at for at in shown if here and at >= here), now), None)
        shown[now] = previewer.outcome if previewer else None
    choices = [
        DistanceChoice(at, at == now, measured(outcome, measure) if (outcome := shown[at]) else None, at == open_end)
        for at in sorted(shown)
    ]
    silent = (gun.profiles for gun in guns if all(armed.out_of_range for armed in gun.profiles))
    return DistanceRow(choices, measure, {each[0].weapon.name: max(armed.reach for armed in each) for each in silent})
