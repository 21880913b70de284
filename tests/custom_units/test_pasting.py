"""The paste reader, on invented datasheets in each kind of layout."""

import pytest

from tests.custom_units.samples import LAYOUTS, datasheet
from webapp.custom_units.paste_sections import MAX_PASTE
from webapp.custom_units.pasting import UnreadablePaste, parse_paste
from webapp.custom_units.validation import InvalidUnit, validate_unit
from webapp.custom_units.weapon_labels import parse_weapon_label


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_unit(catalogue, layout):
    pasted = parse_paste(catalogue, LAYOUTS[layout], 11)
    unit = validate_unit(catalogue, pasted.fields)
    assert pasted.checks == []
    assert (unit.name, unit.faction, unit.keywords) == ("Fen Stalkers", "tyranids", ("Infantry", "Fen Stalkers"))
    assert [(m.name, m.fewest, m.most, m.toughness, m.save, m.wounds, m.wargear) for m in unit.models] == [
        ("Fen Elder", 1, 1, 5, 4, 2, ("Mire lance", "Reed hook", "Reed hook")),
        ("Fen Stalkers", 2, 5, 5, 4, 2, ("Spine pistol", "Reed hook")),
    ]
    assert [(w.name, w.profile, w.range, w.attacks, w.skill, w.ap, w.damage, w.abilities) for w in unit.weapons] == [
        ("Spine pistol", "", 12, "D3", 3, -1, "1", ("Pistol", "Anti-Fly 4+")),
        ("Mire lance", "focused", 18, "1", 4, -3, "D6+1", ("Melta 2", "Twin-linked")),
        ("Mire lance", "spray", 9, "2D6", None, 0, "1", ("Torrent",)),
        ("Reed hook", "", None, "3", 3, 0, "2", ()),
    ]
    assert [(price.models, price.cost) for price in unit.points] == [(3, 60), (6, 115)]
    assert (unit.core, unit.army) == (("Stealth", 'Scouts 6"'), ("Synapse",))
    assert [(a.name, a.read and a.read.effects) for a in unit.abilities] == [
        ("Bog Sense", ["+1 to hit"]),
        ("Odd Croak", None),
    ]


def test_no_wording_reaches_the_form(client):
    page = client.post("/own", data={"text": LAYOUTS["tabs"]}).text
    assert "Odd Croak" in page
    assert "Not modelled" in page
    assert "purple" not in page
    assert "makes an attack, add" not in page


@pytest.mark.parametrize(
    ("label", "melee", "name", "abilities"),
    [
        ("Heavy spine pistol pistol", False, "Heavy spine pistol", ["Pistol"]),
        ("Sun lance", False, "Sun lance", []),
        ("Sun lance lance", True, "Sun lance", ["Lance"]),
        ("Gun heavy sustained hits d3", False, "Gun", ["Heavy", "Sustained Hits D3"]),
        ("Gun anti-epic hero 2+ precision", False, "Gun", ["Anti-Epic Hero 2+", "Precision"]),
        ("Gun [BLAST, WOBBLY]", False, "Gun", ["BLAST", "WOBBLY"]),
    ],
)
def test_a_label_is_parted(label, melee, name, abilities):
    assert parse_weapon_label(label, melee, ())[:3] == (name, "", abilities)


@pytest.mark.parametrize(
    ("old", "new", "check"),
    [
        ("melta 2 twin-linked", "twin-linked wobbly", "may have weapon abilities"),
        ("\t9\t-3", "\tmany\t-3", "was not read"),
        ("• 2-5", "OR\n• 2-5", "more than one composition"),
    ],
)
def test_what_is_not_read_is_pointed_out(catalogue, old, new, check):
    assert check in " ".join(parse_paste(catalogue, LAYOUTS["tabs"].replace(old, new), 11).checks)


def test_a_missing_stat_line_is_asked_for(catalogue):
    with pytest.raises(InvalidUnit) as caught:
        validate_unit(catalogue, parse_paste(catalogue, datasheet("\t", True, ""), 11).fields)
    assert {each.path[2] for each in caught.value.errors} == {"toughness", "save", "wounds", "leadership"}


def test_an_unusual_damaged_bracket_is_not_modelled(catalogue):
    text = LAYOUTS["tabs"].replace("KEYWORDS: INF", "DAMAGED: 1-4 WOUNDS REMAINING\nIts legs wobble.\nKEYWORDS: INF")
    unit = validate_unit(catalogue, parse_paste(catalogue, text, 11).fields)
    assert (unit.damaged, unit.damaged_lines, unit.damaged_gap) == (4, (), True)


def test_a_book_name_with_other_wording_does_not_take_the_entry(catalogue):
    fields = parse_paste(catalogue, LAYOUTS["tabs"].replace("Odd Croak", "Winged Swarm"), 11).fields
    assert fields["abilities"][1] == {"name": "Winged Swarm"}


@pytest.mark.parametrize(("text", "cause"), [("Hello", "No datasheet"), ("x" * (MAX_PASTE + 1), "limit")], ids=len)
def test_a_refusal_names_its_cause_and_keeps_the_text(catalogue, client, text, cause):
    with pytest.raises(UnreadablePaste, match=cause):
        parse_paste(catalogue, text, 11)
    response = client.post("/own", data={"text": text})
    assert (response.status_code, text in response.text) == (422, True)


@pytest.mark.parametrize(
    ("page", "weapons", "abilities", "points", "keywords", "toughness"),
    [
        ("gargoyles-10e", 2, 1, ["85", "170"], 7, "3"),
        ("haruspex-11e", 3, 1, ["125", "135"], 4, None),
        ("tectonic-fragdrill-11e", 1, 4, ["125"], 4, None),
    ],
)
def test_real_pages(catalogue, shared, page, weapons, abilities, points, keywords, toughness):
    fields = parse_paste(catalogue, (shared / "pages" / f"{page}.txt").read_text(encoding="utf-8"), 11).fields
    sheet = catalogue.datasheet(fields["original"], 11)
    assert {row["name"].lower() for row in fields["weapons"]} == {w.name.lower() for w in sheet.weapons}
    assert len(fields["weapons"]) == weapons
    assert ["book" in row for row in fields["abilities"]] == [True] * abilities
    assert [row["cost"] for row in fields["points"]] == points
    assert len(fields["keywords"].split(";")) == keywords
    assert fields["models"][0].get("toughness") == toughness
