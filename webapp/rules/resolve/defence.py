"""The defending unit as the engine's target: its allocation order, and how losses alter its Toughness and keywords."""

from collections.abc import Iterable, Sequence
from itertools import compress, product
from typing import NamedTuple

from webapp.engine.limits import TooCostly
from webapp.engine.target import Group, State, StateDistribution, Target
from webapp.rules.resolve.context import AttackContext
from webapp.rules.resolve.force import Force
from webapp.rules.units.ordering import groups_in_order
from webapp.rules.units.unit import Unit

MAX_CHARACTERS = 8

Case = tuple[int, frozenset[str]]
"""The model groups that set the unit's Toughness, and the unit's keywords. Both can change as models die."""


class TooManyWounds(ValueError):
    def __init__(self, attackers: bool, role: str, name: str, wounds: int) -> None:
        super().__init__(f"{name} has {wounds} wound{'s' * (wounds > 1)}, so it can have lost {wounds - 1} at most.")
        self.attackers, self.role = attackers, role


def check_wounds(context: AttackContext, sides: Iterable[bool] = (True, False)) -> None:
    """Raises TooManyWounds if a model has lost all its Wounds. Rules can add Wounds, so this needs the context."""
    for attackers in sides:
        side = context.sides[attackers]
        for model_group, wounds in zip(side.unit.model_groups, side.wounds, strict=True):
            if model_group.lost >= wounds:
                raise TooManyWounds(attackers, model_group.part.role, model_group.title, wounds)


class Defence:
    def __init__(self, context: AttackContext) -> None:
        self.force: Force = context.forces[False]
        self.wounds = context.defender.wounds
        model_groups = self.force.unit.model_groups
        self.groups = self._order(context)
        """For each of the target's groups, its index in the unit's model groups."""
        self.target = Target(
            tuple(
                Group(
                    model_groups[at].models,
                    self.wounds[at] - model_groups[at].lost,
                    model_groups[at].kind.character,
                    model_groups[at].lost > 0,
                )
                for at in self.groups
            )
        )
        self._units: dict[State, Unit] = {}
        self._cases: dict[object, tuple[list[Case], dict[int, int]]] = {}
        if len(self.target.characters) > MAX_CHARACTERS:
            raise TooCostly(f"the defender has over {MAX_CHARACTERS} characters")

    def _order(self, context: AttackContext) -> tuple[int, ...]:
        """Damaged models first and characters last. In 11th, models with equal W, Sv and InSv stay together (05.03)."""
        model_groups = self.force.unit.model_groups
        places = groups_in_order(self.force.unit, self.force.allocation)
        others = sorted(
            (at for at in places if not model_groups[at].kind.character), key=lambda at: not model_groups[at].lost
        )
        if context.setting.edition.batches and len(others) > 2:
            saves = [
                m.model_groups
                for m in context.modifiers()
                if not m.attackers and (m.change.verb == "invuln" or m.change.stat == "save")
            ]
            kinds = {
                at: (
                    self.wounds[at],
                    model_groups[at].kind.save,
                    model_groups[at].kind.invuln,
                    [s >> at & 1 for s in saves],
                )
                for at in others
            }
            listed = [kinds[at] for at in others]
            others.sort(key=lambda at: (not model_groups[at].lost, listed.index(kinds[at])))
        return (*others, *(at for at in places if model_groups[at].kind.character))

    def unit_at(self, state: State) -> Unit:
        """The unit with that state's losses. It is the same object each time, since caches are keyed by it."""
        if state not in self._units:
            self._units[state] = self._unit_at(state) if any(state) else self.force.unit
        return self._units[state]

    def _unit_at(self, state: State) -> Unit:
        unit = self.force.unit
        left = [(model_group.models, model_group.lost) for model_group in unit.model_groups]
        for at, group, lost in zip(self.groups, self.target.groups, self.target.lost(state), strict=True):
            models = group.models - lost // group.wounds
            left[at] = models, (unit.model_groups[at].lost + lost % group.wounds) if models else 0
        return unit.with_losses(left)

    def cases(self, context: AttackContext, relevant: frozenset[str], plain: bool) -> tuple[list[Case], dict[int, int]]:
        """The cases that differ, the present one first, and the case for each other set of living groups.

        Only `relevant` keywords tell cases apart. With `plain`, no rule changes any model's Toughness.
        """
        side = context.defender
        key = side.unit, tuple(side.keywords), relevant, plain, context.setting.fixed_toughness
        if key not in self._cases:
            self._cases[key] = self._cases_of(context, relevant, plain)
        return self._cases[key]

    def _cases_of(
        self, context: AttackContext, relevant: frozenset[str], plain: bool
    ) -> tuple[list[Case], dict[int, int]]:
        side, unit = context.defender, context.defender.unit

        def case(living: int) -> tuple[object, Case]:
            toughness_groups = living & unit.bodyguard or living
            keywords = side.keywords_among(living)
            toughness = unit.toughness_among(toughness_groups) if plain else toughness_groups
            return (toughness, keywords & relevant), (toughness_groups, keywords)

        key, present = case(unit.living)
        numbers, cases, by_living = {key: 0}, [present], {}
        if context.setting.fixed_toughness or len(self.groups) == 1:
            return cases, {}
        alive = [(1 << group, 1 << at) for group, at in enumerate(self.groups) if unit.living >> at & 1]
        characters = [pair for pair in alive if unit.model_groups[pair[1].bit_length() - 1].kind.character]
        others = alive[: len(alive) - len(characters)]
        for dead, living in product(range(len(others) + 1), product((False, True), repeat=len(characters))):
            pairs = [*others[dead:], *compress(characters, living)]
            if not pairs:
                continue
            key, found = case(sum(model_group for _, model_group in pairs))
            if key not in numbers:
                numbers[key] = len(cases)
                cases.append(found)
            if numbers[key]:
                by_living[sum(group for group, _ in pairs)] = numbers[key]
        return cases, by_living


class Distribution(NamedTuple):
    """The chance of each state of a unit's wounds. `defence` says which models a state refers to."""

    defence: Defence
    states: StateDistribution

    def points_lost(self, per_model: Sequence[float]) -> float:
        """The mean, given a model's points in each part of the unit. They are spread evenly over its Wounds."""
        defence, unit = self.defence, self.defence.force.unit
        worth = [per_model[unit.parts.index(unit.model_groups[at].part)] / defence.wounds[at] for at in defence.groups]
        return sum(
            chance * each * lost
            for state, chance in self.states.items()
            for each, lost in zip(worth, defence.target.lost(state), strict=True)
        )
