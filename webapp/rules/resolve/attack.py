"""Turns an `ArmedWeapon` into the engine's `Attack`, and works out its wound roll (05.02, 24.10, 24.23)."""

import operator
from collections import Counter
from itertools import compress, product
from typing import NamedTuple

from webapp.engine import rolls
from webapp.engine.attacks import (
    AUTOMATIC,
    NEVER,
    Attack,
    Damage,
    HitResult,
    IncomingWound,
    OncePerActivation,
    Roll,
    Use,
    WoundResult,
)
from webapp.engine.dice import NOTHING, Dice, Odds, add, mean
from webapp.engine.modifiers import to_wound
from webapp.rules.notation.effects import Fact
from webapp.rules.resolve import hit_roll, save_roll
from webapp.rules.resolve.attack_changes import AttackChanges, once_only_use
from webapp.rules.resolve.context import ActiveModifier
from webapp.rules.resolve.derivation import (
    CoreRule,
    Derivation,
    characteristic,
    modified_roll,
    natural_rolls,
    roll_text,
    with_roll_rerolls,
)
from webapp.rules.resolve.mortal_wounds import mortal_wounds
from webapp.rules.resolve.unit_facts import narrow
from webapp.rules.resolve.weapon import ArmedWeapon, usable_abilities

_COMPARE = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le, "=": operator.eq}
_AT_WOUND = frozenset({"on-wound", "on-critical-wound"})
PER_ATTACK = frozenset({"on-hit", "on-critical-hit", *_AT_WOUND})


class AttackProgress(NamedTuple):
    """What is known so far about one attack, for conditions such as "on critical hit"."""

    critical_hit: bool = False
    critical_wound: bool = False
    mortal: bool = False
    strength: int | None = None


_FACTS_BY_FIELD = (("on-critical-hit",), ("on-critical-wound",), ("mortal",), ("compare", "strength"))
"""For each field of `AttackProgress`, the facts that depend on it."""
_PROGRESS = [[AttackProgress(hit, wound) for wound in (False, True)] for hit in (False, True)]
"""By critical hit, then by critical wound."""
_START = AttackProgress()
_LANCE = CoreRule("Lance")


def _uncritical(roll: Roll) -> Roll:
    """The roll without criticals. One that does nothing must not keep attacks from being identical (04.03.01)."""
    return Roll(roll.needs, NEVER, roll.rerolled, roll.once_only)


class RollPolicy(NamedTuple):
    """The attacker's choices: whether to use Lethal Hits, and whether to re-roll successes to fish for criticals."""

    lethal: bool = True
    fish_hits: bool = False
    fish_wounds: bool = False


class Resolver:
    """Resolves one weapon against one defender.

    `groups` are the defender's model groups in allocation order, and `toughness_groups` those that set its Toughness.
    """

    def __init__(self, armed: ArmedWeapon, groups: tuple[int, ...], toughness_groups: int) -> None:
        self.armed, self.groups, self.toughness_groups = armed, groups, toughness_groups
        self.context, self.setting = armed.context, armed.context.setting
        self.used: set[tuple[bool, str]] = set()
        """The rules that touched this weapon, by whether they are the attacker's and their label."""
        self._pending_facts = {
            fact.name for modifier in armed.modifiers for condition in modifier.pending for fact in condition
        }
        self._asked = (
            [not self._pending_facts.isdisjoint(facts) for facts in _FACTS_BY_FIELD] if self._pending_facts else []
        )
        self._usable: dict[AttackChanges, dict[str, Dice | None]] = {}
        self._changes: dict[tuple[object, ...], AttackChanges] = {}
        self._wound_results: dict[AttackProgress, WoundResult] = {}
        self._partial_coverage = [
            modifier.model_groups
            for modifier in armed.modifiers
            if not modifier.attackers and modifier.model_groups != -1
        ]
        self._hit_results: dict[tuple[bool, bool], HitResult] = {}
        self._attacks: dict[RollPolicy, Attack] = {}
        self._with_mortals = any(modifier.change.verb == "mortals" for modifier in armed.modifiers)
        self._constant = not (
            self._pending_facts
            or self._partial_coverage
            or any(modifier.effect.allocated for modifier in armed.modifiers)
        )
        """Whether the same changes apply throughout the attack and to every model, as they mostly do."""
        if self._constant:
            self.used.update(
                (modifier.attackers, modifier.active.label)
                for modifier in armed.modifiers
                if self._takes_part(modifier)
            )
        self.toughness = self.find_toughness()
        changes = self.changes_at(_START)
        self.ap, self.damage = save_roll.armour_penetration(armed, changes), save_roll.damage(armed, changes)
        self.attacks = hit_roll.attacks(armed, changes)

    def _judge(self, fact: Fact, progress: AttackProgress) -> bool:
        name, armed = fact.name, self.armed
        if name in ("compare", "strength"):
            strength = progress.strength or round(mean(self.strength(armed.changes)))
            if name == "strength":
                return fact.low <= strength <= fact.high
            return bool(_COMPARE[fact.names[0]](strength, self.toughness))
        if name == "ap":
            return fact.low <= save_roll.armour_penetration(armed, armed.changes) <= fact.high
        if name == "unmodified-damage":
            printed = armed.profile.damage
            return fact.low <= printed.number + printed.bonus and printed.most <= fact.high
        if name == "damage":
            values = rolls.outcome(
                save_roll.damage(armed, AttackChanges(modifier for modifier in armed.changes if modifier.attackers))
            )
            return fact.low <= values[0][0] and values[-1][0] <= fact.high
        flags = {
            "mortal": progress.mortal,
            "on-critical-hit": progress.critical_hit,
            "on-critical-wound": progress.critical_wound,
        }
        return flags.get(name, True)

    def changes_at(self, progress: AttackProgress, model_group: int | None = None) -> AttackChanges:
        """The changes that apply at that point: against the whole unit, or once allocated to `model_group`."""
        armed = self.armed
        if self._constant:
            return armed.changes
        covering = (
            None
            if model_group is None
            else tuple(model_groups >> model_group & 1 for model_groups in self._partial_coverage)
        )
        unallocated = progress.mortal and not self.setting.reduce_devastating
        key = *compress(progress, self._asked), covering if self._partial_coverage else None, unallocated
        if key not in self._changes:
            modifiers = (
                armed.unit_modifiers
                if model_group is None
                else [m for m in armed.modifiers if m.attackers or m.model_groups >> model_group & 1]
            )
            if self._pending_facts:
                modifiers = [
                    m for m in modifiers if narrow(m.pending, lambda fact: self._judge(fact, progress)) is not None
                ]
            if unallocated:
                modifiers = [
                    modifier
                    for modifier in modifiers
                    if not (modifier.effect.allocated and modifier.change.stat == "damage")
                ]
            self._changes[key] = AttackChanges(modifiers)
            self.used.update(
                (modifier.attackers, modifier.active.label) for modifier in modifiers if self._takes_part(modifier)
            )
        return self._changes[key]

    def _takes_part(self, modifier: ActiveModifier) -> bool:
        change = modifier.change
        if change.verb in ("stealth", "cover"):
            whole = change.verb == "cover" or modifier in self.armed.unit_modifiers
            return whole and not self.armed.profile.melee
        if change.verb == "reroll-pool":
            return False
        return change.verb != "mortals" or not PER_ATTACK.isdisjoint(modifier.effect.fact_names)

    def strength(self, changes: AttackChanges, why: Derivation | None = None) -> Odds:
        printed = self.armed.profile.strength
        if "strength" not in changes and not why:
            return printed.odds
        return rolls.outcome(characteristic(self.setting.edition, printed, changes, "strength", why))

    def find_toughness(self, why: Derivation | None = None) -> int:
        """The highest among the models that count (05.02.01, 19.02)."""
        changing = [m for m in self.armed.modifiers if m.change.stat == "toughness" and not m.pending]
        if not changing and not why:
            return self.context.defender.unit.toughness_among(self.toughness_groups)
        unit, majority = self.context.defender.unit, [m for m in changing if m.change.verb == "majority"]
        # The majority is counted once, when the unit is targeted.
        toughness_groups = (unit.living & unit.bodyguard or unit.living) if majority else self.toughness_groups
        models: Counter[int] = Counter()
        steps: dict[int, Derivation | None] = {}
        for place, model_group in enumerate(unit.model_groups):
            if toughness_groups >> place & 1:
                changes = AttackChanges(m for m in changing if m.attackers or m.model_groups >> place & 1)
                printed, own = Dice.flat(model_group.kind.toughness), Derivation() if why else None
                value = max(
                    1, rolls.outcome(characteristic(self.setting.edition, printed, changes, "toughness", own))[0][0]
                )
                models[value] += model_group.models
                steps[value] = own
        toughness = max(models, key=lambda value: (bool(majority) * models[value], value), default=1)
        if why:
            why.extend(steps.get(toughness) or ())
            if len({model_group.kind.toughness for model_group in unit.among(-1)}) > 1:
                whose = "The bodyguard’s" if unit.bodyguard & toughness_groups else "The highest"
                why.note(
                    majority[0] if majority else CoreRule("Attached units", f"{whose} Toughness counts"), toughness
                )
        return toughness

    def _abilities(self, changes: AttackChanges) -> dict[str, Dice | None]:
        if not self._pending_facts:
            return self.armed.abilities
        if changes not in self._usable:
            keywords = self.context.defender.unit_keywords
            self._usable[changes] = usable_abilities(self.armed.profile.abilities, changes, keywords)
        return self._usable[changes]

    def wound_roll(self, progress: AttackProgress, strength: int, fishing: bool, why: Derivation | None = None) -> Roll:
        changes = self.changes_at(progress._replace(strength=strength) if self._pending_facts else progress)
        needed = to_wound(strength, self.toughness)
        if why:
            why.note(CoreRule("Wound roll", f"S{strength} against T{self.toughness}"), f"{needed}+")
        if automatic := changes.get("automatic", "wound"):
            if why:
                why.note(automatic[0], roll_text(AUTOMATIC))
            return AUTOMATIC
        abilities = self._abilities(changes)
        lance = int("lance" in abilities and "charged" in self.context.attacker.states)
        needed = modified_roll(changes, "wound", needed, {_LANCE: lance}, why)
        anti = abilities.get("anti")
        roll = Roll(
            *natural_rolls(changes, "wound", needed, {"critical": (CoreRule("Anti"), anti.bonus)} if anti else {}, why)
        )
        banned = next(iter(changes.get("no-reroll", "wound")), None)
        if "twin-linked" in abilities and not banned:
            roll = roll._replace(rerolled=frozenset(range(1, roll.critical if fishing else roll.needs)))
            if why:
                why.note(CoreRule("Twin-linked"), roll_text(roll))
        return with_roll_rerolls(roll, changes, "wound", why, fishing, banned)

    def _precise(self, changes: AttackChanges) -> bool:
        unit = self.context.defender.unit
        if not self.setting.precision or "precision" not in self._abilities(changes):
            return False
        if self.setting.edition.batches and "torrent" in self.armed.abilities:  # 24.37.01
            return False
        allowed = unit.bodyguard or not self.setting.edition.precision_needs_attached_unit
        return (
            bool(allowed)
            and len(self.groups) > 1
            and any(model_group.kind.character for model_group in unit.model_groups)
        )

    def _incoming_wound(self, progress: AttackProgress) -> IncomingWound:
        model_groups = self.context.defender.unit.model_groups
        known: dict[tuple[object, ...], tuple[Damage, Roll]] = {}
        by_group = []
        for place in self.groups:
            kind, changes = model_groups[place].kind, self.changes_at(progress, place)
            key = kind.defences, changes
            if key not in known:
                save = AUTOMATIC if progress.mortal else save_roll.save_roll(self.armed, kind, changes)
                known[key] = save_roll.damage_to_model(self.armed, kind, changes, not progress.mortal), save
            by_group.append(known[key])
        damages, saves = zip(*by_group, strict=True)
        pooled = self.setting.edition.batches and not progress.mortal and len(set(saves)) > 1
        ap = save_roll.armour_penetration(self.armed, self.changes_at(progress)) if pooled else 0
        return IncomingWound(damages, () if progress.mortal else saves, self._precise(self.changes_at(progress)), ap)

    def _mortals(self, progress: AttackProgress, at_wound: bool) -> tuple[Odds, bool]:
        """The extra mortal wounds on a hit, or with `at_wound` on a wound, and whether they end the attack."""
        if not self._with_mortals:
            return NOTHING, False
        changes = self.changes_at(progress)
        total, ends = NOTHING, False
        for modifier in (*changes.get("mortals"), *changes.get("mortals", "instead")):
            names = modifier.effect.fact_names
            if names & PER_ATTACK and bool(names & _AT_WOUND) == at_wound:
                damage = save_roll.damage(self.armed, self.changes_at(progress._replace(mortal=True)))
                rolled = rolls.rolled(damage._replace(once_only=()), mean, {}, 0)[0]
                total = add(total, mortal_wounds(self.context, modifier, rolled))
                ends = ends or modifier.change.stat == "instead"
        return total, ends

    def _wound_result(self, critical_hit: bool, critical_wound: bool) -> WoundResult:
        critical_hit = critical_hit and "on-critical-hit" in self._pending_facts
        if critical_wound and "on-critical-wound" not in self._pending_facts:
            critical_wound = "devastating-wounds" in self._abilities(self.changes_at(_PROGRESS[critical_hit][True]))
        progress = _PROGRESS[critical_hit][critical_wound]
        if progress not in self._wound_results:
            mortals, ends = self._mortals(progress, at_wound=True)
            devastating = progress.critical_wound and "devastating-wounds" in self._abilities(self.changes_at(progress))
            self._wound_results[progress] = WoundResult(
                None if ends else self._incoming_wound(progress._replace(mortal=True) if devastating else progress),
                mortals,
            )
        return self._wound_results[progress]

    def _hit_result(self, critical_hit: bool, policy: RollPolicy) -> HitResult:
        progress = _PROGRESS[critical_hit and "on-critical-hit" in self._pending_facts][False]
        mortals, ends = self._mortals(progress, at_wound=False)
        if ends:
            return HitResult(mortals=mortals)
        plain = self._wound_result(critical_hit, False)
        if critical_hit and policy.lethal and "lethal-hits" in self._abilities(self.changes_at(progress)):
            return HitResult(((1.0, AUTOMATIC),), plain, plain, mortals)
        key = progress.critical_hit, policy.fish_wounds
        if key not in self._hit_results:
            strengths = self.strength(self.changes_at(progress))
            wound_rolls = [
                (chance, self.wound_roll(progress, value, policy.fish_wounds)) for value, chance in strengths
            ]
            critical = self._wound_result(critical_hit, True) if any(roll.needs for _, roll in wound_rolls) else plain
            if critical == plain:
                wound_rolls = [(chance, _uncritical(roll)) for chance, roll in wound_rolls]
            self._hit_results[key] = HitResult(tuple(wound_rolls), plain, critical, mortals)
        return self._hit_results[key]

    def attack(self, policy: RollPolicy) -> Attack:
        if policy not in self._attacks:
            self._attacks[policy] = self._attack(policy)
        return self._attacks[policy]

    def _attack(self, policy: RollPolicy) -> Attack:
        armed, changes = self.armed, self.changes_at(_START)
        hit = hit_roll.hit_roll(armed, changes, policy.fish_hits)
        marks = [modifier for modifier in changes.get("mortals") if "after-hitting" in modifier.effect.fact_names]
        plain = self._hit_result(False, policy)
        critical = self._hit_result(True, policy) if hit.needs else plain
        sustained = (
            self._abilities(self.changes_at(_PROGRESS[True][False])).get("sustained-hits") if hit.needs else None
        )
        if marks:
            hit = hit._replace(once_only=(*hit.once_only, *map(mark, marks)))
        if critical == plain and not sustained:
            hit, critical = _uncritical(hit), plain
        extras = (part.mortals for way in (plain, critical) for part in (way, way.plain, way.critical))
        mortal = self._one_mortal_wound() if self._with_mortals and any(odds != NOTHING for odds in extras) else None
        profile = hit_roll.skill(armed, changes), self.strength(changes), self.ap, self.damage
        return Attack(hit, plain, critical, sustained.odds if sustained else NOTHING, mortal, profile)

    def _one_mortal_wound(self) -> IncomingWound:
        model_groups, progress = self.context.defender.unit.model_groups, AttackProgress(mortal=True)
        needs = (
            save_roll.feel_no_pain(model_groups[place].kind, self.changes_at(progress, place)) for place in self.groups
        )
        precise = not self.setting.edition.batches and self._precise(self.changes_at(AttackProgress(True, True)))
        return IncomingWound(tuple(Damage(save_roll.ONE_POINT, each) for each in needs), (), precise)

    def policies(self) -> list[RollPolicy]:
        """The policies that the players' choices leave open, the simplest first."""
        setting = self.setting
        lethal = setting.lethal_hits if setting.edition.lethal_hits_optional else "always"
        lethals = [lethal != "never"]
        may_decline = lethal == "best" and "lethal-hits" in self._abilities(self.changes_at(_PROGRESS[True][False]))
        if may_decline and self._wound_result(True, True) != self._wound_result(True, False):
            lethals.append(False)
        fishing = [False, True] if setting.rerolls == "best" else [setting.rerolls == "non-critical"]
        return list(map(RollPolicy._make, product(lethals, fishing, fishing)))


def mark(modifier: ActiveModifier) -> OncePerActivation:
    """Has the engine record that an attack hit, for mortal wounds that follow "after hitting"."""
    return once_only_use(modifier, Use.MARK)
