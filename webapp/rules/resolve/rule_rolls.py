"""Rolls and tests that rules call for: each combination of their results, with its chance."""

from collections import defaultdict
from itertools import product
from math import prod

from webapp.engine.dice import Dice, at_least
from webapp.engine.limits import TooCostly
from webapp.rules.names import rule_slug
from webapp.rules.notation.effects import Fact
from webapp.rules.resolve.context import AttackContext, RollResults, RuleRoll, rule_roll_of
from webapp.rules.resolve.unit_facts import UnitFacts

MAX_BRANCHES = 36

ROLL_FACTS = frozenset({"roll", "test"})
"""The facts that depend on a roll or a test."""

Branches = list[tuple[float, RollResults]]


def chance_to_pass(unit: UnitFacts, test: str, modifier: int = 0, rule: str = "") -> float:
    """The chance to pass a Leadership or Battle-shock test (01.06)."""
    dice = Dice(unit.battle_shock_dice if test == "battle-shock" else 2, 6, 0)
    passes = at_least(dice.odds, unit.leadership - modifier)
    rerolled = test == "leadership" and not unit.leadership_rerolls.isdisjoint(("", rule_slug(rule)))
    return passes * (2 - passes) if rerolled else passes


def has_rule_rolls(context: AttackContext) -> bool:
    actives = (active for force in context.forces.values() for active in force.actives)
    return any(effect.fact_names & ROLL_FACTS for active in actives for effect in active.effects)


def branches(context: AttackContext) -> Branches:
    rule_rolls: dict[RuleRoll, list[Fact]] = defaultdict(list)
    for attackers, force in context.forces.items():
        for active in force.actives:
            for effect in active.effects:
                acts = effect.unit_changes or (effect.attacking if attackers else effect.defending)
                if not acts or effect.fact_names.isdisjoint(ROLL_FACTS):
                    continue
                pending = context.pending(effect, active, attackers)
                for fact in (fact for condition in pending or () for fact in condition):
                    if rule_roll := rule_roll_of(fact, active, attackers):
                        rule_rolls[rule_roll].append(fact)
    ways = [_ways(context, rule_roll, facts) for rule_roll, facts in rule_rolls.items()]
    if prod(map(len, ways)) > MAX_BRANCHES:
        raise TooCostly(f"the rolls and tests inside its rules can fall in over {MAX_BRANCHES} ways")
    return [
        (prod(chance for _, chance in results), dict(zip(rule_rolls, (result for result, _ in results), strict=True)))
        for results in product(*ways)
    ]


def _ways(context: AttackContext, rule_roll: RuleRoll, facts: list[Fact]) -> list[tuple[int, float]]:
    attackers, rule, kind, modifier = rule_roll
    if kind != "roll":
        passes = chance_to_pass(context.sides[attackers], kind, modifier, rule)
        return [(result, chance) for result, chance in ((1, passes), (0, 1 - passes)) if chance > 1e-12]
    alike: dict[tuple[bool, ...], list[int]] = defaultdict(list)
    for face in range(1, 7):
        alike[tuple(fact.low <= face <= fact.high for fact in facts)].append(face)
    return [(faces[0], len(faces) / 6) for faces in alike.values()]
