"""Runs through an exchange on sketches of its worlds, to foresee what each step will cost before any is taken."""

from collections.abc import Callable
from math import prod

from webapp.engine.cost import seconds_for
from webapp.matchup.advice.exchange_blasts import ROLL_WORK
from webapp.matchup.advice.exchange_course import Course
from webapp.matchup.advice.exchange_mending import VERBS
from webapp.matchup.advice.exchange_probes import SKETCHING, Prober
from webapp.matchup.advice.exchange_sketch import Sketch, halves_of
from webapp.matchup.advice.exchange_stages import Stage
from webapp.matchup.advice.exchange_worlds import BOTH, World, Worlds, check_worlds, joined

# Seconds for each world, fitted as in exchange_probes.py.
_ENTERING, _LEAVING, _FOLLOWING, _AFTERMATH = 8e-6, 5e-6, 2e-6, 6e-6
_EACH_HALF = 150e-6  # In the aftermath and in explosions, for each way that one unit can stand.
_EACH_SCENE = 60e-6, 90e-6  # For each pair of those that rules tell apart: a side with no rule for it, and with one.
_MET = 0.4  # The part of the possible numbers of Hazardous tests that a world meets.
_BLASTING = 1.5  # The time of explosions over their price.
_HURRIED = 0.6  # The part of its time that a step takes without its searches.
_LEEWAY = 1.35
_AFTERWARDS = (*VERBS, "forces-battle-shock", "passes-battle-shock")


class _Rehearsal(Course):
    """It shares the table of the real course, so that most of its work is not done again."""

    def __init__(self, course: Course) -> None:
        vars(self).update(vars(course))
        self.striker = self._prober = Prober(self.table, course.striker.activator, self._expect)
        self.struck_first, self.forecast = [0.0, 0.0], []
        self._last_struck = self._last_blown = False
        self._slow = self.table.meter.slowness

    def _expect(self, seconds: float) -> None:
        self.forecast[-1] = seconds
        self.table.meter.expect(0, sum(self.forecast))

    def _sketch(self, worlds: Worlds) -> Sketch:
        self.table.meter.charge(self._slow * SKETCHING * len(worlds))
        return Sketch.of(worlds)

    def _left(self, sketch: Sketch) -> Worlds:
        check_worlds(sketch.size / 2)
        self._expect(self.forecast[-1] + self._slow * _LEAVING * sketch.size)
        return sketch.worlds()

    def _strike(self, cause: str, stage: Stage, worlds: Worlds, side: int, answer: str) -> Worlds:
        self.forecast.append(0)
        if not worlds:
            return worlds
        after = self.striker.strike(stage, worlds, side, answer)
        answered = self.melee or any(any(world.risen[1]) for world in after)
        self._last_struck, self._last_blown = not stage.approach and not (answer and answered), False
        return self._left(self._sketch(after))

    def _step(self, cause: str, worlds: Worlds, step: Callable[[Worlds], Worlds]) -> Worlds:
        self.forecast.append(0)
        if not worlds or step(one := {next(iter(worlds)): 1.0}) is one:
            return worlds
        sketch = self._sketch(worlds)
        size = sketch.size * (max(1, _MET * self._prober.hazard_counts) if cause == "hazardous" else 1)
        self._expect(self._slow * _ENTERING * size)
        if cause == "deadly-demise":
            return self._left(self._exploded(sketch, step))
        frames = step(dict.fromkeys(sketch.frames, 1.0))
        halves = [*sketch.halves]
        for side, was in enumerate(sketch.halves):
            if [*halves_of(frames, side)] != [*was][:1]:
                followed = self.table.ways_followed
                halves[side] = halves_of(joined(frames, step(sketch.arm(side))), side)
                each = (self.table.ways_followed - followed) / len(was)
                self._expect(self.forecast[-1] + self._slow * _FOLLOWING * each * size)
        return self._left(Sketch.of(frames, halves))

    def _forked(self, worlds: Worlds, test: Callable[[World], bool]) -> tuple[Worlds, Worlds]:
        passing, failing = super()._forked(worlds, test)
        if not passing or not failing:
            return passing, failing
        sketch = self._sketch(worlds)
        return sketch.like(next(iter(passing)), test).worlds(), sketch.like(next(iter(failing)), test).worlds()

    def _exploded(self, sketch: Sketch, step: Callable[[Worlds], Worlds]) -> Sketch:
        arms = [sketch.arm(side) for side in BOTH]
        rolls = [0 if self._last_blown else self.wounder.blasts.rolls(arm) / len(arm) for arm in arms]
        rolling = _BLASTING * seconds_for(sketch.size * sum(rolls) * ROLL_WORK)
        self._expect(self.forecast[-1] + self._slow * (rolling + any(rolls) * _EACH_HALF * sum(map(len, arms))))
        self._prober.blasted |= self.wounder.near and any(rolls)
        if self._last_struck:  # Little depends on how these fall, and rolling them is slow.
            self._last_blown = True
            return sketch
        after = joined(*(step(arm) if due else arm for arm, due in zip(arms, rolls, strict=True)))
        return Sketch.of(dict.fromkeys(sketch.frames, 1.0), [halves_of(after, side) for side in BOTH])

    def finish(self) -> None:
        ending = self.run()
        self.forecast.append(0)
        ends = [self._sketch(worlds) for worlds in (ending.fought, ending.stopped) if worlds]
        self._expect(self._slow * sum(map(self._aftermath, ends)))

    def _aftermath(self, end: Sketch) -> float:
        outlines = prod(len({self.table.outline(world, side) for world in end.arm(side)}) for side in BOTH)
        scenes = min(end.size, outlines * min(2, len(end.frames)))
        each = sum(_EACH_SCENE[bool(self.table.having(self.main, side, *_AFTERWARDS))] for side in BOTH)
        return _AFTERMATH * end.size + _EACH_HALF * sum(map(len, end.halves)) + each * scenes


def rehearse(course: Course) -> list[float]:
    """The seconds of each of its steps, and of the aftermath. Raises TooCostly if they are plainly too many."""
    rehearsal, meter = _Rehearsal(course), course.table.meter
    answers = course.melee or course.table.having(course.main, 1, "shoots-on-death") or course.wounder.blasts.stands
    meter.forecasting = bool(course.answerable and answers)  # Otherwise little can follow the first attacks.
    spent, meter.outlook.hurried_part, meter.outlook.leeway = meter.spent, _HURRIED, _LEEWAY
    try:
        meter.expect(0, 0)
        rehearsal.finish()
    finally:
        meter.forecasting, meter.spent = False, spent  # Its time counts, but its steps are taken again.
    course.table.clear_account()
    return rehearsal.forecast
