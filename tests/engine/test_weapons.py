"""Weapon abilities and the ways of shooting, each worked out for one BS 3+ S4 attack at T4 with no save.

In 10th, cover turns no save into a 6+.
"""

import pytest

from tests.engine.profiles import SURE, WALL, firing, gun, lost, means, models, unit

approx = pytest.approx
EDITIONS = pytest.mark.parametrize("edition", [11, 10])
TEN = unit(models(10, wounds=10), keywords=["Infantry"])
TANK = unit(models(wounds=100), keywords=["Vehicle"])


@EDITIONS
@pytest.mark.parametrize(
    ("ability", "situation", "eleventh", "tenth"),
    [
        ("Anti-Infantry 2+", "", 20, 20),
        ("Anti-Vehicle 2+", "", 12, 12),
        ("Anti-non-Monster/Vehicle 2+", "", 20, 20),
        ("Assault", "advanced", 12, 12),
        ("Blast", "", 36, 36),
        ("Blast 2", "", 60, 36),
        ("Cleave 1", "", 36, 12),
        ("Close-quarters", "engaged", 12, 12),
        ("Pistol", "engaged", 12, 12),
        ("Hazardous", "", 12, 12),
        ("Heavy", "", 12, 12),
        ("Heavy", "stationary", 15, 15),
        ("Heavy", "steady", 15, 12),
        ("Ignores Cover", "cover", 12, 12),
        ("Indirect Fire", "", 12, 12),
        ("Indirect Fire", "indirect", 3, 7.5),
        ("Indirect Fire", "indirect-spotted", 9, 7.5),
        ("Lance", "", 12, 12),
        ("Lance", "charged", 16, 16),
        ("Lethal Hits", "", 15, 15),
        ("Lethal Hits: non-Monster/Vehicle", "", 15, 15),
        ("Lethal Hits: Vehicle", "", 12, 12),
        ("Melta 2", "", 12, 12),
        ("Melta 2", "half-range", 36, 36),
        ("One Shot", "", 12, 12),
        ("Psychic", "cover", 12, 10),
        ("Rapid Fire 1", "", 12, 12),
        ("Rapid Fire D3", "half-range", 36, 36),
        ("Sustained Hits 1", "", 15, 15),
        ("Sustained Hits D3", "", 18, 18),
        ("Sustained Hits 1: Infantry/Beasts", "", 15, 15),
        ("Torrent", "", 18, 18),
        ("Torrent", "overwatch", 18, 18),
        ("Twin-linked", "", 18, 18),
    ],
)
def test_wounds_in_36_attacks(odds, edition, ability, situation, eleventh, tenth):
    phase = "fight" if ability.startswith(("Lance", "Cleave")) else "shooting"
    answer = odds(firing(gun(ability)), TEN, edition=edition, phase=phase, situation=situation.split())
    assert 36 * lost(answer) == approx(eleventh if edition == 11 else tenth)


@EDITIONS
def test_devastating_wounds_allow_no_save(odds, edition):
    answer = odds(firing(gun("Torrent", "Devastating Wounds")), unit(models(save=2)), edition=edition)
    assert lost(answer) == approx(1 / 6 + 2 / 6 / 6)


@pytest.mark.parametrize(("edition", "dice"), [(11, 2), (10, 1)])
def test_extra_attacks_resist_modifiers_only_in_tenth(odds, edition, dice):
    answer = odds(firing(gun("Extra Attacks"), modifiers={"attacks": 1}), WALL, edition=edition, phase="fight")
    assert means(answer, "attacks") == approx([dice])


@EDITIONS
def test_extra_attacks_come_on_top_of_the_melee_weapon(odds, edition):
    answer = odds({"unit": "Haruspex"}, WALL, edition=edition, phase="fight")
    assert sorted(weapon["name"].lower() for weapon in answer["weapons"]) == ["ravenous maw", "shovelling claws"]


@pytest.mark.parametrize(("edition", "hits"), [(11, 4), (10, 3)])
def test_psychic_weapons_ignore_hit_modifiers_only_in_eleventh(odds, edition, hits):
    answer = odds(firing(gun("Psychic")), {**WALL, "modifiers": {"hit": -1}}, edition=edition)
    assert means(answer, "hits") == approx([hits / 6])


def test_conversion_in_cover_is_critical_only_where_it_hits(odds):
    weapon = gun("Conversion 12", "Sustained Hits 1", skill=4)
    assert means(odds(firing(weapon), WALL, situation=["beyond-12", "cover"]), "hits") == approx([4 / 6])


@EDITIONS
def test_precision_picks_out_the_character(odds, edition):
    attacker, defender = firing(gun("Precision"), own_rule=SURE), unit(models(5), models(character=True))
    for precision in (True, False):
        answer = odds(attacker, defender, edition=edition, choices={"precision": precision})
        assert [part["destroyed"] for part in answer["parts"]] == approx([0, float(precision)])


@EDITIONS
@pytest.mark.parametrize(
    ("ability", "attacker", "situation", "target", "eleventh", "tenth"),
    [
        ("Hazardous", "Infantry", "advanced", TEN, 0, 0),
        ("Hazardous", "Infantry", "engaged", TEN, 0, 0),
        ("Hazardous", "Monster", "engaged", TEN, 3, 3),
        ("Pistol", "Monster", "engaged", TANK, 4, 4),
        ("Pistol", "Monster", "engaged engaged-elsewhere", TEN, 3, 4),
        ("Hazardous", "Infantry", "target-engaged", TANK, 3, 3),
        ("Pistol", "Infantry", "target-engaged", TANK, 3, 4),
        ("Blast", "Monster", "engaged", TANK, 0, 0),
        ("Blast", "Infantry", "target-engaged", TANK, 0, 0),
        ("Blast", "Monster", "engaged engaged-elsewhere", TANK, 3, 3),
        ("Heavy", "Monster", "engaged stationary", TEN, 3, 4),
        ("Heavy", "Infantry", "overwatch stationary", TEN, 1, 1),
        ("Hazardous", "Infantry", "cover", TEN, 3, 4),
        ("Hazardous", "Infantry", "plunging-fire", TEN, 5, 4),
    ],
)
def test_faces_that_hit_in_each_way_of_shooting(odds, edition, ability, attacker, situation, target, eleventh, tenth):
    answer = odds(firing(gun(ability), keywords=[attacker]), target, edition=edition, situation=situation.split())
    assert 6 * sum(means(answer, "hits")) == approx(eleventh if edition == 11 else tenth)


@pytest.mark.parametrize(("edition", "hits"), [(11, 6), (10, 11)])
def test_overwatch_may_re_roll_only_in_tenth(odds, edition, hits):
    answer = odds(firing(gun(), modifiers={"reroll_hit": "failures"}), WALL, edition=edition, situation=["overwatch"])
    assert means(answer, "hits") == approx([hits / 36])


@pytest.mark.parametrize(("save", "ap", "fails"), [(4, 0, 2), (3, 0, 2), (3, -1, 2)])
def test_cover_in_tenth_helps_all_but_a_good_save_against_ap_0(odds, save, ap, fails):
    answer = odds(firing(gun(ap=ap), own_rule=SURE), unit(models(save=save)), edition=10, situation=["cover"])
    assert lost(answer) == approx(fails / 6)
