"""Finds a good draft: greedily, and then by one change at a time, up to a limit on work."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain, combinations, permutations, product, takewhile
from math import factorial, inf, prod
from random import Random

from webapp.advice.plan.drafts import Activation, Draft
from webapp.advice.plan.scoring import Scorer
from webapp.advice.plan.splitting import has_once_only
from webapp.advice.plan.support import Help, cost_of, stratagem_uses
from webapp.advice.spending import StratagemUse
from webapp.matchup.legality import stratagems

SEARCH_WORK = 1_100_000_000
ORDER_WORK = 150_000_000
"""What the search, and then the ordering of its result, may spend, in the units of `engine.limits`."""
MAX_ENUMERATED = 4000
"""Up to so many drafts, all are tried."""
SMALL = 40
"""With up to so many pairs of units, changes that are estimated to lose are solved too."""
RANDOM_STARTS = 4
MAX_ROUNDS = 8
SOLVED_PER_CHANGE = 2
SPLIT_TARGETS = 3


class Search:
    def __init__(self, scorer: Scorer) -> None:
        self.scorer, self.drafter, self.problem = scorer, scorer.drafter, scorer.problem
        self._meter = scorer.sequences.calculator.meter
        self.alone = {pair: scorer.exact_at(pair[1], (setup,)) for pair, setup in self.problem.setups.items()}
        """Each attack by itself."""
        useful = {a: [d for d in own if self.alone[a, d].wounds > 1e-9] for a, own in self.problem.targets.items()}
        self.targets = {attacker: own for attacker, own in useful.items() if own}
        self._favourite = {a: max(own, key=lambda d: self._rounded(a, d)) for a, own in self.targets.items()}
        own_best = (Activation(attacker, (defender,)) for attacker, defender in self._favourite.items())
        self.baseline = self.best = self._in_phases(Draft(tuple(own_best), after_hits=False))
        self._score = scorer.exact(self.best)
        self._limit, self._thorough = self._meter.stop_after(SEARCH_WORK), False
        self._uses = cache(self._stratagem_uses)
        self._played = {
            (setup.matchup.phase, rule)
            for setup in self.problem.setups.values()
            for rule in stratagems(setup.sides["attacker"])
        }
        self.exhaustive = False

    def _rounded(self, attacker: int, defender: int) -> tuple[float, ...]:
        return tuple(round(each, 9) for each in self.alone[attacker, defender])

    def _phase(self, attacker: int) -> str:
        return self.drafter.first_setup(attacker).matchup.phase

    def _in_phases(self, draft: Draft) -> Draft:
        """Units shoot before any fights."""
        return draft._replace(
            activations=tuple(sorted(draft.activations, key=lambda each: self._phase(each.attacker) == "fight"))
        )

    def _group_count(self, attacker: int) -> int:
        return len(self.drafter.groups(self.drafter.first_setup(attacker)).groups) if self.problem.split_fire else 1

    @property
    def _spent(self) -> bool:
        return self._meter.spent >= self._limit

    def _offer(self, draft: Draft) -> bool:
        score = self.scorer.exact(draft)
        if better := score > self._score:
            self.best, self._score = draft, score
        return better

    def _ranked(self, drafts: Iterable[Draft]) -> list[tuple[float, Draft]]:
        """By estimate, the best first."""
        found = [(self.scorer.estimate(draft), draft) for draft in takewhile(lambda _: not self._spent, drafts)]
        return sorted((each for each in found if each[0] > -inf), key=lambda each: -each[0])

    def _try(self, drafts: Iterable[Draft]) -> None:
        """Solves the most promising, and takes the first that is better."""
        if self._spent:
            return
        ranked, now = self._ranked(drafts), self.scorer.estimate(self.best)
        if not self._thorough:
            ranked = [each for each in ranked[:SOLVED_PER_CHANGE] if each[0] > now]
        any(self._offer(draft) for _, draft in ranked if not self._spent)

    def run(self) -> None:
        if self._enumerate():
            return
        # Those that help the next unit go first, and then the strongest, so that the others may not be needed.
        order = sorted(
            self.targets, key=lambda a: (a not in self.drafter.after_hit, -self._rounded(a, self._favourite[a])[0])
        )
        start = Draft(tuple(Activation(attacker, (self._favourite[attacker],)) for attacker in order))
        start = self._in_phases(start)
        self._offer(start)
        self._offer(self._greedy(start, order))
        self._climb()
        if len(self.problem.setups) <= SMALL:
            self._thorough = True
            self._climb()
            for other in self._other_starts(start):
                self._start_again(other)
        self._order()

    def _climb(self) -> None:
        for _ in range(MAX_ROUNDS):
            before = self._score
            self._round()
            if self._score[:2] == before[:2] or self._spent:
                break

    def _other_starts(self, start: Draft) -> Iterator[Draft]:
        """All units at each defender in turn, and then at random, the same for every request."""
        for defender in range(len(self.problem.enemies)):
            yield start.changed(*(Activation(a, (defender,)) for a, own in self.targets.items() if defender in own))
        rng = Random(0)
        for _ in range(RANDOM_STARTS):
            activations = []
            for attacker in rng.sample(list(self.targets), len(self.targets)):
                targets = tuple(rng.choices(self.targets[attacker], k=max(1, self._group_count(attacker))))
                activations.append(Activation(attacker, targets if len(set(targets)) > 1 else targets[:1]))
            yield self._in_phases(Draft(tuple(activations)))

    def _start_again(self, start: Draft) -> None:
        if not self._spent and (score := self.scorer.exact(start)).merit > -inf:
            best, self.best, self._score = self.best, start, score
            self._climb()
            self._offer(best)

    def _round(self) -> None:
        self._retarget()
        for defender in range(len(self.problem.enemies)):
            self._try(self._gang_up(defender))
            self._try(self._give_up(defender))
        if self.drafter.marks:
            self._mark()
            self._retarget()
        self._each_unit(self._swaps)
        for _ in range(self.problem.command_points):
            before = self.best
            self._try(draft for each in self.best.activations for draft in self._with_stratagem(self.best, each))
            if self.best is before:
                break
        self._each_unit(lambda activation: self._splits(self.best, activation))
        if self._thorough:
            self._each_unit(self._two_changes)
            self._order()

    def _each_unit(self, changes: Callable[[Activation], Iterable[Draft]]) -> None:
        for attacker in [each.attacker for each in self.best.activations]:
            self._try(changes(next(each for each in self.best.activations if each.attacker == attacker)))

    def _retarget(self) -> None:
        self._each_unit(lambda activation: self._moves(self.best, activation))

    def _moves(self, draft: Draft, activation: Activation) -> Iterator[Draft]:
        for defender in self.targets[activation.attacker]:
            if (defender,) != activation.targets:
                yield draft.changed(Activation(activation.attacker, (defender,), activation.stratagems))
        if activation.stratagems:
            yield draft.changed(activation._replace(stratagems=()))

    def _greedy(self, draft: Draft, attackers: list[int], but: int | None = None) -> Draft:
        """Gives each of those attackers in turn the target where it adds most."""
        placed = draft._replace(activations=tuple(each for each in draft.activations if each.attacker not in attackers))
        for attacker in attackers:
            targets = [each for each in self.targets[attacker] if each != but] or self.targets[attacker]
            options = [placed.changed(Activation(attacker, (defender,))) for defender in targets]
            placed = max(options, key=self.scorer.estimate)
        return draft.changed(*placed.activations)

    def _gang_up(self, defender: int) -> Iterator[Draft]:
        """Sends ever more units at it, those first that give up least for their damage. One alone may gain nothing."""
        draft, now = self.best, self.scorer.estimate(self.best)

        def loss_per_wound(each: Activation) -> float:
            return (now - self.scorer.estimate(draft.without(each.attacker))) / self.alone[
                each.attacker, defender
            ].wounds

        others = [e for e in draft.activations if e.targets != (defender,) and defender in self.targets[e.attacker]]
        wounds = 0.0
        for each in sorted(others, key=loss_per_wound):
            draft = draft.changed(Activation(each.attacker, (defender,), each.stratagems))
            yield draft
            if self._thorough:
                left = [other.attacker for other in draft.activations if other.targets != (defender,)]
                yield self._greedy(draft, left)
            wounds += self.alone[each.attacker, defender].wounds
            if wounds > 2 * self.problem.enemies[defender].untouched.outcome.target.wounds:
                break

    def _give_up(self, defender: int) -> Iterator[Draft]:
        there = [each.attacker for each in self.best.activations if defender in each.targets]
        if len(there) > 1:
            yield self._greedy(self.best, there, but=defender)

    def _swaps(self, first: Activation) -> Iterator[Draft]:
        for second in self.best.activations:
            if second.attacker > first.attacker and second.targets[0] != first.targets[0]:
                pairs = (first, second), (second, first)
                yield self.best.changed(*(Activation(a.attacker, b.targets[:1], a.stratagems) for a, b in pairs))

    def _mark(self) -> None:
        for _ in self.drafter.marks:
            before = self.best
            aimed = {defender for each in before.activations for defender in each.targets}
            self._try(
                draft
                for each in self.drafter.marks
                for defender in each.targets
                if defender in aimed or self._thorough
                for draft in self._marked(each, defender)
            )
            if self.best is before:
                break
        for mark in self.best.marks:
            unmarked = self.best._replace(marks=tuple(each for each in self.best.marks if each != mark))
            if (
                self.scorer.estimate(unmarked) >= self.scorer.estimate(self.best)
                and (score := self.scorer.exact(unmarked)) >= self._score
            ):
                self.best, self._score = unmarked, score

    def _marked(self, new: Help, defender: int) -> Iterator[Draft]:
        """It takes the place of its earlier target, and of the same rule on this one."""
        if (new, defender) in self.best.marks:
            return
        kept = ((old, at) for old, at in self.best.marks if old is not new and (old.rule, at) != (new.rule, defender))
        draft = self.best._replace(marks=(*kept, (new, defender)))
        yield draft
        for each in draft.activations:
            if (self._thorough or (new.own and each.attacker == new.giver)) and each.targets != (defender,):
                yield draft.changed(Activation(each.attacker, (defender,), each.stratagems))

    def _splits(self, draft: Draft, activation: Activation) -> Iterator[Draft]:
        """One weapon group goes elsewhere: to one of the targets where the whole unit would do most."""
        attacker, count = activation.attacker, self._group_count(activation.attacker)
        if count < 2:
            return
        now, others = (
            activation.targets if len(activation.targets) > 1 else activation.targets * count,
            self.targets[attacker],
        )
        if not self._thorough:
            whole = {
                defender: draft.changed(Activation(attacker, (defender,))) for defender in others if defender not in now
            }
            others = sorted(whole, key=lambda defender: -self.scorer.estimate(whole[defender]))[:SPLIT_TARGETS]
        for group, defender in product(range(count), dict.fromkeys([*now, *others])):
            if len(set(targets := (*now[:group], defender, *now[group + 1 :]))) > 1:
                yield from map(draft.changed, self._once_anywhere(activation._replace(targets=targets)))

    def _once_anywhere(self, split: Activation) -> Iterator[Activation]:
        """With its once-only rules at each of its targets."""
        matters = split.stratagems or has_once_only(self.drafter.first_setup(split.attacker))
        for defender in dict.fromkeys(split.targets if matters else split.targets[:1]):
            yield split._replace(once_with=split.targets.index(defender))

    def _stratagem_uses(self, attacker: int, defender: int) -> list[StratagemUse]:
        uses = stratagem_uses(self.problem.setups[attacker, defender], "attacker", self.problem.command_points)
        free = (use for use in uses if (self._phase(attacker), use[0].rule) not in self._played)
        return [use for use in free if self.problem.allows("attacker", attacker, use[0].rule)]

    def _with_stratagem(self, draft: Draft, activation: Activation) -> Iterator[Draft]:
        """Each is used once a phase (15.01), so it leaves the unit that had it. Another may go to pay for it."""
        attacker = activation.attacker

        def less(each: Activation, gone: Callable[[StratagemUse], bool]) -> Activation:
            return each._replace(stratagems=tuple(use for use in each.stratagems if not gone(use)))

        for new in self._uses(attacker, activation.targets[activation.once_with]):
            if new in activation.stratagems:
                continue
            rivals = (e for e in draft.activations if e.stratagems and self._phase(e.attacker) == self._phase(attacker))
            freed = draft.changed(*(less(each, lambda use: use[0].rule is new[0].rule) for each in rivals))  # noqa: B023
            held = [(each, use) for each in freed.activations for use in each.stratagems]
            short = cost_of([new, *(use for _, use in held)]) - self.problem.command_points
            for gone in (gone for count in range(3) for gone in combinations(held, count)):
                paid = [use for _, use in gone]
                needed = short > 0 or all(each.attacker == attacker for each, _ in gone)
                if needed and cost_of(paid) >= short and len(gone) <= max(1, short):
                    rest = freed.changed(*(less(each, paid.__contains__) for each, _ in gone))
                    own = next(each for each in rest.activations if each.attacker == attacker)
                    yield rest.changed(own._replace(stratagems=(*own.stratagems, new)))

    def _two_changes(self, activation: Activation) -> Iterator[Draft]:
        """A new target, together with a stratagem or with a new target for another unit."""
        for draft in chain(self._moves(self.best, activation), self._splits(self.best, activation)):
            for each in draft.activations:
                if each.attacker > activation.attacker:
                    yield from chain(self._moves(draft, each), self._splits(draft, each))
                elif each.attacker == activation.attacker and self.problem.command_points:
                    yield from self._with_stratagem(draft, each)

    def _order(self) -> None:
        """Estimates cannot tell orders apart, so each is solved."""
        limit = self._meter.stop_after(ORDER_WORK)
        for _ in range(MAX_ROUNDS):
            before = self.best
            for defender in range(len(self.problem.enemies)):
                any(self._offer(draft) for draft in self._orders(defender) if self._meter.spent < limit)
            if self.best is before:
                break

    def _orders(self, defender: int) -> Iterator[Draft]:
        """Those at this defender trade places: the strongest first, and then each two."""
        activations = self.best.activations
        places = [at for at, each in enumerate(activations) if defender in each.targets]
        strongest = sorted(
            places,
            key=lambda at: (len(activations[at].targets) > 1, -self._rounded(activations[at].attacker, defender)[1]),
        )
        swaps = (
            [a if at == b else b if at == a else at for at in places]
            for a, b in combinations(places, 2)
            if self._thorough or places.index(b) == places.index(a) + 1
        )
        for order in (strongest, *swaps):
            if order != places:
                moved = dict(zip(places, order, strict=True))
                yield self._in_phases(
                    self.best._replace(
                        activations=tuple(activations[moved.get(at, at)] for at in range(len(activations)))
                    )
                )

    def _enumerate(self) -> bool:
        """Tries every target and order, if they are few and there is no mark or CP to place."""
        counts = {attacker: self._group_count(attacker) for attacker in self.targets}
        drafts = factorial(len(counts)) * prod(len(self.targets[a]) ** count for a, count in counts.items())
        if drafts > MAX_ENUMERATED or self.drafter.marks or self.problem.command_points:
            return False
        options = [list(self._every_activation(attacker, count)) for attacker, count in counts.items()]
        for chosen in product(*options):
            for order in permutations(chosen):
                if self._spent:
                    self._limit = self._meter.stop_after(SEARCH_WORK)
                    return False
                self._offer(self._in_phases(Draft(order)))
        self.exhaustive = True
        return True

    def _every_activation(self, attacker: int, groups: int) -> Iterator[Activation]:
        yield from (Activation(attacker, (defender,)) for defender in self.targets[attacker])
        for targets in product(self.targets[attacker], repeat=groups):
            if len(set(targets)) > 1:
                yield from self._once_anywhere(Activation(attacker, targets))
