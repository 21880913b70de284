"""The layout of the vectors of one activation, and the steps that its batches share."""

from functools import cached_property

import numpy as np

from webapp.engine.attacks import Amount, Attack, Spare, Strike
from webapp.engine.edition import Edition
from webapp.engine.limits import MAX_SPARES, Meter, TooCostly
from webapp.engine.target import Floats, Space, Spread
from webapp.engine.transitions import TALLIES, Blow, Step, build_step


def strikes(attack: Attack) -> list[Strike]:
    """In the order that they land: the critical pools before the plain one, and mortal wounds last (06.02)."""
    landings = (attack.critical.critical, attack.plain.critical, attack.critical.plain, attack.plain.plain)
    if landings[0] is landings[1] is landings[2] is landings[3]:
        return [strike for strike in (landings[0].strike, attack.mortal) if strike]
    every = [landing.strike for landing in landings if landing.strike]
    # A critical roll that changed nothing leaves its wound in the plainer pool, which lands later.
    found = sorted(every, key=lambda strike: -every[::-1].index(strike))
    return [*sorted(found, key=lambda strike: not strike.saves), *([attack.mortal] if attack.mortal else [])]


def note_spares(edition: Edition, attack: Attack, attacks: Amount, early: set[str], late: set[str]) -> bool:
    """Adds the keys of the spares spent while dice are rolled to `early`, and of those spent as wounds land to `late`.

    Returns whether the attack can pick out a character.
    """
    rolled = attacks.spares + attack.hit.spares
    landed: tuple[Spare, ...] = ()
    precision = False
    for _, roll in attack.plain.rolls + attack.critical.rolls:
        rolled += roll.spares
    for strike in strikes(attack):
        precision |= strike.precision
        for harm in strike.harms:
            landed += harm.blanks + harm.damage.spares
        for save in strike.saves:
            if save.spares:
                (early if edition.batches else late).update(spare.key for spare in save.spares)
    if rolled or landed:
        early.update(spare.key for spare in rolled)
        late.update(spare.key for spare in landed)
    return precision


class Arena:
    """A vector has the shape (..., sets of early spares, `size`). See `Step` for its last axis."""

    def __init__(
        self, edition: Edition, space: Space, early: tuple[str, ...], late: tuple[str, ...], meter: Meter
    ) -> None:
        if len(early) + len(late) > MAX_SPARES:
            raise TooCostly(f"it has over {MAX_SPARES} re-rolls or dice that can be used only once")
        self.edition, self.space, self.meter = edition, space, meter
        self.early = {key: 1 << place for place, key in enumerate(early)}
        self.late = {key: 1 << place for place, key in enumerate(late)}
        self.rows = 1 << len(early)
        self.blocks = 1 << len(late)
        self.size = self.blocks * space.size + TALLIES
        self.joints: dict[object, list[dict[int, Floats]]] = {}
        self._steps: dict[tuple[int | None, tuple[Blow, ...], bool], Step] = {}
        self.spreads: dict[object, Floats] = {}

    def with_early(self, early: tuple[str, ...]) -> "Arena":
        """Spares that are spent as dice are rolled do not change how wounds land, so that much is shared."""
        other = Arena(self.edition, self.space, early, tuple(self.late), self.meter)
        other._steps, other.spreads = self._steps, self.spreads
        return other

    def step(self, aim: int | None, blows: tuple[Blow, ...], tallied: bool = True) -> Step:
        key = aim, blows, tallied
        step = self._steps.get(key)
        if step is None:
            step = self._steps[key] = build_step(self.space, self.late, aim, blows, tallied, self.meter)
        return step

    def vector(self, start: Spread) -> Floats:
        vector = np.zeros((self.rows, self.size))
        for state, chance in start.items():
            vector[0, self.space.index[state]] = chance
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
