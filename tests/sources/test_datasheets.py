import pytest

from webapp.rules.names import slug
from webapp.rules.resolve.selection import printed_rules
from webapp.sources.built_in import built_in_contents
from webapp.sources.corrections import corrected

UNARMED = {
    "aegis-defence-line",
    "cyclops-demolition-vehicle",
    "drop-pod",
    "feculent-gnarlmaw",
    "mucolid-spores",
    "skull-altar",
    "spore-mines",
    "tidewall-shieldline",
}


@pytest.fixture(scope="module")
def sheets():
    return {key: sheet for (edition, key), sheet in built_in_contents().datasheets.items() if edition == 11}


def test_only_units_printed_without_weapons_have_none(sheets):
    assert {sheet.slug for sheet in sheets.values() if not sheet.weapons} == UNARMED


def test_every_model_of_an_armed_unit_starts_with_a_weapon(sheets):
    unarmed = [
        (key, model.name)
        for key, sheet in sheets.items()
        for model in sheet.models
        if sheet.weapons and sheet.weapon_by_id.keys().isdisjoint(map(slug, model.wargear))
    ]
    assert unarmed == []


def test_every_unit_has_a_size(sheets):
    assert [key for key, sheet in sheets.items() if not sheet.sizes] == []


def test_every_model_of_over_16_wounds_has_a_damaged_bracket(sheets):
    large = [sheet for sheet in sheets.values() if max(model.wounds for model in sheet.models) > 16]
    assert len(large) > 50
    assert [sheet.id for sheet in large if not sheet.damaged] == []


def test_every_damaged_bracket_can_be_reached_and_read(sheets):
    damaged = [sheet for sheet in sheets.values() if sheet.damaged]
    assert len(damaged) > 200
    for sheet in damaged:
        [rule] = (rule for rule in printed_rules(sheet) if rule.name == "Damaged")
        assert rule.effects or rule.entry.not_modelled, sheet.id
        assert 0 < sheet.damaged.wounds < max(model.wounds for model in sheet.models), sheet.id


def test_leaders_lead_units_that_exist(sheets):
    assert [(key, led) for key, sheet in sheets.items() for led in sheet.leads if led not in sheets] == []
    assert [key for key, sheet in sheets.items() if sheet.leads and not sheet.role] == []


def test_a_role_with_nobody_to_join_is_a_gap(sheets):
    assert [key for key, sheet in sheets.items() if sheet.role and not (sheet.leads or sheet.gaps)] == []


def test_gods_do_not_leak_between_legions(sheets):
    gods = {"Khorne", "Nurgle", "Slaanesh", "Tzeentch"}
    marked = [s.slug for s in sheets.values() if s.faction == "chaos-space-marines" and gods & set(s.keywords)]
    assert marked == ["khorne-lord-of-skulls"]


@pytest.mark.parametrize(
    ("key", "has", "lacks"),
    [
        ("adeptus-astartes/librarian-in-terminator-armour", "character", "vehicle"),
        ("adeptus-astartes/kayvaan-shrike", "epic-hero", "vehicle"),
        ("adeptus-astartes/storm-speeder-hailstrike", "speeder", "character"),
        ("orks/deffkoptas", "mounted", "vehicle"),
        ("orks/mozrog-skragbad", "monster", "vehicle"),
    ],
)
def test_keywords(sheets, key, has, lacks):
    for keywords in sheets[key].keywords_of.values():
        assert has in keywords
        assert lacks not in keywords


@pytest.mark.parametrize(
    ("key", "characters"),
    [("adeptus-astartes/ravenwing-command-squad", 1), ("adepta-sororitas/daemonifuge", 2), ("orks/boyz", 0)],
)
def test_which_models_are_characters(sheets, key, characters):
    assert sum("character" in keywords for keywords in sheets[key].keywords_of.values()) == characters


def test_models_have_their_own_lines_and_saves(sheets):
    assert [model.wounds for model in sheets["orks/boyz"].models] == [3, 1]
    assert [model.invuln for model in sheets["astra-militarum/gaunts-ghosts"].models] == [5, *[None] * 5]
    [knight] = sheets["imperial-knights/knight-paladin"].models
    assert (knight.invuln, knight.invuln_ranged) == (None, 5)


def test_a_weapon_keeps_its_ranged_and_its_melee_profile(sheets):
    harpoon = sheets["tyranids/norn-assimilator"].weapon_by_id["toxinjector-harpoon"]
    assert [profile.range for profile in harpoon.profiles] == [12, None]


def test_borrowed_weapons_are_a_gap(sheets):
    assert "not known" in sheets["adeptus-astartes/assault-force-captain"].gaps[0]


@pytest.fixture
def correct(tmp_path):
    toad = {
        "id": "bog/toad",
        "name": "Toad",
        "models": [{"name": "Toad", "toughness": 4, "save": 5, "wounds": 2, "invuln": 6, "wargear": ["Tongue"]}],
        "compositions": [[[1, 1]]],
        "weapons": [
            {"name": name, "profiles": [{"attacks": 1, "strength": 3, "damage": 1}]} for name in ("Tongue", "Spit")
        ],
        "gear": [],
        "options": [{"replaces": ["Tongue"], "choices": [["Spit"]]}],
    }

    def apply(lines, encoding="utf-8"):
        (tmp_path / "bog.toml").write_text(f"[toad]\n{lines}", encoding=encoding)
        return corrected({"bog/toad": toad}, tmp_path)

    return apply


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_correction_changes_models_and_weapons(correct, encoding):
    lines = 'models."*" = { toughness = 5, invuln = false }\nweapons.Lash.ap = -1\nrename.Tongue = "Lash"'
    sheet = correct(lines, encoding)[11, "bog/toad"]
    [model] = sheet.models
    assert (model.toughness, model.invuln, model.wargear) == (5, None, ("Lash",))
    assert sheet.weapon_by_id["lash"].profiles[0].ap == -1
    assert sheet.options[0].replaces == ("Lash",)


def test_dropping_a_weapon_drops_its_option(correct):
    assert correct('drop.weapons = ["Spit"]')[11, "bog/toad"].options == ()


def test_each_edition_has_its_own_corrections(correct, tmp_path):
    (tmp_path / "10th").mkdir()
    (tmp_path / "10th/bog.toml").write_text("[toad]\nmodels.Toad.wounds = 3")
    both = correct("models.Toad.toughness = 9")
    models = [both[edition, "bog/toad"].models[0] for edition in (10, 11)]
    assert [(model.toughness, model.wounds) for model in models] == [(4, 3), (9, 2)]


def test_false_takes_away_a_weapons_skill(correct):
    assert correct("weapons.Spit.skill = false")[11, "bog/toad"].weapons[1].profiles[0].skill is None


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("models.Newt.wounds = 3", "bog/toad: there is no “Newt” among its models"),
        ('drop.weapons = ["Tongue"]', "a model carries “Tongue”"),
        ('armed_as = "bog/newt"', "which is no datasheet"),
        ("compositions = [[[1, 1], [2, 4]]]", "each composition needs"),
        ("colour = 3", "bog/toad: colour"),
        ("models = ", "bog.toml is not valid TOML"),
    ],
)
def test_a_wrong_correction_says_what_is_wrong(correct, lines, message):
    with pytest.raises(ValueError, match=message):
        correct(lines)
