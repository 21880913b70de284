"""The matchup page's switches, each with what a tap on it would give."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from webapp.matchup.distance import reach, replaced_switches
from webapp.matchup.link import PREFIXES
from webapp.matchup.offers import (
    Offer,
    acts,
    flip,
    flip_situation,
    idle_stratagems,
    offers,
    out_of_reach,
    situations,
    stratagems_elsewhere,
)
from webapp.matchup.previews import Preview, Previewer
from webapp.matchup.setup import Setup
from webapp.rules.book import Rule
from webapp.rules.codex import CORE
from webapp.rules.notation.description import describe

PREFIX_OF = {side: prefix for prefix, side in PREFIXES.items()}


class Switch(NamedTuple):
    field: str
    value: str
    label: str
    on: bool
    preview: Preview | None = None
    rule: Rule | None = None
    text: str = ""
    source: str = ""

    @property
    def is_reroll(self) -> bool:
        """Whether it is an option of Command Re-roll. Those are shown together."""
        return bool(self.rule and self.rule.group_slug == CORE and self.value != self.rule.id)

    @property
    def as_chip(self) -> "Switch":
        """“Command Re-roll: A hit roll” becomes “Hit”."""
        option = re.sub("^An? | roll$", "", self.label.rpartition(": ")[2])
        return self._replace(label=option.capitalize())


@dataclass
class SideSwitches:
    """One side's switches."""

    sections: dict[str, list[Switch]] = field(default_factory=dict)
    always_on: list[Switch] = field(default_factory=list)
    from_any_detachment: list[Switch] = field(default_factory=list)
    out_of_reach: list[Switch] = field(default_factory=list)
    idle: list[Rule] = field(default_factory=list)


def situation_switches(setup: Setup, preview: Previewer | None) -> tuple[list[Switch], list[Switch]]:
    """The situation switches that are on or would change the odds, and then the rest."""
    shown: list[Switch] = []
    rest: list[Switch] = []
    for each in situations(setup):
        if not each.on and each.fact.name in replaced_switches(setup.matchup):
            continue
        result = preview(flip_situation(setup.matchup, each)) if preview and (each.asked or each.on) else None
        fact = each.fact
        name = "situation" if fact.in_situation else f"{PREFIX_OF[fact.side]}.state"
        matters = each.on or (each.asked and not (result and result.same))
        (shown if matters else rest).append(
            Switch(name, fact.name, fact.label, each.on, result, source=each.implied_by)
        )
    return sorted(shown, key=lambda switch: len(switch.label)), rest


def charge_switch(setup: Setup, switches: tuple[list[Switch], list[Switch]]) -> Switch | None:
    """Charged, which a fight also shows beside the answer."""
    found = (each for group in switches for each in group if (each.field, each.value) == ("situation", "charged"))
    return next(found, None) if setup.setting.melee else None


def _text(setup: Setup, side: str, offer: Offer) -> str:
    rule = offer.pick.rule
    if reason := setup.sides[side].selection.refused.get(offer.pick):
        return reason
    effects = offer.effects or (rule.effects if offer.pick.option else ())
    acting = [effect for effect in effects if acts(effect, side == "attacker", setup.setting.melee)]
    if rule.status == "no_effect":
        return rule.summary + " It counts in the whole exchange." * bool(rule.exchange)
    return " ".join(describe(effect, bool(acting)) for effect in acting or effects)


def _source(setup: Setup, side: str, offer: Offer) -> str:
    """Where the rule comes from, unless that is obvious."""
    army, pick = setup.sides[side].army, offer.pick
    if pick.role:
        return next(part.sheet.title for part in army.unit.parts if part.role == pick.role)
    if pick.rule.datasheets:
        return pick.rule.group if offer.section == "support" else ""
    general = pick.rule.group_slug in (CORE, "army") or army.detachments == (pick.rule.group_slug,)
    return "" if general else pick.rule.group


def side_switches(setup: Setup, side: str, preview: Previewer | None) -> SideSwitches:
    prefix, resolved, found = PREFIX_OF[side], setup.sides[side], SideSwitches(idle=idle_stratagems(setup, side))
    for offer in offers(setup, side):
        pick = offer.pick
        result = preview(flip(setup.matchup, side, offer)) if preview else None
        name = ".".join(filter(None, (prefix, pick.role, "rules")))
        text, source = _text(setup, side, offer), _source(setup, side, offer)
        switch = Switch(name, pick.id, pick.label, offer.on, result, pick.rule, text, source)
        if offer.on or not (switch.is_reroll and result and result.same):
            found.sections.setdefault(offer.section, []).append(switch)
    for rule in out_of_reach(setup, side):
        found.out_of_reach.append(Switch(f"{prefix}.rules", rule.id, rule.name, False, None, rule, f"{reach(rule):g}″"))
    for rule in stratagems_elsewhere(setup, side):
        found.from_any_detachment.append(
            Switch(f"{prefix}.rules", rule.id, rule.name, False, None, rule, source=rule.group)
        )
    for rule in dict.fromkeys(holding.rule for holding in resolved.selection.always_on):
        acting = [effect for effect in rule.effects if acts(effect, side == "attacker", setup.setting.melee)]
        if acting or rule.id in resolved.off:
            text = " ".join(map(describe, acting))
            found.always_on.append(
                Switch(f"{prefix}.off", rule.id, rule.name, rule.id in resolved.off, None, rule, text)
            )
    return found
