"""Turns an `AttackContext` into activations for the engine, and keeps what is needed to explain them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from webapp.engine.attacks import Activation, Attack, Choice, Damage, IncomingWound, WeaponAttacks, mortal_attacks
from webapp.engine.dice import NOTHING
from webapp.engine.limits import LOOP, Meter
from webapp.rules.notation.effects import About, Fact
from webapp.rules.resolve import save_roll, weapon_choice
from webapp.rules.resolve.attack import PER_ATTACK, Resolver, RollPolicy, mark
from webapp.rules.resolve.attack_changes import AttackChanges
from webapp.rules.resolve.cache_key import CacheKey, weapon_key
from webapp.rules.resolve.context import ActiveModifier, AttackContext
from webapp.rules.resolve.defence import Defence
from webapp.rules.resolve.hit_roll import BIG
from webapp.rules.resolve.mortal_wounds import mortal_wounds, pool_rerolls, work_of_mortals
from webapp.rules.resolve.unit_facts import narrow
from webapp.rules.resolve.weapon import ArmedWeapon
from webapp.rules.units.datasheet import Profile, Weapon
from webapp.rules.units.ordering import weapons_in_order

LEFT_OUT = "it is left out"

_LAST = 1_000_000
_NOTHING = Activation(())


class WeaponLine(NamedTuple):
    """Where a `WeaponAttacks` comes from: a weapon, with a resolver for each `Case`, or a rule's mortal wounds."""

    name: str
    used: set[tuple[bool, str]]
    resolvers: tuple[Resolver, ...] = ()
    policies: tuple[RollPolicy, ...] = ()


@dataclass
class Plan:
    """What the engine solves: `before` is the mortal wounds that precede the attacks, and `main` is the rest."""

    before: Activation = _NOTHING
    main: Activation = _NOTHING
    lines: dict[int, WeaponLine] = field(default_factory=dict)
    """By `WeaponAttacks.position`."""
    unused: dict[str, str] = field(default_factory=dict)
    """Weapons that cannot be used, and why."""


class PlanCache:
    """What earlier planners of the same request have worked out. Matchups that differ by one rule share most of it."""

    def __init__(self) -> None:
        self.settings: dict[object, int] = {}
        self.plans: dict[object, Plan] = {}
        self.armed_weapons: dict[object, list[ArmedWeapon]] = {}
        self.resolvers: dict[object, Resolver] = {}
        self.lines: dict[ArmedWeapon, tuple[WeaponLine, tuple[tuple[Attack, ...], ...]]] = {}


def _without(covering: list[list[ActiveModifier]], fact: str) -> list[list[ActiveModifier]]:
    return [[modifier for modifier in modifiers if fact not in modifier.effect.fact_names] for modifiers in covering]


class Planner:
    def __init__(
        self,
        context: AttackContext,
        defence: Defence,
        meter: Meter | None = None,
        cache: PlanCache | None = None,
        cache_key: CacheKey | None = None,
    ) -> None:
        self.meter, self.cache, self.cache_key = meter or Meter(), cache or PlanCache(), cache_key or CacheKey(context)
        self.context, self.defence = context, defence
        self.modifiers = context.modifiers()
        self.plan = Plan()
        self._positions: dict[ArmedWeapon, int] = {}
        self._cases_of: dict[ArmedWeapon, list[ArmedWeapon]] = {}

    def make(self) -> Plan:
        context, cache_key = self.context, self.cache_key
        plain = not any(
            modifier.change.stat == "toughness" and modifier.model_groups != -1 for modifier in self.modifiers
        )
        self._cases, by_living = self.defence.cases(context, cache_key.keywords, plain)
        self.meter.charge_preparing(LOOP * len(self.defence.groups) * (60 * len(self._cases) + 10 * len(by_living)))
        others = [context.with_defender_keywords(keywords) for _, keywords in self._cases[1:]]
        self._contexts = [(context, self.modifiers), *((other, other.modifiers()) for other in others)]
        every = [modifier for _, modifiers in self._contexts for modifier in modifiers]
        settings, (common, losses) = (
            self.cache.settings,
            cache_key.key(context, self._cases, self.defence.groups, every),
        )
        self._common = settings.setdefault(common, len(settings))
        self._setting = settings.setdefault((self._common, losses), len(settings))
        self._keys = {id(modifier): modifier.key for modifier in every}
        split = tuple(len(modifiers) for _, modifiers in self._contexts)
        force = context.forces[True]
        own = context.attacker.unit, force.weapon_order, force.left_out, *context.attacker.keywords
        key = self._setting, own, tuple(by_living.items()), split, *self._keys.values()
        if key not in self.cache.plans:
            self.cache.plans[key] = self._make(by_living)
        return self.cache.plans[key]

    def _make(self, by_living: dict[int, int]) -> Plan:
        context, plan = self.context, self.plan
        counted: dict[tuple[tuple[tuple[ArmedWeapon, int], ...], ...], int] = {}
        for place, model_group in enumerate(context.attacker.unit.model_groups):
            one = int(any("one-model" in m.effect.fact_names and m.model_groups >> place & 1 for m in self.modifiers))
            for models, singled in ((one, True), (model_group.models - one, False)):
                for options in self._choices(place, singled) if models else ():
                    key = tuple(map(tuple, options))
                    counted[key] = counted.get(key, 0) + models
        choices: list[Choice] = [
            tuple(tuple(self._weapon_attacks(armed, n * models) for armed, n in option) for option in options)
            for options, models in counted.items()
        ]
        before, after = self._mortal_attacks()
        plan.before = Activation(tuple(((attacks,),) for attacks in before))
        plan.main = Activation(
            tuple(choices), tuple(sorted(by_living.items())), context.setting.best_order, tuple(after)
        )
        return plan

    def _choices(self, place: int, singled: bool) -> list[weapon_choice.Options]:
        context = self.context
        model_group, keywords = context.attacker.unit.model_groups[place], context.attacker.keywords[place]
        covering = [
            [m for m in modifiers if not m.attackers or m.model_groups >> place & 1] for _, modifiers in self._contexts
        ]
        covering = covering if singled else _without(covering, "one-model")
        counts_wargear = any(modifier.change.per for modifier in covering[0])
        keys = tuple(tuple(self._keys[id(modifier)] for modifier in modifiers) for modifiers in covering)
        alike = self._setting, keys, model_group.wargear if counts_wargear else ()
        weapons = []
        for weapon, profiles, copies in weapon_choice.carried(model_group, covering[0], context.setting.melee):
            if weapon.id in context.forces[True].left_out:
                self.plan.unused[weapon.name] = LEFT_OUT
                continue
            armed_weapons = [
                self._armed_weapon(weapon, profile, model_group.wargear, covering, alike) for profile in profiles
            ]
            reasons = [weapon_choice.why_unusable(armed, bool(BIG & keywords)) for armed in armed_weapons]
            if all(reasons):
                self.plan.unused[weapon.name] = reasons[0]
            usable = [armed for armed, reason in zip(armed_weapons, reasons, strict=True) if not reason]
            if copies > 1 and any("one-copy" in m.effect.fact_names for armed in usable for m in armed.modifiers):
                rest = _without(covering, "one-copy")
                others = [
                    self._armed_weapon(weapon, each.profile, model_group.wargear, rest, (alike, "rest"))
                    for each in usable
                ]
                weapons.append((others, copies - 1))
                copies = 1
            weapons.append((usable, copies))
        return weapon_choice.choices(weapons, keywords, context.setting.melee)

    def _armed_weapon(
        self,
        weapon: Weapon,
        profile: Profile,
        wargear: tuple[str, ...],
        covering: list[list[ActiveModifier]],
        alike: object,
    ) -> ArmedWeapon:
        key = profile, alike
        armed_weapons = self.cache.armed_weapons.get(key)
        if armed_weapons is None:
            pairs = zip(self._contexts, covering, strict=True)
            armed_weapons = [
                ArmedWeapon(context, weapon, profile, wargear, modifiers) for (context, _), modifiers in pairs
            ]
            # A rule that turns out not to reach this weapon leaves it the same as without.
            reached = (
                profile,
                self._setting,
                *(tuple(modifier.key for modifier in each.modifiers) for each in armed_weapons),
            )
            armed_weapons = self.cache.armed_weapons[key] = self.cache.armed_weapons.setdefault(reached, armed_weapons)
        self._cases_of[armed_weapons[0]] = armed_weapons
        return armed_weapons[0]

    def _resolvers(self, armed: ArmedWeapon) -> tuple[Resolver, ...]:
        """One for each `Case` of the defender."""
        cache, found = self.cache.resolvers, []
        for each, (toughness_groups, _) in zip(self._cases_of[armed], self._cases, strict=True):
            key = each.profile, self._common, weapon_key(each, toughness_groups)
            if (resolver := cache.get(key)) is None:
                resolver = cache[key] = Resolver(each, self.defence.groups, toughness_groups)
            found.append(resolver)
        return tuple(found)

    def _line(self, armed: ArmedWeapon) -> tuple[WeaponLine, tuple[tuple[Attack, ...], ...]]:
        self.meter.charge_preparing(LOOP * len(self._cases) * (300 + 100 * len(self.defence.groups)))
        resolvers = self._resolvers(armed)
        distinct = dict.fromkeys(resolvers)
        ways: list[tuple[Attack, ...]] = []
        policies = []
        work = 150 + 8 * len(armed.modifiers) + 20 * len(self.defence.groups) + 30 * len(armed.profile.strength.odds)
        mortal = (m for m in armed.modifiers if m.change.verb == "mortals" and m.effect.fact_names & PER_ATTACK)
        mortals = sum(work_of_mortals(self.context, modifier) for modifier in mortal)
        for policy in dict.fromkeys(policy for resolver in distinct for policy in resolver.policies()):
            self.meter.charge_preparing(len(resolvers) * (LOOP * work + 2 * mortals))
            attacks = {resolver: resolver.attack(policy) for resolver in distinct}
            if (way := tuple(attacks[resolver] for resolver in resolvers)) not in ways:
                ways.append(way)
                policies.append(policy)
        weapon, profile = armed.weapon, armed.profile
        several = sum(other.melee == profile.melee for other in weapon.profiles) > 1
        name = f"{weapon.name} – {profile.name}" if several else weapon.name
        used = set().union(*(resolver.used for resolver in resolvers))
        return WeaponLine(name, used, resolvers, tuple(policies)), tuple(ways)

    def _weapon_attacks(self, armed: ArmedWeapon, count: int) -> WeaponAttacks:
        if armed not in self.cache.lines:
            self.cache.lines[armed] = self._line(armed)
        line, ways = self.cache.lines[armed]
        if armed not in self._positions:
            listed = weapons_in_order(self.context.attacker.unit, self.context.forces[True].weapon_order)
            place = listed.index(armed.weapon) if armed.weapon in listed else len(listed)
            self._positions[armed] = place * 1000 + len(self._positions)
            self.plan.lines[self._positions[armed]] = line
        return WeaponAttacks(self._positions[armed], count, line.resolvers[0].attacks, ways)

    def _mortal_attacks(self) -> tuple[list[WeaponAttacks], list[WeaponAttacks]]:
        """Mortal wounds that are no part of an attack: those before the attacks, and those after."""
        before: list[WeaponAttacks] = []
        after: list[WeaponAttacks] = []
        for modifier in self.modifiers:
            names = modifier.effect.fact_names
            if (
                modifier.change.verb != "mortals"
                or names & PER_ATTACK
                or not modifier.model_groups & self.context.attacker.unit.living
            ):
                continue
            reached = (m for armed in self._positions for m in armed.modifiers)
            if any(f.about is About.WEAPON for c in modifier.pending for f in c) and not any(
                m.change is modifier.change for m in reached
            ):
                continue
            self.meter.charge_preparing(work_of_mortals(self.context, modifier))
            if (odds := mortal_wounds(self.context, modifier)) == NOTHING:
                continue
            used = {(True, each.active.label) for each in (modifier, *pool_rerolls(self.context, modifier))}
            requires = mark(modifier).key if "after-hitting" in names else ""
            point = self._one_mortal_wound(modifier, used)
            position = _LAST + len(before) + len(after)
            self.plan.lines[position] = WeaponLine(modifier.active.label, used)
            later = "after-hitting" in names or "after-attacking" in names
            (after if later else before).append(mortal_attacks(odds, point, position, requires))
        return before, after

    def _one_mortal_wound(self, cause: ActiveModifier, used: set[tuple[bool, str]]) -> IncomingWound:
        def judge(fact: Fact) -> bool:
            return fact.name == "mortal" or (
                fact.name == "ability" and "psychic" in fact.names and cause.active.psychic
            )

        # These wounds come from no attack, so a defence that speaks of attacks misses them.
        defences = [
            modifier
            for modifier in self.modifiers
            if modifier.change.verb == "feel-no-pain" and not modifier.attackers
            if "mortal" in modifier.effect.fact_names
            or not (modifier.effect.incoming or modifier.effect.fact_names & {"melee", "ranged"})
            if narrow(modifier.pending, judge) is not None
        ]
        used.update((False, modifier.active.label) for modifier in defences)
        model_groups = self.context.defender.unit.model_groups
        needs = (
            save_roll.feel_no_pain(
                model_groups[at].kind,
                AttackChanges(modifier for modifier in defences if modifier.model_groups >> at & 1),
            )
            for at in self.defence.groups
        )
        precise = (
            cause.change.precise and self.context.setting.precision and any(s.kind.character for s in model_groups)
        )
        return IncomingWound(
            tuple(Damage(save_roll.ONE_POINT, each) for each in needs), (), precise and len(model_groups) > 1
        )
