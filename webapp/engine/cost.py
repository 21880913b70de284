"""What the engine refuses to compute. Work is counted in array elements touched, about 1 ns each."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from time import thread_time

MAX_STATES = 6_000
MAX_CELLS = 3_500_000
MAX_SPARES = 6
MAX_OUTCOMES = 5_000
MAX_WORK = 2_000_000_000
"""For one activation, shared evenly by the ways that its gates can fall."""
MAX_PREPARING = 400_000_000
SEARCH_WORK = 12_000_000
"""What a search for the best choices may spend beyond its first answer."""

REQUEST_WORK = 3_000_000_000
REQUEST_SECONDS = 1.5
"""For all the activations of a request that makes many. The clock catches what the count prices too low."""
SEARCH_SHARE = 0.7
"""Searches stop at this part of both, which leaves the rest for what the answer cannot do without."""
_SECONDS_EACH = 0.6e-9
_BETWEEN_LOOKS = 2_000_000  # Reading the clock is a system call.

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
        super().__init__(f"the request needs over its limit of {REQUEST_WORK:,} steps or {REQUEST_SECONDS} s in all")


class Meter:
    """Counts a request's work, and limits the preparing that has to be done before the heavy work can be priced."""

    def __init__(self) -> None:
        self.left = inf
        """Of preparing, for this activation."""
        self.spent = 0.0
        self._began = thread_time()
        self._bounded = self._refused = False
        self._next_look = 0.0

    def bound(self, earlier: "Meter | None" = None) -> None:
        """Holds what follows, with all that went before here and on `earlier`, to the limits of one request."""
        self._bounded = True
        if earlier and earlier is not self:
            self.spent, self._began = self.spent + earlier.spent, min(self._began, earlier._began)

    def _used(self, more: float = 0) -> float:
        """The part of the request's limits that is gone once that work is done."""
        if not self._bounded:
            return 0
        seconds = thread_time() - self._began + more * _SECONDS_EACH
        return max((self.spent + more) / REQUEST_WORK, seconds / REQUEST_SECONDS)

    @property
    def tired(self) -> bool:
        return self._used() > SEARCH_SHARE

    @contextmanager
    def running(self) -> Iterator[None]:
        self._refused, self._next_look = False, 0
        self.charge(0)
        self.left = MAX_PREPARING
        try:
            yield
        finally:
            self.left = inf

    def spend(self, work: float) -> None:
        """For preparing."""
        self.left -= work
        if self.left < 0:
            raise TooCostly(f"its rules, weapons and models take over the limit of {MAX_PREPARING:,} steps to combine")
        self.charge(work)

    def charge(self, work: float) -> None:
        """For any work that is about to be done. A refusal holds for the rest of the activation, so that a search
        which swallows it cannot give other odds than the same matchup has alone."""
        if self._refused or (self._bounded and self.spent + work >= self._next_look):
            self._next_look = self.spent + work + _BETWEEN_LOOKS
            if self._refused or self._used(work) > 1:
                self._refused = True
                raise OverBudget
        self.spent += work
