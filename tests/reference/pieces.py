"""What is on the table. Each piece is equal only to itself, which keeps it cheap to look up."""

from dataclasses import dataclass

ROLLS = ("hit", "wound", "save", "damage", "attacks")
CHARACTERISTICS = ("skill", "attacks", "strength", "ap", "damage", "toughness", "armour")

VOCABULARY = {
    # A number to add, where plus is better for the owner of the roll or characteristic.
    *("hit", "wound", "save", "armour save", *CHARACTERISTICS),
    *(f"{how} {name}" for how in ("set", "multiply", "divide") for name in CHARACTERISTICS),
    *(f"ignore {name}" for name in ("hit", "wound", *CHARACTERISTICS)),
    "extra attacks dice",
    # "ones", "failures" or "non-critical".
    *(f"re-roll {name}" for name in ROLLS),
    # Once per activation. The last two give a face.
    *(f"{how} {name}" for how in ("re-roll one", "preset", "change") for name in ROLLS),
    *("re-roll one damage die", "re-roll one attacks die", "blank failed save", "blank attack"),
    # A natural roll.
    *(f"{how} {name}" for how in ("critical", "successful critical", "sure", "lowest") for name in ("hit", "wound")),
    *("always hit", "always wound", "ability", "invuln", "feel no pain", "cover", "stealth"),
    *("ignores invuln", "ignores feel no pain"),
    # An amount; the attack's Damage in its place; (dice, roll needed, amount for each, most in all).
    *("mortal wounds", "mortal wounds instead", "mortal pool"),
}
TRIGGERS = {"", "critical hit", "critical wound", "hit", "wound", "allocated", "mortal", "psychic", "after attacking"}


@dataclass(frozen=True, eq=False)
class Rule:
    what: str
    value: object = True
    when: str = ""
    weapons_with: str = ""
    """Only weapons with this printed ability."""
    characters_only: bool = False
    """Only the defender's CHARACTER models."""
    gate: tuple = ()
    """(name, dice, totals): holds only on those totals. Rules that give the same name share one roll."""

    def __post_init__(self):
        assert self.what in VOCABULARY, self.what
        assert self.when in TRIGGERS, self.when


@dataclass(frozen=True, eq=False)
class Weapon:
    attacks: int | str
    skill: int | None
    strength: int | str
    ap: int = 0
    damage: int | str = 1
    abilities: tuple[str, ...] = ()
    count: int = 1
    rules: tuple[Rule, ...] = ()
    """Rules for this weapon alone."""


@dataclass(frozen=True, eq=False)
class Model:
    toughness: int
    save: int
    wounds: int
    invuln: int | None = None
    feel_no_pain: int | None = None
    character: bool = False


@dataclass(frozen=True, eq=False)
class Matchup:
    """Weapons attack in the order given. The last three fields are open rulings; None takes the edition's own."""

    edition: int
    weapons: tuple[Weapon, ...]
    models: tuple[Model, ...]
    rules: tuple[Rule, ...] = ()
    situation: frozenset[str] = frozenset()
    melee: bool = False
    keywords: frozenset[str] = frozenset()
    """The defender's, in lower case."""
    monster_or_vehicle: bool = False
    """Whether the attacker is one."""
    take_lethal_hits: bool = True
    use_precision: bool = True
    reduce_devastating: bool | None = None
    fixed_toughness: bool | None = None
    zero_damage_is_final: bool | None = None

    @property
    def unhurt(self):
        return tuple(model.wounds for model in self.models)

    def ruling(self, name):
        in_eleventh = {"reduce_devastating": False, "fixed_toughness": False, "zero_damage_is_final": True}[name]
        given = getattr(self, name)
        if (name, self.edition) in (("fixed_toughness", 10), ("zero_damage_is_final", 11)):
            return True
        return given if given is not None else in_eleventh == (self.edition == 11)
