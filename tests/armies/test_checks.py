"""The checks of an army against its datasheets and its own points."""

import re

import pytest

from tests.armies.forms import entry, gaunts, soup, submit
from tests.armies.samples import IOS
from tests.armies.shared_lists import samples
from webapp.armies.army import Army
from webapp.armies.checks import failed_checks
from webapp.armies.list_parser import read_army
from webapp.armies.store import save_army

CLAWS, UNDERSTOOD = "chitinous-claws-and-teeth", "Every line was understood"
WHOLE = re.sub("1.?985", "290", IOS)
"""The sample, stating the total that its three units add up to."""
EXOCRINE = entry("tyranids/exocrine", points=140)


def army_of(*units, **fields):
    return Army(faction="tyranids", units=units, **fields)


@pytest.mark.parametrize(
    ("army", "kind", "place", "said"),
    [
        (army_of(entry("tyranids/hive-tyrant", 20)), "size", 0, "20 models and the datasheet 1"),
        (army_of(gaunts(wargear={"fleshborer": 1, CLAWS: 1})), "unarmed", 0, "8 of its 10 models have no weapon"),
        (army_of(gaunts(wargear={"fleshborer": 10})), "unarmed", 0, "It has no melee weapon"),
        (army_of(gaunts(wargear={"fleshborer": 1, CLAWS: 10})), "unarmed", 0, "9 of its 10 models have no ranged"),
        (army_of(gaunts(wargear={"fleshborer": 20, CLAWS: 10})), "wargear", 0, "Fleshborer"),
        (army_of(gaunts(), entry("tyranids/broodlord", joins=0)), "leader", 1, "does not list Termagants"),
        (army_of(gaunts(), entry("tyranids/exocrine", joins=0)), "leader", 1, "cannot be attached"),
        (army_of(entry("tyranids/zoanthropes", 3, points=195)), "points", 0, "nearer the price of 6"),
        (army_of(entry("tyranids/lictor", points=300)), "points", 0, "Check its datasheet"),
        (army_of(EXOCRINE, stated_points=500), "total", None, "500 points, but its units add up to 140"),
        (army_of(EXOCRINE, gaunts(), stated_points=100), "total", None, "counted twice"),
    ],
)
def test_each_misreading_is_shown_in_place_of_all_is_well(catalogue, client, store, army, kind, place, said):
    (check,) = failed_checks(catalogue, army)
    assert (check.kind, check.unit) == (kind, place)
    page = soup(client.get(f"/armies/{save_army(store, army)}"))
    assert said in page.select_one(".check" if place is None else f"#unit-{place} .check").text
    assert page.text.count(check.message) == 1
    assert UNDERSTOOD not in page.text


def test_a_price_that_has_moved_a_little_is_shown_but_fails_nothing(catalogue, client, store):
    cost = catalogue.datasheet("tyranids/exocrine", 11).cost(1)
    army = army_of(entry("tyranids/exocrine", points=cost + 15), stated_points=cost + 15)
    text = client.get(f"/armies/{save_army(store, army)}").text
    assert f"(Woundroll has {cost})" in text
    assert UNDERSTOOD in text


def test_every_datasheet_passes_as_it_comes(catalogue):
    for edition in (10, 11):
        for sheet in catalogue.every_datasheet(edition):
            units = [entry(sheet.id, size) for size in (sheet.sizes[0], sheet.sizes[-1])]
            assert failed_checks(catalogue, Army(edition=edition, units=units)) == [], sheet.id


def test_the_api_gives_the_checks(client):
    assert client.post("/api/v1/armies", data=WHOLE).json["checks"] == []
    (check,) = client.post("/api/v1/armies", data=WHOLE.replace("9x Fleshborer", "29x Fleshborer")).json["checks"]
    assert (check["kind"], check["unit"], "Fleshborer" in check["message"]) == ("wargear", 2, True)
    answer = client.post("/api/v1/armies", data=IOS).json
    assert (answer["stated_points"], answer["points"], answer["checks"][0]["kind"]) == (1985, 290, "total")


def test_a_line_left_out_is_still_counted_after_a_reload(client):
    address = client.post("/api/v1/armies", data=f"{WHOLE}\nDo not forget the dice").json["url"]
    assert "1 line was left out" in client.get(address).text
    assert UNDERSTOOD in client.get(submit(client, address, {}).location).text


def test_the_stated_total_is_checked_until_it_is_met_and_never_against_later_edits(catalogue, client, store, stored):
    cost = catalogue.datasheet("tyranids/lictor", 11).cost(1)
    address = f"/armies/{save_army(store, army_of(EXOCRINE, stated_points=140 + 2 * cost))}/add"
    kinds = []
    for _ in range(3):
        response = client.post(address, data={"unit": "tyranids/lictor"})
        kinds.append([check.kind for check in failed_checks(catalogue, stored(response))])
        address = response.location
    assert kinds == [["total"], [], []]


def test_few_real_units_fail_and_most_halved_squads_do(shared, catalogue):
    armies = [read_army(catalogue, each.data, each.edition).army for each in samples(shared / "lists")]
    failing = sum(len({check.unit for check in failed_checks(catalogue, army)}) for army in armies)
    assert failing < 0.04 * sum(len(army.units) for army in armies)
    caught = [
        bool(failed_checks(catalogue, army.model_copy(update={"units": (halved,), "stated_points": None})))
        for army in armies
        for unit in army.units
        if unit.unit and unit.points and unit.size >= 6
        for halved in [unit.model_copy(update={"size": unit.size // 2, "wargear": None, "joins": None})]
    ]
    assert sum(caught) > 0.9 * len(caught) > 0
