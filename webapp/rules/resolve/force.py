"""What an attack is resolved from: each side's unit, rules and states, and the settings that they share."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from webapp.engine.edition import Edition
from webapp.rules.notation.effects import Effect
from webapp.rules.units.unit import Unit


class ActiveRule(NamedTuple):
    """A rule, an option or a manual modifier that is on. A set of model groups is one bit for each, or -1 for all."""

    label: str
    effects: tuple[Effect, ...]
    names: tuple[str, ...] = ()
    """The names by which another rule's `with` condition can refer to it."""
    source: int = -1
    """The model groups that "this model" means. The rule ends when they are all dead (19.04)."""
    datasheet: int = -1
    """The model groups of the datasheet that it belongs to."""
    own: bool = True
    """False when it comes from another unit, as an aura does."""
    copies: tuple[int, ...] = ()
    """The model groups that carry a second copy of the wargear, a third, and so on."""
    psychic: bool = False
    exchange: tuple[Effect, ...] = ()


@dataclass(frozen=True, eq=False)
class Force:
    """One side: a unit, the rules that are on, and its states, such as having charged."""

    unit: Unit
    actives: tuple[ActiveRule, ...] = ()
    states: frozenset[str] = frozenset()
    weapon_order: tuple[str, ...] = ()
    """The ids of the weapons that go first when it attacks."""
    allocation: tuple[str, ...] = ()
    """The models that take wounds first when it defends, as far as the rules allow."""
    left_out: tuple[str, ...] = ()
    """The ids of the weapons that do not attack."""


@dataclass(frozen=True)
class Setting:
    """What both sides share: the edition, the phase, the circumstances, and the players' choices."""

    edition: Edition
    melee: bool
    circumstances: frozenset[str] = frozenset()
    best_order: bool = True
    lethal_hits: Literal["best", "always", "never"] = "best"
    rerolls: Literal["failures", "non-critical", "best"] = "failures"
    precision: bool = True
    reduce_devastating: bool = False
    fixed_toughness: bool = False
    """Toughness and keywords stay as they were when the activation began."""
    zero_damage_is_final: bool = False
    distance: float | None = None
    """Inches to the target, when shooting."""
