"""Each of our parsers, called directly. A target yields its input, and then may raise only its stated error."""

import json
from contextlib import suppress

from tests.armies import samples as list_samples
from tests.custom_units import samples as paste_samples
from tests.fuzz import matchups, mutating
from tests.rule_parser import samples as wording_samples
from tests.sources import samples as import_samples
from webapp.armies.list_parser import read_army
from webapp.catalogue.wording import RuleWording
from webapp.custom_units.pasting import UnreadablePaste, parse_paste
from webapp.custom_units.validation import InvalidUnit, validate_unit
from webapp.engine.dice import Dice
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.link import pairs_of
from webapp.matchup.model import read_matchup
from webapp.matchup.repair import read_link
from webapp.rule_parser import read_wording
from webapp.rules.book import Rule
from webapp.rules.notation.description import describe
from webapp.rules.notation.parser import NotationError, parse_effect
from webapp.rules.units.abilities import parse_ability
from webapp.sources.importing import game_datacards, wahapedia

LISTS = (*list_samples.LAYOUTS.values(), list_samples.ROS, list_samples.JSON)
PASTES = tuple(paste_samples.LAYOUTS.values())
SENTENCES = tuple(text for text, _ in wording_samples.STOCK_SENTENCES)
LINK_KEYS = (
    *("edition", "phase", "situation", "goal", "pin", "focus", "precision", "v"),
    *(
        f"{squad}{field}"
        for squad in ("a", "d", "a.leader", "d.support")
        for field in ("", ".size", ".left", ".lost", ".wargear", ".profiles", ".rules", ".off", ".own", ".weapon")
    ),
    *("a.faction", "a.order", "d.allocation", "d.model", "d.keywords", "a.detachments", "a.mod.abilities", "a.mod"),
)


def any_list(rng):
    kind = rng.randrange(8)
    if kind == 0:
        return json.dumps(mutating.tree(rng, json.loads(list_samples.JSON))).encode()
    if kind == 1:
        return mutating.data(rng, list_samples.zipped(list_samples.ROS))
    return mutating.encoded(rng, mutating.texts(rng, rng.choice(LISTS), 6))


def any_paste(rng):
    return mutating.texts(rng, rng.choice(PASTES), 6)


def dice(rng, _):
    yield (text := mutating.texts(rng, rng.choice(matchups.DICE), 2))
    try:
        read = Dice.parse(text)
    except ValueError:
        return
    assert Dice.parse(str(read)) == read


def abilities(rng, _):
    yield (text := mutating.texts(rng, rng.choice(matchups.ABILITIES), 2))
    try:
        read = str(parse_ability(text))
    except ValueError:
        return
    assert str(parse_ability(read)) == read


def notation(rng, _):
    yield (line := mutating.texts(rng, matchups.any_line(rng), 2))
    with suppress(NotationError):
        assert describe(parse_effect(line))


def requests(rng, catalogue):
    yield (request := mutating.tree(rng, matchups.any_request(rng, catalogue)))
    with suppress(BadInput):
        Calculator(catalogue).prepare(read_matchup(request))


def links(rng, catalogue):
    """Any link opens, and the link that it is put right to needs no more putting right."""
    pairs = pairs_of(matchups.sound_matchup(rng, catalogue))
    for _ in range(rng.randint(1, 5)):
        pairs = mutating.pairs(rng, pairs, LINK_KEYS)
    yield (pairs := [tuple(each.encode(errors="replace").decode() for each in pair) for pair in pairs])
    setup, _ = read_link(Calculator(catalogue), pairs)
    _, notices = read_link(Calculator(catalogue), pairs_of(setup.matchup))
    assert not notices, notices


def lists(rng, catalogue):
    yield (data := any_list(rng))
    with suppress(BadInput):
        read_army(catalogue, data, rng.choice((11, 10))).army.model_dump_json()


def pastes(rng, catalogue):
    yield (text := any_paste(rng).encode(errors="replace").decode())
    with suppress(UnreadablePaste, InvalidUnit):
        validate_unit(catalogue, parse_paste(catalogue, text, 11).fields)


def wording(rng, _):
    words = " ".join(rng.sample(SENTENCES, rng.choice((1, 1, 2)))).split()
    for piece in matchups.few(rng, wording_samples.PIECES.split("|"), 2):
        words.insert(rng.randint(0, len(words)), piece)
    yield (text := mutating.texts(rng, " ".join(words), 2))
    kind = rng.choice(("ability", "ability", "stratagem", "enhancement", "detachment"))
    Rule("", "", "", read_wording(RuleWording(kind, "Group", "Name", text), wording_samples.KEYWORDS)).check()


def tables(rng, _):
    files = import_samples.wahapedia_files()
    name = rng.choice(list(files))
    files[name] = mutating.encoded(rng, mutating.texts(rng, files[name].decode(), 3))
    yield name, files[name]
    with suppress(ValueError):
        wahapedia.read_export(files)


def datacards(rng, _):
    [(name, sound)] = import_samples.datacards_files().items()
    yield (data := json.dumps(mutating.tree(rng, json.loads(sound))).encode())
    with suppress(ValueError):
        game_datacards.read_export({name: data})


PARSERS = (dice, abilities, notation, requests, links, lists, pastes, wording, tables, datacards)
