"""`woundroll update`, against a loopback server and a catalogue of one small faction."""

import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from tests.sources.samples import built_in, tables, wahapedia_files
from webapp import create_app
from webapp.cli import main
from webapp.settings import Settings
from webapp.sources import build, daily, updating
from webapp.sources.startup import open_contents

HARUSPEX = 11, "tyranids/haruspex"


@pytest.fixture
def site(monkeypatch):
    """Serves `files` under /mirror, and has nothing elsewhere."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    state = SimpleNamespace(files=wahapedia_files(), asked=[])
    del state.files["Detachments.csv"]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(self.path)
            body = state.files.get(self.path.removeprefix("/mirror/"))
            self.send_response(404 if body is None else 200)
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(updating, "ADDRESSES", (f"{state.url}/down", f"{state.url}/mirror"))
        yield state
        server.shutdown()


@pytest.fixture
def database(tmp_path, monkeypatch):
    def haruspex_alone(rule_folder):
        contents = built_in()
        return replace(contents, datasheets={HARUSPEX: contents.datasheets[HARUSPEX]}, detachments={}, rules={})

    monkeypatch.setattr(build, "built_in_contents", haruspex_alone)
    return f"sqlite:///{tmp_path}/small.sqlite"


def priced(date="2027-01-05", **changed):
    return wahapedia_files(
        date=date, **{"Datasheets_models_cost": ["datasheet_id|description|cost", "1|1 model|99"], **changed}
    )


def update(database, code=0):
    result = CliRunner().invoke(main, ["update"], env={"DATABASE_URL": database}, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def toughness(database):
    return open_contents(database).contents.datasheets[HARUSPEX].models[0].toughness


def test_an_update_falls_back_on_the_mirror_and_says_what_changed(site, database):
    site.files.update({name: priced()[name] for name in site.files})
    output = update(database)
    assert "Trying the mirror" in output
    assert "Downloading Stratagems.csv" in output
    assert "Datasheets added (2): Bog Caller, Bog Lurkers\nDatasheets changed (1): Haruspex" in output
    assert toughness(database) == 12


@pytest.mark.parametrize("date", ["2027-01-05", "2026-12-01"])
def test_an_export_that_is_unchanged_or_older_is_not_fetched(site, database, date):
    site.files = priced()
    update(database)
    site.files, site.asked = priced(date), []
    assert "Already up to date, with the export of 2027-01-05" in update(database)
    assert {path.rpartition("/")[2] for path in site.asked} == {"Last_update.csv"}


@pytest.mark.parametrize(
    ("table", "edit", "lost"),
    [
        ("Datasheets_models", lambda rows: [rows[0], *rows[2:]], "0 datasheets,"),
        ("Datasheets_wargear", lambda rows: [rows[0], *rows[2:]], "0 armed datasheets"),
        ("Datasheets_models_cost", lambda rows: rows[:1], "0 datasheets with points"),
    ],
)
def test_an_export_that_would_lose_much_is_refused_and_changes_nothing(site, database, table, edit, lost):
    site.files = priced(**{table: edit(tables()[table])})
    output = update(database, code=1)
    assert f"is refused: it gives {lost}" in output
    assert "Nothing was changed" in output
    assert toughness(database) == 11


@pytest.mark.parametrize("setting", ["", "never", "daily"])
def test_a_server_downloads_only_when_it_is_told_to(site, database, monkeypatch, setting):
    started = []
    monkeypatch.setattr(daily, "Thread", lambda target, **_: SimpleNamespace(start=lambda: started.append(target)))
    monkeypatch.setenv("WOUNDROLL_UPDATE", setting)
    create_app(Settings(database, None))
    assert (len(started), site.asked) == (setting == "daily", [])


def test_the_daily_update_runs_the_command_and_then_waits_a_day(site, database, monkeypatch, capfd):
    def sleep(seconds):
        if site.asked:  # Not the pause before the first update.
            raise InterruptedError(seconds)

    monkeypatch.setattr(daily, "Thread", lambda target, **_: SimpleNamespace(start=target))
    monkeypatch.setattr(daily, "time", SimpleNamespace(sleep=sleep))
    with pytest.raises(InterruptedError, match="86400"):
        daily.run_in_background("update", Settings(database, None, update_url=f"{site.url}/down"), daily=True)
    assert site.asked == ["/down/Last_update.csv"]
    assert "answered 404" in capfd.readouterr().err
