"""An operator's folder of rules, laid over the book."""

import re

import pytest

from webapp.catalogue.catalogue import Catalogue
from webapp.matchup.calculator import Calculator
from webapp.matchup.model import read_matchup
from webapp.paths import DATA
from webapp.settings import Settings
from webapp.sources.built_in import RuleBook
from webapp.sources.rule_folder import MAX_FILE_BYTES, rule_files
from webapp.sources.startup import CannotStart, open_contents

HOUSE_RULES = """
["Invasion Fleet"."Adrenal Surge"]
kind = "stratagem"
effects = ["melee: +1 attacks"]

["Invasion Fleet"."Rapid Regeneration"]
editions = []

["Termagants"."Queen’s Favour"]
kind = "ability"
effects = ["feel no pain 4+"]
"""


def test_a_folder_replaces_removes_and_adds_rules_and_a_mistake_loses_nothing(tmp_path, own_database, monkeypatch):
    folder = tmp_path / "rules"
    folder.mkdir()
    (folder / "tyranids.toml").write_text(HOUSE_RULES, "utf-8")
    monkeypatch.setenv("WOUNDROLL_RULES", str(folder))
    catalogue = Catalogue(open_contents(own_database, Settings().rules_folder).contents)
    weapon = {"attacks": 1, "skill": None, "strength": 3, "ap": -2, "damage": 1}
    sides = {"attacker": {"weapons": [weapon], "rules": ["Adrenal Surge"]}, "defender": {"unit": "Termagants"}}
    calculator = Calculator(catalogue)
    result = calculator.solve(calculator.prepare(read_matchup({"phase": "fight", **sides})))
    assert result.outcome.wounds_lost[2] == pytest.approx(1 / 16)
    assert not catalogue.codex("tyranids", 10).named("Invasion Fleet/Rapid Regeneration")
    assert catalogue.codex("tyranids", 11).named("Hyper-adaptations")

    (folder / "tyranids.toml").write_text(HOUSE_RULES.replace("attacks", "atacks"), "utf-8")
    with pytest.raises(CannotStart, match=r"^tyranids\.toml: Invasion Fleet/Adrenal Surge: .*character 8.*1 attacks"):
        open_contents(own_database, folder)
    assert catalogue.factions_with_rule("Queen’s Favour", 11) == ["tyranids"]


@pytest.fixture
def merge_file(catalogue, tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        book = RuleBook(catalogue.factions)
        book.merge_file(DATA / "rules" / "tyranids.toml")
        for path in rule_files(tmp_path):
            book.merge_file(path, [catalogue.datasheet("tyranids/termagants", 11)])
        return book.rules

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("Tyranids.TOML", HOUSE_RULES),
        ("tyranids.toml", HOUSE_RULES.replace("\n", "\r\n").encode("utf-8-sig")),
        ("tyranids.toml", HOUSE_RULES.encode("utf-16")),
        ("tyranids.toml", HOUSE_RULES.encode("cp1252")),
    ],
    ids=("capitals", "windows", "utf-16", "cp1252"),
)
def test_files_as_editors_save_them(merge_file, tmp_path, name, content):
    (tmp_path / "._tyranids.toml").write_bytes(b"\x00\x05\x16\x07")
    (tmp_path / "notes.txt").write_text("Ours")
    assert merge_file(name, content)[11, "tyranids", "termagants/queens-favour"].description == "Feel No Pain 4+."


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("tyranid.toml", HOUSE_RULES, "tyranid.toml is not named after a faction. Did you mean “tyranids”?"),
        ("tyranids.toml.txt", HOUSE_RULES, "Rename it to tyranids.toml."),
        ("tyranids.toml", b"\x81" + bytes(range(32)), "tyranids.toml is not UTF-8 text"),
        ("tyranids.toml", "#" * (MAX_FILE_BYTES + 1), "over the limit of 2 MB"),
        ("tyranids.toml", HOUSE_RULES.replace('"stratagem"', "stratagem"), "line 3"),
        ("tyranids.toml", '["Adrenal Surge"]\nkind = "stratagem"', "must hold tables such as"),
        ("tyranids.toml", HOUSE_RULES.replace("effects", "efects"), "“efects” is not a field. Did you mean “effects”?"),
        ("tyranids.toml", HOUSE_RULES.replace('"ability"', '"abilty"'), "Queen’s Favour: kind: Input should be"),
        (
            "tyranids.toml",
            HOUSE_RULES.replace("Termagants", "Termagaunts"),
            "not a datasheet. Did you mean “Termagants”?",
        ),
        ("tyranids.toml", HOUSE_RULES.replace("Rapid", "Rapit"), "Did you mean “Invasion Fleet/Rapid Regeneration”?"),
        ("tyranids.toml", HOUSE_RULES.replace("= []", "= []\nalso = 3"), "also: Input should be a valid list"),
    ],
    ids=range(11),
)
def test_a_wrong_file_gets_a_message_that_names_the_cause(merge_file, name, content, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        merge_file(name, content)


def test_a_missing_folder_stops_the_start(tmp_path, own_database):
    with pytest.raises(CannotStart, match=r"WOUNDROLL_RULES names .*nowhere, which is not a folder"):
        open_contents(own_database, tmp_path / "nowhere")
