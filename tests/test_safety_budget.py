"""One budget holds for all the activations of a request. The clock here is a false one."""

import tracemalloc
from contextlib import nullcontext, suppress
from itertools import chain, count, repeat

import pytest

from benchmarks.dearest_requests import own_unit
from tests.engine.profiles import firing, gun, models, unit
from webapp.engine import cost, sequence
from webapp.matchup.advice import exchange_attacks, exchange_blasts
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


def test_late_attackers_make_do_with_their_first_weapons_and_say_so(client, monkeypatch):
    shooter = {"attacker": {"unit": "adeptus-astartes/hellblaster-squad"}}
    body = {"defender": {"unit": "adeptus-astartes/land-raider"}, "attackers": [shooter] * 2}
    whole = client.post("/api/v1/focus", json=body).json
    monkeypatch.setattr(cost, "HURRY_SHARE", 0)
    cut = client.post("/api/v1/focus", json=body).json
    assert [[step["exhaustive"] for step in each["steps"]] for each in (whole, cut)] == [[True, True], [True, False]]
    assert cut["steps"][0] == whole["steps"][0]
    assert ["may be too low" in " ".join(each["warnings"]) for each in (whole, cut)] == [False, True]


@pytest.mark.parametrize(("gone", "ahead", "refused"), [(0.2, 0.5, False), (0.2, 0.6, True), (0.6, 0.6, False)])
def test_a_step_must_leave_time_for_the_next_only_while_a_refusal_can_come_at_once(monkeypatch, gone, ahead, refused):
    monkeypatch.setattr(cost, "thread_time", chain([0], repeat(gone)).__next__)
    meter = cost.Meter()
    meter.bound()
    with meter.reserving(0.5), pytest.raises(cost.OverBudget) if refused else nullcontext():
        meter.foresee(0, ahead)
    meter.foresee(0, ahead)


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


# Far past the limit, the rehearsal refuses. Near it, one of each strike is rehearsed, and the first attacks are made.
@pytest.mark.parametrize(("limit", "activations"), [(1, 1), (3, 4)])
def test_an_exchange_counts_its_activations_before_it_solves_them(client, monkeypatch, limit, activations):
    solved, activate = [], Activator.activate
    monkeypatch.setattr(Activator, "activate", lambda *given, **more: solved.append(1) or activate(*given, **more))
    monkeypatch.setattr(exchange_attacks, "MAX_ACTIVATIONS", limit)
    assert f"over {limit} different ways" in client.post("/api/v1/exchange", json=BODY).json["error"]["message"]
    assert len(solved) == activations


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


def hail(dice, defenders):
    attacker = firing(gun(count=dice), own_rule=["always hits", "always wounds"])
    return {"defender": unit(*defenders), "attackers": [{"attacker": attacker}] * 6}


class TestFocusFireIsPricedBeforeItIsSolved:
    @pytest.fixture
    def price(self, catalogue):
        def of_one(body):
            calculator = Calculator(catalogue)
            calculator.solve(calculator.prepare(read_matchup({**body["attackers"][0], "defender": body["defender"]})))
            return calculator.work

        return of_one

    def test_attackers_that_fit_one_by_one_but_not_together_are_refused(self, client, monkeypatch, price):
        body, solved, run = hail(400, [models(100, 4, 2, 3, feel_no_pain=2)]), [], sequence.run
        monkeypatch.setattr(cost, "_SECONDS_EACH", 1.5 / 4 / price(body))
        monkeypatch.setattr(sequence, "run", lambda *given: solved.append(given[2]) or run(*given))
        assert "the request needs over its limit" in client.post("/api/v1/focus", json=body).json["error"]["message"]
        assert solved
        assert max(batch.parts[0][2].most for batches in solved for batch in batches) < 20  # Samples alone.

    def test_attackers_that_find_nobody_left_are_not_counted(self, client, monkeypatch, price):
        body = hail(400, [models(100, 4, 7, 1)])
        monkeypatch.setattr(cost, "_SECONDS_EACH", 1.5 / 4 / price(body))
        assert client.post("/api/v1/focus", json=body).json["destroyed"] == pytest.approx(1)


@pytest.mark.parametrize(("seconds_each", "done"), [(0.009, 150), (0.02, 7)])
def test_only_a_pace_that_cannot_finish_is_refused_and_early(monkeypatch, seconds_each, done):
    finished = []
    monkeypatch.setattr(cost, "thread_time", lambda: len(finished) * seconds_each)
    meter = cost.Meter()
    meter.bound()
    with suppress(cost.OverBudget):
        for item in meter.paced(range(150), sure=0.7):
            finished.append(item)
    assert len(finished) == done


@pytest.mark.parametrize(
    ("gone", "ahead", "affords"), [(0.1, 1.5, False), (1.5, 0.1, True), (0.6, 1.1, False), (1.86, 0, False)]
)
def test_a_request_that_is_nearly_done_may_finish(monkeypatch, gone, ahead, affords):
    monkeypatch.setattr(cost, "thread_time", iter([0, gone]).__next__)
    meter = cost.Meter()
    meter.bound()
    assert meter.affords(0, ahead) == affords


def test_a_pool_with_a_price_is_priced_before_it_is_rolled(client, monkeypatch):
    lines = ["if charged: 2D6 mortal wounds per 2+ on 99 dice", "suffers 6 mortal wounds per 1-3 in its pool"]
    charged, charge = [], cost.Meter.charge
    monkeypatch.setattr(cost.Meter, "charge", lambda meter, work: charged.append(work) or charge(meter, work))
    body = {**BODY, "attacker": {**ATTACKER, "own_rule": lines}, "situation": ["charged"]}
    assert "needs over its limit" in client.post("/api/v1/exchange", json=body).json["error"]["message"]
    assert sum(charged) < cost.REQUEST_WORK / 10


@pytest.mark.parametrize(("demise", "status"), [("D3", 422), ("1", 200)])
def test_a_chain_of_explosions_is_priced_before_it_is_rolled(client, monkeypatch, demise, status):
    fields = {**own_unit(models=1, weapons=1), "core": f"Deadly Demise {demise}"}
    kin = client.post("/own/edit", data=fields).headers["Location"].removeprefix("/units/")
    body = {"phase": "fight", "attacker": ATTACKER, "defender": {"unit": kin}}
    assert client.post("/api/v1/exchange", json=body).json["defender"]["wounds_lost_to"]["deadly-demise"] > 0
    monkeypatch.setattr(exchange_blasts, "ROLL_WORK", cost.REQUEST_WORK / 100)  # About 130 rolls, or 35 with no chain.
    assert client.post("/api/v1/exchange", json=body).status_code == status
