"""The matchup page in Chromium, at 360 px."""

import re

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=20_000)

LED = (
    "/?a=adeptus-astartes/intercessor-squad&a.leader=adeptus-astartes/captain&a.detachments=gladius-task-force"
    "&a.rules=core/command-re-roll/a-hit-roll&d=necrons/necron-warriors&d.detachments=awakened-dynasty&v=1"
)
SMALL_TARGETS = """() => [...document.querySelectorAll('main :is(button, select, summary, textarea, input)')]
    .map(each => each.matches('[type=checkbox], [type=radio]') ? each.closest('label') : each)
    .filter(each => each.checkVisibility() && !each.matches('.unseen'))
    .filter(each => { const box = each.getBoundingClientRect(); return Math.min(box.width, box.height) < 43.5 })
    .map(each => each.outerHTML.slice(0, 80))"""


def pick(page, side, typed, name):
    page.get_by_label(f"Search for the {side}").fill(typed)
    page.locator(f"#found-{side[0]} button", has_text=name).first.tap()
    expect(page.locator(f"#picker-{side[0]} summary")).to_contain_text(name)


def test_a_player_taps_a_stratagem_and_a_friend_sees_the_same(page, phone):
    page.goto("/")
    pick(page, "attacker", "haruspx", "Haruspex")
    pick(page, "defender", "terminators", "Terminator Squad")
    before = page.locator("#figures").inner_text()
    page.get_by_label("Attacker’s detachment 1").select_option(label="Assimilation Swarm")
    page.locator("#rules-a > .rule", has_text="Secure Biomass").tap()
    expect(page).to_have_url(re.compile("secure-biomass"))
    expect(page.locator("#figures")).not_to_have_text(before, use_inner_text=True)
    expect(page.locator("#figures")).to_be_in_viewport(ratio=1)

    friend = phone()
    friend.goto(page.url)
    assert friend.locator("#figures").inner_text() == page.locator("#figures").inner_text()

    page.go_back()
    expect(page.locator("#figures")).to_have_text(before, use_inner_text=True)
    expect(page.get_by_role("checkbox", name="Secure Biomass")).not_to_be_checked()


def test_fields_follow_the_server_after_a_swap(page):
    page.goto(LED)
    page.get_by_role("button", name="Fewer: Models left").first.tap()
    expect(page).to_have_url(re.compile(r"a\.left=4"))
    page.get_by_role("button", name="Swap").tap()
    expect(page).to_have_url(re.compile(r"d\.left=4"))
    expect(page.locator("[id='a.left']")).to_have_value("10")
    expect(page.locator("[id='d.left']")).to_have_value("4")


def test_one_option_unticks_another(page):
    page.goto(LED)
    page.locator("#reroll-a .chip", has_text="Wound").tap()
    expect(page.locator("#reroll-a :checked")).to_have_count(1)
    expect(page).to_have_url(re.compile("a-wound-roll"))


def test_a_recent_unit_is_offered_first(page):
    page.goto("/")
    pick(page, "attacker", "gargoyles", "Gargoyles")
    expect(page.locator("#found-d button").first).to_contain_text("Gargoyles")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_everything_fits_a_thumb_and_the_screen(phone, scheme):
    page = phone(color_scheme=scheme)
    page.goto(LED)
    page.evaluate("document.querySelectorAll('#form details, #results details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate(SMALL_TARGETS) == []
    red = int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
    assert (red < 100) == (scheme == "dark")


def test_it_works_without_javascript(phone):
    page = phone(java_script_enabled=False)
    page.goto(LED)
    before = page.locator("#figures").inner_text()
    page.locator(".chip", has_text="Cover").first.tap()
    page.locator("#headline").get_by_role("button", name="Update").tap()
    expect(page).to_have_url(re.compile("situation=cover&v=1$"))
    assert page.locator("#figures").inner_text() != before
