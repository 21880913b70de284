from itertools import combinations

import pytest

from tests import reference
from webapp.advice import spending

TERMINATORS = {
    "unit": "Terminator Squad",
    "leader": {"unit": "Captain in Terminator Armour"},
    "models_left": 2,
    "detachments": ["Gladius Task Force"],
}
HARUSPEX = {
    "phase": "fight",
    "attacker": {"unit": "Haruspex", "detachments": ["Assimilation Swarm"]},
    "defender": TERMINATORS,
}
HELLBLASTERS = {
    "attacker": {"unit": "Hellblaster Squad", "leader": {"unit": "Lieutenant"}, "detachments": ["Gladius Task Force"]},
    "defender": TERMINATORS,
}
VALUES = {
    "destroy": lambda odds: odds["destroyed"],
    "slay-2": lambda odds: sum(odds["models_slain"]["pmf"][2:]),
    "character": lambda odds: odds["parts"][1]["destroyed"],
    "damage": lambda odds: odds["wounds_lost"]["mean"],
}


@pytest.fixture
def advice(client):
    def post(request, attacker=3, defender=3, **rest):
        points = {"attacker": attacker, "defender": defender}
        response = client.post("/api/v1/advice", json={**request, "command_points": points, **rest})
        assert response.status_code == 200, response.json
        return response.json

    return post


def with_rules(request, side, rules):
    return {**request, side: {**request[side], "rules": list(rules)}}


def every_set(client, request, side, options, points):
    """The odds with each set of the side's stratagems that it can pay for, and that is neither refused nor flagged."""
    cards = [each["id"] for each in options if each["side"] == side and each["kind"] == "stratagem"]
    cards = [card for card in cards if card != "core/fire-overwatch"]
    for size in range(points + 1):
        for rules in combinations(cards, size):
            odds = client.post("/api/v1/odds", json=with_rules(request, side, rules)).json
            if "error" not in odds and not odds["warnings"] and odds["command_points"][side] <= points:
                yield odds


@pytest.mark.parametrize("edition", [11, 10])
@pytest.mark.parametrize("request_", [HARUSPEX, HELLBLASTERS], ids=["fight", "shooting"])
def test_best_spend_equals_trying_every_set(client, advice, request_, edition):
    request = {**request_, "edition": edition}
    options = advice(request)["options"]
    tried = list(every_set(client, request, "attacker", options, 3))
    assert len(tried) > 5
    for goal, value in VALUES.items():
        answer = advice(request, goal=goal)
        assert answer["exhaustive"]
        assert answer["best"]["value"] == pytest.approx(max(map(value, tried)), abs=1e-9)
        for rung in answer["by_cost"]:
            affordable = [odds for odds in tried if odds["command_points"]["attacker"] <= rung["cost"]]
            assert rung["value"] == pytest.approx(max(map(value, affordable)), abs=1e-9)
        spent = with_rules(request, "attacker", answer["best"]["rules"])
        answers = every_set(client, spent, "defender", options, 3)
        assert answer["answer"]["best"]["value"] == pytest.approx(min(map(value, answers)), abs=1e-9)


def test_each_option_gives_the_odds_of_flipping_it(advice, odds):
    request = with_rules(HARUSPEX, "attacker", ["Secure Biomass"])
    options = {(each["side"], each["name"]): each for each in advice(request)["options"]}
    off, armour = options["attacker", "Secure Biomass"], options["defender", "Armour of Contempt"]
    assert (off["on"], off["cost"], armour["on"]) == (True, 1, False)
    assert off["destroyed"] == pytest.approx(odds(**HARUSPEX)["destroyed"])
    answered = with_rules(request, "defender", ["Armour of Contempt"])
    assert armour["destroyed"] == pytest.approx(odds(**answered)["destroyed"])


@pytest.mark.parametrize("edition", [11, 10])
def test_best_spend_agrees_with_the_reference(advice, edition):
    weapon = {"attacks": 3, "skill": 3, "strength": 4, "ap": -1, "damage": "D3"}
    model = {"toughness": 5, "save": 4, "wounds": 2}
    request = {"edition": edition, "attacker": {"weapons": [weapon]}, "defender": {"models": [{**model, "count": 2}]}}

    def slain(*names):
        rules = tuple(map(reference.Rule, names))
        game = reference.Matchup(edition, (reference.Weapon(**weapon),), (reference.Model(**model),) * 2, rules)
        return sum(p for left, p in reference.every_outcome(reference.activate, game)[0].items() if 0 in left)

    best = max(("re-roll one hit", "re-roll one wound", "re-roll one damage"), key=slain)
    answer = advice(request, goal="slay-1")
    assert (best, answer["best"]["rules"]) == ("re-roll one wound", ["Command Re-roll/A wound roll"])
    assert answer["best"]["value"] == pytest.approx(slain(best))
    assert answer["best"]["gain_per_cp"] == pytest.approx(slain(best) - slain())
    assert answer["answer"]["best"]["value"] == pytest.approx(slain(best, "re-roll one save"))


def test_a_slight_gain_is_not_worth_a_cp(advice):
    request = {
        "attacker": {"weapons": [{"count": 40, "attacks": 1, "skill": 3, "strength": 4, "damage": 1}]},
        "defender": {"models": [{"count": 5, "toughness": 3, "save": 5, "wounds": 1}]},
    }
    answer = advice(request)
    assert answer["best"]["cost"] == 1
    assert 0 < answer["best"]["gain"] < spending.SLIGHT_CHANCE
    assert (answer["save_cp"], answer["advised"]["rules"]) == (True, [])


def test_nothing_is_spent_on_a_goal_that_is_out_of_reach(advice):
    request = {**HELLBLASTERS, "defender": {"models": [{"count": 100, "toughness": 3, "save": 5, "wounds": 1}]}}
    assert advice(request)["best"]["rules"] == []


@pytest.mark.parametrize(("points", "state"), [(0, []), (3, ["battle-shocked"])])
def test_no_stratagem_without_cp_or_while_battle_shocked(advice, points, state):
    request = {**HELLBLASTERS, "attacker": {"unit": "Hellblaster Squad", "state": state}}
    assert advice(request, attacker=points, goal="damage")["best"]["rules"] == []


def test_a_stratagem_that_is_on_is_weighed_afresh(advice):
    chosen = with_rules(HELLBLASTERS, "attacker", ["Command Re-roll/A hit roll"])
    assert advice(chosen, attacker=1)["best"] == advice(HELLBLASTERS, attacker=1)["best"]


@pytest.mark.parametrize(("points", "cost"), [(1, 0), (2, 1)])
def test_fire_overwatch_stays_on_and_is_paid_for(advice, points, cost):
    request = {**with_rules(HELLBLASTERS, "attacker", ["Fire Overwatch"]), "edition": 10}
    answer = advice(request, attacker=points, goal="damage")
    assert answer["kept"]["attacker"] == ["Fire Overwatch"]
    assert answer["best"]["cost"] == cost
    assert "fire-overwatch" in answer["best"]["url"]


def test_an_option_that_is_a_fact_is_not_the_searchs_to_pick(advice):
    attacker = {"unit": "Plagueburst Crawler", "detachments": ["Virulent Vectorium"]}
    request = {"attacker": attacker, "defender": {"unit": "Terminator Squad"}}
    answer = advice(request, goal="damage")
    assert "Leechspore Eruption" in answer["unstated"]
    assert "Leechspore" not in str(answer["by_cost"])
    stated = advice(with_rules(request, "attacker", ["Leechspore Eruption/6 wounds lost"]), goal="damage")
    assert "Leechspore Eruption/6 wounds lost" in stated["best"]["rules"]


@pytest.mark.parametrize(("bound", "value"), [("MAX_SETS", 4), ("SEARCH_WORK", 4_000_000)])
def test_a_search_past_its_bound_says_so(advice, monkeypatch, bound, value):
    whole = advice(HARUSPEX, goal="damage")
    monkeypatch.setattr(spending, bound, value)
    cut = advice(HARUSPEX, goal="damage")
    assert not cut["exhaustive"]
    assert 1 < cut["sets_tried"] < whole["sets_tried"]


@pytest.mark.parametrize(
    ("wrong", "field"),
    [
        ({"command_points": {"attacker": 21}}, "command_points.attacker"),
        ({"command_points": {"atacker": 1}}, "command_points.atacker"),
        ({"command_points": 3}, "command_points"),
        ({"goal": "win"}, "goal"),
        ({"goal": 3}, "goal"),
        ({"goal": "slay-9"}, "goal"),
        ({"goal": "character", "defender": {"unit": "Termagants"}}, "goal"),
        ({"defender": {}}, "defender"),
    ],
)
def test_bad_input_is_named(client, wrong, field):
    response = client.post("/api/v1/advice", json={**HARUSPEX, **wrong})
    assert (response.status_code, response.json["error"]["field"]) == (422, field)
