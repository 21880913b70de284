"""Splits a unit's weapons between targets, so that no model does more than it could at one target."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from webapp.advice.sequences import Sequences
from webapp.matchup.facts import with_facts, without, worth_stating
from webapp.matchup.ranges import Gun, firepower_of, weapons_of
from webapp.matchup.setup import Setup
from webapp.rules.notation.effects import Change, Effect
from webapp.rules.resolve.attack import PER_ATTACK
from webapp.rules.resolve.hit_roll import BIG

MAX_GROUPS = 5
"""Past this many, the weakest stay together."""

_ONCE = frozenset({"reroll-one", "reroll-die", "preset", "mend"})


class WeaponGroups(NamedTuple):
    groups: tuple[frozenset[str], ...]
    """The ids of weapons that must share a target, strongest group first."""
    names: dict[str, str]
    """Of all the unit's weapons, by id. Those in no group are silent when it splits."""


def _id(gun: Gun) -> str:
    return gun.profiles[0].weapon.id


def _silent_pistols(setup: Setup, by_model: dict[int, list[Gun]]) -> set[str]:
    """A model fires its pistols or its other guns (24.07). Apart from the guns, it would fire its pistols too."""
    return {
        _id(gun)
        for place, guns in by_model.items()
        if not BIG & setup.context.attacker.keywords[place]
        for gun in guns
        if any(armed.sidearm for armed in gun.profiles)
        if any(not armed.sidearm for other in guns if other is not gun for armed in other.profiles)
    }


def _melee_choice(guns: list[Gun]) -> set[str]:
    """A model uses one of these (24.11), so they stay together and the choice is made once."""
    return {_id(gun) for gun in guns if any("extra-attacks" not in armed.abilities for armed in gun.profiles)}


def weapon_groups(setup: Setup) -> WeaponGroups:
    """All profiles of a weapon go with it, so one is still chosen."""
    melee, resolved = setup.setting.melee, setup.sides["attacker"]
    by_model, names, power = defaultdict[int, list[Gun]](list), {}, defaultdict[str, float](float)
    for gun in weapons_of(setup, melee):
        if _id(gun) not in resolved.force.left_out:
            by_model[gun.model_group].append(gun)
            names[_id(gun)] = gun.profiles[0].weapon.name
            power[_id(gun)] += gun.copies * max(map(firepower_of, gun.profiles))
    if any(held.rule.entry.one_target for held in resolved.selection.on):
        return WeaponGroups((frozenset(names),), names)
    silent = set() if melee else _silent_pistols(setup, by_model)
    groups = [frozenset([name]) for name in names if name not in silent]
    for tied in map(_melee_choice, by_model.values()) if melee else ():
        joined = frozenset().union(*(group for group in groups if group & tied))
        groups = [group for group in groups if not group & tied] + [joined] * bool(joined)
    groups.sort(key=lambda group: -sum(power[name] for name in sorted(group)))
    if len(groups) > MAX_GROUPS:
        groups[MAX_GROUPS - 1 :] = [frozenset().union(*groups[MAX_GROUPS - 1 :])]
    return WeaponGroups(tuple(groups), names)


def _is_once_only(effect: Effect, change: Change) -> bool:
    return change.verb in _ONCE or (change.verb == "mortals" and not effect.fact_names & PER_ATTACK)


def _once_only(effects: Iterable[Effect]) -> Counter[bool]:
    """Counts the changes to the unit's attacks by whether each happens once in an activation."""
    changes = ((effect, change) for effect in effects for change in (*effect.attacking, *effect.unit_changes))
    return Counter(_is_once_only(effect, change) for effect, change in changes if change.verb != "reroll-pool")


def has_once_only(setup: Setup) -> bool:
    return any(_once_only(active.effects)[True] for active in setup.sides["attacker"].force.actives)


def without_once_only(sequences: Sequences, setup: Setup) -> Setup | None:
    """For a split unit's further targets. None where a rule that is once-only in part cannot be taken apart."""
    if not has_once_only(setup):
        return setup
    resolved = setup.sides["attacker"]
    counts = {active.label: _once_only(active.effects) for active in resolved.force.actives}
    spent = {label for label, count in counts.items() if count[True] and not count[False]}
    picked = (c for c in setup.facts.standing if c.side == "attacker" and c.pick and c.pick.label in spent)
    matchup = without(setup.matchup, picked)
    off = [held.rule.id for held in resolved.selection.always_on if held.rule.name in spent]
    modifiers = matchup.attacker.modifiers
    if modifiers.reroll_one_hit or modifiers.reroll_one_wound:
        modifiers = modifiers.model_copy(update={"reroll_one_hit": False, "reroll_one_wound": False})
    matchup = matchup.with_side("attacker", rules_off=(*matchup.attacker.rules_off, *off), modifiers=modifiers)
    rest = sequences.prepare(matchup)
    if implied := setup.facts.on - rest.facts.on:
        rest = sequences.prepare(with_facts(matchup, worth_stating(implied)))
    kept = {active.label for active in rest.sides["attacker"].force.actives}
    lost = any(count[False] and label not in kept for label, count in counts.items())
    return None if lost or has_once_only(rest) else rest
