"""The wounds of several units that fight each other. Each activation is one of an exchange between two of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from webapp.engine.limits import LOOP, TooCostly
from webapp.engine.target import State
from webapp.exchange.states import BOTH, MAX_JOINT_STATES, NEGLIGIBLE, JointDistribution, JointState, Slain
from webapp.exchange.timeline import Timeline
from webapp.matchup.calculator import Calculator
from webapp.matchup.legality import stratagems, warnings
from webapp.matchup.model import SIDES
from webapp.matchup.report import Report
from webapp.matchup.setup import ResolvedSide, Setup
from webapp.rules.not_modelled import EXCHANGE, FIGHTS, IS_FOUGHT
from webapp.rules.resolve.context import RuleRoll
from webapp.rules.resolve.defence import Distribution

POINTS_PER_WOUND = 10
"""The worth of a unit that has no points."""

Pair = tuple[int, int]
"""The numbers of two engaged units. The first is of the player whose turn it is."""

_DIGITS = 12


class Fighter(NamedTuple):
    """What is known of a unit beyond its matchups."""

    fought: bool = False
    worth: float | None = None
    """At full strength. Without it, its datasheets' points."""
    name: str = ""


class UnitState(NamedTuple):
    """One unit's half of a `JointState`."""

    wounds: State
    shocked: bool
    rolls: tuple[tuple[RuleRoll, int], ...]
    fights_on_death: tuple[Slain, ...]
    rolled_demise: tuple[int, ...]


class Status(NamedTuple):
    """What the players go by when they pick a unit to fight."""

    alive: bool
    to_fight: bool = False
    fights_first: bool = False
    fights_next: bool = False
    shocked: bool = False


class Losses(NamedTuple):
    """Each is a mean."""

    destroyed: float = 0.0
    wounds: float = 0.0
    models: float = 0.0
    points: float = 0.0

    def plus(self, other: "Losses", chance: float) -> "Losses":
        return Losses(*(mine + chance * theirs for mine, theirs in zip(self, other, strict=True)))


UnitsDistribution = dict[tuple[UnitState, ...], float]


@dataclass(frozen=True, eq=False)
class Combat:
    """Units whose wounds depend on each other. Each has yet to fight, or can still be attacked."""

    number: int
    status: dict[int, Status]
    """By unit, in the order of each key of `states`."""
    states: UnitsDistribution
    attacks: tuple[tuple[int, int], ...]
    """Each unit that has yet to fight, with each target that it has."""


class Branch(NamedTuple):
    """One result of a step, as far as the players' next picks depend on it."""

    chance: float
    combat: Combat | None
    losses: dict[int, Losses]
    """Of the units that have left the combat with this step, given this result."""
    idle: tuple[int, ...]
    """The Fights First units that are left with no enemy."""
    destroyed: frozenset[int]
    traded: float
    """The points in `losses`, for the player whose turn it is."""


def _half(joint: JointState, side: int) -> UnitState:
    rolls = tuple([roll for roll in joint.rolls if roll[0][0] != bool(side)]) if joint.rolls else ()
    return UnitState(
        joint.states[side], joint.shocked[side], rolls, joint.fights_on_death[side], joint.rolled_demise[side]
    )


def _joint(first: UnitState, second: UnitState) -> JointState:
    (wounds, shocked, rolls, slain, demise), (wounds_2, shocked_2, rolls_2, slain_2, demise_2) = first, second
    return JointState((wounds, wounds_2), (shocked, shocked_2), rolls_2 + rolls, (slain, slain_2), (demise, demise_2))


def _scaled(chances: UnitsDistribution) -> tuple[float, UnitsDistribution, object]:
    """Their total, the chances scaled to sum to 1, and a cache key for those."""
    total = sum(chances.values())
    shares = {key: chance / total for key, chance in chances.items()}
    return total, shares, frozenset([(key, round(share, _DIGITS)) for key, share in shares.items()])


class Melee:
    """Every engaged pair, and the steps that their combats can take. Equal steps are solved once."""

    def __init__(self, calculator: Calculator, setups: Mapping[Pair, Setup], fighters: Mapping[int, Fighter]) -> None:
        self.calculator, self.meter, self.setups, self.fighters = calculator, calculator.meter, setups, fighters
        self.timelines = {
            pair: Timeline(each, calculator.activator(each), None, 0, None) for pair, each in setups.items()
        }
        self.edition = next(iter(setups.values())).setting.edition
        self.side = {unit: side for pair in setups for side, unit in enumerate(pair)}
        self._first_pair = {unit: pair for pair in reversed(list(setups)) for unit in pair}
        self._defences = {unit: self._timeline(unit).context.defences[side] for unit, side in self.side.items()}
        for pair, timeline in self.timelines.items():
            # A unit's states must mean the same against each of its enemies.
            timeline.context.defences[:] = [self._defences[unit] for unit in pair]
        self._start = {unit: _half(self._timeline(unit).context.start, side) for unit, side in self.side.items()}
        self._solved: dict[object, list[tuple[UnitState, UnitState, float]]] = {}
        self._combats: dict[object, Combat] = {}
        self._branches: dict[object, list[Branch]] = {}
        self._status: dict[object, Status] = {}
        self.urgencies: dict[Combat, dict[tuple[int, int], float]] = {}
        """Kept here, so that a wider search finds them."""
        self._losses: dict[object, Losses] = {}
        reports = (Report(setup, calculator.solve(setup)) for setup in setups.values())
        roles = frozenset({FIGHTS, IS_FOUGHT, EXCHANGE})
        self.not_modelled = list(dict.fromkeys(str(note) for each in reports for note in each.not_modelled_with(roles)))

    def _timeline(self, unit: int) -> Timeline:
        return self.timelines[self._first_pair[unit]]

    def _pair(self, unit: int, enemy: int) -> Pair:
        return (enemy, unit) if self.side[unit] else (unit, enemy)

    def _alone(self, unit: int, state: UnitState) -> JointState:
        """The unit in that state, against its first enemy as that began."""
        first, second = (state if each == unit else self._start[each] for each in self._first_pair[unit])
        return _joint(first, second)

    def resolved(self, unit: int) -> ResolvedSide:
        return self.setups[self._first_pair[unit]].sides[SIDES[self.side[unit]]]

    def name(self, unit: int) -> str:
        return self.fighters[unit].name or self.resolved(unit).army.unit.name

    def _prices(self, unit: int) -> list[float]:
        """The worth of each of its datasheets at full strength."""
        defence, worth = self._defences[unit], self.fighters[unit].worth
        whole = defence.force.unit
        wounds = {group.part: each for group, each in zip(whole.model_groups, defence.wounds, strict=True)}
        prices = whole.prices
        prices = prices if any(prices) else [POINTS_PER_WOUND * p.size * wounds.get(p, 0) for p in whole.parts]
        return [price * (1 if worth is None else worth / sum(prices)) for price in prices]

    def worth(self, unit: int) -> float:
        """Of what is left of it."""
        target = self._defences[unit].target
        all_lost = (len(target.body), *(target.groups[at].wounds for at in target.characters))
        return self._lost(unit, all_lost).points

    def _lost(self, unit: int, wounds: State) -> Losses:
        defence = self._defences[unit]
        per_model = [
            price / part.size for price, part in zip(self._prices(unit), defence.force.unit.parts, strict=True)
        ]
        points = Distribution(defence, {wounds: 1.0}).points_lost(per_model)
        return Losses(sum(wounds) == defence.target.wounds, sum(wounds), defence.target.slain(wounds), points)

    def _final_losses(self, unit: int, state: UnitState) -> Losses:
        """With the price of any rule that is paid at the end of the phase."""
        if (unit, state) not in self._losses:
            side, total = self.side[unit], Losses()
            for joint, chance in self._timeline(unit).prices({self._alone(unit, state): 1.0}, "end", [side]).items():
                total = total.plus(self._lost(unit, joint.states[side]), chance)
            self._losses[unit, state] = total
        return self._losses[unit, state]

    def status(self, unit: int, state: UnitState | None = None, waiting: bool = True) -> Status:
        """By default, as it would be at the start if it had not fought."""
        state = state or self._start[unit]
        if (key := (unit, state, waiting)) not in self._status:
            timeline, side, joint = self._timeline(unit), self.side[unit], self._alone(unit, state)
            status = Status(not timeline.context.destroyed(joint, side))
            if waiting and (status.alive or state.fights_on_death):
                joint = joint if status.alive else joint.with_state(side, self._start[unit].wounds)
                next_up = timeline.context.lines(timeline.main, joint, side, "fights-next")
                status = Status(status.alive, True, timeline.fights_first(joint, side), bool(next_up), state.shocked)
            self._status[key] = status
        return self._status[key]

    def _step(
        self,
        units: Sequence[int],
        states: UnitsDistribution,
        pair: Pair,
        name: object,
        step: Callable[[JointDistribution], JointDistribution],
    ) -> UnitsDistribution:
        """Applies a step of one pair's exchange, once for each way in which the other units can stand."""
        first, second = map(units.index, pair)
        others = [at for at in range(len(units)) if at not in (first, second)]
        groups: dict[object, tuple[list[UnitState], UnitsDistribution]] = {}
        for state, chance in states.items():
            group = groups.setdefault(tuple([state[at] for at in others]), (list(state), {}))
            group[1][state[first], state[second]] = chance
        after: UnitsDistribution = defaultdict(float)
        for row, chances in groups.values():
            total, shares, alike = _scaled(chances)
            if (key := (pair, name, alike)) not in self._solved:
                ends = step({_joint(*halves): share for halves, share in shares.items()})
                self._solved[key] = [(_half(joint, 0), _half(joint, 1), share) for joint, share in ends.items()]
            self.meter.charge(15 * (len(chances) + len(self._solved[key])) * LOOP)
            for row[first], row[second], share in self._solved[key]:
                if total * share > NEGLIGIBLE:
                    after[tuple(row)] += total * share
            if len(after) > MAX_JOINT_STATES:
                raise TooCostly(f"the units’ wounds can fall in over {MAX_JOINT_STATES:,} ways")
        return after

    def begin(self, pairs: Sequence[Pair]) -> list[Branch]:
        """The combat of those pairs, after the mortal wounds of charging and the prices paid at the start."""
        if (key := tuple(pairs)) not in self._branches:
            units = sorted({unit for pair in pairs for unit in pair})
            waiting = [unit for unit in units if not self.fighters[unit].fought]
            states = {tuple(self._start[unit] for unit in units): 1.0}
            for step in (_impact, _opening):
                for unit in waiting:
                    pair, side = next(pair for pair in pairs if unit in pair), self.side[unit]
                    states = self._step(units, states, pair, (step, side), partial(step, self.timelines[pair], side))
            attacks = [(pair[side], pair[1 - side]) for pair in pairs for side in BOTH if pair[side] in waiting]
            self._branches[key] = list(self._split(units, states, attacks))
        return self._branches[key]

    def fight(self, combat: Combat, unit: int, target: int) -> list[Branch]:
        """The results of one unit's attacks."""
        if (key := (combat, unit, target)) not in self._branches:
            pair, units = self._pair(unit, target), list(combat.status)
            timeline, answer = self.timelines[pair], "fights-on-death" * combat.status[target].to_fight
            step = partial(timeline.activation, timeline.main, side=self.side[unit], answer=answer)
            states = self._step(units, combat.states, pair, (unit, answer), step)
            left = [attack for attack in combat.attacks if attack[0] != unit]
            self._branches[key] = list(self._split(units, states, left))
        return self._branches[key]

    def _split(
        self, units: Sequence[int], states: UnitsDistribution, attacks: Sequence[tuple[int, int]]
    ) -> Iterator[Branch]:
        """Splits by the units' status, and takes out the units that can neither fight nor be attacked."""
        waiting = {unit for unit, _ in attacks}
        parts: dict[tuple[Status, ...], UnitsDistribution] = defaultdict(dict)
        self.meter.charge(10 * len(states) * len(units) * LOOP)
        for state, chance in states.items():
            seen = [self.status(unit, each, unit in waiting) for unit, each in zip(units, state, strict=True)]
            parts[tuple(seen)][state] = chance
        for seen_key, part in parts.items():
            status, total = dict(zip(units, seen_key, strict=True)), sum(part.values())
            possible = tuple((unit, at) for unit, at in attacks if status[unit].to_fight and status[at].alive)
            staying, able = {unit for attack in possible for unit in attack}, {unit for unit, _ in possible}
            kept = {unit: status[unit] if unit in able else Status(True) for unit in units if unit in staying}
            losses = {unit: Losses() for unit in units if unit not in staying}
            for unit in losses:
                for (state_of,), chance in _marginal(part, [units.index(unit)]).items():
                    losses[unit] = losses[unit].plus(self._final_losses(unit, state_of), chance / total)
            _, shares, alike = _scaled(_marginal(part, [units.index(unit) for unit in kept]))
            combat = self._combats.setdefault((possible, alike), Combat(len(self._combats), kept, shares, possible))
            idle = tuple(unit for unit in units if status[unit].fights_first and unit not in able)
            destroyed = frozenset(unit for unit in units if not status[unit].alive)
            traded = sum(lost.points * (1 if self.side[unit] else -1) for unit, lost in losses.items())
            yield Branch(total, combat if possible else None, losses, idle, destroyed, traded)

    def points_lost(self, combat: Combat, unit: int) -> float:
        """The mean, so far."""
        self.meter.charge(4 * len(combat.states) * LOOP)
        own = _marginal(combat.states, [list(combat.status).index(unit)])
        return sum(chance * self._final_losses(unit, state).points for (state,), chance in own.items())

    def points_dealt(self, combat: Combat, unit: int, target: int) -> float:
        """The mean that the target loses if that unit fights next."""
        after = 0.0
        for chance, left, losses, *_ in self.fight(combat, unit, target):
            after += chance * (
                self.points_lost(left, target) if left and target in left.status else losses[target].points
            )
        return after - self.points_lost(combat, target)

    def points_striking_first(self, unit: int, target: int) -> float:
        """The mean points that the unit would destroy if nobody had fought before it."""
        pair, side = self._pair(unit, target), self.side[unit]
        if (key := (pair, side)) not in self._losses:
            timeline, start = self.timelines[pair], {tuple(self._start[each] for each in pair): 1.0}
            ends = self._step(pair, start, pair, (unit, ""), partial(timeline.activation, timeline.main, side=side))
            lost = (chance * self._final_losses(target, end[1 - side]).points for end, chance in ends.items())
            self._losses[key] = Losses(points=sum(lost))
        return self._losses[key].points

    def can_be_targeted(self, unit: int, phase: str) -> bool:
        """Whether its player may use one more stratagem on it in that phase (15.01, 01.07)."""
        resolved = self.resolved(unit)
        played = [rule for rule in stratagems(resolved) if phase in rule.phases and not rule.entry.support]
        return len(played) < self.edition.stratagems_per_unit and "battle-shocked" not in resolved.force.states

    @cached_property
    def warnings(self) -> list[str]:
        found = [warning for setup in self.setups.values() for warning in warnings(setup)]
        users: dict[tuple[int, str], int] = defaultdict(int)
        for unit, side in self.side.items():
            for rule in stratagems(self.resolved(unit)):
                users[side, rule.name] += not rule.entry.support and not rule.phases.isdisjoint(["charge", "fight"])
        found += [
            f"{name} is on for {n} units, and can be used once a phase." for (_, name), n in users.items() if n > 1
        ]
        for unit in sorted(self.side):
            if self.fighters[unit].worth is None and not self.resolved(unit).army.unit.prices:
                found.append(f"{self.name(unit)} has no points, and counts as {POINTS_PER_WOUND} a wound.")
        return list(dict.fromkeys(found))

    def assumed(self) -> list[str]:
        return list(dict.fromkeys(note for timeline in self.timelines.values() for note in timeline.context.assumed))


def _impact(timeline: Timeline, side: int, joints: JointDistribution) -> JointDistribution:
    return timeline.impact(joints, [side])


def _opening(timeline: Timeline, side: int, joints: JointDistribution) -> JointDistribution:
    context, main = timeline.context, timeline.main
    joints = timeline.prices(joints, "opening", [side])
    return context.roll(main, joints, 0, context.lines_with(main, side, "fights-first"))


def _marginal(states: UnitsDistribution, places: Sequence[int]) -> UnitsDistribution:
    found: UnitsDistribution = defaultdict(float)
    for state, chance in states.items():
        found[tuple([state[at] for at in places])] += chance
    return found


def connected(pairs: Iterable[Pair]) -> list[list[Pair]]:
    """Groups the pairs that share units."""
    groups: list[list[Pair]] = []
    for pair in pairs:
        touching = [group for group in groups if any(not set(pair).isdisjoint(other) for other in group)]
        groups = [group for group in groups if group not in touching]
        groups.append([*(other for group in touching for other in group), pair])
    return sorted(groups)
