"""Pyodide and the libraries that the app needs in a browser, fetched by npm and pip."""

import base64
import gzip
import hashlib
import io
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from sqlalchemy import make_url

from webapp.paths import DATA
from webapp.settings import DATA_FOLDER, Settings

PYODIDE = "pyodide@314.0.8"
PYODIDE_SHA512 = "74Wq1kXOC+CCEzAfxuRAO701nAcCMLjf8NrwvWpu8S41dVMXwXmLQ05dYB+F4e46AdnGo0oq7YHSVUpHsoarLQ=="
WHEELS = DATA / "offline-wheels.txt"
_PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json", "python_stdlib.zip")
_PLATFORM = "--python-version=3.14 --platform=pyemscripten_2026_0_wasm32 --platform=manylinux_2_28_x86_64"
_UNUSED = re.compile(r"/(tests|f2py|include)/|^numpy/random/|(\.pyi|\.pxd|\.a|\.c|-linux-gnu\.so|/RECORD)$")


class NotPrepared(Exception):
    """Its message is fit to show."""


def runtime_folder(settings: Settings) -> Path:
    """It is named after the pins, so that an upgrade never serves libraries that its code was not tested with."""
    url = make_url(settings.database_url)
    beside = Path(url.database).resolve().parent if url.get_backend_name() == "sqlite" and url.database else DATA_FOLDER
    pins = hashlib.sha256(f"{PYODIDE_SHA512}{_UNUSED.pattern}".encode() + WHEELS.read_bytes()).hexdigest()[:16]
    return (settings.offline_folder or beside / "offline") / f"pyodide-{pins}"


def earlier_runtimes(folder: Path) -> list[Path]:
    return [each for each in folder.parent.glob("pyodide-" + "[0-9a-f]" * 16) if each != folder]


def tar_of(files: Iterable[tuple[str, bytes]]) -> bytes:
    """With no times in it, so that the same files give the same bytes."""
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name, data in sorted(files):
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def _run(name: str, *command: str | Path) -> None:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        raise NotPrepared(f"{name} failed:\n{done.stderr.strip()}")


def _pyodide(work: Path) -> Iterator[tuple[str, bytes]]:
    if not (npm := shutil.which("npm")):
        raise NotPrepared("This needs npm, which comes with Node.js, to fetch Pyodide.")
    _run("npm", npm, "pack", PYODIDE, "--ignore-scripts", "--pack-destination", work)
    [package] = work.glob("*.tgz")
    if base64.b64encode(hashlib.sha512(package.read_bytes()).digest()).decode() != PYODIDE_SHA512:
        raise NotPrepared(f"What npm fetched does not have the hash of {PYODIDE}.")
    with tarfile.open(package) as archive:
        for name in _PYODIDE_FILES:
            yield name, (archive.extractfile(f"package/{name}") or io.BytesIO()).read()


def _libraries(work: Path) -> Iterator[tuple[str, bytes]]:
    options = f"download --quiet --no-deps --require-hashes --only-binary=:all: {_PLATFORM}".split()
    _run("pip", sys.executable, "-m", "pip", *options, "--requirement", WHEELS, "--dest", work)
    for path in work.glob("*.whl"):
        with zipfile.ZipFile(path) as wheel:
            names = (name for name in wheel.namelist() if not name.endswith("/") and not _UNUSED.search(name))
            yield from ((name, wheel.read(name)) for name in names)


def prepare(folder: Path) -> None:
    """The folder appears whole or not at all. Raises NotPrepared."""
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as name:
            work = Path(name)
            (made := work / "made").mkdir()
            for file, data in (*_pyodide(work), ("libraries.tar", tar_of(_libraries(work)))):
                (made / f"{file}.gz").write_bytes(gzip.compress(data, mtime=0))
            if not folder.is_dir():  # Another server may have been quicker.
                made.rename(folder)
    for each in earlier_runtimes(folder):
        shutil.rmtree(each)
