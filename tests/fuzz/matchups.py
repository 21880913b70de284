"""Requests that are sound but odd: real and plain units, with rules and switches that no player would combine."""

import re
from contextlib import suppress

from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.model import SIDES, read_matchup
from webapp.matchup.offers import flip, offers
from webapp.matchup.repair import repaired
from webapp.rules.notation import changes, conditions
from webapp.rules.notation.parser import NotationError, parse_effect
from webapp.rules.notation.states import SITUATIONS, STATES

DICE = ("1", "1", "2", "3", "6", "D3", "D6", "D6+1", "2D6", "2D3+3")
ABILITIES = (
    *("Lethal Hits", "Devastating Wounds", "Sustained Hits D3", "Sustained Hits 2", "Twin-linked", "Torrent", "Blast"),
    *("Precision", "Anti-Infantry 2+", "Melta D3", "Rapid Fire D6", "Hazardous", "Heavy", "Lance", "Indirect Fire"),
    *("Psychic", "Pistol", "Extra Attacks", "Ignores Cover", "One Shot", "Lethal Hits: non-Monster/Vehicle"),
)
KEYWORDS = ("Infantry", "Monster", "Vehicle", "Character", "Psyker", "Fly", "Titanic")
REROLLS = ("ones", "failures", "non-critical")
_SHARED = {"hit": (-6, -1, 1, 6), "wound": (-6, -1, 1), "ap": (-20, -1, 2, 20), "damage": (-20, -1, 1, 20)}
MODIFIERS = {
    "attacker": {
        **_SHARED,
        **dict.fromkeys(("attacks", "strength"), (-20, -1, 1, 3)),
        **dict.fromkeys(("critical_hit", "critical_wound", "skill"), (2, 5)),
        **dict.fromkeys(("reroll_hit", "reroll_wound"), REROLLS),
        **dict.fromkeys(("reroll_one_hit", "reroll_one_wound"), (True,)),
        "abilities": [[each] for each in ABILITIES],
    },
    "defender": {
        **_SHARED,
        **dict.fromkeys(("invuln", "feel_no_pain", "feel_no_pain_mortal"), (2, 5, 7)),
        **dict.fromkeys(("halve_damage", "stealth"), (True,)),
    },
}
CHOICES = {
    "weapon_order": ("listed",),
    "lethal_hits": ("always", "never"),
    "rerolls": ("non-critical", "best"),
    **dict.fromkeys(("precision", "reduce_devastating", "fixed_toughness", "zero_damage_is_final"), (True, False)),
}


def few(rng, items, most=3):
    items = list(items)
    return rng.sample(items, min(len(items), rng.randint(0, most)))


def _some_of(rng, fields):
    return {name: rng.choice(fields[name]) for name in few(rng, fields)}


def any_line(rng):
    """From the notation's own examples, with other numbers in them."""
    head = ", ".join(rng.sample(conditions.EXAMPLES, rng.choice((0, 0, 1, 1, 1, 2, 3))))
    head = ", ".join(filter(None, (rng.choice(("", "", "", "incoming", "allocated")), head)))
    line = f"{head}{': ' * bool(head)}{', '.join(rng.sample(changes.EXAMPLES, rng.choice((1, 1, 2))))}"
    numbers = ("0", "1", "2", "3", "6", "7", "12", "40")
    return re.sub("(?<![Dd0-9])[0-9]+", lambda old: rng.choice(numbers) if rng.random() < 0.3 else old[0], line)


def sound_line(rng):
    while True:
        with suppress(NotationError):
            return parse_effect(line := any_line(rng)) and line


def _weapon(rng):
    return {
        "count": rng.choice((1, 1, 2, 5, 10)),
        "attacks": rng.choice(DICE),
        "skill": rng.choice((2, 3, 4, 6, None)),
        "strength": rng.choice((1, 4, 8, 99, "2D6")),
        "ap": rng.choice((0, -1, -3, -9)),
        "damage": rng.choice(DICE),
        "abilities": few(rng, ABILITIES),
    }


def _model(rng):
    character = rng.random() < 0.3
    optional = {"invuln": (2, 4, 7), "feel_no_pain": (2, 5), "leadership": (2, 12), "wounds_lost": (0, 1)}
    return {
        "count": 1 if character else rng.choice((1, 2, 5, 10)),
        "toughness": rng.choice((1, 4, 9, 99)),
        "save": rng.randint(2, 7),
        "wounds": rng.choice((1, 2, 3, 6)),
        "character": character,
        **_some_of(rng, optional),
    }


def _squad(rng, sheet):
    size = rng.choice(sheet.sizes)
    optional = {
        "models_left": (1, rng.randint(1, size)),
        "wounds_lost": (1, 2),
        "wargear": ({item: rng.choice((0, 1, 2, size)) for item in few(rng, sheet.weapon_by_id, 4)},),
    }
    return {"unit": sheet.id, "size": size, **(_some_of(rng, optional) if rng.random() < 0.4 else {})}


def _side(rng, catalogue, name, edition):
    side = {
        "own_rule": [sound_line(rng) for _ in range(rng.choice((0, 1, 2, 4)))],
        "state": few(rng, STATES),
        "modifiers": _some_of(rng, MODIFIERS[name]),
    }
    if rng.random() < 0.3:
        field, row = ("weapons", _weapon) if name == "attacker" else ("models", _model)
        return {**side, field: [row(rng) for _ in range(rng.randint(1, 3))], "keywords": few(rng, KEYWORDS)}
    index = catalogue.units(edition)
    sheet = catalogue.datasheet(rng.choice(index.listings).id, edition)
    others = (
        catalogue.datasheet(each.id, edition) for each in few(rng, index.of(catalogue.factions[sheet.faction]), 8)
    )
    attached = {other.role: _squad(rng, other) for other in others if other.role}
    detachments = few(rng, catalogue.codex(sheet.faction, edition).detachments, 2)
    return {**side, **_squad(rng, sheet), **attached, "detachments": detachments}


def any_request(rng, catalogue):
    edition = rng.choice((11, 11, 10))
    return {
        "edition": edition,
        "phase": rng.choice(("shooting", "fight")),
        "situation": few(rng, SITUATIONS),
        **{name: _side(rng, catalogue, name, edition) for name in SIDES},
        "choices": _some_of(rng, CHOICES),
        "goal": rng.choice(("", "", "", "destroy", "damage", "character", "slay-2")),
    }


def sound_matchup(rng, catalogue):
    """With whatever was refused left out, and some of the rules on offer switched."""
    calculator = Calculator(catalogue)
    setup, _ = repaired(calculator, any_request(rng, catalogue))
    matchup = setup.matchup
    for name in setup.sides if setup.complete else ():
        for offer in few(rng, offers(setup, name)):
            matchup = flip(matchup, name, offer)
    with suppress(BadInput):
        return calculator.prepare(read_matchup(matchup.model_dump(mode="json", exclude_defaults=True))).matchup
    return setup.matchup
