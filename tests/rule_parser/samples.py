"""Invented wordings of rules."""

from webapp.catalogue.wording import RuleWording
from webapp.rule_parser import read_wording

KEYWORDS = frozenset({"moth-kin", "lamp-wardens", "infantry", "mounted", "monster", "vehicle", "titanic", "character"})


def read(text, kind="ability", name="Any name"):
    return read_wording(RuleWording(kind, "Any group", name, text, 1, ("shooting",)), KEYWORDS)


def parts(lines):
    """Blind to the order of conditions and changes."""
    halves = (line.rpartition(": ") for line in lines)
    return {(frozenset(filter(None, head.split(", "))), each) for head, _, body in halves for each in body.split(", ")}


STOCK_SENTENCES = [
    (
        "Each time a model in this unit makes a melee attack that targets a MOTH-KIN unit, add 2 to the Wound roll.",
        ["melee, against Moth-kin: +2 to wound"],
    ),
    (
        "While this model is leading a unit, ranged weapons equipped by models in that unit have the [MELTA 3] and "
        "[LANCE] abilities.",
        ["if leading, ranged: melta 3, lance"],
    ),
    (
        "Each time a ranged attack is allocated to this model, subtract 3 from the Damage characteristic of that "
        "attack.",
        ["allocated, ranged, this model: -3 damage"],
    ),
    (
        "Add 4 to the Strength characteristic of this model’s wick trimmer. If this unit is Battle-shocked, add 7 "
        "to the Strength characteristic of that weapon instead.",
        [
            "this model, weapon Wick Trimmer, if not battle-shocked: +4 strength",
            "this model, weapon Wick Trimmer, if battle-shocked: +7 strength",
        ],
    ),
    (
        "Each time this model makes a Psychic Attack, re‑roll a Damage roll of 1. If that attack targets a unit "
        "that is Below Half-strength, add 2 to the Hit roll as well.",
        ["this model, psychic: re-roll damage 1s", "this model, psychic, against below-half: +2 to hit"],
    ),
    (
        "If this unit is Battle-shocked, models in this unit have a 6+ invulnerable save and each time a model in "
        "this unit makes an attack, subtract 2 from the Hit roll.",
        ["if battle-shocked: invuln 6+, -2 to hit"],
    ),
    (
        "Models in this unit have the Feel No Pain 2+ ability against melee attacks and mortal wounds.",
        ["melee or mortal: feel no pain 2+"],
    ),
    (
        "Each time this unit ends a Charge move, select one enemy MOTH-KIN unit within Engagement Range of it and "
        "roll eleven D6: for each 3+, that enemy unit suffers 2 mortal wounds.",
        ["melee, if charged, against Moth-kin: 2 mortal wounds per 3+ on 11 dice"],
    ),
    (
        "▪ This unit’s melee attacks that target a Moth-kin/Titanic unit have: ▫ +3 S. ▫ [Cleave 4].",
        ["melee, against Moth-kin/Titanic: +3 strength, cleave 4"],
    ),
    ("Ranged attacks that target this unit have ‐2 to wound rolls.", ["incoming, ranged: -2 to wound"]),
]


PIECES = (
    "each time|this model|this unit|that unit|it|a model in|makes an attack|that targets|a Moth-kin unit|Moth-kin|"
    "or|and|"
    "if|while|is Battle-shocked|add 2 to the Hit roll|instead|as well|,|.|:|(|)|[|[LANCE]|have|its|weapons|+3 S|«|»|"
    "select one enemy unit|roll one D6|on a 4+|suffers D3 mortal wounds|add 2 to the Attacks characteristic of|"
    "(excluding Titanic units)|WHEN:|TARGET:|EFFECT:|model only.|until the end of the phase|that attack"
)
