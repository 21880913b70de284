"""What the engine refuses to compute. Every limit is a count, so an answer depends on the request and the data alone.

Work is counted in steps, each about one array element touched. docs/safety.md lists the limits.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

MAX_STATES = 6_000
MAX_CELLS = 3_500_000
"""The numbers in one array."""
MAX_ONCE_ONLY = 6
MAX_OUTCOMES = 5_000
MAX_WORK = 2_000_000_000
"""For the attacks of one activation."""
MAX_PREPARING = 600_000_000
"""For applying the rules of one activation."""
CHOICE_WORK = 800_000_000
"""What the search for an activation's best weapons and profiles may spend beyond its first answer."""
ORDER_WORK = 12_000_000
"""What the search for the best order of one set of weapons may spend."""
REQUEST_WORK = 20_000_000_000
ON_DEATH_WORK = 150_000_000_000
"""In place of `REQUEST_WORK`, for an exchange in which the slain strike back. Real squads can need most of it."""
OPTIONAL_WORK = 8_000_000_000
"""Previews and searches stop once a request has spent this, which leaves the rest for the answer itself."""

CALL = 3_000
"""The work that one call into numpy is worth."""
LOOP = 500
"""The work that one turn of a Python loop is worth."""


class TooCostly(ValueError):
    def __init__(self, reason: str) -> None:
        super().__init__(
            f"This matchup is too large to solve exactly: {reason}. "
            "Use fewer dice, fewer different weapons or fewer once-per-activation rules."
        )


class OverBudget(TooCostly):
    def __init__(self) -> None:
        super().__init__("its attacks and rules can play out in too many ways")


class Meter:
    """Counts the work of one request, and raises TooCostly before work that would pass a limit."""

    def __init__(self) -> None:
        self.spent, self.limit = 0.0, REQUEST_WORK
        self.preparing_left = inf
        """What the present activation may still spend on preparing."""
        self._refused = False

    def stop_after(self, work: float) -> float:
        """The value of `spent` at which a search that may use `work` must stop."""
        return min(self.spent + work, OPTIONAL_WORK)

    @contextmanager
    def activation(self) -> Iterator[None]:
        """Wraps one activation."""
        self._refused, self.preparing_left = False, MAX_PREPARING
        try:
            self.charge(1000 * LOOP)
            yield
        finally:
            self._refused, self.preparing_left = False, inf

    def charge_preparing(self, work: float) -> None:
        """For applying rules and building transitions, which come before an activation's attacks can be priced."""
        self.preparing_left -= work
        if self.preparing_left < 0:
            raise TooCostly("it has too many different rules, weapons and models")
        self.charge(work)

    def charge(self, work: float) -> None:
        """A refusal holds to the end of the activation. Otherwise a search that catches it would give
        other odds than the same matchup has in a request of its own."""
        self._refused |= self.spent + work > self.limit
        if self._refused:
            raise OverBudget
        self.spent += work
