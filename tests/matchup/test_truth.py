"""What an answer says that it counts, and what it says that it leaves out."""

import pytest

from tests.views.pages import fetch, text_of
from webapp.rules.not_modelled import listed_reasons

GAUNTS = {"unit": "tyranids/termagants"}


def left_out(answer):
    return " ".join(answer["not_modelled"])


def test_a_defence_that_is_not_modelled_is_named_only_for_the_defender(odds):
    archon = {"unit": "drukhari/archon"}
    assert "Shadowfield" in left_out(odds(GAUNTS, archon))
    assert not left_out(odds(archon, GAUNTS))


def test_an_attacking_rule_is_named_only_for_the_attacker_and_in_its_phase(odds):
    priest = {"unit": "Iron Priest"}
    assert "Gift of the Iron Wolf" in left_out(odds(priest, GAUNTS, edition=10))
    assert not left_out(odds(priest, GAUNTS, edition=10, phase="fight"))
    assert not left_out(odds(GAUNTS, priest, edition=10))


def test_a_rule_applied_in_part_is_judged_by_its_lines(odds):
    tank = {"unit": "Hammerhead Gunship"}
    assert "Targeting Array" in left_out(odds(tank, GAUNTS))
    assert not left_out(odds(GAUNTS, tank))


def test_unknown_weapons_are_named_only_for_the_attacker(odds):
    unit = {"unit": "Assault Force Intercessor Squad"}
    assert "weapons are not known" in left_out(odds(unit, GAUNTS))
    assert "weapons are not known" not in left_out(odds(GAUNTS, unit))


def test_a_damaged_bracket_is_named_only_once_it_is_reached(odds):
    assert "Damaged" not in left_out(odds({"unit": "Tesseract Vault"}, GAUNTS))
    assert "Damaged" in left_out(odds({"unit": "Tesseract Vault", "wounds_lost": 20}, GAUNTS))


def test_a_fight_exchange_names_the_attackers_defences_too(client):
    request = {"attacker": {"unit": "drukhari/archon"}, "defender": GAUNTS, "phase": "fight"}
    assert "Shadowfield" in left_out(client.post("/api/v1/exchange", json=request).json)


def test_wargear_with_a_tag_finds_its_rule(odds):
    psyker = {"weapons": [{"attacks": 6, "skill": 2, "strength": 12, "damage": 1, "abilities": ["Psychic"]}]}
    answer = odds(psyker, {"unit": "Nekrosor Ammentar"})
    assert not left_out(answer)
    assert "Nullstone Field Generator" in " ".join(answer["applied"])


def test_each_listed_reason_is_still_given(catalogue):
    reasons = {"The note on its invulnerable save"}  # Only an import gives this one.
    for edition in (11, 10):
        reasons.update(rule.entry.not_modelled for rule in catalogue.every_rule(edition))
        for sheet in (catalogue.datasheet(each.id, edition) for each in catalogue.units(edition).listings):
            reasons.update(sheet.gaps, [sheet.damaged.not_modelled] if sheet.damaged else ())
    assert [words for words in listed_reasons() if not any(each.startswith(words) for each in reasons)] == []


@pytest.mark.parametrize(("name", "said"), [("Death Frenzy", "when slain on a 4+"), ("Feed the Swarm", "D3+1 wounds")])
def test_a_rule_of_the_exchange_says_what_it_does_and_where(odds, client, catalogue, name, said):
    rule = next(rule for rule in catalogue.every_rule(11) if rule.name == name and rule.faction == "tyranids")
    defender = {"unit": "Hormagaunts", "detachments": [rule.group], "rules": [name]}
    (note,) = odds(GAUNTS, defender, phase="fight")["no_effect"]
    assert "Counts in the whole exchange" in note
    assert said in note
    page = fetch(client, f"/detachments/tyranids/{rule.group_slug}")
    entry = text_of(page.partition(f'id="{rule.id.replace("/", "-")}"')[2].partition("</article>")[0])
    assert "No effect" not in entry
    assert said in entry
