"""The matchup. The form, the link and the JSON request are three spellings of this one value."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from webapp.engine.dice import Dice
from webapp.matchup.errors import first_mistake
from webapp.matchup.goals import read_goal
from webapp.rules.names import did_you_mean, slug
from webapp.rules.notation.parser import MAX_LINE, parse_effect
from webapp.rules.notation.states import SITUATIONS, STATES
from webapp.rules.units.abilities import parse_ability

MAX_ATTACK_DICE = 2000
MAX_DEFENDING_WOUNDS = 1000
MAX_WEAPONS = 30
MAX_MODEL_GROUPS = 20
MAX_PASSENGERS = 6
MAX_COUNT = 200
MAX_RULES = 40
MAX_OWN_LINES = 12
MAX_OWN_RULE = 600
MAX_NAME = 200
MAX_PIN = 2000
MAX_FOCUS = 4000
MAX_SWAPPED = 6000
MAX_DISTANCE = 500
MAX_CHARGE = 12
MAX_COMMAND_POINTS = 20
MAX_ROLLED = 9999
MAX_DAMAGE_ROLLS = 8


def _whole(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it must be a whole number")
    return value.strip().removesuffix("+").replace("−", "-") if isinstance(value, str) else value


def _inches(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it must be a number of inches")
    return value.strip().rstrip('"″') if isinstance(value, str) else value


def _between(low: int, high: int) -> Any:
    return Field(ge=low, le=high)


def _at_most(items: int) -> Any:
    """Stops at the first wrong item: those do not count towards the length, so nothing else would bound them."""
    return Field(max_length=items, fail_fast=True)


def _dice(low: int, high: int) -> BeforeValidator:
    def check(value: object) -> str:
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise ValueError("it must be a number or dice such as D6+1")
        dice = Dice.parse(value)
        if not low <= dice.most <= high:
            raise ValueError(f"“{dice}” is outside the limit of {low} to {high}")
        return str(dice)

    return BeforeValidator(check)


def _one_of(known: Mapping[str, str], what: str) -> Callable[[str], str]:
    def check(name: str) -> str:
        if slug(name) not in known:
            raise ValueError(f"“{name}” is not a {what}.{did_you_mean(name, known)}")
        return slug(name)

    return check


def _line(text: str) -> str:
    parse_effect(text)
    return " ".join(text.split())  # A line break inside it would make two lines of it in a link.


def _short(lines: tuple[str, ...]) -> tuple[str, ...]:
    if sum(map(len, lines)) > MAX_OWN_RULE:
        raise ValueError(f"a rule of your own is limited to {MAX_OWN_RULE} characters, so that it fits in a link")
    return lines


def _skill(value: object) -> object:
    return None if isinstance(value, str) and value.strip().upper() in ("", "-", "N/A") else value


Whole = Annotated[int, BeforeValidator(_whole)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME)]
Names = Annotated[tuple[Name, ...], _at_most(MAX_RULES)]
Threshold = Annotated[Whole, _between(2, 6)]
OptionalSave = Annotated[Annotated[Whole, _between(2, 7)] | None, BeforeValidator(_skill)]
RollModifier = Annotated[Whole, _between(-6, 6)]
StatModifier = Annotated[Whole, _between(-20, 20)]
Leadership = Annotated[Whole, _between(2, 12)]
WoundsLost = Annotated[Whole, _between(0, MAX_DEFENDING_WOUNDS)]
Inches = Annotated[float, BeforeValidator(_inches), _between(0, MAX_DISTANCE), AfterValidator(lambda n: round(n, 2))]
Abilities = Annotated[tuple[Annotated[Name, AfterValidator(lambda text: str(parse_ability(text)))], ...], _at_most(20)]
Counts = Annotated[dict[Name, Annotated[Whole, _between(0, MAX_COUNT)]], Field(max_length=60)]
Reroll = Literal["ones", "failures", "non-critical"]
_Trimmed = AfterValidator(lambda text: text.strip())
"""A link drops a part that is blank, by Python's idea of white space, which is wider than pydantic's."""


class Value(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class PlainWeapon(Value):
    count: Annotated[Whole, _between(1, MAX_ATTACK_DICE)] = 1
    attacks: Annotated[str, _dice(1, 999)]
    skill: Annotated[Threshold | None, BeforeValidator(_skill)]
    strength: Annotated[str, _dice(1, 99)]
    ap: Annotated[Whole, _between(-9, 0)] = 0
    damage: Annotated[str, _dice(1, 60)]
    abilities: Abilities = ()

    @model_validator(mode="before")
    @classmethod
    def _torrent_needs_no_skill(cls, given: object) -> object:
        abilities = given.get("abilities") if isinstance(given, dict) else None
        if (
            isinstance(given, dict)
            and isinstance(abilities, list)
            and "torrent" in (slug(str(a)[:20]) for a in abilities[:20])
        ):
            return {**given, "skill": None}
        return given


class PlainModel(Value):
    count: Annotated[Whole, _between(1, MAX_DEFENDING_WOUNDS)] = 1
    toughness: Annotated[Whole, _between(1, 99)]
    save: Annotated[Whole, _between(2, 7)]
    wounds: Annotated[Whole, _between(1, MAX_DEFENDING_WOUNDS)]
    invuln: OptionalSave = None
    feel_no_pain: OptionalSave = None
    leadership: Leadership | None = None
    character: bool = False
    wounds_lost: WoundsLost = 0


class AttackerModifiers(Value):
    hit: RollModifier = 0
    wound: RollModifier = 0
    skill: RollModifier = 0
    attacks: StatModifier = 0
    strength: StatModifier = 0
    ap: StatModifier = 0
    damage: StatModifier = 0
    critical_hit: Threshold | None = None
    critical_wound: Threshold | None = None
    reroll_hit: Reroll | None = None
    reroll_wound: Reroll | None = None
    reroll_one_hit: bool = False
    reroll_one_wound: bool = False
    abilities: Abilities = ()


class DefenderModifiers(Value):
    hit: RollModifier = 0
    wound: RollModifier = 0
    ap: StatModifier = 0
    damage: StatModifier = 0
    halve_damage: bool = False
    invuln: OptionalSave = None
    feel_no_pain: OptionalSave = None
    feel_no_pain_mortal: OptionalSave = None
    stealth: bool = False


class Squad(Value):
    """One datasheet of a unit."""

    unit: Name | None = None
    size: Annotated[Whole, _between(1, 100)] | None = None
    models_left: Annotated[Whole, _between(1, 100)] | None = None
    wounds_lost: WoundsLost = 0
    wargear: Counts | None = None
    """Among the living models."""
    starting_wargear: Counts | None = None
    """Before any losses. Without `wargear`, the living have what is left of this."""
    profiles: Annotated[dict[Name, Name], Field(max_length=60)] = {}
    rules: Names = ()


class Side(Squad):
    faction: Name | None = None
    leader: Squad | None = None
    support: Squad | None = None
    detachments: Annotated[tuple[Name, ...], _at_most(6)] = ()
    rules_off: Names = ()
    own_rule: Annotated[
        tuple[Annotated[str, StringConstraints(max_length=MAX_LINE), AfterValidator(_line)], ...],
        _at_most(MAX_OWN_LINES),
        AfterValidator(_short),
    ] = ()
    state: Annotated[tuple[Annotated[Name, AfterValidator(_one_of(STATES, "state"))], ...], _at_most(40)] = ()
    keywords: Names = ()


class Passenger(Value):
    """A unit in the attacker, and those of its guns that are fired through the Firing Deck."""

    unit: Name
    weapons: Counts | None = None


class Attacker(Side):
    passengers: Annotated[tuple[Passenger, ...], _at_most(MAX_PASSENGERS)] = ()
    weapons: Annotated[tuple[PlainWeapon, ...], _at_most(MAX_WEAPONS)] = ()
    leadership: Leadership | None = None
    modifiers: AttackerModifiers = AttackerModifiers()
    order: Names = ()
    """The weapons that go first. It overrides `choices.weapon_order`."""
    left_out: Names = ()
    """The weapons that do not attack."""

    @property
    def plain(self) -> bool:
        return bool(self.weapons)


class Defender(Side):
    models: Annotated[tuple[PlainModel, ...], _at_most(MAX_MODEL_GROUPS)] = ()
    modifiers: DefenderModifiers = DefenderModifiers()
    allocation: Names = ()
    """The models that take wounds first."""

    @property
    def plain(self) -> bool:
        return bool(self.models)


class Choices(Value):
    weapon_order: Literal["best", "listed"] = "best"
    lethal_hits: Literal["best", "always", "never"] = "best"
    rerolls: Literal["failures", "non-critical", "best"] = "failures"
    precision: bool = True
    reduce_devastating: bool | None = None
    fixed_toughness: bool | None = None
    zero_damage_is_final: bool | None = None


_blank = BeforeValidator(lambda value: None if value == "" else value)


class ExchangeOptions(Value):
    """What an exchange needs beyond its matchup."""

    charge: Annotated[Annotated[Whole, _between(1, MAX_CHARGE)] | None, _blank] = None
    """The gap in inches, rounded up."""
    charge_modifier: RollModifier = 0
    first: Annotated[Literal["attacker", "defender"] | None, _blank] = None


class CommandPoints(Value):
    """What each side has for this attack, counting stratagems that are on already."""

    attacker: Annotated[Whole, _between(0, MAX_COMMAND_POINTS)] = 2
    defender: Annotated[Whole, _between(0, MAX_COMMAND_POINTS)] = 2


DiceCount = Annotated[Whole, _between(0, MAX_ROLLED)]
Stage = Literal["hits", "wounds", "unsaved", "charge"]


def _place_as_text(value: object) -> object:
    return str(value) if isinstance(value, int) and not isinstance(value, bool) else value


def _as_id(name: str) -> str:
    """A comma would split it in a link."""
    return slug(name) or "?"


RolledWeapon = Annotated[Name, BeforeValidator(_place_as_text)]
"""A name, or a place among the weapons of the answer without `rolled`."""


class Rolled(Value):
    """The dice so far. docs/advice.md says what each count includes."""

    weapon: RolledWeapon | None = None
    stage: Stage | None = None
    count: DiceCount | None = None
    critical: DiceCount | None = None
    out_of: DiceCount | None = None
    """The most that `count` can be after the stage before, which tells whether any die failed."""
    damage: Annotated[tuple[DiceCount, ...], _at_most(MAX_DAMAGE_ROLLS)] = ()
    """What the Damage dice of the first unsaved attacks showed."""
    rerolled: DiceCount = 0
    """How many of the failed dice are second rolls. With `damage`, 1 says that the last roll is."""
    done: Annotated[tuple[Annotated[RolledWeapon, AfterValidator(_as_id)], ...], _at_most(2 * MAX_WEAPONS)] | None = (
        None
    )
    """The weapons that are finished. By default, those before `weapon`."""
    lost: WoundsLost = 0
    """Wounds that they took, beyond those that the defender is given with."""
    lost_to_precision: WoundsLost = 0
    used: Names = ()
    kept: Names = ()
    """Once-only effects that are gone, and those still in hand. Any other is gone if a roll that it helps is past."""

    @model_validator(mode="after")
    def _is_whole(self) -> "Rolled":
        if (self.stage is None) != (self.count is None):
            raise ValueError("give both the stage and the count that the dice showed")
        if self.stage not in (None, "charge") and self.weapon is None:
            raise ValueError("say which weapon was rolled")
        if self.stage == "charge" and (self.weapon or self.done or self.lost or self.lost_to_precision):
            raise ValueError("a charge is rolled before any weapon")
        if self.stage == "charge" and self.count not in range(2, 13):
            raise ValueError("the two dice of a charge show 2 to 12, before anything is added")
        if (self.critical or 0) > (self.count or 0):
            raise ValueError("the count includes the critical ones, so there cannot be more of those")
        if self.out_of is not None and (self.count or 0) > self.out_of:
            raise ValueError(f"the stage before allows a count of {self.out_of} at most")
        if len(self.damage) > ((self.count or 0) if self.stage == "unsaved" else 0):
            raise ValueError("Damage is rolled once for each unsaved attack")
        return self


class Matchup(Value):
    """A side may still be empty, as on a page where no unit has been picked yet."""

    edition: Annotated[Literal[11, 10], BeforeValidator(lambda v: int(v) if v in ("10", "11") else v)] = 11
    phase: Literal["shooting", "fight"] = "shooting"
    situation: Annotated[
        tuple[Annotated[Name, AfterValidator(_one_of(SITUATIONS, "situation"))], ...], _at_most(40)
    ] = ()
    distance: Inches | None = None
    """To the target. It holds only in the Shooting phase."""
    attacker: Attacker = Attacker()
    defender: Defender = Defender()
    choices: Choices = Choices()
    rolled: Annotated[Rolled | None, AfterValidator(lambda given: None if given == Rolled() else given)] = None
    goal: Annotated[str, AfterValidator(lambda text: str(read_goal(text) or ""))] = ""
    """What advice is judged by. It does not bear on the odds."""
    pin: Annotated[str, StringConstraints(max_length=MAX_PIN), _Trimmed] = ""
    """The query of another matchup, which Compare lays under this one. It does not bear on the odds."""
    focus: Annotated[str, StringConstraints(max_length=MAX_FOCUS), _Trimmed] = ""
    """The other attackers of focus fire. The page's answer includes them."""
    exchange: ExchangeOptions | None = None
    """If given, the page's answer is that of the whole exchange."""
    command_points: CommandPoints = CommandPoints()
    """What advice may spend."""
    swapped: Annotated[str, StringConstraints(max_length=MAX_SWAPPED), _Trimmed] = ""
    """The query of what held only for the opposite roles, which the next Swap brings back."""

    def side(self, name: str) -> Attacker | Defender:
        return self.attacker if name == "attacker" else self.defender

    def with_side(self, name: str, **changes: object) -> "Matchup":
        """Does not validate: for values that the program made."""
        return self.model_copy(update={name: self.side(name).model_copy(update=changes)})


SIDES = ("attacker", "defender")
ATTACHED = ("leader", "support")

_FIELDS = frozenset(
    name
    for model in (Matchup, Attacker, Defender, Choices, PlainWeapon, PlainModel, AttackerModifiers, DefenderModifiers)
    for name in model.model_fields
) | frozenset(Rolled.model_fields)


def read_matchup(plain: object) -> Matchup:
    """Raises BadInput."""
    try:
        return Matchup.model_validate(plain)
    except ValidationError as error:
        raise first_mistake(error, _FIELDS) from None
