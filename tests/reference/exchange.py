"""A whole exchange, played with dice: Overwatch, a charge, a fight both ways, and the Command phase after it."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from .activation import activate
from .dice import in_turn, roll, step
from .pieces import Matchup


@dataclass(frozen=True, eq=False)
class Squad:
    """Models in the order that they die, and the weapons of each."""

    models: tuple
    melee: tuple
    ranged: tuple
    left: tuple
    keywords: frozenset = frozenset()
    leadership: int = 7
    fights_first: bool = False
    fights_next: bool = False
    rises_on: int = 7
    overwatch: bool = False
    reach: int = 0
    """The range of its guns, where half of it matters."""
    charge_bonus: int = 0
    rerolls_charges: bool = False
    crushes: bool = False
    demise: str = ""
    explodes_on: int = 6
    nerve: str = "2D6"
    returns: str = ""
    """Models that a stratagem of the Command phase returns."""
    reanimates: str = ""

    @property
    def big(self):
        return bool(self.keywords & {"monster", "vehicle"})


class Ending(NamedTuple):
    charged: bool
    left: tuple
    """For each side, each model's wounds."""


@lru_cache(4096)
def matchup_of(edition, own, present, enemy, melee, situation):
    carried = Counter(
        w for weapons, here in zip(own.melee if melee else own.ranged, present, strict=True) if here for w in weapons
    )
    weapons = tuple(replace(weapon, count=count) for weapon, count in carried.items())
    return Matchup(edition, weapons, enemy.models, (), frozenset(situation), melee, enemy.keywords, own.big)


def put(pair, side, value):
    return (pair[0], value) if side else (value, pair[1])


@step
def mortal_point(dice, left, _, squad):
    for place, model in enumerate(squad.models):
        if left[place]:
            ignored = model.feel_no_pain and dice.d6() >= model.feel_no_pain
            return left if ignored else (*left[:place], left[place] - 1, *left[place + 1 :])
    return left


def mortals(dice, left, points, squad):
    return in_turn(dice, mortal_point, left, (None,) * points, squad)


def hazard_test(dice, left, _, edition, squad):
    face = dice.d6()
    if edition == 11:
        return mortals(dice, left, 3 if squad.big else 1, squad) if face <= 2 else left
    bearer = next((wounds for wounds in left if wounds), 0)
    return mortals(dice, left, min(3, bearer), squad) if face == 1 else left


@step
def explosions(dice, squads, before, left, near):
    """For the models that were standing `before`, and then for those that their blasts slay."""
    now = left
    for side, squad in enumerate(squads):
        for was, wounds in zip(before[side], left[side], strict=True):
            if squad.demise and was and not wounds and dice.d6() >= squad.explodes_on:
                for victim in (0, 1) if near else (side,):
                    now = put(now, victim, mortals(dice, now[victim], roll(dice, squad.demise), squads[victim]))
    return now if now == left else explosions(dice, squads, left, now, near)


@step
def attack(dice, edition, squads, left, side, present, melee, situation):
    if not any(present) or not any(left[1 - side]):
        return left
    matchup = matchup_of(edition, squads[side], present, squads[1 - side], melee, situation)
    left = put(left, 1 - side, activate(dice, matchup, left[1 - side]))
    tests = sum(weapon.count for weapon in matchup.weapons if "hazardous" in map(str.lower, weapon.abilities))
    return put(left, side, in_turn(dice, hazard_test, left[side], (None,) * tests, edition, squads[side]))


def standing(left):
    return tuple(map(bool, left))


@step
def charges(dice, edition, squad, gap):
    needed = gap - (edition == 10) - squad.charge_bonus
    return roll(dice, "2D6") >= needed or (squad.rerolls_charges and roll(dice, "2D6") >= needed)


def crushing_die(dice, so_far, _):
    face = dice.d6()
    return min(6, so_far[0] + (face >= 5)), min(6, so_far[1] + (face == 1))


@step
def impact(dice, squads, left):
    dealt, suffered = in_turn(dice, crushing_die, (0, 0), (None,) * squads[0].models[0].toughness)
    after = mortals(dice, left[0], suffered, squads[0]), mortals(dice, left[1], dealt, squads[1])
    return explosions(dice, squads, left, after, True)


def rises(dice, risen, slain, needed):
    return (*risen, slain and dice.d6() >= needed)


@step
def fight(dice, edition, squads, left, charged):
    swift = charged or squads[0].fights_first, squads[1].fights_first
    first = int(edition == 10) if swift[0] == swift[1] else int(swift[1])
    first = 1 if squads[1].fights_next else first
    second, before = 1 - first, left
    left = attack(dice, edition, squads, left, first, standing(left[first]), True, ())
    slain = tuple(bool(was and not now) for was, now in zip(before[second], left[second], strict=True))
    risen = in_turn(dice, rises, (), slain, squads[second].rises_on)
    fallen = tuple(0 if up else was for was, up in zip(before[second], risen, strict=True))
    left = explosions(dice, squads, put(before, second, fallen), left, True)
    present = tuple(bool(wounds or up) for wounds, up in zip(left[second], risen, strict=True))
    after = attack(dice, edition, squads, left, second, present, True, ())
    return explosions(dice, squads, put(left, second, present), after, True)


def exchange(dice, edition, squads, gap):
    left = squads[0].left, squads[1].left
    if squads[1].overwatch:
        near = ("half-range",) * (2 * gap <= squads[1].reach)
        shot = attack(dice, edition, squads, left, 1, standing(left[1]), False, ("overwatch", *near))
        left = explosions(dice, squads, left, shot, gap <= 6)
    if gap and not (any(left[0]) and any(left[1]) and charges(dice, edition, squads[0], gap)):
        return Ending(False, left)
    left = impact(dice, squads, left) if squads[0].crushes else left
    return Ending(True, fight(dice, edition, squads, left, bool(gap)))


def volley(dice, edition, squads):
    left = squads[0].left, squads[1].left
    after = attack(dice, edition, squads, left, 0, standing(left[0]), False, ())
    return Ending(True, explosions(dice, squads, left, after, False))


def returned(squad, left, models):
    left = list(left)
    for place in [place for place in reversed(range(len(left))) if not left[place]][:models]:
        left[place] = squad.models[place].wounds
    return left


def reanimated(squad, left, wounds):
    left = list(left)
    for _ in range(wounds):
        hurt = [place for place, model in enumerate(squad.models) if 0 < left[place] < model.wounds]
        dead = [place for place in range(len(left)) if not left[place]]
        if hurt or dead:
            left[(hurt or dead)[-1]] += 1
    return left


def command_phase(dice, edition, squad, left):
    """Counts the unit's Battle-shock test, and the wounds that it gets back."""
    before = sum(left)
    if not before:
        return
    if squad.returns and edition == 10:
        left = returned(squad, left, roll(dice, squad.returns))
    now, start = (left[0], squad.models[0].wounds) if len(left) == 1 else (sum(standing(left)), len(left))
    tests = 2 * now < start or (edition == 11 and 2 * now == start)
    fails = tests and roll(dice, squad.nerve) < squad.leadership
    if squad.returns and edition == 11 and not fails:
        left = returned(squad, left, roll(dice, squad.returns))
    if squad.reanimates:
        left = reanimated(squad, left, roll(dice, squad.reanimates))
    dice.count("tests", tests)
    dice.count("fails", fails)
    dice.count("back", sum(left) - before)
