"""How far an attack can be, from the distance, the range switches, engagement and the weapon's range."""

from functools import lru_cache
from math import inf
from typing import NamedTuple

from webapp.rules.notation.effects import Fact
from webapp.rules.notation.states import DISTANCES
from webapp.rules.resolve.force import Setting

OVERWATCH_RANGE = 24
"""15.09."""


class Span(NamedTuple):
    """The target is known to be from `nearest` to `farthest` inches away. They are equal when a distance is given."""

    nearest: float = 0
    farthest: float = inf

    def within(self, inches: float) -> bool:
        return self.farthest <= inches

    def beyond(self, inches: float) -> bool:
        return self.nearest > inches

    def holds(self, name: str) -> bool:
        """For a name such as `within-12`."""
        side, _, inches = name.partition("-")
        return self.within(int(inches)) if side == "within" else self.beyond(int(inches))

    def denies(self, name: str) -> bool:
        """Whether it is known to be false. With no distance given, `within-12` may neither hold nor be denied."""
        side, _, inches = name.partition("-")
        return self.beyond(int(inches)) if side == "within" else self.within(int(inches))


def asks_distance(fact: Fact) -> bool:
    """Whether it is `within` or `beyond` some inches."""
    return fact.name == "circumstance" and fact.names[0].startswith(("within", "beyond"))


@lru_cache(maxsize=1024)
def span_of(setting: Setting, engaged: bool, overwatch: bool = False, weapon_range: int = 0) -> Span:
    """`engaged` is the attacker's state. Without a `weapon_range`, this is what is known of the units as a whole.

    With no distance given every weapon fires, so each attack is at least as close as its own range.
    """
    if setting.distance is not None:
        return Span(setting.distance, setting.distance)
    said = setting.circumstances
    limits: list[float] = [inches for inches in DISTANCES if f"within-{inches}" in said]
    if setting.melee or (engaged and "engaged-elsewhere" not in said):
        limits.append(setting.edition.engagement_range)
    if overwatch:
        limits.append(OVERWATCH_RANGE)
    if weapon_range:
        limits.append(weapon_range / 2 if "half-range" in said else weapon_range)
    nearest = max((inches + 0.01 for inches in DISTANCES if f"beyond-{inches}" in said), default=0)
    return Span(nearest, min(limits, default=inf))
