"""What is reported beside the odds, and the best choices against trying them all."""

from itertools import permutations, product

import pytest

from tests.engine.profiles import SURE, WALL, firing, gun, lost, means, models, unit

approx = pytest.approx
EDITIONS = pytest.mark.parametrize("edition", [11, 10])


@EDITIONS
def test_damage_past_a_model_or_past_the_unit_is_wasted(odds, edition):
    answer = odds(firing(gun(attacks=3, damage=3), own_rule=SURE), unit(models(2, wounds=2)), edition=edition)
    assert (lost(answer), answer["wasted_damage"]) == approx((4, 5))


@EDITIONS
def test_damage_that_feel_no_pain_stops_is_not_wasted(odds, edition):
    answer = odds(firing(gun(damage=2), own_rule=SURE), unit(models(feel_no_pain=4)), edition=edition)
    assert (lost(answer), answer["wasted_damage"]) == approx((3 / 4, 1 / 4))


@EDITIONS
def test_the_mean_at_each_stage(odds, edition):
    weapon = gun("Sustained Hits 1", "Lethal Hits", "Devastating Wounds", attacks=36, damage=2)
    answer = odds(firing(weapon), unit(models(100, save=4)), edition=edition, choices={"lethal_hits": "always"})
    stages = {"attacks": 36, "hits": 30, "wounds": 18, "devastating": 4, "mortals": 0, "through": 11}
    assert answer["weapons"][0]["means"] == approx({**stages, "wounds_lost": 11, "slain": 11, "wasted": 11})


@EDITIONS
def test_the_weapons_shares_add_up_to_the_result(odds, edition):
    attacker = firing(gun("Devastating Wounds", attacks=6, damage=3), gun("Devastating Wounds", attacks=9), gun(ap=-2))
    answer = odds(attacker, unit(models(3, save=3, wounds=2)), edition=edition)
    totals = [sum(means(answer, stage)) for stage in ("wounds_lost", "slain", "wasted")]
    assert totals == approx([lost(answer), answer["models_slain"]["mean"], answer["wasted_damage"]])


@EDITIONS
def test_the_bodyguard_and_each_character_fall_apart(odds, edition):
    defender = unit(models(character=True), models(2), models(character=True))
    answer = odds(firing(gun("Torrent", attacks=4)), defender, edition=edition)
    assert [part["role"] for part in answer["parts"]] == ["bodyguard", "character", "character"]
    assert [part["destroyed"] for part in answer["parts"]] == approx([11 / 16, 5 / 16, 1 / 16])


@EDITIONS
def test_a_rule_for_the_leader_helps_only_his_weapons(odds, edition):
    squad = {"unit": "Intercessor Squad", "leader": {"unit": "Captain"}}
    before, after = (
        {
            weapon["name"]: weapon["means"]["attacks"]
            for weapon in odds({**squad, "own_rule": lines}, WALL, edition=edition, phase="fight")["weapons"]
        }
        for lines in ([], ["models Character: +1 attacks"])
    )
    assert sum(after.values()) - sum(before.values()) == approx(1)


@EDITIONS
def test_a_leader_s_own_feel_no_pain_does_not_spread(odds, edition):
    squad = {"unit": "Intercessor Squad", "leader": {"unit": "Captain"}}
    tough = {**squad, "own_rule": ["models Character: feel no pain 4+"]}
    for abilities, share in (([], 1), (["Precision"], 1 / 2)):
        attacker = firing(gun(*abilities))
        assert lost(odds(attacker, tough, edition=edition)) == approx(
            share * lost(odds(attacker, squad, edition=edition))
        )


@EDITIONS
def test_a_rule_that_says_the_same_twice_gives_two_re_rolls(odds, edition):
    answer = odds(firing(gun(attacks=2, skill=4), own_rule=["re-roll one hit"] * 2), WALL, edition=edition)
    assert means(answer, "hits") == approx([1.5])


@EDITIONS
@pytest.mark.parametrize("ability", ["Hazardous", "Devastating Wounds"])
def test_the_best_order_is_the_best_of_all_orders(odds, edition, ability):
    weapons = [gun(attacks=5), gun(ability, attacks=3, damage=2, ap=-1), gun(attacks=2, damage=3, strength=8, ap=-3)]
    defender = unit(models(2, save=4, wounds=3), models(toughness=6, save=2, wounds=4, character=True))
    listed = {"weapon_order": "listed"}
    every = [lost(odds(firing(*order), defender, edition=edition, choices=listed)) for order in permutations(weapons)]
    best = odds(firing(*weapons), defender, edition=edition)
    assert (lost(best), best["exhaustive"]) == (approx(max(every), abs=1e-9), True)
    assert max(every) > every[0] + 0.01


@EDITIONS
def test_the_best_profile_is_the_best_of_all_profiles(odds, edition):
    winners = set()
    for defender in (unit(models(20, 3, 6)), unit(models(1, 10, 3, 14))):
        attacker = {"faction": "Adeptus Astartes", "unit": "Devastator Squad", "wargear": {"Missile launcher": 1}}
        every = {
            name: lost(odds({**attacker, "profiles": {"Missile launcher": name}}, defender, edition=edition))
            for name in ("frag", "krak")
        }
        assert lost(odds(attacker, defender, edition=edition)) == approx(max(every.values()), abs=1e-9)
        winners.add(max(every, key=every.get))
    assert winners == {"frag", "krak"}


@pytest.mark.parametrize(("save", "winner"), [(2, "never"), (6, "always")])
def test_lethal_hits_are_declined_only_when_that_is_better(odds, save, winner):
    attacker = firing(gun("Lethal Hits", "Devastating Wounds", "Anti-Infantry 4+", attacks=6))
    defender = unit(models(10, save=save), keywords=["Infantry"])
    found = {way: lost(odds(attacker, defender, choices={"lethal_hits": way})) for way in ("always", "never", "best")}
    assert found["best"] == approx(found[winner], abs=1e-9)
    assert found[winner] > min(found.values()) + 0.01


@EDITIONS
@pytest.mark.parametrize(("sustained", "save"), [(1, 6), (3, 6), (1, 2), (3, 2)])
def test_the_best_re_rolls_are_the_best_of_all_ways(odds, edition, sustained, save):
    weapon = gun(f"Sustained Hits {sustained}", "Devastating Wounds", attacks=4)
    defender = unit(models(20, save=save))
    every = [
        lost(odds(firing(weapon, modifiers={"reroll_hit": hit, "reroll_wound": wound}), defender, edition=edition))
        for hit, wound in product(("failures", "non-critical"), repeat=2)
    ]
    attacker = firing(weapon, own_rule=["re-roll hits, re-roll wounds"])
    assert lost(odds(attacker, defender, edition=edition, choices={"rerolls": "best"})) == approx(max(every), abs=1e-9)
    assert lost(odds(attacker, defender, edition=edition)) == approx(every[0], abs=1e-9)


@EDITIONS
def test_the_order_is_searched_against_one_model_when_damage_is_rerolled(odds, edition):
    def wounds(*order):
        attacker = {"unit": "Crisis Sunforge Battlesuits", "leader": {"unit": "Commander Farsight"}, "order": order}
        return lost(odds(attacker, {"unit": "world-eaters/maulerfiend"}, distance=6, edition=edition))

    fixed = wounds("Fusion blaster"), wounds("High-intensity plasma rifle")
    assert fixed[0] != approx(fixed[1], abs=1e-6)
    assert wounds() == approx(max(fixed), abs=1e-9)


def test_two_models_with_one_after_hitting_rule_each_deal_their_mortal_wounds(odds):
    lord = {"unit": "emperors-children/lord-kakophonist"}
    target = {"models": [{"toughness": 4, "save": 3, "wounds": 90}], "keywords": ["Infantry"]}
    pair = ({**lord, "leader": lord, "rules_off": off} for off in ([], ["Doom Siren"]))
    sirens, silent = (odds(attacker, target)["wounds_lost"]["mean"] for attacker in pair)
    assert sirens - silent == pytest.approx(2 * 1.5 * (1 - 6**-6))  # Unless all six shots miss.
