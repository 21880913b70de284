"""Everything that the environment can set."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_data_path


def _database_url() -> str:
    return os.environ.get("DATABASE_URL") or f"sqlite:///{user_data_path('woundroll') / 'woundroll.sqlite'}"


def _rules_folder() -> Path | None:
    folder = os.environ.get("WOUNDROLL_RULES")
    return Path(folder).absolute() if folder else None


@dataclass(frozen=True)
class Settings:
    database_url: str = field(default_factory=_database_url)
    rules_folder: Path | None = field(default_factory=_rules_folder)
