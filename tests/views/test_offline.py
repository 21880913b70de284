"""A hall's Wi-Fi, in Chromium, with the app under a path prefix."""

import re
import socket
import threading
from contextlib import suppress

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from tests.game.samples import Played, address_of
from tests.views.player import Player

expect.set_options(timeout=20_000)

MATCHUP = "?a=aeldari/fire-dragons&d=adeptus-astartes/rhino&v=1"
KEPT = """async (shelf) => {
    const name = (await caches.keys()).find((each) => each.endsWith(shelf));
    return name ? (await (await caches.open(name)).keys()).map(({ url }) => url) : [];
}"""


class Hall:
    """Stands before the app, since a browser's offline switch may not reach a service worker."""

    def __init__(self, app):
        self.app, self.down, self.held, self.sent = app, False, None, []
        self.waiting, self.released = threading.Event(), threading.Event()

    def __call__(self, environ, start_response):
        if self.held and self.held(environ["QUERY_STRING"]):
            self.waiting.set()
            self.released.wait(30)
        if self.down:
            with suppress(OSError):
                environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
            raise ConnectionResetError
        if not environ["PATH_INFO"].startswith("/odds/"):
            start_response("404 Not Found", [])
            return []
        environ.update(SCRIPT_NAME="/odds", PATH_INFO=environ["PATH_INFO"].removeprefix("/odds"))
        environ["HTTP_ACCEPT_ENCODING"] = "gzip"  # The larger of the two.
        body = b"".join(self.app(environ, start_response))
        self.sent.append((environ["PATH_INFO"], len(body)))
        return [body]


@pytest.fixture
def hall(app):
    hall = Hall(app)
    httpd = make_server("127.0.0.1", 0, hall, threaded=True)
    threading.Thread(target=httpd.serve_forever, args=(0.05,), daemon=True).start()
    hall.home = f"http://127.0.0.1:{httpd.server_port}/odds/"
    yield hall
    hall.released.set()
    httpd.shutdown()


@pytest.fixture
def page(phone, hall):
    page = phone(base_url=hall.home, permissions=["clipboard-read", "clipboard-write"])
    page.goto(MATCHUP)
    until_kept(page, "core", f"{hall.home}offline?waiting")
    return page


def until(page, holds):
    for _ in range(400):
        if holds():
            return
        page.wait_for_timeout(50)
    pytest.fail("It never came about.")


def until_kept(page, shelf, *addresses):
    until(page, lambda: set(addresses) <= set(page.evaluate(KEPT, shelf)))


def cut(page, hall, down=True):
    hall.down = down
    page.context.set_offline(down)


def switch(page, name):
    return page.locator("#screen [aria-pressed]", has_text=name).first


def tick(page, name):
    switch(page, name).tap()


def figures(page):
    return page.locator("#answer").inner_text()


def test_a_first_visit_is_under_60_kb_with_all_that_is_fetched_ahead(page, hall, record_property):
    total = sum(size for _, size in hall.sent)
    record_property("first_visit", total)
    assert {"/", "/worker.js", "/offline", "/static/htmx.min.js"} <= {path for path, _ in hall.sent}
    assert total < 60_000, hall.sent
    hall.sent.clear()
    page.reload()
    assert [path for path, _ in hall.sent if path.startswith("/static")] == []


def test_it_can_be_installed(page, hall):
    session = page.context.new_cdp_session(page)
    assert session.send("Page.getAppManifest")["errors"] == []
    faults = {each["errorId"] for each in session.send("Page.getInstallabilityErrors")["installabilityErrors"]}
    assert faults <= {"in-incognito"}
    assert page.evaluate("navigator.serviceWorker.ready.then(({ scope }) => scope)") == hall.home


def test_pages_seen_and_matchups_tapped_open_offline(page, hall):
    first = figures(page)
    tick(page, "6″")
    expect(page).to_have_url(re.compile("distance=6"))
    tapped, second = page.url, figures(page)
    until_kept(page, "seen", tapped)
    Player(page, tapped).pick("d", "Trukk")
    cut(page, hall)
    page.go_back()
    expect(page.locator("#answer")).to_have_text(second, use_inner_text=True)
    page.goto(MATCHUP)
    assert figures(page) == first
    page.goto(tapped)
    assert figures(page) == second != first
    expect(switch(page, "6″")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#saved")).to_contain_text("copy saved on")
    assert page.evaluate("getComputedStyle(document.querySelector('#units')).display") == "grid"

    page.goto("glossary")
    expect(page.get_by_role("heading", name="No connection")).to_be_visible()
    page.locator("#kept-pages").get_by_role("link", name="Fire Dragons vs Rhino").first.tap()
    expect(page.locator("#answer")).to_be_visible()


def test_a_page_that_was_not_saved_opens_when_the_server_answers(page, hall):
    page.clock.install()
    hall.down = True
    page.goto("glossary")
    expect(page.get_by_role("heading", name="No connection")).to_be_visible()
    hall.down = False
    page.clock.run_for(5000)
    expect(page.get_by_role("heading", name="Glossary")).to_be_visible()


def test_a_saved_page_stands_in_for_one_that_hangs(page, hall):
    hall.held = lambda query: "rhino" in query
    page.reload()
    expect(page.locator("#saved")).to_be_visible()
    expect(page.locator("#answer")).to_be_visible()


def test_a_games_datasheets_and_matrix_are_fetched_when_it_starts(page, hall, client, store):
    page.goto(Played(client, store).seats[0][1:])
    links = page.eval_on_selector_all("a[data-offline]", "links => links.map((link) => link.href)")
    until_kept(page, "game", *links)
    page.get_by_role("link", name="Armies").tap()
    expect(page).to_have_url(re.compile("tab=armies"))
    game = page.url
    until_kept(page, "seen", game)
    cut(page, hall)
    page.goto(next(link for link in links if "/units/tyranids/termagants" in link))
    expect(page.get_by_role("heading", level=1)).to_contain_text("Termagants")
    page.goto(game)
    page.get_by_role("link", name="Matrix").first.tap()
    expect(page.locator("main table").first).to_contain_text("Termagants")
    expect(page.locator("#saved")).to_contain_text("copy saved on")
    for name in ("Points", "They attack", "Fight"):
        page.get_by_role("link", name=name).tap()
        page.wait_for_load_state()
    expect(page).to_have_title(re.compile("Their matrix, fight"))
    expect(page.locator("#legend")).to_contain_text("points lost", use_inner_text=True)


def test_a_games_taps_wait_for_the_signal_and_outlast_a_reload(page, hall, store):
    page.goto(address_of(store)[1:])
    page.get_by_role("button", name="Mine").tap()
    expect(page).to_have_url(re.compile("/games/"))
    until_kept(page, "seen", page.url)
    hall.down = True
    page.locator("#now").tap()
    for count in ("3", "5"):
        page.get_by_role("group", name="Their CP").get_by_role("button", name=count).tap()
    page.get_by_role("button", name="Done").tap()
    page.get_by_role("button", name="Undo").tap()
    expect(page.locator("#signal")).to_contain_text("Their CP 3; Their CP 5; Undo")
    page.reload()
    expect(page.locator("#signal")).to_contain_text("Their CP 3; Their CP 5; Undo")
    hall.down = False
    expect(page.locator("#cp")).to_have_text("1 to 3")
    expect(page.locator("#signal")).to_be_hidden()
    expect(page.locator("#announcer")).to_have_text("Undone: CP from 3 to 5")


def test_the_oldest_pages_make_room(page, hall):
    oldest = page.url
    page.evaluate("""() => { for (let n = 0; n < 155; n++)
        navigator.serviceWorker.controller.postMessage({ page: new URL(`offline?n=${n}`, location).href }) }""")
    until_kept(page, "seen", f"{hall.home}offline?n=154")
    until(page, lambda: len(page.evaluate(KEPT, "seen")) == 150)
    assert oldest not in page.evaluate(KEPT, "seen")


def test_failed_taps_are_kept_marked_and_sent_again(page, hall):
    before = figures(page)
    hall.down = True
    page.get_by_role("button", name="Swap").tap()
    expect(page.locator("#signal")).to_contain_text("out of date")
    tick(page, "Cover")
    expect(switch(page, "Cover")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#signal")).to_be_in_viewport()
    assert figures(page) == before
    hall.down = False
    expect(page).to_have_url(re.compile(r"a=adeptus-astartes/rhino.*d=aeldari/fire-dragons"))
    expect(page.locator("#signal")).to_be_hidden()
    assert figures(page) != before


def test_a_tap_and_a_panel_finish_when_the_signal_returns(page, hall):
    cut(page, hall)
    tick(page, "6″")
    expect(page.locator("#signal")).to_be_visible()
    cut(page, hall, False)
    expect(page).to_have_url(re.compile("distance=6"))
    cut(page, hall)
    page.get_by_role("link", name="Advice").tap()
    expect(page.get_by_role("alert").filter(has_text="No reply yet")).to_be_in_viewport()
    cut(page, hall, False)
    expect(page.locator("#advice-spend .tip").first).to_be_visible()
    expect(page.locator("#signal")).to_be_hidden()


def test_a_late_reply_never_overwrites_a_newer_one(page, hall):
    hall.held = lambda query: query.endswith("do=shoot%3A6")
    tick(page, "6″")
    until(page, hall.waiting.is_set)
    tick(page, "Cover")
    expect(page).to_have_url(re.compile("situation=cover&distance=6"))
    newer, count = figures(page), len(hall.sent)
    hall.released.set()
    until(page, lambda: len(hall.sent) > count)
    page.wait_for_timeout(300)
    assert (figures(page), "cover&distance=6" in page.url) == (newer, True)


def test_quick_taps_on_a_slow_line_all_count(page, hall, odds):
    slow = {"offline": False, "latency": 800, "downloadThroughput": 6000, "uploadThroughput": 3000}
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    session.send("Network.emulateNetworkConditions", slow)
    for name in ("Cover", "6″", "Cover"):
        tick(page, name)
    expect(page).to_have_url(re.compile("rhino&distance=6&"))
    chance = odds({"unit": "Fire Dragons"}, {"unit": "adeptus-astartes/rhino"}, distance=6)["destroyed"]
    assert float(page.locator("#figure").inner_text().rstrip("%")) == pytest.approx(chance * 100, abs=0.5)


def test_the_share_dialog_online_and_offline(page, hall):
    page.add_init_script("navigator.share = async (data) => (window.sent = data)")
    page.reload()
    page.get_by_role("link", name="Share").tap()
    expect(page.get_by_role("img", name="QR code of this matchup")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Copy link").tap()
    expect(page.locator("#share-status")).to_have_text("Copied.")
    link = page.evaluate("navigator.clipboard.readText()")
    assert re.fullmatch(rf"{hall.home}s/\w{{16}}", link)
    page.get_by_role("button", name="Copy as text").tap()
    until(page, lambda: page.evaluate("navigator.clipboard.readText()").startswith("Fire Dragons vs Rhino\n"))
    page.get_by_role("button", name="Send").tap()
    assert page.evaluate("sent.url") == link

    page.goto(link)
    cut(page, hall)
    page.get_by_role("link", name="Share").tap()
    expect(page.locator("#share-code")).to_contain_text("No reply")
    expect(page.locator("#share-link")).to_have_value(hall.home + MATCHUP)
