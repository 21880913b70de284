"""One phone that keeps the calculator, in Chromium, with a server under a path prefix that is stopped and started."""

import json
import re
import threading

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from tests.commands import copy_of
from tests.game.samples import Played, address_of, cut_log
from tests.hosting import OWN_UNIT, ROOT, free_port
from tests.views.player import Gamer, Player
from webapp import create_app
from webapp.server import guards
from webapp.settings import Settings
from webapp.storage import items

MATCHUP = "?a=aeldari/fire-dragons&d=adeptus-astartes/rhino&v=1"
LONG = 240_000
ASK = """async (requests) => {
    const { askPhone } = await import(document.querySelector("script[type=module]").src.replace("main", "phone"));
    return Promise.all(requests.map(([url, body]) => askPhone(url, body ? { method: "POST", body } : {})));
}"""
HOLD_WORKER = """(home) => {
    const [{ files, version }] = JSON.parse(localStorage[`woundroll ${home} bundle`]);
    const options = { type: "module", name: version, extendedLifetime: true };
    window.worker = new SharedWorker(files["js/calculator.js"].url, options);
}"""

MENTIONS = "([version, times]) => JSON.stringify(localStorage).split(version).length > times"


class Hall:
    """`trouble` may answer in the app's place, or only wait."""

    def __init__(self, app):
        self.app, self.port, self.trouble, self.asked, self._httpd = app, free_port(), None, [], None
        self.home, self.client = f"http://127.0.0.1:{self.port}/odds/", app.test_client()

    def __call__(self, environ, start_response):
        self.asked.append(environ["PATH_INFO"])
        return (self.trouble and self.trouble(environ, start_response)) or self.app(environ, start_response)

    def start(self):
        self._httpd = self._httpd or make_server("127.0.0.1", self.port, self, threaded=True)
        threading.Thread(target=self._httpd.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        if self._httpd:
            self._httpd.shutdown()
            self._httpd.server_close()
        self._httpd, self.trouble = None, None

    def downloads(self):
        return [path.rpartition("/")[2] for path in self.asked if "/offline/bundle/" in path]


@pytest.fixture(scope="module")
def hall(filled_database, offline_folder, tmp_path_factory):
    url = copy_of(filled_database, tmp_path_factory.mktemp("hall"))
    hall = Hall(create_app(Settings(url, None, prefix="/odds", offline_folder=offline_folder)))
    yield hall
    hall.stop()


@pytest.fixture(scope="module")
def kept(browser, hall):
    """A phone that has been through a download that broke twice. Its first tab stays, so that Python starts once."""
    context = browser.new_context(viewport={"width": 360, "height": 740}, has_touch=True, base_url=hall.home)
    context.set_default_timeout(60_000)
    broken = iter(("cut short", "garbled"))

    def trouble(environ, start_response):
        if environ["PATH_INFO"].endswith(".wasm") and (how := next(broken, None)):
            start_response("200 OK", [("X-Woundroll", "1"), ("Content-Length", "9" if how == "cut short" else "4")])
            return [b"\0asm"]
        return None

    hall.start()
    hall.trouble, page = trouble, context.new_page()
    page.goto("offline")
    button = page.get_by_role("button", name=re.compile(r"Keep on this phone \(1\d MB\)"))
    button.wait_for()
    assert hall.downloads() == []
    button.tap()
    page.locator("html[data-offline=ready]").wait_for(timeout=LONG)
    expect(page.locator("#keep")).to_contain_text("Kept on this phone", use_inner_text=True)
    assert (hall.downloads().count("pyodide.asm.wasm"), hall.downloads().count("libraries.tar")) == (3, 1)
    # From here on this tab only keeps the worker alive.
    page.goto("healthz")
    page.evaluate(HOLD_WORKER, hall.home)
    hall.stop()
    yield context
    context.close()


@pytest.fixture
def page(kept, hall):
    page, problems = kept.new_page(), []
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda said: problems.extend([said.text] * ("Content Security Policy" in said.text)))
    yield page
    page.close()
    hall.stop()
    assert not problems


def opened(page, address):
    """From the server, and copied."""
    player = Gamer(page, address.removeprefix("/odds/"))
    page.locator("html[data-offline=ready]").wait_for()
    page.wait_for_load_state("networkidle")
    return player


def assert_close(ours, theirs, path):
    if isinstance(theirs, dict | list):
        assert len(ours) == len(theirs), path
        for key in theirs if isinstance(theirs, dict) else range(len(theirs)):
            assert_close(ours[key], theirs[key], f"{path}/{key}")
    else:
        assert ours == (pytest.approx(theirs, abs=1e-9) if isinstance(theirs, float) else theirs), path


def test_every_case_has_the_servers_figures_to_1e_9(page, hall):
    cases = [
        json.loads(line) for path in sorted(ROOT.glob("tests/cases/*.jsonl")) for line in path.read_bytes().splitlines()
    ]
    cases = [case for case in cases if "request" in case]  # The others save a list, which needs the server.
    requests = [(f"/odds{case.get('route', '/api/v1/odds')}", json.dumps(case["request"])) for case in cases]
    page.goto("offline")
    page.locator("#keep").wait_for()
    replies = page.evaluate(ASK, requests)
    assert len(replies) > 170
    for case, (route, body), reply in zip(cases, requests, replies, strict=True):
        answer = json.loads(reply["body"])
        assert reply["status"] == 200, answer
        assert_close(answer, hall.client.post(route, data=body).json, case["name"])


def test_a_new_tab_finds_units_and_works_out_odds_with_the_server_stopped(page, hall):
    player = Player(page, MATCHUP).settled()
    expect(page.locator("#on-phone")).to_have_text("Working on this phone", use_inner_text=True)
    player.pick("d", "Terminator Squad").tap("Cover")
    for tab in page.locator("#screen nav a").all_inner_texts():
        assert player.tab(tab).text("#notices") == ""
    address = page.url.removeprefix(hall.home)
    assert "terminator-squad&situation=cover" in address
    pages = [
        f"/odds/{each}" for each in (address, "?q=10+genestealers+vs+rhino", "units?q=intercesors", "units/orks/boyz")
    ]
    for each, reply in zip(pages, page.evaluate(ASK, [[each] for each in pages]), strict=True):
        served = hall.client.get(each, base_url=hall.home.removesuffix("/odds/"), follow_redirects=True).text
        assert reply["body"].replace(' class="on-phone"', "") == served
    page.get_by_role("link", name="Units").tap()
    page.get_by_role("link", name="Necrons").tap()
    page.locator("summary", has_text="Battleline").tap()
    page.get_by_role("link", name="Immortals").tap()
    expect(page.locator("main")).to_contain_text("Gauss blaster")


def test_this_phones_armies_and_own_units_open_and_saving_waits(page, hall):
    hall.start()
    own = opened(page, hall.client.post("/odds/own/edit", data=OWN_UNIT).location).page.url.partition("units/")[2]
    opened(page, hall.client.post("/odds/api/v1/armies", data="Tyranids\n\nHaruspex (125 points)\n").json["url"])
    hall.stop()
    page.goto("armies")
    page.locator("#remembered a").first.tap()
    expect(page.locator("#review")).to_contain_text("Haruspex")
    page.locator("#review button:not([type=button]):visible").last.tap()
    expect(page.locator("#unsaved")).to_contain_text("nothing was saved")
    assert "Swamp Thing" in Player(page, f"?a=tyranids/haruspex&d={own}&v=1").text("#pick-d")
    page.goto(f"armies/{'x' * 16}")
    expect(page.get_by_role("heading", name="No connection")).to_be_visible()


def test_moves_made_on_the_phone_reach_the_other_player_once_each(page, hall):
    game = Played(hall.client, hall.app.extensions["store"])
    game.play("next", "next", "cp.0=3")
    hall.start()
    player = opened(page, game.seats[0]).lose("Termagants", "models.0.0=9").settled()
    hall.stop()
    player.lose("Termagants", "models.0.0=7").lose("Rhino", "wounds.1.2=4").settled().press("Undo")
    player.later().open("Exocrine", "Rhino").result("6 lost").later()
    game.play("cp.1=5", seat=1)
    page.reload()
    expect(player.tile("Termagants")).to_contain_text("7/10")
    expect(player.tile("Rhino")).to_contain_text("4/10")
    expect(page.locator("#on-phone")).to_contain_text("4 moves to send")
    assert "Haruspex" in player.tab("Plan").text("#screen")
    lost = iter([True])

    def lose_a_reply(environ, start_response):
        if environ["REQUEST_METHOD"] == "POST" and next(lost, False):
            hall.app(environ, lambda *_: None)
            start_response("502 Bad Gateway", [])
            return [b"Lost"]
        return None

    hall.trouble = lose_a_reply
    hall.start()
    expect(page.locator("#on-phone")).to_be_hidden()
    expect(page.locator("#cp")).to_have_text("3 to 5")
    assert (game.now["moves"], game.unit("0.0")["models"], game.unit("1.2")["wounds"]) == (3 + 1 + 4 + 1, 7, 4)


@pytest.mark.parametrize(("since", "cp"), [((), "3 to 4"), (("cp.0=5", "cp.1=6"), "5 to 6")])
def test_the_phone_follows_a_log_that_has_gone_back_to_a_backup(page, hall, since, cp):
    game = Played(hall.client, store := hall.app.extensions["store"])
    game.play("cp.0=3", "cp.1=4", "models.0.0=7", "wounds.1.2=4")
    hall.start()
    player = opened(page, game.seats[0])
    cut_log(store, game, 2)
    game.play(*since)
    expect(player.tile("Rhino")).not_to_contain_text("4/10")
    expect(page.locator("#cp")).to_have_text(cp)
    hall.stop()
    player.lose("Rhino", "wounds.1.2=9").settled()
    expect(page.locator("#on-phone")).to_be_visible()
    expect(player.tile("Termagants")).not_to_contain_text("7/10")
    expect(page.locator("#cp")).to_have_text(cp)
    hall.start()
    expect(page.locator("#on-phone")).to_be_hidden()


def test_a_move_that_the_phone_has_no_room_to_hold_stays_in_the_queue(page, hall):
    game = Played(hall.client, hall.app.extensions["store"])
    hall.start()
    player = opened(page, game.seats[0]).settled()
    hall.stop()
    page.evaluate("""() => {
        const set = Storage.prototype.setItem;
        Storage.prototype.setItem = function (key, text) {
            if (key.startsWith("held")) throw new DOMException("Full", "QuotaExceededError");
            set.call(this, key, text);
        };
    }""")
    player.lose("Termagants", "models.0.0=7")
    expect(page.locator("#signal")).to_be_visible()
    hall.start()
    page.reload()
    expect(player.settled().tile("Termagants")).to_contain_text("7/10")
    expect(page.locator("#on-phone")).to_be_hidden()
    assert game.unit("0.0")["models"] == 7


def test_a_game_that_starts_with_no_signal_is_stored_under_the_same_address(page, hall):
    address = address_of(hall.app.extensions["store"])
    hall.start()
    player = opened(page, f"/odds{address}")
    hall.stop()
    player.press("Mine").lose("Rhino", "wounds.1.2=4").settled()
    game_id = re.search(r"/games/([\w-]+)", page.url)[1]
    page.goto("units")
    hall.start()
    expect(page.locator("#on-phone")).to_be_hidden()
    assert hall.client.get(f"/odds/api/v1/games/{game_id}").json["moves"] == 2


def test_a_move_that_the_server_refuses_later_is_named(page, hall):
    game = Played(hall.client, hall.app.extensions["store"])
    game.play("next", "next", "cp.1=1")
    hall.start()
    player = opened(page, game.seats[1])
    hall.stop()
    player.open("Exocrine", "Rhino").tap("Smokescreen").press("Pay")
    game.play("cp.1=0", seat=0)
    hall.start()
    expect(page.locator("#refused")).to_contain_text("Smokescreen: costs 1 CP, with none left.")
    assert game.unit("1.2")["rules"] == []


def test_moves_that_a_full_server_cannot_take_wait_with_the_reason(page, hall, monkeypatch):
    def full(*_):
        raise guards.CannotSave("the server is full")

    game = Played(hall.client, store := hall.app.extensions["store"])
    hall.start()
    player = opened(page, game.seats[0])
    hall.stop()
    player.lose("Rhino", "wounds.1.2=4").settled()
    monkeypatch.setattr(store, "add_move", full)
    hall.start()
    expect(page.locator("#refused")).to_contain_text("on this phone for now. This can’t be saved, because the server")
    monkeypatch.undo()
    expect(page.locator("#on-phone")).to_be_hidden()
    assert (game.unit("1.2")["wounds"], page.locator("#refused").inner_text()) == (4, "")


def test_a_link_that_hangs_is_waited_for_once_and_the_server_takes_over_again(page, hall):
    hall.start()
    player, released = opened(page, MATCHUP), threading.Event()
    hall.trouble = lambda *_: released.wait(60) and None
    player.tap("Cover")
    expect(page.locator("#on-phone")).to_be_visible()
    with page.expect_request(re.compile("part=rest")) as asked:
        sent = []
        page.on("request", lambda request: sent.append(request.url))
        player.tap("6″").tap("Cover")
        assert [each for each in sent if "part=" in each] == []
        released.set()
    assert "distance=6" in asked.value.url
    expect(page.locator("#on-phone")).to_be_hidden()


def test_an_older_bundle_says_so_until_it_is_updated(page, hall):
    hall.start()
    player = opened(page, MATCHUP)
    hall.trouble = lambda environ, start: "/bundle" in environ["PATH_INFO"] and start("502 Bad Gateway", []) and [b"No"]
    # Like an import, it sets a stamp.
    items.delete(hall.app.extensions["store"].engine, lambda table: table.c.id == "")
    version = version_of(hall)
    player.tap("Cover")
    # If the server is slow, the phone answers that tap before it hears of the new version.
    page.wait_for_function(MENTIONS, arg=[version, 1])
    hall.stop()
    expect(player.tap("6″").field("on-phone")).to_contain_text("newer data", use_inner_text=True)
    hall.asked.clear()
    hall.start()
    page.wait_for_function(MENTIONS, arg=[version, 2])
    hall.stop()
    expect(player.tap("Cover").field("on-phone")).to_have_text("Working on this phone", use_inner_text=True)
    assert hall.downloads() == []


def version_of(hall):
    return hall.client.get("/odds/healthz").headers["X-Woundroll-Version"]


def test_a_browser_with_no_shared_workers_starts_one_for_the_page(page):
    page.add_init_script("delete window.SharedWorker")
    page.goto(MATCHUP)
    expect(page.locator("#figure")).to_have_text("81%", timeout=LONG)


def test_a_game_offers_it_once_and_plain_http_says_why_not(phone, hall):
    hall.start()
    address = f"{hall.home}{address_of(hall.app.extensions['store'])[1:]}"
    page, hall.asked = phone(), []
    page.goto(address)
    expect(page.get_by_role("button", name="Keep on this phone")).to_be_enabled()
    page.reload(wait_until="networkidle")
    assert (page.locator("#keep").is_visible(), hall.downloads()) == (False, [])
    page.goto(f"{hall.home}offline".replace("127.0.0.1", "club.test"))
    expect(page.get_by_role("button", name="Keep on this phone: needs HTTPS")).to_be_disabled()
    hall.stop()


def test_it_can_be_removed(page, hall):
    page.goto("offline")
    page.get_by_role("button", name="Remove from this phone").tap()
    expect(page.locator("#keep")).to_contain_text("needs a signal", use_inner_text=True)
    assert page.evaluate("navigator.storage.estimate()")["usage"] < 2e6
    assert page.locator("html[data-offline]").count() == 0
