"""Mid-roll advice. The figures are worked out by hand."""

from math import comb

import pytest
from pytest import approx  # noqa: PT013

EDITIONS = pytest.mark.parametrize("edition", [11, 10])
LANCE = {"attacks": 1, "skill": 3, "strength": 5, "ap": -3, "damage": 6}
"""It hits on 3+, wounds on 3+, and destroys the target unless that saves on 5+."""
TARGET = {"models": [{"toughness": 4, "save": 2, "wounds": 4}]}


@pytest.fixture
def advise(client):
    def post(rolled, weapons=(LANCE,), attacker=(), defender=TARGET, **rest):
        rolled = {"weapon": 0, **rolled} if rolled.get("stage") not in (None, "charge") else rolled
        request = {"attacker": {"weapons": weapons, **dict(attacker)}, "defender": defender, "rolled": rolled, **rest}
        response = client.post("/api/v1/advice/roll", json={"choices": {"weapon_order": "listed"}, **request})
        assert response.status_code == 200, response.json
        return response.json["advice"]

    return post


@EDITIONS
@pytest.mark.parametrize(
    ("rolled", "text", "value"),
    [
        ({"stage": "hits", "count": 0}, "Re-roll a miss: 0% becomes 30%, for 1 CP.", 8 / 27),
        ({"stage": "wounds", "count": 0}, "Re-roll a failed wound, if any: 0% becomes 44%, for 1 CP.", 4 / 9),
        ({"stage": "unsaved", "count": 1}, "Re-roll a failed save: 100% becomes 67%, for 1 CP.", 2 / 3),
    ],
)
def test_a_paid_re_roll_of_each_die(advise, edition, rolled, text, value):
    advice = advise(rolled, edition=edition)
    assert (advice["text"], advice["value"], advice["act"], advice["cost"]) == (text, approx(value), True, 1)
    assert advice["side"] == ("defender" if rolled["stage"] == "unsaved" else "attacker")


@EDITIONS
def test_a_damage_roll(advise, edition):
    def advice(shown):
        return advise(
            {"stage": "unsaved", "count": 1, "damage": [shown]}, [{**LANCE, "damage": "D6+1"}], edition=edition
        )

    assert advice(2)["text"] == "Re-roll the 2 for Damage: 0% becomes 67%, for 1 CP."
    assert advice(3)["text"] == "Keep it: a re-roll gains nothing."


@pytest.mark.parametrize(
    ("edition", "text"),
    [
        (11, "Re-roll the lowest Damage die: 0% becomes at least 83%, for 1 CP."),
        (10, "Re-roll the 3 for Damage: 0% becomes 92%, for 1 CP."),
    ],
)
def test_11th_re_rolls_one_die_of_a_sum(advise, edition, text):
    rolled = {"stage": "unsaved", "count": 1, "damage": [3]}
    assert advise(rolled, [{**LANCE, "damage": "2D6"}], edition=edition)["text"] == text


def test_the_results_of_a_re_roll_average_to_its_figure_and_end_it(advise, odds):
    weapons = [{**LANCE, "attacks": 2, "abilities": ["Lethal Hits"]}]
    advice = advise({"stage": "hits", "count": 1}, weapons)
    chances = {"Missed": 1 / 3, "Hit": 1 / 2, "Critical": 1 / 6}
    after = {each["name"]: odds({"weapons": weapons}, TARGET, rolled=each["rolled"]) for each in advice["results"]}
    assert sum(chance * after[name]["destroyed"] for name, chance in chances.items()) == approx(advice["value"])
    assert advise(advice["results"][0]["rolled"], weapons)["text"] == "Keep it: no die is re-rolled twice."
    later = {**advice["results"][1]["rolled"], "stage": "wounds", "count": 1}
    assert advise(later, weapons)["text"] == "Keep it: Command Re-roll is taken this phase."


@EDITIONS
def test_taking_the_free_re_roll_averages_to_the_odds_before_the_roll(advise, odds, edition):
    attacker = {"weapons": [{**LANCE, "attacks": 3}], "own_rule": ["re-roll one hit"]}
    values = [
        advise({"stage": "hits", "count": hits}, attacker=attacker, edition=edition)["value"] for hits in range(3)
    ]
    values.append(
        odds(attacker, TARGET, edition=edition, rolled={"weapon": 0, "stage": "hits", "count": 3})["destroyed"]
    )
    average = sum(comb(3, hits) * 2**hits / 27 * value for hits, value in enumerate(values))
    assert average == approx(odds(attacker, TARGET, edition=edition)["destroyed"])


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("re-roll one wound", "Re-roll a failed wound, if any: 0% becomes 44%, free with Your own rule."),
        (
            "one failed wound becomes 6",
            "Turn a failed wound, if any, into a 6: 0% becomes 67%, free with Your own rule.",
        ),
        ("re-roll wounds", "Re-roll every failed wound for free before you count. No die is re-rolled twice."),
        ("re-roll wound 1s", "Re-roll 1s for free first. Re-roll a failed wound, if any: 0% becomes 44%, for 1 CP."),
    ],
)
def test_what_is_free_comes_first(advise, rule, text):
    assert advise({"stage": "wounds", "count": 0}, attacker={"own_rule": [rule]})["text"] == text


def test_a_re_roll_is_held_for_a_die_that_matters_more(advise):
    weapons, rolled = [{**LANCE, "damage": 1}, LANCE], {"stage": "hits", "count": 0}
    free = advise(rolled, weapons, {"own_rule": ["re-roll one hit"]})
    assert free["text"] == "Keep it: the one re-roll does more on a later die."
    paid = advise({"stage": "hits", "count": 3}, [{**LANCE, "attacks": 4, "strength": 4, "damage": 2}])
    assert (paid["act"], paid["text"].endswith("if held for a wound roll.")) == (False, True)


@pytest.mark.parametrize(
    ("given", "text"),
    [
        ({"command_points": {"attacker": 0}}, "Keep it: there is no CP for a re-roll."),
        ({"attacker": {"state": ["battle-shocked"]}}, "Keep it: the unit cannot be given a stratagem now."),
        ({"situation": ["overwatch"]}, "Keep it: this roll cannot be re-rolled."),
        ({"situation": ["overwatch"], "edition": 10}, "Re-roll a miss: 0% becomes 7.4%, for 1 CP."),
        ({"weapons": [{**LANCE, "skill": 6, "strength": 2}], "goal": "destroy"}, "Keep it: for 1 CP, 0% becomes 1.9%."),
        ({"goal": "damage"}, "Re-roll a miss: 0 becomes 1.2, for 1 CP."),
    ],
)
def test_what_rules_a_paid_re_roll_out(advise, given, text):
    assert advise({"stage": "hits", "count": 0}, **given)["text"] == text


def test_nothing_is_said_where_no_die_failed(advise):
    assert advise({"stage": "hits", "count": 1}) is None
    assert advise({"stage": "unsaved", "count": 0}) is None


def test_the_next_weapon_depends_on_what_the_last_one_did(advise):
    sure = {"attacks": 1, "skill": None, "strength": 8, "ap": -5}
    weapons = [{**sure, "damage": 2}, {**sure, "damage": 3}, {**sure, "damage": 1}]
    pair = {"models": [{"count": 2, "toughness": 4, "save": 7, "wounds": 3}]}
    advice = advise({"done": [0], "lost": 2}, weapons, defender=pair, goal="destroy")
    assert advice["text"] == "Roll Weapon 3 next: 0% becomes 69%."
    assert advise({"done": [0]}, weapons, defender=pair, goal="damage")["text"] == "Roll Weapon 2 next."


@pytest.mark.parametrize("free", [False, True])
def test_a_charge_roll(advise, odds, free):
    given = {"phase": "fight", "exchange": {"charge": 7}, "attacker": {"own_rule": ["re-roll charges"] * free}}
    advice = advise({"stage": "charge", "count": 6}, **given)
    assert advice["text"] == f"Re-roll the charge: 0% becomes 17%, {'free' if free else 'for 1 CP'}."
    assert advice["value"] == approx(21 / 36 * 8 / 27)
    assert advise(advice["results"][0]["rolled"], **given)["text"] == "Keep it: no roll is re-rolled twice."
    assert advise({"stage": "charge", "count": 7}, **given)["text"] == "Keep it: the charge is made."


def test_a_re_roll_is_weighed_for_the_profile_that_was_rolled_though_it_would_favour_another(client):
    request = {"edition": 10, "attacker": {"unit": "Lion El’Jonson"}, "defender": {"unit": "Doomsday Ark"}}
    rolled = {"weapon": "Arma Luminis – Bolt", "stage": "hits", "count": 2}
    advice = client.post("/api/v1/advice/roll", json={**request, "rolled": rolled}).json["advice"]
    assert advice["text"].startswith("Keep it: for 1 CP")


@pytest.mark.parametrize(
    ("weapon", "rolled", "text"),
    [
        ({"attacks": "D3"}, {"stage": "hits", "count": 0}, "Re-roll a miss:"),
        ({"attacks": "D3"}, {"stage": "hits", "count": 1}, "Re-roll a miss, if any:"),
        ({"attacks": 2}, {"stage": "wounds", "count": 0, "out_of": 1}, "Re-roll a failed wound:"),
        ({"abilities": ["Torrent"]}, {"stage": "wounds", "count": 0}, "Re-roll a failed wound:"),
    ],
)
def test_it_does_not_claim_a_failed_die_that_it_cannot_know_of(advise, weapon, rolled, text):
    assert advise(rolled, [{**LANCE, **weapon}])["text"].startswith(text)
