import pytest

from webapp.game.battle_shock import command_test, forced_test
from webapp.matchup.calculator import Calculator
from webapp.matchup.model import Matchup

SHADOW = "Shadow in the Warp"
MARINES = {"unit": "Intercessor Squad", "size": 10}
"""Leadership 6+."""
GAUNTS = {"unit": "Termagants", "size": 10, "models_left": 4}
"""Leadership 8+."""


@pytest.fixture
def prepare(catalogue):
    return lambda **fields: Calculator(catalogue).prepare(Matchup.model_validate(fields))


@pytest.mark.parametrize(
    ("defender", "eleventh", "tenth"),
    [
        ({**MARINES, "models_left": 6}, False, False),
        ({**MARINES, "models_left": 5}, True, False),
        ({**MARINES, "models_left": 4}, True, True),
        ({**MARINES, "state": ["battle-shocked"]}, True, False),
        ({**MARINES, "size": 5, "models_left": 2, "leader": {"unit": "Captain"}}, True, False),
        ({"unit": "Exocrine", "wounds_lost": 6}, False, False),
        ({"unit": "Exocrine", "wounds_lost": 7}, True, False),
        ({"unit": "Exocrine", "wounds_lost": 8}, True, True),
    ],
)
def test_who_must_test(prepare, defender, eleventh, tenth):
    assert [command_test(prepare(defender=defender, edition=each)).required for each in (11, 10)] == [eleventh, tenth]


@pytest.mark.parametrize("edition", [11, 10])
@pytest.mark.parametrize(
    ("defender", "fails", "leadership", "dice"),
    [
        (MARINES, 10 / 36, 6, 2),
        (GAUNTS, 21 / 36, 8, 2),
        ({**GAUNTS, "state": ["synapse-range"]}, 35 / 216, 8, 3),
        ({"unit": "Tyrant Guard", "leader": {"unit": "Hive Tyrant"}}, 20 / 216, 7, 3),
        ({**MARINES, "faction": "blood-angels", "rules": ["Aura of Fervour"]}, (10 / 36) ** 2, 6, 2),
        ({**GAUNTS, "rules": ["Insane Bravery"]}, 0, 8, 2),
    ],
)
def test_the_chance_to_fail(prepare, edition, defender, fails, leadership, dice):
    assert command_test(prepare(defender=defender, edition=edition))[1:] == (pytest.approx(fails), leadership, dice)


def test_the_attacker_can_be_the_one_that_tests(prepare):
    setup = prepare(attacker=GAUNTS, defender=MARINES)
    assert command_test(setup, "attacker")[:2] == (True, pytest.approx(21 / 36))
    assert command_test(setup)[:2] == (False, pytest.approx(10 / 36))


@pytest.mark.parametrize("edition", [11, 10])
@pytest.mark.parametrize("phase", ["shooting", "fight"])
@pytest.mark.parametrize(
    ("attacker", "far", "near"),
    [
        ({"unit": "Hive Tyrant", "rules": [SHADOW]}, 10, 15),
        ({"unit": "Termagants", "rules": [SHADOW]}, 10, 10),
        ({"unit": "Neurotyrant", "rules": [SHADOW]}, 15, 21),
        ({"unit": "Hive Tyrant", "rules": [SHADOW, "Psychic Terror"]}, 15, 21),
    ],
)
def test_shadow_in_the_warp(catalogue, prepare, edition, phase, attacker, far, near):
    shadow = catalogue.codex("tyranids", edition).named(SHADOW)[0].rule
    # Insane Bravery is only for the unit's own Command phase.
    setup = prepare(attacker=attacker, defender={**MARINES, "rules": ["Insane Bravery"]}, edition=edition, phase=phase)
    tests = [forced_test(setup, shadow, near=each)[:2] for each in (False, True)]
    assert tests == [(True, pytest.approx(far / 36)), (True, pytest.approx(near / 36))]


def test_a_rule_that_is_off_forces_no_test(catalogue, prepare):
    shadow = catalogue.codex("tyranids", 11).named(SHADOW)[0].rule
    assert not forced_test(prepare(attacker={"unit": "Hive Tyrant"}, defender=MARINES), shadow).required
