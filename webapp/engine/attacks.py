"""Fully resolved attacks: what each die needs, and what follows from it."""

from enum import IntEnum, auto
from typing import NamedTuple

from webapp.engine.dice import NOTHING, Dice, Odds, certain

NEVER = 7
"""A roll that no D6 makes."""


class Use(IntEnum):
    REROLL = auto()
    REROLL_DIE = auto()
    PRESET = auto()
    MEND = auto()
    BLANK_FAILED = auto()
    BLANK_ALLOCATED = auto()
    MARK = auto()
    """Changes nothing, and records that the roll succeeded."""


class Spare(NamedTuple):
    """Something usable once per activation, spent at the first chance. Equal keys are the same one."""

    key: str
    use: Use
    value: int = 0


class Roll(NamedTuple):
    """A D6 that succeeds from a natural `needs`. With `needs` 0 no die is rolled (01.05.01)."""

    needs: int
    critical: int = NEVER
    rerolled: frozenset[int] = frozenset()
    spares: tuple[Spare, ...] = ()


AUTOMATIC = Roll(0)


class Amount(NamedTuple):
    """Attacks or Damage. `results` holds the modified value for each total of the dice, lowest first."""

    dice: Dice
    results: tuple[Odds, ...]
    reroll: int = 0
    """1 to re-roll a 1, 6 to re-roll at will."""
    spares: tuple[Spare, ...] = ()

    @classmethod
    def flat(cls, value: int) -> "Amount":
        return cls(Dice.flat(value), (certain(value),))


class Harm(NamedTuple):
    """What one unsaved attack does to one kind of model. A spare in `blanks` turns it into `blanked`."""

    damage: Amount
    feel_no_pain: int = NEVER
    blanks: tuple[Spare, ...] = ()
    blanked: Odds = NOTHING


class Strike(NamedTuple):
    """A wound on its way in, against each group of the target. Without saves it is a mortal wound."""

    harms: tuple[Harm, ...]
    saves: tuple[Roll, ...] = ()
    precision: bool = False
    ap: int = 0
    """Keeps pools of different profiles apart even where the same dice would save them (05.03.02)."""


class Landing(NamedTuple):
    """What a successful wound roll leads to."""

    strike: Strike | None
    mortals: Odds = NOTHING


class Wounding(NamedTuple):
    """What a hit leads to. A random Strength gives several `rolls`, each with its chance; none ends the attack."""

    rolls: tuple[tuple[float, Roll], ...] = ()
    plain: Landing = Landing(None)
    critical: Landing = Landing(None)
    mortals: Odds = NOTHING


class Attack(NamedTuple):
    hit: Roll
    plain: Wounding
    critical: Wounding
    sustained: Odds = NOTHING
    mortal: Strike | None = None
    """How one point of `mortals` lands."""
    profile: tuple[object, ...] = ()
    """Skill, Strength, AP and Damage: attacks merge into a batch only when these are equal too (04.03.01)."""
    requires: str = ""
    """The key of a MARK, without which the attack is not made."""


class Volley(NamedTuple):
    """Copies of one weapon. Each of `ways` is a way to roll it, with one attack for each case."""

    position: int
    copies: int
    attacks: Amount
    ways: tuple[tuple[Attack, ...], ...]


def mortal_volley(wounds: Odds, point: Strike, position: int = 0, requires: str = "") -> Volley:
    """Mortal wounds that come from no attack. `point` is how each one lands."""
    wounding = Wounding(mortals=wounds)
    attack = Attack(AUTOMATIC, wounding, wounding, mortal=point, requires=requires)
    return Volley(position, 1, Amount.flat(1), ((attack,),))


Choice = tuple[tuple[Volley, ...], ...]
"""The attacker takes exactly one of these sets of volleys."""


class Activation(NamedTuple):
    """Everything that one unit does when it shoots or fights once."""

    choices: tuple[Choice, ...]
    cases: tuple[tuple[int, int], ...] = ()
    """(living groups as bits, case). Any other set of living groups is case 0."""
    best_order: bool = False
    after: tuple[Volley, ...] = ()

    @property
    def volleys(self) -> list[Volley]:
        """Those of every option, chosen or not."""
        return [*(volley for choice in self.choices for option in choice for volley in option), *self.after]
