"""Forms for the editor, and targets to try their units on."""

from webapp.custom_units.fields import TABLES

DUMMY = {"models": [{"count": 10, "toughness": 4, "save": 7, "wounds": 1}]}
GUNS = {"weapons": [{"count": 10, "attacks": 2, "skill": 3, "strength": 5, "ap": -1, "damage": 2}]}
MODEL = {"name": "Toad", "fewest": "1", "most": "6", "toughness": "4", "save": "7", "wounds": "1", "leadership": "7"}
WEAPON = {"name": "Spit", "range": "12", "attacks": "6", "skill": "4+", "strength": "4", "damage": "1"}


def flat(fields):
    cells = {f"{t}.{n}.{k}": v for t in TABLES for n, row in enumerate(fields.get(t, ())) for k, v in row.items()}
    return {key: value for key, value in fields.items() if key not in TABLES} | cells


TOAD = flat({"name": "Toads", "faction": "tyranids", "models": [MODEL | {"wargear": "Spit"}], "weapons": [WEAPON]})


def mean(answer):
    return answer["wounds_lost"]["mean"]
