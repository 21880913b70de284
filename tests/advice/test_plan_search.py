"""The planner and the cheapest sets against brute force, which shares only the calculator with them."""

import random
from functools import cache
from itertools import combinations, permutations, product
from statistics import mean

import pytest

from webapp.advice.plan import search
from webapp.advice.plan.cheapest import cheapest_sets
from webapp.advice.plan.options import Option, options_of
from webapp.advice.sequences import Sequences
from webapp.engine.outcome import mean_of
from webapp.matchup.calculator import Calculator
from webapp.matchup.model import read_matchup


def gun(rng):
    anti_tank = rng.random() < 0.5
    return {
        "count": rng.randint(1, 4) if anti_tank else rng.randint(4, 12),
        "attacks": rng.choice(["1", "2", "D3"]),
        "skill": rng.randint(2, 4),
        "strength": rng.randint(8, 14) if anti_tank else rng.randint(3, 7),
        "ap": -rng.randint(2, 4) if anti_tank else -rng.randint(0, 2),
        "damage": rng.choice(["3", "D6", "D6+1"] if anti_tank else ["1", "2"]),
        "abilities": rng.choice([[], [], ["Blast"], ["Lethal Hits"]]),
    }


def enemy(rng):
    count, toughness, wounds = rng.choice([(1, 9, 10), (1, 11, 14), (3, 6, 3), (5, 4, 2), (5, 5, 3), (10, 3, 1)])
    models = [{"count": count, "toughness": toughness, "save": rng.randint(2, 5), "wounds": wounds}]
    return {"defender": {"models": models}, "worth": rng.randint(60, 250)}


def optimum(catalogue, request):
    """Every target for every weapon or unit, every unit for the Command Re-roll, and every order at each defender."""
    calculator, defenders = Calculator(catalogue), request["defenders"]
    guns = [each["attacker"]["weapons"] for each in request["attackers"]]

    @cache
    def after(defender, attacks):
        attacker, weapons, rules = attacks[-1]
        side = {"weapons": [guns[attacker][at] for at in weapons], "rules": list(rules)}
        setup = calculator.prepare(read_matchup({"attacker": side, "defender": defenders[defender]["defender"]}))
        return calculator.solve(setup, False, after(defender, attacks[:-1]).distribution if attacks[1:] else None)

    @cache
    def best(defender, attacks):
        outcomes = (after(defender, order).outcome for order in permutations(attacks) if attacks)
        slain = (
            o.destroyed if request["goal"] == "destroy" else mean_of(o.models_slain) / o.target.models for o in outcomes
        )
        return defenders[defender]["worth"] * max(slain, default=0)

    def ways(attacker):
        count, places = len(guns[attacker]), range(len(defenders))
        for targets in product(places, repeat=count) if request["split_fire"] else ((at,) * count for at in places):
            yield [(d, attacker, tuple(at for at in range(count) if targets[at] == d)) for d in set(targets)]

    rerolls = [
        (f"Command Re-roll/{roll}",) for roll in ("A hit roll", "A wound roll", "A Damage roll", "An Attacks roll")
    ]
    values = []
    for chosen in product(*map(ways, range(len(guns)))):
        steps = [step for each in chosen for step in each]
        for lucky, rules in product(steps, rerolls) if request["command_points"] else [(None, ())]:
            attacks = [(step[0], (*step[1:], rules if step is lucky else ())) for step in steps]
            values.append(sum(best(at, tuple(a for d, a in attacks if d == at)) for at in range(len(defenders))))
    return max(values)


@pytest.mark.parametrize(
    ("attackers", "defenders", "split_fire", "command_points", "problems"),
    [(4, 3, False, 0, 16), (5, 3, False, 0, 4), (3, 2, True, 0, 10), (3, 2, False, 1, 6)],
)
def test_the_search_reaches_99_percent_of_the_optimum(
    catalogue, client, monkeypatch, attackers, defenders, split_fire, command_points, problems
):
    monkeypatch.setattr(search, "MAX_ENUMERATED", 0)
    rng, shares = random.Random(attackers + defenders + command_points), []
    for number in range(problems):
        request = {
            "goal": ("points", "destroy")[number % 2],
            "split_fire": split_fire,
            "command_points": command_points,
            "defender_command_points": 0,
            "attackers": [
                {"attacker": {"weapons": [gun(rng) for _ in range(1 + split_fire)]}} for _ in range(attackers)
            ],
            "defenders": [enemy(rng) for _ in range(defenders)],
        }
        plan, best = client.post("/api/v1/plan", json=request).json, optimum(catalogue, request)
        assert not plan["exhaustive"]
        assert plan["baseline"] - 1e-9 <= plan["value"] <= best + 1e-6
        shares.append(plan["value"] / best if best > 1e-6 else 1)
    assert mean(shares) >= 0.99


@pytest.mark.parametrize("split_fire", [False, True])
def test_an_exhaustive_plan_is_the_optimum(catalogue, client, split_fire):
    rng = random.Random(7)
    request = {
        "goal": "points",
        "split_fire": split_fire,
        "command_points": 0,
        "attackers": [{"attacker": {"weapons": [gun(rng) for _ in range(1 + split_fire)]}} for _ in range(3)],
        "defenders": [enemy(rng) for _ in range(2)],
    }
    plan = client.post("/api/v1/plan", json=request).json
    assert plan["exhaustive"]
    assert plan["value"] == pytest.approx(optimum(catalogue, request), abs=1e-7)


def test_the_cheapest_sets_cost_what_brute_force_finds(catalogue):
    rng, costs = random.Random(3), []
    for _ in range(6):
        sequences, defender = Sequences(Calculator(catalogue)), enemy(rng)["defender"]
        matchups = (read_matchup({"attacker": {"weapons": [gun(rng)]}, "defender": defender}) for _ in range(7))
        options = [Option(at, rng.randint(60, 220), (sequences.prepare(each),)) for at, each in enumerate(matchups)]
        sets = [each for count in range(1, 8) for each in combinations(options, count)]
        destroyed = {each: sequences.after(tuple(o.setups[0] for o in each)).outcome.destroyed for each in sets}
        for chance, found in cheapest_sets(sequences, options).sets.items():
            assert found.destroyed >= chance
            assert found.result is sequences.after(tuple(option.setups[0] for option in found.options))
            enough = [sum(option.points for option in each) for each in sets if destroyed[each] >= chance]
            costs.append(found.points / min(enough, default=found.points))
    assert len(costs) >= 12
    assert mean(costs) <= 1.01


def test_a_cheapest_set_asks_only_for_the_distance_and_the_cp_that_it_needs(catalogue):
    sequences = Sequences(Calculator(catalogue))
    matchup = {"attacker": {"unit": "Eradicator Squad"}, "defender": {"unit": "adeptus-astartes/rhino"}, "distance": 18}
    options = options_of(
        sequences, Option("Eradicators", 90, (sequences.prepare(read_matchup(matchup)),)), command_points=1
    )
    chances = [sequences.after(option.setups).outcome.destroyed for option in options]
    assert chances == sorted(set(chances))
    found = cheapest_sets(sequences, options, [*chances, 0.999], command_points=1)
    assert [found.sets[chance].options for chance in chances] == [(option,) for option in options]
    assert [(each.distance, each.command_points) for each in options[:2]] == [(18, 0), (9, 0)]
    assert options[-1].command_points == 1
    assert 0.999 not in found.sets
    assert found.strongest.destroyed == chances[-1]
    assert chances[-1] not in cheapest_sets(sequences, options, chances, command_points=0).sets
