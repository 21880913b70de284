"""The defender chooses who dies, the sergeant included."""

from collections import Counter
from random import Random

import pytest

from tests.game.samples import MARINES, Phone, Played, game_of, matchup, unit
from webapp.armies.army import Army
from webapp.armies.list_parser import read_army
from webapp.game.losses import who_died
from webapp.game.moves import play
from webapp.matchup.errors import BadInput
from webapp.matchup.model import Squad
from webapp.matchup.squad_edits import possible_living, with_living, with_models_left, with_size
from webapp.matchup.units import living_models
from webapp.rules.units.loadout import default_models, model_counts

BOYZ = {"unit": "orks/boyz", "models_left": 3}
GUN = {"weapons": [{"attacks": 4, "strength": 20, "ap": -9, "damage": 1, "abilities": ["Torrent"]}]}


def models(sheet, squad):
    return living_models(sheet, squad, ())[0]


def nob_of(catalogue):
    return max(catalogue.datasheet("orks/boyz", 11).models, key=lambda kind: kind.wounds)


def test_a_squad_without_its_two_wound_leader_dies_sooner(odds, catalogue):
    usual, without = odds(GUN, BOYZ), odds(GUN, {**BOYZ, "living": {nob_of(catalogue).name: 0}})
    assert len(usual["wounds_lost"]["pmf"]) > len(without["wounds_lost"]["pmf"]) == 4
    assert without["destroyed"] == pytest.approx((5 / 6) ** 4 + 4 * (5 / 6) ** 3 / 6)


@pytest.mark.parametrize(
    ("living", "said"),
    [
        ({"Terminator Sergeant": 2}, "With 3 of 5 models left, Terminator Squad cannot have 2 × Terminator Sergeant."),
        ({"Terminator": 1}, "cannot have 1 × Terminator."),
        ({"Terminator": 3, "Terminator Sergeant": 1}, "cannot have"),
        ({"Sergeant Terminator": 0}, "has no model “Sergeant Terminator”"),
    ],
)
def test_models_that_cannot_be_left_are_refused(client, living, said):
    defender = {"unit": "adeptus-astartes/terminator-squad", "models_left": 3, "living": living}
    response = client.post("/api/v1/odds", json={"attacker": GUN, "defender": defender})
    assert response.status_code == 422
    assert said in response.json["error"]["message"]


def test_every_squad_can_lose_any_of_its_models(catalogue):
    tried = 0
    for sheet in catalogue.every_datasheet(11):
        everyone = default_models(sheet, size := sheet.sizes[-1])
        for left in {1, size // 2, size - 1} - {0}:
            squad = with_models_left(sheet, Squad(unit=sheet.id, size=size), left)
            for kind, counts in possible_living(everyone, left).items():
                for count in (counts[0], counts[-1]):
                    chosen = with_living(sheet, squad, kind.id, count)
                    living = models(sheet, chosen)
                    assert (len(living), model_counts(living)[kind.id]) == (left, count), sheet.id
                    assert Counter(living) <= Counter(everyone), sheet.id
                    assert Counter(models(sheet, with_models_left(sheet, chosen, 1))) <= Counter(living), sheet.id
                    assert models(sheet, with_models_left(sheet, chosen, size)) == everyone, sheet.id
                    assert with_size(sheet, chosen, sheet.sizes[0]).living is None
                    tried += 1
    assert tried > 1000


def test_the_matchup_page_takes_it_and_says_so(client):
    link = "/?a=tyranids/haruspex&d=adeptus-astartes/terminator-squad&d.left=3&tab=models&v=1"
    assert 'id="d.living.terminator-sergeant"' in client.get(link).text
    page = client.get(f"{link}&do=set:d.living.terminator-sergeant=0&do=set:d.left=2", follow_redirects=True)
    assert page.request.args["d.living"] == "terminator:2,terminator-sergeant:0"
    back = client.get(f"{page.request.full_path}&do=set:d.living.terminator-sergeant=1", follow_redirects=True)
    assert "d.living" not in back.request.args


def test_a_game_remembers_that_the_sergeant_died(catalogue):
    orks = Army(faction="orks", units=[unit("orks/boyz", 10)])
    game, nob = game_of(catalogue, "models.0.0=4", armies=(orks, MARINES)), nob_of(catalogue)
    before = game.wounds_left(boyz := game.units["0.0"])
    assert before[-1] == nob.wounds > before[0]
    play(game, f"living.0.0.{nob.id}=0")
    assert game.wounds_left(boyz) == before[:1] * 4
    assert matchup(game, "0.0", "1.0", "fight").attacker.living[nob.id] == 0
    play(game, f"result.1.0.0.0.shooting={2 * before[0]}")
    assert game.wounds_left(boyz) == before[:1] * 2
    play(game, "models.0.0=3")
    assert game.wounds_left(boyz) == before[:1] * 3
    with pytest.raises(BadInput, match="cannot have 9"):
        play(game, f"living.0.0.{nob.id}=9")
    play(game, "restore.0.0")
    assert not list(game.state.under("left."))


def test_who_died_offers_the_sergeant_after_a_result(client, store):
    played = Played(client, store)
    phone = Phone(client, played.seats[0]).do("select:0.1", "select:1.0").do("result.0.1.1.0.shooting=6", name="move")
    assert phone.page.select_one("#who-died")
    phone.press("[value='living.1.0.terminator-sergeant=0']")
    assert "with 0× Terminator Sergeant" in played.said[-1]
    phone.do("select:0.1", "select:1.0", "set:d.living.terminator-sergeant=1")
    assert "with 1× Terminator Sergeant" in played.said[-1]


def test_survivors_keep_their_own_wargear_whatever_is_said_of_who_died(catalogue, shared):
    rng, chosen = Random(21), 0
    for name in ("11e-gwapp-tau-empire-2", "11e-gwapp-edited-adepta-sororitas-1", "11e-gwapp-world-eaters-1"):
        army = read_army(catalogue, (shared / "lists" / f"{name}.txt").read_bytes(), 11).army
        game = game_of(catalogue, armies=(army, MARINES))
        for member in (each for each in game.members.values() if each.models > 2):
            play(game, f"models.{member.id}={(member.models + 1) // 2}")
            for _ in range(25 * bool(who_died(game, member))):
                each = rng.choice(who_died(game, member))
                play(game, f"{each.field}.{member.id}.{each.id}={rng.choice(each.possible)}")
                living = models(member.sheet, member.squad_of(game.survivors(member)))
                assert Counter(living) <= Counter(models(member.sheet, member.squad)), (member.sheet.id, each)
                chosen += 1
    assert chosen > 300


def test_every_count_that_is_offered_can_be_chosen_in_any_order(catalogue, shared):
    rng, chosen = Random(21), 0
    for name in ("11e-gwapp-tau-empire-2", "11e-gwapp-edited-adepta-sororitas-1", "11e-gwapp-world-eaters-1"):
        army = read_army(catalogue, (shared / "lists" / f"{name}.txt").read_bytes(), 11).army
        game = game_of(catalogue, armies=(army, MARINES))
        for member in (each for each in game.members.values() if each.models > 2):
            for _ in range(12):
                play(game, f"models.{member.id}={rng.randint(2, member.models - 1)}")
                for each in rng.sample(offered := who_died(game, member), len(offered))[:1]:
                    play(game, f"{each.field}.{member.id}.{each.id}={(count := rng.choice(each.possible))}")
                    assert {now[:2]: now.left for now in who_died(game, member)}[each[:2]] == count, (member.id, each)
                    chosen += 1
    assert chosen > 100
