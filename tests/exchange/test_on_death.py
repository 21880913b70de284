"""Rolls to fight on death that are made with the attack dice give the odds of making every roll beforehand."""

from math import inf

import pytest

from webapp.exchange import attacks, on_death

ON_DEATH = "fights on death on 5+"
SQUAD = {
    "unit": "adeptus-astartes/assault-intercessor-squad",
    "size": 5,
    "models_left": 3,
    "leader": {"unit": "adeptus-astartes/chaplain-grimaldus"},
}
ENEMY = {"unit": "tyranids/genestealers", "size": 10}


def figures(found):
    sides = (found["attacker"], found["defender"])
    pmfs = (chance for side in sides for chance in side["wounds_lost"]["pmf"])
    return [*pmfs, *(side["battle_shock"]["fails"] for side in sides), found["both_destroyed"]]


@pytest.mark.parametrize("edition", [11, 10])
@pytest.mark.parametrize(
    ("own", "enemy"),
    [
        ([], []),
        (["+D3 attacks", "re-roll one hit", "devastating wounds"], []),
        (["if below-half: +1 to hit", "if 6+ models: +1 to wound"], []),
        (["if half-or-below: +1 to hit"], ["incoming, against below-starting: -1 to wound"]),
        (["if Character: +2 attacks", "if contains Cenobyte Servitor: +1 damage"], []),
        (["if toughness 4+: +1 to hit", "if leadership passed: +2 attacks"], []),
        (["models Character: D3 mortal wounds"], []),
        (["suffers 2D3 mortal wounds, +1 to hit", "if 5+ models: +1 damage"], []),
        (["+1 attacks per 2 models"], []),
        (["one model: +3 attacks"], []),
        (["hazardous"], []),
    ],
)
def test_open_rolls_change_no_figure(client, monkeypatch, edition, own, enemy):
    body = {
        "edition": edition,
        "phase": "fight",
        "first": "attacker",
        "attacker": {**ENEMY, "own_rule": enemy},
        "defender": {**SQUAD, "own_rule": [ON_DEATH, *own]},
        "choices": {"weapon_order": "listed"},
    }
    answers = []
    for few in (0, inf):
        monkeypatch.setattr(on_death, "FEW_RESULTS", few)
        answers.append(client.post("/api/v1/exchange", json=body).json)
        assert "error" not in answers[-1], answers[-1]
    assert figures(answers[0]) == pytest.approx(figures(answers[1]), abs=1e-10)
    assert answers[0]["applied"] == answers[1]["applied"]


def test_the_squad_with_the_most_kinds_of_model_needs_few_activations(client, monkeypatch):
    monkeypatch.setattr(attacks, "MAX_ACTIVATIONS", 200)
    defender = {
        **SQUAD,
        "size": 10,
        "models_left": 10,
        "support": {"unit": "adeptus-astartes/wardens-of-ultramar"},
        "own_rule": [ON_DEATH],
    }
    attacker = {"unit": "orks/boyz", "size": 20, "leader": {"unit": "orks/ghazghkull-thraka"}}
    body = {"phase": "fight", "charge": 7, "attacker": attacker, "defender": defender}
    found = client.post("/api/v1/exchange", json=body).json
    assert found["omitted_probability"] < 1e-5
    assert any("picked before some rolls" in note for note in found["notes"])
