"""Questions as players type them. What each should mean is model-labelled."""

import re
from random import Random
from urllib.parse import parse_qsl

import pytest

from webapp.catalogue.nicknames import loose_key, nicknames
from webapp.matchup.calculator import Calculator
from webapp.matchup.link import query_of
from webapp.question import MAX_QUESTION, read_question

# Each value is part of the link's. The link has nothing else, but for a phase and a distance that were not said.
UNDERSTOOD = {
    "10 genestealers vs rhino": "a=/genestealers a.size=10 d=astartes/rhino phase=fight",
    "haruspex into termies, secure biomass": (
        "a=haruspex a.rules=secure-biomass a.detachments=assimilation-swarm d=/terminator-squad phase=fight"
    ),
    "5 terminators with a captain charge 20 boyz in cover": (
        "a=/terminator-squad a.leader=captain-in-terminator d=/boyz d.size=20 phase=fight situation=charged,cover"
    ),
    'fire dragons at 6" vs land raider on 4 wounds': "a=fire-dragons d=land-raider d.lost=12 distance=6",
    "Fire Dragons at 6” vs. Land Raider 🎲": "a=fire-dragons d=land-raider distance=6",
    "fire dragons 6in -> rhino": "a=fire-dragons d=rhino distance=6",
    "tfex with rupture cannon v knight paladin, 10th": (
        "a=tyrannofex a.wargear=rupture-cannon:1 d=knight-paladin edition=10 distance=48"
    ),
    "hellblasters oath vs c'tan": "a=hellblaster a.rules=oath-of-moment d=nightbringer",
    "hellblasters vs intercessors with oath": "a=hellblaster a.rules=oath-of-moment d=/intercessor",
    "hellblasters shoot at 10 terminators": "a=hellblaster d=terminator d.size=10 distance=24",
    "hormagants vs gaurdsmen": "a=hormagaunts d=cadian-shock-troops phase=fight",
    "boyz chrage rhino": "a=boyz d=rhino phase=fight situation=charged",
    "10 tesla immortals + plasmancer vs boyz x20": (
        "a=immortals a.size=10 a.wargear=tesla-carbine:10 a.support=plasmancer d=boyz d.size=20"
    ),
    "6 erads w/ 2 multi meltas at half range vs russ": (
        "a=melta-rifles a.size=6 a.wargear=melta-rifle:4,multi-melta:2 d=russ-battle-tank situation=half-range"
    ),
    "scourges with dark lances vs repex": "a=heavy-weapons a.wargear=dark-lance:4 d=repulsor-executioner",
    "terminators with thunder hammers vs morty": "a=assault a.wargear=thunder-hammer:5 d=mortarion phase=fight",
    "captain with power fist and 3 bladeguard vs boyz": (
        "a=bladeguard-veteran a.leader=/captain a.leader.wargear=power-fist:1 d=boyz"
    ),
    "death company with lemartes vs boyz": "a=jump-packs a.leader=lemartes d=boyz",
    "terminators captain vs terminator captain": "a=/terminator-squad a.leader=captain-in d=captain-in-terminator",
    "ba assault intercessors vs death guard terminators": "a=assault a.faction=blood-angels d=death-guard/",
    "hellblasters not overcharged vs rhino": "a=hellblaster a.profiles=plasma-incinerator:standard d=rhino",
    "vindicator vs rhino, smoke": "a=vindicator d=rhino d.rules=smokescreen",
    "legionaries dark pact lethal hits fight boyz": "a=legionaries a.rules=dark-pacts/lethal-hits d=boyz phase=fight",
    "sternguard gladius vs boyz": "a=sternguard a.detachments=gladius-task-force d=boyz",
    "exocrine vs MEQ, stationary": "a=exocrine d=/intercessor situation=stationary",
    "boyz vs terminators that charged": "a=boyz d=terminator d.state=charged",
    "exocrine vs rhino out of cover": "a=exocrine d=rhino",
    "rhino shot by exocrine": "a=exocrine d=rhino",
    "will my rhino survive an exocrine?": "a=exocrine d=rhino",
    "chance to kill a rhino with an exocrine": "a=exocrine d=rhino",
    "exocrine +1 to wound reroll hits vs rhino 5+++": (
        "a=exocrine a.mod.wound=1 a.mod.reroll_hit=failures d=rhino d.mod.feel_no_pain=5"
    ),
    "3 terminators vs terminators with librarian on 2 wounds": (
        "a=terminator a.left=3 d=terminator d.leader=librarian-in-terminator d.leader.lost=3"
    ),
    "10 scions w 2 plasma and 2 melta vs boyz": "a=scions a.size=10 a.wargear=meltagun:2,plasma-gun:2 d=boyz",
    "kataphron breachers protector vs rhino": "a=kataphron-breachers a.rules=protector-imperative d=rhino",
    "oblits dark pacts sustained vs rhino": "a=obliterators a.rules=dark-pacts/sustained-hits-1 d=rhino",
    "mortarion sweeps poxwalkers": "a=mortarion a.profiles=sweep d=poxwalkers phase=fight",
    "kill rig vs fire warriors": "a=kill-rig d=strike-team",
    "hormagaunts": "a=hormagaunts phase=fight",
    "": "",
}

WARNED = {
    "exocrine vs rhino frobnicated": "“frobnicated” was not understood",
    "2x5 intercessors vs boyz": "“2x”",
    "2 squads of intercessors vs boyz": "“2 squads”",
    "hellblasters 2 damage vs rhino": "“2 damage”",
    "can hellblasters do 4 wounds to a rhino": "“4 wounds”",
    'hellblasters vs rhino beyond 12"': "“beyond 12",
    "10 boyz and 5 nobz vs rhino": "“5 nobz”",
    "3 rhinos vs grots": "for 1 and not 3",
    "boyz vs rhino on 40 wounds": "Rhino has 10 Wounds",
    "riptide shoots and charges scouts": "Shooting phase alone",
    'banshees 9" charge vs marines': "as made",
    "hellblasters 4++ vs rhino": "“4++” is left out",
    "haruspex shoots termies, secure biomass": "Secure Biomass is not counted",
    "leviathan dread vs rhino": "woundroll update",
    "lootas vs rhino": "only for 10th edition",
    "what kills a rhino": "No unit was found for the attacker",
    "hello there": "No unit was found",
    "boyz " * 50: f"limited to {MAX_QUESTION} characters",
}


@pytest.fixture
def read(catalogue):
    return lambda text: read_question(Calculator(catalogue), text)


@pytest.mark.parametrize(("text", "meaning"), UNDERSTOOD.items())
def test_a_question_is_understood(read, text, meaning):
    question, expected = read(text), dict(part.split("=") for part in meaning.split())
    link = dict(parse_qsl(query_of(question.matchup)))
    assert question.warnings == []
    assert {key: value for key, value in expected.items() if value not in link.get(key, "")} == {}
    assert link.keys() - expected.keys() <= {"v", "phase", "distance"}


@pytest.mark.parametrize(("text", "warning"), WARNED.items())
def test_what_cannot_be_used_is_named(read, text, warning):
    assert warning in " ".join(read(text).warnings)


def test_guesses_are_noted_and_what_was_said_is_not(read):
    notes = " ".join(read("immortals with tesla vs c'tan").notes)
    for guess in ("Nightbringer", "could also be", "5 models", "5 × Tesla carbine", "Shooting phase", "24″"):
        assert guess in notes
    assert read('Exocrine shoots 10 Boyz at 12"').notes == []


def test_every_name_and_nickname_is_read_as_its_unit(catalogue, read):
    names = {each.name: each.name for each in catalogue.units(11).listings if each.mode != "Combat Patrol"}
    nicknamed = {}
    for unit, every in nicknames().units.items():
        for name in every:
            nicknamed.setdefault(loose_key(name), (name, catalogue.datasheet(unit, 11).name))
    typed = {name: unit for name, unit in names.items() if loose_key(name) not in nicknamed} | dict(nicknamed.values())
    read_as = {text: read(f"vs {text}") for text in typed}
    found = {t: not q.warnings and catalogue.datasheet(q.matchup.defender.unit, 11).name for t, q in read_as.items()}
    assert {text: name for text, name in found.items() if name != typed[text]} == {}


def test_any_jumble_of_words_gives_a_matchup_that_opens(catalogue, read):
    rng = Random(1)
    words = re.findall(r"\S+", " ".join((*UNDERSTOOD, *list(WARNED)[:-1], "no 0 999 , ( <b> \ud800 \x00 ٣ ² 日本 the")))
    for _ in range(100):
        first, second = (" ".join(rng.choices(words, k=rng.randint(0, 6))) for _ in range(2))
        matchup = read(f"{first} {rng.choice(['vs', '', 'boyz vs rhino'])} {second}").matchup
        assert Calculator(catalogue).prepare(matchup).matchup == matchup
