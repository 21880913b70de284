"""A unit as it stands on the table: its living models, attached characters included."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from webapp.rules.units.datasheet import Datasheet, ModelType
from webapp.rules.units.loadout import Model


@dataclass(frozen=True, eq=False)
class Part:
    """One datasheet of a unit: the unit itself, its leader or its support."""

    role: str
    sheet: Datasheet
    size: int
    profiles: Mapping[str, str] = field(default_factory=dict)
    """The profile chosen for a weapon, by their ids."""


class Stand(NamedTuple):
    """Alike models. A character, or a model that has lost wounds, stands alone."""

    part: Part
    kind: ModelType
    wargear: tuple[str, ...]
    models: int
    lost: int = 0


def stands_of(part: Part, models: Sequence[Model], wounds_lost: int = 0) -> Iterator[Stand]:
    """The first model is the one that has lost wounds."""
    if wounds_lost:
        yield Stand(part, *models[0], 1, wounds_lost)
    for model, alike in groupby(models[bool(wounds_lost) :]):
        count = len(list(alike))
        yield from [Stand(part, *model, 1)] * count if model.kind.character else [Stand(part, *model, count)]


def bits(places: Sequence[bool]) -> int:
    """A set of stands, as one bit for each."""
    return sum(1 << place for place, member in enumerate(places) if member)


@dataclass(frozen=True, eq=False)
class Unit:
    parts: tuple[Part, ...]
    stands: tuple[Stand, ...]
    army_keywords: frozenset[str] = frozenset()
    """What its army and detachments give to every model."""

    @property
    def name(self) -> str:
        return " + ".join(part.sheet.name for part in self.parts)

    @cached_property
    def models(self) -> int:
        return sum(stand.models for stand in self.stands)

    @cached_property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    @cached_property
    def living(self) -> int:
        return bits([stand.models > 0 for stand in self.stands])

    @cached_property
    def bodyguard(self) -> int:
        """The stands that are led. Plain profiles are led when they mix characters with other models."""
        first = self.parts[0]
        if len(self.parts) > 1:
            return bits([stand.part is first for stand in self.stands])
        others = bits([not stand.kind.character for stand in self.stands])
        return others if not first.sheet.id and others != (1 << len(self.stands)) - 1 else 0

    @cached_property
    def keywords(self) -> tuple[frozenset[str], ...]:
        """By stand."""
        own = tuple(stand.part.sheet.keywords_of[stand.kind] for stand in self.stands)
        # An exchange holds thousands of a unit's remnants, so the sets are copied only where they must be.
        return tuple(words | self.army_keywords for words in own) if self.army_keywords else own

    @cached_property
    def all_keywords(self) -> frozenset[str]:
        return frozenset().union(
            *(words for words, stand in zip(self.keywords, self.stands, strict=True) if stand.models)
        )

    @cached_property
    def defences(self) -> object:
        """Equal for units on which wounds land alike, whichever of their models are alive."""
        return bool(self.bodyguard), *((stand.kind.defences, stand.kind.character) for stand in self.stands)

    def toughness_among(self, stands: int) -> int:
        return max([stand.kind.toughness for stand in self.among(stands)], default=1)

    def of(self, part: Part) -> int:
        return bits([stand.part is part for stand in self.stands])

    def among(self, stands: int) -> Iterator[Stand]:
        return (stand for place, stand in enumerate(self.stands) if stands >> place & 1 and stand.models)

    def head(self, part: Part) -> int:
        """What "this model" means on that datasheet: its character, or else any of its models."""
        return bits([stand.part is part and stand.kind.character for stand in self.stands]) or self.of(part)

    def with_losses(self, left: Sequence[tuple[int, int]]) -> "Unit":
        """`left` is, for each stand, its living models and the wounds lost by one of them."""
        stands = [Stand(*stand[:3], *losses) for stand, losses in zip(self.stands, left, strict=True)]
        return Unit(self.parts, tuple(stands), self.army_keywords)
