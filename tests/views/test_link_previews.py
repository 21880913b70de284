"""Every page that can be linked has a preview."""

import pytest
from bs4 import BeautifulSoup

from tests.views.cards import is_in, text_on_card

LIST = "Tyranids\nInvasion Fleet\n\nExocrine (140 points)\nExocrine (140 points)\n20x Termagants (110 points)\n"


def preview(client, address, **given):
    page = BeautifulSoup(client.get(address, **given).text, "html.parser")
    tags = [(tag["property"].removeprefix("og:"), tag["content"]) for tag in page.select("head meta[property]")]
    assert len(tags) == len(dict(tags))
    return dict(tags)


@pytest.mark.parametrize(
    ("address", "title", "described", "drawn"),
    [
        ("/units/necrons/immortals", "Immortals", "Toughness 5, Save 3+", "Gauss blaster 24″ A2 3+ S5 AP-1 D1"),
        ("/units/necrons/immortals?edition=10", "Immortals", "10th edition", "10th edition"),
        ("/units/tyranids", "Tyranids", "Invasion Fleet", "Crusher Stampede"),
        ("/detachments/tyranids/invasion-fleet", "Invasion Fleet", "Tyranids detachment", "Rapid Regeneration 1 CP"),
        ("/stratagems", "Core", "For every army", "Smokescreen 1 CP"),
        ("/keywords/synapse", "Synapse · Woundroll", "the Synapse keyword", "Any unit against any unit"),
        ("/", "Woundroll", "Exact Warhammer 40,000 odds", "Any unit against any unit"),
    ],
)
def test_a_page_has_its_own_preview(client, address, title, described, drawn):
    tags = preview(client, address)
    assert title in tags["title"]
    assert described in tags["description"]
    assert is_in(drawn.lower(), text_on_card(client, tags["image"]).lower())


def test_an_army_shows_its_units_and_its_name_stays_text(client):
    address, name = client.post("/api/v1/armies", data=LIST).json["url"], '"><b>Hive & fleet'
    form = {"name": name, "faction": "tyranids", "detachment": "invasion-fleet"}
    tags = preview(client, client.post(address, data=form).location)
    assert tags["title"] == name
    drawn = text_on_card(client, tags["image"])
    assert [w for w in (name, "Invasion Fleet", "2 × Exocrine 280", "Termagants (20)") if not is_in(w, drawn)] == []


def test_an_empty_army_has_a_card(client):
    address = client.post("/armies/new", data={"faction": "orks"}).location.removesuffix("/add")
    assert is_in("0 Units", text_on_card(client, preview(client, address)["image"]))


def test_the_datasheet_with_most_weapons_fits(client, catalogue):
    sheets = (catalogue.datasheet(each.id, 11) for each in catalogue.units(11).listings)
    sheet = max(sheets, key=lambda sheet: len(sheet.weapons))
    drawn = text_on_card(client, f"/units/{sheet.id}?card=png")
    assert [weapon.name for weapon in sheet.weapons if not is_in(weapon.name, drawn)] == []


@pytest.mark.parametrize("address", ["/", "/units/tyranids", "/?a=tyranids/exocrine&d=necrons/immortals&v=1"])
def test_the_picture_keeps_to_the_prefix(client, address):
    assert preview(client, address, base_url="https://club.example/odds")["image"].startswith(
        "https://club.example/odds/"
    )
