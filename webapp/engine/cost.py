"""What the engine refuses to compute. Work is counted in array elements touched, about 1 ns each."""

from collections.abc import Callable, Collection, Iterator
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
HURRY_SHARE = 0.5
"""Past this part, the attackers of a focus fire no longer look for better weapons or a better order of them."""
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
        self.hurried = False
        """Whether any activation has had its search cut short for want of time."""
        self._began = thread_time()
        self._bounded = self._refused = self._may_hurry = False
        self._next_look = self._reserved = 0.0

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
        early = self._reserved and thread_time() - self._began <= AT_ONCE_SECONDS
        if not self.affords(work, seconds + (self._reserved if early else 0)):
            raise OverBudget

    @contextmanager
    def reserving(self, share: float) -> Iterator[None]:
        """For a step that leads to others whose cost it decides. While a refusal can still come at once, the step
        must be foreseen to leave them that share of the time."""
        self._reserved = share * REQUEST_SECONDS
        try:
            yield
        finally:
            self._reserved = 0

    def pace(self, sure: float) -> Callable[[int, float], None]:
        """Gives a function to call now and then among many like items, with the numbers that are done and left."""
        looks: list[tuple[int, float]] = []

        def look(done: int, left: float) -> None:
            looks.append((done, now := thread_time()))
            # The first items fill caches for the rest, so only the later half is timed.
            then, since = looks[-1 - len(looks) // 2]
            items, taken = done - then, now - since
            # Few items will do if they are slow.
            if taken > _SAMPLE_SECONDS and items >= (_SAMPLE_ITEMS if taken < 2 * _SAMPLE_SECONDS else 2):
                self.foresee(0, sure * taken / items * left)

        return look

    def paced(self, items: Collection[T], sure: float) -> Iterator[T]:
        """The items, until their pace shows that the rest would take too long.

        `sure` is the least that the rest will cost, as a part of what that pace would make it.
        """
        look, stride = self.pace(sure), 1 + len(items) // 200
        for done, item in enumerate(items):
            if self._bounded and len(items) > _SAMPLE_ITEMS and (done < 2 * _SAMPLE_ITEMS or not done % stride):
                look(done, len(items) - done)
            yield item

    @property
    def _used(self) -> float:
        """The part of the request's limits that has gone."""
        return max(self.spent / REQUEST_WORK, (thread_time() - self._began) / REQUEST_SECONDS) if self._bounded else 0

    @property
    def tired(self) -> bool:
        return self._used > SEARCH_SHARE

    def hurries(self) -> bool:
        """Whether an activation must make do with the weapons and the order that it has found so far."""
        must = self._may_hurry and self._used > HURRY_SHARE
        self.hurried |= must
        return must

    @contextmanager
    def hurrying(self) -> Iterator[None]:
        """For activations that the answer needs, and which say so when their search was cut short."""
        self._may_hurry = True
        try:
            yield
        finally:
            self._may_hurry = False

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
