"""Times a game's Plan tab on the lists in ../shared/lists, in CPU time, and sets each plan against its baseline."""

import re
from html import unescape
from random import Random
from statistics import mean, median
from time import process_time

from benchmarks import verdict
from benchmarks.common import app, catalogue
from tests.armies.shared_lists import FOLDER, samples
from webapp.armies.army import fielded
from webapp.armies.list_parser import read_army
from webapp.armies.store import save_army

PAIRS = 20
UNITS = 13
FIRST_MS, AGAIN_MS = 1000, 300
FRAGMENT = {"HX-Request-Type": "partial"}


def _armies():
    read = (read_army(catalogue(), each.data, each.edition).army for each in samples() if each.edition == 11)
    return [(army, len(fielded(catalogue(), army))) for army in read if army.points >= 1500]


def _timed(request, *arguments, **options):
    began = process_time()
    response = request(*arguments, headers=FRAGMENT, **options)
    assert response.status_code == 200, response.text
    return response.text, (process_time() - began) * 1000


def _values(page):
    return [int(re.search(pattern, page)[1]) for pattern in (r'id="figure">(\d+)', r"would give (\d+)")]


def _game(client, armies, units=None):
    """At the first player's Shooting phase with 2 CP each. Units past that many are destroyed."""
    ids = [save_army(app().extensions["store"], army) for army in armies]
    game = client.post("/api/v1/games", json={"armies": ids}).json["id"]
    listed = [each["id"] for each in client.get(f"/api/v1/games/{game}").json["units"]]
    extra = [each for player in "01" for each in [u for u in listed if u[0] == player][units:]] if units else []
    for move in ("first=0", "next", "next cp.0=2 cp.1=2", *(f"destroy.{u}" for u in extra)):
        assert client.post(f"/api/v1/games/{game}/moves", json={"id": move, "do": move}).status_code == 200
    return f"/games/{game}"


def _measure(client, game):
    """The plan's value and baseline; the times of the plan, of the next, and of What can kill that?; and the next
    plan's value against one made afresh.
    """
    page, first = _timed(client.get, f"{game}?tab=plan")
    address = unescape(re.search(r'data-address="([^"]+)"', page)[1])
    results = re.findall(r'value="(result\.[^"]+)"', page)
    again, second = _timed(client.post, address, data={"move": unescape(results[len(results) // 2])})
    afresh, _ = _timed(client.get, f"{game}?tab=plan")
    _, threats = _timed(client.get, f"{game}/threats?u=" + re.search('"target-([0-9.]+)', afresh)[1])
    return *_values(page), first, second, threats, _values(again)[0] / max(1, _values(afresh)[0])


def main():
    if not FOLDER.is_dir():
        print("Plans: skipped, since they need ../shared/lists")
        return
    client, rng, armies = app().test_client(), Random(1), _armies()
    large = [army for army, units in armies if units >= UNITS]
    _measure(client, _game(client, large[:2], 4))
    rows = [_measure(client, _game(client, rng.sample(large, 2), UNITS)) for _ in range(PAIRS)]
    names = ("13 against 13", FIRST_MS), ("again after a result", AGAIN_MS), ("What can kill that?", FIRST_MS)
    for (name, target), times in zip(names, list(zip(*rows, strict=True))[2:5], strict=True):
        print(
            f"{median(times):7.0f} ms  {name}, median; {max(times):.0f} ms at most ({verdict(median(times), target)})"
        )
    print(f"{mean(row[5] for row in rows):10.1%}  the value of the plan after a result, against one made afresh")
    rows = [_measure(client, _game(client, [army for army, _ in rng.sample(armies, 2)])) for _ in range(PAIRS)]
    gains = [value / baseline - 1 for value, baseline, *_ in rows]
    totals = f"{mean(row[0] for row in rows):.0f} points against {mean(row[1] for row in rows):.0f}"
    print(f"{mean(gains):10.1%}  mean gain over the baseline, {min(gains):.0%} to {max(gains):.0%}: {totals}")


if __name__ == "__main__":
    main()
