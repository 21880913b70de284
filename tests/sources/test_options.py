"""Reading Wargear Options, from made-up sentences."""

import pytest

from webapp.rules.units.datasheet import WargearOption, load_datasheet
from webapp.sources.importing.options import read_options
from webapp.sources.importing.wargear import WargearMatcher

PROFILE = {"attacks": 1, "strength": 4, "damage": 1, "range": 12}
STATS = {"toughness": 4, "save": 4, "wounds": 1, "wargear": ["Sling"]}
SHEET = load_datasheet(
    {
        "id": "bog/toads",
        "name": "Toads",
        "models": [{"name": "Toad King", "champion": True, **STATS}, {"name": "Toad", **STATS}],
        "compositions": [[[1, 1], [4, 19]]],
        "weapons": [{"name": name, "profiles": [PROFILE]} for name in ("Sling", "Mud gun", "Reed")],
    }
)
GUN, EITHER, SLING = (("Mud gun",),), (("Mud gun",), ("Reed",)), ("Sling",)
LIST = "◦ 1 mud gun ◦ 1 reed"


def read(*lines):
    return read_options(lines, WargearMatcher(SHEET.weapons, [], []), SHEET)


@pytest.mark.parametrize(
    ("lines", "option"),
    [
        (["All models can each have their sling replaced with 1 mud gun."], WargearOption(GUN, SLING, together=True)),
        (
            ["If this unit contains 20 models: ◦ 1 Toad can replace its sling with 1 mud gun"],
            WargearOption(GUN, SLING, "Toad", most=1, sizes=(20, 100)),
        ),
        (
            [f"The Toad King can be equipped with up to two of the following, but cannot take duplicates: {LIST}"],
            WargearOption(EITHER, (), "Toad King", picks=2, alike=1),
        ),
        (
            [
                f"For every 5 models, up to 2 Toads can each replace their sling with one of the following:* {LIST}",
                "* Toads never have the same weapon more than twice per unit.",
            ],
            WargearOption(EITHER, SLING, "Toad", per_models=5, most=2, alike=2),
        ),
        (
            [
                f"For every 5 models, up to 2 Toads can each replace their sling with one of the following:* {LIST}",
                "* Toads never have the same weapon more than once per unit, unless this unit contains 10 models.",
            ],
            WargearOption(EITHER, SLING, "Toad", per_models=5, most=2, alike=1, alike_per_models=5),
        ),
    ],
)
def test_limits_are_read(lines, option):
    assert read(*lines) == ((option,), [], ())


def test_wargear_in_an_unread_sentence_is_not_checked():
    line = "Toads can whittle any reed that they find."
    assert read(line) == ((), [line], ("Reed",))
