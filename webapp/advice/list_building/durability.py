"""The points of enemy fire that it takes to remove a unit, for a few classes of weapon."""

from collections.abc import Iterator
from typing import NamedTuple

from webapp.advice.list_building.cells import points_of
from webapp.catalogue.catalogue import Catalogue, per_edition
from webapp.engine.target import State, Target
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.model import MAX_ATTACK_DICE, Attacker, Defender, Matchup, Side
from webapp.matchup.setup import Setup
from webapp.rules.resolve.defence import Defence, Distribution
from webapp.rules.units.loadout import default_models, wargear_counts

_BEARERS = {
    "Bolters": ("adeptus-astartes/intercessor-squad", False),
    "Plasma": ("adeptus-astartes/hellblaster-squad", False),
    "Anti-tank": ("necrons/lokhust-heavy-destroyers", False),
    "Blades": ("adeptus-astartes/bladeguard-veteran-squad", True),
}
"""Each class is the main weapon of a real unit, at that unit's price. True is for melee."""

_ONCE_ONLY = ("preset", "mend", "reroll-one", "blank-failed", "blank-allocated")
_ATTACKERS_OWN = ("charged", "stationary", "advanced", "engaged", "fell-back")


class WeaponClass(NamedTuple):
    name: str
    source: str
    melee: bool
    attacker: Attacker
    """One attack, without the weapon's abilities."""
    points: float
    """Of that attack."""


class Durability(NamedTuple):
    matchup: Matchup
    """With as many attacks as it takes on average."""
    attacks: float
    fire: float
    """What those attacks cost."""
    points: int | None
    """The unit's own."""
    ignored: tuple[str, ...]
    """The names of the rules that are left out."""

    @property
    def ratio(self) -> float | None:
        return self.fire / self.points if self.points else None


@per_edition
def weapon_classes(catalogue: Catalogue, edition: int) -> list[WeaponClass]:
    found = []
    for name, (unit_id, melee) in _BEARERS.items():
        sheet = catalogue.datasheet(unit_id, edition)
        held = wargear_counts(default_models(sheet, sheet.sizes[0]))
        carried = [(each, weapon) for weapon in sheet.weapons if held[weapon.id] for each in weapon.profiles]
        carried = [(each, weapon) for each, weapon in carried if each.melee == melee]
        if carried and (cost := sheet.cost_with(sheet.sizes[0], held)):
            profile, weapon = max(carried, key=lambda each: (each[0].attacks.mean, each[0].strength.mean))
            numbers = {"strength": str(profile.strength), "ap": profile.ap, "damage": str(profile.damage)}
            attacker = Attacker.model_validate({"weapons": [{"attacks": 1, "skill": profile.skill, **numbers}]})
            points = cost / held[weapon.id] / profile.attacks.mean
            found.append(WeaponClass(name, f"{sheet.name}: {weapon.name}", melee, attacker, points))
    return found


def as_defender(side: Side) -> Defender:
    """Without the states that only its own turn gives it."""
    fields = {name: getattr(side, name) for name in Side.model_fields}
    return Defender.model_construct(**{**fields, "state": tuple(s for s in side.state if s not in _ATTACKERS_OWN)})


def _attacks_to_slay(lost: list[float], wounds: int) -> float:
    """The mean for one model, given the chance that an attack takes each number of wounds off it."""
    through, needed = sum(lost[1:]), [0.0]
    if not through:
        raise BadInput((), "Its durability is not worked out, since a rule stops any single attack.")
    for left in range(1, wounds + 1):
        later = sum(chance * needed[left - taken] for taken, chance in enumerate(lost[1:left], 1))
        needed.append((1 + later) / through)
    return needed[wounds]


def _states_before_each_group(target: Target) -> Iterator[State]:
    state = list(target.unhurt)
    for place, group in enumerate(target.groups):
        yield tuple(state)
        state[1 + target.characters.index(place) if group.character else 0] += group.models * group.wounds


def _attacks_to_destroy(calculator: Calculator, setup: Setup) -> float:
    """One attack after another, on one model after another."""
    defence, total = Defence(setup.context), 0.0
    by_defences: dict[object, float] = {}
    states = _states_before_each_group(defence.target)
    for state, group, at in zip(states, defence.target.groups, defence.groups, strict=True):
        models = defence.force.unit.model_groups[at]
        gear = tuple(item for item in models.wargear if item not in models.part.sheet.weapon_by_id)
        key = models.part, models.kind.character, models.kind.toughness, models.kind.defences, group.wounds, gear
        if key not in by_defences:
            lost = calculator.solve(setup, False, Distribution(defence, {state: 1.0})).outcome.wounds_lost
            by_defences[key] = _attacks_to_slay(lost[sum(state) :], group.wounds)
        total += group.models * by_defences[key]
    return total


def _without_once_only(calculator: Calculator, setup: Setup) -> tuple[Setup, tuple[str, ...]]:
    """Each attack is solved by itself, so a defence that works once would work against every one."""
    side = setup.matchup.defender
    on = (held.rule for held in setup.sides["defender"].selection.on)
    rules = [rule for rule in on if any(c.verb in _ONCE_ONLY for each in rule.all_effects for c in each.defending)]
    if not rules:
        return setup, ()
    ids = tuple(rule.id for rule in rules)
    kept = tuple(each for each in side.rules if not f"{each}/".startswith(tuple(f"{rule}/" for rule in ids)))
    without = setup.matchup.with_side("defender", rules=kept, rules_off=(*side.rules_off, *ids))
    return calculator.prepare(without), tuple(rule.name for rule in rules)


def durability(calculator: Calculator, matchup: Matchup) -> list[Durability | str]:
    """Of the matchup's defender, for each class of weapon. Where there is no figure, the reason stands instead."""
    found: list[Durability | str] = []
    situation = tuple(name for name in matchup.situation if name == "cover")
    bare = Matchup(edition=matchup.edition, situation=situation, defender=matchup.defender, choices=matchup.choices)
    for each in weapon_classes(calculator.catalogue, matchup.edition):
        fields = {"attacker": each.attacker, "phase": "fight" if each.melee else "shooting"}
        try:
            setup, ignored = _without_once_only(calculator, calculator.prepare(bare.model_copy(update=fields)))
            attacks = _attacks_to_destroy(calculator, setup)
        except BadInput as error:
            found.append(error.message)
            continue
        weapon = each.attacker.weapons[0].model_copy(update={"count": min(MAX_ATTACK_DICE, round(attacks))})
        whole = setup.matchup.with_side("attacker", weapons=(weapon,))
        found.append(Durability(whole, attacks, attacks * each.points, points_of(setup.sides["defender"]), ignored))
    return found
