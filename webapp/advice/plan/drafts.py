"""A draft of a plan, and the attacks that it comes to."""

from dataclasses import dataclass
from typing import NamedTuple

from webapp.advice.plan.caching import cached
from webapp.advice.plan.problem import Problem
from webapp.advice.plan.splitting import WeaponGroups, weapon_groups, without_once_only
from webapp.advice.plan.support import Help, as_observer, can_have, helps_of, is_on, with_picks
from webapp.advice.sequences import Sequences
from webapp.advice.spending import StratagemUse
from webapp.matchup.setup import Setup
from webapp.rules.book import Rule
from webapp.rules.codex import Pick

SURE_HITS = 3
"""A plan counts on a unit having hit only if it scores this many hits on average."""


class Activation(NamedTuple):
    """What one unit does."""

    attacker: int
    targets: tuple[int, ...]
    """One defender or, if it splits, one for each of its weapon groups."""
    stratagems: tuple[StratagemUse, ...] = ()
    once_with: int = 0
    """The weapon group whose target gets the once-only rules."""

    def at(self, defender: int) -> "Activation":
        return Activation(self.attacker, (defender,), self.stratagems)


class Draft(NamedTuple):
    activations: tuple[Activation, ...] = ()
    """In order."""
    marks: tuple[tuple[Help, int], ...] = ()
    """Help that has been given a defender."""
    after_hits: bool = True
    """Whether units help those that follow them at their target."""

    def without(self, *attackers: int) -> "Draft":
        return self._replace(activations=tuple(each for each in self.activations if each.attacker not in attackers))

    def marked(self, new: Help, defender: int) -> "Draft":
        """It leaves its earlier target, and takes the place of the same rule on this one."""
        kept = ((old, at) for old, at in self.marks if old is not new and (old.rule, at) != (new.rule, defender))
        return self._replace(marks=(*kept, (new, defender)))

    def changed(self, *new: Activation) -> "Draft":
        """Each keeps its unit's place in the order, or goes last."""
        activations = {each.attacker: each for each in (*self.activations, *new)}
        return Draft(tuple(activations.values()), self.marks)


@dataclass(frozen=True, eq=False)
class Attack:
    """One unit's attacks on one defender."""

    attacker: int
    defender: int
    setup: Setup
    weapons: tuple[str, ...]
    split: bool
    picks: tuple[Pick, ...]
    """The rules that the plan switches on."""
    helps: tuple[Help, ...]
    """Those that it receives."""
    gives: tuple[Help, ...]
    """To later attacks on this defender, by having hit it."""


Attacks = tuple[Attack, ...]


class Drafter:
    def __init__(self, sequences: Sequences, problem: Problem) -> None:
        self.sequences, self.problem = sequences, problem
        helps = helps_of(problem)
        self.marks = [each for each in helps if each.kind != "hit"]
        self.after_hit: dict[int | None, list[Help]] = {}
        for each in (each for each in helps if each.kind == "hit"):
            self.after_hit.setdefault(each.giver, []).append(each)
        self._groups: dict[object, WeaponGroups] = {}
        self._attack, self._hits = cached(self._make_attack), cached(self._is_sure_to_hit)
        self._can_have = cached(self._attacker_can_have)

    def first_setup(self, attacker: int) -> Setup:
        return self.problem.setups[attacker, self.problem.targets[attacker][0]]

    def groups(self, setup: Setup) -> WeaponGroups:
        if (key := (setup.sides["attacker"].force, setup.setting)) not in self._groups:
            self._groups[key] = weapon_groups(setup)
        return self._groups[key]

    def attacks(self, draft: Draft) -> dict[int, Attacks] | None:
        """By defender, in order. None if the draft breaks a rule."""
        helps: dict[int, tuple[Help, ...]] = {}
        observers = {}
        for each, defender in draft.marks:
            helps[defender] = (*helps.get(defender, ()), each)
            if each.kind == "spotted":
                observers[each.giver] = each
        found: dict[int, Attacks] = {}
        for activation in draft.activations:
            attacker, targets = activation.attacker, activation.targets
            for defender in targets if len(targets) == 1 else dict.fromkeys(targets):
                attack = self._attack(activation, defender, helps.get(defender, ()), observers.get(attacker))
                if attack is None:
                    return None
                found[defender] = (*found.get(defender, ()), attack)
                if attack.gives and draft.after_hits:
                    helps[defender] = (*helps.get(defender, ()), *attack.gives)
        return found

    def _attacker_can_have(self, attacker: int, rule: Rule) -> bool:
        return can_have(self.first_setup(attacker), rule)

    def _is_sure_to_hit(self, setup: Setup) -> bool:
        rows = self.sequences.calculator.solve(setup).rows if self.sequences.try_after((setup,)) else ()
        return sum(row.working.stages.hits for row in rows) >= SURE_HITS

    def _make_attack(
        self, activation: Activation, defender: int, helps: tuple[Help, ...], spotting: Help | None
    ) -> Attack | None:
        attacker, sequences = activation.attacker, self.sequences
        if (base := self.problem.setups.get((attacker, defender))) is None:
            return None
        observer = bool(spotting) or attacker in self.problem.observers
        base = as_observer(sequences, base) if observer else base
        received = {
            each.rule: each
            for each in helps
            if self._can_have(attacker, each.rule) and not is_on(base, each.rule)
            if not (observer and each.kind == "spotted")
        }
        picks = [pick for each in received.values() for pick in each.picks if self._can_have(attacker, pick.rule)]
        picks += spotting.own if spotting in helps and spotting else ()
        picks += [pick for use in activation.stratagems for pick in use]
        setup = whole = with_picks(sequences, base, "attacker", picks)
        if whole is None:
            return None
        groups, names = self.groups(whole)
        if split := len(activation.targets) > 1:
            if set(groups) != set(usual := self.groups(self.first_setup(attacker)).groups):
                return None
            if defender != activation.targets[activation.once_with]:
                setup = without_once_only(sequences, whole)
            firing = {
                name for group, at in zip(usual, activation.targets, strict=True) if at == defender for name in group
            }
            silent = tuple(name for name in names if name not in firing)
            names = {name: title for name, title in names.items() if name in firing}
            setup = setup and sequences.prepare(
                setup.matchup.with_side("attacker", left_out=(*setup.matchup.attacker.left_out, *silent))
            )
        if setup is None:
            return None
        on = tuple(pick for pick in picks if pick.id in setup.matchup.attacker.rules)
        # A unit picks one of the enemies that it has hit.
        offered = self.after_hit.get(attacker, ()) if defender == activation.targets[0] else ()
        gives = tuple(each for each in offered if defender in each.targets and self._hits(setup))
        return Attack(attacker, defender, setup, tuple(names.values()), split, on, tuple(received.values()), gives)
