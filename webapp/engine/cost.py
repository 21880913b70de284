"""What the engine refuses to compute. Work is counted in array elements touched, about 1 ns each."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from math import inf
from time import thread_time
from typing import TypeVar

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
AT_ONCE_SECONDS = 0.5
GRACE_SECONDS = 0.25
"""A request that was not refused at once may run this much over, rather than be refused when it is nearly done."""
SEARCH_SHARE = 0.7
"""Searches stop at this part of both, which leaves the rest for what the answer cannot do without."""
_SECONDS_EACH = 0.6e-9
_BETWEEN_LOOKS = 2_000_000  # Reading the clock is a system call.
_SAMPLE_SECONDS, _SAMPLE_ITEMS = 0.06, 4  # Before a pace is believed.

CALL = 3_000
"""The work that one call into numpy is worth."""
LOOP = 500
"""The work that one turn of a Python loop is worth."""

T = TypeVar("T")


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

    def affords(self, work: float, seconds: float = 0) -> bool:
        """Whether that much more is within the request's limits."""
        if not self._bounded:
            return True
        gone, ahead = thread_time() - self._began, seconds + work * _SECONDS_EACH
        # Work may take longer than its price, so it gets none of the grace that it would use up.
        grace = max(0, GRACE_SECONDS - ahead / 4) if gone > AT_ONCE_SECONDS else 0
        return self.spent + work <= REQUEST_WORK and gone + ahead <= REQUEST_SECONDS + grace

    def foresee(self, work: float, seconds: float = 0) -> None:
        """Refuses now what would be refused on the way. Give no more than the work is likely to take."""
        # Once it is too late to refuse at once, a wrong guess costs the player more than waiting does.
        trust = 0.5 if self._bounded and thread_time() - self._began > AT_ONCE_SECONDS else 1
        if not self.affords(trust * work, trust * seconds):
            raise OverBudget

    def paced(self, items: Collection[T], sure: float) -> Iterator[T]:
        """The items, until their pace shows that the rest would take too long.

        `sure` is the least that the rest will cost, as a part of what that pace would make it.
        """
        times: list[float] = []
        stride = 1 + len(items) // 200
        for done, item in enumerate(items):
            if self._bounded and len(items) > _SAMPLE_ITEMS and not done % stride:
                times.append(thread_time())
                # The first items fill caches for the rest, so only the later half is timed.
                half = len(times) // 2
                if half >= _SAMPLE_ITEMS and (taken := times[-1] - times[-1 - half]) > _SAMPLE_SECONDS:
                    self.foresee(0, sure * taken / (half * stride) * (len(items) - done))
            yield item

    @property
    def tired(self) -> bool:
        if not self._bounded:
            return False
        return max(self.spent / REQUEST_WORK, (thread_time() - self._began) / REQUEST_SECONDS) > SEARCH_SHARE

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
            if self._refused or not self.affords(work):
                self._refused = True
                raise OverBudget
        self.spent += work
