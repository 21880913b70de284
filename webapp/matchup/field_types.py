"""The types of a request's fields: what each accepts, and its limits."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StringConstraints,
)

from webapp.engine.dice import Dice
from webapp.rules.names import did_you_mean, slug
from webapp.rules.notation.parser import MAX_LINE, parse_effect
from webapp.rules.notation.states import SITUATIONS, STATES
from webapp.rules.units.abilities import parse_ability

MAX_DEFENDING_WOUNDS = 1000
MAX_COUNT = 200
MAX_RULES = 40
MAX_OWN_LINES = 12
MAX_OWN_RULE = 600
MAX_NAME = 200
MAX_DISTANCE = 500


def _whole(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it must be a whole number")
    return value.strip().removesuffix("+").replace("−", "-") if isinstance(value, str) else value


def _inches(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it must be a number of inches")
    return value.strip().rstrip('"″') if isinstance(value, str) else value


def _edition(value: object) -> object:
    return int(str(value)) if value in ("10", "11") else value


def between(low: int, high: int) -> Any:
    return Field(ge=low, le=high)


def at_most(items: int) -> Any:
    """Stops at the first wrong item: those do not count towards the length, so nothing else would bound them."""
    return Field(max_length=items, fail_fast=True)


def dice_within(low: int, high: int) -> BeforeValidator:
    def check(value: object) -> str:
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise ValueError("it must be a number or dice such as D6+1")
        dice = Dice.parse(value)
        if not low <= dice.most <= high:
            raise ValueError(f"“{dice}” is outside the limit of {low} to {high}")
        return str(dice)

    text = Annotated[str, Field(description=f"Dice such as `2D6+1`, whose highest result is {low} to {high}.")]
    return BeforeValidator(check, json_schema_input_type=Annotated[int, between(low, high)] | text)


def _one_of(known: Mapping[str, str], what: str) -> AfterValidator:
    def check(name: str) -> str:
        if slug(name) not in known:
            raise ValueError(f"“{name}” is not a {what}.{did_you_mean(name, known)}")
        return slug(name)

    return AfterValidator(check)


def _line(text: str) -> str:
    parse_effect(text)
    return " ".join(text.split())  # A line break inside it would make two lines of it in a link.


def _short(lines: tuple[str, ...]) -> tuple[str, ...]:
    if sum(map(len, lines)) > MAX_OWN_RULE:
        raise ValueError(f"a rule of your own is limited to {MAX_OWN_RULE} characters, so that it fits in a link")
    return lines


def _skill(value: object) -> object:
    return None if isinstance(value, str) and value.strip().upper() in ("", "-", "N/A") else value


_WholeText = Annotated[str, Field(pattern=r"^\s*[-+−]?\d+\+?\s*$")]
_NoSkill = Literal["", "-", "N/A"]
Whole = Annotated[int, BeforeValidator(_whole, json_schema_input_type=int | _WholeText)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME)]
Names = Annotated[tuple[Name, ...], at_most(MAX_RULES)]
Threshold = Annotated[Whole, between(2, 6)]
Skill = Annotated[Threshold | None, BeforeValidator(_skill, json_schema_input_type=Threshold | _NoSkill | None)]
_Save = Annotated[Whole, between(2, 7)]
OptionalSave = Annotated[_Save | None, BeforeValidator(_skill, json_schema_input_type=_Save | _NoSkill | None)]
RollModifier = Annotated[Whole, between(-6, 6)]
StatModifier = Annotated[Whole, between(-20, 20)]
Leadership = Annotated[Whole, between(2, 12)]
WoundsLost = Annotated[Whole, between(0, MAX_DEFENDING_WOUNDS)]
Inches = Annotated[
    float,
    BeforeValidator(_inches, json_schema_input_type=float | str),
    between(0, MAX_DISTANCE),
    AfterValidator(lambda n: round(n, 2)),
]
Abilities = Annotated[tuple[Annotated[Name, AfterValidator(lambda text: str(parse_ability(text)))], ...], at_most(20)]
Counts = Annotated[dict[Name, Annotated[Whole, between(0, MAX_COUNT)]], Field(max_length=60)]
State = Annotated[Name, _one_of(STATES, "state"), Field(examples=list(STATES))]
Situation = Annotated[Name, _one_of(SITUATIONS, "situation"), Field(examples=list(SITUATIONS))]
EditionNumber = Annotated[
    Literal[11, 10], BeforeValidator(_edition, json_schema_input_type=Literal[11, 10, "11", "10"])
]
Reroll = Literal["ones", "failures", "non-critical"]
Trimmed = AfterValidator(lambda text: text.strip())
"""A link drops a part that is blank, by Python's idea of white space, which is wider than pydantic's."""
OwnRule = Annotated[
    tuple[Annotated[str, StringConstraints(max_length=MAX_LINE), AfterValidator(_line)], ...],
    at_most(MAX_OWN_LINES),
    AfterValidator(_short),
]
