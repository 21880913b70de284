"""An exchange that shares matrices between its starts, against one that solves each start alone."""

import pytest

from webapp.engine import reruns

TERMAGANTS = {"unit": "tyranids/termagants", "size": 20}
HELLBLASTERS = {"unit": "adeptus-astartes/hellblaster-squad", "size": 10, "rules": ["Fire Overwatch"]}
WARRIORS = {"unit": "necrons/necron-warriors", "size": 20, "own_rule": ["fights on death on 4+"]}
INTERCESSORS = {"unit": "adeptus-astartes/intercessor-squad", "size": 10, "own_rule": ["re-roll one hit", "hazardous"]}


@pytest.fixture
def shelved(monkeypatch):
    """The numbers that were on the shelf after each use of it."""
    totals, matrix = [], reruns._Shelf.matrix

    def noting(shelf, batch):
        found = matrix(shelf, batch)
        totals.append(shelf._total)
        return found

    monkeypatch.setattr(reruns._Shelf, "matrix", noting)
    return totals


def losses(client, attacker, defender, edition=11):
    body = {"edition": edition, "phase": "fight", "charge": 7, "attacker": attacker, "defender": defender}
    answer = client.post("/api/v1/exchange", json=body).json
    return [chance for side in ("attacker", "defender") for chance in answer[side]["wounds_lost"]["pmf"]]


@pytest.mark.parametrize("edition", [11, 10])
@pytest.mark.parametrize("sides", [(TERMAGANTS, HELLBLASTERS), (WARRIORS, HELLBLASTERS), (INTERCESSORS, WARRIORS)])
def test_shared_matrices_change_no_figure(client, monkeypatch, shelved, sides, edition):
    shared = losses(client, *sides, edition)
    assert shelved
    monkeypatch.setattr(reruns.Rerun, "pays", lambda *_: False)
    assert losses(client, *sides, edition) == pytest.approx(shared, abs=1e-12)


def test_a_small_shelf_keeps_its_bound_and_the_figures(client, monkeypatch, shelved):
    roomy = losses(client, WARRIORS, HELLBLASTERS)
    monkeypatch.setattr(reruns, "_KEPT", kept := max(shelved) // 4)
    shelved.clear()
    assert losses(client, WARRIORS, HELLBLASTERS) == pytest.approx(roomy, abs=1e-12)
    assert kept / 2 < max(shelved) <= kept


def test_no_matrix_is_made_that_would_keep_the_clock_waiting(client, monkeypatch, shelved):
    monkeypatch.setattr(reruns, "_AT_A_STRETCH", 0)
    assert sum(losses(client, TERMAGANTS, HELLBLASTERS)) == pytest.approx(2)
    assert not shelved
