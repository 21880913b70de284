"""Everything that the environment can set. docs/hosting.md has the table."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from platformdirs import user_data_path

T = TypeVar("T")


class BadSetting(ValueError):
    """Its message is fit to show."""


def _from(name: str, read: Callable[[str], T], default: T) -> T:
    """A field that is read from a variable each time that settings are made. An empty variable counts as unset."""

    def value() -> T:
        text = os.environ.get(name, "").strip()
        try:
            return read(text) if text else default
        except ValueError as wanted:
            raise BadSetting(f"{name} must be {wanted}, not “{text}”.") from None

    return field(default_factory=value, metadata={"variable": name})


def _whole(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not re.fullmatch("[0-9]{1,9}", text) or not least <= int(text) <= most:
            raise ValueError(f"a whole number from {least} to {most:,}")
        return int(text)

    return read


def _prefix(text: str) -> str:
    prefix = f"/{text.strip('/')}".rstrip("/")
    if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", prefix, re.ASCII):
        raise ValueError("a path such as /woundroll")
    return prefix


def _daily(text: str) -> bool:
    if text.lower() not in ("daily", "never"):
        raise ValueError("daily or never")
    return text.lower() == "daily"


def _folder(text: str) -> Path:
    return Path(text).resolve()


DATA_FOLDER = user_data_path("woundroll")
_OWN_FILE = f"sqlite:///{DATA_FOLDER / 'woundroll.sqlite'}"


@dataclass(frozen=True)
class Settings:
    database_url: str = _from("DATABASE_URL", str, _OWN_FILE)
    rules_folder: Path | None = _from("WOUNDROLL_RULES", _folder, None)  # noqa: RUF009
    # Not HOST, which some shells set to the machine's name.
    host: str = _from("WOUNDROLL_HOST", str, "127.0.0.1")
    port: int = _from("PORT", _whole(0, 65535), 8000)
    workers: int = _from("WOUNDROLL_WORKERS", _whole(1, 64), 2)
    prefix: str = _from("WOUNDROLL_PREFIX", _prefix, "")
    proxies: int = _from("WOUNDROLL_PROXIES", _whole(0, 8), 0)
    saves_per_minute: int = _from("WOUNDROLL_SAVES_PER_MINUTE", _whole(0, 1_000_000), 600)
    saved_mb_per_day: int = _from("WOUNDROLL_SAVED_MB_PER_DAY", _whole(0, 1_000_000), 10)
    quota_mb: int = _from("WOUNDROLL_QUOTA_MB", _whole(0, 1_000_000), 500)
    update: bool = _from("WOUNDROLL_UPDATE", _daily, False)
    update_url: str = _from("WOUNDROLL_UPDATE_URL", str, "")
    offline_folder: Path | None = _from("WOUNDROLL_OFFLINE", _folder, None)  # noqa: RUF009
