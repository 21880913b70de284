"""Finds a good draft: greedily, and then by one change at a time, up to a limit on work."""

from collections.abc import Callable, Iterable, Iterator
from itertools import permutations, product, takewhile
from math import factorial, inf, prod
from random import Random

from webapp.advice.plan.changes import Changes
from webapp.advice.plan.drafts import Activation, Draft
from webapp.advice.plan.problem import Outline
from webapp.advice.plan.scoring import Scorer

SEARCH_WORK = 1_100_000_000
REPLAN_WORK = 150_000_000
ORDER_WORK = 100_000_000
"""What a search afresh, one from an earlier plan, and the ordering may spend, in the units of `engine.limits`."""
MAX_ENUMERATED = 4000
"""Up to so many drafts, all are tried."""
SMALL = 40
"""With up to so many pairs of units, the search is thorough: it also solves changes that are estimated to lose."""
RANDOM_STARTS = 4
MAX_ROUNDS = 8
SOLVED_PER_CHANGE = 2


class Search:
    """`best` is never worse than `baseline`, in which each unit takes its own best target."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer, self.drafter, self.problem = scorer, scorer.drafter, scorer.problem
        self.changes = changes = Changes(scorer)
        self._meter, self._defenders = scorer.sequences.calculator.meter, range(len(self.problem.enemies))
        own_best = (
            Activation(attacker, (max(targets, key=lambda defender: changes.alone[attacker, defender]),))
            for attacker, targets in changes.targets.items()
        )
        self.baseline = self.best = changes.in_turn(Draft(tuple(own_best), after_hits=False))
        self._score = scorer.exact(self.best)
        self._limit = self._meter.stop_after(SEARCH_WORK)
        self.exhaustive = False

    def run(self) -> None:
        if self._enumerate():
            return
        changes, earlier = self.changes, self.problem.earlier

        def precedence(each: Activation) -> tuple[bool, float]:
            """Those that help the next unit go first, and then the strongest, so that the others may not be needed."""
            return each.attacker not in self.drafter.after_hit, -changes.alone[each.attacker, each.targets[0]].merit

        start = changes.in_turn(Draft(tuple(sorted(self.baseline.activations, key=precedence))))
        small = len(self.problem.setups) <= SMALL
        if earlier and not small and self._offer(self._resumed(earlier, start)):
            self._limit = self._meter.stop_after(REPLAN_WORK)
        else:
            self._offer(start)
            self._offer(changes.greedy(start, [each.attacker for each in start.activations]))
        self._climb()
        if small:
            changes.thorough = True
            self._climb()
            for other in takewhile(self._may_go_on, self._other_starts(start)):
                best, self.best, self._score = self.best, other, self.scorer.exact(other)
                if self._score.merit > -inf:
                    self._climb()
                self._offer(best)
        self._drop_idle_marks()
        self._order()

    def _may_go_on(self, _: object = None) -> bool:
        return self._meter.spent < self._limit

    def _offer(self, draft: Draft) -> bool:
        score = self.scorer.exact(draft)
        if better := score > self._score:
            self.best, self._score = draft, score
        return better

    def _try(self, drafts: Iterable[Draft]) -> bool:
        """Solves the most promising, and takes the first that is better."""
        if not self._may_go_on():
            return False
        least = -inf if self.changes.thorough else self.scorer.estimate(self.best)
        estimates = {draft: self.scorer.estimate(draft) for draft in takewhile(self._may_go_on, drafts)}
        ranked = sorted((draft for draft in estimates if estimates[draft] > least), key=lambda each: -estimates[each])
        solved = takewhile(self._may_go_on, ranked) if self.changes.thorough else ranked[:SOLVED_PER_CHANGE]
        return any(map(self._offer, solved))

    def _each_unit(self, change: Callable[[Draft, Activation], Iterable[Draft]]) -> None:
        for place in range(len(self.best.activations)):
            self._try(change(self.best, self.best.activations[place]))

    def _climb(self) -> None:
        changes = self.changes
        for _ in range(MAX_ROUNDS):
            before = self._score
            self._each_unit(changes.moves)
            for defender, change in product(self._defenders, (changes.gang_up, changes.give_up)):
                self._try(change(self.best, defender))
            if self.drafter.marks:
                all(self._try(changes.marks(self.best)) for _ in self.drafter.marks)
                self._each_unit(changes.moves)
            self._each_unit(changes.swaps)
            all(self._try(changes.stratagems(self.best)) for _ in range(self.problem.command_points))
            self._each_unit(changes.splits)
            if changes.thorough and self._may_go_on():
                self._each_unit(changes.two_changes)
                self._order()
            if self._score[:2] == before[:2]:
                break

    def _drop_idle_marks(self) -> None:
        for mark in self.best.marks:
            unmarked = self.best._replace(marks=tuple(each for each in self.best.marks if each != mark))
            if self.scorer.estimate(unmarked) >= self.scorer.estimate(self.best):
                score = self.scorer.exact(unmarked)
                self.best, self._score = (unmarked, score) if score >= self._score else (self.best, self._score)

    def _order(self) -> None:
        """Estimates cannot tell orders apart, so each is solved."""
        limit = self._meter.stop_after(ORDER_WORK)
        for defender in self._defenders:
            for _ in range(MAX_ROUNDS):
                orders = takewhile(lambda _: self._meter.spent < limit, self.changes.orders(self.best, defender))
                if not any(map(self._offer, orders)):
                    break

    def _resumed(self, earlier: Outline, start: Draft) -> Draft:
        """As much of an earlier plan as still fits. The other units go where they add most."""
        changes, draft = self.changes, Draft()
        for each, defender in product(self.drafter.marks, self._defenders):
            if (each.giver, defender) in earlier.marks and defender in each.targets:
                draft = draft.marked(each, defender)
        for attacker, targets in earlier.targets.items():
            fits = attacker in changes.targets and set(targets) <= set(changes.targets[attacker])
            if fits and len(targets) == (changes.group_count(attacker) if len(set(targets)) > 1 else 1):
                grown = draft.changed(Activation(attacker, targets))
                draft = grown if self.drafter.attacks(grown) is not None else draft
        for activation in [each for each in draft.activations if each.attacker in dict(earlier.stratagems)]:
            for use in changes.uses(activation):
                if (activation.attacker, use[0].id) in earlier.stratagems:
                    paid = changes.with_stratagem(draft, activation.attacker, use)
                    draft = max([draft, *paid], key=self.scorer.estimate)
        placed = {each.attacker for each in draft.activations}
        others = [each.attacker for each in start.activations if each.attacker not in placed]
        return changes.in_turn(changes.greedy(draft, others))

    def _other_starts(self, start: Draft) -> Iterator[Draft]:
        """All units at each defender in turn, and then at random, by the same numbers in every request."""
        targets, rng = self.changes.targets, Random(0)
        for defender in self._defenders:
            yield start.changed(*(Activation(a, (defender,)) for a, own in targets.items() if defender in own))
        for _ in range(RANDOM_STARTS):
            activations = []
            for attacker in rng.sample(list(targets), len(targets)):
                chosen = tuple(rng.choices(targets[attacker], k=self.changes.group_count(attacker)))
                activations.append(Activation(attacker, chosen if len(set(chosen)) > 1 else chosen[:1]))
            yield self.changes.in_turn(Draft(tuple(activations)))

    def _enumerate(self) -> bool:
        """Tries every target and order, if they are few and there is no mark or CP to place."""
        changes = self.changes
        ways = (len(own) ** changes.group_count(attacker) for attacker, own in changes.targets.items())
        if self.drafter.marks or self.problem.command_points:
            return False
        if factorial(len(changes.targets)) * prod(ways) > MAX_ENUMERATED:
            return False
        for chosen in product(*map(changes.every_activation, changes.targets)):
            for order in permutations(chosen):
                if not self._may_go_on():
                    self._limit = self._meter.stop_after(SEARCH_WORK)
                    return False
                self._offer(changes.in_turn(Draft(order)))
        self.exhaustive = True
        return True
