"""From the bytes of a paste or a file to its text, within limits."""

import io
import re
from contextlib import suppress

from webapp.files import BadZip, decoded, unzipped
from webapp.matchup.errors import BadInput

MAX_BYTES = 4 * 1024 * 1024
MAX_UNZIPPED = 8 * 1024 * 1024
MAX_ZIPPED_FILES = 20
_MAX_REPAIRS = 100_000

_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x19]")
_MISREAD_UTF8 = re.compile("[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")
_AS_WINDOWS = {bytes([byte]).decode("cp1252", "ignore"): chr(byte) for byte in range(0x80, 0xA0)}
HOW_TO_EXPORT = "Export the list as text from your army builder and paste that, or upload a .json, .ros or .rosz file."


def refusal(message: str) -> BadInput:
    return BadInput(("list",), message)


def _the_list(paths: list[str]) -> dict[str, str]:
    files = [each for each in paths if not each.endswith("/") and "__MACOSX" not in each]
    if len(files) > MAX_ZIPPED_FILES:
        raise refusal(f"The zip file holds {len(files):,} files, and the limit is {MAX_ZIPPED_FILES}.")
    lists = [each for each in files if each.lower().endswith((".ros", ".json", ".txt"))]
    lists = lists or (files if len(files) == 1 else [])
    if len(lists) != 1:
        raise refusal(f"The zip file must hold one army list, and it holds {len(lists)}. {HOW_TO_EXPORT}")
    return {"list": lists[0]}


def _unzipped(data: bytes) -> bytes:
    try:
        [(_, inside)] = unzipped(io.BytesIO(data), _the_list, MAX_UNZIPPED)
    except BadZip as fault:
        raise refusal(f"The zip file {fault}. Export it again, or unzip it and upload the list itself.") from None
    if len(inside) > MAX_UNZIPPED:
        raise refusal(f"The zip file expands past the limit of {MAX_UNZIPPED // 2**20} MB.")
    return inside


def _repair_encoding(text: str) -> str:
    """Undoes UTF-8 that was opened as Windows-1252 and saved again."""
    if not re.search("â€|Ã[\x80-\xbf]|â—", text):
        return text

    def letter(found: re.Match[str]) -> str:
        with suppress(UnicodeError):
            return found[0].encode("latin-1").decode()
        return found[0]

    for windows, byte in _AS_WINDOWS.items():
        text = text.replace(windows, byte) if windows else text
    return _MISREAD_UTF8.sub(letter, text, _MAX_REPAIRS)


def text_of(data: bytes) -> str:
    """Raises BadInput."""
    if len(data) > MAX_BYTES:
        raise refusal(f"The list is over the limit of {MAX_BYTES // 2**20} MB.")
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        data = _unzipped(data)
    found = decoded(data)
    text = (found or "").replace("\ufeff", "").rstrip("\x00\x1a")
    if found is None or data.startswith((b"%PDF", b"{\\rtf")) or len(_NOT_TEXT.findall(text[:4000])) > 3:
        raise refusal(f"That is a picture, a document or some other file that is not plain text. {HOW_TO_EXPORT}")
    if not text.strip():
        raise refusal(f"The list is empty. {HOW_TO_EXPORT}")
    return _repair_encoding(text)
