"""Groups an activation's weapons into batches, for each way of making its choices."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from webapp.engine import rolls, search
from webapp.engine.attacks import Activation, Attack, WeaponAttacks
from webapp.engine.batch import Batch
from webapp.engine.counts import WeaponDice, rolled_means
from webapp.engine.dice import mean
from webapp.engine.layout import VectorLayout, incoming_wounds
from webapp.engine.outcome import Outcome, Stages, Working
from webapp.engine.search import Order, Score
from webapp.engine.target import Floats, Ints

_NOISE = 1e-15

Batches = dict[tuple[object, ...], Batch]


class AttackGroup(NamedTuple):
    """The weapons whose attacks are identical and so form one batch, each with its way of rolling."""

    attacks: tuple[Attack, ...]
    members: list[tuple[WeaponAttacks, int]]

    @property
    def weapon_dice(self) -> WeaponDice:
        return tuple((weapon.copies, weapon.attacks) for weapon, _ in self.members)


class AttackGroups:
    """`picks` is one number below each of `sizes`: an option for each choice, and then a way of rolling for each
    weapon that has several.

    `known` holds the batches built so far on this layout.
    """

    def __init__(self, layout: VectorLayout, known: Batches, activation: Activation) -> None:
        self.layout, self.known, self.activation = layout, known, activation
        self._met: Batches = {}
        self._of: dict[Order, list[AttackGroup]] = {}
        weapons = (weapon for choice in activation.choices for option in choice for weapon in option)
        # Weapons that can be rolled in the same ways are one batch, so they are decided together.
        self._styles = list(dict.fromkeys(weapon.ways for weapon in weapons if len(weapon.ways) > 1))
        self.sizes = [*map(len, activation.choices), *map(len, self._styles)]
        self.first: Order = (0,) * len(self.sizes)
        self.after = [AttackGroup(weapon.ways[0], [(weapon, 0)]) for weapon in activation.after]

    @cached_property
    def _order_is_irrelevant(self) -> bool:
        """So it is against one model, unless something is spent on the first event, or Damage is re-rolled: whether
        that pays depends on the wounds left.
        """
        if self.layout.space.target.models > 1 or self.layout.rows > 1 or self.layout.blocks > 1:
            return False
        attacks = (attack for weapon in self.activation.weapons for way in weapon.ways for attack in way)
        return not any(each.damages[0].damage.reroll for attack in attacks for each in incoming_wounds(attack))

    def of(self, picks: Order) -> list[AttackGroup]:
        if picks not in self._of:
            self._of[picks] = self._gathered(picks)
        return self._of[picks]

    def _gathered(self, picks: Order) -> list[AttackGroup]:
        choices = self.activation.choices
        chosen = sorted((v for choice, pick in zip(choices, picks, strict=False) for v in choice[pick]), key=_position)
        groups: list[AttackGroup] = []
        for weapon in chosen:
            way = picks[len(choices) + self._styles.index(weapon.ways)] if len(weapon.ways) > 1 else 0
            attacks = weapon.ways[way]
            merging = groups if self.layout.edition.batches else groups[-1:]
            group = next((group for group in merging if group.attacks == attacks), None)
            if group is None:
                groups.append(group := AttackGroup(attacks, []))
            group.members.append((weapon, way))
        return groups

    def order_is_free(self, groups: list[AttackGroup]) -> bool:
        return self.activation.best_order and len(groups) > 1 and not self._order_is_irrelevant

    @cached_property
    def open_choices(self) -> bool:
        return max(self.sizes, default=1) > 1 or self.order_is_free(self.of(self.first))

    @cached_property
    def _cases(self) -> Ints | None:
        cases = dict(self.activation.cases)
        return np.array([cases.get(living, 0) for living in self.layout.space.living]) if cases else None

    def batch(self, group: AttackGroup, defer: bool = False) -> Batch:
        # Hashing an attack is slow, so a group met before is known by the ids of its weapons.
        met = defer, *[(id(weapon), way) for weapon, way in group.members]
        batch = self._met.get(met)
        if batch is None:
            weapon_dice = group.weapon_dice
            key = group.attacks, weapon_dice, self.activation.cases, defer
            batch = self.known.get(key)
            if batch is None:
                batch = self.known[key] = Batch(self.layout, group.attacks, weapon_dice, self._cases, defer)
            self._met[met] = batch
        return batch

    def waits(self, group: AttackGroup) -> bool:
        """Whether it causes mortal wounds that wait for the last attack (10th edition)."""
        if self.layout.edition.batches or self._order_is_irrelevant:
            return False
        return any(not incoming.saves for incoming in incoming_wounds(group.attacks[0]))

    def batches(self, groups: list[AttackGroup]) -> list[Batch]:
        if self.layout.edition.batches or len(groups) == 1:
            return list(map(self.batch, groups))
        waits = [self.waits(group) for group in groups]
        if not any(waits[:-1]):
            waits = [False] * len(groups)
        return list(map(self.batch, groups, waits))

    @cached_property
    def readings(self) -> Floats:
        """Turns a vector into a score."""
        return np.concatenate([self.layout.readings[:, (0, 2)]] * self.layout.rows)

    def by_matrices(self, start: Floats, groups: list[AttackGroup], matrices: Floats) -> tuple[Score, Order, bool]:
        """The best order, and whether all were tried."""
        start = start.ravel()
        if len(groups) <= search.MAX_ORDERED:
            return *search.best_of_all_orders(start, matrices, self.readings), True
        score = search.scorer(start, matrices, self.readings)
        return search.best_order(len(groups), score, heaviest_first(groups), 4 * len(groups))

    def outcome(
        self, start: Floats, end: Floats, groups: list[AttackGroup], notes: list[Floats], exhaustive: bool
    ) -> Outcome:
        """`groups` are in the order resolved, without `after`. `notes` are those of `sequence.run`, or empty."""
        space, chances = self.layout.space, self.layout.by_state(end).tolist()
        states = {state: chance for state, chance in zip(space.states, chances, strict=True) if chance > _NOISE}
        # Rounding over thousands of dice can leave a little more than there was, and so a chance above 1.
        if 1e-14 < (grown := sum(states.values()) / float(start.sum())) - 1 < 1e-10:
            states = {state: chance / grown for state, chance in states.items()}
        rows = [
            row for group, note in zip([*groups, *self.after], notes, strict=False) for row in _working(group, note)
        ]
        if rows and rows[0].weapon.attacks.rolled and len(groups[0].members) > 1:
            rows[: len(groups[0].members)] = self._rolled_working(groups[0], notes[0], start)
        return Outcome(space.target, states, float(end[..., -1].sum()), tuple(rows), exhaustive)

    def _rolled_working(self, group: AttackGroup, note: Floats, start: Floats) -> list[Working]:
        """For a batch in which only the first weapon's dice are rolled. What lands is shared by the wounds."""
        case, own = int(note[-1]), note.copy()
        rolled = next(part.rolled for _, each, part in self.batch(group).parts if each == case)
        own[:5] = rolled_means(rolled, int(start.sum(axis=1).argmax())) * start.sum()
        own[5:-1] *= own[2] / (note[2] or 1)
        rest = np.append(np.maximum(note - own, 0)[:-1], case)
        return [
            *_working(group._replace(members=group.members[:1]), own),
            *_working(group._replace(members=group.members[1:]), rest),
        ]


def _position(weapon: WeaponAttacks) -> int:
    return weapon.position


def heaviest_first(groups: list[AttackGroup]) -> Order:
    """A good first guess at an order: the highest Damage first, while no model is half dead."""

    def damage(place: int) -> float:
        incoming = next(iter(incoming_wounds(groups[place].attacks[0])), None)
        return -mean(rolls.outcome(incoming.damages[0].damage)) if incoming else 0

    return tuple(sorted(range(len(groups)), key=damage))


def _working(group: AttackGroup, note: Floats) -> list[Working]:
    """Shares a batch's means among its weapons, by their dice."""
    *means, wounds, slain, _, through, wasted, case = note.tolist()
    dice = (
        [weapon.copies * mean(rolls.outcome(weapon.attacks)) for weapon, _ in group.members]
        if group.members[1:]
        else [1]
    )
    total = sum(dice) or 1
    return [
        Working(weapon, way, int(case), Stages(*(v * share / total for v in (*means, wounds, slain, through, wasted))))
        for (weapon, way), share in zip(group.members, dice, strict=True)
    ]
