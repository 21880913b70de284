"""One row of dice for each weapon: how many to roll, and what each roll needs."""

from collections.abc import Iterable
from typing import NamedTuple

from webapp.engine import rolls
from webapp.engine.attacks import NEVER, Amount, Roll
from webapp.engine.dice import Dice
from webapp.matchup.figures import figure
from webapp.matchup.report import Report
from webapp.matchup.working import WeaponWorking
from webapp.rules.resolve.activation import WorkingRow
from webapp.rules.resolve.derivation import amount_text
from webapp.rules.resolve.plan import LEFT_OUT
from webapp.views.switches import Switch


class Cell(NamedTuple):
    text: str
    words: str = ""
    """All of it, for a screen reader."""
    change: int = 0
    """Above 0 if rules have made it better for the attacker than the printed value, and below if worse."""
    reroll: bool = False


class DiceRow(NamedTuple):
    name: str
    detail: str
    cells: tuple[Cell, ...]
    leave_out: Switch | None
    turn: int = 0
    """Its place in the order of attacks, from 1."""


def _needs(needed: Iterable[Roll]) -> str:
    """Where the defender's models differ, the first two values in the order that they are hit."""
    texts = dict.fromkeys(
        "auto" if not roll.needs else "–" if roll.needs == NEVER else f"{roll.needs}+" for roll in needed
    )
    return "/".join(list(texts)[:2]) or "–"


def _amount(amount: Amount) -> str:
    return amount_text(amount).partition(",")[0]


def _change(amount: Amount, printed: Dice) -> int:
    difference = round(sum(value * chance for value, chance in rolls.outcome(amount)) - printed.mean, 6)
    return (difference > 0) - (difference < 0)


def _dice(weapon: WeaponWorking, attacks: Amount) -> str:
    each = _amount(attacks)
    if "–" in each:
        return f"{weapon.count}×{each}" if weapon.count > 1 else each
    number, sides, bonus = Dice.parse(each)
    return str(Dice(number * weapon.count, sides, bonus * weapon.count))


def _cells(weapon: WeaponWorking, row: WorkingRow) -> tuple[Cell, ...]:
    attack, attacks, said = row.working.attack, row.working.weapon.attacks, weapon.rolls
    profile, incoming = row.line.resolvers[row.working.case].armed.profile, attack.plain.plain.incoming
    wounds = [roll for _, roll in attack.plain.rolls]
    damages = [each.damage for each in incoming.damages] if incoming else []
    return (
        Cell(_dice(weapon, attacks), "", _change(attacks, profile.attacks), bool(attacks.reroll)),
        Cell(_needs([attack.hit]), said["hit"], (profile.skill or 0) - attack.hit.needs, bool(attack.hit.rerolled)),
        Cell(_needs(wounds), said["wound"], 0, any(roll.rerolled for roll in wounds)),
        Cell(_needs(incoming.saves if incoming else ()), said.get("save", "")),
        Cell(_amount(damages[0]), said["damage"], _change(damages[0], profile.damage), bool(damages[0].reroll))
        if damages
        else Cell("–"),
    )


def _detail(weapon: WeaponWorking) -> str:
    """What the cells cannot show: criticals, the re-rolls that are not of all failures, and Feel No Pain."""
    stages = ((stage, weapon.rolls[stage].split(", ")[1:]) for stage in ("hit", "wound"))
    extra = [f"{stage} {each}" for stage, texts in stages for each in texts if each != "re-rolling failures"]
    pain = [f"Feel No Pain {weapon.rolls['feel_no_pain']}"] if "feel_no_pain" in weapon.rolls else []
    return ", ".join((*weapon.abilities, *extra, *pain))


def dice_rows(report: Report) -> list[DiceRow]:
    """In the datasheet's order, so that no row moves when the best order of attacks changes."""
    attacker = report.setup.matchup.attacker
    parts = report.setup.sides["attacker"].army.unit.parts
    listed = {weapon.id: weapon.name for part in parts for weapon in part.sheet.weapons}
    places = {item: place for place, item in enumerate(listed)}

    def switch(item: str) -> Switch:
        return Switch("a.left_out", item, listed[item], item in attacker.left_out, "attacker", attacker.unit)

    rows: list[tuple[int, DiceRow]] = []
    for turn, weapon in enumerate(report.working, 1):
        if not (row := weapon.row):
            rows.append((len(places), DiceRow(weapon.name, f"{figure(weapon.means.mortals)} mortal wounds", (), None)))
            continue
        item = row.line.resolvers[0].armed.weapon.id
        name = f"{weapon.count} {weapon.name}" if weapon.count > 1 else weapon.name
        found = DiceRow(name, _detail(weapon), _cells(weapon, row), switch(item) if item in listed else None, turn)
        rows.append((places.get(item, len(places)), found))
    unused = dict(report.result.unused)
    left_out = (item for item in attacker.left_out if unused.get(listed[item]) == LEFT_OUT)
    rows += [(places[item], DiceRow(listed[item], "Left out", (), switch(item))) for item in left_out]
    return [row for _, row in sorted(rows, key=lambda pair: (pair[0], pair[1].name))]


def silent_weapons(report: Report) -> str:
    """Those that cannot attack, and why."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in report.result.unused:
        by_reason.setdefault(reason.removeprefix("it is "), []).append(name)
    by_reason.pop(LEFT_OUT.removeprefix("it is "), None)
    return " ".join(f"{reason[0].upper()}{reason[1:]}: {', '.join(names)}." for reason, names in by_reason.items())
