"""A matchup's distance against the other facts: which gives way where they differ, and which rules are out of reach."""

from math import inf
from typing import NamedTuple

from webapp.engine.edition import EDITIONS
from webapp.matchup.facts import Claim, Facts, TableFact, with_facts
from webapp.matchup.model import Matchup
from webapp.rules.book import Rule
from webapp.rules.notation.effects import About, Effect, Fact
from webapp.rules.notation.states import RANGE_SWITCHES, SITUATIONS
from webapp.rules.resolve.context import AttackContext
from webapp.rules.resolve.distance import Span, asks_distance
from webapp.rules.resolve.unit_facts import narrow

DISTANCE = Claim("the distance", frozenset(), frozenset([TableFact("attacker", "engaged")]))
"""Too far from the target to be engaged with it."""


class Settled(NamedTuple):
    matchup: Matchup
    gave_way: tuple[str, ...] = ()
    """A sentence for each fact that was switched off."""


def replaced_switches(matchup: Matchup) -> frozenset[str]:
    """The switches that a distance takes the place of. Plain weapons have no range, so they keep Half range."""
    return RANGE_SWITCHES - {"half-range"} if matchup.attacker.plain else RANGE_SWITCHES


def _too_far_to_be_engaged(matchup: Matchup) -> bool:
    said = {*matchup.situation, *matchup.attacker.state}
    far = (matchup.distance or 0) > EDITIONS[matchup.edition].engagement_range
    return far and matchup.phase == "shooting" and "engaged" in said and "engaged-elsewhere" not in said


def settled(matchup: Matchup) -> Settled:
    """The distance wins over the switches. Those that merely repeat it go without a word."""
    inches = matchup.distance
    if inches is None or matchup.phase != "shooting":
        return Settled(matchup)
    gone = [name for name in matchup.situation if name in replaced_switches(matchup)]
    gone += ["engaged"] * _too_far_to_be_engaged(matchup)
    if not gone:
        return Settled(matchup)
    denied = (name for name in gone if name in ("half-range", "engaged") or Span(inches, inches).denies(name))
    said = tuple(f"{SITUATIONS[name]} gave way to the distance of {inches:g}″." for name in denied)
    if "engaged" in matchup.attacker.state and "engaged" in gone:
        matchup = matchup.with_side("attacker", state=tuple(s for s in matchup.attacker.state if s != "engaged"))
    situation = tuple(name for name in matchup.situation if name not in gone)
    return Settled(matchup.model_copy(update={"situation": situation}), said)


def facts_at_distance(matchup: Matchup, claims: list[Claim]) -> Facts:
    """The distance also wins over a rule that needs the attacker to be engaged."""
    facts = Facts.settle(claims)
    if not _too_far_to_be_engaged(with_facts(matchup, facts.on)):
        return facts
    lost = [claim for claim in claims if claim.contradicts(DISTANCE)]
    facts = Facts.settle(claim for claim in claims if claim not in lost)
    return Facts(facts.standing, (*facts.gave_way, *((claim, DISTANCE) for claim in lost)))


def at_distance(matchup: Matchup, inches: float | None) -> Matchup:
    """The matchup at that distance, in place of its range switches."""
    situation = tuple(name for name in matchup.situation if name not in replaced_switches(matchup))
    return matchup.model_copy(update={"distance": inches, "situation": situation})


def newest_wins(before: Matchup, matchup: Matchup) -> Settled:
    """After a tap: a unit that has just been called engaged loses its distance, and not the other way round."""
    if matchup.distance != before.distance:
        return settled(at_distance(matchup, matchup.distance))
    if _too_far_to_be_engaged(matchup) and not _too_far_to_be_engaged(before):
        said = f"The distance of {matchup.distance:g}″ gave way to Engaged."
        return Settled(matchup.model_copy(update={"distance": None}), (said,))
    return Settled(matchup)


def _reach_of(effect: Effect) -> float:
    alone = (fact for fact, *others in effect.conditions if not others and asks_distance(fact))
    sides = (fact.names[0].partition("-") for fact in alone if fact.names[0].startswith("within") != fact.negated)
    return min((int(inches) for _, _, inches in sides), default=inf)


def reach(rule: Rule) -> float:
    """The farthest distance at which any of its lines holds."""
    return max(map(_reach_of, rule.all_effects), default=inf)


def ruled_out(rule: Rule, context: AttackContext, attackers: bool, by_distance: bool = True) -> bool:
    """Whether each of its lines is at odds with the distance or with a state that is on, such as being engaged."""

    def judge(fact: Fact) -> bool | None:
        if by_distance and asks_distance(fact):
            return True if context.span.holds(fact.names[0]) else False if context.span.denies(fact.names[0]) else None
        if fact.name == "state" and fact.names[0] in context.sides[attackers == (fact.about is About.UNIT)].states:
            return True
        return None

    return bool(rule.all_effects) and all(narrow(effect.conditions, judge) is None for effect in rule.all_effects)
