"""One count of work holds for all the activations of a request, and nothing else decides its answer."""

import json
import tracemalloc
from pathlib import Path

import pytest

from tests.engine.profiles import firing, gun, models, unit
from webapp.engine import limits
from webapp.exchange import attacks, context
from webapp.matchup.calculator import Calculator
from webapp.matchup.model import read_matchup
from webapp.rules.resolve import mortal_wounds as mortals
from webapp.rules.resolve.activation import Activator

HEAVY = [json.loads(line) for line in (Path(__file__).parents[1] / "cases" / "heavy.jsonl").read_text().splitlines()]
ATTACKER = {"unit": "tyranids/haruspex", "detachments": ["Assimilation Swarm"]}
BODY = {"phase": "fight", "attacker": ATTACKER, "defender": {"unit": "adeptus-astartes/terminator-squad"}}
FOCUS = {"defender": BODY["defender"], "attackers": [{"attacker": ATTACKER, "phase": "fight"}] * 2}
SQUADS = {
    "phase": "fight",
    "charge": 7,
    "attacker": {"unit": "tyranids/termagants", "size": 20},
    "defender": {
        "unit": "adeptus-astartes/intercessor-squad",
        "size": 10,
        "rules": ["Fire Overwatch"],
        "own_rule": ["fights on death on 4+"],
    },
}


@pytest.mark.parametrize("case", HEAVY, ids=[case["name"] for case in HEAVY])
def test_a_heavy_real_request_is_answered_and_always_alike(client, case):
    first, second = (client.post(case["route"], json=case["request"]) for _ in range(2))
    assert first.status_code == 200, first.json
    assert first.data == second.data
    assert first.json.get("omitted_probability", 0) < 1e-6


def test_resending_the_best_order_of_a_heavy_focus_fire_finds_nothing_better(client):
    request = HEAVY[5]["request"]
    best = client.post("/api/v1/focus", json=request).json["best"]
    reordered = [request["attackers"][at] for at in best["order"]]
    again = client.post("/api/v1/focus", json={**request, "attackers": reordered}).json
    assert again["best"]["order"] == list(range(6))
    assert again["value"] == pytest.approx(best["value"], abs=1e-12)


def test_a_real_squads_search_for_its_best_weapons_is_not_cut_short(odds, monkeypatch):
    attacker = {"unit": "aeldari/corsair-voidscarred", "size": 10, "leader": {"unit": "aeldari/prince-yriel"}}
    attacker["support"] = {"unit": "aeldari/the-visarch"}
    means = []
    for work in (limits.CHOICE_WORK, 1e12, 1):
        monkeypatch.setattr("webapp.engine.solver.CHOICE_WORK", work)
        means.append(
            odds(attacker, HEAVY[0]["request"]["defender"] | {"rules": []}, phase="fight")["wounds_lost"]["mean"]
        )
    assert means[0] == means[1] > means[2]


class TestWithNoWorkLeftForSearches:
    @pytest.fixture(autouse=True)
    def _spent(self, monkeypatch):
        monkeypatch.setattr(limits, "OPTIONAL_WORK", 1)

    def test_the_matchups_own_odds_are_still_given(self, odds):
        assert odds(**BODY)["wounds_lost"]["mean"] > 1

    @pytest.mark.parametrize("path", ["advice", "compare/targets"])
    def test_a_search_stops_and_says_so(self, client, path):
        assert client.post(f"/api/v1/{path}", json=BODY).json["exhaustive"] is False

    def test_dice_advice_names_what_it_could_not_try(self, client):
        assert client.post("/api/v1/advice/dice", json=BODY).json["unanswered"]


def test_the_page_opens_without_previews_once_they_cost_too_much(client, monkeypatch):
    monkeypatch.setattr("webapp.answer.previews.MAX_WORK", 1)
    monkeypatch.setattr("webapp.answer.previews.Preview", lambda *_: pytest.fail("a preview was made"))
    assert client.get("/?a=tyranids/exocrine&d=orks/boyz&v=1").status_code == 200


@pytest.mark.parametrize(
    ("path", "body"),
    [("focus", FOCUS), ("exchange", BODY), ("compare", {**BODY, "pin": "a=orks/boyz&d=orks/boyz&edition=10&v=1"})],
)
def test_a_request_is_refused_in_plain_words_when_its_count_runs_out(client, catalogue, monkeypatch, path, body):
    calculator = Calculator(catalogue)
    calculator.solve(calculator.prepare(read_matchup(BODY)))
    monkeypatch.setattr(limits, "REQUEST_WORK", calculator.meter.spent)
    assert client.post("/api/v1/odds", json=BODY).status_code == 200
    response = client.post(f"/api/v1/{path}", json=body)
    assert response.status_code == 422
    assert "its attacks and rules can play out in too many ways" in response.json["error"]["message"]


def test_focus_fire_keeps_its_answer_when_only_its_search_is_too_dear(client, monkeypatch):
    body = {"defender": unit(models(5, wounds=3)), "attackers": [{"attacker": firing(gun(damage=d))} for d in (1, 2)]}
    whole = client.post("/api/v1/focus", json=body).json
    monkeypatch.setattr(limits, "OPTIONAL_WORK", 0)
    cut = client.post("/api/v1/focus", json=body).json
    assert cut["destroyed_after"] == whole["destroyed_after"]
    assert (whole["best"]["exhaustive"], cut["best"]["exhaustive"]) == (True, False)
    assert ["may be a better one" in " ".join(each["warnings"]) for each in (whole, cut)] == [False, True]


def test_only_an_exchange_in_which_the_slain_strike_back_has_the_larger_count(client, monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_WORK", 2e7)
    defender = {**BODY["defender"], "own_rule": ["fights on death on 4+"]}
    bodies = BODY | {"charge": 2}, BODY | {"charge": 2, "defender": defender}
    assert [client.post("/api/v1/exchange", json=body).status_code for body in bodies] == [422, 200]


def test_a_refusal_holds_to_the_end_of_its_activation_and_no_longer():
    meter = limits.Meter()
    with meter.activation():
        for work in (limits.REQUEST_WORK + 1, 1):
            with pytest.raises(limits.OverBudget):
                meter.charge(work)
    with meter.activation():
        before = meter.spent
        meter.charge(1)
    assert meter.spent == before + 1


def test_an_exchange_counts_a_strikes_activations_before_it_solves_them(client, monkeypatch):
    solved, attack = [], Activator.attack
    monkeypatch.setattr(Activator, "attack", lambda *given, **more: solved.append(1) or attack(*given, **more))
    monkeypatch.setattr(attacks, "MAX_ACTIVATIONS", 3)
    assert "over 3 different ways" in client.post("/api/v1/exchange", json=BODY).json["error"]["message"]
    assert len(solved) == 2  # The plain matchup, and the first attacks.


def test_a_refused_exchange_names_the_rules_that_add_activations(client, monkeypatch):
    monkeypatch.setattr(context, "MAX_JOINT_STATES", 1)
    said, plain = (client.post("/api/v1/exchange", json=body).json["error"]["message"] for body in (SQUADS, BODY))
    assert said.endswith("Or try it without “Your own rule” or “Fire Overwatch”.")
    assert plain.endswith("fewer once-per-activation rules.")


@pytest.mark.parametrize(("module", "limit"), [(attacks, "ALL_FOLLOWED"), (context, "MANY_JOINT_STATES")])
def test_what_an_exchange_drops_is_its_omitted_probability(client, monkeypatch, module, limit):
    whole = client.post("/api/v1/exchange", json=SQUADS).json
    monkeypatch.setattr(module, limit, 1)
    cut = client.post("/api/v1/exchange", json=SQUADS).json
    assert whole["omitted_probability"] < 1e-9 < cut["omitted_probability"] < 1e-3
    assert any("rarest outcomes" in note for note in cut["notes"]) == (cut["omitted_probability"] >= 1e-5)
    for side in ("attacker", "defender"):
        exact, chances = (each[side]["wounds_lost"]["pmf"] for each in (whole, cut))
        assert sum(chances) + cut["omitted_probability"] == pytest.approx(1, abs=1e-11)
        assert chances == pytest.approx(exact, abs=cut["omitted_probability"])


def test_the_heavy_work_counts_towards_the_limit(catalogue):
    def work(dice):
        calculator = Calculator(catalogue)
        body = {"attacker": firing(gun(count=dice)), "defender": unit(models(100))}
        calculator.solve(calculator.prepare(read_matchup(body)))
        return calculator.meter.spent

    assert work(600) > work(6) > 0


def test_pools_of_mortal_wounds_are_priced_before_every_weapon_rolls_them(client, monkeypatch):
    rolled = []
    monkeypatch.setattr(mortals, "_rerolled", lambda die, *_: rolled.append(die) or die)
    lines = ["on hit: 2D6 mortal wounds per 2+ on 99 dice"] * 6
    attacker = firing(*(gun(damage=damage) for damage in range(1, 31)), own_rule=lines)
    response = client.post("/api/v1/odds", json={"attacker": attacker, "defender": unit(models(9))})
    assert "too many different rules, weapons and models" in response.json["error"]["message"]
    assert 0 < len(rolled) < 30 * len(lines)


def test_many_large_weapons_do_not_each_keep_a_table(odds):
    weapons = [gun("Sustained Hits 2", count=66, damage=damage) for damage in range(1, 11)]
    tracemalloc.start()
    try:
        odds(firing(*weapons, own_rule=["always wounds"]), unit(models(48, 4, 7, 2)))
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_a_pool_with_a_price_stops_when_its_count_runs_out(client, monkeypatch):
    lines = ["if charged: 2D6 mortal wounds per 2+ on 99 dice", "suffers 6 mortal wounds per 1-3 in its pool"]
    monkeypatch.setattr(limits, "REQUEST_WORK", 1e9)
    body = {**BODY, "attacker": {**ATTACKER, "own_rule": lines}, "situation": ["charged"]}
    assert "too many ways" in client.post("/api/v1/exchange", json=body).json["error"]["message"]
