"""The matchup page's switches: facts, rules, and rules to ignore."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from webapp.exchange import switches as exchange
from webapp.matchup.distance import reach, replaced_switches
from webapp.matchup.offers import Offer, acts, idle_stratagems, offers, out_of_reach, situations, stratagems_elsewhere
from webapp.matchup.setup import Setup
from webapp.rules.book import Rule
from webapp.rules.codex import CORE, Pick
from webapp.rules.notation.description import describe


class Switch(NamedTuple):
    key: str
    """As in a link."""
    value: str
    label: str
    on: bool
    side: str = ""
    unit: str | None = None
    rule: Rule | None = None
    text: str = ""
    source: str = ""
    section: str = "fact"
    idle: bool = False
    """It is on, and does not apply just now."""
    standing: str = ""
    """In a game: that it is paid, or why it cannot be used."""

    @property
    def id(self) -> str:
        return f"{self.key}={self.value}"

    @property
    def edit(self) -> str:
        """What a tap on it says."""
        return f"{self.unit + '@' if self.unit else ''}{'off' if self.on else 'on'}:{self.id}"

    @property
    def is_reroll(self) -> bool:
        """Whether it is an option of Command Re-roll. Those are shown together."""
        return bool(self.rule and self.rule.group_slug == CORE and self.value != self.rule.id)

    @property
    def short_label(self) -> str:
        """“Command Re-roll: A hit roll” becomes “Hit”."""
        option = self.label.rpartition(": ")[2] if self.rule else self.label
        return re.sub("^An? | roll$", "", option).capitalize() if self.is_reroll else option


@dataclass
class SideSwitches:
    sections: dict[str, list[Switch]] = field(default_factory=dict)
    always_on: list[Switch] = field(default_factory=list)
    from_any_detachment: list[Switch] = field(default_factory=list)
    out_of_reach: list[Switch] = field(default_factory=list)
    idle: list[Rule] = field(default_factory=list)


def _switch(setup: Setup, side: str, field: str, value: str, label: str, on: bool, rule: Rule | None = None) -> Switch:
    return Switch(f"{side[0]}.{field}", value, label, on, side, setup.matchup.side(side).unit, rule)


def fact_switches(setup: Setup) -> list[Switch]:
    """Those that no rule or weapon in play asks about are in the section `rare`."""
    found = []
    for each in situations(setup):
        fact = each.fact
        if each.on or fact.name not in replaced_switches(setup.matchup):
            switch = Switch("situation", fact.name, fact.label, each.on, fact.side)
            switch = switch if fact.in_situation else _switch(setup, fact.side, "state", fact.name, fact.label, each.on)
            found.append(switch._replace(source=each.implied_by, section="fact" if each.on or each.asked else "rare"))
    return found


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


def _standing(setup: Setup, side: str, pick: Pick) -> str:
    return "Paid" if setup.availability.paid(side, pick.rule) else setup.availability.refusal(side, pick)


def rule_switches(setup: Setup, side: str) -> list[Switch]:
    found = []
    for offer in offers(setup, side):
        pick = offer.pick
        switch = _switch(setup, side, f"{pick.role}.rules".lstrip("."), pick.id, pick.label, offer.on, pick.rule)
        text, source = _text(setup, side, offer), _source(setup, side, offer)
        standing = _standing(setup, side, pick)
        idle = pick in setup.sides[side].selection.refused
        found.append(switch._replace(text=text, source=source, section=offer.section, idle=idle, standing=standing))
    return found


def exchange_switches(setup: Setup, side: str) -> list[Switch]:
    """Those that bear only on the defender's attacks are in the section `reversed`."""
    return [
        _switch(setup, side, "rules.exchange", each.pick.id, each.pick.label, each.on, each.pick.rule)._replace(
            text=each.text,
            section="reversed" if each.reversed_roles else "exchange",
            standing=_standing(setup, side, each.pick),
        )
        for each in exchange.switches(setup, side)
    ]


def side_switches(setup: Setup, side: str, rules: list[Switch]) -> SideSwitches:
    resolved, found = setup.sides[side], SideSwitches(idle=idle_stratagems(setup, side))
    for switch in rules:
        found.sections.setdefault(switch.section, []).append(switch)
    for rule in out_of_reach(setup, side):
        switch = _switch(setup, side, "rules", rule.id, rule.name, False, rule)
        found.out_of_reach.append(switch._replace(text=f"Use it from {reach(rule):g}″."))
    for rule in stratagems_elsewhere(setup, side):
        switch = _switch(setup, side, "rules", rule.id, rule.name, False, rule)
        found.from_any_detachment.append(switch._replace(source=rule.group))
    for rule in dict.fromkeys(held.rule for held in resolved.selection.always_on):
        acting = [effect for effect in rule.effects if acts(effect, side == "attacker", setup.setting.melee)]
        if acting or rule.id in resolved.off:
            switch = _switch(setup, side, "off", rule.id, f"Ignore {rule.name}", rule.id in resolved.off, rule)
            found.always_on.append(switch._replace(text=" ".join(map(describe, acting))))
    return found
