"""Wargear against the datasheets' options."""

import random
from collections import Counter

import pytest

from webapp.armies.list_parser import read_army
from webapp.rules.names import slug
from webapp.rules.units.legality import resized, wargear_problems
from webapp.rules.units.loadout import default_models, takers, wargear_counts
from webapp.rules.units.swaps import with_count

TERMINATORS = "adeptus-astartes/terminator-squad"
COMMANDER = "tau-empire/commander-in-enforcer-battlesuit"


@pytest.mark.parametrize(
    ("unit", "size", "wargear", "problem"),
    [
        (TERMINATORS, 5, {"storm-bolter": 4, "assault-cannon": 1}, ""),
        (TERMINATORS, 5, {"storm-bolter": 5, "cyclone-missile-launcher": 1}, ""),
        (TERMINATORS, 5, {"storm-bolter": 5, "assault-cannon": 1}, "as well as"),
        (TERMINATORS, 9, {"assault-cannon": 2}, "a unit of 9 can have at most 1"),
        (TERMINATORS, 10, {"assault-cannon": 2, "heavy-flamer": 1}, "as well as"),
        ("adeptus-astartes/intercessor-squad", 5, {"grenade-launcher": 50}, "a unit of 5 can have at most 1"),
        (COMMANDER, 1, {"missile-pod": 4, "shield-drone": 2}, ""),
        (COMMANDER, 1, {"missile-pod": 5}, "one model can have at most 4"),
        ("necrons/immortals", 10, {"tesla-carbine": 10}, ""),
        ("necrons/immortals", 10, {"tesla-carbine": 5, "gauss-blaster": 5}, "as well as"),
        ("astra-militarum/kasrkin", 10, {"plasma-gun": 2, "meltagun": 2}, ""),
        ("astra-militarum/kasrkin", 10, {"plasma-gun": 3}, "at most 2"),
        ("aeldari/corsair-voidscarred", 5, {"wraithcannon": 1}, "can have none"),
        ("aeldari/corsair-voidscarred", 10, {"wraithcannon": 1, "executioner": 1, "power-sword": 8}, ""),
    ],
)
def test_problems(catalogue, unit, size, wargear, problem):
    found = wargear_problems(catalogue.datasheet(unit, 11), size, wargear)
    assert [problem in each for each in found] == [True] * bool(problem)


def test_survivors_keep_the_allowance_of_the_whole_unit(catalogue):
    sheet = catalogue.datasheet(TERMINATORS, 11)
    assert wargear_problems(sheet, 10, {"assault-cannon": 2, "storm-bolter": 1}, 3) == []
    assert "3 models left of 10 can have at most 3" in wargear_problems(sheet, 10, {"storm-bolter": 4}, 3)[0]


def some_legal_wargear(sheet, size, dice):
    """Hands the options out model by model, which the check does not."""
    models = default_models(sheet, size)
    held = [Counter(model.wargear) for model in models]
    for option in (option for option in sheet.options if not option.together):
        replaced, limit = Counter(map(slug, option.replaces)), option.limit(size)
        able = [at for at, model in enumerate(models) if model.kind in takers(sheet, option) and replaced <= held[at]]
        most = min(len(able), size if limit is None else limit, option.alike or size)
        for at in dice.sample(able, dice.randint(0, most)):
            held[at] += Counter(map(slug, dice.choice(option.choices)))
            held[at] -= replaced
    return sum(held, Counter())


@pytest.mark.parametrize("edition", [11, 10])
def test_every_datasheet_passes_its_own_options_and_fails_too_much(catalogue, edition):
    dice = random.Random(1)
    for sheet in (sheet for sheet in catalogue.every_datasheet(edition) if sheet.options):
        fewest, most = sheet.sizes[0], sheet.sizes[-1]
        wargear = some_legal_wargear(sheet, most, dice)
        assert wargear_problems(sheet, most, wargear) == [], sheet.id
        assert wargear_problems(sheet, fewest, resized(sheet, wargear, most, fewest)) == [], sheet.id
        for item in sorted(sheet.checked_wargear)[:1]:
            assert wargear_problems(sheet, fewest, {item: 20 * fewest}), sheet.id


def test_players_lists_are_flagged_only_where_the_datasheet_has_since_changed(catalogue, shared):
    flagged = set()
    for path in (shared / "lists").glob("1*"):
        army = read_army(catalogue, path.read_bytes(), int(path.name[:2])).army
        for unit in (unit for unit in army.units if unit.unit and unit.wargear):
            if wargear_problems(catalogue.datasheet(unit.unit, army.edition), unit.size, unit.wargear):
                flagged.add((army.edition, unit.unit.partition("/")[2]))
    assert flagged <= {
        (10, "broadside-battlesuits"),
        (10, "plague-marines"),
        (11, "boyz"),
        (11, "storm-speeder-hammerstrike"),
        (11, "telemon-heavy-dreadnought"),
    }


@pytest.mark.parametrize(
    ("unit", "size", "item", "gained", "lost"),
    [
        (TERMINATORS, 5, "assault-cannon", {"assault-cannon": 1}, {"storm-bolter": 1}),
        (TERMINATORS, 5, "cyclone-missile-launcher", {"cyclone-missile-launcher": 1}, {}),
        ("necrons/immortals", 5, "tesla-carbine", {"tesla-carbine": 5}, {"gauss-blaster": 5}),
        ("adepta-sororitas/seraphim-squad", 5, "inferno-pistol", {"inferno-pistol": 2}, {"bolt-pistol": 2}),
        (
            "adeptus-astartes/wolf-guard-terminators",
            5,
            "assault-cannon",
            {"assault-cannon": 1, "power-fist": 1},
            {"storm-bolter": 1, "master-crafted-power-weapon": 1},
        ),
    ],
)
def test_one_more_makes_the_datasheets_swap(catalogue, unit, size, item, gained, lost):
    sheet = catalogue.datasheet(unit, 11)
    models = default_models(sheet, size)
    before, after = wargear_counts(models), with_count(sheet, size, models, item, 1)
    assert (after - before, before - after) == (gained, lost)


def test_another_size_keeps_the_choices(catalogue):
    terminators, warriors = (catalogue.datasheet(unit, 11) for unit in (TERMINATORS, "necrons/necron-warriors"))
    ten = {"assault-cannon": 2, "storm-bolter": 8, "power-fist": 10}
    assert resized(terminators, ten, 10, 5) == {"assault-cannon": 1, "storm-bolter": 4, "power-fist": 5}
    assert resized(warriors, {"gauss-reaper": 10}, 10, 20) == {"gauss-reaper": 20}
