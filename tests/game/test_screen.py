"""A game's screens, as they work with no script."""

import pytest

from tests.game.samples import (
    EATERS,
    MARINES,
    OATH,
    SMOKE,
    TAU,
    TYRANIDS,
    Phone,
    Played,
    address_of,
    cut_log,
    soup,
    unit,
)
from webapp.armies.army import Army
from webapp.armies.store import save_army
from webapp.matchup.figures import percent

REROLL = "core/command-re-roll/a-wound-roll"


@pytest.fixture
def game(client, store):
    played = Played(client, store)
    played.play("next", "next", "cp.0=3", "cp.1=3")
    return played


@pytest.fixture
def mine(client, game):
    return Phone(client, game.seats[0])


@pytest.mark.parametrize("attackers", [["0.1"], ["0.1", "0.0"], ["1.0", "1.2"]])
@pytest.mark.parametrize("mode", ["shooting", "fight"])
def test_a_tile_has_the_figure_of_the_matchup_that_it_opens(game, mine, attackers, mode):
    game.play("state.1.2.cover=yes", "wounds.1.2=6", "models.1.0=3", f"mark.1.1.{OATH}=yes")
    mine.do(*(f"select:{each}" for each in attackers), f"phase:{mode}")
    enemies = [each["id"] for each in game.now["units"] if each["id"][0] != attackers[0][0]]
    tiles = [mine.odds_on(each) for each in enemies]
    assert tiles == [mine.do("change:d", f"select:{each}").text("#figure") for each in enemies]
    assert all(tiles)


def test_units_combine_with_their_lists_leaders(client, store):
    phone = Phone(client, Played(client, store, (TAU, EATERS)).seats[0]).do(
        "select:0.0", "select:0.2", "phase:shooting"
    )
    sunforge = {"unit": TAU.units[0].unit, "leader": {"unit": TAU.units[1].unit}}
    attackers = [{"attacker": sunforge, "distance": 12}, {"attacker": {"unit": TAU.units[2].unit}, "distance": 72}]
    focus = client.post("/api/v1/focus", json={"attackers": attackers, "defender": {"unit": EATERS.units[1].unit}})
    assert phone.odds_on("1.1") == percent(focus.json["destroyed"])


def test_a_fact_switched_in_a_matchup_holds_for_the_next_shooter_on_both_phones(client, game, mine):
    mine.do("select:0.1", "select:1.2").press("#facts button", "Cover").do("shoot:18", "on:situation=stationary")
    assert ("try" in mine.address, game.unit("1.2")["states"], game.unit("0.1")["states"]) == (
        False,
        ["cover"],
        ["stationary"],
    )
    theirs = Phone(client, game.seats[1]).do("select:0.1", "select:1.2")
    assert theirs.text("#figure") == mine.text("#figure")
    assert "18″" in theirs.text("#distance [aria-pressed=true]")
    assert "Cover" in mine.do("change:a", "select:0.0", "select:1.2").text("#facts [aria-pressed=true]")


def test_a_mark_switched_in_a_matchup_stays_on_its_target(game, mine):
    mine.do("select:1.2", "select:0.1", f"on:a.rules={OATH}")
    assert game.unit("0.1")["marks"] == [OATH]
    mine.do(f"off:a.rules={OATH}")
    assert (game.unit("0.1")["marks"], "try" in mine.address) == ([], False)


def test_a_stratagem_is_private_until_it_is_paid_and_then_holds_for_everyone(client, game, mine):
    before = mine.do("select:0.1", "select:1.2").text("#figure")
    theirs = Phone(client, game.seats[1]).do("select:0.1", "select:1.2")
    assert theirs.text("#stratagems .name").startswith("Smokescreen")
    smoked = theirs.press("#stratagems button", "Smokescreen").text("#figure")
    assert (mine.go().text("#figure"), game.now["cp"]) == (before, [3, 3])
    theirs.press("#pay")
    assert (mine.go().text("#figure"), game.now["cp"], smoked != before) == (smoked, [3, 2], True)
    assert "Paid" in mine.do("change:a", "select:0.0", "select:1.2").text("#stratagems [aria-pressed=true]")
    game.play("next")
    assert theirs.go().text("#figure") == before


def test_a_tried_stratagem_follows_its_unit_to_another_target_and_the_result_pays_for_it(game, mine):
    plain = mine.do("select:0.1").odds_on("1.2")
    tried = mine.do("select:1.2", f"on:a.rules={REROLL}").text("#figure")
    assert (mine.do("tab:table").odds_on("1.2"), tried != plain) == (tried, True)
    assert "Command Re-roll unpaid" in mine.text("#ticker")
    mine.do("select:1.0").press("#result-sheet [aria-label='2 slain']")
    assert (game.now["cp"], game.unit("1.0")["models"], game.unit("0.1")["acted"]) == ([2, 3], 4, ["shooting"])
    assert "Exocrine into Terminator: 2 slain, " in mine.text("#ticker")
    assert "Already used this phase" in mine.do("select:0.0", "select:1.2", "tab:rules").text("#rules-a h4")


def test_advice_has_the_real_cp_and_taking_it_stays_in_the_game(game, mine):
    mine.do("select:0.1", "select:1.2", "tab:spend")
    assert mine.page.find(id="cp.a").select_one("[selected]").text == "3"
    tip = next(each for each in mine.page.select("a.tip") if "advised" in each["class"])
    promised = tip.select_one(".outlook b").text
    assert (mine.go(tip["href"]).do("tab:odds").text("#figure"), mine.text("#pay")[:3]) == (promised, "Pay")
    game.play("pay.0.0.core/command-re-roll/a-hit-roll", "cp.1=0")
    mine.do("change:a", "select:0.1", "select:1.2", "tab:spend")
    assert "Command Re-roll" not in mine.text("#advice-spend")
    assert "No CP to spend" in mine.text("#advice-spend")


def test_supporters_are_the_living_units_of_this_army(client, store):
    army = TAU.model_copy(update={"units": (*TAU.units, unit("tau-empire/commander-shadowsun"))})
    game = Played(client, store, (army, MARINES))
    phone = Phone(client, game.seats[0]).do("select:0.3", "select:1.0", "shoot:12", "tab:rules")
    assert ("Shadowsun" in phone.text("#support-a"), "Manta" in phone.text("#support-a")) == (True, False)
    game.play("destroy.0.4")
    assert "Shadowsun" not in phone.go().text("#rules-a")


def test_the_defender_gets_overwatch_and_the_charge(client, game, odds):
    game.play("next")
    theirs = Phone(client, game.seats[1]).do("select:1.0")
    assert "Overwatch, for 1 CP" in theirs.text("#ticker")
    theirs.do("deselect:1.0", "select:0.0", "select:1.0", "set:charge=7")
    assert "58% made Overwatch, 1 CP" in theirs.text("#charge-row")
    shots = theirs.page.select("#charge-row .outlook")[1].text.split()[0]
    assert theirs.do("swap").text("#figure") == shots
    now = theirs.press("#result-sheet [aria-label='3 slain']") and game.now
    assert (now["phase"], now["cp"], game.unit("0.0")["models"], game.unit("1.0")["acted"]) == ("charge", [3, 2], 7, [])


def test_a_unit_that_cannot_fire_overwatch_is_given_no_figure_for_it(client, game):
    game.play("next", "state.1.0.engaged=yes")
    theirs = Phone(client, game.seats[1]).do("select:1.0")
    assert theirs.odds_on("0.0") == "?"
    assert "cannot fire Overwatch" in theirs.do("select:0.0").text("#notices")


def test_the_command_phase_lists_battle_shock_tests_and_shadow_in_the_warp(client, store):
    tyranids = TYRANIDS.model_copy(update={"units": (*TYRANIDS.units, unit("tyranids/hive-tyrant"))})
    game = Played(client, store, (tyranids, MARINES))
    game.play("models.0.0=5", "wounds.0.1=13")
    phone = Phone(client, game.seats[0])
    assert phone.text("#shock-tests .rule") == "Termagants 58% to fail 8+ on 2D6"
    game.play("state.0.0.synapse-range=yes")
    assert phone.go().text("#shock-tests .rule") == "Termagants 16% to fail 8+ on 3D6"
    assert phone.text("#forced-0 .rule").count("28% to fail 42% within 6″ of Synapse") == 2
    phone.press("#forced-0 button", "Use it").press("#forced-0 .rule", "Rhino").press("#end-turn")
    assert (game.unit("1.2")["states"], phone.text("#forced-0")) == (["battle-shocked"], "")


def test_a_move_that_was_refused_stays_refused_when_the_queue_sends_it_again(client, game):
    taps = {"id": ["one", "two"], "kind": ["move"] * 2, "tap": ["undo", "cp.0=7"]}
    for _ in range(2):
        assert "nothing to undo" in client.post(game.seats[1], data=taps).text
    assert game.now["cp"] == [7, 3]


def test_no_get_writes(client, game):
    before = game.now
    for query in ("do=next", "do=cp.0.1", "a=0.1&d=1.2&do=on:situation=cover", "move=next"):
        assert client.get(f"{game.seats[0]}?{query}", follow_redirects=True).status_code == 200
    assert game.now == before


@pytest.mark.parametrize("edit", ["pick:d=orks/boyz", "set:edition=10", "set:d=", "show:5", "phase:x", "select:7.7"])
def test_an_edit_that_a_game_cannot_take_is_named(mine, edit):
    before = mine.do("select:0.1", "select:1.2").text("#figure")
    assert mine.do(edit).text("#notices")
    assert mine.go(f"{mine.address}&try=0.1:{edit}&try=1.2:{edit}").text("#figure") == before


def test_news_is_empty_until_there_is_a_move(client, game, mine):
    news = mine.page.select_one("#screen")["data-news"]
    assert (client.get(news).status_code, client.get(news).data) == (204, b"")
    game.play("next")
    assert client.get(news).json == {"moves": 5}
    assert client.get(news + "x").status_code == 422


def test_a_log_that_has_gone_back_to_a_backup_is_news(client, store, game, mine):
    game.play("cp.0=9", id="a b&é%")
    news = mine.go().page.select_one("#screen")["data-news"]
    assert client.get(news).status_code == 204
    assert client.get(game.seats[0]).headers["X-Woundroll-Game"] == f"{game.id} 5 a%20b%26%C3%A9%25"
    cut_log(store, game, 4)
    assert client.get(news).json == {"moves": 4}
    game.play("cp.0=8")
    assert client.get(news).json == {"moves": 5}


def test_the_first_move_stores_a_tally_once(client, store):
    address = f"{address_of(store)}?s=cp.0.4,left.0.0.6.0,mark.1.1.{OATH}"
    taps = {"id": "only", "kind": "move", "tap": "first=1"}
    first, again = (client.post(address, data=taps).location for _ in range(2))
    now = client.get(f"/api/v1{first}").json
    assert (again, now["moves"], now["cp"], now["units"][0]["models"]) == (first, 1, [4, 1], 6)
    assert now["units"][1]["marks"] == [OATH]


def test_the_other_player_joins_with_their_own_list_and_fixes_it_later(client, store):
    lobby = client.post("/games", data={"mine": save_army(store, TYRANIDS), "invite": "yes"}, follow_redirects=True)
    assert soup(lobby).select("svg.qr path")
    joining = soup(client.get(soup(lobby).select_one("#link")["href"]))
    place = joining.select_one("[name=game]")["value"]
    tenth = save_army(store, MARINES.model_copy(update={"edition": 10}))
    assert "11th and 10th" in client.post("/games", data={"game": place, "mine": tenth}).text
    seat = client.post("/games", data={"game": place, "mine": save_army(store, MARINES)}).location
    phone = Phone(client, seat)
    assert phone.text(".mine b") == "Terminator Rhino"
    assert "nothing to undo" in phone.press("#undo").text("#notices")
    phone.do("wounds.1.2=4", name="move").do("tab:armies")
    fix = phone.page.find("a", string="Fix the list")["href"]
    assert client.post(fix, data={"name": "Mended", "then": "play"}).location.startswith(seat)
    assert phone.go().text("#choices-1-title") == "Mended"
    assert phone.do("tab:table").text("[id='unit-1.2'] small") == "4/10 W"


def test_a_game_ends_with_a_report_that_gives_no_way_in_and_a_rematch_starts_clean(client, game, mine):
    game.play(f"pay.1.2.{SMOKE}", "result.0.1.1.2.shooting=10", "result.0.2.1.0.fight=9", "undo", "cp.0=1")
    game.play("result.1.0.0.0.fight=0", "wounds.0.1=10", "end")
    report = client.get(mine.go().page.select_one("#report")["href"])
    page = soup(report)
    assert page.select_one("#dice").text.startswith("The dice ran hot for Tyranids, and cold for Adeptus Astartes.")
    assert [[each.text for each in page.select(f"#army-{n} .figures b")][::2] for n in (0, 1)] == [
        ["10", "2"],
        ["0", "1"],
    ]
    assert [each.text for each in page.select("#army-0 tbody tr")[0].select("th, td b, td:last-child")] == [
        "Exocrine",
        "10",
        "4",
    ]
    assert game.id not in report.text
    assert client.get(page.find(property="og:image")["content"]).mimetype == "image/png"
    again = mine.do("tab:armies").press("button", "Rematch").page.select_one("#to-rematch")["href"]
    assert Phone(client, game.seats[1]).page.select_one("#to-rematch")["href"] == f"{again}?seat=1"
    now = client.get(f"/api/v1{again}").json
    assert (now["moves"], now["cp"], now["ended"], now["units"][-1]["wounds"]) == (0, [0, 0], False, 10)


def test_a_unit_takes_its_leaders_name_once_the_bodyguard_is_dead(client, store):
    army = Army(faction="tau-empire", units=[*TAU.units[:2], TAU.units[0]])
    game = Played(client, store, (army, MARINES))
    assert Phone(client, game.seats[0]).text(".mine b") == "Crisis Sunforge 1 Crisis Sunforge 2"
    game.play("models.0.0=0")
    assert Phone(client, game.seats[0]).text(".mine b") == "Commander Farsight Crisis Sunforge 2"


@pytest.mark.parametrize("view", ["phase=fight", "if=half-range", "phase=both&if=half-range,cover"])
def test_a_matrix_cell_has_its_matchups_figure_in_the_charge_phase_too(client, store, view):
    game = Played(client, store, (TAU, EATERS))
    game.play("next next next", "wounds.1.1=7")
    cell = soup(client.get(f"/games/{game.id}/matrix?{view}")).select("#matrix td a")[1]
    assert Phone(client, cell["href"]).text("#figure") in (
        cell.select_one(".destroyed").text,
        cell.select_one(".wounds").text,
    )


def test_a_precision_attack_can_be_entered_on_the_leader(game, mine):
    assert "Precision" not in mine.do("select:0.1", "select:1.0").text("#result-sheet")
    mine.do("set:a.mod.abilities=precision").press("[aria-label^='2 lost by Captain']")
    assert [(each["models"], each["wounds_lost"]) for each in game.unit("1.0")["members"]] == [(5, 0), (1, 2)]
