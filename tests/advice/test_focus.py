from itertools import permutations

import pytest

from tests.reference import Matchup, Model, Rule, Weapon, activate, every_outcome
from tests.views.player import Player
from tests.views.visit import Visit
from webapp.advice.focus_lineup import MAX_ATTACKERS
from webapp.rules.resolve import plan as planning
from webapp.rules.resolve.plan import PlanCache, Planner


def gun(attacks, skill, strength, ap, damage, *abilities, **side):
    weapon = {
        "attacks": attacks,
        "skill": skill,
        "strength": strength,
        "ap": ap,
        "damage": damage,
        "abilities": abilities,
    }
    return {"attacker": {"weapons": [weapon], **side}}


def squad(count, wounds, **more):
    return {"models": [{"count": count, "toughness": 4, "save": 3, "wounds": wounds, **more}]}


def tyranids(name, **more):
    return {"attacker": {"faction": "Tyranids", "unit": name, **more}}


RIFLES, CANNON, BLAST = gun(4, 3, 4, -1, 1), gun(2, 3, 8, -3, 2), gun("D3", 3, 6, -2, "D3", "Blast")


@pytest.fixture
def focus(client):
    def post(attackers, defender, **rest):
        response = client.post("/api/v1/focus", json={"attackers": attackers, "defender": defender, **rest})
        assert response.status_code == 200, response.json
        return response.json

    return post


def volleys(dice, matchups, finisher):
    """The wounds left after each attacker. The last one is `finisher` against a unit below half-strength."""
    left, totals = None, []
    for matchup in matchups:
        weak = matchup is matchups[-1] and 2 * sum(map(bool, left)) < len(left)
        left = activate(dice, finisher if weak else matchup, left)
        totals.append(sum(left))
    return tuple(totals)


@pytest.mark.parametrize("edition", [11, 10])
def test_wounds_carry_over_and_rules_see_the_target_change(focus, edition):
    sword = gun(3, 4, 4, -2, 2, own_rule=["against below-half: +1 to wound"]) | {"phase": "fight"}
    found = focus([CANNON, BLAST, sword], squad(5, 2), edition=edition)
    models, blade = (Model(4, 3, 2),) * 5, (Weapon(3, 4, 4, -2, 2),)
    matchups = (
        Matchup(edition, (Weapon(2, 3, 8, -3, 2),), models),
        Matchup(edition, (Weapon("D3", 3, 6, -2, "D3", ("blast",)),), models),
        Matchup(edition, blade, models, melee=True),
    )
    ends, _ = every_outcome(volleys, matchups, Matchup(edition, blade, models, (Rule("wound", 1),), melee=True))
    for at, step in enumerate(found["steps"]):
        lost = [sum(chance for left, chance in ends.items() if left[at] == 10 - wounds) for wounds in range(11)]
        assert step["wounds_lost"]["pmf"] == pytest.approx(lost, abs=1e-9)
    assert found["last_not_needed"] == pytest.approx(sum(chance for left, chance in ends.items() if not left[1]))


def test_one_attacker_is_the_plain_matchup(focus, odds):
    attacker, defender = tyranids("Exocrine"), {"unit": "Intercessor Squad"}
    plain = odds(attacker["attacker"], defender)
    assert focus([attacker], defender)["steps"][0]["wounds_lost"] == plain["wounds_lost"]


def test_the_best_order_is_the_best_of_every_order(focus):
    attackers, defender = [RIFLES, CANNON, BLAST, gun(2, 2, 5, -1, 3)][::-1], squad(3, 3)
    best = focus(attackers, defender, goal="destroy")["best"]
    every = {order: focus([attackers[at] for at in order], defender)["destroyed"] for order in permutations(range(4))}
    assert best["exhaustive"]
    assert best["value"] == pytest.approx(max(every.values())) == every[tuple(best["order"])]
    assert best["value"] > min(every.values()) + 0.001
    worst = [attackers[at] for at in min(every, key=every.get)]
    assert focus(worst, defender, goal="destroy")["best"]["value"] == pytest.approx(best["value"])


def test_against_one_model_the_best_order_needs_fewest_units(focus):
    found = focus([RIFLES, gun(6, 2, 9, -4, 3)], squad(1, 4))
    assert found["best"]["order"] == [1, 0]
    assert found["best"]["value"] == pytest.approx(found["destroyed"])
    assert found["best"]["last_not_needed"] > found["last_not_needed"]


def test_a_fighter_is_never_moved_before_a_shooter(focus):
    best = focus([RIFLES, gun(6, 2, 9, -4, 3) | {"phase": "fight"}], squad(1, 4))["best"]
    assert (best["order"], best["orders"]) == ([0, 1], 1)


def test_identical_attackers_are_not_tried_in_each_others_places(focus):
    best = focus([RIFLES] * 5 + [CANNON], squad(5, 3))["best"]
    assert (best["orders"], best["orders_tried"], best["exhaustive"]) == (720, 720, True)


@pytest.mark.parametrize("goal", ["destroy", "damage", "slay-3"])
def test_no_move_or_swap_of_attackers_beats_the_best_order(focus, monkeypatch, goal):
    monkeypatch.setattr("webapp.advice.focus.MAX_ORDERS", 1)
    attackers = [RIFLES, CANNON, BLAST, gun(2, 2, 5, -1, 3), gun(3, 3, 9, -2, "D6")]
    best = focus(attackers, squad(5, 3), goal=goal)["best"]
    assert not best["exhaustive"]
    for first, second in permutations(range(5), 2):
        moved, swapped = list(best["order"]), list(best["order"])
        moved.insert(second, moved.pop(first))
        swapped[first], swapped[second] = swapped[second], swapped[first]
        for order in (moved, swapped):
            assert focus([attackers[at] for at in order], squad(5, 3), goal=goal)["value"] <= best["value"] + 1e-9


def test_every_order_of_five_is_tried(focus):
    best = focus([RIFLES, CANNON, BLAST, gun(2, 2, 5, -1, 3), gun(3, 3, 9, -2, "D6")], squad(5, 3))["best"]
    assert (best["orders_tried"], best["exhaustive"]) == (120, True)


def test_a_search_of_six_is_bounded_and_says_so(focus, client):
    found = focus(
        [RIFLES, CANNON, BLAST, BLAST, gun(2, 2, 5, -1, 3), gun(1, 3, 9, -2, "D6")], squad(5, 3), goal="destroy"
    )
    assert not found["best"]["exhaustive"]
    assert found["best"]["orders_tried"] < found["best"]["orders"] == 720
    assert found["best"]["value"] >= found["destroyed"]
    assert f"tried {found['best']['orders_tried']} of 720 orders" in Visit(client, found["url"]).text("#advice-order")


def test_activations_until_the_target_dies(focus):
    found = focus([gun(1, 4, 4, -6, 1)], squad(1, 1))["activations"]
    assert found["destroyed_within"] == pytest.approx([1 - 0.75**count for count in range(1, 25)])
    assert (found["median"], found["nine_in_ten"]) == (3, 9)


def test_a_stratagem_used_twice_in_a_phase_is_flagged(focus):
    rerolling = tyranids("Exocrine", rules=["Command Re-roll/A hit roll"])
    found = focus([rerolling, rerolling], {"unit": "Rhino", "faction": "Adeptus Astartes", "rules": ["Smokescreen"]})
    # Smokescreen lasts for the phase, so it rightly holds against both.
    assert found["warnings"] == ["Command Re-roll is on for 2 attackers, and can be used once in the Shooting phase."]
    saving = {"unit": "Rhino", "faction": "Adeptus Astartes", "rules": ["Command Re-roll/A save"]}
    assert "afresh against each attacker" in focus([rerolling, rerolling], saving)["warnings"][1]


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"attackers": [RIFLES] * 7}, "attackers"),
        ({"attackers": []}, "attackers"),
        ({"attackers": [RIFLES, tyranids("Exocrin Prime")]}, "attackers.1.attacker.unit"),
        ({"attackers": [RIFLES, {"attacker": {}}]}, "attackers.1.attacker"),
        ({"attackers": [RIFLES | {"situation": 3}]}, "attackers.0.situation"),
        ({"defender": {}}, "defender"),
        ({"goal": "character"}, "goal"),
        ({"edition": 9}, "edition"),
    ],
)
def test_bad_input_is_placed(client, change, field):
    response = client.post("/api/v1/focus", json={"attackers": [RIFLES], "defender": squad(1, 1), **change})
    assert (response.status_code, response.json["error"]["field"]) == (422, field)


def rows(page):
    return [each.text for each in page.soup.select("#order .columns > b")]


def test_the_link_holds_every_attacker_and_the_page_edits_them(focus, client):
    attackers = [tyranids("Exocrine"), RIFLES, tyranids("Haruspex") | {"phase": "fight"}]
    page = Visit(client, focus(attackers, {"unit": "Terminator Squad"})["url"])
    assert rows(page) == ["1. Exocrine", "2. Plain weapons", "3. Haruspex"]
    assert not page.soup.select("#screen .notice")
    assert rows(page.do(page.soup.find("button", string="Remove")["value"])) == ["1. Plain weapons", "2. Haruspex"]
    assert rows(page.do(page.soup.find("button", string="↑ Earlier")["value"]))[0] == "1. Plain weapons"
    assert rows(page.do("pick:more=tyranids/termagants"))[2:] == ["3. Termagants", "4. Haruspex"]
    editor = page.do(page.soup.select("#lineup button")[2]["value"])
    assert "Haruspex" in editor.soup.title.text
    assert rows(editor) == rows(page)


@pytest.mark.parametrize(
    "tail", ["focus=this|a%3Dnobody", "focus=" + "a%3Dtyranids/exocrine|" * MAX_ATTACKERS, "do=pick:more=nobody"]
)
def test_a_bad_link_keeps_what_it_can(client, tail):
    page = Visit(client, f"/focus?a=tyranids/exocrine&d=tyranids/termagants&{tail}&v=1")
    assert page.text("#notices")
    assert "1. Exocrine" in rows(page)


def test_a_whole_army_can_be_lined_up_and_its_last_attacker_edited(client):
    others = "|".join(["a%3Dtyranids/termagants"] * (MAX_ATTACKERS - 2))
    page = Visit(client, f"/focus?a=tyranids/exocrine&d=imperial-knights/knight-paladin&focus={others}&v=1")
    page = page.do("pick:more=tyranids/tyrannofex")
    assert (rows(page)[-1], page.text("#notices")) == (f"{MAX_ATTACKERS}. Tyrannofex", "")
    assert rows(page.do(f"earlier:{MAX_ATTACKERS - 1}"))[-1] == f"{MAX_ATTACKERS}. Termagants"
    assert f"limited to {MAX_ATTACKERS} attackers" in page.do("pick:more=tyranids/exocrine").text("#notices")


def test_a_player_adds_an_attacker_and_edits_its_rules(page):
    player = Player(page, "/?a=tyranids/exocrine&d=adeptus-astartes/terminator-squad&v=1").pick("more", "Haruspex")
    last = page.locator("#order li").last
    player.tab("Advice").tab("Order")
    assert "2. Haruspex" in last.inner_text()
    before = last.locator(".outlook").inner_text()
    player.tab("Rules")
    page.locator("#reroll-a").get_by_text("Wound", exact=True).tap()
    page.wait_for_url(lambda url: "a-wound-roll" in url)
    player.settled().tab("Advice").tab("Order")
    assert "A wound roll" in last.inner_text()
    assert last.locator(".outlook").inner_text() != before
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize(
    ("attacking", "defending"),
    [
        ("precision", "models Character, incoming: -1 to hit"),
        ("precision", "bodyguard, incoming: -1 to wound"),
        ("+1 to hit", "bodyguard: +1 toughness"),
        ("precision", "majority toughness"),
        ("-1 enemy toughness", "models Character: feel no pain 4+"),
        ("+1 attacks per 2 enemy models", "bodyguard: feel no pain 5+"),
        ("anti-character 2+", "models Character: +2 toughness"),
    ],
)
@pytest.mark.parametrize("edition", [11, 10])
def test_weapons_shared_between_the_defenders_losses_change_no_figure(
    focus, monkeypatch, edition, attacking, defending
):
    weapons = [*gun(8, 3, 5, -2, 2)["attacker"]["weapons"], *BLAST["attacker"]["weapons"]]
    attackers = [{"attacker": {"weapons": weapons, "own_rule": [attacking]}}] * 4
    led = [{"count": count, "toughness": toughness, "save": 3, "wounds": 1} for count, toughness in ((7, 3), (3, 4))]
    led += [{"count": 1, "toughness": toughness, "save": 2, "wounds": 4, "character": True} for toughness in (6, 4)]
    defender, make = {"models": led, "own_rule": [defending]}, Planner.make
    shared = focus(attackers, defender, edition=edition)
    monkeypatch.setattr(Planner, "make", lambda planner: setattr(planner, "cache", PlanCache()) or make(planner))
    monkeypatch.setattr(planning, "weapon_key", lambda armed, _: armed)
    for step, apart in zip(shared["steps"], focus(attackers, defender, edition=edition)["steps"], strict=True):
        assert step["wounds_lost"]["pmf"] == pytest.approx(apart["wounds_lost"]["pmf"], abs=1e-12)
        assert step["applied"] == apart["applied"]
