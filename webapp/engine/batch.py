"""A batch: identical attacks that are rolled together (04.03)."""

from functools import cached_property

import numpy as np

from webapp.engine.attacks import Attack
from webapp.engine.batch_case import BatchCase, Current
from webapp.engine.counts import WeaponDice
from webapp.engine.layout import VectorLayout, incoming_wounds
from webapp.engine.limits import LOOP
from webapp.engine.target import ANY_CHARACTER, Floats, Ints
from webapp.engine.transitions import TALLIES


class Batch:
    """Splits the defender's states by their Toughness, keywords and saves, and resolves each part on its own."""

    def __init__(
        self,
        layout: VectorLayout,
        attacks: tuple[Attack, ...],
        weapon_dice: WeaponDice,
        cases: Ints | None,
        defer: bool,
    ) -> None:
        self.layout = layout
        self.parts: list[tuple[Floats | None, int, BatchCase]] = []
        """(a mask of the states that it applies to, or None for all; their case; the attacks)."""
        if attacks.count(attacks[0]) == len(attacks):
            cases = None
        if cases is None and not self._sees_groups(attacks[0]):
            self.parts.append((None, 0, BatchCase(layout, attacks[0], weapon_dice, (0, 0), ANY_CHARACTER, defer)))
        else:
            self._split(attacks, weapon_dice, cases, defer)
        self.waiting = self.parts[0][2].waiting
        self._costs: dict[int, tuple[float, int]] = {}

    def _sees_groups(self, attack: Attack) -> bool:
        """Whether it matters which group is current, or which character is first, when the dice are rolled."""
        if not self.layout.edition.batches:
            return False
        several = len(self.layout.space.target.characters) > 1
        return any(
            (several and incoming.precision)
            or (any(save.rerolled or save.once_only for save in incoming.saves) and len(set(incoming.saves)) > 1)
            for incoming in incoming_wounds(attack)
        )

    def _split(self, attacks: tuple[Attack, ...], weapon_dice: WeaponDice, cases: Ints | None, defer: bool) -> None:
        space = self.layout.space
        self.layout.meter.charge_preparing(30 * LOOP * space.size)
        plain, aimed = space.path(None).group, space.path(ANY_CHARACTER).group
        found: dict[tuple[int, Current, int | None], list[int]] = {}
        sees = [self._sees_groups(attack) for attack in attacks]
        landing = [incoming_wounds(attack) for attack in attacks]
        alike: dict[object, Current] = {}
        for state in range(space.size):
            case = 0 if cases is None else int(cases[state])
            current, named = (0, 0), ANY_CHARACTER
            if sees[case]:
                character = int(aimed[state])
                if any(each.precision for each in landing[case]):
                    named = character if character in space.target.characters else ANY_CHARACTER
                groups = int(plain[state]), character
                saves = tuple(each.saves[groups[each.precision]] for each in landing[case] if each.saves)
                current = alike.setdefault((case, saves), groups)
            found.setdefault((case, current, named), []).append(state)
        for (case, current, aim), states in found.items():
            mask = np.zeros(space.size)
            mask[states] = 1
            widened = self.layout.widened(mask, 0 if self.parts else 1)
            self.parts.append((widened, case, BatchCase(self.layout, attacks[case], weapon_dice, current, aim, defer)))

    def cost(self, vectors: int) -> tuple[float, int]:
        if vectors not in self._costs:
            work, cells = zip(*(resolved.cost(vectors) for _, _, resolved in self.parts), strict=True)
            self._costs[vectors] = sum(work), max(cells)
        return self._costs[vectors]

    def cost_from(self, start: Floats) -> tuple[float, int]:
        """As `cost` for that one vector, which may be in few of the cases."""
        if len(self.parts) == 1:
            return self.cost(1)
        live = [resolved.cost(1) for mask, _, resolved in self.parts if mask is None or (start @ mask).any()]
        return sum(work for work, _ in live), max(cells for _, cells in live)

    def __call__(self, vectors: Floats) -> Floats:
        if self.parts[0][0] is None:
            return self.parts[0][2](vectors)
        total = np.zeros(vectors.shape)
        for mask, _, resolved in self.parts:
            assert mask is not None
            part = vectors * mask
            if part.any():
                total += resolved(part)
        return total

    @property
    def has_matrix(self) -> bool:
        return "matrix" in self.__dict__

    @cached_property
    def matrix(self) -> Floats:
        if self.parts[0][0] is None:
            return self.parts[0][2].matrix
        total = np.zeros(self.parts[0][2].matrix.shape)
        for mask, _, resolved in self.parts:
            assert mask is not None
            total += np.tile(mask, self.layout.rows)[:, None] * resolved.matrix
        return total

    def means(self, vectors: Floats) -> tuple[Floats, int]:
        """The mean attacks, hits and wounds from these states, and the likeliest case."""
        if self.parts[0][0] is None and vectors.size == self.layout.size:
            return self.parts[0][2].means[0] * vectors.ravel()[:-TALLIES].sum(), 0
        flat = vectors.reshape(-1, *vectors.shape[-2:]).sum(axis=0)[:, :-TALLIES]
        total, likeliest = np.zeros(5), (0.0, 0)
        for mask, case, resolved in self.parts:
            chances = flat.sum(axis=1) if mask is None else flat @ mask[:-TALLIES]
            if (chance := chances.sum()) > 0:
                total += chances @ resolved.means
                likeliest = max(likeliest, (chance, case))
        return total, likeliest[1]
