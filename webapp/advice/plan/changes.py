"""The changes that a search tries. Each method gives drafts that differ a little from the one that it is given."""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations, pairwise, product

from webapp.advice.plan.caching import cached
from webapp.advice.plan.drafts import Activation, Draft
from webapp.advice.plan.scoring import Scorer
from webapp.advice.plan.splitting import has_once_only
from webapp.advice.plan.support import Help, cost_of, stratagem_uses
from webapp.advice.spending import StratagemUse
from webapp.matchup.legality import stratagems

SPLIT_TARGETS = 3


class Changes:
    def __init__(self, scorer: Scorer) -> None:
        self.drafter, self.problem, self.estimate = scorer.drafter, scorer.problem, scorer.estimate
        setups = self.problem.setups
        self.alone = {pair: scorer.alone(pair[1], setup) for pair, setup in setups.items()}
        useful = {a: [d for d in own if self.alone[a, d].wounds] for a, own in self.problem.targets.items()}
        self.targets = {attacker: own for attacker, own in useful.items() if own}
        self.thorough = False
        """For a small problem, which can afford more changes."""
        self._uses = cached(self._stratagem_uses)
        self._played = {(s.setting.melee, rule) for s in setups.values() for rule in stratagems(s.sides["attacker"])}

    def fights(self, attacker: int) -> bool:
        return self.drafter.first_setup(attacker).setting.melee

    def in_turn(self, draft: Draft) -> Draft:
        """Units shoot before any fights, and one that has begun its attacks finishes them first."""
        begun = self.problem.begun
        order = sorted(draft.activations, key=lambda each: (self.fights(each.attacker), each.attacker not in begun))
        return draft._replace(activations=tuple(order))

    def group_count(self, attacker: int) -> int:
        groups = self.drafter.groups(self.drafter.first_setup(attacker)).groups if self.problem.split_fire else ()
        return max(1, len(groups))

    def greedy(self, draft: Draft, attackers: Sequence[int], but: int | None = None) -> Draft:
        """Gives each of those attackers in turn the target where it adds most."""
        placed = draft.without(*attackers)
        for attacker in attackers:
            targets = [each for each in self.targets[attacker] if each != but] or self.targets[attacker]
            placed = max((placed.changed(Activation(attacker, (each,))) for each in targets), key=self.estimate)
        return draft.changed(*placed.activations)

    def moves(self, draft: Draft, activation: Activation) -> Iterator[Draft]:
        for defender in self.targets[activation.attacker]:
            if (defender,) != activation.targets:
                yield draft.changed(activation.at(defender))
        if activation.stratagems:
            yield draft.changed(activation._replace(stratagems=()))

    def swaps(self, draft: Draft, first: Activation) -> Iterator[Draft]:
        for second in draft.activations:
            if second.attacker > first.attacker and second.targets[0] != first.targets[0]:
                yield draft.changed(first.at(second.targets[0]), second.at(first.targets[0]))

    def gang_up(self, draft: Draft, defender: int) -> Iterator[Draft]:
        """Sends ever more units at it, those first that give up least for their damage. One alone may gain nothing."""
        now, wounds = self.estimate(draft), self.problem.enemies[defender].untouched.outcome.target.wounds
        others = [e for e in draft.activations if e.targets != (defender,) and defender in self.targets[e.attacker]]
        losses = {each: now - self.estimate(draft.without(each.attacker)) for each in others}
        sent = 0.0
        for each in sorted(others, key=lambda each: losses[each] / self.alone[each.attacker, defender].wounds):
            yield (draft := draft.changed(each.at(defender)))
            if self.thorough:
                yield self.greedy(draft, [rest.attacker for rest in draft.activations if rest.targets != (defender,)])
            if (sent := sent + self.alone[each.attacker, defender].wounds) > 2 * wounds:
                break

    def give_up(self, draft: Draft, defender: int) -> Iterator[Draft]:
        there = [each.attacker for each in draft.activations if defender in each.targets]
        if len(there) > 1:
            yield self.greedy(draft, there, but=defender)

    def marks(self, draft: Draft) -> Iterator[Draft]:
        aimed = {defender for each in draft.activations for defender in each.targets}
        for new in self.drafter.marks:
            for defender in new.targets:
                if (defender in aimed or self.thorough) and (new, defender) not in draft.marks:
                    yield from self._marked(draft.marked(new, defender), new, defender)

    def _marked(self, draft: Draft, new: Help, defender: int) -> Iterator[Draft]:
        yield draft
        for each in draft.activations:
            if (self.thorough or (new.own and each.attacker == new.giver)) and each.targets != (defender,):
                yield draft.changed(each.at(defender))

    def splits(self, draft: Draft, activation: Activation) -> Iterator[Draft]:
        """One weapon group goes elsewhere: to one of the targets where the whole unit would do most."""
        others, count = self.targets[activation.attacker], self.group_count(activation.attacker)
        if count < 2:
            return
        now = activation.targets if len(activation.targets) > 1 else activation.targets * count
        if not self.thorough:
            whole = {
                each: draft.changed(Activation(activation.attacker, (each,))) for each in others if each not in now
            }
            others = sorted(whole, key=lambda defender: -self.estimate(whole[defender]))[:SPLIT_TARGETS]
        for group, defender in product(range(count), dict.fromkeys([*now, *others])):
            if len(set(targets := (*now[:group], defender, *now[group + 1 :]))) > 1:
                yield from map(draft.changed, self._once_anywhere(activation._replace(targets=targets)))

    def _once_anywhere(self, split: Activation) -> Iterator[Activation]:
        """With its once-only rules at each of its targets."""
        matters = split.stratagems or has_once_only(self.drafter.first_setup(split.attacker))
        for defender in dict.fromkeys(split.targets if matters else split.targets[:1]):
            yield split._replace(once_with=split.targets.index(defender))

    def every_activation(self, attacker: int) -> Iterator[Activation]:
        yield from (Activation(attacker, (defender,)) for defender in self.targets[attacker])
        for targets in product(self.targets[attacker], repeat=self.group_count(attacker)):
            if len(set(targets)) > 1:
                yield from self._once_anywhere(Activation(attacker, targets))

    def _stratagem_uses(self, attacker: int, defender: int) -> list[StratagemUse]:
        problem = self.problem
        if not problem.command_points or attacker in problem.begun:
            return []
        uses = stratagem_uses(problem.setups[attacker, defender], "attacker", problem.command_points)
        free = (use for use in uses if (self.fights(attacker), use[0].rule) not in self._played)
        return [use for use in free if problem.allows("attacker", attacker, use[0].rule)]

    def uses(self, activation: Activation) -> list[StratagemUse]:
        uses = self._uses(activation.attacker, activation.targets[activation.once_with])
        return [use for use in uses if use not in activation.stratagems]

    def stratagems(self, draft: Draft) -> Iterator[Draft]:
        for each in draft.activations:
            for use in self.uses(each):
                yield from self.with_stratagem(draft, each.attacker, use)

    def with_stratagem(self, draft: Draft, attacker: int, new: StratagemUse) -> Iterator[Draft]:
        """Each is used once a phase (15.01), so it leaves the unit that had it. Others may go to make room."""
        held = [(each.attacker, use) for each in draft.activations for use in each.stratagems]
        same = [(a, use) for a, use in held if use[0].rule is new[0].rule and self.fights(a) == self.fights(attacker)]
        held = [each for each in held if each not in same]
        short = cost_of([new, *(use for _, use in held)]) - self.problem.command_points
        spare = held if short > 0 else [each for each in held if each[0] == attacker]
        for gone in (gone for count in range(1 + max(1, min(short, 2))) for gone in combinations(spare, count)):
            if cost_of(use for _, use in gone) >= short:
                kept = [*(each for each in held if each not in gone), (attacker, new)]
                uses = (tuple(use for a, use in kept if a == each.attacker) for each in draft.activations)
                yield draft.changed(
                    *(e._replace(stratagems=own) for e, own in zip(draft.activations, uses, strict=True))
                )

    def two_changes(self, draft: Draft, activation: Activation) -> Iterator[Draft]:
        """New targets, together with a stratagem or with new targets for another unit."""
        for changed in chain(self.moves(draft, activation), self.splits(draft, activation)):
            for each in changed.activations:
                if each.attacker > activation.attacker:
                    yield from chain(self.moves(changed, each), self.splits(changed, each))
                elif each.attacker == activation.attacker:
                    for use in self.uses(each):
                        yield from self.with_stratagem(changed, each.attacker, use)

    def orders(self, draft: Draft, defender: int) -> Iterator[Draft]:
        """Those at this defender trade places: the strongest first, and then two at a time."""
        there = [each for each in draft.activations if defender in each.targets]
        strongest = sorted(there, key=lambda e: (len(e.targets) > 1, -self.alone[e.attacker, defender].wounds))
        pairs = combinations(there, 2) if self.thorough else pairwise(there)
        trades = [dict(zip(there, strongest, strict=True))] * (there != strongest) + [{a: b, b: a} for a, b in pairs]
        for trade in trades:
            yield self.in_turn(draft._replace(activations=tuple(trade.get(each, each) for each in draft.activations)))
