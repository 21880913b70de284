"""The figure at the top of the page: which it is, and that it is the API's."""

import pytest

from tests.views.addresses import addresses
from tests.views.visit import Visit
from webapp.matchup.figures import figure, percent

RHINO = "adeptus-astartes/rhino"
LED = {"unit": "adeptus-astartes/intercessor-squad", "leader": {"unit": "adeptus-astartes/captain"}}


def headline(client, url):
    page = Visit(client, url)
    return f"{page.text('#figure')} {page.text('#measure')}"


def sure_hits(dice):
    """Each die wounds infantry five times in six, and nothing saves it."""
    return {"weapons": [{"attacks": dice, "skill": None, "strength": 12, "ap": -6, "damage": 1}]}


def models(count, wounds):
    return {"models": [{"count": count, "toughness": 4, "save": 3, "wounds": wounds}]}


@pytest.mark.parametrize(
    ("dice", "target", "said"),
    [
        (2, models(2, 1), "69% destroyed"),  # 25 in 36.
        (2, models(1, 2), "69% destroyed"),
        (12, models(1, 12), "11% destroyed"),
        (12, models(12, 1), f"{figure(10)} of 12 slain"),  # The same 11%, which says little of a squad.
        (3, models(10, 1), "2.5 of 10 slain"),
        (3, models(1, 10), "2.5 of 10 wounds"),
        (3, models(5, 4), "2.5 of 20 wounds"),  # No model can die.
        (18, models(1, 18), f"{figure(15)} of 18 wounds"),  # 3.8% destroyed.
    ],
)
def test_the_measure_is_the_one_in_reach(client, odds, dice, target, said):
    assert headline(client, odds(sure_hits(dice), target)["url"]) == said


def test_a_led_units_squad_and_leader_are_apart(client, odds):
    # Ten of 25 dice must wound to destroy the squad, and the Captain has wounds to spare.
    answer = odds(sure_hits(25), LED)
    page, pmf = Visit(client, answer["url"]), answer["wounds_lost"]["pmf"]
    assert (page.text("#figure"), page.text("#measure")) == (percent(sum(pmf[10:])), "squad destroyed")
    assert page.text(".apart") == f"Captain {percent(answer['destroyed'])} slain"
    assert sum(pmf[10:]) > 0.9 > 0.3 > answer["destroyed"] > 0.01


def test_a_leader_out_of_reach_gets_no_tiny_figure(client, odds):
    assert Visit(client, odds(sure_hits(12), LED)["url"]).text(".apart") == "Captain all but safe"


def test_a_squad_that_will_seldom_die_keeps_its_chance_beside_the_models_slain(client, odds):
    page = Visit(client, odds(sure_hits(10), LED)["url"])
    assert page.text("#measure") == "of 6 slain"
    assert page.text(".apart") == f"Squad {percent((5 / 6) ** 10)} destroyed Captain all but safe"


def test_no_headline_is_a_chance_that_is_out_of_reach(client, catalogue):
    measures = set()
    for address in addresses(catalogue, 40, seed=20):
        page = Visit(client, f"{address}&tab=details")
        measures.add(measure := page.text("#measure").split()[-1])
        assert "<0.1%" not in page.text("#figure, .apart"), address
        assert measure != "destroyed" or float(page.text("#figure").strip(">%")) >= 5, address
        assert page.promises(page.text("#figure"), page), address
    assert measures == {"destroyed", "slain", "wounds"}


@pytest.mark.parametrize("defender", [RHINO, "adeptus-astartes/intercessor-squad"])
def test_a_line_ups_headline_is_that_of_focus_fire(client, defender):
    units = [("tyranids/exocrine", "shooting"), ("tyranids/tyrannofex", "shooting"), ("tyranids/haruspex", "fight")]
    page = Visit(client, f"/?a={units[0][0]}&d={defender}&v=1")
    page = page.do(f"pick:more={units[1][0]}").do("shoot:12").do(f"pick:more={units[2][0]}")
    attackers = [{"attacker": {"unit": unit}, "phase": phase} for unit, phase in units]
    attackers[1]["distance"] = 12
    answer = client.post("/api/v1/focus", json={"attackers": attackers, "defender": {"unit": defender}}).json
    said = f"{percent(answer['destroyed'])} destroyed by 3 units"
    assert [each.text for each in page.soup.select("#lineup .outlook")] == [
        percent(step["destroyed"]) for step in answer["steps"]
    ]
    assert headline(client, answer["url"]) == said
    assert {headline(client, page.do(f"show:{place}").link) for place in range(3)} == {said}


@pytest.mark.parametrize(
    ("edits", "fields", "rules"),
    [
        (["on:exchange"], {}, []),
        (["set:first=defender"], {"first": "defender"}, []),
        (["set:charge=7"], {"charge": 7}, []),
        (["set:charge=5", "on:d.rules.exchange=core/fire-overwatch"], {"charge": 5}, ["Fire Overwatch"]),
    ],
)
def test_an_exchanges_headline_is_that_of_the_api(client, edits, fields, rules):
    page = Visit(client, "/?a=tyranids/genestealers&a.size=10&d=tau-empire/breacher-team&phase=fight&v=1")
    for edit in edits:
        page = page.do(edit)
    sides = {"attacker": {"unit": "Genestealers", "size": 10}, "defender": {"unit": "Breacher Team", "rules": rules}}
    answer = client.post("/api/v1/exchange", json={**sides, "phase": "fight", **fields}).json
    said = f"{percent(answer['defender']['destroyed'])} destroyed"
    assert headline(client, page.link) == headline(client, answer["url"]) == said
    assert f"attacker dies {percent(answer['attacker']['destroyed'])}" in page.text("#in-exchange")
