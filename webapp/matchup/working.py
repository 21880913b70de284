"""The stage-by-stage working of a result, weapon by weapon."""

from dataclasses import dataclass

from webapp.engine import rolls
from webapp.engine.attacks import NEVER, Amount, Attack, IncomingWound, Roll
from webapp.engine.dice import Odds
from webapp.engine.outcome import Stages
from webapp.rules.resolve.activation import Result, WorkingRow
from webapp.rules.resolve.attack import AttackProgress
from webapp.rules.units.abilities import Ability


@dataclass(frozen=True)
class WeaponWorking:
    """The rolls are those of the likeliest course of events, and `varies` says that there are others."""

    name: str
    count: int
    means: Stages
    rolls: dict[str, str]
    """What each stage needs, in words. Empty for a rule's mortal wounds."""
    abilities: tuple[str, ...] = ()
    varies: bool = False


def _span(odds: Odds) -> str:
    return str(odds[0][0]) if len(odds) == 1 else f"{odds[0][0]}–{odds[-1][0]}"


def _amount(amount: Amount) -> str:
    odds, dice = rolls.outcome(amount), amount.dice
    shift = odds[0][0] - dice.odds[0][0]
    shifted = dice.bonus + shift >= 0 and [value - shift for value, _ in odds] == [value for value, _ in dice.odds]
    text = str(dice._replace(bonus=dice.bonus + shift)) if shifted else _span(odds)
    return (
        text + {0: "", 1: ", re-rolling 1s", 6: ", re-rolling low"}[amount.reroll] + _once_only(len(amount.once_only))
    )


def _once_only(count: int) -> str:
    return f", {count} roll{'s' * (count > 1)} helped" if count else ""


def _needs(roll: Roll) -> str:
    if not roll.needs:
        return "automatic"
    if roll.needs == NEVER:
        return "none"
    text = f"{roll.needs}+"
    if roll.critical < 6:
        text += f", critical on {roll.critical}+"
    if roll.rerolled:
        highest = max(roll.rerolled)
        text += ", re-rolling " + (
            "1s" if highest == 1 else "failures" if highest == roll.needs - 1 else f"1–{highest}"
        )
    return text + _once_only(sum(each.use.name != "MARK" for each in roll.once_only))


def _each(texts: list[str]) -> str:
    """The values for each group, in allocation order."""
    return " then ".join(dict.fromkeys(texts))


def _save_and_damage(incoming: IncomingWound | None) -> dict[str, str]:
    if incoming is None:
        return {}
    said = {
        "save": _each([_needs(save) for save in incoming.saves]),
        "damage": _each([_amount(each.damage) for each in incoming.damages]),
    }
    if any(each.feel_no_pain < NEVER for each in incoming.damages):
        said["feel_no_pain"] = _each(
            [f"{h.feel_no_pain}+" if h.feel_no_pain < NEVER else "none" for h in incoming.damages]
        )
    return said


def _rolls(row: WorkingRow) -> dict[str, str]:
    attack: Attack = row.working.attack
    resolver = row.line.resolvers[row.working.case]
    strength = _span(resolver.strength(resolver.changes_at(AttackProgress())))
    return {
        "attacks": _amount(row.working.weapon.attacks),
        "hit": _needs(attack.hit),
        "wound": " or ".join(dict.fromkeys(_needs(roll) for _, roll in attack.plain.rolls)),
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


def working_of(result: Result) -> list[WeaponWorking]:
    branches: dict[object, list[WorkingRow]] = {}
    for row in result.rows:
        branches.setdefault(
            (
                row.line.name,
                row.line.resolvers[:1] and row.line.resolvers[0].armed.profile,
                row.working.weapon.position % 1000,
            ),
            [],
        ).append(row)
    found = []
    for rows in branches.values():
        row = max(rows, key=lambda each: each.chance)
        means = Stages(*map(sum, zip(*(each.working.stages for each in rows), strict=True)))
        count = sum(each.working.weapon.copies for each in rows if each.line is row.line and each.chance == row.chance)
        if not row.line.resolvers:
            found.append(WeaponWorking(row.line.name, 1, means, {}))
            continue
        ways = [attack for each in rows for attack in each.working.weapon.ways[each.working.way]]
        varies = ways.count(ways[0]) < len(ways)
        found.append(WeaponWorking(row.line.name, count, means, _rolls(row), _abilities(row), varies))
    return found
