"""The order of fights, against the reference trying every pick, and against the exchange."""

import pytest

from tests.exchange.squads import CHOPPERS, FEX, GAUNTS, KANS, LICTOR, for_reference, having, marines, unit
from tests.reference.fights import Phase

FEW_GAUNTS = GAUNTS | {"models_left": 3}
ONE_CHOPPER = CHOPPERS | {"models_left": 1, "wargear": {"Astartes chainsword": 1}}
ONE_KAN = KANS | {"models_left": 1, "wounds_lost": 3, "wargear": {"Kan klaw": 1}}
SWIFT = LICTOR | {"wounds_lost": 4}, {"fights_first": True}
FRENZIED = having(FEW_GAUNTS, "Death Frenzy"), {"rises_on": 4}

# Each attacker is (its request, whether it charged, its targets). Each defender is (its request, its rules).
CASES = {
    "two charge one": ([(CHOPPERS, True, [0]), (ONE_CHOPPER, True, [0])], [(FEW_GAUNTS, {})]),
    "two charge one that fights first": ([(CHOPPERS, True, [0]), (ONE_CHOPPER, True, [0])], [SWIFT]),
    "one charges two": ([(CHOPPERS, True, [0, 1])], [(FEW_GAUNTS, {}), SWIFT]),
    "nobody charged": ([(CHOPPERS, False, [0]), (ONE_CHOPPER, False, [1])], [(FEW_GAUNTS, {}), (FEW_GAUNTS, {})]),
    "a charge, an old fight and a lictor": (
        [(ONE_CHOPPER, True, [0]), (ONE_CHOPPER, False, [1])],
        [SWIFT, (FEW_GAUNTS, {})],
    ),
    "a charger is left with no enemy": (
        [(CHOPPERS, True, [0]), (ONE_CHOPPER, True, [0]), (ONE_CHOPPER, False, [1, 2])],
        [(FEW_GAUNTS | {"models_left": 1}, {}), SWIFT, (FEW_GAUNTS | {"models_left": 2}, {})],
    ),
    "the slain of two attacks fight on": ([(ONE_CHOPPER, True, [0]), (ONE_CHOPPER, True, [0])], [FRENZIED]),
    "explosions": ([(ONE_KAN, True, [0]), (ONE_CHOPPER, True, [0])], [(FEX | {"wounds_lost": 8}, {})]),
}


@pytest.fixture
def fights(client):
    def post(attackers, defenders, status=200, **rest):
        attackers = [each if "attacker" in each else {"attacker": each} for each in attackers]
        defenders = [each if "defender" in each else {"defender": each} for each in defenders]
        response = client.post("/api/v1/fights", json={"attackers": attackers, "defenders": defenders, **rest})
        assert response.status_code == status, response.json
        return response.json

    return post


def charging(side, *targets, **more):
    return {"attacker": side, "situation": ["charged"], "targets": targets or None, **more}


def check(fights, catalogue, edition, attackers, defenders):
    entries, units = ([], []), []
    listed = [(0, side, {}, charged) for side, charged, _ in attackers] + [(1, *each, False) for each in defenders]
    for at, (side, request, told, charged) in enumerate(listed):
        request, squad = for_reference(catalogue, edition, request, told)
        units.append((side, squad, 10 + at, charged))
        entry = {"defender": request} if side else charging(request, *attackers[at][2], situation=["charged"] * charged)
        entries[side].append({**entry, "worth": (10 + at) * sum(model.wounds for model in squad.models)})
    pairs = [(at, len(attackers) + target) for at, (*_, targets) in enumerate(attackers) for target in targets]
    phase, found = Phase(edition, units, pairs), fights(*entries, edition=edition)
    assert found["exhaustive"]
    assert found["points_traded"] == pytest.approx(phase.traded(), abs=1e-6)
    lost = [sum(each["points_lost"] for each in found[side]) for side in ("attackers", "defenders")]
    assert lost[1] - lost[0] == pytest.approx(found["points_traded"])
    theirs, ours = found["counter_offensive"]["defender"], found["counter_offensive"]["attacker"]
    assert theirs["points_traded"] == pytest.approx(phase.traded((False, True)), abs=1e-6)
    if edition == 10:
        assert ours["points_traded"] == pytest.approx(phase.traded((True, False)), abs=1e-6)
    else:
        assert ours is None


@pytest.mark.parametrize("edition", [11, 10])
@pytest.mark.parametrize("name", CASES)
def test_the_trade_agrees_with_the_reference(fights, catalogue, name, edition):
    check(fights, catalogue, edition, *CASES[name])


def test_open_rolls_on_death_add_up_over_two_attacks(fights, catalogue, monkeypatch):
    monkeypatch.setattr("webapp.exchange.on_death.FEW_RESULTS", 0)
    check(fights, catalogue, 11, *CASES["the slain of two attacks fight on"])


@pytest.mark.parametrize("edition", [11, 10])
@pytest.mark.parametrize(
    ("attacker", "defender"),
    [
        (having(unit("Screamer-Killer"), "Crushing Impact"), marines("Terminator Squad")),
        (having(unit("Legionaries", "Chaos Space Marines"), "Lethal Hits"), unit("Lictor")),
        (marines("Bladeguard Veteran Squad", leader={"unit": "Captain"}), having(GAUNTS, "Death Frenzy")),
    ],
)
def test_one_fight_is_the_exchange(fights, client, attacker, defender, edition):
    attacker = attacker if edition == 11 or "Crushing Impact" not in attacker.get("rules", ()) else having(attacker)
    body = {"attacker": attacker, "defender": defender, "phase": "fight", "situation": ["charged"], "edition": edition}
    exchange, found = (
        client.post("/api/v1/exchange", json=body).json,
        fights([charging(attacker)], [defender], edition=edition),
    )
    assert found["points_traded"] == pytest.approx(exchange["points_traded"])
    for side in ("attacker", "defender"):
        assert found[f"{side}s"][0]["destroyed"] == pytest.approx(exchange[side]["destroyed"], abs=1e-9)


STEALERS, BERZERKERS = unit("Genestealers", size=10), unit("Khorne Berzerkers", "World Eaters")
TWO_CHARGES = (
    [charging(unit("Hormagaunts"), 0), charging(STEALERS, 1)],
    [unit("Chaos Rhino", "World Eaters"), BERZERKERS],
)


def test_the_fight_that_counter_offensive_would_spoil_goes_first(fights):
    found = fights(*TWO_CHARGES)
    assert found["order"][0] | {"destroys": 0, "points": 0} == {
        "side": "attacker",
        "unit": 1,
        "target": 1,
        "destroys": 0,
        "points": 0,
        "fights_first": True,
        "counter_offensive": False,
    }
    best, worst = found["counter_offensive"]["defender"]["first_picks"]
    assert best["unit"] == 1
    assert worst["points_traded"] < best["points_traded"] - 30


def test_a_phase_that_has_begun_goes_on_from_there(fights):
    (gaunts, stealers), defenders = TWO_CHARGES
    found = fights([gaunts | {"fought": True}, stealers], defenders)
    assert (found["order"][0]["unit"], found["attackers"][0]["fights"]) == (1, 0)
    countered = found["counter_offensive"]["defender"]
    assert (countered["order"][0]["side"], countered["order"][0]["counter_offensive"]) == ("defender", True)
    paid = fights([gaunts | {"fought": True}, stealers], [defenders[0], having(BERZERKERS, "Counter-offensive")])
    assert paid["points_traded"] == pytest.approx(countered["points_traded"])
    assert paid["counter_offensive"]["defender"] is None


def test_a_battle_shocked_unit_cannot_interrupt(fights):
    (gaunts, stealers), (rhino, _) = TWO_CHARGES
    found = fights([gaunts | {"fought": True}, stealers], [rhino, BERZERKERS | {"state": ["battle-shocked"]}])
    assert found["counter_offensive"]["defender"]["defenders"][1]["counter_offensive"] == 0


def test_a_search_that_is_cut_short_says_so(fights, monkeypatch):
    monkeypatch.setattr("webapp.exchange.fights.SEARCH_WORK", 0)
    found = fights(*TWO_CHARGES)
    assert not found["exhaustive"]
    assert any("the best 1 for each later one" in line for line in found["assumed"])
    assert found["order"][0]["unit"] == 1


@pytest.mark.parametrize(
    ("attackers", "defenders", "field"),
    [
        ([charging(STEALERS, 1)], [BERZERKERS], "attackers.0.targets"),
        ([charging(STEALERS, 0)], [BERZERKERS, BERZERKERS], "defenders.1"),
        ([STEALERS], [{"unit": "Nobody at all"}], "defenders.0.defender.unit"),
        ([STEALERS, {"attacker": {}}], [BERZERKERS], "attackers.1.attacker"),
        ([STEALERS] * 9, [BERZERKERS], "attackers"),
        ([STEALERS] * 4, [BERZERKERS] * 4, "attackers"),
        ([charging(STEALERS, fought=True)], [{"defender": BERZERKERS, "fought": True}], "last"),
    ],
)
def test_mistakes_name_their_field(fights, attackers, defenders, field):
    assert fights(attackers, defenders, status=422)["error"]["field"] == field
