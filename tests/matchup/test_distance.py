"""The distance: what it implies for each weapon, what gives way to it, and the page's row of choices."""

import json
from pathlib import Path

import pytest

from tests.views.visit import Visit

CASES = [json.loads(line) for line in (Path(__file__).parents[1] / "cases/implied.jsonl").read_text().splitlines()]
WALL = {"keywords": ["Vehicle"], "models": [{"toughness": 9, "save": 3, "wounds": 100}]}
MARINES = {"unit": "adeptus-astartes/intercessor-squad"}
SUITS = {"unit": "Crisis Sunforge Battlesuits", "detachments": ["Retaliation Cadre"]}
KNIGHT = {"unit": "imperial-knights/knight-crusader"}
SUNFORGE = "/?a=tau-empire/crisis-sunforge-battlesuits&a.detachments=retaliation-cadre&d=adeptus-astartes/land-raider"
INTERCESSORS = "/?a=adeptus-astartes/intercessor-squad&d=necrons/immortals"


def lost(answer):
    return answer["wounds_lost"]["mean"]


def rolls(answer, key):
    return {weapon["name"].lower(): weapon["rolls"][key] for weapon in answer["weapons"] if weapon["rolls"]}


def fired(answer):
    return set(rolls(answer, "hit"))


def row(page):
    """The distances on offer, with a star on the one that is chosen."""
    tiles = page.soup.select("#distance [value^='shoot:']:not([value='shoot:'])")
    return [each["value"].removeprefix("shoot:") + "*" * (each["aria-pressed"] == "true") for each in tiles]


@pytest.mark.parametrize("case", [*CASES[:4], CASES[9]], ids=lambda case: case["name"])
def test_facts_imply_distances(odds, case):
    answer, same = odds(**case["request"]), odds(**case["same_as"])
    assert answer["wounds_lost"]["pmf"] == pytest.approx(same["wounds_lost"]["pmf"], abs=1e-9)
    assert lost(answer) == pytest.approx(case["mean_wounds_lost"], abs=1e-8)


def test_a_weapon_fires_up_to_its_range_and_no_farther(odds):
    assert "heavy flamer" in fired(odds(KNIGHT, WALL)) & fired(odds(KNIGHT, WALL, distance=12))
    far = odds(KNIGHT, WALL, distance=12.5)
    assert "heavy flamer" not in fired(far)
    assert "heavy flamer: not used: it is out of range." in [each.lower() for each in far["no_effect"]]
    assert lost(odds(KNIGHT, WALL, distance=100)) == 0


def test_half_range_is_judged_for_each_weapon(odds):
    def damage(inches):
        found = rolls(odds(KNIGHT, WALL, distance=inches), "damage")
        return found["thermal cannon"], found["meltagun"]

    assert [damage(12), damage(6)] == [("D6+6", "D6"), ("D6+6", "D6+2")]


@pytest.mark.parametrize(("inches", "switch"), [(12, "within-12"), (8, "within-8"), (6, "half-range")])
def test_a_distance_gives_what_the_old_switch_gives(odds, inches, switch):
    assert lost(odds(SUITS, WALL, distance=inches)) == pytest.approx(lost(odds(SUITS, WALL, situation=[switch])))


def test_with_no_distance_each_attack_is_as_close_as_its_own_range(odds):
    plain, near = (odds({**KNIGHT, "own_rule": own}, WALL) for own in ([], ["within 12: +1 strength"]))
    changed = {name for name, text in rolls(near, "strength").items() if text != rolls(plain, "strength")[name]}
    assert changed == {"heavy flamer", "meltagun"}


def test_a_roll_inside_a_rule_is_still_weighed_when_the_range_decides(odds):
    def mean(*own):
        return lost(odds({"unit": SUITS["unit"], "own_rule": own}, WALL))

    assert mean("within 12, on roll 4+: +1 to hit") == pytest.approx((mean() + mean("+1 to hit")) / 2)


def test_conversion_follows_the_distance(odds):
    gun = {"weapons": [{"attacks": 6, "skill": 3, "strength": 9, "damage": 1, "abilities": ["Conversion 12"]}]}
    gun["own_rule"] = ["sustained hits 1"]
    assert [odds(gun, WALL, distance=d)["weapons"][0]["means"]["hits"] for d in (12, 13)] == pytest.approx([5, 7])


def test_a_longer_range_moves_both_the_reach_and_half_range(odds):
    def at(inches):
        dragons = {"unit": "Fire Dragons", "wargear": {"Dragon fusion gun": 5}, "leader": {"unit": "Fuegan"}}
        return rolls(odds(dragons, WALL, distance=inches), "damage").get("dragon fusion gun", "").partition(",")[0]

    assert [at(9), at(10), at(18), at(19)] == ["D6+3", "D6", "D6", ""]


def test_a_shortened_range_keeps_its_least(odds):
    defender = {**WALL, "own_rule": ["incoming: -18 range (12 at least)"]}
    assert [bool(lost(odds({"unit": "necrons/immortals"}, defender, distance=d))) for d in (12, 13)] == [True, False]


def test_a_drones_gun_has_a_range(odds):
    team = {"unit": "Breacher Team", "wargear": {"Gun drone": 1}}
    assert [fired(odds(team, WALL, distance=d)) for d in (20, 21)] == [{"twin pulse carbine"}, set()]


def test_overwatch_and_lone_operatives_limit_the_reach(odds):
    assert [bool(lost(odds(KNIGHT, WALL, situation=["overwatch"], distance=d))) for d in (24, 25)] == [True, False]
    assert [bool(lost(odds(KNIGHT, {"unit": "Callidus Assassin"}, distance=d))) for d in (12, 13)] == [True, False]


def test_the_distance_waits_in_the_fight_phase(odds):
    answer = odds(MARINES, WALL, phase="fight", distance=24)
    assert lost(answer) == lost(odds(MARINES, WALL, phase="fight"))
    assert "distance=24" in answer["url"]


@pytest.mark.parametrize(
    ("switch", "said"), [("engaged", "Engaged"), ("within-6", "Within 6″"), ("half-range", "Half range")]
)
def test_a_switch_that_contradicts_the_distance_gives_way(odds, switch, said):
    answer = odds(KNIGHT, WALL, situation=[switch], distance=18)
    assert answer["warnings"] == [f"{said} gave way to the distance of 18″."]
    assert lost(answer) == lost(odds(KNIGHT, WALL, distance=18))


def test_switches_that_agree_with_the_distance_raise_no_warning(odds):
    assert not odds(KNIGHT, WALL, situation=["within-24", "engaged", "engaged-elsewhere"], distance=18)["warnings"]


@pytest.mark.parametrize("wrong", [-1, 501, "far", True, "nan", [6]])
def test_a_wrong_distance_is_refused_by_name(client, wrong):
    response = client.post("/api/v1/odds", json={"attacker": MARINES, "defender": WALL, "distance": wrong})
    assert response.status_code == 422
    assert "distance" in response.text


@pytest.mark.parametrize(("edition", "name"), [(11, "Explosives"), (10, "Grenade")])
@pytest.mark.parametrize(
    ("facts", "usable"),
    [
        ({}, True),
        ({"distance": 8}, True),
        ({"distance": 9}, False),
        ({"situation": ["engaged"]}, False),
        ({"situation": ["target-engaged"]}, False),
    ],
)
def test_advice_keeps_to_a_stratagems_reach_and_needs(client, edition, name, facts, usable):
    request = {"edition": edition, "attacker": MARINES, "defender": WALL, **facts}
    response = client.post("/api/v1/advice", json=request)
    assert response.status_code == 200
    assert (name in response.text) == usable


def test_each_attacker_of_focus_fire_has_its_own_distance(client, odds):
    attackers = [{"attacker": SUITS, "distance": inches} for inches in (6, 13)]
    answer = client.post("/api/v1/focus", json={"defender": WALL, "attackers": attackers}).json
    assert lost(answer["steps"][-1]) == pytest.approx(lost(odds(SUITS, WALL, distance=6)))
    assert "Shoots at 13″" in Visit(client, answer["url"]).text("#order")


@pytest.mark.parametrize(
    ("unit", "inches"),
    [
        ("adeptus-astartes/intercessor-squad", 24),
        (KNIGHT["unit"], 24),
        ("aeldari/fire-dragons", 12),
    ],
)
def test_picking_a_unit_sets_the_farthest_distance_of_its_main_guns(client, unit, inches):
    page = Visit(client, f"{SUNFORGE}&situation=half-range&v=1").do(f"pick:a={unit}")
    assert page.address.endswith(f"land-raider&distance={inches}&v=1")
    assert f"{inches}*" in row(page)
    assert f"distance={inches}&" in page.do("swap").address


def test_picking_a_lone_operative_comes_close_enough_to_shoot_it(client):
    page = Visit(client, f"{INTERCESSORS}&distance=24&v=1").do("pick:d=Callidus Assassin")
    assert row(page)[-1] == "12*"


def test_the_page_offers_the_distances_that_change_the_odds_and_each_gives_what_it_shows(client):
    page = Visit(client, f"{SUNFORGE}&v=1")
    assert row(page) == ["6", "8", "12"]
    assert not any(map(page.tab("rules").switch, ["half-range", "within-8", "within-12"]))
    choices = "#distance button:not([value='shoot:'])"
    for choice in page.soup.select(choices):
        tapped = page.do(choice["value"])
        assert choice.select_one(".outlook").text == tapped.figures()["destroyed"]
        assert tapped.text(choices) == page.text(choices)


def test_a_distance_between_two_choices_is_kept(client):
    page = Visit(client, f"{SUNFORGE}&distance=7.5&v=1")
    assert row(page) == ["6", "7.5*", "12"]
    assert page.submit().address == page.address


def test_weapons_that_do_not_reach_are_shown(client):
    page = Visit(client, f"{SUNFORGE}&distance=20&v=1")
    assert row(page) == ["6", "8", "12", "20*"]
    assert "out of range: fusion blaster (12″)" in page.text("#silent").lower()


def test_on_the_page_the_later_tap_wins(client):
    engaged = Visit(client, f"{SUNFORGE}&distance=12&tab=rules&v=1").tap("engaged")
    assert engaged.text("#notices") == "The distance of 12″ gave way to Engaged."
    assert row(engaged.tab("odds"))[-1] == "12"
    apart = engaged.tab("odds").do("shoot:8")
    assert apart.text("#notices") == "Engaged gave way to the distance of 8″."
    assert apart.submit().address == f"{SUNFORGE}&distance=8&v=1"


def test_a_stratagem_out_of_reach_can_be_had_by_coming_closer(client):
    page = Visit(client, f"{INTERCESSORS}&distance=24&tab=rules&v=1")
    assert page.switch("core/explosives").parent["id"] == "nearer-a"
    near = page.tap("core/explosives")
    assert "8*" in row(near.tab("odds"))
    assert "Explosives" in near.tab("details").text("#working h3")
