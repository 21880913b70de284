"""Single rolls, with their re-rolls and with what may be spent once per activation."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache

from webapp.engine.attacks import Amount, OncePerActivation, Roll, Use
from webapp.engine.dice import Dice, Odds, collect

FACES = range(1, 7)
Bits = Mapping[str, int]
"""By its key, the bit that marks each once-only effect as used. `spent` is a set of these bits."""


def unspent(once_only: tuple[OncePerActivation, ...], bits: Bits, spent: int, *uses: Use) -> OncePerActivation | None:
    return next((once for once in once_only if once.use in uses and not spent & bits[once.key]), None)


@lru_cache(maxsize=512)
def chance_of_faces(roll: Roll, low: int, high: int) -> float:
    """The chance of ending on `low` to `high`, with re-rolls but no once-only effects."""
    faces = high - low + 1
    if not roll.rerolled:
        return faces / 6
    standing = faces - sum(low <= face <= high for face in roll.rerolled)
    return standing / 6 + len(roll.rerolled) * faces / 36


def faces(roll: Roll, bits: Bits, spent: int) -> Iterator[tuple[float, int, int]]:
    """(chance, final face, once-only effects used). No die is re-rolled twice (01.05.02)."""
    if preset := unspent(roll.once_only, bits, spent, Use.PRESET):
        yield 1.0, preset.value, spent | bits[preset.key]
        return
    reroll = unspent(roll.once_only, bits, spent, Use.REROLL)
    mend = unspent(roll.once_only, bits, spent, Use.SET_FAILED)
    ended: dict[tuple[int, int], float] = defaultdict(float)
    for first in FACES:
        if first in roll.rerolled or (reroll and first < roll.needs):
            used = spent if first in roll.rerolled or not reroll else spent | bits[reroll.key]
            for second in FACES:
                ended[second, used] += 1 / 36
        else:
            ended[first, spent] += 1 / 6
    for (face, used), chance in ended.items():
        if mend and face < roll.needs <= mend.value:
            yield chance, mend.value, used | bits[mend.key]
        else:
            yield chance, face, used


@lru_cache(maxsize=512)
def _bands(roll: Roll) -> list[tuple[float, int]]:
    bands = ((1, roll.needs - 1), (roll.needs, min(6, roll.critical - 1)), (roll.critical, 6))
    return [(chance_of_faces(roll, low, high), result) for result, (low, high) in enumerate(bands) if low <= high]


def results(roll: Roll, bits: Bits, spent: int) -> list[tuple[float, int, int]]:
    """(chance, 0 for a failure or 1 for a success or 2 for a critical, once-only effects used)."""
    if not roll.once_only:
        if not roll.needs:
            return [(1.0, 1, spent)]
        return [(chance, result, spent) for chance, result in _bands(roll)]
    marks = sum({bits[once.key] for once in roll.once_only if once.use is Use.MARK})
    ended: dict[tuple[int, int], float] = defaultdict(float)
    for chance, face, used in faces(roll, bits, spent) if roll.needs else [(1.0, 0, spent)]:
        result = (face >= roll.needs) + (face >= roll.critical)
        ended[result, used | marks if result else used] += chance
    return [(chance, result, used) for (result, used), chance in ended.items()]


def outcome(amount: Amount, totals: Odds | None = None) -> Odds:
    """The modified value, given the odds of the dice's totals."""
    if not amount.dice.number:
        return amount.results[0]
    lowest = amount.dice.number + amount.dice.bonus
    return collect(
        (value, chance * share)
        for total, chance in totals or amount.dice.odds
        for value, share in amount.results[total - lowest]
    )


def rolled(amount: Amount, worth: Callable[[Odds], float], bits: Bits, spent: int) -> dict[int, Odds]:
    """The values that a roll ends on, by the once-only effects then used. It re-rolls only to gain `worth`."""
    dice, fresh = amount.dice, outcome(amount)
    if not dice.number or not (amount.reroll or amount.once_only):
        return {spent: fresh}
    if preset := unspent(amount.once_only, bits, spent, Use.PRESET):
        return {spent | bits[preset.key]: outcome(amount, dice.with_one_die_showing(preset.value))}
    once_only = [once for once in amount.once_only if not spent & bits[once.key]]
    average = worth(fresh)
    ended: dict[int, list[tuple[int, float]]] = defaultdict(list)
    for (low, total), chance in _lowest_and_total(dice).items():
        result, used = outcome(amount, ((total, 1.0),)), spent
        standing = worth(result) + 1e-12
        if standing < average and (amount.reroll == 6 or (amount.reroll and dice.number == 1 and low == 1)):
            result = fresh
        else:
            last = Dice(1, dice.sides, total - low)
            for once in once_only:
                totals = {Use.REROLL: dice.odds, Use.REROLL_DIE: last.odds}.get(once.use)
                again = outcome(amount, totals or last.with_one_die_showing(once.value))
                if standing < worth(again) and (once.use is not Use.SET_FAILED or standing < average):
                    result, used = again, spent | bits[once.key]
                    break
        ended[used] += [(value, share * chance) for value, share in result]
    return {used: collect(pairs) for used, pairs in ended.items()}


def _lowest_and_total(dice: Dice) -> dict[tuple[int, int], float]:
    seen = {(dice.sides, dice.bonus): 1.0}
    for _ in range(dice.number):
        before, seen = seen, defaultdict(float)
        for (low, total), chance in before.items():
            for face in range(1, dice.sides + 1):
                seen[min(low, face), total + face] += chance / dice.sides
    return seen
