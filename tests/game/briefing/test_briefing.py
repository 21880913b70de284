"""The briefing's conclusions, and its page."""

import gzip
import re
import zlib
from itertools import product

import pytest

from tests.game.samples import EATERS, HYPER, MARINES, TAU, TYRANIDS, Played, address_of, game_of, soup, unit
from tests.views.visit import Visit
from webapp.advice.plan.cheapest import KillSet, cheapest_sets
from webapp.armies.army import Army
from webapp.armies.store import save_army
from webapp.engine import limits
from webapp.game.briefing import briefing as briefings
from webapp.game.briefing import stratagems
from webapp.game.briefing.answers import CHANCE, matchup_of
from webapp.game.briefing.briefing import Briefing
from webapp.game.briefing.field import Field
from webapp.matchup.calculator import Calculator
from webapp.matchup.link import query_of

KNIGHTS = Army(faction="imperial-knights", units=[unit("imperial-knights/knight-paladin", points=400)])
GAUNTS = Army(faction="tyranids", units=[unit("tyranids/termagants", 10, 60)] * 2)
HAMMERHEADS = Army(faction="tau-empire", units=[unit("tau-empire/hammerhead-gunship")] * 2)


def briefing_of(catalogue, mine, theirs, **game):
    return Briefing(Calculator(catalogue), game_of(catalogue, armies=(mine, theirs), **game).state)


def address(store, mine, *others):
    return f"/armies/{save_army(store, mine)}/briefing?against={','.join(save_army(store, each) for each in others)}"


def test_the_search_finds_the_cheapest_of_all_sets(catalogue):
    mine = TAU.model_copy(update={"units": (*TAU.units, TAU.units[0])})
    briefing = briefing_of(catalogue, mine, TYRANIDS)
    answers = briefing._attack
    for target in briefing.enemies:
        own = [answers._options(each, target) for each in answers.units]
        options = [option for each in own for option in each]
        sets = (tuple(filter(None, chosen)) for chosen in product(*([None, *each] for each in own)))
        solved = (KillSet(each, answers.sequences.after(KillSet(each, None).attacks)) for each in sets if each)
        enough = [each.points for each in solved if each.destroyed >= CHANCE]
        found = cheapest_sets(answers.sequences, options, [CHANCE]).sets[CHANCE]
        assert (found.points, found.destroyed >= CHANCE) == (min(enough), True)


@pytest.mark.parametrize(("mine", "theirs"), [(TAU, MARINES), (EATERS, TYRANIDS), (TYRANIDS, KNIGHTS)])
def test_every_figure_opens_a_matchup_with_that_figure(client, store, mine, theirs):
    page = soup(client.get(address(store, mine, theirs)))
    assert all(page.select(f"{part} a") for part in (".threats", ".gains", ".ranges"))
    for link in page.select(".opponent li a"):
        opened = Visit(client, link["href"])
        assert (opened.text("#figure"), opened.text("#notices")) == ((link.select_one(".result b") or link.b).text, "")
    for link in page.select(".ranges td:nth-of-type(3) a"):
        assert link.small.text.replace(":", " charge") in Visit(client, link["href"]).text("#in-exchange")


def test_a_unit_that_the_whole_army_cannot_kill_is_the_weakness(catalogue):
    briefing, field = briefing_of(catalogue, GAUNTS, KNIGHTS), Field()
    [answer] = briefing.answers()
    assert (answer.enough, answer.points) == (False, None)
    field.add(briefing_of(catalogue, TAU, GAUNTS))
    field.add(briefing)
    assert field.weakest[:2] == ("Toughness 11+", 1)
    assert [list(row) for row in field.rows] == [["Light infantry"], ["Toughness 11+"]]


def test_a_kill_by_many_units_is_found_and_opens_with_its_figure(catalogue, client):
    squads = Army(faction="tau-empire", units=[unit("tau-empire/strike-team", 10, 70)] * 20)
    [answer] = briefing_of(catalogue, squads, MARINES.model_copy(update={"units": MARINES.units[2:]})).answers()
    assert (answer.enough, len(answer.found.attacks) > 6) == (True, True)
    opened = Visit(client, f"/?{query_of(matchup_of(answer.found.attacks))}")
    assert (opened.text("#figure"), opened.text("#notices")) == (f"{answer.found.destroyed:.0%}", "")


def test_an_attack_that_is_too_large_to_solve_gives_no_verdict(client, store, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PREPARING", 0)
    page = Visit(client, address(store, HAMMERHEADS, KNIGHTS))
    assert "Not known: some attacks on it are too large to solve." in page.text(".out-of-reach")
    assert "Not worked out, so not in this table: Knight Paladin." in page.text("#field")
    assert not re.search("Nothing can hurt|falls short|Weakest|no enemy", page.text("#field, .opponent"))


@pytest.mark.parametrize(("edition", "gap"), [(11, 7), (10, 8)])
def test_threat_ranges(catalogue, edition, gap):
    [found] = briefing_of(catalogue, GAUNTS, HAMMERHEADS, edition=edition).ranges()
    assert (found.move, found.charge.inches, found.longest_gun) == (10, gap, 72)
    assert found.charge.chance == pytest.approx(21 / 36)


def test_a_lone_operative_of_mine_does_not_shorten_their_guns(catalogue):
    mine = Army(faction="tyranids", units=[unit("tyranids/lictor", points=300), *GAUNTS.units])
    [hidden], [seen] = (briefing_of(catalogue, each, HAMMERHEADS).ranges() for each in (mine, GAUNTS))
    assert hidden.guns.inches == seen.guns.inches > 18


def test_stratagems_help_whoever_uses_them(catalogue):
    briefing = briefing_of(catalogue, TAU, MARINES)
    assert list(briefing.answers())
    assert list(briefing.threats())
    for player in (0, 1):
        gains = briefing.gains.of(player)
        assert [each.points for each in gains] == sorted((each.points for each in gains), reverse=True) != []
        for each in gains:
            before, after = map(each.goal.value, each.results)
            assert (after > before) == (each.attacker.player == player) == (each.side == "attacker")


def test_a_game_gives_its_army_choices_and_not_its_losses(catalogue):
    briefing = briefing_of(catalogue, TYRANIDS, MARINES, state=f"left.1.2.0.0,on.0.all.{HYPER}/hyper-aggression")
    assert briefing.counted == ["Hyper-adaptations: Hyper-aggression"]
    assert len(list(briefing.answers())) == 2
    assert "Hyper-adaptations" in briefing_of(catalogue, TYRANIDS, MARINES).not_counted


def test_a_free_mark_is_on_every_target(catalogue):
    briefing = briefing_of(catalogue, MARINES, EATERS, edition=10)
    setups = [each for answer in briefing.answers() for each in answer.found.attacks]
    assert {"army/oath-of-moment" in each.matchup.attacker.rules for each in setups} == {True}


def test_past_its_bounds_it_says_what_is_left_out(client, store, monkeypatch):
    monkeypatch.setattr(briefings, "MAX_ATTACKS", 1)
    monkeypatch.setattr(stratagems, "MAX_ATTACKS", 1)
    said = Visit(client, address(store, TAU, EATERS)).text(".small-print")
    assert "Left out, to keep the answer quick: Rhino" in said
    assert "Stratagems were not tried" in said


def test_units_that_are_left_out_are_not_said_to_have_an_answer(client, store, monkeypatch):
    monkeypatch.setattr(briefings, "MAX_ATTACKS", 1)
    mine = Army(faction="tau-empire", units=[unit("tau-empire/hammerhead-gunship")] * 3)
    theirs = Army(faction="tyranids", units=[unit("tyranids/ripper-swarms", 1, 500), KNIGHTS.units[0]])
    said = Visit(client, address(store, mine, theirs)).text(".out-of-reach")
    assert "each unit has an answer" not in said
    assert "Not worked out, to keep the answer quick: Knight Paladin" in said


def test_the_first_part_is_sent_before_any_odds_are_worked_out(client, store, monkeypatch):
    url, solve, solved = address(store, GAUNTS, KNIGHTS), Calculator.solve, []
    monkeypatch.setattr(Calculator, "solve", lambda *given, **more: solved.append(1) or solve(*given, **more))
    parts = iter(client.get(url, headers={"Accept-Encoding": "br, gzip"}).response)
    first = next(parts)
    assert (b"Working out Imperial Knights" in zlib.decompressobj(31).decompress(first), solved) == (True, [])
    assert gzip.decompress(first + b"".join(parts)) == client.get(url).data


def test_opponents_are_ids_or_links(client, store):
    mine, first, second = (save_army(store, each) for each in (GAUNTS, KNIGHTS, EATERS))
    given = {"against": [first, f"http://club.test/armies/{second} {first}", ""]}
    response = client.get(f"/armies/{mine}/briefing", query_string=given)
    assert response.location == f"/armies/{mine}/briefing?against={first},{second}"


def test_a_wrong_opponent_is_named_and_the_others_stay_ticked(client, store):
    tenth = save_army(store, EATERS.model_copy(update={"edition": 10}))
    nine = [KNIGHTS.model_copy(update={"name": f"List {number}"}) for number in range(9)]
    for url, ticked, said in (
        (address(store, GAUNTS, KNIGHTS) + ",<b>x", 1, "not an army’s link"),
        (address(store, GAUNTS, KNIGHTS) + f",{tenth}", 1, "11th and 10th edition"),
        (address(store, GAUNTS, *nine), 9, "up to 8 opponents"),
    ):
        response = client.get(url)
        assert (response.status_code, len(soup(response).select("[checked]"))) == (422, ticked)
        assert said in soup(response).select_one("main .notice").text
    assert client.get(f"/armies/{'x' * 16}/briefing").status_code == 404


@pytest.mark.parametrize(("mine", "theirs"), [(Army(), GAUNTS), (GAUNTS, Army())])
def test_an_empty_army(client, store, mine, theirs):
    assert Visit(client, address(store, mine, theirs)).text("#field h2")


def test_each_seat_of_a_game_has_its_own_briefing(client, store):
    for seat, enemy in zip(
        Played(client, store, (GAUNTS, KNIGHTS)).seats, ("Imperial Knights", "Tyranids"), strict=True
    ):
        tab = soup(client.get(seat)).find("a", string="Briefing")["href"]
        assert Visit(client, tab).text(".opponent h2 .defender").startswith(enemy)
    assert client.get(f"{address_of(store, GAUNTS, KNIGHTS)}/briefing").status_code == 200
