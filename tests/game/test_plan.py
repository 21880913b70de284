"""A game's plan, and what can kill a unit."""

from itertools import count

import pytest

from tests.game.samples import EATERS, MARINES, TYRANIDS, Played, game_of, setup_of, soup, unit
from webapp.armies.army import Army
from webapp.armies.list_parser import read_army
from webapp.game.moves import play
from webapp.game.plan import GamePlan
from webapp.game.plan_steps import PlanSteps, fits_a_matchup
from webapp.game.plan_threats import Threats
from webapp.matchup.errors import BadInput

SHOOTING = ("first=0", "next", "next")
TAU = Army(
    faction="tau-empire",
    units=[
        unit("tau-empire/stealth-battlesuits", 5),
        unit("tau-empire/hammerhead-gunship"),
        unit("tau-empire/riptide-battlesuit"),
        unit("tau-empire/broadside-battlesuits"),
    ],
)
KNIGHT = Army(faction="imperial-knights", units=[unit("imperial-knights/knight-crusader", points=400)])


def planned(game, phase="shooting", player=0, earlier="", selected=()):
    asked = GamePlan(game, player, phase, [game.units[each] for each in selected], player)
    return asked, asked.solve(earlier)


def pairs(game, **options):
    asked, plan = planned(game, **options)
    return [(asked.attackers[s.attack.attacker].unit.id, asked.enemies[s.attack.defender].id) for s in plan.steps]


def play_through(game, phase="shooting", player=0):
    """Enters each first step's likeliest result, and checks every step of every plan against its matchup."""
    earlier, entered = "", []
    while (found := planned(game, phase, player, earlier))[1].steps:
        asked, plan = found
        steps = PlanSteps(asked, plan)
        assert plan.value >= plan.baseline - 1e-9
        for step in plan.steps:
            if fits_a_matchup(attack := steps.attack(step.attacks)):
                shown = attack.answer(game).result.outcome.wounds_lost
                assert shown == pytest.approx(step.result.outcome.wounds_lost, abs=1e-9), attack.tried
        first, earlier = plan.steps[0], asked.outline(plan)
        chances, attack = first.result.outcome.wounds_lost, steps.attack(first.attacks)
        play(game, attack.result_move(game, chances.index(max(chances))))
        entered.append((attack.attackers[0].id, attack.defender.id, first.attack))
        game.calculator.meter.spent = 0
    return entered


@pytest.mark.parametrize(("edition", "phase"), [(11, "shooting"), (10, "shooting"), (11, "fight")])
def test_every_unit_acts_once_and_each_step_opens_with_its_figure(catalogue, edition, phase):
    game = game_of(catalogue, *SHOOTING, "cp.0=3", armies=(MARINES, TYRANIDS), edition=edition)
    entered = play_through(game, phase)
    assert {attacker for attacker, *_ in entered} == {"0.0", "0.2"}
    assert game.state.cp(0) == 3 - sum(pick.rule.entry.cp for *_, attack in entered for pick in attack.picks)


def test_a_real_armys_whole_phase_fires_each_weapon_once(catalogue, shared):
    names = "11e-gwapp-tau-empire-9.txt", "11e-gwapp-world-eaters-1.txt"
    armies = [read_army(catalogue, (shared / "lists" / name).read_bytes(), 11).army for name in names]
    game = game_of(catalogue, *SHOOTING, "cp.0=2", armies=armies)
    for each in (*game.living_units(0)[7:], *game.living_units(1)[7:]):
        play(game, f"destroy.{each.id}")
    fired = [(attacker, weapon) for attacker, _, attack in play_through(game) for weapon in attack.weapons]
    assert len({attacker for attacker, _ in fired}) == 7
    assert len(fired) == len(set(fired))


def test_the_rest_of_a_split_keeps_its_targets_and_its_one_reroll(catalogue):
    game = game_of(catalogue, *SHOOTING, "cp.0=1", "wounds.1.1=9", armies=(KNIGHT, TYRANIDS))
    asked, plan = planned(game)
    declared = {(asked.enemies[step.attack.defender].id, step.attack.weapons) for step in plan.steps}
    assert len(declared) > 1
    entered = play_through(game)
    assert {(defender, attack.weapons) for _, defender, attack in entered} == declared
    rerolls = [pick for *_, attack in entered for pick in attack.setup.sides["attacker"].on if pick.rule.entry.cp]
    assert len(rerolls) == plan.command_points == 1 - game.state.cp(0)


def test_a_result_records_the_observers_and_their_marks(catalogue):
    game = game_of(catalogue, *SHOOTING, "cp.0=0", armies=(TAU, EATERS))
    asked, plan = planned(game)
    observers = {asked.attackers[each.giver].unit.id for each, _ in plan.marks}
    assert "0.0" in observers
    entered = play_through(game)
    assert {key for key in game.units if "observer" in game.states(game.units[key])} == observers
    for attacker, _, attack in entered:
        on = {pick.rule.name for pick in attack.setup.sides["attacker"].on}
        assert attacker not in observers or not on & {"For the Greater Good", "Forward Observers"}
    assert sum(choice.pick == "stealth-battlesuits/forward-observers" for choice in game.state.choices) == 1


def test_the_plan_follows_what_the_game_knows(catalogue):
    def steps(*moves, **options):
        return pairs(game_of(catalogue, *SHOOTING, *moves), **options)

    assert {attacker for attacker, _ in steps()} == {"0.0", "0.1", "0.2"}
    assert {attacker for attacker, _ in steps(selected=["0.1"])} == {"0.1"}
    gone = "acted.0.0.shooting=yes", "state.0.1.fell-back=yes", "state.0.2.reserve=yes"
    assert steps(*gone) == []
    for move in ("worth.1.0=ignore", "state.1.0.engaged=yes", "embarked.1.0=1.2"):
        assert {defender for _, defender in steps(move)} == {"1.2"}
    assert ("0.1", "1.0") in steps()
    for move in ("rule-out.0.1.1.0.shooting=yes", "distance.0.1.1.0=48", "only.0.1.shooting=1.2", "worth.1.2=must"):
        assert ("0.1", "1.2") in steps(move)
    assert steps("rule-out.0.1.1.0.shooting=yes", "end-turn", "end-turn") == steps("end-turn", "end-turn")


@pytest.mark.parametrize(
    "moves", [("charge.0.2.1.1=7", "charge.0.2.1.1=landed", "next"), ("next", "next", "fighting.0.2.1.1=yes")]
)
def test_a_unit_fights_the_enemy_that_it_is_known_to_be_fighting(catalogue, moves):
    game = game_of(catalogue, *SHOOTING, *moves, armies=(TYRANIDS, EATERS))
    assert pairs(game, phase="fight") == [("0.2", "1.1")]


def test_a_unit_in_one_fight_is_no_threat_to_another_enemy(catalogue):
    game = game_of(catalogue, *SHOOTING, "charge.0.2.1.1=landed", "next", armies=(TYRANIDS, EATERS))
    assert [each.id for each in Threats(game, game.units["1.1"], "fight").units] == ["0.2"]
    assert Threats(game, game.units["1.0"], "fight").units == []
    play(game, "worth.1.1=ignore")
    assert pairs(game, phase="fight") == []


FOUGHT = ("first=0", "charge.0.2.1.0=landed", "end-turn", "end-turn", "next", "next")
"""The Haruspex is still fighting the Terminators, a round later."""


def test_a_fight_from_an_earlier_turn_shapes_the_shooting(catalogue):
    game = game_of(catalogue, *FOUGHT)
    assert {attacker for attacker, target in pairs(game) if target == "1.0"} <= {"0.2"}
    assert Threats(game, game.units["1.0"], "shooting").units == [game.units["0.2"]]
    into, out_of = (setup_of(game, "0.2", each) for each in ("1.0", "1.2"))
    assert (into.matchup.distance, "engaged" in into.sides["attacker"].force.states) == (None, True)
    assert "engaged-elsewhere" in out_of.matchup.situation
    play(game, "end-turn")
    assert {target for attacker, target in pairs(game, player=1) if attacker == "1.0"} == set()
    assert "target-engaged" in setup_of(game, "1.2", "0.2").matchup.situation


def test_shooting_at_a_monster_in_a_fight_is_at_minus_one_to_hit(catalogue):
    def hits(*moves):
        game = game_of(catalogue, *moves)
        return sum(row.working.stages.hits for row in game.calculator.solve(setup_of(game, "1.2", "0.2")).rows)

    assert hits(*FOUGHT) == pytest.approx(hits() * 3 / 4)


@pytest.mark.parametrize("move", ["state.0.2.engaged=no", "state.1.0.fell-back=yes", "destroy.1.0"])
def test_a_fight_is_over_for_both_units_at_once(catalogue, move):
    game = game_of(catalogue, *FOUGHT)
    assert [game.states(game.units[each]) for each in ("0.2", "1.0")] == [["engaged"]] * 2
    play(game, move)
    assert not any("engaged" in game.states(each) for each in game.units.values())


def test_nobody_is_left_to_fight_once_the_only_charger_has(catalogue):
    assert pairs(game_of(catalogue, "charge.0.2.1.0=landed", "result.0.2.1.0.fight=3"), phase="fight") == []
    untold = game_of(catalogue, "result.0.2.1.0.fight=3")
    assert {attacker for attacker, _ in pairs(untold, phase="fight")} == {"0.0", "0.1"}


def test_melee_is_split_only_between_enemies_that_the_unit_is_fighting(catalogue):
    moves = ("first=0", *["next"] * 4, "wounds.1.2=2", "fighting.0.2.1.0=yes", "fighting.0.2.1.2=yes")
    assert sorted(pairs(game_of(catalogue, *moves), phase="fight")) == [("0.2", "1.0"), ("0.2", "1.2")]
    assert len(pairs(game_of(catalogue, *moves[:-2]), phase="fight", selected=["0.2"])) == 1


def test_each_step_of_a_whole_army_at_one_target_opens_with_its_running_figure(catalogue):
    army = Army(faction="tau-empire", units=[unit("tau-empire/strike-team", 10, 70)] * 13)
    game = game_of(catalogue, *SHOOTING, armies=(army, KNIGHT))
    asked, plan = planned(game)
    attack = PlanSteps(asked, plan).attack((last := plan.steps[-1]).attacks)
    assert (len(attack.attackers), fits_a_matchup(attack), last.lineup.fits_a_link) == (13, True, True)
    assert attack.answer(game).result.outcome.wounds_lost == pytest.approx(last.result.outcome.wounds_lost, abs=1e-9)


def test_a_stratagem_that_is_used_or_unwanted_is_not_planned(catalogue):
    def spent(*moves):
        return planned(game_of(catalogue, *SHOOTING, "cp.0=3", *moves, armies=(KNIGHT, MARINES)))[1].command_points

    assert spent() == 1
    assert spent("without.0.core/command-re-roll=yes") == 0
    assert spent("pay.0.0.core/command-re-roll/a-hit-roll") == 0


def test_a_priority_is_hidden_from_the_opponent(catalogue):
    game = game_of(catalogue, *SHOOTING)
    assert "Rhino" not in play(game, "worth.1.2=must").said
    assert set(GamePlan(game, 0, "shooting", seat=1).priorities.values()) == {"usual"}


@pytest.mark.parametrize(
    "move",
    [
        "rule-out.0.9.1.0.shooting=yes",
        "without.0.nothing=yes",
        "worth.1.0=triple",
        "only.0.0.fight=1.9",
        "result.0.1.1.2.shooting=1|0.1:plan:mark.1.2=nothing",
        "result.0.1.1.2.shooting=1|0.1:plan:nonsense",
    ],
)
def test_a_wrong_move_is_refused_and_changes_nothing(catalogue, move):
    game = game_of(catalogue, *SHOOTING)
    before = dict(game.state.fields)
    with pytest.raises(BadInput):
        play(game, move)
    assert game.state.fields == before


def test_an_outline_that_does_not_fit_is_passed_over(catalogue):
    many = Army(faction="tyranids", units=[unit("tyranids/exocrine")] * 7)
    game = game_of(catalogue, *SHOOTING, armies=(many, many))
    _, plan = planned(game, earlier="0-1.2.3,1-99,9-1,s3,2s2,3:core/nothing,,-,4-.")
    assert len(plan.steps) == 7
    assert plan.value > plan.baseline


def test_the_plans_address_gives_the_same_plan_and_works_without_a_script(client, store):
    game = Played(client, store, (TAU, EATERS))
    game.play(*SHOOTING)
    page = soup(client.get(f"/games/{game.id}?tab=plan"))
    address = page.select_one("#screen")["data-address"]
    assert soup(client.get(address)).select("#taps") == page.select("#taps")
    for step in page.select("a.step"):
        figure = step.select_one(".outlook b").text
        assert soup(client.get(step["href"])).select_one("#figure").text == figure
    for entered in count():
        if not (buttons := page.select("#result-sheet [name=move]")):
            break
        page = soup(
            client.post(page.select_one("#taps")["action"], data={"move": buttons[0]["value"]}, follow_redirects=True)
        )
        assert not page.select("#notices .notice")
        assert entered < 12
    assert page.select_one("#nothing").text == "No unit is left to shoot."


@pytest.mark.parametrize("mode", ["shooting", "fight", "both"])
def test_each_set_that_can_kill_opens_with_its_chance(catalogue, mode):
    game = game_of(catalogue, *SHOOTING, "cp.0=2", "wounds.1.1=5", armies=(TYRANIDS, EATERS))
    answers = Threats(game, game.units["1.1"], mode).answers
    assert answers[0].chances[0] == 0.5
    for chances, found, _, attack in answers:
        assert found.destroyed >= max(chances, default=0)
        assert attack.answer(game).result.outcome.destroyed == pytest.approx(found.destroyed, abs=1e-9)


def test_what_can_kill_that_gives_sets_and_says_what_is_out_of_reach(client, store):
    game = Played(client, store, (TAU, EATERS))
    game.play(*SHOOTING)
    page = soup(client.get(f"/games/{game.id}/threats?u=1.1"))
    assert page.select_one(".kill-set h2").text.startswith("For 50%")
    game.play(*(f"acted.0.{key}.shooting=yes" for key in (1, 2, 3)))
    page = soup(client.get(f"/games/{game.id}/threats?u=1.1"))
    assert page.select_one("#out-of-reach").text == "No set of these units reaches 50%."
    assert [name.text for name in page.select(".kill-set .what b")] == ["Stealth"]
