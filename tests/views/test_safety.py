"""Inputs that could crash the app or run long."""

import json

import pytest

from tests.engine.profiles import firing, gun, models, unit
from webapp.armies import review
from webapp.armies.army import Army, ArmyUnit
from webapp.armies.list_parser import read_army, resolve, roster
from webapp.custom_units.paste_sections import stat_lines
from webapp.engine import dice
from webapp.matchup import field_types, model
from webapp.matchup.errors import BadInput
from webapp.rule_parser.grammar import Phrases

MATCHUP = "a=tyranids/exocrine&d=orks/boyz&v=1"


def test_half_a_surrogate_pair_in_dice_is_named(client):
    body = json.dumps({"attacker": firing(gun(damage="2\ud800")), "defender": unit(models(1))})
    response = client.post("/api/v1/odds", data=body)
    assert (response.status_code, response.json["error"]["field"]) == (422, "attacker.weapons.0.damage")


def test_a_long_list_is_read_only_as_far_as_its_first_mistake(monkeypatch):
    guesses = []
    monkeypatch.setattr(field_types, "did_you_mean", lambda name, _: guesses.append(name) or "")
    with pytest.raises(BadInput, match="not a situation"):
        model.read_matchup({"situation": ["x"] * 1000})
    assert guesses == ["x"]


@pytest.mark.parametrize(
    ("address", "limit"),
    [("/?a=orks/boyz&a.state={}&v=1", 40), ("/focus?focus=a%3Dorks/boyz%26a.state%3D{}&" + MATCHUP, 10)],
)
def test_a_link_may_have_only_so_many_mistakes(client, address, limit):
    within, past = (
        client.get(address.format(",".join("x" * count)), follow_redirects=True).text for count in (limit, limit + 1)
    )
    assert "too many mistakes" not in within
    assert f"too many mistakes to go on: the limit is {limit}." in past


def test_a_squad_may_swap_only_so_much_wargear(client, catalogue):
    wargear = dict.fromkeys(catalogue.datasheet("orks/boyz", 11).wargear_names, 200)
    attacker = {"unit": "orks/boyz", "size": 20, "wargear": wargear}
    error = client.post("/api/v1/odds", json={"attacker": attacker, "defender": unit(models(1))}).json["error"]
    assert error["field"] == "attacker.wargear"
    assert "the limit is 400" in error["message"]


@pytest.mark.parametrize(("head", "each"), [('{"roster": [', "[],"), ("<roster ", 'a="" ')], ids=["JSON", "XML"])
def test_a_roster_of_too_many_values_is_refused_unparsed(catalogue, head, each):
    with pytest.raises(BadInput, match="limit of 300,000"):
        read_army(catalogue, (head + each * (roster.MAX_VALUES + 1)).encode(), 11)


@pytest.mark.parametrize(
    ("selection", "limit"),
    [
        ({"name": "a, " * 40}, "limited to 3,000"),
        ({"name": "a and " * 40}, "limited to 3,000"),
        ({"profiles": [{"name": f"gun {n}", "typeName": "Ranged Weapons"} for n in range(40)]}, "limited to 3,000"),
        ({"name": "a" * 1000}, "the limit is 100,000"),
    ],
    ids=["commas", "ands", "weapons", "letters"],
)
def test_a_rosters_names_have_the_limits_of_a_text_list(catalogue, selection, limit):
    squad = {"name": "Tactical Squad", "type": "unit", "selections": [selection] * 101}
    with pytest.raises(BadInput, match=limit):
        read_army(catalogue, json.dumps({"roster": {"forces": [{"selections": [squad]}]}}).encode(), 11)


def test_names_are_guessed_from_their_wargear_only_so_often_and_the_rest_are_left_to_the_player(catalogue, monkeypatch):
    text = "Orks\n\n" + "Big Red Boyz (80 points)\n• 10x Choppa\n• 10x Slugga\n\n" * 3
    assert [each.unit for each in read_army(catalogue, text.encode()).army.units] == ["orks/boyz"] * 3
    monkeypatch.setattr(resolve, "MAX_GUESSED_ITEMS", 5)
    army = read_army(catalogue, text.encode()).army
    assert [each.unit for each in army.units] == ["orks/boyz", "orks/boyz", None]
    assert army.units[2].unknown_wargear == {"Choppa": 10, "Slugga": 10}
    assert "orks/boyz" in review.Review(catalogue, army).rows[2].fixes[0].suggested


def test_a_unit_past_its_limits_is_refused_before_the_next_is_read(catalogue, monkeypatch):
    read, squad = [], resolve.UnitParser
    monkeypatch.setattr(resolve, "UnitParser", lambda entry, *rest: read.append(entry.name) or squad(entry, *rest))
    with pytest.raises(BadInput, match="the limit is 200"):
        read_army(catalogue, "Orks\n\nBoyz (80 points)\n• 201x Choppa\n\nWarboss (75 points)".encode())
    assert read == ["Boyz"]


def test_a_review_with_too_many_choices_still_names_every_problem(catalogue, monkeypatch):
    odd = {"unknown_wargear": {"Spoon": 1, "Fork": 2}, "unknown_enhancements": ["Hat"]}
    army = Army(faction="orks", units=[ArmyUnit(name="Boyz", unit="orks/boyz", size=10, **odd)])
    monkeypatch.setattr(review, "MAX_CHOICES", len(catalogue.datasheet("orks/boyz", 11).wargear_names))
    fixes = review.Review(catalogue, army).rows[0].fixes
    assert [(fix.written, bool(fix.others), "settle the lines above" in fix.problem) for fix in fixes] == [
        ("1× Spoon", True, False),
        ("2× Fork", False, True),
        ("Hat", False, True),
    ]


def test_a_run_of_saves_in_a_paste_is_no_stat_line():
    assert stat_lines(["4+"] * 90) == stat_lines(["4+"] * 200) == []
    assert [row["save"] for row in stat_lines(["T 5 Sv 4+ " * 2, "4+ " * 3, "x"])] == ["4+"]


def test_large_sums_of_dice_are_the_same_by_numpy_as_by_hand(monkeypatch):
    def sums():
        dice.repeat.cache_clear()
        many = dice.repeat(((2, 0.25), (3, 0.25), (7, 0.5)), 30)
        return dict(many), dict(dice.add(many, dice.Dice(3, 6, 2).odds))

    quick = sums()
    monkeypatch.setattr(dice, "_FEW", float("inf"))
    for found, expected in zip(quick, sums(), strict=True):
        assert found == pytest.approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [("models? (x|y) <n>", "model y 2"), ("ab|cd", "cd"), (r"a{0,2}b\+[cd]e*", "b+d"), ("a( b(c)?)? <=d|e>", "a e")],
)
def test_a_phrase_is_not_skipped_for_lacking_what_it_may_leave_out(pattern, text):
    phrases = Phrases()
    phrases(pattern)(print)
    assert phrases.longest(text)[0][0] == text
