"""A request's working is freed when it ends. Left to the collector, it would double a busy server's memory."""

import gc
import weakref

import pytest

from tests.game.samples import Played
from webapp.engine.solver import Solver

FIGHT = "/?a=tyranids/haruspex&a.detachments=assimilation-swarm&d=adeptus-astartes/terminator-squad&phase=fight&v=1"


@pytest.fixture
def left_by(client, monkeypatch):
    """How many of a request's solvers outlive it."""
    made, begin = [], Solver.__init__
    monkeypatch.setattr(Solver, "__init__", lambda self, *given: made.append(weakref.ref(self)) or begin(self, *given))

    def count(address):
        made.clear()
        assert client.get(address, headers={"HX-Request-Type": "partial"}, buffered=True).status_code == 200
        assert made
        return sum(each() is not None for each in made)

    gc.disable()
    yield count
    gc.enable()


@pytest.mark.parametrize("rest", ["columns=1", "columns=3", "tab=exchange&charge=7"])
def test_a_tap(left_by, rest):
    assert left_by(f"{FIGHT}&{rest}") == 0


@pytest.mark.parametrize(
    "page", ["?a=0.1&d=1.0", "?tab=plan", "?tab=charges", "?tab=fights", "/matrix", "/threats?u=1.2", "/briefing"]
)
def test_a_page_of_a_game(left_by, client, store, page):
    game = Played(client, store)
    game.play("next", "next", "cp.0=3", "fighting.0.0.1.0=yes")
    assert left_by(game.seats[0] + page) == 0


def test_a_briefing_with_attacks_that_are_too_large(left_by, client, store, monkeypatch):
    monkeypatch.setattr("webapp.engine.limits.MAX_PREPARING", 0)
    assert left_by(Played(client, store).seats[0] + "/briefing") == 0
