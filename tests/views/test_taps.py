"""No tap is lost: in Chromium, on a plain-HTTP host name, with slow and cut links."""

import re

import pytest
from playwright.sync_api import expect

from tests.views.player import Player

BIOMASS = "assimilation-swarm/secure-biomass"
FIGHT = "/?a=tyranids/haruspex&a.detachments=assimilation-swarm&d=adeptus-astartes/terminator-squad&phase=fight&v=1"
DRAGONS = "/?a=aeldari/fire-dragons&d=adeptus-astartes/rhino&distance=12&v=1"
RIFLES = "/?a=adeptus-astartes/intercessor-squad&d=orks/boyz&distance=24&v=1"
CHARGE = "/?a=tyranids/genestealers&a.size=10&d=tau-empire/breacher-team&phase=fight&v=1"


@pytest.fixture
def at(phone, club):
    return lambda address: Player(phone(base_url=club), address)


def test_the_club_network_is_not_a_secure_context(at):
    assert at("/").page.evaluate("[isSecureContext, 'serviceWorker' in navigator]") == [False, False]


def test_back_and_forward_step_through_the_units(at):
    player = at(DRAGONS).tap("Cover").tap("6″")
    page, seen = player.page, [(player.page.url, player.figure)]
    for name in ("Land Raider", "Trukk"):
        player.pick("d", name).tap("Cover").tap("12″")
        seen.append((page.url, player.figure))
    assert len(set(seen)) == 3
    for move, at_step in ((page.go_back, 1), (page.go_back, 0), (page.go_forward, 1), (page.go_forward, 2)):
        move()
        assert (page.url, player.settled().figure) == seen[at_step]
    page.reload()
    page.go_back()
    expect(page.locator("#pick-d")).to_contain_text("Land Raider")
    assert (page.url, player.settled().figure) == seen[1]


def test_a_stratagem_of_another_phase_waits_and_costs_nothing(at):
    player = at(DRAGONS).tap("Smokescreen")
    before = player.page.url, player.figure
    player.tap("Fight")
    assert "Smokescreen" not in player.text("#screen")
    assert "CP spent" not in player.tab("Rules").text("#screen")
    player.tab("Odds").tap("12″")
    assert player.is_on("Smokescreen")
    assert (player.page.url, player.figure) == before


@pytest.mark.parametrize(
    "extra",
    [
        "d.rules=core/smokescreen&situation=cover&a.mod.hit=1&d.mod.wound=-1",
        "focus=this%7Ca%3Daeldari/dark-reapers%26distance%3D24",
    ],
)
def test_a_second_swap_restores_everything(at, extra):
    player = at(DRAGONS.replace("v=1", f"{extra}&v=1")).tap("12″")
    before = player.page.url, player.figure
    player.press("Swap")
    assert player.text("#pick-a").count("Rhino") == 1
    assert not player.page.locator("#screen [aria-pressed=true]:not(#distance *)").count()
    assert (player.press("Swap").page.url, player.figure) == before


def test_swap_keeps_typed_profiles(at):
    address = "/?a.weapon=7;3;4;9;-2;D6&d.model=3;6;2;4;4&d.keywords=monster&v=1"
    player = at(address).press("Swap").press("Swap")
    assert "a.weapon=7;3;4;9;-2;D6&" in player.page.url
    assert "d.keywords=monster&d.model=3;6;2;4;4&" in player.page.url


def test_a_size_and_then_a_weapon_on_a_slow_link(at):
    player = at(RIFLES).tab("Models")
    player.hold_replies()
    player.field("a.size").select_option("10")
    for _ in range(2):
        player.page.get_by_role("button", name=re.compile("More: .*launcher", re.IGNORECASE)).tap()
    player.release()
    counts = [
        player.field(f"a.{key}").input_value() for key in ("left", "wargear.bolt-rifle", "wargear.grenade-launcher")
    ]
    assert counts == ["10", "10", "2"]


def test_a_tap_behind_a_swap_is_for_the_unit_that_was_shown(at):
    player = at(RIFLES).tab("Models")
    player.hold_replies()
    player.page.get_by_role("button", name="Swap").tap()
    player.page.get_by_role("button", name="Fewer: Models left").first.tap()
    assert "d=adeptus-astartes/intercessor-squad&d.left=4" in player.release().page.url


def test_enter_waits_for_what_was_typed(at):
    player = at(DRAGONS).pick("d", "Trukk")
    player.search("d", "")
    player.hold_replies()
    player.page.keyboard.type("land raider")
    player.page.keyboard.press("Enter")
    player.release()
    expect(player.page.locator("#pick-d")).to_contain_text("Land Raider")


def test_a_double_tap_on_a_unit_picks_it_once(at):
    player = at("/")
    player.search("a", "Haruspex")
    box = player.page.locator("#found button").first.bounding_box()
    player.page.mouse.dblclick(box["x"] + 40, box["y"] + 20, delay=40)
    assert player.settled().page.url.endswith("/?a=tyranids/haruspex&phase=fight&distance=12&v=1")
    expect(player.page.locator("#picker-title")).to_have_text("Defender")


def test_with_no_signal_picks_and_swaps_all_count(at):
    player = at(DRAGONS)
    page = player.page
    player.search("a", "terminator")
    player.signal(False).take("Terminator Squad")
    page.locator("#pick-d").tap()
    player.take("Terminator Assault Squad")
    for _ in range(3):
        page.get_by_role("button", name="Swap").tap()
    expect(page.locator("#signal")).to_contain_text("out of date")
    player.signal(True)
    assert "a=adeptus-astartes/terminator-assault-squad&d=adeptus-astartes/terminator-squad" in page.url
    expect(page.locator("#signal")).to_be_hidden()


def test_a_waiting_tap_survives_a_reload(at):
    player = at(DRAGONS)
    player.page.route(re.compile("do="), lambda route: route.abort())
    player.switch("Cover").tap()
    expect(player.page.locator("#signal")).to_be_visible()
    player.page.reload()
    expect(player.page.locator("#signal")).to_be_visible()
    player.page.unroute_all()
    assert "situation=cover" in player.settled().page.url
    assert player.is_on("Cover")


def test_a_wifi_login_page_is_no_answer(at):
    player = at(DRAGONS)
    login = '<div id="screen" data-address="/">Log in to the venue’s Wi-Fi</div>'
    player.page.route("**/*", lambda route: route.fulfill(content_type="text/html", body=login))
    player.switch("Cover").tap()
    expect(player.page.locator("#signal")).to_be_visible()
    assert "Log in" not in player.text("body")
    player.page.unroute_all()
    assert "situation=cover" in player.settled().page.url


def test_share_waits_for_an_unanswered_tap(at, client):
    player = at(DRAGONS)
    player.hold_replies()
    player.switch("Cover").tap()
    player.page.get_by_role("link", name="Share").tap()
    expect(player.page.get_by_role("button", name="Copy link")).to_be_disabled()
    assert player.field("share-text").input_value() == ""
    player.release()
    expect(player.field("share-link")).to_have_value(re.compile("/s/"))
    assert player.figure in player.field("share-text").input_value()
    assert "situation=cover" in client.get(f"/s/{player.field('share-link').input_value()[-16:]}").text


def test_the_headline_follows_the_exchange_and_a_tap_keeps_it(at, client):
    player = at(CHARGE)
    alone = player.figure
    player.tab("Exchange").choose("charge", "7")
    promised = player.switch("Fire Overwatch").locator(".outlook").inner_text()
    assert player.tap("Fire Overwatch").figure == promised.split()[0] != alone
    player.tab("Advice").choose("cp.a", "5").tab("Odds").tap("Command Re-roll")
    assert player.tab("Advice").field("cp.a").input_value() == "5"
    assert player.tab("Exchange").field("charge").input_value() == "7"
    assert player.is_on("Fire Overwatch")


def test_taking_the_best_spend_keeps_its_goal(at):
    player = at(FIGHT).tab("Advice")
    goal, advised = player.field("goal").input_value(), player.page.locator(".tip.advised").first.inner_text()
    player.page.locator(".tip.advised").first.tap()
    assert "a.rules=" in player.settled().page.url
    assert player.field("goal").input_value() == goal
    assert player.page.locator(".tip.advised").first.inner_text() == advised


def test_a_goal_that_no_longer_fits_leaves_focus_fire_working(at):
    player = at(DRAGONS.replace("v=1", "goal=slay-4&v=1")).pick("more", "Dark Reapers").tab("Advice").tab("Order")
    assert "Best order" in player.text("#advice-order")
    assert player.figure in player.text("#order li:last-child")
    assert "goal=slay-4" in player.page.url


def test_a_line_up_shares_the_targets_cover_and_stratagems(at):
    player = at(DRAGONS).pick("more", "Dark Reapers").tap("Cover").tap("Smokescreen")
    assert player.page.url.count("cover") == 2
    player.tap("Fight").tap("Fire Dragons")
    assert player.is_on("Smokescreen")
    assert "cover" not in player.pick("d", "Trukk").page.url


def test_changing_edition_keeps_a_rule_by_its_name_and_names_what_it_drops(at):
    player = at(RIFLES.replace("&d=", "&a.detachments=gladius-task-force&d=")).tab("Rules").tap("Devastator Doctrine")
    player.page.get_by_text("Edition, choices and rulings").tap()
    for edition in ("10", "11"):
        player.choose("edition", edition)
        assert player.is_on("Devastator Doctrine")
        assert ("10th edition" in player.text("#answer")) == (edition == "10")
        assert player.text("#notices") == ""


def test_a_mistake_in_a_profile_is_marked_at_its_field_and_kept(at):
    player = at("/?a.weapon=10;2;3;4;-1;1&a.rules=core/command-re-roll/a-hit-roll&d=orks/boyz&v=1").tab("Models")
    before = player.figure
    player.type("a.weapon.0.ap", "lots").type("a.weapon.0.skill", "")
    player.page.reload()
    for key, typed, words in (("ap", "lots", "weapon 1 AP: it must be a whole number"), ("skill", "", "BS or WS")):
        field = player.field(f"a.weapon.0.{key}")
        assert (field.input_value(), field.get_attribute("aria-invalid")) == (typed, "true")
        expect(field).to_have_accessible_description(re.compile(words))
        expect(player.field(f"a.weapon.0.{key}:mistake")).to_be_in_viewport()
    assert "mistake" in player.text("#alarm")
    assert player.figure == before
    player.type("a.weapon.0.ap", "2").type("a.weapon.0.skill", "4+")
    assert "a.weapon=10;2;4;4;-2;1" in player.page.url
    assert "typed" not in player.page.url
    assert player.tab("Odds").is_on("Command Re-roll")


def test_no_row_moves_under_the_thumb(at):
    player = at(DRAGONS.replace("fire-dragons", "war-walkers"))
    places = "[...document.querySelectorAll('#facts button, #stratagems .rule')].map(e => [e.id, e.offsetTop])"
    before = player.page.evaluate(places)
    for name in ("Smokescreen", "Command Re-roll", "Smokescreen", "Cover", "Command Re-roll"):
        assert player.tap(name).page.evaluate(places) == before


def test_a_double_tap_on_a_switch_is_on_and_off(at):
    player = at(FIGHT)
    player.hold_replies()
    for _ in range(2):
        player.switch("Secure Biomass").tap()
    assert BIOMASS not in player.release().page.url
    assert not player.is_on("Secure Biomass")
