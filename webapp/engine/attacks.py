"""Fully resolved attacks: what each die needs, and what follows from it."""

from enum import IntEnum, auto
from typing import NamedTuple

from webapp.engine.dice import NOTHING, Dice, Odds, certain

NEVER = 7
"""A roll that no D6 makes."""


class Use(IntEnum):
    """What a once-per-activation effect does to a roll or to damage."""

    REROLL = auto()
    REROLL_DIE = auto()
    PRESET = auto()
    SET_FAILED = auto()
    BLANK_FAILED = auto()
    BLANK_ALLOCATED = auto()
    MARK = auto()
    """Changes nothing, and records that the roll succeeded."""


class OncePerActivation(NamedTuple):
    """An effect usable once per activation, such as a single re-roll. It is used at the first chance. Equal keys are
    the same effect.
    """

    key: str
    use: Use
    value: int = 0


class Roll(NamedTuple):
    """A D6 that succeeds from a natural `needs`. With `needs` 0 no die is rolled (01.05.01)."""

    needs: int
    critical: int = NEVER
    rerolled: frozenset[int] = frozenset()
    once_only: tuple[OncePerActivation, ...] = ()


AUTOMATIC = Roll(0)


class RolledDice(NamedTuple):
    """Hit rolls, or with `wounds` wound rolls, that are on the table and have succeeded."""

    wounds: bool
    plain: int
    critical: int = 0
    again: int = 0
    """Failed dice that are being re-rolled."""

    @property
    def total(self) -> int:
        return self.plain + self.critical + self.again


class Amount(NamedTuple):
    """Attacks or Damage. `results` holds the modified value for each total of the dice, lowest first."""

    dice: Dice
    results: tuple[Odds, ...]
    reroll: int = 0
    """1 to re-roll a 1, 6 to re-roll at will."""
    once_only: tuple[OncePerActivation, ...] = ()
    rolled: RolledDice | None = None
    """In place of Attacks, once the dice are rolled."""

    @classmethod
    def flat(cls, value: int) -> "Amount":
        return cls(Dice.flat(value), (certain(value),))


class Damage(NamedTuple):
    """What one unsaved attack does to one kind of model. An effect in `blanks` sets its damage to `blanked`."""

    damage: Amount
    feel_no_pain: int = NEVER
    blanks: tuple[OncePerActivation, ...] = ()
    blanked: Odds = NOTHING


class IncomingWound(NamedTuple):
    """A wound before its save, with the damage and the save for each group of the target. Without saves it is a
    mortal wound.
    """

    damages: tuple[Damage, ...]
    saves: tuple[Roll, ...] = ()
    precision: bool = False
    ap: int = 0
    """Keeps pools of different profiles apart even where the same dice would save them (05.03.02)."""


class WoundResult(NamedTuple):
    """What a successful wound roll leads to."""

    incoming: IncomingWound | None
    mortals: Odds = NOTHING


class HitResult(NamedTuple):
    """What a hit leads to. A random Strength gives several `rolls`, each with its chance; none ends the attack."""

    rolls: tuple[tuple[float, Roll], ...] = ()
    plain: WoundResult = WoundResult(None)
    critical: WoundResult = WoundResult(None)
    mortals: Odds = NOTHING


class Attack(NamedTuple):
    hit: Roll
    plain: HitResult
    critical: HitResult
    sustained: Odds = NOTHING
    mortal: IncomingWound | None = None
    """How one point of `mortals` lands."""
    profile: tuple[object, ...] = ()
    """Skill, Strength, AP and Damage: attacks merge into a batch only when these are equal too (04.03.01)."""
    requires: str = ""
    """The key of a MARK, without which the attack is not made."""


class WeaponAttacks(NamedTuple):
    """The attacks of all copies of one weapon.

    Each of `ways` is a way to roll them, such as with or without Lethal Hits, and holds one attack for each case of
    the defender (see `Activation.cases`).
    """

    position: int
    copies: int
    attacks: Amount
    ways: tuple[tuple[Attack, ...], ...]


def mortal_attacks(wounds: Odds, point: IncomingWound, position: int = 0, requires: str = "") -> WeaponAttacks:
    """Mortal wounds that come from no attack. `point` is how each one lands."""
    wounding = HitResult(mortals=wounds)
    attack = Attack(AUTOMATIC, wounding, wounding, mortal=point, requires=requires)
    return WeaponAttacks(position, 1, Amount.flat(1), ((attack,),))


Choice = tuple[tuple[WeaponAttacks, ...], ...]
"""Options such as a weapon's profiles. The attacker takes exactly one, and makes all of its attacks."""


class Activation(NamedTuple):
    """Everything that one unit does when it shoots or fights once."""

    choices: tuple[Choice, ...]
    cases: tuple[tuple[int, int], ...] = ()
    """(living groups as bits, case). A case is a Toughness and keywords that the defender has while those groups
    live. Any other set of living groups is case 0.
    """
    best_order: bool = False
    after: tuple[WeaponAttacks, ...] = ()
    used: tuple[str, ...] = ()
    """The keys of the once-only effects that are used already."""

    @property
    def weapons(self) -> list[WeaponAttacks]:
        """The attacks of every option, chosen or not."""
        return [*(weapon for choice in self.choices for option in choice for weapon in option), *self.after]
