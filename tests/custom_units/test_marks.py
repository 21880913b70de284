"""An own unit never passes for a published one."""

import json
import re

import pytest

from tests.custom_units.forms import TOAD
from tests.views.cards import is_in, text_on_card

UNMARKED = re.compile(r"(Haruspex|Toads|Plasmancer)(?! \((edited|own unit)\))")


@pytest.fixture
def units(save, copy):
    return save(copy("Haruspex") | {"weapons.0.attacks": "28"}), save(TOAD), save(copy("Plasmancer"))


def test_every_page_marks_it(units, client):
    haruspex, toads, plasmancer = units
    link = f"a={haruspex}&d={toads}&d.leader={plasmancer}&phase=fight&v=1"
    body = {"attacker": {"unit": haruspex}, "defender": {"unit": toads}}
    short = client.post("/api/v1/links", json=body).json["url"]
    paths = ["/", "/share", "/focus", "/exchange", "/advice/spend", "/advice/dice", "/advice/compare"]
    addresses = [*(f"{path}?{link}" for path in paths), f"/advice/compare?view=targets&{link}", short]
    addresses += [f"/?tab={tab}&{link}" for tab in ("rules", "models", "details")]
    for address in [*addresses, f"/pick?find=&recent={haruspex},{toads}"]:
        response = client.get(address, follow_redirects=True)
        assert response.status_code == 200, address
        assert "Haruspex (edited)" in response.text, address
        assert not UNMARKED.findall(response.text), address
    page = client.get(f"/units/{haruspex}").text
    assert "<title>Haruspex (edited)" in page
    assert "<h1>Haruspex (edited)" in page


def test_every_answer_marks_it(units, client):
    haruspex, toads, plasmancer = units
    attacker, defender = {"unit": haruspex}, {"unit": toads, "leader": {"unit": plasmancer}}
    body = {"attacker": attacker, "defender": defender, "phase": "fight"}
    focus = {"attackers": [{"attacker": attacker, "phase": "fight"}] * 2, "defender": defender}
    for path, asked in (("odds", body), ("exchange", body), ("compare/targets", body), ("focus", focus)):
        response = client.post(f"/api/v1/{path}", json=asked)
        assert response.status_code == 200, response.json
        assert not UNMARKED.findall(json.dumps(response.json)), path
    assert client.get(f"/api/v1/units/{haruspex}").json["name"] == "Haruspex (edited)"


def test_the_card_marks_it_however_long_its_name(save, client):
    drawn = text_on_card(client, f"/card.png?a={save(TOAD)}&d={save(TOAD | {'name': 'W' * 120})}&v=1")
    assert is_in("Toads (own unit) vs " + "W" * 120 + " (own unit)", drawn)
    assert is_in("with a player’s own datasheet", drawn)
