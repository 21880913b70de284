"""A datasheet: what a unit can be made of. Its plain-data form is the one stored, and the one in data/datasheets."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, PlainSerializer, PlainValidator, TypeAdapter, with_config

from webapp.engine.dice import Dice
from webapp.rules.names import slug
from webapp.rules.units.abilities import Ability, printed_ability

# Thousands of weapon profiles share a few hundred values.
_dice, _ability = lru_cache(256)(Dice.parse), lru_cache(512)(printed_ability)
PrintedDice = Annotated[Dice, PlainValidator(lambda value: _dice(str(value))), PlainSerializer(str)]
PrintedAbility = Annotated[Ability, PlainValidator(lambda text: _ability(text)), PlainSerializer(str)]

RETIRED = "Retired"
"""The mode of a datasheet or a detachment that the game has dropped. Only links and stored armies still name it."""
ONLY_11TH = "11th edition only"
"""In 10th edition, the mode of a datasheet that it never had."""

_strict = with_config(ConfigDict(extra="forbid"))


@_strict
@dataclass(frozen=True, eq=False, slots=True)
class Profile:
    attacks: PrintedDice
    strength: PrintedDice
    damage: PrintedDice
    ap: int = 0
    skill: int | None = None
    range: int | None = None
    """Inches: None in melee, and 0 where it is not known."""
    abilities: tuple[PrintedAbility, ...] = ()
    name: str = ""

    @property
    def melee(self) -> bool:
        return self.range is None


@_strict
@dataclass(frozen=True, eq=False)
class Weapon:
    name: str
    profiles: tuple[Profile, ...]
    published_name: str = ""
    """If a player has renamed it. Rules that ask for this name still apply to it."""

    @cached_property
    def id(self) -> str:
        return slug(self.name)


@_strict
@dataclass(frozen=True, eq=False)
class ModelType:
    name: str
    toughness: int
    save: int
    wounds: int
    leadership: int = 7
    move: str = ""
    control: int = 0
    invuln: int | None = None
    invuln_ranged: int | None = None
    invuln_melee: int | None = None
    feel_no_pain: int | None = None
    character: bool = False
    champion: bool = False
    keywords: tuple[str, ...] = ()
    """Those of the datasheet's keywords that only this model has."""
    wargear: tuple[str, ...] = ()
    """The names of what it carries by default, once for each copy."""
    published_name: str = ""
    """If a player has renamed it. Rules that ask for this name still apply to it."""

    @cached_property
    def id(self) -> str:
        """Types that differ only in wargear may share one."""
        return slug(self.name)

    @cached_property
    def name_slugs(self) -> frozenset[str]:
        return frozenset(map(slug, (self.name, self.published_name or self.name)))

    @cached_property
    def defences(self) -> tuple[int | None, ...]:
        return self.save, self.invuln, self.invuln_ranged, self.invuln_melee, self.feel_no_pain


@_strict
@dataclass(frozen=True, slots=True)
class WargearOption:
    """A model gives up `replaces` for one of `choices`, and may do so `picks` times.

    Only models of the type `model`, in units of the `sizes` given, may: `most` in all, or for every `per_models`.
    One choice may be taken `alike` times in the unit or for every `alike_per_models`, or with `picks` by each model.
    With `together`, all the models take it or none.
    """

    choices: tuple[tuple[str, ...], ...]
    replaces: tuple[str, ...] = ()
    model: str = ""
    per_models: int | None = None
    most: int | None = None
    picks: int = 1
    alike: int | None = None
    alike_per_models: int | None = None
    sizes: tuple[int, int] | None = None
    together: bool = False

    def limit(self, size: int) -> int | None:
        """How many models of a unit of that size may take it. None for any number."""
        if self.sizes and not self.sizes[0] <= size <= self.sizes[1]:
            return 0
        return (self.most or 1) * (size // self.per_models) if self.per_models else self.most


@_strict
@dataclass(frozen=True, slots=True)
class ModelLimit:
    """A model carries at most one of `items` in all or, with `needs`, one for each copy of that."""

    items: tuple[str, ...]
    needs: str = ""

    def allows(self, wargear: Counter[str]) -> bool:
        return sum(wargear[slug(name)] for name in self.items) <= (wargear[slug(self.needs)] if self.needs else 1)


@_strict
@dataclass(frozen=True, slots=True)
class Price:
    """The cost of up to `models` models, for the `first` to `last` such unit of an army."""

    models: int
    cost: int
    first: int = 1
    last: int | None = None


@_strict
@dataclass(frozen=True)
class Damaged:
    wounds: int
    effects: tuple[str, ...] = ("this model: -1 to hit",)
    not_modelled: str = ""


@_strict
@dataclass(frozen=True, eq=False)
class Datasheet:
    id: str
    name: str
    models: tuple[ModelType, ...]
    compositions: tuple[tuple[tuple[int, int], ...], ...]
    """Each legal make-up of the unit: the fewest and most of each of `models`."""
    faction: str = ""
    keywords: tuple[str, ...] = ()
    faction_keywords: tuple[str, ...] = ()
    weapons: tuple[Weapon, ...] = ()
    gear: tuple[str, ...] = ()
    """Wargear that is no weapon."""
    renamed: tuple[tuple[str, str], ...] = ()
    """(the id by which older links and armies know a piece of wargear, its id now).

    The second is empty for wargear that was no weapon and has left the datasheet, which counts for nothing."""
    options: tuple[WargearOption, ...] = ()
    model_limits: tuple[ModelLimit, ...] = ()
    """They hold for the loadouts that list building proposes. A squad's totals are not checked against them."""
    unchecked: tuple[str, ...] = ()
    """Wargear with an option that `options` cannot express, so that any count of it passes as legal."""
    points: tuple[Price, ...] = ()
    wargear_points: tuple[tuple[str, int], ...] = ()
    """(name, the points of each copy), for wargear that costs extra. Default copies are paid for too."""
    core: tuple[str, ...] = ()
    abilities: tuple[str, ...] = ()
    damaged: Damaged | None = None
    role: Literal["leader", "support"] | None = None
    leads: tuple[str, ...] = ()
    gains: tuple[tuple[str, str], ...] = ()
    """(detachment or faction, the keyword that the unit has in it)."""
    army_rules: tuple[str, ...] | None = None
    """Those that are printed on it, where that is known."""
    transport: int = 0
    """How many models it can carry."""
    mode: str = ""
    """A game mode that the datasheet is only for, such as Combat Patrol, or why it is not offered."""
    successors: tuple[str, ...] = ()
    """The ids of those that took its place, if it is retired. Its name now means the first."""
    version_of: str = ""
    """The id of the shared datasheet of which this is one faction's own version."""
    gaps: tuple[str, ...] = ()
    """What the source is known to lack. The page lists these as not modelled."""
    edition: int = 11
    """The edition that its stat lines are from."""
    source: str = ""
    date: str = ""

    @cached_property
    def slug(self) -> str:
        return slug(self.name)

    def marked(self, name: str) -> str:
        """The name of the unit or of one of its models, with a mark if the datasheet is a player's own."""
        return name

    @property
    def title(self) -> str:
        """The name to show. `name` is the one that rules and look-ups match."""
        return self.marked(self.name)

    @property
    def offered(self) -> bool:
        return self.mode not in (RETIRED, ONLY_11TH)

    @cached_property
    def weapon_by_id(self) -> dict[str, Weapon]:
        return {weapon.id: weapon for weapon in self.weapons}

    @cached_property
    def model_names(self) -> dict[str, str]:
        return {kind.id: kind.name for kind in self.models}

    @cached_property
    def wargear_names(self) -> dict[str, str]:
        """Weapons and then other wargear, by id."""
        return {slug(name): name for name in (*(weapon.name for weapon in self.weapons), *self.gear)}

    @cached_property
    def checked_wargear(self) -> frozenset[str]:
        """The ids of the wargear whose limits are known: a model starts with it, or an option gives it."""
        given = [*(model.wargear for model in self.models), *(each for one in self.options for each in one.choices)]
        # A composition of “10 models maximum” is stored without its optional models, whose numbers are then unknown.
        rows = zip(self.models, zip(*self.compositions, strict=True), strict=False)
        absent = [name for model, spans in rows if not any(most for _, most in spans) for name in model.wargear]
        absent += [name for o in self.options if set(o.replaces) & set(absent) for each in o.choices for name in each]
        return frozenset(slug(name) for names in given for name in names) - set(map(slug, (*self.unchecked, *absent)))

    def wargear_now(self, item: str) -> str:
        return item if item in self.wargear_names else dict(self.renamed).get(item, item)

    @cached_property
    def sizes(self) -> list[int]:
        spans = [[sum(counts) for counts in zip(*composition, strict=True)] for composition in self.compositions]
        return sorted({size for fewest, most in spans for size in range(max(1, fewest), most + 1)})

    @cached_property
    def keywords_of(self) -> dict[ModelType, frozenset[str]]:
        """A datasheet's name is one of its keywords (02.01.01)."""
        personal = {"character", *(slug(word) for model in self.models for word in model.keywords)}
        shared = {slug(word) for word in (*self.keywords, *self.faction_keywords, self.name)}
        if any(model.character for model in self.models):
            shared -= personal
        return {
            model: frozenset({*shared, *map(slug, model.keywords), *(["character"] if model.character else [])})
            for model in self.models
        }

    @cached_property
    def ability_slugs(self) -> frozenset[str]:
        """Core abilities count with and without their values."""
        bare = (name.rstrip('0123456789D+" ″') for name in self.core)
        return frozenset(map(slug, (*self.core, *bare, *self.abilities)))

    @cached_property
    def weapon_abilities(self) -> frozenset[Ability]:
        return frozenset(a for weapon in self.weapons for profile in weapon.profiles for a in profile.abilities)

    @cached_property
    def abilities_by_phase(self) -> dict[bool, frozenset[Ability]]:
        """Those of its melee profiles under True, and of its ranged ones under False."""
        profiles = [profile for weapon in self.weapons for profile in weapon.profiles]
        return {
            melee: frozenset(a for each in profiles if each.melee == melee for a in each.abilities)
            for melee in (False, True)
        }

    def cost(self, size: int, copy: int = 1) -> int | None:
        """The points of an army's first such unit, or of a later `copy`."""
        fitting = [each for each in self.points if each.first <= copy <= (each.last or copy) and each.models >= size]
        return min(fitting, key=lambda price: price.models).cost if fitting else None

    @cached_property
    def wargear_prices(self) -> dict[str, int]:
        """By id."""
        return {slug(name): points for name, points in self.wargear_points}

    def cost_with(self, size: int, wargear: Mapping[str, int]) -> int | None:
        """The points of an army's first such unit with that wargear, by id."""
        cost = self.cost(size)
        return cost and cost + sum(points * wargear.get(item, 0) for item, points in self.wargear_prices.items())


_ADAPTER = TypeAdapter(Datasheet)


def load_datasheet(plain: dict[str, Any] | str) -> Datasheet:
    return _ADAPTER.validate_json(plain) if isinstance(plain, str) else _ADAPTER.validate_python(plain)


def dump_datasheet(datasheet: Datasheet) -> str:
    return _ADAPTER.dump_json(datasheet, exclude_defaults=True).decode()
