"""Runs one of our modules in a process of its own, whose memory a worker does not keep."""

import json
import os
import subprocess
import sys

from webapp.paths import PACKAGE


def in_child(module: str, given: object) -> subprocess.CompletedProcess[bytes]:
    """The module reads `given` as JSON from its standard input."""
    search_path = os.pathsep.join(filter(None, (str(PACKAGE.parent), os.environ.get("PYTHONPATH"))))
    return subprocess.run(
        # With -B: on a disk that fills up, Python can leave half a bytecode file, which breaks every later start.
        [sys.executable, "-B", "-P", "-m", module],
        input=json.dumps(given).encode(),
        env={**os.environ, "PYTHONPATH": search_path, "PYTHONUTF8": "1"},
        capture_output=True,
        check=False,
    )
