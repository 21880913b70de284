"""A plan is legal, and exact for its steps."""

from collections import Counter
from urllib.parse import parse_qsl, urlsplit

import pytest

from webapp.advice.plan.splitting import weapon_groups, without_once_only
from webapp.advice.sequences import Sequences
from webapp.answer.answer import solve_answer
from webapp.matchup.calculator import Calculator
from webapp.matchup.model import read_matchup
from webapp.matchup.repair import read_link

RHINO, TERMINATORS, BOYZ = "adeptus-astartes/rhino", "Terminator Squad", "Boyz"
LASCANNONS = {"count": 4, "attacks": 1, "skill": 3, "strength": 12, "ap": -3, "damage": "D6+1"}
BOLTERS = {"count": 20, "attacks": 1, "skill": 3, "strength": 4, "damage": 1}


def unit(given):
    return {"unit": given} if isinstance(given, str) else given


def request(attackers, defenders, **rest):
    sides = {"attacker": attackers, "defender": defenders}
    entries = {
        f"{side}s": [each if side in unit(each) else {side: unit(each)} for each in units]
        for side, units in sides.items()
    }
    return {**entries, **rest}


@pytest.fixture
def plan(client):
    def post(*sides, **rest):
        response = client.post("/api/v1/plan", json=request(*sides, **rest))
        assert response.status_code == 200, response.json
        return response.json

    return post


@pytest.fixture
def prepare(catalogue):
    sequences = Sequences(Calculator(catalogue))

    def setup(attacker, **rest):
        return sequences.prepare(read_matchup({"attacker": unit(attacker), "defender": unit(RHINO), **rest}))

    setup.sequences = sequences
    return setup


TAU = ["Stealth Battlesuits", "Pathfinder Team", "Hammerhead Gunship", "Broadside Battlesuits", "Riptide Battlesuit"]


def test_each_step_opens_as_a_matchup_with_its_running_figure(plan, catalogue):
    answer = plan(TAU, [RHINO, TERMINATORS, BOYZ], command_points=2)
    for step in answer["steps"]:
        calculator = Calculator(catalogue)
        opened, notices = read_link(calculator, parse_qsl(urlsplit(step["url"]).query))
        shown = solve_answer(calculator, opened)
        assert not notices
        assert not shown.notices
        assert shown.result.outcome.wounds_lost == pytest.approx(step["wounds_lost"]["pmf"], abs=1e-12)
    slain = [(each["worth"], each["models_slain"]) for each in answer["defenders"]]
    assert answer["value"] == pytest.approx(sum(worth * s["mean"] / (len(s["pmf"]) - 1) for worth, s in slain))
    assert answer["value"] > answer["baseline"]
    assert answer == plan(TAU, [RHINO, TERMINATORS, BOYZ], command_points=2)


def test_the_baseline_is_each_unit_at_its_own_best_target(plan, client):
    guns = {"weapons": [LASCANNONS]}
    answer = plan([guns] * 4, [{"defender": unit(RHINO), "worth": 100}, {"defender": unit(RHINO), "worth": 99}])
    focus = client.post("/api/v1/focus", json={"attackers": [{"attacker": guns}] * 4, "defender": unit(RHINO)}).json
    assert answer["baseline"] == pytest.approx(100 * focus["destroyed"])
    assert Counter(step["defender"] for step in answer["steps"]) == {0: 2, 1: 2}
    assert [step["needed"] for step in answer["steps"][:2]] == pytest.approx([1, 1 - focus["destroyed_after"][0]])


def test_targets_bring_their_own_distance_and_cover(plan, odds):
    targets = [{"defender": 1, "distance": 9, "cover": True}, {"defender": 0, "distance": 40}]
    answer = plan(
        [{"attacker": unit("Eradicator Squad"), "targets": targets}, {"attacker": unit("Exocrine"), "targets": []}],
        [RHINO] * 3,
    )
    [step] = answer["steps"]
    assert step["defender"] == 1
    assert (
        step["destroyed"] == odds(unit("Eradicator Squad"), unit(RHINO), distance=9, situation=["cover"])["destroyed"]
    )
    assert answer["defenders"][2]["wounds_lost"]["mean"] == 0


def test_a_unit_that_must_die_comes_before_dearer_ones(plan):
    guns, dear = [{"weapons": [LASCANNONS]}] * 2, {"defender": unit(RHINO), "worth": 300}
    assert plan(guns, [dear, {"defender": unit(RHINO), "worth": 10}])["defenders"][1]["destroyed"] == 0
    assert (
        plan(guns, [dear, {"defender": unit(RHINO), "worth": 10, "must_die": True}])["defenders"][0]["destroyed"] == 0
    )


def test_units_shoot_before_any_fights(plan):
    answer = plan([{"attacker": unit("Genestealers"), "phase": "fight"}, "Termagants"], [TERMINATORS])
    assert [step["attacker"] for step in answer["steps"]] == [1, 0]


def test_a_split_gives_each_weapon_one_target_and_the_once_only_rules_to_one_step(plan):
    guns = {"weapons": [LASCANNONS, BOLTERS], "modifiers": {"reroll_one_hit": True}}
    steps = plan([guns], [RHINO, BOYZ], command_points=1)["steps"]
    assert sorted((step["defender"], step["weapons"]) for step in steps) == [(0, ["Weapon 1"]), (1, ["Weapon 2"])]
    assert [step["activation"] for step in steps] == [1, 1]
    assert sum("modifiers" in step["request"]["attacker"] for step in steps) == 1
    assert sum(len(step["rules"]) for step in steps) == 1
    assert len(plan([guns], [RHINO, BOYZ], split_fire=False)["steps"]) == 1


def test_pistols_are_silent_in_a_split_unless_the_model_is_a_monster_or_vehicle(prepare):
    marines = weapon_groups(prepare("Hellblaster Squad"))
    assert "bolt-pistol" in marines.names
    assert marines.groups == ({"plasma-incinerator"},)
    assert {"xv-pulse-pistol"} in weapon_groups(prepare("The Twin Lance")).groups or "xv-pulse-pistol" in weapon_groups(
        prepare("The Twin Lance")
    ).groups[-1]


def test_a_models_melee_weapons_stay_together_but_for_extra_attacks(prepare):
    knight = weapon_groups(prepare("Knight Gallant", phase="fight"))
    assert len(knight.names) > 1
    assert knight.groups == (set(knight.names),)
    assert len(weapon_groups(prepare("world-eaters/maulerfiend", phase="fight")).groups) == 2


def test_a_rule_that_needs_one_target_forbids_a_split(prepare):
    squad = {"unit": "Intercessor Squad", "wargear": {"Bolt rifle": 5, "Astartes grenade launcher": 1}}
    assert len(weapon_groups(prepare({**squad, "rules_off": ["Target Elimination"]}, edition=10)).groups) == 2
    assert len(weapon_groups(prepare(squad, edition=10)).groups) == 1


def test_further_targets_get_no_single_reroll_and_no_mortal_wounds(prepare):
    def labels(setup):
        return {active.label for active in setup.sides["attacker"].force.actives}

    lancer = prepare("Gladiator Lancer", edition=10)
    assert labels(lancer) - labels(without_once_only(prepare.sequences, lancer)) == {"Aquilon Optics"}
    thrown = prepare({"unit": "Intercessor Squad", "rules": ["Explosives"]})
    assert labels(thrown) - labels(without_once_only(prepare.sequences, thrown)) == {"Explosives"}
    mixed = prepare({"weapons": [LASCANNONS, BOLTERS], "own_rule": ["+1 to hit, re-roll one wound"]})
    assert without_once_only(prepare.sequences, mixed) is None


def test_a_drones_gun_can_be_left_out(odds):
    guns = [
        each["name"]
        for each in odds({"unit": "The Twin Lance", "left_out": ["Twin pulse blaster"]}, unit(BOYZ))["weapons"]
    ]
    assert guns
    assert "Twin pulse blaster" not in guns


@pytest.mark.parametrize(("edition", "most"), [(11, 1), (10, 2)])
def test_stratagems_obey_the_editions_limits(plan, edition, most):
    marines = {"attacker": unit("Intercessor Squad"), "distance": 6}
    [step] = plan([marines], [TERMINATORS], command_points=5, edition=edition, help=False)["steps"]
    assert len(step["rules"]) == most
    answer = plan([marines] * 4, [TERMINATORS], command_points=5, edition=edition, help=False)
    used = [rule.partition("/")[0] for step in answer["steps"] for rule in step["rules"]]
    assert len(used) == len(set(used)) == answer["command_points"] == 2
    assert plan([marines] * 4, [TERMINATORS], command_points=1, edition=edition, help=False)["command_points"] == 1


def test_no_stratagem_is_used_again_or_on_a_battle_shocked_unit(plan):
    rerolling = {"unit": "Hammerhead Gunship", "rules": ["Command Re-roll/A wound roll"]}
    assert plan([rerolling, "Exocrine"], [RHINO], command_points=3)["command_points"] == 0
    assert plan([{"unit": "Exocrine", "state": ["battle-shocked"]}], [RHINO], command_points=3)["command_points"] == 0


def test_a_stratagem_of_the_command_phase_is_not_placed_in_a_later_one(plan):
    exocrine = {"unit": "Exocrine", "detachments": ["Invasion Fleet"]}
    steps = plan([exocrine] * 2, [RHINO], command_points=3, help=False)["steps"]
    assert [rule.partition("/")[0] for step in steps for rule in step["rules"]] == ["Command Re-roll"]


def test_a_cp_does_not_buy_the_charge(plan):
    def rules(*situation):
        dreadnought = {"attacker": unit("Redemptor Dreadnought"), "situation": situation}
        return plan([dreadnought], [TERMINATORS], phase="fight", command_points=1)["steps"][0]["rules"]

    assert rules("charged") == ["Crushing Impact"]
    assert rules() != ["Crushing Impact"]


def test_an_observer_guides_the_others_and_is_not_guided_itself(plan):
    answer = plan(TAU, [RHINO, TERMINATORS], split_fire=False)
    observers, spotted = ([mark[key] for mark in answer["marks"]] for key in ("attacker", "defender"))
    assert 0 in observers
    assert len(set(observers)) == len(set(spotted)) == len(answer["marks"])
    for step in answer["steps"]:
        guided = any(rule.startswith("For the Greater Good") for rule in step["rules"])
        assert guided == (step["attacker"] not in observers and step["defender"] in spotted)
        assert ("Forward Observers" in step["rules"]) == (0 in step["helped_by"])
    assert answer["value"] > plan(TAU, [RHINO, TERMINATORS], split_fire=False, help=False)["value"]
    assert not any("Greater" in rule for rule in plan(TAU[2:3], [RHINO])["steps"][0]["rules"])


def test_help_from_a_hit_reaches_only_later_attacks_on_that_target(plan):
    steps = plan(["Tyrannofex", "Exocrine", "Gladiator Lancer"], [TERMINATORS])["steps"]
    assert [(step["attacker"], step["rules"]) for step in steps if step["attacker"] != 2] == [
        (1, []),
        (0, ["Symbiotic Targeting"]),
    ]
    assert [step["rules"] for step in steps if step["attacker"] == 2] == [[]]


def test_a_mark_goes_on_one_enemy_and_is_not_placed_twice(plan):
    answer = plan(["Hellblaster Squad"] * 2, [RHINO, TERMINATORS], edition=10)
    assert [(mark["attacker"], mark["rules"]) for mark in answer["marks"]] == [(None, ["Oath of Moment"])]
    sworn = {"unit": "Hellblaster Squad", "rules": ["Oath of Moment"]}
    assert plan([sworn, "Hellblaster Squad"], [RHINO, TERMINATORS], edition=10)["marks"] == []


def test_a_step_says_what_the_defenders_best_stratagem_makes_of_it(plan, odds):
    guns = {"weapons": [{**LASCANNONS, "count": 8}]}
    reply = plan([guns], [RHINO])["steps"][0]["reply"]
    assert (reply["rules"], reply["cost"]) == (["Smokescreen"], 1)
    assert reply["destroyed"] == odds(guns, {"unit": RHINO, "rules": ["Smokescreen"]})["destroyed"]
    assert plan([guns], [RHINO], defender_command_points=0)["steps"][0]["reply"] is None


@pytest.mark.parametrize(
    ("body", "field"),
    [
        (request([], [RHINO]), "attackers"),
        (request(["Exocrine"], [RHINO] * 31), "defenders"),
        (request(["Exocrin3x"], [RHINO]), "attackers.0.attacker.unit"),
        (request(["Exocrine"], [RHINO, {}]), "defenders.1.defender"),
        (request([{"attacker": unit("Exocrine"), "targets": [1]}], [RHINO]), "attackers.0.targets.0"),
        (request([{"attacker": unit("Exocrine"), "targets": [0, 0]}], [RHINO]), "attackers.0.targets.1"),
        (request([{"attacker": unit("Exocrine"), "targets": [True]}], [RHINO]), "attackers.0.targets.0.defender"),
        (request(["Exocrine"], [{"defender": unit(RHINO), "worth": -1}]), "defenders.0.worth"),
        (request(["Exocrine"], [{"defender": {"unit": RHINO, "wounds_lost": 10}}]), "defenders.0.defender.wounds_lost"),
        (request(["Exocrine"], [RHINO], goal="win"), "goal"),
        (request(["Exocrine"], [RHINO], edition=9), "edition"),
        (request(["Exocrine"], [RHINO], command_points=21), "command_points"),
    ],
)
def test_a_mistake_is_refused_with_its_field(client, body, field):
    response = client.post("/api/v1/plan", json=body)
    assert (response.status_code, response.json["error"]["field"]) == (422, field)
