"""Edits that lose nothing: wargear, points, detachments, the name, and own units."""

import csv
import io

import pytest

from tests.armies.forms import entry, gaunts, soup, submit
from webapp.armies.army import MAX_ARMY_NAME, Army, ArmyUnit, fielded, wargear_of
from webapp.armies.checks import failed_checks
from webapp.armies.store import load_army, save_army
from webapp.custom_units.datasheets import copy_of
from webapp.custom_units.store import save_unit

CLAWS, CUNNING = "chitinous-claws-and-teeth", "invasion-fleet/alien-cunning"
SCARABS = "thousand-sons/scarab-occult-terminators"


@pytest.fixture
def address(store):
    return lambda *units, **fields: (
        f"/armies/{save_army(store, Army(units=units, **{'faction': 'tyranids', **fields}))}"
    )


@pytest.fixture
def cost(catalogue):
    return lambda unit_id, size=1, copy=1: catalogue.datasheet(unit_id, 11).cost(size, copy)


@pytest.mark.parametrize("together", [True, False])
def test_suggestions_on_default_wargear_keep_the_other_weapons(catalogue, client, address, stored, together):
    unit = entry(SCARABS, 10, unknown_wargear={"racks": 1, "bolters": 1, "SRC": 1})
    default = wargear_of(unit, catalogue.datasheet(SCARABS, 11))
    here, choices = address(unit), ["hellfyre-missile-rack", "inferno-combi-bolter", "soulreaper-cannon"]
    for chosen in [choices] if together else [[each] for each in choices]:
        response = submit(client, here, {f"wargear-0-{number}": item for number, item in enumerate(chosen)})
        here = response.location
    taken = {"hellfyre-missile-rack": 1, "soulreaper-cannon": 1, "inferno-combi-bolter": 9}
    assert stored(response).units[0].wargear == {**default, **taken}


def test_a_short_name_suggests_the_weapon_that_holds_it(client, address):
    page = soup(client.get(address(entry("thousand-sons/sekhetar-robots", 4, unknown_wargear={"Melta": 1}))))
    assert page.select_one("[label=Perhaps] option")["value"] == "pyreflux-meltagun"


def test_a_suggestion_in_a_counted_list_takes_nothing_away(client, address, stored):
    unit = gaunts(wargear={"fleshborer": 9, CLAWS: 10}, unknown_wargear={"Shard hurler": 1})
    (unit,) = stored(submit(client, address(unit), {"wargear-0-0": "shardlauncher"})).units
    assert unit.wargear == {"fleshborer": 9, CLAWS: 10, "shardlauncher": 1}


def test_a_noted_unit_that_is_identified_keeps_its_default_weapons(client, address, stored):
    unit = ArmyUnit(name="Little ones", size=10, unknown_wargear={"Shardlauncher": 1})
    (unit,) = stored(submit(client, address(unit), {"unit-0": "tyranids/termagants"})).units
    assert (unit.wargear, unit.points) == ({"fleshborer": 9, CLAWS: 10, "shardlauncher": 1}, None)


@pytest.mark.parametrize(
    ("size", "changes", "expected"),
    [
        (10, {"size": 20}, {"fleshborer": 19, "shardlauncher": 1, CLAWS: 20}),
        (10, {"size": 20, "count-fleshborer": 18}, {"fleshborer": 18, "shardlauncher": 1, CLAWS: 20}),
        (20, {"size": 10}, {"fleshborer": 9, "shardlauncher": 1, CLAWS: 10}),
        (10, {"size": 30}, {"fleshborer": 27, "shardlauncher": 3, CLAWS: 30}),
    ],
)
def test_wargear_follows_the_size(client, address, stored, size, changes, expected):
    unit = gaunts(size=size, wargear={"fleshborer": size - 1, "shardlauncher": 1, CLAWS: size})
    assert stored(submit(client, f"{address(unit)}/units/0", changes)).units[0].wargear == expected


def test_six_eightbound_have_six_chainblades(client, address, stored, cost):
    unit = entry("world-eaters/eightbound", 3, wargear={"chainblades": 3}, points=135)
    (unit,) = stored(submit(client, f"{address(unit)}/units/0", {"size": 6})).units
    assert (unit.wargear, unit.points) == ({"chainblades": 6}, cost(unit.unit, 6))


def test_a_misread_size_is_corrected_without_changing_the_lists_points(client, address, stored):
    here = address(entry("tyranids/zoanthropes", 3, points=195))
    assert stored(submit(client, f"{here}/units/0", {"size": 6})).points == 195


def test_another_datasheet_brings_its_points_size_and_wargear(catalogue, client, address, stored, cost):
    here = f"{address(gaunts(points=60, wargear={'fleshborer': 10, CLAWS: 10}))}/units/0"
    army = stored(submit(client, here, {"unit": "tyranids/exocrine"}))
    (unit,) = army.units
    assert (unit.size, unit.points, unit.wargear, unit.unknown_wargear) == (1, cost("tyranids/exocrine"), None, {})
    assert stored(submit(client, here, {"unit": "tyranids/exocrine", "points": 99})).points == 99


def test_an_enhancement_adds_its_points_and_takes_them_away(catalogue, client, address, stored):
    extra = catalogue.codex("tyranids", 11).named(CUNNING)[0].rule.entry.points
    response = submit(client, f"{address(entry('tyranids/neurotyrant', points=101))}/units/0", {"enhancement": CUNNING})
    assert stored(response).points == 101 + extra > 101
    assert stored(submit(client, f"{response.location.split('?')[0]}/units/0", {"enhancement": ""})).points == 101


@pytest.mark.parametrize(("path", "field"), [("", "enhancement-0-0"), ("/units/0", "enhancement")])
def test_an_enhancement_that_the_list_paid_for_is_not_paid_twice(client, address, stored, path, field):
    here = address(entry("tyranids/neurotyrant", points=135, unknown_enhancements=["Low Cunning"]))
    (unit,) = stored(submit(client, here + path, {field: CUNNING})).units
    assert (unit.points, unit.enhancements, unit.unknown_enhancements) == (135, (CUNNING,), ())


def test_a_later_copy_has_its_own_price(catalogue, client, address, stored):
    sheet = next(s for s in catalogue.every_datasheet(11) if s.sizes == [1] and (s.cost(1, 2) or 0) > (s.cost(1) or 0))
    response = client.post(f"{address(entry(sheet.id, points=sheet.cost(1)))}/add", data={"unit": sheet.id})
    assert [unit.points for unit in stored(response).units] == [sheet.cost(1), sheet.cost(1, 2)]
    removed = client.post(response.location.replace("/add", "/units/0"), data={"remove": ""})
    assert stored(removed).points == sheet.cost(1)


def test_choosing_a_detachment_settles_the_unknown_one_most_like_it(catalogue, client, address, stored):
    army = stored(submit(client, address(gaunts(), unknown_detachments=["Mine"]), {"detachment": "invasion-fleet"}))
    assert (army.detachments, fielded(catalogue, army)[0].notes) == (("invasion-fleet",), ())
    here = address(gaunts(), unknown_detachments=["Mine", "Evasion Fleet"])
    assert stored(submit(client, here, {"detachment": "invasion-fleet"})).unknown_detachments == ("Mine",)


def test_a_name_stays_text_through_edits_and_into_a_game(client, address, stored):
    name = '<b>Tom\'s</b> "bugs"'
    named = submit(client, address(gaunts()), {"name": f" {name}\x00\n"}).location.split("?")[0]
    assert stored(submit(client, f"{named}/units/0", {"size": 20})).name == name
    army_id = named.split("/")[2]
    for page in (soup(client.get(named)), soup(client.get(f"/game/{army_id}/{army_id}?tab=armies"))):
        assert name in page.main.text
        assert not page.find("b", string="Tom's")


def test_too_long_a_name_is_refused_and_kept(client, address):
    response = submit(client, address(gaunts()), {"name": "x" * (MAX_ARMY_NAME + 1)})
    assert (response.status_code, soup(response).select_one("[name=name]")["value"]) == (422, "x" * (MAX_ARMY_NAME + 1))
    assert f"limited to {MAX_ARMY_NAME}" in response.text


def test_an_opponents_army_stays_theirs(client, address):
    mine, theirs = (address(gaunts(size=size)).split("/")[2] for size in (10, 20))
    link = soup(client.get(f"/game?theirs={theirs}")).select_one(f'a[href^="/armies/{theirs}"]')["href"]
    assert submit(client, link, {"then": "play"}).location == f"/game?theirs={theirs}"
    game = client.post("/games", data={"mine": mine, "theirs": theirs}).location
    link = soup(client.get(f"{game}?tab=armies")).select_one(f'section a[href^="/armies/{theirs}"]')["href"]
    assert submit(client, link, {"then": "play"}).location == game
    assert [each["models"] for each in client.get(f"/api/v1{game}").json["units"]] == [10, 20]
    assert submit(client, f"/armies/{theirs}", {"then": "against"}).location == f"/game?theirs={theirs}"
    assert submit(client, f"/armies/{mine}", {"then": "play"}).location == f"/game?mine={mine}"


def test_an_army_that_the_release_stored_opens_whole(client, store):
    data = (
        '{"edition":10,"faction":"tyranids","detachments":["invasion-fleet"],"unknown_detachments":["Mine"],"units":['
        '{"name":"Boss","unit":"tyranids/neurotyrant","enhancements":["invasion-fleet/alien-cunning"],"points":135,'
        '"warlord":true,"joins":1},{"name":"Brains","unit":"tyranids/zoanthropes","size":3,"wargear":{"warp-blast":3},'
        '"unknown_wargear":{"Teeth":3},"unknown_enhancements":["Hat"],"remarks":["A remark."]},{"name":"Who?"}]}'
    )
    store.add("army", "released-army-01", version=1, data=data)
    assert load_army(store, "released-army-01").model_dump_json(exclude_defaults=True) == data
    text = soup(client.get("/armies/released-army-01")).text
    assert all(each in text for each in ("+ Neurotyrant", "Alien Cunning", "Teeth", "Hat", "A remark.", "Who?", "Mine"))
    assert submit(client, "/armies/released-army-01", {}).location == "/armies/released-army-01"


@pytest.fixture
def own(catalogue, store):
    def save(unit_id, **changes):
        return save_unit(store, copy_of(catalogue, catalogue.datasheet(unit_id, 11), 11).model_copy(update=changes))

    return save


def test_an_own_unit_joins_an_army_and_is_marked_there_and_in_the_game(catalogue, client, address, own, stored):
    squad = own("tyranids/zoanthropes")
    here, title = f"{address(entry('tyranids/neurotyrant'))}/add", catalogue.datasheet(squad, 11).title
    assert title != "Zoanthropes"
    for query in ({"own": f"junk,{squad}"}, {"own": squad, "q": "zoan"}, {"q": f"http://a.example/units/{squad}"}):
        offer = soup(client.get(here, query_string=query)).select_one(".offer")
        assert (title in offer.text, offer.button["value"]) == (True, f"{squad} 3")
    review = client.post(here, data={"unit": f"{squad} 3"}).location.replace("/add", "")
    assert soup(client.get(review)).select_one("[name=joins-0] [value='1']").text == f"{title} (3)"
    response = submit(client, review, {"joins-0": "1"})
    assert failed_checks(catalogue, stored(response)) == []
    army_id, enemy = response.location.split("?")[0].split("/")[2], address(gaunts()).split("/")[2]
    game = f"/game/{army_id}/{enemy}"
    for page in (response.location, game, f"{game}?u=0.1", f"{game}/matrix", f"{game}/odds?a=0.1&d=1.0"):
        assert title in soup(client.get(page, follow_redirects=True)).main.text, page
    real = address(entry("tyranids/neurotyrant", joins=1), entry("tyranids/zoanthropes", 3)).split("/")[2]
    rows = [list(csv.reader(io.StringIO(client.get(f"/game/{a}/{enemy}/matrix.csv").text)))[1] for a in (army_id, real)]
    assert title in rows[0][0]
    assert float(rows[0][1]) == float(rows[1][1]) > 0


def test_an_own_unit_of_no_published_datasheet_may_lead_or_be_led(catalogue, own):
    leader, squad = (own(f"tyranids/{name}", original="") for name in ("broodlord", "genestealers"))
    for first, second in ((leader, "tyranids/genestealers"), ("tyranids/broodlord", squad)):
        army = Army(faction="tyranids", units=(entry(first, joins=1), entry(second, 5)))
        assert (failed_checks(catalogue, army), len(fielded(catalogue, army))) == ([], 1)


def test_an_own_unit_that_is_gone_is_refused_in_words(client, address):
    response = client.post(f"{address(gaunts())}/add", data={"unit": "own/" + "0" * 24})
    assert (response.status_code, "own unit" in response.text) == (422, True)
