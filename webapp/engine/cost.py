"""What the engine refuses to compute. Work is counted in array elements touched, about 1 ns each."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from math import inf
from time import thread_time
from typing import TypeVar

from webapp.engine.outlook import Outlook, slowness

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
VERDICT_SECONDS = 0.38
"""When a request with a forecast is refused or let through. It leaves room for the work that is not metered."""
FORECAST_SECONDS = 1.5
"""The longest forecast that is let through."""
OWN_SECONDS = 1.9
"""The same for a matchup's own odds."""
HURRY_SECONDS = 1.45
"""An activation's search stops if the request would end later than this even without its other searches."""
TIMED_WORK = 5_000_000
"""Less heavy work than this is not worth timing."""
GRACE_SECONDS = 0.35
"""A request that was not refused at once may run this much over, rather than be refused when it is nearly done."""
SEARCH_SHARE = 0.7
"""Searches stop at this part of both, which leaves the rest for what the answer cannot do without."""
HURRY_SHARE = 0.5
"""Past this part, the attackers of a focus fire no longer look for better weapons or a better order of them."""
_SURE, _SURE_WORK = 0.5, 0.75  # The least that steps take, and heavy work, as a part of their forecast.
_DOUBTED = 0.6  # Early timings are of cold caches, and the verdict will know better.
_SECONDS_EACH, _QUICK_SECONDS_EACH = 0.6e-9, 0.4e-9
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


def seconds_for(work: float) -> float:
    return work * _SECONDS_EACH


class Meter:
    """Counts a request's work, and limits the preparing that has to be done before the heavy work can be priced.

    A request that is bound, and any activation with much heavy work, is also timed. docs/safety.md has the policy.
    """

    def __init__(self) -> None:
        self.left = inf
        """Of preparing, for this activation."""
        self.spent = 0.0
        self.hurried = False
        """Whether any activation has had its search cut short for want of time."""
        self.outlook = Outlook(_SECONDS_EACH)
        self.forecasting = False
        """While a forecast is being made. A request whose forecast takes until the verdict is too dear."""
        self._began = self._activated = thread_time()
        self._bounded = self._refused = self._may_hurry = self._by_share = self._let_through = False
        self._next_look, self._reserved, self._grace = 0.0, 0.0, GRACE_SECONDS

    def bound(self, earlier: "Meter | None" = None) -> None:
        """Holds what follows, with all that went before here and on `earlier`, to the limits of one request."""
        self._let_through &= self._bounded
        self._bounded = True
        if earlier and earlier is not self:
            self.spent, self._began = self.spent + earlier.spent, min(self._began, earlier._began)

    @property
    def gone(self) -> float:
        """The seconds of the request so far, or of this activation if the meter is not bound."""
        return thread_time() - (self._began if self._bounded else self._activated)

    @cached_property
    def slowness(self) -> float:
        """What a forecast's fixed seconds must be multiplied by on this machine."""
        return slowness(thread_time)

    def _in_time(self, ahead: float) -> bool:
        # Work may take longer than foreseen, so it gets none of the grace that it would use up.
        grace = max(0, self._grace - ahead / 4) if (gone := self.gone) > AT_ONCE_SECONDS else 0
        return gone + ahead <= REQUEST_SECONDS + grace

    def affords(self, work: float, seconds: float = 0) -> bool:
        """Whether that much more is within the request's limits. What the verdict let through answers to the clock."""
        counted = self.spent + work <= REQUEST_WORK or (self._let_through and self.outlook.forecast)
        return not self._bounded or (counted and self._in_time(seconds + seconds_for(work)))

    def foresee(self, work: float, seconds: float = 0) -> None:
        """Refuses now what would be refused on the way. Give no more than the work is likely to take.

        What the verdict let through is never given up on a guess: by hurrying, it may yet be done in time.
        """
        if self._let_through:
            work, seconds = (0, 0) if self.outlook.forecast else (work * _SURE, seconds * _SURE)
        elif (outlook := self.outlook).forecast:
            seconds = _DOUBTED * (seconds + _SURE * outlook.later_seconds)
            seconds += _SURE_WORK * outlook.later_work * outlook.pace
        early = self._reserved and self.gone <= AT_ONCE_SECONDS
        if not self.affords(work, seconds + (self._reserved if early else 0)) or self._fails_verdict(0):
            raise OverBudget

    def expect(self, seconds: float, later: float, later_work: float = 0) -> None:
        """Gives the forecast for the step that begins, and for all after it.

        What is plainly too dear is refused now. Anything else has until `VERDICT_SECONDS` for a better forecast.
        """
        outlook = self.outlook
        outlook.forecast, outlook.paced, outlook.step_ends = True, False, self.gone + seconds
        outlook.later_seconds, outlook.later_work, outlook.pricing_since = later, later_work, inf
        self.foresee(0, seconds * _SURE)

    def suppose(self, seconds: float) -> None:
        """Gives a rough forecast of all that is left, which counts only if the verdict comes before a better one.

        It grows with the time that is then spent on pricing, since what is slow to price is slower to solve.
        """
        outlook = self.outlook
        outlook.forecast, outlook.later_seconds, outlook.pricing_since = True, seconds, self.gone
        outlook.usual_pace = max(_SECONDS_EACH, _QUICK_SECONDS_EACH * self.slowness)

    def answered(self) -> None:
        """All that was foreseen is done. Only searches follow, and they get no grace."""
        self.outlook.close()
        self._grace = 0

    def _fails_verdict(self, next_seconds: float) -> bool:
        """The one look at the whole forecast, just before it is too late to refuse at once."""
        if self._let_through or not self.outlook.forecast:
            return False
        if (gone := self.gone) + next_seconds < VERDICT_SECONDS:
            return False
        self._let_through = not self.forecasting and gone + self.outlook.left(gone) <= FORECAST_SECONDS
        return not self._let_through

    @contextmanager
    def reserving(self, share: float) -> Iterator[None]:
        """For a step that leads to others whose cost it decides. While a refusal can still come at once, the step
        must be foreseen to leave them that share of the time."""
        self._reserved = share * REQUEST_SECONDS
        try:
            yield
        finally:
            self._reserved = 0

    def pace(self, sure: float, whole_step: bool = False) -> Callable[[int, float], None]:
        """Gives a function to call now and then among many like items, with the numbers that are done and left."""
        looks: list[tuple[int, float]] = []

        def look(done: int, left: float) -> None:
            looks.append((done, now := self.gone))
            # The first items fill caches for the rest, so only the later half is timed.
            then, since = looks[-1 - len(looks) // 2]
            items, taken = done - then, now - since
            # Few items will do if they are slow.
            if taken > _SAMPLE_SECONDS and items >= (_SAMPLE_ITEMS if taken < 2 * _SAMPLE_SECONDS else 2):
                outlook, ahead = self.outlook, taken / items * left
                outlook.step_ends = now + ahead if whole_step else max(outlook.step_ends, now + sure * ahead)
                outlook.paced |= whole_step
                self.foresee(0, sure * ahead)

        return look

    def paced(self, items: Collection[T], sure: float, whole_step: bool = False) -> Iterator[T]:
        """The items, until their pace shows that the rest would take too long.

        `sure` is the least that the rest will cost, as a part of what that pace would make it. With `whole_step`,
        the pace replaces the forecast for the present step.
        """
        look, stride = self.pace(sure, whole_step), 1 + len(items) // 200
        for done, item in enumerate(items):
            if self._bounded and len(items) > _SAMPLE_ITEMS and (done < 2 * _SAMPLE_ITEMS or not done % stride):
                look(done, len(items) - done)
            yield item

    def _too_slow(self, next_seconds: float) -> bool:
        ahead = self.outlook.activation
        if self._bounded:
            return self._fails_verdict(next_seconds) or not self._in_time(_SURE * ahead)
        # The matchup's own odds get all the time there is, and in doubt they go on.
        gone = self.gone
        sure = 1 if not self._let_through and gone <= AT_ONCE_SECONDS else _SURE
        judged = gone + next_seconds >= VERDICT_SECONDS
        self._let_through |= judged
        return judged and gone + sure * ahead > OWN_SECONDS

    def landing(self, batches: Sequence[T], prices: Sequence[float]) -> Iterator[T]:
        """The batches of heavy work that has been charged. Their pace tells how long the activation will take."""
        outlook = self.outlook
        outlook.landing = sum(prices)
        for batch, price in zip(batches, prices, strict=True):
            if self.left < inf and self._too_slow(price * outlook.pace):
                self._refused = True
                raise OverBudget
            began = thread_time()
            yield batch
            outlook.timed(price, thread_time() - began)

    @property
    def _used(self) -> float:
        """The part of the request's limits that has gone."""
        return max(self.spent / REQUEST_WORK, self.gone / REQUEST_SECONDS) if self._bounded else 0

    @property
    def tired(self) -> bool:
        return self._used > SEARCH_SHARE

    def hurries(self, work: float = 0) -> bool:
        """Whether an activation must make do with the weapons and the order that it has found so far.

        `work` is that of trying one more.
        """
        if not self._may_hurry and (self._bounded or self.left == inf or work < TIMED_WORK):
            return False
        gone, outlook = self.gone, self.outlook
        trying = gone + work * outlook.pace
        plain, part = outlook.owed * outlook.pace, outlook.hurried_part
        ends = trying + max(plain, part * (outlook.step_ends - gone)) + part * outlook.later
        must = (trying > AT_ONCE_SECONDS and ends > HURRY_SECONDS) or (self._by_share and self._used > HURRY_SHARE)
        self.hurried |= must
        return must or (self.hurried and self._may_hurry)

    @contextmanager
    def hurrying(self, by_share: bool = True) -> Iterator[None]:
        """For activations that the answer needs, and which say so when their search was cut short.

        They hurry when the forecast leaves no time, or with `by_share` once `HURRY_SHARE` has gone.
        """
        self._may_hurry, self._by_share = True, by_share
        try:
            yield
        finally:
            self._may_hurry = self._by_share = False

    @contextmanager
    def running(self) -> Iterator[None]:
        self._refused, self._next_look, self._activated = False, 0, thread_time()
        self._let_through &= self._bounded
        self.charge(0)
        self.left = MAX_PREPARING
        try:
            yield
        finally:
            self.left = inf
            self.outlook.landing = self.outlook.owed = 0

    @property
    def lenient(self) -> bool:
        """An activation that the answer needs is held to the request's limits alone, as the forecast was."""
        return self._may_hurry and self._bounded

    def spend(self, work: float) -> None:
        """For preparing."""
        self.left -= work
        if self.left < 0 and not self.lenient:
            raise TooCostly(f"its rules, weapons and models take over the limit of {MAX_PREPARING:,} steps to combine")
        self.charge(work)

    def charge(self, work: float) -> None:
        """For any work that is about to be done. A refusal holds for the rest of the activation, so that a search
        which swallows it cannot give other odds than the same matchup has alone."""
        if self._refused or (self._bounded and self.spent + work >= self._next_look):
            self._next_look = self.spent + work + _BETWEEN_LOOKS
            # An activation's heavy work is looked at batch by batch.
            unwatched = 0 if self.left < inf else seconds_for(work)
            if self._refused or not self.affords(work) or self._fails_verdict(unwatched):
                self._refused = True
                raise OverBudget
        self.spent += work
