"""`make bench` runs the usual benchmarks, and `python -m benchmarks NAME…` those that are named."""

import subprocess
import sys

USUAL = ("release", "advice", "focus", "matrix", "games")
SLOW = ("engine", "taps", "melee", "plans", "codex", "briefing", "lists", "serving", "offline", "dearest", "largest")

for name in sys.argv[1:] or USUAL:
    if name not in (*USUAL, *SLOW):
        sys.exit(f"There is no benchmark “{name}”. Choose from {', '.join((*USUAL, *SLOW))}.")
    print(f"\n== {name}", flush=True)
    # A process for each, so that none inherits another's heap.
    subprocess.run([sys.executable, "-c", f"from benchmarks.{name} import main; main()"], check=True)
