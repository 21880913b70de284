"""The briefing in a browser, and on paper."""

import re

from playwright.sync_api import expect

from tests.armies.shared_lists import FOLDER
from tests.game.samples import EATERS, MARINES, TAU
from tests.views.player import Player
from webapp.armies.store import save_army


def sheets(page, paper):
    margin = dict.fromkeys(("top", "right", "bottom", "left"), "0.4in")
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper, margin=margin)))


def test_from_an_army_to_its_briefing_and_a_matchup(page, store):
    mine, known, linked = (save_army(store, each) for each in (TAU, MARINES, EATERS))
    page.goto(f"/armies/{known}")
    page.goto(f"/armies/{mine}")
    page.get_by_role("button", name="Briefing").tap()
    page.get_by_role("checkbox", name="Adeptus Astartes").check()
    page.get_by_role("textbox").fill(f"https://club.test/armies/{linked}")
    page.get_by_role("button", name="Brief me").tap()
    expect(page.locator("#field tbody tr")).to_have_count(2, timeout=60_000)
    expect(page.locator(".progress:visible, #field-waiting:visible")).to_have_count(0)
    assert page.locator("#field").bounding_box()["y"] < page.locator("#opponent-1").bounding_box()["y"]
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert sheets(page, "A4") == 3
    answer = page.locator(".answers li > a").first
    figure, briefing = answer.locator(".result b").inner_text(), page.url
    assert Player(page, answer.get_attribute("href")).figure == figure
    page.go_back()
    expect(page).to_have_url(briefing)


def test_without_javascript(phone, store):
    page = phone(java_script_enabled=False)
    page.goto(f"/armies/{save_army(store, TAU)}/briefing")
    page.get_by_role("textbox").fill(save_army(store, EATERS))
    page.get_by_role("button", name="Brief me").tap()
    expect(page.locator("#field")).to_contain_text("World Eaters", timeout=60_000)


def test_the_longest_list_prints_on_one_sheet(page, client, shared):
    names = "10e-nr-gw-drukhari-1.txt", "10e-gwapp-flat-imperial-agents-1.txt"
    mine, theirs = (client.post("/api/v1/armies", data=(FOLDER / name).read_bytes()).json["id"] for name in names)
    page.goto(f"/armies/{mine}/briefing?against={theirs}", timeout=90_000)
    assert [sheets(page, paper) for paper in ("A4", "Letter")] == [1, 1]
