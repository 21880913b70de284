"""What can be added to an attack: the help that one unit gives another, and stratagems.

An Observer helps all other units at the enemy that it spots, and is never Guided. A mark helps all units at one enemy.
Help after a hit goes to later steps at that enemy; the hit is taken as sure, so it counts only from 3 hits on average.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import inf

from webapp.advice.plan.problem import Problem
from webapp.advice.sequences import Sequences
from webapp.advice.spending import StratagemUse, is_idle, never_rolled_in, sets_the_scene, uses_of
from webapp.matchup.facts import without
from webapp.matchup.field_types import MAX_RULES
from webapp.matchup.legality import stratagem_limits
from webapp.matchup.offers import acts, offers
from webapp.matchup.setup import Setup
from webapp.rules.book import Rule
from webapp.rules.codex import Pick
from webapp.rules.names import slug
from webapp.rules.resolve.selection import HeldRule
from webapp.rules.timing import timing_of

_OBSERVER_HAS = "Observer has "
"""Begins the name of an option that an Observer's keyword switches on."""
_AROUND_A_FIGHT = [("charge", True), ("fight", True), ("fight", False)]


@dataclass(frozen=True, eq=False)
class Help:
    """One unit, or the army, makes the attacks on one enemy better. The first pick's `help` says how."""

    giver: int | None
    picks: tuple[Pick, ...]
    targets: tuple[int, ...]
    own: tuple[Pick, ...] = ()
    """What an Observer has against that enemy, since it cannot be Guided."""

    @property
    def rule(self) -> Rule:
        return self.picks[0].rule

    @property
    def kind(self) -> str:
        return self.rule.entry.help


def can_have(setup: Setup, rule: Rule) -> bool:
    resolved = setup.sides["attacker"]
    if rule not in resolved.army.codex.rules or not any(acts(e, True, setup.setting.melee) for e in rule.effects):
        return False
    selection = resolved.selection
    return not resolved.army.refusal(HeldRule(rule), selection.side, setup.setting, selection.overwatch)


def is_on(setup: Setup, rule: Rule) -> bool:
    return any(pick.rule is rule for pick in setup.sides["attacker"].on)


def _in_reach(problem: Problem, giver: int, rule: Rule) -> Iterator[int]:
    found = re.search(r"within (\d+)″", rule.entry.note)
    for defender in problem.targets[giver]:
        inches = None if (giver, defender) in problem.unmeasured else problem.setups[giver, defender].setting.distance
        if (inches or 0) <= (int(found[1]) if found else inf):
            yield defender


def _spotting(problem: Problem, giver: int, rule: Rule, own: Sequence[Rule]) -> Iterator[Help]:
    """An Observer must be able to shoot, and is not Battle-shocked. Each enemy is spotted once."""
    setups = {defender: problem.setups[giver, defender] for defender in problem.targets[giver]}
    setup = next(iter(setups.values()))
    side = setup.sides["attacker"].selection.side
    if not can_have(setup, rule) or side.states & {"battle-shocked", "fell-back"}:
        return
    options = (name for name in rule.options if slug(name.removeprefix(_OBSERVER_HAS)) in side.unit_keywords)
    picks = [Pick(rule, name) for name in options] or [Pick(rule)]
    picks += [Pick(each) for each in own if each.entry.help == "spotted"]
    spotted = {defender for (_, defender), each in problem.setups.items() if is_on(each, rule)}
    targets = tuple(defender for defender in setups if defender not in spotted)
    yield Help(giver, tuple(picks), targets, tuple(Pick(each) for each in own if each.entry.help == "observing"))


def helps_of(problem: Problem) -> list[Help]:
    found: list[Help] = []
    armies: dict[Rule, None] = {}
    for giver, targets in problem.targets.items() if problem.help else ():
        resolved = problem.setups[giver, targets[0]].sides["attacker"]
        held = (*resolved.army.offered, *(each for each in resolved.selection.on if each.part))
        helping = [e for e in dict.fromkeys(held) if e.rule.entry.help and problem.allows("attacker", giver, e.rule)]
        own = [rule for rule, part in helping if part]
        found += [
            Help(giver, (Pick(rule),), tuple(_in_reach(problem, giver, rule)))
            for rule in own
            if rule.entry.help in ("picked", "hit")
        ]
        for rule in (rule for rule, part in helping if not part and rule.entry.kind != "enhancement"):
            if rule.entry.help == "spotted":
                found += _spotting(problem, giver, rule, own)
            else:
                armies[rule] = None
    found += [Help(None, (Pick(rule),), tuple(range(len(problem.enemies)))) for rule in armies]
    setups = dict.fromkeys(problem.setups.values())
    placed = {pick.rule for setup in setups for pick in setup.sides["attacker"].on if pick.rule.entry.help == "picked"}
    firsts = [problem.setups[attacker, targets[0]] for attacker, targets in problem.targets.items()]
    return [
        each
        for each in found
        if each.targets and each.rule not in placed and any(can_have(setup, each.rule) for setup in firsts)
    ]


def as_observer(sequences: Sequences, setup: Setup) -> Setup:
    """An Observer is never Guided."""
    guided = [
        claim
        for claim in setup.facts.standing
        if claim.side == "attacker" and claim.pick and claim.pick.rule.entry.help == "spotted"
        if claim.pick.rule.entry.kind != "enhancement"
    ]
    return sequences.prepare(without(setup.matchup, guided)) if guided else setup


def with_picks(sequences: Sequences, setup: Setup, side: str, picks: Iterable[Pick]) -> Setup | None:
    """None unless all can be used as things stand: a CP buys neither the charge nor a second stratagem (15.01)."""
    held, ids = setup.matchup.side(side).rules, [pick.id for pick in picks]
    if not ids:
        return setup
    if len(rules := tuple(dict.fromkeys((*held, *ids)))) > MAX_RULES:
        return None
    grown = sequences.prepare(setup.matchup.with_side(side, rules=rules))
    before, after = setup.sides[side], grown.sides[side]
    if len(after.selection.refused) > len(before.selection.refused) or grown.facts.on != setup.facts.on:
        return None
    return grown if set(stratagem_limits(grown, after)) <= set(stratagem_limits(setup, before)) else None


def stratagem_uses(setup: Setup, side: str, command_points: int) -> list[StratagemUse]:
    """Each way to use one more stratagem that the side can pay for now, but for those that bind other units too."""
    offered = [offer for offer in offers(setup, side) if offer.section == "stratagem"]
    on = {offer.pick.rule for offer in offered if offer.on}
    windows = _AROUND_A_FIGHT if setup.setting.melee else [("shooting", side == "attacker")]
    by_rule: dict[Rule, list[Pick]] = {}
    for pick in (offer.pick for offer in offered if offer.cp <= command_points and offer.pick.rule not in on):
        entry, timing = pick.rule.entry, timing_of(pick.rule)
        now = any(timing.usable(phase, own_turn) for phase, own_turn in windows)
        if now and pick.rule.all_effects and not (sets_the_scene(pick.rule) or entry.support or entry.one_target):
            by_rule.setdefault(pick.rule, []).append(pick)
    never_rolled = never_rolled_in(setup, [offer.pick for offer in offered])
    uses = (use for rule, picks in by_rule.items() for use in uses_of(rule, picks, ()))
    return [use for use in uses if not is_idle(use, never_rolled)]


def cost_of(uses: Iterable[StratagemUse]) -> int:
    return sum(use[0].rule.entry.cp for use in uses)
