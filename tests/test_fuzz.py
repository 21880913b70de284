"""A short seeded run of the fuzzer, and proof that it notices what it is there to find."""

import pytest
from flask import request

from tests.commands import copy_of
from tests.fuzz import mutating
from tests.fuzz.running import fuzz, targets
from webapp import create_app
from webapp.engine.dice import Dice
from webapp.settings import Settings

SEED = 1
PARSER_INPUTS = 40


@pytest.fixture(scope="module")
def fuzzed(filled_database, tmp_path_factory):
    """An app of its own, since the fuzzer saves things."""
    url = copy_of(filled_database, tmp_path_factory.mktemp("fuzz"))
    app = create_app(Settings(database_url=url, rules_folder=None, saves_per_minute=0))
    return app, targets(app)


def test_no_parser_and_no_route_fails(fuzzed):
    _, every = fuzzed
    assert {"dice", "links", "notation", "lists", "pastes", "tables", "GET /", "POST /api/v1/odds"} <= set(every)
    for name, (target, share) in every.items():
        count = PARSER_INPUTS if share > 1 else 2
        tried, failures = fuzz(name, target, SEED, count)
        assert not failures, "\n".join(map(str, failures))
        assert tried >= count


def test_any_edit_gives_a_page(fuzzed):
    tried, failures = fuzz("taps", fuzzed[1]["taps"][0], SEED + 1, 15)
    assert not failures, "\n".join(map(str, failures))
    assert tried == 60


def test_a_planted_crash_in_a_parser_is_found_again_from_its_seed(fuzzed, monkeypatch):
    sound = Dice.parse

    def planted(text):
        if not text.isascii():
            raise KeyError(text)
        return sound(text)

    monkeypatch.setattr(Dice, "parse", planted)
    first, again = (fuzz("dice", fuzzed[1]["dice"][0], SEED, PARSER_INPUTS)[1] for _ in range(2))
    assert {type(failure.error) for failure in first} == {KeyError}
    assert [failure.sent for failure in first] == [failure.sent for failure in again]


def _spin():
    while request:
        pass


@pytest.mark.parametrize(
    ("view", "said"),
    [
        (lambda: {}["planted"], "KeyError"),
        (lambda: ("", 500), "500"),
        (_spin, "Hang"),
        (lambda: f"<p>{mutating.MARKUP}</p>", "came back as markup"),
        (lambda: {"destroyed": float("nan")}, "NaN"),
    ],
    ids=["crash", "500", "hang", "markup", "not a number"],
)
def test_a_planted_fault_in_a_route_is_found(fuzzed, monkeypatch, view, said):
    app, every = fuzzed
    monkeypatch.setitem(app.view_functions, "api.health", view)
    [failure] = fuzz("GET /healthz", every["GET /healthz"][0], SEED, 1, hang_seconds=0.5)[1]
    assert said in str(failure)
