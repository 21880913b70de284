"""Runs through an exchange on sketches of its worlds, to foresee what each step will cost before any is taken."""

from collections.abc import Callable

from webapp.engine.cost import seconds_for
from webapp.matchup.advice.exchange_blasts import ROLL_WORK
from webapp.matchup.advice.exchange_course import Course
from webapp.matchup.advice.exchange_probes import Prober
from webapp.matchup.advice.exchange_sketch import Sketch, halves_of
from webapp.matchup.advice.exchange_stages import Stage
from webapp.matchup.advice.exchange_worlds import BOTH, Worlds, check_worlds, joined

# Seconds for each world, fitted as in exchange_probes.py.
_ENTERING, _LEAVING, _AFTERMATH = 12e-6, 5e-6, 25e-6
_EACH_HALF = 400e-6  # In the aftermath, for each way that one unit can stand.
_BLASTING = 2.2  # The time of explosions over their price.


class _Rehearsal(Course):
    """It shares the table of the real course, so that most of its work is not done again."""

    def __init__(self, course: Course) -> None:
        vars(self).update(vars(course))
        self.striker = self._prober = Prober(self.table, course.striker.activator, self._expect)
        self.struck_first, self.forecast = [0.0, 0.0], []
        self._last_struck = self._last_blown = False

    def _expect(self, seconds: float) -> None:
        self.forecast[-1] = seconds
        self.table.meter.expect(0, sum(self.forecast))

    def _left(self, sketch: Sketch) -> Worlds:
        check_worlds(sketch.size / 2)
        self._expect(self.forecast[-1] + _LEAVING * sketch.size)
        return sketch.worlds()

    def _strike(self, cause: str, stage: Stage, worlds: Worlds, side: int, answer: str) -> Worlds:
        self.forecast.append(0)
        if not worlds:
            return worlds
        after = self.striker.strike(stage, worlds, side, answer)
        answered = self.melee or any(any(world.risen[1]) for world in after)
        self._last_struck, self._last_blown = not stage.approach and not (answer and answered), False
        return self._left(Sketch.of(after))

    def _step(self, cause: str, worlds: Worlds, step: Callable[[Worlds], Worlds]) -> Worlds:
        self.forecast.append(0)
        if not worlds or step(one := {next(iter(worlds)): 1.0}) is one:
            return worlds
        sketch = Sketch.of(worlds)
        self._expect(_ENTERING * sketch.size)
        if cause == "deadly-demise":
            return self._left(self._exploded(sketch, step))
        frames = step(dict.fromkeys(sketch.frames, 1.0))
        halves = [
            halves_of(joined(frames, step(sketch.arm(side))), side) if [*halves_of(frames, side)] != [*was][:1] else was
            for side, was in enumerate(sketch.halves)
        ]
        return self._left(Sketch.of(frames, halves))

    def _exploded(self, sketch: Sketch, step: Callable[[Worlds], Worlds]) -> Sketch:
        arms = [sketch.arm(side) for side in BOTH]
        rolls = [0 if self._last_blown else self.wounder.blasts.rolls(arm) / len(arm) for arm in arms]
        self._expect(self.forecast[-1] + _BLASTING * seconds_for(sketch.size * sum(rolls) * ROLL_WORK))
        self._prober.blasted |= self.wounder.near and any(rolls)
        if self._last_struck:  # Little depends on how these fall, and rolling them is slow.
            self._last_blown = True
            return sketch
        after = joined(*(step(arm) if due else arm for arm, due in zip(arms, rolls, strict=True)))
        return Sketch.of(dict.fromkeys(sketch.frames, 1.0), [halves_of(after, side) for side in BOTH])

    def finish(self) -> None:
        ending = self.run()
        self.forecast.append(0)
        ends = [Sketch.of(worlds) for worlds in (ending.fought, ending.stopped) if worlds]
        self._expect(sum(_AFTERMATH * end.size + _EACH_HALF * sum(map(len, end.halves)) for end in ends))


def rehearse(course: Course) -> list[float]:
    """The seconds of each of its steps, and of the aftermath. Raises TooCostly if they are plainly too many."""
    rehearsal, meter = _Rehearsal(course), course.table.meter
    answers = course.melee or course.table.having(course.main, 1, "shoots-on-death") or course.wounder.blasts.stands
    meter.forecasting = bool(course.answerable and answers)  # Otherwise little can follow the first attacks.
    spent = meter.spent
    try:
        meter.expect(0, 0)
        rehearsal.finish()
    finally:
        meter.forecasting, meter.spent = False, spent  # Its time counts, but its steps are taken again.
    course.table.clear_account()
    return rehearsal.forecast
