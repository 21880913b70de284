"""Times focus fire with six attackers, and the whole exchange, through the JSON API."""

from statistics import median
from time import process_time

from benchmarks import verdict
from benchmarks.common import app

RUNS = 7
FOCUS_TARGET = 200


def _unit(faction, name, **more):
    return {"faction": faction, "unit": name, **more}


def _marines(name, **more):
    return _unit("Adeptus Astartes", name, **more)


def _tyranids(name, **more):
    return _unit("Tyranids", name, **more)


SHOOTERS = [
    {"attacker": _tyranids(name, **more)}
    for name, more in (
        ("Termagants", {"size": 20}),
        ("Exocrine", {}),
        ("Tyrannofex", {}),
        ("Zoanthropes", {"size": 6}),
        ("Hive Tyrant", {}),
        ("Barbgaunts", {"size": 10}),
    )
]
MIXED = [
    *SHOOTERS[:4],
    {"attacker": _tyranids("Genestealers", size=10), "phase": "fight"},
    {"attacker": _tyranids("Haruspex"), "phase": "fight"},
]
TERMINATORS = _marines("Terminator Squad", size=10, leader={"unit": "Captain in Terminator Armour"})
BOYZ = _unit("Orks", "Boyz", size=20, leader={"unit": "Warboss"})
FRENZY = {"detachments": ["Invasion Fleet"], "rules": ["Death Frenzy", "Fire Overwatch"]}

FOCUS = {
    "six shooters at a tank": (SHOOTERS, _marines("Land Raider")),
    "six shooters at 10 Terminators and a Captain": (SHOOTERS, TERMINATORS),
    "six shooters at 20 Boyz and a Warboss": (SHOOTERS, BOYZ),
    "four shooters and two fighters at 10 Terminators and a Captain": (MIXED, TERMINATORS),
}
EXCHANGES = {
    "a monster charges 10 Terminators and a Captain": (_tyranids("Haruspex"), TERMINATORS),
    "20 Boyz and a Warboss charge them through Overwatch": (BOYZ, {**TERMINATORS, "rules": ["Fire Overwatch"]}),
    "10 marines charge 20 Termagants, with Overwatch and fight on death": (
        _marines("Assault Intercessor Squad", size=10),
        _tyranids("Termagants", size=20, **FRENZY),
    ),
}


def _milliseconds(client, path, body):
    times = []
    for _ in range(RUNS):
        began = process_time()
        response = client.post(path, json=body)
        times.append((process_time() - began) * 1000)
        assert response.status_code == 200, response.json
    return median(times)


def main():
    client = app().test_client()
    for name, (attackers, defender) in FOCUS.items():
        took = _milliseconds(client, "/api/v1/focus", {"attackers": attackers, "defender": defender})
        print(f"{took:7.1f} ms  Focus fire: {name} ({verdict(took, FOCUS_TARGET)})")
    for name, (attacker, defender) in EXCHANGES.items():
        body = {"attacker": attacker, "defender": defender, "phase": "fight", "charge": 7}
        print(f"{_milliseconds(client, '/api/v1/exchange', body):7.1f} ms  Exchange: {name}")


if __name__ == "__main__":
    main()
