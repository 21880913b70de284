"""Times the matrix of 20 units by 20, all different, as a whole page, and the dearest armies that are accepted."""

import re
from random import Random
from statistics import median
from time import process_time

from benchmarks import verdict
from benchmarks.common import app, catalogue, milliseconds
from tests.armies.shared_lists import FOLDER, samples
from webapp.armies.army import MAX_UNITS, Army, ArmyUnit
from webapp.armies.list_parser import read_army
from webapp.armies.store import save_army
from webapp.game.players import MAX_ARMY_WARGEAR, MAX_MODEL_WARGEAR, MAX_SQUAD_WARGEAR

TARGET = 400
PAIRS = 12
BOUND = 5000

TYRANIDS = (
    "termagants:20 hormagaunts:20 gargoyles:10 genestealers:10+broodlord zoanthropes:6+neurotyrant hive-tyrant "
    "tyrant-guard:3 exocrine tyrannofex haruspex maleceptor carnifexes:2 barbgaunts:5 biovores lictor trygon "
    "norn-emissary pyrovores screamer-killer psychophage"
)
MARINES = (
    "intercessor-squad:10+captain terminator-squad:10+captain-in-terminator-armour assault-intercessor-squad:5 "
    "hellblaster-squad:10+lieutenant bladeguard-veteran-squad:6+chaplain eradicator-squad:3 "
    "aggressor-squad:3 inceptor-squad:3 scout-squad:5 infernus-squad:5 sternguard-veteran-squad:5 outrider-squad:3 "
    "redemptor-dreadnought ballistus-dreadnought brutalis-dreadnought land-raider repulsor gladiator-lancer rhino "
    "impulsor"
)


def stored_army(faction, entries, **army):
    units = []
    for entry in entries.split():
        squad, *leaders = entry.split("+")
        name, _, size = squad.partition(":")
        place = len(units)
        for each, more in ((name, {"size": int(size or 1)}), *((leader, {"joins": place}) for leader in leaders)):
            units.append(ArmyUnit(name=each, unit=catalogue().datasheet(f"{faction}/{each}", 11).id, **more))
    return save_army(app().extensions["store"], Army(faction=faction, units=units, **army))


def dearest_army(faction):
    """As many units as a list may have, the most varied first, with all the wargear that a game allows."""
    sheets = [catalogue().datasheet(each.id, 11) for each in catalogue().units(11).of(catalogue().factions[faction])]
    sheets.sort(key=lambda sheet: -sheet.sizes[-1] * len(sheet.weapons))
    units, spare = [], MAX_ARMY_WARGEAR
    for sheet in (sheets * MAX_UNITS)[:MAX_UNITS]:
        size, kinds = sheet.sizes[-1], len(sheet.weapon_by_id)
        each = min(spare, MAX_SQUAD_WARGEAR + MAX_MODEL_WARGEAR * size) // max(1, kinds)
        spare -= each * kinds
        wargear = dict.fromkeys(sheet.weapon_by_id, each) if each else None
        units.append(ArmyUnit(name=sheet.name, unit=sheet.id, size=size, wargear=wargear))
    return save_army(app().extensions["store"], Army(faction=faction, units=units))


def shared_armies():
    """The ids of the full-sized 11th edition lists in ../shared/lists. None without that folder."""
    given = [each for each in samples() if each.edition == 11] if FOLDER.is_dir() else []
    read = (read_army(catalogue(), each.data, 11).army for each in given)
    return [save_army(app().extensions["store"], army) for army in read if army.points >= 1500]


def _time_shared(armies):
    client, rng, times = app().test_client(), Random(23), []
    for mine, theirs in (rng.sample(armies, 2) for _ in range(PAIRS)):
        began = process_time()
        assert client.get(f"/game/{mine}/{theirs}/matrix?phase=both").status_code == 200
        times.append((process_time() - began) * 1000)
    usual = median(times)
    print(f"{usual:7.0f} ms  players' lists, both, median; {max(times):.0f} ms at most ({verdict(usual, TARGET)})")


def _time(name, address, runs=3, target=TARGET):
    client, pages = app().test_client(), []

    def work():
        began = process_time()
        pages.append((client.get(address), (process_time() - began) * 1000))

    milliseconds(work, runs)
    response, took = sorted(pages[1:], key=lambda page: page[1])[runs // 2]
    assert response.status_code == 200, response.text
    cut = re.search(r"Only [\d,]+ of the [\d,]+", response.text)
    refused = response.text.count("too large to solve")
    said = "".join((f"; {cut[0].lower()}" if cut else "", f"; {refused} too large" if refused else ""))
    print(f"{took:7.0f} ms  {name} ({verdict(took, target)}{said})")


def main():
    tyranids = stored_army("tyranids", TYRANIDS, detachments=["invasion-fleet"])
    game = f"/game/{tyranids}/{stored_army('adeptus-astartes', MARINES, detachments=['gladius-task-force'])}"
    chosen = "s=on.0.all.invasion-fleet/hyper-adaptations/hyper-aggression"
    for turn, whose in enumerate(("Tyranids", "Space Marines")):
        for phase in ("shooting", "fight", "both"):
            _time(f"20 by 20, {whose} attack, {phase}", f"{game}/matrix?{chosen}&turn={turn}&phase={phase}")
    if armies := shared_armies():
        _time_shared(armies)
    _time("a ranking, both", f"{game}/targets?{chosen}&u=0.0&phase=both")
    dearest = f"/game/{dearest_army('adeptus-astartes')}/{dearest_army('orks')}"
    hurt = ",".join(f"left.{player}.{place}.1.1" for player in (0, 1) for place in range(MAX_UNITS))
    _time("100 by 100 with the most wargear, both", f"{dearest}/matrix?phase=both", 1, BOUND)
    _time("the same with every unit hurt", f"{dearest}/matrix?phase=both&s={hurt}", 1, BOUND)


if __name__ == "__main__":
    main()
