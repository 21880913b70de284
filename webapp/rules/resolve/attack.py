"""Turns an armed weapon into the engine's `Attack`, from the wound roll on (05.02, 24.10, 24.23)."""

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
from webapp.engine.modifiers import amount, capped, modify, thresholds, to_wound
from webapp.rules.notation.effects import Fact
from webapp.rules.resolve import hit_roll as hitting
from webapp.rules.resolve import save_roll as saving
from webapp.rules.resolve.attack_changes import AttackChanges, spare
from webapp.rules.resolve.context import ActiveModifier
from webapp.rules.resolve.mortal_wounds import mortal_wounds
from webapp.rules.resolve.unit_facts import narrow
from webapp.rules.resolve.weapon import ArmedWeapon, usable_abilities

_COMPARE = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le, "=": operator.eq}
_AT_WOUND = frozenset({"on-wound", "on-critical-wound"})
PER_ATTACK = frozenset({"on-hit", "on-critical-hit", *_AT_WOUND})


class Moment(NamedTuple):
    """How far one attack has come."""

    critical_hit: bool = False
    critical_wound: bool = False
    mortal: bool = False
    strength: int | None = None


_ASKING = (("on-critical-hit",), ("on-critical-wound",), ("mortal",), ("compare", "strength"))
"""The facts that `Resolver._judge` reads from each field of a moment."""
_MOMENTS = [[Moment(hit, wound) for wound in (False, True)] for hit in (False, True)]
"""By critical hit, then by critical wound."""
_START = Moment()


def _uncritical(roll: Roll) -> Roll:
    """A critical that does nothing must not keep attacks from being identical (04.03.01)."""
    return Roll(roll.needs, NEVER, roll.rerolled, roll.once_only)


class Style(NamedTuple):
    """The attacker's choices in rolling a weapon."""

    lethal: bool = True
    fish_hits: bool = False
    fish_wounds: bool = False


class Resolver:
    """`groups` are the defender's stands in allocation order, and `tough` those that set its Toughness."""

    def __init__(self, arming: ArmedWeapon, groups: tuple[int, ...], tough: int) -> None:
        self.arming, self.groups, self.tough = arming, groups, tough
        self.context, self.setting = arming.context, arming.context.setting
        self.used: set[tuple[bool, str]] = set()
        """The rules that touched this weapon, by whether they are the attacker's and their label."""
        self._open = {fact.name for live in arming.lives for condition in live.pending for fact in condition}
        self._asked = [not self._open.isdisjoint(facts) for facts in _ASKING] if self._open else []
        self._usable: dict[AttackChanges, dict[str, Dice | None]] = {}
        self._bundles: dict[tuple[object, ...], AttackChanges] = {}
        self._landings: dict[Moment, WoundResult] = {}
        self._partial = [live.model_groups for live in arming.lives if not live.attackers and live.model_groups != -1]
        self._woundings: dict[tuple[bool, bool], HitResult] = {}
        self._attacks: dict[Style, Attack] = {}
        self._with_mortals = any(live.change.verb == "mortals" for live in arming.lives)
        self._steady = not (self._open or self._partial or any(live.effect.allocated for live in arming.lives))
        """Whether the same changes hold at every moment and for every model, as they mostly do."""
        if self._steady:
            self.used.update((live.attackers, live.active.label) for live in arming.lives if self._bears(live))
        self.toughness = self._toughness()
        bundle = self.bundle(_START)
        self.ap, self.damage = saving.armour_penetration(arming, bundle), saving.damage(arming, bundle)
        self.attacks = hitting.attacks(arming, bundle)

    def _judge(self, fact: Fact, moment: Moment) -> bool:
        name, arming = fact.name, self.arming
        if name in ("compare", "strength"):
            strength = moment.strength or round(mean(self.strength(arming.bundle)))
            if name == "strength":
                return fact.low <= strength <= fact.high
            return bool(_COMPARE[fact.names[0]](strength, self.toughness))
        if name == "ap":
            return fact.low <= saving.armour_penetration(arming, arming.bundle) <= fact.high
        if name == "unmodified-damage":
            printed = arming.profile.damage
            return fact.low <= printed.number + printed.bonus and printed.most <= fact.high
        if name == "damage":
            values = rolls.outcome(
                saving.damage(arming, AttackChanges(live for live in arming.bundle if live.attackers))
            )
            return fact.low <= values[0][0] and values[-1][0] <= fact.high
        flags = {
            "mortal": moment.mortal,
            "on-critical-hit": moment.critical_hit,
            "on-critical-wound": moment.critical_wound,
        }
        return flags.get(name, True)

    def bundle(self, moment: Moment, model_group: int | None = None) -> AttackChanges:
        """The changes at that moment: to the attack on the unit, or to its landing on one stand."""
        arming = self.arming
        if self._steady:
            return arming.bundle
        covering = (
            None if model_group is None else tuple(model_groups >> model_group & 1 for model_groups in self._partial)
        )
        unallocated = moment.mortal and not self.setting.reduce_devastating
        key = *compress(moment, self._asked), covering if self._partial else None, unallocated
        if key not in self._bundles:
            lives = (
                arming.unit_lives
                if model_group is None
                else [v for v in arming.lives if v.attackers or v.model_groups >> model_group & 1]
            )
            if self._open:
                lives = [v for v in lives if narrow(v.pending, lambda fact: self._judge(fact, moment)) is not None]
            if unallocated:
                lives = [live for live in lives if not (live.effect.allocated and live.change.stat == "damage")]
            self._bundles[key] = AttackChanges(lives)
            self.used.update((live.attackers, live.active.label) for live in lives if self._bears(live))
        return self._bundles[key]

    def _bears(self, live: ActiveModifier) -> bool:
        change = live.change
        if change.verb in ("stealth", "cover"):
            whole = change.verb == "cover" or live in self.arming.unit_lives
            return whole and not self.arming.profile.melee
        if change.verb == "reroll-pool":
            return False
        return change.verb != "mortals" or not PER_ATTACK.isdisjoint(live.effect.fact_names)

    def strength(self, bundle: AttackChanges) -> Odds:
        if "strength" not in bundle:
            return self.arming.profile.strength.odds
        return rolls.outcome(amount(self.setting.edition, self.arming.profile.strength, bundle.modifiers("strength")))

    def _toughness(self) -> int:
        """The highest among the models that count (05.02.01, 19.02)."""
        changing = [v for v in self.arming.lives if v.change.stat == "toughness" and not v.pending]
        if not changing:
            return self.context.defender.unit.toughness_among(self.tough)
        unit, majority = self.context.defender.unit, any(v.change.verb == "majority" for v in changing)
        # The majority is counted once, when the unit is targeted.
        tough = (unit.living & unit.bodyguard or unit.living) if majority else self.tough
        models: Counter[int] = Counter()
        for place, model_group in enumerate(unit.model_groups):
            if tough >> place & 1:
                modifiers = AttackChanges(v for v in changing if v.attackers or v.model_groups >> place & 1).modifiers(
                    "toughness"
                )
                base = modifiers.set_to.bonus if modifiers.set_to else model_group.kind.toughness
                models[modify(self.setting.edition, max(1, base), modifiers)] += model_group.models
        return max(models, key=lambda value: (majority * models[value], value), default=1)

    def _abilities(self, bundle: AttackChanges) -> dict[str, Dice | None]:
        if not self._open:
            return self.arming.abilities
        if bundle not in self._usable:
            keywords = self.context.defender.unit_keywords
            self._usable[bundle] = usable_abilities(self.arming.profile.abilities, bundle, keywords)
        return self._usable[bundle]

    def _wound_roll(self, moment: Moment, strength: int, fishing: bool) -> Roll:
        bundle = self.bundle(moment._replace(strength=strength) if self._open else moment)
        if bundle.get("automatic", "wound"):
            return AUTOMATIC
        abilities = self._abilities(bundle)
        lance = int("lance" in abilities and "charged" in self.context.attacker.states)
        needed = to_wound(strength, self.toughness) - capped(bundle.total("wound", lance))
        anti = abilities.get("anti")
        needs, critical = thresholds(
            bundle.lowest("succeeds", "wound", needed),
            bundle.lowest("critical", "wound", anti.bonus if anti else NEVER),
            bundle.lowest("critical-if-successful", "wound", NEVER),
            max(bundle.numbers("fails", "wound"), default=1) + 1,
        )
        if bundle.get("no-reroll", "wound"):
            return Roll(needs, critical, once_only=bundle.spares("wound", may_reroll=False))
        rerolled = bundle.rerolled("wound", needs, critical, fishing)
        if "twin-linked" in abilities:
            rerolled |= set(range(1, critical if fishing else needs))
        return Roll(needs, critical, rerolled, bundle.spares("wound"))

    def _precise(self, bundle: AttackChanges) -> bool:
        unit = self.context.defender.unit
        if not self.setting.precision or "precision" not in self._abilities(bundle):
            return False
        if self.setting.edition.batches and "torrent" in self.arming.abilities:  # 24.37.01
            return False
        allowed = unit.bodyguard or not self.setting.edition.precision_needs_attached_unit
        return (
            bool(allowed)
            and len(self.groups) > 1
            and any(model_group.kind.character for model_group in unit.model_groups)
        )

    def _strike(self, moment: Moment) -> IncomingWound:
        model_groups = self.context.defender.unit.model_groups
        known: dict[tuple[object, ...], tuple[Damage, Roll]] = {}
        met = []
        for place in self.groups:
            kind, bundle = model_groups[place].kind, self.bundle(moment, place)
            key = kind.defences, bundle
            if key not in known:
                save = AUTOMATIC if moment.mortal else saving.save_roll(self.arming, kind, bundle)
                known[key] = saving.harm(self.arming, kind, bundle, not moment.mortal), save
            met.append(known[key])
        harms, saves = zip(*met, strict=True)
        pooled = self.setting.edition.batches and not moment.mortal and len(set(saves)) > 1
        ap = saving.armour_penetration(self.arming, self.bundle(moment)) if pooled else 0
        return IncomingWound(harms, () if moment.mortal else saves, self._precise(self.bundle(moment)), ap)

    def _mortals(self, moment: Moment, at_wound: bool) -> tuple[Odds, bool]:
        """The mortal wounds of this moment, and whether they end the attack."""
        if not self._with_mortals:
            return NOTHING, False
        bundle = self.bundle(moment)
        total, ends = NOTHING, False
        for live in (*bundle.get("mortals"), *bundle.get("mortals", "instead")):
            names = live.effect.fact_names
            if names & PER_ATTACK and bool(names & _AT_WOUND) == at_wound:
                damage = saving.damage(self.arming, self.bundle(moment._replace(mortal=True)))
                rolled = rolls.rolled(damage._replace(once_only=()), mean, {}, 0)[0]
                total = add(total, mortal_wounds(self.context, live, rolled))
                ends = ends or live.change.stat == "instead"
        return total, ends

    def _landing(self, critical_hit: bool, critical_wound: bool) -> WoundResult:
        critical_hit = critical_hit and "on-critical-hit" in self._open
        if critical_wound and "on-critical-wound" not in self._open:
            critical_wound = "devastating-wounds" in self._abilities(self.bundle(_MOMENTS[critical_hit][True]))
        moment = _MOMENTS[critical_hit][critical_wound]
        if moment not in self._landings:
            mortals, ends = self._mortals(moment, at_wound=True)
            devastating = moment.critical_wound and "devastating-wounds" in self._abilities(self.bundle(moment))
            self._landings[moment] = WoundResult(
                None if ends else self._strike(moment._replace(mortal=True) if devastating else moment), mortals
            )
        return self._landings[moment]

    def _wounding(self, critical_hit: bool, style: Style) -> HitResult:
        moment = _MOMENTS[critical_hit and "on-critical-hit" in self._open][False]
        mortals, ends = self._mortals(moment, at_wound=False)
        if ends:
            return HitResult(mortals=mortals)
        plain = self._landing(critical_hit, False)
        if critical_hit and style.lethal and "lethal-hits" in self._abilities(self.bundle(moment)):
            return HitResult(((1.0, AUTOMATIC),), plain, plain, mortals)
        key = moment.critical_hit, style.fish_wounds
        if key not in self._woundings:
            strengths = self.strength(self.bundle(moment))
            wound_rolls = [(chance, self._wound_roll(moment, value, style.fish_wounds)) for value, chance in strengths]
            critical = self._landing(critical_hit, True) if any(roll.needs for _, roll in wound_rolls) else plain
            if critical == plain:
                wound_rolls = [(chance, _uncritical(roll)) for chance, roll in wound_rolls]
            self._woundings[key] = HitResult(tuple(wound_rolls), plain, critical, mortals)
        return self._woundings[key]

    def attack(self, style: Style) -> Attack:
        if style not in self._attacks:
            self._attacks[style] = self._attack(style)
        return self._attacks[style]

    def _attack(self, style: Style) -> Attack:
        arming, bundle = self.arming, self.bundle(_START)
        hit = hitting.hit_roll(arming, bundle, style.fish_hits)
        marks = [live for live in bundle.get("mortals") if "after-hitting" in live.effect.fact_names]
        plain = self._wounding(False, style)
        critical = self._wounding(True, style) if hit.needs else plain
        sustained = self._abilities(self.bundle(_MOMENTS[True][False])).get("sustained-hits") if hit.needs else None
        if marks:
            hit = hit._replace(once_only=(*hit.once_only, *map(mark, marks)))
        if critical == plain and not sustained:
            hit, critical = _uncritical(hit), plain
        extras = (part.mortals for way in (plain, critical) for part in (way, way.plain, way.critical))
        mortal = self._mortal_point() if self._with_mortals and any(odds != NOTHING for odds in extras) else None
        profile = hitting.skill(arming, bundle), self.strength(bundle), self.ap, self.damage
        return Attack(hit, plain, critical, sustained.odds if sustained else NOTHING, mortal, profile)

    def _mortal_point(self) -> IncomingWound:
        model_groups, moment = self.context.defender.unit.model_groups, Moment(mortal=True)
        needs = (saving.feel_no_pain(model_groups[place].kind, self.bundle(moment, place)) for place in self.groups)
        precise = not self.setting.edition.batches and self._precise(self.bundle(Moment(True, True)))
        return IncomingWound(tuple(Damage(saving.ONE_POINT, each) for each in needs), (), precise)

    def styles(self) -> list[Style]:
        """The ways of rolling that the players' choices leave open, the plainest first."""
        setting = self.setting
        lethal = setting.lethal_hits if setting.edition.lethal_hits_optional else "always"
        lethals = [lethal != "never"]
        may_decline = lethal == "best" and "lethal-hits" in self._abilities(self.bundle(_MOMENTS[True][False]))
        if may_decline and self._landing(True, True) != self._landing(True, False):
            lethals.append(False)
        fishing = [False, True] if setting.rerolls == "best" else [setting.rerolls == "non-critical"]
        return list(map(Style._make, product(lethals, fishing, fishing)))


def mark(live: ActiveModifier) -> OncePerActivation:
    return spare(live, Use.MARK)
