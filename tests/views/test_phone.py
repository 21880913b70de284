"""The matchup page in Chromium, at 360 px."""

import re

import pytest
from playwright.sync_api import expect

from tests.views.player import Player
from webapp.views.taps import ADVICE_TABS, TABS

LED = (
    "/?a=adeptus-astartes/intercessor-squad&a.leader=adeptus-astartes/captain&a.detachments=gladius-task-force"
    "&a.rules=core/command-re-roll/a-hit-roll&d=necrons/necron-warriors&d.detachments=awakened-dynasty&v=1"
)
SMALL_TARGETS = """() => [...document.querySelectorAll('main :is(button, select, summary, textarea, input, nav a)')]
    .filter(each => each.checkVisibility() && !each.matches('.unseen'))
    .filter(each => { const box = each.getBoundingClientRect(); return Math.min(box.width, box.height) < 43.5 })
    .map(each => each.outerHTML.slice(0, 80))"""


def test_a_player_taps_a_stratagem_and_a_friend_sees_the_same(page, phone):
    player = Player(page)
    for side, typed, name in (("a", "haruspx", "Haruspex"), ("d", "terminators", "Terminator Squad")):
        player.search(side, typed)
        player.take(name)
        assert name in player.settled().text(f"#pick-{side}")
    before = player.figure
    player.tab("Rules")
    page.get_by_label("Attacker’s detachment 1").select_option(label="Assimilation Swarm")
    page.locator("#rules-a > .rule", has_text="Secure Biomass").tap()
    expect(page).to_have_url(re.compile("secure-biomass"))
    after = player.settled().figure
    assert after != before
    expect(page.locator("#figure")).to_be_in_viewport(ratio=1)
    assert Player(phone(), page.url).text("#answer") == player.text("#answer")

    # Back steps through the units, and not through the switches.
    page.go_back()
    expect(page.locator("#pick-d")).to_contain_text("Pick a unit")
    page.go_forward()
    expect(page.locator("#figure")).to_have_text(after)
    assert player.is_on("Secure Biomass")


def test_fields_follow_the_server_after_a_swap(page):
    player = Player(page, LED).tab("Models")
    assert "a.left=4" in player.press("Fewer: Models left").page.url
    assert "d.left=4" in player.press("Swap").page.url
    expect(player.field("a.left")).to_have_value("10")
    expect(player.field("d.left")).to_have_value("4")


def test_one_option_unticks_another(page):
    player = Player(page, LED).tab("Rules")
    page.locator("#reroll-a .tile", has_text="Wound").tap()
    assert "a-wound-roll" in player.settled().page.url
    expect(page.locator("#reroll-a [aria-pressed=true]")).to_have_count(1)


def test_a_recent_unit_is_offered_first(page):
    Player(page).pick("a", "Gargoyles").search("d", "")
    expect(page.locator("#found button").first).to_contain_text("Gargoyles")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_everything_fits_a_thumb_and_the_screen(phone, scheme):
    page = phone(color_scheme=scheme)
    for tab in TABS | ADVICE_TABS if scheme == "light" else ["odds"]:
        page.goto(f"{LED}&tab={tab}")
        page.evaluate("document.querySelectorAll('#screen details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360, tab
        assert page.evaluate(SMALL_TARGETS) == [], tab
    red = int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
    assert (red < 100) == (scheme == "dark")


def test_it_works_without_javascript(phone):
    page = phone(java_script_enabled=False)
    player = Player(page, LED)
    before = player.figure
    player.switch("Cover").tap()
    expect(page).to_have_url(re.compile("situation=cover&v=1$"))
    assert player.figure != before
    page.get_by_role("link", name="Models").tap()
    player.field("a.size").select_option("10")
    page.get_by_role("button", name="Apply").tap()
    expect(page).to_have_url(re.compile(r"a\.size=10&.*situation=cover&tab=models&v=1$"))
