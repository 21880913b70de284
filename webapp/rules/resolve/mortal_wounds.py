"""How many mortal wounds a change inflicts. A pool is its dice, as in "roll six D6: each 4+ is a mortal wound"."""

from math import comb

from webapp.engine.dice import NOTHING, Odds, add, collect, repeat
from webapp.engine.limits import LOOP, TooCostly
from webapp.rules.notation.effects import Change
from webapp.rules.resolve.context import ActiveModifier, AttackContext

MAX_POOL = 100


def pool_rerolls(context: AttackContext, pool: ActiveModifier) -> list[ActiveModifier]:
    """The changes that let that pool's dice be re-rolled."""
    if not pool.change.bands:
        return []
    return [m for m in context.modifiers() if m.change.verb == "reroll-pool" and m.change.text in pool.active.names]


def _rerolls(context: AttackContext, modifier: ActiveModifier, dice: int) -> int:
    change = modifier.change
    return (change.number or dice) * (context.count(modifier, change.per) if change.per else 1)


def _rerolled(die: Odds, dice: int, rerolls: int) -> Odds:
    """Dice that deal nothing are the ones re-rolled."""
    misses = dict(die).get(0, 0.0)
    if not rerolls or not misses:
        return repeat(die, dice)
    scoring = tuple((wounds, chance / (1 - misses)) for wounds, chance in die if wounds)
    return collect(
        (wounds, chance * comb(dice, missed) * misses**missed * (1 - misses) ** (dice - missed))
        for missed in range(dice + 1)
        for wounds, chance in add(repeat(scoring, dice - missed), repeat(die, min(missed, rerolls)))
    )


def work_of_mortals(context: AttackContext, modifier: ActiveModifier) -> float:
    """What `mortal_wounds` costs at most, in the units of `engine.limits`."""
    change = modifier.change
    dice = min(change.number * (context.count(modifier, change.per) if change.per else 1), change.most_dice or MAX_POOL)
    wounds = sum(dice * band.wounds.most for band in change.bands) or (change.dice.most if change.dice else 12)
    return LOOP * wounds * (10 + (2 * dice if pool_rerolls(context, modifier) else 0))


def pool_dice(context: AttackContext, modifier: ActiveModifier) -> int:
    change = modifier.change
    dice = change.number * (context.count(modifier, change.per) if change.per else 1)
    dice = min(dice, change.most_dice or dice)
    if dice > MAX_POOL:
        raise TooCostly(f"“{modifier.active.label}” rolls over {MAX_POOL} dice")
    return dice


def wounds_by_face(change: Change) -> list[Odds]:
    """What one die of a pool inflicts on a roll of 1 to 6."""
    faces = {face: band.wounds.odds for band in change.bands for face in range(band.low, band.high + 1)}
    return [faces.get(face, NOTHING) for face in range(1, 7)]


def mortal_wounds(context: AttackContext, modifier: ActiveModifier, damage: Odds = NOTHING) -> Odds:
    change = modifier.change
    if not change.bands:
        return change.dice.odds if change.dice else damage
    dice = pool_dice(context, modifier)
    die = collect((wounds, chance / 6) for face in wounds_by_face(change) for wounds, chance in face)
    total = _rerolled(die, dice, sum(_rerolls(context, each, dice) for each in pool_rerolls(context, modifier)))
    return collect((min(wounds, change.limit), chance) for wounds, chance in total) if change.limit else total
