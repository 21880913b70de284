"""One weapon's dice: which counts they can show, how likely each is, and the attacks that follow from one."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from webapp.engine import counts, rolls
from webapp.engine.attacks import (
    NEVER,
    Amount,
    Attack,
    Damage,
    HitResult,
    IncomingWound,
    OncePerActivation,
    Roll,
    RolledDice,
    WeaponAttacks,
    WoundResult,
)
from webapp.engine.dice import NOTHING, Dice, Odds, certain
from webapp.engine.layout import incoming_wounds
from webapp.engine.limits import CALL, Meter
from webapp.engine.outcome import Stages
from webapp.engine.target import Floats, State, Target
from webapp.rules.resolve.activation import WorkingRow

STAGES = ("hits", "wounds", "unsaved")
ROLLS = ("attacks", "hit", "wound", "save", "damage")
ROLL_OF = dict(zip(STAGES, ROLLS[1:], strict=False))


class Limits(NamedTuple):
    """The bounds of a stage's count, and the most plain and critical successes in it."""

    fewest: int
    most: int
    plain: int
    critical: int
    """0 where criticals change nothing."""

    def criticals(self, count: int) -> range:
        return range(max(0, count - self.plain), min(count, self.critical) + 1)


class Successes(NamedTuple):
    """A count of successes. `damage` holds the odds of the first Damage rolls' totals, and `again` is 1 while a failed
    die is re-rolled.
    """

    stage: str
    plain: int
    critical: int
    damage: tuple[Odds, ...] = ()
    again: int = 0


def _unsaved(result: WoundResult, totals: Odds | None = None) -> WoundResult:
    """The same wound with its save failed, and its Damage dice showing `totals`."""
    if not (incoming := result.incoming):
        return result

    def settled(each: Damage) -> Damage:
        return each._replace(damage=Amount(Dice.flat(0), (rolls.outcome(each.damage, totals),))) if totals else each

    saves = (Roll(NEVER),) * len(incoming.saves)
    return result._replace(incoming=incoming._replace(damages=tuple(map(settled, incoming.damages)), saves=saves, ap=0))


def _saved_again(result: WoundResult) -> WoundResult:
    """The same wound with a save that cannot be re-rolled, since it is the re-roll (01.05.02)."""
    assert result.incoming
    saves = tuple(Roll(save.needs) for save in result.incoming.saves)
    return result._replace(incoming=result.incoming._replace(saves=saves))


def _ends(target: Target, state: State, wound: IncomingWound, totals: Odds | None) -> Iterator[State]:
    """The states that one unsaved attack can lead to, if its Damage dice show `totals`."""
    group, left, place = target.struck(state, wound.precision)
    damage = wound.damages[group]
    results = [rolls.outcome(damage.damage, totals)] if totals else damage.damage.results
    amounts = {amount for odds in results for amount, _ in odds}
    for amount in range(max(amounts) + 1) if damage.feel_no_pain < NEVER else amounts:
        yield (*state[:place], state[place] + min(amount, left), *state[place + 1 :])


def _ways_to_succeed(roll: Roll) -> tuple[bool, bool]:
    """Whether it can succeed without a critical, and with one."""
    return roll.needs < roll.critical, roll.critical < NEVER


class RolledWeapon:
    """`rows` are one weapon's working before any dice, and `case` is the defender's as it stands."""

    def __init__(self, rows: list[WorkingRow], case: int) -> None:
        self._rows, self.row, working = rows, rows[0], rows[0].working
        self.weapon = working.weapon._replace(copies=sum(row.working.weapon.copies for row in rows))
        self.attacks = working.weapon.ways[working.way]
        self.attack = self.attacks[case]
        self._dice = ((self.weapon.copies, self.weapon.attacks),)

    @property
    def means(self) -> Stages:
        """Before any dice."""
        stages = zip(*(row.working.stages for row in self._rows), strict=True)
        return Stages(*(sum(each) / self.row.chance for each in stages))

    @property
    def fewest_attacks(self) -> int:
        return counts.fewest_dice(self._dice)

    @property
    def unrolled(self) -> WeaponAttacks:
        return self.weapon._replace(ways=(self.attacks,))

    def once_only(self) -> Iterator[tuple[str, OncePerActivation]]:
        """Each once-only effect that it can use, with the roll that it bears on."""
        yield from (("attacks", once) for once in self.weapon.attacks.once_only)
        for attack in self.attacks:
            yield from (("hit", once) for once in attack.hit.once_only)
            yield from (("wound", o) for _, roll in attack.plain.rolls + attack.critical.rolls for o in roll.once_only)
            for incoming in incoming_wounds(attack):
                yield from (("save", once) for save in incoming.saves for once in save.once_only)
                yield from (("damage", o) for each in incoming.damages for o in each.blanks + each.damage.once_only)

    def roll(self, stage: str) -> Roll | None:
        """The die of that stage. For saves, the one that the first group able to save rolls."""
        if stage == "hits":
            return self.attack.hit
        if stage == "wounds":
            return next((roll for _, roll in self.attack.plain.rolls), None)
        incoming = self.attack.plain.plain.incoming
        return next((save for save in incoming.saves if save.needs < NEVER), None) if incoming else None

    @cached_property
    def damage(self) -> Amount | None:
        """Its Damage, if dice are rolled for it."""
        damages = (each.damage for incoming in incoming_wounds(self.attack) for each in incoming.damages)
        return next((damage for damage in damages if damage.dice.number), None)

    def _results(self, hit: HitResult, stage: str) -> tuple[WoundResult, WoundResult]:
        return (_unsaved(hit.plain), _unsaved(hit.critical)) if stage == "unsaved" else (hit.plain, hit.critical)

    def says_too_little(self, stage: str) -> str:
        """Why a count at that stage would leave the odds open, or nothing."""
        plain, critical = self.attack.plain, self.attack.critical
        if stage == "hits":
            return ""
        ours, theirs = self._results(plain, stage), self._results(critical, stage)
        rolled = any(roll.needs for _, roll in critical.rolls)
        if {plain.mortals, critical.mortals} != {NOTHING} or ours[0] != theirs[0] or (rolled and ours != theirs):
            return "its hit rolls still matter after that. Give its hits instead"
        if stage == "unsaved" and any(
            each.mortals != NOTHING and each.incoming and each.incoming.saves for each in ours
        ):
            return "its wounds cause mortal wounds even if they are saved. Give its wounds instead"
        return ""

    def saves_depend_on_damage(self, successes: Successes, target: Target, state: State, more: bool) -> bool:
        """Whether one of these failed saves, or with `more` the next die, may meet either of two saves (05.04)."""
        wounds = [each for each in incoming_wounds(self.attack) if each.saves]
        if not any(len({save.needs for save in each.saves}) > 1 for each in wounds):
            return False
        critical = self.attack.plain.critical.incoming
        failed, states = successes.plain + successes.critical * bool(critical and critical.saves), {state}
        for number in range(failed - (not more)):
            shown = successes.damage[number] if number < len(successes.damage) else None
            states = {end for start in states for each in wounds for end in _ends(target, start, each, shown)}
            if any(len({w.saves[target.struck(each, w.precision)[0]].needs for each in states}) > 1 for w in wounds):
                return True
        return False

    def limits(self, stage: str) -> Limits:
        attack, most = self.attack, counts.most_dice(self._dice)
        fewest = 0 if attack.hit.needs else self.fewest_attacks
        hits_plain, hits_critical = _ways_to_succeed(attack.hit)
        if stage == "hits":
            return Limits(fewest, most, most * hits_plain, most * hits_critical)
        extra = attack.sustained[-1][0]

        def most_of(kind: int) -> int:
            plain, critical = (
                any(_ways_to_succeed(roll)[kind] for _, roll in hit.rolls) for hit in (attack.plain, attack.critical)
            )
            return most * max(plain * hits_plain, (critical + extra * plain) * hits_critical)

        certain_wound = stage == "wounds" and all(not roll.needs for _, roll in attack.plain.rolls)
        fewest, most_wounds = fewest * certain_wound, most * (1 + extra)
        if len(set(self._results(attack.plain, stage))) == 1:
            return Limits(fewest, most_wounds, most_wounds, 0)
        return Limits(fewest, most_wounds, most_of(0), most_of(1))

    def chance_of(self, successes: Successes, apart: bool, meter: Meter) -> float:
        """The chance of rolling that, without once-only effects. Criticals are told `apart`, or count as plain."""
        attack = self.attack

        def bands(roll: Roll) -> tuple[float, float]:
            if not roll.needs:
                return 1.0, 0.0
            # A roll whose criticals do nothing has lost its threshold, and a 6 is one all the same.
            critical = rolls.chance_of_faces(roll, min(roll.critical, 6), 6)
            return rolls.chance_of_faces(roll, roll.needs, 6) - critical, critical

        def counted(table: Floats, plain: float, critical: float) -> Floats:
            """[p, c] is the chance of p plain and c critical successes. This adds one die."""
            after = table * (1 - plain - critical)
            after[1:] += table[:-1] * (plain if apart else plain + critical)
            after[:, 1:] += table[:, :-1] * critical
            return after

        def through(result: WoundResult) -> float:
            saves = result.incoming.saves if result.incoming and successes.stage == "unsaved" else ()
            return rolls.chance_of_faces(saves[0], 1, saves[0].needs - 1) if saves else 1.0

        def after_hit(table: Floats, hit: HitResult) -> Floats:
            plain, critical = (sum(chance * bands(roll)[kind] for chance, roll in hit.rolls) for kind in (0, 1))
            return counted(table, plain * through(hit.plain), critical * through(hit.critical))

        def after_die(table: Floats) -> Floats:
            plain, critical = bands(attack.hit)
            if successes.stage == "hits":
                return counted(table, plain, critical)
            total = table * (1 - plain - critical) + after_hit(table, attack.plain) * plain
            table, shares = after_hit(table, attack.critical), dict(attack.sustained)
            for extra in range(max(shares) + 1):
                total, table = total + table * critical * shares.get(extra, 0), after_hit(table, attack.plain)
            return total

        cells = (successes.plain + 1) * (successes.critical + 1)
        meter.charge_preparing(counts.most_dice(self._dice) * (3 + attack.sustained[-1][0]) * 8 * (CALL + cells))
        plain_dice = tuple((copies, amount._replace(once_only=())) for copies, amount in self._dice)
        fewest, chances = counts.number_of_dice(plain_dice, {}, 0)[0]
        table, total = np.zeros((successes.plain + 1, successes.critical + 1)), 0.0
        table[0, 0] = 1
        for chance in [0.0] * fewest + chances.tolist():
            total, table = total + chance * table[-1, -1], after_die(table)
        return total

    def after(self, successes: Successes) -> list[WeaponAttacks]:
        """What is left to resolve, in order."""

        def from_dice(attacks: tuple[Attack, ...], rolled: RolledDice) -> WeaponAttacks:
            return WeaponAttacks(0, 1, Amount.flat(0)._replace(rolled=rolled), (attacks,))

        if successes.stage != "unsaved":
            return [from_dice(self.attacks, RolledDice(successes.stage == "wounds", *successes[1:3], successes.again))]

        def landing(number: int, plain: WoundResult, critical: WoundResult, rolled: RolledDice) -> WeaponAttacks:
            hit = HitResult((), plain, critical)
            # Its own `profile` keeps it from joining another batch, so that it lands in its turn.
            attack = Attack(self.attack.hit._replace(once_only=()), hit, hit, NOTHING, self.attack.mortal, (number,))
            return from_dice((attack,) * len(self.attacks), rolled)

        plain, critical = self.attack.plain.plain, self.attack.plain.critical
        left = {False: successes.plain, True: successes.critical}
        # Critical wounds land first, but for Devastating Wounds, which land last (05.03.02, 24.10).
        critical_first = bool(critical.incoming and critical.incoming.saves)
        kinds = sorted((False, True), reverse=critical_first)
        pieces: list[tuple[WoundResult, WoundResult, RolledDice]] = []
        for totals in successes.damage:
            kind = next(kind for kind in kinds if left[kind])
            left[kind] -= 1
            result = _unsaved(critical if kind else plain, totals)
            pieces.append((result, result, RolledDice(True, 1)))
        if successes.again:
            pieces.append(
                (_unsaved(plain), _unsaved(critical), RolledDice(True, left[False], left[True] * critical_first))
            )
            pieces.append((_saved_again(plain), _saved_again(plain), RolledDice(True, 1)))
            left = {False: 0, True: left[True] * (not critical_first)}
        pieces.append((_unsaved(plain), _unsaved(critical), RolledDice(True, left[False], left[True])))
        return [landing(number, *piece) for number, piece in enumerate(pieces)]


def totals_of(damage: Amount, shown: int) -> Odds:
    """The printed Damage when its dice show that much."""
    return certain(shown + damage.dice.bonus)
