"""A weapon profile as one model uses it: its abilities, and the modifiers that apply to it."""

from collections.abc import Container, Iterable

from webapp.engine.dice import Dice
from webapp.rules.names import slug
from webapp.rules.notation.effects import About, Change, Fact
from webapp.rules.resolve.attack_changes import AttackChanges
from webapp.rules.resolve.context import ActiveModifier, AttackContext
from webapp.rules.resolve.distance import OVERWATCH_RANGE
from webapp.rules.resolve.unit_facts import narrow
from webapp.rules.units.abilities import Ability
from webapp.rules.units.datasheet import Profile, Weapon
from webapp.rules.units.firing_deck import PassengerWeapon

SIDEARMS = frozenset({"pistol", "close-quarters"})
"""Two names for one ability (24.07)."""


def ability_names(abilities: Iterable[Ability]) -> set[str]:
    names = {ability.name for ability in abilities}
    return names | SIDEARMS if names & SIDEARMS else names


def usable_abilities(
    printed: Iterable[Ability], changes: AttackChanges, target: frozenset[str]
) -> dict[str, Dice | None]:
    """The best copy of each ability that works against this target (24.01, 24.02)."""
    gained = [modifier.change.ability for modifier in changes if modifier.change.ability]
    best: dict[str, Dice | None] = {}
    for ability in (*printed, *gained):
        name, value = ability.name, ability.value
        if not ability.works_against(target) or changes.get("lose", name):
            continue
        held = best.get(name)
        if held is None or value is None or (value.mean < held.mean if name == "anti" else value.mean > held.mean):
            best[name] = value
    for name, value in best.items():
        if value and (more := sum(changes.numbers("raise", name))):
            best[name] = value._replace(bonus=value.bonus + more)
    return best


def _fires_indirectly(abilities: Container[str]) -> bool:
    return "indirect-fire" in abilities and "torrent" not in abilities


def _needs_dice(change: Change, profile: Profile) -> bool:
    """Whether the change re-rolls or sets an Attacks or Damage roll, where this profile has a fixed value."""
    verb, stat = change.verb, change.stat
    if stat not in ("attacks", "damage") or not verb.startswith(("reroll", "preset", "mend")):
        return False
    return not (profile.attacks if stat == "attacks" else profile.damage).number


class ArmedWeapon:
    """Takes the modifiers that cover the model, and judges their conditions on the weapon.

    Conditions on a single attack stay pending, for `Resolver`.
    """

    def __init__(
        self,
        context: AttackContext,
        weapon: Weapon,
        profile: Profile,
        wargear: tuple[str, ...],
        modifiers: list[ActiveModifier],
    ) -> None:
        self.context, self.weapon, self.profile = context, weapon, profile
        self._given: list[ActiveModifier] = []
        conditional = any(modifier.pending for modifier in modifiers)
        if conditional:
            self._names = {
                slug(form)
                for name in filter(None, (weapon.name, weapon.published_name))
                for form in (name, f"{name} {profile.name}", name.partition(" (")[0])
            }
            self._printed = ability_names(profile.abilities)
        self.range = self._range([modifier for modifier in modifiers if modifier.change.stat == "range"])
        """Inches, after rules. 0 in melee, and where it is not known."""
        self.span = context.span_for(self.range)
        if conditional:
            self._given = [
                modifier for modifier in self._narrowed(modifiers) if modifier.change.ability and not modifier.pending
            ]
            modifiers = self._narrowed(modifiers)
        if not any(modifier.change.verb == "set" for modifier in modifiers):
            modifiers = [modifier for modifier in modifiers if not _needs_dice(modifier.change, profile)]
        self.modifiers = [
            self._counted(modifier, wargear) if modifier.change.per else modifier for modifier in modifiers
        ]
        everyone = context.defender.unit.living
        self.unit_modifiers = [
            modifier
            for modifier in self.modifiers
            if modifier.attackers or modifier.model_groups & everyone == everyone
        ]
        """An attack targets a unit, so the defender's changes to it must cover every model."""
        self.changes = AttackChanges(modifier for modifier in self.unit_modifiers if not modifier.pending)
        self.abilities = usable_abilities(profile.abilities, self.changes, context.defender.unit_keywords)
        self.half_range = self._half_range() or bool(self.changes.get("half-range"))
        self.denies_cover = profile.melee or "ignores-cover" in self.abilities
        self.unit_cover = not self.denies_cover and self.given_cover()

    def _narrowed(self, modifiers: list[ActiveModifier]) -> list[ActiveModifier]:
        narrowed = []
        for modifier in modifiers:
            pending = narrow(modifier.pending, lambda fact: self._judge(fact, modifier)) if modifier.pending else ()  # noqa: B023
            if pending is not None:
                narrowed.append(modifier._replace(pending=pending) if pending != modifier.pending else modifier)
        return narrowed

    def _judge(self, fact: Fact, modifier: ActiveModifier) -> bool | None:
        if fact.name == "circumstance":
            return self._circumstance(fact.names[0], modifier)
        if fact.about is not About.WEAPON:
            return None
        if fact.name == "one-copy":
            return True
        if fact.name == "firing-deck":
            return isinstance(self.weapon, PassengerWeapon)
        if fact.name == "name":
            return not self._names.isdisjoint(fact.names)
        if fact.name == "named":
            return any(part in name for part in fact.names for name in self._names)
        others = (m.change.ability for m in self._given if m.change.ability and m.active is not modifier.active)
        return not (self._printed | ability_names(others)).isdisjoint(fact.names)

    def _circumstance(self, name: str, modifier: ActiveModifier) -> bool:
        if name == "indirect":
            given = ability_names(m.change.ability for m in self._given if m.change.ability)
            return _fires_indirectly(self._printed | given)
        if modifier.change.stat == "range":
            return False  # The range cannot depend on itself.
        return self._half_range() if name == "half-range" else self.span.holds(name)

    def _range(self, modifiers: list[ActiveModifier]) -> int:
        printed = self.profile.range or 0
        if not printed or not modifiers:
            return printed
        everyone = self.context.defender.unit.living
        covering = (m for m in self._narrowed(modifiers) if m.attackers or m.model_groups & everyone == everyone)
        changes = AttackChanges(modifier for modifier in covering if not modifier.pending)
        base = max(changes.numbers("set", "range"), default=printed)
        least = max((modifier.change.limit or 1 for modifier in changes.get("add", "range")), default=1)
        return max(min(base, least), base + changes.total("range"))

    def _counted(self, modifier: ActiveModifier, wargear: tuple[str, ...]) -> ActiveModifier:
        change = modifier.change
        if change.verb != "add" or not change.per:
            return modifier
        number = change.number * self.context.count(modifier, change.per, wargear if modifier.attackers else None)
        limit = change.limit or abs(number)
        return modifier._replace(change=change._replace(number=max(-limit, min(limit, number)), per=None))

    def _half_range(self) -> bool:
        return self.span.within(self.range / 2) if self.range else "half-range" in self.context.circumstances

    @property
    def reach(self) -> int:
        """The farthest that it can fire just now, or 0 if that is not known."""
        if "overwatch" in self.context.circumstances:
            return min(self.range or OVERWATCH_RANGE, OVERWATCH_RANGE)
        return self.range

    @property
    def out_of_range(self) -> bool:
        return bool(self.reach) and self.span.beyond(self.reach)

    @property
    def sidearm(self) -> bool:
        return not SIDEARMS.isdisjoint(self.abilities)

    @property
    def indirect(self) -> bool:
        """Whether it is firing at an unseen target."""
        unseen = "indirect" in self.context.circumstances and not self.profile.melee
        return unseen and _fires_indirectly(self.abilities)

    def given_cover(self) -> bool:
        """13.08. However many sources it has, it counts once."""
        context = self.context
        stealth = context.setting.edition.stealth_is_cover and self.changes.get("stealth")
        return bool("cover" in context.defender.states or self.indirect or self.changes.get("cover") or stealth)

    @property
    def plunging(self) -> bool:
        """22.05. Never for or against aircraft (23.03)."""
        context = self.context
        if "plunging-fire" not in context.circumstances or self.profile.melee:
            return False
        aircraft = "aircraft" in context.attacker.unit_keywords | context.defender.unit_keywords
        return not (aircraft or self.indirect) or not context.setting.edition.batches
