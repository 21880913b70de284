"""What is left of a request, in seconds on this machine."""

from dataclasses import dataclass

_SAMPLE_SECONDS = 0.1  # Until so much has been timed, the usual pace has a say. One slow batch would mislead.


@dataclass
class Outlook:
    usual_pace: float
    """Seconds for each step of work."""
    forecast: bool = False
    """Whether the next three have been given."""
    step_ends: float = 0
    later_seconds: float = 0
    later_work: float = 0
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
        return max(self.step_ends - gone, self.activation) + self.later
