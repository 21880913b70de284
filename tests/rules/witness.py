"""Builds, from an entry's own lines, a pair of requests whose odds differ only by that entry."""

from collections import deque
from itertools import islice, product, zip_longest

from tests.rules.fielding import weapon_names
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.model import read_matchup
from webapp.rules.codex import Pick
from webapp.rules.notation.effects import About
from webapp.rules.notation.parser import parse_who
from webapp.rules.resolve.selection import is_switch
from webapp.rules.resolve.weapon import ability_names
from webapp.rules.units.firing_deck import deck_size
from webapp.rules.units.loadout import default_models

UNITS_TRIED = 12

RIFLES, RIFLES_RANGE = {"unit": "necrons/immortals"}, 24

SITUATIONS = {
    "lance": ["charged"],
    "heavy": ["stationary"],
    "rapid-fire": ["half-range"],
    "melta": ["half-range"],
    "ignores-cover": ["cover"],
    "assault": ["advanced"],
    "pistol": ["engaged"],
    "close-quarters": ["engaged"],
    "engaged": ["engaged"],
    "blast-engaged": ["engaged"],
    "indirect": ["indirect"],
    "indirect-fire": ["indirect"],
    "overwatch": ["overwatch"],
}
"""What must be so before a change, by its verb or what it alters, can matter."""

FOILS = {
    "ignore": "incoming: -1 to hit, -1 to wound, -1 skill, -1 attacks, -1 strength, -1 ap, -1 damage",
    "ignores-invuln": "invuln 2+",
    "ignores-feel-no-pain": "feel no pain 4+",
}
"""A rule of the defender's that the change undoes."""

LAST_FOILS = {
    "devastating-wounds": "invuln 4+",
    "psychic": "psychic: feel no pain 4+",
    "ignores-cover": "if cover, not weapon with Ignores Cover: +1 to save",
}
"""The same, for an ability that a weapon may have no other use for."""

THREATS = {
    "ignore": "-1 enemy toughness, -1 enemy save",
    "no-reroll": "re-roll hits, re-roll wounds, re-roll damage",
    "blast-models": "blast",
}
"""The same, of the attacker's."""


class Case:
    """One line of an entry, with one alternative taken from each of its conditions."""

    def __init__(self, armoury, pick, effect, facts, change, attacking, melee):
        self.armoury, self.pick, self.effect, self.change = armoury, pick, effect, change
        self.facts, self.attacking, self.melee = facts, attacking, melee

    def wanted(self, name, about=None):
        return [f for f in self.facts if f.name == name and not f.negated and about in (None, f.about)]

    def measure(self, name, about, otherwise):
        return next((fact.low for fact in self.wanted(name, about)), otherwise)

    def companions(self):
        """The rules that `with` names, and the pool that a re-roll is for."""
        rule = self.pick.rule
        names = [fact.names for fact in self.wanted("rule")]
        names += [[self.change.text]] * (self.change.verb == "reroll-pool")
        for alternatives in names:
            found = [pick for name in alternatives for pick in self.armoury.codex.named(name)]
            near = (rule.group_slug, "army")
            yield min(found, key=lambda p: (p.rule.id != rule.id, p.rule.group_slug not in near), default=self.pick)

    def probe(self):
        """A change to the unit itself shows only through a rule that asks about it."""
        change = self.change
        who = "against" if change.on_enemy else "if"
        asked = {
            "keyword": f"{who} {change.stat.title()}",
            "state": f"{who} {change.stat}",
            "activates": f"with {change.text}",
            "battle-shock-dice": "if battle-shock passed",
            "reroll-leadership": f"if leadership{f' for {change.text.title()}' if change.text else ''} passed",
        }
        return f"{asked.get(change.verb, f'{who} leadership passed')}: +1 attacks"

    def suits(self, weapon, profile):
        names, abilities = weapon_names(weapon, profile), ability_names(profile.abilities)
        for fact in self.facts:
            held = {
                "name": not names.isdisjoint(fact.names),
                "named": any(part in name for part in fact.names for name in names),
                "ability": not abilities.isdisjoint(fact.names),
            }
            if fact.about is About.WEAPON and held.get(fact.name) == fact.negated:
                return False
        for side, _, inches in (fact.names[0].partition("-") for fact in self.wanted("circumstance")):
            if side == "beyond" and (profile.range or 0) <= int(inches):
                return False
        verb, stat = self.change.verb, self.change.stat
        rolled = {"attacks": profile.attacks, "damage": profile.damage}.get(stat)
        if rolled and verb.startswith(("reroll", "preset", "mend")) and not rolled.number:
            return False
        needed = {
            "raise": {stat},
            "lose": {stat},
            "half-range": {"melta", "rapid-fire"},
            "blast-engaged": {"blast"},
        }.get(verb, {"indirect-fire"} if stat == "indirect" else None)
        if needed and needed.isdisjoint(abilities):
            return False
        rolls_to_hit = stat in ("hit", "skill", "engaged", "overwatch", "lethal-hits", "sustained-hits", "heavy")
        useless = (rolls_to_hit and profile.skill is None) or self.change.ability in profile.abilities
        return profile.melee == self.melee and not useless

    def arms(self, sheets):
        """(which of the sheets, weapon, profile): a few of each sheet's, those of the rule's owner first."""
        rule = self.pick.rule
        places = sorted(range(len(sheets)), key=lambda at: (sheets[at].slug not in rule.datasheets, -at))
        for at in places:
            found = ((at, w, p) for w in sheets[at].weapons for p in w.profiles if self.suits(w, p))
            yield from islice(found, 3 if rule.datasheets else 1)
        if self.change.verb in ("mortals", "weapon", "reroll-pool") or self.change.role == "unit":
            yield None
        if self.carries_guns(sheets):
            yield None

    def carries_guns(self, sheets):
        """Whether the line may be meant for passengers' weapons."""
        asked = self.wanted("firing-deck") or any("anti" in fact.names for fact in self.wanted("ability"))
        return self.attacking and asked and deck_size(sheets[0])

    def squad(self, sheet, weapon=None, profile=None):
        """Only the weapon in question is carried, so that the solve is small."""
        fewest = self.measure("models", About.UNIT, 1)
        size = next((size for size in sheet.sizes if size >= fewest), sheet.sizes[-1])
        counted = self.change.per.of.partition(":")[2] if self.change.per else ""
        gear = dict.fromkeys((pick.rule.slug for pick in (self.pick, *self.companions())), 1)
        gear |= {name: f.low for f in (*self.wanted("carrying"), *self.wanted("has")) for name in f.names[:1]}
        gear |= {counted: 2, **({weapon.id: 1} if weapon and weapon.id not in {*gear, counted} else {})}
        wargear = {name: size * n for name, n in gear.items() if name in sheet.wargear_names}
        several = weapon and len(weapon.profiles) > 1 and profile.name
        return {"size": size, "wargear": wargear, "profiles": {weapon.id: profile.name} if several else {}}

    def hurt(self, about):
        names = ("below-starting", "below-half", "half-or-below", "wounded", "damaged")
        return any(self.wanted(name, about) for name in names)

    def own_side(self, unit, picks, arm):
        side = self.armoury.side(unit, picks, self.pick.rule)
        for at, (sheet, squad) in enumerate(
            zip(unit.sheets, (side, side.get("leader"), side.get("support")), strict=False)
        ):
            squad.update(self.squad(sheet, *(arm[1:] if arm and arm[0] == at else ())))
        if self.hurt(About.UNIT):
            side["size"] = unit.sheets[0].sizes[-1]
            side |= {"models_left": 1, "wounds_lost": default_models(unit.sheets[0], side["size"])[-1].kind.wounds - 1}
            side["wargear"] = dict.fromkeys(side["wargear"], 1)
        if self.carries_guns(unit.sheets):
            side["passengers"] = [{"unit": "drukhari/kabalite-warriors"}]
        side["state"] = [fact.names[0] for fact in self.wanted("state", About.UNIT)]
        side["own_rule"] = [self.probe()] if self.change.role == "unit" and self.change.stat != "overwatch" else []
        if self.change.verb.startswith("critical") and self.attacking:
            side["own_rule"] = ["sustained hits 1, devastating wounds"]
        return side

    def enemy_basics(self):
        ability = self.change.ability
        keywords = [word for fact in self.wanted("keywords", About.ENEMY) for word in fact.keywords[0]]
        keywords += ability.keywords[:1] if ability and not ability.non else ()
        keywords += [self.change.stat] * (self.change.verb == "keyword" and self.change.number < 0)
        return {"keywords": keywords, "state": [fact.names[0] for fact in self.wanted("state", About.ENEMY)]}

    def targets(self, profile):
        """Plain defenders for which a step in any characteristic shows."""
        strength, change = profile.strength.most if profile else 4, self.change
        sign = next((fact.names[0] for fact in self.wanted("compare")), "=")
        toughness = max(1, strength + {">": -1, "<": 1}.get(sign, 0))
        aimed = change.stat == "precision" or self.wanted("attached", About.ENEMY)
        many = change.stat in ("blast", "cleave") or (change.per and change.per.of == "enemy-models")
        count = self.measure("models", About.ENEMY, 10 if many else 1)
        for each in (toughness, 2 * strength + 1, strength + 1):
            model = {
                "count": count,
                "toughness": self.measure("toughness", About.ENEMY, each),
                "save": self.measure("save", About.ENEMY, 2 if profile and profile.ap else 4),
                "wounds": self.measure("wounds", About.ENEMY, 24 if count == 1 else 2),
                "leadership": self.measure("leadership", About.ENEMY, 6),
            }
            if self.hurt(About.ENEMY):
                model["wounds_lost"] = model["wounds"] // 2 + 1
            leader = [{**model, "count": 1, "wounds": 2, "wounds_lost": 0, "character": True}] if aimed else []
            foil = [FOILS[change.verb]] if change.verb in FOILS else []
            yield {**self.enemy_basics(), "models": [model, *leader], "own_rule": foil}
        # What a rule does to any target, another may do to small ones.
        big = self.enemy_basics()
        yield {**big, "keywords": [*big["keywords"], "monster"], "models": [model]}
        if change.stat in LAST_FOILS:
            yield {**self.enemy_basics(), "models": [model], "own_rule": [LAST_FOILS[change.stat]]}

    def threats(self, sheets):
        """Plain attackers for which a step in any characteristic shows."""
        toughness, change = max(model.toughness for model in sheets[0].models), self.change
        if change.stat == "range":  # Plain weapons have none.
            yield RIFLES
        sign = next((fact.names[0] for fact in self.wanted("compare")), "=")
        strength = self.measure("strength", About.ATTACK, max(1, toughness + {">": 1, "<": -1}.get(sign, 0)))
        abilities = [name for fact in self.wanted("ability") for name in fact.names[:1]]
        abilities += ["devastating wounds"] * bool(self.wanted("mortal"))
        abilities += [change.stat] * (change.verb == "lose")
        damage = self.measure("damage", About.ATTACK, self.measure("unmodified-damage", About.ATTACK, "D6"))
        aimed = ["precision"] * (len(sheets) > 1 and self.effect.picks_models)
        for ap, more in ((5 if "invuln" in change[:2] else 1, 0), (0, 0), (3, 1), (2, -1)):
            weapon = {
                "attacks": 2 if ap else 30,
                "skill": 3,
                "strength": max(1, strength + more),
                "ap": -self.measure("ap", About.ATTACK, ap),
                "damage": damage,
                "abilities": [name + " 1" * (name in ("melta", "rapid-fire")) for name in (*abilities, *aimed)],
            }
            threat = [THREATS[change.verb]] if change.verb in THREATS else []
            threat += ["ignores invuln"] * (change.stat == "save" and more < 0)
            yield {**self.enemy_basics(), "weapons": [weapon], "own_rule": threat}

    def distances(self, profile):
        """A change of range shows at the printed range, or just beyond it."""
        if self.change.stat != "range":
            return [None]
        return [profile.range + 1, profile.range] if profile else [RIFLES_RANGE]

    def requests(self):
        """(without the entry, with it), as the JSON API takes them."""
        rule, change = self.pick.rule, self.change
        others = [pick for pick in self.companions() if pick != self.pick]
        conditions = [(fact,) for fact in self.facts]
        others_only = any(fact.name == "source" and fact.negated for fact in self.facts)
        led = others_only or any(self.wanted(name, about) for name, about in _LED)
        parts = 3 if others_only and self.wanted("keywords", About.MODEL) and rule.datasheets else 1 + led
        if change.verb == "keyword" and not change.on_enemy:
            conditions += parse_who(f"{'not ' * (change.number >= 0)}{change.stat.title()}")
        if change.verb == "stealth" and led and self.effect.picks_source:
            conditions += parse_who("has Stealth")
        situation = [fact.names[0] for fact in self.wanted("circumstance")]
        if change.role != "unit":
            situation += [*SITUATIONS.get(change.verb, ()), *SITUATIONS.get(change.stat, ())]
        shared = {"edition": self.armoury.edition, "phase": "fight" if self.melee else "shooting"}
        units = self.armoury.musters([rule, *(pick.rule for pick in others)], conditions, parts)
        if self.wanted("leading"):
            units = (unit for unit in units if unit.sheets[0].slug not in rule.datasheets)
        armed = ((unit, arm) for unit in units for arm in (self.arms(unit.sheets) if self.attacking else [None]))
        for unit, arm in islice(armed, UNITS_TRIED):
            on = self.own_side(unit, [*others, self.pick], arm)
            off = dict(on)
            if self.pick.option:
                off["rules"] = [rule.id if name == self.pick.id else name for name in on["rules"]]
            else:
                off["rules"] = [name for name in on["rules"] if not f"{name}/".startswith(f"{rule.id}/")]
                off["rules_off"] = [] if is_switch(rule) else [rule.id]
            own, other = ("attacker", "defender") if self.attacking else ("defender", "attacker")
            for enemy in self.targets(arm and arm[2]) if self.attacking else self.threats(unit.sheets):
                for distance in self.distances(arm and arm[2]):
                    facts = {**shared, "situation": situation, "distance": distance}
                    yield [{**facts, own: side, other: enemy} for side in (off, on)]
            if not self.attacking:
                # What a rule gives, another may give to larger units.
                enemy, last = next(self.threats(unit.sheets)), {"models_left": 1, "wargear": None}
                yield [{**shared, "situation": situation, own: side | last, other: enemy} for side in (off, on)]


_LED = (("leading", About.UNIT), ("attached", About.UNIT), ("bodyguard", About.MODEL))


def cases(armoury, pick):
    rule = pick.rule
    for effect in rule.options[pick.option] if pick.option else rule.effects:
        for facts, change in product(islice(product(*effect.conditions, *pick.needs), 6), effect.changes):
            attacking = change in effect.attacking or change.role == "unit"
            said = {fact.name: not fact.negated for fact in facts}
            for melee in (True, False) if rule.phases & {"fight", "charge"} else (False, True):
                if said.get("melee", melee) == melee and said.get("ranged", not melee) != melee:
                    yield Case(armoury, pick, effect, facts, change, attacking, melee)


def _odds(calculator, request):
    outcome = calculator.solve(calculator.prepare(read_matchup(request)), working=False).outcome
    return outcome.wounds_lost, outcome.models_slain


def _in_turn(iterators):
    """The first of each, then the second of each, and so on, making none before it is needed."""
    waiting = deque(iterators)
    while waiting:
        if item := next(waiting[0], None):
            waiting.rotate(-1)
            yield item
        else:
            waiting.popleft()


def witness(catalogue, armoury, pick):
    """A pair of requests with different odds, or None."""
    calculator = Calculator(catalogue)
    for pair in _in_turn(case.requests() for case in cases(armoury, pick)):
        try:
            before, after = (_odds(calculator, request) for request in pair)
        except BadInput:
            continue
        for old, new in zip(before, after, strict=True):
            if any(abs(a - b) > 1e-9 for a, b in zip_longest(old, new, fillvalue=0)):
                return pair
    return None


def claims(rule):
    """A modelled entry's own lines and each option's, where there are any."""
    lines = {"": rule.effects, **rule.options} if rule.status == "modelled" else {}
    return [Pick(rule, option) for option, effects in lines.items() if effects]
