"""CPU time of best spend at 3 CP a side, dice advice and the comparisons, as whole requests."""

import os
import statistics
import tempfile
import time

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from webapp import create_app
from webapp.settings import Settings

TARGET_MS = 300
RUNS = 7

GLADIUS = ["Gladius Task Force"]
TERMINATORS = {"unit": "Terminator Squad", "leader": {"unit": "Captain in Terminator Armour"}, "detachments": GLADIUS}
CASES: dict[str, dict[str, object]] = {
    "Haruspex": {
        "phase": "fight",
        "attacker": {"unit": "Haruspex", "detachments": ["Assimilation Swarm"]},
        "defender": TERMINATORS,
    },
    "led Hellblasters": {
        "attacker": {"unit": "Hellblaster Squad", "size": 10, "leader": {"unit": "Lieutenant"}, "detachments": GLADIUS},
        "defender": TERMINATORS,
    },
    "Redemptor": {
        "attacker": {"unit": "Redemptor Dreadnought", "detachments": ["Ironstorm Spearhead"]},
        "defender": {"unit": "Crusader Squad", "detachments": GLADIUS},
    },
}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        client = create_app(Settings(database_url=f"sqlite:///{folder}/bench.sqlite", rules_folder=None)).test_client()

        def row(name: str, path: str, body: object = None, target: int | None = None) -> None:
            times = []
            for _ in range(RUNS):
                began = time.process_time()
                response = client.post(path, json=body) if body else client.get(path)
                times.append((time.process_time() - began) * 1000)
                assert response.status_code == 200, response.text
            took = statistics.median(times)
            verdict = f"  target {target} ms: {'met' if took < target else 'MISSED'}" if target else ""
            print(f"{name:<58}{took:7.1f} ms{verdict}")

        for edition in (11, 10):
            for name, case in CASES.items():
                request, label = {**case, "edition": edition}, f"{name}, {edition}th"
                query = client.post("/api/v1/odds", json=request).get_json()["url"].partition("?")[2]
                points = {"command_points": {"attacker": 3, "defender": 3}, "goal": "damage"}
                row(f"best spend panel, {label}", f"/?tab=spend&cp.a=3&cp.d=3&{query}", target=TARGET_MS)
                row(f"best spend JSON with every option, {label}", "/api/v1/advice", request | points, TARGET_MS)
                row(f"dice advice, {label}", "/api/v1/advice/dice", request)
        row("standard targets, Redemptor", "/api/v1/compare/targets", CASES["Redemptor"])
        for faction in ("Tyranids", "Space Wolves"):
            row(f"ranking, {faction}", "/api/v1/compare/faction", {"defender": TERMINATORS, "faction": faction})


if __name__ == "__main__":
    main()
