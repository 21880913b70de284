"""Facts imply facts, and those that contradict each other give way (docs/notation.md, What a rule needs)."""

import json
from pathlib import Path

import pytest

from tests.views.visit import Visit
from webapp.rules.book import BookError, read_book

CASES = [json.loads(line) for line in (Path(__file__).parents[1] / "cases" / "implied.jsonl").read_text().splitlines()]
BY_THE_BOOK = [*CASES[4:9], CASES[10]]

TARGET = {"keywords": ["Infantry"], "models": [{"toughness": 4, "save": 3, "wounds": 400}]}
BERZERKERS = {"unit": "Khorne Berzerkers", "faction": "World Eaters", "detachments": ["Berzerker Warband"]}
ABERRANTS = {
    "unit": "Aberrants",
    "state": ["arrived"],
    "detachments": ["Host of Ascension"],
    "own_rule": ["if charged: +1 attacks"],
}
FRAGDRILL = {"unit": "Tectonic Fragdrill"}
INTERCESSORS = {"unit": "Intercessor Squad"}


def mean(answer):
    return answer["wounds_lost"]["mean"]


@pytest.fixture
def spend(client):
    def post(attacker, defender=TARGET, **rest):
        request = {"attacker": attacker, "defender": defender, "goal": "damage", **rest}
        response = client.post("/api/v1/advice", json=request)
        assert response.status_code == 200, response.json
        return response.json

    return post


@pytest.mark.parametrize("case", BY_THE_BOOK, ids=[case["name"] for case in BY_THE_BOOK])
def test_a_request_gives_what_it_implies(odds, case):
    answer, same = odds(**case["request"]), odds(**case["same_as"])
    assert answer["wounds_lost"]["pmf"] == pytest.approx(same["wounds_lost"]["pmf"], abs=1e-9)
    assert mean(answer) > 0


def test_a_rule_for_attached_units_warns_a_tank_and_counts_for_a_led_squad(odds):
    request = CASES[6]["request"]
    tank = odds(**request)
    assert tank["warnings"][0].startswith("Grotesque Fortitude is not counted.")
    assert tank["command_points"]["defender"] == 0
    squad = {**request["defender"], "unit": "Plague Marines", "leader": {"unit": "Malignant Plaguecaster"}}
    led = odds(request["attacker"], squad)
    assert (led["warnings"], led["command_points"]["defender"]) == ([], 1)


@pytest.mark.parametrize(("size", "counts"), [(5, True), (10, False)])
def test_a_transport_helps_only_as_many_models_as_it_holds(odds, size, counts):
    squad = {"unit": "Dire Avengers", "size": size}
    helped = odds({**squad, "rules": ["Falcon/Fire Support"]}, TARGET)
    assert (mean(helped) > mean(odds(squad, TARGET)) + 1e-9) is counts


def test_a_rules_trigger_counts_for_the_units_other_rules(odds):
    tough = {"models": [{"toughness": 6, "save": 3, "wounds": 400}]}
    implied = odds({**BERZERKERS, "rules": ["Hack and Slash"]}, tough, phase="fight")
    plain = {**BERZERKERS, "modifiers": {"ap": 1}}
    assert mean(implied) == pytest.approx(mean(odds(plain, tough, phase="fight", situation=["charged"])))
    assert mean(implied) > mean(odds(plain, tough, phase="fight")) + 1


def test_a_charge_means_that_the_target_was_charged(odds):
    braced = {**TARGET, "own_rule": ["incoming, if was-charged: -1 to hit"]}
    charged, told = (
        odds(INTERCESSORS, defender, phase="fight", situation=["charged"])
        for defender in (braced, {**TARGET, "modifiers": {"hit": -1}})
    )
    assert mean(charged) == pytest.approx(mean(told))


def test_an_aura_is_on_only_in_melee_and_can_be_ignored(odds):
    marines, gift = {"unit": "death-guard/plague-marines"}, "Nurgle’s Gift (Aura)"
    tough = {"models": [{"toughness": 5, "save": 3, "wounds": 400}]}
    assert mean(odds(marines, tough)) < mean(odds({**marines, "rules": [gift]}, tough))
    fights = [odds({**marines, field: [gift]}, tough, phase="fight") for field in ("rules_off", "rules")]
    assert mean(fights[0]) < mean(odds(marines, tough, phase="fight")) == mean(fights[1])


@pytest.mark.parametrize(
    ("attacker", "phase", "situation", "rules", "kept", "gave_way"),
    [
        (INTERCESSORS, "shooting", ["stationary", "advanced"], [], ["advanced"], "Stationary gave way to Advanced"),
        (INTERCESSORS, "shooting", ["engaged"], ["Explosives"], ["engaged"], "Explosives gave way to Engaged"),
        (ABERRANTS, "fight", ["charged"], ["Tunnel Crawlers"], [], "Charged gave way to Tunnel Crawlers"),
        ({**FRAGDRILL, "own_rule": ["lance"]}, "fight", ["charged"], [], [], "Charged gave way to Tectonic Fragdrill"),
    ],
)
def test_the_answer_says_which_fact_gave_way(odds, attacker, phase, situation, rules, kept, gave_way):
    answer = odds({**attacker, "rules": rules}, TARGET, phase=phase, situation=situation)
    assert [warning.startswith(gave_way) for warning in answer["warnings"]] == [True]
    assert mean(answer) == pytest.approx(mean(odds(attacker, TARGET, phase=phase, situation=kept)))


def test_a_unit_may_remain_stationary_and_then_charge(odds):
    assert odds(BERZERKERS, TARGET, phase="fight", situation=["stationary", "charged"])["warnings"] == []


@pytest.mark.parametrize("attacker", [FRAGDRILL, {**ABERRANTS, "rules": ["Tunnel Crawlers"]}])
def test_a_forbidden_charge_fails_in_an_exchange(client, attacker):
    request = {"phase": "fight", "charge": 4, "attacker": attacker, "defender": INTERCESSORS}
    answer = client.post("/api/v1/exchange", json=request).json
    assert (answer["charge"]["chance"], mean(answer["defender"])) == (0, 0)
    assert answer["warnings"][0].startswith("Charged gave way")


@pytest.mark.parametrize(
    ("able", "unable", "rule"),
    [
        ({"attacker": INTERCESSORS}, {"situation": ["engaged"]}, "Explosives"),
        ({"attacker": INTERCESSORS}, {"situation": ["target-engaged"]}, "Explosives"),
        ({"attacker": {"unit": "Goliath Rockgrinder"}, "phase": "fight"}, {"attacker": FRAGDRILL}, "Crushing Impact"),
        ({"attacker": {"unit": "Haruspex"}, "phase": "fight"}, {"situation": ["advanced"]}, "Crushing Impact"),
    ],
)
def test_best_spend_does_not_advise_what_the_facts_rule_out(spend, able, unable, rule):
    assert rule in str(spend(**able)["best"])
    assert rule not in str(spend(**able | unable)["best"])


def test_best_spend_does_not_credit_a_stratagem_with_the_charge(spend):
    tough = {"models": [{"toughness": 6, "save": 3, "wounds": 400}]}
    assert spend(BERZERKERS, tough, phase="fight")["untriggered"] == {"Hack and Slash": ["charged"]}
    stated = spend(BERZERKERS, tough, phase="fight", situation=["charged"])
    implied = spend({**BERZERKERS, "rules": ["Hack and Slash"]}, tough, phase="fight")
    assert (implied["best"], implied["untriggered"]) == (stated["best"], {})


FIGHT = "/?a=world-eaters/khorne-berzerkers&a.detachments=berzerker-warband&d=necrons/lychguard&phase=fight&v=1"
HACK = "berzerker-warband/hack-and-slash"


def test_an_implied_fact_is_ticked_and_goes_with_its_rule(client):
    page = Visit(client, f"{FIGHT}&tab=rules").tap(HACK)
    assert page.is_on("charged")
    assert "by Hack and Slash" in page.switch("charged").text
    assert page.submit().address == page.address
    assert not page.tap(HACK).is_on("charged")


@pytest.mark.parametrize("tab", ["rules", "odds"])
def test_turning_an_implied_fact_off_turns_its_rule_off(client, tab):
    page = Visit(client, f"{FIGHT}&a.rules={HACK}&tab={tab}").tap("charged")
    assert not page.is_on("charged")
    assert not page.is_on(HACK)
    assert page.text("#notices") == "Hack and Slash is off too, since it needs Charged."


def test_charged_stands_beside_a_fights_answer_with_its_odds(client):
    page = Visit(client, FIGHT)
    assert page.switch("charged").parent["id"] == "facts"
    tapped = page.tap("charged")
    assert "situation=charged" in tapped.address
    assert page.promises(page.outlook("charged"), tapped)
    for address in (
        FIGHT.replace("=fight", "=shooting"),
        "/?a=genestealer-cults/tectonic-fragdrill&d=orks/boyz&phase=fight",
    ):
        for tab in ("odds", "rules"):
            assert not any(map(Visit(client, f"{address}&tab={tab}").switch, ("charged", "core/crushing-impact")))


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("other", ["core/explosives", "advanced"])
def test_the_latest_tap_wins_and_gives_what_it_promised(client, other, step):
    first, second = ["engaged", other][::step]
    page = Visit(client, "/?a=adeptus-astartes/intercessor-squad&d=orks/boyz&tab=rules&v=1").tap(first)
    after = page.tap(second)
    assert (after.is_on(first), after.is_on(second)) == (False, True)
    assert "gave way to" in after.text("#notices")
    if page.switch(second).select_one(".outlook"):
        said = page.outlook(second)
        assert after.figures() == page.figures() if said == "no effect" else page.promises(said, after)


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "ability", "needs": "if charged"},
        {"needs": "weapon Bolt rifle"},
        {"needs": "against Vehicle"},
        {"needs": "with Oath of Moment"},
        {"option_needs": {"Croak": "if charged"}},
        {"on_when": "if charged"},
    ],
)
def test_the_book_refuses_needs_that_it_cannot_judge(fields):
    with pytest.raises(BookError, match=r"needs|on_when"):
        list(read_book("toads", {"Pond": {"Leap": {"kind": "stratagem", "effects": ["stealth"], **fields}}}))


def test_a_rule_that_needs_engaged_never_holds_at_a_far_distance(client, odds):
    rule = "fellhammer-siege-host/point-blank-destruction"
    attacker = {"unit": "Legionaries", "faction": "Chaos Space Marines", "detachments": ["Fellhammer Siege-host"]}
    answer = odds({**attacker, "rules": ["Point-blank Destruction"]}, TARGET, distance=12)
    assert any("gave way to the distance" in warning for warning in answer["warnings"])
    assert mean(answer) == pytest.approx(mean(odds(attacker, TARGET, distance=12)))

    address = "/?a=chaos-space-marines/legionaries&a.detachments=fellhammer-siege-host&d=orks/boyz&distance=12&v=1"
    page = Visit(client, address).tab("rules").tap(rule)
    assert page.is_on(rule)
    assert page.is_on("engaged")
    assert "distance" not in page.link
    assert page.tab("odds").do("shoot:12").link == address
