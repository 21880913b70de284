"""How many wounds a batch sends to each pool.

One die is a small polynomial with a variable for each pool, and a batch is a power of it, taken in the Fourier
domain. Once-only effects make it a triangular matrix of polynomials, from those used before the die to those used
after.
"""

from collections import defaultdict
from math import exp, log, prod

import numpy as np
from numpy.typing import NDArray

from webapp.engine import rolls
from webapp.engine.attack_die import Die
from webapp.engine.attacks import Amount
from webapp.engine.dice import mean
from webapp.engine.limits import CALL
from webapp.engine.target import Floats

WeaponDice = tuple[tuple[int, Amount], ...]
"""(copies, Attacks) for each weapon of a batch."""

Numbers = dict[int, tuple[int, Floats]]
"""By the once-only effects used: the fewest attack dice, and the chance of each number from there up."""

Rolled = list[tuple[list[Die], int]]
"""Each kind of die that is on the table already, by the once-only effects used, and how many there are."""

Spectra = dict[int, NDArray[np.complex128]]

_LOG_TAIL = 33.0
"""Counts are cut where the chance of more is under exp(-33), or 5e-15."""

_TILTS = (0.25, 0.5, 1.0, 2.0, 3.0, 4.5, 7.0)
_SHORT = 8
_DIRECT = 128
_CERTAIN = np.ones(1)


def most_dice(weapon_dice: WeaponDice) -> int:
    return sum(copies * max(result[-1][0] for result in attacks.results) for copies, attacks in weapon_dice)


def fewest_dice(weapon_dice: WeaponDice) -> int:
    return sum(copies * min(result[0][0] for result in attacks.results) for copies, attacks in weapon_dice)


def number_of_dice(weapon_dice: WeaponDice, bits: rolls.Bits, spent: int) -> Numbers:
    """Each weapon rolls its own Attacks (02.02.03)."""
    fewest, chances = 0, {spent: _CERTAIN}
    for copies, attacks in weapon_dice:
        low = min(result[0][0] for result in attacks.results)
        span = max(result[-1][0] for result in attacks.results) - low + 1
        fewest += copies * low
        if span == 1:
            continue
        known: dict[int, dict[int, Floats]] = {}
        for _ in range(copies):
            before, chances = chances, {}
            for start, so_far in before.items():
                if start not in known:
                    known[start] = {
                        used: np.bincount([value - low for value, _ in odds], [p for _, p in odds], span).astype(float)
                        for used, odds in rolls.rolled(attacks, mean, bits, start).items()
                    }
                for used, one in known[start].items():
                    chances[used] = chances.get(used, 0) + np.convolve(so_far, one)
    return {used: (fewest, each) for used, each in chances.items()}


def shape_of(dice: list[Die], pools: int, most: int) -> tuple[int, ...]:
    """How far each pool's count must be followed, by Chernoff's bound on the likeliest of the dice."""
    shape = []
    for pool in range(pools):
        terms = [[(joined.count(pool), chance) for (_, joined), chance in die.outcomes.items()] for die in dice]
        top = max(count for each in terms for count, _ in each)
        bound = float(max(most, 1) * top)
        for tilt in _TILTS if bound > (_SHORT if pools > 1 else 3 * _SHORT) else ():
            rate = tilt / top
            growth = max(sum(chance * exp(rate * count) for count, chance in each) for each in terms)
            bound = min(bound, (most * log(growth) + _LOG_TAIL) / rate)
        shape.append(max(top, int(bound)) + 1)
    return tuple(shape)


def _times(spectra: Spectra, matrix: dict[int, Spectra]) -> Spectra:
    product: Spectra = {}
    for before, spectrum in spectra.items():
        for after, factor in matrix[before].items():
            product[after] = product[after] + spectrum * factor if after in product else spectrum * factor
    return product


def _fast_length(length: int) -> int:
    return next(n for n in range(length, 2 * length + 1) if 30**12 % n == 0)


def _transformed(dice: list[Die], lengths: tuple[int, ...]) -> dict[int, Spectra]:
    matrix: dict[int, Spectra] = {}
    for spent, die in enumerate(dice):
        terms: dict[int, Floats] = defaultdict(lambda: np.zeros(lengths))
        for (used, joined), chance in die.outcomes.items():
            terms[used][tuple(map(joined.count, range(len(lengths))))] += chance
        matrix[spent] = {
            used: np.fft.rfft(term) if len(lengths) == 1 else np.fft.rfftn(term) for used, term in terms.items()
        }
    return matrix


def joint_counts(
    dice: list[Die], numbers: list[Numbers], shape: tuple[int, ...], rolled: Rolled
) -> list[dict[int, Floats]]:
    """The chance of each count of wounds in each pool, by the once-only effects used before and after."""
    if len(dice) == len(shape) == 1 and shape[0] <= _DIRECT and len(numbers[0][0][1]) <= _DIRECT // 16 and not rolled:
        return [{0: _convolved(dice[0], *numbers[0][0], shape[0])}]
    lengths, axes = tuple(map(_fast_length, shape)), tuple(range(len(shape)))
    squares = [_transformed(dice, lengths)]
    totals: dict[int, Spectra] = {}
    for spent, by_spent in enumerate(numbers):
        total = totals[spent] = {}
        for start, (fewest, chances) in by_spent.items():
            for used, spectrum in _power(squares, start, fewest, chances).items():
                total[used] = total[used] + spectrum if used in total else spectrum
    for kind, number in reversed(rolled):
        squares = [_transformed(kind, lengths)]
        totals = {spent: _times(_power(squares, spent, number, _CERTAIN), totals) for spent in totals}
    joint = [
        {
            used: np.fft.irfft(spectrum, lengths[0]) if len(shape) == 1 else np.fft.irfftn(spectrum, lengths, axes)
            for used, spectrum in total.items()
        }
        for total in totals.values()
    ]
    return _trimmed(joint)


def _convolved(die: Die, fewest: int, chances: Floats, length: int) -> Floats:
    """One pool's counts by direct convolution, which is quicker than a transform when they are few."""
    terms = [0.0] * (1 + max(len(joined) for _, joined in die.outcomes))
    for (_, joined), chance in die.outcomes.items():
        terms[len(joined)] += chance
    square, total = np.array(terms), chances[-1:]
    for chance in chances[-2::-1]:
        total = np.convolve(total, square)
        total[0] += chance
    while fewest:
        if fewest & 1:
            total = np.convolve(total, square)[:length]
        fewest >>= 1
        if fewest:
            square = np.convolve(square, square)[:length]
    return total[:length]


def _power(squares: list[dict[int, Spectra]], start: int, fewest: int, chances: Floats) -> Spectra:
    matrix = squares[0]
    ones = np.ones(next(iter(matrix[start].values())).shape, complex)
    if len(matrix) == 1:
        die, total = matrix[0][0], ones * chances[-1]
        for chance in chances[-2::-1]:
            total *= die
            total += chance
        return {0: total * die**fewest}
    spectra = {start: ones * chances[-1]}
    for chance in chances[-2::-1]:
        spectra = _times(spectra, matrix)
        spectra[start] = spectra.get(start, 0) + chance * ones
    for level in range(fewest.bit_length()):
        if level == len(squares):
            squares.append({spent: _times(row, squares[-1]) for spent, row in squares[-1].items()})
        if fewest >> level & 1:
            spectra = _times(spectra, squares[level])
    return spectra


def _trimmed(joint: list[dict[int, Floats]]) -> list[dict[int, Floats]]:
    """Drops the far tails, where the transform leaves only rounding noise."""
    tables = [table for row in joint for table in row.values()]
    likely = (tables[0] if len(tables) == 1 else np.maximum.reduce(tables)) > 2e-16
    ends = tuple(slice(int(places.max()) + 1) for places in likely.nonzero())
    return [{used: np.maximum(table[ends], 0) for used, table in row.items()} for row in joint]


def work_for(shape: tuple[int, ...], once_only: int, span: int) -> float:
    """`span` is how many different numbers of attack dice there can be."""
    products = (2 * 3.0**once_only * span + 12 * 4.0**once_only) if once_only else span
    return prod(shape) * (60 * 3.0**once_only + 4.0**once_only * (12 + 2 * span)) + products * CALL


def work_of_numbers(weapon_dice: WeaponDice, once_only: int) -> float:
    """The work of `number_of_dice` and `stage_means`."""
    random = [
        (copies, attacks) for copies, attacks in weapon_dice if len(attacks.results) > 1 or len(attacks.results[0]) > 1
    ]
    most, helped = most_dice(weapon_dice), max(len(attacks.once_only) for _, attacks in weapon_dice)
    rolling = sum(
        copies * (CALL + most * 4) + 40 * CALL * len(attacks.results) * bool(attacks.reroll or helped)
        for copies, attacks in random
    )
    return float(2**once_only * 3**helped * (rolling + (most * CALL if once_only else 0)))


def rolled_means(rolled: Rolled, spent: int) -> Floats:
    """As `stage_means`, for the dice on the table."""
    return sum((stage_means(dice, {spent: (number, _CERTAIN)}) for dice, number in rolled), np.zeros(5))


def stage_means(dice: list[Die], numbers: Numbers) -> Floats:
    """Attacks, and then the means of `Die`, for the whole batch."""
    if len(dice) == 1:
        fewest, chances = numbers[0]
        attacks = fewest + sum(more * chance for more, chance in enumerate(chances.tolist()))
        return np.array([attacks * each for each in (1.0, *dice[0].means)])
    each = np.array([(1.0, *die.means) for die in dice])
    moves = np.zeros((len(dice), len(dice)))
    for spent, die in enumerate(dice):
        for (used, _), chance in die.outcomes.items():
            moves[spent, used] += chance
    rolled = np.zeros(len(dice))
    for start, (fewest, chances) in numbers.items():
        spent_now, at_least = np.eye(len(dice))[start], chances[::-1].cumsum()[::-1]
        for number in range(1, fewest + len(chances)):
            rolled += spent_now * at_least[max(0, number - fewest)]
            spent_now = spent_now @ moves
    means: Floats = rolled @ each
    return means
