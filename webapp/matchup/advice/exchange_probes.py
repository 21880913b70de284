"""A strike in rehearsal: its activations are counted, and only a few are solved and timed."""

from collections.abc import Callable, Iterator
from math import sqrt
from random import Random
from statistics import fmean

from webapp.engine.cost import LOOP, seconds_for
from webapp.engine.reruns import Reruns
from webapp.engine.target import Space
from webapp.matchup.advice.exchange_attacks import Case, Striker, check_activations, hazards_of, may_be_hazardous
from webapp.matchup.advice.exchange_sketch import Sketch, halves_of, with_half
from webapp.matchup.advice.exchange_stages import Stage
from webapp.matchup.advice.exchange_table import Table
from webapp.matchup.advice.exchange_worlds import World, Worlds, joined
from webapp.matchup.advice.focus_pricing import share_lost
from webapp.rules.activating import Activator
from webapp.rules.planning import Planner
from webapp.rules.scene import Scene

# Fitted to the requests of benchmarks/refusals.py. Seconds are those of its fastest runs.
_GROUPING, _CASE, _FATE, _ACTIVATION = 6e-6, 20e-6, 1e-6, 400e-6
_AFTER_THE_FIRST = 0.05, 0.25
"""The least and the usual part of the first activation's time that each of the others takes."""
_ALIKE = 0.8, 0.95  # Of the spreads that may differ, the part that does: after explosions alone, and after a reply.
_TRIMMED = 0.15, 0.4
"""Of equal spreads, the part that differs once their negligible ends are dropped. Hazardous tests give longer ends."""
_SEARCHING = 3  # An activation's time over its price.
_SAVED = 0.5  # At most, the time that shared matrices save over the price of the work that they spare.
SKETCHING = 30 * LOOP
"""The work of bringing one world into the sketch."""

_PROBES, _PROBING_SECONDS, _LAST_PROBE = 3, 0.06, 0.33
_NOT_WORTH_PROBING, _TOO_SLOW_TO_PROBE = 0.15, 0.2
_TOO_FEW_STARTS = 1e-9  # To repay any matrix, so that a probe's runs are only noted.


def _extremes(sketch: Sketch, side: int, weakened: bool) -> Iterator[tuple[World, float]]:
    """Frames that can leave the victim in other ways than the lowest rolls and the strongest strikers do."""
    if len(sketch.frames) > 1:
        yield sketch.frames[-1], 1.0
    if weakened:
        halves = [*sketch.halves[side].items()]
        for half, chance in dict.fromkeys((halves[len(halves) // 2], halves[-1])):
            yield with_half(sketch.frames[0], side, half), chance


class Prober(Striker):
    """`expect` is told the seconds that the strike will take, each time that they are better known."""

    def __init__(self, table: Table, activator: Activator, expect: Callable[[float], None]) -> None:
        super().__init__(table, activator)
        self.expect, self._random = expect, Random(0)
        self.blasted = False
        """Whether one unit's slain may have hurt the other."""
        self.hazard_counts = 1
        """How many numbers of Hazardous tests the last strikers can have earned at each state of their unit."""
        self._tested = False
        """Whether the last strikers took Hazardous tests."""
        self._weakened = False
        """Whether a unit has struck at several strengths, which ties its losses to the enemy's."""

    def strike(self, stage: Stage, worlds: Worlds, side: int, answer: str = "") -> Worlds:
        """Takes and gives the worlds of a sketch."""
        table, victim, sketch = self.table, 1 - side, Sketch.of(worlds)
        sketch = Sketch.of(self._rolled(stage, dict.fromkeys(sketch.frames, 1.0), side, answer), sketch.halves)
        cases = self._cases(stage, sketch.arm(victim), side, answer)
        every = len(cases) * len(sketch.halves[side]) * len(sketch.frames)
        sights = len({table.sight(world, side, striking=True) for world in sketch.arm(side)})
        kinds = len(cases) * sights * len({(w.shocked, table.heeded(stage, w, side)) for w in sketch.frames})
        tied = (self.blasted or (self._weakened and len(cases) == 1)) and len(cases) < len(sketch.halves[victim])
        trimmed = _TRIMMED[self._tested] * (len(cases) < len(sketch.halves[victim]))
        count = max(kinds, (_ALIKE[self._weakened] if tied else trimmed) * every)
        self._weakened |= sights > 1
        check_activations(count / 2)
        slow = table.meter.slowness
        around = slow * (_GROUPING * sketch.size + _CASE * every)
        self.expect(around + slow * _ACTIVATION * count)

        guess = self._guessed(stage, side, cases[0])
        first = guess or self._timed(stage, side, cases[0])
        struck = self._landed(stage, [cases[0]._replace(chance=1.0)], side, answer)
        table.meter.charge(slow * SKETCHING * len(struck))
        around += slow * _FATE * every * len(struck) / (2 if len(cases) > 1 else 1)
        least, usual = _AFTER_THE_FIRST
        table.meter.foresee(0, least * first * count)
        # The matchup's own odds are solved, and timed, before the exchange begins.
        alone = stage is table.main and not side and [*cases[0].start] == [table.start.states[victim]]
        self.expect(around + (guess * (count - alone) if guess else usual * first * (count - 1)))
        worth_it = not guess and count > _PROBES + 1 and first * count > _NOT_WORTH_PROBING
        if worth_it and table.meter.gone + first < _LAST_PROBE:
            cold, warm, again = self._probe(stage, sketch, side, answer, count * len(cases) / kinds)
            # Strikers of different strengths share most of their work, once a few have been seen.
            self.expect(around + count * again + min(kinds, 4 * sqrt(kinds)) * max(0, cold - warm))

        for frame, chance in () if guess else _extremes(sketch, side, sights > 1 and bool(answer or stage.approach)):
            if table.meter.gone + first < _LAST_PROBE:
                [other, *_] = self._cases(stage, sketch.arm(victim, frame), side, answer)
                self._timed(stage, side, other)
                struck = joined(struck, self._landed(stage, [other._replace(chance=chance)], side, answer))
                table.meter.charge(slow * SKETCHING * len(struck))

        rested = {world.with_risen(side, ()): chance for world, chance in sketch.arm(side).items()}
        halves = {side: halves_of(rested, side), victim: halves_of(joined(struck, sketch.arm(victim)), victim)}
        self.hazard_counts = len({sum(risen) for _, risen, _ in sketch.halves[side]})
        self._tested = bool(hazards := next(iter(struck)).hazards)
        frames = (frame._replace(hazards=hazards) for frame in sketch.frames)
        return Sketch.of(dict.fromkeys(frames, 1.0), [halves[0], halves[1]]).worlds()

    def _timed(self, stage: Stage, side: int, case: Case) -> float:
        began = self.table.meter.gone
        self._activate(stage, side, case, may_be_hazardous(stage, side))
        return self.table.meter.gone - began

    def _probe(self, stage: Stage, sketch: Sketch, side: int, answer: str, starts: float) -> tuple[float, float, float]:
        """The mean seconds of an activation by strikers not seen before, of one more by the same strikers, and of
        each of so many `starts` by them."""
        cold, warm, again = list[float](), list[float](), list[float]()
        choose, meter = self._random.choice, self.table.meter
        while len(cold) < _PROBES and sum(cold) + sum(warm) < _PROBING_SECONDS:
            frame = with_half(choose(sketch.frames), side, choose([*sketch.halves[side]]))
            case = choose(self._cases(stage, sketch.arm(1 - side, frame), side, answer))
            with self.activator.solver.rerunning(reruns := Reruns(), _TOO_FEW_STARTS):
                cold.append(self._timed(stage, side, case))
            work, part = reruns.saving(starts) if starts >= 2 else (0, 0)
            hasty = cold[-1] > _PROBING_SECONDS or meter.gone + cold[-1] > _LAST_PROBE
            other = case._replace(start={state: share / 2 for state, share in case.start.items()})
            warm.append(cold[-1] / 2 if hasty else self._timed(stage, side, other))
            solving = max(0, warm[-1] - meter.slowness * _ACTIVATION)
            again.append(warm[-1] - min(part * solving, _SAVED * meter.slowness * seconds_for(work)))
            if hasty:
                break
        return fmean(cold), fmean(warm), fmean(again)

    def _guessed(self, stage: Stage, side: int, case: Case) -> float:
        """Where even one activation would be too slow, its seconds by its price, with a guess at its ends. Else 0."""
        solver, defence = self.activator.solver, self.table.defences[1 - side]
        own, enemy = self._forces_in(stage, side, case)
        with solver.meter.running():
            plan = Planner(Scene(stage.settings[side], own, enemy), defence, solver.meter, self.activator.known).make()
            work = solver.check(defence.target, plan.main, case.start, 1)
            seconds = _SEARCHING * solver.meter.slowness * seconds_for(work)
            if seconds < min(_TOO_SLOW_TO_PROBE, (_LAST_PROBE - solver.meter.gone) / 2):
                return 0
            lost = defence.target.wounds * share_lost(solver, defence.target, plan.main)
            reach = min(map(sum, case.start)) + lost + 8 * sqrt(lost)
            ends = [state for state in Space(defence.target, case.start, False).states if sum(state) <= reach]
            volleys = ((plan.lines[v.position], v.copies) for choice in plan.main.choices for v in choice[0])
            self._known[case.key] = dict.fromkeys(ends, 1 / len(ends)), hazards_of(volleys, own.unit)
            return seconds
