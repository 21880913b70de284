"""The matrix and the rankings."""

import csv
import io

import pytest

from tests.game.samples import HYPER, MARINES, TYRANIDS, address_of, game_of, soup, unit
from webapp.armies.army import Army
from webapp.engine.outcome import mean_of
from webapp.game import matrix as matrices
from webapp.game.matrix import Matrix
from webapp.game.matrix_csv import spreadsheet_safe
from webapp.game.setups import setup

STATE = f"left.0.0.6.0,left.1.0.2.1,left.1.2.1.4,on.0.all.{HYPER}/hyper-aggression"


@pytest.fixture(scope="module")
def address(store):
    return address_of(store)


def whole(game, phase, turn=0, situation=()):
    return Matrix(game, game.living_units(turn), game.living_units(1 - turn), phase, situation)


@pytest.mark.parametrize("turn", [0, 1])
@pytest.mark.parametrize("phase", ["shooting", "fight"])
def test_every_cell_is_what_its_matchup_gives(catalogue, odds, phase, turn):
    game = game_of(catalogue, state=STATE)
    cells = whole(game, phase, turn).cells.values()
    assert len(cells) == 6
    for cell in cells:
        alone = odds(**setup(game, cell.attacker, cell.defender, phase).matchup.model_dump(exclude_defaults=True))
        assert cell.odds[:2] == pytest.approx((alone["destroyed"], alone["wounds_lost"]["mean"]))


def test_both_phases_at_a_tank_are_the_sum_of_the_two(catalogue):
    game = game_of(catalogue)
    pair = game.units["0.0"], game.units["1.2"]
    shot, fought = (
        game.calculator.solve(setup(game, *pair, each)).outcome.wounds_lost for each in matrices.PHASES["both"]
    )
    total = [0.0] * len(shot)
    for first, p in enumerate(shot):
        for second, q in enumerate(fought):
            total[min(first + second, len(total) - 1)] += p * q
    found = whole(game, "both").cells[pair].odds
    assert (found.destroyed, found.wounds) == pytest.approx((total[-1], mean_of(total)))
    assert found.points == pytest.approx(80 * found.wounds / (len(total) - 1))


def test_points_are_those_of_what_is_left(catalogue):
    game = game_of(catalogue, state="left.0.0.4.0")
    found = whole(game, "both", 1).cells[game.units["1.0"], game.units["0.0"]].odds
    assert (found.destroyed, found.points) == pytest.approx((1, 24), rel=0.01)


def test_a_cell_opens_the_matchup_that_it_shows(client, address):
    cell = soup(client.get(f"{address}/matrix?s={STATE}&if=cover")).select("#matrix td a")[3]
    page = soup(client.get(cell["href"], follow_redirects=True))
    assert page.title.text.startswith("Exocrine vs Rhino")
    assert page.select_one("#figure").text == cell.select_one(".destroyed").text
    assert page.find(id="top:situation=cover")["aria-pressed"] == "true"


def test_rankings_put_the_best_first(client, address):
    def names(rest):
        return [link.text.rstrip("\xa0†") for link in soup(client.get(address + rest)).select("#ranking a")]

    assert names("/targets?u=0.1&measure=destroyed")[0] == "Rhino"
    assert names("/targets?u=1.0&measure=destroyed")[0] == "Termagants"


@pytest.mark.parametrize(("limit", "value", "done"), [("MAX_CELLS", 4, 4), ("MAX_WORK", -1, 1)])
def test_a_matrix_past_its_bound_says_so_and_goes_on(client, address, monkeypatch, limit, value, done):
    monkeypatch.setattr(matrices, limit, value)
    page = soup(client.get(f"{address}/matrix"))
    assert f"Only {done} of the 6" in page.get_text()
    assert page.find("a", string="Work out the rest")["href"].endswith(f"skip={done}")
    assert f"Only {done} of the 6" in client.get(f"{address}/matrix.csv").text
    assert soup(client.get(f"{address}/matrix?skip=5")).select("#matrix tbody th")[0]["title"] == "Haruspex"


def test_a_cell_that_costs_too_much_is_named(catalogue, monkeypatch):
    monkeypatch.setattr("webapp.engine.solver.MAX_WORK", 1)
    matrix = whole(game_of(catalogue), "shooting")
    assert matrix.cells[matrix.attackers[1], matrix.defenders[1]].odds is None
    assert next(matrix.left_out()).startswith(
        "Termagants against Terminator Squad + Captain in Terminator Armour, and "
    )
    assert "more: This matchup is too large" in next(matrix.left_out())


def test_it_says_what_the_matchup_says_is_left_out(catalogue, odds):
    # Only a datasheet that 10th edition never had can have Cleave there.
    sheets = (sheet for sheet in catalogue.every_datasheet(10) if sheet.faction == "orks")
    cleaver = next(sheet for sheet in sheets if any(each.name == "cleave" for each in sheet.weapon_abilities))
    weapon = next(w for w in cleaver.weapons if any(a.name == "cleave" for p in w.profiles for a in p.abilities))
    orks = Army(faction="orks", units=[unit(cleaver.id, cleaver.sizes[0], wargear={weapon.id: 1})] * 2)
    game = game_of(catalogue, armies=(orks, MARINES), edition=10)
    matrix = whole(game, "fight")
    alone = odds(**setup(game, game.units["0.0"], game.units["1.2"], "fight").matchup.model_dump(exclude_defaults=True))
    note = next(note for note in alone["not_modelled"] if note.startswith("Cleave"))
    assert matrix.footnotes()[f"Not modelled: {note}"] == game.living_units(0)
    assert any(alone["warnings"][0] in note for note in matrix.footnotes())


def test_the_csv_has_the_figures_and_what_they_leave_out(client, catalogue, store):
    units = (MARINES.units[2].model_copy(update={"unknown_wargear": {"x;=cmd()": 1}}),)
    response = client.get(f"{address_of(store, TYRANIDS, MARINES.model_copy(update={'units': units}))}/matrix.csv")
    rows = list(csv.reader(io.StringIO(response.data.decode("utf-8-sig"))))
    game = game_of(catalogue)
    expected = whole(game, "shooting").cells[game.units["0.1"], game.units["1.2"]].odds.destroyed
    assert (rows[0][1], rows[2][0], float(rows[2][1])) == ("Rhino", "Exocrine", pytest.approx(expected, abs=1e-6))
    assert "x,=cmd()" in response.text
    assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " \r\n=1"])
def test_text_is_never_a_formula(text):
    assert spreadsheet_safe(text) == f"'{text.strip()}"


TWO_OF_EACH = [army.model_copy(update={"units": (army.units[at],) * 2}) for army, at in ((TYRANIDS, 1), (MARINES, 2))]


@pytest.mark.parametrize(
    ("move", "shape"),
    [
        ("cp.0=2", (1, 1)),
        ("wounds.1.1=3", (1, 2)),
        ("state.1.1.cover=yes", (1, 2)),
        ("state.0.0.stationary=yes", (2, 1)),
        ("distance.0.0.1.1=50", (2, 2)),
    ],
)
def test_identical_units_are_merged_until_the_game_tells_them_apart(catalogue, move, shape):
    matrix = whole(game_of(catalogue, move, armies=TWO_OF_EACH), "shooting")
    assert (len(matrix.attackers), len(matrix.defenders)) == shape


def test_the_page_shows_points_with_totals_and_distances(client, store):
    page = soup(client.get(f"{address_of(store, *TWO_OF_EACH)}/matrix"))
    assert page.find(id="measured")["data-shown"] == "points"
    assert page.select_one("#matrix tbody th").text.split() == ["Exocrine", "×2", "100", "pts,", "36″"]
    cell, *totals = (int(each.text) for each in page.select("#matrix :is(tbody, tfoot) .points"))
    assert totals == pytest.approx([2 * cell, 2 * cell, 4 * cell], abs=2)


def test_the_csv_has_every_unit_every_measure_and_the_totals(client, store):
    text = client.get(f"{address_of(store, *TWO_OF_EACH)}/matrix.csv?measure=wounds").data.decode("utf-8-sig")
    tables = [list(csv.reader(each.splitlines())) for each in text.split("\r\n\r\n")]
    titles = [table[0][0].removesuffix(", shooting") for table in tables[:5]]
    assert titles == ["Wounds", "Chance to destroy", "Points", "Totals by attacker", "Totals by target"]
    assert [row[0] for row in tables[0][1:]] == ["Exocrine 1", "Exocrine 2"]
    assert float(tables[3][2][1]) == pytest.approx(sum(map(float, tables[1][2][1:])), abs=1e-5)


def test_the_csv_names_only_the_situation_that_counts(client, address):
    text = client.get(f"{address}/matrix.csv?if=charged,cover").data.decode("utf-8-sig")
    assert next(csv.reader(text.splitlines()))[0] == "Chance to destroy, shooting, cover"
