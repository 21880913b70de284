"""From the bytes of a paste or a file to its text, within limits."""

import codecs
import io
import re
import zipfile
import zlib
from contextlib import suppress

from webapp.matchup.errors import BadInput

MAX_BYTES = 4 * 1024 * 1024
MAX_UNZIPPED = 8 * 1024 * 1024
MAX_ZIPPED_FILES = 20
_MAX_MENDED = 100_000

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x19]")
_MISREAD_UTF8 = re.compile("[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")
_AS_WINDOWS = {bytes([byte]).decode("cp1252", "ignore"): chr(byte) for byte in range(0x80, 0xA0)}
HOW_TO_EXPORT = "Export the list as text from your army builder and paste that, or upload a .json, .ros or .rosz file."


def refusal(message: str) -> BadInput:
    return BadInput(("list",), message)


def _unzipped(data: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            files = [each for each in archive.infolist() if not each.is_dir() and "__MACOSX" not in each.filename]
            if len(files) > MAX_ZIPPED_FILES:
                raise refusal(f"The zip file holds {len(files):,} files, and the limit is {MAX_ZIPPED_FILES}.")
            lists = [each for each in files if each.filename.lower().endswith((".ros", ".json", ".txt"))]
            lists = lists or (files if len(files) == 1 else [])
            if len(lists) != 1:
                raise refusal(f"The zip file must hold one army list, and it holds {len(lists)}. {HOW_TO_EXPORT}")
            # Python bounds the output of one read for these two methods only.
            if lists[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise refusal("The zip file has an unusual compression. Unzip it and upload the list itself.")
            with archive.open(lists[0]) as file:
                inside = file.read(MAX_UNZIPPED + 1)
    except BadInput:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError):
        raise refusal("The zip file is damaged or has a password. Export it again.") from None
    if len(inside) > MAX_UNZIPPED:
        raise refusal(f"The zip file expands past the limit of {MAX_UNZIPPED // 2**20} MB.")
    return inside


def _decoded(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    even, odd = data[:2000:2].count(0), data[1:2000:2].count(0)
    if max(even, odd) > len(data[:2000]) / 4:
        return data.decode("utf-16-be" if even > odd else "utf-16-le", "replace")
    text = data.decode("utf-8", "replace")
    broken = text.count("\ufffd")
    if broken and broken * 2 > len(text) - len(text.encode("ascii", "ignore")):
        # A bullet is 0x95 on Windows and 0xA5 on an old Mac.
        return data.decode("mac-roman" if data.count(0xA5) > data.count(0x95) else "cp1252", "replace")
    return text


def _mended(text: str) -> str:
    """Undoes UTF-8 that was opened as Windows-1252 and saved again."""
    if not re.search("â€|Ã[\x80-\xbf]|â—", text):
        return text

    def letter(found: re.Match[str]) -> str:
        with suppress(UnicodeError):
            return found[0].encode("latin-1").decode()
        return found[0]

    for windows, byte in _AS_WINDOWS.items():
        text = text.replace(windows, byte) if windows else text
    return _MISREAD_UTF8.sub(letter, text, _MAX_MENDED)


def text_of(data: bytes) -> str:
    """Raises BadInput."""
    if len(data) > MAX_BYTES:
        raise refusal(f"The list is over the limit of {MAX_BYTES // 2**20} MB.")
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        data = _unzipped(data)
    text = _decoded(data).replace("\ufeff", "").rstrip("\x00\x1a")
    if data.startswith((b"%PDF", b"{\\rtf")) or len(_NOT_TEXT.findall(text[:4000])) > 3:
        raise refusal(f"That is a picture, a document or some other file that is not plain text. {HOW_TO_EXPORT}")
    if not text.strip():
        raise refusal(f"The list is empty. {HOW_TO_EXPORT}")
    return _mended(text)
