"""The app's own packages load where a server's libraries are missing, as in a browser."""

import subprocess
import sys
import tomllib

from tests.hosting import ROOT


def test_nothing_of_the_server_is_imported_at_load():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    [contract] = [each for each in contracts if "PIL" in each.get("forbidden_modules", ())]
    script = f"import sys, {', '.join(contract['source_modules'])}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert "webapp.views.card" in loaded
    # The standard library loads subprocess for itself.
    assert set(contract["forbidden_modules"]).intersection(loaded) <= {"subprocess"}
