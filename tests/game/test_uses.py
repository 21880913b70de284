"""What is paid or used in a game counts once, and only for the attacks that it is for."""

import pytest

from tests.game.samples import MARINES, OATH, SMOKE, TYRANIDS, Phone, Played, game_of, matchup, unit
from webapp.armies.army import Army
from webapp.game.moves import play
from webapp.matchup.errors import BadInput

REROLL = "core/command-re-roll/a-wound-roll"
REGENERATION = "invasion-fleet/rapid-regeneration"
NODULES = "crusher-stampede/null-nodules"
STALKER = "vanguard-onslaught/stalker"
WAAAGH = "army/waaagh"
ORKS = Army(faction="orks", units=[unit("orks/boyz", 10), unit("orks/boyz", 10)])


def started(client, store, *moves, armies=(TYRANIDS, MARINES)):
    game = Played(client, store, armies)
    game.play("cp.0=3", "cp.1=3", *moves)
    return game, Phone(client, game.seats[0])


@pytest.mark.parametrize("mode", ["shooting", "fight", "both"])
@pytest.mark.parametrize("moves", [(), ("next", "next")])
def test_a_result_that_moves_the_game_on_does_not_pay_again(client, store, mode, moves):
    game, phone = started(client, store, *moves)
    phone.do("select:0.1", f"phase:{mode}", "select:1.2", f"on:a.rules={REROLL}").press("#pay")
    phone.press("#result-sheet [aria-label='2 lost']")
    assert game.now["cp"] == [2, 3]


def test_a_stratagem_paid_for_the_shooting_is_not_in_the_fight(catalogue):
    game = game_of(catalogue, "first=1", "next", "next", f"pay.0.1.{REGENERATION}")
    rules = [matchup(game, "1.0", "0.1", phase).defender.rules for phase in ("shooting", "fight")]
    assert rules == [(REGENERATION,), ()]


def test_a_stratagem_paid_in_a_fights_matchup_holds_through_that_fight(client, store):
    game, phone = started(client, store, "end-turn")
    shots = phone.do("select:1.0", "phase:shooting").odds_on("0.1")
    tried = phone.do("phase:fight", "select:0.1", f"on:d.rules={REGENERATION}").text("#figure")
    assert phone.press("#pay").text("#figure") == tried
    assert phone.do("phase:shooting").odds_on("0.1") == shots
    game.play("result.1.2.0.1.fight=0")
    assert (game.now["cp"][0], game.unit("0.1")["rules"]) == (3, [REGENERATION])


def test_a_second_attack_on_one_target_is_entered_on_purpose_and_counts_once(client, store):
    game, mine = started(client, store)
    theirs = Phone(client, game.seats[1])
    mine.do("select:0.2", "select:1.2").press("#result-sheet [aria-label='3 lost']")
    for phone in (mine, theirs):
        phone.do("select:0.2", "select:1.2")
        assert len(phone.page.select("#result-sheet details [name=move]")) == 8
        assert len(phone.page.select("#result-sheet [name=move]")) == 8
    for phone in (mine, theirs):
        phone.press("#result-sheet [aria-label='3 lost']")
    assert game.unit("1.2")["wounds"] == 4
    game.play("end-turn")
    assert not mine.do("select:0.2", "phase:fight", "select:1.2").page.select("#result-sheet details")


@pytest.mark.parametrize(
    ("moves", "edits", "switch"),
    [
        (("next", "next", "next"), ("select:0.2", "phase:shooting", "select:1.2"), "set:phase=fight"),
        (
            ("on.0.2.invasion-fleet/adrenal-surge=yes",),
            ("select:0.2", "phase:shooting", "select:1.2"),
            "set:phase=fight",
        ),
        ((), ("select:0.1", "select:0.2", "phase:both", "select:1.2"), "set:phase=fight"),
    ],
)
def test_a_preview_is_what_its_tap_gives(client, store, moves, edits, switch):
    _, phone = started(client, store, "on.0.all.invasion-fleet/hyper-adaptations/hyper-aggression=yes", *moves)
    button = phone.do(*edits).page.select_one(f"button[value$='{switch}']")
    preview = button.select_one(".outlook").text.split()[0]
    assert preview == phone.do(button["value"]).text("#figure")


def test_a_marks_preview_counts_it_for_every_attacker(client, store):
    armies = [army.model_copy(update={"edition": 10}) for army in (MARINES, TYRANIDS)]
    _, phone = started(client, store, armies=armies)
    phone.do("select:0.0", "select:0.2", "phase:shooting", "select:1.0")
    button = phone.page.select_one(f"#facts button[value$='on:a.rules={OATH}']")
    assert button.select_one(".outlook").text.split()[0] == phone.do(button["value"]).text("#figure")


def tyranids_with(enhancement, *units):
    units = (*units[:-1], units[-1].model_copy(update={"enhancements": (enhancement,)}))
    return Army(faction="tyranids", detachments=[enhancement.split("/")[0]], units=units)


def test_a_once_per_battle_enhancement_is_off_until_it_is_used_and_then_ends(catalogue):
    game = game_of(
        catalogue, "first=1", "next", "next", armies=(tyranids_with(NODULES, unit("tyranids/hive-tyrant")), MARINES)
    )
    on = []
    for move in ("cp.0=1", f"pay.0.0.{NODULES}", "next"):
        play(game, move)
        on.append(NODULES in matchup(game, "1.0", "0.0").defender.rules)
    assert on == [False, True, False]
    with pytest.raises(BadInput, match="already used in this battle"):
        play(game, f"pay.0.0.{NODULES}")


def test_an_enhancement_that_marks_an_enemy_helps_only_against_that_one(client, store):
    army = tyranids_with(STALKER, unit("tyranids/genestealers", 5), unit("tyranids/broodlord", joins=0))
    game, phone = started(client, store, armies=(army, MARINES))
    plain = [phone.do("select:0.0").odds_on(each) for each in ("1.0", "1.2")]
    phone.do("select:1.2").press("#facts button", "Stalker")
    assert (game.unit("1.2")["marks"], "try" in phone.address) == ([STALKER], False)
    marked = [phone.do("tab:table").odds_on(each) for each in ("1.0", "1.2")]
    assert (marked[0] == plain[0], marked[1] == plain[1]) == (True, False)


def test_one_unit_is_riled_up_without_the_armys_war_cry(catalogue):
    game = game_of(catalogue, "first=0", f"on.0.0.{WAAAGH}=yes", f"on.0.all.{WAAAGH}=yes", armies=(ORKS, MARINES))
    for move in (f"on.0.0.{WAAAGH}=no", "end-turn", "end-turn", f"on.0.1.{WAAAGH}=yes"):
        play(game, move)
    assert [matchup(game, "1.0", each).defender.rules for each in ("0.0", "0.1")] == [(), (WAAAGH,)]
    with pytest.raises(BadInput, match="already used in this battle"):
        play(game, f"on.0.all.{WAAAGH}=yes")


def test_once_the_war_cry_is_over_a_matchup_riles_up_its_own_unit(client, store):
    game, phone = started(client, store, f"on.0.all.{WAAAGH}=yes", "end-turn", "end-turn", armies=(ORKS, MARINES))
    phone.do("select:1.0", "select:0.1", f"on:d.rules={WAAAGH}")
    assert [game.unit(each)["rules"] for each in ("0.0", "0.1")] == [[], [WAAAGH]]


def test_a_units_shooting_does_not_use_up_what_was_paid_for_its_fight(catalogue):
    game = game_of(catalogue, "first=0", f"pay.0.1.{REROLL}:fight", "result.0.1.1.2.shooting=1")
    assert matchup(game, "0.1", "1.2", "fight").attacker.rules == (REROLL,)
    play(game, "result.0.1.1.2.fight=1")
    assert (matchup(game, "0.1", "1.2", "fight").attacker.rules, game.state.cp(0)) == ((), 0)


def test_a_distance_outlasts_a_result_that_skips_the_movement_phase(catalogue):
    told = "first=0", "distance.0.1.1.2=9"
    assert matchup(game_of(catalogue, *told, "result.0.0.1.0.shooting=0"), "0.1", "1.2").distance == 9
    assert matchup(game_of(catalogue, *told, "next"), "0.1", "1.2").distance == 36


def regenerating(client, store):
    """Terminators shoot at the Haruspex, and then fight it."""
    game, phone = started(client, store, "end-turn", "cp.0=3")
    return game, phone.do("select:1.0", "phase:both", "select:0.2")


def phases_with(phone, rule):
    return [rule in phone.do(f"show:{step}").page.select_one("#share, #pay").get("href", "") for step in (0, 1)]


def test_a_stratagem_tried_in_one_of_both_phases_counts_in_that_one_alone(client, store):
    game, phone = regenerating(client, store)
    plain = phone.do("set:goal=damage").text("#lineup .outlook")
    fight = phone.do("show:1", f"on:d.rules={REGENERATION}").text("#lineup .outlook")
    assert [old == new for old, new in zip(plain.split()[::2], fight.split()[::2], strict=True)] == [True, False]
    assert phone.text("#pay") == "Pay 1 CP"
    assert phone.press("#pay").text("#lineup .outlook") == fight
    assert phases_with(phone, REGENERATION) == [False, True]
    assert game.now["cp"][0] == 2


@pytest.mark.parametrize("pay_first", [True, False])
def test_a_stratagem_tried_in_both_phases_is_paid_in_both(client, store, pay_first):
    game, phone = regenerating(client, store)
    phone.do(f"on:d.rules={REGENERATION}", "show:1", f"on:d.rules={REGENERATION}")
    tried = phone.text("#lineup .outlook")
    assert phone.text("#pay") == "Pay 1 + 1 CP"
    if pay_first:
        assert phone.press("#pay").text("#lineup .outlook") == tried
        assert phases_with(phone, REGENERATION) == [True, True]
    phone.press("#result-sheet [aria-label='2 lost']")
    assert (game.now["cp"][0], game.now["phase"]) == (1, "fight")


def test_a_rule_that_is_tried_for_no_one_phase_is_paid_in_each(catalogue):
    game = game_of(catalogue, "first=1", "cp.0=3", f"result.1.0.0.2.both=2|0.2:on:d.rules={REGENERATION}")
    assert game.state.cp(0) == 1


def test_paying_ahead_for_the_fight_keeps_what_is_paid_for_shooting(catalogue):
    game = game_of(
        catalogue, "first=1", "cp.0=3", *(f"pay.0.2.{REGENERATION}:{each}" for each in ("shooting", "fight"))
    )
    assert [matchup(game, "1.0", "0.2", each).defender.rules for each in ("shooting", "fight")] == [(REGENERATION,)] * 2
    assert game.state.cp(0) == 1


def test_another_option_for_the_other_phase_is_a_use_of_its_own(catalogue):
    hit = "core/command-re-roll/a-hit-roll"
    game = game_of(catalogue, "first=0", "cp.0=3", f"pay.0.1.{hit}:shooting", f"pay.0.1.{REROLL}:fight")
    assert [matchup(game, "0.1", "1.2", each).attacker.rules for each in ("shooting", "fight")] == [(hit,), (REROLL,)]
    assert game.state.cp(0) == 1


def test_a_result_entered_on_both_phones_pays_for_what_either_had_tried_once(client, store):
    game, _ = started(client, store, "next", "next")
    result, reroll, smoke = (
        "result.0.1.1.2.shooting@1.0.shooting=4",
        f"|0.1:on:a.rules={REROLL}",
        f"|1.2:on:d.rules={SMOKE}",
    )
    game.play(result + reroll, seat=0)
    for _ in range(2):
        assert game.play(result + reroll + smoke, seat=1)["cp"] == [2, 2]
    assert (game.unit("1.2")["wounds"], game.unit("1.2")["rules"]) == (6, [SMOKE])
    assert game.said[-2] == "Smokescreen, 1 CP"


def test_a_result_can_be_entered_again_once_undone_though_its_repeat_paid_for_something(client, store):
    game, _ = started(client, store, "next", "next")
    result = "result.0.1.1.2.shooting@1.0.shooting="
    game.play(f"{result}4", seat=0)
    game.play(f"{result}4|1.2:on:d.rules={SMOKE}", seat=1)
    game.play("undo", f"{result}3", f"{result}3|1.2:on:d.rules={SMOKE}", seat=0)
    assert (game.unit("1.2")["wounds"], game.now["cp"]) == (7, [3, 2])


@pytest.mark.parametrize(
    ("target", "edit", "engaged"),
    [("1.2", "shoot:18", True), ("1.0", "shoot:", True), ("1.0", "shoot:1", True), ("1.0", 'shoot:18"', False)],
)
def test_a_distance_ends_only_a_fight_that_it_rules_out(client, store, target, edit, engaged):
    game, phone = started(client, store, "fighting.0.1.1.0=yes")
    phone.do("select:0.1", f"select:{target}", edit)
    assert [game.unit(each)["states"] for each in ("0.1", "1.0")] == [["engaged"] * engaged] * 2


def test_a_rule_that_needs_a_shorter_distance_keeps_it_once_it_is_paid(client, store):
    marines = Army(faction="adeptus-astartes", units=[unit("adeptus-astartes/intercessor-squad", 5)])
    _, phone = started(client, store, "next", "next", armies=(marines, TYRANIDS))
    plain = phone.do("select:0.0", "select:1.1").text("#figure")
    tried = phone.do("on:a.rules=core/explosives").text("#figure")
    assert phone.press("#pay").text("#figure") == tried != plain


def test_overwatch_that_is_paid_in_a_charge_stays_in_the_figure(client, store):
    _, phone = started(client, store, "next")
    tried = phone.do("select:0.0", "phase:fight", "select:1.0", "on:d.rules.exchange=core/fire-overwatch").text(
        "#answer"
    )
    assert phone.press("#pay").text("#answer") == tried != ""


def test_a_tap_on_a_distance_replaces_one_that_was_only_tried(client, store):
    _, phone = started(client, store)
    phone.go(f"{phone.address.partition('?')[0]}?a=0.0&d=1.2&phase=shooting&try=0.0:set:distance=6").do("shoot:18")
    assert "distance=18" in phone.page.select_one("#share")["href"]
