from itertools import product

import pytest

from tests.views.player import Player
from tests.views.visit import Visit
from webapp.exchange.context import ExchangeContext
from webapp.rules.resolve.plan import PlanCache, Planner


def tyranids(name, *rules, **more):
    return {"faction": "Tyranids", "unit": name, "rules": list(rules), **more}


def marines(name="Intercessor Squad", *rules, **more):
    return {"faction": "Adeptus Astartes", "unit": name, "rules": list(rules), **more}


HARMLESS = {"weapons": [{"attacks": 1, "skill": 2, "strength": 1, "damage": 1}], "own_rule": ["cannot attack"]}
PASSIVE = {"own_rule": ["cannot attack"]}


@pytest.fixture
def exchange(client):
    def post(attacker, defender, phase="fight", **rest):
        body = {"attacker": attacker, "defender": defender, "phase": phase, **rest}
        response = client.post("/api/v1/exchange", json=body)
        assert response.status_code == 200, response.json
        return response.json

    return post


@pytest.mark.parametrize(
    ("edition", "gap", "modifier", "ways"),
    [(11, 9, 0, 10), (10, 10, 0, 10), (11, 8, 1, 21), (11, 12, -1, 0), (10, 3, 0, 36)],
)
def test_charge_odds(exchange, edition, gap, modifier, ways):
    found = exchange(tyranids("Haruspex"), marines(), edition=edition, charge=gap, charge_modifier=modifier)
    assert found["charge"]["chance"] == pytest.approx(ways / 36)


def test_charge_and_kill_is_the_charge_times_the_plain_matchup(exchange, odds):
    plain = odds(tyranids("Haruspex"), marines(), phase="fight", situation=["charged"])
    found = exchange(tyranids("Haruspex"), marines(), charge=7)
    assert found["charge"]["and_kill"] == pytest.approx(21 / 36 * plain["destroyed"])


def test_the_defenders_rules_slow_a_charge_and_the_attackers_can_stop_overwatch(exchange):
    assert exchange(marines(), tyranids("Barbgaunts", "Disruption Bombardment"), charge=7)["charge"]["needed"] == 9
    shot = exchange(marines(), tyranids("Termagants", "Fire Overwatch"), charge=7)
    spared = exchange(marines(own_rule=["no overwatch"]), tyranids("Termagants", "Fire Overwatch"), charge=7)
    assert shot["attacker"]["wounds_lost_to"]["overwatch"] > 0
    assert "overwatch" not in spared["attacker"]["wounds_lost_to"]
    assert spared["no_effect"][0].startswith("Fire Overwatch")


def test_a_rule_that_waits_for_a_roll_is_listed_when_the_defender_strikes_back(exchange):
    found = exchange(marines(), tyranids("Lictor", own_rule=["on roll 4+: +1 strength"]), charge=5)
    assert "Your own rule: On a 4+, +1 Strength." in found["applied"]


@pytest.mark.parametrize(
    "lines",
    [
        ["+1 attacks per 2 models"],
        ["if below-half: +1 to hit", "if below-starting: +1 to battle-shock"],
        ["if 8+ models: +1 to wound", "if 6+ models: heal D3 wounds"],
    ],
)
def test_work_shared_between_survivors_changes_no_figure(exchange, monkeypatch, lines):
    sides = marines(size=10, own_rule=lines), tyranids("Hormagaunts", own_rule=lines)
    shared, seen, make = exchange(*sides), ExchangeContext._view, Planner.make
    monkeypatch.setattr(
        ExchangeContext, "_view", lambda *given: (found := seen(*given))._replace(condition_key=found.unit)
    )
    monkeypatch.setattr(Planner, "make", lambda planner: setattr(planner, "cache", PlanCache()) or make(planner))
    apart = exchange(*sides)
    for side, part in product(("attacker", "defender"), ("battle_shock", "gets_back", "wounds_lost_to")):
        assert shared[side][part] == pytest.approx(apart[side][part], abs=1e-12)


def test_a_rule_that_waits_for_losses_is_listed_as_applied(exchange):
    lines = ["if below-half: +1 to wound"]
    plain, ruled = (exchange(marines(size=10), tyranids("Hormagaunts", own_rule=each)) for each in ([], lines))
    assert ruled["attacker"]["wounds_lost"]["mean"] > plain["attacker"]["wounds_lost"]["mean"]
    assert any("below half-strength" in note for note in ruled["applied"])


def test_the_order_can_be_set(exchange):
    assert exchange(marines(), tyranids("Lictor"), charge=5)["strikes_first"]["attacker"] == 1
    assert exchange(marines(), tyranids("Lictor"), charge=5, first="defender")["strikes_first"]["defender"] == 1


@pytest.mark.parametrize(
    ("state", "rules", "fails"), [([], [], 21 / 36), (["synapse-range"], [], 35 / 216), ([], ["Insane Bravery"], 0)]
)
def test_battle_shock_at_leadership_8(exchange, state, rules, fails):
    found = exchange(HARMLESS, tyranids("Termagants", *rules, models_left=4, state=state), "shooting")["defender"]
    assert (found["below_half"], found["battle_shock"]["tests"]) == (1, 1)
    assert found["battle_shock"]["fails"] == pytest.approx(fails)


def test_a_forced_test_leaves_a_unit_shocked_until_it_passes_another(exchange):
    found = exchange(
        tyranids("Neurolictor", "Neural Disruption", **PASSIVE), marines("Intercessor Squad", "Insane Bravery")
    )
    assert found["defender"]["battle_shock"] == pytest.approx(
        {"by_rules": 10 / 36, "tests": 10 / 36, "fails": (10 / 36) ** 2}
    )


def test_a_modifier_to_one_rules_test_reaches_no_other(exchange):
    found = exchange(tyranids("Neurotyrant", "Shadow in the Warp", **PASSIVE), marines(**PASSIVE))["defender"]
    assert found["battle_shock"]["by_rules"] == pytest.approx(21 / 36)
    assert found["battle_shock"]["fails"] == pytest.approx(21 / 36 * 10 / 36)


def test_a_test_inside_a_rule_is_taken_once(exchange, odds):
    roaring = tyranids("Haruspex", "Savage Roar", detachments=["Crusher Stampede"], **PASSIVE)
    found = exchange(marines(), roaring)
    assert found["attacker"]["battle_shock"]["by_rules"] == pytest.approx(10 / 36)
    plain = odds(marines(), roaring, phase="fight")
    assert found["defender"]["wounds_lost"]["pmf"] == pytest.approx(plain["wounds_lost"]["pmf"])


def test_a_rules_price_and_its_gain_share_one_roll(exchange):
    gambler = tyranids(
        "Haruspex",
        wounds_lost=13,
        own_rule=["cannot attack", "on roll 1-3: suffers 1 mortal wound", "on roll 1-3: 40 mortal wounds, +1 to hit"],
    )
    found = exchange(gambler, marines(**PASSIVE), "shooting")
    assert (found["attacker"]["destroyed"], found["defender"]["destroyed"]) == pytest.approx((0.5, 0))


def test_a_price_paid_after_attacking(exchange):
    found = exchange(tyranids("Harridan", "Frenzied Metabolism"), marines(), "shooting")
    assert found["attacker"]["wounds_lost_to"] == pytest.approx({"price": 5 / 6 * 2})


@pytest.mark.parametrize(("line", "fails"), [("+1 to hazard rolls", 1 / 6), ("re-roll hazard rolls", 1 / 9)])
def test_hazard_rolls_can_be_eased(exchange, line, fails):
    found = exchange(tyranids("Haruspex", own_rule=["hazardous", line]), marines(), "shooting")
    assert found["attacker"]["wounds_lost_to"] == pytest.approx({"hazardous": 3 * fails})


def test_a_rule_makes_the_enemys_weapons_hazardous(exchange):
    found = exchange(marines(), marines(own_rule=["cannot attack", "melee: enemy weapons are hazardous"]))
    assert found["attacker"]["wounds_lost_to"] == pytest.approx({"hazardous": 5 / 3})
    assert not exchange(marines(), marines(own_rule=["cannot attack", "psychic: enemy weapons are hazardous"]))[
        "attacker"
    ]["wounds_lost_to"]


def test_a_price_paid_at_the_end_of_the_phase_costs_no_attacks(exchange):
    doomed = marines(own_rule=["suffers 10 mortal wounds at the end of the phase"])
    found, free = exchange(doomed, marines()), exchange(marines(), marines())
    assert found["attacker"]["destroyed"] == pytest.approx(1)
    assert found["defender"]["wounds_lost"]["pmf"] == pytest.approx(free["defender"]["wounds_lost"]["pmf"])


def test_grisly_spectacle_needs_a_kill(exchange):
    found = exchange(tyranids("Haruspex"), marines(**PASSIVE))
    (tests,) = found["bystanders"]
    assert tests["tests"] == pytest.approx(found["defender"]["destroyed"])
    assert tests["fails_by_leadership"]["7"] == pytest.approx(tests["tests"] * 15 / 36)


@pytest.mark.parametrize(
    ("detachment", "rule", "name", "losses", "wounds", "models"),
    [
        ("Assimilation Swarm", "Feed the Swarm", "Haruspex", {"wounds_lost": 3}, 8 / 3, 0),
        ("Assimilation Swarm", "Feed the Swarm", "Termagants", {"models_left": 6}, 3, 3),
        ("Assimilation Swarm", "Feed the Swarm", "Zoanthropes", {"models_left": 2, "wounds_lost": 1}, 3, 1),
        ("Assimilation Swarm", "Rapacious Hunger", "Haruspex", {"wounds_lost": 3}, 0, 0),
        ("Subterranean Assault", "Replenishing Swarms", "Termagants", {"models_left": 7}, 8 / 3, 8 / 3),
        ("Subterranean Assault", "Replenishing Swarms", "Haruspex", {"wounds_lost": 5}, 3, 0),
    ],
)
def test_what_comes_back(exchange, detachment, rule, name, losses, wounds, models):
    found = exchange(HARMLESS, tyranids(name, rule, detachments=[detachment], **losses))
    assert found["defender"]["gets_back"] == pytest.approx({"wounds": wounds, "models": models})


def test_only_the_slain_shoot_on_death(exchange, odds):
    killer = marines(own_rule=["cannot attack", "3 mortal wounds"])
    assert not exchange(killer, tyranids("Termagants", own_rule=["shoots on death"]), "shooting")["attacker"][
        "wounds_lost_to"
    ]
    killer = marines(own_rule=["cannot attack", "after attacking: 3 mortal wounds"])
    found = exchange(killer, tyranids("Termagants", own_rule=["shoots on death"]), "shooting")
    plain = odds(tyranids("Termagants", models_left=3), marines())
    assert found["attacker"]["wounds_lost"]["pmf"] == pytest.approx(plain["wounds_lost"]["pmf"])


def test_points_are_lost_in_step_with_wounds(exchange):
    found = exchange(tyranids("Haruspex"), marines())
    shares = [
        side["points"] * side["wounds_lost"]["mean"] / (len(side["wounds_lost"]["pmf"]) - 1)
        for side in (found["attacker"], found["defender"])
    ]
    assert min(shares) > 0
    assert found["points_traded"] == pytest.approx(shares[1] - shares[0])


def test_a_rule_with_no_lines_is_named(exchange):
    found = exchange(marines(), tyranids("Termagants"))
    assert any(note.startswith("Skulking Horrors") for note in found["not_counted"])


def test_plain_profiles_say_what_they_lack(exchange):
    found = exchange(HARMLESS, tyranids("Haruspex"), charge=7)
    assert found["attacker"]["wounds_lost"]["mean"] == 0
    assert found["points_traded"] is None
    assert "Plain weapons" in found["notes"][0]


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"charge": 13}, "charge"),
        ({"charge": True}, "charge"),
        ({"charge": 7, "phase": "shooting"}, "charge"),
        ({"first": "me"}, "first"),
        ({"charge_modifier": 7}, "charge_modifier"),
        ({"defender": {}}, "defender"),
    ],
)
def test_bad_input_is_placed(client, change, field):
    response = client.post(
        "/api/v1/exchange", json={"attacker": marines(), "defender": marines(), "phase": "fight", **change}
    )
    assert (response.status_code, response.json["error"]["field"]) == (422, field)


def test_the_panel_offers_what_each_side_can_use(client, exchange):
    url = exchange(marines(), tyranids("Termagants", detachments=["Invasion Fleet"]), charge=7)["url"]
    page = Visit(client, url).soup
    ours, theirs = ({each["id"].split("/")[1] for each in page.select(f"[id^='{side}.rules.']")} for side in "ad")
    assert {
        "death-frenzy",
        "endless-swarm",
        "fire-overwatch",
        "counter-offensive",
        "insane-bravery",
        "adrenal-surge",
    } <= theirs
    assert "command-re-roll-charge" in ours - theirs
    assert "fire-overwatch" not in ours
    assert "pile-in" in page.select_one("#exchange-account").text.lower()


@pytest.mark.parametrize(
    "query",
    [
        "charge=far&a=tyranids/haruspex&d=tyranids/haruspex&v=1",
        "a.rules=nothing&a=tyranids/haruspex&d=tyranids/haruspex&v=1",
    ],
)
def test_a_bad_link_gets_a_notice(client, query):
    for path in ("/exchange", "/focus"):
        assert Visit(client, f"{path}?{query}").text("#notices")


def test_a_player_sets_a_charge_and_switches_overwatch(page):
    player = Player(page, "/?a=tyranids/genestealers&d=adeptus-astartes/intercessor-squad&phase=fight&v=1")
    player.tab("Exchange").choose("charge", "9")
    assert "Needs 9+" in player.text("#exchange")
    assert "28%" in player.text("#exchange .figures")
    assert "… to Overwatch" in player.tap("Fire Overwatch").text("#exchange")
    assert "… to Overwatch" not in player.tap("Fire Overwatch").text("#exchange")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("edition", [11, 10])
def test_mortal_wounds_pick_out_characters_as_in_the_plain_matchup(exchange, odds, edition):
    attacker = {**HARMLESS, "own_rule": ["cannot attack", "2D6 mortal wounds with precision"]}
    character = {"count": 1, "toughness": 4, "save": 3, "wounds": 3, "character": True, "feel_no_pain": 5}
    defender = {"models": [{"count": 5, "toughness": 4, "save": 3, "wounds": 1}, character, {**character, "wounds": 4}]}
    found, plain = (
        exchange(attacker, defender, edition=edition),
        odds(attacker, defender, edition=edition, phase="fight"),
    )
    assert plain["models_slain"]["mean"] > 0
    assert found["defender"]["models_slain"]["pmf"] == pytest.approx(plain["models_slain"]["pmf"], abs=1e-12)
