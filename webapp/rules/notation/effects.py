"""An effect: the conditions under which it holds, and the changes that it makes."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Literal, NamedTuple

from webapp.engine.dice import Dice
from webapp.rules.names import rule_slug
from webapp.rules.units.abilities import Ability

Keywords = tuple[frozenset[str], ...]
"""Any one of these sets, in whole: `Infantry/Tyranids+Monster` (02.05.01)."""

Role = Literal["attack", "defence", "unit", "exchange"]
"""What a change alters: attacks, the models that take them, a unit on either side, or what surrounds an attack."""


def matches(wanted: Keywords, keywords: frozenset[str]) -> bool:
    return any(needed <= keywords for needed in wanted)


class About(StrEnum):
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
    plain: str = ""
    """Its words with no subject and no negation, as in “is engaged”."""
    negated: bool = False


SET_BY_PLAYERS = frozenset({"state", "circumstance", "rule"})
"""The names of the facts that are switches on the page. The others follow from the units and the dice."""

Condition = tuple[Fact, ...]
"""Holds when any one of its facts does."""


class Count(NamedTuple):
    """What follows "per": models, enemy models, Toughness or a piece of wargear. Every full `each` counts once."""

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
    precise: bool = False
    words: str = ""


@dataclass(frozen=True, eq=False)
class Effect:
    """One line of the notation. With `incoming` it speaks of attacks against the rule's unit."""

    text: str
    conditions: tuple[Condition, ...]
    changes: tuple[Change, ...]
    incoming: bool = False
    allocated: bool = False

    @cached_property
    def facts(self) -> list[Fact]:
        return [fact for condition in self.conditions for fact in condition]

    @cached_property
    def fact_names(self) -> frozenset[str]:
        return frozenset(fact.name for fact in self.facts)

    @cached_property
    def verbs(self) -> frozenset[str]:
        return frozenset(change.verb for change in self.changes)

    @cached_property
    def activates(self) -> frozenset[str]:
        """The slugs of the rules and options that it switches on."""
        return frozenset(rule_slug(change.text) for change in self.changes if change.verb == "activates")

    @cached_property
    def names_asked(self) -> frozenset[str]:
        """Its facts, its verbs, and what it counts."""
        return frozenset(self.fact_names.union(self.verbs, (change.per.of for change in self.changes if change.per)))

    @cached_property
    def keywords_asked(self) -> tuple[frozenset[str], ...]:
        """Of its own unit, and of the enemy."""
        return tuple(
            frozenset(word for fact in self.facts if fact.about is about for words in fact.keywords for word in words)
            for about in (About.UNIT, About.ENEMY)
        )

    @cached_property
    def picks_models(self) -> bool:
        return any(fact.about is About.MODEL for fact in self.facts)

    @cached_property
    def picks_source(self) -> bool:
        return any(fact.name == "source" and not fact.negated for fact in self.facts)

    @cached_property
    def changes_weapons(self) -> bool:
        """Whether all that it does is done to one weapon's attacks at a time, and none of it to a unit as a whole."""
        apart = self.unit_changes or self.verbs & {"weapon", "reroll-pool"}
        in_attack = any(name.startswith("on-") for name in self.fact_names)
        return not apart and (in_attack or "mortals" not in self.verbs)

    @cached_property
    def fires_overwatch(self) -> bool:
        return any(change.verb == "state" and change.stat == "overwatch" for change in self.changes)

    @cached_property
    def unit_changes(self) -> tuple[Change, ...]:
        """The changes to a unit itself, such as keywords and Wounds. They are applied before any attack."""
        return tuple(change for change in self.changes if change.role == "unit" or change.stat == "wounds")

    @cached_property
    def attacking(self) -> tuple[Change, ...]:
        """The changes to attacks that the rule's unit makes."""
        return () if self.incoming else self._of(lambda change: change.role == "attack" or change.on_enemy)

    @cached_property
    def defending(self) -> tuple[Change, ...]:
        """The changes to attacks against the rule's unit."""
        return self._of(lambda change: self.incoming if change.role == "attack" else not change.on_enemy)

    def _of(self, wanted: Callable[[Change], bool]) -> tuple[Change, ...]:
        others = (change for change in self.changes if change not in self.unit_changes and change.role != "exchange")
        return tuple(filter(wanted, others))
