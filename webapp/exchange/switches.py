"""The rules that are worth a switch in an exchange, beyond those of the matchup page."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from webapp.matchup.offers import acts, offers
from webapp.matchup.setup import ResolvedSide, Setup
from webapp.rules.book import Rule
from webapp.rules.codex import Pick
from webapp.rules.names import rule_slug
from webapp.rules.notation.description import describe
from webapp.rules.notation.effects import About, Change, Effect, Fact
from webapp.rules.resolve.selection import HeldRule, is_switch
from webapp.rules.resolve.unit_facts import UnitFacts, narrow

_FIGHT_ONLY = frozenset({"fights-first", "fights-next", "fights-on-death", "no-overwatch"})


class Switch(NamedTuple):
    pick: Pick
    on: bool
    text: str
    reversed_roles: bool
    """It bears on the defender's attacks, and on nothing else."""


def _bears(change: Change, attackers: bool, melee: bool) -> bool:
    if change.stat in ("charge", "enemy-charge"):
        return melee and attackers == (change.stat == "charge")
    if change.verb in _FIGHT_ONLY:
        return melee and (attackers or change.verb != "no-overwatch")
    if change.verb == "endangers":
        return melee or not attackers
    if change.verb == "shoots-on-death":
        return not melee and not attackers
    return not change.verb.startswith("suffers")


def _lines(rule: Rule, side: UnitFacts, attackers: bool, melee: bool) -> list[Effect]:
    explodes = any("deadly-demise" in part.sheet.ability_slugs for part in side.unit.parts)

    def judge(fact: Fact) -> bool | None:
        if fact.about is About.UNIT and fact.name == "keywords":
            return side.holds(fact)
        return melee == (fact.name == "melee") if fact.name in ("melee", "ranged") else None

    return [
        effect
        for effect in rule.exchange
        if narrow(effect.conditions, judge) is not None
        and any(_bears(c, attackers, melee) and (explodes or c.verb != "explodes") for c in effect.changes)
    ]


def _usable(setup: Setup, resolved: ResolvedSide) -> Iterator[tuple[Rule, bool]]:
    """Each rule that the unit can have, and whether it can have it in the matchup's own phase."""
    army, side = resolved.army, resolved.selection.side
    earlier = [(replace(setup.setting, melee=False), overwatch) for overwatch in (False, True)] * setup.setting.melee
    own = {holding.rule.slug for holding in army.offered}
    has = partial(setup.availability.has, resolved.name)
    lent = {rule.slug: HeldRule(rule) for rule in reversed(army.codex.lent) if rule.slug not in own and has(rule)}
    for holding in (each for each in (*army.offered, *lent.values()) if each.part or has(each.rule)):
        holding = army.held_rule(Pick(holding.rule), side) if holding.rule.entry.kind == "enhancement" else holding
        now = not army.refusal(holding, side, setup.setting, False)
        if now or any(not army.refusal(holding, side, *when) for when in earlier):
            yield holding.rule, now


def switches(setup: Setup, name: str) -> list[Switch]:
    resolved, attackers, melee = setup.sides[name], name == "attacker", setup.setting.melee
    on = {pick.id for pick in resolved.picks}
    standing = {holding.rule.id for holding in resolved.army.offered if not is_switch(holding.rule)}
    standing.update(holding.rule.id for holding in resolved.selection.always_on)
    elsewhere = {offer.pick.id for offer in offers(setup, name) if not offer.on}
    usable = dict(_usable(setup, resolved))
    lines = {rule: _lines(rule, resolved.selection.side, attackers, melee) for rule in usable}
    found: dict[str, Switch] = {}
    for rule, now in usable.items():
        own = [e for e in lines[rule] if now or any("charge" in c.stat or c.verb == "no-overwatch" for c in e.changes)]
        snap = [e for e in rule.effects if melee and not attackers and e.fires_overwatch]
        for option, effects in {"": rule.effects, **rule.options}.items():
            pick = Pick(rule, option)
            named = [e for e in own if any(rule_slug(option) in f.names for f in e.facts if f.name == "rule")]
            shown = named if option else [*snap, *(e for e in own if not _needs_option(rule, e))]
            turned = [e for e in effects if melee and now and acts(e, not attackers, True)]
            if not attackers and melee:
                turned += filter(_aids_overwatch, effects)
            if (option or rule.id not in standing) and (shown or (turned and pick.id not in elsewhere)):
                text = " ".join(dict.fromkeys(map(describe, shown or turned)))
                found.setdefault(pick.id, Switch(pick, pick.id in on, text, not shown))
    return list(found.values())


def _aids_overwatch(effect: Effect) -> bool:
    asked = any(fact.names == ("overwatch",) and not fact.negated for fact in effect.facts)
    return any(asked or change.verb == "overwatch" for change in effect.attacking)


def _needs_option(rule: Rule, effect: Effect) -> bool:
    options = set(map(rule_slug, rule.options))
    return any(fact.name == "rule" and not fact.negated and options.intersection(fact.names) for fact in effect.facts)
