import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from tests.views.player import Player
from tests.views.visit import Visit
from webapp.views.figures import percent

FIGHT = (
    "a=tyranids/haruspex&a.detachments=assimilation-swarm&d=adeptus-astartes/terminator-squad"
    "&d.left=3&d.detachments=gladius-task-force&phase=fight&v=1"
)
FRAGMENT = {"HX-Request-Type": "partial"}
PANELS = {"spend?": "spend", "dice?": "dice", "compare?": "pin"}
PANELS |= {f"compare?view={view}&": view for view in ("pin", "list")}


@pytest.mark.parametrize(("panel", "tab"), PANELS.items())
def test_a_panel_is_a_fragment_and_a_page(client, panel, tab):
    address = f"/advice/{panel}{FIGHT}"
    whole, part = (client.get(address, headers=headers, follow_redirects=True) for headers in ({}, FRAGMENT))
    assert ("<html" in whole.text, "<html" in part.text) == (True, False)
    assert "HX-Request-Type" in part.vary
    assert f'id="advice-{tab}"' in part.text
    page = Visit(client, address)
    assert page.text(f"#advice-{tab}")
    assert not page.text("#screen [role=alert]")


def test_each_suggestion_links_to_the_odds_that_it_promises(client):
    suggestions = Visit(client, f"/advice/spend?goal=destroy&{FIGHT}").soup.select("a.tip:has(b)")
    assert len(suggestions) > 3
    for link in suggestions:
        assert Visit(client, link["href"]).figures()["destroyed"] == link.select_one(".outlook b").text


@pytest.mark.parametrize(
    ("address", "words"),
    [
        (f"spend?cp.a=99&{FIGHT}", "20"),
        (f"spend?goal=slay-9&{FIGHT}", "the defender has 3"),
        (f"dice?goal=<b>&{FIGHT}", "&lt;b&gt;"),
        (f"compare?view=x&{FIGHT}", "no tab “x”"),
        (f"compare?view=faction&faction=<i>&{FIGHT}", "no faction “&lt;i&gt;”"),
        (f"compare?pin=a%3Dnobody%26v%3D1&{FIGHT}", "The pinned matchup cannot be used"),
    ],
)
@pytest.mark.parametrize("headers", [{}, FRAGMENT])
def test_a_mistake_is_named_in_the_panel(client, address, words, headers):
    response = client.get(f"/advice/{address}", headers=headers, follow_redirects=True)
    assert response.status_code == 200
    assert words in str(BeautifulSoup(response.text, "html.parser").select("#screen [role=alert]"))


@pytest.mark.parametrize("address", [*(f"/advice/{panel}" for panel in PANELS), "/focus?", "/exchange?"])
def test_a_panel_with_no_units_asks_for_them(client, address):
    page = Visit(client, address)
    assert page.text("#units [data-empty]") == "Attacker Pick a unit Defender Pick a unit"
    assert not page.text("#notices")


def test_a_faction_is_ranked_with_no_attacker(client):
    page = Visit(client, "/advice/compare?view=faction&faction=orks&d=adeptus-astartes/rhino&v=1")
    assert ("Boyz" in page.text("#table tbody"), page.text("#targets summary small")) == (True, "Rhino")
    assert "Immortals" in page.submit({"faction": "necrons"}).text("#table tbody")


def test_a_player_picks_a_goal_and_takes_the_advice(page):
    player = Player(page, f"/?{FIGHT}").tab("Advice").choose("goal", "slay-2")
    expect(page.locator("#advice-spend h2").first).to_contain_text("2 or more slain")
    page.locator(".tip.advised").first.tap()
    page.wait_for_url("**a.rules=**")
    player.settled().tab("Dice")
    expect(page.get_by_label("Attacker’s goal")).to_have_value("slay-2")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_pin_stays_while_the_matchup_changes(page, odds):
    player = Player(page, f"/?{FIGHT}").tab("Advice").tab("Pin")
    page.get_by_text("Pin this result", exact=True).tap()
    page.wait_for_url("**pin=**")
    player.settled().tab("Rules").tap("Armour of Contempt").tab("Advice").tab("Pin")
    attacker = {"unit": "Haruspex", "detachments": ["Assimilation Swarm"]}
    defender = {"unit": "Terminator Squad", "models_left": 3, "detachments": ["Gladius Task Force"]}
    both = [odds(attacker, {**defender, "rules": rules}, phase="fight") for rules in ([], ["Armour of Contempt"])]
    expect(page.locator(".panel")).to_contain_text(["Only now: Armour of Contempt"])
    expect(page.locator(".panel tr", has_text="Destroyed").locator("td")).to_have_text(
        [percent(each["destroyed"]) for each in both]
    )
