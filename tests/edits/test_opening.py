"""A picked unit opens in the phase in which it does more, at its usual distance."""

from random import Random

import pytest

from tests.views.visit import Visit
from webapp.matchup.calculator import Calculator
from webapp.matchup.model import read_matchup
from webapp.matchup.opening import opening

BOYZ = {"unit": "orks/boyz"}


@pytest.fixture
def opened(catalogue):
    return lambda **plain: opening(Calculator(catalogue), read_matchup(plain))


@pytest.mark.parametrize("before", ["shooting", "fight"])
@pytest.mark.parametrize("defender", [BOYZ, {}], ids=["a defender", "none yet"])
@pytest.mark.parametrize(
    ("unit", "phase", "inches"),
    [
        ("tyranids/hormagaunts", "fight", None),
        ("tyranids/haruspex", "fight", 12),
        ("tyranids/exocrine", "shooting", 36),
        ("aeldari/fire-dragons", "shooting", 12),
    ],
)
def test_the_phase_and_the_distance(opened, unit, phase, inches, defender, before):
    matchup = opened(attacker={"unit": unit}, defender=defender, phase=before, distance=3)
    assert (matchup.phase, matchup.distance) == (phase, inches)


def test_the_other_phase_never_does_more(opened, catalogue, odds):
    rng, units, phases = Random(20), [each.id for each in catalogue.units(11).listings if not each.mode], set()
    for _ in range(25):
        sides = {side: {"unit": rng.choice(units)} for side in ("attacker", "defender")}
        matchup = opened(**sides)
        means = {
            phase: odds(**sides, phase=phase, distance=matchup.distance)["wounds_lost"]["mean"]
            for phase in ("shooting", "fight")
        }
        assert means[matchup.phase] == pytest.approx(max(means.values())), sides
        phases.add(matchup.phase)
    assert len(phases) == 2


def test_a_tie_goes_to_shooting(opened):
    harmless = {"unit": "tyranids/haruspex", "own_rule": ["cannot attack"]}
    assert opened(attacker=harmless, defender=BOYZ, phase="fight").phase == "shooting"


@pytest.mark.parametrize("phase", ["shooting", "fight"])
def test_plain_weapons_keep_their_phase(opened, phase):
    weapons = [{"attacks": 2, "skill": 3, "strength": 4, "damage": 1}]
    assert opened(attacker={"weapons": weapons}, defender=BOYZ, phase=phase).phase == phase


def test_a_pick_puts_the_phase_in_the_link_and_a_new_target_keeps_the_players_choice(client):
    page = Visit(client, "/").do("pick:a=tyranids/hormagaunts").do("pick:d=orks/boyz")
    assert page.link == "/?a=tyranids/hormagaunts&d=orks/boyz&phase=fight&v=1"
    page = page.do("pick:a=tyranids/exocrine")
    assert "phase" not in page.link
    assert "phase=fight" in page.do("set:phase=fight").do("pick:d=orks/trukk").link
