from html import unescape
from re import findall

import pytest
from playwright.sync_api import expect

from webapp.views.figures import percent

FIGHT = (
    "a=tyranids/haruspex&a.detachments=assimilation-swarm&d=adeptus-astartes/terminator-squad"
    "&d.left=3&d.detachments=gladius-task-force&phase=fight&v=1"
)
FRAGMENT = {"HX-Request-Type": "partial"}
PANELS = ["spend?", "dice?", "compare?", "compare?view=targets&", "compare?view=faction&"]


@pytest.mark.parametrize("panel", PANELS)
def test_a_panel_is_a_fragment_and_a_page(client, panel):
    whole, part = (client.get(f"/advice/{panel}{FIGHT}", headers=headers) for headers in ({}, FRAGMENT))
    assert ("<html" in whole.text, "<html" in part.text) == (True, False)
    assert "HX-Request-Type" in part.vary
    assert 'role="alert"' not in whole.text


def test_each_suggestion_links_to_the_odds_that_it_promises(client):
    text = client.get(f"/advice/spend?goal=destroy&{FIGHT}").text
    suggestions = findall(r'<a class="tip [^"]*" href="([^"]+)">.*?› <b>(.*?)</b>', text)
    assert len(suggestions) > 3
    for link, promised in suggestions:
        assert f'<b id="destroyed">{promised}</b>' in client.get(unescape(link)).text


@pytest.mark.parametrize(
    ("address", "words"),
    [
        (f"spend?cp.a=99&{FIGHT}", "20"),
        (f"spend?goal=slay-9&{FIGHT}", "the defender has 3"),
        (f"dice?goal=<b>&{FIGHT}", "&lt;b&gt;"),
        (f"compare?view=x&{FIGHT}", "pin, targets or faction"),
        (f"compare?view=faction&faction=<i>&{FIGHT}", "no faction “&lt;i&gt;”"),
        (f"compare?pin=a%3Dnobody%26v%3D1&{FIGHT}", "The pinned matchup cannot be used"),
        *((f"{panel}v=1", "needs a unit") for panel in PANELS[:-1]),
        ("compare?view=faction&faction=orks", "needs a unit"),
    ],
)
@pytest.mark.parametrize("headers", [{}, FRAGMENT])
def test_a_mistake_is_named_in_the_panel(client, address, words, headers):
    response = client.get(f"/advice/{address}", headers=headers)
    assert response.status_code == 200
    assert words in "".join(findall(r'role="alert">(.*?)</p>', response.text))


def test_a_player_picks_a_goal_and_takes_the_advice(page):
    page.goto(f"/?{FIGHT}")
    page.get_by_text("Best spend").tap()
    page.get_by_label("Attacker’s goal").select_option("slay-2")
    expect(page.locator(".panel h3").first).to_contain_text("2 or more slain")
    page.locator(".tip.advised").first.tap()
    page.wait_for_url("**a.rules=**")
    page.get_by_text("Dice advice").tap()
    expect(page.get_by_label("Attacker’s goal")).to_have_value("slay-2")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_pin_stays_while_the_matchup_changes(page, odds):
    page.goto(f"/?{FIGHT}")
    page.get_by_text("Compare", exact=True).tap()
    page.get_by_text("Pin this result", exact=True).tap()
    page.wait_for_url("**pin=**")
    page.locator(".rule", has_text="Armour of Contempt").tap()
    page.wait_for_url("**d.rules=**")
    page.locator("#advice").scroll_into_view_if_needed()
    attacker = {"unit": "Haruspex", "detachments": ["Assimilation Swarm"]}
    defender = {"unit": "Terminator Squad", "models_left": 3, "detachments": ["Gladius Task Force"]}
    both = [odds(attacker, {**defender, "rules": rules}, phase="fight") for rules in ([], ["Armour of Contempt"])]
    expect(page.locator(".panel")).to_contain_text(["Only now: Armour of Contempt"])
    expect(page.locator(".panel tr", has_text="Destroyed").locator("td")).to_have_text(
        [percent(each["destroyed"]) for each in both]
    )
