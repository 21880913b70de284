"""The list-building page, without a script and in a browser."""

import csv
import io
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.custom_units.forms import TOAD
from tests.game.samples import HYPER, MARINES, TYRANIDS, unit
from tests.views.cards import is_in, text_on_card
from tests.views.player import Player
from tests.views.visit import Visit
from webapp.armies.army import Army
from webapp.armies.store import save_army

CODEX = "/codex?faction=tyranids"
KNIGHTS = "/codex?faction=chaos-knights&target=adeptus-astartes/rhino"
TYRANNOFEX = "/codex?a=tyranids/tyrannofex"


def names(page):
    return [each.text for each in page.soup.select("#table tbody th b")]


def targets(page):
    return [each.text for each in page.soup.select("#table thead th.shooting[scope=col] span")]


def cells(page, row, group="shooting"):
    return [next(each.stripped_strings) for each in page.soup.select(f"[id='row:{row}'] td.{group}")]


def table(client, address):
    response = client.get(address)
    assert (response.status_code, response.mimetype) == (200, "text/csv")
    return list(csv.DictReader(io.StringIO(response.data.decode("utf-8-sig"))))


def test_the_codex_has_every_unit_in_both_phases_with_its_durability(client):
    page = Visit(client, CODEX)
    units = [each["name"] for each in client.get("/api/v1/units?faction=tyranids").json["units"] if not each["mode"]]
    assert sorted(name.removesuffix("*") for name in names(page)) == sorted(units)
    assert [len(cells(page, "tyranids/exocrine", group)) for group in ("shooting", "fight", "durability")] == [6, 6, 4]
    assert all(page.soup.select(f"td.h{level}") for level in range(6))


def test_a_sort_by_a_target_shows_each_loadout_and_its_price(client):
    page = Visit(client, CODEX).do("set:sort=shooting.5")
    figures = [row.select("td.shooting")[5].a.contents[0] for row in page.soup.select("#table tbody tr")]
    numbers = [float(each.replace("–", "0")) for each in figures]
    assert numbers == sorted(numbers, reverse=True)
    assert page.text("[id='row:tyranids/tyrannofex'] th small") == "190 pts · Rupture cannon"
    by_name = names(page.submit({"order": "shooting.name"}))
    assert by_name == sorted(by_name, key=str.casefold)


def test_the_detachment_its_choices_and_states_count_and_go_with_it(client):
    page = Visit(client, f"{CODEX}&target=necrons/necron-warriors").submit({"detachment-0": "invasion-fleet"})
    swarming = page.submit({HYPER: f"{HYPER}/swarming-instincts"})
    synapse = swarming.tap("synapse-range")
    figures = [float(cells(each, "tyranids/hormagaunts", "fight")[0]) for each in (page, swarming, synapse)]
    assert figures[0] < figures[1] < figures[2]
    without = synapse.submit({"detachment-0": ""})
    assert ("a.rules" in without.address, without.is_on("synapse-range"), without.text("#notices")) == (False, True, "")


def test_a_unit_may_stand_still_to_shoot_and_charge_to_fight(client):
    page = Visit(client, "/codex?a=tyranids/exocrine&situation=stationary,charged")
    shooting, fight = (page.soup.select_one(f"td.{phase} a")["href"] for phase in ("shooting", "fight"))
    assert ("situation=stationary&" in shooting, "situation=charged&" in fight) == (True, True)


def test_targets_are_picked_removed_and_kept_in_the_link(client):
    page = Visit(client, TYRANNOFEX).do("off:target=adeptus-astartes/rhino")
    assert targets(page) == ["Guardsmen", "Marines", "Terminators", "Tank", "Knight"]
    empty = page.do("set:target=none")
    assert (targets(empty), "Add a target" in empty.text(".hint")) == ([], True)
    picker = empty.submit(button=("picking", "more")).soup.find(id="picking")
    fields = [(each["name"], each["value"]) for each in picker.select("input[type=hidden]")]
    picked = Visit(client, f"{picker['action']}?{urlencode([*fields, ('unit', 'orks/boyz')])}")
    assert targets(Visit(client, picked.address)) == ["Boyz"]
    assert targets(picked.do("off:target=orks/boyz")) == []
    assert len(targets(picked.do("set:target="))) == 6


def test_an_opponents_list_is_a_set_of_targets(client, store):
    doubled = MARINES.model_copy(update={"units": (*MARINES.units, MARINES.units[-1])})
    army_id = save_army(store, doubled)
    page = Visit(client, TYRANNOFEX).submit({"against": f"https://example.org/armies/{army_id}"})
    assert page.address == f"/codex?against={army_id}&a=tyranids/tyrannofex"
    assert targets(page) == [
        "Terminator Squad + Captain in Terminator Armour",
        "Rhino",
    ]
    assert "d.leader=adeptus-astartes/captain-in-terminator-armour" in page.soup.select_one("td.shooting a")["href"]
    assert len(targets(page.do("on:without=2"))) == 1
    wrong = page.submit({"against": "my list"})
    assert ("not an army’s link" in wrong.text("#notices"), targets(wrong)) == (True, targets(page))
    unknown = Visit(client, f"{TYRANNOFEX}&against={save_army(store, TYRANIDS)}")
    assert "=1+1 <b>Thing</b> has no datasheet" in unknown.text("#notes")


def test_targets_past_the_limit_are_named(client, store):
    units = [unit("tyranids/termagants", 20, 100 - lost, wargear={"fleshborer": 20 - lost}) for lost in range(16)]
    army_id = save_army(store, Army(faction="tyranids", units=[*units, unit("tyranids/biovores", points=5)]))
    page = Visit(client, f"/codex?a=tyranids/exocrine&against={army_id}")
    assert (len(targets(page)), page.text("#notices")[-19:]) == (16, "left out: Biovores.")


def test_loadouts_rank_for_their_points_or_by_result(client):
    page = Visit(client, f"{TYRANNOFEX}&target=imperial-knights/knight-paladin")
    assert names(page) == ["Rupture cannon", "Acid spray", "Default wargear"]
    assert "all the legal loadouts" in page.text("#notes")
    guard = Visit(client, "/codex?a=tyranids/hive-guard&target=imperial-knights/knight-paladin")
    first = [each.text("#table tbody tr:first-child th small") for each in (guard, guard.do("set:measure=result"))]
    assert [each.split()[0] for each in first] == ["3", "6"]


def test_shields_are_ranked_by_durability(client):
    page = Visit(client, "/codex?a=astra-militarum/bullgryn-squad&sort=durability.2&measure=result")
    assert names(page)[0] == "6 × Brute shield"


def test_one_tap_puts_two_rows_side_by_side(client, odds):
    page = Visit(client, f"{TYRANNOFEX}&target=adeptus-astartes/rhino")
    both = page.do(page.soup.select_one("[aria-label='Compare Rupture cannon']")["value"])
    assert [each.text for each in both.soup.select("#both [selected]")] == ["Default wargear", "Rupture cannon"]
    gear = {"rupture-cannon": 1, "stinger-salvoes": 1}
    destroyed = odds({"unit": "Tyrannofex", "wargear": gear}, {"unit": "adeptus-astartes/rhino"})["destroyed"]
    assert both.text("#compared svg").endswith(f"› {destroyed:.0%}")
    assert len(both.soup.select("#compared rect.pinned")) == 10
    assert both.do("set:versus=").address == page.address


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("faction=<b>", "no faction “<b>”"),
        ("a=nobody", "no unit “nobody”"),
        ("a=tyranids/exocrine&target=nobody", "no unit “nobody”"),
        ("a=tyranids/exocrine&sort=up", "cannot be sorted by “up”"),
        ("a=tyranids/exocrine&rank=best", "one of units, loadouts, leaders"),
        ("a=tyranids/exocrine&against=aaaaaaaaaaaaaaaa", "no army with that link"),
        ("faction=adeptus-titanicus&a.detachments=nothing", "nothing"),
    ],
)
def test_a_mistake_is_named_on_the_page_and_refused_in_a_file(client, query, words):
    assert words in Visit(client, f"/codex?{query}").text("#notices")
    assert client.get(f"/codex.csv?{query}").status_code == 422


def test_the_csv_holds_the_whole_table(client):
    rows = {row["Name"]: row for row in table(client, "/codex.csv?faction=tyranids")}
    row = rows["Tyrannofex"]
    assert len(rows) == len(names(Visit(client, CODEX)))
    assert (row["Shooting: Knight: points"], row["Shooting: Knight: loadout"]) == ("190", "Rupture cannon")
    assert float(row["Shooting: Knight: wounds per 100 points"]) == pytest.approx(3.119, abs=0.001)
    assert float(row["Durability: Anti-tank: points of fire"]) == pytest.approx(405)
    assert client.get("/codex.csv").status_code == 422


def test_a_players_own_name_stays_text_in_the_csv(client):
    saved = client.post("/own/edit", data=TOAD | {"name": "=1+1", "role": "leader"})
    own = saved.location.removeprefix("/units/").partition("?")[0]
    rows = table(client, f"/codex.csv?a=tyranids/exocrine&a.leader={own}&rank=leaders&measure=result&target={own}")
    assert "'=1+1 (own unit)" in [row["Name"] for row in rows]
    assert "Shooting: =1+1 (own unit): wounds" in rows[0]


def test_a_link_has_a_preview(client):
    page = Visit(client, f"{KNIGHTS}&sort=fight.0")
    tags = {each["property"]: each["content"] for each in page.soup.select("meta[property]")}
    assert tags["og:title"] == "Chaos Knights against Rhino"
    assert is_in(names(page)[0], text_on_card(client, tags["og:image"]))


def test_the_ways_in(client):
    matchup = Visit(client, "/?a=tyranids/tyrannofex&d=orks/boyz&d.size=20&distance=24&tab=list&v=1")
    pages = [Visit(client, each["href"]) for each in matchup.soup.select("#advice-list a.tip")]
    assert [len(targets(each)) for each in pages] == [6, 1, 1, 1]
    assert "20 × Boyz" in pages[-1].text("#notes")
    for address, link, subject in (
        ("/units/tyranids", "#to-codex", "Tyranids"),
        ("/units/tyranids/tyrannofex?edition=10", "#to-loadouts", "Tyrannofex"),
    ):
        page = Visit(client, Visit(client, address).soup.select_one(link)["href"])
        assert (page.text("h1"), "edition=10" in page.address) == (subject, "edition" in address)


def test_first_rows_come_early_and_the_rest_follow_with_or_without_a_script(client, phone):
    whole = len(names(Visit(client, CODEX)))
    first = Visit(client, f"{CODEX}&part=first")
    assert first.text("#progress") == f"{len(names(first))} of {whole} so far"
    for script in (True, False):
        page = phone(java_script_enabled=script)
        page.goto(f"{CODEX}&part=first")
        expect(page.locator("#table tbody tr")).to_have_count(whole)
        assert page.url.endswith(CODEX)


def test_a_player_builds_a_list_on_a_phone(page, client, store):
    page.goto(f"/armies/{save_army(store, MARINES)}")
    player = Player(page, CODEX).press("Knight")
    page.locator("[id='row:tyranids/tyrant-guard'] td.shooting a").first.scroll_into_view_if_needed()
    scrolled = page.evaluate("scrollY")
    page.locator("[id='row:tyranids/tyrant-guard'] td.shooting a").first.tap()
    expect(page.locator("#for-points")).to_be_visible()
    player.settled()
    page.go_back()
    page.wait_for_function("(y) => Math.abs(scrollY - y) < 200", arg=scrolled)
    page.get_by_role("link", name="Tyrannofex").tap()
    expect(page.locator("h1")).to_have_text("Tyrannofex")
    player.settled().press("Compare Rupture cannon")
    expect(page.locator("#compared svg")).to_have_count(6)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.go_back()
    expect(page.locator("#compared")).to_have_count(0)
    page.locator("#targets summary").tap()
    page.locator("#known-armies button").tap()
    player.settled().pick("more", "Boyz")
    expect(page.locator("thead th.shooting[scope=col]")).to_have_count(3)
    player.signal(False)
    page.get_by_role("button", name="Fight", exact=True).dblclick()
    player.signal(True)
    expect(page.locator("td.fight").first).to_be_visible()
    expect(page.locator("td.shooting").first).to_be_hidden()
