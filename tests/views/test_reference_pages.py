"""The datasheet, faction, detachment, keyword, glossary and search pages."""

import gzip
import html
import re
from dataclasses import replace

import pytest
from markupsafe import Markup

from tests.views.pages import fetch, text_of
from webapp.catalogue import usable_rules
from webapp.catalogue.catalogue import Catalogue
from webapp.catalogue.glossary import glossary, term_for
from webapp.rules.codex import CORE
from webapp.rules.units.abilities import TITLES
from webapp.rules.units.datasheet import WargearOption
from webapp.views import datasheet_words

HARUSPEX = "/units/tyranids/haruspex"


def links(markup):
    return [html.unescape(address) for address in re.findall(r'<a [^<>]*?href="(/[^"]*)"', markup)]


def rules_on(client, address):
    markup = fetch(client, address).partition('<section id="rules"')[2]
    return {html.unescape(name).strip() for name in re.findall(r"<h4>([^<]*)", markup)}


@pytest.mark.parametrize("edition", [11, 10])
def test_every_datasheet_has_a_light_page(client, catalogue, edition):
    shell = re.findall(r'(?:href|src)="(/static/[^"]*)"', fetch(client, HARUSPEX))
    assert len(shell) >= 3
    room = 60_000 - sum(len(gzip.compress(client.get(each, buffered=True).data)) for each in shell)
    for listing in sorted(catalogue.units(edition).listings):
        markup = fetch(client, f"/units/{listing.id}?edition={edition}")
        sheet, plain = catalogue.datasheet(listing.id, edition), html.unescape(markup)
        assert all(name in plain for name in (sheet.name, *sheet.keywords, *(w.name for w in sheet.weapons))), sheet.id
        assert set(re.findall(r'popovertarget="([^"]*)"', markup)) == set(re.findall(r'popover id="([^"]*)"', markup))
        assert len(gzip.compress(markup.encode(), 1)) < room, sheet.id


@pytest.mark.parametrize("edition", [11, 10])
def test_every_faction_and_detachment_has_a_page(client, catalogue, edition):
    query = "?edition=10" * (edition == 10)
    found = {link for key in catalogue.factions for link in links(fetch(client, f"/units/{key}{query}"))}
    units = {link.partition("?")[0].removeprefix("/units/") for link in found}
    assert units >= {listing.id for listing in catalogue.units(edition).listings}
    detachments = {link.rpartition("/")[2]: link for link in sorted(found) if link.startswith("/detachments/")}
    assert len(detachments) > 200
    assert all("<h4>" in fetch(client, link) for link in detachments.values())


def test_a_page_has_the_whole_datasheet(client):
    text = text_of(fetch(client, HARUSPEX))
    for part in (
        "M 8″ T 11 Sv 3+ W 14 Ld 8+ OC 4",
        "Grasping tongue Precision 12″ 1 3+ 6 -2 D6+1",
        "Core Deadly Demise D3",
        "Damaged: 1–5 wounds left",
        "Haruspex carries Grasping tongue, Ravenous maw, Shovelling claws.",
        "1st to 2nd units 1 model 125 3rd unit and later 1 model 135",
        "Monster Great Devourer Harvester Haruspex",
    ):
        assert part in text
    assert "Source: Wahapedia, 2026-11-23" in text


def test_a_tenth_edition_page_says_whose_numbers_it_has(client):
    assert "are 11th edition’s" in fetch(client, "/units/aeldari/clanblade?edition=10")
    assert "are 11th edition’s" not in fetch(client, f"{HARUSPEX}?edition=10")


def test_leaders_and_bodyguards_link_to_each_other(client):
    assert "/units/tyranids/broodlord" in links(fetch(client, "/units/tyranids/genestealers"))
    assert "/units/tyranids/genestealers" in links(fetch(client, "/units/tyranids/broodlord"))


def test_composition_and_options_in_words(catalogue):
    gargoyles = catalogue.datasheet("tyranids/gargoyles", 11)
    assert datasheet_words.compositions(gargoyles) == ["10–20 × Gargoyle"]
    assert len(datasheet_words.compositions(replace(gargoyles, compositions=(((5, 5),), ((10, 10),))))) == 2
    option = WargearOption((("Axe",), ("Sword", "Shield")), ("Club",), "Guard", per_models=5)
    assert (
        datasheet_words.option_line(option) == "Guard, 1 for every 5 models: may swap Club for Axe or Sword + Shield."
    )


def test_a_unit_is_shown_only_the_rules_it_can_use(client):
    monster, swarm = rules_on(client, HARUSPEX), rules_on(client, "/units/tyranids/gargoyles")
    assert {"Crushing Impact", "Massive Impact", "Secure Biomass", "Swarm-guided Salvoes"} <= monster
    assert not {"Epic Challenge", "Swarming Masses", "Adaptive Biology"} & monster
    assert "Swarming Masses" in swarm
    assert "Massive Impact" not in swarm
    assert "Heroic Intervention" in monster - rules_on(client, "/units/genestealer-cults/tectonic-fragdrill")


def test_enhancements_need_a_bearer(client):
    assert "Adaptive Biology" in rules_on(client, "/units/tyranids/hive-tyrant")
    assert "Adaptive Biology" not in rules_on(client, "/units/tyranids/the-swarmlord")


def test_a_keyword_that_a_detachment_gives_counts(catalogue):
    sheet = replace(catalogue.datasheet("tyranids/gargoyles", 11), gains=(("crusher-stampede", "Monster"),))
    names = {
        rule.name for group in usable_rules.filtered(sheet, catalogue.codex("tyranids", 11), 11) for rule in group.rules
    }
    assert "Massive Impact" in names
    assert "Crushing Impact" not in names


def test_rules_filter_by_detachment_and_phase(client):
    swarm = rules_on(client, f"{HARUSPEX}?detachment=assimilation-swarm")
    assert {"Feed the Swarm", "Secure Biomass", "Tyrannoformed", "Fire Overwatch"} <= swarm
    assert not {"Adrenal Surge", "Explosive Clearance"} & swarm
    fight = rules_on(client, f"{HARUSPEX}?detachment=assimilation-swarm&phase=fight")
    assert {"Secure Biomass", "Command Re-roll"} <= fight
    assert not {"Tyrannoformed", "Fire Overwatch"} & fight


def test_a_chapter_brings_its_own_detachments(client):
    captain = "/units/adeptus-astartes/captain"
    assert "Angelic Inheritors" in fetch(client, f"{captain}?army=blood-angels")
    assert "Angelic Inheritors" not in fetch(client, captain)


def test_a_rule_shows_what_it_does_and_its_status(client, catalogue):
    text = text_of(fetch(client, f"{HARUSPEX}?detachment=assimilation-swarm"))
    [secure], [reclaim] = (catalogue.codex("tyranids", 11).named(n) for n in ("Secure Biomass", "Reclaim Biomass"))
    assert f"Modelled {secure.rule.description}" in text
    assert f"Counts in the whole exchange {reclaim.rule.entry.no_effect}" in text
    assert "Not modelled: A Leader lends" in text_of(fetch(client, "/stratagems?edition=10"))


def test_imported_wording_is_shown(client, monkeypatch):
    monkeypatch.setattr(Catalogue, "wording", lambda _, rule, edition: Markup("<i>{} {}</i>").format(rule.id, edition))
    markup = fetch(client, f"{HARUSPEX}?edition=10&detachment=assimilation-swarm")
    assert "<i>haruspex/grisly-spectacle 10</i>" in markup
    assert "<i>assimilation-swarm/secure-biomass 10</i>" in markup
    assert "<i>invasion-fleet/overrun 11</i>" in fetch(client, "/detachments/tyranids/invasion-fleet")


@pytest.mark.parametrize("edition", [11, 10])
def test_other_modes_stratagems_stay_out_of_matchups(client, catalogue, edition):
    core = catalogue.codex(None, edition)
    moded = {rule.slug for rule in core.rules if rule.entry.mode}
    assert "explosive-clearance" in moded
    assert not core.detachments
    assert len(core.named("Command Re-roll")) == 1
    assert not moded & {rule.slug for rule in catalogue.every_rule(edition) if rule.faction != CORE}
    markup = fetch(client, f"/?a=tyranids/haruspex&d=tyranids/gargoyles&edition={edition}&tab=rules&v=1")
    assert "Command Re-roll" in markup
    assert "boarding-actions" not in markup


@pytest.mark.parametrize("edition", [11, 10])
def test_the_glossary_has_every_ability(client, catalogue, edition):
    printed = {name for sheet in catalogue.every_datasheet(edition) for name in sheet.core}
    assert [name for name in (*TITLES.values(), *printed) if not term_for(name, edition)] == []
    text = text_of(fetch(client, f"/glossary?edition={edition}"))
    assert all(term.text in text for term in glossary(edition).values())


def test_the_glossary_differs_by_edition():
    assert "cover" in term_for("Stealth", 11).text
    assert "-1 to hit" in term_for("Stealth", 10).text
    assert term_for("Deadly Demise D6+2", 11).name == "Deadly Demise"
    assert term_for("Ingress move", 10) is None


def test_a_keyword_lists_its_units(client):
    found = links(fetch(client, "/keywords/harvester"))
    assert HARUSPEX in found
    assert "/units/tyranids/gargoyles" not in found
    assert "only in Subterranean Assault" in fetch(client, "/keywords/burrower")


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("haruspx", HARUSPEX),
        ("secure biomas", "/detachments/tyranids/assimilation-swarm#assimilation-swarm-secure-biomass"),
        ("grisly", f"{HARUSPEX}#haruspex-grisly-spectacle"),
        ("invasion fleet", "/detachments/tyranids/invasion-fleet"),
        ("lethal hits", "/glossary#lethal-hits"),
        ("benefit of cover", "/glossary#cover"),
        ("harvester", "/keywords/harvester"),
        ("necrons", "/units/necrons"),
        ("shadow in the warp", "/units/tyranids#army-shadow-in-the-warp"),
        ("counteroffensive", "/stratagems#core-counter-offensive"),
    ],
)
def test_search_finds_each_sort_of_thing(client, typed, address):
    assert address in links(fetch(client, f"/units?q={typed}").partition('class="found')[2])[:3]
    path, _, anchor = address.partition("#")
    assert f'id="{anchor}' in fetch(client, path)


@pytest.mark.parametrize(
    ("address", "status", "message"),
    [
        ("/units/tyranids/haruspx", 404, "Did you mean “Haruspex”"),
        ("/units/tyranid", 404, "Did you mean “Tyranids”"),
        ("/detachments/tyranids/ambush-predators?edition=10", 404, "in 10th edition"),
        ("/keywords/harvestr", 404, "Did you mean “Harvester”"),
        (f"{HARUSPEX}?phase=tea", 422, "not “tea”"),
        (f"{HARUSPEX}?army=orks", 422, "not a unit of “orks”"),
        (f"{HARUSPEX}?edition=9", 422, "11 or 10"),
        (f"{HARUSPEX}?detachment=<b>", 200, "no detachment “&lt;b&gt;”"),
        ("/units?q=<i>zzzz", 200, "matches “&lt;i&gt;zzzz”"),
        (f"/units?q={'x' * 201}", 422, "limited to 200"),
    ],
)
def test_bad_addresses_name_the_cause(client, address, status, message):
    response = client.get(address)
    assert response.status_code == status
    assert message in response.text


def test_the_api_and_the_matchup_link_to_the_page(client):
    assert client.get("/api/v1/units?q=haruspex&edition=10").json["units"][0]["page"] == f"{HARUSPEX}?edition=10"
    assert {HARUSPEX, "/units"} <= set(links(fetch(client, "/?a=tyranids/haruspex&v=1")))


def test_links_keep_a_path_prefix(client):
    found = links(client.get(HARUSPEX, base_url="http://localhost/odds").text)
    assert len(found) > 10
    assert all(link.startswith("/odds/") for link in found)
