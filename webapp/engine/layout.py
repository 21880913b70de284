"""How the probability vectors of one activation are laid out, and the transitions that its batches share."""

from functools import cached_property

import numpy as np

from webapp.engine.attacks import Amount, Attack, IncomingWound, OncePerActivation
from webapp.engine.edition import Edition
from webapp.engine.limits import MAX_ONCE_ONLY, Meter, TooCostly
from webapp.engine.target import Floats, StateDistribution, StateSpace
from webapp.engine.transitions import TALLIES, AllocatedWound, Transition, build_transition


def incoming_wounds(attack: Attack) -> list[IncomingWound]:
    """The kinds of wound that an attack can cause, in the order that they land: critical ones first, and mortal
    wounds last (06.02).
    """
    landings = (attack.critical.critical, attack.plain.critical, attack.critical.plain, attack.plain.plain)
    if landings[0] is landings[1] is landings[2] is landings[3]:
        return [incoming for incoming in (landings[0].incoming, attack.mortal) if incoming]
    every = [landing.incoming for landing in landings if landing.incoming]
    # A critical roll that changed nothing leaves its wound in the plainer pool, which lands later.
    found = sorted(every, key=lambda incoming: -every[::-1].index(incoming))
    return [*sorted(found, key=lambda incoming: not incoming.saves), *([attack.mortal] if attack.mortal else [])]


def collect_once_only(edition: Edition, attack: Attack, attacks: Amount, early: set[str], late: set[str]) -> bool:
    """Collects the keys of once-only effects: in `early` those used while dice are rolled, and in `late` those used
    as wounds land.

    Returns whether the attack can pick out a character.
    """
    rolled = attacks.once_only + attack.hit.once_only
    landed: tuple[OncePerActivation, ...] = ()
    precision = False
    for _, roll in attack.plain.rolls + attack.critical.rolls:
        rolled += roll.once_only
    for incoming in incoming_wounds(attack):
        precision |= incoming.precision
        for dealt in incoming.damages:
            landed += dealt.blanks + dealt.damage.once_only
        for save in incoming.saves:
            if save.once_only:
                (early if edition.batches else late).update(once.key for once in save.once_only)
    if rolled or landed:
        early.update(once.key for once in rolled)
        late.update(once.key for once in landed)
    return precision


class VectorLayout:
    """A vector has the shape (..., `rows`, `size`).

    There is a row for each set of `early` once-only effects that may have been used. The last axis has a block of
    states for each set of `late` ones, and then the two tallies. Both dicts give each effect's bit.
    """

    def __init__(
        self, edition: Edition, space: StateSpace, early: tuple[str, ...], late: tuple[str, ...], meter: Meter
    ) -> None:
        if len(early) + len(late) > MAX_ONCE_ONLY:
            raise TooCostly(f"it has over {MAX_ONCE_ONLY} re-rolls or dice that can be used only once")
        self.edition, self.space, self.meter = edition, space, meter
        self.early = {key: 1 << place for place, key in enumerate(early)}
        self.late = {key: 1 << place for place, key in enumerate(late)}
        self.rows = 1 << len(early)
        self.blocks = 1 << len(late)
        self.size = self.blocks * space.size + TALLIES
        self.joints: dict[object, list[dict[int, Floats]]] = {}
        self._transitions: dict[tuple[int | None, tuple[AllocatedWound, ...], bool], Transition] = {}
        self.pool_matrices: dict[object, Floats] = {}

    def with_early(self, early: tuple[str, ...]) -> "VectorLayout":
        """The same layout with other early effects. They do not change how wounds land, so transitions are shared."""
        other = VectorLayout(self.edition, self.space, early, tuple(self.late), self.meter)
        other._transitions, other.pool_matrices = self._transitions, self.pool_matrices
        return other

    def transition(self, aim: int | None, allocated: tuple[AllocatedWound, ...], tallied: bool = True) -> Transition:
        key = aim, allocated, tallied
        transition = self._transitions.get(key)
        if transition is None:
            transition = self._transitions[key] = build_transition(
                self.space, self.late, aim, allocated, tallied, self.meter
            )
        return transition

    def vector(self, start: StateDistribution, used: tuple[str, ...] = ()) -> Floats:
        vector, row, block = np.zeros((self.rows, self.size)), 0, 0
        for key in used:
            row, block = row | self.early.get(key, 0), block | self.late.get(key, 0)
        for state, chance in start.items():
            vector[row, block * self.space.size + self.space.index[state]] = chance
        return vector

    def widened(self, by_state: Floats, tallies: float) -> Floats:
        """Values by state, repeated for the whole of the last axis."""
        return np.concatenate([*[by_state] * self.blocks, np.full((TALLIES, *by_state.shape[1:]), tallies)])

    @cached_property
    def readings(self) -> Floats:
        """Turns a vector into mean wounds lost, models slain, destroyed, attacks through and damage wasted."""
        readings = np.zeros((self.size, 3 + TALLIES))
        readings[:-TALLIES, :3] = (
            self.space.losses if self.blocks == 1 else np.tile(self.space.losses, (self.blocks, 1))
        )
        readings[-2, 3] = readings[-1, 4] = 1
        return readings

    def read(self, vectors: Floats) -> Floats:
        flat = vectors.reshape(-1, self.size)
        total: Floats = (flat[0] if len(flat) == 1 else flat.sum(axis=0)) @ self.readings
        return total

    def by_state(self, vectors: Floats) -> Floats:
        flat = vectors[..., :-TALLIES].reshape(-1, self.space.size)
        chances: Floats = flat[0] if len(flat) == 1 else flat.sum(axis=0)
        return chances
