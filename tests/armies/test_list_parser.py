"""The readers, on small invented lists."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.armies.samples import (
    CLAWS,
    FRENCH,
    IOS,
    JSON,
    LAYOUTS,
    ROS,
    WTC,
    zipped,
)
from tests.armies.shared_lists import DAMAGE
from webapp.armies.army import fielded
from webapp.armies.list_parser import MAX_BYTES, read_army
from webapp.matchup.errors import BadInput
from webapp.matchup.model import read_matchup
from webapp.matchup.setup import Preparer


@pytest.fixture
def read(catalogue):
    return lambda text, edition=11: read_army(catalogue, text if isinstance(text, bytes) else text.encode(), edition)


def assert_is_supper(reading):
    army = reading.army
    assert (army.faction, army.detachments, reading.unread) == ("tyranids", ("invasion-fleet",), ())
    assert [(u.unit, u.size, u.points, u.warlord, u.enhancements, u.unknown_wargear) for u in army.units] == [
        ("tyranids/neurotyrant", 1, 130, True, ("invasion-fleet/alien-cunning",), {}),
        ("tyranids/zoanthropes", 3, 100, False, (), {}),
        ("tyranids/termagants", 10, 60, False, (), {}),
    ]
    assert [unit.wargear for unit in army.units] == [
        {"neurotyrant-claws-and-lashes": 1, "psychic-scream": 1},
        {"chitinous-claws-and-teeth": 3, "warp-blast": 3},
        {"chitinous-claws-and-teeth": 10, "fleshborer": 9, "shardlauncher": 1},
    ]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("damage", ["none", *DAMAGE])
def test_every_layout_reads_the_same_however_it_travelled(read, layout, damage):
    reading = read(DAMAGE.get(damage, str.encode)(LAYOUTS[layout]))
    assert_is_supper(reading)
    assert reading.army.units[0].joins == (1 if layout in ("ios", "french", "organ") else None)


@pytest.mark.parametrize("text", [JSON, ROS], ids=["json", "ros"])
@pytest.mark.parametrize("damage", ["zip", "BOM and CRLF", "UTF-16", "quoted", "code fence", "greeting and link"])
def test_roster_files_read_as_the_text_does(read, text, damage):
    assert_is_supper(read(DAMAGE.get(damage, zipped)(text)))


@pytest.mark.parametrize(
    "data",
    [
        FRENCH.encode("cp1252"),
        IOS.encode("cp1252", "replace"),
        FRENCH.encode("utf-16-le"),
        FRENCH.encode().decode("cp1252"),
        IOS.replace(" ", "\xa0"),
        IOS.replace("\n", "<br>"),
        IOS.replace("Termagants (60 Points)", "**Termagants** - 60 pts"),
        IOS.upper(),
    ],
    ids=["cp1252", "lost bullets", "no BOM", "misread", "nbsp", "html", "bold", "capitals"],
)
def test_other_encodings_and_spellings(read, data):
    assert_is_supper(read(data))


@pytest.mark.parametrize(
    "name",
    ["Nibbles the Termagants", 'Termagants "Nibbles"', "Nibbles (Termagants)", "Snack Termagants", "Termagents"],
)
def test_a_nickname_or_a_slip_keeps_the_unit(read, name):
    reading = read(IOS.replace("Termagants", name))
    assert_is_supper(reading)
    assert reading.army.units[2].name == name


def test_a_title_may_be_a_units_name(read):
    assert_is_supper(read(IOS.replace("Supper (1.985", "Haruspex (290")))


def test_a_leader_joins_one_particular_squad(read):
    squad = IOS[IOS.index("Zoanthropes") : IOS.index("BATTLELINE")]
    spare = squad.replace("  • Attached as: Bodyguard ()\n", "")
    assert [unit.joins for unit in read(IOS + spare).army.units] == [1, None, None, None]
    named = "Zoanthropes (100 pts)\nZoanthropes (100 pts)\nNeurotyrant (100 pts)\n• Leading: Zoanthropes[2]"
    assert [unit.joins for unit in read(named).army.units] == [None, None, 1]


@pytest.mark.parametrize("name", ["Gloom Weevils", "Termagants on Stilts", "Elder Termagants [Legends]"])
def test_an_unknown_unit_is_kept_with_its_counts(read, name):
    unit = read(IOS.replace("Termagants", name)).army.units[2]
    assert (unit.name, unit.unit, unit.size, unit.points) == (name, None, 10, 60)
    assert unit.unknown_wargear == {CLAWS: 10, "Fleshborer": 9, "Shardlauncher": 1}


@pytest.mark.parametrize("weapon", ["Heavy venom cannon", "Twin fleshborer"])
def test_a_weapon_is_matched_only_on_its_own_datasheet(read, weapon):
    unit = read(IOS.replace("Shardlauncher", weapon)).army.units[2]
    assert (unit.unknown_wargear, unit.wargear["fleshborer"]) == ({weapon: 1}, 9)


def test_the_lists_own_counts_are_kept_though_illegal(read):
    unit = read(IOS.replace("10x Termagant", "7x Termagant").replace("1x Shardl", "5x Shardl")).army.units[2]
    assert (unit.size, unit.wargear["shardlauncher"]) == (7, 5)


@pytest.mark.parametrize("faction", ["World Eaters", "Death Guard", "Thousand Sons"])
def test_a_unit_is_sought_in_its_own_faction_first(read, faction):
    army = read(f"{faction}\n\nChaos Rhino (85 points)\n\nWar Dog Karnivore (150 points)").army
    assert [unit.unit for unit in army.units] == [f"{army.faction}/chaos-rhino", "chaos-knights/war-dog-karnivore"]
    assert army.faction == faction.lower().replace(" ", "-")


def test_a_choice_is_not_counted_beside_its_weapons(read):
    text = "World Eaters\nMaulerfiend (150 pts)\n• Maulerfiend fists\n• Two magma cutters\n• 2x Magma cutter"
    assert read(text).army.units[0].wargear == {"maulerfiend-fists": 1, "magma-cutter": 2}


def test_a_drones_weapon_comes_with_the_drone(read):
    unit = read("Ethereal (50 pts)\n• Honour stave and Gun drone with twin pulse carbine").army.units[0]
    assert (unit.wargear, unit.unknown_wargear) == ({"honour-stave": 1, "gun-drone": 1}, {})


def test_gear_named_only_in_a_models_name_counts(read):
    text = "4x Custodian Guard (160 pts)\n• 4x Custodian Guard (Blade & Praesidium Shield): 4 with Sentinel blade"
    assert read(text, 10).army.units[0].wargear == {"sentinel-blade": 4, "praesidium-shield": 4}


def test_a_handwritten_list_keeps_what_it_cannot_find(read):
    army = read("Tonight's bugs\n\n- Haruspex\n- Big stompy one\n- 2x10 Termagants").army
    assert [(unit.unit, unit.size) for unit in army.units] == [
        ("tyranids/haruspex", 1),
        (None, 1),
        *[("tyranids/termagants", 10)] * 2,
    ]


def test_free_text_is_reported_and_kept_out_of_the_army(read):
    reading = read(f"Hello from Quillon Vex\n{IOS}\nGood luck, Marla Thorn")
    assert (reading.above, reading.unread) == (("Hello from Quillon Vex",), ("Good luck, Marla Thorn",))
    assert reading.army == read(IOS).army


def test_the_players_name_is_kept_out_of_nicknames(read):
    army = read(WTC.replace("10x Termagants", "10x Quillon Vex the Termagants") + "Marla Thorn").army
    assert army.units[2].unit == "tyranids/termagants"
    assert not any(word in army.model_dump_json() for word in ("Quillon", "Soup", "Marla"))


REFUSED = {
    "is empty": b" \n",
    "names no unit": b"Dear all,\nI love my Termagants dearly.\nMilk (3 points)",
    "not plain text": b"\x89PNG\r\n\x1a\n" + bytes(range(32)) * 9,
    "JSON is damaged": JSON[:300].encode(),
    "XML is damaged": ROS[:300].encode(),
    "has no forces": b'{"name": "woundroll"}',
    "zip file is damaged": zipped(ROS)[:80],
    "holds 2": zipped(ROS, ROS),
    "expands past": zipped(" " * 9_000_000),
    "document type": b'<?xml version="1.0"?><!DOCTYPE r [<!ENTITY a "b">]><roster>&a;</roster>',
    "40 levels": b"<roster>" + b"<a>" * 50,
    "nested more deeply": b'{"roster":' + b"[" * 100_000,
    "limit of 4 MB": b"x" * (MAX_BYTES + 1),
    "limited to 100,000": b"x\n" * 60_000,
    "limited to 2,000": b"x\n" * 2001,
    "limited to 3,000": (b"x, " * 100 + b"\n") * 40,
    "lost its line breaks": b"x " * 600,
    "101 units": b"Haruspex (125 points)\n" * 101,
    "900 models": IOS.replace("10x Termagant", "900x Termagant").encode(),
    "900 of one piece": IOS.replace("9x Flesh", "900x Flesh").encode(),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_is_no_list_or_too_large_is_refused_with_its_cause(read, cause):
    with pytest.raises(BadInput, match=cause):
        read(REFUSED[cause])


LINES = sorted({line for text in LAYOUTS.values() for line in text.splitlines()})
SCRAPS = ["0x", "2 with", ":", "(", " and ", "Leading: Termagants", "Led by Neurotyrant", "(0 pts)", "E:", ","]


@settings(max_examples=150)
@given(st.lists(st.lists(st.sampled_from(LINES + SCRAPS) | st.text(max_size=5), min_size=1, max_size=2), max_size=14))
def test_shuffled_lines_give_a_usable_army_or_a_refusal(catalogue, lines):
    text = "Termagants (60 points)\n" + "\n".join(map(" ".join, lines))
    try:
        army = read_army(catalogue, text.encode()).army
    except BadInput:
        return
    for unit in fielded(catalogue, army):
        assert Preparer(catalogue).prepare(read_matchup({"attacker": unit.side, "defender": unit.side})).complete
