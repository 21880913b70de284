"""Which rules a unit may use, and which are on."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from webapp.rules.book import Rule, RuleEntry
from webapp.rules.codex import CORE, Codex, Pick
from webapp.rules.names import rule_slug
from webapp.rules.notation.effects import Condition, Fact
from webapp.rules.resolve.context import AttackContext
from webapp.rules.resolve.force import ActiveRule, Force, Setting
from webapp.rules.resolve.needs import unmet_need
from webapp.rules.resolve.unit_facts import UnitFacts, narrow
from webapp.rules.units.datasheet import RETIRED, Datasheet
from webapp.rules.units.own import abilities_of
from webapp.rules.units.unit import Part, Unit, bits


def is_switch(rule: Rule) -> bool:
    """Whether the rule is off until a player turns it on."""
    return rule.entry.optional or rule.entry.kind in ("stratagem", "enhancement")


def _is_on_by_itself(rule: Rule, side: UnitFacts, melee: bool) -> bool:
    def judge(fact: Fact) -> bool:
        return melee == (fact.name == "melee") if fact.name in ("melee", "ranged") else side.holds(fact)

    return narrow(rule.on_when, judge) is not None if rule.on_when else not is_switch(rule)


class HeldRule(NamedTuple):
    """A rule, and the part of the unit that it comes from, if any does."""

    rule: Rule
    part: Part | None = None


@lru_cache(maxsize=4096)
def printed_rules(sheet: Datasheet) -> tuple[Rule, ...]:
    """The core abilities that bear on damage, and the Damaged bracket."""
    entries = {}
    for name in sheet.core:
        if re.fullmatch(r"Feel No Pain [2-6]\+|Stealth", name):
            entries[name] = RuleEntry(kind="ability", effects=[f"own models: {name.lower()}"])
        elif lone := re.fullmatch(r'Lone Operative(?: (12|15|18)["″])?', name):
            line = f"incoming, ranged, beyond {lone[1] or 12}, if not attached: cannot attack"
            entries["Lone Operative"] = RuleEntry(kind="ability", effects=[line])
    if bracket := sheet.damaged:
        lines = [f"if damaged, {line}" if ":" in line else f"if damaged: {line}" for line in bracket.effects]
        entries["Damaged"] = RuleEntry(kind="ability", effects=lines, not_modelled=bracket.not_modelled)
    return tuple(Rule(CORE, sheet.name, name, entry) for name, entry in entries.items())


@dataclass
class Selection:
    """The rules of one side. `always_on` are those that apply unless a player switches them off."""

    side: UnitFacts
    overwatch: bool
    actives: list[ActiveRule] = field(default_factory=list)
    always_on: list[HeldRule] = field(default_factory=list)
    on: list[HeldRule] = field(default_factory=list)
    refused: dict[Pick, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class UnitInArmy:
    """A unit in its army. `codex_of` gives each part's own codex, which differs for allies."""

    unit: Unit
    codex: Codex
    codex_of: Mapping[Part, Codex]
    detachments: tuple[str, ...] = ()
    found: dict[str, Pick] = field(default_factory=dict, init=False)
    """What each name that has been looked up means here."""
    _always_on: dict[object, list[HeldRule]] = field(default_factory=dict, init=False)
    _actives: dict[object, ActiveRule] = field(default_factory=dict, init=False)

    @cached_property
    def base_facts(self) -> UnitFacts:
        """The unit before any rule has changed it."""
        return UnitFacts.of(self.unit)

    @cached_property
    def held_rules(self) -> list[HeldRule]:
        """Every rule that comes with the unit's datasheets, its army and its detachments."""
        return [*self.abilities(), *map(HeldRule, self.army_rules())]

    def abilities(self) -> Iterator[HeldRule]:
        for part in self.unit.parts:
            rules = (*printed_rules(part.sheet), *abilities_of(part.sheet, self.codex_of[part]))
            for rule in rules if part.sheet.id else ():
                if rule.entry.kind != "wargear" or self._carriers(HeldRule(rule, part), 1):
                    yield HeldRule(rule, part)

    @cached_property
    def offered(self) -> list[HeldRule]:
        """The held rules that are not retired. A retired datasheet keeps its abilities."""
        return [
            HeldRule(rule, part)
            for rule, part in self.held_rules
            if not self.codex.is_retired(rule) or (part and part.sheet.mode == RETIRED)
        ]

    def army_rules(self) -> list[Rule]:
        """Those of the core, the army and the chosen detachments."""
        return self.codex.of_groups((*self.detachments, "army", CORE))

    def _carriers(self, held: HeldRule, copies: int) -> int:
        model_groups = self.unit.model_groups
        ids = held.rule.wargear_ids
        return bits([s.part is held.part and sum(map(s.wargear.count, ids)) >= copies for s in model_groups])

    def bearers(self, rule: Rule, side: UnitFacts) -> list[Part]:
        """The parts that may carry an enhancement, characters first."""
        found = []
        for part in (*self.unit.parts[1:], self.unit.parts[0]):
            alone = UnitFacts(self.unit, side.states, side.keywords, side.wounds)
            keywords = alone.unit_keywords = side.keywords_among(self.unit.of(part))
            eligible = rule.entry.upgrade or ("character" in keywords and "epic-hero" not in keywords)
            if (eligible or not part.sheet.id) and alone.fits(rule.bearer):
                found.append(part)
        return found

    def held_rule(self, pick: Pick, side: UnitFacts) -> HeldRule:
        """The picked rule, with the part of the unit that has it."""
        rule = pick.rule
        if rule.entry.kind == "enhancement":
            parts = self.bearers(rule, side)
        else:
            parts = [held.part for held in self.held_rules if held.rule.id == rule.id and held.part]
        return HeldRule(rule, next((part for part in parts if pick.role in ("", part.role)), None))

    def refusal(self, held: HeldRule, side: UnitFacts, setting: Setting, overwatch: bool) -> str:
        """Why the unit cannot have the rule now, or nothing."""
        return self.restriction(held, side, setting, overwatch) or unmet_need(held.rule.needs, side)

    def restriction(self, held: HeldRule, side: UnitFacts, setting: Setting, overwatch: bool) -> str:
        """As `refusal`, but for what a leader or losses cannot change: whose rule it is, and its phase."""
        rule, entry = held.rule, held.rule.entry
        faction = self.codex.faction
        foreign = (
            rule.faction != CORE and not held.part and (not faction or rule.faction not in (faction.id, faction.family))
        )
        if foreign and not (rule.who and side.fits(rule.who)):
            return "It is another faction’s rule."
        if not held.part and not entry.support:
            if entry.kind == "enhancement":
                return f"It needs a bearer: {_in_words(entry.bearer) or 'a Character'}."
            if rule.datasheets and self.unit.parts[0].sheet.id:
                return f"It belongs to {rule.group}" + (" models that carry it." if entry.kind == "wargear" else ".")
        if not side.fits(rule.who) and not (held.part and _has_own_lines(rule)):
            return f"It is only for {_in_words(entry.who)}."
        phases = rule.phases
        if entry.lasts or "any" in phases:
            return ""
        if phases == {"charge"} and not (setting.melee or overwatch or any(e.defending for e in rule.all_effects)):
            return "It is used in the Charge phase, after shooting."
        if phases & {"shooting", "fight"} and not phases & {"command", "movement"}:
            now = {"fight", "charge"} if setting.melee else {"charge"} if overwatch else {"shooting"}
            if not phases & now:
                return f"It holds only in the {' or '.join(sorted(phases)).title().replace('Or', 'or')} phase."
        return ""

    def _active(self, held: HeldRule, option: str, side: UnitFacts) -> ActiveRule:
        rule, part = held
        effects = rule.options[option] if option else rule.effects
        if not side.fits(rule.who):
            effects = tuple(effect for effect in effects if effect.fact_names & {"own-unit", "source"})
        active = ActiveRule(
            Pick(rule, option).label,
            effects,
            (rule_slug(option),) if option else (rule.slug,),
            own=bool(part) or not (rule.entry.support and rule.entry.kind != "army"),
            psychic=rule.entry.psychic or "psychic)" in rule.name.lower(),
            exchange=() if option else rule.exchange,
        )
        if part is None:
            # In a stratagem, "this model" is the unit's first character.
            characters = bits([model_group.kind.character for model_group in self.unit.model_groups])
            single = rule.entry.kind == "stratagem" and characters and any(e.picks_source for e in effects)
            return active._replace(source=characters & -characters) if single else active
        if rule.entry.kind == "wargear":
            copies = tuple(filter(None, (self._carriers(held, count) for count in range(2, 5))))
            return active._replace(source=self._carriers(held, 1), datasheet=self.unit.of(part), copies=copies)
        lasting = rule.entry.kind != "enhancement" and not any(effect.picks_source for effect in effects)
        source = self.unit.of(part) if lasting else self.unit.head(part)
        return active._replace(source=source, datasheet=self.unit.of(part))

    def _activated(self, rule: Rule, option: str) -> Iterator[Pick]:
        """What the rule switches on, beyond any limit on options: the nearest rule or option of each name."""
        near = (rule.group_slug, *self.detachments, "army")
        for effect in rule.options[option] if option else rule.effects:
            for change in (change for change in effect.unit_changes if change.verb == "activates"):
                yield from sorted(self.codex.named(change.text), key=lambda p: p.rule.group_slug not in near)[:1]

    def select(
        self,
        picks: Sequence[Pick],
        off: frozenset[str],
        states: frozenset[str],
        setting: Setting,
        ruled_out: Sequence[tuple[Pick, str]] = (),
    ) -> Selection:
        """`ruled_out` holds the picks that other facts contradict, each with the reason."""
        refused = dict(ruled_out)
        picks = [pick for pick in picks if pick not in refused]
        effects = (effect for pick in picks for effect in pick.rule.effects)
        overwatch = "overwatch" in setting.circumstances or any(effect.fires_overwatch for effect in effects)
        side = UnitFacts.of(self.unit, states)
        for _ in range(3):
            selection = Selection(side, overwatch, refused=dict(refused))
            seen = setting.melee, overwatch, side.unit_keywords
            if seen not in self._always_on:
                unswitched = (held for held in self.offered if _is_on_by_itself(held.rule, side, setting.melee))
                self._always_on[seen] = [h for h in unswitched if not self.refusal(h, side, setting, overwatch)]
            selection.always_on = self._always_on[seen]
            on = {(held, ""): None for held in selection.always_on if held.rule.id not in off}
            for pick in picks:
                held = self.held_rule(pick, side)
                if reason := self.restriction(held, side, setting, overwatch) or unmet_need(pick.needs, side):
                    selection.refused[pick] = reason
                else:
                    on.update({(held, ""): None, (held, pick.option): None})
            for pick in [
                pick for held, option in on if held.rule.activates for pick in self._activated(held.rule, option)
            ]:
                held = self.held_rule(pick, side)
                on.update({(held, ""): None, (held, pick.option): None})
            selection.on = [held for held, option in on if not option]
            lent: set[tuple[str, str]] = set()
            for held, option in on:
                rule = held.rule
                # The same aura counts once (22.01).
                written = rule.entry.effects or rule.entry.options or rule.entry.exchange
                if written and (rule.slug, option) not in lent:
                    key = held, option, side.unit_keywords
                    if key not in self._actives:
                        self._actives[key] = self._active(held, option, side)
                    selection.actives.append(self._actives[key])
                    lent.update([(rule.slug, option)] * rule.entry.support)
            # Who may use a rule is judged after other rules have given their keywords.
            if not any("keyword" in effect.verbs for active in selection.actives for effect in active.effects):
                break
            grown = AttackContext(
                setting, Force(self.unit, tuple(selection.actives), states), Force(self.unit)
            ).attacker
            if grown.keywords == side.keywords:
                break
            side = grown
        return selection


def _has_own_lines(rule: Rule) -> bool:
    """Whether a support rule does something for its owner as well."""
    own = (effect for effect in rule.all_effects if effect.fact_names & {"own-unit", "source"})
    return rule.entry.support and any(not any(map(_excludes_owner, effect.conditions)) for effect in own)


def _excludes_owner(condition: Condition) -> bool:
    return all(fact.name == "own-unit" and fact.negated for fact in condition)


def _in_words(who: str) -> str:
    return who.replace("/", " or ").replace("+", " ").replace("has ", "units with ")
