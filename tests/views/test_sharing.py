"""Short links, previews, the share page, and what goes over the wire."""

import gzip
from io import BytesIO
from urllib.parse import urlsplit

import brotli
import pytest
from bs4 import BeautifulSoup
from PIL import Image
from sqlmodel import Session

from tests.views.addresses import addresses
from tests.views.cards import is_in, text_on_card
from webapp import create_app
from webapp.matchup.short_links import load_link
from webapp.settings import Settings
from webapp.storage.tables import LinkRow
from webapp.views import drawing
from webapp.views.figures import percent

HARUSPEX = {"unit": "Haruspex", "rules": ["Secure Biomass", "Command Re-roll/A hit roll"]}
REQUEST = {"attacker": HARUSPEX, "defender": {"unit": "Brôkhyr Thunderkyn"}, "phase": "fight"}


def soup(response):
    assert response.status_code == 200
    return BeautifulSoup(response.text, "html.parser")


def shortened(client, **changes):
    response = client.post("/api/v1/links", json={**REQUEST, **changes})
    assert response.status_code == 200, response.json
    return response.json


def aged(store, link, **changes):
    """As if the link had been made when the data was different."""
    with Session(store.engine) as session:
        session.get(LinkRow, link["id"]).sqlmodel_update(changes)
        session.commit()


def test_a_short_link_opens_its_matchup(client, odds):
    page, long = soup(client.get(shortened(client)["url"])), soup(client.get(odds(**REQUEST)["url"]))
    assert page.select_one("#answer").text == long.select_one("#answer").text
    assert page.select("#notices p") == []


def test_a_matchup_has_one_id_however_it_is_spelt(client):
    again = {"unit": "tyranids/haruspex", "rules": HARUSPEX["rules"][::-1], "size": 1}
    assert shortened(client) == shortened(client, attacker=again, edition=11)
    assert shortened(client) != shortened(client, edition=10)


def test_a_link_says_when_its_odds_have_changed(client, store, odds):
    link = shortened(client, goal="damage")
    aged(store, link, destroyed=0.02, date="2026-01-02")
    assert shortened(client, goal="damage") == link
    notice = soup(client.get(link["url"])).select_one("#notices").text
    assert "On 2026-01-02 this link gave 2.0% destroyed" in notice
    assert f"Now it gives {percent(odds(**REQUEST)['destroyed'])} destroyed" in notice


@pytest.mark.parametrize(
    ("query", "kept", "figures"),
    [
        ("a=tyranids/haruspex&a.rules=zzz-gone&d=necrons/necron-warriors&v=1", "Necron Warriors", True),
        ("a=tyranids/haruspex&d=necrons/zzz-gone&v=1", "Haruspex", False),
    ],
)
def test_a_link_whose_rule_or_unit_has_gone_opens_with_the_rest(client, store, query, kept, figures):
    link = shortened(client, goal=f"slay-{1 + figures}")
    aged(store, link, query=query, date="2026-01-02")
    page = soup(client.get(link["url"]))
    assert "zzz-gone" in page.select_one("#notices").text
    assert "2026-01-02" in page.select_one("#notices").text
    assert kept in page.title.text
    assert bool(page.select("#figure")) == figures


@pytest.mark.parametrize("more", [{"focus": "a=tyranids/exocrine|this"}, {"exchange": {"charge": 9}}])
def test_a_link_keeps_the_figure_of_the_whole_answer(client, store, odds, more):
    link, alone = shortened(client, **more), odds(**REQUEST)["destroyed"]
    page, kept = soup(client.get(link["url"])), load_link(store, link["id"]).figures.destroyed
    assert percent(kept) != percent(alone)
    assert f" {percent(kept)} of the time" in page.select_one("meta[name=description]")["content"]
    assert "Newer data" not in page.text


def test_an_older_link_of_several_attackers_is_not_said_to_have_changed(client, store, odds):
    link, alone = shortened(client, focus="a=tyranids/tyrannofex|this"), odds(**REQUEST)
    means = {name: alone[name]["mean"] for name in ("models_slain", "wounds_lost")}
    aged(store, link, destroyed=alone["destroyed"], **means)
    assert "Newer data" not in client.get(link["url"]).text


def test_mistakes_are_named(client):
    assert client.post("/api/v1/links", json={"attacker": HARUSPEX}).json["error"]["field"] == "defender"
    assert client.post("/api/v1/links", data="{").status_code == 400
    assert [client.get(f"/s/{each}").status_code for each in ("a" * 16, "short", "%00")] == [404] * 3
    assert [client.get(each).status_code for each in ("/share", "/card.png?a=zzz")] == [422] * 2


def test_the_write_guards_hold_for_links(own_database):
    client = create_app(Settings(database_url=own_database, saves_per_minute=1)).test_client()
    assert client.post("/api/v1/links", json=REQUEST, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert shortened(client) == shortened(client)
    assert client.post("/api/v1/links", json={**REQUEST, "edition": 10}).status_code == 429


def test_a_chat_gets_the_units_the_odds_and_a_card(client, odds):
    link = shortened(client)
    tags = {tag["property"]: tag["content"] for tag in soup(client.get(link["url"])).select("meta[property]")}
    assert tags["og:title"] == "Haruspex vs Brôkhyr Thunderkyn"
    assert f" {percent(odds(**REQUEST)['destroyed'])} of the time" in tags["og:description"]
    assert "Secure Biomass" in tags["og:description"]
    assert tags["og:url"] == link["absolute_url"]
    drawn = client.get(tags["og:image"])
    image = Image.open(BytesIO(drawn.data))
    assert (image.format, image.size) == ("PNG", (int(tags["og:image:width"]), int(tags["og:image:height"])))
    assert drawn.data != client.get(tags["og:image"].replace("phase=fight", "phase=shooting")).data


@pytest.mark.parametrize(
    ("weapon", "said"),
    [
        ("1;1;2;8;-4;1", "0 or more"),  # Each die slays 25 times in 36.
        ("10;1;2;8;-4;1", "5 or more"),
        ("100;1;2;8;-4;1", "10"),
        ("1;1;2;8;-4;1;Torrent,Twin-linked", "1"),  # It slays 35 times in 36, and can do no more.
    ],
)
def test_what_is_reached_nine_times_in_ten_reads_as_a_floor(client, weapon, said):
    page = soup(client.get(f"/?a.weapon={weapon}&d.model=10;4;6;1&tab=details&v=1"))
    assert page.select("table.numbers tr")[1].select("td")[1].text == said


@pytest.mark.parametrize("more", ["", "&charge=9", "&focus=a%3Dtyranids/exocrine|this"])
def test_the_page_the_text_and_the_card_give_one_figure(client, more):
    page = soup(client.get(f"/?a=tyranids/haruspex&d=necrons/immortals&phase=fight{more}&v=1"))
    figure, verdict = page.select_one("#figure").text, page.select_one("#verdict").text
    drawn = text_on_card(client, page.select_one("meta[property='og:image']")["content"])
    assert verdict in page.select_one("#screen")["data-text"]
    assert is_in(verdict, drawn)
    assert figure in drawn.split()


def test_the_card_has_a_letter_for_every_unit_name(catalogue):
    face = drawing.font(30, "Bold")
    letters = {letter for listing in catalogue.units(11).listings for letter in listing.name} | set("ôûÂéñłßč…″×−–·’")
    missing = bytes(face.getmask("\u4e00"))
    assert [letter for letter in letters if bytes(face.getmask(letter)) == missing] == []


def test_the_share_page_needs_no_script(client, odds):
    long = odds(**REQUEST)["url"]
    page = soup(client.get(soup(client.get(long)).select_one("#share")["href"]))
    assert page.select_one("#share-link")["value"] == f"http://localhost{long}"
    form = page.select_one("form[method=post]")
    page = soup(client.post(form["action"], data={"query": form.button["value"]}, follow_redirects=True))
    assert page.select_one("#share-link")["value"] == shortened(client)["absolute_url"]
    assert page.select_one("#share-text").text.endswith(shortened(client)["absolute_url"])
    assert page.select("svg.qr")
    assert client.get(page.select_one("#share-picture")["href"]).mimetype == "image/png"


def test_a_link_too_long_for_a_qr_code_says_so(client, odds):
    page = soup(client.get(f"/share?{urlsplit(odds(**REQUEST, focus='x' * 3500)['url']).query}"))
    assert "too long for a QR code" in page.select_one("#share-code").text


@pytest.mark.parametrize(("coding", "expand"), [("gzip", gzip.decompress), ("br", brotli.decompress)])
def test_static_files_are_fingerprinted_compressed_and_kept(client, coding, expand):
    address = soup(client.get("/")).select_one("script[src*=htmx]")["src"]
    response = client.get(address, headers={"Accept-Encoding": coding})
    assert response.cache_control.immutable
    assert response.cache_control.max_age > 30_000_000
    assert "Accept-Encoding" in response.vary
    assert expand(response.data) == client.get(address).data
    for other in ("/static/htmx.min.js", "/static/htmx.min.js?v=older", "/worker.js"):
        assert client.get(other).cache_control.no_cache
    assert client.get("/static/none.js?v=").status_code == 404


def test_a_tap_is_under_10_kb(client, catalogue):
    for address in addresses(catalogue):
        response = client.get(address, headers={"HX-Request-Type": "partial", "Accept-Encoding": "gzip"})
        assert set(response.vary) == {"HX-Request-Type", "Accept-Encoding"}
        assert len(response.data) < 10_000, address


def test_the_manifest_keeps_to_the_prefix(client):
    manifest = client.get("/manifest.webmanifest", base_url="http://localhost/odds").json
    assert (manifest["start_url"], manifest["scope"], manifest["display"]) == ("/odds/", "/odds/", "standalone")
    for icon in manifest["icons"]:
        image = Image.open(BytesIO(client.get(icon["src"].removeprefix("/odds")).data))
        assert (icon["src"][:6], image.format, icon["sizes"]) == ("/odds/", "PNG", "{}x{}".format(*image.size))
