"""Times several charges and the order of fights, between units of the lists in ../shared/lists."""

from random import Random
from statistics import median
from time import process_time

from benchmarks.common import app, catalogue
from tests.armies.shared_lists import FOLDER, samples
from webapp.armies.army import fielded
from webapp.armies.list_parser import read_army

DRAWS = 20
CHARGES = {"1 charge": [0], "3 charges at one unit": [0] * 3, "5 at one": [0] * 5, "8 at four": [0, 1, 2, 3] * 2}
"""Each charger's target."""
FIGHTS = {
    "1 on 1": [[0]],
    "2 on 1, and two more fights": [[0], [0], [1], [2]],
    "6 separate fights": [[at] for at in range(6)],
    "2 on 2, all engaged": [[0, 1]] * 2,
    "a chain of 3 on 3": [[0], [0, 1], [1, 2]],
    "8 on 6": [[0], [0], [1], [1], [2], [3], [4], [4, 5]],
}
"""Each attacker's targets."""


def _charges(rng, ours, theirs, targets):
    attackers = [{"attacker": ours[at], "gap": rng.randint(4, 10), "target": to} for at, to in enumerate(targets)]
    return {"attackers": attackers, "defenders": [{"defender": side} for side in theirs[: max(targets) + 1]]}


def _fights(rng, ours, theirs, targets):
    attackers = [
        {"attacker": ours[at], "targets": to, "situation": ["charged"] * (rng.random() < 0.7)}
        for at, to in enumerate(targets)
    ]
    return {"attackers": attackers, "defenders": [{"defender": side} for side in theirs[: max(map(max, targets)) + 1]]}


def main():
    if not FOLDER.is_dir():
        print("Charges and fights: skipped, since they need ../shared/lists")
        return
    read = (read_army(catalogue(), each.data, each.edition).army for each in samples() if each.edition == 11)
    armies = [sides for army in read if len(sides := [unit.side for unit in fielded(catalogue(), army)]) >= 8]
    client = app().test_client()
    for route, shapes, request in (("charges", CHARGES, _charges), ("fights", FIGHTS, _fights)):
        for name, targets in shapes.items():
            rng, times, answers = Random(0), [], []
            for _ in range(DRAWS):
                body = request(rng, *(rng.sample(army, 8) for army in rng.sample(armies, 2)), targets)
                began = process_time()
                answers.append(client.post(f"/api/v1/{route}", json=body).json)
                times.append((process_time() - began) * 1000)
            refused, cut = sum("error" in each for each in answers), sum(not a.get("exhaustive", 1) for a in answers)
            print(f"{median(times):6.0f} ms, at most {max(times):5.0f}  {name}: {cut} cut short, {refused} refused")
