"""Whether two entries give the same odds, judged by solving matchups that exercise both.

Each version attacks and defends in shooting, Overwatch and the fight, on one datasheet of each sort that the two tell
apart, alone and attached. The situations are every possible combination of what either asks about, or past 16, each
line's own and a seeded sample. The two must agree when left alone, and each way of switching one must match some way of
switching the other, to nine places. `exchange` lines are not compared.
"""

import random
from dataclasses import replace
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

from webapp.engine.dice import Dice
from webapp.engine.edition import EDITIONS
from webapp.engine.limits import Meter
from webapp.rules.book import Rule
from webapp.rules.codex import Codex, Faction, Pick
from webapp.rules.names import rule_slug, slug
from webapp.rules.notation.effects import About, matches
from webapp.rules.notation.parser import parse_effect
from webapp.rules.resolve.activation import Activator
from webapp.rules.resolve.context import AttackContext
from webapp.rules.resolve.force import ActiveRule, Force, Setting
from webapp.rules.resolve.selection import UnitInArmy
from webapp.rules.resolve.unit_facts import UnitFacts
from webapp.rules.units.abilities import parse_ability
from webapp.rules.units.datasheet import Datasheet, ModelType, Profile, Weapon
from webapp.rules.units.loadout import default_models
from webapp.rules.units.unit import ModelGroup, Part, Unit

MOST_SITUATIONS = 16
PHASES = ("shooting", "overwatch", "fight")


class Case(NamedTuple):
    unit: Unit
    attacking: bool
    phase: str
    switches: frozenset[tuple[str, object]]

    def __str__(self):
        return f"{self.unit.name} {'attacks' if self.attacking else 'defends'}, {self.phase}, {sorted(self.switches)}"


def _weapons(melee):
    """Weak and strong, so that a change to any roll or characteristic shows."""
    reach = None if melee else 36
    light = Profile(Dice.parse(2), Dice.parse(4), Dice.parse(1), -1, 4, reach)
    extras = tuple(map(parse_ability, ("Psychic", "Devastating Wounds", "Sustained Hits 1")))
    heavy = Profile(Dice.parse("D3"), Dice.parse(14), Dice.parse("D3"), -3, 3, reach, extras)
    return Weapon(f"Light {melee}", (light,)), Weapon(f"Heavy {melee}", (heavy,))


@cache
def _enemy(keywords, weakened, attacking, crowd, toughness):
    """One model with enough wounds that little damage is lost, or else a character among ten others."""
    weapons = (*_weapons(True), *_weapons(False))
    kind = ModelType("Enemy", toughness=toughness, save=3, wounds=24)
    sheet = Datasheet("enemy", "Enemy", (kind,), (((1, 1),),), keywords=tuple(keywords), weapons=weapons)
    if crowd and not attacking:
        kinds = ModelType("Trooper", 4, 4, 1), ModelType("Chief", 4, 2, 4, character=True)
        part = Part("unit", replace(sheet, id="", models=kinds), 11)
        return Unit((part,), (ModelGroup(part, kinds[0], (), (10, 9, 3)[weakened]), ModelGroup(part, kinds[1], (), 1)))
    part = Part("unit", sheet, 1)
    held = weapons[:2] if attacking == "melee" else weapons[2:] if attacking else ()
    return Unit((part,), (ModelGroup(part, kind, tuple(weapon.id for weapon in held), 1, (0, 1, 13)[weakened]),))


@cache
def _unit(sheets, items, army_keywords):
    """At its smallest size, with the wargear that either entry names."""
    parts = tuple(Part(role, sheet, sheet.sizes[0]) for role, sheet in zip(("unit", "leader"), sheets, strict=False))
    model_groups = []
    for part in parts:
        models = default_models(part.sheet, part.size)
        extra = tuple(sorted(item for item in items if item in part.sheet.wargear_names))
        for model in dict.fromkeys(models):
            more = tuple(item for item in extra if item not in model.wargear)
            model_groups.append(ModelGroup(part, model.kind, model.wargear + more, models.count(model)))
    return Unit(parts, tuple(model_groups), army_keywords)


@cache
def _weakened(unit, level):
    if unit.size == 1:
        return unit.with_losses([(1, 1 if level == 1 else unit.model_groups[0].kind.wounds // 2 + 1)])
    dead, left = 1 if level == 1 else min(unit.size - 1, unit.size // 2 + 1), []
    for model_group in unit.model_groups:
        left.append((max(0, model_group.models - dead), 0))
        dead = max(0, dead - model_group.models)
    return unit.with_losses(left)


def _switches_of(fact, options):
    """What must be set for the fact to hold."""
    side = "enemy" if fact.about is About.ENEMY else "own"
    if fact.name == "state":
        return [(f"{side} state", fact.names[0])]
    if fact.name == "circumstance" and fact.names[0] != "overwatch":
        return [("circumstance", fact.names[0])]
    if fact.name == "rule":
        return [("rule", name) for name in fact.names if name not in options]
    if fact.name == "keywords" and side == "enemy":
        return [("enemy keywords", tuple(sorted(each))) for each in fact.keywords]
    if fact.name in ("below-starting", "wounded", "below-half", "half-or-below", "damaged"):
        return [(f"{side} weakened", 1 if fact.name in ("below-starting", "wounded") else 2)]
    return []


_SHOWN_BY = {
    "ignores-cover": [("enemy state", "cover")],
    "lance": [("own state", "charged")],
    "heavy": [("own state", "stationary"), ("circumstance", "steady")],
    "assault": [("own state", "advanced")],
    "rapid-fire": [("circumstance", "half-range")],
    "melta": [("circumstance", "half-range")],
    **{name: [("enemy crowd", True)] for name in ("precision", "blast", "cleave")},
}


def _shown_by(change):
    """What must be set for a weapon ability to change the odds."""
    if not change.ability:
        return [("enemy crowd", True)] if change.per and change.per.of == "enemy-models" else []
    return [*_SHOWN_BY.get(change.stat, ()), *(("enemy keywords", (word,)) for word in change.ability.keywords)]


def _situations(rules):
    """Every combination of what either entry asks about, or else each line's own and a seeded sample."""
    lines = []
    for rule in rules:
        options = {rule_slug(name) for name in rule.entry.options}
        for effect in rule.all_effects:
            asked = {each for fact in effect.facts for each in _switches_of(fact, options)}
            lines.append(asked.union(*map(_shown_by, effect.changes)))
    every = sorted(set().union(*lines))
    if 2 ** len(every) <= MOST_SITUATIONS:
        return [frozenset(each) for size in range(len(every) + 1) for each in combinations(every, size)]
    chance = random.Random(0)
    sample = [{each for each in every if chance.random() < 0.5} for _ in range(MOST_SITUATIONS // 2)]
    return list(dict.fromkeys(map(frozenset, [(), *lines, *([each] for each in every), *sample])))


def _can_happen(case):
    """A unit shoots before it charges, and fires Overwatch in a turn in which it has not moved."""
    states = {value for name, value in case.switches if name == ("own state" if case.attacking else "enemy state")}
    barred = {"shooting": {"charged"}, "overwatch": {"charged", "stationary", "advanced", "disembarked"}}
    return states.isdisjoint(barred.get(case.phase, ()))


class Judge:
    def __init__(self, sheets):
        led = {unit for each in sheets.values() for sheet in each for unit in sheet.leads}
        # Attached units come first, since they tell a model's rule from its unit's.
        self.sheets = {
            family: sorted((s for s in each if not s.mode and s.sizes), key=lambda s: not (s.leads or s.id in led))
            for family, each in sheets.items()
        }
        self.activators = {number: Activator(edition, Meter()) for number, edition in EDITIONS.items()}
        self.solved = 0
        self._standing = cache(lambda sheet, gained: UnitFacts.of(_unit((sheet,), frozenset(), gained)))
        self._within = ()

    def _gained(self, sheet):
        """The keywords that the datasheet has in the rule's faction and detachment."""
        return frozenset(slug(keyword) for where, keyword in sheet.gains if where in self._within)

    def _alone(self, sheet):
        return self._standing(sheet, self._gained(sheet))

    def _fits(self, sheet, who):
        return self._alone(sheet).fits(who)

    def _may_bear(self, sheet, rule):
        keywords = self._alone(sheet).unit_keywords
        usual = "character" in keywords and "epic-hero" not in keywords
        return (usual or rule.entry.upgrade) and self._fits(sheet, rule.bearer)

    def _holders(self, family, rules, facts):
        """A datasheet of each sort that the entries tell apart, by who may use them or by its keywords."""
        sheets, rule = self.sheets.get(family) or self.sheets[family[0], "necrons"], rules[0]
        asked = {fact.keywords for fact in facts if fact.name == "keywords" and fact.about is not About.ENEMY}

        def one_of_each(test):
            found = {}
            for sheet in sheets:
                if any(verdicts := tuple(test(sheet, each) for each in rules)):
                    held = self._alone(sheet).unit_keywords
                    found.setdefault((verdicts, *(matches(each, held) for each in asked)), sheet)
            return list(found.values())

        named = [sheet for sheet in sheets if rule.datasheets and sheet.slug == rule.group_slug]
        found = sorted(named, key=lambda sheet: sheet.faction != rule.faction)[:1]
        if rule.entry.kind == "enhancement":
            found += one_of_each(self._may_bear)
        if not found or any(each.entry.support for each in rules):
            found += one_of_each(lambda sheet, each: self._fits(sheet, each.who))
        for sheet in dict.fromkeys(found):
            yield (sheet,)
            joined = [(each, sheet) for each in sheets if each.id in sheet.leads]
            joined += [(sheet, each) for each in sheets if sheet.id in each.leads]
            sorts = {}
            for pair in joined:
                held = [self._alone(each).unit_keywords for each in pair]
                sorts.setdefault(tuple(matches(each, words) for each in asked for words in held), pair)
            yield from sorts.values()

    def _cases(self, family, rules):
        effects = [effect for rule in rules for effect in rule.all_effects]
        facts = [fact for effect in effects for fact in effect.facts]
        items = frozenset({rules[0].slug, *(name for fact in facts for name in fact.names)})
        roles = [True] * any(e.attacking or e.unit_changes for e in effects)
        roles += [False] * any(e.defending or e.unit_changes for e in effects)
        units = [_unit(sheets, items, self._gained(sheets[0])) for sheets in self._holders(family, rules, facts)]
        cases = (Case(*each) for each in product(units, roles, PHASES, _situations(rules)))
        return list(filter(_can_happen, cases))

    def _forces(self, case, edition, army, picks, toughness=5):
        def given(kind):
            return frozenset(value for name, value in case.switches if name == kind)

        circumstances = given("circumstance") | ({"overwatch"} if case.phase == "overwatch" else set())
        setting = Setting(EDITIONS[edition], case.phase == "fight", circumstances, best_order=False)
        actives = army.select(picks, frozenset(), given("own state"), setting).actives
        actives += [ActiveRule(name, (), (name,)) for name in given("rule")]
        level = max(given("own weakened"), default=0)
        own = Force(_weakened(case.unit, level) if level else case.unit, tuple(actives), given("own state"))
        keywords = frozenset(word for each in given("enemy keywords") for word in each)
        arms = "" if case.attacking else "melee" if setting.melee else "ranged"
        unit = _enemy(keywords, max(given("enemy weakened"), default=0), arms, bool(given("enemy crowd")), toughness)
        enemy = Force(unit, (), given("enemy state"))
        if case.attacking and any(c.verb == "ignore" for a in actives for e in a.effects for c in e.changes):
            enemy = replace(enemy, actives=(_HINDRANCE,))
        return (setting, own, enemy) if case.attacking else (setting, enemy, own)

    def _changes(self, forces):
        """All that the solver is told by the rules. Matchups that agree in this have the same odds."""
        context = AttackContext(*forces)
        lives = frozenset(
            (
                live.change._replace(words=""),
                frozenset(frozenset(fact._replace(words="") for fact in each) for each in live.pending),
                live.model_groups & context.sides[live.attackers].unit.living,
                live.effect.allocated,
                live.active.psychic,
                copy,
            )
            for lives in [context.modifiers()]
            for place, live in enumerate(lives)
            for copy in [sum(other.change == live.change for other in lives[:place])]
        )
        sides = [(tuple(s.keywords), s.states, tuple(s.wounds), s.leadership_bonus) for s in context.sides.values()]
        return lives, tuple(sides), context.circumstances

    def _odds(self, edition, forces):
        self.solved += 1
        self.activators[edition].solver.meter.spent = 0  # Each matchup stands for a request of its own.
        setting, attacker, defender = forces
        result = self.activators[edition].attack(attacker, defender, setting=setting, working=False)
        return tuple(round(chance, 9) for chance in result.outcome.wounds_lost)

    def difference(self, edition, family, book, entry):
        """A matchup in which they differ, or nothing. Each way of switching one must match a way of the other."""
        rules = [book, Rule(book.faction, book.group, book.name, entry.model_copy(update={"also": book.entry.also}))]
        self._within = book.faction, book.group_slug
        ways = [_ways(rule) for rule in rules]
        faction = Faction(book.faction, book.faction)
        codices = [Codex(faction, [rule], []) for rule in rules]
        armies, rows = {}, []
        for case in self._cases((edition, family), rules):
            if case.unit not in armies:
                parts = case.unit.parts
                armies[case.unit] = [
                    UnitInArmy(case.unit, c, dict.fromkeys(parts, c), (book.group_slug,)) for c in codices
                ]
            uses = [(army, picks) for army, each in zip(armies[case.unit], ways, strict=True) for picks in each]
            changes = [self._changes(self._forces(case, edition, *use)) for use in uses]
            rows.append((case, changes, dict(zip(changes, uses, strict=True))))
        if not any(rule.all_effects for rule in rules):
            return ""
        if not rows:
            return "no datasheet can use either"

        @cache
        def solve(row, changes):
            """Against two enemies, since against one a bonus to hit may happen to equal a bonus to wound."""
            case, _, uses = rows[row]
            toughnesses = (5, 9) if case.attacking else (5,)
            return [self._odds(edition, self._forces(case, edition, *uses[changes], each)) for each in toughnesses]

        def apart(one, other):
            for row, (case, changes, _) in enumerate(rows):
                if changes[one] != changes[other] and solve(row, changes[one]) != solve(row, changes[other]):
                    return str(case)
            return ""

        ours, theirs = range(len(ways[0])), range(len(ways[0]), len(ways[0]) + len(ways[1]))
        if found := apart(ours[0], theirs[0]):
            return f"by default: {found}"
        for these, those in ((ours, theirs), (theirs, ours)):
            for one in these[1:]:
                likeliest = sorted(those, key=lambda other: sum(row[1][one] != row[1][other] for row in rows))
                if all(apart(one, other) for other in likeliest):
                    return f"switched on: {apart(one, likeliest[0])}"
        return ""


_HINDRANCE = ActiveRule(
    "Hindrance",
    (parse_effect("incoming: -1 to hit, -1 to wound, -1 skill, -1 strength, -1 ap, -1 damage, -1 attacks"),),
)


def _ways(rule):
    """Left alone, switched on, with each option, and with each two that may go together."""
    options = [Pick(rule, name) for name in rule.entry.options]
    pairs = combinations(options, 2) if rule.entry.pick != 1 else ()
    return [(), (Pick(rule),), *((pick,) for pick in options), *pairs]
