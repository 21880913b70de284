"""One weapon's attack on one target: the rules that bear on it, and its characteristics after them."""

import re
from fractions import Fraction
from functools import lru_cache
from math import ceil, prod

from .dice import read
from .pieces import Rule


def has(keywords, wanted):
    """Slashes mean any of, and non- means none of (02.05.01)."""
    return bool(keywords & set(wanted.removeprefix("non-").split("/"))) != wanted.startswith("non-")


def mean(expression):
    count, sides, plus = read(expression)
    return count * (sides + 1) / 2 + plus


def live_abilities(printed, keywords):
    """{name: value}. Copies never add up: the best one counts (24.02)."""
    found = {}
    for text in printed:
        text, _, condition = text.lower().replace("close-quarters", "pistol").partition(": ")
        if condition and not has(keywords, condition):
            continue
        if anti := re.fullmatch(r"anti-(.+) (\d)\+", text):
            if has(keywords, anti[1]):
                found["anti"] = min(int(anti[2]), found.get("anti", 6))
            continue
        name, value = re.fullmatch(r"(.+?)(?: (\d[d\d+]*|d\d[\d+]*))?", text).groups("1")
        found[name] = max(value.upper(), found.get(name, "0"), key=mean)
    return found


class Attack:
    """With no weapon, it holds only the rules that bear on mortal wounds from outside an attack."""

    def __init__(self, matchup, rules, weapon, keywords):
        self.matchup, self.weapon, self.eleventh = matchup, weapon, matchup.edition == 11
        printed = weapon.abilities if weapon else ()
        self.rules = [rule for rule in rules if not rule.weapons_with or rule.weapons_with in printed]
        self.rules += weapon.rules if weapon else ()
        self.abilities = live_abilities([*printed, *self.values("ability")], keywords) if weapon else {}
        if "character" not in keywords or not matchup.use_precision or (self.eleventh and "torrent" in self.abilities):
            self.abilities.pop("precision", None)
        if self.eleventh and not matchup.take_lethal_hits:
            self.abilities.pop("lethal hits", None)
        self.big_target = has(keywords, "monster/vehicle")
        self.indirect = "indirect fire" in self.abilities and bool({"indirect", "indirect-spotted"} & matchup.situation)
        self.indirect &= "torrent" not in self.abilities
        self.snap = "overwatch" in matchup.situation
        self.cover = not matchup.melee and "ignores cover" not in self.abilities
        self.cover &= bool(
            "cover" in matchup.situation
            or self.indirect
            or self.values("cover")
            or (self.eleventh and self.values("stealth"))
        )
        self.rules += self._from_abilities()
        self.rules += [] if matchup.melee else self._from_shooting()

    def _from_abilities(self):
        abilities, situation = self.abilities, self.matchup.situation
        if "twin-linked" in abilities:
            yield Rule("re-roll wound", "failures")
        if "anti" in abilities:
            yield Rule("critical wound", abilities["anti"])
        if "torrent" in abilities:
            yield Rule("always hit")
        if "lance" in abilities and "charged" in situation:
            yield Rule("wound", 1)
        if "melta" in abilities and "half-range" in situation:
            yield Rule("damage", int(abilities["melta"]))
        if "conversion" in abilities and f"beyond-{abilities['conversion']}" in situation:
            yield Rule("successful critical hit", 4)
        if "psychic" in abilities and self.eleventh:
            yield from (Rule("ignore hit"), Rule("ignore skill"))

    def _from_shooting(self):
        abilities, situation, eleventh = self.abilities, self.matchup.situation, self.eleventh
        engaged = "engaged" in situation
        if "heavy" in abilities and "stationary" in situation and not (eleventh and engaged):
            yield Rule("hit", 1)
        if engaged and "pistol" not in abilities:
            yield Rule("hit", -1)
        exempt = "pistol" in abilities and (engaged or not eleventh)
        if (engaged or "target-engaged" in situation) and self.big_target and not exempt:
            yield Rule("hit", -1)
        if self.cover and eleventh:
            yield Rule("skill", -1)
        if self.values("stealth") and not eleventh:
            yield Rule("hit", -1)
        if "plunging-fire" in situation and not (eleventh and self.indirect):
            yield Rule("skill" if eleventh else "ap", 1)
        if self.indirect:
            yield Rule("lowest hit", 6 if eleventh and "indirect-spotted" not in situation else 4)
        if self.indirect and not eleventh:
            yield Rule("hit", -1)

    @property
    def allowed(self):
        """Whether the weapon may be used at all (10.04 to 10.07)."""
        abilities, situation = self.abilities, self.matchup.situation
        if self.matchup.melee:
            return True
        if "advanced" in situation and "assault" not in abilities:
            return False
        if "engaged" in situation and not self.matchup.monster_or_vehicle and "pistol" not in abilities:
            return False
        return not ("blast" in abilities and {"engaged", "target-engaged"} & situation)

    def values(self, what, events=(), model=None):
        """What the rules of one kind say, given what has happened to this attack and the model that it is on."""
        return [
            rule.value
            for rule in self.rules
            if rule.what == what
            and (not rule.when or rule.when in events)
            and (not rule.characters_only or (model and model.character))
        ]

    def modifiers(self, name, events=(), model=None):
        """The attacker drops only the harmful ones (02.02.02)."""
        ignoring = self.values(f"ignore {name}")
        return [value for value in self.values(name, events, model) if value > 0 or not ignoring]

    def roll_modifier(self, name, events=()):
        return max(-1, min(1, sum(self.modifiers(name, events))))

    def set_to(self, name, events=(), model=None):
        """Only defenders set Damage here, so an attacker who may ignore that does."""
        return [] if name == "damage" and self.values("ignore damage") else self.values(f"set {name}", events, model)

    def characteristic(self, name, base, events=(), model=None, plus=0, blanked=False):
        """Attacks, Strength, Damage or Toughness after modifiers (02.02.01)."""
        set_to = [0] if blanked else self.set_to(name, events, model)
        base = min(set_to, default=base)
        if set_to and base == 0 and self.matchup.ruling("zero_damage_is_final"):
            return 0
        modifiers = self.modifiers(name, events, model)
        add, subtract = plus + sum(m for m in modifiers if m > 0), -sum(m for m in modifiers if m < 0)
        times = prod(self.values(f"multiply {name}", events, model))
        over = 1 if self.values(f"ignore {name}") else prod(self.values(f"divide {name}", events, model))
        if self.eleventh:
            value = Fraction(base * times + add, over) - subtract
        else:
            value = Fraction(base, over) * times + add - subtract
        return max(ceil(value), 0 if set_to and base == 0 else 1)

    def skill(self):
        return max(2, min(6, min(self.values("set skill"), default=self.weapon.skill) - sum(self.modifiers("skill"))))

    def ap(self, events=(), model=None):
        base = min(self.values("set ap", events, model), default=self.weapon.ap)
        return min(0, base - sum(self.modifiers("ap", events, model)))

    def spread(self, name):
        """The modified Strength or Damage for each total of its dice."""
        expression = getattr(self.weapon, name)
        count, sides, plus = read(expression)
        return [self.characteristic(name, value + plus) for value in range(count, count * sides + 1)]


attack_of = lru_cache(256)(Attack)
