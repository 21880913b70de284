"""One weapon profile in one model's hands: its abilities, and the changes that reach it."""

from collections.abc import Iterable

from webapp.engine.dice import Dice
from webapp.rules.names import slug
from webapp.rules.notation.effects import About, Change, Fact
from webapp.rules.notation.states import DISTANCES
from webapp.rules.resolve.attack_changes import AttackChanges
from webapp.rules.resolve.context import ActiveModifier, AttackContext
from webapp.rules.resolve.unit_facts import narrow
from webapp.rules.units.abilities import Ability
from webapp.rules.units.datasheet import Profile, Weapon

SIDEARMS = frozenset({"pistol", "close-quarters"})
"""Two names for one ability (24.07)."""


def ability_names(abilities: Iterable[Ability]) -> set[str]:
    names = {ability.name for ability in abilities}
    return names | SIDEARMS if names & SIDEARMS else names


def usable_abilities(
    printed: Iterable[Ability], bundle: AttackChanges, target: frozenset[str]
) -> dict[str, Dice | None]:
    """The best copy of each ability that works against this target (24.01, 24.02)."""
    gained = [live.change.ability for live in bundle if live.change.ability]
    best: dict[str, Dice | None] = {}
    for ability in (*printed, *gained):
        name, value = ability.name, ability.value
        if not ability.works_against(target) or bundle.get("lose", name):
            continue
        held = best.get(name)
        if held is None or value is None or (value.mean < held.mean if name == "anti" else value.mean > held.mean):
            best[name] = value
    for name, value in best.items():
        if value and (more := sum(bundle.numbers("raise", name))):
            best[name] = value._replace(bonus=value.bonus + more)
    return best


def _needs_dice(change: Change, profile: Profile) -> bool:
    """Whether it would help a roll that this profile does not make."""
    verb, stat = change.verb, change.stat
    if stat not in ("attacks", "damage") or not verb.startswith(("reroll", "preset", "mend")):
        return False
    return not (profile.attacks if stat == "attacks" else profile.damage).number


class ArmedWeapon:
    """`lives` are those that cover the model. Conditions on the single attack stay pending."""

    def __init__(
        self,
        context: AttackContext,
        weapon: Weapon,
        profile: Profile,
        wargear: tuple[str, ...],
        lives: list[ActiveModifier],
    ) -> None:
        self.context, self.weapon, self.profile = context, weapon, profile
        self._given: list[ActiveModifier] = []
        if any(live.pending for live in lives):
            self._names = {
                slug(form)
                for name in filter(None, (weapon.name, weapon.published_name))
                for form in (name, f"{name} {profile.name}", name.partition(" (")[0])
            }
            self._printed = ability_names(profile.abilities)
            self._given = [live for live in self._narrowed(lives) if live.change.ability and not live.pending]
            lives = self._narrowed(lives)
        if not any(live.change.verb == "set" for live in lives):
            lives = [live for live in lives if not _needs_dice(live.change, profile)]
        self.lives = [self._counted(live, wargear) if live.change.per else live for live in lives]
        everyone = context.defender.unit.living
        self.unit_lives = [live for live in self.lives if live.attackers or live.model_groups & everyone == everyone]
        """An attack targets a unit, so the defender's changes to it must cover every model."""
        self.bundle = AttackChanges(live for live in self.unit_lives if not live.pending)
        self.abilities = usable_abilities(profile.abilities, self.bundle, context.defender.unit_keywords)
        self.half_range = self._half_range(self.bundle.get("half-range"))
        self.denies_cover = profile.melee or "ignores-cover" in self.abilities
        self.unit_cover = not self.denies_cover and self._given_cover()

    def _narrowed(self, lives: list[ActiveModifier]) -> list[ActiveModifier]:
        narrowed = []
        for live in lives:
            pending = narrow(live.pending, lambda fact: self._judge(fact, live)) if live.pending else ()  # noqa: B023
            if pending is not None:
                narrowed.append(live._replace(pending=pending) if pending != live.pending else live)
        return narrowed

    def _judge(self, fact: Fact, live: ActiveModifier) -> bool | None:
        if fact.name == "circumstance":
            return self._half_range([])
        if fact.about is not About.WEAPON:
            return None
        if fact.name == "one-copy":
            return True
        if fact.name == "name":
            return not self._names.isdisjoint(fact.names)
        if fact.name == "named":
            return any(part in name for part in fact.names for name in self._names)
        others = (v.change.ability for v in self._given if v.change.ability and v.active is not live.active)
        return not (self._printed | ability_names(others)).isdisjoint(fact.names)

    def _counted(self, live: ActiveModifier, wargear: tuple[str, ...]) -> ActiveModifier:
        change = live.change
        if change.verb != "add" or not change.per:
            return live
        number = change.number * self.context.count(live, change.per, wargear if live.attackers else None)
        limit = change.limit or abs(number)
        return live._replace(change=change._replace(number=max(-limit, min(limit, number)), per=None))

    def _half_range(self, granted: list[ActiveModifier]) -> bool:
        circumstances, reach = self.context.circumstances, self.profile.range or 0
        if not circumstances:
            return bool(granted)
        near = (inches for inches in DISTANCES if f"within-{inches}" in circumstances)
        return "half-range" in circumstances or bool(granted) or any(2 * inches <= reach for inches in near)

    @property
    def sidearm(self) -> bool:
        return not SIDEARMS.isdisjoint(self.abilities)

    @property
    def indirect(self) -> bool:
        """Whether it is firing at an unseen target."""
        unseen = "indirect" in self.context.circumstances and not self.profile.melee
        return unseen and "indirect-fire" in self.abilities and "torrent" not in self.abilities

    def _given_cover(self) -> bool:
        """13.08. However many sources it has, it counts once."""
        context = self.context
        stealth = context.setting.edition.stealth_is_cover and self.bundle.get("stealth")
        return bool("cover" in context.defender.states or self.indirect or self.bundle.get("cover") or stealth)

    @property
    def plunging(self) -> bool:
        """22.05. Never for or against aircraft (23.03)."""
        context = self.context
        if "plunging-fire" not in context.circumstances or self.profile.melee:
            return False
        aircraft = "aircraft" in context.attacker.unit_keywords | context.defender.unit_keywords
        return not (aircraft or self.indirect) or not context.setting.edition.batches
