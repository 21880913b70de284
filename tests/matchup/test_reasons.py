"""Each number's derivation leads from the printed value to the one used."""

import random
import re

import pytest

from tests.views.visit import Visit
from webapp.catalogue.reference_index import search
from webapp.matchup.calculator import Calculator
from webapp.matchup.model import SIDES, read_matchup
from webapp.matchup.offers import flip, flip_situation, offers, situations
from webapp.matchup.report import Report
from webapp.rules.resolve.derivation import Derivation

MATCHUPS = 40
GUN = {"attacks": 2, "skill": 3, "strength": 4, "ap": -1, "damage": 2}
MODEL = {"count": 10, "toughness": 4, "save": 3, "wounds": 2}
OWN_RULES = {
    "attacker": [
        "+1 to hit, +1 to wound", "+2 to hit, +2 skill", "skill = 2+, ap = -3, strength = 9", "ignore all modifiers",
        "double attacks, +D3 damage", "hits are critical on 4+, sustained hits 1", "hits on 2+, wounds on 3+",
        "re-roll hit 1s, re-roll hits, re-roll one wound", "always hits", "always wounds", "ignores invuln",
        "-1 enemy toughness, -1 enemy save", "re-roll damage, re-roll one attacks", "twin-linked, anti-infantry 3+",
        "fire overwatch, overwatch hits on 5+, re-roll hits", "indirect fire, heavy, psychic", "ignores feel no pain",
    ],
    "defender": [
        "incoming: -1 to hit, -2 to wound, -2 ap", "allocated: halve damage, -1 damage", "allocated: damage = 0",
        "+2 save, +2 to save", "invuln 4+, +1 to save, re-roll invuln 1s", "stealth, feel no pain 5+, re-roll saves",
        "incoming: hit rolls of 1-3 fail, no wound re-rolls", "majority toughness, +1 toughness", "incoming: -3 skill",
    ],
}  # fmt: skip


def real_side(catalogue, edition, rng):
    listing = rng.choice(sorted((each for each in catalogue.units(edition).listings if not each.mode), key=str))
    leaders = sorted(each.id for each in catalogue.leaders(listing.id, edition))
    detachments = sorted(catalogue.codex(listing.faction, edition).detachments)
    side = {"unit": listing.id, "detachments": rng.sample(detachments, min(1, len(detachments)))}
    return side | ({"leader": {"unit": rng.choice(leaders)}} if leaders else {})


def real_report(catalogue, edition, phase, rng):
    calculator, sides = Calculator(catalogue), {side: real_side(catalogue, edition, rng) for side in SIDES}
    for side in SIDES:
        sides[side]["own_rule"] = rng.sample(OWN_RULES[side], rng.randrange(3))
    setup = calculator.prepare(read_matchup({"edition": edition, "phase": phase, **sides}))
    for _ in range(5):
        rules = [flip(setup.matchup, side, offer) for side in SIDES for offer in offers(setup, side)]
        facts = [flip_situation(setup.matchup, situation) for situation in situations(setup)]
        setup = calculator.prepare(rng.choice(rng.choice([rules, facts]) or [setup.matchup]))
    return Report(setup, calculator.solve(setup))


def without_criticals(text):
    """A row leaves out criticals that do nothing."""
    return re.sub(r", critical on \d\+", "", text)


@pytest.mark.parametrize("phase", ["shooting", "fight"])
@pytest.mark.parametrize("edition", [11, 10])
def test_derivations_start_as_printed_and_end_as_used(catalogue, edition, phase):
    rng, changed = random.Random(f"{edition} {phase}"), 0
    for _ in range(MATCHUPS):
        report = real_report(catalogue, edition, phase, rng)
        kinds = [group.kind for group in report.setup.sides["defender"].army.unit.model_groups]
        for weapon in (each for each in report.working if each.reasons):
            why, profile = weapon.reasons.by_stage, weapon.reasons.profile
            printed = {
                "attacks": {str(profile.attacks)},
                "hit": {f"{profile.skill}+" if profile.skill else "N/A"},
                "wound": {str(profile.strength)},
                "save": {f"{kind.save}+" for kind in kinds},
                "damage": {str(profile.damage)},
            }
            for stage in printed.keys() & {stage for stage, text in weapon.rolls.items() if text}:
                assert {lines[0].value for lines in why[stage]} <= printed[stage], report.setup.matchup
                used = re.split(" then | or ", without_criticals(weapon.rolls[stage]))
                assert {without_criticals(lines[-1].value) for lines in why[stage]} == set(used), report.setup.matchup
                changed += any(line.detail for lines in why[stage] for line in lines)
    assert changed > MATCHUPS


def why(odds, attacker=(), defender=(), gun=(), model=(), **rest):
    attacking = {"weapons": [GUN | dict(gun)], "own_rule": list(attacker)}
    answer = odds(attacking, {"models": [MODEL | dict(model)], "own_rule": list(defender)}, **rest)
    return {stage: "; ".join(lines) for stage, lines in answer["weapons"][0]["why"].items()}, answer


def test_rules_that_cancel_are_both_shown(odds):
    said, answer = why(odds, ["+1 skill"], situation=["cover"])
    assert said == {
        "attacks": "Attacks 2",
        "hit": "BS 3+; Cover 4+ (13.08); Your own rule 3+",
        "wound": "Strength 4; Toughness 4; S4 against T4: 4+ (05.02)",
        "save": "Save 3+; AP -1: 4+ (05.04)",
        "damage": "Damage 2",
    }
    assert [note.partition(":")[0] for note in answer["applied"]] == ["Your own rule", "Cover"]


def test_cover_helps_the_save_in_tenth_which_has_no_rule_numbers(odds):
    said, _ = why(odds, situation=["cover"], edition=10)
    assert (said["hit"], said["save"]) == ("BS 3+", "Save 3+; AP -1: 4+; Cover 3+")


def test_cover_that_is_ignored_is_not_applied(odds):
    said, answer = why(odds, gun={"abilities": ["Ignores Cover"]}, situation=["cover"])
    assert said["hit"] == "BS 3+; Ignores Cover 3+ (24.18)"
    assert [note.partition(":")[0] for note in answer["applied"]] == ["Ignores Cover"]


def test_a_limit_is_a_step(odds):
    said, _ = why(odds, ["+1 to hit"], gun={"abilities": ["Heavy"], "skill": 4}, situation=["stationary"])
    assert said["hit"] == "BS 4+; Heavy 3+ (24.16); Your own rule 2+; A hit roll changes by 1 at most: 3+ (02.02.01)"


@pytest.mark.parametrize(
    ("edition", "steps"),
    [(11, "Damage 4; Melta 6 (24.25); Your own rule 3"), (10, "Damage 4; Your own rule 2; Melta 4")],
)
def test_modifiers_come_in_the_editions_order(odds, edition, steps):
    gun = {"abilities": ["Melta 2"], "damage": 4}
    said, _ = why(odds, (), ["allocated: halve damage"], gun, situation=["half-range"], edition=edition)
    assert said["damage"] == steps


def test_solving_records_nothing(catalogue, monkeypatch):
    monkeypatch.setattr(Derivation, "__init__", lambda *_: pytest.fail("It was recorded."))
    report = real_report(catalogue, 11, "fight", random.Random(1))
    assert report.working


def test_a_number_opens_without_javascript(client):
    page = Visit(client, "/?a=tyranids/exocrine&d=adeptus-astartes/intercessor-squad&situation=cover&tab=details&v=1")
    assert page.text("details#why-1-hits .why") == "BS 3+ Cover 13.08 4+"
    assert page.soup.select_one("#why-1-hits a")["href"].endswith("glossary#cover")


@pytest.mark.parametrize("edition", [11, 10])
@pytest.mark.parametrize("name", ["Cover", "Stealth", "Snap shooting"])
def test_search_finds_the_core_rule_first(catalogue, edition, name):
    category, results = next(iter(search(catalogue, name.lower(), edition).items()))
    assert (category, results[0].name) == ("Glossary", name)
