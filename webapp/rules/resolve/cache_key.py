"""What weapons can see of a scene. Scenes that look the same share their resolved attacks.

Whatever `arming`, `hitting`, `resolving`, `saving` and `selecting` read of a scene must be in its sight.
"""

from webapp.engine.target import State
from webapp.rules.resolve import weapon_choice as selecting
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


def as_seen_by(arming: ArmedWeapon, tough: int) -> object:
    """Equal for those cases and losses of one defender that this weapon cannot tell apart, though another may."""
    lives, defender = arming.lives, arming.context.defender
    abilities = (*arming.profile.abilities, *(live.change.ability for live in lives if live.change.ability))
    asked = _SIZES.union(*(ability.keywords for ability in abilities))
    changed = any(live.change.stat == "toughness" for live in lives)
    return (
        _toughness(defender.unit, tough, by_stand=changed),
        defender.unit_keywords & asked,
        0 if _BY_FIVES.isdisjoint(arming.abilities) else defender.unit.models // 5,
        tuple([live.model_groups for live in arming.unit_lives if not live.attackers]),
        *[live.key for live in lives],
    )


def _toughness(unit: Unit, tough: int, by_stand: bool) -> object:
    """The highest of those stands tells all, unless a rule can change some of them and not others."""
    if not by_stand:
        return unit.toughness_among(tough)
    return tuple(
        [model_group.kind.toughness * (tough >> place & 1) for place, model_group in enumerate(unit.model_groups)]
    )


def _counts_defenders(live: ActiveModifier) -> bool:
    per = live.change.per
    return live.change.verb == "majority" or bool(per and (per.of == "enemy-models" or not live.attackers))


class CacheKey:
    """What the two sides' rules and weapons ask about. It holds whatever the defender has lost."""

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
                            abilities.update(selecting.extra_weapon(change.text).profiles[0].abilities)
        every = abilities.union(*(sheet.weapon_abilities for sheet in sheets))
        self.keywords = frozenset(words.union(*(ability.keywords for ability in every)))
        """The defender's keywords that some rule or weapon asks about."""
        in_phase = abilities.union(*(sheet.abilities_by_phase[context.setting.melee] for sheet in sheets))
        self._by_fives = not _BY_FIVES.isdisjoint([ability.name for ability in in_phase])

    def view(self, defence: Defence, state: State) -> object:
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
        self, context: AttackContext, cases: list[Case], groups: tuple[int, ...], lives: list[ActiveModifier]
    ) -> tuple[object, object]:
        """What every weapon sees, and what some may see of the defender's losses.

        `lives` are those of every case. They are no part of the key, but say how closely weapons look.
        """
        attacker, unit = context.attacker, context.defender.unit
        # Weapons see their own unit's losses only through rules that count models or roll a pool again.
        counting = any(live.change.per or live.change.verb == "reroll-pool" for live in lives)
        bearers = attacker.unit if counting else attacker.unit.parts
        own = context.setting, context.circumstances, bearers, attacker.states, attacker.unit_keywords & _SIZES
        if any(map(_counts_defenders, lives)):
            return (own, context.defender.states, groups, unit), tuple(cases)
        uneven = any(live.change.stat == "toughness" and live.model_groups != -1 for live in lives)
        losses = (
            unit.models // 5 if self._by_fives else 0,
            frozenset(
                v.model_groups
                for v in lives
                if v.model_groups != -1 and not v.attackers and not unit.living & ~v.model_groups
            ),
            *[(_toughness(unit, tough, uneven), words & self.keywords) for tough, words in cases],
        )
        return (own, context.defender.states, groups, unit.defences), losses
