"""Validates the editor's fields, and builds the unit to store. The limits are those of plain profiles."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError

from webapp.catalogue.catalogue import Catalogue
from webapp.custom_units.datasheets import original_of
from webapp.custom_units.fields import TABLES, Fields, counted_name, split_names
from webapp.custom_units.pasting import MAX_ABILITIES
from webapp.custom_units.unit import OwnUnit
from webapp.engine.dice import Dice
from webapp.matchup import field_types
from webapp.matchup import model as plain
from webapp.matchup.errors import BadInput, Path, shortened
from webapp.matchup.field_types import Leadership, OptionalSave, Whole
from webapp.matchup.model import PlainModel, PlainWeapon, Value
from webapp.matchup.units import MAX_COPIES
from webapp.rules.book import Rule, RuleEntry
from webapp.rules.names import closest, did_you_mean, rule_slug, slug
from webapp.rules.resolve.selection import printed_rules
from webapp.rules.units.abilities import TITLES, parse_ability
from webapp.rules.units.datasheet import Damaged, Datasheet

MAX_NAME = 120
MAX_MODELS = 100
MAX_PROFILES = 60
MAX_PRICES = 30
MAX_CARRIED = 200
MAX_LINES = 40
"""NotationLines of notation, summed over a unit's abilities."""


def _check_name(text: str) -> str:
    if not rule_slug(text) or not text.isprintable() or ";" in text:
        raise ValueError("a name needs a letter from A to Z or a digit, on one line, and no semicolon")
    return text


def _check_weapon_ability(text: str) -> str:
    """An unknown ability is kept, and shown as not modelled. What looks like a mistyped core ability is refused."""
    try:
        return str(parse_ability(text))
    except ValueError:
        if slug(text) in TITLES or re.search(r"\d", text) or closest(text, TITLES.values(), 85):
            raise
    return text


def _check_core_ability(text: str) -> str:
    if found := re.fullmatch(r"(?:feel no pain|fnp) ?(\d+)\+?", text, re.IGNORECASE):
        if found[1] not in tuple("23456"):
            raise ValueError("Feel No Pain is from 2+ to 6+")
        return f"Feel No Pain {found[1]}+"
    if slug(text).startswith("feel-no-pain"):
        raise ValueError(f"write “{text}” as Feel No Pain 5+, or as an ability if it has a condition")
    return "Stealth" if slug(text) == "stealth" else text


def _parse_wargear(text: str) -> list[str]:
    """“Rifle; 2 x Blade” gives Rifle, Blade, Blade."""
    copies = list(map(counted_name, split_names(text)))
    if any(count > MAX_COPIES for count, _ in copies):
        raise ValueError(f"a model is limited to {MAX_COPIES} of each")
    return [name for count, name in copies for _ in range(count)]


def _parse_notation(text: str) -> tuple[str, ...]:
    lines = tuple(filter(None, map(str.strip, text.splitlines())))
    if len(lines) > field_types.MAX_OWN_LINES or sum(map(len, lines)) > field_types.MAX_OWN_RULE:
        raise ValueError(
            f"it is limited to {field_types.MAX_OWN_LINES} lines and {field_types.MAX_OWN_RULE} characters"
        )
    if lines:
        Rule("", "", "", RuleEntry(kind="ability", effects=list(lines))).check()
    return lines


def parse_rule_entry(text: str) -> RuleEntry:
    """A pasted ability's parsed rule travels in a hidden field as JSON, so it is checked like any other input."""
    try:
        if len(text) > 3000:
            raise ValueError
        entry = RuleEntry.model_validate_json(text).model_copy(update={"also": []})
        Rule("", "", "", entry).check()
    except ValueError:
        raise ValueError("what was read from its wording is damaged: remove it, or paste the datasheet again") from None
    return entry


def _between(low: int, high: int) -> Any:
    return Field(ge=low, le=high)


Name = Annotated[str, StringConstraints(max_length=MAX_NAME), AfterValidator(_check_name)]
SplitNames = BeforeValidator(split_names)
Names = Annotated[tuple[Name, ...], Field(max_length=field_types.MAX_RULES), SplitNames]
NotationLines = Annotated[tuple[str, ...], BeforeValidator(_parse_notation)]
Range = Annotated[
    Annotated[Whole, _between(0, 999)] | None,
    BeforeValidator(lambda text: None if text.lower() == "melee" else text.strip('"”″ ')),
]
_IGNORE_EXTRA = ConfigDict(extra="ignore")


class ModelRow(PlainModel):
    model_config = _IGNORE_EXTRA
    name: Name
    original_name: Name = ""
    fewest: Annotated[Whole, _between(0, MAX_MODELS)]
    most: Annotated[Whole, _between(1, MAX_MODELS)]
    leadership: Leadership
    move: Annotated[str, StringConstraints(max_length=12)] = ""
    control: Annotated[Whole, _between(0, 999)] = 0
    invuln_ranged: OptionalSave = None
    invuln_melee: OptionalSave = None
    champion: bool = False
    keywords: Names = ()
    wargear: Annotated[tuple[Name, ...], Field(max_length=MAX_CARRIED), BeforeValidator(_parse_wargear)] = ()


class WeaponRow(PlainWeapon):
    model_config = _IGNORE_EXTRA
    name: Name
    original_name: Name = ""
    profile: Name = ""
    range: Range
    abilities: Annotated[
        tuple[Annotated[Name, AfterValidator(_check_weapon_ability)], ...], Field(max_length=20), SplitNames
    ] = ()


class AbilityRow(Value):
    model_config = _IGNORE_EXTRA
    name: Name
    lines: NotationLines = ()
    optional: bool = False
    copied: bool = False
    book: Annotated[str, StringConstraints(max_length=MAX_NAME)] = ""
    read: Annotated[RuleEntry | None, BeforeValidator(parse_rule_entry)] = None


class PriceRow(Value):
    model_config = _IGNORE_EXTRA
    models: Annotated[Whole, _between(1, MAX_MODELS)]
    cost: Annotated[Whole, _between(0, 9999)]
    first: Annotated[Whole, _between(1, 99)] = 1
    last: Annotated[Whole, _between(1, 99)] | None = None


class EditorForm(Value):
    model_config = _IGNORE_EXTRA
    name: Name
    faction: field_types.Name
    edition: Literal["11", "10"] = "11"
    original: Annotated[str, StringConstraints(max_length=field_types.MAX_NAME)] = ""
    copy_of_original: bool = False
    role: Literal["leader", "support"] | None = None
    keywords: Names = ()
    faction_keywords: Names = ()
    core: Annotated[
        tuple[Annotated[Name, AfterValidator(_check_core_ability)], ...], Field(max_length=20), SplitNames
    ] = ()
    army: Names = ()
    gear: Annotated[tuple[Name, ...], Field(max_length=30), SplitNames] = ()
    dropped: Annotated[tuple[field_types.Name, ...], Field(max_length=2 * MAX_ABILITIES), SplitNames] = ()
    models: Annotated[tuple[ModelRow, ...], Field(max_length=plain.MAX_MODEL_GROUPS)]
    weapons: Annotated[tuple[WeaponRow, ...], Field(max_length=MAX_PROFILES)]
    abilities: Annotated[tuple[AbilityRow, ...], Field(max_length=MAX_ABILITIES)]
    points: Annotated[tuple[PriceRow, ...], Field(max_length=MAX_PRICES)]
    damaged: Annotated[Whole, _between(1, field_types.MAX_DEFENDING_WOUNDS)] | None = None
    damaged_lines: NotationLines = ()
    damaged_gap: bool = False


class InvalidUnit(ValueError):
    def __init__(self, errors: list[BadInput]) -> None:
        super().__init__(errors[0].message)
        self.errors = errors


def _field_errors(error: ValidationError) -> Iterator[BadInput]:
    """Pydantic's messages, in a player's words."""
    for each in error.errors(include_url=False):
        path = each["loc"][: 3 if each["loc"][0] in TABLES else 1]
        problem = each["msg"].removeprefix("Value error, ").replace("Input", "it").replace("String", "it")
        problem = problem.replace("Tuple", "it").replace(" after validation", "")
        if each["type"] in ("int_parsing", "int_parsing_size"):
            problem = f"“{shortened(each['input'])}” is not a whole number"
        problem = "fill this in" if each["type"] == "missing" else problem
        yield BadInput(path, problem + "." * (problem[-1] not in ".?"))


def _duplicates(names: list[Any], table: str, key: str, problem: str) -> Iterator[tuple[Path, str]]:
    yield from (((table, place, key), problem) for place, name in enumerate(names) if name in names[:place])


def _model_errors(form: EditorForm) -> Iterator[tuple[Path, str]]:
    known = {slug(name): name for name in (*(row.name for row in form.weapons), *form.gear)}
    carried: Counter[str] = Counter()
    for place, row in enumerate(form.models):
        if row.fewest > row.most:
            yield ("models", place, "most"), f"it cannot be under the fewest, {row.fewest}."
        for name, count in Counter(row.wargear).items():
            carried[slug(name)] += count * row.most
            if slug(name) not in known:
                hint = did_you_mean(name, known.values())
                yield ("models", place, "wargear"), f"“{name}” is not among the weapons or other wargear.{hint}"
            elif count > MAX_COPIES or carried[slug(name)] > MAX_CARRIED:
                limit = f"{MAX_COPIES} for a model and {MAX_CARRIED} for the unit"
                yield ("models", place, "wargear"), f"“{name}” is limited to {limit}."
    if not form.models:
        yield ("models",), "a unit needs a model."
    if (size := sum(row.most for row in form.models)) > MAX_MODELS:
        yield ("models",), f"the unit can have {size} models, and the limit is {MAX_MODELS}."
    if (wounds := sum(row.most * row.wounds for row in form.models)) > field_types.MAX_DEFENDING_WOUNDS:
        yield ("models",), f"they can have {wounds:,} wounds, and the limit is {field_types.MAX_DEFENDING_WOUNDS:,}."
    attacks: dict[str, int] = {}
    for weapon in form.weapons:
        attacks[slug(weapon.name)] = max(attacks.get(slug(weapon.name), 0), Dice.parse(weapon.attacks).most)
    if (dice := sum(count * carried[item] for item, count in attacks.items())) > plain.MAX_ATTACK_DICE:
        yield ("weapons",), f"they can make {dice:,} attacks, and the limit is {plain.MAX_ATTACK_DICE:,}."
    if len(attacks) > plain.MAX_WEAPONS:
        yield ("weapons",), f"a unit is limited to {plain.MAX_WEAPONS} weapons."
    if form.weapons and form.models and not carried:
        yield ("models", 0, "wargear"), f"name the weapons that it carries, such as {form.weapons[0].name}."


def _unit_errors(catalogue: Catalogue, form: EditorForm) -> Iterator[tuple[Path, str]]:
    """The checks that involve more than one field."""
    if form.faction not in catalogue.factions:
        yield ("faction",), "choose one from the list."
    yield from _model_errors(form)
    profiles = [(slug(row.name), slug(row.profile), row.range is None) for row in form.weapons]
    yield from _duplicates(profiles, "weapons", "profile", "rows of one name are one weapon: name each profile.")
    names = [rule_slug(row.name) for row in form.abilities]
    yield from _duplicates(names, "abilities", "name", "another ability has this name.")
    entries = [row.read or RuleEntry(kind="ability") for row in form.abilities]
    read = sum(len(each.effects) + len(each.exchange) + sum(map(len, each.options.values())) for each in entries)
    if read + sum(len(row.lines) for row in form.abilities) > MAX_LINES:
        yield ("abilities",), f"they are limited to {MAX_LINES} notation lines in all."
    if form.damaged and not (form.damaged_lines or form.damaged_gap):
        yield ("damaged_lines",), "say what the bracket does, as in “this model: -1 to hit”."
    if form.damaged_lines and not form.damaged:
        yield ("damaged",), "say from how many wounds left the bracket holds, or clear its lines."
    try:
        for rule in printed_rules(Datasheet("", "", (), (), damaged=Damaged(1, form.damaged_lines, "-"))):
            rule.check()
    except ValueError as error:
        yield ("damaged_lines",), str(error)


def _filled_in(row: Fields) -> Fields:
    return {key: value for key, value in row.items() if value != ""}


def validate_unit(catalogue: Catalogue, fields: Fields) -> OwnUnit:
    """Raises InvalidUnit. Each message is worded to follow its field's label, as in “Damage: fill this in”."""
    try:
        form = EditorForm.model_validate(
            _filled_in(fields) | {table: list(map(_filled_in, fields[table])) for table in TABLES}
        )
    except ValidationError as error:
        raise InvalidUnit(list(_field_errors(error))) from None
    if found := [BadInput(*error) for error in _unit_errors(catalogue, form)]:
        raise InvalidUnit(found)
    unused = {"__all__": {"count", "wounds_lost"}}
    unit = form.model_dump(exclude={"models": unused, "weapons": unused}, by_alias=True)
    lone_character = len(form.models) == 1 and "character" in map(slug, form.keywords)
    for row in unit["models"]:
        row.update({key: None for key in row if key.startswith(("invuln", "feel")) and row[key] == 7})
        row["character"] |= lone_character
    unit["faction_keywords"] = form.faction_keywords or catalogue.factions[form.faction].keywords
    offered = original_of(catalogue, form.original, int(form.edition))[1] if form.copy_of_original else []
    kept = {rule_slug(row.name) for row in form.abilities if row.copied}
    unit["dropped"] = sorted({*form.dropped, *(rule.slug for rule in offered)} - kept)
    return OwnUnit.model_validate(unit)
