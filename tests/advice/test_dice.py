from itertools import permutations
from urllib.parse import parse_qsl

import pytest

from tests.reference import Matchup, Model, Rule, Weapon, activate, every_outcome
from webapp.matchup.link import read_pairs
from webapp.matchup.model import read_matchup

MARINE = {"toughness": 4, "save": 3, "wounds": 2}
CAPTAIN = {"toughness": 4, "save": 3, "wounds": 2, "invuln": 4, "character": True}
GUN = {"attacks": 3, "skill": 3, "strength": 4, "ap": -1, "damage": 1}
GOALS = {
    "destroy": lambda left, models: not any(left),
    "slay-1": lambda left, models: 0 in left,
    "character": lambda left, models: not left[-1],
    "damage": lambda left, models: sum(model["wounds"] for model in models) - sum(left),
}


def rolled(goal, weapons, models, edition=11, **rest):
    """The goal's value over every sequence of the reference's dice."""
    armed = tuple(Weapon(**{**weapon, "abilities": tuple(weapon.get("abilities", ()))}) for weapon in weapons)
    game = Matchup(edition, armed, tuple(Model(**model) for model in models), **rest)
    return sum(chance * GOALS[goal](left, models) for left, chance in every_outcome(activate, game)[0].items())


def plain(weapons, models, **rest):
    return {"attacker": {"weapons": weapons}, "defender": {"models": models, "keywords": ["Infantry"]}, **rest}


@pytest.fixture
def tips(client):
    """By topic. Each tip's link and request are checked to give the odds that it promises."""

    def post(request, goal):
        response = client.post("/api/v1/advice/dice", json={**request, "goal": goal})
        assert response.status_code == 200, response.json
        for tip in response.json["tips"]:
            linked, notices = read_pairs(parse_qsl(tip["url"].partition("?")[2]))
            assert (read_matchup(linked), notices) == (read_matchup(tip["request"]), [])
            assert client.post("/api/v1/odds", json=tip["request"]).json["destroyed"] == pytest.approx(tip["destroyed"])
        return {(tip["side"], tip["topic"]): tip for tip in response.json["tips"]}

    return post


@pytest.mark.parametrize("edition", [11, 10])
@pytest.mark.parametrize("goal", ["destroy", "slay-1", "damage"])
def test_weapon_order_is_the_best_of_every_order(tips, goal, edition):
    weapons = [GUN, {**GUN, "attacks": 1, "damage": 3}, {**GUN, "attacks": 1, "ap": -3, "damage": 2}]
    models = [{**MARINE, "wounds": 1}, {**MARINE, "wounds": 3, "save": 5}]
    tip = tips(plain(weapons, models, edition=edition, choices={"weapon_order": "listed"}), goal)
    values = [rolled(goal, order, models, edition) for order in permutations(weapons)]
    if max(values) - min(values) < 1e-9:
        assert goal == "slay-1"
    else:
        assert tip["attacker", "weapon-order"]["value"] == pytest.approx(max(values))
        assert tip["attacker", "weapon-order"]["exhaustive"]


def test_the_goals_order_can_differ_from_the_one_for_most_wounds(tips):
    weapons = [{**GUN, "attacks": 2}, {**GUN, "attacks": 1, "ap": -2, "damage": 3}]
    models = [{**MARINE, "save": 5}, CAPTAIN]
    assert tips(plain(weapons, models), "damage")["attacker", "weapon-order"]["taken"]
    tip = tips(plain(weapons, models), "destroy")["attacker", "weapon-order"]
    best = max(rolled("destroy", order, models) for order in permutations(weapons))
    assert (tip["taken"], tip["value"]) == (False, pytest.approx(best))
    assert "a.order=" in tip["url"]


def test_too_many_weapons_to_try_every_order(tips):
    weapons = [{**GUN, "attacks": 1, "damage": damage} for damage in range(1, 6)]
    tip = tips(plain(weapons, [{**MARINE, "wounds": 3, "count": 3}]), "destroy")["attacker", "weapon-order"]
    assert not tip["exhaustive"]


@pytest.mark.parametrize("edition", [11, 10])
@pytest.mark.parametrize("goal", ["destroy", "slay-1", "damage"])
def test_allocation_is_the_best_of_every_legal_order(tips, goal, edition):
    weapons = [{**GUN, "attacks": 4, "damage": 2}]
    others = [{**MARINE, "save": 6}, {**MARINE, "wounds": 3}, {**MARINE, "wounds": 1, "invuln": 3}]
    tip = tips(plain(weapons, [*others, CAPTAIN], edition=edition), goal)["defender", "allocation"]
    values = [rolled(goal, weapons, [*order, CAPTAIN], edition) for order in permutations(others)]
    assert tip["value"] == pytest.approx(min(values))


def test_an_allocation_order_keeps_the_damaged_model_first_and_the_character_last(odds):
    models = [MARINE, {**MARINE, "save": 2}, {**MARINE, "save": 5, "wounds_lost": 1}, CAPTAIN]
    answer = odds({"weapons": [GUN]}, {"models": models, "allocation": ["Character 4", "Model 2", "Model 1"]})
    assert answer["notes"][-1].endswith("Model 3, Model 2, Model 1, Character 4.")
    listed = odds({"weapons": [GUN]}, {"models": [models[2], models[1], models[0], CAPTAIN]})
    assert answer["wounds_lost"]["pmf"] == pytest.approx(listed["wounds_lost"]["pmf"])


def test_the_defender_is_never_advised_to_move_the_character_that_precision_aims_at(tips):
    models = [MARINE, CAPTAIN, {**CAPTAIN, "save": 2, "wounds": 5}]
    assert tips(plain([{**GUN, "attacks": 6}], models), "damage")["defender", "allocation"]["text"].endswith("2")
    assert ("defender", "allocation") not in tips(plain([{**GUN, "abilities": ["Precision"]}], models), "damage")


@pytest.mark.parametrize(("side", "field"), [("attacker", "order"), ("defender", "allocation")])
def test_an_order_that_names_something_else_is_refused(client, side, field):
    request = plain([GUN], [MARINE])
    request[side][field] = ["Banana"]
    error = client.post("/api/v1/odds", json=request).json["error"]
    assert error["field"] == f"{side}.{field}.0"
    assert "Banana" in error["message"]


@pytest.mark.parametrize(("ability", "words"), [("Sustained Hits 3", "Fish"), ("Lethal Hits", "Don’t fish")])
def test_fishing_for_criticals(tips, ability, words):
    weapons, models = [{**GUN, "attacks": 2, "strength": 5, "abilities": [ability]}], [{**MARINE, "wounds": 9}]
    request = plain(weapons, models)
    request["attacker"]["own_rule"] = ["re-roll hits, hits are critical on 5+"]
    tip = tips(request, "damage")["attacker", "fishing"]
    ways = [(Rule("re-roll hit", way), Rule("critical hit", 5)) for way in ("failures", "non-critical")]
    assert tip["value"] == pytest.approx(max(rolled("damage", weapons, models, rules=rules) for rules in ways))
    assert tip["text"].startswith(words)


@pytest.mark.parametrize(("save", "words"), [(2, "Decline Lethal Hits"), (7, "Take Lethal Hits")])
def test_declining_lethal_hits(tips, save, words):
    weapons = [{**GUN, "abilities": ["Lethal Hits", "Devastating Wounds", "Anti-Infantry 4+"]}]
    models = [{**MARINE, "save": save}]
    tip = tips(plain(weapons, models, choices={"lethal_hits": "always"}), "destroy")["attacker", "lethal-hits"]
    rest = {"keywords": frozenset({"infantry"})}
    values = [rolled("destroy", weapons, models, take_lethal_hits=take, **rest) for take in (True, False)]
    assert (tip["text"], tip["value"]) == (words, pytest.approx(max(values)))
    assert ("attacker", "lethal-hits") not in tips(plain(weapons, models, edition=10), "destroy")


@pytest.mark.parametrize(("goal", "words"), [("character", "Use Precision on Character 2"), ("slay-1", "Don’t use")])
def test_precision_depends_on_the_goal(tips, goal, words):
    models = [{**MARINE, "wounds": 1}, CAPTAIN]
    tip = tips(plain([{**GUN, "abilities": ["Precision"]}], models), goal)["attacker", "precision"]
    values = [rolled(goal, [{**GUN, "abilities": abilities}], models) for abilities in (["Precision"], [])]
    assert tip["value"] == pytest.approx(max(values))
    assert tip["text"].startswith(words)


@pytest.mark.parametrize(
    ("change", "roll"),
    [
        ({"skill": 5, "strength": 9}, "hit"),
        ({"skill": 2, "strength": 3}, "wound"),
        ({"skill": 2, "strength": 9, "ap": -4, "attacks": 1, "damage": "D6"}, "damage"),
        ({"skill": 2, "strength": 9, "attacks": "D6", "abilities": ["Torrent", "Twin-linked"]}, "attacks"),
    ],
)
def test_where_command_reroll_does_most(tips, change, roll):
    weapons, models = [{**GUN, **change}], [{**MARINE, "wounds": 6}]
    goal = "destroy" if roll in ("damage", "attacks") else "damage"
    found = tips(plain(weapons, models), goal)
    values = {
        each: rolled(goal, weapons, models, rules=(Rule(f"re-roll one {each}"),))
        for each in ("hit", "wound", "damage", "attacks")
    }
    assert max(values, key=values.get) == roll
    assert roll in found["attacker", "command-re-roll"]["text"].lower()
    assert found["attacker", "command-re-roll"]["value"] == pytest.approx(values[roll])
    if roll != "damage":
        saved = rolled(goal, weapons, models, rules=(Rule("re-roll one save"),))
        assert found["defender", "command-re-roll"]["value"] == pytest.approx(saved)


@pytest.mark.parametrize(("edition", "rule", "offered"), [(11, "Explosives", False), (10, "Grenade", True)])
def test_command_reroll_is_offered_only_where_it_is_legal(tips, edition, rule, offered):
    attacker = {"unit": "Hellblaster Squad", "rules": [rule]}
    request = {"edition": edition, "attacker": attacker, "defender": {"unit": "Termagants"}}
    assert (("attacker", "command-re-roll") in tips(request, "damage")) == offered


def test_profiles_are_the_best_of_every_combination(tips, odds):
    defender = {"unit": "Leman Russ Battle Tank"}
    attacker = {"unit": "Leman Russ Executioner", "profiles": {"Executioner plasma cannon": "Standard"}}
    tip = tips({"attacker": attacker, "defender": defender}, "damage")["attacker", "profiles"]
    hot = odds({**attacker, "profiles": {"Executioner plasma cannon": "Supercharge"}}, defender)
    assert (tip["taken"], tip["value"]) == (False, pytest.approx(hot["wounds_lost"]["mean"]))
    assert tip["text"].endswith("Supercharge (Hazardous)")
