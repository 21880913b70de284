"""On a slow link, what a player does before the page's scripts have come still counts."""

import re

import pytest
from playwright.sync_api import expect

from tests.armies.flawed import FLAWED
from tests.game.samples import Played
from tests.views.player import Gamer

SCRIPTS = re.compile(r"/static/(js/|htmx)")
MODELS = "/?a=adeptus-astartes/intercessor-squad&d=orks/boyz&distance=24&tab=models&v=1"


class EarlyPlayer(Gamer):
    """Sees the page, whose scripts do not arrive until `release`."""

    def __init__(self, page, address, scripts):
        self.page, self.held = page, []
        page.route(
            "**/*", lambda route: self.held.append(route) if scripts.search(route.request.url) else route.fallback()
        )
        page.goto(address, wait_until="commit")
        page.locator("body > footer").wait_for()

    def release(self):
        self.page.unroute("**/*")
        self.page.wait_for_load_state()
        return self


@pytest.fixture
def at(phone, club):
    return lambda address, scripts=SCRIPTS: EarlyPlayer(phone(base_url=club), address, scripts)


def test_a_search_of_the_units(at):
    player = at("/units")
    player.field("q").fill("haruspx")
    expect(player.release().page.get_by_role("link", name="Haruspex")).to_be_visible()


def test_a_search_for_a_unit_to_add(at, client):
    player = at(client.post("/api/v1/armies", data=FLAWED).json["url"] + "/add")
    player.page.get_by_role("searchbox").fill("haruspex")
    offers = player.release().field("offers")
    expect(offers.get_by_role("button")).to_have_count(1)
    expect(offers).to_contain_text("Haruspex")


def test_a_detachment_reaches_the_link_to_the_matchup(at):
    player = at("/units/tyranids/haruspex", re.compile(SCRIPTS.pattern + "|detachment="))
    attack = player.page.get_by_role("link", name="Attack with")
    player.field("detachment").select_option("assimilation-swarm")
    expect(attack).to_have_css("pointer-events", "none")
    player.release()
    attack.tap()
    expect(player.page).to_have_url(re.compile(r"a\.detachments=assimilation-swarm"))


def test_fields_steppers_and_links_count_once_each_and_in_order(at):
    player = at(MODELS)
    before = player.figure
    player.field("a.size").select_option("10")
    for _ in range(2):
        player.page.get_by_role("button", name=re.compile("More: .*launcher", re.IGNORECASE)).tap()
    player.page.locator("#screen nav").get_by_role("link", name="Odds", exact=True).tap()
    expect(player.page.locator(".figure")).to_have_css("opacity", "0.35")
    player.release().settled()
    assert "a.size=10" in player.page.url
    assert "tab=models" not in player.page.url
    assert player.figure != before
    assert player.tab("Models").field("a.wargear.grenade-launcher").input_value() == "2"


def test_a_tap_that_needs_no_script_does_not_wait(at):
    player = at(MODELS.replace("&tab=models", ""))
    player.switch("Cover").tap()
    expect(player.page).to_have_url(re.compile("situation=cover"))


def test_a_tap_counts_once_when_only_some_scripts_have_come(at, client, store):
    game = Played(client, store)
    player = at(f"{game.seats[0]}?a=0.1&d=1.0&tab=models", re.compile("/game.js"))
    player.page.get_by_role("button", name="Fewer: Models left").last.tap()
    left = game.unit("1.0")["models"]
    player.release().settled()
    assert (game.unit("1.0")["models"], game.now["moves"]) == (left - 1, 1)


def test_if_the_scripts_never_come_the_page_works_without_them(phone, club):
    page = phone(base_url=club)
    page.route(SCRIPTS, lambda route: route.abort())
    player = Gamer(page, MODELS)
    player.field("a.size").select_option("10")
    page.get_by_role("button", name="Apply").tap()
    expect(page).to_have_url(re.compile(r"a\.size=10"))
