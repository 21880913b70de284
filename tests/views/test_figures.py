"""Every figure that links to a matchup equals the figure of the matchup that it opens."""

import re

import pytest

from tests.game.samples import HYPER, address_of
from tests.views.visit import Visit

MARINES = "d=adeptus-astartes/intercessor-squad"
FIGHT = f"phase=fight&a=tyranids/genestealers&a.state=synapse-range&a.detachments=invasion-fleet&a.rules={HYPER}/swarming-instincts&{MARINES}"  # noqa: E501
SHOTS = "a=tyranids/exocrine&a.detachments=invasion-fleet&d=adeptus-astartes/terminator-squad&d.detachments=gladius-task-force&situation=cover"  # noqa: E501
LED = "edition=10&a=adeptus-astartes/hellblaster-squad&a.leader=adeptus-astartes/lieutenant&a.detachments=gladius-task-force&d=necrons/canoptek-wraiths&d.detachments=awakened-dynasty&d.state=battle-shocked"  # noqa: E501
HAD_TWICE = "Hyper-adaptations: Swarming Instincts gave way to Predatory Imperative: Add Swarming Instincts: they cannot both hold."  # noqa: E501
MATCHUPS = [pytest.param(query, id=name) for name, query in {"fight": FIGHT, "shots": SHOTS, "led": LED}.items()]


def figures(page, notice=""):
    assert page.text("#notices") == notice
    return page.figures()


def opened(page, link):
    return figures(Visit(page.client, link["href"]))


def links(page, selector):
    found = page.soup.select(selector)
    assert found, selector
    return found


def check_cells(page, cells):
    """A cell has the wounds for each 100 points over the wounds themselves."""
    for link in cells:
        rate, wounds = (*link.stripped_strings, "0.00")[:2]
        matchup = Visit(page.client, link["href"])
        assert figures(matchup)["wounds"] == wounds
        assert re.match(rf"{wounds} wounds for \d+ points: {rate.replace('–', '0.00')} ", matchup.text("#for-points"))


@pytest.mark.parametrize("query", MATCHUPS)
@pytest.mark.parametrize("rank", ["loadouts", "leaders"])
def test_a_units_loadouts_and_leaders(client, query, rank):
    page = Visit(client, f"/advice/compare?{query}&view=targets&v=1").do(f"set:rank={rank}")
    check_cells(page, links(page, "td:is(.shooting, .fight) a")[:60:7])


@pytest.mark.parametrize("query", MATCHUPS[:2])
def test_a_faction_ranking(client, query):
    page = Visit(client, f"/advice/compare?{query}&view=faction&v=1")
    check_cells(page, links(page, "td:is(.shooting, .fight) a")[::13])
    for link in links(page, "td.durability a")[::41]:
        ratio, fire = link.stripped_strings
        assert f" {fire} {ratio}" in Visit(client, link["href"]).text("#durability")


def test_a_unit_ranks_as_in_the_matchup_that_the_ranking_came_from(client):
    page = Visit(client, f"/advice/compare?{FIGHT}&view=faction&v=1")
    [link] = links(page, "[id='row:tyranids/genestealers'] .fight a")
    assert opened(page, link) == figures(Visit(client, f"/?{FIGHT}&v=1"))


def test_a_standard_target_keeps_the_defenders_ticked_state(client):
    query = f"a=tyranids/exocrine&a.own=against battle-shocked: %2B1 to wound&{MARINES}&d.state=battle-shocked"
    page = Visit(client, f"/advice/compare?{query}&view=targets&v=1")
    assert opened(page, links(page, ".yours .shooting a")[1]) == figures(Visit(client, f"/?{query}&v=1"))


@pytest.mark.parametrize("query", MATCHUPS)
@pytest.mark.parametrize("panel", ["spend", "dice"])
@pytest.mark.parametrize(("goal", "measure"), [("destroy", "destroyed"), ("damage", "wounds")])
def test_best_spend_and_dice_advice(client, query, panel, goal, measure):
    page = Visit(client, f"/advice/{panel}?{query}&goal={goal}&v=1")
    for link in links(page, "a.tip")[:4] if panel == "spend" else page.soup.select("a.tip:has(> .outlook):has(b)"):
        assert link.select_one(".outlook").text.split()[-1] == opened(page, link)[measure], link.text


def test_focus_fire(client):
    page = Visit(client, f"/focus?a=tyranids/termagants&{MARINES}&situation=cover&goal=destroy&v=1")
    page = page.do("pick:more=tyranids/exocrine").do("pick:more=tyranids/tyrannofex")
    first = page.do("remove:2").do("remove:1")
    assert "a=tyranids/termagants" in first.link
    running = [each.text for each in links(page, "#order .outlook b")]
    assert (running[0], running[-1]) == (figures(first)["destroyed"], figures(page)["destroyed"])
    [best] = links(page, "a.tip.advised")
    assert "Use this order" in best.text
    assert links(Visit(client, best["href"]), "#order .outlook b")[-1].text == best.b.text


@pytest.mark.parametrize("view", ["if=cover,half-range,stationary", "phase=fight&if=charged", "turn=1&if=half-range"])
def test_the_matrix_and_the_game_rankings(client, store, view):
    game = address_of(store)
    query = f"s=left.0.0.6.0,left.1.0.2.1,left.1.2.1.4,on.0.all.{HYPER}/hyper-aggression&{view}"
    page = Visit(client, f"{game}/matrix?{query}")
    for link in links(page, "#matrix td a:has(.wounds)"):
        real = opened(page, link)
        assert [link.select_one(f".{name}").text for name in ("destroyed", "wounds")] == [*real.values()][:2]
    page = Visit(client, f"{game}/targets?{query}&u=0.1")
    for row in links(page, "#ranking tbody tr"):
        assert [cell.text for cell in row.select("td")][:2] == [*opened(page, row.a).values()][:2]
    page = Visit(client, f"{game}/threats?{query}&u=1.2")
    for link in links(page, ".kill-set a.heading"):
        assert link.b.text == opened(page, link)["destroyed"]


@pytest.mark.parametrize("query", MATCHUPS)
@pytest.mark.parametrize("tab", ["odds", "rules"])
def test_the_previews_of_switches(client, query, tab):
    page = Visit(client, f"/?{query}&tab={tab}&v=1")
    now = figures(page)
    for switch in links(page, ":is(#facts, #stratagems, #tab-rules) [aria-pressed]:has(.outlook[id])"):
        edit, outlook = switch["value"], switch.select_one(".outlook")
        tapped = page.do(edit)
        twice = query == FIGHT and re.search("predatory-imperative/.*swarming", edit)
        real = figures(tapped, HAD_TWICE if twice else "")
        if outlook.text == "no effect":
            assert real == now, edit
        elif switch["aria-pressed"] == "true":
            assert page.promises(outlook.b.text, page), edit
            if tab == "rules" and "rule" in switch["class"]:
                assert page.promises(outlook.small.text, tapped), edit
        else:
            assert page.promises(outlook.text, tapped), edit
