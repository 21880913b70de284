"""The rolls of an attack. `spent` holds the once-per-activation rules that have been used."""

from functools import lru_cache
from itertools import product
from math import comb

from .dice import faces, read, roll, step, total

FAIL, SUCCESS, CRITICAL = range(3)
TINY = 1e-12


def unspent(attack, what, spent, model=None):
    """The first rule of this kind that is still to be used."""
    usable = (rule for rule in attack.rules if rule.what == what and rule not in spent)
    return next((rule for rule in usable if not rule.characters_only or (model and model.character)), None)


def one_die(dice, attack, name, judge, spent, events=(), model=None, may_re_roll=True):
    """The natural face that stands, and what has been spent. No die is re-rolled twice (01.05.02)."""
    if rule := unspent(attack, f"preset {name}", spent, model):
        return rule.value, spent | {rule}
    face = dice.d6()
    wanted = {"ones": face == 1, "failures": judge(face) == FAIL, "non-critical": judge(face) != CRITICAL}
    if may_re_roll and any(wanted[how] for how in attack.values(f"re-roll {name}", events, model)):
        face = dice.d6()
    elif may_re_roll and judge(face) == FAIL and (rule := unspent(attack, f"re-roll one {name}", spent, model)):
        face, spent = dice.d6(), spent | {rule}
    if judge(face) == FAIL and (rule := unspent(attack, f"change {name}", spent, model)):
        face, spent = rule.value, spent | {rule}
    return face, spent


def judged(attack, name, face, needed, events=()):
    """05.01 and 05.02."""
    if face < max([2, *attack.values(f"lowest {name}", events)]):
        return FAIL
    if face >= min([6, *attack.values(f"critical {name}", events)]):
        return CRITICAL
    sure = face >= min([6, *attack.values(f"sure {name}", events)])
    if not sure and face + attack.roll_modifier(name, events) < needed:
        return FAIL
    return CRITICAL if face >= min([6, *attack.values(f"successful critical {name}", events)]) else SUCCESS


def hit_result(attack, face):
    return FAIL if attack.snap and face < 6 else judged(attack, "hit", face, attack.skill())


@step
def hit_roll(dice, attack, spent):
    if attack.values("always hit"):
        return SUCCESS, spent

    def judge(face):
        return hit_result(attack, face)

    may_re_roll = not (attack.eleventh and (attack.snap or attack.indirect))
    face, spent = one_die(dice, attack, "hit", judge, spent, may_re_roll=may_re_roll)
    return judge(face), spent


def wound_needed(strength, toughness):
    if strength >= 2 * toughness:
        return 2
    if strength > toughness:
        return 3
    if strength == toughness:
        return 4
    return 6 if 2 * strength <= toughness else 5


@step
def wound_roll(dice, attack, toughness, events, spent):
    if attack.values("always wound", events) or ("critical hit" in events and "lethal hits" in attack.abilities):
        return SUCCESS, spent
    strength = attack.characteristic("strength", roll(dice, attack.weapon.strength), events)
    needed = wound_needed(strength, attack.characteristic("toughness", toughness))

    def judge(face):
        return judged(attack, "wound", face, needed, events)

    face, spent = one_die(dice, attack, "wound", judge, spent, events)
    return judge(face), spent


@lru_cache(4096)
def saves(attack, events, model, face):
    """05.04. In 10th the defender picks the better save before rolling, which comes to the same."""
    events = (*events, "allocated")
    armour = min(attack.values("set armour", events, model), default=model.save)
    armour = max(2, armour - sum(attack.values("armour", events, model)))
    ap = attack.ap(events, model)
    bonus = sum(attack.values("save", events, model))
    armour_bonus = bonus + sum(attack.values("armour save", events, model))
    if not attack.eleventh:
        armour_bonus += attack.cover and not (armour <= 3 and ap == 0)
        bonus, armour_bonus = min(bonus, 1), min(armour_bonus, 1)
    invulns = [] if attack.values("ignores invuln", events) else [model.invuln, *attack.values("invuln", events, model)]
    return face > 1 and (face + ap + armour_bonus >= armour or any(each and face + bonus >= each for each in invulns))


@step
def save_roll(dice, attack, events, model, spent):
    def judge(face):
        return SUCCESS if saves(attack, events, model, face) else FAIL

    if judge(6) == FAIL:
        # Nothing is spent on a hopeless save.
        return one_die(dice, attack, "save", judge, frozenset(attack.rules), (*events, "allocated"), model)[0], spent
    return one_die(dice, attack, "save", judge, spent, (*events, "allocated"), model)


def amount_roll(dice, attack, name, worth, spent, events=()):
    """Attacks or Damage. A roll is low when a fresh one is worth more on average."""
    expression = getattr(attack.weapon, name)
    count, sides, _ = read(expression)
    if not count:
        return int(expression), spent
    if rule := unspent(attack, f"preset {name}", spent):
        return total(expression, [rule.value, *(dice.d6() for _ in range(count - 1))]), spent | {rule}

    def gain(fresh):
        kept = rolled[fresh:]
        totals = [total(expression, [*new, *kept]) for new in product(range(1, 7), repeat=fresh)]
        return sum(map(worth, totals)) / len(totals) - worth(total(expression, rolled))

    rolled = sorted(faces(dice, expression))
    free, low = attack.values(f"re-roll {name}", events), gain(count) > TINY
    if low and ("failures" in free or ("ones" in free and rolled in ([[1]] if sides == 6 else [[1], [2]]))):
        rolled = faces(dice, expression)
    elif (rule := unspent(attack, f"re-roll one {name}", spent)) and low:
        rolled, spent = faces(dice, expression), spent | {rule}
    elif (rule := unspent(attack, f"re-roll one {name} die", spent)) and gain(1) > TINY:
        rolled, spent = [dice.d6(), *rolled[1:]], spent | {rule}
    elif (rule := unspent(attack, f"change {name}", spent)) and low:
        rolled, spent = [rule.value, *rolled[1:]], spent | {rule}
    return total(expression, rolled), spent


@step
def attack_dice(dice, attack, models, spent):
    """How many dice one weapon rolls at a unit of so many models (04.03)."""
    abilities = attack.abilities
    rolled, spent = amount_roll(dice, attack, "attacks", lambda n: attack.characteristic("attacks", n), spent)
    rapid = roll(dice, abilities.get("rapid fire", 0)) if "half-range" in attack.matchup.situation else 0
    extra = sum(roll(dice, each) for each in attack.values("extra attacks dice"))
    if attack.eleventh:
        per_five = int(abilities.get("blast", 0)) + int(abilities.get("cleave", 0))
        return attack.characteristic("attacks", rolled, plus=extra) + rapid + per_five * (models // 5), spent
    resists = "extra attacks" in abilities
    rolled = rolled + rapid if resists else attack.characteristic("attacks", rolled, plus=extra + rapid)
    return rolled + ("blast" in abilities) * (models // 5), spent


def feel_no_pain(attack, events, model):
    """The best one that is eligible (24.02); 7 for none."""
    if attack.weapon and attack.values("ignores feel no pain", events):
        return 7
    events = (*events, "psychic") if "psychic" in attack.abilities else events
    return min([model.feel_no_pain or 7, *attack.values("feel no pain", events, model)])


@step
def felt(dice, points, needed):
    """The points of damage that get past Feel No Pain, one die for each (24.12)."""
    return points if needed == 7 or not points else felt(dice, points - 1, needed) + (dice.d6() < needed)


@step
def damage_roll(dice, attack, events, model, wounds_left, blanked, spent):
    """The damage of one attack that gets past Feel No Pain, however few wounds the model has left."""
    needed = feel_no_pain(attack, events, model)

    def damage(rolled):
        return attack.characteristic("damage", rolled, events, model, blanked=blanked)

    @lru_cache
    def worth(rolled):
        n, p = damage(rolled), (needed - 1) / 6
        return sum(min(k, wounds_left) * comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1))

    if blanked or attack.set_to("damage", events, model):
        return felt(dice, damage(0), needed), spent
    rolled, spent = amount_roll(dice, attack, "damage", worth, spent, events)
    return felt(dice, damage(rolled), needed), spent
