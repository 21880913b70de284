"""Text and zip files."""

import io
import zipfile

import pytest

from webapp.files import BadZip, decoded, unzipped


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_text_reads_the_same_however_it_was_saved(encoding):
    text = "Brôkhyr Thunderkyn (80 points)\n• 3x Bolt cannon\n\nT’au Empire – Kauyon\n"
    assert decoded(text.encode(encoding)) == text


def test_utf_8_full_of_bullets_is_not_taken_for_windows_text():
    text = "◦ 4x Boltgun\n◦ 4x Gun Stock"
    assert decoded(text.encode()) == text


def test_a_zip_is_inflated_no_further_than_the_limit_and_only_by_a_method_that_allows_that():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("usual", bytes(1000), zipfile.ZIP_DEFLATED)
        archive.writestr("odd", bytes(1000), zipfile.ZIP_BZIP2)
    assert list(unzipped(file, lambda paths: {"list": paths[0]}, 10)) == [("list", bytes(11))]
    with pytest.raises(BadZip, match="unusual compression"):
        list(unzipped(file, lambda paths: {"list": paths[1]}, 10))
