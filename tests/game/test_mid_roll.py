"""Dice in a game's matchup."""

import pytest

from tests.game.samples import Phone, Played
from tests.views.visit import Visit
from webapp.edits.rolled import CLEARED

CANNON = "bio-plasmic-cannon"


@pytest.fixture
def game(client, store):
    played = Played(client, store)
    played.play("next", "next", "cp.0=1", "cp.1=3", "wounds.1.2=3")
    return played


@pytest.fixture
def mine(client, game):
    return Phone(client, game.seats[0]).do("select:0.1", "select:1.2", f"pad:{CANNON}.wounds")


def test_the_figure_is_that_of_the_link_and_the_game_is_not_written_to(client, game, mine):
    before, moves = mine.text("#figure"), game.now["moves"]
    mine.press("#pad .keys button", "3")
    assert "mid-roll" in mine.text("#measure")
    shared = Visit(client, mine.page.select_one("#screen")["data-link"])
    assert before != mine.go().text("#figure") == shared.text("#figure")
    assert (mine.press("#clear-roll").text("#figure"), game.now["moves"]) == (before, moves)


@pytest.mark.parametrize(("move", "kept"), [("wounds.1.2=2", False), ("state.1.2.cover=yes", False), ("cp.1=0", True)])
def test_a_move_from_the_other_phone_clears_dice_that_it_bears_on(game, mine, move, kept):
    mine.press("#pad .keys button", "3")
    game.play(move)
    assert ("mid-roll" in mine.go().text("#measure"), CLEARED in mine.text("#notices")) == (kept, not kept)


def test_a_re_roll_needs_the_games_cp_and_is_paid_with_the_result(game, mine):
    mine.press("#pad .keys button", "0")
    assert mine.text("#roll-advice").endswith("for 1 CP.")
    game.play("cp.0=0")
    assert mine.go().text("#roll-advice").startswith("Keep it")
    game.play("cp.0=1")
    promised = mine.go().press("#mid-roll button", "Wounded")
    assert (promised.text("#pay"), promised.text("#so-far")) == ("Pay 1 CP", "1 wound with Bio-plasmic cannon")
    mine.press("#result-sheet button[name=move]", "0")
    assert game.now["cp"] == [0, 3]
    assert "dice=" not in mine.address


def test_later_attackers_follow_the_first_ones_dice(mine):
    mine.do("change:d", "select:0.0", "phase:both", "select:1.2")
    before = mine.text("#figure")
    assert mine.do(f"roll:{CANNON}.unsaved=0").text("#figure") != before
    assert CLEARED in mine.do("show:1").text("#notices")
    assert mine.text("#figure") == before


def test_a_charge_is_re_rolled_for_a_cp(client, game):
    game.play("next")
    phone = Phone(client, game.seats[0]).do("select:0.2", "select:1.2", "set:charge=7", "pad:charge")
    assert phone.press("#pad .keys button", "4").text("#roll-advice").startswith("Re-roll the charge")
    assert phone.press("#mid-roll button", "Made").text("#roll-advice") == "Keep it: the charge is made."
    assert phone.text("#pay") == "Pay 1 CP"
