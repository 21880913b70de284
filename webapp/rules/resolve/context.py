"""The attacker and the defender together: which of their rules' changes apply, and to which models."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import NamedTuple

from webapp.rules.names import rule_slug
from webapp.rules.notation.effects import About, Change, Condition, Count, Effect, Fact
from webapp.rules.notation.states import with_implied
from webapp.rules.resolve.distance import Span, asks_distance, span_of
from webapp.rules.resolve.force import ActiveRule, Force, Setting
from webapp.rules.resolve.unit_facts import UnitFacts, narrow

RuleRoll = tuple[bool, str, str, int]
"""Identifies a roll or test that a rule calls for, as in "on a 4+".

It holds whether the attacker makes it, the rule, "roll" or the kind of test, and its modifier. Two rules that
depend on the same test have the same value.
"""

RollResults = Mapping[RuleRoll, int]
"""The face of each roll, or 1 for a test passed and 0 for one failed."""


class ActiveModifier(NamedTuple):
    """A change whose conditions on whole units are met. `pending` are those on the weapon or attack, judged later."""

    change: Change
    pending: tuple[Condition, ...]
    model_groups: int
    """Which of its owner's model groups it covers, one bit for each. -1 is all of them."""
    attackers: bool
    """Whether its owner is the attacker."""
    active: ActiveRule
    effect: Effect

    @property
    def key(self) -> tuple[object, ...]:
        """A cache key: equal for modifiers that do the same, and quick to hash."""
        return self.effect, id(self.change), self.pending, self.model_groups, self.attackers, self.active.label


def rule_roll_of(fact: Fact, active: ActiveRule, attackers: bool) -> RuleRoll | None:
    if fact.name == "roll":
        return attackers, active.label, "roll", 0
    if fact.name == "test":
        return (
            attackers == (fact.about is About.UNIT),
            fact.names[2] or rule_slug(active.label),
            fact.names[0],
            fact.low,
        )
    return None


def _is_cover(fact: Fact) -> bool:
    return fact.name == "state" and "cover" in fact.names


class AttackContext:
    """Both sides with their rules applied to the units. Its dicts are keyed by True for the attacker."""

    def __init__(
        self, setting: Setting, attacker: Force, defender: Force, roll_results: RollResults | None = None
    ) -> None:
        self.setting, self.roll_results = setting, roll_results or {}
        self.forces = {True: attacker, False: defender}
        self.sides = {key: UnitFacts.of(force.unit, with_implied(force.states)) for key, force in self.forces.items()}
        self.attacker, self.defender = self.sides[True], self.sides[False]
        self.circumstances = with_implied(setting.circumstances)
        self.applied: set[tuple[bool, str]] = set()
        """The rules that changed a unit as a whole, by whether they are the attacker's and their label."""
        self._cover_givers: set[tuple[bool, str]] = set()
        self._apply_unit_changes()

    def _apply_unit_changes(self) -> None:
        """Applies the changes to the units themselves. Keywords and states go first, as conditions depend on them."""
        if "engaged-elsewhere" in self.circumstances or self.setting.melee:
            self.attacker.states |= {"engaged"}
        if self.setting.melee or "target-engaged" in self.circumstances:
            self.defender.states |= {"engaged"}
        for (attackers, _, kind, _), passed in self.roll_results.items():
            if kind == "battle-shock" and not passed:
                self.sides[attackers].states |= {"battle-shocked"}
        early = []
        for attackers, force in self.forces.items():
            self.sides[attackers].rules = frozenset(name for active in force.actives for name in active.names)
            early += [(attackers, a, e) for a in force.actives for e in a.effects if e.unit_changes]
        for verbs in (("keyword",), ("keyword", "state"), ("add", "set", "battle-shock-dice", "reroll-leadership")):
            for attackers, active, effect in early:
                if effect.verbs.isdisjoint(verbs):
                    continue
                for modifier in self._modifiers_of(attackers, active, effect, to_units=True):
                    if modifier.change.verb in verbs and not modifier.pending:
                        self._apply(modifier)
        if not self.setting.melee and "cover" not in self.defender.states and self._asks_about_cover():
            self._cover_from_rules()

    def _asks_about_cover(self) -> bool:
        effects = (effect for force in self.forces.values() for active in force.actives for effect in active.effects)
        return any(_is_cover(fact) for effect in effects for fact in effect.facts)

    def _cover_from_rules(self) -> None:
        """A rule can give the whole unit cover, and in 11th so does Stealth (24.33)."""
        verbs = ("cover", "stealth") if self.setting.edition.stealth_is_cover else ("cover",)
        living = self.defender.unit.living
        given = (modifier for modifier in self.modifiers() if modifier.change.verb in verbs and not modifier.pending)
        self._cover_givers = {(m.attackers, m.active.label) for m in given if m.model_groups & living == living}

    def _apply(self, modifier: ActiveModifier) -> None:
        change = modifier.change
        side = self.sides[modifier.attackers != change.on_enemy]
        model_groups = -1 if change.on_enemy else modifier.model_groups
        if change.verb == "keyword":
            side.set_keyword(change.stat, model_groups, change.number >= 0)
        elif change.stat == "overwatch":
            if not modifier.attackers:
                return
            self.circumstances |= {"overwatch"}
        elif change.verb == "state":
            side.states |= with_implied(frozenset([change.stat]))
        elif change.verb == "battle-shock-dice":
            side.battle_shock_dice = change.number
        elif change.verb == "reroll-leadership":
            side.leadership_rerolls |= {change.text}
        elif change.stat == "leadership":
            side.leadership_bonus += change.number if change.verb == "add" else side.leadership - change.number
        else:
            for place, model_group in enumerate(side.unit.model_groups):
                if model_groups >> place & 1:
                    more = change.number - (model_group.kind.wounds if change.verb == "set" else 0)
                    side.wounds[place] = max(1, side.wounds[place] + more)
        if change.stat == "overwatch" or (change.stat == "wounds" and side is self.defender):
            self.applied.add((modifier.attackers, modifier.active.label))

    def with_defender_keywords(self, keywords: frozenset[str]) -> "AttackContext":
        """A copy in which the defender has only these keywords, as when the models with the others are dead."""
        context = object.__new__(AttackContext)
        context.__dict__.update(self.__dict__)
        context.defender = replace(self.defender)
        context.defender.unit_keywords = keywords
        context.sides = {True: self.attacker, False: context.defender}
        return context

    def judge(self, fact: Fact, active: ActiveRule, attackers: bool) -> bool | None:
        """Whether the fact is true, or None if that depends on a roll, a model, a weapon or an attack."""
        about = fact.about
        if about is About.MATCHUP and fact.name in ("melee", "ranged"):
            return self.setting.melee == (fact.name == "melee")
        if rule_roll := rule_roll_of(fact, active, attackers):
            if rule_roll not in self.roll_results:
                return None
            result = self.roll_results[rule_roll]
            return (
                fact.low <= result <= fact.high
                if rule_roll[2] == "roll"
                else bool(result) == (fact.names[1] == "passed")
            )
        # A rule that gives cover and asks about it means cover from elsewhere.
        if _is_cover(fact) and attackers == (about is About.ENEMY) and self._cover_givers - {(attackers, active.label)}:
            return True
        if about is About.UNIT:
            return self.sides[attackers].holds(fact, active)
        if about is About.ENEMY:
            return self.sides[not attackers].holds(fact)
        if about is not About.MATCHUP:
            return None
        if fact.name == "rule":
            return not self.sides[attackers].rules.isdisjoint(fact.names)
        if fact.name == "own-unit":
            return active.own
        name = fact.names[0]
        if self.setting.melee and name != "closest":
            return name.startswith("within")
        return self.span.holds(name) if asks_distance(fact) else name in self.circumstances

    def span_for(self, weapon_range: int) -> Span:
        engaged, overwatch = "engaged" in self.attacker.states, "overwatch" in self.circumstances
        return span_of(self.setting, engaged, overwatch, weapon_range)

    @property
    def span(self) -> Span:
        """How far apart the units can be."""
        return self.span_for(0)

    def _depends_on_weapon(self, fact: Fact) -> bool:
        """Whether a circumstance may hold for some ranged weapons and not for others."""
        name = fact.names[0]
        if name.startswith("within"):
            return not (self.span.holds(name) or self.span.denies(name))
        if name == "half-range":
            return name not in self.circumstances
        return name == "indirect" and name in self.circumstances

    def pending(self, effect: Effect, active: ActiveRule, attackers: bool) -> tuple[Condition, ...] | None:
        """The effect's conditions that are left for a roll, a model, a weapon or an attack; None if one has failed."""
        by_weapon = effect.changes_weapons and not self.setting.melee

        def judge(fact: Fact) -> bool | None:
            if by_weapon and fact.name == "circumstance" and self._depends_on_weapon(fact):
                return None
            return self.judge(fact, active, attackers)

        return narrow(effect.conditions, judge)

    def _modifiers_of(
        self, attackers: bool, active: ActiveRule, effect: Effect, to_units: bool = False
    ) -> Iterator[ActiveModifier]:
        changes = effect.unit_changes if to_units else effect.attacking if attackers else effect.defending
        side = self.sides[attackers]
        if not changes or (active.own and not active.source & side.unit.living) or (attackers and effect.incoming):
            return
        pending = self.pending(effect, active, attackers)
        if pending is None:
            return
        if not effect.picks_models:
            yield from (ActiveModifier(change, pending, -1, attackers, active, effect) for change in changes)
            return
        for source in (active.source, *(active.copies if effect.picks_source else ())):
            for left, model_groups in self._by_model_group(side, pending, active._replace(source=source)).items():
                if "one-model" in effect.fact_names:
                    model_groups = 1 << model_groups.bit_length() - 1
                if not attackers and model_groups == (1 << len(side.unit.model_groups)) - 1:
                    model_groups = -1
                yield from (ActiveModifier(change, left, model_groups, attackers, active, effect) for change in changes)

    @staticmethod
    def _by_model_group(
        side: UnitFacts, pending: tuple[Condition, ...], active: ActiveRule
    ) -> dict[tuple[Condition, ...], int]:
        where = {f: side.groups_where(f, active) for condition in pending for f in condition if f.about is About.MODEL}
        found: dict[tuple[Condition, ...], int] = {}
        for place in range(len(side.unit.model_groups)):
            truth = {fact: bool(model_groups >> place & 1) for fact, model_groups in where.items()}
            if (left := narrow(pending, truth.get)) is not None:
                found[left] = found.get(left, 0) | 1 << place
        return found

    def modifiers(self) -> list[ActiveModifier]:
        """Both sides' changes to this attack, leaving out those whose conditions have already failed."""
        modifiers = [
            modifier
            for attackers, force in self.forces.items()
            for active in force.actives
            for effect in active.effects
            for modifier in self._modifiers_of(attackers, active, effect)
        ]
        # Stealth needs every model to have it, but not from the same rule (24.33).
        for verb in ("stealth", "cover"):
            found = [
                place
                for place, modifier in enumerate(modifiers)
                if modifier.change.verb == verb and not modifier.pending
            ]
            covered = reduce(or_, (modifiers[place].model_groups for place in found), 0)
            for place in found:
                modifiers[place] = modifiers[place]._replace(model_groups=covered)
        return modifiers

    def count(self, modifier: ActiveModifier, per: Count, wargear: tuple[str, ...] | None = None) -> int:
        """Wargear is counted in `wargear` if that is given, and otherwise on the models that the change covers."""
        own = list(self.sides[modifier.attackers].unit.among(modifier.model_groups))
        kind, _, item = per.of.partition(":")
        if kind == "enemy-models":
            return self.sides[not modifier.attackers].unit.models // per.each
        if kind == "models":
            return sum(model_group.models for model_group in own) // per.each
        if kind == "toughness":
            return max((model_group.kind.toughness for model_group in own), default=0)
        carried = sum(s.wargear.count(item) * s.models for s in own) if wargear is None else wargear.count(item)
        return max(0, carried - (kind == "other"))
