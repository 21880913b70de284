"""An army as its list gives it, and its units as the sides of a matchup."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from webapp.catalogue.catalogue import Catalogue, NotFound
from webapp.matchup.model import ATTACHED, Name, Value
from webapp.matchup.units import MAX_COPIES, sizes_in_words
from webapp.rules.codex import Codex
from webapp.rules.names import slug
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.loadout import Model, default_models, wargear_counts

MAX_UNITS = 100
MAX_MODELS = 100
MAX_WARGEAR = 60
MAX_COUNT = 200
MAX_DETACHMENTS = 6
MAX_ENHANCEMENTS = 4
MAX_UNREAD = 300
MAX_POINTS = 99_999

Counts = Annotated[dict[Name, Annotated[int, Field(ge=1, le=MAX_COUNT)]], Field(max_length=MAX_WARGEAR)]
Enhancements = Annotated[tuple[Name, ...], Field(max_length=MAX_ENHANCEMENTS)]
Detachments = Annotated[tuple[Name, ...], Field(max_length=MAX_DETACHMENTS)]


class ArmyUnit(Value):
    """One datasheet entry of a list, with the list's own counts. A leader is an entry of its own."""

    name: Name
    """As written."""
    unit: Name | None = None
    """The datasheet's id, or None if the catalogue has no such unit."""
    size: Annotated[int, Field(ge=1, le=MAX_MODELS)] = 1
    wargear: Counts | None = None
    """By id. None where the list names none, which means the datasheet's default."""
    unknown_wargear: Counts = Field(default_factory=dict)
    """As written: what the list gives the unit and the datasheet lacks."""
    enhancements: Enhancements = ()
    """Rule ids."""
    unknown_enhancements: Enhancements = ()
    options: Enhancements = ()
    """The ids of choices made in the list, such as a mark of Chaos."""
    points: Annotated[int, Field(ge=0, le=MAX_POINTS)] | None = None
    warlord: bool = False
    joins: int | None = None
    """The place in `Army.units` of the squad that this one is attached to."""
    remarks: Annotated[tuple[Name, ...], Field(max_length=MAX_WARGEAR)] = ()
    """What the reader had to assume."""


class Army(Value):
    """It keeps no title and no free text, since players put their names in those."""

    version: Literal[1] = 1
    edition: Literal[11, 10] = 11
    faction: Name | None = None
    detachments: Detachments = ()
    """Ids."""
    unknown_detachments: Detachments = ()
    units: Annotated[tuple[ArmyUnit, ...], Field(max_length=MAX_UNITS)] = ()

    @model_validator(mode="after")
    def _leaders_join_squads(self) -> Self:
        for unit in self.units:
            if unit.joins is not None and not (
                0 <= unit.joins < len(self.units) and self.units[unit.joins].joins is None
            ):
                raise ValueError(f"{unit.name} must join a unit of this army that is not attached itself")
        return self

    @property
    def points(self) -> int:
        return sum(unit.points or 0 for unit in self.units)


@dataclass(frozen=True, eq=False)
class FieldedUnit:
    """A unit as it stands on the table, with its leaders."""

    places: dict[str, int]
    """Where in `Army.units` its "unit", and any "leader" and "support", stand."""
    name: str
    """Without its leaders, and distinct within the army."""
    leaders: tuple[str, ...]
    side: dict[str, Any]
    """Plain data that is valid as either side of a matchup of the army's edition."""
    points: int
    notes: tuple[str, ...]
    """Every way in which `side` differs from the list. Show these wherever its odds are shown."""

    @property
    def place(self) -> int:
        return self.places["unit"]

    @property
    def label(self) -> str:
        return " + ".join((self.name, *self.leaders))


def sheet_of(catalogue: Catalogue, army: Army, unit: ArmyUnit) -> Datasheet | None:
    """None too for a datasheet that has left the catalogue since the army was stored."""
    try:
        return catalogue.datasheet(unit.unit, army.edition) if unit.unit else None
    except NotFound:
        return None


def codex_of(catalogue: Catalogue, army: Army) -> Codex:
    return catalogue.codex(army.faction if army.faction in catalogue.factions else None, army.edition)


def numbered(names: Sequence[str]) -> list[str]:
    return [f"{n} {names[: at + 1].count(n)}" if names.count(n) > 1 else n for at, n in enumerate(names)]


def can_join(sheet: Datasheet) -> bool:
    return bool(sheet.role) or any(model.character for model in sheet.models)


def _stand_ins(sheet: Datasheet, models: list[Model], known: dict[str, int]) -> dict[str, int]:
    """Default weapons for a unit that has lost its own to a newer codex, so that it can still fight and shoot."""

    def those(wargear: Mapping[str, int], melee: bool) -> Counter[str]:
        weapons = ((sheet.weapon_by_id.get(item), count) for item, count in wargear.items())
        return Counter({w.id: n for w, n in weapons if w and any(each.melee == melee for each in w.profiles)})

    default = wargear_counts(models)
    unarmed = max(0, len(models) - those(known, True).total())
    spare = those(default, True) - Counter(known)
    extra = Counter([item for item, count in spare.most_common() for _ in range(count)][:unarmed])
    if not those(known, False):
        replaceable = {slug(name) for option in sheet.options for name in option.replaces}
        extra |= Counter({item: n for item, n in those(default, False).items() if item not in replaceable})
    return dict(extra)


def legal_size(unit: ArmyUnit, sheet: Datasheet) -> int:
    return next((size for size in sheet.sizes if size >= unit.size), sheet.sizes[-1])


def squad_of(unit: ArmyUnit, sheet: Datasheet, codex: Codex) -> tuple[dict[str, Any], list[str]]:
    """The nearest squad that the datasheet allows, and how it differs from the list."""
    size = legal_size(unit, sheet)
    models = min(size, unit.size)
    squad: dict[str, Any] = {"unit": sheet.id, "size": size}
    notes = []
    if size != unit.size:
        counted = f"{size} with {models} left" if models < size else f"{size}, with its wargear in proportion"
        notes.append(
            f"The list has {unit.size} models and the datasheet {sizes_in_words(sheet.sizes)}: it counts as {counted}."
        )
    if models < size:
        squad["models_left"] = models
    listed: Counter[str] = Counter()
    for item, count in (unit.wargear or {}).items():
        if now := sheet.wargear_now(item):
            listed[now] += count
    known = {item: max(1, round(n * models / unit.size)) for item, n in listed.items() if item in sheet.wargear_names}
    if over := [sheet.wargear_names[item] for item, count in known.items() if count > MAX_COPIES * models]:
        notes.append(f"Only {MAX_COPIES} for each model count of {', '.join(over)}.")
    lacking = [*unit.unknown_wargear, *(item for item in listed if item not in known)]
    if lacking:
        extra = _stand_ins(sheet, default_models(sheet, size)[size - models :], known) if known else {}
        names = ", ".join(f"{count}× {sheet.wargear_names[item]}" for item, count in extra.items())
        instead = f" It has the datasheet’s {names} instead." if extra else "" if known else " It has default wargear."
        notes.append(f"Not on the datasheet, so not counted: {', '.join(lacking)}.{instead}")
        known = dict(Counter(known) + Counter(extra))
    if known:
        squad["wargear"] = {item: min(count, MAX_COPIES * models) for item, count in known.items()}
    if rules := [rule for rule in (*unit.enhancements, *unit.options) if codex.named(rule)]:
        squad["rules"] = rules
    named = [codex.named(rule)[0].rule for rule in rules]
    notes += [f"{rule.name} is retired from the game." for rule in named if rule.entry.retired]
    if lacking := [*unit.unknown_enhancements, *(r for r in (*unit.enhancements, *unit.options) if r not in rules)]:
        notes.append(f"Not in the rule book, so not counted: {', '.join(lacking)}.")
    return squad, notes


def _groups(army: Army, sheets: dict[int, Datasheet]) -> Iterator[dict[str, int]]:
    groups = {place: {"unit": place} for place in sheets}
    for place in sorted(sheets, key=lambda place: sheets[place].role != "support"):
        joins = army.units[place].joins
        if joins is not None and joins in sheets and can_join(sheets[place]):
            roles = reversed(ATTACHED) if sheets[place].role == "support" else iter(ATTACHED)
            if role := next((role for role in roles if role not in groups[joins]), None):
                groups[joins][role] = groups.pop(place)["unit"]
    for group in groups.values():
        yield {role: group[role] for role in ("unit", *ATTACHED) if role in group}


def fielded(catalogue: Catalogue, army: Army) -> list[FieldedUnit]:
    """In the list's order. Entries without a datasheet are left out: `unfielded` gives those."""
    codex = codex_of(catalogue, army)
    sheets = {place: sheet for place, unit in enumerate(army.units) if (sheet := sheet_of(catalogue, army, unit))}
    shared: dict[str, Any] = {"faction": codex.faction.id} if codex.faction else {}
    detachments = [each for each in army.detachments if each in codex.detachments]
    lacking = [*army.unknown_detachments, *(each for each in army.detachments if each not in detachments)]
    retired = [codex.detachments[each] for each in detachments if codex.detachments[each].retired]
    names = numbered([sheets[place].name if place in sheets else unit.name for place, unit in enumerate(army.units)])
    found = []
    for group in _groups(army, sheets):
        side: dict[str, Any] = {**shared, "detachments": list(detachments)}
        notes = [f"The detachment “{each}” is not in the rule book, so not counted." for each in lacking]
        notes += [f"The detachment {each.name} is retired from the game." for each in retired]
        for role, place in group.items():
            squad, own = squad_of(army.units[place], sheets[place], codex)
            side.update(squad if role == "unit" else {role: squad})
            notes += [f"{sheets[place].name}: {note}" for note in own]
            notes += filter(None, [catalogue.why_not_offered(sheets[place])])
        notes += [
            f"{unit.name} counts as not attached to {army.units[unit.joins].name}."
            for place, unit in enumerate(army.units)
            if unit.joins is not None and (place in group.values()) != (unit.joins in group.values())
        ]
        leaders = tuple(sheets[place].name for role, place in group.items() if role != "unit")
        points = sum(army.units[place].points or 0 for place in group.values())
        found.append(FieldedUnit(group, names[group["unit"]], leaders, side, points, tuple(notes)))
    return found


def unfielded(catalogue: Catalogue, army: Army) -> list[ArmyUnit]:
    return [unit for unit in army.units if sheet_of(catalogue, army, unit) is None]


def title_of(catalogue: Catalogue, army: Army) -> str:
    """Such as "Tyranids, Invasion Fleet, 1,995 points"."""
    codex = codex_of(catalogue, army)
    detachments = " + ".join(codex.detachments[each].name for each in army.detachments if each in codex.detachments)
    points = f"{army.points:,} points" if army.points else ""
    return ", ".join(filter(None, (codex.faction.name if codex.faction else "Army", detachments, points)))
