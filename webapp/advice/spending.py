"""Best spend: the legal set of stratagems that does most for a goal, and the defender's best answer to it.

- It tries every set of core and detachment stratagems that the side can pay for and that raises no new warning, growing
  the best sets first. A tie goes to the cheaper set.
- A stratagem that is on is weighed afresh. Fire Overwatch, and one that is not modelled, stays on and is paid for.
- One whose trigger is off, and would change the odds by itself, is named and not weighed: a CP does not buy the charge.
- The advised set is the best once each CP is charged the least gain that is worth it.
- The attacker chooses against the defender's rules as they stand, and does not choose again after the answer.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from webapp.advice.trials import SIGNS, Evaluator, Trial
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.facts import TableFact, with_facts, without, worth_stating
from webapp.matchup.field_types import MAX_RULES
from webapp.matchup.goals import MODELS, Goal
from webapp.matchup.legality import command_points, warnings
from webapp.matchup.model import SIDES, Attacker, CommandPoints, Defender, Matchup
from webapp.matchup.offers import offers
from webapp.matchup.setup import Setup
from webapp.rules.book import Rule
from webapp.rules.codex import Pick
from webapp.rules.resolve.activation import Result

MAX_SETS = 600
"""The sets that one search may look at, legal or not."""

SEARCH_WORK = 800_000_000
"""What one search may spend, in the units of `engine.limits`."""

SLIGHT_CHANCE = 0.05
SLIGHT_WOUNDS = 1.0
SLIGHT_SHARE = 0.1
"""A CP is better saved if it buys less than that chance, or under both those wounds and this share of them all."""

StratagemUse = tuple[Pick, ...]
"""One way to use one stratagem."""


class Spend(NamedTuple):
    """`gain` is what its side gets from it, against using none of the stratagems on offer."""

    picks: tuple[Pick, ...]
    cost: int
    trial: Trial
    gain: float

    @property
    def per_cp(self) -> float | None:
        return self.gain / self.cost if self.cost else None


@dataclass(frozen=True)
class Search:
    side: str
    spends: list[Spend]
    """Every set that was solved: the best first and, among equals, the cheapest."""
    price: float
    """The least gain that is worth a CP."""
    bounded: bool
    """Whether the search stopped at its bound."""
    unsolved: list[tuple[Pick, ...]]
    """Legal sets that are too large to solve exactly."""

    @property
    def exhaustive(self) -> bool:
        return not (self.bounded or self.unsolved)

    @property
    def best(self) -> Spend:
        return self.spends[0]

    @property
    def nothing(self) -> Spend:
        return next(spend for spend in self.spends if not spend.picks)

    @property
    def advised(self) -> Spend:
        """The best set once each CP has been charged its price."""
        return max(self.spends, key=lambda spend: round(spend.gain - self.price * spend.cost, 9))

    @property
    def best_by_cost(self) -> list[Spend]:
        """The best set at each cost that beats every cheaper one, cheapest first."""
        cheaper: list[Spend] = []
        for spend in self.spends:
            if not cheaper or spend.cost < cheaper[-1].cost:
                cheaper.append(spend)
        return cheaper[::-1]

    @property
    def others(self) -> list[Spend]:
        """The best set at each cost and each stratagem that helps by itself, since a trigger of the best set may not
        hold.
        """
        told, best_by_cost = (self.best, self.advised), self.best_by_cost
        useful = (
            s for s in self.spends if s.gain > 1e-9 and (len(s.picks) == 1 or any(s is best for best in best_by_cost))
        )
        return [spend for spend in useful if not any(spend is each for each in told)]


@dataclass(frozen=True)
class Spending:
    attack: Search
    answer_to_best: Search
    answer_to_advised: Search
    kept: dict[str, list[Rule]]
    """By side, the stratagems that stay on whatever else is chosen."""
    not_modelled: list[Rule]
    """Stratagems on offer that the search could not weigh in full."""
    unstated: list[Rule]
    """Those that were weighed without their options, which only the players can know to hold."""
    untriggered: dict[Rule, list[TableFact]]
    """Those that were not weighed, since they need facts that are off and would change the odds by themselves."""

    @property
    def searches(self) -> tuple[Search, ...]:
        return self.attack, self.answer_to_best, self.answer_to_advised


def sets_the_scene(rule: Rule) -> bool:
    """Fire Overwatch decides whether there is an attack at all."""
    return any(effect.fires_overwatch for effect in rule.all_effects)


def uses_of(rule: Rule, picks: list[Pick], on: tuple[Pick, ...]) -> Iterator[StratagemUse]:
    options = [pick for pick in picks if pick.option]
    if rule.entry.given and (stated := tuple(pick for pick in options if pick in on)):
        yield stated
        return
    yield from ((pick,) for pick in picks if not pick.option)
    most = 0 if rule.entry.given else len(options) if rule.entry.pick == "any" else rule.entry.pick
    for count in range(1, 1 + most):
        yield from combinations(options, count)


def never_rolled_in(setup: Setup, offered: list[Pick]) -> set[str]:
    """Attacks and Damage, if no weapon rolls for them whichever stratagems are on."""
    effects = [effect for pick in offered for effect in pick.rule.all_effects]
    effects += [
        effect for resolved in setup.sides.values() for active in resolved.force.actives for effect in active.effects
    ]
    changes = [change for effect in effects for change in effect.changes]
    if any(change.verb == "weapon" for change in changes):
        return set()
    model_groups = setup.sides["attacker"].army.unit.model_groups
    carried = (
        weapon
        for model_group in model_groups
        for weapon in model_group.part.sheet.weapons
        if weapon.id in model_group.wargear
    )
    profiles = [profile for weapon in carried for profile in weapon.profiles if profile.melee == setup.setting.melee]
    fixed = {stat for stat in ("attacks", "damage") if not any(getattr(each, stat).number for each in profiles)}
    return fixed - {change.stat for change in changes if change.dice and change.dice.number}


def is_idle(use: StratagemUse, never_rolled: set[str]) -> bool:
    """Whether it only re-rolls something that is never rolled."""
    effects = (effect for pick in use for effect in (*pick.rule.effects, *pick.rule.options.get(pick.option, ())))
    changes = [change for effect in effects for change in effect.changes]
    return bool(changes) and all(change.verb.startswith("reroll") and change.stat in never_rolled for change in changes)


class _StratagemChoices:
    """The stratagems that one side can choose among. Those that are on are chosen afresh, if they are modelled."""

    def __init__(self, evaluator: Evaluator, setup: Setup, side: str, points: int) -> None:
        calculator = evaluator.calculator
        self.calculator, self.side, self._matchup = calculator, side, setup.matchup
        offered = [offer.pick for offer in offers(setup, side) if offer.section == "stratagem"]
        fixed = {p.rule for p in offered if p.role or not p.rule.all_effects or sets_the_scene(p.rule)}
        known = setup.availability
        fixed.update(pick.rule for pick in offered if known.paid(side, pick.rule))
        free: dict[Rule, list[Pick]] = {}
        for pick in offered:
            if pick.rule not in fixed:
                free.setdefault(pick.rule, []).append(pick)
        self.not_modelled = [pick.rule for pick in offered if pick.rule.status == "not_modelled"]
        self.kept = [holding.rule for holding in setup.sides[side].selection.on if holding.rule in fixed]
        weighed = {pick.id for picks in free.values() for pick in picks}
        self._rules = tuple(name for name in setup.matchup.side(side).rules if name not in weighed)
        self.bare = self._holding(())
        bare = calculator.prepare(self.with_side(setup.matchup, self.bare))
        self._warned = set(warnings(bare))
        self.points = max(0, points - command_points(bare.sides[side]))
        on, never_rolled = setup.sides[side].picks, never_rolled_in(setup, offered)
        uses = (use for rule, picks in free.items() for use in uses_of(rule, picks, on))
        self.uses = [use for use in uses if not is_idle(use, never_rolled) and not known.refusal(side, use[0])]
        self.unstated = [rule for rule in free if rule.entry.given and not any(p.rule is rule and p.option for p in on)]
        self._legal: dict[tuple[Pick, ...], Attacker | Defender | None] = {}
        waiting = {use: facts for use in self.uses if (facts := self._missing_trigger(evaluator, bare, use))}
        self.untriggered = {use[0].rule: facts for use, facts in waiting.items()}
        self.uses = [use for use in self.uses if use not in waiting]

    def _missing_trigger(self, evaluator: Evaluator, bare: Setup, use: StratagemUse) -> list[TableFact]:
        """The facts that it would turn on, if those alone change the odds: a CP does not buy the charge."""
        if not any(pick.needs for pick in use) or not (side := self.legal(use)):
            return []
        new = worth_stating(self.calculator.prepare(self.with_side(bare.matchup, side)).facts.on - bare.facts.on)
        triggered = evaluator.try_solve(with_facts(bare.matchup, new)) if new else None
        if triggered and triggered.rank == evaluator.solve(bare.matchup).rank:
            return []
        return new

    def _holding(self, picks: tuple[Pick, ...]) -> Attacker | Defender:
        return self._matchup.side(self.side).model_copy(update={"rules": (*self._rules, *(p.id for p in picks))})

    def with_side(self, matchup: Matchup, side: Attacker | Defender) -> Matchup:
        return matchup.model_copy(update={self.side: side})

    def legal(self, picks: tuple[Pick, ...]) -> Attacker | Defender | None:
        """The side with those on, unless that breaks a rule which it did not break already."""
        if picks not in self._legal:
            side = self._holding(picks)
            try:
                allowed = self._warned.issuperset(
                    warnings(self.calculator.prepare(self.with_side(self._matchup, side)))
                )
            except BadInput:
                allowed = False
            self._legal[picks] = side if allowed and len(side.rules) <= MAX_RULES else None
        return self._legal[picks]


def _search(evaluator: Evaluator, choices: _StratagemChoices, matchup: Matchup) -> Search:
    """Grows the best set so far by one stratagem at a time, so that a bound cuts off the least promising sets.

    No set is passed over for being weak, since two stratagems may help only together.
    """
    sign = SIGNS[choices.side]
    none = evaluator.solve(choices.with_side(matchup, choices.bare))
    evaluator.allow(SEARCH_WORK)
    found = {frozenset[int](): Spend((), 0, none, 0.0)}
    waiting, seen = list(found), set(found)
    bounded, unsolved = False, []
    while waiting and not bounded:
        waiting.sort(key=lambda each: found[each].trial.merit(choices.side))
        held = waiting.pop()
        rules = {choices.uses[place][0].rule for place in held}
        for place, use in enumerate(choices.uses):
            grown, cost = held | {place}, found[held].cost + use[0].rule.entry.cp
            if cost > choices.points or use[0].rule in rules or grown in seen:
                continue
            seen.add(grown)
            picks = tuple(pick for each in sorted(grown) for pick in choices.uses[each])
            side = choices.legal(picks)
            if bounded := len(seen) > MAX_SETS or (side is not None and evaluator.at_limit):
                break
            if side and (trial := evaluator.try_solve(choices.with_side(matchup, side))):
                found[grown] = Spend(picks, cost, trial, sign * (trial.value - none.value))
                waiting.append(grown)
            elif side:
                unsolved.append(picks)
    spends = sorted(
        found.values(), key=lambda s: (-sign * s.trial.rank[0], s.cost, len(s.picks), -sign * s.trial.rank[1])
    )
    return Search(choices.side, spends, worth_a_cp(evaluator.goal, evaluator.now.result), bounded, unsolved)


def worth_a_cp(goal: Goal, result: Result) -> float:
    """The least gain that a CP is spent for."""
    target = result.outcome.target
    price = SLIGHT_CHANCE if goal.is_chance else min(SLIGHT_WOUNDS, SLIGHT_SHARE * target.wounds)
    return price * target.models / target.wounds if goal == MODELS else price


def _with_facts_stated(calculator: Calculator, setup: Setup) -> Setup:
    """A unit that used a stratagem for charging has still charged when the stratagems are chosen afresh."""
    facts = setup.facts
    played = (claim for claim in facts.standing if claim.pick and claim.pick.rule.entry.kind == "stratagem")
    implied = worth_stating(facts.on.intersection(fact for claim in played for fact in claim.holds))
    return calculator.prepare(with_facts(without(setup.matchup, (lost for lost, _ in facts.gave_way)), implied))


def best_spend(evaluator: Evaluator, points: CommandPoints) -> Spending:
    """Raises BadInput."""
    setup = _with_facts_stated(evaluator.calculator, evaluator.now.setup)
    ours, theirs = both = [_StratagemChoices(evaluator, setup, side, getattr(points, side)) for side in SIDES]
    attack = _search(evaluator, ours, setup.matchup)
    answer = _search(evaluator, theirs, attack.best.trial.matchup)
    other = answer if attack.advised is attack.best else _search(evaluator, theirs, attack.advised.trial.matchup)
    unweighed = list(dict.fromkeys(rule for choices in both for rule in choices.not_modelled))
    kept = {choices.side: choices.kept for choices in both}
    unstated, untriggered = [*ours.unstated, *theirs.unstated], ours.untriggered | theirs.untriggered
    return Spending(attack, answer, other, kept, unweighed, unstated, untriggered)
