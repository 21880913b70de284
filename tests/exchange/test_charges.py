"""Several charges, against every way of rolling them, and against focus fire and the exchange."""

from functools import cache
from itertools import product

import pytest

from tests.exchange.squads import having, marines, unit

TERMINATORS = marines("Terminator Squad", models_left=3)
STEALERS, HARUSPEX, GAUNTS = unit("Genestealers", size=10), unit("Haruspex"), unit("Hormagaunts")
ROLLS = [first + second for first, second in product(range(1, 7), repeat=2)]


@pytest.fixture
def charges(client):
    def post(*chargers, status=200, **rest):
        attackers = [{"attacker": side, "gap": gap, **dict(*more)} for side, gap, *more in chargers]
        body = {"attackers": attackers, **({} if "defenders" in rest else {"defender": TERMINATORS}), **rest}
        response = client.post("/api/v1/charges", json=body)
        assert response.status_code == status, response.json
        return response.json

    return post


def brute_force(needed, worth, reroll=True):
    """The best mean of `worth(landed)`, over every order and every use of the re-roll, roll by roll."""

    @cache
    def value(left, landed, in_hand):
        def rolled(at, total, may_reroll, in_hand):
            if total >= needed[at]:
                return value(left - {at}, landed | {at}, in_hand)
            again = sum(rolled(at, second, False, False) for second in ROLLS) / 36 if may_reroll else 0
            return max(again, value(left - {at}, landed, in_hand))

        means = (sum(rolled(at, total, in_hand, in_hand) for total in ROLLS) / 36 for at in left)
        return max(means) if left else worth(landed)

    return value(frozenset(range(len(needed))), frozenset(), reroll)


@pytest.mark.parametrize(("edition", "gaps"), [(11, (9, 5, 7)), (11, (4, 11, 8)), (10, (10, 10, 6))])
def test_the_kill_and_the_reroll_agree_with_brute_force(charges, client, edition, gaps):
    sides = [STEALERS, unit("Genestealers"), GAUNTS]  # All have Damage 1, so their order does not matter.
    target = TERMINATORS | {"own_rule": ["cannot attack"]}

    def dies(landed):
        attackers = [{"attacker": sides[at], "phase": "fight", "situation": ["charged"]} for at in sorted(landed)]
        body = {"edition": edition, "defender": target, "attackers": attackers}
        return client.post("/api/v1/focus", json=body).json["destroyed"] if landed else 0.0

    found = charges(*zip(sides, gaps, strict=True), edition=edition, defender=target, goal="destroy")
    needed, dies = [gap - (edition == 10) for gap in gaps], cache(dies)
    assert found["destroyed"] == pytest.approx(brute_force(needed, dies, False))
    assert found["command_reroll"]["destroyed"] == pytest.approx(brute_force(needed, dies))
    assert found["at_least_one"] == pytest.approx(brute_force(needed, bool, False))
    assert found["lands"] == pytest.approx([sum(total >= each for total in ROLLS) / 36 for each in needed])
    landing = charges(*zip(sides, gaps, strict=True), edition=edition, goal="land")
    assert landing["command_reroll"]["at_least_one"] == pytest.approx(brute_force(needed, bool))


def test_the_reroll_is_shared_between_targets_and_its_policy_gives_its_figures(charges):
    chargers = [(STEALERS, 9, {"target": 0}), (HARUSPEX, 6, {"target": 0}), (GAUNTS, 7, {"target": 1})]
    defenders = [{"defender": TERMINATORS}, {"defender": unit("Cadian Shock Troops", "Astra Militarum")}]

    def points(answer):
        return sum(each["points_lost"] for each in answer["defenders"])

    @cache
    def dealt(landed):
        sure = [
            (side, 2 if at in landed else 12, more | {"charge_modifier": -(at not in landed)})
            for at, (side, _, more) in enumerate(chargers)
        ]
        return points(charges(*sure, defenders=defenders))

    found = charges(*chargers, defenders=defenders, goal="points")["command_reroll"]
    assert points(found) == pytest.approx(brute_force([9, 6, 7], dealt))
    policy = {(frozenset(each["landed"]), frozenset(each["failed"])): each for each in found["policy"]}

    def played(landed, failed, in_hand):
        if not (left := {0, 1, 2} - landed - failed):
            return dealt(landed)
        at, again = (policy[landed, failed][key] for key in ("roll", "reroll")) if in_hand else (min(left), False)
        lands = sum(total >= chargers[at][1] for total in ROLLS) / 36
        second = lands * played(landed | {at}, failed, False) + (1 - lands) * played(landed, failed | {at}, False)
        missed = second if again else played(landed, failed | {at}, in_hand)
        return lands * played(landed | {at}, failed, in_hand) + (1 - lands) * missed

    assert played(frozenset(), frozenset(), True) == pytest.approx(points(found))


@pytest.mark.parametrize("edition", [11, 10])
@pytest.mark.parametrize("defender", [unit("Lictor"), having(unit("Barbgaunts"), "Disruption Bombardment")])
def test_one_charge_is_the_exchange(charges, client, edition, defender):
    attacker = marines("Assault Intercessor Squad", own_rule=["+1 to charge"])
    body = {"attacker": attacker, "defender": defender, "phase": "fight", "charge": 8, "edition": edition}
    exchange, found = (
        client.post("/api/v1/exchange", json=body).json,
        charges((attacker, 8), defender=defender, edition=edition),
    )
    assert found["destroyed"] == pytest.approx(exchange["charge"]["and_kill"])
    assert found["points_traded"] == pytest.approx(exchange["points_traded"])
    body["attacker"] = having(attacker, "Command Re-roll (charge)")
    again = client.post("/api/v1/exchange", json=body).json
    assert found["command_reroll"]["destroyed"] == pytest.approx(again["charge"]["and_kill"])


@pytest.mark.parametrize(("edition", "gap"), [(11, 9), (10, 10)])
def test_a_deep_strike_needs_a_nine_and_counts_as_arriving(charges, edition, gap):
    eager = STEALERS | {"own_rule": ["if arrived: +1 to charge"]}
    plain, helped = charges((STEALERS, "deep-strike"), (eager, "deep-strike"), edition=edition)["charges"]
    assert (plain["gap"], plain["needed"], helped["needed"]) == (gap, 9, 8)


def test_the_charge_that_matters_is_rolled_first_and_the_other_gets_what_is_left(charges):
    order = charges((GAUNTS, 7), (STEALERS, 7))["command_reroll"]["order"]
    assert [(each["roll"], each["reroll"]) for each in order] == [(1, True), (0, True)]


def test_no_command_reroll_for_a_unit_that_has_its_own_or_is_battle_shocked(charges):
    own, shocked = STEALERS | {"own_rule": ["re-roll charges"]}, STEALERS | {"state": ["battle-shocked"]}
    found = charges((own, 7), (shocked, 7))
    assert found["lands"] == found["command_reroll"]["lands"] == pytest.approx([1 - (15 / 36) ** 2, 21 / 36])
    assert found["command_reroll"]["used"] == 0


def test_a_command_reroll_that_is_on_is_not_placed_again(charges):
    found = charges((having(STEALERS, "Command Re-roll (charge)"), 7), (HARUSPEX, 7))
    assert [each["with_command_reroll"] for each in found["charges"]] == [None, None]


def test_a_unit_in_the_fight_already_counts_for_the_kill_and_not_as_a_charge(charges):
    found = charges((STEALERS, 0, {"situation": ["charged"]}), (HARUSPEX, 12))
    assert found["at_least_one"] == pytest.approx(1 / 36)
    assert found["destroyed"] == pytest.approx(charges((STEALERS, 2), (HARUSPEX, 12))["destroyed"])


@pytest.mark.parametrize(
    ("chargers", "field"),
    [
        *(([(STEALERS, gap)], "attackers.0.gap") for gap in (13, -1, "far", 2.5, True, None)),
        ([(STEALERS, 7, {"target": 1})], "attackers.0.target"),
        ([(STEALERS, 7, {"situation": ["charging"]})], "attackers.0.situation.0"),
        ([(STEALERS, 7)] * 6, "attackers"),
        ([], "attackers"),
    ],
)
def test_mistakes_name_their_field(charges, chargers, field):
    assert charges(*chargers, status=422)["error"]["field"] == field
