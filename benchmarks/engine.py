"""The `bench` cases beside the two baselines, and how the engine scales."""

import json
import tracemalloc
from copy import deepcopy
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np

from benchmarks import verdict
from benchmarks.baselines import Case, simulate, with_icepool
from benchmarks.common import catalogue, milliseconds
from webapp.engine.limits import Meter
from webapp.engine.outcome import mean_of
from webapp.engine.solver import Solver
from webapp.engine.target import Target
from webapp.matchup.calculator import Calculator
from webapp.matchup.model import read_matchup
from webapp.rules.resolve.defence import Defence
from webapp.rules.resolve.plan import Planner

TARGETS = {"small": 0.4, "medium": 0.6, "led": 1, "hard": 2, "hard, mixed saves": 3}


def cases():
    lines = (Path(__file__).parents[1] / "tests" / "cases" / "odds.jsonl").read_text().splitlines()
    return [case for case in map(json.loads, lines) if case["name"].startswith("bench")]


def engine_alone(request):
    """A function that solves the request's resolved attacks from nothing, working included."""
    setup = Calculator(catalogue()).prepare(read_matchup(request))
    defence = Defence(setup.context)
    activation = Planner(setup.context, defence).make().main
    return lambda: Solver(setup.setting.edition, Meter()).solve(Target(defence.target.groups), activation)


def with_rules(request):
    setup = Calculator(catalogue()).prepare(read_matchup(request))
    return lambda: Calculator(catalogue()).solve(setup)


def compare(case):
    request, expected = case["request"], case["expected"]["wounds_lost"]["mean"]
    solve, plain = engine_alone(request), Case.of(request)
    sampled = partial(simulate, plain, np.random.default_rng(0))
    began = perf_counter()
    exact = with_icepool(plain)
    icepool = "-" if exact is None else f"{(perf_counter() - began) * 1000:.0f}"
    assert abs(mean_of(solve().wounds_lost) - expected) < 1e-9
    assert abs(sampled() - expected) < 0.2
    assert exact is None or abs(exact - expected) < 1e-9
    ours, whole, simulation = milliseconds(solve), milliseconds(with_rules(request)), milliseconds(sampled, 9)
    name = case["name"].removeprefix("bench ")
    print(
        f"{name:26}{ours:7.2f}{whole:11.2f}{simulation:11.1f}{simulation / ours:6.0f}×{icepool:>9}"
        f"  {verdict(ours, TARGETS[name.partition(' (')[0]])}{'' if simulation >= 10 * ours else '  UNDER 10×'}"
    )


def scale(case):
    base = milliseconds(engine_alone(case["request"]))
    dice, wounds = deepcopy(case["request"]), deepcopy(case["request"])
    dice["attacker"]["weapons"][0]["count"] *= 10
    for model in wounds["defender"]["models"]:
        model["wounds" if model.get("character") else "count"] *= 10
    cells = []
    for request in (dice, wounds):
        solve = engine_alone(request)
        ratio = milliseconds(solve, 9) / base
        tracemalloc.start()
        solve()
        cells.append(f"{ratio:5.1f}× {tracemalloc.get_traced_memory()[1] / 1e6:5.1f} MB  {verdict(ratio, 30):18}")
        tracemalloc.stop()
    print(f"{case['name'].removeprefix('bench '):26}{''.join(cells)}")


def main():
    print(f"{'ms':26}{'engine':>7}{'and rules':>11}{'simulation':>11}{'':7}{'icepool':>9}")
    for case in cases():
        compare(case)
    print(f"\n{'':26}{'ten times the dice':35}ten times the wounds")
    for case in cases():
        scale(case)
