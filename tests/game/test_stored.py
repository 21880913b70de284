"""Stored games: the log, the JSON API, lists that change, and the server's housekeeping."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.commands import sql, woundroll
from tests.game.samples import MARINES, SMOKE, TYRANIDS, Played, unit
from tests.hosting import Server
from webapp import create_app
from webapp.armies.store import save_army
from webapp.game import log
from webapp.settings import Settings


@pytest.fixture
def game(client, store):
    return Played(client, store)


def served(url, **settings):
    app = create_app(Settings(url, None, **settings))
    return app.test_client(), app.extensions["store"]


def test_a_new_game(game):
    now = game.now
    assert [now[key] for key in ("round", "turn", "phase", "cp", "moves")] == [1, 0, "command", [1, 1], 0]
    assert [(each["id"], each["models"]) for each in now["units"]][::3] == [("0.0", 10), ("1.0", 6)]


def test_a_move_counts_once_however_often_it_is_sent(game):
    for do in ("cp.0.1", "cp.0.1", "cp.0.5"):
        now = game.play(do, id="same")
    assert (now["cp"], now["moves"]) == ([2, 1], 1)


def test_moves_that_arrive_together_all_count_once(app, game):
    def send(number):
        return app.test_client().post(f"{game.api}/moves", json={"id": str(number // 2), "do": "cp.0.1"}).status_code

    with ThreadPoolExecutor(6) as threads:
        assert set(threads.map(send, range(40))) == {200}
    assert (game.now["cp"], game.now["moves"]) == ([21, 1], 20)


def test_what_both_players_enter_counts_once(game):
    game.play("cp.1=3")
    for move in ("next@1.0.command", f"pay.1.2.{SMOKE}@1.0.movement", "result.0.1.1.2.shooting@1.0.shooting=3"):
        game.play(move, seat=0)
        now = game.play(move, seat=1)
    assert (now["phase"], now["cp"], game.unit("1.2")["wounds"]) == ("shooting", [1, 2], 7)
    assert "already entered" in game.refusal("result.0.1.1.2.shooting@1.0.shooting=4")


@pytest.mark.parametrize(
    "do",
    [
        *("", "junk", "cp.0.-2", "cp.2=1", "models.0.0=11", "wounds.1.2=11", "destroy.0.9", "state.0.0.wet=yes"),
        *("pay.0.0.no/rule", "result.0.0.0.1.fight=1", "result.0.0.1.2.fight=99", "distance.0.0.1.2=501", "undo"),
        *("embarked.0.0=1.2", "army.0=nothing", "first=1", "wargear.0.0.fleshborer=3", "x" * 5000, "cp.0=1\x00"),
    ],
    ids=lambda do: ascii(do[:30]),
)
def test_a_move_that_is_not_possible_is_refused(game, do):
    assert game.refusal(do)


def test_bad_requests(client, store, game):
    army, other = save_army(store, TYRANIDS), save_army(store, MARINES.model_copy(update={"edition": 10}))
    for body in ({}, [], {"armies": [army]}, {"armies": [army, "none"]}, {"armies": [army, other]}):
        assert client.post("/api/v1/games", json=body).status_code == 422
    assert client.post(f"{game.api}/moves", json={"do": "next"}).json["error"]["field"] == "id"
    assert client.get(f"/api/v1/games/{log.key_of(game.id)}").status_code == 404


def test_undo_takes_back_this_phones_last_move(game):
    game.play("models.0.0=7", "models.0.0=5", seat=0)
    game.play("wounds.1.2=4", seat=1)
    game.play("undo", seat=0)
    assert [game.unit("0.0")["models"], game.unit("1.2")["wounds"]] == [7, 4]
    game.play("undo", seat=0)
    assert (game.unit("0.0")["models"], game.refusal("undo", seat=0)) == (10, "There is nothing to undo.")


def test_undo_is_refused_while_a_later_move_stands_on_it(game):
    game.play("models.0.0=7", id="first")
    game.play("models.0.0=5", id="second")
    assert "because of “Termagants: 5 of 10 models left”" in game.refusal("undo.first")
    game.play("undo.second", "undo.second", "undo.first")
    assert game.unit("0.0")["models"] == 10


def test_undoing_next_brings_back_what_expired(game):
    before = game.play(f"pay.1.2.{SMOKE}", "state.0.1.stationary=yes")
    game.play("end-turn")
    assert game.play("undo") == {**before, "moves": 4}


def test_a_fixed_list_keeps_the_losses_and_cp(game, store):
    game.play("models.0.0=7", "wounds.0.2=3", "cp.0=4", "state.0.2.cover=yes", "destroy.1.2")
    units = (unit("tyranids/hormagaunts", 10), TYRANIDS.units[2], unit("tyranids/termagants", 20))
    now = game.play(f"army.0={save_army(store, TYRANIDS.model_copy(update={'units': units}))}")
    assert [(each["id"], each["models"]) for each in now["units"][:3]] == [("0.4", 10), ("0.2", 1), ("0.0", 17)]
    haruspex = game.unit("0.2")
    assert (now["cp"], haruspex["wounds"], haruspex["states"], game.unit("1.2")["models"]) == ([4, 1], 3, ["cover"], 0)
    game.play("models.0.0=2", f"army.0={save_army(store, TYRANIDS)}")
    assert game.unit("0.0")["models"] == 1


def test_a_games_log_is_limited(game, monkeypatch):
    monkeypatch.setattr(log, "MAX_MOVES", 2)
    game.play("next", "next")
    assert "limited to 2 moves" in game.refusal("next")


def test_games_are_in_backups_and_can_be_pruned_with_their_logs(own_database, tmp_path):
    client, store = served(own_database)
    games = [Played(client, store) for _ in range(2)]
    before = [game.play("next", "models.0.0=3") for game in games]
    woundroll(own_database, "backup", tmp_path / "backup")
    woundroll(own_database, "delete", f"http://my_pc{games[0].seats[1]}", "--yes")
    assert [client.get(game.api).status_code for game in games] == [404, 200]
    assert sql(own_database, "SELECT count(*) FROM move") == [(2,)]
    assert "Games: 1," in woundroll(own_database, "prune", "--since", "2020-01-01", "--yes")
    assert sql(own_database, "SELECT count(*) FROM move") == [(0,)]
    woundroll(own_database, "restore", tmp_path / "backup")
    assert [game.now for game in games] == before


def test_moves_count_toward_the_quota_and_have_a_rate_limit(own_database):
    game = Played(*served(own_database))
    game.client = served(own_database, quota_mb=1)[0]
    assert (game.post("next").status_code, game.now["moves"]) == (507, 0)
    game.client = served(own_database, saves_per_minute=1)[0]
    assert [game.post("next").status_code for _ in range(6)] == [200] * 5 + [429]


def test_no_confirmed_move_is_lost_to_a_kill(own_database):
    game = Played(*served(own_database))
    with Server(own_database) as server:
        for number in range(20):
            assert server.ask(f"{game.api}/moves", {"id": str(number), "do": "cp.1.1"}).status == 200
        server.kill()
    game.client = served(own_database)[0]
    assert (game.now["cp"], game.now["moves"]) == ([1, 21], 20)
