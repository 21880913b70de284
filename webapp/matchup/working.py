"""The stage-by-stage working of a result, weapon by weapon."""

from dataclasses import dataclass
from typing import NamedTuple

from webapp.engine.attacks import NEVER, Attack, IncomingWound
from webapp.engine.outcome import Stages
from webapp.matchup.reasons import Reasons
from webapp.rules.resolve.activation import Result, WorkingRow
from webapp.rules.resolve.attack import AttackProgress
from webapp.rules.resolve.derivation import amount_text, roll_text, span_text
from webapp.rules.units.abilities import Ability
from webapp.rules.units.datasheet import Profile


class RowKey(NamedTuple):
    name: str
    profile: Profile | None
    """None for a rule's mortal wounds."""
    number: int


@dataclass(frozen=True)
class WeaponWorking:
    """The rolls are those of the likeliest course of events, and `varies` says that there are others."""

    key: RowKey
    count: int
    means: Stages
    rolls: dict[str, str]
    """What each stage needs, in words. Empty for a rule's mortal wounds."""
    abilities: tuple[str, ...] = ()
    varies: bool = False
    reasons: Reasons | None = None
    row: WorkingRow | None = None

    @property
    def name(self) -> str:
        return self.key.name


def _each(texts: list[str]) -> str:
    """The values for each group, in allocation order."""
    return " then ".join(dict.fromkeys(texts))


def _save_and_damage(incoming: IncomingWound | None) -> dict[str, str]:
    if incoming is None:
        return {}
    said = {
        "save": _each([roll_text(save) for save in incoming.saves]),
        "damage": _each([amount_text(each.damage) for each in incoming.damages]),
    }
    if any(each.feel_no_pain < NEVER for each in incoming.damages):
        said["feel_no_pain"] = _each(
            [f"{h.feel_no_pain}+" if h.feel_no_pain < NEVER else "none" for h in incoming.damages]
        )
    return said


def _rolls(row: WorkingRow) -> dict[str, str]:
    attack: Attack = row.working.attack
    resolver = row.line.resolvers[row.working.case]
    strength = span_text(resolver.strength(resolver.changes_at(AttackProgress())))
    return {
        "attacks": amount_text(row.working.weapon.attacks),
        "hit": roll_text(attack.hit),
        "wound": " or ".join(dict.fromkeys(roll_text(roll) for _, roll in attack.plain.rolls)),
        "strength": f"S{strength} against T{resolver.toughness}",
        "ap": f"AP {-resolver.ap}",
        **_save_and_damage(attack.plain.plain.incoming),
    }


def _abilities(row: WorkingRow) -> tuple[str, ...]:
    usable = row.line.resolvers[row.working.case].armed.abilities
    said = {name: f"Anti {value}+" if name == "anti" else str(Ability(name, value)) for name, value in usable.items()}
    if "lethal-hits" in said and not row.line.policies[row.working.way].lethal:
        said["lethal-hits"] += " (declined)"
    return tuple(said.values())


def row_key(row: WorkingRow) -> RowKey:
    """Equal for the rows that are shown as one weapon."""
    profile = row.line.resolvers[0].armed.profile if row.line.resolvers else None
    return RowKey(row.line.name, profile, row.working.weapon.position % 1000)


def working_of(result: Result) -> list[WeaponWorking]:
    branches: dict[RowKey, list[WorkingRow]] = {}
    for row in result.rows:
        branches.setdefault(row_key(row), []).append(row)
    found = []
    for key, rows in branches.items():
        row = max(rows, key=lambda each: each.chance)
        means = Stages(*map(sum, zip(*(each.working.stages for each in rows), strict=True)))
        count = sum(each.working.weapon.copies for each in rows if each.line is row.line and each.chance == row.chance)
        if not row.line.resolvers:
            found.append(WeaponWorking(key, 1, means, {}))
            continue
        ways = [attack for each in rows for attack in each.working.weapon.ways[each.working.way]]
        varies = ways.count(ways[0]) < len(ways)
        rolls, abilities = _rolls(row), _abilities(row)
        found.append(WeaponWorking(key, count, means, rolls, abilities, varies, Reasons(row), row))
    return found
