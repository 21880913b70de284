"""On a machine of any speed, a request is answered within 2 s or refused at once. The clock here is a false one."""

from types import SimpleNamespace

import pytest

from tests.engine.profiles import firing, gun, models, unit
from webapp.engine import cost, outlook, sequence
from webapp.matchup.advice import exchange, exchange_probes
from webapp.matchup.advice.exchange_attacks import Striker
from webapp.matchup.advice.exchange_sketch import halves_of
from webapp.rules.activating import Activator

SQUADS = {
    "phase": "fight",
    "charge": 7,
    "attacker": {"unit": "tyranids/termagants", "size": 20, "leader": {"unit": "Tyranid Prime with Lash Whip"}},
    "defender": {"unit": "adeptus-astartes/hellblaster-squad", "size": 10, "rules": ["Fire Overwatch"]},
}
TERMAGANTS = {"unit": "tyranids/termagants", "size": 20}
SHOT_BACK = {
    "phase": "shooting",
    "attacker": {**TERMAGANTS, "own_rule": ["hazardous"]},
    "defender": {"unit": "adeptus-astartes/intercessor-squad", "size": 10, "own_rule": ["shoots on death on 3+"]},
}
WEAKENED = {
    **SQUADS,
    "attacker": {"unit": "adeptus-astartes/bladeguard-veteran-squad", "size": 6, "own_rule": ["+30 attacks"]},
    "defender": {"unit": "necrons/necron-warriors", "size": 20, "rules": ["Fire Overwatch"]},
}
MONSTERS = {"phase": "fight", "attacker": {"unit": "tyranids/haruspex"}, "defender": {"unit": "Carnifexes", "size": 2}}
STRIKE_SQUAD = {"unit": "grey-knights/strike-squad", "size": 10, "leader": {"unit": "Brotherhood Techmarine"}}
CHOSEN_WARGEAR = "accursed-weapon bolt-pistol boltgun combi-weapon paired-accursed-weapons plasma-pistol power-fist"
DEFIANT_CHOSEN = {
    "unit": "chaos-space-marines/chosen",
    "size": 10,
    "wargear": dict.fromkeys(CHOSEN_WARGEAR.split(), 6),
    "leader": {"unit": "chaos-space-marines/warpsmith"},
    "support": {"unit": "chaos-space-marines/masters-of-the-maelstrom"},
    "own_rule": ["fights on death on 4+"],
}
GUNS = firing(*(gun(count=40, damage=1 + at % 3, strength=3 + at) for at in range(12)))
HORDE = unit(models(100, 4, 2, 3, feel_no_pain=2), models(100, 4, 4, 3, feel_no_pain=2))
HEAVY = {"attacker": GUNS, "defender": HORDE}
LEGIONARIES = {
    "unit": "chaos-space-marines/legionaries",
    "size": 10,
    "wargear": dict.fromkeys(
        ["boltgun", "flamer", "havoc-autocannon", "heavy-bolter", "lascannon", "meltagun", "missile-launcher"], 1
    ),
    "own_rule": ["on roll 3+: +1 strength", "precision"],
}
ABERRANTS = {
    "unit": "genestealer-cults/aberrants",
    "size": 10,
    "leader": {"unit": "genestealer-cults/abominant"},
    "support": {"unit": "genestealer-cults/biophagus"},
}
SPEEDS = (0.5, 1, 1.4, 1.7, 2, 2.5, 3, 5, 8)
"""The seconds that a request would take if nothing stopped it."""


@pytest.fixture
def machine(monkeypatch):
    """Its clock moves by `pace` for each step of a batch that lands, and by `overhead` for each activation."""
    clock, landed, activate = SimpleNamespace(now=0.0, pace=0.0, overhead=0.0), sequence._landed, Activator.activate

    def landing(arena, batch, vectors):
        clock.now += clock.pace * batch.cost(1)[0]
        return landed(arena, batch, vectors)

    def activating(*given, **more):
        clock.now += clock.overhead
        return activate(*given, **more)

    monkeypatch.setattr(cost, "thread_time", lambda: clock.now)
    monkeypatch.setattr(sequence, "_landed", landing)
    monkeypatch.setattr(Activator, "activate", activating)
    return clock


@pytest.fixture
def ask(client, machine):
    """Gives the answer, or None for a refusal, having checked that either came in time."""

    def timed(path, body, **speed):
        vars(machine).update(now=0.0, **speed)
        answer = client.post(f"/api/v1/{path}", json=body).json
        if "error" not in answer:
            assert machine.now < 2
            return answer
        assert "its limit of 3,000,000,000 steps or 1.5 s" in answer["error"]["message"]
        assert machine.now <= cost.AT_ONCE_SECONDS
        return None

    return timed


@pytest.fixture
def plain_run(ask, machine):
    """The pace at which the heavy matchup takes one second in one order."""
    ask("odds", {**HEAVY, "choices": {"weapon_order": "listed"}}, pace=1e-12)
    return 1e-12 / machine.now


def test_a_slower_machine_tries_fewer_orders_and_then_refuses(ask, machine, plain_run):
    ask("odds", HEAVY, pace=0.2 * plain_run)
    assert machine.now == pytest.approx(0.4)  # Two orders, and the better is not run again.
    assert ask("odds", HEAVY, pace=1.7 * plain_run)["exhaustive"] is False
    assert machine.now == pytest.approx(1.7)
    assert ask("odds", HEAVY, pace=2.2 * plain_run) is None


@pytest.mark.parametrize(("seconds_each", "answered"), [(0.1, True), (0.3, True), (0.7, False), (2, False)])
def test_focus_fire_is_judged_by_the_pace_of_its_first_attacker(ask, plain_run, seconds_each, answered):
    body = {"defender": HORDE, "attackers": [{"attacker": GUNS}] * 3}
    assert bool(ask("focus", body, pace=seconds_each * plain_run)) == answered


@pytest.mark.parametrize(("seconds_each", "answered"), [(0.2, True), (1, False)])
def test_a_comparison_is_judged_before_its_first_matchup_is_done(ask, plain_run, seconds_each, answered):
    pin = ask("odds", {**HEAVY, "situation": ["stationary"]}, pace=0)["url"]
    assert bool(ask("compare", {**HEAVY, "pin": pin}, pace=seconds_each * plain_run)) == answered


@pytest.mark.parametrize(
    ("attackers", "defender"),
    [
        ([firing(gun(count=10))] * 2 + [LEGIONARIES], ABERRANTS),
        ([LEGIONARIES] * 3, ABERRANTS),
    ],
)
def test_focus_fire_is_judged_by_the_preparing_of_its_later_attackers(ask, machine, monkeypatch, attackers, defender):
    body, spend = {"defender": defender, "attackers": [{"attacker": each} for each in attackers]}, cost.Meter.spend

    def spending(meter, work):
        spend(meter, work)
        machine.now += machine.preparing * work

    monkeypatch.setattr(cost.Meter, "spend", spending)
    monkeypatch.setattr(cost, "SEARCH_SHARE", 0)  # So that the clock shows only what the answer needs.
    ask("focus", body, preparing=1e-18)
    one_second = 1e-18 / machine.now
    answered = [bool(ask("focus", body, preparing=seconds * one_second)) for seconds in SPEEDS]
    assert answered[0]
    assert not answered[-1]


def test_what_the_verdict_lets_through_is_not_given_up_on_a_guess_or_a_count(machine):
    meter = cost.Meter()
    meter.bound()
    meter.expect(1, 0)
    machine.now = cost.VERDICT_SECONDS
    meter.charge(0)
    meter.foresee(0, 10)
    meter.spent = cost.REQUEST_WORK
    meter.charge(10_000_000)
    machine.now = 1.86
    with pytest.raises(cost.OverBudget):
        meter.charge(10_000_000)


def test_a_slow_machine_is_known_by_its_middle_drill():
    clock = iter([0, 1, 1, 1.0034, 2, 2.0001]).__next__
    assert outlook.slowness(clock) == pytest.approx(10)
    assert outlook.slowness(lambda: 0) == 1


def test_a_slow_machine_expects_more_of_an_exchange(ask, monkeypatch):
    assert ask("exchange", SQUADS)
    monkeypatch.setattr(cost, "slowness", lambda _: 100)
    assert ask("exchange", SQUADS) is None


def test_a_refused_exchange_names_the_rules_that_add_activations(client, monkeypatch):
    monkeypatch.setattr(cost, "REQUEST_WORK", 1)
    defiant = {**SQUADS, "attacker": DEFIANT_CHOSEN}
    said, plain = (client.post("/api/v1/exchange", json=body).json["error"]["message"] for body in (defiant, MONSTERS))
    assert said.endswith("Or try it without “Your own rule” or “Fire Overwatch”.")
    assert plain.endswith("fewer once-per-activation rules.")


def test_an_exchange_is_judged_by_a_few_of_its_activations(ask, machine):
    exact = ask("exchange", SQUADS, overhead=1e-6)
    one_second = 1e-6 / machine.now
    answers = [ask("exchange", SQUADS, overhead=seconds * one_second) for seconds in (0.6, 1.2, 1.9, 3, 10)]
    assert answers == [exact, exact, None, None, None]


@pytest.mark.parametrize("body", [SQUADS, {**SQUADS, "edition": 10, "attacker": TERMAGANTS}])
def test_an_exchange_is_in_time_though_the_machine_slows_after_the_verdict(ask, machine, monkeypatch, body):
    ask("exchange", body, overhead=1e-6)
    one_second, activate = 1e-6 / machine.now, Activator.activate

    def slowing(*given, **more):
        machine.now += 0.5 * machine.overhead * (machine.now > cost.VERDICT_SECONDS)
        return activate(*given, **more)

    monkeypatch.setattr(Activator, "activate", slowing)
    answered = [bool(ask("exchange", body, overhead=tenths / 10 * one_second)) for tenths in range(9, 17)]
    assert answered[0]
    assert not answered[-1]


@pytest.mark.parametrize("body", [SHOT_BACK, WEAKENED])
def test_a_rehearsal_meets_most_of_the_ways_that_each_unit_can_stand(client, monkeypatch, body):
    met = {}
    for kind in (Striker, exchange_probes.Prober):

        def striking(striker, stage, worlds, *more, strike=kind.strike):
            met[type(striker)] = [len(halves_of(worlds, side)) for side in (0, 1)]
            return strike(striker, stage, worlds, *more)

        monkeypatch.setattr(kind, "strike", striking)
    client.post("/api/v1/exchange", json=body)
    assert min(met[Striker]) > 10
    assert met[exchange_probes.Prober] == pytest.approx(met[Striker], rel=0.3)


def test_an_exchange_is_refused_before_it_sketches_too_many_ways_to_fight_on_death(ask, machine, monkeypatch):
    def sketching(worlds, side):
        machine.now += 20e-6 * len(worlds)
        return halves_of(worlds, side)

    monkeypatch.setattr(exchange_probes, "halves_of", sketching)
    body = {"phase": "fight", "attacker": STRIKE_SQUAD, "defender": DEFIANT_CHOSEN}
    assert ask("exchange", body, overhead=0.15) is None


def test_an_exchange_that_hurries_says_how_likely_that_is_to_matter(client, monkeypatch):
    whole = client.post("/api/v1/exchange", json=MONSTERS).json
    monkeypatch.setattr(cost, "AT_ONCE_SECONDS", -1)
    monkeypatch.setattr(cost, "HURRY_SECONDS", -1)
    cut = client.post("/api/v1/exchange", json=MONSTERS).json
    assert [(each["exhaustive"], len(each["warnings"])) for each in (whole, cut)] == [(True, 0), (False, 1)]
    assert "in up to 98.6% of outcomes, time ran out" in cut["warnings"][0]  # Wherever a Carnifex strikes back.


@pytest.mark.parametrize("body", [SQUADS, MONSTERS, {**MONSTERS, "phase": "shooting", "situation": ["within-6"]}])
def test_a_rehearsal_leaves_no_mark_on_the_answer(client, monkeypatch, body):
    rehearsed = client.post("/api/v1/exchange", json=body).json
    monkeypatch.setattr(exchange, "rehearse", lambda _: [])
    assert client.post("/api/v1/exchange", json=body).json == rehearsed
    assert rehearsed["defender"]["wounds_lost"]["mean"] > 0
