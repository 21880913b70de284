"""A weapon that is left out attacks as if the unit did not have it."""

import pytest

from tests.views.visit import Visit
from webapp.matchup.figures import percent

TARGET = {"unit": "adeptus-astartes/terminator-squad"}
CASES = [
    ("adeptus-astartes/redemptor-dreadnought", "shooting"),
    ("adeptus-astartes/intercessor-squad", "shooting"),
    ("astra-militarum/leman-russ-battle-tank", "shooting"),
    ("tyranids/haruspex", "fight"),
    ("orks/boyz", "fight"),
]


def lost(answer):
    return answer["wounds_lost"]["pmf"]


@pytest.fixture
def carried(client):
    """The unit's default wargear, as the Models tab has it in either phase."""

    def counts(unit, edition=11):
        pages = (Visit(client, f"/?a={unit}&edition={edition}&phase={each}&v=1") for each in ("shooting", "fight"))
        fields = {key: text for page in pages for key, text in page.fields().items() if key.startswith("a.wargear.")}
        return {key.removeprefix("a.wargear."): int(text) for key, text in fields.items() if text != "0"}

    return counts


@pytest.mark.parametrize("edition", [11, 10])
@pytest.mark.parametrize(("unit", "phase"), CASES)
def test_it_equals_none_of_that_wargear(odds, carried, unit, phase, edition):
    def pmf(**fields):
        return lost(odds({"unit": unit, **fields}, TARGET, phase=phase, edition=edition))

    wargear, changed = carried(unit, edition), 0
    assert pmf(wargear=wargear) == pytest.approx(pmf(), abs=1e-12)
    for item in wargear:
        without = pmf(left_out=[item])
        assert without == pytest.approx(pmf(wargear={**wargear, item: 0}), abs=1e-12), item
        changed += without != pytest.approx(pmf(), abs=1e-9)
    assert changed
    assert pmf(left_out=list(wargear))[0] == 1


def test_it_holds_in_an_exchange_and_in_focus_fire(client, carried):
    def answers(**fields):
        attacker = {"attacker": {"unit": "tyranids/haruspex", **fields}, "phase": "fight"}
        exchange = client.post("/api/v1/exchange", json={**attacker, "defender": TARGET}).json
        focus = client.post("/api/v1/focus", json={"attackers": [attacker] * 2, "defender": TARGET}).json
        return [*lost(exchange["defender"]), *lost(exchange["attacker"]), *lost(focus["steps"][-1])]

    without = answers(left_out=["Ravenous maw"])
    assert without == pytest.approx(answers(wargear={**carried("tyranids/haruspex"), "ravenous-maw": 0}), abs=1e-12)
    assert without != pytest.approx(answers(), abs=1e-3)


def test_a_weapon_that_the_unit_lacks_is_refused_by_name(client):
    response = client.post("/api/v1/odds", json={"attacker": {**TARGET, "left_out": ["Spoon"]}, "defender": TARGET})
    assert response.status_code == 422
    assert response.json["error"]["field"].startswith("attacker.left_out")
    assert "Spoon" in response.json["error"]["message"]


def test_a_tap_on_its_row_leaves_it_out_and_another_brings_it_back(client, odds):
    page = Visit(client, f"/?a=tyranids/haruspex&d={TARGET['unit']}&phase=fight&v=1")
    without = page.tap("shovelling-claws")
    answer = odds({"unit": "Haruspex", "left_out": ["Shovelling claws"]}, TARGET, phase="fight")
    assert without.link == answer["url"]
    assert without.figures()["destroyed"] == percent(answer["destroyed"]) != page.figures()["destroyed"]
    assert "Left out" in without.switch("shovelling-claws").text
    assert without.tap("shovelling-claws").link == page.link


def test_a_weapon_that_wargear_gives_can_be_left_out_and_brought_back(client):
    link = "/?a=tau-empire/strike-team&a.wargear=pulse-rifle:10,gun-drone:1&d=orks/boyz&v=1"
    page = Visit(client, link)
    whole, switch = page.text("#figure"), "[value$=':a.left_out=twin-pulse-carbine']"
    page = page.do(page.soup.select_one(switch)["value"])
    assert page.text("#figure") != whole
    assert page.do(page.soup.select_one(switch)["value"]).text("#figure") == whole
    gone = Visit(client, link).do("on:a.left_out=twin-pulse-carbine").do("set:a.wargear.gun-drone=0")
    assert (gone.text("#notices"), gone.soup.select(switch)) == ("", [])
