"""Manual modifiers and a player's own rule, as effects like any other."""

from collections.abc import Iterator
from dataclasses import replace

from webapp.matchup.model import Attacker, AttackerModifiers, Defender, DefenderModifiers
from webapp.rules.notation.effects import Effect
from webapp.rules.notation.parser import parse_effect
from webapp.rules.resolve.force import ActiveRule

OWN_RULE = "Your own rule"


def _reroll(roll: str, policy: str) -> Effect:
    if policy == "ones":
        return parse_effect(f"re-roll {roll} 1s")
    effect = parse_effect(f"re-roll {roll}s")
    words = f"re-roll {'failed' if policy == 'failures' else 'all non-critical'} {roll} rolls"
    return replace(effect, changes=(effect.changes[0]._replace(text=policy, words=words),))


def _attacking(given: AttackerModifiers) -> Iterator[Effect]:
    lines = [f"{value:+} to {roll}" for roll in ("hit", "wound") if (value := getattr(given, roll))]
    stats = ("skill", "attacks", "strength", "ap", "damage")
    lines += [f"{value:+} {stat}" for stat in stats if (value := getattr(given, stat))]
    for roll in ("hit", "wound"):
        if threshold := getattr(given, f"critical_{roll}"):
            lines.append(f"{roll}s are critical on {threshold}+")
        if getattr(given, f"reroll_one_{roll}"):
            lines.append(f"re-roll one {roll}")
        if policy := getattr(given, f"reroll_{roll}"):
            yield _reroll(roll, policy)
    yield from map(parse_effect, (*lines, *(f": {ability}" for ability in given.abilities)))


def _defending(given: DefenderModifiers) -> Iterator[Effect]:
    lines = {
        f"incoming: {given.hit:+} to hit": given.hit,
        f"incoming: {given.wound:+} to wound": given.wound,
        f"incoming: {given.ap:+} ap": given.ap,
        f"allocated: {given.damage:+} damage": given.damage,
        "allocated: halve damage": given.halve_damage,
        f"invuln {given.invuln}+": (given.invuln or 7) < 7,
        f"feel no pain {given.feel_no_pain}+": (given.feel_no_pain or 7) < 7,
        f"mortal: feel no pain {given.feel_no_pain_mortal}+": (given.feel_no_pain_mortal or 7) < 7,
        "stealth": given.stealth,
    }
    return (parse_effect(line) for line, wanted in lines.items() if wanted)


def _label(effect: Effect) -> str:
    return f"Manual: {effect.changes[0].words}{' against mortal wounds' * ('mortal' in effect.fact_names)}"


def manual_actives(side: Attacker | Defender) -> list[ActiveRule]:
    actives = []
    if side.modifiers.model_fields_set:
        effects = _attacking(side.modifiers) if isinstance(side, Attacker) else _defending(side.modifiers)
        actives = [ActiveRule(_label(effect), (effect,)) for effect in effects]
    if side.own_rule:
        actives.append(ActiveRule(OWN_RULE, tuple(map(parse_effect, side.own_rule))))
    return actives
