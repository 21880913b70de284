"""What is left of a request, in seconds on this machine."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

_SAMPLE_SECONDS = 0.1  # Until so much has been timed, the usual pace has a say. One slow batch would mislead.
_AFTER_PRICING = 4  # The time that an activation is taken to need, over that of pricing it.
_PACED_LEEWAY = 1.25  # A step's own pace is surer than a forecast, but the machine may yet slow.
_DRILL_SECONDS = 0.00034  # On the machine of docs/performance.md.


def slowness(clock: Callable[[], float]) -> float:
    """How much longer Python takes here and now than where the forecasts' constants were fitted. At least 1."""
    times = []
    for _ in range(3):
        began, chances = clock(), dict[object, float]()
        for number in range(1000):
            key = (number & 15, number >> 6), ()
            chances[key] = chances.get(key, 0) + 0.5
        times.append(clock() - began)
    return max(1, sorted(times)[1] / _DRILL_SECONDS)


@dataclass
class Outlook:
    usual_pace: float
    """Seconds for each step of work."""
    forecast: bool = False
    """Whether the next three have been given."""
    step_ends: float = 0
    later_seconds: float = 0
    later_work: float = 0
    paced: bool = False
    """Whether `step_ends` comes from the pace of the step itself."""
    pricing_since: float = inf
    """When pricing went on after the last rough forecast, if it is under way."""
    hurried_part: float = 1
    """The part of that time which the steps would take without their searches."""
    leeway: float = 1
    """What the verdict multiplies that time by, for its errors and for a machine that slows."""
    landing: float = 0
    """The work left in the sequence of attacks that is landing."""
    owed: float = 0
    """That of the activation's other branches."""
    _timed_work: float = 0
    _timed_seconds: float = 0

    def timed(self, work: float, seconds: float) -> None:
        self._timed_work += work
        self._timed_seconds += seconds
        self.landing = max(0, self.landing - work)

    def close(self) -> None:
        """All that was foreseen is done."""
        self.forecast, self.step_ends, self.later_seconds, self.later_work = False, 0, 0, 0
        self.paced, self.pricing_since = False, inf

    @property
    def pace(self) -> float:
        trust = min(1, self._timed_seconds / _SAMPLE_SECONDS)
        return trust * self._timed_seconds / max(1, self._timed_work) + (1 - trust) * self.usual_pace

    @property
    def activation(self) -> float:
        return (self.landing + self.owed) * self.pace

    @property
    def later(self) -> float:
        return self.later_seconds + self.later_work * self.pace

    def left(self, gone: float) -> float:
        unpriced = _AFTER_PRICING * max(0, gone - self.pricing_since)
        step = (self.step_ends - gone) * (_PACED_LEEWAY if self.paced else self.leeway)
        return max(step, self.activation) + self.leeway * self.later + unpriced
