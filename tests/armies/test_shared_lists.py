"""The readers, on the players' lists in ../shared."""

import pytest

from tests.armies.shared_lists import DAMAGE, accuracy, samples
from webapp.armies.army import fielded
from webapp.armies.list_parser import read_army
from webapp.matchup.model import read_matchup
from webapp.matchup.setup import Preparer


@pytest.fixture(scope="module")
def armies(shared, catalogue):
    return {each.name: read_army(catalogue, each.data, each.edition).army for each in samples(shared / "lists")}


def test_the_counts_agree_with_the_index_and_the_layout(shared, catalogue):
    assert [row for row in accuracy(catalogue, samples(shared / "lists")) if not row.met] == []


@pytest.mark.parametrize(
    "names",
    [
        ("gwapp-tau-empire-3", "gwapp-fr-tau-empire-2", "warorgan-tau-empire-1"),
        ("nr-gw-tau-empire-2", "nr-wtc-tau-empire-2"),
        ("gwapp-world-eaters-2", "gwapp-fr-world-eaters-1"),
        ("nr-gw-world-eaters-2", "nr-wtc-world-eaters-2"),
        ("warorgan-adepta-sororitas-1", "warorgan-gw-adepta-sororitas-1"),
    ],
)
def test_one_army_reads_the_same_in_each_layout(armies, names):
    """The groups differ from each other in a drone or a weapon, as their text shows."""

    def contents(army):
        return army.detachments, sorted((u.unit, u.size, sorted(u.wargear.items()), u.enhancements) for u in army.units)

    first, *others = (contents(armies[f"11e-{name}.txt"]) for name in names)
    for other in others:
        assert other == first


def test_every_unit_found_can_stand_on_either_side(armies, catalogue):
    for army in armies.values():
        units = fielded(catalogue, army)
        assert sum(len(unit.places) for unit in units) == sum(bool(unit.unit) for unit in army.units)
        for unit in units:
            matchup = read_matchup({"edition": army.edition, "attacker": unit.side, "defender": unit.side})
            assert Preparer(catalogue).prepare(matchup).complete


def test_double_spacing_keeps_unknown_wargear_with_its_unit(catalogue, shared):
    text = (shared / "lists" / "11e-gwapp-orks-9.txt").read_text("utf-8")
    plain, spaced = (read_army(catalogue, each, 11) for each in (text.encode(), DAMAGE["double spacing"](text)))
    assert any(each.unknown_wargear for each in plain.army.units)
    assert (spaced.army, spaced.unread) == (plain.army, ())
