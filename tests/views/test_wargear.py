"""Wargear, losses and passengers, on the matchup page and in JSON."""

import pytest

from tests.views.visit import Visit

TARGET = {"models": [{"toughness": 4, "save": 7, "wounds": 200}], "keywords": ["Infantry"]}
TRUCK, NEOPHYTES = "genestealer-cults/goliath-truck", "genestealer-cults/neophyte-hybrids"


@pytest.fixture
def opened(client):
    return lambda attacker: Visit(client, f"/?a={attacker}&d=tyranids/termagants&tab=models&v=1")


def counts(page, *items):
    fields = page.fields()
    return [int(fields.get(f"a.wargear.{item}", 0)) for item in items]


def test_a_weapon_takes_the_place_of_the_one_it_replaces(opened):
    guns = ("storm-bolter", "assault-cannon", "heavy-flamer")
    start = opened("adeptus-astartes/terminator-squad")
    page = start.submit({"a.wargear.assault-cannon": "1"})
    assert (counts(page, *guns), page.text(".warning")) == ([4, 1, 0], "")
    assert counts(page.submit({"a.wargear.heavy-flamer": "1"}), *guns) == [4, 0, 1]
    assert page.submit({"a.wargear.assault-cannon": "0"}).address == start.address
    assert counts(page.submit({"a.size": "10"}), *guns) == [9, 1, 0]
    page = page.submit({"a.wargear.assault-cannon": "2"})
    assert counts(page, *guns) == [3, 2, 0]
    assert "can have at most 1" in page.text(".warning")


def test_a_weapon_that_was_removed_first_is_not_removed_again(opened):
    page = opened("adeptus-astartes/terminator-squad").submit({"a.wargear.storm-bolter": "4"})
    assert counts(page.submit({"a.wargear.assault-cannon": "1"}), "storm-bolter", "assault-cannon") == [4, 1]


def test_too_much_wargear_is_solved_and_flagged(odds):
    answer = odds({"unit": "Intercessor Squad", "wargear": {"Grenade launcher": 50}}, TARGET)
    assert sum(weapon["count"] for weapon in answer["weapons"]) == 50
    assert answer["warnings"] == [
        "Intercessor Squad: 50 × Grenade Launcher is too many: a unit of 5 can have at most 1."
    ]


@pytest.mark.parametrize("reapers", [1, 5, 10])
def test_models_come_back_with_their_weapons(opened, reapers):
    pages = [opened("necrons/necron-warriors").submit({"a.wargear.gauss-reaper": str(reapers)})]
    for left in (9, 4, 1):
        pages.append(pages[-1].submit({"a.left": str(left)}))
    page = pages.pop()
    for left in (4, 9, 10):
        page = page.submit({"a.left": str(left)})
        assert page.address == pages.pop().address


def test_a_link_that_gives_only_the_survivors_gets_more_of_the_same(opened):
    page = opened("necrons/necron-warriors&a.left=9&a.wargear=gauss-reaper:9").submit({"a.left": "10"})
    assert counts(page, "gauss-reaper", "gauss-flayer") == [10, 0]


def test_special_weapons_die_last_unless_the_player_says_otherwise(opened):
    guns = ("assault-cannon", "storm-shield")
    whole = opened("adeptus-astartes/wolf-guard-terminators&a.size=10").submit({"a.wargear.assault-cannon": "2"})
    whole = whole.submit({"a.wargear.storm-shield": "8"})
    assert counts(whole.submit({"a.left": "2"}), *guns) == [2, 0]
    page = whole.submit({"a.left": "8"})
    assert counts(page, *guns) == [2, 6]
    page = page.submit({"a.wargear.assault-cannon": "1"})
    assert counts(page, *guns) == [1, 7]
    assert page.submit({"a.left": "7"}).submit({"a.left": "8"}).address == page.address
    assert page.submit({"a.left": "10"}).address == whole.address


def test_models_left_goes_on_to_the_larger_sizes(opened):
    page = opened("adeptus-astartes/eradicator-squad-with-melta-rifles")
    assert page.text('[id="a.left"]') == "1 2 3 4 5 6"
    assert "a.size=4&d=" in page.submit({"a.left": "4"}).address


def test_a_firing_deck_says_when_it_is_empty(odds):
    assert any(note.startswith("Firing Deck 6") for note in odds({"unit": TRUCK}, TARGET)["not_modelled"])
    assert odds({"unit": TRUCK}, {"unit": TRUCK}, phase="fight")["not_modelled"] == []


@pytest.mark.parametrize("edition", [11, 10])
def test_passengers_guns_fire_as_the_transports_own(odds, edition):
    def mean(attacker, **rest):
        return odds(attacker, TARGET, edition=edition, **rest)["wounds_lost"]["mean"]

    guns = {"Mining laser": 2}
    loaded = {"unit": TRUCK, "passengers": [{"unit": NEOPHYTES, "weapons": guns}]}
    assert mean(loaded) == pytest.approx(mean({"unit": TRUCK}) + mean({"unit": NEOPHYTES, "wargear": guns}))
    assert mean(loaded, situation=["overwatch"]) == pytest.approx(mean({"unit": TRUCK}, situation=["overwatch"]))
    leech = {**loaded, "detachments": ["Outlander Claw"], "rules": ["Cartographic Data-leech"]}
    better = {"unit": NEOPHYTES, "wargear": guns, "modifiers": {"skill": 1}}
    assert mean(leech) == pytest.approx(mean({"unit": TRUCK}) + mean(better))


@pytest.mark.parametrize(
    ("unit", "weapons", "message"),
    [
        ("tyranids/exocrine", None, "has no Firing Deck"),
        (TRUCK, {"Close combat weapon": 1}, "only ranged weapons"),
        (TRUCK, {"Mining laser": 61}, "limited to 60"),
    ],
)
def test_wrong_passengers_are_refused(client, unit, weapons, message):
    attacker = {"unit": unit, "passengers": [{"unit": NEOPHYTES, "weapons": weapons}]}
    response = client.post("/api/v1/odds", json={"attacker": attacker, "defender": TARGET})
    assert response.status_code == 422
    assert message in response.json["error"]["message"]


def test_passengers_are_chosen_on_the_page(opened):
    start = opened(TRUCK)
    page = start.submit({"a.passenger.0": NEOPHYTES})
    assert f"a.passenger={NEOPHYTES};hybrid-firearm:6&" in page.address
    assert page.submit().address == page.address
    lasers = f"a.guns.{NEOPHYTES}.mining-laser"
    assert ";hybrid-firearm:4,mining-laser:2&" in page.submit({lasers: "2"}).address
    assert "guns need 7" in page.submit({lasers: "7"}).text(".warning")
    assert page.submit({"a.passenger.0": ""}).address == start.address
