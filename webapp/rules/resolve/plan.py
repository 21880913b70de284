"""Turns a scene into activations for the engine, and keeps what is needed to explain them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from webapp.engine.attacks import Activation, Attack, Choice, Damage, IncomingWound, WeaponAttacks, mortal_attacks
from webapp.engine.dice import NOTHING
from webapp.engine.limits import LOOP, Meter
from webapp.rules.notation.effects import About, Fact
from webapp.rules.resolve import save_roll as saving
from webapp.rules.resolve import weapon_choice as selecting
from webapp.rules.resolve.attack import PER_ATTACK, Resolver, Style, mark
from webapp.rules.resolve.attack_changes import AttackChanges
from webapp.rules.resolve.cache_key import CacheKey, as_seen_by
from webapp.rules.resolve.context import ActiveModifier, AttackContext
from webapp.rules.resolve.defence import Defence
from webapp.rules.resolve.hit_roll import BIG
from webapp.rules.resolve.mortal_wounds import mortal_wounds, pool_rerolls, work_of_mortals
from webapp.rules.resolve.unit_facts import narrow
from webapp.rules.resolve.weapon import ArmedWeapon
from webapp.rules.units.datasheet import Profile, Weapon
from webapp.rules.units.ordering import weapons_in_order

_LAST = 1_000_000
_NOTHING = Activation(())


class WeaponLine(NamedTuple):
    """What stands behind a volley: a weapon with a resolver for each case, or a rule's mortal wounds."""

    name: str
    used: set[tuple[bool, str]]
    resolvers: tuple[Resolver, ...] = ()
    styles: tuple[Style, ...] = ()


@dataclass
class Plan:
    before: Activation = _NOTHING
    main: Activation = _NOTHING
    lines: dict[int, WeaponLine] = field(default_factory=dict)
    """By the volley's position."""
    unused: dict[str, str] = field(default_factory=dict)
    """Weapons that cannot be used, and why."""


class Known:
    """What earlier planners of the same request have worked out. A switch leaves most of it as it was."""

    def __init__(self) -> None:
        self.settings: dict[object, int] = {}
        self.plans: dict[object, Plan] = {}
        self.armings: dict[object, list[ArmedWeapon]] = {}
        self.resolvers: dict[object, Resolver] = {}
        self.lines: dict[ArmedWeapon, tuple[WeaponLine, tuple[tuple[Attack, ...], ...]]] = {}


def _without(covering: list[list[ActiveModifier]], fact: str) -> list[list[ActiveModifier]]:
    return [[live for live in lives if fact not in live.effect.fact_names] for lives in covering]


class Planner:
    def __init__(
        self,
        context: AttackContext,
        defence: Defence,
        meter: Meter | None = None,
        known: Known | None = None,
        sight: CacheKey | None = None,
    ) -> None:
        self.meter, self.known, self.sight = meter or Meter(), known or Known(), sight or CacheKey(context)
        self.context, self.defence = context, defence
        self.lives = context.lives()
        self.plan = Plan()
        self._positions: dict[ArmedWeapon, int] = {}
        self._cases_of: dict[ArmedWeapon, list[ArmedWeapon]] = {}

    def make(self) -> Plan:
        context, sight = self.context, self.sight
        plain = not any(live.change.stat == "toughness" and live.model_groups != -1 for live in self.lives)
        self._cases, by_living = self.defence.cases(context, sight.keywords, plain)
        self.meter.charge_preparing(LOOP * len(self.defence.groups) * (60 * len(self._cases) + 10 * len(by_living)))
        others = [context.with_defender_keywords(keywords) for _, keywords in self._cases[1:]]
        self._scenes = [(context, self.lives), *((other, other.lives()) for other in others)]
        every = [live for _, lives in self._scenes for live in lives]
        settings, (common, losses) = self.known.settings, sight.key(context, self._cases, self.defence.groups, every)
        self._common = settings.setdefault(common, len(settings))
        self._setting = settings.setdefault((self._common, losses), len(settings))
        self._keys = {id(live): live.key for live in every}
        split = tuple(len(lives) for _, lives in self._scenes)
        own = context.attacker.unit, context.forces[True].weapon_order, *context.attacker.keywords
        key = self._setting, own, tuple(by_living.items()), split, *self._keys.values()
        if key not in self.known.plans:
            self.known.plans[key] = self._make(by_living)
        return self.known.plans[key]

    def _make(self, by_living: dict[int, int]) -> Plan:
        context, plan = self.context, self.plan
        counted: dict[tuple[tuple[tuple[ArmedWeapon, int], ...], ...], int] = {}
        for place, model_group in enumerate(context.attacker.unit.model_groups):
            one = int(any("one-model" in v.effect.fact_names and v.model_groups >> place & 1 for v in self.lives))
            for models, singled in ((one, True), (model_group.models - one, False)):
                for options in self._choices(place, singled) if models else ():
                    key = tuple(map(tuple, options))
                    counted[key] = counted.get(key, 0) + models
        choices: list[Choice] = [
            tuple(tuple(self._volley(arming, n * models) for arming, n in option) for option in options)
            for options, models in counted.items()
        ]
        before, after = self._mortal_volleys()
        plan.before = Activation(tuple(((volley,),) for volley in before))
        plan.main = Activation(
            tuple(choices), tuple(sorted(by_living.items())), context.setting.best_order, tuple(after)
        )
        return plan

    def _choices(self, place: int, singled: bool) -> list[selecting.Options]:
        context = self.context
        model_group, keywords = context.attacker.unit.model_groups[place], context.attacker.keywords[place]
        covering = [[v for v in lives if not v.attackers or v.model_groups >> place & 1] for _, lives in self._scenes]
        covering = covering if singled else _without(covering, "one-model")
        counts_wargear = any(live.change.per for live in covering[0])
        keys = tuple(tuple(self._keys[id(live)] for live in lives) for lives in covering)
        alike = self._setting, keys, model_group.wargear if counts_wargear else ()
        weapons = []
        for weapon, profiles, copies in selecting.carried(model_group, covering[0], context.setting.melee):
            armings = [self._arming(weapon, profile, model_group.wargear, covering, alike) for profile in profiles]
            reasons = [selecting.barred(arming, bool(BIG & keywords)) for arming in armings]
            if all(reasons):
                self.plan.unused[weapon.name] = reasons[0]
            usable = [arming for arming, reason in zip(armings, reasons, strict=True) if not reason]
            if copies > 1 and any("one-copy" in v.effect.fact_names for arming in usable for v in arming.lives):
                rest = _without(covering, "one-copy")
                others = [
                    self._arming(weapon, each.profile, model_group.wargear, rest, (alike, "rest")) for each in usable
                ]
                weapons.append((others, copies - 1))
                copies = 1
            weapons.append((usable, copies))
        return selecting.choices(weapons, keywords, context.setting.melee)

    def _arming(
        self,
        weapon: Weapon,
        profile: Profile,
        wargear: tuple[str, ...],
        covering: list[list[ActiveModifier]],
        alike: object,
    ) -> ArmedWeapon:
        key = profile, alike
        armings = self.known.armings.get(key)
        if armings is None:
            pairs = zip(self._scenes, covering, strict=True)
            armings = [ArmedWeapon(context, weapon, profile, wargear, lives) for (context, _), lives in pairs]
            # A rule that turns out not to reach this weapon leaves it the same as without.
            reached = profile, self._setting, *(tuple(live.key for live in each.lives) for each in armings)
            armings = self.known.armings[key] = self.known.armings.setdefault(reached, armings)
        self._cases_of[armings[0]] = armings
        return armings[0]

    def _resolvers(self, arming: ArmedWeapon) -> tuple[Resolver, ...]:
        """One for each case."""
        known, found = self.known.resolvers, []
        for each, (tough, _) in zip(self._cases_of[arming], self._cases, strict=True):
            key = each.profile, self._common, as_seen_by(each, tough)
            if (resolver := known.get(key)) is None:
                resolver = known[key] = Resolver(each, self.defence.groups, tough)
            found.append(resolver)
        return tuple(found)

    def _line(self, arming: ArmedWeapon) -> tuple[WeaponLine, tuple[tuple[Attack, ...], ...]]:
        self.meter.charge_preparing(LOOP * len(self._cases) * (300 + 100 * len(self.defence.groups)))
        resolvers = self._resolvers(arming)
        distinct = dict.fromkeys(resolvers)
        ways: list[tuple[Attack, ...]] = []
        styles = []
        work = 150 + 8 * len(arming.lives) + 20 * len(self.defence.groups) + 30 * len(arming.profile.strength.odds)
        mortal = (v for v in arming.lives if v.change.verb == "mortals" and v.effect.fact_names & PER_ATTACK)
        mortals = sum(work_of_mortals(self.context, live) for live in mortal)
        for style in dict.fromkeys(style for resolver in distinct for style in resolver.styles()):
            self.meter.charge_preparing(len(resolvers) * (LOOP * work + 2 * mortals))
            attacks = {resolver: resolver.attack(style) for resolver in distinct}
            if (way := tuple(attacks[resolver] for resolver in resolvers)) not in ways:
                ways.append(way)
                styles.append(style)
        weapon, profile = arming.weapon, arming.profile
        several = sum(other.melee == profile.melee for other in weapon.profiles) > 1
        name = f"{weapon.name} – {profile.name}" if several else weapon.name
        used = set().union(*(resolver.used for resolver in resolvers))
        return WeaponLine(name, used, resolvers, tuple(styles)), tuple(ways)

    def _volley(self, arming: ArmedWeapon, count: int) -> WeaponAttacks:
        if arming not in self.known.lines:
            self.known.lines[arming] = self._line(arming)
        line, ways = self.known.lines[arming]
        if arming not in self._positions:
            listed = weapons_in_order(self.context.attacker.unit, self.context.forces[True].weapon_order)
            place = listed.index(arming.weapon) if arming.weapon in listed else len(listed)
            self._positions[arming] = place * 1000 + len(self._positions)
            self.plan.lines[self._positions[arming]] = line
        return WeaponAttacks(self._positions[arming], count, line.resolvers[0].attacks, ways)

    def _mortal_volleys(self) -> tuple[list[WeaponAttacks], list[WeaponAttacks]]:
        """Mortal wounds that are no part of an attack: those before the attacks, and those after."""
        before: list[WeaponAttacks] = []
        after: list[WeaponAttacks] = []
        for live in self.lives:
            names = live.effect.fact_names
            if (
                live.change.verb != "mortals"
                or names & PER_ATTACK
                or not live.model_groups & self.context.attacker.unit.living
            ):
                continue
            reached = (v for arming in self._positions for v in arming.lives)
            if any(f.about is About.WEAPON for c in live.pending for f in c) and not any(
                v.change is live.change for v in reached
            ):
                continue
            self.meter.charge_preparing(work_of_mortals(self.context, live))
            if (odds := mortal_wounds(self.context, live)) == NOTHING:
                continue
            used = {(True, each.active.label) for each in (live, *pool_rerolls(self.context, live))}
            requires = mark(live).key if "after-hitting" in names else ""
            point = self._mortal_point(live, used)
            position = _LAST + len(before) + len(after)
            self.plan.lines[position] = WeaponLine(live.active.label, used)
            later = "after-hitting" in names or "after-attacking" in names
            (after if later else before).append(mortal_attacks(odds, point, position, requires))
        return before, after

    def _mortal_point(self, cause: ActiveModifier, used: set[tuple[bool, str]]) -> IncomingWound:
        def judge(fact: Fact) -> bool:
            return fact.name == "mortal" or (
                fact.name == "ability" and "psychic" in fact.names and cause.active.psychic
            )

        # These wounds come from no attack, so a defence that speaks of attacks misses them.
        defences = [
            live
            for live in self.lives
            if live.change.verb == "feel-no-pain" and not live.attackers
            if "mortal" in live.effect.fact_names
            or not (live.effect.incoming or live.effect.fact_names & {"melee", "ranged"})
            if narrow(live.pending, judge) is not None
        ]
        used.update((False, live.active.label) for live in defences)
        model_groups = self.context.defender.unit.model_groups
        needs = (
            saving.feel_no_pain(
                model_groups[at].kind, AttackChanges(live for live in defences if live.model_groups >> at & 1)
            )
            for at in self.defence.groups
        )
        precise = (
            cause.change.precise and self.context.setting.precision and any(s.kind.character for s in model_groups)
        )
        return IncomingWound(
            tuple(Damage(saving.ONE_POINT, each) for each in needs), (), precise and len(model_groups) > 1
        )
