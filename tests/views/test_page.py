"""The matchup page as a browser without JavaScript uses it."""

from html import unescape
from urllib.parse import parse_qsl, urlencode

import pytest

from tests.views.visit import Visit
from webapp.views.figures import percent
from webapp.views.taps import TABS

FIGHT = "/?a=tyranids/haruspex&a.detachments=assimilation-swarm&d=adeptus-astartes/terminator-squad&phase=fight&v=1"
SQUAD = "/?a=adeptus-astartes/terminator-squad&d=tyranids/termagants&v=1"
BIOMASS = "assimilation-swarm/secure-biomass"


@pytest.fixture
def visit(client):
    return lambda address: Visit(client, address)


def test_the_empty_page_offers_examples_that_all_open_cleanly(visit):
    examples = visit("/").soup.select("#examples a")
    assert len(examples) >= 3
    for example in examples:
        page = visit(example["href"])
        assert page.text("#figure")
        assert not page.text("#notices")


def test_a_switch_shows_what_a_tap_then_gives(visit):
    page = visit(FIGHT)
    tapped = page.tap(BIOMASS)
    assert f"a.rules={BIOMASS}" in tapped.address
    assert page.promises(page.outlook(BIOMASS), tapped)
    assert tapped.figures() != page.figures()
    assert "1 CP spent" in tapped.tab("rules").text("#rules-a h2")


def test_only_what_the_unit_can_use_in_this_phase_is_offered(visit):
    assert visit(FIGHT).tab("rules").switch(BIOMASS)
    assert not visit(FIGHT.replace("fight", "shooting")).tab("rules").switch(BIOMASS)
    defending = "/?a=orks/boyz&d=tyranids/{}&d.detachments=assimilation-swarm&tab=rules&v=1"
    assert "Ablative Carapace" in visit(defending.format("haruspex")).text("#rules-d")
    assert "Ablative Carapace" not in visit(defending.format("termagants")).text("#rules-d")


def test_a_switch_that_would_do_nothing_says_so(visit):
    page = visit(FIGHT.replace("assimilation-swarm", "invasion-fleet")).tab("rules")
    assert page.outlook("invasion-fleet/hyper-adaptations/hyper-aggression") == "no effect"


def test_a_stratagem_found_by_name_brings_its_detachment(visit):
    page = visit(FIGHT.replace("&a.detachments=assimilation-swarm", "")).tab("rules")
    assert "Secure Biomass" in page.text("#elsewhere-a")
    assert "a.detachments=assimilation-swarm" in page.tap(BIOMASS).address


def test_a_second_option_takes_the_place_of_the_first(visit):
    options = [f"invasion-fleet/hyper-adaptations/{name}" for name in ("swarming-instincts", "hive-predators")]
    page = visit(FIGHT.replace("assimilation-swarm", "invasion-fleet")).tab("rules")
    for option in options:
        page = page.tap(option)
    assert options[1] in page.address
    assert options[0] not in page.address


@pytest.mark.parametrize(
    "address",
    [
        FIGHT,
        "/?a=necrons/immortals&a.size=10&a.left=7&a.leader=necrons/overlord&a.leader.lost=2&d=orks/boyz&edition=10&v=1",
        "/?a.weapon=10;2;3;4;-1;D3;Lethal+Hits,Blast+1&a.mod.hit=4&d.keywords=fly&d.model=5;4;3;2;4&precision=no&v=1",
        "/?a=tyranids/haruspex&a.off=army/synapse&a.own=melee:+%2B1+to+hit&d=orks/boyz&phase=fight&v=1",
    ],
)
def test_sending_the_form_unchanged_keeps_the_address(visit, address):
    for tab in (*TABS, "dice", "order", "pin"):
        page = visit(f"{address}&tab={tab}")
        sent = page.submit()
        assert (sent.link, sent.address, sent.text("#notices")) == (address, page.address, "")


def test_default_wargear_follows_the_size(visit):
    page = visit(SQUAD).tab("models").submit({"a.size": "10"})
    assert "wargear" not in page.address
    assert "10 × Storm bolter" in page.tab("details").text("#working").replace("Bolter", "bolter")


def test_special_weapons_are_the_last_to_fall(visit):
    page = visit(SQUAD).tab("models").submit({"a.wargear.storm-bolter": "4", "a.wargear.assault-cannon": "1"})
    fields = page.submit({"a.left": "2"}).fields()
    assert (fields["a.wargear.assault-cannon"], fields["a.wargear.storm-bolter"]) == ("1", "1")


def test_swapping_keeps_the_units_and_their_detachments(visit):
    page = visit(FIGHT).tap(BIOMASS).do("swap")
    assert page.link.startswith("/?a=adeptus-astartes/terminator-squad&d=tyranids/haruspex&d.detachments=assimilation")
    assert not {"a.rules", "d.rules"} & dict(parse_qsl(page.link)).keys()
    assert page.do("swap").is_on(BIOMASS)


def test_units_can_be_searched_and_picked_without_a_script(visit):
    def sent(page, **fields):
        hidden = [(each["name"], each["value"]) for each in page.soup.select("dialog[open] #picking [type=hidden]")]
        return visit(f"/?{urlencode([*fields.items(), *hidden])}")

    page = sent(visit("/").submit(button=("picking", "a")), find="haruspx")
    page = sent(page, find="haruspx", unit=page.soup.select_one("#found button")["value"])
    assert page.address == "/?a=tyranids/haruspex&phase=fight&distance=12&v=1"


def test_plain_profiles_can_be_added_and_a_mistake_is_kept_on_the_page(visit):
    page = visit(SQUAD).do("pick:a=").tab("models").do("add:a").submit({"a.weapon.1.damage": "D7"})
    assert "D7" in page.text("[id='a.weapon.1.damage:mistake']")
    assert page.fields()["a.weapon.1.damage"] == "D7"
    assert page.text("#figure")


def test_a_mistake_in_an_own_rule_gets_its_place_and_a_suggestion(visit):
    page = visit(FIGHT).tab("rules").submit({"a.own": "melee: +1 to wound\r\nmelee: lethl hits"})
    assert "character 8" in page.text("#own .mistake")
    assert "“lethal hits”" in page.text("#own .mistake")
    assert "lethl" in page.fields()["a.own"]
    assert "last good value" in page.text("#alarm")
    assert page.link == FIGHT
    mended = page.submit({"a.own": "melee: +1 to wound\r\nmelee: lethal hits"})
    assert "typed" not in mended.address
    assert "+1 to wound" in mended.tab("details").text("#working")


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("&phase", "&a.rules=secure-biomess&phase", "secure-biomess"),
        ("&phase", "&a.size=many&phase", "many"),
        ("&phase", "&colour=red&phase", "colour"),
        ("&phase", "&d.leader=nobody&phase", "nobody"),
        ("&phase", "&d.lost=3&phase", "2 at most"),
        ("&v=1", "", "cut off"),
    ],
)
def test_a_bad_part_of_a_link_is_named_and_the_rest_is_kept(visit, old, new, named):
    page = visit(FIGHT.replace(old, new))
    assert named in page.text("#notices")
    assert page.figures() == visit(FIGHT).figures()


def test_a_link_cut_off_anywhere_says_so(visit):
    for end in range(len("/?a=t"), len(FIGHT), 3):
        assert "cut off" in visit(FIGHT[:end]).text("#notices")


def test_a_players_text_stays_text(visit):
    page = visit("/?a=<img src=x>&d=orks/boyz&d.own=</textarea><img>&v=1")
    assert "<img src=x>" in page.text("#notices")
    assert not page.soup.select("main img")


def test_a_fragment_is_sent_only_to_htmx(client):
    whole, part = client.get(FIGHT), client.get(FIGHT, headers={"HX-Request-Type": "partial"})
    assert "<footer>" in whole.text
    assert "<footer>" not in part.text
    assert "HX-Request-Type" in whole.vary
    assert f'data-address="{FIGHT}"' in unescape(part.text)


def test_the_footer_credits_the_data(visit):
    footer = visit("/").soup.footer
    assert footer.find("a", href="https://40kdc.alpacasoft.dev").text == "Powered by 40kdc-data"
    assert "unofficial" in footer.text


def test_the_notation_page_lists_its_words(visit):
    assert "re-roll one hit" in visit("/notation").text("code")


@pytest.mark.parametrize(
    ("chance", "text"),
    [(0, "0%"), (1e-6, "<0.1%"), (0.012, "1.2%"), (0.314, "31%"), (0.997, "99.7%"), (0.99999, ">99.9%"), (1, "100%")],
)
def test_only_certainty_is_shown_as_certain(chance, text):
    assert percent(chance) == text


def test_the_working_says_when_its_rolls_are_only_the_likeliest(visit):
    details = f"{FIGHT}&tab=details"
    assert "likeliest rolls" not in visit(details).text("#working")
    assert "likeliest rolls" in visit(f"{details}&{urlencode({'a.own': 'on roll 4+: +1 to hit'})}").text("#working")


def test_a_stratagem_that_switches_on_another_rule_is_offered_and_counted(visit):
    stratagem = "more-dakka/get-stuck-in-ladz"
    page = visit("/?edition=10&a=orks/boyz&a.detachments=more-dakka&d=tyranids/termagants&phase=fight&tab=rules&v=1")
    assert page.promises(page.outlook(stratagem), page.tap(stratagem))
    working = page.tap(stratagem).tab("details").text("#working")
    assert "Get Stuck In" in working
    assert "No effect" not in working


def test_a_damage_reroll_is_offered_only_where_damage_is_rolled(visit):
    def offered(address):
        return bool(visit(address).tab("rules").switch("core/command-re-roll/a-damage-roll"))

    bolters = "/?a=adeptus-astartes/terminator-squad&d=tyranids/haruspex&v=1"
    assert not offered(bolters)
    assert offered(f"{bolters}&{urlencode({'a.own': 'damage = D6'})}")
    assert offered(FIGHT)


def test_an_idle_option_that_would_put_out_another_shows_the_loss(visit):
    bolters = "/?a=adeptus-astartes/terminator-squad&d=tyranids/haruspex&v=1"
    page = visit(f"{bolters}&a.rules=core/command-re-roll/a-wound-roll&tab=rules")
    assert "no effect" not in page.switch("core/command-re-roll/a-damage-roll").text
