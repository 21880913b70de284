"""The unit search knows players' names for things."""

import pytest

from webapp.catalogue.nicknames import legends_names, loose_key, nicknamed, nicknames
from webapp.catalogue.search import Listing, UnitIndex


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("guardsmen", ["Cadian Shock Troops", "Death Korps of Krieg", "Catachan Jungle Fighters"]),
        ("guardsm", ["Cadian Shock Troops"]),
        ("T-fex", ["Tyrannofex"]),
        ("termies", ["Terminator Squad", "Terminator Assault Squad"]),
        ("dg termies", ["Blightlord Terminators", "Deathshroud Terminators"]),
        ("MEQ", ["Intercessor Squad"]),
        ("TEQ", ["Terminator Squad"]),
        ("GEQ", ["Cadian Shock Troops"]),
        ("boys", ["Boyz"]),
        ("carnifex", ["Carnifexes"]),
        ("wht", ["Winged Hive Tyrant"]),
        ("ballistus dread", ["Ballistus Dreadnought"]),
    ],
)
def test_players_words_find_the_unit(client, text, first):
    names = [unit["name"] for unit in client.get("/api/v1/units", query_string={"q": text}).json["units"]]
    assert names[: len(first)] == first


def test_a_faction_s_nickname_finds_its_units(catalogue):
    assert {each.faction for each in catalogue.units(11).search("gsc")} == {"genestealer-cults"}


def test_every_nickname_finds_a_real_unit_faction_or_rule(catalogue):
    index = catalogue.units(11)
    for unit, names in nicknames().units.items():
        for name in names:
            key = loose_key(name)
            shared = len({*nicknamed()[key], *(each.id for each in index.named(name, None))})
            assert unit in [each.id for each in index.search(name)[:shared]], name
    assert nicknames().factions.keys() <= catalogue.factions.keys()
    rules = {name for rule in catalogue.every_rule(11) for name in (rule.name, *rule.entry.options)}
    assert nicknames().rules.keys() <= rules


def test_an_exact_name_still_comes_first_and_a_nickname_is_none(catalogue):
    index = catalogue.units(11)
    nicknamed_too = (each for each in index.listings if loose_key(each.name) in nicknamed() and not each.mode)
    assert [each.name for each in nicknamed_too if index.search(each.name)[0].name != each.name] == []
    assert index.named("tfex", None) == []


def test_a_legends_name_says_how_to_get_legends(catalogue, client):
    hint = catalogue.legends_hint("leviathan dread", 11)
    assert "Leviathan Dreadnought" in hint
    assert "woundroll update" in hint
    assert "--edition 10" in catalogue.legends_hint("kaldor draigo", 10)
    assert hint in client.get("/pick?find=leviathan").text
    assert client.get("/api/v1/units?q=leviathan").json["notes"] == [hint]
    assert hint in client.get("/api/v1/units/adeptus-astartes/leviathan-dreadnought").json["error"]["message"]
    assert [text for text in ("", "dreadnought", "land raider", "zzzz") if catalogue.legends_hint(text, 11)] == []


def test_a_legends_unit_is_missing_only_until_it_is_imported(catalogue):
    assert [name for name in legends_names() if catalogue.units(11).missing_legend(name) != name] == []
    imported = Listing("adeptus-astartes/leviathan-dreadnought", "Leviathan Dreadnought", "adeptus-astartes", "Legends")
    assert UnitIndex([imported], catalogue.factions).missing_legend("leviathan") == ""
