import json

import pytest
from click.testing import CliRunner

from webapp.catalogue.contents import Contents
from webapp.catalogue.wording import digest
from webapp.cli.compare import compare
from webapp.rules.book import Rule, RuleEntry
from webapp.rules.codex import Faction
from webapp.rules.units.datasheet import load_datasheet
from webapp.sources import built_in
from webapp.sources.comparing import compare as findings_of
from webapp.sources.datacards import read_folder

WORDING = "It hums at enemies within 6″."


def card(**changes):
    profile = {"name": "Mud gun", "range": '18"', "attacks": "2", "skill": "3+", "strength": "5", "ap": "-1"}
    return {
        "name": "Bog Toad",
        "keywords": ["Beast"],
        "factions": ["Tyranids"],
        "stats": [{"name": "Bog Toad", "m": '6"', "t": "5", "sv": "4+", "w": "9", "ld": "7+", "oc": "1"}],
        "rangedWeapons": [{"profiles": [{**profile, "damage": "1", "keywords": ["Assault"]}]}],
        "meleeWeapons": [],
        "composition": ["**1 Bog Toad**"],
        "loadout": "**This model is equipped with:** mud gun.",
        **changes,
        "abilities": {"other": [{"name": {"en": "Hum"}, "description": WORDING}], **changes.get("abilities", {})},
    }


def faction_file(*cards):
    empty = {"rules": {"army": [], "detachment": []}, "stratagems": [], "enhancements": []}
    return json.dumps({**empty, "datasheets": cards}, indent=1, ensure_ascii=False)


def contents(**entry):
    profile = {"range": 18, "attacks": 2, "skill": 3, "strength": 5, "ap": -1, "damage": 1, "abilities": ["Assault"]}
    line = {"toughness": 5, "save": 4, "wounds": 9, "move": "6″", "control": 1}
    sheet = load_datasheet(
        {
            "id": "tyranids/bog-toad",
            "name": "Bog Toad",
            "faction": "tyranids",
            "keywords": ["Beast"],
            "faction_keywords": ["Tyranids"],
            "models": [{"name": "Bog Toad", **line, "wargear": ["Mud gun"]}],
            "compositions": [[[1, 1]]],
            "weapons": [{"name": "Mud gun", "profiles": [profile]}],
        }
    )
    rule = Rule(
        "tyranids", "Bog Toad", "Hum", RuleEntry(kind="ability", no_effect="Noise", digest=digest(WORDING), **entry)
    )
    factions = {"tyranids": Faction("tyranids", "Tyranids")}
    return Contents(factions, {(11, sheet.id): sheet}, {}, {(11, "tyranids", rule.id): rule}, "")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command on one faction file, against a catalogue of one datasheet."""

    def invoke(text, *options, **entry):
        monkeypatch.setattr(built_in, "built_in_contents", lambda: contents(**entry))
        (tmp_path / "tyranids.json").write_bytes(text if isinstance(text, bytes) else text.encode())
        return CliRunner().invoke(compare, [str(tmp_path), *options])

    return invoke


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_matching_file_has_no_findings_however_it_was_saved(run, encoding, newline):
    result = run(faction_file(card()).replace("\n", newline).encode(encoding))
    assert result.exit_code == 0
    assert "Findings: none." in result.output


@pytest.mark.parametrize(
    ("changes", "line"),
    [
        ({"stats": [{**card()["stats"][0], "t": "6"}]}, "toughness: 5 here, 6 there"),
        ({"keywords": ["Beast", "Fly"]}, "[keywords] only there: Fly"),
        ({"rangedWeapons": []}, "[weapons] only here: Mud gun"),
        ({"abilities": {"invul": {"value": "5+"}}}, "[invulns]"),
        ({"abilities": {"core": [{"name": "Stealth"}]}}, "[core] only there: Stealth"),
        ({"abilities": {"damaged": {"range": "1-3 WOUNDS REMAINING"}}}, "[damaged] wounds: none here, 3 there"),
        ({"loadout": "**This model is equipped with:** 2 mud guns."}, "[loadouts]"),
        ({"composition": ["**1-3 Bog Toads**"]}, "[compositions] models: 1 to 1 here, 1 to 3 there"),
        ({"abilities": {"core": [{"name": "Leader"}]}, "leader": "Joins: ■ **NEWTS**"}, "[leaders]"),
        ({"name": "Bog Newt"}, "Bog Newt [new]"),
        ({"name": "Bog Newt"}, "Bog Toad [absent]"),
        ({"abilities": {"other": [{"name": "Croak", "description": "Loud."}]}}, "Bog Toad / Croak [new]"),
    ],
)
def test_each_kind_of_difference_is_listed(run, changes, line):
    assert line in run(faction_file(card(**changes))).output


def test_rewording_is_told_apart_from_an_entry_with_another_source(run):
    text = faction_file(card()).replace("within 6", "within 9")
    assert "Hum [reworded]" in run(text).output
    output = run(text, source="a later book").output
    assert "[other-wording] the entry was written from a later book" in output
    assert "reworded" not in output


def test_markup_is_no_rewording(run):
    assert "Findings: none." in run(faction_file(card()).replace("hums", "**HUMS**")).output


def test_topics_narrow_the_list(run):
    output = run(faction_file(card(keywords=[], rangedWeapons=[])), "--topic", "keywords").output
    assert "[keywords]" in output
    assert "[weapons]" not in output


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "tyranids.json is not valid JSON"),
        (faction_file(card())[:-9], "tyranids.json is not valid JSON"),
        ("[]", "tyranids.json is not a Game Datacards faction file"),
        (faction_file(card(name="Brôg")).replace("″", "").encode("cp1252"), "tyranids.json is not UTF-8"),
        (faction_file({"name": "Bog Toad"}), "is missing from datasheet 1 (Bog Toad)"),
        (faction_file(card(stats=7)), "a value in datasheet 1 (Bog Toad)"),
    ],
    ids=["empty", "cut short", "other JSON", "Windows-1252", "missing field", "wrong type"],
)
def test_a_broken_file_is_named(run, text, message):
    result = run(text)
    assert result.exit_code == 1
    assert message in result.output


def test_a_wrong_folder_is_told_where_the_files_are(tmp_path):
    (tmp_path / "gdc").mkdir()
    (tmp_path / "gdc" / "tyranids.json").write_text(faction_file(), encoding="utf-8")
    result = CliRunner().invoke(compare, [str(tmp_path), "--faction", "tyranids"])
    assert result.exit_code == 1
    assert f"Did you mean {tmp_path / 'gdc'}?" in result.output
    assert "does not exist" in CliRunner().invoke(compare, [str(tmp_path / "absent")]).output


def test_the_catalogue_agrees_with_the_july_folder_where_no_update_has_come_since(shared):
    cards = read_folder(shared / "datacards-11e", ["chaos-knights", "genestealer-cults"])
    assert sum(len(each.datasheets) for each in cards) > 40
    findings = findings_of(built_in.built_in_contents(), cards)
    assert [finding for finding in findings if finding.topic not in ("new", "other-wording")] == []
