"""The rule books' worked examples, and values derived from the rules by enumeration."""

import pytest

from tests.engine.profiles import SURE, WALL, firing, gun, lost, means, models, rolls, unit
from tests.reference import Matchup, Model, Rule, Weapon, activate, every_outcome
from tests.reference.dice import RandomDice

approx = pytest.approx
EDITIONS = pytest.mark.parametrize("edition", [11, 10])


class TheseDice(RandomDice):
    """The reference takes its dice one attack at a time: hit, wound, save, and in 10th damage."""

    def __init__(self, *attacks):
        super().__init__(0)
        self.faces = [int(face) for attack in attacks for face in str(attack)]

    def d6(self):
        return self.faces.pop(0)


def played(matchup, *attacks, left=None):
    dice = TheseDice(*attacks)
    left = activate(dice, matchup, left)
    assert dice.faces == []
    return left


def test_boltguns_and_a_pistol_are_one_batch_and_the_heavy_bolter_another(odds):
    weapons = Weapon(2, 3, 4, count=2), Weapon(3, 4, 5, -1, 2), Weapon(1, 3, 4, abilities=("Pistol",))
    matchup = Matchup(11, weapons, (Model(3, 3, 1, 5),) * 3)
    assert played(matchup, 2, 31, 432, 454, 666, 2, 433, 465) == (0, 0, 1)
    guns = firing(gun(attacks=2, count=2), gun(attacks=3, skill=4, strength=5, ap=-1, damage=2), gun("Pistol"))
    answer = odds(guns, unit(models(10, 3, 3, invuln=5)), choices={"weapon_order": "listed"})
    assert means(answer, "attacks") == approx([4, 1, 3])
    assert (rolls(answer, "wound"), rolls(answer, "save")) == (["3+"] * 3, ["3+", "3+", "4+"])


def test_the_lowest_saves_fall_on_the_first_group():
    geminae, seraphim, celestine = Model(3, 2, 2, 4), Model(3, 3, 1, 5), Model(3, 2, 5, 4, character=True)
    matchup = Matchup(11, (Weapon(5, 4, 5, -1, 2),), (geminae, geminae, seraphim, seraphim, celestine))
    assert played(matchup, 445, 443, 441, 444, 441) == (0, 0, 0, 1, 5)


def test_a_damaged_terminator_takes_the_first_failed_save_in_tenth():
    matchup = Matchup(10, (Weapon(20, 4, 5, -1),), (Model(5, 2, 3, 4),) * 3)
    assert played(matchup, 441, 442, 444, 445, 445, 43, 43, *[3] * 13, left=(3, 1, 3)) == (2, 0, 3)


@pytest.mark.parametrize(("damage", "left"), [((1, 3, 5), (0, 0, 2)), ((5, 3, 1), (0, 0, 1))])
def test_the_order_of_damage_rolls_matters_in_tenth(damage, left):
    matchup = Matchup(10, (Weapon(3, 2, 8, 0, "D3"),), (Model(4, 7, 2),) * 3)
    assert played(matchup, *(f"221{face}" for face in damage)) == left


def test_a_3_against_ap_1_is_enough_for_a_2_up_save(odds):
    assert lost(odds(firing(gun(ap=-1), own_rule=SURE), unit(models(save=2)))) == approx(2 / 6)


@pytest.mark.parametrize(
    ("edition", "weapon", "targets", "dice"),
    [
        (11, gun("Blast 2", attacks=3), 12, 7),
        (11, gun("Cleave 1", attacks=3), 16, 6),
        (11, gun("Rapid Fire 1"), 1, 2),
        (10, gun("Rapid Fire 1"), 1, 2),
        (10, gun("Blast", attacks=9), 11, 11),
    ],
)
def test_extra_dice(odds, edition, weapon, targets, dice):
    answer = odds(firing(weapon), unit(models(targets)), edition=edition, situation=["half-range"])
    assert means(answer, "attacks") == approx([dice])


@EDITIONS
@pytest.mark.parametrize("abilities", [["Sustained Hits 2"], ["Sustained Hits 1", "Sustained Hits 2"]])
def test_one_critical_hit_with_sustained_hits_2_is_three_hits(odds, edition, abilities):
    answer = odds(firing(gun(*abilities), own_rule=["one hit is 6"]), WALL, edition=edition)
    assert means(answer, "hits") == approx([3])


@EDITIONS
def test_melta_2_makes_d6_into_d6_plus_2(odds, edition):
    answer = odds(firing(gun("Melta 2", damage="D6"), own_rule=SURE), WALL, edition=edition, situation=["half-range"])
    assert answer["wounds_lost"]["pmf"][:10] == approx([0] * 3 + [1 / 6] * 6 + [0])


@EDITIONS
def test_a_devastating_wound_of_3_kills_one_intercessor_and_loses_a_point(odds, edition):
    attacker = firing(gun("Torrent", "Devastating Wounds", damage=3), own_rule=["one wound is 6"])
    answer = odds(attacker, unit(models(5, save=2, wounds=2)), edition=edition)
    assert (lost(answer), answer["models_slain"]["mean"], answer["wasted_damage"]) == approx((2, 1, 1))


@EDITIONS
@pytest.mark.parametrize(
    ("keywords", "faces"), [(["Vehicle"], 3), (["Psyker"], 5), (["Vehicle", "Psyker"], 5), ([], 1)]
)
def test_the_best_anti_that_applies_sets_the_critical_wounds(odds, edition, keywords, faces):
    weapon = gun("Torrent", "Devastating Wounds", "Anti-Vehicle 4+", "Anti-Psyker 2+")
    answer = odds(firing(weapon), unit(models(toughness=12), keywords=keywords), edition=edition)
    assert means(answer, "devastating") == approx([faces / 6])


@EDITIONS
def test_one_psyker_leader_exposes_his_whole_unit(odds, edition):
    attacker, squad = firing(gun("Torrent", "Anti-Psyker 4+", strength=1)), {"unit": "Intercessor Squad"}
    assert rolls(odds(attacker, squad, edition=edition), "wound") == ["6+"]
    assert rolls(odds(attacker, {**squad, "leader": {"unit": "Librarian"}}, edition=edition), "wound") == ["4+"]


@pytest.mark.parametrize(("change", "needs"), [(1, "2+"), (-1, "4+")])
def test_plus_improves_skill(odds, change, needs):
    assert rolls(odds(firing(gun(), modifiers={"skill": change}), WALL), "hit") == [needs]


@pytest.mark.parametrize(("ap", "change", "result"), [(-1, 1, -2), (0, 1, -1), (-1, -1, 0), (0, -1, 0)])
def test_plus_improves_ap_and_it_is_never_worse_than_0(odds, ap, change, result):
    assert rolls(odds(firing(gun(ap=ap), modifiers={"ap": change}), WALL), "ap") == [f"AP {result}"]


def test_ignoring_modifiers_keeps_the_helpful_one(odds):
    attacker = firing(gun(), modifiers={"hit": 1}, own_rule=["ignore hit modifiers"])
    assert rolls(odds(attacker, {**WALL, "modifiers": {"hit": -1}}), "hit") == ["2+"]


@pytest.mark.parametrize(
    ("left", "strength", "holds"),
    [(3, "half-or-below", False), (2, "half-or-below", True), (2, "below-half", False), (1, "below-half", True)],
)
def test_a_captain_counts_towards_his_unit_s_strength(odds, left, strength, holds):
    squad = {"unit": "Intercessor Squad", "size": 5, "models_left": left, "leader": {"unit": "Captain"}}
    answer = odds(firing(gun(), own_rule=[f"against {strength}: +1 attacks"]), squad)
    assert means(answer, "attacks") == approx([1 + holds])


def test_3_attacks_doubled_and_plus_1_are_7(odds):
    answer = odds(firing(gun(attacks=3), own_rule=["+1 attacks", "double attacks"]), WALL, edition=10)
    assert means(answer, "attacks") == approx([7])


@pytest.mark.parametrize(
    ("saves", "edition", "counts"),
    [
        ((2, 5, 5), 11, [125, 12, 42, 37]),
        ((2, 5, 5), 10, [125, 39, 36, 16]),
        ((5, 5, 2), 11, [8, 48, 159, 1]),
        ((5, 5, 2), 10, [8, 48, 144, 16]),
    ],
)
def test_three_wounds_against_mixed_saves(odds, saves, edition, counts):
    chances = [count / 216 for count in counts]
    answer = odds(firing(gun(attacks=3), own_rule=SURE), unit(*(models(save=s) for s in saves)), edition=edition)
    assert answer["models_slain"]["pmf"] == approx(chances, abs=1e-12)
    sure = Rule("always hit"), Rule("always wound")
    ends, _ = every_outcome(activate, Matchup(edition, (Weapon(3, 3, 4),), tuple(Model(4, s, 1) for s in saves), sure))
    assert [sum(p for left, p in ends.items() if left.count(0) == dead) for dead in range(4)] == approx(chances)


@pytest.mark.parametrize(
    ("changes", "tenth", "eleventh"),
    [("halve damage", 4, 3), ("halve damage, -1 damage", 3, 2), ("damage = 1", 3, 3), ("damage = 0", 2, 0)],
)
def test_damage_3_with_melta_2(odds, changes, tenth, eleventh):
    attacker, defender = (
        firing(gun("Melta 2", damage=3), own_rule=SURE),
        {**WALL, "own_rule": [f"allocated: {changes}"]},
    )
    found = [lost(odds(attacker, defender, edition=edition, situation=["half-range"])) for edition in (10, 11)]
    assert found == approx([tenth, eleventh])
