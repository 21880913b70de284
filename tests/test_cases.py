"""Requests with exact answers from an independent solver."""

import json
from pathlib import Path

import pytest

CASES = [
    json.loads(line)
    for name in ("odds", "named")
    for line in (Path(__file__).parent / "cases" / f"{name}.jsonl").read_text().splitlines()
]


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_the_answer_agrees_to_1e_9(odds, case):
    answer = odds(**case["request"])
    for key, expected in case["expected"].items():
        if isinstance(expected, dict):
            assert answer[key]["pmf"] == pytest.approx(expected["pmf"], abs=1e-9)
            expected = expected["mean"]
        assert answer[key]["mean"] == pytest.approx(expected, abs=1e-9)


PAIRS = [
    json.loads(line) for line in (Path(__file__).parent / "cases" / "current-rules.jsonl").read_text().splitlines()
]


@pytest.mark.parametrize("case", PAIRS, ids=[case["name"] for case in PAIRS])
def test_a_rule_gives_what_its_modifiers_give(odds, case):
    answer, same = odds(**case["request"]), odds(**case["same_as"])
    assert answer["wounds_lost"]["mean"] > 0
    assert answer["wounds_lost"]["pmf"] == pytest.approx(same["wounds_lost"]["pmf"], abs=1e-9)
