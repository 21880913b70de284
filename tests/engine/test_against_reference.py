"""The product against the dice-rolling reference. REFERENCE_EXAMPLES=50 makes for a longer hunt."""

import ast
import os
from math import sqrt
from pathlib import Path

import pytest
from hypothesis import Phase, assume, example, given, settings
from hypothesis import strategies as st

from tests import reference
from tests.engine.effects import EFFECTS
from tests.engine.games import game, with_needs
from tests.reference import Matchup, Model, Weapon, activate, every_outcome, many_games

EXAMPLES = int(os.environ.get("REFERENCE_EXAMPLES", "1"))
EDITIONS = pytest.mark.parametrize("edition", [11, 10])

GUN = {"attacks": 2, "skill": 4, "strength": 4, "ap": -1, "damage": "D3"}
PISTOL = {"attacks": 1, "skill": 3, "strength": 5, "ap": 0, "damage": 1}
SQUAD = [{"count": 2, "toughness": 4, "save": 5, "wounds": 2}, {"toughness": 4, "save": 3, "wounds": 2}]
MORE_DICE = ("attacks", "blast", "cleave", "rapid fire", "sustained", "given ability", "mortal")


def profile(**choices):
    return st.fixed_dictionaries({name: st.sampled_from(values) for name, values in choices.items()})


def weapons(attacks):
    abilities = [[], ["Devastating Wounds"], ["Precision"], ["Lethal Hits"]]
    return profile(
        attacks=attacks, skill=[3, 4, 5], strength=[3, 4, 8], ap=[0, -1, -3], damage=[1, 2, "D3"], abilities=abilities
    )


def units(count):
    either = {"toughness": [3, 4, 6], "save": [2, 3, 5, 7], "wounds": [1, 2, 3], "wounds_lost": [0, 0, 1]}
    models = profile(count=count, invuln=[None, 4], feel_no_pain=[None, 5], **either)
    characters = profile(character=[True], **either)
    return st.builds(list.__add__, st.lists(models, min_size=1, max_size=3), st.lists(characters, max_size=2))


def some_effects(fewest, most):
    return st.lists(st.sampled_from(list(EFFECTS)), min_size=fewest, max_size=most, unique=True)


@EDITIONS
@pytest.mark.parametrize("name", EFFECTS)
def test_each_effect_changes_the_odds_as_the_dice_say(odds, name, edition):
    effects = with_needs([name])
    chances = game(edition, [GUN, PISTOL], SQUAD, effects).check(odds)
    without, _ = game(edition, [GUN, PISTOL], SQUAD, effects[:-1]).exactly()
    reached = any(abs(chances[left] - without[left]) > 1e-6 for left in chances | without)
    assert reached == (edition in EFFECTS[name].editions)


@EDITIONS
@pytest.mark.parametrize("first", range(0, len(EFFECTS), 20))
def test_effects_together_agree_with_every_sequence_of_dice(odds, first, edition):
    """Each run leans on twenty of the effects, so that the runs between them spread over all."""

    @settings(max_examples=10 * EXAMPLES, phases=[Phase.generate, Phase.shrink])
    @given(
        st.lists(weapons([1]), min_size=1, max_size=2),
        units([1, 2]),
        st.lists(st.sampled_from(list(EFFECTS)[first : first + 20]), min_size=2, max_size=2),
        some_effects(0, 2),
    )
    def compare(guns, models, these, others):
        # Enumeration grows steeply with the number of dice.
        assume(sum(any(word in name for word in MORE_DICE) for name in these + others) <= 2)
        game(edition, guns, models, with_needs(these + others)).check(odds)

    compare()


@EDITIONS
@settings(max_examples=3 * EXAMPLES, phases=[Phase.explicit, Phase.generate])
@given(st.lists(weapons([6, "2D6"]), min_size=2, max_size=3), units([3, 6]), some_effects(2, 5))
@example([{**GUN, "attacks": 12}], [{**each, "count": 3} for each in SQUAD], ["precision", "random strength", "anti"])
def test_full_sized_matchups_agree_with_rolled_games(odds, edition, guns, models, names):
    played, games = game(edition, guns, models, with_needs(names)), 300
    answer = odds(**played.request)
    shares, _ = many_games(activate, played.matchup, played.start, games=games)
    for name, rolled in zip(("wounds_lost", "models_slain"), played.pmfs(shares), strict=True):
        mean, pmf = answer[name]["mean"], answer[name]["pmf"]
        variance = sum(chance * (value - mean) ** 2 for value, chance in enumerate(pmf))
        seen = sum(value * share for value, share in enumerate(rolled))
        assert seen == pytest.approx(mean, abs=4.5 * sqrt(variance / games) + 3 / games)
        gaps = [abs(sum(pmf[:end]) - sum(rolled[:end])) for end in range(len(pmf))]
        assert max(gaps) < 2.3 / sqrt(games)  # Kolmogorov-Smirnov, at 1 in 20,000


@EDITIONS
@pytest.mark.parametrize(
    "names",
    [
        ["lethal hits", "damage on critical wound"],
        ["ap on critical hit", "damage on critical wound", "re-roll one save"],
        ["ap on critical wound", "sustained hits", "devastating wounds", "mortal on critical hit"],
        ["torrent", "precision"],
        ["mortals instead", "re-roll damage"],
        ["re-roll one damage", "re-roll one damage die"],
        ["re-roll one attacks", "halve attacks"],
        ["blast", "-1 attacks"],
        ["blast", "mortals first"],
        ["melta", "halve damage", "-1 damage"],
        ["+2 to hit", "-1 to hit", "cover", "stealth"],
        ["+1 to save", "+2 to armour save", "cover", "invulnerable save"],
        ["overwatch", "critical hits", "re-roll hit failures"],
        ["spotted indirect fire", "critical hits", "re-roll hit failures", "plunging fire"],
        ["first failed save", "one attack does nothing", "devastating wounds"],
        ["on a roll", "mortals on a roll", "on the defender's roll", "on a failed test"],
    ],
    ids=" + ".join,
)
def test_effects_that_meet(odds, edition, names):
    game(edition, [GUN], SQUAD, with_needs(names)).check(odds)


def test_a_hopeless_save_of_1_is_still_re_rolled_for_the_next_group(odds):
    models = [{"toughness": 4, "save": 7, "wounds": 1}, {"toughness": 4, "save": 2, "wounds": 1}]
    game(11, [GUN], models, with_needs(["re-roll save ones"])).check(odds)


def test_pools_of_different_ap_stay_apart_though_the_same_dice_save_them(odds):
    models = [{"toughness": 4, "save": 7, "wounds": 1, "invuln": save} for save in (5, 3)]
    game(11, [{**GUN, "attacks": 3}], models, with_needs(["ap on critical wound"])).check(odds)


@EDITIONS
def test_an_activation_of_the_reference_carries_on_from_any_state(edition):
    models = (Model(4, 4, 2),) * 3
    once, twice = (Matchup(edition, (Weapon(attacks, 3, 4, 0, "D3"),), models) for attacks in (1, 2))
    chained, _ = every_outcome(lambda dice: activate(dice, once, activate(dice, once, (2, 1, 0))))
    assert chained == pytest.approx(every_outcome(activate, twice, (2, 1, 0))[0])
    assert set(chained) == {(2, 1, 0), (2, 0, 0), (1, 0, 0), (0, 0, 0)}


def test_the_reference_imports_nothing_of_the_product():
    files = list(Path(reference.__file__).parent.glob("*.py"))
    imports = [
        ast.unparse(node)
        for path in files
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    assert imports
    assert [line for line in imports if "webapp" in line] == []
