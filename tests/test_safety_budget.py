"""One budget holds for all the activations of a request. The clock here is a false one."""

import tracemalloc
from itertools import count

import pytest

from tests.engine.profiles import firing, gun, models, unit
from webapp.engine import cost
from webapp.matchup.advice import exchange_attacks
from webapp.matchup.model import read_matchup
from webapp.matchup.solving import Calculator
from webapp.rules import mortals
from webapp.rules.activating import Activator

ATTACKER = {"unit": "tyranids/haruspex", "detachments": ["Assimilation Swarm"]}
BODY = {"phase": "fight", "attacker": ATTACKER, "defender": {"unit": "adeptus-astartes/terminator-squad"}}
FOCUS = {"defender": BODY["defender"], "attackers": [{"attacker": ATTACKER, "phase": "fight"}] * 2}


@pytest.fixture(params=["steps", "seconds"])
def spent(request, monkeypatch):
    """The first activation uses up the budget."""
    if request.param == "steps":
        monkeypatch.setattr(cost, "REQUEST_WORK", 1)
    else:
        monkeypatch.setattr(cost, "thread_time", count(0, 10).__next__)


@pytest.mark.usefixtures("spent")
class TestWithTheBudgetSpent:
    def test_the_matchups_own_odds_are_still_given(self, odds):
        assert odds(**BODY)["wounds_lost"]["mean"] > 1

    def test_the_page_opens_without_previews(self, client, monkeypatch):
        monkeypatch.setattr("webapp.matchup.previews.Preview", lambda *_: pytest.fail("a preview was made"))
        assert client.get("/?a=tyranids/exocrine&d=orks/boyz&v=1").status_code == 200

    @pytest.mark.parametrize("path", ["advice", "compare/targets"])
    def test_a_search_stops_and_says_so(self, client, path):
        assert client.post(f"/api/v1/{path}", json=BODY).json["exhaustive"] is False

    def test_dice_advice_names_what_it_could_not_try(self, client):
        assert client.post("/api/v1/advice/dice", json=BODY).json["unanswered"]

    @pytest.mark.parametrize(
        ("path", "body"),
        [("focus", FOCUS), ("exchange", BODY), ("compare", {**BODY, "pin": "a=orks/boyz&d=orks/boyz&edition=10&v=1"})],
    )
    def test_what_needs_more_is_refused_by_naming_the_limit(self, client, path, body):
        response = client.post(f"/api/v1/{path}", json=body)
        assert response.status_code == 422
        assert f"limit of {cost.REQUEST_WORK:,} steps or 1.5 s" in response.json["error"]["message"]


def test_focus_fire_keeps_its_answer_when_only_its_searches_are_too_dear(client, monkeypatch):
    whole = client.post("/api/v1/focus", json=FOCUS).json
    monkeypatch.setattr(cost, "SEARCH_SHARE", 0)
    cut = client.post("/api/v1/focus", json=FOCUS).json
    assert cut["destroyed_after"] == whole["destroyed_after"]
    assert (whole["best"]["exhaustive"], cut["best"]["exhaustive"]) == (True, False)


def test_a_refusal_holds_to_the_end_of_its_activation_and_no_longer():
    meter = cost.Meter()
    meter.bound()
    with meter.running():
        for work in (cost.REQUEST_WORK + 1, 1):
            with pytest.raises(cost.OverBudget):
                meter.charge(work)
    with meter.running():
        meter.charge(1)
    assert meter.spent == 1


def test_an_exchange_counts_its_activations_before_it_solves_them(client, monkeypatch):
    solved, activate = [], Activator.activate
    monkeypatch.setattr(Activator, "activate", lambda *given, **more: solved.append(1) or activate(*given, **more))
    monkeypatch.setattr(exchange_attacks, "MAX_ACTIVATIONS", 3)
    assert "over 3 different ways" in client.post("/api/v1/exchange", json=BODY).json["error"]["message"]
    assert len(solved) == 2  # The matchup alone, and the first attacks.


def test_the_heavy_work_counts_towards_the_budget(catalogue):
    calculator = Calculator(catalogue)
    setup = calculator.prepare(read_matchup({"attacker": firing(gun(count=600)), "defender": unit(models(100))}))
    calculator.solve(setup)
    assert calculator.activator(setup).solver.meter.spent >= calculator.work > 0


def test_pools_of_mortal_wounds_are_priced_before_every_weapon_rolls_them(client, monkeypatch):
    rolled = []
    monkeypatch.setattr(mortals, "_rerolled", lambda die, *_: rolled.append(die) or die)
    lines = ["on hit: 2D6 mortal wounds per 2+ on 99 dice"] * 6
    attacker = firing(*(gun(damage=damage) for damage in range(1, 31)), own_rule=lines)
    response = client.post("/api/v1/odds", json={"attacker": attacker, "defender": unit(models(9))})
    assert "limit of 400,000,000 steps" in response.json["error"]["message"]
    assert 0 < len(rolled) < 30 * len(lines)


def test_many_large_weapons_do_not_each_keep_a_table(odds):
    weapons = [gun("Sustained Hits 2", count=66, damage=damage) for damage in range(1, 11)]
    tracemalloc.start()
    try:
        odds(firing(*weapons, own_rule=["always wounds"]), unit(models(48, 4, 7, 2)))
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
