"""Two small armies, and games between them."""

from itertools import count

from bs4 import BeautifulSoup
from sqlalchemy import delete

from webapp.armies.army import Army, ArmyUnit
from webapp.armies.store import save_army
from webapp.game.game import Game, new_state
from webapp.game.log import key_of
from webapp.game.moves import play
from webapp.game.setups import setup
from webapp.game.tally import read_tally
from webapp.matchup.calculator import Calculator
from webapp.storage.tables import MoveRow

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
EATERS = Army(
    faction="world-eaters",
    units=[unit("world-eaters/khorne-berzerkers", 10, 180), unit("world-eaters/chaos-rhino", points=85)],
)
TAU = Army(
    faction="tau-empire",
    units=[
        unit("tau-empire/crisis-sunforge-battlesuits", 3, 140),
        unit("tau-empire/commander-farsight", joins=0),
        unit("tau-empire/hammerhead-gunship"),
        unit("tau-empire/strike-team", 10),
    ],
)
SMOKE = "core/smokescreen"


def game_of(catalogue, *moves, state="", armies=(TYRANIDS, MARINES), edition=11):
    armies = [army.model_copy(update={"edition": edition}) for army in armies]
    game = Game(Calculator(catalogue), new_state([("x" * 16, army) for army in armies]))
    assert not read_tally(game, state)
    for move in moves:
        play(game, move)
    return game


def setup_of(game, attacker, defender, phase="shooting"):
    return setup(game, game.units[attacker], game.units[defender], phase)


def matchup(game, attacker, defender, phase="shooting"):
    return setup_of(game, attacker, defender, phase).matchup


def soup(response):
    return BeautifulSoup(response.data, "html.parser")


def address_of(store, mine=TYRANIDS, theirs=MARINES):
    return f"/game/{save_army(store, mine)}/{save_army(store, theirs)}"


class Played:
    """A stored game, played through the JSON API."""

    def __init__(self, client, store, armies=(TYRANIDS, MARINES)):
        self.client, self._ids = client, count()
        made = client.post("/api/v1/games", json={"armies": [save_army(store, army) for army in armies]}).json
        self.id, self.seats, self.api = made["id"], made["seats"], f"/api/v1/games/{made['id']}"

    def post(self, do, **more):
        return self.client.post(f"{self.api}/moves", json={"id": f"move-{next(self._ids)}", "do": do, **more})

    def play(self, *moves, **more):
        for move in moves:
            response = self.post(move, **more)
            assert response.status_code == 200, response.json
        return self.now

    def refusal(self, do, **more):
        before, response = self.now, self.post(do, **more)
        assert (response.status_code, self.now) == (422, before)
        return response.json["error"]["message"]

    @property
    def now(self):
        return self.client.get(self.api).json

    def unit(self, unit_id):
        return next(each for each in self.now["units"] if each["id"] == unit_id)

    @property
    def said(self):
        return [move["said"] for move in self.client.get(f"{self.api}/moves").json["moves"]]


def cut_log(store, game, moves):
    """As restoring an earlier backup does."""
    with store.engine.begin() as connection:
        connection.execute(delete(MoveRow).where(MoveRow.game == key_of(game.id), MoveRow.number >= moves))


class Phone:
    """A game's screens with no script."""

    def __init__(self, client, address):
        self.client = client
        self.go(address)

    def _show(self, response):
        assert response.status_code == 200, soup(response).select_one(".notice")
        self.page = soup(response)
        self.address = self.page.select_one("#screen")["data-address"]
        return self

    def go(self, address=None):
        return self._show(self.client.get(address or self.address, follow_redirects=True))

    def do(self, *edits, name="do"):
        for edit in edits:
            self._show(self.client.post(self.address, data={name: edit}, follow_redirects=True))
        return self

    def press(self, selector, text=""):
        button = next(each for each in self.page.select(selector) if text in each.text)
        return self.do(button["value"], name=button["name"])

    def text(self, selector):
        return " ".join(" ".join(each.text for each in self.page.select(selector)).split())

    def odds_on(self, unit_id):
        return self.text(f"[id='unit-{unit_id}'] .outlook b")
