"""The wording reader, on sentences made up for the purpose."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.rule_parser.samples import PIECES, STOCK_SENTENCES, parts, read
from webapp.catalogue.wording import digest
from webapp.matchup.report import Note
from webapp.rule_parser import MAX_WORDING
from webapp.rules.book import Rule


def stratagem(when, target, effect):
    return read(f"WHEN: {when}. TARGET: {target}. EFFECT: {effect}", "stratagem")


@pytest.mark.parametrize(("text", "lines"), STOCK_SENTENCES)
def test_stock_sentences_become_lines(text, lines):
    entry = read(text)
    assert parts(entry.effects) == parts(lines)
    assert entry.automatic
    assert not any((entry.optional, entry.support, entry.not_modelled))
    assert entry.digest == digest(text)


def test_a_stratagem_has_its_users_and_its_phase():
    entry = stratagem(
        "Your opponent’s Shooting phase",
        "One Moth-kin Infantry or Moth-kin Mounted unit from your army (excluding Titanic units) that is dusty",
        "Until the end of the turn, each time an attack targets your unit, subtract 2 from the Hit roll.",
    )
    assert entry.who == "Moth-kin+Infantry/Moth-kin+Mounted, not Titanic"
    assert (entry.phase, entry.lasts, entry.cp, entry.effects) == ("shooting", True, 1, ["incoming: -2 to hit"])


def test_a_choice_becomes_options():
    entry = stratagem(
        "Fight phase",
        "One Lamp Wardens unit from your army",
        "Select either the [LANCE] or [CLEAVE 3] ability. Until the end of the phase, melee weapons equipped by models "
        "in your unit have the selected ability.",
    )
    assert (entry.effects, entry.options) == ([], {"Lance": ["melee: lance"], "Cleave 3": ["melee: cleave 3"]})


def test_the_once_per_battle_half_of_an_enhancement_is_an_option():
    entry = read(
        "Moth-kin model only. The bearer has a 6+ invulnerable save. Once per battle, at the start of any phase, the "
        "bearer can use this Enhancement. If it does, until the end of the phase, add 5 to the Toughness "
        "characteristic of models in the bearer’s unit as well.",
        "enhancement",
    )
    assert (entry.bearer, entry.effects) == ("Moth-kin", ["bearer: invuln 6+"])
    assert entry.options == {"Once per battle": ["+5 toughness"]}


def test_an_aura_supports_other_units():
    entry = read('While a friendly Moth-kin unit is within 7" of this model, that unit has a 3+ invulnerable save.')
    assert (entry.who, entry.support, entry.optional, entry.effects) == ("Moth-kin", True, False, ["invuln 3+"])


def test_a_status_on_the_enemy_is_written_from_the_side_that_gains():
    entry = read(
        "In your Shooting phase, after this model has shot, select one enemy MONSTER unit hit by one or more of those "
        "attacks. Until the start of your next turn, that enemy unit is dazzled. While a unit is dazzled, each time a "
        "model in that unit makes a melee attack, subtract 2 from the Wound roll."
    )
    assert (entry.support, entry.optional) == (True, True)
    assert parts(entry.effects) == parts(["incoming, melee, against Monster: -2 to wound"])


def test_wording_that_only_moves_a_unit_has_no_effect():
    entry = read('You can re-roll Advance rolls made for this unit. This unit has Scouts 11".')
    assert (entry.no_effect, entry.effects, entry.automatic) == ("Changes movement; changes deployment", [], True)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "This unit’s attacks have +3 S while the moon is full.",
        "This unit’s attacks have +3 S. Its lamps burn twice as bright.",
        "While the moon is full, this unit’s attacks have +3 S.",
        "This unit’s attacks that target a Glow-worm unit have +3 S.",
        "This unit’s attacks have [Dazzling].",
        "Add 2 to the Hit roll.",
        "Once per turn, each time this model makes an attack, add 2 to the Hit roll.",
        "Once per battle, when an attack is allocated to this model, change the Damage characteristic of that "
        "attack to 2.",
        "Each time this model destroys an enemy unit, add 4 to the Attacks characteristic of this model’s weapons.",
        "In your Shooting phase, roll one D6. This unit’s attacks have +3 S.",
        "This unit’s attacks have +3 S. If this unit is Battle-shocked.",
        'In your Shooting phase, select one enemy unit within 7" of this model. That enemy unit is dazzled.',
        'Each time this model makes an attack that targets a unit within 7", add 2 to the Hit roll.',
    ],
)
def test_one_clause_that_cannot_be_placed_leaves_the_whole_rule_unread(text):
    entry = read(text)
    assert entry.not_modelled.startswith("Its wording was not read: ")
    assert not any((entry.effects, entry.options, entry.exchange, entry.no_effect, entry.automatic))


def test_the_name_of_a_rule_plays_no_part():
    text = "This unit’s attacks have +3 S."
    assert read(text, name="Armour of Contempt") == read(text, name="Lamplight")


def test_long_wording_is_refused_unread():
    sentence = "This unit’s attacks have +3 S. "
    assert read(sentence * 40).effects
    assert "1,500 characters" in read(sentence * (MAX_WORDING // len(sentence) + 1)).not_modelled


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(PIECES.split("|")) | st.text(max_size=3), max_size=14),
    st.sampled_from(["ability", "stratagem", "enhancement", "detachment"]),
)
def test_any_text_gives_a_sound_entry(pieces, kind):
    entry = read(" ".join(pieces), kind)
    Rule("", "", "", entry).check()
    assert entry.automatic != bool(entry.not_modelled)


def test_a_report_says_that_a_rule_was_read_automatically():
    note = Note("attacker", "Lamplight", "+3 Strength.", automatic=True)
    assert str(note) == "Lamplight (read automatically): +3 Strength."
