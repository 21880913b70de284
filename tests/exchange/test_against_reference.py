"""Exchanges between real datasheets, against the reference playing every possible sequence of dice."""

from collections import Counter

import pytest

from tests.exchange.squads import CHOPPERS, FEX, GAUNTS, KANS, LICTOR, PLASMA, having, squad_of, unit
from tests.reference import every_outcome
from tests.reference.exchange import command_phase, exchange, volley
from webapp.matchup.calculator import Calculator
from webapp.matchup.model import read_matchup

# Each side is (its request, what the reference is told of its rules). Then the gap, or None for shooting.
CASES = {
    "survivors fight back": ((CHOPPERS, {}), (GAUNTS, {}), 7),
    "neither charged": ((CHOPPERS, {}), (GAUNTS, {}), 0),
    "overwatch and a re-rolled charge": (
        (
            having(CHOPPERS, "Command Re-roll (charge)", own_rule=["+1 to charge"]),
            {"rerolls_charges": True, "charge_bonus": 1},
        ),
        (having(GAUNTS, "Fire Overwatch"), {"overwatch": True}),
        10,
    ),
    "death frenzy after overwatch": (
        (CHOPPERS, {}),
        (having(GAUNTS, "Death Frenzy", "Fire Overwatch", models_left=3), {"rises_on": 4, "overwatch": True}),
        7,
    ),
    "counter-offensive": ((CHOPPERS, {}), (having(GAUNTS, "Counter-offensive"), {"fights_next": True}), 5),
    "fights first": ((CHOPPERS, {}), (LICTOR, {"fights_first": True, "nerve": "2D6"}), 5),
    "corrosive viscera": ((CHOPPERS, {}), (having(FEX, "Corrosive Viscera"), {"explodes_on": 1}), 6),
    "a monster fights on death, then explodes": (
        (KANS, {}),
        (having(FEX, "Death Frenzy", detachments=["Invasion Fleet"]), {"rises_on": 4}),
        6,
    ),
    "hazardous overwatch": (
        (GAUNTS | {"models_left": 3}, {}),
        (having(PLASMA, "Fire Overwatch"), {"overwatch": True, "reach": 24}),
        9,
    ),
    "hazardous shooting": ((PLASMA, {}), (FEX, {}), None),
    "endless swarm": ((CHOPPERS, {}), (having(GAUNTS, "Endless Swarm"), {"returns": "D3+3"}), 4),
    "reanimation": (
        (CHOPPERS, {}),
        (unit("Skorpekh Destroyers", "Necrons", models_left=2, wounds_lost=1), {"reanimates": "D3"}),
        4,
    ),
}
CRUSHING = (having(FEX, "Crushing Impact"), {"crushes": True}), (CHOPPERS, {}), 8


def check(client, catalogue, edition, attacker, defender, gap):
    request = {
        "edition": edition,
        "phase": "shooting" if gap is None else "fight",
        "attacker": attacker[0],
        "defender": defender[0],
    }
    sides = Calculator(catalogue).prepare(read_matchup(request)).sides
    for name, resolved in sides.items():
        # The reference knows no abilities of datasheets or detachments.
        own = [h.rule.id for h in resolved.selection.always_on if h.part or h.rule.entry.kind == "detachment"]
        request[name] = {**request[name], "rules_off": own}
    squads = squad_of(sides["attacker"], attacker[1]), squad_of(sides["defender"], defender[1])
    found = client.post("/api/v1/exchange", json={**request, "charge": gap or None}).json
    assert "error" not in found, found
    ends, _ = every_outcome(volley, edition, squads) if gap is None else every_outcome(exchange, edition, squads, gap)
    for side, (name, squad) in enumerate(zip(("attacker", "defender"), squads, strict=True)):
        lost, later, lefts = [0.0] * (sum(squad.left) + 1), Counter(), Counter()
        for end, chance in ends.items():
            lefts[end.left[side]] += chance
        for left, chance in lefts.items():
            lost[sum(squad.left) - sum(left)] += chance
            later.update(
                {key: chance * mean for key, mean in every_outcome(command_phase, edition, squad, left)[1].items()}
            )
        assert found[name]["wounds_lost"]["pmf"] == pytest.approx(lost, abs=1e-9)
        assert sum(found[name]["wounds_lost_to"].values()) == pytest.approx(found[name]["wounds_lost"]["mean"])
        shock = found[name]["battle_shock"]
        got = shock["tests"], shock["fails"], found[name]["gets_back"]["wounds"]
        assert got == pytest.approx((later["tests"], later["fails"], later["back"]), abs=1e-9)
    both = sum(chance for end, chance in ends.items() if not any(map(any, end.left)))
    assert found["both_destroyed"] == pytest.approx(both, abs=1e-9)
    if gap:
        assert found["charge"]["chance"] == pytest.approx(sum(chance for end, chance in ends.items() if end.charged))
        killed = sum(chance for end, chance in ends.items() if end.charged and not any(end.left[1]))
        assert found["charge"]["and_kill"] == pytest.approx(killed, abs=1e-9)


@pytest.mark.parametrize("edition", [11, 10])
@pytest.mark.parametrize("name", CASES)
def test_an_exchange_agrees_with_the_reference(client, catalogue, name, edition):
    check(client, catalogue, edition, *CASES[name])


@pytest.mark.parametrize("edition", [11, 10])
def test_rolls_on_death_that_are_made_with_the_attack_dice_agree_too(client, catalogue, monkeypatch, edition):
    monkeypatch.setattr("webapp.exchange.on_death.FEW_RESULTS", 0)
    check(client, catalogue, edition, *CASES["death frenzy after overwatch"])


def test_crushing_impact_hurts_both_units_with_the_same_dice(client, catalogue):
    check(client, catalogue, 11, *CRUSHING)
