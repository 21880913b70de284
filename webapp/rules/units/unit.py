"""A unit on the table: its living models, attached characters included."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from webapp.rules.units.datasheet import Datasheet, ModelType
from webapp.rules.units.loadout import Model, wargear_counts


@dataclass(frozen=True, eq=False)
class Part:
    """One datasheet of a unit: the unit itself, its leader or its support."""

    role: str
    sheet: Datasheet
    size: int
    profiles: Mapping[str, str] = field(default_factory=dict)
    """The profile chosen for a weapon, by their ids."""


class ModelGroup(NamedTuple):
    """Identical models. A character, or a model that has lost wounds, is a group of its own."""

    part: Part
    kind: ModelType
    wargear: tuple[str, ...]
    models: int
    lost: int = 0

    @property
    def title(self) -> str:
        return self.part.sheet.marked(self.kind.name)


def model_groups_of(part: Part, models: Sequence[Model], wounds_lost: int = 0) -> Iterator[ModelGroup]:
    """The first model is the one that has lost wounds."""
    if wounds_lost:
        yield ModelGroup(part, *models[0], 1, wounds_lost)
    for model, alike in groupby(models[bool(wounds_lost) :]):
        count = len(list(alike))
        yield from [ModelGroup(part, *model, 1)] * count if model.kind.character else [ModelGroup(part, *model, count)]


def bits(places: Sequence[bool]) -> int:
    """A set of model groups, as one bit for each. Where such a set is taken, -1 means all of them."""
    return sum(1 << place for place, member in enumerate(places) if member)


@dataclass(frozen=True, eq=False)
class Unit:
    parts: tuple[Part, ...]
    model_groups: tuple[ModelGroup, ...]
    army_keywords: frozenset[str] = frozenset()
    """What its army and detachments give to every model."""

    @property
    def name(self) -> str:
        return " + ".join(part.sheet.title for part in self.parts)

    @cached_property
    def models(self) -> int:
        return sum(model_group.models for model_group in self.model_groups)

    @cached_property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    @cached_property
    def living(self) -> int:
        return bits([model_group.models > 0 for model_group in self.model_groups])

    @cached_property
    def immobile(self) -> bool:
        """Whether its Move is "-", as for a Fortification, or an Aircraft in 11th edition."""
        return any(model_group.kind.move == "-" for model_group in self.among(-1))

    @cached_property
    def bodyguard(self) -> int:
        """The model groups that are led. Plain profiles are led when they mix characters with other models."""
        first = self.parts[0]
        if len(self.parts) > 1:
            return bits([model_group.part is first for model_group in self.model_groups])
        others = bits([not model_group.kind.character for model_group in self.model_groups])
        return others if not first.sheet.id and others != (1 << len(self.model_groups)) - 1 else 0

    @cached_property
    def keywords(self) -> tuple[frozenset[str], ...]:
        """For each model group."""
        own = tuple(model_group.part.sheet.keywords_of[model_group.kind] for model_group in self.model_groups)
        return tuple(words | self.army_keywords for words in own)

    @cached_property
    def all_keywords(self) -> frozenset[str]:
        return frozenset().union(
            *(words for words, model_group in zip(self.keywords, self.model_groups, strict=True) if model_group.models)
        )

    @cached_property
    def defences(self) -> object:
        """A cache key: equal for units with the same saves and characters, whichever of their models are alive."""
        return bool(self.bodyguard), *(
            (model_group.kind.defences, model_group.kind.character) for model_group in self.model_groups
        )

    def toughness_among(self, model_groups: int) -> int:
        return max([model_group.kind.toughness for model_group in self.among(model_groups)], default=1)

    def of(self, part: Part) -> int:
        return bits([model_group.part is part for model_group in self.model_groups])

    def models_of(self, part: Part) -> list[Model]:
        return [Model(each.kind, each.wargear) for each in self.among(self.of(part)) for _ in range(each.models)]

    def price(self, part: Part) -> int | None:
        """With the wargear of its living models."""
        return part.sheet.cost_with(part.size, wargear_counts(self.models_of(part)))

    @cached_property
    def prices(self) -> list[int]:
        """Of each part. Empty unless all are known."""
        prices = [self.price(part) or 0 for part in self.parts]
        return prices if all(prices) else []

    @property
    def points(self) -> int | None:
        return sum(self.prices) or None

    def among(self, model_groups: int) -> Iterator[ModelGroup]:
        return (
            model_group
            for place, model_group in enumerate(self.model_groups)
            if model_groups >> place & 1 and model_group.models
        )

    def head(self, part: Part) -> int:
        """What "this model" means on that datasheet: its character, or else any of its models."""
        return bits(
            [model_group.part is part and model_group.kind.character for model_group in self.model_groups]
        ) or self.of(part)

    def with_losses(self, left: Sequence[tuple[int, int]]) -> "Unit":
        """`left` is, for each model group, its living models and the wounds lost by one of them."""
        model_groups = [
            ModelGroup(*model_group[:3], *losses) for model_group, losses in zip(self.model_groups, left, strict=True)
        ]
        return Unit(self.parts, tuple(model_groups), self.army_keywords)
