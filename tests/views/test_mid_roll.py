"""Entering dice on the matchup page: without a script, and in a browser."""

import pytest
from playwright.sync_api import expect

from tests.views.player import Player
from tests.views.visit import Visit
from webapp.edits.rolled import CLEARED
from webapp.matchup.figures import percent

PRISM = "/?a=aeldari/fire-prism&d=adeptus-astartes/rhino&distance=18&v=1"
LANCES = "prism-cannon-focused-lances"
GUNS = "/?a.weapon=1;3;3;5;-3;2&a.weapon=20;1;3;4;0;1;Sustained+Hits+1&d.model=1;4;3;8&v=1"
CHARGE = "/?a=tyranids/genestealers&a.size=10&d=adeptus-astartes/infernus-squad&phase=fight&charge=7&v=1"
WEAPONS = [
    {"attacks": 3, "skill": 3, "strength": 5, "ap": -3, "damage": 2},
    {"count": 20, "attacks": 1, "skill": 3, "strength": 4, "damage": 1, "abilities": ["Sustained Hits 1"]},
]


@pytest.fixture
def figure(odds):
    def with_dice(**rolled):
        defender = {"models": [{"toughness": 4, "save": 3, "wounds": 8}]}
        return percent(odds({"weapons": WEAPONS}, defender, rolled={"done": [], **rolled})["destroyed"])

    return with_dice


def press(visit, *edits):
    """Only buttons that the page has."""
    for edit in edits:
        assert visit.soup.select_one(f'button[value="{edit}"]:not([disabled])'), edit
        visit = visit.do(edit)
    return visit


def test_two_taps_give_the_odds_and_one_clears_them(client, figure):
    start = Visit(client, GUNS)
    rolled = press(start, "pad:weapon-1.wounds", "roll:weapon-1.wounds=3")
    assert rolled.text("#figure") == figure(weapon="Weapon 1", stage="wounds", count=3) != start.text("#figure")
    assert "mid-roll" in rolled.text("#measure")
    assert "critical" not in rolled.text("#pad")
    assert press(rolled, "roll").address == start.address


def test_criticals_and_unlikely_counts_and_the_stage_before(client, figure):
    visit = press(Visit(client, GUNS), "pad:weapon-2.hits", "roll:weapon-2.hits=15", "roll:weapon-2.hits.critical=4")
    assert visit.text("#figure") == figure(weapon="Weapon 2", stage="hits", count=15, critical=4)
    visit = visit.submit({"other:roll:weapon-2.hits": "2"})
    assert visit.text("#figure") == figure(weapon="Weapon 2", stage="hits", count=2)
    visit = press(visit, "roll:weapon-2.hits.critical=1", "pad:weapon-2.wounds")
    assert visit.text("#pad .keys") == "0 1 2 3"
    assert press(visit, "roll:weapon-2.wounds=3").text("#roll-advice") == "Nothing to decide here."


def test_a_weapon_is_finished_before_the_next_is_rolled(client, figure):
    visit = press(Visit(client, GUNS), "pad:weapon-1.hits", "roll:weapon-1.hits=2", "pad:weapon-2.hits")
    assert "First finish Weapon 1" in visit.text("#pad")
    assert "First say what Weapon 1 did" in visit.do("roll:weapon-2.hits=9").text("#notices")
    visit = press(visit, "roll:weapon-1.lost=2")
    assert visit.text("#pad").startswith("Weapon 2: dice that hit")
    visit = press(visit, "pad:weapon-1.damage", "roll:weapon-1.lost=4")
    assert (visit.text("#figure"), visit.text("#roll-advice")) == (
        figure(done=["Weapon 1"], lost=4),
        "Roll Weapon 2 next.",
    )
    visit = press(visit, "pad:weapon-2.wounds", "roll:weapon-2.wounds=9")
    assert visit.text("#figure") == figure(weapon="Weapon 2", done=["Weapon 1"], lost=4, stage="wounds", count=9)


@pytest.mark.parametrize(
    ("edit", "kept"),
    [
        ("set:a.mod.wound=1", True),
        ("set:d.mod.invuln=4", True),
        ("on:a.left_out=weapon-2", True),
        ("on:situation=cover", False),
        ("set:a.mod.abilities=Lethal Hits", False),
        ("set:a.weapon.0.attacks=4", False),
        ("set:d.model.0.wounds_lost=2", False),
        ("on:a.left_out=weapon-1", False),
        ("set:phase=fight", False),
        ("set:edition=10", False),
        ("pick:d=orks/trukk", False),
        ("pick:more=orks/trukk", False),
        ("swap", False),
    ],
)
def test_an_edit_clears_the_dice_unless_they_would_have_been_rolled_the_same(client, edit, kept):
    start = Visit(client, GUNS)
    after = start.do("roll:weapon-1.hits=2").do(edit)
    assert (CLEARED in after.text("#notices")) != kept
    assert after.link == (start.do(edit).do("roll:weapon-1.hits=2") if kept else start.do(edit)).link


def test_a_once_only_re_roll_stays_in_hand_only_if_no_die_failed(client):
    def in_hand(hits):
        visit = Visit(client, f"{GUNS}&a.mod.reroll_one_hit=yes").do(f"roll:weapon-1.hits={hits}")
        return visit.do("pad:weapon-1.wounds").do("roll:weapon-1.wounds=1").text("#pad .results .outlook")

    assert (in_hand(3), in_hand(2)) == ("not used yet", "used")


def test_every_tab_opens_mid_roll_and_what_is_shared_states_the_dice(client):
    visit = Visit(client, PRISM).do(f"roll:{LANCES}.hits=1")
    for tab in ("spend", "dice", "order", "pin", "list", "exchange"):
        assert "before any dice" in visit.tab(tab).text(".panel"), tab
    for tab in ("rules", "models", "details"):
        assert visit.tab(tab).text("#figure") == visit.text("#figure")
    text = visit.soup.find(id="screen")["data-text"]
    assert "From the dice so far." in text
    assert "Mid-roll: 1 hit with Prism cannon – Focused lances · Crystal Matrix (hit) is not used yet" in text
    cards = (client.get(f"/card.png?{link.partition('?')[2]}") for link in (visit.link, PRISM))
    assert len({card.data for card in cards if card.status_code == 200}) == 2


def test_a_charge_is_rolled_and_then_the_attack(client):
    start = Visit(client, CHARGE)
    failed = press(start, "pad:charge", "roll:charge=6")
    assert failed.text("#roll-advice") == f"Re-roll the charge: 0% becomes {start.text('#figure')}, for 1 CP."
    made = failed.do(failed.soup.find("button", string="Made")["value"])
    assert made.text("#figure") == Visit(client, CHARGE.replace("charge=7", "situation=charged")).text("#figure")
    assert CLEARED in made.do("set:charge=8").text("#notices")
    assert "This attack alone" in made.do("roll:genestealers-claws-and-talons.hits=30").text("#in-exchange")


def test_with_several_attackers_the_first_takes_dice_and_the_others_follow(client):
    second = Visit(client, PRISM).do("pick:more=aeldari/rangers")
    assert not second.soup.select("#dice [value^='pad']")
    first = second.do("show:0").do(f"roll:{LANCES}.unsaved=1")
    assert first.text("#figure") != Visit(client, PRISM).do(f"roll:{LANCES}.unsaved=1").text("#figure")
    assert CLEARED in first.do("show:1").text("#notices")


@pytest.mark.parametrize(
    "edit",
    ["roll:weapon-1.hits=4", "roll:lance.hits=1", "roll:weapon-1.damage.3=1", "roll:weapon-1.hits=x", "roll:charge=7"],
)
def test_dice_that_cannot_be_get_a_notice_and_the_others_stay(client, edit):
    before = Visit(client, GUNS).do("roll:weapon-1.hits=2")
    after = before.do(edit)
    assert after.text("#notices")
    assert after.link == before.link


def test_on_a_phone_nothing_moves_and_no_tap_is_lost(phone, club):
    player = Player(phone(base_url=club), PRISM).settled()
    page, before = player.page, player.figure
    places = "[...document.querySelectorAll('#dice .weapon, #actions')].map(e => e.getBoundingClientRect().y)"
    layout = page.evaluate(places)
    player.field(f"pad:{LANCES}.hits").dblclick()
    player.settled()
    one = page.locator(f'[value="roll:{LANCES}.hits=1"]')
    place = one.bounding_box()
    one.dblclick()
    expect(page.locator("#roll-advice")).to_contain_text("free with Crystal Matrix")
    promised = player.settled().text("#roll-advice")
    assert (page.evaluate(places), one.bounding_box()) == (layout, place)
    assert min(place["width"], place["height"]) >= 44
    assert page.evaluate("[document.documentElement.scrollWidth, scrollY]") == [360, 0]
    assert promised.startswith(f"Re-roll a miss: {player.figure} becomes")
    player.signal(False)
    page.get_by_role("button", name="Hit", exact=True).tap()
    player.signal(True)
    page.reload()
    assert player.settled().text("#so-far").startswith("2 hits")
    rolled = player.figure
    player.pick("d", "Trukk")
    assert page.locator("#mid-roll, #pad").count() == 0
    page.go_back()
    assert player.settled().figure == rolled
    assert (player.press("Clear").figure, page.evaluate(places)) == (before, layout)
