"""Deadly Demise (24.08): each slain model rolls once, and its explosion can slay more."""

from collections import defaultdict
from collections.abc import Callable

from webapp.engine.dice import Dice, Odds
from webapp.engine.limits import LOOP
from webapp.engine.target import StateDistribution
from webapp.exchange.context import ExchangeContext
from webapp.exchange.states import BOTH, JointDistribution, JointState, Outcomes

LandMortals = Callable[[JointState, int, Odds], StateDistribution]
"""The states that so many mortal wounds leave a side in."""


class DeadlyDemise:
    """`demises` has the dice of each group of models on each side, or None where it does not explode."""

    def __init__(self, context: ExchangeContext, demises: list[list[Dice | None]], land: LandMortals) -> None:
        self.context, self._land = context, land
        self.model_groups = [(side, at, dice) for side in BOTH for at, dice in enumerate(demises[side]) if dice]

    def explode(self, joints: JointDistribution, reaches: bool) -> JointDistribution:
        """Rolls for one slain model at a time in every joint state. With `reaches`, the enemy is hit as well."""
        done: JointDistribution = defaultdict(float)
        while joints:
            due = {}
            for joint, chance in joints.items():
                self.context.meter.charge((4 + 3 * len(self.model_groups)) * LOOP)
                if next_model := self._next(joint):
                    due[joint] = next_model
                else:
                    done[joint] += chance
            self.context.check_size(len(done))
            rolling = {joint: joints[joint] for joint in due}
            joints = self.context.each(rolling, lambda joint: self._roll(joint, *due[joint], reaches))  # noqa: B023
        return done

    def _next(self, joint: JointState) -> tuple[int, int, Dice] | None:
        """A slain model that has yet to roll. One that fights on death rolls after its attacks."""
        for side, at, dice in self.model_groups:
            was, now = self.context.main.forces[side].unit, self.context.unit(joint, side)
            waiting = joint.fights_on_death[side][at].least if joint.fights_on_death[side] else 0
            if (
                was.model_groups[at].models - now.model_groups[at].models
                > joint.rolled_demise[side].count(at) + waiting
            ):
                return side, at, dice
        return None

    def _roll(self, joint: JointState, side: int, at: int, dice: Dice, reaches: bool) -> Outcomes:
        context, rolled_demise = self.context, tuple(sorted((*joint.rolled_demise[side], at)))
        joint = joint._replace(
            rolled_demise=(joint.rolled_demise[0], rolled_demise) if side else (rolled_demise, joint.rolled_demise[1])
        )
        hit = [each for each in BOTH if (reaches or each == side) and not context.destroyed(joint, each)]
        if not hit:
            return [(joint, 1.0)]
        lines = [
            line for line in context.lines(context.main, context.start, side, "explodes") if line.model_groups >> at & 1
        ]
        context.use(side, lines)
        explodes = (7 - min((line.change.number for line in lines), default=6)) / 6
        # The mortal wounds are rolled for each unit apart.
        first, second = (self._land(joint, s, dice.odds) if s in hit else {joint.states[s]: 1.0} for s in BOTH)
        ends = [(joint.with_states((a, b)), explodes * p * q) for a, p in first.items() for b, q in second.items()]
        return [(joint, 1 - explodes), *ends]
