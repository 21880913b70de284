"""Armies as sides of a matchup, in storage, in the API and on their pages."""

import io
import json

import pytest
from playwright.sync_api import expect
from sqlalchemy import text

from tests.armies.flawed import FLAWED
from tests.armies.forms import gaunts, soup
from tests.armies.samples import IOS, JSON, ROS, WTC, zipped
from webapp.armies.army import Army, ArmyUnit, fielded
from webapp.armies.list_parser import MAX_BYTES
from webapp.armies.store import load_army, save_army

TARGET = {"models": [{"count": 10, "toughness": 3, "save": 5, "wounds": 1}]}


def test_a_leader_is_fielded_with_its_own_squad_only(catalogue):
    brains = ArmyUnit(name="Brains", unit="tyranids/zoanthropes", size=3, points=100)
    leader = ArmyUnit(name="Boss", unit="tyranids/neurotyrant", joins=1, points=105)
    first, second = fielded(catalogue, Army(faction="tyranids", units=(brains, brains, leader)))
    assert (first.label, first.points, "leader" in first.side) == ("Zoanthropes 1", 100, False)
    assert (second.label, second.points, second.places) == (
        "Zoanthropes 2 + Neurotyrant",
        205,
        {"unit": 1, "leader": 2},
    )


@pytest.mark.parametrize(("size", "models", "said"), [(7, 7, "10 with 7 left"), (30, 20, "counts as 20")])
def test_a_size_that_the_datasheet_lacks_is_reported_and_usable(catalogue, odds, size, models, said):
    (unit,) = fielded(catalogue, Army(units=(gaunts(size=size, wargear={"fleshborer": size}),)))
    assert said in unit.notes[0]
    assert unit.side["wargear"] == {"fleshborer": models}
    assert len(odds({"unit": "Haruspex"}, unit.side)["models_slain"]["pmf"]) == models + 1


def test_a_unit_whose_melee_weapon_is_gone_still_fights_and_says_how(catalogue, odds):
    (unit,) = fielded(catalogue, Army(units=(gaunts(wargear={"fleshborer": 10}, unknown_wargear={"Old teeth": 10}),)))
    assert "Old teeth" in unit.notes[0]
    assert "10× Chitinous claws and teeth instead" in unit.notes[0]
    assert odds(unit.side, TARGET, phase="fight")["wounds_lost"]["mean"] > 0


def test_an_army_comes_back_as_it_was_stored(store):
    army = Army(edition=10, faction="tyranids", units=(gaunts(), ArmyUnit(name="Who?", joins=0)))
    first, second = save_army(store, army), save_army(store, army)
    assert first != second
    assert load_army(store, first) == army


@pytest.mark.parametrize("body", [IOS.encode("utf-16"), JSON + " " * 600_000, zipped(ROS)], ids=["text", "big", "zip"])
def test_the_api_takes_the_bodys_bytes(client, body):
    answer = client.post("/api/v1/armies", data=body, content_type="application/x-www-form-urlencoded").json
    assert [(unit["name"], unit["unit"], unit["models"]) for unit in answer["units"]] == [
        ("Neurotyrant", "tyranids/neurotyrant", 1),
        ("Zoanthropes", "tyranids/zoanthropes", 3),
        ("Termagants", "tyranids/termagants", 10),
    ]
    assert answer["unread"] == []
    assert "9×\xa0Fleshborer" in client.get(answer["url"]).text


def test_the_api_names_all_that_does_not_count(client):
    answer = client.post("/api/v1/armies?edition=10", data=FLAWED).json
    assert (answer["edition"], answer["units"][3]["unit"]) == (10, None)
    assert answer["unread"] == [
        "Do not forget a Lictor",
        "Detachment: Evasion Fleet",
        "Neurotyrant: Enhancement: Low Cunning",
        "Termagants: 1x Shard hurler",
    ]


@pytest.mark.parametrize(
    ("query", "body", "status"),
    [("", "hello", 422), ("?edition=9", IOS, 422), ("", "x" * (MAX_BYTES + 1), 413)],
    ids=["no list", "edition", "size"],
)
def test_the_api_refuses_in_json(client, query, body, status):
    response = client.post(f"/api/v1/armies{query}", data=body)
    assert (response.status_code, set(response.json["error"])) == (status, {"field", "message"})


def test_no_name_reaches_the_database(client, store):
    body = f"Marla Thorn's list\n{WTC}\nCheers, Marla Thorn"
    assert "Cheers, Marla Thorn" in client.post("/armies", data={"list": body}).text
    with store.engine.connect() as connection:
        rows = " ".join(connection.scalars(text("SELECT data FROM army")))
    assert "termagants" in rows
    assert not any(word in rows for word in ("Marla", "Quillon", "Soup Dragons"))


def test_a_refused_paste_is_not_lost(client):
    response = client.post("/armies", data={"list": "<b>Dear diary</textarea>"})
    assert response.status_code == 422
    assert soup(response).textarea.text.strip() == "<b>Dear diary</textarea>"
    assert "names no unit" in soup(response).select_one("main [role=alert]").text


def test_a_file_can_be_uploaded(client, stored):
    assert len(stored(client.post("/armies", data={"file": (io.BytesIO(zipped(ROS)), "a.rosz")})).units) == 3


def test_each_problem_has_a_suggestion_and_fixing_makes_a_new_army(client, stored):
    page = soup(client.post("/armies", data={"list": FLAWED}))
    address = page.select_one("#review")["action"]
    fixes = {each["name"]: each.select_one("[label=Perhaps] option")["value"] for each in page.select(".fix select")}
    before = client.get(address).text
    army = stored(client.post(address, data=fixes))
    assert (army.detachments, army.unknown_detachments) == (("invasion-fleet",), ())
    assert army.units[0].enhancements == ("invasion-fleet/alien-cunning",)
    assert army.units[2].wargear["shardlauncher"] == 1
    assert (army.units[3].unit, army.units[3].wargear) == (
        "tyranids/haruspex",
        {"grasping-tongue": 1, "ravenous-maw": 1},
    )
    assert army.units[4].unit == "tyranids/lictor"
    assert client.get(address).text == before


def test_a_refused_save_keeps_the_other_fixes_and_the_lines_left_out(client):
    page = soup(client.post("/armies", data={"list": FLAWED}))
    fixes = {each["name"]: each.select_one("[label=Perhaps] option")["value"] for each in page.select(".fix select")}
    kept = {each["name"]: each["value"] for each in page.select("#review [type=hidden]")}
    response = client.post(page.select_one("#review")["action"], data={**fixes, **kept, "joins-0": "0"})
    assert response.status_code == 422
    assert {
        each["name"]: each.select_one("[selected]")["value"] for each in soup(response).select(".fix select")
    } == fixes


def test_play_saves_the_fixes_and_keeps_the_army_that_waits(client, store):
    waiting = client.post("/api/v1/armies", data=IOS).json["id"]
    paste = soup(client.get(f"/game?theirs={waiting}")).find("a", string="Paste a list")["href"]
    review = soup(client.post(soup(client.get(paste)).select_one("main form")["action"], data={"list": FLAWED}))
    assert waiting not in review.select_one("[data-share]")["href"]
    fixed = {"unit-3": "tyranids/haruspex", "then": "play"}
    game = client.post(review.select_one("#review")["action"], data=fixed, follow_redirects=True)
    mine, theirs = (json.loads(each["data-army"])["id"] for each in soup(game).select("#screen [data-army]"))
    assert (load_army(store, mine).units[3].unit, theirs) == ("tyranids/haruspex", waiting)


def test_leaders_without_a_squad_are_pointed_out(client, store):
    brains = ArmyUnit(name="Brains", unit="tyranids/zoanthropes", size=3)
    for joins, told in ((None, True), (0, False)):
        army = Army(units=(brains, ArmyUnit(name="Boss", unit="tyranids/neurotyrant", joins=joins)))
        assert ("No leader has a squad" in client.get(f"/armies/{save_army(store, army)}").text) == told


def test_removing_a_unit_keeps_leaders_with_their_squads(client, store, stored):
    leader = ArmyUnit(name="Boss", unit="tyranids/broodlord", joins=2)
    address = f"/armies/{save_army(store, Army(units=(leader, gaunts(), gaunts(size=20))))}"
    assert [unit.joins for unit in stored(client.post(address, data={"unit-1": "-"})).units] == [1, None]
    assert [unit.joins for unit in stored(client.post(f"{address}/units/2", data={"remove": ""})).units] == [None] * 2


def test_a_change_of_faction_keeps_the_rules_as_unknown(client, stored):
    army = stored(client.post(client.post("/api/v1/armies", data=IOS).json["url"], data={"faction": "necrons"}))
    assert (army.detachments, army.unknown_detachments) == ((), ("Invasion Fleet",))
    assert army.units[0].unknown_enhancements == ("Alien Cunning",)


@pytest.mark.parametrize(
    ("path", "form", "status"),
    [
        ("", {"joins-0": "0"}, 422),
        ("", {"joins-0": "9"}, 422),
        ("", {"unit-0": "nothing"}, 422),
        ("", {"detachment": "nothing"}, 422),
        ("", {"faction": "nothing"}, 422),
        ("/add", {"unit": "tyranids/lictor many"}, 422),
        ("/units/2", {"size": "0"}, 422),
        ("/units/2", {"count-fleshborer": "²"}, 422),
        ("/units/3", {}, 404),
        ("x", {}, 404),
    ],
)
def test_a_bad_edit_gets_a_message(client, path, form, status):
    response = client.post(client.post("/api/v1/armies", data=IOS).json["url"] + path, data=form)
    assert response.status_code == status
    assert soup(response).select_one("[role=alert]").text


def test_a_player_pastes_fixes_and_finds_the_army_again(page):
    page.goto("/")
    page.get_by_role("link", name="Armies").click()
    page.get_by_label("Paste a list").fill(FLAWED)
    page.get_by_role("button", name="Read the list").click()
    expect(page.locator("#army-status")).to_contain_text("5 lines")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.locator("[name=unit-3]").select_option(label="Haruspex")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#unit-3 h2")).to_contain_text("Haruspex")
    page.get_by_role("link", name="Armies").click()
    expect(page.locator("#remembered li")).to_have_count(1)
    page.locator("#remembered a").first.click()
    expect(page.locator("#unit-3 h2")).to_contain_text("Haruspex")
    page.go_back()
    page.get_by_role("button", name="Forget").click()
    page.reload()
    expect(page.locator("#remembered")).to_be_hidden()


@pytest.mark.parametrize("scripts", [True, False])
def test_a_player_puts_an_army_together_from_the_pickers(phone, scripts):
    page = phone(java_script_enabled=scripts)
    page.goto("/armies")
    page.get_by_label("Faction").select_option("tyranids")
    page.get_by_role("button", name="Start an army").click()
    page.get_by_label("Add 3 Zoanthropes").click()
    expect(page.get_by_role("status")).to_contain_text("1 unit")
    page.get_by_label("Search for a unit").fill("neurotyrnt")
    page.get_by_label("Search for a unit").press("Enter")
    expect(page.get_by_label("Add 3 Zoanthropes")).to_have_count(0)
    page.get_by_label("Add 1 Neurotyrant").click()
    expect(page.get_by_role("status")).to_contain_text("2 units")
    page.get_by_role("link", name="Done").click()
    page.get_by_label("Joins").select_option(label="Zoanthropes (3)")
    page.get_by_label("Edit Zoanthropes").click()
    page.locator("#size").fill("6")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".card", has=page.locator("#unit-0"))).to_contain_text("+ Neurotyrant")
    expect(page.locator("#unit-0")).to_contain_text("6× Warp blast", ignore_case=True)
