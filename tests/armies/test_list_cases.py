"""Small lists, one for each way in which a list has been misread."""

import json
from pathlib import Path

import pytest

from tests.armies.samples import IOS, JSON, LAYOUTS, ROS, WTC
from webapp.armies.list_parser import read_army
from webapp.armies.review import Review

CASES = [json.loads(line) for line in (Path(__file__).parents[1] / "cases/lists.jsonl").read_text("utf-8").splitlines()]


@pytest.fixture
def read(catalogue):
    return lambda text: read_army(catalogue, text.encode())


def outline(reading):
    return [(unit.unit and unit.unit.partition("/")[2], unit.size, unit.joins) for unit in reading.army.units]


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_a_case_gives_what_it_expects(client, case):
    answer, expected = client.post("/api/v1/armies", data=case["text"].encode()).json, case["expected"]
    if "units" in expected:
        pairs = zip(answer["units"], expected["units"], strict=True)
        answer["units"] = [{key: unit[key] for key in wanted} for unit, wanted in pairs]
    assert {key: answer[key] for key in expected} == expected


NOTES = {
    "5 Intercessors\n5 Terminators with power fists\n3 Eradicators": [
        ("intercessor-squad", 5, None),
        ("terminator-squad", 5, None),
        ("eradicator-squad-with-melta-rifles", 3, None),
    ],
    "Hive Tyrant\n20 Termagants with devourers": [("hive-tyrant", 1, None), ("termagants", 20, None)],
    "Hive Tyrant (200 pts)\n20 Termagants with devourers": [("hive-tyrant", 1, None), ("termagants", 20, None)],
    "10 Hellblasters with Azrael": [("hellblaster-squad", 10, None), ("azrael", 1, 0)],
    "10 Hellblasters with Azrael (350 pts)": [("hellblaster-squad", 10, None), ("azrael", 1, 0)],
    "Overlord + 10 Immortals\nImmortals x5": [("overlord", 1, 1), ("immortals", 10, None), ("immortals", 5, None)],
    "Captain with Jump Pack with power fist": [("captain-with-jump-pack", 1, None)],
    "Haruspex\n5 Gloom Weevils\nHive Tyrant with wings": [
        ("haruspex", 1, None),
        (None, 5, None),
        ("winged-hive-tyrant", 1, None),
    ],
    "Overlord (85 pts) · Warlord\n  · Voidscythe\nPlasmancer — 55 pts\n  └ Leads: Immortals ×10 — 140 pts": [
        ("overlord", 1, 2),
        ("plasmancer", 1, 2),
        ("immortals", 10, None),
    ],
    "Attached Unit 1 (155 points)\nImmortals (70 points)\nOverlord (85 points)\nLychguard (85 points)": [
        ("immortals", 5, None),
        ("overlord", 1, 0),
        ("lychguard", 5, None),
    ],
}


@pytest.mark.parametrize("text", NOTES)
def test_each_unit_is_found_with_its_leader(read, text):
    assert outline(read(text)) == NOTES[text]


@pytest.mark.parametrize(
    ("text", "wargear"),
    [
        ("20 Termagants with devourers", {"termagant-devourer": 20, "chitinous-claws-and-teeth": 20}),
        ("Immortals (140 pts): Tesla carbine", {"tesla-carbine": 10, "close-combat-weapon": 10}),
        (
            "Doomsday Ark (200 pts)\n• Doomsday cannon",
            {"doomsday-cannon": 1, "gauss-flayer-array": 2, "armoured-bulk": 1},
        ),
        (
            "Techmarine55 points\n• 1x Omnissian power axe\n• 1x Servo-arm",
            {"omnissian-power-axe-and-servo-arm": 1, "forge-bolter": 1, "grav-pistol": 1},
        ),
        (
            "Death Guard\nChaos Rhino (75 pts)\n· Combi-bolter, Additional combi-bolter",
            {"combi-bolter": 2, "armoured-tracks": 1},
        ),
        (
            "Armoured Sentinels (65 pts)\n• 1x Close combat weapon\n• 1x Autocannon\n• 1x Sentinel chainsaw\n"
            "• 1x Hunter-killer missile",
            {"close-combat-weapon": 1, "autocannon": 1, "sentinel-chainsaw": 1, "hunter-killer-missile": 1},
        ),
        ("3x Venatari Custodians (165 pts): Venatari lance", {"verutum-lance": 3}),
        ("Overlord (85 pts)\n• Voidscythe // keep him back, and safe", {"voidscythe": 1}),
        (
            "Commander Farsight [70 pts]\nWeapons: ➤ Dawn Blade - strike, ➤ Dawn Blade – sweep",
            {"dawn-blade": 1, "high-intensity-plasma-rifle": 1},
        ),
        (
            "3x Outrider Squad (80 pts): 3 with Astartes chainsword, Heavy bolt pistol, Twin bolt rifle",
            {"chainsword": 3, "heavy-bolt-pistol": 3, "twin-bolt-rifle": 3},
        ),
        (
            "5x Hellblaster Squad (110 pts): 5 with Bolt pistol, Plasma incinerator, Close combat weapon",
            {"bolt-pistol": 5, "plasma-incinerator": 5, "ceramite-fists": 5},
        ),
    ],
)
def test_a_unit_has_all_its_wargear_under_todays_names(read, text, wargear):
    [unit] = read(text).army.units
    assert (unit.wargear, unit.unknown_wargear) == (wargear, {})


def test_a_retired_name_means_the_successor_that_has_its_wargear(read):
    text = "4x Custodian Guard (160 pts)"
    assert outline(read(text)) == [("custodian-guard-sodality", 4, None)]
    assert outline(read(f"{text}: 4 with Sentinel blade")) == [("sentinel-guard-sodality", 4, None)]


@pytest.mark.parametrize(
    "stray", ["Sam — Today at 19:03", "Sam — 12/10/2026 7:03 PM", "Models:", "second half below", "Sam"]
)
@pytest.mark.parametrize("above", ["  • 10x Termagant", "     ◦ 10x Chit", "     ◦ 9x Flesh"])
def test_a_stray_line_in_a_squad_changes_nothing(read, stray, above):
    assert read(IOS.replace(above, f"{stray}\n{above}")).army == read(IOS).army


@pytest.mark.parametrize("title", ["*Supper (1.985 Points)*", "_Supper_ (1.985 Points)", "Supper (1.985 Points) v2!"])
def test_a_decorated_title_is_a_title(read, title):
    assert read(IOS.replace("Supper (1.985 Points)", title)) == read(IOS)


@pytest.mark.parametrize(
    "extra", ["* This Datasheet also has the Battleline keyword", "ERRORS\n• Too many points", "3 Detachment Points"]
)
def test_the_apps_own_lines_are_not_unread(read, extra):
    assert read(IOS.replace("Exported", f"{extra}\n\nExported")) == read(IOS)


@pytest.mark.parametrize(
    "text",
    [
        "Jane Doe (495 points)\nHaruspex (125 points)",
        "Tyranids\nJane Doe (495 points)\n\nHaruspex (125 points)\n• 1x Ravenous maw\n- Jane Doe",
        "- Haruspex\n- Exocrine\n\n- Jane Doe",
    ],
)
def test_a_name_above_or_below_the_list_is_not_stored(read, text):
    army = read(text).army
    assert army.units[0].unit == "tyranids/haruspex"
    assert "Jane" not in army.model_dump_json()


@pytest.mark.parametrize(
    ("text", "faction"),
    [
        ("5 Terminator Squad\nLand Raider", "adeptus-astartes"),
        ("Bloodletters", "chaos-daemons"),
        ("Berzerker Warband\nChaos Rhino", "world-eaters"),
        ("Chaos Rhino\nMortarion", "death-guard"),
    ],
)
def test_the_evidence_settles_a_faction_that_is_not_named(read, text, faction):
    army = read(text).army
    assert (army.faction, army.units[0].unit.partition("/")[0]) == (faction, faction)


def test_enhancements_show_a_detachment_that_is_not_named(read):
    assert read(IOS[IOS.index("ATTACHED") :]).army.detachments == ("invasion-fleet",)


def test_a_model_named_for_its_weapon_is_a_model(read):
    text = "Fellgor Beastmen (60 pts)\n• 9x Beastman\n• 9x Autopistol\n• Beastman w/ great weapon\n• Great weapon"
    [unit] = read(text).army.units
    assert (unit.size, unit.wargear["great-weapon"], unit.unknown_wargear) == (10, 1, {})


def test_a_detachments_keyword_is_an_option(read):
    text = "Detachment: Houndpack Lance\nWar Dog Stalker (140 pts)\n• Houndpack Lance Character"
    assert read(text).army.units[0].options == ("houndpack-lance/keywords/character",)


def test_a_real_tie_is_asked_about(read, catalogue):
    army = read("Chaos Rhino").army
    assert (army.faction, army.units[0].unit) == (None, None)
    suggested = Review(catalogue, army).rows[0].fixes[0].suggested
    assert suggested["death-guard/chaos-rhino"] == "Chaos Rhino (Death Guard)"


def test_a_roster_names_the_squad_that_a_leader_joins(read):
    roster = json.loads(JSON)
    _, tyrant, brains, _ = roster["roster"]["forces"][0]["selections"]
    brains["id"], tyrant["associations"] = "b1", [{"to": "b1", "action": "group"}, {"to": "gone"}]
    link = '<associations><association to="b1"/></associations>'
    xml = ROS.replace('"Zoanthropes"', '"Zoanthropes" id="b1"').replace('"model" number="1">', f'"model">{link}', 1)
    for reading in (read(json.dumps(roster)), read(xml)):
        assert ([unit.joins for unit in reading.army.units], reading.unread) == ([1, None, None], ())


@pytest.mark.parametrize(
    ("text", "total"),
    [
        (IOS, 1985),
        (WTC, None),
        (WTC.replace("+ WARLORD", "+ TOTAL ARMY POINTS: 295pts\n+ WARLORD"), 295),
        *((LAYOUTS[name], 290) for name in ("french", "markdown", "forge", "organ")),
        ("Strike Force (2000 points)\nHaruspex (125 pts)\n\n130 / 2000 pts · 1 units", 130),
        (JSON.replace('"forces"', '"costs": [{"name": "pts", "value": 300}], "forces"'), 300),
    ],
    ids=range(9),
)
def test_the_lists_own_total_is_kept_and_its_limit_is_not(read, text, total):
    assert read(text).army.stated_points == total
