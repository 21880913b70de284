"""Gets a source's files from a folder, a zip or a web server, within limits."""

import io
import time
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from http.client import HTTPException
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, TypeVar
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

from webapp.files import BadZip, unzipped

Files = dict[str, bytes]
Progress = Callable[[str], None]
_Path = TypeVar("_Path", bound=PurePath)

MB = 1_000_000
MAX_FILE = 30 * MB
MAX_TOTAL = 150 * MB
MAX_ZIP = 500 * MB
SILENCE_SECONDS = 30.0
_FILE_SECONDS = 10
"""How many times the allowed silence one file may take in all."""


def _within_limit(name: str, data: bytes) -> bytes:
    if len(data) > MAX_FILE:
        raise ValueError(f"{name} is over the limit of {MAX_FILE // MB} MB.")
    return data


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            return _within_limit(path.name, stream.read(MAX_FILE + 1))
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}.") from None


def _keep(files: Files, name: str, data: bytes) -> None:
    files[name] = _within_limit(name, data)
    if sum(map(len, files.values())) > MAX_TOTAL:
        raise ValueError(f"The files are over the limit of {MAX_TOTAL // MB} MB in all.")


def _chosen(where: Path, candidates: Iterable[_Path], names: Sequence[str], hint: str) -> dict[str, _Path]:
    """The files of the one folder that has any. `hint` tells apart several, as in a zip of a whole repository."""
    wanted = {name.lower(): name for name in names}
    folders: dict[PurePath, dict[str, _Path]] = defaultdict(dict)
    for member in candidates:
        if member.name.lower() in wanted:
            folders[member.parent][wanted[member.name.lower()]] = member
    if not folders:
        raise ValueError(f"{where} has none of the source's files, such as {names[-1]}.")
    hinted = [folder for folder in folders if hint and f"/{folder.as_posix()}".endswith(f"/{hint}")]
    found = [where] if where in folders else hinted or sorted(folders)
    if len(found) > 1:
        raise ValueError(f"{where} has the source's files in both {found[0]} and {found[1]}. Give one of them alone.")
    return folders[found[0]]


def unpacked(stream: Path | IO[bytes], where: Path, names: Sequence[str], hint: str = "") -> Files:
    """Nothing is written to disk, and no more is inflated than the limit."""

    def choose(paths: list[str]) -> dict[str, str]:
        members = {PurePosixPath(each.replace("\\", "/")): each for each in paths}
        return {name: members[member] for name, member in _chosen(where, members, names, hint).items()}

    files: Files = {}
    try:
        for name, data in unzipped(stream, choose, MAX_FILE):
            _keep(files, name, data)
    except BadZip as fault:
        raise ValueError(f"{where} {fault}. Give the folder of its files instead.") from None
    return files


def packed(files: Mapping[str, bytes]) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in sorted(files.items()):
            # With no time of day in it, the same files make the same zip.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return stream.getvalue()


def from_path(path: Path, names: Sequence[str], hint: str = "") -> Files:
    """Those of `names` that a zip has, or a folder within three levels, whatever their letter case."""
    files: Files = {}
    try:
        if not path.is_dir():
            if path.stat().st_size > MAX_ZIP:
                raise ValueError(f"{path} is over the limit of {MAX_ZIP // MB} MB.")
            return unpacked(path, path, names, hint)
        candidates = (member for depth in ("*", "*/*", "*/*/*") for member in path.glob(depth) if member.is_file())
        for name, member in _chosen(path, candidates, names, hint).items():
            _keep(files, name, read_file(member))
    except OSError as error:
        raise ValueError(f"{error.filename or path} cannot be read: {error.strerror}.") from None
    return files


def _fetch(url: str, silence: float) -> bytes:
    deadline, data = time.monotonic() + silence * _FILE_SECONDS, bytearray()
    with urlopen(Request(url, headers={"User-Agent": "Woundroll"}), timeout=silence) as response:
        while len(data) <= MAX_FILE and (chunk := response.read1(1 << 16)):
            data += chunk
            if time.monotonic() > deadline:
                raise TimeoutError
        if response.length and len(data) <= MAX_FILE:
            raise HTTPException("the connection closed before the end of the file")
    return bytes(data)


def downloaded(
    base: str, names: Sequence[str], progress: Progress, silence: float = SILENCE_SECONDS, optional: Sequence[str] = ()
) -> Files:
    if not base.startswith(("http://", "https://")):
        raise ValueError(f"“{base}” is not an http:// or https:// address.")
    files: Files = {}
    for number, name in enumerate(names, 1):
        url = f"{base.rstrip('/')}/{name}"
        progress(f"Downloading {name} ({number} of {len(names)})")
        try:
            data = _fetch(url, silence)
        except HTTPError as error:
            error.close()
            if error.code == 404 and name in optional:
                continue
            raise ValueError(f"{url} answered {error.code} {error.reason}.") from None
        except (OSError, HTTPException, ValueError) as error:
            cause = error.reason if isinstance(error, URLError) else error
            reason = "it timed out" if isinstance(cause, TimeoutError) else cause
            raise ValueError(f"{url} could not be downloaded: {reason}.") from None
        if data[:1000].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
            raise ValueError(
                f"{url} gave an HTML page, not the file. Fetch the files in a browser and import the folder."
            )
        _keep(files, name, data)
    return files
