"""`make bench` runs every benchmark; `python -m benchmarks engine taps` runs some."""

import subprocess
import sys

NAMES = (
    "release",
    "engine",
    "taps",
    "advice",
    "codex",
    "focus",
    "melee",
    "lists",
    "matrix",
    "briefing",
    "games",
    "plans",
    "serving",
    "offline",
    "dearest",
    "largest",
)

for name in sys.argv[1:] or NAMES:
    if name not in NAMES:
        sys.exit(f"There is no benchmark “{name}”. Choose from {', '.join(NAMES)}.")
    print(f"\n== {name}", flush=True)
    # A process for each, so that none inherits another's heap.
    subprocess.run([sys.executable, "-c", f"from benchmarks.{name} import main; main()"], check=True)
