"""CPU time of the codex table, and of a unit's loadouts and leaders, as whole pages with no rows kept from before."""

from time import process_time

from benchmarks import verdict
from benchmarks.common import app, catalogue
from benchmarks.matrix import MARINES, stored_army
from webapp.advice.list_building.rows import solve_rows, units_of
from webapp.rules.units.legal_loadouts import loadouts_of

TARGET = 3000
RUNS = 3


def _milliseconds(address, runs=RUNS, cold=True):
    times = []
    for _ in range(runs):
        if cold:
            catalogue().derived.pop(solve_rows, None)
            loadouts_of.cache_clear()
        began = process_time()
        response = app().test_client().get(address)
        times.append((process_time() - began) * 1000)
        assert response.status_code == 200
        assert "limit of work" not in response.text
    return sorted(times)[runs // 2]


def main():
    factions = catalogue().factions.values()
    sizes = {each.id: len(units_of(catalogue(), each, 11)) for each in factions}
    largest = max(sizes, key=sizes.get)
    times = {each: _milliseconds(f"/codex?faction={each}", 1) for each in sizes}
    slowest = max(times, key=times.get)
    print(f"{len(times)} codexes, once each: median {sorted(times.values())[len(times) // 2]:.0f} ms")
    for name, faction in (("Tyranids", "tyranids"), ("largest", largest), ("slowest", slowest)):
        took = _milliseconds(f"/codex?faction={faction}")
        print(f"{name}: {faction}, {sizes[faction]} units, {took:.0f} ms  {verdict(took, TARGET)}")
    against = stored_army("adeptus-astartes", MARINES)
    for name, address, cold in (
        ("the slowest, sorted again", f"/codex?faction={slowest}&sort=fight.2", False),
        ("the slowest, first rows", f"/codex?faction={slowest}&part=first", True),
        ("the largest against 16 targets", f"/codex?faction={largest}&against={against}", True),
        ("loadouts of Kasrkin", "/codex?a=astra-militarum/kasrkin", True),
        ("leaders of Intercessors", "/codex?a=adeptus-astartes/intercessor-squad&rank=leaders", True),
    ):
        print(f"{name}: {_milliseconds(address, cold=cold):.0f} ms")


if __name__ == "__main__":
    main()
