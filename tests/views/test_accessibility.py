"""axe on every kind of page, in both themes, with everything unfolded."""

from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.armies.flawed import FLAWED
from tests.game.samples import HYPER, OATH, Played, address_of
from webapp.game.log import key_of

FIGHT = (
    "a=tyranids/haruspex&a.detachments=assimilation-swarm&a.rules=assimilation-swarm/secure-biomass"
    "&d=adeptus-astartes/terminator-squad&d.leader=adeptus-astartes/captain-in-terminator-armour&phase=fight&v=1"
)
STATE = f"s=left.0.2.0.0,left.1.0.2.1,on.0.all.{HYPER}/hyper-aggression,mark.1.1.{OATH}"
PAGES = [
    "/",
    "{game}/odds?a=0.1&d=1.0&" + STATE,
    *(f"{panel}?{FIGHT}" for panel in ("/advice/spend", "/advice/dice", "/advice/compare", "/focus", "/exchange")),
    *(f"/?tab={tab}&{FIGHT}" for tab in ("odds", "rules", "models", "details", "list")),
    "/codex?faction=chaos-knights&sort=shooting.5&versus=chaos-knights/knight-rampager",
    "/codex?a=tyranids/tyrannofex",
    "/?a.weapon=10;2;3;4;-1;1&d.model=5;4;3;2&typed=set:a.weapon.0.ap=x&tab=models&v=1",
    f"/?picking=a&find=boyz&focus=a%3Dtyranids/exocrine|this&{FIGHT}",
    f"/?rolled.weapon=0&rolled.stage=hits&rolled.count=9&a.mod.reroll_one_hit=yes&pad=ravenous-maw.hits&{FIGHT}",
    f"/share?{FIGHT}",
    "/armies",
    "{army}",
    "{army}/add?q=gaunt",
    "{army}/units/0",
    "/game?mine={army}",
    "{game}?u=1.0&" + STATE,
    *(f"{{game}}?{rest}&{STATE}" for rest in ("tab=plan", "tab=armies", "tab=unit&u=1.0", "a=0.1&d=1.0")),
    *("{stored}", "{stored}?tab=log", "{report}"),
    "{game}/matrix?phase=both&" + STATE,
    "{game}/threats?u=1.2",
    "{game}/briefing",
    "{army}/briefing",
    "{game}/invite",
    "/units",
    "/units/imperial-knights",
    "/units/tyranids/haruspex",
    "/detachments/tyranids/assimilation-swarm",
    "/stratagems",
    "/glossary",
    "/keywords/harvester",
    "/own",
    "/own/edit?copy=tyranids/haruspex",
    "/coverage",
    "/notation",
    "/offline",
    "/no-such-page",
]
NO_PAGE = {"static", "picker.pick", "game.rows", "game.news", "matrix.download", "sharing.card", "api.health"}
NO_PAGE |= {"assets.module", "sharing.site_card", "offline.manifest", "offline.worker"}
NO_PAGE |= {"bundle.listing", "bundle.download", "bundle.copies", "codex.download"}
NAMED = {"game": "/game/a/b", "army": "/armies/a", "stored": "/games/a", "report": "/reports/a"}
SAME_TEMPLATE = {"matrix.targets", "sharing.follow", "sharing.short_ways"}
UNFOLD = "document.querySelectorAll('details').forEach((each) => (each.open = true))"
# Only colours change with the theme.
COLOURS = {"runOnly": ["color-contrast", "link-in-text-block"]}
RUN = """async (options) => (await axe.run({ ...options, resultTypes: ["violations"], preload: false })).violations
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id} in ${html.slice(0, 150)}`))"""


def violations(page):
    page.evaluate(Axe().axe_script)
    found = []
    for scheme, options in (("light", {}), ("dark", COLOURS)):
        page.emulate_media(color_scheme=scheme)
        found += [f"{scheme}: {each}" for each in page.evaluate(RUN, options)]
    return found


def test_every_kind_of_page_is_listed(app):
    paths = (urlsplit(each.format(**NAMED)).path for each in PAGES[:-1])
    listed = {app.url_map.bind("").match(path)[0] for path in paths}
    routes = (rule for rule in app.url_map.iter_rules() if "GET" in rule.methods and not rule.rule.startswith("/api/"))
    assert {rule.endpoint for rule in routes} - listed == NO_PAGE | SAME_TEMPLATE


@pytest.mark.parametrize("address", PAGES, ids=lambda address: address.partition("?")[0])
def test_axe_finds_nothing(phone, client, store, address):
    page = phone(service_workers="block")
    army = client.post("/api/v1/armies", data=FLAWED).json["url"]
    game = Played(client, store)
    game.play("result.1.0.0.0.fight=6", "end-turn", "end-turn")
    stored = {"stored": game.seats[0], "report": f"/reports/{key_of(game.id)}"}
    assert page.goto(address.format(game=address_of(store), army=army, **stored)).ok == (address != PAGES[-1])
    page.evaluate(UNFOLD)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert violations(page) == []
    for sheet in ("result-sheet", "losses-1.0"):
        if page.evaluate("id => document.getElementById(id)?.togglePopover()", sheet):
            assert violations(page) == []
    if "tab=odds" in address:
        page.locator("#pick-a").tap()
        page.get_by_role("searchbox").fill("boyz")
        page.wait_for_selector("#found button")
        assert violations(page) == []
        page.get_by_role("button", name="Close").tap()
    if "/odds" in address or "tab=odds" in address:
        page.get_by_role("link", name="Share").tap()
        page.wait_for_selector("#share-code svg")
        assert violations(page) == []
