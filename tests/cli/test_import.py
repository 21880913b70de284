import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from click.testing import CliRunner

from tests.sources.samples import built_in, datacards_files, wahapedia_files, written
from webapp import create_app
from webapp.cli import main
from webapp.paths import ROOT
from webapp.settings import Settings
from webapp.sources import build
from webapp.sources.startup import fingerprint
from webapp.storage.database import connect

TARGET = {"models": [{"count": 10, "toughness": 4, "save": 4, "wounds": 1}]}


@pytest.fixture
def woundroll(own_database, monkeypatch):
    monkeypatch.setattr(build, "built_in_contents", built_in)

    def run(*words, code=0):
        env = {"DATABASE_URL": own_database, "WOUNDROLL_RULES": None}
        result = CliRunner().invoke(main, ["import", *map(str, words)], env=env, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    return run


@pytest.fixture
def worker(own_database):
    """An application that was started before the import."""
    return create_app(Settings(database_url=own_database, rules_folder=None))


def rows(url):
    with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as database:
        tables = ("faction", "datasheet", "detachment", "rule", "wording")
        found = {table: sorted(database.execute(f"SELECT * FROM {table}")) for table in tables}
        return found, sorted(database.execute("SELECT source, date FROM stamp"))


def fight(client, attacker, edition=11):
    body = {"edition": edition, "phase": "fight", "attacker": attacker, "defender": TARGET}
    return client.post("/api/v1/odds", json=body)


def test_a_running_worker_picks_up_an_import_and_its_removal(woundroll, worker, own_database, tmp_path):
    client, before, folder = worker.test_client(), rows(own_database), written(wahapedia_files(), tmp_path / "a")
    assert fight(client, {"unit": "Bog Lurkers"}).status_code == 422
    assert "Bog Lurkers" not in client.get("/units?q=bog+lurker").text
    report = woundroll("wahapedia", folder)
    assert "Bog Lurkers" in client.get("/units?q=bog+lurker").text
    assert "Datasheets: 2 added, 1 changed" in report
    assert "Powered by Wahapedia" in report
    answer = fight(client, {"unit": "Bog Lurkers"}).json
    assert answer["wounds_lost"]["mean"] == pytest.approx(10 / 8)
    assert any("Dirge" in note for note in answer["not_modelled"])
    assert "only for 11th edition" in fight(client, {"unit": "Bog Lurkers"}, 10).json["error"]["message"]

    catalogue = worker.extensions["catalogue"]
    assert [catalogue.datasheet("tyranids/haruspex", each).date for each in (11, 10)] == ["2027-01-05", "2026-06-13"]
    assert [sheet.name for sheet in catalogue.leaders("tyranids/bog-lurkers", 11)] == ["Bog Caller"]
    (dirge,) = catalogue.codex("tyranids", 11).by_datasheet["bog-lurkers"]
    assert catalogue.wording(dirge, 11).__html__().endswith("until the foe weeps.\nLoudly.")
    assert catalogue.wording(dirge, 10) is None

    once = rows(own_database)
    assert "in place of that of 2027-01-05" in woundroll("wahapedia", folder)
    assert rows(own_database) == once
    assert woundroll("list") == f"Database: {own_database.removeprefix('sqlite:///')}\nwahapedia-11  2027-01-05\n"
    woundroll("remove", "wahapedia-11")
    assert rows(own_database) == before
    assert fight(client, {"unit": "Bog Lurkers"}).status_code == 422


def test_an_earlier_link_still_opens_and_says_what_is_gone(woundroll, worker, tmp_path):
    client = worker.test_client()
    attacker = {"unit": "Haruspex", "rules": ["Tyrannoformed"], "wargear": {"Ravenous maw": 2, "Shovelling claws": 1}}
    link = fight(client, attacker).json["url"]
    woundroll("wahapedia", written(wahapedia_files(), tmp_path / "a"))
    page = client.get(link)
    assert page.status_code == 200
    assert "has no “shovelling-claws”" in page.text


def test_the_later_dated_import_wins_whichever_is_made_first(woundroll, worker, tmp_path):
    def toughness():
        return worker.test_client().get("/api/v1/units/tyranids/bog-caller").json["models"][0]["toughness"]

    woundroll("wahapedia", written(wahapedia_files(), tmp_path / "a"))
    woundroll("datacards", written(datacards_files(), tmp_path / "b"))
    assert toughness() == 5
    assert "already imported" in woundroll("datacards", tmp_path / "b", "--date", "2026-01-01", code=1)
    woundroll("remove", "wahapedia-11")
    assert toughness() == 6


def test_an_import_keeps_the_factions_that_it_does_not_cover(woundroll, worker, tmp_path):
    def caller(faction):
        return worker.test_client().get(f"/api/v1/units/{faction}/bog-caller").json.get("date")

    def files(date, *names):
        return {name: datacards_files(date)["tyranids.json"].replace(b'"Tyranids"', b"") for name in names}

    woundroll("datacards", written(files("2027-01-02", "necrons.json", "tyranids.json"), tmp_path / "a"))
    assert "in place of" not in woundroll("datacards", written(files("2027-02-01", "tyranids.json"), tmp_path / "b"))
    assert (caller("necrons"), caller("tyranids")) == ("2027-01-02", "2027-02-01")
    output = woundroll("datacards", written(files("2027-01-09", "necrons.json"), tmp_path / "c"))
    assert "in place of that of 2027-01-02" in output
    assert (caller("necrons"), caller("tyranids")) == ("2027-01-09", "2027-02-01")
    assert "Powered by Game Datacards" in worker.test_client().get("/").text
    woundroll("remove", "datacards-11")
    assert (caller("necrons"), caller("tyranids")) == (None, None)


def test_imports_outlive_an_upgrade_and_one_that_no_longer_reads_is_set_aside(woundroll, own_database, tmp_path):
    woundroll("wahapedia", written(wahapedia_files(), tmp_path / "a"))
    imported, engine = rows(own_database), connect(own_database)
    build.rebuild(engine, "a newer rule book", None)
    assert rows(own_database) == imported
    with engine.begin() as connection:
        connection.exec_driver_sql("UPDATE archive SET data = x'00'")
    build.rebuild(engine, "a newer reader", None)
    assert "Not in use" in woundroll("list")


def test_a_download_imports_and_a_failed_one_changes_nothing(woundroll, own_database, mirror):
    before = rows(own_database)
    assert "Nothing was changed" in woundroll("wahapedia", "--download", "--url", f"{mirror}/page", code=1)
    assert rows(own_database) == before
    assert "Imported wahapedia-11" in woundroll("wahapedia", "--download", "--url", f"{mirror}/good")


def test_mistakes_on_the_command_line_are_named(woundroll, tmp_path):
    sample = wahapedia_files()
    del sample["Stratagems.csv"]
    assert "lacks Stratagems.csv" in woundroll("wahapedia", written(sample, tmp_path / "a"), code=1)
    assert "none of the source's files" in woundroll("datacards", tmp_path / "a", code=1)
    assert "not imported" in woundroll("remove", "datacards-11", code=1)
    assert "Give either" in woundroll("wahapedia", code=2)


def test_an_import_without_the_servers_rule_folder_is_refused(woundroll, own_database, tmp_path):
    with closing(sqlite3.connect(own_database.removeprefix("sqlite:///"))) as database, database:
        database.execute("UPDATE stamp SET fingerprint = ?", [fingerprint(tmp_path)])
    refusal = woundroll("wahapedia", written(wahapedia_files(), tmp_path / "a"), code=1)
    assert f"has the rules in {tmp_path}, so set WOUNDROLL_RULES" in refusal


def test_an_import_killed_while_it_writes_changes_nothing(own_database, tmp_path):
    script = (
        "import os; from webapp.sources import build; from webapp.cli import main; store = build.store;"
        "build.store = lambda *given: (store(*given), os._exit(9)); main()"
    )
    before, folder = rows(own_database), written(wahapedia_files(), tmp_path / "a")
    command = [sys.executable, "-c", script, "import", "wahapedia", folder]
    assert subprocess.run(command, env={**os.environ, "DATABASE_URL": own_database}, cwd=ROOT).returncode == 9
    assert rows(own_database) == before


def test_the_10th_edition_export_gives_true_datasheets_that_solve(shared, woundroll, worker):
    client = worker.test_client()

    woundroll("wahapedia", shared / "wahapedia-10e")
    assert fight(client, {"unit": "Kaptin Badrukk"}, 10).status_code == 200
    catalogue = worker.extensions["catalogue"]
    marines = [catalogue.datasheet("adeptus-astartes/intercessor-squad", each).models[0] for each in (10, 11)]
    assert [model.toughness for model in marines] == [4, 5]
    assert catalogue.find_datasheet("Bloodletters", None, 10).faction == "chaos-daemons"
    sheets = [catalogue.datasheet(listing.id, 10) for listing in catalogue.units(10).listings]
    armed = [sheet for sheet in sheets if sheet.edition == 10 and sheet.weapons]
    assert sum(any(model.wargear for model in sheet.models) for sheet in armed) >= 0.99 * len(armed) > 1500
    assert {fight(client, {"unit": sheet.id}, 10).status_code for sheet in armed[::25]} == {200}
