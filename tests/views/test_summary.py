"""The share text and the card state everything that the figure rests on."""

from typing import get_args
from urllib.parse import parse_qsl, quote_plus

import pytest
from pydantic import BaseModel

from tests.views.cards import is_in, text_on_card
from webapp.answer.answer import solve_answer
from webapp.matchup.calculator import Calculator
from webapp.matchup.model import Matchup
from webapp.matchup.repair import read_link
from webapp.views.summary import summary

TANK = "a=tyranids/exocrine&d=adeptus-astartes/land-raider"
MARINES = "a=adeptus-astartes/intercessor-squad&d=necrons/necron-warriors"
LED = f"{MARINES}&a.leader=adeptus-astartes/captain&d.leader=necrons/overlord"
FIGHT = "a=tyranids/haruspex&d=adeptus-astartes/terminator-squad&phase=fight"
GUN, MODELS = "a.weapon=1;1;3;4;0;1&d=necrons/necron-warriors", "a=tyranids/exocrine&d.model=1;4;3;2"
TRUKK = "a=orks/trukk&d=necrons/necron-warriors"


def typed(key, row):
    return f"{key}={row}&{'d=necrons/necron-warriors' if key == 'a.weapon' else 'a=tyranids/exocrine'}"


WEAPON, MODEL = typed("a.weapon", "7;D6;2;9;-3;D3;Lethal Hits"), typed("d.model", "6;7;2;5;4;6;8;yes;3")
DICE = "rolled.weapon=0&rolled.stage=unsaved&rolled.count=2"
UNSAVED, ROLLING = f"{TANK}&{DICE}", f"{typed('a.weapon', '2;1;3;4;0;D3;Devastating Wounds')}&{DICE}"
ONE_REROLL = f"{GUN}&a.weapon=1;1;3;5;0;1&a.own=re-roll one hit"

STATED = {
    "Matchup.edition": [(TANK, "edition=10", "10th edition")],
    "Matchup.phase": [(TANK, "phase=fight", "Fight phase")],
    "Matchup.situation": [
        (TANK, "situation=cover", "Land Raider: Cover"),
        (TANK, "situation=plunging-fire", "Plunging"),
    ],
    "Matchup.distance": [(TANK, "distance=17.5", "at 17.5″")],
    "Matchup.focus": [
        (TANK, "focus=" + quote_plus("this|a=tyranids/zoanthropes&distance=9"), "2. Zoanthropes: Shooting at 9″"),
        (TANK, "focus=" + quote_plus("a=tyranids/zoanthropes&situation=cover|this"), "target: Cover\n2. Exocrine"),
    ],
    "Matchup.exchange": [(FIGHT, "exchange=yes", "the whole exchange"), (FIGHT, "exchange=yes", "The attacker loses")],
    "ExchangeOptions.charge": [(FIGHT, "charge=7", "charging 7″, made 58% of the time")],
    "ExchangeOptions.charge_modifier": [(f"{FIGHT}&charge=7", "charge_modifier=-2", "with -2 to the roll")],
    "ExchangeOptions.first": [(FIGHT, "first=defender", "the defender strikes first")],
    "Squad.unit": [("a=tyranids/exocrine", "d=necrons/immortals", "Exocrine vs Immortals")],
    "Squad.size": [(MARINES, "a.size=10", "Intercessor Squad: 10 models"), (MARINES, "d.size=20", "20 models")],
    "Squad.living": [
        (
            MARINES,
            "a.left=2&a.living=intercessor-sergeant:0",
            "2 of 5 models left (2 Intercessor, no Intercessor Sergeant)",
        )
    ],
    "Squad.models_left": [(MARINES, "a.left=2", "2 of 5 models left"), (MARINES, "d.left=7", "7 of 10 models left")],
    "Squad.wounds_lost": [
        (TANK, "d.lost=14", "Land Raider: 2 of 16 wounds left"),
        (TANK, "a.lost=11", "Exocrine: 3 of 14 wounds left"),
        (FIGHT, "d.lost=1", "one has 2 of 3 wounds left"),
        (LED, "d.leader.lost=5", "Overlord: 1 of 6 wounds left"),
    ],
    "Squad.wargear": [
        (MARINES, "d.wargear=gauss-reaper:10,close-combat-weapon:10", "10 Gauss reaper in place of 10 Gauss flayer")
    ],
    "Squad.starting_wargear": [
        (f"{MARINES}&d.left=4", "d.starting_wargear=gauss-reaper:10,close-combat-weapon:10", "4 Gauss reaper in place")
    ],
    "Squad.profiles": [
        ("a=Hellblaster Squad&d=necrons/immortals", "a.profiles=plasma-incinerator:standard", "incinerator: Standard")
    ],
    "Squad.rules": [
        (FIGHT, "a.rules=Secure Biomass", "Secure Biomass (1 CP)"),
        (TANK, "d.rules=Smokescreen", "Smokescreen (1 CP)"),
        (f"{LED}&phase=fight", "a.leader.rules=The Honour Vehement", "The Honour Vehement on Captain"),
    ],
    "Side.faction": [(MARINES, "a.faction=blood-angels", "Blood Angels")],
    "Side.leader": [(MARINES, "d.leader=necrons/overlord", "Necron Warriors + Overlord")],
    "Side.support": [(MARINES, "d.support=necrons/plasmancer", "Necron Warriors + Plasmancer")],
    "Side.detachments": [(TANK, "a.detachments=invasion-fleet", "Invasion Fleet")],
    "Side.rules_off": [(f"{TANK}&a.lost=11", "a.off=Damaged", "ignoring Damaged")],
    "Side.own_rule": [(TANK, "a.own=" + quote_plus("against Vehicle: +1 to wound"), "+1 to wound")],
    "Side.state": [(TANK, "d.state=battle-shocked", "Land Raider: Battle-shocked")],
    "Side.keywords": [(MODELS, "d.keywords=Vehicle,Fly", "Vehicle, Fly")],
    "Attacker.passengers": [(TRUKK, "a.passenger=orks/boyz", "Boyz inside")],
    "Passenger.unit": [(TRUKK, "a.passenger=orks/nobz", "Nobz inside")],
    "Passenger.weapons": [(TRUKK, "a.passenger=orks/boyz;slugga:3", "firing 3 Slugga")],
    "Attacker.weapons": [(GUN, "a.weapon=2;5;4;6;0;1", "2 × (Attacks 5, hits on 4+, Strength 6, AP 0, Damage 1)")],
    "Attacker.leadership": [(GUN, "a.leadership=5", "Leadership 5+")],
    "Attacker.order": [(MARINES, "a.order=bolt-pistol,bolt-rifle", "first Bolt pistol, then Bolt rifle")],
    "Attacker.left_out": [(MARINES, "a.left_out=bolt-rifle", "not using Bolt rifle")],
    "Defender.models": [(MODELS, "d.model=3;5;7;1", "3 × (T5, no save, W1)")],
    "Defender.allocation": [(FIGHT, "d.allocation=terminator-sergeant", "wounds go first to Terminator Sergeant")],
    **{
        f"PlainWeapon.{field}": [("", WEAPON, words)]
        for field, words in {
            "count": "7 × (",
            "attacks": "Attacks D6",
            "skill": "hits on 2+",
            "strength": "Strength 9",
            "ap": "AP -3",
            "damage": "Damage D3",
            "abilities": "Lethal Hits",
        }.items()
    },
    **{
        f"PlainModel.{field}": [("", MODEL, words)]
        for field, words in {
            "count": "6 × (",
            "toughness": "T7",
            "save": "2+ save",
            "wounds": "W5",
            "invuln": "4+ invulnerable",
            "feel_no_pain": "Feel No Pain 6+",
            "leadership": "Leadership 8+",
            "character": "Character",
            "wounds_lost": "one has lost 3 wounds",
        }.items()
    },
    **{
        f"{'Attacker' if key[0] == 'a' else 'Defender'}Modifiers.{key[2:]}": [
            (TANK, f"{key[0]}.mod.{key[2:]}={value}", f"Manual: {words}")
        ]
        for key, value, words in [
            ("a.hit", 1, "+1 to hit"),
            ("a.wound", -1, "-1 to wound"),
            ("a.skill", 1, "+1 BS/WS"),
            ("a.attacks", 2, "+2 Attacks"),
            ("a.strength", 3, "+3 Strength"),
            ("a.ap", 1, "+1 AP"),
            ("a.damage", 1, "+1 Damage"),
            ("a.critical_hit", 5, "hits are critical on 5+"),
            ("a.critical_wound", 4, "wounds are critical on 4+"),
            ("a.reroll_hit", "ones", "re-roll hit rolls of 1"),
            ("a.reroll_wound", "failures", "re-roll failed wound rolls"),
            ("a.reroll_one_hit", "yes", "re-roll one hit"),
            ("a.reroll_one_wound", "yes", "re-roll one wound"),
            ("a.abilities", "Lethal Hits", "Lethal Hits"),
            ("d.hit", -1, "-1 to hit"),
            ("d.wound", -1, "-1 to wound"),
            ("d.ap", -1, "-1 AP"),
            ("d.damage", -1, "-1 Damage"),
            ("d.halve_damage", "yes", "Damage is halved"),
            ("d.invuln", 4, "4+ invulnerable"),
            ("d.feel_no_pain", 5, "Feel No Pain 5+"),
            ("d.feel_no_pain_mortal", 4, "Feel No Pain 4+ against mortal wounds"),
            ("d.stealth", "yes", "Stealth"),
        ]
    },
    "Rolled.weapon": [(TANK, "rolled.weapon=0", "Mid-roll: Bio-plasmic cannon is next")],
    "Rolled.stage": [(f"{FIGHT}&charge=7", "rolled.stage=charge&rolled.count=6", "the charge roll falls short")],
    "Rolled.count": [(TANK, DICE, "2 unsaved attacks with Bio-plasmic cannon")],
    "Rolled.critical": [(ROLLING, "rolled.critical=1", "2 unsaved attacks (1 critical)")],
    "Rolled.damage": [(ROLLING, "rolled.damage=3,1", "rolling 3 and 1 for Damage")],
    "Rolled.done": [(TANK, "rolled.done=0", "Bio-plasmic cannon took no wounds")],
    "Rolled.lost": [(UNSAVED, "rolled.lost=3", "earlier weapons took 3 wounds")],
    "Rolled.lost_to_precision": [(LED, "rolled.lost_to_precision=2", "(2 by Precision)")],
    "Rolled.used": [(f"{ROLLING}&d.own=re-roll one save", "rolled.used=your-own-rule-save", "(save) is used")],
    "Rolled.kept": [(f"{ONE_REROLL}&rolled.done=0", "rolled.kept=your-own-rule-hit", "(hit) is not used yet")],
    "Choices.weapon_order": [(TANK, "weapon_order=listed", "in the order listed")],
    "Choices.lethal_hits": [(TANK, f"lethal_hits={each}", f"Lethal Hits {each}") for each in ("always", "never")],
    "Choices.rerolls": [(TANK, "rerolls=non-critical", "fish for criticals ·"), (TANK, "rerolls=best", "is better")],
    "Choices.precision": [(TANK, "precision=no", "Precision not used")],
    "Choices.reduce_devastating": [
        (TANK, "reduce_devastating=yes", "applies to Devastating"),
        (TANK, "reduce_devastating=no", "spares Devastating"),
    ],
    "Choices.fixed_toughness": [(TANK, "fixed_toughness=yes", "stays until"), (TANK, "fixed_toughness=no", "changes")],
    "Choices.zero_damage_is_final": [
        (TANK, "zero_damage_is_final=yes", "stays 0"),
        (TANK, "zero_damage_is_final=no", "Melta adds"),
    ],
}
"""For each field: a link, a part that sets the field, and the words that this must add."""

NOT_BEARING = {
    "Matchup.goal": "goal=damage",
    "Matchup.pin": "pin=" + quote_plus(MARINES),
    "Matchup.swapped": "swapped=" + quote_plus("situation=cover"),
    "Rolled.out_of": "rolled.out_of=3",
    "Rolled.rerolled": "rolled.rerolled=1",
    "CommandPoints.attacker": "cp.a=5",
    "CommandPoints.defender": "cp.d=0",
}
HOLDERS = {
    *("Matchup.attacker", "Matchup.defender", "Matchup.choices", "Matchup.command_points", "Matchup.rolled"),
    *("Attacker.modifiers", "Defender.modifiers"),
}
"""They say nothing beyond their own fields."""


def fields_in(annotation):
    """Each is named after the class that declares it."""
    for inner in get_args(annotation):
        yield from fields_in(inner)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            owner = next(each for each in annotation.__mro__ if name in vars(each).get("__annotations__", ()))
            yield f"{owner.__name__}.{name}"
            yield from fields_in(field.annotation)


@pytest.fixture
def answer(catalogue):
    def solved(*parts):
        calculator = Calculator(catalogue)
        setup, notices = read_link(calculator, parse_qsl("&".join((*parts, "v=1"))))
        assert notices == []
        return solve_answer(calculator, setup) if setup.complete else None

    return solved


def test_every_field_is_stated_or_does_not_bear_on_the_figure():
    assert set(fields_in(Matchup)) == {*STATED, *NOT_BEARING, *HOLDERS}


@pytest.mark.parametrize("field", STATED)
def test_the_text_states_it(answer, field):
    for link, part, words in STATED[field]:
        assert words.lower() in summary(answer(link, part)).text.lower()
        assert not answer(link) or words.lower() not in summary(answer(link)).text.lower()


@pytest.mark.parametrize("part", NOT_BEARING.values())
def test_it_changes_neither_the_odds_nor_the_text(answer, part):
    link = UNSAVED if part.startswith("rolled.") else TANK
    given, plain = answer(link, part), answer(link)
    assert given.setup.matchup != plain.setup.matchup
    assert given.result.outcome.wounds_lost == plain.result.outcome.wounds_lost
    assert summary(given).text == summary(plain).text


@pytest.mark.parametrize(
    ("link", "part"),
    [
        (TANK, "a.rules=Secure Biomass"),
        (f"{TANK}&phase=fight", "d.rules=Smokescreen"),
        ("a=adeptus-astartes/land-raider&d=tyranids/exocrine", "a.rules=Smokescreen"),
        (FIGHT, "situation=cover,half-range&distance=12"),
    ],
)
def test_what_does_not_count_just_now_is_not_listed(answer, link, part):
    assert summary(answer(link, part)).text == summary(answer(link)).text


def test_a_rule_that_is_always_on_is_listed_if_it_took_part(answer):
    assert "Damaged" in summary(answer(TANK, "a.lost=11")).text
    assert "Damaged" not in summary(answer(TANK)).text


def test_a_rule_that_stops_every_attack_is_named(answer):
    assert "Lone Operative" in summary(answer("a=tyranids/exocrine&d=tyranids/lictor&distance=24")).text
    link = "a=tyranids/exocrine&d=chaos-daemons/skull-cannon&d.rules=Horrible Fascination/Rolled 6"
    assert "Horrible Fascination: Rolled 6" in summary(answer(link)).text


BUSY = f"{FIGHT}&a.rules=Secure Biomass,Adrenal Surge&d.rules=Armour of Contempt&d.left=4&d.lost=1&charge=7"


def test_an_illegal_combination_is_named(answer):
    assert "\nWarning: In 11th edition a unit can be the target of only one stratagem" in summary(answer(BUSY)).text


@pytest.mark.parametrize(
    "link",
    [
        f"{TANK}&d.lost=14",
        "a=tyranids/hormagaunts&d=adeptus-astartes/land-raider",
        BUSY,
        f"{LED}&focus=" + quote_plus("|".join(["this", *["a=Hellblaster Squad&a.mod.hit=1&distance=9"] * 5])),
        "&".join(["a.weapon=3;D6;3;8;-2;D3;Lethal Hits,Sustained Hits 1,Twin-linked"] * 30) + "&d.model=10;12;2;20;4;5",
        f"{MODELS}&d.keywords={'W' * 200},{'M' * 200}",
    ],
    ids=["wounded", "no weapons", "illegal", "six attackers", "thirty weapons", "long words"],
)
def test_the_card_holds_the_whole_text_and_the_chart(client, answer, link):
    said, drawn = summary(answer(link)), text_on_card(client, f"/card.png?{link}&v=1")
    lines = [f"{each.heading} {each.text}" for each in said.details]
    bars = [bar.label for bar in said.headline.strip]
    assert [w for w in (said.title, said.headline.figure, said.verdict, *lines, *bars) if not is_in(w, drawn)] == []


def test_the_card_says_what_was_left_out_of_its_link(client):
    assert is_in("zzz-gone", text_on_card(client, f"/card.png?{TANK}&a.rules=zzz-gone&v=1"))
