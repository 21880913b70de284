"""Exchanges between real datasheets, against the reference playing every possible sequence of dice."""

from collections import Counter
from functools import cache

import pytest

from tests.reference import Model, Weapon, every_outcome
from tests.reference.exchange import Squad, command_phase, exchange, volley
from webapp.matchup.calculator import Calculator
from webapp.matchup.model import read_matchup
from webapp.rules.units.loadout import default_models


def unit(name, faction="Tyranids", **more):
    return {"faction": faction, "unit": name, **more}


def marines(name, **more):
    return unit(name, "Adeptus Astartes", **more)


GAUNTS = unit("Termagants", models_left=6, detachments=["Invasion Fleet"])
CHOPPERS = marines("Assault Intercessor Squad", models_left=2, wargear={"Astartes chainsword": 2})
FEX = unit("Screamer-Killer", wounds_lost=7, detachments=["Crusher Stampede"])
KANS = unit("Killa Kans", "Orks", models_left=2, wounds_lost=4, wargear={"Kan klaw": 2})
PLASMA = marines(
    "Hellblaster Squad",
    models_left=3,
    wargear={"Plasma incinerator": 3},
    profiles={"Plasma incinerator": "supercharge"},
)
LICTOR = unit("Lictor", wounds_lost=3)


def having(side, *rules, **more):
    return {**side, "rules": list(rules), **more}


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


@cache
def weapon_of(profile):
    abilities = tuple(str(ability).lower() for ability in profile.abilities)
    return Weapon(
        str(profile.attacks), profile.skill, str(profile.strength), profile.ap, str(profile.damage), abilities
    )


def squad_of(resolved, told):
    """The unit's printed stat lines, with its earlier casualties on no wounds."""
    (part,) = resolved.army.unit.parts
    sheet, living = (
        part.sheet,
        [model_group for model_group in resolved.army.unit.model_groups for _ in range(model_group.models)],
    )
    gone = default_models(sheet, part.size)[: part.size - len(living)]

    def weapons(model, melee):
        profiles = (
            p for item in model.wargear if item in sheet.weapon_by_id for p in sheet.weapon_by_id[item].profiles
        )
        return tuple(weapon_of(p) for p in profiles if p.melee == melee and p.name.lower() in ("", "supercharge"))

    everyone = [*gone, *living]
    return Squad(
        models=tuple(Model(m.kind.toughness, m.kind.save, m.kind.wounds, m.kind.invuln) for m in everyone),
        melee=tuple(weapons(model, True) for model in everyone),
        ranged=tuple(weapons(model, False) for model in everyone),
        left=(*[0] * len(gone), *(model_group.kind.wounds - model_group.lost for model_group in living)),
        keywords=frozenset(map(str.lower, sheet.keywords)),
        leadership=min(model_group.kind.leadership for model_group in living),
        demise=next((name.split()[-1] for name in sheet.core if name.startswith("Deadly Demise")), ""),
        **told,
    )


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
