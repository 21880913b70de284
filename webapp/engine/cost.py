"""What the engine refuses to compute. Work is counted in array elements touched, about 1 ns each."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

MAX_STATES = 6_000
MAX_CELLS = 3_000_000
MAX_SPARES = 6
MAX_OUTCOMES = 5_000
MAX_WORK = 2_500_000_000
"""For one activation, shared evenly by the ways that its gates can fall."""
MAX_PREPARING = 400_000_000
SEARCH_WORK = 12_000_000
"""What a search for the best choices may spend beyond its first answer."""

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


class Meter:
    """Counts the preparing that has to be done before the heavy work can even be priced."""

    def __init__(self) -> None:
        self.left = inf

    @contextmanager
    def running(self) -> Iterator[None]:
        self.left = MAX_PREPARING
        try:
            yield
        finally:
            self.left = inf

    def spend(self, work: float) -> None:
        self.left -= work
        if self.left < 0:
            raise TooCostly("its rules, weapons and models combine in too many ways")
