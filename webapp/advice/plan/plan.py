"""The finished plan: its steps in order, each with its running result."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from webapp.advice.focus import repeated_rules
from webapp.advice.focus_lineup import Lineup
from webapp.advice.plan.drafts import Activation, Attack, Attacks, Draft, Drafter
from webapp.advice.plan.problem import Outline, Problem
from webapp.advice.plan.scoring import Scorer
from webapp.advice.plan.search import Search
from webapp.advice.plan.support import Help, cost_of, stratagem_uses, with_picks
from webapp.advice.sequences import Sequences, gaps_in
from webapp.advice.spending import StratagemUse
from webapp.matchup.legality import warnings
from webapp.rules.resolve.activation import Result

REPLY_WORK = 300_000_000
"""What weighing the defenders' stratagems may spend, in the units of `engine.limits`."""


class Reply(NamedTuple):
    """The defender's best stratagem against one step, and the running result with it."""

    use: StratagemUse
    result: Result


@dataclass(frozen=True)
class Step:
    number: int
    """Of the unit's activation, from 1. The steps of a unit that splits share it."""
    attacks: Attacks
    """All on this defender so far, this step's last."""
    result: Result
    needed: float
    """The chance that the defender is still alive."""
    reply: Reply | None

    @property
    def attack(self) -> Attack:
        return self.attacks[-1]

    @property
    def lineup(self) -> Lineup:
        """The matchup whose answer is `result`."""
        return Lineup(tuple(each.setup.matchup for each in self.attacks), len(self.attacks) - 1)


@dataclass(frozen=True)
class Plan:
    problem: Problem
    steps: list[Step]
    marks: tuple[tuple[Help, int], ...]
    """Each with its defender. They are placed before the first step."""
    results: list[Result]
    baseline_results: list[Result]
    """For each defender."""
    value: float
    baseline: float
    command_points: int
    outline: Outline
    exhaustive: bool
    unsolved: list[tuple[int, int]]
    """The attackers and defenders whose matchup is too large to solve."""

    @cached_property
    def warnings(self) -> list[str]:
        setups = dict.fromkeys(self.problem.setups[step.attack.attacker, step.attack.defender] for step in self.steps)
        last = {step.attack.defender: step for step in self.steps}.values()
        repeated = (each for step in last for each in repeated_rules([attack.setup for attack in step.attacks]))
        return list(dict.fromkeys([*(each for setup in setups for each in warnings(setup)), *repeated]))

    @cached_property
    def not_modelled(self) -> list[str]:
        return gaps_in(step.attack.setup for step in self.steps)


def _one_target_at_a_time(draft: Draft, attacks: dict[int, Attacks], begun: frozenset[int]) -> Iterator[Activation]:
    """Keeps the order at each defender, and stays with a defender for as long as that allows."""
    waiting = {defender: [each.attacker for each in own] for defender, own in attacks.items()}
    fights = {each.attacker: each.setup.setting.melee for own in attacks.values() for each in own}
    left, first_hit = list(draft.activations), dict[int, int]()

    def precedence(each: Activation) -> tuple[bool, bool, int]:
        oldest = min(first_hit.get(defender, len(first_hit)) for defender in each.targets)
        return fights[each.attacker], each.attacker not in begun, oldest

    while left:
        ready = (each for each in left if all(waiting[defender][0] == each.attacker for defender in each.targets))
        left.remove(chosen := min(ready, key=precedence))
        for defender in dict.fromkeys(chosen.targets):
            waiting[defender].pop(0)
            first_hit.setdefault(defender, len(first_hit))
        yield chosen


def _reply(scorer: Scorer, attacks: Attacks, limit: float) -> Reply | None:
    sequences, problem, defender = scorer.sequences, scorer.problem, attacks[-1].defender
    *earlier, setup = (each.setup for each in attacks)
    best, least = None, scorer.exact_at(defender, (*earlier, setup))[:2]
    for use in stratagem_uses(setup, "defender", problem.enemy_command_points) if problem.enemy_command_points else ():
        if sequences.calculator.meter.spent >= limit or not problem.allows("defender", defender, use[0].rule):
            continue
        defended = with_picks(sequences, setup, "defender", use)
        if defended and (result := sequences.try_after((*earlier, defended))):
            merit, wounds, _ = scorer.exact_at(defender, (*earlier, defended))
            if (merit + 1e-9, wounds) < least or (merit <= least[0] + 1e-9 and wounds + 1e-9 < least[1]):
                best, least = Reply(use, result), (merit, wounds)
    return best


def make_plan(sequences: Sequences, problem: Problem) -> Plan:
    """Raises BadInput."""
    scorer = Scorer(drafter := Drafter(sequences, problem))
    search = Search(scorer)
    meter = sequences.calculator.meter
    unsolved = [pair for pair, setup in problem.setups.items() if not sequences.try_after((setup,))]
    search.run()

    def after(attacks: Attacks) -> Result:
        return sequences.after(tuple(each.setup for each in attacks))

    def results(draft: Draft) -> list[Result]:
        attacks = drafter.attacks(draft) or {}
        return [after(attacks[at]) if at in attacks else each.untouched for at, each in enumerate(problem.enemies)]

    best, limit = search.best, meter.stop_after(REPLY_WORK)
    attacks, steps = drafter.attacks(best) or {}, []
    activations = list(_one_target_at_a_time(best, attacks, problem.begun))
    for number, activation in enumerate(activations, 1):
        for defender in dict.fromkeys(activation.targets):
            done = [each.attacker for each in attacks[defender]].index(activation.attacker)
            so_far = attacks[defender][: done + 1]
            needed = 1 - after(so_far[:-1]).outcome.destroyed if done else 1.0
            steps.append(Step(number, so_far, after(so_far), needed, _reply(scorer, so_far, limit)))
    ends = results(best), results(search.baseline)
    value, baseline = (sum(scorer.value(at, result) for at, result in enumerate(each)) for each in ends)
    uses = [(each.attacker, use) for each in activations for use in each.stratagems]
    outline = Outline(
        {each.attacker: each.targets for each in activations},
        [(each.giver, defender) for each, defender in best.marks],
        [(attacker, use[0].id) for attacker, use in uses],
    )
    spent, exhaustive = cost_of(use for _, use in uses), search.exhaustive and not unsolved
    return Plan(problem, steps, best.marks, *ends, value, baseline, spent, outline, exhaustive, unsolved)
