import csv
import io
import zipfile

import pytest

from tests.sources.samples import datacards_files, tables, wahapedia_files, written
from webapp.sources.importing import files, game_datacards, wahapedia
from webapp.sources.importing.composition import assign_wargear, parse_composition
from webapp.sources.importing.markup import sanitised
from webapp.sources.importing.tables import FILES, read_table, read_tables
from webapp.sources.printed import DefaultWargear


def by_spreadsheet(raw, separator):
    rows = [[cell.lstrip("0") or cell for cell in row.split("|")] for row in raw.decode("utf-8-sig").split("|\r\n")]
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows(rows)
    return stream.getvalue().encode()


@pytest.mark.parametrize(
    "save",
    [
        lambda raw: raw.replace(b"\r\n", b"\n"),
        lambda raw: raw.decode("utf-8-sig").encode("utf-16"),
        lambda raw: b"Exported today\r\n\r\n" + raw[3:] + b"\r\n\r\n",
        lambda raw: by_spreadsheet(raw, ";"),
        lambda raw: by_spreadsheet(raw, ","),
        lambda raw: by_spreadsheet(raw, "\t"),
        lambda raw: by_spreadsheet(raw, "|"),
    ],
)
def test_tables_saved_again_read_the_same(save):
    original = wahapedia_files()
    assert read_tables({name: save(raw) for name, raw in original.items()}) == read_tables(original)


def test_columns_are_read_by_name_and_cells_may_hold_line_breaks():
    assert read_table("Source", b"edition|name|id|\r\n11|Two\r\nlines|007|\r\n") == [
        {"edition": "11", "name": "Two\nlines", "id": "7"}
    ]


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b"", "is empty"),
        (b"<!doctype html><p>Wait", "HTML page"),
        (b"id|title|\r\n", "no column “name”"),
        (b"id|name|\r\n1|One|\r\n2|Tw", "line 3.*cut short"),
        (b"id|name|\r\n1|One|more|\r\n", "line 2"),
        (b"id|name|\r\n1|One|\r\nand a half||\r\n", "line 3.*no id"),
        (b"id|name|,,\r\n", "spreadsheet has split"),
        (b"PK\x03\x04", "workbook"),
        (b"id|name|\r\n1|" + b"x" * 50_001 + b"|", "limit of 50,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_table_names_the_cause(raw, cause):
    with pytest.raises(ValueError, match=f"Source.csv.*{cause}|{cause} Source.csv"):
        read_table("Source", raw)


def test_an_ambiguous_date_is_asked_for():
    sample = wahapedia_files(date="01/02/2027")
    with pytest.raises(ValueError, match="Give --date"):
        wahapedia.read_export(sample)
    assert wahapedia.read_export(sample, None, "2027-02-01").date == "2027-02-01"


def test_the_links_give_the_edition_and_the_edition_its_core_stratagems():
    for edition, wording in ((10, "Old smoke."), (11, "New smoke.")):
        export = wahapedia.read_export(wahapedia_files(edition))
        assert export.edition == edition
        assert [text.wording.text for text in export.rules if text.faction == "core"] == [wording]
    with pytest.raises(ValueError, match="10th edition, not 11th"):
        wahapedia.read_export(wahapedia_files(10), 11)


def test_the_real_11th_edition_weapon_rows(shared):
    rows = read_table("Datasheets_wargear", (shared / "wahapedia-11e-excerpt/Datasheets_wargear.csv").read_bytes())
    assert (len(rows), rows[7]["a"], rows[7]["datasheet_id"]) == (13, "2D6+2", "8")


@pytest.mark.parametrize(
    ("changed", "cause"),
    [({"source": "40k-10e"}, "not 11th edition"), ({"updated": None}, "--date"), ({"detachments": [1]}, "detachments")],
)
def test_a_broken_faction_file_names_the_cause(changed, cause):
    with pytest.raises(ValueError, match=f"tyranids.json.*{cause}"):
        game_datacards.read_export(datacards_files(**changed))


def test_html_keeps_only_text_emphasis_lists_and_keywords():
    dirty = '<b onclick="x">A</b><script>x</script><a href="x">B</a><img src=x><span class="kwb y" style="z">C<ul><li>D'
    assert sanitised(dirty) == '<b>A</b>B<span class="kwb">C<ul><li>D</li></ul></span>'


@pytest.mark.parametrize(
    ("lines", "spans"),
    [
        (["1 Herder and 10 Newts", "OR", "2 Herders and 20 Newts"], [[(1, 1), (2, 2)], [(10, 10), (20, 20)]]),
        (["10 MODELS MAXIMUM", "3-10 Newts", "0-4 Toads"], [[(3, 10)], [(0, 0)]]),
        (["1 Wall (2 towers and 1 gate)"], [[(1, 1)]]),
    ],
)
def test_compositions(lines, spans):
    assert [entry.spans for entry in parse_composition(lines)] == spans


def test_models_of_one_name_with_different_wargear_are_told_apart():
    entries = parse_composition(["3 Newts"])
    assert not assign_wargear(
        entries, [DefaultWargear("One Newt", ("hook",)), DefaultWargear("Every other Newt", ("rod",))]
    )
    assert [(entry.most, entry.items) for entry in entries] == [(2, ("rod",)), (1, ("hook",))]


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def test_a_zip_reads_as_its_folder_does(tmp_path):
    sample = wahapedia_files()
    archive = zipped(tmp_path / "a.zip", {f"export\\{name.upper()}": data for name, data in sample.items()})
    assert files.from_path(archive, FILES) == files.from_path(written(sample, tmp_path / "a"), FILES) == sample


def test_a_whole_repository_gives_its_11th_edition_files(tmp_path):
    archive = zipped(tmp_path / "a.zip", {"main/10th/gdc/orks.json": b"10", "main/11th/gdc/orks.json": b"11"})
    assert files.from_path(archive, ["orks.json"], "11th/gdc") == {"orks.json": b"11"}
    with pytest.raises(ValueError, match="in both"):
        files.from_path(archive, ["orks.json"])


def test_zips_that_are_too_large_cut_short_or_empty_are_refused(tmp_path):
    archive = zipped(tmp_path / "a.zip", {"Source.csv": bytes(files.MAX_FILE + 1)})
    with pytest.raises(ValueError, match="over the limit of 30 MB"):
        files.from_path(archive, FILES)
    with pytest.raises(ValueError, match="none of the source's files"):
        files.from_path(archive, ["orks.json"])
    archive.write_bytes(archive.read_bytes()[:-30])
    with pytest.raises(ValueError, match="whole zip"):
        files.from_path(archive, FILES)


def test_a_download_gets_every_table_and_shows_progress(mirror):
    steps = []
    assert files.downloaded(f"{mirror}/good/", FILES, steps.append) == wahapedia_files()
    assert steps[-1] == f"Downloading Enhancements.csv ({len(tables())} of {len(tables())})"


@pytest.mark.parametrize(
    ("manner", "cause"),
    [("error", "answered 503"), ("page", "HTML page"), ("short", "closed"), ("silent", "timed out")],
)
def test_a_failed_download_names_the_file_and_the_cause(mirror, manner, cause):
    with pytest.raises(ValueError, match=f"Last_update.csv.*{cause}"):
        files.downloaded(f"{mirror}/{manner}", FILES, print, 0.1 if manner == "silent" else 30)


def test_a_download_stops_at_the_limit(mirror, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE", 10)
    with pytest.raises(ValueError, match="over the limit"):
        files.downloaded(f"{mirror}/good", FILES, print)
