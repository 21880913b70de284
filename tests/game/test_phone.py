"""Games played on phones, on links that may be slow or cut."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.game.samples import MARINES, SMOKE, TYRANIDS, Played, address_of, unit
from tests.views.player import Gamer
from webapp.armies.army import Army

LIST = """Supper (320 Points)

Tyranids
Invasion Fleet
Strike Force (2,000 Points)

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
"""


@pytest.fixture
def game(client, store):
    played = Played(client, store)
    played.play("next", "next", "cp.0=3", "cp.1=3")
    return played


@pytest.fixture
def at(phone, club):
    """A new phone on a club's plain-HTTP network."""
    return lambda address: Gamer(phone(base_url=club), address)


def paste(page, text, then):
    page.get_by_role("link", name="Paste a list").tap()
    page.fill("#list", text)
    page.get_by_role("button", name="Read the list").tap()
    page.get_by_role("button", name=then).first.tap()


def test_two_phones_from_pasted_lists_to_a_result(at):
    host = at("/game")
    paste(host.page, LIST, "Play")
    host.page.get_by_role("button", name="Invite").tap()
    guest = at(host.field("link").get_attribute("href"))
    paste(guest.page, ELDAR, "Use in the game")
    host.settled().press("Mine").later()
    assert "My Hyper-adaptations?" in host.text("#ticker")
    host.field("open-command").tap()
    host.tap("Swarming Instincts").page.get_by_role("button", name="Done").tap()
    assert "Hyper-adaptations?" not in host.text("#ticker")
    expect(guest.field("now")).to_contain_text("Their Command")
    host.open("Haruspex", "Wraithblades")
    assert "Swarming Instincts" in host.text("#alarm, #facts")
    host.result("2 slain and 1 lost").later()
    expect(guest.tile("Wraithblades")).to_contain_text("3/5 −1 W")
    assert "Their Fight" in guest.text("#now")
    assert re.search(r"2 slain, \d\.\d expected", guest.tab("Log").text(".log"))
    guest.page.goto("/game")
    guest.page.get_by_role("link", name="against").tap()
    expect(guest.page.locator(".mine")).to_contain_text("3/5")


@pytest.mark.parametrize("moves", [(), ("next",)])
def test_thirteen_units_a_side_are_in_view_with_their_odds(at, client, store, moves):
    armies = [army.model_copy(update={"units": army.units[2:3] * 13}) for army in (TYRANIDS, MARINES)]
    game = Played(client, store, armies)
    game.play(*moves)
    page = at(game.seats[0]).open("Haruspex 1").page
    last, foot = (page.locator(each).last.bounding_box() for each in (".game-unit", "#ticker"))
    assert (page.evaluate("scrollY"), last["y"] + last["height"] <= foot["y"]) == (0, True)
    expect(page.locator(".theirs .outlook")).to_have_count(13)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_double_tap_on_pay_pays_once_and_undo_refunds_both_players(at, game):
    player = at(game.seats[0]).open("Exocrine", "Rhino").tap("Smokescreen").tap("Command Re-roll")
    assert player.text("#pay") == "Pay 1 + 1 CP"
    player.hold_replies()
    player.field("pay").tap()
    player.page.wait_for_timeout(450)
    player.field("pay").tap()
    assert (player.release().text("#cp"), game.now["cp"]) == ("2 to 2", [2, 2])
    assert player.later().press("Undo").text("#cp") == "3 to 3"
    assert game.unit("1.2")["rules"] == []


def test_a_double_tap_on_end_turn_ends_one_turn(at, game):
    player = at(game.seats[0])
    # The reply comes between the two halves, which are given one time so that a slow machine cannot part them.
    click = """() => {
        const event = new MouseEvent("click", { bubbles: true, cancelable: true, detail: 1 });
        document.getElementById("end-turn").dispatchEvent(Object.defineProperty(event, "timeStamp", { value: 1 }));
    }"""
    for _ in range(2):
        player.page.evaluate(click)
        player.settled()
    assert (game.now["round"], game.now["turn"], game.now["cp"]) == (1, 1, [4, 4])


def test_paying_with_too_few_cp_is_refused_aloud(at, game):
    game.play("cp.1=0")
    player = at(game.seats[1]).open("Exocrine", "Rhino")
    assert "Costs 1 CP, with none left" in player.switch("Smokescreen").inner_text()
    player.tap("Smokescreen").press("Pay")
    expect(player.field("notices")).to_have_text("Smokescreen: costs 1 CP, with none left.")
    assert game.unit("1.2")["rules"] == []


def test_with_no_signal_losses_go_to_the_unit_that_was_tapped(at, game):
    player = at(game.seats[0]).signal(False)
    player.lose("Termagants", "models.0.0=7")
    player.tile("Exocrine").locator("button").first.tap()
    player.lose("Rhino", "wounds.1.2=4")
    expect(player.field("signal")).to_contain_text("Termagants models left 7; Rhino wounds left 4")
    expect(player.tile("Rhino")).to_contain_text("wounds left 4")
    player.signal(True)
    assert [each["wounds"] for each in game.now["units"] if each["id"] in ("0.0", "0.1", "1.2")] == [7, 14, 4]


def test_a_result_with_no_signal_leads_back_to_the_table(at, game):
    player = at(game.seats[0]).open("Exocrine", "Rhino").signal(False).result("6 lost")
    expect(player.tile("Rhino")).to_contain_text("6 lost")
    player.lose("Termagants", "models.0.0=9").signal(True)
    assert (game.unit("1.2")["wounds"], game.unit("0.0")["models"]) == (4, 9)
    assert "Has shot" in player.tile("Exocrine").inner_text()


def test_a_wifi_login_page_loses_no_move_even_through_a_reload(at, game):
    player = at(game.seats[0])
    player.page.route("**/games/**", lambda route: route.fulfill(content_type="text/html", body="Log in to the Wi-Fi"))
    player.lose("Termagants", "models.0.0=7").lose("Rhino", "wounds.1.2=4").field("next").tap()
    expect(player.field("signal")).to_contain_text("; Next.")
    player.page.reload()
    player.page.unroute_all()
    player.page.reload()
    assert "My Charge" in player.settled().text("#now")
    assert (game.unit("0.0")["models"], game.unit("1.2")["wounds"], game.now["moves"]) == (7, 4, 7)


def test_a_reply_that_is_lost_makes_no_move_twice(at, game):
    game.play("models.0.0=9", "models.0.0=8", seat=0)
    player = at(game.seats[0])

    def lose_reply(route):
        game.client.post(game.seats[0], data=route.request.post_data, content_type="application/x-www-form-urlencoded")
        route.abort()

    player.page.route(re.compile(r"part=first"), lose_reply, times=2)
    player.press("Undo")
    assert game.unit("0.0")["models"] == 9


def test_back_brings_no_undone_loss_back(at, game):
    player = at(game.seats[0]).lose("Termagants", "models.0.0=3").settled().open("Exocrine", "Rhino")
    player.press("‹ Table").press("Undo")
    player.page.go_back()
    expect(player.field("enter-result")).to_be_visible()
    player.settled().press("‹ Table")
    assert (player.tile("Termagants").locator("small").inner_text(), game.unit("0.0")["models"]) == ("×10", 10)
    player.page.go_back()
    player.page.go_back()
    expect(player.tile("Termagants")).to_contain_text("×10")


def test_rankings_reached_by_back_have_no_dead_unit_or_leader(at, game):
    player = at(f"/games/{game.id}/targets?u=0.1")
    assert ("Rhino" in player.text("#ranking"), "Captain" in player.text("#ranking")) == (True, True)
    player.page.get_by_role("link", name="‹ Game").tap()
    player.lose("Rhino", "wounds.1.2=0").lose("Terminator", "wounds.1.1=0").settled()
    player.page.go_back()
    expect(player.page.locator("#ranking a")).to_have_text([re.compile(r"^Terminator Squad\W*$")])


def keep_in_browser(player, **entry):
    player.page.evaluate("games => localStorage.games = games", json.dumps([{"title": "Old game", **entry}]))


def test_a_game_that_an_earlier_release_left_in_the_browser_opens_with_its_tally(at, store):
    address, player = address_of(store), at("/game")
    waiting = ["models.0.0.-1", "cp.0.1", "undo"]
    keep_in_browser(player, path=address, tally="cp.0.2,left.0.0.6.0", past=[""], waiting=waiting)
    player.page.goto(address)
    expect(player.tile("Termagants")).to_contain_text("5/10")
    player.page.goto("/game")
    player.page.get_by_role("link", name="Old game").tap()
    assert player.settled().press("Theirs").text("#cp") == "2 to 1"
    assert ("/games/" in player.page.url, "5/10" in player.tile("Termagants").inner_text()) == (True, True)
    player.page.go_back()
    expect(player.page.locator("#games a")).to_have_text([re.compile("Tyranids.* against ")])


def test_a_scanned_qr_code_leaves_the_scanners_own_count_alone(at, client, store):
    address, scanner = address_of(store), at("/game")
    keep_in_browser(scanner, path=address, tally="left.0.0.6.0", past=[""])
    _, _, mine, theirs = address.split("/")
    scanner.page.goto(at(f"/game/{theirs}/{mine}/invite?s=left.1.0.2.0").field("link").get_attribute("href"))
    expect(scanner.tile("Termagants")).to_contain_text("2/10")
    scanner.page.get_by_role("link", name="Carry on with that").tap()
    expect(scanner.tile("Termagants")).to_contain_text("6/10")
    scanner.page.goto(Played(client, store).seats[1])
    scanner.page.goto("/game")
    expect(scanner.page.locator("#games a")).to_have_count(2)
    scanner.page.get_by_role("link", name="Old game").tap()
    expect(scanner.tile("Termagants")).to_contain_text("6/10")


def test_a_matrix_cell_for_both_opens_both_phases(at, game):
    player = at(f"/games/{game.id}/matrix?phase=both&measure=destroyed")
    cell = player.page.locator("#matrix td a").nth(3)
    shown = cell.inner_text()
    cell.tap()
    assert player.settled().figure == shown
    shooting, both = player.page.locator("#lineup .outlook").all_inner_texts()
    assert (both, shooting != both) == (shown, True)


def test_a_rule_that_is_applied_is_not_called_off(at, client, store):
    army = Army(faction="tyranids", detachments=["subterranean-assault"], units=[unit("tyranids/exocrine")])
    player = at(Played(client, store, (army, MARINES)).seats[0]).tab("Armies")
    expect(player.page.locator("#choices-0 h3", has_text="Surprise Assault")).to_contain_text("Always on")
    assert "Off" not in player.text("#choices-0")
    assert "Surprise Assault" in player.tab("Table").open("Exocrine", "Rhino").text("#alarm")


def test_a_tap_that_closes_a_sheet_does_nothing_else(at, game):
    player = at(game.seats[0])
    player.field("now").tap()
    box = player.field("next").bounding_box()
    player.page.touchscreen.tap(box["x"] + 9, box["y"] + 9)
    expect(player.field("turn-sheet")).to_be_hidden()
    assert "My Shooting" in player.settled().text("#now")


def test_an_open_matchup_follows_the_other_phone(at, game):
    player = at(game.seats[0]).open("Exocrine", "Rhino")
    before = player.figure
    game.play(f"pay.1.2.{SMOKE}", seat=1)
    expect(player.field("figure")).not_to_have_text(before)
    game.play("destroy.1.2", seat=1)
    expect(player.tile("Rhino")).to_contain_text("destroyed")
    assert "d=" not in player.page.url
