"""Preparing the bundle, and serving it."""

import gzip
import hashlib
import io
import re
import tarfile

import pytest
from click.testing import CliRunner

from tests.game.samples import TYRANIDS, Played, unit
from tests.hosting import OWN_UNIT, ROOT
from tests.sources.samples import wahapedia_files
from webapp import create_app
from webapp.armies.store import save_army
from webapp.catalogue.snapshot import dump_contents, load_contents
from webapp.cli import main
from webapp.server import app as server_app
from webapp.server import runtime
from webapp.settings import Settings
from webapp.sources.stored import rows_of


def test_the_phones_libraries_are_the_servers_but_for_numpy():
    pins = set(re.findall(r"^(\S+==\S+) --hash=sha256:", runtime.WHEELS.read_text(), re.MULTILINE))
    assert {pin.partition("==")[0] for pin in pins - set((ROOT / "constraints.txt").read_text().split())} == {"numpy"}


def test_a_snapshot_holds_the_whole_catalogue(catalogue):
    before, after = catalogue.contents, load_contents(dump_contents(catalogue.contents))
    assert rows_of(after) == rows_of(before)
    assert (list(after.rules), after.rules_date, after.credits) == (
        list(before.rules),
        before.rules_date,
        before.credits,
    )


def test_a_server_without_the_bundle_says_so(client):
    response = client.get("/offline/bundle")
    assert (response.status_code, "woundroll offline" in response.text) == (404, True)


@pytest.mark.parametrize(("npm", "words"), [("", "needs npm"), ("exit 1", "npm failed"), (': >"$5/x.tgz"', "the hash")])
def test_a_fetch_that_fails_or_is_not_what_was_pinned_leaves_nothing(tmp_path, npm, words):
    if npm:
        (tmp_path / "npm").write_text(f"#!/bin/sh\n{npm}\n")
        (tmp_path / "npm").chmod(0o755)
    env = {"PATH": str(tmp_path), "DATABASE_URL": f"sqlite:///{tmp_path}/w.sqlite"}
    result = CliRunner().invoke(main, ["offline"], env=env)
    assert (result.exit_code, words in result.output) == (1, True), result.output
    assert list((tmp_path / "offline").iterdir()) == []


def test_an_upgrade_that_changes_the_pins_fetches_the_runtime_again(own_database, own_offline_folder, monkeypatch):
    started = []
    monkeypatch.setattr(server_app, "run_in_background", lambda name, _: started.append(name))
    (earlier := own_offline_folder / f"pyodide-{'0' * 16}").mkdir()
    create_app(Settings(own_database, None))
    assert started == ["offline"]
    assert CliRunner().invoke(main, ["offline"], env={"DATABASE_URL": own_database}).exit_code == 0
    assert (earlier.exists(), len(list(own_offline_folder.iterdir()))) == (False, 1)


def test_the_bundle_is_under_16_mb_and_follows_an_import(own_database, offline_folder, tmp_path):
    client = create_app(Settings(own_database, None, offline_folder=offline_folder)).test_client()
    before = client.get("/offline/bundle").json
    assert sum(file["download"] for file in before["files"].values()) < 16e6

    def fetched(file):
        data = gzip.decompress(client.get(file["url"]).data)
        assert hashlib.sha256(data).hexdigest() == file["sha256"]
        return data

    with tarfile.open(fileobj=io.BytesIO(fetched(before["files"]["code.tar"]))) as code:
        assert {"webapp/phone.py", "webapp/templates/base.html"} < set(code.getnames())
    (export := tmp_path / "export").mkdir()
    for name, data in wahapedia_files().items():
        (export / name).write_bytes(data)
    result = CliRunner().invoke(main, ["import", "wahapedia", str(export)], env={"DATABASE_URL": own_database})
    assert result.exit_code == 0, result.output
    after = client.get("/offline/bundle").json
    assert client.get("/").headers["X-Woundroll-Version"] == after["version"] != before["version"]
    assert [name for name, file in after["files"].items() if file != before["files"][name]] == ["catalogue.json"]
    assert load_contents(fetched(after["files"]["catalogue.json"])).imported
    assert client.get(before["files"]["catalogue.json"]["url"]).status_code == 404


def test_only_the_calculators_worker_may_compile_webassembly(client):
    policies = [
        client.get(f"/static/js/x/{name}.js").headers["Content-Security-Policy"] for name in ("calculator", "main")
    ]
    assert ["wasm-unsafe-eval" in each for each in policies] == [True, False]


def test_a_copy_has_the_own_units_that_it_names_and_only_the_moves_not_seen(client, store):
    own = re.search("own/[0-9a-f]{24}", client.post("/own/edit", data=OWN_UNIT).location)[0]
    army = save_army(store, TYRANIDS.model_copy(update={"units": (unit(own, 4),)}))
    assert set(client.get(f"/offline/copies/{army}").json["rows"]) == {f"army {army}", f"own_unit {own}"}
    game = Played(client, store)
    game.play("cp.0=3", "cp.0=4")
    copied = client.get(f"/offline/copies/{game.id}?seen=1").json
    assert ['"cp.0=4"' in move for move in copied["moves"]] == [True]
    # A report's link has the key, which must not open the lists' ids or the moves.
    assert client.get(f"/offline/copies/{copied['game']}").json == {"rows": {}, "game": False, "first": 0, "moves": []}
    assert client.get("/offline/copies/%00").status_code == 404
