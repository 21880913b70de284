"""How many mortal wounds a change inflicts."""

from webapp.engine.cost import TooCostly
from webapp.engine.dice import NOTHING, Odds, collect, repeat
from webapp.rules.scene import Live, Scene

MAX_POOL = 100


def mortal_wounds(scene: Scene, live: Live, damage: Odds = NOTHING) -> Odds:
    change = live.change
    if not change.bands:
        return change.dice.odds if change.dice else damage
    dice = change.number * (scene.count(live, change.per) if change.per else 1)
    dice = min(dice, change.most_dice or dice)
    if dice > MAX_POOL:
        raise TooCostly(f"“{live.active.label}” rolls over {MAX_POOL} dice")
    faces = {face: band.wounds.odds for band in change.bands for face in range(band.low, band.high + 1)}
    die = collect((wounds, chance / 6) for face in range(1, 7) for wounds, chance in faces.get(face, NOTHING))
    total = repeat(die, dice)
    return collect((min(wounds, change.limit), chance) for wounds, chance in total) if change.limit else total
