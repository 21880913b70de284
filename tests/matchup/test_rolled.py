"""The odds from the middle of a roll, against the dice-rolling reference."""

from collections import Counter, defaultdict
from itertools import product
from math import comb
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from tests.engine.games import game, with_needs
from tests.reference import activate, every_count
from webapp.matchup.calculator import Calculator
from webapp.matchup.link import read_pairs
from webapp.matchup.model import read_matchup
from webapp.matchup.repair import repaired

EDITIONS = pytest.mark.parametrize("edition", [11, 10])
GUN = {"attacks": 2, "skill": 4, "strength": 4, "ap": -1, "damage": "D3"}
PISTOL = {"attacks": 1, "skill": 3, "strength": 5, "ap": 0, "damage": 1}
ALIKE = [{"count": 3, "toughness": 4, "save": 4, "wounds": 2}]
MIXED = [{"count": 1, "toughness": 4, "save": 5, "wounds": 2}, {"count": 2, "toughness": 4, "save": 3, "wounds": 2}]
TANK = {"models": [{"toughness": 4, "save": 4, "wounds": 8}]}
FIRST = {"weapon": "Weapon 1", "done": []}


def check_every_count(odds, played, stage, criticals=True):
    """Each count gives the reference's odds among the games that show it, so their average is the odds before."""
    by_count, average = defaultdict(Counter), 0
    for (left, seen), chance in every_count(
        (played.matchup.weapons[0], stage), activate, played.matchup, played.start
    ).items():
        by_count[sum(seen), seen[1] if criticals else None][left] += chance
    for (count, critical), chances in by_count.items():
        answer = odds(**played.request, rolled={**FIRST, "stage": stage, "count": count, "critical": critical})
        pmf = np.array(answer["wounds_lost"]["pmf"]) * chances.total()
        assert pmf == approx(played.pmfs(chances)[0], abs=1e-9), (stage, count, critical)
        average += pmf
    assert average == approx(odds(**played.request)["wounds_lost"]["pmf"], abs=1e-9)


@EDITIONS
@pytest.mark.parametrize(
    "names",
    [
        [],
        ["sustained hits", "lethal hits", "devastating wounds"],
        ["random sustained hits", "anti", "devastating wounds", "feel no pain against mortals"],
        ["torrent", "random attacks", "twin-linked"],
        ["overwatch", "sustained hits"],
        ["fish for hits", "lethal hits", "re-roll saves"],
        ["random strength", "re-roll damage"],
        ["ap on critical wound", "damage on critical wound"],
        ["first failed save", "re-roll one damage", "mortals afterwards"],
        ["mortals first"],
    ],
    ids=" + ".join,
)
def test_every_count_gives_the_odds_of_the_games_that_show_it(odds, edition, names):
    check_every_count(odds, game(edition, [GUN, PISTOL], MIXED, with_needs(names)), "hits")
    check_every_count(odds, game(edition, [GUN, PISTOL], MIXED, with_needs(names)), "wounds")
    check_every_count(odds, game(edition, [GUN, PISTOL], ALIKE, with_needs(names)), "unsaved")


@EDITIONS
@pytest.mark.parametrize(
    ("names", "stage"),
    [
        (["damage on critical hit", "mortal on critical hit"], "hits"),
        (["mortals instead"], "hits"),
        (["re-roll one wound", "re-roll one save"], "hits"),
        (["precision", "sustained hits"], "hits"),
        (["leader"], "wounds"),
        (["mortals on critical wound", "re-roll one save"], "wounds"),
        (["ap on critical hit"], "unsaved"),
    ],
    ids=str,
)
def test_effects_that_need_an_early_stage_or_a_late_one(odds, edition, names, stage):
    check_every_count(
        odds, game(edition, [GUN, PISTOL], ALIKE if stage == "unsaved" else MIXED, with_needs(names)), stage
    )


@EDITIONS
def test_failed_saves_land_on_mixed_defenders_in_their_order(odds, edition):
    check_every_count(odds, game(edition, [{**GUN, "attacks": 4, "damage": 2}, PISTOL], MIXED), "unsaved")


@EDITIONS
@pytest.mark.parametrize(
    ("damage", "names", "refused"),
    [("D3", [], {2, 3, 4}), (2, ["feel no pain"], {2, 3, 4}), ("D3+1", [], set()), ("D3", ["leader"], {3, 4})],
)
def test_failed_saves_are_exact_or_else_refused_where_damage_decides_the_save(client, edition, damage, names, refused):
    played = game(
        edition, [{**GUN, "attacks": 4, "damage": damage}], [{**MIXED[0], "count": 2}, MIXED[1]], with_needs(names)
    )
    by_count, found = defaultdict(Counter), set()
    for (left, seen), chance in every_count(
        (played.matchup.weapons[0], "unsaved"), activate, played.matchup, played.start
    ).items():
        by_count[sum(seen)][left] += chance
    for count, chances in by_count.items():
        answer = client.post(
            "/api/v1/odds", json={**played.request, "rolled": {**FIRST, "stage": "unsaved", "count": count}}
        )
        if answer.status_code == 422:
            assert "different saves" in answer.json["error"]["message"]
            found.add(count)
        else:
            pmf = np.array(answer.json["wounds_lost"]["pmf"]) * chances.total()
            assert pmf == approx(played.pmfs(chances)[0], abs=1e-9), count
    assert found == refused


@EDITIONS
@pytest.mark.parametrize("stage", ["hits", "wounds", "unsaved"])
def test_a_count_is_evidence_of_the_rolls_inside_rules(odds, edition, stage):
    names = ["on a roll", "on a failed test", "on the defender's roll"]
    check_every_count(odds, game(edition, [GUN, PISTOL], ALIKE, with_needs(names)), stage, criticals=False)


@EDITIONS
def test_a_later_weapon_of_the_same_batch_pools_its_saves_with_the_rolled_one(odds, edition):
    request = game(edition, [{**GUN, "attacks": 3}, GUN], MIXED).request
    answers = [odds(**request, rolled={"weapon": 0, "stage": "hits", "count": hits}) for hits in range(4)]
    average = sum(comb(3, hits) / 8 * np.array(each["wounds_lost"]["pmf"]) for hits, each in enumerate(answers))
    assert average == approx(odds(**request)["wounds_lost"]["pmf"], abs=1e-12)
    assert [(each["count"], each["means"]["hits"]) for each in answers[3]["weapons"]] == [(1, 3), (1, approx(1))]


@EDITIONS
def test_a_real_unit_keeps_its_order_and_profiles_so_the_average_is_the_odds_before(odds, edition):
    request = {"attacker": {"unit": "Hellblaster Squad", "size": 10}, "defender": {"unit": "Terminator Squad"}}
    before = odds(**request, edition=edition)
    dice, hit = round(before["weapons"][0]["means"]["attacks"]), 2 / 3
    assert dice * hit == approx(before["weapons"][0]["means"]["hits"])
    average = sum(
        comb(dice, hits)
        * hit**hits
        * (1 - hit) ** (dice - hits)
        * odds(**request, edition=edition, rolled={"weapon": 0, "stage": "hits", "count": hits})["destroyed"]
        for hits in range(dice + 1)
    )
    assert average == approx(before["destroyed"], abs=1e-12)


@EDITIONS
def test_damage_rolls_average_to_the_odds_before_them(odds, edition):
    attacker = {"weapons": [{**GUN, "damage": "D3+1", "abilities": ["Devastating Wounds"]}, PISTOL]}
    request = {"attacker": attacker, "defender": {"models": [{**ALIKE[0], "wounds": 3}]}, "edition": edition}
    rolled = {**FIRST, "stage": "unsaved", "count": 2, "critical": 1}
    each = [odds(**request, rolled={**rolled, "damage": dice}) for dice in product((1, 2, 3), repeat=2)]
    average = sum(np.array(answer["wounds_lost"]["pmf"]) for answer in each) / 9
    assert average == approx(odds(**request, rolled=rolled)["wounds_lost"]["pmf"])
    assert each[-1]["models_slain"]["pmf"][:2] == approx([0, 0])


def test_earlier_weapons_are_done_and_later_ones_follow(odds):
    guns, rolled = [PISTOL, GUN, {**PISTOL, "ap": -3}], {"stage": "wounds", "count": 2}
    listed = {"choices": {"weapon_order": "listed"}}
    by_name = odds({"weapons": guns}, TANK, **listed, rolled={"weapon": "weapon 2", **rolled})
    assert by_name["wounds_lost"] == odds({"weapons": guns[1:]}, TANK, rolled={**FIRST, **rolled})["wounds_lost"]
    assert (
        by_name["wounds_lost"] == odds({"weapons": guns}, TANK, **listed, rolled={"weapon": 1, **rolled})["wounds_lost"]
    )
    assert [weapon["name"] for weapon in by_name["weapons"]] == ["Weapon 2", "Weapon 3"]
    assert by_name["notes"] == ["Mid-roll: 2 wounds with Weapon 2, after Weapon 1 took no wounds."]


def test_blast_counts_the_models_that_were_targeted_whatever_has_died_since(odds):
    guns = [{**PISTOL, "count": 5}, {**PISTOL, "ap": -1, "abilities": ["Blast"]}]
    mob = {"models": [{"count": 10, "toughness": 4, "save": 7, "wounds": 1}]}
    answer = odds({"weapons": guns}, mob, rolled={"done": ["Weapon 1"], "lost": 4})
    assert answer["weapons"][0]["means"]["attacks"] == approx(3)
    assert answer["models_slain"]["mean"] == approx(4 + 3 * 4 / 9)


def test_wounds_lost_to_precision_are_the_characters(odds):
    led = {"models": [*ALIKE, {"toughness": 4, "save": 3, "wounds": 3, "character": True}]}
    answer = odds({"weapons": [GUN]}, led, rolled={"done": [0], "lost": 2, "lost_to_precision": 3})
    assert [part["destroyed"] for part in answer["parts"]] == [0, 1]
    assert answer["models_slain"]["mean"] == 2


@pytest.mark.parametrize(
    ("rolled", "in_hand"),
    [
        ({"stage": "hits", "count": 0}, True),
        ({"stage": "hits", "count": 0, "used": ["your-own-rule-hit"]}, False),
        ({"stage": "wounds", "count": 0}, False),
        ({"stage": "wounds", "count": 0, "kept": ["your-own-rule-hit"]}, True),
    ],
)
def test_a_once_only_re_roll_is_gone_once_its_roll_is_past_unless_it_was_kept(odds, rolled, in_hand):
    rule = {"own_rule": ["re-roll one hit"]}
    answer = odds({"weapons": [GUN, PISTOL], **rule}, TANK, rolled={**FIRST, **rolled})
    assert answer["wounds_lost"]["pmf"] == approx(
        odds({"weapons": [PISTOL], **(rule if in_hand else {})}, TANK)["wounds_lost"]["pmf"]
    )


@pytest.mark.parametrize(("count", "lost"), [(0, 0), (1, 2)])
def test_mortal_wounds_after_hitting_follow_from_the_hits(odds, count, lost):
    attacker = {"weapons": [{**GUN, "ap": 0}], "own_rule": ["after hitting: 2 mortal wounds"]}
    answer = odds(attacker, TANK, rolled={**FIRST, "stage": "hits", "count": count})
    assert answer["wounds_lost"]["mean"] == approx(lost + count / 2)
    assert odds(attacker, TANK, rolled={**FIRST, "stage": "unsaved", "count": 0})["wounds_lost"]["mean"] == approx(2)


def test_where_every_wound_is_critical_nobody_need_say_so(odds):
    attacker = {"weapons": [{**GUN, "strength": 2, "damage": 2, "abilities": ["Devastating Wounds"]}]}
    assert odds(attacker, TANK, rolled={**FIRST, "stage": "wounds", "count": 2})["wounds_lost"]["mean"] == approx(4)


def test_hundreds_of_dice_at_their_luckiest(odds):
    gun = {**PISTOL, "count": 300, "abilities": ["Lethal Hits", "Sustained Hits 1"]}
    horde = {"models": [{"count": 900, "toughness": 5, "save": 4, "wounds": 1}]}
    answer = odds({"weapons": [gun]}, horde, rolled={**FIRST, "stage": "hits", "count": 300, "critical": 300})
    assert answer["models_slain"]["mean"] == approx(300 / 2 + 300 / 4)


@pytest.mark.parametrize(
    ("weapon", "rolled", "message"),
    [
        ({}, {"stage": "hits", "count": 3}, "Weapon 1 can score 2 hits at most, not 3."),
        ({"abilities": ["Sustained Hits 1"]}, {"stage": "hits", "count": 3}, "Leave out Sustained Hits"),
        ({"abilities": ["Sustained Hits 1"]}, {"stage": "wounds", "count": 5}, "4 wounds at most"),
        ({"abilities": ["Torrent"]}, {"stage": "hits", "count": 1}, "at least 2 hits"),
        ({"abilities": ["Torrent"]}, {"stage": "hits", "count": 2, "critical": 1}, "makes no hit roll"),
        (
            {"strength": 2, "abilities": ["Devastating Wounds"]},
            {"stage": "wounds", "count": 2, "critical": 1},
            "at least 2 must be critical",
        ),
        ({}, {"stage": "hits", "count": 1, "critical": 2}, "includes the critical ones"),
        ({}, {"stage": "hits"}, "both the stage and the count"),
        ({}, {"stage": "hits", "count": -1}, "greater than or equal to 0"),
        ({}, {"weapon": "Lascannon"}, "“Lascannon” is not among the weapons that attack here: Weapon 1."),
        ({}, {"weapon": 1}, "not among the weapons"),
        ({}, {"weapon": True}, "valid string"),
        ({}, {"done": [0]}, "both finished and being rolled"),
        ({}, {"lost": 9}, "The defender has only 8 wounds to lose."),
        ({}, {"used": ["luck"]}, "no once-only effect"),
        ({}, {"stage": "unsaved", "count": 1, "damage": [4]}, "show 1 to 3"),
        ({}, {"stage": "unsaved", "count": 1, "damage": [1, 1]}, "once for each unsaved attack"),
        ({"damage": 2}, {"stage": "unsaved", "count": 1, "damage": [1]}, "rolls no dice for its Damage"),
        ({}, {"weapon": None, "stage": "charge", "count": 7}, "needs the Fight phase"),
    ],
)
def test_dice_that_cannot_be_are_refused(client, weapon, rolled, message):
    request = {"attacker": {"weapons": [{**GUN, **weapon}]}, "defender": TANK, "rolled": {**FIRST, **rolled}}
    response = client.post("/api/v1/odds", json=request)
    assert response.status_code == 422
    assert message in response.json["error"]["message"]
    assert response.json["error"]["field"].startswith("rolled")


def test_a_count_that_leaves_the_odds_open_is_refused(client):
    attacker = {"weapons": [GUN], "own_rule": ["on critical hit: 1 mortal wound"]}
    request = {"attacker": attacker, "defender": TANK, "rolled": {**FIRST, "stage": "wounds", "count": 1}}
    assert "Give its hits instead" in client.post("/api/v1/odds", json=request).json["error"]["message"]


@pytest.mark.parametrize("route", ["advice", "advice/dice", "compare/targets", "exchange"])
def test_routes_that_start_before_the_dice_refuse_them(client, route):
    request = {"attacker": {"weapons": [GUN]}, "defender": TANK, "rolled": {**FIRST, "stage": "hits", "count": 1}}
    assert client.post(f"/api/v1/{route}", json=request).json["error"]["field"] == "rolled"


def test_the_link_holds_the_dice_and_drops_them_whole_if_they_cannot_be(odds, catalogue):
    rolled = {
        **FIRST,
        "stage": "unsaved",
        "count": 2,
        "damage": [3, 1],
        "used": ["attacker-command-re-roll"],
        "lost": 1,
    }
    query = urlsplit(odds({"weapons": [GUN]}, TANK, rolled=rolled)["url"]).query
    plain, notices = read_pairs(parse_qsl(query))
    assert (read_matchup(plain).rolled, notices) == (read_matchup({"rolled": rolled}).rolled, [])
    for old, new in (("rolled.count=2", "rolled.count=9"), ("rolled.lost=1", "rolled.lost=x")):
        setup, notices = repaired(Calculator(catalogue), read_pairs(parse_qsl(query.replace(old, new)))[0])
        assert (setup.complete, setup.matchup.rolled, len(notices)) == (True, None, 1)
