"""Own units: the editor, the store, and their place in matchups."""

import html

import pytest

from tests.custom_units.forms import DUMMY, GUNS, TOAD, mean


def test_a_built_unit_works_on_either_side_and_has_a_page(save, odds, client):
    unit = save(TOAD)
    assert mean(odds({"unit": unit}, DUMMY)) == pytest.approx(6 / 2 / 2)
    plain = {"models": [{"count": 6, "toughness": 4, "save": 7, "wounds": 1}]}
    assert mean(odds(GUNS, {"unit": unit, "size": 6})) == pytest.approx(mean(odds(GUNS, plain)))
    assert "Spit" in client.get(f"/units/{unit}").text
    assert "Toads (own unit) vs Toads (own unit)" in client.get(f"/?a={unit}&d={unit}&v=1").text


def test_an_edit_is_a_new_unit(save, odds, client):
    first = save(TOAD)
    assert 'value="Spit"' in client.get(f"/own/edit?copy={first}").text
    second = save(TOAD | {"weapons.0.attacks": "8"})
    assert [mean(odds({"unit": unit}, DUMMY)) for unit in (first, second)] == pytest.approx([1.5, 2])


def test_it_has_its_factions_stratagems(save, odds):
    unit = save(TOAD)
    side = {"unit": unit, "size": 6, "detachments": ["Invasion Fleet"]}
    assert mean(odds(GUNS, side | {"rules": ["Rapid Regeneration"]})) < mean(odds(GUNS, side))


@pytest.mark.parametrize("edition", [11, 10])
def test_a_renamed_copy_keeps_abilities_and_leaders(save, copy, odds, catalogue, edition):
    unit = save(copy("Necron Warriors") | {"name": "Tin Soldiers"})
    side = {"leader": {"unit": "Plasmancer"}}
    own, real = (odds(side | {"unit": each}, DUMMY, edition=edition) for each in (unit, "Necron Warriors"))
    assert (own["wounds_lost"], own["warnings"]) == (real["wounds_lost"], [])
    assert catalogue.leaders(unit, edition) == catalogue.leaders("necrons/necron-warriors", edition)


def test_a_copied_ability_can_be_removed_or_rewritten(save, copy, odds):
    form = copy("Plasmancer")
    at = next(key for key, value in form.items() if value == "Harbinger of Destruction").removesuffix("name")

    def led(leader):
        return mean(odds({"unit": "Necron Warriors", "leader": {"unit": leader}}, DUMMY))

    assert led(save(form)) == pytest.approx(led("Plasmancer"))
    assert led(save(form | {at + "remove": "on"})) < led("Plasmancer") < led(save(form | {at + "lines": "+1 attacks"}))


def test_an_ability_is_applied_or_listed_as_not_modelled(save, odds):
    form = TOAD | {"abilities.0.name": "Croak", "core": "Wobbly", "army": "Pond Lore", "weapons.0.abilities": "Slimy"}
    listed = " ".join(odds({"unit": save(form)}, DUMMY)["not_modelled"])
    assert all(name in listed for name in ("Croak", "Wobbly", "Pond Lore", "Slimy"))
    unit = save(TOAD | {"abilities.0.name": "Croak", "abilities.0.lines": "+1 to hit", "abilities.0.optional": "on"})
    assert [mean(odds({"unit": unit, "rules": on}, DUMMY)) for on in ([], ["Croak"])] == pytest.approx([1.5, 2])


def test_a_datasheets_name_brings_none_of_its_abilities(save, catalogue, client):
    assert "Grisly" not in client.get(f"/units/{save(TOAD | {'name': 'Haruspex'})}").text


@pytest.mark.parametrize(
    ("key", "value", "said"),
    [
        ("weapons.0.damage", "61", "Weapon 1 (Spit), Damage: “61” is outside the limit"),
        ("weapons.0.attacks", "999", "Weapons: they can make 5,994 attacks"),
        ("weapons.0.skill", "", "BS or WS: fill this in"),
        ("weapons.0.abilities", "Leathal Hits", "Did you mean “Lethal Hits”?"),
        ("weapons.0.abilities", "Sustained Hits 99", "outside the limit"),
        ("models.0.wounds", "500", "Models: they can have 3,000 wounds"),
        ("models.0.toughness", "<b>", "Toughness: “<b>” is not a whole number"),
        ("models.0.fewest", "7", "Most: it cannot be under"),
        ("models.0.wargear", "Spat", "Each carries: “Spat” is not among"),
        ("abilities.0.lines", "win the game", "Ability 1, Notation lines"),
        ("abilities.0.read", "{", "Ability 1, Wording"),
        ("core", "Feel No Pain 1+", "Core abilities"),
        ("faction", "frogs", "Faction: choose one"),
        ("name", "!!!", "Name: a name needs"),
    ],
)
def test_a_mistake_names_its_field_and_keeps_the_rest(client, key, value, said):
    response = client.post("/own/edit", data=TOAD | {"keywords": "Warty", key: value})
    assert response.status_code == 422
    assert said in html.unescape(response.text)
    assert ">Warty<" in response.text
    assert "“<b>”" not in response.text


def test_more_wargear_cannot_pass_the_limit_on_dice(save, client):
    attacker = {"unit": save(TOAD | {"weapons.0.attacks": "300"}), "wargear": {"Spit": 20}}
    response = client.post("/api/v1/odds", json={"attacker": attacker, "defender": DUMMY})
    assert response.json["error"]["field"] == "attacker.wargear"


def test_an_unknown_id_is_refused(client):
    response = client.post("/api/v1/odds", json={"attacker": {"unit": "own/" + "0" * 24}, "defender": DUMMY})
    assert response.json["error"]["field"] == "attacker.unit"
    assert client.get("/units/own/nothing").status_code == 404


def test_the_picker_offers_only_the_browsers_own(save, client):
    unit = save(TOAD)
    assert unit in client.get(f"/pick?find=toad&recent={unit}").text
    assert unit not in client.get("/pick?find=toad").text


def test_a_player_edits_a_copy_and_picks_it(page, server):
    page.goto(f"{server}/units/tyranids/haruspex")
    page.get_by_role("link", name="Edit a copy").click()
    page.locator("#name").fill("Old Gulper")
    page.get_by_role("button", name="Add an ability").click()
    page.locator("[id='abilities.1.name']").fill("Burp")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.get_by_role("button", name="Save the unit").click()
    page.wait_for_url("**/units/own/*")
    assert "Not modelled" in page.locator("#old-gulper-burp").inner_text()
    page.goto(server)
    page.locator("#pick-a").click()
    page.locator(".search input").first.fill("gulp")
    page.get_by_role("button", name="Old Gulper").first.click()
    page.wait_for_url(lambda url: "?a=own/" in url)


def test_a_unit_at_the_limits_is_solved_or_refused(save, client):
    most = {"models.0.fewest": "100", "models.0.most": "100", "models.0.wounds": "10", "weapons.0.attacks": "2D6+8"}
    unit = save(TOAD | most | {"weapons.0.damage": "9D6", "weapons.0.abilities": "Sustained Hits 12", "core": "FNP 2"})
    response = client.post("/api/v1/odds", json={"attacker": {"unit": unit}, "defender": {"unit": unit}})
    assert 0 < mean(response.json) <= 1000 if response.status_code == 200 else response.status_code == 422
