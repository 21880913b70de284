"""The stored form of an army list, and how each of its units becomes an attacker or a defender."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from webapp.catalogue.catalogue import Catalogue, NotFound
from webapp.matchup.field_types import Name
from webapp.matchup.model import ATTACHED, Value
from webapp.matchup.units import MAX_COPIES, sizes_in_words
from webapp.rules.codex import Codex
from webapp.rules.names import slug
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.loadout import Model, default_models, wargear_counts
from webapp.rules.units.own import OWN, listed_as

MAX_UNITS = 100
MAX_MODELS = 100
MAX_WARGEAR = 60
MAX_COUNT = 200
MAX_DETACHMENTS = 6
MAX_ENHANCEMENTS = 4
MAX_UNREAD = 300
MAX_POINTS = 99_999
MAX_ARMY_NAME = 60

Counts = Annotated[dict[Name, Annotated[int, Field(ge=1, le=MAX_COUNT)]], Field(max_length=MAX_WARGEAR)]
Enhancements = Annotated[tuple[Name, ...], Field(max_length=MAX_ENHANCEMENTS)]
Detachments = Annotated[tuple[Name, ...], Field(max_length=MAX_DETACHMENTS)]


class ArmyUnit(Value):
    """One datasheet entry of a list, with the list's own counts. A leader is an entry of its own."""

    name: Name
    """As the list spells it."""
    unit: Name | None = None
    """The datasheet's id, or None if the catalogue has no such unit."""
    size: Annotated[int, Field(ge=1, le=MAX_MODELS)] = 1
    wargear: Counts | None = None
    """Counts for the whole unit, by wargear id. None where the list names none, which means the datasheet's default."""
    unknown_wargear: Counts = Field(default_factory=dict)
    """Wargear that the datasheet does not have, as the list spells it."""
    enhancements: Enhancements = ()
    """Rule ids."""
    unknown_enhancements: Enhancements = ()
    options: Enhancements = ()
    """The ids of choices made in the list, such as a mark of Chaos."""
    points: Annotated[int, Field(ge=0, le=MAX_POINTS)] | None = None
    warlord: bool = False
    joins: int | None = None
    """For an attached leader, the index of its bodyguard in `Army.units`."""
    remarks: Annotated[tuple[Name, ...], Field(max_length=MAX_WARGEAR)] = ()
    """What the list parser had to assume."""


class Army(Value):
    """A whole list. The list's own title and free text are not kept, since players put their names in those."""

    version: Literal[1] = 1
    name: Annotated[str, Field(max_length=MAX_ARMY_NAME)] = ""
    """Typed by the player on the review screen, and never taken from the list."""
    edition: Literal[11, 10] = 11
    faction: Name | None = None
    detachments: Detachments = ()
    """Ids."""
    unknown_detachments: Detachments = ()
    units: Annotated[tuple[ArmyUnit, ...], Field(max_length=MAX_UNITS)] = ()
    stated_points: Annotated[int, Field(ge=0, le=MAX_POINTS)] | None = None
    """The total that the list itself gives, if it gives one."""
    lines_left_out: Annotated[int, Field(ge=0)] = 0
    """How many lines were not understood, until the player has saved the review. The lines are not stored."""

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
    """Indexes into `Army.units`, by role: "unit" (the bodyguard), and any "leader" and "support"."""
    name: str
    """Without its leaders, and distinct within the army."""
    leaders: tuple[str, ...]
    side: dict[str, Any]
    """The JSON for this unit as the attacker or the defender of a matchup."""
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
    """The unit's datasheet, or None if it never had one or the catalogue has since lost it."""
    try:
        return catalogue.datasheet(unit.unit, army.edition) if unit.unit else None
    except NotFound:
        return None


def codex_of(catalogue: Catalogue, army: Army) -> Codex:
    return catalogue.codex(army.faction if army.faction in catalogue.factions else None, army.edition)


def can_join(sheet: Datasheet) -> bool:
    return bool(sheet.role) or any(model.character for model in sheet.models)


def may_lead(leader: Datasheet, bodyguard: Datasheet) -> bool:
    """An own unit that stands for no published datasheet is on no leader's list, and has no list of its own."""
    if not can_join(leader):
        return False
    if leader.id.startswith(OWN) and not leader.leads:
        return not can_join(bodyguard)
    if listed_as(bodyguard).startswith(OWN):
        return bool(leader.leads) and not can_join(bodyguard)
    return listed_as(bodyguard) in leader.leads


def _replacement_weapons(sheet: Datasheet, models: list[Model], known: dict[str, int]) -> dict[str, int]:
    """The default weapons to use when the list's are not on the datasheet, so that the unit can still attack."""

    def weapons_in(wargear: Mapping[str, int], melee: bool) -> Counter[str]:
        weapons = ((sheet.weapon_by_id.get(item), count) for item, count in wargear.items())
        return Counter({w.id: n for w, n in weapons if w and any(each.melee == melee for each in w.profiles)})

    default = wargear_counts(models)
    unarmed = max(0, len(models) - weapons_in(known, True).total())
    spare = weapons_in(default, True) - Counter(known)
    extra = Counter([item for item, count in spare.most_common() for _ in range(count)][:unarmed])
    if not weapons_in(known, False):
        replaceable = {slug(name) for option in sheet.options for name in option.replaces}
        extra |= Counter({item: n for item, n in weapons_in(default, False).items() if item not in replaceable})
    return dict(extra)


def nearest_legal_size(unit: ArmyUnit, sheet: Datasheet) -> int:
    """The next size up that the datasheet allows, or its largest."""
    return next((size for size in sheet.sizes if size >= unit.size), sheet.sizes[-1])


def size_note(unit: ArmyUnit, sheet: Datasheet) -> str:
    """What becomes of a size that the datasheet does not allow. Empty if it does."""
    size = nearest_legal_size(unit, sheet)
    if size == unit.size:
        return ""
    counted = f"{size} with {unit.size} left" if unit.size < size else f"{size}, with its wargear in proportion"
    listed = f"{unit.size} model{'s' * (unit.size > 1)}"
    return f"The list has {listed} and the datasheet {sizes_in_words(sheet.sizes)}: it counts as {counted}."


def wargear_of(unit: ArmyUnit, sheet: Datasheet) -> dict[str, int]:
    """The wargear that the list names, by today's ids, or else the datasheet's default for the unit's size."""
    counts: Counter[str] = Counter()
    for item, count in (unit.wargear or {}).items():
        if now := sheet.wargear_now(item):
            counts[now] += count
    return dict(counts or wargear_counts(default_models(sheet, nearest_legal_size(unit, sheet))[-unit.size :]))


def unit_labels(catalogue: Catalogue, army: Army) -> list[str]:
    """The name to show for each entry. Those of one name are numbered, so that a leader can join one of them."""
    names = [sheet.title if (sheet := sheet_of(catalogue, army, unit)) else unit.name for unit in army.units]
    return [f"{n} {names[: at + 1].count(n)}" if names.count(n) > 1 else n for at, n in enumerate(names)]


def _matchup_squad(unit: ArmyUnit, sheet: Datasheet, codex: Codex) -> tuple[dict[str, Any], list[str]]:
    """The entry as a matchup's `Squad`, bent to fit its datasheet, and a note on each thing that was changed."""
    size = nearest_legal_size(unit, sheet)
    models = min(size, unit.size)
    squad: dict[str, Any] = {"unit": sheet.id, "size": size}
    notes = list(filter(None, [size_note(unit, sheet)]))
    if models < size:
        squad["models_left"] = models
    listed = wargear_of(unit, sheet) if unit.wargear else {}
    known = {item: max(1, round(n * models / unit.size)) for item, n in listed.items() if item in sheet.wargear_names}
    if over := [sheet.wargear_names[item] for item, count in known.items() if count > MAX_COPIES * models]:
        notes.append(f"Only {MAX_COPIES} for each model count of {', '.join(over)}.")
    missing = [*unit.unknown_wargear, *(item for item in listed if item not in known)]
    if missing:
        extra = _replacement_weapons(sheet, default_models(sheet, size)[size - models :], known) if known else {}
        names = ", ".join(f"{count}× {sheet.wargear_names[item]}" for item, count in extra.items())
        instead = f" It has the datasheet’s {names} instead." if extra else "" if known else " It has default wargear."
        notes.append(f"Not on the datasheet, so not counted: {', '.join(missing)}.{instead}")
        known = dict(Counter(known) + Counter(extra))
    if known:
        squad["wargear"] = {item: min(count, MAX_COPIES * models) for item, count in known.items()}
    if rules := [rule for rule in (*unit.enhancements, *unit.options) if codex.named(rule)]:
        squad["rules"] = rules
    named = [codex.named(rule)[0].rule for rule in rules]
    notes += [f"{rule.name} is retired from the game." for rule in named if rule.entry.retired]
    if missing := [*unit.unknown_enhancements, *(r for r in (*unit.enhancements, *unit.options) if r not in rules)]:
        notes.append(f"Not in the rule book, so not counted: {', '.join(missing)}.")
    return squad, notes


def _attached_units(army: Army, sheets: dict[int, Datasheet]) -> Iterator[dict[str, int]]:
    """Each bodyguard with its leaders, as indexes by role. A leader with no free role stays on its own."""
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
    """The army's units with their leaders attached, in the list's order. Those with no datasheet are left out."""
    codex = codex_of(catalogue, army)
    sheets = {place: sheet for place, unit in enumerate(army.units) if (sheet := sheet_of(catalogue, army, unit))}
    shared: dict[str, Any] = {"faction": codex.faction.id} if codex.faction else {}
    detachments = [each for each in army.detachments if each in codex.detachments]
    missing = [*army.unknown_detachments, *(each for each in army.detachments if each not in detachments)]
    retired = [codex.detachments[each] for each in detachments if codex.detachments[each].retired]
    names = unit_labels(catalogue, army)
    found = []
    for group in _attached_units(army, sheets):
        side: dict[str, Any] = {**shared, "detachments": list(detachments)}
        notes = [f"The detachment “{each}” is not in the rule book, so not counted." for each in missing]
        notes += [f"The detachment {each.name} is retired from the game." for each in retired]
        for role, place in group.items():
            squad, squad_notes = _matchup_squad(army.units[place], sheets[place], codex)
            side.update(squad if role == "unit" else {role: squad})
            notes += [f"{sheets[place].title}: {note}" for note in squad_notes]
            notes += filter(None, [catalogue.why_not_offered(sheets[place])])
        notes += [
            f"{names[place]} counts as not attached to {names[unit.joins]}."
            for place, unit in enumerate(army.units)
            if unit.joins is not None and (place in group.values()) != (unit.joins in group.values())
        ]
        leaders = tuple(sheets[place].title for role, place in group.items() if role != "unit")
        points = sum(army.units[place].points or 0 for place in group.values())
        found.append(FieldedUnit(group, names[group["unit"]], leaders, side, points, tuple(notes)))
    return found


def units_without_datasheet(catalogue: Catalogue, army: Army) -> list[ArmyUnit]:
    return [unit for unit in army.units if sheet_of(catalogue, army, unit) is None]


def title_of(catalogue: Catalogue, army: Army) -> str:
    return army.name or summary_of(catalogue, army)


def summary_of(catalogue: Catalogue, army: Army) -> str:
    """Such as "Tyranids, Invasion Fleet, 1,995 points"."""
    codex = codex_of(catalogue, army)
    detachments = " + ".join(codex.detachments[each].name for each in army.detachments if each in codex.detachments)
    points = f"{army.points:,} points" if army.points else ""
    return ", ".join(filter(None, (codex.faction.name if codex.faction else "Army", detachments, points)))
