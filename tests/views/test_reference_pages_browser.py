"""The reference pages, used on a phone."""

import re

from playwright.sync_api import expect


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= 360


def test_from_a_search_to_a_matchup(page):
    page.goto("/")
    page.get_by_role("link", name="Units", exact=True).click()
    page.get_by_label("Search units and rules").fill("haruspx")
    page.get_by_role("link", name="Haruspex").click()
    page.get_by_role("button", name="Precision").click()
    expect(page.locator("#about-precision")).to_be_visible()
    page.get_by_role("button", name="Close").click()
    page.locator("#detachment").select_option("assimilation-swarm")
    expect(page.get_by_role("heading", name="Tyrannoformed")).to_be_visible()
    page.locator("#phase").select_option("fight")
    expect(page.get_by_role("heading", name="Tyrannoformed")).to_have_count(0)
    expect(page.get_by_role("heading", name="Secure Biomass")).to_be_visible()
    expect(page).to_have_url(re.compile("detachment=assimilation-swarm&phase=fight"))
    assert fits(page)
    page.get_by_role("link", name="Attack with").click()
    expect(page.locator("#pick-a")).to_contain_text("Haruspex")
    expect(page).to_have_url(re.compile(r"a\.detachments=assimilation-swarm"))


def test_it_works_without_a_script(phone):
    page = phone(java_script_enabled=False)
    page.goto("/units/tyranids/gargoyles?edition=10")
    page.get_by_role("button", name="Deep Strike").click()
    expect(page.locator("#about-deep-strike")).to_be_visible()
    expect(page.locator("#about-deep-strike")).to_contain_text("9″")
    page.get_by_role("button", name="Close").click()
    page.locator("#detachment").select_option("unending-swarm")
    page.get_by_role("button", name="Filter").click()
    expect(page.get_by_role("heading", name="Swarming Masses")).to_be_visible()
    page.get_by_role("link", name="Endless Multitude").click()
    page.get_by_role("link", name="Termagants", exact=True).click()
    page.get_by_role("link", name="Defend with").click()
    expect(page.locator("#pick-d")).to_contain_text("Termagants")
    expect(page).to_have_url(re.compile("edition=10"))


def test_pages_fit_a_phone_and_have_large_targets(page):
    small = """[...document.querySelectorAll("main :is(a, button, select, summary)")]
        .filter((each) => each.checkVisibility() && each.getBoundingClientRect().height < 43.5).map((each) => each.textContent)"""  # noqa: E501
    for address in ("/units", "/units/tyranids", "/units/adeptus-astartes/intercessor-squad", "/glossary"):
        page.goto(address)
        assert fits(page), address
        assert page.evaluate(small) == [], address


def test_a_print_has_the_datasheet_and_the_open_rules_only(page):
    page.goto("/units/tyranids/haruspex")
    page.locator("#group-invasion-fleet summary").click()
    page.emulate_media(media="print")
    expect(page.locator("#melee")).to_be_visible()
    expect(page.get_by_role("heading", name="Adrenal Surge")).to_be_visible()
    for hidden in ("#group-crusher-stampede", "#starts", "#detachment"):
        expect(page.locator(hidden)).to_be_hidden()
