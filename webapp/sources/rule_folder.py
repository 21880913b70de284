"""Lists the TOML files of data/rules, or of an operator's WOUNDROLL_RULES folder."""

from pathlib import Path

MAX_FILE_BYTES = 2_000_000


def rule_files(folder: Path) -> list[Path]:
    """Raises ValueError for a file that was meant to count and cannot be read."""
    if not folder.is_dir():
        raise ValueError(f"WOUNDROLL_RULES names {folder}, which is not a folder.")
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith(".") and not path.is_dir())
        for path in paths:
            if path.name.lower().endswith(".toml.txt"):
                raise ValueError(f"{path.name} would be passed over. Rename it to {path.stem}.")
            if path.suffix.lower() == ".toml":
                with path.open("rb") as file:
                    if len(file.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
                        raise ValueError(f"{path.name} is over the limit of {MAX_FILE_BYTES // 1_000_000} MB.")
    except OSError as error:
        raise ValueError(f"{error.filename} cannot be read: {error.strerror}.") from None
    return [path for path in paths if path.suffix.lower() == ".toml"]
