"""The largest matchups are solved, and dearer ones are refused before the heavy work."""

import pytest

from tests.engine.profiles import firing, gun, lost, means, models, unit
from webapp.engine import pools, sequence
from webapp.engine.batch_case import BatchCase

EDITIONS = pytest.mark.parametrize("edition", [11, 10])
ORDINARY = ("Sustained Hits 1", "Lethal Hits", "Devastating Wounds", "Precision")
LEADER = models(1, 5, 2, 6, character=True, invuln=4, feel_no_pain=4)
HORDE = unit(models(50, 4, 3, 3, feel_no_pain=5), models(48, 4, 5, 3, feel_no_pain=5), LEADER)
GATES = [f"on roll {face}+: +1 strength" for face in range(2, 7)]
ENEMY_GATES = [f"incoming, on roll {face}+: -1 ap" for face in range(2, 7)]
ONCE = [f"re-roll one {roll}" for roll in ("hit", "wound", "damage")] + ["one hit is 6", "one wound is 6"]


@EDITIONS
def test_600_dice_against_300_wounds(odds, edition):
    answer = odds(firing(gun(*ORDINARY, ap=-1, damage="D3", count=600)), HORDE, edition=edition)
    assert len(answer["wounds_lost"]["pmf"]) == 301
    assert sum(answer["wounds_lost"]["pmf"]) == pytest.approx(1, abs=1e-9)
    assert means(answer, "hits") == pytest.approx([500])
    assert 200 < lost(answer) < 300


@pytest.mark.parametrize("rule", [[], ["always hits", "always wounds"], ["re-roll one hit"]])
def test_factoring_a_large_pool_changes_nothing(odds, monkeypatch, rule):
    attacker = firing(gun(*ORDINARY, ap=-1, damage="D3", count=200), own_rule=rule)
    defender = unit(models(12, 4, 3, 3), models(12, 4, 5, 3), models(12, 4, 2, 3), LEADER)
    monkeypatch.setattr(pools.Pool, "factored_cost", lambda *_: (1, 1))
    factored = odds(attacker, defender)
    monkeypatch.setattr(pools.Pool, "factored_cost", lambda *_: None)
    monkeypatch.setattr("webapp.engine.solver.MAX_WORK", 1e12)
    counted = odds(attacker, defender)
    assert factored["wounds_lost"]["pmf"] == pytest.approx(counted["wounds_lost"]["pmf"], abs=1e-12)
    assert factored["wasted_damage"] == pytest.approx(counted["wasted_damage"], abs=1e-9)


def test_factoring_the_wounds_that_wait_changes_nothing(odds, monkeypatch):
    guns = (gun("Devastating Wounds", count=30), gun("Devastating Wounds", damage="2", count=3))
    attacker = firing(*guns, own_rule=["on critical hit: precision"])
    defender, listed = unit(models(5, 4, 3, 2), LEADER), {"edition": 10, "choices": {"weapon_order": "listed"}}
    tables = []
    monkeypatch.setattr(sequence, "factors", lambda table: tables.append(table) or pools.factors(table))
    factored = odds(attacker, defender, **listed)
    monkeypatch.setattr(sequence, "_worth_factoring", lambda *_: False)
    counted = odds(attacker, defender, **listed)
    assert len(tables) == 1
    assert factored["wounds_lost"]["pmf"] == pytest.approx(counted["wounds_lost"]["pmf"], abs=1e-12)
    assert factored["wasted_damage"] == pytest.approx(counted["wasted_damage"], abs=1e-9)
    assert means(factored, "hits") == pytest.approx(means(counted, "hits"))


@EDITIONS
def test_a_broodlords_genestealers_hunt_two_characters(odds, edition):
    brood = {"unit": "tyranids/genestealers", "size": 10, "leader": {"unit": "Broodlord"}, "rules": ["Hive Predators"]}
    led = {"unit": "Intercessor Squad", "size": 10, "leader": {"unit": "Captain"}, "support": {"unit": "Lieutenant"}}
    answer = odds(brood, led, edition=edition, phase="fight")
    assert sum(answer["wounds_lost"]["pmf"]) == pytest.approx(1, abs=1e-9)
    assert 10 < lost(answer) < 29


@EDITIONS
@pytest.mark.parametrize(
    ("attacker", "defender"),
    [
        (firing(gun(*ORDINARY, ap=-5, damage="D6", count=2000), own_rule=GATES), {**HORDE, "own_rule": ENEMY_GATES}),
        (firing(gun(*ORDINARY, damage="D6", count=600), own_rule=ONCE), HORDE),
        (firing(gun(damage="D6"), own_rule=[*ONCE, "one damage is 6", "one failed hit becomes 6"]), HORDE),
        (firing(gun("Sustained Hits D6", count=600), own_rule=["on hit: 2D6 mortal wounds", *ONCE[:2]]), HORDE),
        (firing(gun("Precision", count=600)), unit(models(250, wounds=3), *[LEADER] * 8)),
    ],
    ids=["gates", "once-only rules", "seven once-only rules", "mortal wounds", "characters"],
)
def test_a_dear_matchup_is_refused_before_any_wound_lands(client, monkeypatch, edition, attacker, defender):
    monkeypatch.setattr(BatchCase, "__call__", lambda *_: pytest.fail("the heavy work began"))
    response = client.post("/api/v1/odds", json={"edition": edition, "attacker": attacker, "defender": defender})
    assert response.status_code == 422
    assert "too large to solve exactly" in response.json["error"]["message"]
