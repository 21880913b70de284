"""A link means the same for ever, and every field of a matchup survives one."""

import json
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webapp.matchup import model
from webapp.matchup.calculator import Calculator
from webapp.matchup.link import query_of, read_pairs
from webapp.matchup.model import Matchup, read_matchup
from webapp.matchup.repair import read_link
from webapp.matchup.short_links import Figures
from webapp.rules.notation.states import SITUATIONS, STATES

KEPT = [block.splitlines() for block in Path(__file__).with_name("links.txt").read_text("utf-8").split("\n\n")[1:]]


@pytest.mark.parametrize("kept", KEPT, ids=range(len(KEPT)))
def test_a_kept_link_opens_the_same(catalogue, client, kept):
    link, meaning, *figures = kept
    calculator = Calculator(catalogue)
    setup, notices = read_link(calculator, parse_qsl(link.removeprefix("/?")))
    assert notices == []
    assert setup.matchup == read_matchup(json.loads(meaning))
    assert client.get(link).status_code == 200
    assert bool(figures) == setup.matchup.attacker.plain
    for line in figures:
        found = Figures.of(calculator.solve(setup).outcome)
        assert found == pytest.approx(tuple(map(float, line.split())), abs=1e-8)


def fields_set(value):
    if isinstance(value, tuple):
        for each in value:
            yield from fields_set(each)
    elif isinstance(value, model.Value):
        for name in value.model_fields_set:
            yield type(value), name
            yield from fields_set(getattr(value, name))


def test_the_kept_links_use_every_field():
    def sides_alike(kind, name):
        return (model.Side, name) if issubclass(kind, model.Squad) and name in model.Side.model_fields else (kind, name)

    used = {sides_alike(*each) for kept in KEPT for each in fields_set(read_matchup(json.loads(kept[1])))}
    assert {sides_alike(kind, name) for kind in FIELDS for name in kind.model_fields} - used == set()


def some(kind, *required):
    fields = FIELDS[kind]
    optional = {name: each for name, each in fields.items() if name not in required}
    return st.fixed_dictionaries({name: fields[name] for name in required}, optional=optional)


def few(each):
    return st.lists(each, max_size=3)


def one(*values):
    return st.sampled_from(values)


# A link is written from a prepared matchup, whose names are ids.
ID = st.text("abv1-/", min_size=1, max_size=8) | one("none", "yes", "si")
ANY_TEXT = st.text(max_size=20) | one("a=x&d=y&v=1", "|a=x%26y|", " 100% + #1; ’ ", " ", "\x1c")
DICE = one(1, 7, "D3", "D6+1", "2D6")
ROLL, FLAG, SMALL = st.integers(2, 6), st.booleans(), st.integers(-6, 6)
SAVE = st.none() | st.integers(2, 7)
ABILITIES = few(one("Torrent", "Sustained Hits D3", "Anti-Vehicle 2+", "Lethal Hits: non-Monster/Vehicle", "Blast 2"))
OWN = one("melee, against Vehicle: +1 to wound", " incoming,  ranged: -1 ap ", "melee:\nlethal hits", "ranged: +1 ap")
COUNTS = st.just({}) | st.dictionaries(ID, st.integers(0, 200), max_size=3)
REROLL = one(None, "ones", "failures", "non-critical")

FIELDS = {
    model.PlainWeapon: {
        "count": st.integers(1, 2000),
        **dict.fromkeys(("attacks", "strength", "damage"), DICE),
        "skill": st.none() | ROLL,
        "ap": st.integers(-9, 0),
        "abilities": ABILITIES,
    },
    model.PlainModel: {
        **dict.fromkeys(("count", "toughness", "wounds"), st.integers(1, 99)),
        "save": st.integers(2, 7),
        **dict.fromkeys(("invuln", "feel_no_pain", "leadership"), SAVE),
        "character": FLAG,
        "wounds_lost": st.integers(0, 9),
    },
    model.AttackerModifiers: {
        **dict.fromkeys(("hit", "wound", "skill", "attacks", "strength", "ap", "damage"), SMALL),
        **dict.fromkeys(("critical_hit", "critical_wound"), st.none() | ROLL),
        **dict.fromkeys(("reroll_hit", "reroll_wound"), REROLL),
        **dict.fromkeys(("reroll_one_hit", "reroll_one_wound"), FLAG),
        "abilities": ABILITIES,
    },
    model.DefenderModifiers: {
        **dict.fromkeys(("hit", "wound", "ap", "damage"), SMALL),
        **dict.fromkeys(("invuln", "feel_no_pain", "feel_no_pain_mortal"), SAVE),
        **dict.fromkeys(("halve_damage", "stealth"), FLAG),
    },
    model.Squad: {
        "unit": ID,
        **dict.fromkeys(("size", "models_left"), st.integers(1, 100)),
        "wounds_lost": st.integers(0, 9),
        **dict.fromkeys(("living", "wargear", "starting_wargear"), COUNTS),
        "profiles": st.dictionaries(ID, ID, max_size=3),
        "rules": few(ID),
    },
    model.Passenger: {"unit": ID, "weapons": COUNTS},
    model.ExchangeOptions: {"charge": one(None, 1, 12), "charge_modifier": SMALL, "first": one(None, *model.SIDES)},
    model.CommandPoints: dict.fromkeys(model.SIDES, st.integers(0, 20)),
    model.Choices: {
        "weapon_order": one("best", "listed"),
        "lethal_hits": one("best", "always", "never"),
        "rerolls": one("failures", "non-critical", "best"),
        "precision": FLAG,
        **dict.fromkeys(("reduce_devastating", "fixed_toughness", "zero_damage_is_final"), st.none() | FLAG),
    },
}
SIDE = {
    **FIELDS[model.Squad],
    "faction": ID,
    **dict.fromkeys(("leader", "support"), some(model.Squad, "unit")),
    **dict.fromkeys(("detachments", "rules_off", "keywords"), few(ID)),
    "own_rule": few(OWN),
    "state": few(one(*STATES)),
}
FIELDS[model.Attacker] = {
    **SIDE,
    "weapons": few(some(model.PlainWeapon, "attacks", "skill", "strength", "damage")),
    "leadership": st.integers(2, 12),
    "modifiers": some(model.AttackerModifiers),
    **dict.fromkeys(("order", "left_out"), few(ID)),
    "passengers": few(some(model.Passenger, "unit")),
}
FIELDS[model.Defender] = {
    **SIDE,
    "models": few(some(model.PlainModel, "toughness", "save", "wounds")),
    "modifiers": some(model.DefenderModifiers),
    "allocation": few(ID),
}
FIELDS[model.Rolled] = {
    "weapon": one(0, 2, "Drach’nyen, the sword – Strike"),
    "stage": one("unsaved"),
    "count": st.integers(3, 9),
    **dict.fromkeys(("critical", "rerolled", "lost", "lost_to_precision"), st.integers(0, 3)),
    "out_of": one(None, 9),
    "damage": few(st.integers(1, 6)),
    "done": few(ID | one(1, "A, B")),
    **dict.fromkeys(("used", "kept"), few(ID)),
}
FIELDS[Matchup] = {
    "rolled": one(None, {}, {"done": []}) | some(model.Rolled, "weapon", "stage", "count"),
    "edition": one(11, 10),
    "phase": one("shooting", "fight"),
    "situation": few(one(*SITUATIONS)),
    "distance": one(0, 7.5, 24, 500),
    "attacker": some(model.Attacker),
    "defender": some(model.Defender),
    "choices": some(model.Choices),
    "goal": one("", "destroy", "character", "damage", "slay-3"),
    **dict.fromkeys(("pin", "focus", "swapped"), ANY_TEXT),
    "exchange": st.none() | some(model.ExchangeOptions),
    "command_points": some(model.CommandPoints),
}


def test_every_field_is_drawn():
    assert {kind: set(each) for kind, each in FIELDS.items()} == {kind: set(kind.model_fields) for kind in FIELDS}


@settings(max_examples=100)
@given(some(Matchup, "attacker", "defender") | some(Matchup, *Matchup.model_fields))
def test_every_field_survives_the_round_trip(plain):
    matchup = read_matchup(plain)
    read, notices = read_pairs(parse_qsl(query_of(matchup), keep_blank_values=True))
    assert (read_matchup(read), notices) == (matchup, [])
