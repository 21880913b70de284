import json
from dataclasses import replace

import pytest

from tests.sources.samples import ODD_WORDING, built_in, datacards_files, merged, tables, wahapedia_files
from webapp.catalogue.wording import digest
from webapp.rules.book import Rule, RuleEntry
from webapp.rules.units.datasheet import Damaged, Price, WargearOption
from webapp.rules.units.loadout import default_models, wargear_counts
from webapp.sources.importing import files, game_datacards, wahapedia
from webapp.sources.importing.merge import merge
from webapp.sources.importing.tables import FILES
from webapp.sources.importing.working_catalogue import WorkingCatalogue

HARUSPEX = 11, "tyranids/haruspex"
BIOMASS = 11, "tyranids", "assimilation-swarm/secure-biomass"


def with_entry(key, **fields):
    contents = built_in()
    rule = contents.rules[key]
    contents.rules[key] = replace(rule, entry=rule.entry.model_copy(update=fields))
    return WorkingCatalogue(contents)


def test_a_new_datasheet_is_built_from_its_prose():
    working, report = merged(wahapedia_files())
    sheet = working.contents.datasheets[11, "tyranids/bog-lurkers"]
    assert (sheet.mode, sheet.source, sheet.date, sheet.sizes) == ("Legends", "Sample", "2027-01-05", [*range(5, 11)])
    assert wargear_counts(default_models(sheet, 5)) == {"fangs-and-tail": 5, "spitter": 2}
    assert [(model.wounds, model.invuln, model.invuln_ranged) for model in sheet.models] == [
        (2, None, 5),
        (1, None, None),
    ]
    assert [profile.name for profile in sheet.weapons[0].profiles] == ["Thin", "Thick"]
    assert sheet.options == (WargearOption((("Hook",),), ("Fangs and tail",), "Bog Lurkers", 5, 1),)
    assert sheet.points == (Price(5, 50, 1, 2), Price(5, 60, 3))
    assert sheet.cost_with(5, {"hook": 2}) == 60
    assert (sheet.core, sheet.abilities, sheet.gaps) == (("Feel No Pain 6+",), ("Dirge",), ())
    assert sorted(report.done["datasheets", "added"]) == ["Bog Caller", "Bog Lurkers"]
    assert ("rows", "1 in Datasheets_models.csv", "they point at no datasheet") in report.skipped


def test_wargear_without_a_profile_is_a_gap_on_the_datasheet():
    sheet = merged(wahapedia_files())[0].contents.datasheets[11, "tyranids/bog-caller"]
    assert (sheet.role, sheet.leads) == ("support", ("tyranids/bog-lurkers",))
    assert ["lantern" in gap for gap in sheet.gaps] == [True]


def test_a_datasheet_with_a_wrong_value_is_skipped_and_the_built_in_one_stays():
    rows = [row.replace("|12|3+", "|12-Jan|3+") for row in tables()["Datasheets_models"]]
    working, report = merged(wahapedia_files(Datasheets_models=rows))
    assert working.contents.datasheets[HARUSPEX] is working.built_in[HARUSPEX]
    assert any(skip.name == "Haruspex" and "toughness" in skip.reason for skip in report.skipped)


def test_a_newer_codex_replaces_stat_lines_and_rules_under_the_same_ids():
    working, report = merged(wahapedia_files())
    sheet, rules = working.contents.datasheets[HARUSPEX], working.contents.rules
    assert (sheet.models[0].toughness, sheet.damaged, [*sheet.weapon_by_id]) == (12, Damaged(5), ["ravenous-maw"])
    assert (rules[BIOMASS].status, rules[BIOMASS].entry.effects, rules[BIOMASS].entry.cp) == ("not_modelled", [], 2)
    assert {"Haruspex: Grisly Spectacle", "Assimilation Swarm: Tyrannoformed"} <= {*report.done["rules", "retired"]}
    assert rules[11, "tyranids", "haruspex/grisly-spectacle"].entry.retired
    assert sheet.abilities == ()
    assert (11, "tyranids", "bog-swarm") in working.contents.detachments
    assert rules[11, "core", "core/smokescreen"].status == "modelled"
    assert working.wordings[11, "core", "core/smokescreen"] == "New smoke."


def test_an_older_import_only_adds_datasheets():
    working, report = merged(wahapedia_files(date="2026-07-01"))
    assert working.contents.datasheets[HARUSPEX] is working.built_in[HARUSPEX]
    assert [key for key, rule in working.contents.rules.items() if rule is not working.book.get(key)] == [
        (11, "tyranids", "bog-lurkers/dirge")
    ]
    assert BIOMASS not in working.wordings
    assert report.notes == ["The built-in rules stay, because the built-in data is newer: Tyranids."]


def test_an_entry_written_from_a_later_source_dates_its_faction():
    working, _ = merged(wahapedia_files(), with_entry(BIOMASS, source="Somewhere, March 2027"))
    assert working.contents.datasheets[HARUSPEX] is working.built_in[HARUSPEX]


def test_a_late_date_does_not_excuse_the_previous_codex():
    working, report = merged(wahapedia_files(), with_entry((10, *BIOMASS[1:]), digest=digest("Whistle at the foe.")))
    assert working.contents.datasheets[HARUSPEX] is working.built_in[HARUSPEX]
    assert working.contents.rules[BIOMASS] is working.book[BIOMASS]
    assert "previous codex" in report.notes[0]


def test_matching_wording_keeps_the_books_effects_and_takes_the_new_cost():
    working, _ = merged(wahapedia_files(), with_entry(BIOMASS, digest=digest("whistle at the <b>foe</b>")))
    entry = working.contents.rules[BIOMASS].entry
    assert (entry.effects, entry.cp, entry.automatic) == (working.book[BIOMASS].entry.effects, 2, False)
    assert working.wordings[BIOMASS] == "Whistle at the foe."


def test_known_wording_under_a_new_name_takes_the_books_entry():
    contents = built_in()
    entry = RuleEntry(kind="detachment", effects=["+1 to hit"], digest=digest(f"{ODD_WORDING} Twice."))
    contents.rules[11, "orks", "choir/song"] = Rule("orks", "Choir", "Song", entry)
    working, _ = merged(wahapedia_files(), WorkingCatalogue(contents))
    assert working.contents.rules[11, "tyranids", "bog-swarm/damp"].entry.effects == ["+1 to hit"]


def test_a_shared_ability_stays_with_the_other_datasheets():
    working, _ = merged(wahapedia_files(), with_entry((11, "tyranids", "haruspex/grisly-spectacle"), also=["Exocrine"]))
    assert not working.rules_of(11, "tyranids", ["haruspex"])
    assert "Grisly Spectacle" in [rule.name for rule in working.rules_of(11, "tyranids", ["exocrine"]).values()]


def test_a_10th_edition_import_leaves_11th_alone():
    working, _ = merged(wahapedia_files(10, "2026-06-20"))
    sheet = working.contents.datasheets[10, "tyranids/haruspex"]
    assert (sheet.edition, sheet.models[0].toughness) == (10, 12)
    assert {key[0] for key in working.origins} == {10}
    assert all(working.contents.rules[key] is rule for key, rule in working.book.items() if key[0] == 11)


def test_game_datacards_gives_points_and_marked_up_wording():
    working, _ = merged(datacards_files())
    sheet = working.contents.datasheets[11, "tyranids/bog-caller"]
    assert (sheet.points, sheet.models[0].wargear) == ((Price(1, 70, 1, 2), Price(1, 80, 3)), ("Rod",))
    wording = working.wordings[11, "tyranids", "bog-caller/dirge"]
    assert wording == 'Hum a <b>tune</b>.<br><span class="kwb">Loudly</span>'


@pytest.mark.parametrize("date", ["", "2027-06-01"])
def test_the_july_files_never_undo_the_newer_codexes(shared, date):
    export = game_datacards.read_export(
        files.from_path(shared / "datacards-11e", ["orks.json", "space_marines.json"]), None, date
    )
    working = WorkingCatalogue(built_in())
    merge(working, export, "sample", "Sample")
    assert all(working.contents.datasheets[key] is sheet for key, sheet in working.built_in.items())
    assert all(working.contents.rules[key] is rule for key, rule in working.book.items())
    assert working.contents.datasheets[11, "orks/lootas"].mode == "Retired"


@pytest.fixture(scope="module")
def autumn(shared):
    """Rows in the layout of the mirror, which has no Detachments.csv, dated after the built-in data."""
    found = files.from_path(shared / "import-faults/wahapedia-11", FILES)
    del found["Detachments.csv"]
    working = WorkingCatalogue(built_in())
    merge(working, wahapedia.read_export(found, None, "2027-01-01"), "sample", "Sample")
    return {key: sheet for (_, key), sheet in working.contents.datasheets.items() if sheet.source == "Sample"}


def test_a_hunter_profile_is_for_monsters_and_vehicles_even_on_an_unknown_unit():
    rows = [row.replace("Spitter - thick", "Spitter - Hunter") for row in tables()["Datasheets_wargear"]]
    sheet = merged(wahapedia_files(Datasheets_wargear=rows))[0].contents.datasheets[11, "tyranids/bog-lurkers"]
    assert "Hunter: Monster/Vehicle" in map(str, sheet.weapons[0].profiles[1].abilities)


def test_a_range_of_sizes_and_two_prices_for_one_size_are_read(autumn):
    assert [(price.models, price.cost) for price in autumn["adeptus-astartes/wolf-guard-headtakers"].points] == [
        (3, 95),
        (6, 125),
        (6, 180),
        (12, 240),
    ]
    rows = ["datasheet_id|description|cost", "2|5 models|70", "2|6-10 models|140"]
    sheet = merged(wahapedia_files(Datasheets_models_cost=rows))[0].contents.datasheets[11, "tyranids/bog-lurkers"]
    assert [sheet.cost(size) for size in (5, 6, 10)] == [70, 140, 140]


def test_a_skill_of_7_is_none(autumn):
    profiles = [each for weapon in autumn["adeptus-astartes/iron-priest"].weapons for each in weapon.profiles]
    assert {each.skill for each in profiles if "Torrent" in map(str, each.abilities)} == {None}


def test_a_profile_does_not_take_the_name_of_its_neighbour(shared):
    working = WorkingCatalogue(built_in())
    export = wahapedia.read_export(files.from_path(shared / "wahapedia-10e", FILES), None, "2026-06-14")
    merge(working, export, "sample", "Sample")
    weapons = [w for sheet in working.contents.datasheets.values() if sheet.source == "Sample" for w in sheet.weapons]
    assert len(weapons) > 5000
    assert [w.name for w in weapons if len({(each.name, each.melee) for each in w.profiles}) < len(w.profiles)] == []


def test_a_loadout_at_the_end_of_the_composition_is_read():
    sheet = json.loads(datacards_files()["tyranids.json"])["datasheets"][0]
    sheet |= {
        "composition": ["<ul><li>1 Bog Caller model</li></ul>\rThis model is equipped with: 1 Rod."],
        "loadout": "",
    }
    working, _ = merged(datacards_files(datasheets=[sheet]))
    [model] = working.contents.datasheets[11, "tyranids/bog-caller"].models
    assert (model.name, model.wargear) == ("Bog Caller", ("Rod",))


def test_a_unit_that_a_newer_whole_faction_lacks_is_retired_and_names_its_successor():
    contents = built_in()
    haruspex = contents.datasheets[HARUSPEX]
    lurker = replace(haruspex, id="tyranids/bog-caller-alpha", name="Bog Caller Alpha")
    contents.datasheets = {HARUSPEX: haruspex, (11, lurker.id): lurker}
    working, report = merged(
        wahapedia_files(Source=["id|name", "1|Tyranids", "2|Tyranids"]), WorkingCatalogue(contents)
    )
    gone = working.contents.datasheets[11, lurker.id]
    assert (gone.mode, gone.successors) == ("Retired", ("tyranids/bog-caller",))
    assert report.done["datasheets", "retired"] == ["Bog Caller Alpha"]


def test_part_of_a_faction_retires_nothing():
    _, report = merged(wahapedia_files())
    assert report.done["datasheets", "retired"] == report.done["detachments", "retired"] == []
