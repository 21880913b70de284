"""What the engine refuses to compute. Work is counted in array elements touched, about 1 ns each."""

MAX_STATES = 6_000
MAX_CELLS = 3_000_000
MAX_SPARES = 6
MAX_OUTCOMES = 5_000
MAX_WORK = 1_000_000_000
SEARCH_WORK = 12_000_000
"""What a search for the best choices may spend beyond its first answer."""

CALL = 3_000
"""The work that one call into numpy is worth."""


class TooCostly(ValueError):
    def __init__(self, reason: str) -> None:
        super().__init__(
            f"This matchup is too large to solve exactly: {reason}. "
            "Use fewer dice, fewer different weapons or fewer once-per-activation rules."
        )
