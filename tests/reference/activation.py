"""One activation, from the first die to the last mortal wound."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from .attack import attack_of
from .dice import in_turn, roll, step
from .rolls import (
    CRITICAL,
    FAIL,
    SUCCESS,
    amount_roll,
    attack_dice,
    damage_roll,
    feel_no_pain,
    felt,
    hit_result,
    hit_roll,
    judged,
    save_roll,
    saves,
    unspent,
    wound_needed,
    wound_roll,
)

POOLS = (("critical hit", "critical wound"), ("critical wound",), ("critical hit",), ())


class Table(NamedTuple):
    left: tuple
    """Each model's wounds."""
    spent: frozenset = frozenset()
    waiting: tuple = ()
    """(attack, events) for each devastating wound still to land, and (attack, None) for each other mortal wound."""


class Scored(NamedTuple):
    """The events of each wound that needs a save and of each devastating wound, and the other mortal wounds."""

    spent: frozenset
    wounds: tuple = ()
    devastating: tuple = ()
    mortals: int = 0


@dataclass(frozen=True, eq=False)
class Target:
    """What is settled when the target is declared."""

    matchup: object
    rules: tuple
    start: tuple
    order: tuple

    def living(self, left):
        return [place for place in self.order if left[place]]

    def character(self, left):
        """The one that Precision picks. In 10th it needs an attached unit."""
        models = self.matchup.models
        if self.matchup.edition == 10 and all(model.character for model in models):
            return None
        return next((place for place in self.living(left) if models[place].character), None)

    def victim(self, left, named=None):
        """A dead unit keeps its last model, to count the damage that is wasted."""
        if named is not None and left[named]:
            return named
        models, living = self.matchup.models, self.living(left) or [self.order[-1]]
        damaged = [place for place in living if left[place] < models[place].wounds]
        return damaged[0] if damaged and models[living[0]].character else living[0]

    def seen(self, left):
        """The models that give the unit its Toughness and keywords."""
        fixed = self.matchup.ruling("fixed_toughness") or not any(left)
        return [self.matchup.models[place] for place in self.living(self.start if fixed else left)]

    def toughness(self, left):
        """19.02."""
        models = self.seen(left)
        return max(model.toughness for model in [model for model in models if not model.character] or models)

    def attack(self, weapon, left):
        character = {"character"} if any(model.character for model in self.seen(left)) else set()
        return attack_of(self.matchup, self.rules, weapon, self.matchup.keywords | character)


def allocation_order(matchup, left):
    """Damaged models first and characters last. In 11th, like models stay together (05.03)."""
    models = matchup.models
    living = [place for place in range(len(models)) if left[place]]
    others = sorted((p for p in living if not models[p].character), key=lambda p: left[p] == models[p].wounds)
    if matchup.edition == 11:
        groups = {}
        for place in others:
            groups.setdefault((models[place].wounds, models[place].save, models[place].invuln), []).append(place)
        others = [place for group in groups.values() for place in group]
        others.sort(key=lambda p: left[p] == models[p].wounds)
    return (*others, *(place for place in living if models[place].character))


declare = lru_cache(256)(Target)


def activate(dice, matchup, left=None):
    """Each model's wounds left after the attacker has shot or fought once."""
    left = left or matchup.unhurt
    if not any(left):
        return left
    gates = dict.fromkeys(rule.gate[:2] for rule in matchup.rules if rule.gate)
    rolled = {gate: roll(dice, gate[1]) for gate in gates}
    rules = tuple(rule for rule in matchup.rules if not rule.gate or rolled[rule.gate[:2]] in rule.gate[2])
    order = allocation_order(matchup, left)
    left = loose_mortals(dice, Table(left), "", declare(matchup, rules, left, order)).left
    return all_attacks(dice, declare(matchup, rules, left, order)) if any(left) else left


def likeness(weapon, target):
    """Equal for attacks that are one batch: the same profile, and the same rules that can do anything (04.03)."""
    attack = target.attack(weapon, target.start)
    toughnesses = [attack.characteristic("toughness", model.toughness) for model in target.matchup.models]
    rolled = not attack.values("always hit")
    triggers = {rule.when for rule in attack.rules}
    on_critical_hit = [attack.abilities.get(name) for name in ("lethal hits", "sustained hits")]
    devastating = "devastating wounds" in attack.abilities
    best_hit = CRITICAL if any(on_critical_hit) or "critical hit" in triggers else SUCCESS
    best_wound = CRITICAL if devastating or "critical wound" in triggers else SUCCESS
    strengths = attack.spread("strength")
    needed = [wound_needed(strength, toughness) for strength in strengths for toughness in toughnesses]
    hits = rolled and [min(best_hit, hit_result(attack, face)) for face in range(1, 7)]
    wounds = [min(best_wound, judged(attack, "wound", face, each)) for each in needed for face in range(1, 7)]
    return (
        rolled and (attack.skill(), hits, on_critical_hit),
        (strengths, attack.ap(), attack.spread("damage")),
        attack.values("always wound") or (wounds, devastating, set(attack.values("re-roll wound"))),
        "precision" in attack.abilities,
        "psychic" in attack.abilities and "psychic" in triggers,
    )


@step
def all_attacks(dice, target):
    table = Table(target.start)
    batches = {}
    for weapon in target.matchup.weapons:
        attack = target.attack(weapon, target.start)
        if attack.allowed:
            alike = (first for first in batches if likeness(first, target) == likeness(weapon, target))
            batches.setdefault(next(alike, weapon) if attack.eleventh else weapon, []).extend([weapon] * weapon.count)
    batch = batch_of_eleventh if target.matchup.edition == 11 else weapon_of_tenth
    table = in_turn(dice, batch, table, tuple(map(tuple, batches.values())), target)
    return finish(dice, table, target)


@step
def finish(dice, table, target):
    table = in_turn(dice, waiting_wound, Table(table.left, table.spent), table.waiting, target)
    return loose_mortals(dice, table, "after attacking", target).left


@step
def loose_mortals(dice, table, when, target):
    """Mortal wounds that come from no attack."""
    source, points = target.attack(None, table.left), 0
    for rule in target.rules:
        if rule.when == when and rule.what == "mortal wounds":
            points += roll(dice, rule.value)
        if rule.when == when and rule.what == "mortal pool":
            number, needed, amount, most = rule.value
            points += min(most, in_turn(dice, pool_die, 0, (needed,) * number, amount))
    return in_turn(dice, mortal_wound, table, (source,) * points, None, target)


def pool_die(dice, points, needed, amount):
    return points + (roll(dice, amount) if dice.d6() >= needed else 0)


def gather(dice, gathered, weapon, left, target):
    number, spent = attack_dice(dice, target.attack(weapon, left), sum(map(bool, target.start)), gathered[1])
    dice.count("attacks", number)
    return gathered[0] + number, spent


@step
def one_attack(dice, spent, attack, toughness):
    """A hit roll, then its wound roll, then those of any extra hits."""
    hit, spent = hit_roll(dice, attack, spent)
    if hit == FAIL:
        return Scored(spent)
    dice.see(attack.weapon, "hits", hit == CRITICAL)
    hits = [()]
    if hit == CRITICAL:
        hits = [("critical hit",)] + [()] * roll(dice, attack.abilities.get("sustained hits", 0))
    return in_turn(dice, one_hit, Scored(spent), tuple(hits), attack, toughness)


@step
def one_hit(dice, scored, events, attack, toughness):
    def mortals(*triggers):
        rules = (rule for rule in attack.rules if rule.what == "mortal wounds" and rule.when in triggers)
        return scored.mortals + sum(roll(dice, rule.value) for rule in rules)

    dice.count("hits")
    scored = scored._replace(mortals=mortals("hit", *events))
    if attack.values("mortal wounds instead", events):
        return scored._replace(mortals=scored.mortals + damage_as_mortals(dice, attack, events))
    wound, spent = wound_roll(dice, attack, toughness, events, scored.spent)
    scored = scored._replace(spent=spent)
    if wound == FAIL:
        return scored
    dice.count("wounds")
    dice.see(attack.weapon, "wounds", wound == CRITICAL)
    critical = ("critical wound",) if wound == CRITICAL else ()
    scored, events = scored._replace(mortals=mortals("wound", *critical)), events + critical
    if attack.values("mortal wounds instead", events):
        return scored._replace(mortals=scored.mortals + damage_as_mortals(dice, attack, events))
    if critical and "devastating wounds" in attack.abilities:
        return scored._replace(devastating=(*scored.devastating, events))
    return scored._replace(wounds=(*scored.wounds, events))


def damage_as_mortals(dice, attack, events):
    """The defender's damage modifiers count as they do for Devastating Wounds. Nothing is spent on the roll."""
    events += ("allocated",) * attack.matchup.ruling("reduce_devastating")

    def damage(rolled):
        return attack.characteristic("damage", rolled, events)

    return damage(amount_roll(dice, attack, "damage", damage, frozenset(attack.rules), events)[0])


@lru_cache(1024)
def pool_of(attack, events):
    """Wounds share a pool unless a critical roll has made their profiles differ (05.03.02)."""

    def profile(events):
        later = ("ap", "damage", "ignores invuln", "ignores feel no pain")
        return [sum(attack.values(what, events)) for what in later]

    return next(pool for pool in reversed(POOLS) if profile(pool) == profile(events))


def in_pool_order(attack, wounds):
    return tuple(sorted((pool_of(attack, events) for events in wounds), key=POOLS.index))


def add_attack(dice, scored, attack, toughness, current):
    """In 11th no save is applied before all are rolled, so each wound is kept as (pool, its save die)."""
    new = one_attack(dice, scored.spent, attack, toughness)
    wounds, spent = in_turn(dice, add_save, ((), new.spent), new.wounds, attack, current)
    devastating = in_pool_order(attack, scored.devastating + new.devastating)
    return Scored(spent, tuple(sorted(scored.wounds + wounds)), devastating, scored.mortals + new.mortals)


def add_save(dice, so_far, events, attack, current):
    face, spent = save_roll(dice, attack, events, current, so_far[1])
    # The highest face with the same result for every model stands for them all.
    results = [[saves(attack, events, model, each) for model in attack.matchup.models] for each in range(1, 7)]
    face = max(each for each in range(1, 7) if results[each - 1] == results[face - 1])
    return tuple(sorted((*so_far[0], (POOLS.index(pool_of(attack, events)), face)))), spent


@step
def batch_of_eleventh(dice, table, weapons, target):
    """Pool by pool, with the lowest saves first (05.04); then devastating wounds; then other mortal wounds."""
    attack = target.attack(weapons[0], table.left)
    named = picked(table, attack, target)
    current = target.matchup.models[target.victim(table.left, named)]
    number, spent = in_turn(dice, gather, (0, table.spent), weapons, table.left, target)
    scored = in_turn(dice, add_attack, Scored(spent), (attack,) * number, target.toughness(table.left), current)
    table = in_turn(dice, saved_wound, Table(table.left, scored.spent), scored.wounds, attack, named, target)
    table = in_turn(dice, devastating_wound, table, scored.devastating, attack, named, target)
    return in_turn(dice, mortal_wound, table, (attack,) * scored.mortals, None, target)


def saved_wound(dice, table, wound, attack, named, target):
    pool, face = wound
    return apply_save(dice, table, face, attack, POOLS[pool], named, target)


@step
def apply_save(dice, table, face, attack, events, named, target, blanked=False):
    place = target.victim(table.left, named)
    model = target.matchup.models[place]
    if saves(attack, events, model, face):
        return table
    dice.count("unsaved")
    dice.see(attack.weapon, "unsaved", "critical wound" in events)
    rule = unspent(attack, "blank failed save", table.spent, model)
    if attack.eleventh:
        rule = rule or unspent(attack, "blank attack", table.spent, model)
    if rule and not blanked:
        table, blanked = table._replace(spent=table.spent | {rule}), True
    return inflict(dice, table, place, attack, (*events, "allocated"), blanked, target)


@step
def weapon_of_tenth(dice, table, weapons, target):
    number, spent = in_turn(dice, gather, (0, table.spent), weapons, target.start, target)
    return in_turn(dice, attack_of_tenth, table._replace(spent=spent), (weapons[0],) * number, table.left, target)


@step
def attack_of_tenth(dice, table, weapon, left_before, target):
    attack = target.attack(weapon, left_before)
    scored = one_attack(dice, table.spent, attack, target.toughness(left_before))
    waiting = [*table.waiting, *((attack, pool_of(attack, events)) for events in scored.devastating)]
    waiting += [(attack, None)] * scored.mortals
    weapons = target.matchup.weapons
    waiting.sort(key=lambda each: (weapons.index(each[0].weapon), [*POOLS, None].index(each[1])))
    wounds = tuple(pool_of(attack, events) for events in scored.wounds)
    table = in_turn(dice, wound_of_tenth, Table(table.left, scored.spent), wounds, attack, target)
    return table._replace(waiting=tuple(waiting))


def picked(table, attack, target):
    """Precision picks once for a batch in 11th, and for each wound in 10th (24.28)."""
    return target.character(table.left) if "precision" in attack.abilities else None


def blank_on_allocation(table, attack, model):
    rule = unspent(attack, "blank attack", table.spent, model)
    return (table._replace(spent=table.spent | {rule}), True) if rule else (table, False)


@step
def wound_of_tenth(dice, table, events, attack, target):
    named = picked(table, attack, target)
    model = target.matchup.models[target.victim(table.left, named)]
    table, blanked = blank_on_allocation(table, attack, model)
    face, spent = save_roll(dice, attack, events, model, table.spent)
    return apply_save(dice, table._replace(spent=spent), face, attack, events, named, target, blanked)


def waiting_wound(dice, table, wound, target):
    attack, events = wound
    if events is None:
        return mortal_wound(dice, table, attack, picked(table, attack, target), target)
    return devastating_wound(dice, table, events, attack, picked(table, attack, target), target)


@step
def devastating_wound(dice, table, events, attack, named, target):
    """No save, and no spilling over (24.10)."""
    dice.count("unsaved")
    dice.see(attack.weapon, "unsaved", True)
    place, blanked = target.victim(table.left, named), False
    if target.matchup.ruling("reduce_devastating"):
        events = (*events, "allocated")
        table, blanked = blank_on_allocation(table, attack, target.matchup.models[place])
    return inflict(dice, table, place, attack, (*events, "mortal"), blanked, target)


@step
def mortal_wound(dice, table, attack, named, target):
    """One point (06.02)."""
    place = target.victim(table.left, named)
    return lose(dice, table, place, felt(dice, 1, feel_no_pain(attack, ("mortal",), target.matchup.models[place])))


def inflict(dice, table, place, attack, events, blanked, target):
    model = target.matchup.models[place]
    points, spent = damage_roll(dice, attack, events, model, table.left[place], blanked, table.spent)
    return lose(dice, table._replace(spent=spent), place, points)


def lose(dice, table, place, points):
    left = list(table.left)
    lost = min(points, left[place])
    left[place] -= lost
    dice.count("wasted", points - lost)
    return table._replace(left=tuple(left))
