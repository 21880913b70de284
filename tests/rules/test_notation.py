"""The notation: its manual, its messages, and the exact odds of its rarer forms."""

import re
from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webapp.matchup.calculator import Calculator
from webapp.matchup.model import read_matchup
from webapp.paths import PACKAGE
from webapp.rules.notation import changes, conditions
from webapp.rules.notation.description import describe
from webapp.rules.notation.parser import MAX_LINE, NotationError, parse_effect
from webapp.rules.notation.states import STATES

MANUAL = (PACKAGE.parent / "docs" / "notation.md").read_text("utf-8")
SPANS = re.findall(r"`([^`\n]+)`", MANUAL)


def first_form(forms, text):
    return next((form for form in forms if re.fullmatch(form.pattern, text)), None)


@pytest.mark.parametrize("forms", [changes.FORMS, conditions.FORMS, conditions.UNIT_FORMS])
def test_every_form_is_in_the_manual(forms):
    shown = {first_form(forms, part) for span in SPANS for part in re.split(r"[:,] ", span)}
    assert [form.example for form in forms if form not in shown] == []
    assert [form.example for form in forms if first_form(forms, form.example) is not form] == []


def test_every_state_is_in_the_manual():
    assert set(STATES) <= set(SPANS)


def test_the_manuals_whole_lines_parse():
    lines = [span for span in SPANS if ": " in span and span != "conditions: changes"]
    assert len(lines) > 10
    assert all(describe(parse_effect(line)).endswith(".") for line in lines)


@pytest.mark.parametrize(
    ("line", "place", "advice"),
    [
        ("melee: lethal hit", 8, "Did you mean “lethal hits”?"),
        ("mele: +1 to hit", 1, "Did you mean “melee”?"),
        ("ranged, if stationery: +1 to hit", 9, "Did you mean “if stationary”?"),
        ("ranged: +1 ap, reroll wounds", 16, "Did you mean “re-roll wounds”?"),
        ("lose hevy", 1, "Did you mean “Heavy”?"),
        ("melee:", 7, "an effect is missing"),
        ("sustained hits", 1, "needs a value"),
        ("+99 attacks", 1, "past the limit of 40"),
        ("-1 enemy damage", 1, "write “incoming”"),
        ("on critical wound: +1 to hit", 20, "cannot apply"),
        ("one model: invuln 4+", 12, "only for the unit’s own attacks"),
        ("one copy: +1 attacks", 11, "needs a weapon"),
        ("not one model: +1 to hit", 1, "neither “not” nor “or”"),
        ("melee: activates Assault Doctrine", 8, "takes no conditions"),
        ("+1 ap with precision", 1, "only mortal wounds"),
        ("x" * (MAX_LINE + 1), MAX_LINE + 1, "limited to"),
    ],
)
def test_a_mistake_gets_its_place_and_advice(line, place, advice):
    with pytest.raises(NotationError, match=f"at character {place}: .*{re.escape(advice)}"):
        parse_effect(line)


WORDS = sorted({word for example in (*changes.EXAMPLES, *conditions.EXAMPLES) for word in example.split()})


@given(st.lists(st.sampled_from([*WORDS, ":", ",", "or", "not", "0", "é"]), max_size=8).map(" ".join) | st.text())
def test_any_line_is_read_or_refused_with_its_place(line):
    try:
        said = describe(parse_effect(line))
    except NotationError as error:
        said = str(error)
    assert said.endswith((".", "?"))


GUN = {"attacks": 1, "skill": 4, "strength": 4, "damage": 1}
WALL = {"toughness": 4, "save": 7, "wounds": 40}


@pytest.fixture
def solve(catalogue):
    def outcome(attacker, defender=None, **rest):
        attacker = attacker if "unit" in attacker else {"weapons": [GUN], **attacker}
        defender = defender if "unit" in (defender or {}) else {"models": [WALL], **(defender or {})}
        calculator = Calculator(catalogue)
        matchup = read_matchup({"attacker": attacker, "defender": defender, **rest})
        return calculator.solve(calculator.prepare(matchup)).outcome

    return outcome


@pytest.fixture
def mean(solve):
    return lambda *sides, **rest: pytest.approx(sum(n * p for n, p in enumerate(solve(*sides, **rest).wounds_lost)))


def test_a_players_own_rule_is_applied_and_its_mistake_is_named(client, mean):
    assert mean({"own_rule": ["ranged: +1 to hit"]}, {"own_rule": ["feel no pain 4+"]}) == 4 / 6 / 2 / 2
    sides = {"attacker": {"weapons": [GUN], "own_rule": ["ranged: +1 to hti"]}, "defender": {"models": [WALL]}}
    response = client.post("/api/v1/odds", json=sides)
    assert 400 <= response.status_code < 500
    assert all(part in str(response.json) for part in ("own_rule", "at character 9", "Did you mean “+1 to hit”?"))


def test_several_single_rerolls(mean):
    hits = sum(comb(5, missed) / 32 * (5 - missed + min(3, missed) / 2) for missed in range(6))
    assert mean({"weapons": [{**GUN, "attacks": 5}], "own_rule": ["re-roll 3 hits"]}) == hits / 2


@pytest.mark.parametrize("edition", [11, 10])
@pytest.mark.parametrize(("ap", "saved"), [(0, 4 / 6), (-1, 3 / 6 * 7 / 6), (-4, 3 / 6 * 7 / 6)])
def test_only_the_invulnerable_save_is_rerolled(mean, edition, ap, saved):
    defender = {"models": [{**WALL, "save": 3, "invuln": 4}], "own_rule": ["re-roll invuln 1s"]}
    assert mean({"weapons": [{**GUN, "ap": ap}]}, defender, edition=edition) == (1 - saved) / 4


def test_an_invulnerable_save_given_to_the_enemy(mean):
    assert mean({"own_rule": ["enemy invuln 4+"]}) == 1 / 8
    assert mean({}, {"own_rule": ["enemy invuln 4+"]}) == 1 / 4


def test_one_model_of_several(mean):
    weapons = [{**GUN, "count": 3}, {**GUN, "count": 2}]
    assert mean({"weapons": weapons, "own_rule": ["one model: +1 attacks"]}) == 6 / 4


def test_one_copy_of_a_weapon(mean):
    def commander(copies, *lines):
        unit = "tau-empire/commander-in-enforcer-battlesuit"
        return mean({"unit": unit, "wargear": {"Plasma rifle": copies}, "own_rule": lines}).expected

    assert commander(3, "weapon Plasma rifle, one copy: +1 attacks") == pytest.approx(commander(4))


def test_a_lost_keyword(mean):
    attacker = {"weapons": [{**GUN, "abilities": ["Anti-Infantry 2+"]}]}
    assert mean(attacker, {"keywords": ["Infantry"]}) == 5 / 12
    assert mean(attacker, {"keywords": ["Infantry"], "own_rule": ["lose Infantry"]}) == 1 / 4


@pytest.mark.parametrize(("tough", "wounds"), [(1, 3 / 6), (2, 1 / 6), (3, 1 / 6)])
def test_the_majority_sets_toughness_and_the_highest_breaks_a_tie(mean, tough, wounds):
    models = [{**WALL, "count": 2}, {**WALL, "toughness": 8, "count": tough}]
    assert mean({}, {"models": models, "own_rule": ["majority toughness"]}) == wounds / 2


def test_unmodified_damage_looks_past_the_attackers_bonus(mean):
    attacker = {"own_rule": ["+1 damage"]}
    assert mean(attacker, {"own_rule": ["incoming, damage 1: feel no pain 4+"]}) == 2 / 4
    assert mean(attacker, {"own_rule": ["incoming, unmodified damage 1: feel no pain 4+"]}) == 1 / 4


@pytest.mark.parametrize(
    ("edition", "source", "seen"), [(11, "cover", 1), (11, "stealth", 1), (10, "cover", 1), (10, "stealth", 0)]
)
def test_cover_from_a_rule_is_seen(mean, edition, source, seen):
    plain = mean({}, {"own_rule": [source]}, edition=edition).expected
    assert mean({"own_rule": ["against cover: +1 attacks"]}, {"own_rule": [source]}, edition=edition) == plain * (
        1 + seen
    )


def test_a_rules_own_cover_is_not_cover_from_elsewhere(mean):
    lines = ["cover", "if cover: feel no pain 4+"]
    assert mean({}, {"own_rule": lines}) == 1 / 6
    assert mean({}, {"own_rule": lines, "modifiers": {"stealth": True}}) == 1 / 12


def test_blast_while_engaged(mean):
    tank = {"weapons": [{**GUN, "abilities": ["Blast"]}], "keywords": ["Vehicle"]}
    allowed = {**tank, "own_rule": ["blast while engaged"]}
    assert mean(tank, situation=["engaged"]) == 0
    assert mean(allowed, situation=["engaged"]) == 1 / 6
    assert mean(allowed, situation=["target-engaged"]) == 0


def test_a_leadership_reroll_is_only_for_its_test(mean):
    passes, asks = 21 / 36, "if leadership for Dark Pacts passed: +1 attacks"
    assert mean({"own_rule": [asks, "re-roll leadership"]}) == (2 - (1 - passes) ** 2) / 4
    assert mean({"own_rule": [asks, "re-roll leadership for Dark Pacts"]}) == (2 - (1 - passes) ** 2) / 4
    assert mean({"own_rule": [asks, "re-roll leadership for Desperate Pacts"]}) == (1 + passes) / 4


def test_rules_that_name_a_test_share_it(mean):
    """Whichever way the one test falls, exactly one of the two lines holds."""
    attacker = {"own_rule": ["if leadership for Dark Pacts passed: cannot attack"]}
    defender = {"own_rule": ["incoming, against leadership for Dark Pacts failed: cannot attack"]}
    assert mean(attacker, defender) == 0


@pytest.mark.parametrize(
    ("line", "more"), [("re-roll Explosives dice", 6 / 4), ("re-roll 1 Explosives die", (1 - 1 / 64) / 2)]
)
def test_rerolls_of_a_pool(mean, line, more):
    assert mean({"keywords": ["Explosives"], "rules": ["Explosives"], "own_rule": [line]}) == 1 / 4 + 3 + more


@pytest.mark.parametrize("edition", [11, 10])
@pytest.mark.parametrize(("line", "slain"), [("2 mortal wounds", 0), ("2 mortal wounds with precision", 1)])
def test_mortal_wounds_with_precision_reach_the_character(solve, edition, line, slain):
    models = [WALL, {**WALL, "wounds": 2, "character": True}]
    assert solve({"own_rule": [line]}, {"models": models}, edition=edition).models_slain[1] == pytest.approx(slain)


def test_a_rule_switches_on_another(mean):
    asks = {"own_rule": ["with Assault Doctrine: +1 attacks"]}
    dante = {"unit": "Commander Dante", "faction": "Blood Angels"}
    assert mean({**dante, **asks}).expected > mean(dante).expected
    assert mean({**dante, **asks, "rules_off": ["Warden of the Imperium Nihilus"]}) == mean(dante).expected


def test_only_a_rule_about_overwatch_lowers_its_critical_hits(mean):
    def overwatch(line):
        return mean({"own_rule": ["overwatch hits on 5+, sustained hits 1", line]}, situation=["overwatch"], edition=10)

    assert overwatch("successful hits are critical on 5+") == 3 / 12
    assert overwatch("overwatch: successful hits are critical on 5+") == 4 / 12
