"""The matchup. The form, the link and the JSON request are three spellings of this one value."""

from typing import Annotated, Literal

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

from webapp.matchup.errors import first_mistake
from webapp.matchup.field_types import (
    MAX_DEFENDING_WOUNDS,
    Abilities,
    Counts,
    EditionNumber,
    Inches,
    Leadership,
    Name,
    Names,
    OptionalSave,
    OwnRule,
    Reroll,
    RollModifier,
    Situation,
    Skill,
    State,
    StatModifier,
    Threshold,
    Trimmed,
    Whole,
    WoundsLost,
    at_most,
    between,
    dice_within,
)
from webapp.matchup.goals import read_goal
from webapp.rules.names import slug

MAX_ATTACK_DICE = 2000
MAX_WEAPONS = 30
MAX_MODEL_GROUPS = 20
MAX_PASSENGERS = 6
MAX_PIN = 2000
MAX_FOCUS = 4000
MAX_SWAPPED = 6000
MAX_CHARGE = 12
MAX_COMMAND_POINTS = 20
MAX_ROLLED = 9999
MAX_DAMAGE_ROLLS = 8


class Value(BaseModel):
    """A field's docstring is its description in /api/v1/openapi.json."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class PlainWeapon(Value):
    model_config = ConfigDict(json_schema_extra={"required": ["attacks", "strength", "damage"]})

    count: Annotated[Whole, between(1, MAX_ATTACK_DICE)] = 1
    """How many copies attack. A side may have 2,000 attack dice in all."""
    attacks: Annotated[str, dice_within(1, 999)]
    """Attacks, as printed."""
    skill: Skill
    """BS or WS, or null for none. Only a Torrent weapon may leave it out."""
    strength: Annotated[str, dice_within(1, 99)]
    """Strength, as printed."""
    ap: Annotated[Whole, between(-9, 0)] = 0
    """AP, as printed."""
    damage: Annotated[str, dice_within(1, 60)]
    """Damage, as printed."""
    abilities: Abilities = ()
    """As printed, such as `Sustained Hits 1`."""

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
    count: Annotated[Whole, between(1, MAX_DEFENDING_WOUNDS)] = 1
    """How many such models. A side may have 1,000 wounds and 8 characters in all."""
    toughness: Annotated[Whole, between(1, 99)]
    """Toughness."""
    save: Annotated[Whole, between(2, 7)]
    """The armour save, or 7 for none."""
    wounds: Annotated[Whole, between(1, MAX_DEFENDING_WOUNDS)]
    """Wounds."""
    invuln: OptionalSave = None
    """The invulnerable save."""
    feel_no_pain: OptionalSave = None
    """The roll that Feel No Pain needs."""
    leadership: Leadership | None = None
    """For tests that rules call for."""
    character: bool = False
    """True for a character, who takes wounds last and can be picked by Precision."""
    wounds_lost: WoundsLost = 0
    """By the damaged model."""


class AttackerModifiers(Value):
    hit: RollModifier = 0
    """Added to the hit roll."""
    wound: RollModifier = 0
    """Added to the wound roll."""
    skill: RollModifier = 0
    """Improves BS or WS."""
    attacks: StatModifier = 0
    """Added to each weapon's Attacks."""
    strength: StatModifier = 0
    """Added to Strength."""
    ap: StatModifier = 0
    """Improves AP, so 1 turns -1 into -2."""
    damage: StatModifier = 0
    """Added to Damage."""
    critical_hit: Threshold | None = None
    """The lowest hit roll that is critical."""
    critical_wound: Threshold | None = None
    """The lowest wound roll that is critical."""
    reroll_hit: Reroll | None = None
    """Which hit rolls are re-rolled."""
    reroll_wound: Reroll | None = None
    """Which wound rolls are re-rolled."""
    reroll_one_hit: bool = False
    """Re-rolls one hit roll in the activation."""
    reroll_one_wound: bool = False
    """Re-rolls one wound roll in the activation."""
    abilities: Abilities = ()
    """Weapon abilities that every weapon gains."""


class DefenderModifiers(Value):
    hit: RollModifier = 0
    """Added to the attacker's hit roll."""
    wound: RollModifier = 0
    """Added to the attacker's wound roll."""
    ap: StatModifier = 0
    """Minus makes the attacks' AP worse."""
    damage: StatModifier = 0
    """Added to Damage, as by a rule that is worded on allocation."""
    halve_damage: bool = False
    """Halves Damage, as a rule that is worded on allocation does."""
    invuln: OptionalSave = None
    """An invulnerable save for every model."""
    feel_no_pain: OptionalSave = None
    """Feel No Pain for every model."""
    feel_no_pain_mortal: OptionalSave = None
    """Feel No Pain against mortal wounds only."""
    stealth: bool = False
    """Gives the unit Stealth."""


class Squad(Value):
    """One datasheet of a unit."""

    unit: Name | None = None
    """A name, or an id such as `tyranids/haruspex` or `own/ID`. Letter case, accents and apostrophes are ignored."""
    size: Annotated[Whole, between(1, 100)] | None = None
    """The starting number of models. The default is the fewest."""
    models_left: Annotated[Whole, between(1, 100)] | None = None
    """The living models. The default is all."""
    living: Counts | None = None
    """Counts by model name, if others have died than usual: `{"Terminator Sergeant": 0}`. Models that it does not name
    make up `models_left`, in the usual order of losses."""
    wounds_lost: WoundsLost = 0
    """By the damaged model."""
    wargear: Counts | None = None
    """Counts by name among the living models, in place of the whole default. Counts past the datasheet's options are
    solved, with a warning. The limits are 24 of a piece a model, and 400 pieces gained or given up."""
    starting_wargear: Counts | None = None
    """The same before any losses. Without `wargear`, the living have what is left after the usual order of losses."""
    profiles: Annotated[dict[Name, Name], Field(max_length=60)] = {}
    """A profile's name by its weapon's. The default is the best against this target."""
    rules: Names = ()
    """Stratagems, enhancements, abilities or options, by name or id, or as `Detachment/Name` or `Rule/Option`. Naming a
    rule takes its trigger as met. Its phase, keyword limits and conditions still hold."""


class Side(Squad):
    faction: Name | None = None
    """A name or id. With the id of another faction's unit, it makes that unit an ally or sets its chapter."""
    leader: Squad | None = None
    """An attached Leader."""
    support: Squad | None = None
    """An attached Support unit."""
    detachments: Annotated[tuple[Name, ...], at_most(6)] = ()
    """Their standing rules are turned on."""
    rules_off: Names = ()
    """Standing rules to ignore."""
    own_rule: OwnRule = ()
    """Lines in the rule notation, for the whole unit, of 600 characters in all."""
    state: Annotated[tuple[State, ...], at_most(40)] = ()
    """What only the players can see."""
    keywords: Names = ()
    """For plain weapons or models."""


class Passenger(Value):
    """A unit in the attacker, and those of its guns that are fired through the Firing Deck."""

    unit: Name
    """A name or id."""
    weapons: Counts | None = None
    """Counts by name, of 60 guns in all. The default is the strongest guns of a default squad, as many as fit."""


class Attacker(Side):
    passengers: Annotated[tuple[Passenger, ...], at_most(MAX_PASSENGERS)] = ()
    """For a transport with Firing Deck."""
    weapons: Annotated[tuple[PlainWeapon, ...], at_most(MAX_WEAPONS)] = ()
    """Plain weapons, in place of `unit`. All of them attack."""
    leadership: Leadership | None = None
    """For plain weapons. The default is 7."""
    modifiers: AttackerModifiers = AttackerModifiers()
    """Manual modifiers. Each counts as one modifier, so the caps hold."""
    order: Names = ()
    """The weapons that go first, such as `Ravenous maw` or `Weapon 2`. The rest follow as listed. It overrides
    `choices.weapon_order`, but in 11th identical attacks still merge."""
    left_out: Names = ()
    """The weapons that do not attack."""

    @property
    def plain(self) -> bool:
        return bool(self.weapons)


class Defender(Side):
    models: Annotated[tuple[PlainModel, ...], at_most(MAX_MODEL_GROUPS)] = ()
    """Plain models in allocation order, in place of `unit`."""
    modifiers: DefenderModifiers = DefenderModifiers()
    """Manual modifiers. Each counts as one modifier, so the caps hold."""
    allocation: Names = ()
    """The models that take wounds first, such as `Neophyte`, `Terminator with Assault cannon` or `Model 2`. The rest
    follow as listed. Rule 05.03 comes before this list, and one order holds for the whole activation."""

    @property
    def plain(self) -> bool:
        return bool(self.models)


class Choices(Value):
    weapon_order: Literal["best", "listed"] = "best"
    """`best` is the order that takes the most wounds on average."""
    lethal_hits: Literal["best", "always", "never"] = "best"
    """Whether Lethal Hits is taken. In 10th it always is."""
    rerolls: Literal["failures", "non-critical", "best"] = "failures"
    """How a rule's free re-roll is used."""
    precision: bool = True
    """Whether Precision is aimed at the first living character."""
    reduce_devastating: bool | None = None
    """An open ruling: whether Damage modifiers worded on allocation, and “one attack does 0 damage”, reach Devastating
    Wounds. The modifiers then also reach mortal wounds that replace an attack's Damage. Those worded on being targeted
    always do. The default is false in 11th and true in 10th."""
    fixed_toughness: bool | None = None
    """An open ruling in 11th: whether a unit keeps its Toughness and keywords for the whole activation, even once its
    bodyguard is dead. The default is false. In 10th it always does."""
    zero_damage_is_final: bool | None = None
    """An open ruling in 10th: whether Damage set to 0 stays 0, in spite of Melta and other additions. The default is
    false. In 11th it always does."""


_blank = BeforeValidator(lambda value: None if value == "" else value)


class ExchangeOptions(Value):
    """What an exchange needs beyond its matchup."""

    charge: Annotated[Annotated[Whole, between(1, MAX_CHARGE)] | None, _blank] = None
    """The gap in inches, rounded up. It needs the phase `fight`. Without it there is no charge roll."""
    charge_modifier: RollModifier = 0
    """Added to the charge roll, on top of the rules' own modifiers."""
    first: Annotated[Literal["attacker", "defender"] | None, _blank] = None
    """Who strikes first, whatever the rules say."""


class CommandPoints(Value):
    """What each side has for this attack, counting stratagems that are on already."""

    attacker: Annotated[Whole, between(0, MAX_COMMAND_POINTS)] = 2
    """The attacker's CP."""
    defender: Annotated[Whole, between(0, MAX_COMMAND_POINTS)] = 2
    """The defender's CP."""


DiceCount = Annotated[Whole, between(0, MAX_ROLLED)]
Stage = Literal["hits", "wounds", "unsaved", "charge"]


def _place_as_text(value: object) -> object:
    return str(value) if isinstance(value, int) and not isinstance(value, bool) else value


def _as_id(name: str) -> str:
    """A comma would split it in a link."""
    return slug(name) or "?"


RolledWeapon = Annotated[Name, BeforeValidator(_place_as_text, json_schema_input_type=Name | int)]


class Rolled(Value):
    """The dice so far. docs/using.md says what each count includes."""

    weapon: RolledWeapon | None = None
    """A name, or a place from 0 in the `weapons` of the answer without `rolled`. A second row of one name is
    `bolt-pistol-2`. With no `stage`, it is the weapon to roll next."""
    stage: Stage | None = None
    """The roll just made. `charge` takes no `weapon`, and is for /api/v1/exchange and /api/v1/advice/roll."""
    count: DiceCount | None = None
    """How many dice hit, wounded or went unsaved, or the 2D6 of a charge."""
    critical: DiceCount | None = None
    """How many of `count` are critical. The default is 0, or all where only a critical succeeds."""
    out_of: DiceCount | None = None
    """For advice: the most that `count` can be after the stage before, which tells whether any die failed."""
    damage: Annotated[tuple[DiceCount, ...], at_most(MAX_DAMAGE_ROLLS)] = ()
    """With `unsaved`: what the Damage dice of the first attacks showed, before anything is added."""
    rerolled: DiceCount = 0
    """For advice: how many failed dice are second rolls. For Damage or a charge, 1 says that the last roll is."""
    done: Annotated[tuple[Annotated[RolledWeapon, AfterValidator(_as_id)], ...], at_most(2 * MAX_WEAPONS)] | None = None
    """The weapons that are finished. The default is those before `weapon`, and `[]` says that it goes first."""
    lost: WoundsLost = 0
    """The wounds that they took, if the defender is given as it was when targeted. The answer includes them."""
    lost_to_precision: WoundsLost = 0
    """The same, for wounds that they took from characters by Precision."""
    used: Names = ()
    """Once-only effects that are gone, each a rule's name and a roll, as in `crystal-matrix-hit`.
    `attacker-command-re-roll` and `defender-command-re-roll` say that a side has paid for one."""
    kept: Names = ()
    """Those still in hand. An effect that is in neither list is gone if a roll that it helps is past."""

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

    edition: EditionNumber = 11
    """The edition of the rules and datasheets."""
    phase: Literal["shooting", "fight"] = "shooting"
    """The phase in which the attacker attacks."""
    situation: Annotated[tuple[Situation, ...], at_most(40)] = ()
    """Facts of the attack. `cover` is the defender's, and the other states are the attacker's."""
    distance: Inches | None = None
    """Inches to the target, in the Shooting phase. Without it every weapon fires."""
    attacker: Attacker = Attacker()
    """A datasheet, or plain weapons."""
    defender: Defender = Defender()
    """A datasheet, or plain models."""
    choices: Choices = Choices()
    """The players' decisions, and the open rulings."""
    rolled: Annotated[Rolled | None, AfterValidator(lambda given: None if given == Rolled() else given)] = None
    """The dice so far. The rest of that weapon's sequence follows, and then the other weapons."""
    goal: Annotated[str, AfterValidator(lambda text: str(read_goal(text) or ""))] = ""
    """What advice is judged by: `destroy` (the default), `squad`, `character`, `slay-N`, `models` or `damage`."""
    pin: Annotated[str, StringConstraints(max_length=MAX_PIN), Trimmed] = ""
    """The query or `url` of another matchup, which Compare lays under this one. It does not bear on the odds."""
    focus: Annotated[str, StringConstraints(max_length=MAX_FOCUS), Trimmed] = ""
    """The other attackers of focus fire, as in a link. The page's answer includes them."""
    exchange: ExchangeOptions | None = None
    """If given, the page's answer is that of the whole exchange. /api/v1/odds refuses it."""
    command_points: CommandPoints = CommandPoints()
    """What advice may spend."""
    swapped: Annotated[str, StringConstraints(max_length=MAX_SWAPPED), Trimmed] = ""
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
