"""An effect: the conditions under which it holds, and the changes that it makes."""

from dataclasses import dataclass
from enum import Enum
from typing import Literal, NamedTuple

from webapp.engine.dice import Dice
from webapp.rules.abilities import Ability

Keywords = tuple[frozenset[str], ...]
"""Any one of these sets, in whole: `Infantry/Tyranids+Monster` (02.05.01)."""

Role = Literal["attack", "defence", "unit", "exchange"]
"""What a change alters: attacks, the models that take them, a unit on either side, or what surrounds an attack."""


def matches(wanted: Keywords, keywords: frozenset[str]) -> bool:
    return any(needed <= keywords for needed in wanted)


class About(Enum):
    """What a fact is about, which decides when it can be judged."""

    UNIT = "unit"
    ENEMY = "enemy"
    MATCHUP = "matchup"
    MODEL = "model"
    WEAPON = "weapon"
    ATTACK = "attack"
    MOMENT = "moment"


class Fact(NamedTuple):
    about: About
    name: str
    words: str
    names: tuple[str, ...] = ()
    keywords: Keywords = ()
    low: int = 0
    high: int = 999
    negated: bool = False


Condition = tuple[Fact, ...]
"""Holds when any one of its facts does."""


class Count(NamedTuple):
    """Something to count, in whole lots of `each`: models, enemy models, Toughness or a piece of wargear."""

    of: str
    each: int = 1


class Band(NamedTuple):
    """Each die showing `low` to `high` gives `wounds` mortal wounds."""

    low: int
    high: int
    wounds: Dice


class Change(NamedTuple):
    verb: str
    stat: str = ""
    number: int = 0
    role: Role = "attack"
    dice: Dice | None = None
    ability: Ability | None = None
    per: Count | None = None
    limit: int | None = None
    most_dice: int | None = None
    bands: tuple[Band, ...] = ()
    text: str = ""
    on_enemy: bool = False
    words: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class Effect:
    """One line of the notation. With `incoming` it speaks of attacks against the rule's unit."""

    text: str
    conditions: tuple[Condition, ...]
    changes: tuple[Change, ...]
    incoming: bool = False
    allocated: bool = False

    @property
    def facts(self) -> list[Fact]:
        return [fact for condition in self.conditions for fact in condition]

    def acts_when_attacking(self, change: Change) -> bool:
        if change.role == "defence":
            return change.on_enemy
        return change.role == "unit" or (change.role == "attack" and not self.incoming)

    def acts_when_defending(self, change: Change) -> bool:
        if change.role == "defence":
            return not change.on_enemy
        return change.role == "unit" or (change.role == "attack" and self.incoming)
