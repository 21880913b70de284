"""What docs/safety.md promises of every response."""

import re

import pytest
from bs4 import BeautifulSoup

from tests.hosting import ROOT

PROMISED = dict(re.findall(r"^\| `([A-Z][\w-]+)` \| `(.+)` \|$", (ROOT / "docs/safety.md").read_text("utf-8"), re.M))
MATCHUP = "a=tyranids/exocrine&d=orks/boyz&v=1"
PAGES = (
    *(f"{path}?{MATCHUP}" for path in ("/", "/share", "/focus", "/exchange", "/advice/compare")),
    *("/armies", "/game", "/own/edit", "/units/orks/boyz", "/notation", "/offline", "/nowhere"),
)


@pytest.mark.parametrize(
    "address", ["/", "/healthz", "/static/style.css", "/nowhere", "/api/v1/odds", "/units?edition=9"]
)
def test_every_kind_of_response_has_the_headers_and_no_cookie(client, address):
    with client.get(address) as response:
        assert len(PROMISED) == 3
        assert {name: response.headers.get(name) for name in PROMISED} == PROMISED
        assert "Set-Cookie" not in response.headers


def test_there_is_no_secret_key_and_no_script_sets_a_cookie(app):
    assert app.secret_key is None
    assert [path.name for path in (ROOT / "static").rglob("*.js") if "document.cookie" in path.read_text("utf-8")] == []


@pytest.mark.parametrize("address", PAGES)
def test_a_page_loads_only_our_own_files_and_has_nothing_inline(client, address):
    page = BeautifulSoup(client.get(address, follow_redirects=True).data, "html.parser")
    loaded = [tag.get("src") or tag["href"] for tag in page.select("[src], link[href]:not([rel=canonical])")]
    assert loaded
    assert [each for each in loaded if not re.match("/[^/]", each)] == []
    assert page.select("script:not([src]), style, [style]") == []
    assert [name for tag in page.find_all() for name in tag.attrs if name.startswith(("on", "hx-on"))] == []
