"""Adding, renaming and removing weapons and models."""

import re

import pytest

from tests.custom_units.forms import DUMMY, MODEL, TOAD, WEAPON, flat, mean
from webapp.custom_units.renaming import Renames
from webapp.custom_units.store import load_unit
from webapp.rules.names import slug
from webapp.rules.units.own import abilities_of

SHOWN = TOAD | {"weapons.0.shown_name": "Spit", "models.0.shown_name": "Toad"}
KING = {f"models.1.{key}": value for key, value in (MODEL | {"name": "King", "shown_name": "King"}).items()}


def second_weapon(**changes):
    return {f"weapons.1.{key}": value for key, value in (WEAPON | {"name": "Tongue"} | changes).items()}


def with_every_name_changed(form):
    names = {key: value for key, value in form.items() if re.fullmatch(r"(weapons|models)\.\d+\.name", key)}
    return form | {key: f"thing, no. {sorted(set(names.values())).index(value)}" for key, value in names.items()}


@pytest.fixture
def wargear(save, store):
    return lambda form: [model.wargear for model in load_unit(store, save(form)).models]


@pytest.mark.parametrize(
    ("changes", "carried"),
    [
        (second_weapon(carrier="all"), [("Spit", "Tongue"), ("Tongue",)]),
        (second_weapon(carrier="only:King") | {"models.1.name": "Queen"}, [("Spit",), ("Tongue",)]),
        (second_weapon(carrier=""), [("Spit",), ()]),
        (second_weapon(carrier="all") | {"models.1.wargear": "2 x Tongue"}, [("Spit",), ("Tongue", "Tongue")]),
        (second_weapon(carrier="all", name="Spit", profile="far"), [("Spit",), ()]),
        (second_weapon(carrier="all") | {"weapons.0.remove": "on"}, [("Tongue",), ("Tongue",)]),
        (second_weapon(carrier="all", name="Spit") | {"weapons.0.name": "Gob"}, [("Gob", "Spit"), ("Spit",)]),
        ({"weapons.1.carrier": "all", "weapons.1.name": ""}, [("Spit",), ()]),
        ({"weapons.0.name": "Gob, hot", "models.0.wargear": "2 x spit"}, [("Gob, hot", "Gob, hot"), ()]),
        (second_weapon(name="Spit", shown_name="Tongue") | {"weapons.0.name": "Tongue"}, [("Tongue",), ()]),
    ],
)
def test_who_carries_what(wargear, changes, carried):
    assert wargear(SHOWN | KING | changes) == carried


def test_a_weapon_that_nobody_carries_is_pointed_out(save, copy, client):
    unit = save(SHOWN | second_weapon())
    assert "Nobody carries Tongue." in client.get(f"/units/{unit}").text
    assert client.get(f"/own/edit?copy={unit}").text.count("Nobody carries it") == 1
    with_options = save(with_every_name_changed(copy("Necron Warriors")))
    for address in (f"/units/{with_options}", f"/own/edit?copy={with_options}"):
        assert "Nobody carries" not in client.get(address).text


def test_a_weapons_profiles_are_renamed_together(save, store):
    form = SHOWN | second_weapon(name="Spit", shown_name="Spit", profile="far") | {"weapons.1.name": "Gob"}
    assert [row.name for row in load_unit(store, save(form)).weapons] == ["Gob", "Gob"]


@pytest.mark.parametrize("name", ["Tongue", "A; B", ""])
def test_a_refused_name_does_not_spread(client, name):
    response = client.post("/own/edit", data=SHOWN | second_weapon(shown_name="Tongue") | {"weapons.0.name": name})
    assert response.status_code == 422
    assert re.search(r'name="models.0.wargear"[^>]* value="Spit"', response.text)
    assert 'name="weapons.0.shown_name" value="Spit"' in response.text


def test_typed_lines_follow_a_rename(save, store, odds):
    ability = flat({"abilities": [{"name": "Aim", "lines": "weapon Spit, models Toad: +1 to hit"}]})
    unit = save(SHOWN | ability | {"weapons.0.name": "gob: hot or cold", "models.0.name": "Frog"})
    assert load_unit(store, unit).abilities[0].lines == ("weapon Gob hot Or cold, models Frog: +1 to hit",)
    assert mean(odds({"unit": unit}, DUMMY)) == pytest.approx(6 * 2 / 3 / 2)


@pytest.mark.parametrize(
    ("line", "renamed"),
    [
        ("weapon Axe/Spit - far or carrying 2 Spit: +1 ap", "weapon Axe/Gob - far or carrying 2 Gob: +1 ap"),
        ("if contains Toad: +1 attacks per Spit (at most 2)", "if contains Frog: +1 attacks per Gob (at most 2)"),
        ("incoming, weapon Spit, against contains Toad: -1 to hit", None),
        ("weapon Spit gun, models Beast: +1 to hit", None),
    ],
)
def test_only_the_units_own_weapons_and_models_are_renamed(line, renamed):
    renames = Renames({"spit": "Gob"}, {"toad": "Frog", "beast": "Pet"}, frozenset({"beast"}))
    assert renames.line(line) == (renamed or line)


def test_a_copys_options_and_abilities_follow_a_rename(save, copy, catalogue):
    real = catalogue.find_datasheet("Intercessor Squad", None, 11)
    own = catalogue.datasheet(save(with_every_name_changed(copy(real.id))), 11)
    assert len(own.options) == len(real.options) > 0
    assert all(slug(name) in own.wargear_names for option in own.options for name in option.choices[0])
    assert "olt rifle" not in str([rule.entry for rule in abilities_of(own, catalogue.codex(own.faction, 11))])


def test_renaming_changes_no_odds(save, copy, odds, catalogue):
    """On the datasheets whose abilities name a weapon or a model."""
    naming = re.compile(r"\b(weapon|carrying|models|contains) (named |\d |[A-Z])")
    tried = 0
    for sheet in sorted(catalogue.every_datasheet(11), key=lambda sheet: sheet.id):
        rules = abilities_of(sheet, catalogue.codex(sheet.faction, 11))
        if not sheet.mode and any(naming.search(line) for rule in rules for line in rule.entry.effects):
            tried += 1
            unit = save(with_every_name_changed(copy(sheet.id)))
            on = [rule.name for rule in rules if rule.entry.optional and rule.entry.kind == "ability"]
            for phase in ("shooting", "fight"):
                own, real = (mean(odds({"unit": each, "rules": on}, DUMMY, phase=phase)) for each in (unit, sheet.id))
                assert own == pytest.approx(real), sheet.id
    assert tried > 50
