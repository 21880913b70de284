"""One row of dice for each weapon: how many to roll, and what each roll needs."""

from typing import NamedTuple

from webapp.answer.answer import Answer
from webapp.engine import rolls
from webapp.engine.attacks import NEVER, Amount, Roll
from webapp.engine.dice import Dice
from webapp.matchup.figures import figure
from webapp.matchup.naming import weapon_names
from webapp.matchup.ranges import reaches
from webapp.matchup.report import Report
from webapp.matchup.rolled.solving import MidRoll, RolledResult, weapon_ids
from webapp.matchup.rolled.weapon import STAGES
from webapp.matchup.working import RowKey, WeaponWorking
from webapp.rules.resolve.activation import WorkingRow
from webapp.rules.resolve.derivation import amount_text
from webapp.rules.resolve.plan import LEFT_OUT
from webapp.views.switches import Switch


class Cell(NamedTuple):
    text: str
    note: str = ""
    """Such as a re-roll, or the save of the models that are hit later."""
    change: int = 0
    """Above 0 if rules have made it better for the attacker than the printed value, and below if worse."""
    words: str = ""
    """All of it, for a screen reader."""
    pad: str = ""
    """The weapon and the stage that a tap opens the numbers for."""
    rolled: bool = False


class DiceRow(NamedTuple):
    name: str
    detail: str
    cells: tuple[Cell, ...]
    leave_out: Switch | None
    turn: int = 0
    """Its place in the order of attacks, from 1."""
    done: bool = False


def _needs(roll: Roll) -> str:
    return "auto" if not roll.needs else "–" if roll.needs == NEVER else f"{roll.needs}+"


def _roll_note(roll: Roll) -> str:
    highest = max(roll.rerolled, default=0)
    reroll = "" if not highest else "↻" if highest == roll.needs - 1 else "↻1s" if highest == 1 else f"↻1–{highest}"
    return " ".join(filter(None, (reroll, f"crit {roll.critical}+" * (roll.critical < 6))))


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
    hit, wounds = attack.hit, [roll for _, roll in attack.plain.rolls]
    cells = [
        Cell(_dice(weapon, attacks), "↻" * bool(attacks.reroll), _change(attacks, profile.attacks)),
        Cell(_needs(hit), _roll_note(hit), (profile.skill or 0) - hit.needs, said["hit"]),
    ]
    if wounds:
        others = [f"or {_needs(roll)}" for roll in wounds[-1:] if roll.needs != wounds[0].needs]
        cells.append(Cell(_needs(wounds[0]), others[0] if others else _roll_note(wounds[0]), 0, said["wound"]))
    if incoming:
        save, *later = list(dict.fromkeys(map(_needs, incoming.saves))) or ["–"]
        cells.append(Cell(save, f"then {later[0]}" if later else "", 0, said["save"]))
        damage, pain = incoming.damages[0][:2]
        note = f"FNP {pain}+" if pain < NEVER else "↻" * bool(damage.reroll)
        cells.append(Cell(_amount(damage), note, _change(damage, profile.damage)))
    return *cells, *[Cell("–")] * (5 - len(cells))


def _with_dice(row: DiceRow, key: RowKey, name: str, mid_roll: MidRoll | None) -> DiceRow:
    """Each roll opens its numbers, and says what its dice showed."""
    cells = list(row.cells)
    for place, stage in enumerate((*STAGES, "damage"), 1):
        cells[place] = cells[place]._replace(pad=f"{name}.{stage}")
    if mid_roll and mid_roll.successes and key == mid_roll.current:
        rolled, place = mid_roll.rolled, 1 + STAGES.index(mid_roll.successes.stage)
        cells[place] = cells[place]._replace(note=f"got {rolled.count}", rolled=True)
        if rolled.damage:
            cells[4] = cells[4]._replace(note=" ".join(map(str, rolled.damage)), rolled=True)
    done = bool(mid_roll and key in mid_roll.done)
    return row._replace(cells=tuple(cells), done=done, detail="Done" if done else row.detail)


def dice_rows(answer: Answer) -> list[DiceRow]:
    """In the datasheet's order, so that no row moves when the best order of attacks changes, or dice are rolled."""
    report, result = (answer.before or answer).report, answer.report.result
    mid_roll = result.mid_roll if isinstance(result, RolledResult) else None
    ids = weapon_ids(weapon.key for weapon in report.working)
    attacker = report.setup.matchup.attacker
    resolved = report.setup.sides["attacker"]
    listed = weapon_names(resolved.army.unit, resolved.force.actives)
    places = {item: place for place, item in enumerate(listed)}

    def switch(item: str) -> Switch:
        return Switch("a.left_out", item, listed[item], item in attacker.left_out, "attacker", attacker.unit)

    rows: list[tuple[int, DiceRow]] = []
    for turn, weapon in enumerate(report.working, 1):
        if not (row := weapon.row):
            rows.append((len(places), DiceRow(weapon.name, f"{figure(weapon.means.mortals)} mortal wounds", (), None)))
            continue
        item, abilities = row.line.resolvers[0].armed.weapon.id, ", ".join(weapon.abilities)
        name = f"{weapon.count}× {weapon.name}" if weapon.count > 1 else weapon.name
        found = DiceRow(name, abilities, _cells(weapon, row), switch(item) if item in listed else None, turn)
        # A later attacker's dice would fall on a defender whose wounds are not known yet.
        found = found if answer.lineup.current else _with_dice(found, weapon.key, ids[weapon.key], mid_roll)
        rows.append((places.get(item, len(places)), found))
    unused = dict(report.result.unused)
    left_out = (item for item in attacker.left_out if unused.get(listed[item]) == LEFT_OUT)
    rows += [(places[item], DiceRow(listed[item], "Left out", (), switch(item))) for item in left_out]
    return [row for _, row in sorted(rows, key=lambda pair: (pair[0], pair[1].name))]


def silent_weapons(report: Report) -> str:
    """Those that cannot attack, and why."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in report.result.unused:
        inches = reaches(report.setup).get(name) if reason.endswith("out of range") else None
        by_reason.setdefault(reason.removeprefix("it is "), []).append(f"{name} ({inches:g}″)" if inches else name)
    by_reason.pop(LEFT_OUT.removeprefix("it is "), None)
    return " ".join(f"{reason[0].upper()}{reason[1:]}: {', '.join(names)}." for reason, names in by_reason.items())
