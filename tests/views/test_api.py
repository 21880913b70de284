"""The JSON API: names, defaults, rules by name, and refusals."""

import pytest

HARUSPEX = {"faction": "Tyranids", "unit": "Haruspex"}
TERMINATORS = {"faction": "Space Marines", "unit": "Terminator Squad"}
MARINES = {"models": [{"count": 10, "toughness": 4, "save": 3, "wounds": 2}], "keywords": ["Infantry"]}
GUN = {"count": 10, "attacks": "2", "skill": 3, "strength": 4, "ap": -1, "damage": "1"}


def lost(answer):
    return answer["wounds_lost"]["mean"]


def weapons(answer):
    return {weapon["name"].lower(): weapon["count"] for weapon in answer["weapons"]}


def test_health(client):
    assert client.get("/healthz").status_code == 200


def test_the_answer_has_its_timing_and_a_chance_for_every_count(client):
    response = client.post("/api/v1/odds", json={"attacker": {"weapons": [GUN]}, "defender": MARINES})
    assert response.headers["Server-Timing"].startswith("engine;dur=")
    assert len(response.json["wounds_lost"]["pmf"]) == 21
    assert len(response.json["models_slain"]["pmf"]) == 11
    assert sum(response.json["wounds_lost"]["pmf"]) == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize(
    "side",
    [
        {"unit": "necrons/ctan-shard-of-the-nightbringer"},
        {"faction": "NECRONS", "unit": "c'tan shard of the nightbringer"},
        {"unit": "C’tan Shard of the Nightbringer"},
    ],
)
def test_names_and_ids_are_the_same_unit(odds, side):
    assert odds(side, MARINES)["url"].startswith("/?a=necrons/ctan-shard-of-the-nightbringer&")


def test_a_torrent_weapon_needs_no_skill(odds):
    flamer = {"attacks": 6, "strength": 4, "damage": 1, "abilities": ["TORRENT"]}
    assert lost(odds({"weapons": [flamer]}, MARINES)) == pytest.approx(6 / 2 / 3)


def test_terminators_have_their_storm_bolters(odds):
    assert weapons(odds(TERMINATORS, MARINES)) == {"storm bolter": 5}


def test_a_model_fights_with_one_weapon_and_its_extra_attacks(odds):
    assert weapons(odds(HARUSPEX, MARINES, phase="fight")) == {"ravenous maw": 1, "shovelling claws": 1}


def test_a_model_fires_its_pistol_or_its_other_guns(odds):
    legionaries = {"unit": "chaos-space-marines/legionaries"}
    assert weapons(odds(legionaries, MARINES)) == {"boltgun": 5}
    assert weapons(odds(legionaries, MARINES, situation=["engaged"])) == {"bolt pistol": 5}


def test_wargear_replaces_the_default_and_goes_to_different_models(odds):
    side = {**TERMINATORS, "wargear": {"Power fist": 3, "chainfist": 2}}
    counts = weapons(odds(side, MARINES, phase="fight"))
    assert counts.pop("power fist") == 3
    assert list(counts.values()) == [2]


def test_the_default_profile_is_the_best_one(odds):
    side = {"unit": "adeptus-astartes/hellblaster-squad"}
    each = [lost(odds({**side, "profiles": {"Plasma incinerator": p}}, MARINES)) for p in ("Standard", "Supercharge")]
    assert each[0] < each[1] == pytest.approx(lost(odds(side, MARINES)))


def test_losses_shrink_both_sides(odds):
    answer = odds({**TERMINATORS, "size": 10, "models_left": 7}, {**TERMINATORS, "models_left": 2, "wounds_lost": 1})
    assert weapons(answer) == {"storm bolter": 7}
    assert len(answer["wounds_lost"]["pmf"]) == 6


def test_a_leader_is_reported_apart_and_its_rules_reach_the_unit(odds):
    led = {"unit": "necrons/necron-warriors", "support": {"unit": "Technomancer"}}
    answer = odds({"weapons": [{**GUN, "count": 30}]}, led)
    assert [part["role"] for part in answer["parts"]] == ["bodyguard", "character"]
    assert answer["parts"][0]["destroyed"] > answer["destroyed"] > 0
    assert answer["weapons"][0]["rolls"]["feel_no_pain"] == "5+"


def test_core_abilities_work_for_any_faction(odds):
    answer = odds({"weapons": [GUN]}, {"unit": "death-guard/poxwalkers"})
    assert any(rule.startswith("Feel No Pain 5+") for rule in answer["applied"])


def test_a_rule_that_cannot_apply_is_reported_and_changes_nothing(odds):
    plain = odds(HARUSPEX, MARINES)
    answer = odds({**HARUSPEX, "rules": ["Secure Biomass"]}, MARINES)
    assert lost(answer) == lost(plain)
    assert answer["no_effect"] == ["Secure Biomass: No effect. It holds only in the Fight phase."]


def test_a_rule_can_be_named_by_the_packages_id(odds):
    answer = odds({**HARUSPEX, "rules": ["secure-biomass-assimilation-swarm"]}, MARINES, phase="fight")
    assert answer["applied"][0].startswith("Secure Biomass")
    assert answer["command_points"] == {"attacker": 1, "defender": 0}


def test_a_state_brings_its_army_rule_to_plain_profiles(odds):
    answer = odds({"weapons": [GUN], "state": ["synapse-range"]}, MARINES, phase="fight")
    assert lost(answer) == pytest.approx(lost(odds({"weapons": [{**GUN, "strength": 5}]}, MARINES)))


def test_a_standing_rule_can_be_switched_off(odds):
    hurt = {**HARUSPEX, "wounds_lost": 10}
    assert lost(odds({**hurt, "rules_off": ["Damaged"]}, MARINES)) == pytest.approx(lost(odds(HARUSPEX, MARINES)))


def test_two_stratagems_on_one_unit_are_flagged_in_11th_only(odds):
    side = {**HARUSPEX, "rules": ["Secure Biomass", "Command Re-roll/A hit roll"]}
    assert "only one stratagem" in odds(side, MARINES, phase="fight")["warnings"][0]
    assert odds(side, MARINES, phase="fight", edition=10)["warnings"] == []


@pytest.mark.parametrize(
    ("change", "field", "said"),
    [
        ({"phaze": "fight"}, "phaze", "Did you mean “phase”"),
        ({"edition": 9}, "edition", "11 or 10"),
        ({"situation": ["covr"]}, "situation.0", "Did you mean “cover”"),
        ({"attacker": {**HARUSPEX, "unit": "Haruspecs"}}, "attacker.unit", "Did you mean “Haruspex”"),
        ({"attacker": {"faction": "Tyranid", "unit": "Haruspex"}}, "attacker.faction", "“Tyranids”"),
        ({"attacker": {"unit": "Helbrute"}}, "attacker.unit", "Several factions"),
        ({"attacker": {**HARUSPEX, "rules": ["Secure Biomas"]}}, "attacker.rules.0", "“Secure Biomass”"),
        ({"attacker": {**HARUSPEX, "rules": ["Surprise Assault"]}}, "attacker.rules.0", "Vanguard Onslaught/"),
        ({"attacker": {**HARUSPEX, "rules": ["Go to Ground"]}}, "attacker.rules.0", "not a rule of 11th"),
        ({"attacker": {**HARUSPEX, "rules": ["Hive Predators", "Hyper-aggression"]}}, "attacker.rules.1", "one option"),
        ({"attacker": {**HARUSPEX, "detachments": ["Gladius"]}}, "attacker.detachments.0", "no detachment"),
        ({"attacker": {**HARUSPEX, "wounds_lost": 14}}, "attacker.wounds_lost", "13 at most"),
        ({"attacker": {**HARUSPEX, "size": 2}}, "attacker.size", "not 2"),
        ({"attacker": {**HARUSPEX, "wargear": {"Lascannon": 1}}}, "attacker.wargear.Lascannon", "has no"),
        ({"attacker": {**HARUSPEX, "weapons": [GUN]}}, "attacker.unit", "plain profiles"),
        ({"attacker": {**HARUSPEX, "own_rule": ["melee: lethl hits"]}}, "attacker.own_rule.0", "character 8"),
        ({"attacker": {**TERMINATORS, "leader": {"unit": "Rhino"}}}, "attacker.leader.unit", "cannot be attached"),
        ({"attacker": {}}, "attacker", "needs a unit"),
        ({"attacker": {"weapons": [{**GUN, "damage": "D7"}]}}, "attacker.weapons.0.damage", "D7"),
        ({"attacker": {"weapons": [{**GUN, "count": True}]}}, "attacker.weapons.0.count", "whole number"),
        (
            {"attacker": {"weapons": [{**GUN, "abilities": ["Lethal"]}]}},
            "attacker.weapons.0.abilities.0",
            "Lethal Hits",
        ),
        ({"attacker": {"weapons": [{**GUN, "count": 2000}]}}, "attacker.weapons", "limit is 2,000"),
        (
            {"defender": {"models": [{"count": 600, "toughness": 3, "save": 5, "wounds": 2}]}},
            "defender.models",
            "1,000",
        ),
        ({"defender": {**MARINES, "modifiers": {"critical_hit": 5}}}, "defender.modifiers.critical_hit", "no field"),
        ({"defender": []}, "defender", "object"),
    ],
)
def test_bad_input_is_named(client, change, field, said):
    response = client.post("/api/v1/odds", json={"attacker": HARUSPEX, "defender": MARINES, **change})
    assert (response.status_code, response.json["error"]["field"]) == (422, field)
    assert said in response.json["error"]["message"]


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"{", 400), (b"\xff\xfe\xfd", 400), (b"[" * 100_000, 400), (b"[]", 422), (b" " * 2_000_000, 413)],
    ids=["cut off", "not text", "too deep", "not an object", "too large"],
)
def test_a_broken_body_is_refused_in_json(client, body, status):
    response = client.post("/api/v1/odds", data=body)
    assert response.status_code == status
    assert response.json["error"]["message"]


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("haruspx", "Haruspex"),
        ("terminators", "Terminator Squad"),
        ("intercesors", "Intercessor Squad"),
        ("ctan void", "C’tan Shard of the Void Dragon"),
        ("kahl", "Kâhl"),
        ("von ryans", "Von Ryan’s Leapers"),
    ],
)
def test_search_forgives_typos_apostrophes_and_accents(client, typed, first):
    assert client.get("/api/v1/units", query_string={"q": typed}).json["units"][0]["name"] == first


def test_units_can_be_listed_whole_or_by_faction(client):
    assert len(client.get("/api/v1/units").json["units"]) >= 1097
    units = client.get("/api/v1/units?faction=genestealer+cults").json["units"]
    assert {unit["faction"] for unit in units} == {"Genestealer Cults"}
    [drill] = [unit for unit in units if unit["name"] == "Tectonic Fragdrill"]
    assert "Tectonic Fragdrill" in client.get(drill["url"]).text
    assert client.get("/api/v1/units?faction=squats").status_code == 422
    assert client.get("/api/v1/units?edition=x").status_code == 422


@pytest.mark.parametrize("edition", [11, 10])
def test_coverage_counts_and_names_what_is_missing(client, edition):
    factions = client.get(f"/api/v1/coverage?edition={edition}").json["factions"]
    assert {"Tyranids", "Space Wolves"} <= {faction["name"] for faction in factions}
    assert all(len(faction["missing"]) == faction["not_modelled"] for faction in factions)
    page = client.get(f"/coverage?edition={edition}").text
    assert page.count("<li><b>") == sum(faction["not_modelled"] for faction in factions)
