"""The loadout search against brute force, prices, and durability against worked answers."""

from collections import Counter
from dataclasses import replace
from itertools import product

import pytest

from webapp.advice.list_building import rows
from webapp.advice.list_building.cells import cells_of, price_doubts
from webapp.advice.list_building.durability import durability, weapon_classes
from webapp.advice.list_building.question import STOCK_TARGETS, Question, Target
from webapp.matchup.calculator import Calculator
from webapp.matchup.model import Attacker, Defender, Matchup, read_matchup
from webapp.rules.names import slug
from webapp.rules.units.legal_loadouts import Loadouts, priced_sizes
from webapp.rules.units.legality import is_legal

KNIGHT = "imperial-knights/knight-paladin"
STOCK = tuple(Target(name, Defender(unit=unit)) for name, unit in STOCK_TARGETS.items())


def best(catalogue, unit, target=KNIGHT, phase="shooting", **more):
    matchup = read_matchup({"phase": phase, "attacker": {"unit": unit, **more}, "defender": {"unit": target}})
    return cells_of(Calculator(catalogue), [matchup], best=True)[0]


def every_loadout(sheet, size):
    return [Counter(each) for each in Loadouts(sheet, size, frozenset(sheet.wargear_names)).every(200)]


def test_a_tyrannofex_takes_and_pays_for_its_rupture_cannon_against_a_knight(catalogue, odds):
    cell = best(catalogue, "tyranids/tyrannofex")
    gear = {"rupture-cannon": 1, "stinger-salvoes": 1, "powerful-limbs": 1}
    wounds = odds({"unit": "Tyrannofex", "wargear": gear}, {"unit": KNIGHT})["wounds_lost"]["mean"]
    assert (cell.loadout, cell.points, cell.wounds) == ("Rupture cannon", 170 + 20, pytest.approx(wounds))
    assert (round(100 * wounds / 170, 1), round(cell.per_100_points, 1)) == (3.5, 3.1)


def test_the_json_ranking_arms_carnifexes(client):
    answer = client.post("/api/v1/compare/faction", json={"faction": "Tyranids", "defender": {"unit": KNIGHT}}).json
    by_name = {row["name"]: row for row in answer["rows"]}
    assert by_name["Carnifexes"]["wounds_lost"] > 1
    assert (list(by_name).index("Tyrannofex") < 5, by_name["Tyrannofex"]["points"]) == (True, 190)


@pytest.mark.parametrize(
    ("unit", "phase", "most"),
    [
        ("tyranids/tyrannofex", "shooting", 1),
        ("tyranids/hive-guard", "shooting", 3),
        ("tyranids/tyrant-guard", "fight", 3),
        ("drukhari/ravager", "shooting", 3),
        ("necrons/lokhust-heavy-destroyers", "shooting", 1),
        ("aeldari/war-walkers", "shooting", 2),
        ("adeptus-astartes/terminator-assault-squad", "fight", 5),
    ],
)
def test_the_search_finds_what_brute_force_does(catalogue, unit, phase, most):
    """Brute force tries every count of every weapon that the legality check allows, with no estimates."""
    sheet, calculator = catalogue.datasheet(unit, 11), Calculator(catalogue)
    size = priced_sizes(sheet)[0]
    weapons = [each.id for each in sheet.weapons if any(p.melee == (phase == "fight") for p in each.profiles)]
    counts = (dict(zip(weapons, each, strict=True)) for each in product(range(most + 1), repeat=len(weapons)))
    legal = [each for each in counts if is_legal(sheet, size, each)]
    full = [each for each in legal if sum(each.values()) == max(sum(other.values()) for other in legal)]
    # A thunder hammer comes with a shield, which is paid for.
    full = [each | ({"storm-shield": each["thunder-hammer"]} if "thunder-hammer" in each else {}) for each in full]
    assert len(full) > 1
    for _, defender in STOCK:
        sides = (Attacker(unit=unit, size=size, wargear=each) for each in full)
        cells = cells_of(calculator, [Matchup(phase=phase, attacker=each, defender=defender) for each in sides])
        found = best(catalogue, unit, defender.unit, phase, size=size)
        assert found.per_100_points == pytest.approx(max(each.per_100_points for each in cells))


def test_a_rule_that_asks_for_two_weapons_gets_them(catalogue):
    wargear = best(catalogue, "imperial-knights/knight-destrier", phase="fight").matchup.attacker.wargear
    assert (wargear["thundershock-spear"], wargear["bellatus-reaper-chainsword"]) == (1, 1)


def test_a_model_with_too_many_kits_to_list_still_fills_every_slot(catalogue):
    wargear = best(catalogue, "tau-empire/commander-in-enforcer-battlesuit").matchup.attacker.wargear
    guns = {item: count for item, count in wargear.items() if item not in ("battlesuit-fists", "gun-drone")}
    assert (sum(guns.values()), wargear["gun-drone"], guns.get("cyclic-ion-blaster", 0) < 2) == (4, 2, True)


@pytest.mark.parametrize("edition", [11, 10])
def test_loadouts_that_are_built_are_legal(catalogue, edition):
    sheets = [each for each in catalogue.every_datasheet(edition) if each.options and not each.mode]
    for sheet in sheets[::3]:
        size = priced_sizes(sheet)[-1]
        loadouts = Loadouts(sheet, size, frozenset(sheet.wargear_names))
        [found] = loadouts.best(lambda kit: len(kit.swaps) + len(kit.wargear))
        assert is_legal(sheet, size, Counter(found.wargear)), sheet.id


@pytest.mark.parametrize("edition", [11, 10])
def test_what_one_model_may_not_combine_is_not_built(catalogue, edition):
    tyrants = every_loadout(catalogue.datasheet("tyranids/hive-tyrant", edition), 1)
    assert {each["heavy-venom-cannon"] + each["stranglethorn-cannon"] for each in tyrants} == {0, 1}
    helbrutes = every_loadout(catalogue.datasheet("chaos-space-marines/helbrute", edition), 1)
    guns_and_fists = {(each["combi-bolter"] + each["heavy-flamer"], each["helbrute-fist"]) for each in helbrutes}
    assert guns_and_fists == {(0, 0), (0, 1), (1, 1), (0, 2), (1, 2), (2, 2)}


@pytest.mark.parametrize("edition", [11, 10])
@pytest.mark.parametrize(
    ("unit", "item", "size", "most"),
    [
        ("astra-militarum/tempestus-scions", "plasma-gun", 5, 1),
        ("astra-militarum/tempestus-scions", "plasma-gun", 10, 2),
        ("genestealer-cults/neophyte-hybrids", "mining-laser", 10, 1),
        ("genestealer-cults/neophyte-hybrids", "mining-laser", 20, 2),
    ],
)
def test_how_often_a_special_weapon_may_be_taken(catalogue, edition, unit, item, size, most):
    sheet = catalogue.datasheet(unit, edition)
    assert (is_legal(sheet, size, {item: most}), is_legal(sheet, size, {item: most + 1})) == (True, False)


def test_prices_and_limits_name_wargear_that_the_datasheet_has(catalogue):
    for sheet in catalogue.contents.datasheets.values():
        names = [name for limit in sheet.model_limits for name in (*limit.items, limit.needs) if name]
        assert {*sheet.wargear_prices, *map(slug, names)} <= sheet.wargear_names.keys(), sheet.id


@pytest.mark.parametrize(
    ("attacker", "edition", "extra"),
    [
        ({"unit": "astra-militarum/leman-russ-battle-tank"}, 11, 5),
        ({"unit": "drukhari/ravager"}, 11, 15),
        ({"unit": "drukhari/ravager"}, 10, 0),
        ({"unit": "orks/meganobz", "size": 5, "wargear": {"twin-killsaws": 2, "killsaw": 1}}, 11, 15),
    ],
)
def test_each_copy_of_wargear_is_paid_for(catalogue, attacker, edition, extra):
    matchup = read_matchup({"edition": edition, "attacker": attacker, "defender": {"unit": KNIGHT}})
    [cell] = cells_of(Calculator(catalogue), [matchup])
    assert cell.points == catalogue.datasheet(attacker["unit"], edition).cost(attacker.get("size", 1)) + extra


def test_a_price_for_unknown_wargear_is_reported(catalogue):
    unit = Calculator(catalogue).prepare(Matchup(attacker=Attacker(unit="tyranids/exocrine"))).context.attacker.unit
    part = replace(unit.parts[0], sheet=replace(unit.parts[0].sheet, wargear_points=(("Big gun", 10),)))
    assert "Big gun costs 10 points" in next(price_doubts(replace(unit, parts=(part,))))


def test_only_sizes_that_use_their_whole_price_are_ranked(catalogue):
    assert priced_sizes(catalogue.datasheet("astra-militarum/tempestus-scions", 11)) == [5, 10]


@pytest.mark.parametrize(
    ("models", "attacks"),
    [
        # Plasma hits on 3+, wounds Toughness 4 on 2+, leaves no save, and deals 2: three wounds take two.
        ([{"count": 5, "toughness": 4, "save": 4, "wounds": 3}], 5 * 2 / (2 / 3 * 5 / 6)),
        ([{"toughness": 4, "save": 4, "wounds": 1, "feel_no_pain": 4}], 1 / (2 / 3 * 5 / 6 * 3 / 4)),
        (
            [
                {"count": 2, "toughness": 4, "save": 4, "wounds": 1},
                {"toughness": 8, "save": 4, "invuln": 4, "wounds": 5, "character": True},
            ],
            2 / (2 / 3 * 5 / 6) + 3 / (2 / 3 * 1 / 2 * 1 / 2),
        ),
    ],
)
def test_durability_is_the_mean_number_of_attacks_at_their_price(catalogue, models, attacks):
    plasma = durability(Calculator(catalogue), read_matchup({"defender": {"models": models}}))[1]
    each = catalogue.datasheet("adeptus-astartes/hellblaster-squad", 11).cost(5) / 10
    assert weapon_classes(catalogue, 11)[1].points == each
    assert (plasma.attacks, plasma.fire) == pytest.approx((attacks, attacks * each))


def test_a_defence_that_works_once_does_not_stop_every_attack(catalogue):
    found = durability(Calculator(catalogue), Matchup(defender=Defender(unit="chaos-space-marines/fabius-bile")))
    assert all(each.ignored and 1 < each.attacks < 100 for each in found)


def test_leaders_are_those_of_the_army_and_a_character_is_tried_with_its_units(catalogue):
    def names(**attacker):
        question = Question(Matchup(attacker=Attacker(**attacker)), STOCK[:1])
        return [each.name.partition(" (")[0] for each in rows.leader_entries(Calculator(catalogue), question, "fight")]

    squad = "adeptus-astartes/hellblaster-squad"
    assert {"On its own", "Captain", "Lieutenant"} <= set(names(unit=squad))
    assert ("Azrael" in names(unit=squad), "Azrael" in names(unit=squad, faction="dark-angels")) == (False, True)
    assert "Captain + Apothecary" in names(unit=squad, leader={"unit": "adeptus-astartes/captain"})
    assert names(unit="tyranids/broodlord") == ["On its own", "Genestealers"]


def test_a_table_past_its_bound_says_so_whether_or_not_its_rows_were_kept(catalogue, monkeypatch):
    monkeypatch.setattr(rows, "TABLE_WORK", 30_000_000)
    question = Question(Matchup(attacker=Attacker(faction="chaos-knights"), situation=("cover",)), STOCK[:2])
    entries = rows.unit_entries(catalogue, question.base.attacker, 11)
    (solved, left_out), again = (rows.solve_rows(catalogue, question, entries) for _ in range(2))
    assert 0 < len(solved) == len(entries) - len(left_out) < len(entries)
    assert all("limit" in reason for reason in left_out.values())
    assert again == (solved, left_out)
