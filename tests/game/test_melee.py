"""A game's plan for the Charge and Fight phases."""

import pytest
from playwright.sync_api import expect

from tests.game.samples import EATERS, TYRANIDS, Played, address_of, game_of, setup_of, soup, unit
from tests.views.player import Player
from webapp.game.melee import ChargePlan, FightPlan
from webapp.game.moves import play
from webapp.matchup.errors import BadInput

SWARM = TYRANIDS.model_copy(update={"units": (*TYRANIDS.units[:3], unit("tyranids/genestealers", 10, 150))})
ARMIES = SWARM, EATERS
GAUNTS, EXOCRINE, HARUSPEX, STEALERS, BERZERKERS, RHINO = "0.0", "0.1", "0.2", "0.3", "1.0", "1.1"
BOTH_LAND = f"charge.{HARUSPEX}.{RHINO},{STEALERS}.{BERZERKERS}=landed"


@pytest.fixture
def game(catalogue):
    return lambda *moves, **more: game_of(catalogue, *moves, armies=ARMIES, **more)


def charges(game, *selected):
    return ChargePlan(game, [game.units[each] for each in selected], 0)


def fights(game, *selected):
    return FightPlan(game, [game.units[each] for each in selected], 0)


def rows(plan):
    return [(row[0].id, row[1].id, *row[2:]) for row in plan.rows]


def order(plan, course=None):
    return [plan.units[step.unit].id for step in (course or plan.solved.course).steps]


def test_a_game_that_knows_nothing_opens_on_an_example(game):
    assert charges(game()).guessed
    assert rows(charges(game())) == [(STEALERS, BERZERKERS, 7, False, "")]
    assert rows(fights(game())) == [(STEALERS, BERZERKERS, "guess")]
    assert rows(charges(game(f"charge.{STEALERS}.{BERZERKERS}=no"))) == []
    assert rows(fights(game(f"fighting.{STEALERS}.{BERZERKERS}=no"))) == []


def test_charges_are_proposed_from_the_selection_and_the_distances(game):
    told = game(f"distance.{HARUSPEX}.{RHINO}=4.2", f"distance.{EXOCRINE}.{RHINO}=6", f"state.{STEALERS}.reserve=yes")
    assert rows(charges(told)) == [(HARUSPEX, RHINO, 5, True, "")]
    assert rows(charges(told, STEALERS)) == [(HARUSPEX, RHINO, 5, True, ""), (STEALERS, RHINO, 9, False, "")]


@pytest.mark.parametrize("edition", [11, 10])
def test_a_deep_strike_needs_a_nine_until_the_gap_is_corrected(game, edition):
    played = game(f"charge.{STEALERS}.{RHINO}=deep-strike", edition=edition)
    assert charges(played).solved.rolls[0].charge.needed == 9
    assert played.states(played.units[STEALERS]) == ["arrived"]
    play(played, f"charge.{STEALERS}.{RHINO}=5")
    assert played.states(played.units[STEALERS]) == []


def test_a_paid_reroll_leaves_one_more_roll_and_none_for_the_others(game):
    played = game(f"charge.{HARUSPEX}.{RHINO},{STEALERS}.{RHINO}=7", "cp.0=3")
    assert [roll.with_reroll for roll in charges(played).solved.rolls.values()] == pytest.approx([119 / 144] * 2)
    play(played, f"pay.{STEALERS}.core/command-re-roll-charge")
    assert charges(played).solved.rerolled.lands == pytest.approx([21 / 36] * 2)


def test_no_reroll_is_planned_without_cp(game):
    assert charges(game(f"charge.{STEALERS}.{RHINO}=7", "cp.0=0")).solved.spent == 0


def test_the_games_rules_reach_the_charge_roll(game):
    played = game("first=1", "on.1.all.army/blessings-of-khorne/unbridled-bloodlust", f"charge.{BERZERKERS}.{GAUNTS}=8")
    assert charges(played).solved.rolls[0].charge.chance > 15 / 36


def test_a_landed_charge_becomes_a_fight_and_can_be_taken_back(game):
    played = game(BOTH_LAND)
    assert played.state.phase == "charge"
    assert rows(fights(played)) == [(HARUSPEX, RHINO, ""), (STEALERS, BERZERKERS, "")]
    play(played, f"charge.{HARUSPEX}.{RHINO}=failed")
    assert rows(fights(played)) == [(STEALERS, BERZERKERS, "")]
    assert played.states(played.units[HARUSPEX]) == played.states(played.units[RHINO]) == []


def test_a_charge_with_no_result_is_taken_to_land(game):
    waiting, landed = (fights(game(f"charge.{STEALERS}.{BERZERKERS}={said}")) for said in (6, "landed"))
    assert rows(waiting) == [(STEALERS, BERZERKERS, "charge")]
    assert waiting.solved.course.traded == pytest.approx(landed.solved.course.traded)


def test_the_first_step_has_the_odds_of_its_matchup(game):
    played = game(f"charge.{HARUSPEX}.{RHINO}=landed", f"wounds.{RHINO}=5")
    matchup = played.calculator.solve(setup_of(played, HARUSPEX, RHINO, "fight"))
    assert fights(played).solved.course.steps[0].destroys == pytest.approx(matchup.outcome.destroyed)


def test_a_result_plans_the_rest_and_counter_offensive_needs_its_cp(game):
    played = game(BOTH_LAND, f"result.{HARUSPEX}.{RHINO}.fight=3")
    assert (order(fights(played))[0], fights(played).countered(1)) == (STEALERS, None)
    play(played, "cp.1=2")
    assert order(fights(played), fights(played).countered(1))[0] == BERZERKERS
    play(played, f"pay.{BERZERKERS}.core/counter-offensive")
    assert order(fights(played))[0] == BERZERKERS


def test_counter_offensive_is_offered_when_it_is_worth_its_cp(client, store):
    def page(*moves):
        played = Played(client, store, ARMIES)
        played.play(BOTH_LAND, "cp.1=2", *moves)
        return played, soup(client.get(f"{played.seats[1]}&tab=fights"))

    played, worth_it = page(f"result.{HARUSPEX}.{RHINO}.fight=3")
    assert worth_it.select_one("#verdict").text.startswith("Counter-offensive now would gain")
    assert played.play(worth_it.select_one("#counter-1 button")["value"])["cp"] == [1, 0]
    _, trifling = page(f"result.{STEALERS}.{BERZERKERS}.fight=4")
    assert "not worth 2 CP" in trifling.select_one("#counter-1").text


def test_a_fight_goes_on_into_the_next_turn_until_a_unit_falls_back(game):
    played = game("first=0", f"result.{STEALERS}.{BERZERKERS}.fight=2", "end-turn")
    assert rows(fights(played)) == [(BERZERKERS, STEALERS, "")]
    assert order(fights(played))[0] == BERZERKERS
    play(played, f"state.{BERZERKERS}.fell-back=yes")
    assert all(row.doubt == "guess" for row in fights(played).rows)


def test_saying_that_a_unit_charged_keeps_its_fight(game):
    played = game(f"fighting.{GAUNTS}.{RHINO}=yes", f"state.{GAUNTS}.charged=yes")
    assert rows(fights(played)) == [(GAUNTS, RHINO, "")]


@pytest.mark.parametrize("move", ["charge.0.0.0.1=7", "charge.0.0.1.0=13", "charge.0.0.1.9=7", "fighting.1.0.1.1=yes"])
def test_impossible_moves_are_refused(game, move):
    with pytest.raises(BadInput):
        game(move)


def test_too_many_charges_are_refused_in_words_and_can_be_taken_off(client, store, monkeypatch):
    monkeypatch.setattr("webapp.exchange.charges.MAX_ON_ONE", 1)
    played = Played(client, store, ARMIES)
    played.play(f"charge.{HARUSPEX}.{RHINO},{STEALERS}.{RHINO}=7")
    page = soup(client.get(f"{played.seats[0]}?tab=charges"))
    assert "up to 1 at one target" in page.select_one("#verdict").text
    assert len(page.select("#chargers [aria-pressed=true]")) == 2


def test_the_phase_is_played_without_javascript_from_a_game_that_is_not_stored(phone, store):
    page = phone(java_script_enabled=False)
    page.goto(f"{address_of(store, *ARMIES)}?a={HARUSPEX},{STEALERS}&tab=charges")
    expect(page.locator(".charge-line")).to_have_count(2)
    page.get_by_role("button", name="Gap and target of Haruspex").tap()
    page.locator(".sheet:popover-open").get_by_role("button", name="Deep Strike").tap()
    expect(page.locator("[id='charge-0.2']")).to_contain_text("Needs 9")
    page.locator("[id='charge-0.2']").get_by_role("button", name="Failed").tap()
    page.locator("[id='charge-0.3']").get_by_role("button", name="Landed").tap()
    page.locator("#next").tap()
    expect(page.locator("#verdict")).to_contain_text("Start with Genestealers")
    page.locator("#enter-result").tap()
    page.locator("#result-sheet [name=move]").first.tap()
    expect(page.locator("#verdict")).to_contain_text("They should start with")


def test_charges_and_fights_on_a_phone(phone, client, store):
    played = Played(client, store, ARMIES)
    played.play("next", "next", "next", "cp.1=2", f"distance.{HARUSPEX}.{RHINO}=4")
    page = phone(service_workers="block")
    player, sheet, stealers = Player(page, played.seats[0]), page.locator(".sheet:popover-open"), "[id='charge-0.3']"

    def tap(where, name):
        where.get_by_role("button", name=name, exact=True).tap()
        player.settled()

    player.press("Plan this phase").press("Who charges?")
    tap(sheet, "Genestealers")
    tap(sheet, "Done")
    player.press("Gap and target of Genestealers")
    for name in ("Berzerkers", "6", "Done"):
        tap(sheet, name)
    expect(page.locator("#verdict")).to_contain_text("Roll Genestealers first")
    expect(page.locator(stealers)).to_contain_text("If it fails, re-roll.")

    place = page.locator(stealers).bounding_box()
    page.get_by_role("button", name="Command Re-roll for Genestealers").dblclick()
    expect(page.locator(stealers)).to_contain_text("Roll it again.")
    page.context.set_offline(True)
    for row in page.locator(".charge-line").all():
        row.get_by_role("button", name="Landed").dblclick()
    page.context.set_offline(False)
    expect(page.locator("#verdict")).to_have_text("Every charge is rolled.")
    assert (played.now["cp"], page.locator(stealers).bounding_box()) == ([0, 2], place)

    player.press("Next")
    expect(page.locator("#verdict")).to_contain_text(
        "Start with Genestealers into Berzerkers. Haruspex first would cost"
    )
    figure = page.locator("#figure").inner_text()
    page.locator("#fight-order a").first.tap()
    expect(page.locator("#to-plan")).to_be_visible()
    page.go_back()
    expect(page.locator("#figure")).to_have_text(figure)
    page.locator("#fight-order a").first.tap()
    expect(page.locator("#to-plan")).to_be_visible()
    player.settled().press("Enter result")
    tap(sheet, "2 slain")
    expect(page.locator("#fight-order li").first).to_contain_text("Haruspex into Rhino")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
