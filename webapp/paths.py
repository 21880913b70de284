"""Where the templates, static files and data are: inside the package in a wheel, and beside it in a clone."""

from pathlib import Path

PACKAGE = Path(__file__).parent
ROOT = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent
DATA = ROOT / "data"
