"""Cache keys: contexts with equal keys resolve to the same attacks.

Whatever `weapon`, `weapon_choice`, `hit_roll`, `attack` and `save_roll` read from a context must be in these keys.
"""

from webapp.engine.target import State
from webapp.rules.resolve import weapon_choice
from webapp.rules.resolve.context import ActiveModifier, AttackContext
from webapp.rules.resolve.defence import Case, Defence
from webapp.rules.resolve.hit_roll import BIG
from webapp.rules.resolve.unit_facts import UnitFacts
from webapp.rules.resolve.weapon import ArmedWeapon
from webapp.rules.units.abilities import Ability
from webapp.rules.units.unit import Unit

_BY_FIVES = frozenset({"blast", "cleave"})
_COUNTED = frozenset({"models", "enemy-models", "majority"})
_STRENGTH = frozenset({"below-starting", "below-half", "half-or-below"})
_BY_WOUNDS = _STRENGTH | {"damaged"}
_SIZES = BIG | {"aircraft"}


def weapon_key(armed: ArmedWeapon, toughness_groups: int) -> object:
    """Equal whenever this weapon resolves to the same attack, whatever the defender has lost."""
    modifiers, defender = armed.modifiers, armed.context.defender
    abilities = (
        *armed.profile.abilities,
        *(modifier.change.ability for modifier in modifiers if modifier.change.ability),
    )
    asked = _SIZES.union(*(ability.keywords for ability in abilities))
    changed = any(modifier.change.stat == "toughness" for modifier in modifiers)
    return (
        _toughness(defender.unit, toughness_groups, by_group=changed),
        defender.unit_keywords & asked,
        0 if _BY_FIVES.isdisjoint(armed.abilities) else defender.unit.models // 5,
        tuple([modifier.model_groups for modifier in armed.unit_modifiers if not modifier.attackers]),
        *[modifier.key for modifier in modifiers],
    )


def _toughness(unit: Unit, toughness_groups: int, by_group: bool) -> object:
    """The highest Toughness is enough, unless a rule can change it for some model groups and not others."""
    if not by_group:
        return unit.toughness_among(toughness_groups)
    return tuple(
        [
            model_group.kind.toughness * (toughness_groups >> place & 1)
            for place, model_group in enumerate(unit.model_groups)
        ]
    )


def _counts_defenders(modifier: ActiveModifier) -> bool:
    per = modifier.change.per
    return modifier.change.verb == "majority" or bool(per and (per.of == "enemy-models" or not modifier.attackers))


class CacheKey:
    """Makes keys from only what the two sides' rules and weapons depend on. One serves for all states of a defender."""

    def __init__(self, context: AttackContext) -> None:
        words: set[str] = set() if context.setting.melee else set(_SIZES)
        self._asked: set[str] = set()
        sheets, abilities = [part.sheet for part in context.attacker.unit.parts], set[Ability]()
        for attackers, force in context.forces.items():
            for active in force.actives:
                for effect in active.effects:
                    words.update(effect.keywords_asked[attackers])
                    self._asked.update(effect.names_asked)
                    for change in effect.changes:
                        if change.ability:
                            abilities.add(change.ability)
                        elif change.verb == "weapon":
                            abilities.update(weapon_choice.extra_weapon(change.text).profiles[0].abilities)
        every = abilities.union(*(sheet.weapon_abilities for sheet in sheets))
        self.keywords = frozenset(words.union(*(ability.keywords for ability in every)))
        """The defender's keywords that some rule or weapon asks about."""
        in_phase = abilities.union(*(sheet.abilities_by_phase[context.setting.melee] for sheet in sheets))
        self._by_fives = not _BY_FIVES.isdisjoint([ability.name for ability in in_phase])

    def state_key(self, defence: Defence, state: State) -> object:
        """Equal for those states of the defender that no rule or weapon can tell apart."""
        if not any(state):
            return ()
        left, asked = defence.target.living(state), self._asked
        models = sum(left) if asked & _COUNTED else sum(left) // 5 if self._by_fives else 0
        if asked.isdisjoint(_BY_WOUNDS):
            return models, *map(bool, left)
        side = UnitFacts(defence.unit_at(state), frozenset(), [], defence.wounds)
        now, start = side.strength
        strength = (now < start, 2 * now < start, 2 * now <= start) if asked & _STRENGTH else 0
        return models, strength, "damaged" in asked and side.damaged(), *map(bool, left)

    def key(
        self, context: AttackContext, cases: list[Case], groups: tuple[int, ...], modifiers: list[ActiveModifier]
    ) -> tuple[object, object]:
        """Two keys: what all weapons depend on, and what some depend on of the defender's losses.

        `modifiers` are those of every case. They are no part of the keys, but decide how much detail those need.
        """
        attacker, unit = context.attacker, context.defender.unit
        # The attacker's own losses matter to a weapon only through rules that count models or re-roll a pool.
        counting = any(modifier.change.per or modifier.change.verb == "reroll-pool" for modifier in modifiers)
        bearers = attacker.unit if counting else attacker.unit.parts
        own = context.setting, context.circumstances, bearers, attacker.states, attacker.unit_keywords & _SIZES
        if any(map(_counts_defenders, modifiers)):
            return (own, context.defender.states, groups, unit), tuple(cases)
        uneven = any(modifier.change.stat == "toughness" and modifier.model_groups != -1 for modifier in modifiers)
        losses = (
            unit.models // 5 if self._by_fives else 0,
            frozenset(
                m.model_groups
                for m in modifiers
                if m.model_groups != -1 and not m.attackers and not unit.living & ~m.model_groups
            ),
            *[(_toughness(unit, toughness_groups, uneven), words & self.keywords) for toughness_groups, words in cases],
        )
        return (own, context.defender.states, groups, unit.defences), losses
