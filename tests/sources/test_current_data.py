"""A fresh install has today's datasheets and rules, and still opens what names yesterday's."""

import tomllib

import pytest
from bs4 import BeautifulSoup

from webapp.armies.army import Army, ArmyUnit, fielded
from webapp.catalogue.catalogue import Catalogue
from webapp.catalogue.coverage import coverage
from webapp.paths import DATA
from webapp.rules.codex import Pick
from webapp.sources import built_in
from webapp.sources.built_in import UNWRITTEN
from webapp.sources.facts import facts_of
from webapp.sources.importing import files, tables, wahapedia
from webapp.sources.importing.merge import merge
from webapp.sources.importing.working_catalogue import WorkingCatalogue

TARGET = {"keywords": ["Infantry"], "models": [{"count": 10, "toughness": 4, "save": 3, "wounds": 2}]}
GUARD = "adeptus-custodes/custodian-guard"


@pytest.fixture
def sheet(client):
    return lambda unit, edition=11: client.get(f"/api/v1/units/{unit}?edition={edition}").json


@pytest.fixture
def listed(client):
    return lambda query: {unit["id"] for unit in client.get(f"/api/v1/units?{query}").json["units"]}


def weapon(sheet, name):
    return next(each for each in sheet["weapons"] if each["name"].lower() == name)


def test_the_datasheet_route(sheet, client):
    immortals = sheet("necrons/immortals")
    assert (immortals["name"], immortals["date"]) == ("Immortals", "2026-11-23")
    assert "Infantry" in immortals["keywords"]
    line = {"toughness": 5, "save": 3, "wounds": 1, "invuln": None, "invuln_ranged": None}
    assert immortals["models"][0].items() >= line.items()
    assert weapon(immortals, "gauss blaster") == {
        **{"name": "Gauss blaster", "profile": "", "range": 24, "attacks": "2", "skill": 3, "strength": "5"},
        **{"ap": -1, "damage": "1", "abilities": ["Lethal Hits"]},
    }
    assert weapon(immortals, "close combat weapon")["range"] is None
    assert immortals["points"][0]["models"] == 5
    assert "Immortals" in client.get("/api/v1/units/necrons/imortals").json["error"]["message"]


@pytest.mark.parametrize(
    ("unit", "stats"),
    [
        ("chaos-space-marines/legionaries", {"toughness": 5}),
        ("grey-knights/strike-squad", {"toughness": 5}),
        ("thousand-sons/rubric-marines", {"toughness": 5}),
        ("adeptus-custodes/allarus-custodians", {"toughness": 8, "wounds": 6}),
        ("orks/gorkanaut", {"save": 2}),
        ("drukhari/wyches", {"invuln": 6, "invuln_melee": 4}),
    ],
)
def test_stat_lines(sheet, unit, stats):
    assert all(model.items() >= stats.items() for model in sheet(unit)["models"])


def test_five_meganobz_almost_never_destroy_three_allarus(odds):
    answer = odds({"unit": "Meganobz", "size": 5}, {"unit": "Allarus Custodians", "size": 3}, phase="fight")
    assert answer["destroyed"] < 0.01
    assert [(each["side"], each["date"]) for each in answer["datasheets"]] == [
        ("attacker", "2026-11-23"),
        ("defender", "2026-11-23"),
    ]


def test_a_factions_own_version_is_its_own(sheet, listed, odds):
    lashes = [weapon(sheet(f"{army}/bloodthirster"), "lash of khorne") for army in ("world-eaters", "chaos-daemons")]
    assert [lash["attacks"] for lash in lashes] == ["9", "6"]
    templars = listed("faction=Black Templars")
    assert {"black-templars/impulsor", "adeptus-astartes/intercessor-squad"} <= templars
    assert "adeptus-astartes/impulsor" not in templars

    def meant(**side):
        return odds(side, TARGET)["datasheets"][0]["id"]

    assert meant(unit="Bloodthirster") == "chaos-daemons/bloodthirster"
    assert meant(unit="Bloodthirster", faction="World Eaters") == "world-eaters/bloodthirster"
    assert meant(unit="Impulsor") == "adeptus-astartes/impulsor"
    assert meant(unit="adeptus-astartes/impulsor", faction="Black Templars") == "black-templars/impulsor"


def test_an_allys_ability_counts_once_beside_the_armys_version_of_it(odds):
    side = {"faction": "World Eaters", "unit": "chaos-daemons/bloodcrushers"}
    plain, named = (
        odds(each, TARGET, phase="fight", situation=["charged"])["wounds_lost"]["mean"]
        for each in (side, {**side, "rules": ["bloodcrushers/brass-stampede"]})
    )
    assert named == pytest.approx(plain)


def test_a_retired_datasheet_leaves_the_pickers_and_names_its_successor(client, listed, odds, catalogue):
    assert GUARD not in listed("faction=Adeptus Custodes") | listed("q=custodian guard")
    assert "It is now Custodian Guard Sodality or" in odds({"unit": GUARD, "size": 5}, TARGET)["warnings"][0]
    assert "It is now" in client.get(f"/units/{GUARD}").text
    [unit] = fielded(catalogue, Army(units=(ArmyUnit(name="Guard", unit=GUARD, size=5),)))
    assert "It is now Custodian Guard Sodality" in unit.notes[0]
    assert odds({"unit": "Custodian Guard"}, TARGET)["datasheets"][0]["id"] == f"{GUARD}-sodality"
    assert GUARD in listed("faction=Adeptus Custodes&edition=10")


def test_renamed_wargear_keeps_its_place_in_links_and_armies(odds, catalogue):
    unit, old = "adeptus-astartes/assault-intercessor-squad", {"astartes-chainsword": 5}
    assert odds({"unit": unit, "wargear": old}, TARGET, phase="fight")["weapons"][0]["name"] == "Chainsword"
    [squad] = fielded(catalogue, Army(units=(ArmyUnit(name="Squad", unit=unit, size=5, wargear=old),)))
    assert (squad.side["wargear"], squad.notes) == ({"chainsword": 5}, ())


def test_wargear_that_was_no_weapon_and_is_gone_counts_for_nothing(odds):
    guns = {"unit": "orks/flash-gitz", "wargear": {"snazzgun": 5}}
    with_runt = odds({**guns, "wargear": {"snazzgun": 5, "ammo-runt": 1}}, TARGET)
    assert with_runt["wounds_lost"] == odds(guns, TARGET)["wounds_lost"]


def test_every_renaming_and_successor_leads_somewhere(catalogue):
    for (edition, _), each in catalogue.contents.datasheets.items():
        assert {new for _, new in each.renamed if new} <= each.wargear_names.keys(), each.id
        assert all(catalogue.datasheet(successor, edition).offered for successor in each.successors)


def test_no_datasheet_doubts_its_numbers(catalogue):
    assert [each.id for each in catalogue.every_datasheet(11) if any("codex" in gap for gap in each.gaps)] == []


def test_10th_edition_has_its_own_numbers_and_units(odds, listed, client):
    answer = odds({"unit": "Gargoyles", "size": 20}, {"unit": "Intercessor Squad"}, edition=10)
    assert answer["wounds_lost"]["mean"] == pytest.approx(2.22, abs=0.005)
    assert "aeldari/clanblade" in listed("faction=Aeldari") - listed("faction=Aeldari&edition=10")
    assert client.get("/api/v1/units/aeldari/clanblade?edition=10").status_code == 404
    assert "never had Clanblade" in odds({"unit": "aeldari/clanblade"}, TARGET, edition=10)["warnings"][0]


def test_10th_edition_is_what_its_export_says(shared):
    working = WorkingCatalogue(built_in.built_in_contents())
    export = wahapedia.read_export(files.from_path(shared / "wahapedia-10e", tables.FILES), None, "2026-06-14")
    merge(working, export, "export", "Export")
    pairs = [(ours, working.contents.datasheets[key]) for key, ours in working.built_in.items() if key[0] == 10]
    pairs = [(facts_of(ours), facts_of(theirs), ours.id) for ours, theirs in pairs if ours.offered]
    assert len(pairs) > 1000
    for fact in ("models", "weapons", "points"):
        differing = [unit for ours, theirs, unit in pairs if ours[fact] != theirs[fact]]
        assert len(differing) <= 5, (fact, differing)


def test_a_retired_rule_is_not_offered_and_still_works_where_it_is_named(client, odds):
    marines = {"unit": "Intercessor Squad"}
    plain, sworn = odds(marines, TARGET), odds({**marines, "rules": ["Oath of Moment"]}, TARGET)
    assert "Oath of Moment" not in client.get(plain["url"]).text
    assert sworn["wounds_lost"]["mean"] > plain["wounds_lost"]["mean"]
    assert sworn["warnings"] == ["Oath of Moment is retired from the game."]
    assert "Oath of Moment" in client.get(odds(marines, TARGET, edition=10)["url"]).text


def test_a_retired_detachment_is_not_offered_and_keeps_its_rule_where_it_is_named(client, odds):
    marines = {"unit": "Intercessor Squad"}
    plain, anvil = (
        odds(marines, TARGET),
        odds({**marines, "detachments": ["Anvil Siege Force"]}, TARGET, situation=["stationary"]),
    )
    assert "Anvil Siege Force" not in client.get(plain["url"]).text + client.get("/units/adeptus-astartes").text
    assert anvil["warnings"] == ["The detachment Anvil Siege Force is retired from the game."]
    assert any("Shield of the Imperium" in each for each in anvil["applied"])
    assert "Battle Drill Recall" not in client.get(anvil["url"]).text


def test_every_retired_rule_can_still_be_named(catalogue):
    retired = [rule for rule in catalogue.every_rule(11) if rule.entry.retired]
    assert len(retired) > 400
    assert [r.id for r in retired if Pick(r) not in catalogue.codex(r.faction, 11).named(r.id)] == []


def test_the_book_has_every_current_rule(catalogue):
    current = tomllib.loads((DATA / "current-rules.toml").read_text("utf-8"))
    assert sum(len(groups) for faction, groups in current.items() if faction != "date") > 1000
    assert [rule.id for rule in catalogue.every_rule(11) if rule.entry.not_modelled == UNWRITTEN] == []


def test_a_current_rule_that_the_book_lacks_counts_against_its_coverage(monkeypatch):
    read = built_in.read_toml

    def with_one_more(path):
        tables = read(path)
        if path.name == "current-rules.toml":
            tables["tyranids"]["Haruspex"]["ability"].append("Second Helping")
        return tables

    monkeypatch.setattr(built_in, "read_toml", with_one_more)
    [tyranids] = (each for each in coverage(Catalogue(built_in.built_in_contents()), 11) if each.id == "tyranids")
    assert "Second Helping" in [rule.name for rule in tyranids.missing]


def test_pages_give_a_composition_once_and_transports_and_enhancements_their_numbers(client, catalogue):
    def part(address, selector):
        return BeautifulSoup(client.get(address).text, "html.parser").select_one(selector).get_text(" ", strip=True)

    assert [
        each.id for each in catalogue.every_datasheet(11) if len({*each.compositions}) < len(each.compositions)
    ] == []
    assert part("/units/adeptus-astartes/rhino", "#transport") == "Transport capacity: 12 models."
    assert "points" in part("/detachments/tyranids/invasion-fleet", "#invasion-fleet-alien-cunning h4")
    assert part("/units/tyranids/haruspex", "#army-rules") == "Faction Synapse"
    assert "Shadow in the Warp" in part("/units/tyranids/hive-tyrant", "#army-rules")
