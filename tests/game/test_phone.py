"""A turn played on a phone."""

import re

from playwright.sync_api import expect

from tests.game.samples import OATH, address_of

TYRANIDS = """Supper (320 Points)

Tyranids
Invasion Fleet
Strike Force (2,000 Points)

BATTLELINE

Termagants (60 Points)
  • 10x Termagant
     ◦ 10x Chitinous claws and teeth
     ◦ 10x Fleshborer

OTHER DATASHEETS

Exocrine (135 Points)
  • 1x Bio-plasmic cannon
  • 1x Powerful limbs

Haruspex (125 Points)
  • 1x Grasping tongue
  • 1x Ravenous maw
  • 1x Shovelling claws
"""
ELDAR = """Guests (245 Points)

Aeldari
Warhost
Strike Force (2,000 Points)

OTHER DATASHEETS

Wraithblades (160 Points)
  • 5x Wraithblade
     ◦ 5x Ghostswords

Falcon (130 Points)
  • 1x Pulse laser
  • 1x Scatter laser
  • 1x Wraithbone hull
"""


def tap(page, name, role="link"):
    page.get_by_role(role, name=name).first.tap()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_turn_from_two_pasted_lists_without_the_keyboard(phone):
    page = phone()
    page.goto("/game")
    for text, then in ((TYRANIDS, "Play"), (ELDAR, "Start game")):
        tap(page, "Paste a list")
        page.fill("#list", text)
        tap(page, "Read the list", "button")
        tap(page, then, "button")
    page.wait_for_selector("#game")
    page.wait_for_load_state()

    page.locator("#choices-0 summary").tap()
    tap(page, "Swarming Instincts", "button")
    for _ in range(3):
        tap(page, "More: Your CP", "button")
    expect(page.locator("[id='cp.0']")).to_have_text("3")
    assert "aeldari/falcon" in page.evaluate("JSON.parse(localStorage.listed)")
    tap(page, "Fight")
    expect(page).to_have_url(re.compile("phase=fight"))
    assert fits(page)

    tap(page, "Haruspex")
    tap(page, "Wraithblades")
    before = page.inner_text("#figures")
    assert "swarming-instincts" in page.url
    page.get_by_label("Adrenal Surge").tap()
    expect(page.locator("#figures")).not_to_have_text(before, use_inner_text=True)
    expect(page.locator("#rows .tile")).to_have_count(5)
    expect(page.locator("#picker-a")).to_be_hidden()
    assert fits(page)

    stranger = phone()
    assert "game" not in page.url
    stranger.goto(page.url)
    assert stranger.inner_text("#figures") == page.inner_text("#figures")
    expect(stranger.locator("#rows")).to_have_count(0)

    tap(page, "Pay 2CP")
    expect(page.locator("[id='cp.0']")).to_have_text("1")
    for _ in range(3):
        tap(page, "Fewer: Wraithblades Models", "button")
    expect(page.locator("[id='models.1.0']")).to_have_text("2")
    page.reload()
    tap(page, "Undo", "button")
    expect(page.locator("[id='models.1.0']")).to_have_text("3")

    tap(page, "What can kill that?")
    expect(page.locator("#ranking a").first).to_contain_text("Haruspex")
    assert fits(page)

    context = page.context
    page.close()
    page = context.new_page()
    page.goto("/game")
    tap(page, "against")
    expect(page.locator("[id='unit-1.0']")).to_contain_text("3/5")
    tap(page, "Matrix")
    page.wait_for_selector("#assumed")
    assert fits(page)
    cell = page.locator("#matrix td a").nth(2)
    expect(cell).to_contain_text("%", use_inner_text=True)
    tap(page, "Points")
    expect(cell).to_have_text(re.compile(r"^\d+$"), use_inner_text=True)
    assert "measure=points" in page.get_by_role("link", name="CSV").get_attribute("href")
    cell.tap()
    expect(page).to_have_title(re.compile("Exocrine vs Wraithblades"))
    expect(page.locator("[id='d.left']")).to_have_value("3")


def test_a_matchup_stays_in_its_game_through_swap_phase_and_back(page, store):
    page.goto(f"{address_of(store)}/odds?s=mark.1.1.{OATH}&a=0.1&d=1.2")
    expect(page.locator("#row-attacker")).to_contain_text("Your")
    tap(page, "Swap", "button")
    expect(page.locator("#row-attacker")).to_contain_text("Their")
    page.get_by_role("radio", name="Fight").tap()
    expect(page).to_have_url(re.compile(rf"a\.rules={OATH}.*phase=fight[^#]*$"))
    page.locator("#reroll-a .chip").first.tap()
    expect(page.locator("#pay")).to_be_in_viewport()
    page.go_back()
    expect(page.locator("#pay")).to_be_hidden()
    page.get_by_text("Dice advice").tap()
    page.locator("#advice a.tip", has_text="Command Re-roll").first.tap()
    expect(page.locator("#pay")).to_be_visible()
    tap(page, "Adjust", "button")
    expect(page.locator("#picker-a")).to_be_visible()


def test_an_old_address_does_not_turn_the_game_back(page, store):
    address = address_of(store)
    page.goto(f"{address}?s=cp.0.1")
    tap(page, "More: Your CP", "button")
    expect(page.locator("[id='cp.0']")).to_have_text("2")
    for old in (f"{address}?s=cp.0.1", address):
        page.goto(old)
        expect(page.locator("[id='cp.0']")).to_have_text("2")
    tap(page, "Start afresh", "button")
    tap(page, "Undo", "button")
    tap(page, "More: Their CP", "button")
    expect(page).to_have_url(re.compile("s=cp.0.2,cp.1.1$"))
