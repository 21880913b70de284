"""Turns, and what a game remembers for how long."""

import pytest

from tests.game.samples import EATERS, MARINES, OATH, SMOKE, TYRANIDS, game_of, matchup, setup_of, unit
from webapp.armies.army import Army
from webapp.game import choices, losses, turns
from webapp.game.moves import play
from webapp.game.names import short_names
from webapp.matchup.errors import BadInput
from webapp.matchup.ranges import at_usual_distance

BLADES = "army/blessings-of-khorne/warp-blades"


def where(game):
    return game.state.when, game.state.cp(0), game.state.cp(1)


def destroyed(game, *pair):
    return game.calculator.solve(setup_of(game, *pair)).outcome.destroyed


def test_next_goes_through_five_rounds_and_grants_cp_in_each_command_phase(catalogue):
    game = game_of(catalogue, "first=1")
    assert where(game) == ("1.1.command", 1, 1)
    seen = [(play(game, "next"), where(game))[1] for _ in range(49)]
    assert seen[3:5] == [("1.1.fight", 1, 1), ("1.0.command", 2, 2)]
    assert (seen[-1], game.state.ended) == (("5.0.fight", 10, 10), False)
    play(game, "next")
    assert game.state.ended


def test_a_next_that_names_a_phase_already_left_changes_nothing(catalogue):
    game = game_of(catalogue, "next", *["next@1.0.command"] * 2, *["end-turn@1.0.command"] * 2)
    assert where(game) == ("1.1.command", 2, 2)


def test_a_paid_stratagem_holds_for_every_shooter_until_its_phase_ends(catalogue):
    game = game_of(catalogue, "first=0", "next", "next", f"pay.1.2.{SMOKE}")
    assert [matchup(game, each, "1.2").defender.rules for each in ("0.0", "0.1")] == [(SMOKE,)] * 2
    assert (matchup(game, "0.1", "1.0").defender.rules, game.state.cp(1)) == ((), 0)
    assert destroyed(game, "0.1", "1.2") < destroyed(game_of(catalogue), "0.1", "1.2")
    play(game, "next")
    assert matchup(game, "0.1", "1.2").defender.rules == ()


def test_a_stratagem_that_is_paid_ahead_of_its_phase_lasts_through_it(catalogue):
    game = game_of(catalogue, "first=0", f"pay.1.2.{SMOKE}", "next", "next")
    assert matchup(game, "0.1", "1.2").defender.rules == (SMOKE,)


@pytest.mark.parametrize(
    ("moves", "reason"),
    [
        (["cp.1=0"], "Smokescreen: costs 1 CP, with none left."),
        (["cp.1=5", f"pay.1.3.{SMOKE}"], "Smokescreen: already used this phase."),
        (["state.1.2.battle-shocked=yes"], "Smokescreen: the unit is Battle-shocked."),
        (
            ["cp.1=5", "pay.1.2.core/command-re-roll/a-save"],
            "Smokescreen: the unit has had Command Re-roll this phase.",
        ),
    ],
)
def test_a_stratagem_that_cannot_be_used_says_why(catalogue, moves, reason):
    two_rhinos = MARINES.model_copy(update={"units": (*MARINES.units, MARINES.units[2])})
    game = game_of(catalogue, "first=0", "next", "next", *moves, armies=(TYRANIDS, two_rhinos))
    before = dict(game.state.fields)
    with pytest.raises(BadInput) as refused:
        play(game, f"pay.1.2.{SMOKE}")
    assert (refused.value.message, game.state.fields) == (reason, before)


def test_a_once_per_battle_rule_is_used_up(catalogue):
    game = game_of(catalogue, "first=0", "pay.0.0.core/insane-bravery", "end-turn", "end-turn")
    with pytest.raises(BadInput, match="already used in this battle"):
        play(game, "pay.0.1.core/insane-bravery")


def test_a_mark_ends_at_its_owners_next_command_phase(catalogue):
    game = game_of(catalogue, f"mark.1.1.{OATH}=yes", "first=1", "end-turn", edition=10)
    assert matchup(game, "1.2", "0.1").attacker.rules == (OATH,)
    play(game, "end-turn")
    assert matchup(game, "1.2", "0.1").attacker.rules == ()
    assert [rule.name for rule in turns.asked_now(game, 1)] == ["Oath of Moment"]


def test_blessings_are_asked_for_at_the_start_of_each_round_and_end_with_it(catalogue):
    game = game_of(catalogue, "first=0", f"on.1.all.{BLADES}=yes", armies=(TYRANIDS, EATERS))

    def now():
        asked = [rule.name for rule in turns.asked_now(game, 1)]
        rules = matchup(game, "1.0", "0.0", "fight").attacker.rules
        play(game, "end-turn")
        return asked, rules

    asked = ["Blessings of Khorne"]
    assert [now(), now(), now()] == [(asked, (BLADES,)), ([], (BLADES,)), (asked, ())]


def test_moves_hold_for_the_turn_and_places_until_the_unit_moves(catalogue):
    told = ("stationary", "cover", "synapse-range", "battle-shocked")
    game = game_of(catalogue, "first=0", *(f"state.0.1.{name}=yes" for name in told))
    exocrine = game.units["0.1"]
    assert ("stationary" in matchup(game, "0.1", "1.2").situation, matchup(game, "1.2", "0.1").situation) == (
        True,
        ("cover",),
    )
    play(game, "end-turn")
    play(game, "end-turn")
    assert game.states(exocrine) == ["cover", "synapse-range", "battle-shocked"]
    play(game, "state.0.1.stationary=yes")
    play(game, "state.0.1.advanced=yes")
    assert game.states(exocrine) == ["synapse-range", "battle-shocked", "advanced"]


def test_battle_shock_wears_off_in_10th_edition(catalogue):
    game = game_of(catalogue, "first=0", "state.0.1.battle-shocked=yes", "end-turn", edition=10)
    assert game.states(game.units["0.1"]) == ["battle-shocked"]
    play(game, "end-turn")
    assert game.states(game.units["0.1"]) == []


def test_synapse_range_is_recorded(catalogue, odds):
    stealers = Army(faction="tyranids", units=[unit("tyranids/genestealers", 10)])
    game = game_of(catalogue, "state.0.0.synapse-range=yes", armies=(stealers, EATERS))
    attacker, defender = {"unit": "tyranids/genestealers", "size": 10}, {"unit": EATERS.units[0].unit, "size": 10}
    within, without = (
        odds({**attacker, "state": state}, defender, phase="fight")["destroyed"] for state in (["synapse-range"], [])
    )
    assert destroyed(game, "0.0", "1.0", "fight") == pytest.approx(within)
    assert within > 2 * without


def test_a_distance_holds_both_ways_until_the_next_movement_phase(catalogue):
    game = game_of(catalogue, "first=0", "next")
    usual = matchup(game, "0.1", "1.2")
    assert usual.distance == at_usual_distance(game.calculator, usual).distance == 36
    for move in ("distance.0.1.1.2=9", "end-turn"):
        play(game, move)
    assert [matchup(game, *pair).distance for pair in (("0.1", "1.2"), ("1.2", "0.1"), ("0.1", "1.0"))] == [9, 9, 36]
    play(game, "next")
    assert matchup(game, "0.1", "1.2").distance == 36


def test_passengers_fire_through_the_firing_deck_and_leave_a_wreck(catalogue):
    orks = Army(faction="orks", units=[unit("orks/trukk"), unit("orks/boyz", 10)])
    game = game_of(catalogue, "embarked.0.1=0.0", "models.0.1=4", "state.1.0.reserve=yes", armies=(orks, MARINES))
    [boyz] = matchup(game, "0.0", "1.2").attacker.passengers
    assert (boyz.unit, sum(boyz.weapons.values())) == ("orks/boyz", 4)
    assert [each.id for player in (0, 1) for each in game.on_table(player)] == ["0.0", "1.2"]
    play(game, "destroy.0.0")
    assert [each.id for each in game.on_table(0)] == ["0.1"]


def test_an_observer_is_not_guided(catalogue):
    tau = Army(faction="tau-empire", units=[unit("tau-empire/pathfinder-team", 10)] * 2)
    guided = "army/for-the-greater-good"
    game = game_of(catalogue, f"mark.0.2.{guided}=yes", "state.0.1.observer=yes", armies=(tau, MARINES))
    assert [matchup(game, each, "1.2").attacker.rules for each in ("0.0", "0.1")] == [(guided,), ()]


def test_a_supporters_help_ends_with_it(catalogue):
    tau = Army(faction="tau-empire", units=[unit("tau-empire/strike-team", 10), unit("tau-empire/commander-shadowsun")])
    game = game_of(catalogue, armies=(tau, MARINES))
    aura = next(rule.id for rule in choices.supporters(game, 0).values() if "shadowsun" in rule.id and rule.effects)
    play(game, f"on.0.0.{aura}=yes")
    assert matchup(game, "0.0", "1.2").attacker.rules == (aura,)
    play(game, "destroy.0.1")
    assert (aura in choices.supporters(game, 0), matchup(game, "0.0", "1.2").attacker.rules) == (False, ())


def test_a_result_takes_wounds_marks_the_unit_and_moves_on_to_its_phase(catalogue):
    game = game_of(catalogue)
    said = play(game, "result.1.0.0.0.shooting=8").said
    chances = game.calculator.solve(setup_of(game_of(catalogue), "1.0", "0.0")).outcome.models_slain
    mean = sum(count * chance for count, chance in enumerate(chances))
    assert said == f"Terminator into Termagants: 8 slain, {mean:.1f} expected, a top {sum(chances[8:]):.0%} roll."
    assert (game.state.when, game.has_acted(game.units["1.0"], "shooting")) == ("1.1.shooting", True)
    wounds = game.wounds_left(game.units["1.0"])
    play(game, f"result.0.2.1.0.fight={sum(wounds[:5]) + 2}")
    assert (game.state.when, game.wounds_left(game.units["1.0"])) == ("1.1.fight", [wounds[5] - 2])
    play(game, "next")
    assert not game.has_acted(game.units["1.0"], "shooting")


def test_a_result_that_arrives_late_counts_and_leaves_the_turn_alone(catalogue):
    game = game_of(catalogue, "first=0", "end-turn", "result.0.2.1.2.fight@1.0.fight=4")
    assert (game.state.when, game.wounds_left(game.units["1.2"])) == ("1.1.command", [6])
    assert not game.has_acted(game.units["0.2"], "fight")


def test_the_defender_chooses_who_dies(catalogue):
    game = game_of(catalogue, "models.0.0=6", "wargear.0.0.shardlauncher=0", "result.1.2.0.0.shooting=2")
    counts = {each.id: each.left for each in losses.who_died(game, game.members["0.0"])}
    assert counts == {"fleshborer": 4, "shardlauncher": 0}
    assert "shardlauncher" not in matchup(game, "0.0", "1.2").attacker.wargear


def test_short_names_tell_units_apart():
    names = {
        "Crisis Sunforge Battlesuits": "Sunforge",
        "Crisis Starscythe Battlesuits": "Starscythe",
        "Commander in Coldstar Battlesuit": "Coldstar",
        "Commander Farsight": "Farsight",
        "Khorne Berzerkers": "Berzerkers",
        "Khârn the Betrayer": "Khârn",
        "Chaos Rhino": "Rhino",
        "Strike Team": "Strike Team",
        "Intercessor Squad": "Intercessor",
        "Assault Intercessor Squad": "Assault Intercessor",
        "Assault Intercessors with Jump Packs": "Jump Packs",
    }
    assert short_names(names) == names


def test_each_option_that_is_once_per_battle_is_counted_apart_and_a_slip_gives_it_back(catalogue):
    nexus = TYRANIDS.model_copy(update={"detachments": ("synaptic-nexus",)})
    game = game_of(catalogue, "first=0", armies=(nexus, MARINES), edition=10)
    [rule] = turns.asked_now(game, 0)
    first, second, third = (f"on.0.all.{pick.id}=yes" for pick in choices.picks_of([rule]))
    for move in (first, second, "end-turn", "end-turn", third, third.replace("yes", "no"), first):
        play(game, move)
    with pytest.raises(BadInput, match="already used in this battle"):
        play(game, second)
    assert [f"{choice}=yes" for choice in game.state.choices] == [first]
