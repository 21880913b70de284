"""Quick estimates of the wounds that a model's weapons deal. They choose the loadouts to solve, and are never shown."""

from collections import defaultdict
from math import ceil

from webapp.engine import rolls
from webapp.engine.attacks import Attack, HitResult, IncomingWound, Roll
from webapp.engine.dice import mean
from webapp.engine.target import Target
from webapp.matchup.setup import Setup
from webapp.rules.resolve import weapon_choice
from webapp.rules.resolve.attack import Resolver
from webapp.rules.resolve.defence import Defence
from webapp.rules.resolve.hit_roll import BIG
from webapp.rules.resolve.weapon import ArmedWeapon
from webapp.rules.units.legal_loadouts import Wargear


def _chances(roll: Roll) -> list[float]:
    """Of a failure, a success and a critical. Once-only effects are left out."""
    chances = [0.0, 0.0, 0.0]
    for chance, result, _ in rolls.results(Roll(*roll[:3]), {}, 0):
        chances[result] += chance
    return chances


def _per_wound(incoming: IncomingWound | None, target: Target) -> float:
    if not incoming:
        return 0
    damage, wounds = incoming.damages[0], target.groups[0].wounds
    kept = (damage.feel_no_pain - 1) / 6
    first = later = 0.0
    for value, chance in rolls.outcome(damage.damage):
        first += chance * min(value * kept, wounds)
        later += chance * wounds / ceil(wounds / (value * kept)) if value else 0
    # In a squad, later attacks finish off damaged models, and so waste more than the first.
    lost = first if target.models == 1 else (first + 2 * later) / 3
    return lost * _chances(incoming.saves[0])[0] if incoming.saves else lost


def _per_hit(hit: HitResult, target: Target) -> float:
    plain, critical = (_per_wound(each.incoming, target) + mean(each.mortals) for each in (hit.plain, hit.critical))
    rolled = ((weight, _chances(roll)) for weight, roll in hit.rolls)
    return mean(hit.mortals) + sum(weight * (odds[1] * plain + odds[2] * critical) for weight, odds in rolled)


def _per_attack(attack: Attack, target: Target) -> float:
    _, hits, criticals = _chances(attack.hit)
    plain = _per_hit(attack.plain, target)
    critical = plain if attack.critical is attack.plain else _per_hit(attack.critical, target)
    return hits * plain + criticals * (critical + mean(attack.sustained) * plain)


class Estimator:
    """For one datasheet of the attacker, with the rules that reach it in that matchup."""

    def __init__(self, setup: Setup, role: str) -> None:
        self._context = context = setup.context
        unit = context.attacker.unit
        part = next(part for part in unit.parts if part.role == role)
        self._sheet, groups = part.sheet, unit.of(part)
        self._modifiers = [each for each in context.modifiers() if not each.attackers or each.model_groups & groups]
        self._keywords = context.attacker.keywords_among(groups)
        self._defence = Defence(context)
        self._target = self._defence.target
        self._toughness_groups = self._defence.cases(context, frozenset(), True)[0][0][0]
        self._usable: dict[str, list[ArmedWeapon]] = {}
        self._of_weapon: dict[ArmedWeapon, float] = {}
        self._of_model: dict[Wargear, dict[str, float]] = {}

    def _profiles(self, item: str) -> list[ArmedWeapon]:
        if item not in self._usable:
            weapon, melee = self._sheet.weapon_by_id.get(item), self._context.setting.melee
            profiles = [(weapon, each) for each in weapon.profiles if each.melee == melee] if weapon else []
            every = (ArmedWeapon(self._context, *each, (item,), self._modifiers) for each in profiles)
            big = bool(BIG & self._keywords)
            self._usable[item] = [armed for armed in every if not weapon_choice.why_unusable(armed, big)]
        return self._usable[item]

    def _weapon(self, armed: ArmedWeapon) -> float:
        if armed not in self._of_weapon:
            resolver = Resolver(armed, self._defence.groups, self._toughness_groups)
            best = max(_per_attack(resolver.attack(policy), self._target) for policy in resolver.policies())
            self._of_weapon[armed] = mean(rolls.outcome(resolver.attacks)) * best / self._target.wounds
        return self._of_weapon[armed]

    def model(self, wargear: Wargear) -> dict[str, float]:
        """By weapon, the share of the target's wounds that a model with that wargear takes."""
        if wargear not in self._of_model:
            weapons = [(self._profiles(item), wargear.count(item)) for item in dict.fromkeys(wargear)]
            shares = self._of_model[wargear] = defaultdict(float)
            for options in weapon_choice.choices(weapons, self._keywords, self._context.setting.melee):
                for armed, copies in max(options, key=self._option) if len(options) > 1 else options[0]:
                    shares[armed.weapon.id] += copies * self._weapon(armed)
        return self._of_model[wargear]

    def _option(self, option: list[weapon_choice.WeaponCopies]) -> float:
        return sum(copies * self._weapon(armed) for armed, copies in option)
