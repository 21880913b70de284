"""The matchup page as a browser without JavaScript uses it."""

from urllib.parse import urlencode

import pytest

from tests.views.visit import Visit
from webapp.views.figures import percent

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
        assert page.text("#destroyed")
        assert not page.text("#notices")


def test_a_switch_shows_what_a_tap_then_gives(visit):
    page = visit(FIGHT)
    promised = page.switch(BIOMASS).select_one(".outlook b").text
    tapped = page.submit(ticks=[("a.rules", BIOMASS)])
    assert f"a.rules={BIOMASS}" in tapped.address
    assert promised in tapped.text("#figures b").split()
    assert "1CP spent" in tapped.text("#rules-a h2")


def test_only_what_the_unit_can_use_in_this_phase_is_offered(visit):
    assert not visit(FIGHT.replace("fight", "shooting")).soup.find("input", value=BIOMASS)
    defending = "/?a=orks/boyz&d=tyranids/{}&d.detachments=assimilation-swarm&v=1"
    assert "Ablative Carapace" in visit(defending.format("haruspex")).text("#rules-d")
    assert "Ablative Carapace" not in visit(defending.format("termagants")).text("#rules-d")


def test_a_switch_that_would_do_nothing_says_so(visit):
    page = visit(FIGHT.replace("assimilation-swarm", "invasion-fleet"))
    assert "no effect" in page.switch("invasion-fleet/hyper-adaptations/hyper-aggression").text


def test_a_stratagem_found_by_name_brings_its_detachment(visit):
    page = visit(FIGHT.replace("&a.detachments=assimilation-swarm", ""))
    assert "Secure Biomass" in page.text("#elsewhere-a")
    assert "a.detachments=assimilation-swarm" in page.submit(ticks=[("a.rules", BIOMASS)]).address


def test_a_second_option_takes_the_place_of_the_first(visit):
    options = [f"invasion-fleet/hyper-adaptations/{name}" for name in ("swarming-instincts", "hive-predators")]
    page = visit(FIGHT.replace("assimilation-swarm", "invasion-fleet"))
    for option in options:
        page = page.submit(ticks=[("a.rules", option)])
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
    assert visit(address).submit().address == address


def test_default_wargear_follows_the_size(visit):
    page = visit(SQUAD).submit({"a.size": "10"})
    assert "wargear" not in page.address
    assert "10 × Storm bolter" in page.text("#working").replace("Bolter", "bolter")


def test_special_weapons_are_the_last_to_fall(visit):
    page = visit(SQUAD).submit({"a.wargear.storm-bolter": "4", "a.wargear.assault-cannon": "1"})
    fields = dict(page.submit({"a.left": "2"}).fields())
    assert (fields["a.wargear.assault-cannon"], fields["a.wargear.storm-bolter"]) == ("1", "1")


def test_swapping_keeps_the_units_and_their_detachments(visit):
    address = visit(FIGHT).submit(ticks=[("a.rules", BIOMASS)]).submit({"do": "swap"}).address
    assert address.startswith("/?a=adeptus-astartes/terminator-squad&d=tyranids/haruspex&d.detachments=assimilation")
    assert "rules" not in address


def test_units_can_be_searched_and_picked_without_a_script(visit):
    page = visit("/").submit({"find.a": "haruspx"})
    page = page.submit({"do": page.soup.select_one("#found-a button")["value"]})
    assert page.address == "/?a=tyranids/haruspex&phase=fight&distance=12&v=1"


def test_plain_profiles_can_be_added_and_a_mistake_is_kept_on_the_page(visit):
    page = visit(SQUAD).submit({"do": "plain:a"}).submit({"do": "add:a"}).submit({"a.1.damage": "D7"})
    assert "D7" in page.text("#notices")
    assert page.soup.find(id="a.1.damage")["value"] == "D7"
    assert page.text("#destroyed")


def test_a_mistake_in_an_own_rule_gets_its_place_and_a_suggestion(visit):
    page = visit(FIGHT).submit({"a.own": "melee: +1 to wound\r\nmelee: lethl hits"})
    assert "character 8" in page.text("#notices")
    assert "“lethal hits”" in page.text("#notices")
    assert "lethl" in page.soup.find(id="a.own").text
    assert "+1 to wound" in page.text("#working")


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
    assert page.text("#figures") == visit(FIGHT).text("#figures")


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
    assert part.headers["HX-Push-Url"] == FIGHT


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
    assert "likeliest rolls" not in visit(FIGHT).text("#working")
    assert "likeliest rolls" in visit(f"{FIGHT}&{urlencode({'a.own': 'on roll 4+: +1 to hit'})}").text("#working")


def test_a_stratagem_that_switches_on_another_rule_is_offered_and_counted(visit):
    stratagem = "more-dakka/get-stuck-in-ladz"
    page = visit("/?edition=10&a=orks/boyz&a.detachments=more-dakka&d=tyranids/termagants&phase=fight&v=1")
    assert page.switch(stratagem).select_one(".outlook b")
    working = page.submit(ticks=[("a.rules", stratagem)]).text("#working")
    assert "Get Stuck In" in working
    assert "No effect" not in working


def test_a_damage_reroll_is_offered_only_where_damage_is_rolled(visit):
    def offered(address):
        return bool(visit(address).soup.find("input", value="core/command-re-roll/a-damage-roll"))

    bolters = "/?a=adeptus-astartes/terminator-squad&d=tyranids/haruspex&v=1"
    assert not offered(bolters)
    assert offered(f"{bolters}&{urlencode({'a.own': 'damage = D6'})}")
    assert offered(FIGHT)


def test_an_idle_option_that_would_put_out_another_shows_the_loss(visit):
    bolters = "/?a=adeptus-astartes/terminator-squad&d=tyranids/haruspex&v=1"
    page = visit(f"{bolters}&a.rules=core/command-re-roll/a-wound-roll")
    assert "no effect" not in page.switch("core/command-re-roll/a-damage-roll").text
