"""The stored form of an own unit. Links outlive releases, so a change of meaning here needs a new version."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from webapp.rules.book import RuleEntry

USUAL_DAMAGED = ("this model: -1 to hit",)


class Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class OwnModel(Stored):
    name: str
    fewest: int
    most: int
    toughness: int
    save: int
    wounds: int
    leadership: int
    move: str = ""
    control: int = 0
    invuln: int | None = None
    invuln_ranged: int | None = None
    invuln_melee: int | None = None
    feel_no_pain: int | None = None
    character: bool = False
    champion: bool = False
    keywords: tuple[str, ...] = ()
    wargear: tuple[str, ...] = ()
    original_name: str = ""
    """Its name before it was first renamed, which copied and pasted rules still use."""


class OwnProfile(Stored):
    """Profiles of one `name` are one weapon."""

    name: str
    attacks: str
    strength: str
    damage: str
    profile: str = ""
    range: int | None = None
    skill: int | None = None
    ap: int = 0
    abilities: tuple[str, ...] = ()
    original_name: str = ""
    """As for a model."""


class OwnPrice(Stored):
    models: int
    cost: int
    first: int = 1
    last: int | None = None


class OwnAbility(Stored):
    """Its effect comes from the first that is set of `lines`, `copied`, `book` and `read`, or is not modelled."""

    name: str
    lines: tuple[str, ...] = ()
    """Notation that the player typed."""
    optional: bool = False
    """Whether `lines` have a switch on the matchup page."""
    copied: bool = False
    """Whether it is the original datasheet's ability of this name."""
    book: str = ""
    """Where the rule book has it: a faction and a digest of the wording, as in `tyranids:163933b2`."""
    read: RuleEntry | None = None
    """What the rule parser made of its pasted wording."""


class OwnUnit(Stored):
    version: Literal[1] = 1
    name: str
    faction: str
    edition: int = 11
    original: str = ""
    """The id of the datasheet that it was copied from, or pasted with the name of. It shares that one's leaders."""
    copy_of_original: bool = False
    """A copy has the original's abilities, but for those `dropped`. A pasted unit has only what was pasted."""
    dropped: tuple[str, ...] = ()
    role: Literal["leader", "support"] | None = None
    keywords: tuple[str, ...] = ()
    faction_keywords: tuple[str, ...] = ()
    core: tuple[str, ...] = ()
    army: tuple[str, ...] = ()
    """The army rules that it has."""
    gear: tuple[str, ...] = ()
    models: tuple[OwnModel, ...]
    weapons: tuple[OwnProfile, ...] = ()
    points: tuple[OwnPrice, ...] = ()
    abilities: tuple[OwnAbility, ...] = ()
    damaged: int | None = None
    damaged_lines: tuple[str, ...] = ()
    damaged_gap: bool = False
    """Whether the Damaged bracket does more than its lines say."""
