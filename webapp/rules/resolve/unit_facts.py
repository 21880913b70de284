"""Judges conditions on a whole unit, such as its keywords, its states and its losses."""

from collections.abc import Callable
from dataclasses import dataclass, field

from webapp.rules.notation.effects import Condition, Fact, matches
from webapp.rules.resolve.force import ActiveRule
from webapp.rules.units.unit import Unit, bits

Judge = Callable[[Fact], bool | None]
"""Says whether a fact is true, or None if that is not known yet."""


def narrow(conditions: tuple[Condition, ...], judge: Judge) -> tuple[Condition, ...] | None:
    """The conditions that `judge` cannot decide yet, or None if one has failed."""
    pending = []
    for condition in conditions:
        unknown = []
        for fact in condition:
            result = judge(fact)
            if result is None:
                unknown.append(fact)
            elif result != fact.negated:
                break
        else:
            if not unknown:
                return None
            pending.append(tuple(unknown))
    return tuple(pending)


@dataclass
class UnitFacts:
    """A unit, with what its rules and the enemy's have given it."""

    unit: Unit
    states: frozenset[str]
    keywords: list[frozenset[str]]
    wounds: list[int]
    """The Wounds characteristic of each model group."""
    leadership_bonus: int = 0
    battle_shock_dice: int = 2
    rules: frozenset[str] = frozenset()
    leadership_rerolls: frozenset[str] = frozenset()
    """The rules whose Leadership tests it may re-roll. An empty name stands for all of them."""
    unit_keywords: frozenset[str] = field(init=False)

    def __post_init__(self) -> None:
        unchanged = tuple(self.keywords) == self.unit.keywords
        self.unit_keywords = self.unit.all_keywords if unchanged else self.keywords_among(self.unit.living)

    @classmethod
    def of(cls, unit: Unit, states: frozenset[str] = frozenset()) -> "UnitFacts":
        return cls(unit, states, list(unit.keywords), [model_group.kind.wounds for model_group in unit.model_groups])

    def keywords_among(self, model_groups: int) -> frozenset[str]:
        """A unit has every keyword of its living models (19.03)."""
        return frozenset().union(*(words for place, words in enumerate(self.keywords) if model_groups >> place & 1))

    def set_keyword(self, keyword: str, model_groups: int, held: bool) -> None:
        change = frozenset.union if held else frozenset.difference
        self.keywords = [
            change(w, {keyword}) if model_groups >> place & 1 else w for place, w in enumerate(self.keywords)
        ]
        self.unit_keywords = self.keywords_among(self.unit.living)

    @property
    def strength(self) -> tuple[int, int]:
        """Now and at the start: wounds for a unit that began as one model, and otherwise models (01.02.01)."""
        unit = self.unit
        if unit.size == 1:
            return (self.wounds[0] - unit.model_groups[0].lost) * unit.models, self.wounds[0]
        return unit.models, unit.size

    @property
    def leadership(self) -> int:
        best = min((model_group.kind.leadership for model_group in self.unit.among(-1)), default=7)
        return max(5, min(8, best - self.leadership_bonus)) if self.leadership_bonus else best

    def damaged(self, model_groups: int = -1) -> bool:
        for place, model_group in enumerate(self.unit.model_groups):
            bracket = model_group.part.sheet.damaged
            counts = model_groups >> place & 1 and model_group.models and model_group.lost
            if counts and bracket and bracket.wounds >= self.wounds[place] - model_group.lost and self._largest(place):
                return True
        return False

    def _largest(self, place: int) -> bool:
        model_group = self.unit.model_groups[place]
        return model_group.kind.wounds == max(kind.wounds for kind in model_group.part.sheet.models)

    def has(self, names: tuple[str, ...]) -> bool:
        return any(
            name in model_group.wargear or name in model_group.part.sheet.ability_slugs
            for model_group in self.unit.among(-1)
            for name in names
        )

    def holds(self, fact: Fact, active: ActiveRule | None = None) -> bool:
        """Whether a fact about the unit is true. Tests are rolled elsewhere."""
        unit, name = self.unit, fact.name
        if name == "keywords":
            return matches(fact.keywords, self.unit_keywords)
        if name == "state":
            return fact.names[0] in self.states
        if name == "has":
            return self.has(fact.names)
        if name == "contains":
            return any(model_group.kind.name_slugs.intersection(fact.names) for model_group in unit.among(-1))
        if name in ("attached", "leading"):
            return bool(unit.bodyguard) and (
                name == "attached" or not active or bool(active.datasheet & ~unit.bodyguard)
            )
        if name == "damaged":
            return self.damaged(active.datasheet if active else -1)
        if name == "wounded":
            return unit.models < unit.size or any(model_group.lost for model_group in unit.model_groups)
        if name in ("below-starting", "below-half", "half-or-below"):
            now, start = self.strength
            return now < start if name == "below-starting" else 2 * now < start + (name == "half-or-below")
        return fact.low <= self._measure(name) <= fact.high

    def _measure(self, name: str) -> int:
        unit = self.unit
        if name == "models":
            return unit.models
        if name == "leadership":
            return self.leadership
        if name == "wounds":
            return max((wounds for place, wounds in enumerate(self.wounds) if unit.living >> place & 1), default=0)
        kinds = [model_group.kind for model_group in unit.among(unit.bodyguard & unit.living or -1)]
        if name == "save":
            return min((kind.save for kind in kinds), default=7)
        return max((kind.toughness for kind in kinds), default=0)

    def groups_where(self, fact: Fact, active: ActiveRule) -> int:
        """The model groups that a fact about models is true of, one bit for each."""
        model_groups = self.unit.model_groups
        if fact.name == "source":
            return active.source if active.own else 0
        if fact.name == "own-models":
            return active.datasheet if active.own else 0
        if fact.name == "one-model":
            return self.unit.living
        if fact.name == "bodyguard":
            return self.unit.bodyguard
        if fact.name == "carrying":
            return bits([sum(map(model_group.wargear.count, fact.names)) >= fact.low for model_group in model_groups])
        named = zip(self.keywords, model_groups, strict=True)
        return bits([matches(fact.keywords, words | model_group.kind.name_slugs) for words, model_group in named])

    def fits(self, who: tuple[Condition, ...]) -> bool:
        return all(any(self.holds(fact) != fact.negated for fact in condition) for condition in who)
