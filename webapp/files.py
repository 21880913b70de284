"""Text and zip files, for uploads, imports and rule files alike."""

import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from charset_normalizer import from_bytes

# With more to choose from, Windows text is sometimes taken for another code page.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


class BadZip(ValueError):
    """Its message says what is wrong, and follows the file's name."""


def decoded(data: bytes) -> str | None:
    """None if it is not text."""
    # The library takes bullets and rows of symbols for noise: it would drop UTF-8 that has many, or rank it second.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1)
    best = max(matches, key=lambda match: match.encoding == "utf_8", default=None)
    return None if best is None else str(best)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError):
        raise BadZip("is damaged, or not a whole zip file") from None
    except RuntimeError:
        raise BadZip("has a password") from None


def unzipped(
    file: Path | IO[bytes], choose: Callable[[list[str]], Mapping[str, str]], limit: int
) -> Iterator[tuple[str, bytes]]:
    """`choose` gets the paths in the zip, and names those to read. Each is cut off one byte past `limit`."""
    with _explained():
        archive = zipfile.ZipFile(file)
    with archive:
        for name, path in choose(archive.namelist()).items():
            # Python bounds the output of one read for these two methods only.
            if archive.getinfo(path).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise BadZip("has an unusual compression")
            with _explained(), archive.open(path) as member:
                data = member.read(limit + 1)
            yield name, data
