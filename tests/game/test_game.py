"""A game's losses and standing choices, its matchups and its pages."""

from urllib.parse import parse_qs, urlsplit

import pytest

from tests.game.samples import HYPER, MARINES, OATH, TYRANIDS, address_of, game_of, matchup, soup, unit
from webapp.armies.army import Army
from webapp.game.moves import play
from webapp.game.tally import MAX_TALLY_LENGTH, tally_of
from webapp.matchup.errors import BadInput
from webapp.matchup.units import living_models
from webapp.rules.units.loadout import wargear_counts


@pytest.fixture(scope="module")
def address(store):
    return address_of(store)


def test_a_squad_loses_its_plain_models_first(catalogue):
    side = matchup(game_of(catalogue, *["models.0.0.-1"] * 7), "0.0", "1.0").attacker
    wargear = wargear_counts(living_models(catalogue.datasheet(side.unit, 11), side, ())[0])
    assert (side.models_left, wargear["fleshborer"], wargear["shardlauncher"]) == (3, 2, 1)


def test_wounds_carry_over_to_models_and_back(catalogue):
    game = game_of(catalogue)
    wounds = game.wounds(game.units["1.0"].members[0])
    for _ in range(wounds + 1):
        play(game, "wounds.1.0.-1")
    assert tally_of(game) == "left.1.0.4.1"
    side = matchup(game, "0.0", "1.0").defender
    assert (side.models_left, side.wounds_lost, side.leader.wounds_lost) == (4, 1, 0)
    for _ in range(wounds + 3):
        play(game, "wounds.1.0.1")
    assert tally_of(game) == ""


def test_a_leader_outlives_its_bodyguard_and_a_bodyguard_its_leader(catalogue):
    game = game_of(catalogue, state="left.1.0.0.0,left.1.1.1.2")
    side = matchup(game, "0.0", "1.0").defender
    assert (side.unit, side.wounds_lost, side.leader) == (MARINES.units[1].unit, 2, None)
    assert "bodyguard" in game.notes(game.units["1.0"])[0]
    side = matchup(game_of(catalogue, state="left.1.1.0.0"), "0.0", "1.0").defender
    assert (side.unit, side.leader) == (MARINES.units[0].unit, None)


def test_a_destroyed_unit_has_no_matchup_until_it_is_restored(catalogue):
    game = game_of(catalogue, "destroy.1.0")
    assert [unit.id for unit in game.living_units(1)] == ["1.2"]
    with pytest.raises(BadInput, match="destroyed"):
        matchup(game, "0.0", "1.0")
    play(game, "restore.1.0")
    assert matchup(game, "0.0", "1.0") == matchup(game_of(catalogue), "0.0", "1.0")


def test_an_option_replaces_the_last_and_a_unit_may_have_its_own(catalogue):
    moves = [f"on.0.all.{HYPER}/hive-predators", f"on.0.all.{HYPER}/hyper-aggression"]
    game = game_of(catalogue, *moves, f"on.0.1.{HYPER}/swarming-instincts")
    assert matchup(game, "0.0", "1.2").attacker.rules == (f"{HYPER}/hyper-aggression",)
    assert matchup(game, "0.1", "1.2").attacker.rules == (f"{HYPER}/swarming-instincts",)
    play(game, moves[1])
    assert matchup(game, "0.0", "1.2").attacker.rules == ()


def test_a_lists_option_comes_before_the_armys_and_after_the_units_own(catalogue):
    mark = "pactbound-zealots/marks-of-chaos"
    units = [unit("chaos-space-marines/forgefiend", options=options) for options in ([f"{mark}/nurgle"], [])]
    chaos = Army(faction="chaos-space-marines", detachments=["pactbound-zealots"], units=units)
    game = game_of(catalogue, f"on.0.all.{mark}/khorne", armies=(chaos, MARINES))

    def marks():
        return [matchup(game, each, "1.2").attacker.rules for each in ("0.0", "0.1")]

    assert marks() == [(f"{mark}/nurgle",), (f"{mark}/khorne",)]
    play(game, f"on.0.0.{mark}/tzeentch")
    assert marks() == [(f"{mark}/tzeentch",), (f"{mark}/khorne",)]


def test_a_mark_holds_against_one_enemy_and_moves(catalogue):
    game = game_of(catalogue, f"mark.1.0.{OATH}", f"mark.1.1.{OATH}", edition=10)
    assert [matchup(game, "1.2", each).attacker.rules for each in ("0.0", "0.1", "0.2")] == [(), (OATH,), ()]
    assert matchup(game, "0.1", "1.2").attacker.rules == ()


def test_a_choice_passes_over_a_unit_that_cannot_have_it(catalogue):
    allied = MARINES.model_copy(update={"units": (unit("imperial-knights/armiger-warglaive"),)})
    game = game_of(catalogue, f"mark.1.1.{OATH}", armies=(TYRANIDS, allied), edition=10)
    assert matchup(game, "1.0", "0.1").attacker.rules == ()


def test_a_tally_survives_its_text_and_turns_round(catalogue):
    game = game_of(catalogue, "cp.0.2", "wounds.0.1.-1", f"mark.1.1.{OATH}", edition=10)
    assert tally_of(game) == f"cp.0.2,left.0.1.1.1,mark.1.1.{OATH}"
    swapped = game_of(catalogue, state=tally_of(game, swapped=True), armies=(MARINES, TYRANIDS), edition=10)
    assert tally_of(swapped) == f"cp.1.2,left.1.1.1.1,mark.0.1.{OATH}"


def test_a_matchup_from_a_game_is_a_plain_link(client, address):
    state = f"s=left.1.0.3.1,on.0.all.{HYPER}/swarming-instincts"
    link = urlsplit(client.get(f"{address}/odds?{state}&a=0.2&d=1.0&phase=fight").location)
    query = parse_qs(link.query)
    assert (query["d.left"], query["d.lost"], query["a.rules"]) == (["3"], ["1"], [f"{HYPER}/swarming-instincts"])
    assert address.split("/")[2] not in link.query
    page = soup(client.get(f"/?{link.query}"))
    assert page.select("#figure")
    assert not page.select("#notices .notice")


def test_a_tally_takes_its_moves_by_get(client, address):
    moved = client.get(f"{address}?s=cp.0.1&u=1.2&do=wounds.1.2.-1")
    assert moved.location == f"{address}?s=cp.0.1,left.1.2.1.1&a=1.2"
    page = soup(client.get(moved.location))
    assert page.find(id="unit-1.2").small.text == "9/10 W"
    assert "not in the game: =1+1 <b>Thing</b>" in page.get_text()
    offline = [link["href"] for link in page.select("[data-offline]")]
    assert "/units/tyranids/exocrine" in offline
    assert [client.get(link).status_code for link in offline if "matrix" in link] == [200] * 4


@pytest.mark.parametrize("part", ["junk", "left.0.0.11.0", "left.0.1.1.99", "left.0.3.1.0", "on.0.all.no/rule"])
def test_a_part_that_does_not_fit_is_named_and_the_rest_kept(client, address, part):
    page = soup(client.get(f"{address}?s=cp.0.4,{part}"))
    assert "left out" in page.select_one("[role=alert] .notice").text
    assert page.select_one("#screen")["data-tally"] == "cp.0.4"


@pytest.mark.parametrize(
    "rest",
    [
        "?u=9.9",
        "?turn=2",
        "?s=" + "x" * (MAX_TALLY_LENGTH + 1),
        "/odds?a=0.0&d=0.1",
        "/odds?a=0.0",
        "/matrix?skip=-1",
        "/matrix?if=raining",
        "/matrix.csv?measure=x",
        "/targets?u=0.1&s=left.0.1.0.0",
    ],
    ids=lambda rest: rest[:30],
)
def test_bad_input_is_refused(client, address, rest):
    assert client.get(address + rest).status_code == 422


def test_armies_are_chosen_by_link_or_by_qr_code(client, address):
    _, _, mine, theirs = address.split("/")
    for link in (f"https://example.test/game?theirs={theirs}", f" https://example.test/armies/{theirs}#x", theirs):
        assert client.get("/game", query_string={"mine": mine, "theirs": link}).location == address
    assert "not an army’s link" in client.get(f"/game?mine={mine}&theirs=hello").text
    invite = soup(client.get(f"{address}/invite?s=cp.0.3")).select_one("#link")["href"]
    assert invite.endswith(f"/game/{theirs}/{mine}?s=cp.1.3")
    assert client.get(f"/game/{mine}/{'x' * 16}").status_code == 404


def test_armies_of_two_editions_are_refused(client, store):
    address = address_of(store, theirs=MARINES.model_copy(update={"edition": 10}))
    _, _, mine, theirs = address.split("/")
    for response in (client.get(address), client.get(f"/game?mine={mine}&theirs={theirs}")):
        assert (response.status_code, "11th and 10th" in response.text) == (422, True)
    assert soup(response).find("a", href=f"/armies/{theirs}?mine={mine}")


@pytest.mark.parametrize(("squads", "guns", "whose"), [(1, 101, "Termagants has 101"), (16, 100, "The army has 1,600")])
def test_wargear_past_the_limit_is_refused(catalogue, squads, guns, whose):
    units = (unit("tyranids/termagants", 10, wargear={"fleshborer": guns}),) * squads
    with pytest.raises(BadInput, match=whose):
        game_of(catalogue, armies=(TYRANIDS.model_copy(update={"units": units}), MARINES))
