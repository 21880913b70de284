"""The headline figures, each beside that of commit 3850726 in the same run. Needs git, and that commit in the clone."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import verdict
from benchmarks.common import catalogue
from tests.views.addresses import addresses

RELEASE = "3850726"
ROOT = Path(__file__).parents[1]
MATCHUPS = 160
AIMS = {
    "A tap's answer and dice, median (ms)": 5,
    "A tap's answer and dice, 95th percentile (ms)": 12,
    "With the previews in view, median (ms)": 10,
    "With the previews in view, 95th percentile (ms)": 25,
    "A unit's odds on 13 enemies (ms)": 50,
    "A 20 by 20 matrix, both phases, Tyranids (ms)": 400,
    "A 20 by 20 matrix, both phases, Space Marines (ms)": 400,
    "A first visit (kB)": 60,
}


def measured(tree, links):
    """What release_probe.py finds with that tree's code."""
    command = [sys.executable, Path(__file__).with_name("release_probe.py")]
    env = {**os.environ, "PYTHONPATH": str(tree), "OPENBLAS_NUM_THREADS": "1"}
    printed = subprocess.check_output(command, input=json.dumps(links), text=True, cwd=tree, env=env)
    return json.loads(printed.splitlines()[-1])


def main():
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        print(f"Skipped: this clone does not have commit {RELEASE}.")
        return
    with tempfile.TemporaryDirectory(prefix="woundroll-bench-") as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        then = measured(folder, addresses(catalogue(), MATCHUPS))
    links = then.pop("links")
    now = measured(ROOT, links)
    print(f"{f'On the {len(links)} matchups that both know':54}{RELEASE:>9}{'now':>9}{'ratio':>7}")
    for name, old in then.items():
        aim = verdict(now[name], AIMS[name]) if name in AIMS else ""
        print(f"{name:54}{old:9.2f}{now[name]:9.2f}{now[name] / old:7.2f}  {aim}")
