"""A page solves all its switches with one Calculator, and none may inherit anything from another."""

import random

import pytest

from webapp.matchup.calculator import Calculator
from webapp.matchup.model import SIDES, read_matchup
from webapp.matchup.offers import flip, flip_situation, offers, situations
from webapp.matchup.report import Report

MATCHUPS = 3
TAPS = 3


def led_unit(catalogue, edition, rng):
    """A bodyguard with a leader and a detachment."""
    while True:
        listing = rng.choice(sorted(catalogue.units(edition).listings, key=lambda each: each.id))
        leaders = sorted(each.id for each in catalogue.leaders(listing.id, edition))
        detachments = catalogue.codex(listing.faction, edition).detachments
        usual = sorted(key for key, detachment in detachments.items() if not detachment.mode)
        if leaders and usual and not listing.mode:
            return {"unit": listing.id, "leader": {"unit": rng.choice(leaders)}, "detachments": [rng.choice(usual)]}


def switched(setup):
    matchup = setup.matchup
    return [
        *(flip(matchup, side, offer) for side in SIDES for offer in offers(setup, side)),
        *(flip_situation(matchup, situation) for situation in situations(setup)),
    ]


def answer(calculator, matchup):
    setup = calculator.prepare(matchup)
    preview = calculator.solve(setup, working=False).outcome
    report = Report(setup, calculator.solve(setup))
    odds = [*preview.wounds_lost, *preview.models_slain, *report.outcome.wounds_lost]
    return odds, (setup.matchup, preview.target.groups, report.applied, report.no_effect, report.warnings)


@pytest.mark.parametrize("seed", range(MATCHUPS))
@pytest.mark.parametrize("phase", ["shooting", "fight"])
@pytest.mark.parametrize("edition", [11, 10])
def test_a_shared_calculator_answers_as_a_fresh_one(catalogue, edition, phase, seed):
    rng, shared = random.Random(f"{edition} {phase} {seed}"), Calculator(catalogue)
    sides = {side: led_unit(catalogue, edition, rng) for side in SIDES}
    matchup, results = read_matchup({"edition": edition, "phase": phase, **sides}), set()
    for _ in range(TAPS):
        others = switched(shared.prepare(matchup))
        for other in (matchup, *others):
            (odds, account), (fresh_odds, fresh_account) = answer(shared, other), answer(Calculator(catalogue), other)
            assert odds == pytest.approx(fresh_odds, abs=1e-9), other
            assert account == fresh_account
            results.add(tuple(round(chance, 9) for chance in odds))
        matchup = rng.choice(others)
    assert len(results) > 1


TWIN = {"count": 4, "toughness": 4, "save": 3, "wounds": 2}
LED = {"count": 1, "toughness": 4, "save": 3, "wounds": 4, "character": True}
NEARLY_ALIKE = [
    {"models": [TWIN]},
    *({"models": [TWIN | change]} for change in ({"count": 5}, {"count": 10}, {"toughness": 5}, {"save": 2})),
    *({"models": [TWIN | change]} for change in ({"invuln": 4}, {"feel_no_pain": 5}, {"wounds": 3})),
    *({"models": [TWIN], "keywords": [word]} for word in ("Infantry", "Vehicle", "Psyker")),
    {"models": [TWIN], "state": ["cover"]},
    {"models": [TWIN, LED]},
    {"models": [TWIN, LED | {"character": False}]},
    {"models": [TWIN, LED | {"toughness": 6}]},
    {"models": [TWIN | {"toughness": 5}, LED]},
]


@pytest.mark.parametrize(
    "line",
    [
        "+1 to hit",
        "blast",
        "precision",
        "anti-infantry 2+",
        "+1 attacks per 2 enemy models",
        "against Vehicle: +1 damage",
        "-1 enemy toughness",
        "extra weapon Bolt (ranged A3 3+ S3 AP-1 D1 Anti-Psyker 2+; Blast)",
    ],
)
@pytest.mark.parametrize("edition", [11, 10])
def test_defenders_that_look_alike_share_only_what_is_equal(catalogue, edition, line):
    shared = Calculator(catalogue)
    attacker = {"weapons": [{"count": 3, "attacks": "2", "skill": 3, "strength": 4, "ap": -1, "damage": "1"}]}
    for defender in NEARLY_ALIKE:
        matchup = read_matchup({"edition": edition, "attacker": attacker | {"own_rule": [line]}, "defender": defender})
        (odds, account), (fresh_odds, fresh_account) = answer(shared, matchup), answer(Calculator(catalogue), matchup)
        assert odds == pytest.approx(fresh_odds, abs=1e-12), defender
        assert account == fresh_account
