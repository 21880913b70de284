"""Backups and restores, and the databases and backups of an earlier release."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlmodel import SQLModel

from tests.commands import sql, woundroll
from tests.sources.samples import built_in, datacards_files, wahapedia_files, written
from webapp import create_app
from webapp.settings import Settings
from webapp.sources import build
from webapp.sources.archives import Archive, row_keys, with_restored
from webapp.sources.importing.sources import SOURCES
from webapp.storage.backup import restore
from webapp.storage.database import connect


@pytest.fixture(autouse=True)
def quick_filling(monkeypatch):
    monkeypatch.setattr(build, "built_in_contents", built_in)


def test_a_backup_holds_every_table_and_brings_imports_to_a_new_machine(own_database, tmp_path):
    woundroll(own_database, "backup", tmp_path / "earlier")
    woundroll(own_database, "import", "wahapedia", written(wahapedia_files(), tmp_path / "export"))
    counts = woundroll(own_database, "backup", tmp_path / "backup")
    filled = {"stamp", "faction", "datasheet", "detachment", "rule", "wording"}
    assert all(f" {name} " in counts for name in SQLModel.metadata.tables.keys() - filled)
    new = f"sqlite:///{tmp_path}/new.sqlite"
    woundroll(new, "restore", tmp_path / "backup")
    assert sql(new, "SELECT imported FROM datasheet WHERE id = 'tyranids/bog-lurkers' AND edition = 11") == [(True,)]

    def due_for_filling(backup):
        restore(engine, tmp_path / backup, None)
        return bool(sql(new, "SELECT 1 FROM stamp WHERE fingerprint LIKE 'restored%'"))

    engine = connect(new)
    assert [due_for_filling("backup"), due_for_filling("earlier")] == [False, True]
    engine.dispose()


def test_a_mistaken_backup_or_restore_changes_nothing(own_database, tmp_path):
    sql(own_database, "INSERT INTO army (id, version, data) VALUES ('kept', 1, '{}')")
    good, bad = tmp_path / "good", tmp_path / "bad"
    woundroll(own_database, "backup", good)
    assert "exists" in woundroll(own_database, "backup", good, status=1)
    assert "itself" in woundroll(own_database, "backup", own_database.removeprefix("sqlite:///"), "--force", status=1)
    assert "no folder" in woundroll(own_database, "backup", tmp_path / "none/file", status=1)
    assert "empty" in woundroll(f"sqlite:///{tmp_path}/empty.sqlite", "backup", bad, status=1)
    for data in (b"", b"An army list", good.read_bytes()[:20_000]):
        bad.write_bytes(data)
        assert "cannot be read as a Woundroll backup" in woundroll(own_database, "restore", bad, "--replace", status=1)
    sql(f"sqlite:///{good}", "UPDATE alembic_version SET version_num = '9999'")
    assert "newer Woundroll" in woundroll(own_database, "restore", good, "--replace", status=1)
    assert sql(own_database, "SELECT id FROM army") == [("kept",)]


def test_only_a_replacing_restore_puts_an_older_import_back(own_database, tmp_path):
    woundroll(own_database, "import", "wahapedia", written(wahapedia_files(date="2027-01-05"), tmp_path / "old"))
    woundroll(own_database, "backup", tmp_path / "backup")
    woundroll(own_database, "import", "wahapedia", written(wahapedia_files(date="2027-02-05"), tmp_path / "new"))
    assert "wahapedia-11 of 2027-01-05 gives way" in woundroll(own_database, "restore", tmp_path / "backup")
    assert sql(own_database, "SELECT source, date FROM archive") == [("wahapedia-11", "2027-02-05")]
    woundroll(own_database, "restore", tmp_path / "backup", "--replace")
    assert sql(own_database, "SELECT source, date FROM archive") == [("wahapedia-11", "2027-01-05")]


def archive(name):
    """From a day of January and factions, as in "5 orks necrons"."""
    day, *factions = name.split()
    [data] = datacards_files(f"2027-01-0{day}").values()
    files = {f"{faction}.json": data for faction in factions}
    return Archive.of("datacards-11", files, SOURCES["datacards"].read(files, 11, ""))


@pytest.mark.parametrize(
    ("held", "restored", "kept"),
    [
        (["5 orks"], ["2 orks"], ["5 orks"]),
        (["2 orks"], ["5 orks"], ["5 orks"]),
        (["5 orks"], ["2 orks necrons"], ["5 orks", "2 orks necrons"]),
        (["2 orks"], ["5 necrons"], ["5 necrons", "2 orks"]),
        (["5 orks necrons"], ["5 orks"], ["5 orks necrons"]),
        (["6 orks necrons"], ["4 orks", "2 necrons"], ["6 orks necrons"]),
        (["6 orks", "3 necrons"], ["4 necrons", "2 tyranids"], ["6 orks", "4 necrons", "2 tyranids"]),
        ([], ["4 orks", "2 necrons"], ["4 orks", "2 necrons"]),
    ],
)
def test_a_restore_takes_each_faction_from_the_newest_import_that_has_it(held, restored, kept):
    rows = row_keys(with_restored(list(map(archive, held)), list(map(archive, restored))))
    keys = ("datacards-11", "datacards-11/02", "datacards-11/03")
    assert {key: each.data for key, each in rows.items()} == dict(
        zip(keys, (archive(each).data for each in kept), strict=False)
    )


@pytest.mark.parametrize("made", ["database", "backup"])
def test_what_schema_0005_held_still_opens(made, tmp_path):
    with closing(sqlite3.connect(tmp_path / made)) as file:
        file.executescript((Path(__file__).parent / "schema_0005" / f"{made}.sql").read_text("utf-8"))
    url = f"sqlite:///{tmp_path}/database"
    if made == "backup":
        woundroll(url, "restore", tmp_path / made)
    else:
        assert "Start this release's server on it first" in woundroll(url, "prune", status=1)
    client = create_app(Settings(url, None)).test_client()
    army = "q41EC6zXYkej7hLM"
    assert "Haruspex" in client.get(f"/armies/{army}").text
    assert "Bog Caller" in client.get(f"/game/{army}/{army}/matrix").text
    followed = client.get("/s/3zzvls4j2ic7ujlf").text
    assert ("Swamp Thing" in followed, "changed these odds" in followed) == (True, False)
    sides = {"attacker": {"unit": "own/48f5dd706b46e69b3d021375"}, "defender": {"unit": "tyranids/bog-caller"}}
    odds = client.post("/api/v1/odds", json={**sides, "phase": "fight"}).json
    assert odds["destroyed"] == pytest.approx(0.21582075903063547, abs=1e-12)
    assert "nothing to delete" in woundroll(url, "prune")
