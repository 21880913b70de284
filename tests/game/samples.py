"""Two small armies, and games between them."""

from bs4 import BeautifulSoup

from webapp.armies.army import Army, ArmyUnit
from webapp.armies.store import save_army
from webapp.game.game import Game
from webapp.game.state import read_state
from webapp.matchup.calculator import Calculator

HYPER = "invasion-fleet/hyper-adaptations"
OATH = "army/oath-of-moment"


def unit(sheet, size=1, points=100, **more):
    return ArmyUnit(name=sheet, unit=sheet, size=size, points=points, **more)


GAUNT_GEAR = {"fleshborer": 9, "shardlauncher": 1, "chitinous-claws-and-teeth": 10}
TYRANIDS = Army(
    faction="tyranids",
    detachments=["invasion-fleet"],
    units=[
        unit("tyranids/termagants", 10, 60, wargear=GAUNT_GEAR),
        unit("tyranids/exocrine"),
        unit("tyranids/haruspex"),
        ArmyUnit(name="=1+1 <b>Thing</b>"),
    ],
)
MARINES = Army(
    faction="adeptus-astartes",
    units=[
        unit("adeptus-astartes/terminator-squad", 5, 200),
        unit("adeptus-astartes/captain-in-terminator-armour", joins=0),
        unit("adeptus-astartes/rhino", points=80),
    ],
)


def game_of(catalogue, *moves, state="", armies=(TYRANIDS, MARINES), edition=11):
    armies = [army.model_copy(update={"edition": edition}) for army in armies]
    game = Game(Calculator(catalogue), armies, read_state(state)[0])
    for move in moves:
        game.play(move)
    return game


def soup(response):
    return BeautifulSoup(response.data, "html.parser")


def address_of(store, mine=TYRANIDS, theirs=MARINES):
    return f"/game/{save_army(store, mine)}/{save_army(store, theirs)}"
