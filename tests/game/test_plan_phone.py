"""A plan followed on a phone."""

import pytest
from playwright.sync_api import expect

from tests.game.samples import Played


@pytest.fixture
def game(client, store):
    played = Played(client, store)
    played.play("first=0", "next", "next")
    return played


@pytest.fixture
def plan(page, game):
    page.goto(f"/games/{game.id}")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("button", name="Plan this phase").tap()
    expect(page.locator("#baseline")).to_contain_text("Each unit’s own best target would give")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    return page


def test_a_step_opens_with_its_figure_and_back_shows_the_same_plan(plan):
    steps, last = plan.locator("a.step").all_inner_texts(), plan.locator("a.step").last
    figure = last.locator(".outlook b").inner_text()
    last.tap()
    expect(plan.locator("#answer #figure")).to_have_text(figure)
    plan.go_back()
    expect(plan.locator("a.step")).to_have_text(steps, use_inner_text=True)


def test_a_step_is_ruled_out_corrected_and_allowed_again(plan):
    step = plan.locator("[id='step-0.1.1.0']")
    plan.get_by_text("Distance, cover").tap()
    step.get_by_role("button", name="Cover").tap()
    expect(plan.locator("html")).not_to_have_class("behind")
    step.get_by_role("button", name="Rule out").dblclick()
    expect(step).to_have_count(0)
    expect(plan.locator("#ruled-out li")).to_have_text(["Exocrine into Terminator Allow"])
    plan.get_by_role("button", name="Allow").tap()
    expect(step.get_by_role("button", name="Cover")).to_have_attribute("aria-pressed", "true")


def test_a_target_that_must_die_draws_the_fire(plan):
    plan.get_by_role("button", name="What matters most").tap()
    plan.get_by_role("group", name="Rhino").get_by_role("button", name="Must die").tap()
    plan.get_by_role("button", name="Done").tap()
    expect(plan.locator(".target .heading")).to_contain_text(["Must die"])
    expect(plan.locator("[id='step-0.1.1.2']")).to_be_visible()


def test_a_result_entered_with_no_signal_counts_once_and_plans_the_rest(plan, game):
    first = plan.locator(".steps > li").first.get_attribute("id")
    plan.context.set_offline(True)
    plan.get_by_role("button", name="Enter result").tap()
    plan.locator("#result-sheet [name=move]").nth(1).tap()
    expect(plan.locator("#signal")).to_be_visible()
    plan.context.set_offline(False)
    expect(plan.locator(f"[id='{first}']")).to_have_count(0)
    expect(plan.locator("#enter-result")).to_be_visible()
    assert sum(" into " in said for said in game.said) == 1


def test_a_result_in_a_steps_matchup_leads_back_to_the_plan(plan):
    steps = plan.locator("a.step").count()
    plan.locator("a.step").first.tap()
    expect(plan.locator("#to-plan")).to_be_visible()
    plan.get_by_role("button", name="Enter result").tap()
    plan.locator("#result-sheet [name=move]").first.tap()
    expect(plan.locator("a.step")).to_have_count(steps - 1)
