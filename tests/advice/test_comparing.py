import pytest

from tests import reference
from webapp.advice import comparing

EXOCRINE, MARINES = {"unit": "Exocrine"}, {"unit": "Intercessor Squad"}


@pytest.fixture
def compare(client):
    def post(route, **request):
        response = client.post(f"/api/v1/compare{route}", json=request)
        assert response.status_code == 200, response.json
        return response.json

    return post


def test_an_overlay_agrees_with_the_reference(compare, odds):
    gun = {"attacks": 3, "skill": 3, "strength": 4, "damage": 1}
    model = {"toughness": 4, "save": 4, "wounds": 1}
    pin = odds({"weapons": [gun]}, {"models": [{**model, "count": 2}]})["url"]
    answer = compare("", attacker={"weapons": [{**gun, "ap": -2}]}, defender={"models": [model] * 3}, pin=pin)
    assert answer["measure"] == "models_slain"
    for which, ap, models in (("pinned", 0, 2), ("present", -2, 3)):
        game = reference.Matchup(11, (reference.Weapon(**gun, ap=ap),), (reference.Model(**model),) * models)
        chances = reference.every_outcome(reference.activate, game)[0]
        expected = [sum(p for left, p in chances.items() if left.count(0) >= count) for count in (1, 2, 3)]
        assert [row[which] for row in answer["at_least"]] == pytest.approx(expected)


@pytest.mark.parametrize(
    "pin", ["", "a=tyranids/exocrine&d=tyranids/termagants", "a=nobody&d=x&v=1", "v=1", "x" * 2001]
)
def test_a_pin_that_is_missing_cut_off_or_wrong_is_refused(client, pin):
    response = client.post("/api/v1/compare", json={"attacker": EXOCRINE, "defender": MARINES, "pin": pin})
    assert (response.status_code, response.json["error"]["field"]) == (422, "pin")


@pytest.mark.parametrize("edition", [11, 10])
def test_each_standard_target_has_the_odds_of_its_own_matchup(compare, odds, edition):
    rest = {"edition": edition, "situation": ["cover"]}
    rows = compare("/targets", attacker=EXOCRINE, **rest)["rows"]
    assert [row["name"] for row in rows] == ["Guardsmen", "Marines", "Terminators", "Transport", "Tank", "Knight"]
    for row, unit in zip(rows, comparing.STOCK_TARGETS.values(), strict=True):
        alone = odds(EXOCRINE, {"unit": unit}, **rest)
        assert (row["url"], row["destroyed"]) == (alone["url"], pytest.approx(alone["destroyed"]))
        assert row["wounds_lost"] == pytest.approx(alone["wounds_lost"]["mean"])


def test_a_faction_is_ranked_by_damage_per_100_points(compare, odds, client, catalogue):
    answer = compare("/faction", defender=MARINES, faction="Tyranids")
    ratings = [row["wounds_per_100_points"] for row in answer["rows"]]
    assert ratings == sorted(ratings, reverse=True)
    exocrine = next(row for row in answer["rows"] if row["name"] == "Exocrine")
    points = catalogue.datasheet("tyranids/exocrine", 11).cost(1)
    wounds = odds(EXOCRINE, MARINES)["wounds_lost"]["mean"]
    assert exocrine["wounds_per_100_points"] == pytest.approx(100 * wounds / points)
    units = client.get("/api/v1/units?faction=tyranids").json["units"]
    accounted = [each["name"] for each in (*answer["rows"], *answer["left_out"])]
    assert sorted(accounted) == sorted(unit["name"] for unit in units if not unit["mode"])
    assert answer["exhaustive"]


def test_a_ranking_is_of_the_attackers_faction_and_detachment(compare):
    answer = compare("/faction", attacker={**EXOCRINE, "detachments": ["Invasion Fleet"]}, defender=MARINES)
    assert answer["faction"] == "Tyranids"
    assert all("invasion-fleet" in row["url"] for row in answer["rows"])


def test_a_ranking_past_its_bound_says_so(compare, monkeypatch):
    monkeypatch.setattr(comparing, "COMPARE_WORK", 10_000_000)
    answer = compare("/faction", defender=MARINES, faction="Tyranids")
    assert not answer["exhaustive"]
    assert "limit" in answer["left_out"][0]["reason"]


@pytest.mark.parametrize(
    ("route", "request_", "field"),
    [
        ("targets", {}, "attacker"),
        ("faction", {"faction": "Tyranids"}, "defender"),
        ("faction", {"defender": MARINES}, "faction"),
        ("faction", {"defender": MARINES, "faction": "Elves of the Wood"}, "faction"),
        ("faction", {"defender": MARINES, "faction": ["Orks"]}, "faction"),
    ],
)
def test_bad_input_is_named(client, route, request_, field):
    response = client.post(f"/api/v1/compare/{route}", json=request_)
    assert (response.status_code, response.json["error"]["field"]) == (422, field)
