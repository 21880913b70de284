"""What every save must pass, and a disk that is full or read-only."""

import os
import secrets
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import event

from tests.hosting import LIST, MATCHUP, WOUNDROLL, Server, does_the_main_job
from webapp import create_app
from webapp.armies.list_parser import read_army
from webapp.server.guards import MAX_ADDRESSES, MAX_ITEM_BYTES, RateLimit
from webapp.settings import Settings


@pytest.fixture
def build(own_database):
    """An app with a route whose author took no care: it saves even on a GET."""

    def built(**settings):
        app = create_app(Settings(own_database, None, **settings))

        @app.route("/api/careless", methods=["GET", "POST"])
        def careless():
            app.extensions["store"].add("army", secrets.token_hex(8), version=1, data="x" * 30_000)
            return {}

        return app.test_client()

    return built


def rows(url):
    with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as database:
        return database.execute("SELECT count(*) FROM army").fetchone()[0]


def test_a_write_from_another_site_is_refused(build, own_database):
    client = build()
    foreign = [{"Sec-Fetch-Site": site} for site in ("cross-site", "same-site")]
    foreign += [{"Origin": origin} for origin in ("http://other.invalid", "http://localhost:81", "null")]
    for headers in foreign:
        for send in (client.get, client.post):
            assert "another site" in send("/api/careless", headers=headers).json["error"]["message"]
        assert client.post("/armies", data={"list": LIST}, headers=headers).status_code == 403
        assert client.get("/", headers=headers).status_code == 200
    assert rows(own_database) == 0
    for headers in ({}, {"Origin": "http://localhost"}, {"Sec-Fetch-Site": "same-origin"}):
        assert client.post("/api/careless", headers=headers).status_code == 200


def test_saves_are_limited_by_address_and_odds_are_not(build, own_database):
    client = build(saves_per_minute=2)

    def save(address, **options):
        return client.post("/api/careless", environ_base={"REMOTE_ADDR": address}, **options)

    assert [save(f"2001:db8::{last}").status_code for last in (1, 2, 3)] == [200, 200, 429]
    refused = save("2001:db8::1", headers={"X-Forwarded-For": "192.0.2.9"})
    assert "limit of 2 saves a minute" in refused.json["error"]["message"]
    assert 1 <= int(refused.headers["Retry-After"]) <= 30
    assert save("192.0.2.1").status_code == 200
    assert rows(own_database) == 3
    assert {client.post("/api/v1/odds", json=MATCHUP).status_code for _ in range(4)} == {200}


def test_one_address_cannot_use_up_the_quota(build):
    client = build()
    saved = sum(client.post("/api/careless").status_code == 200 for _ in range(400))
    assert 9_000_000 < saved * 30_000 < 10_100_000
    assert "limit of 10 MB of saves a day" in client.post("/api/careless").json["error"]["message"]
    assert client.post("/api/careless", environ_base={"REMOTE_ADDR": "192.0.2.1"}).status_code == 200


def test_a_list_of_unknown_wargear_is_too_large_to_save_and_stays_in_the_form(build, own_database):
    wargear = "".join(f"• 1x Spoon of the {number}th great soup\n" for number in range(18))
    client, pasted = build(), "Tyranids\n\n" + f"Haruspex (125 points)\n{wargear}\n" * 95
    refused = client.post("/api/v1/armies", data=pasted)
    assert (refused.status_code, "the limit is 32 kB" in refused.json["error"]["message"]) == (422, True)
    assert "17th great soup" in client.post("/armies", data={"list": pasted}).text
    assert rows(own_database) == 0


def test_real_lists_are_far_below_the_cap(catalogue, shared):
    lists = (shared / "lists").glob("1[01]e-*")
    armies = [read_army(catalogue, path.read_bytes(), int(path.name[:2])).army for path in lists]
    assert max(len(army.model_dump_json(exclude_defaults=True)) for army in armies) < MAX_ITEM_BYTES / 5


def test_a_club_behind_one_address_stays_under_the_limit():
    now = 0
    limit = RateLimit(Settings().saves_per_minute, 60, lambda: now)
    for now in range(0, 3600, 6):  # noqa: B007
        assert not any(limit.wait("club") for _ in range(50))
    assert any(limit.wait("club") for _ in range(limit.most))
    for number in range(2 * MAX_ADDRESSES):
        limit.wait(str(number))
    assert len(limit.buckets) == MAX_ADDRESSES


def test_saving_stops_at_the_quota(build, own_database):
    quota = Path(own_database.removeprefix("sqlite:///")).stat().st_size // 10**6 + 2
    client = build(quota_mb=quota)
    army = client.post("/api/v1/armies", data=LIST).json["url"]
    statuses = [client.post("/api/careless").status_code for _ in range(70)]
    assert (statuses[0], statuses[-1]) == (200, 507)
    assert client.get(army).status_code == client.post("/api/v1/odds", json=MATCHUP).status_code == 200
    assert f"storage quota of {quota} MB" in client.post("/api/careless").json["error"]["message"]


def test_a_disk_that_fills_while_serving_says_so_until_there_is_room(build):
    client = build()
    engine = client.application.extensions["store"].engine

    def no_room(connection, _):
        connection.execute("PRAGMA max_page_count=1")

    event.listen(engine, "connect", no_room)
    refused = client.post("/api/careless")
    assert refused.status_code == 507
    assert "disk is full" in refused.json["error"]["message"]
    assert client.post("/api/v1/odds", json=MATCHUP).status_code == 200
    event.remove(engine, "connect", no_room)
    engine.dispose()  # The pretended limit belongs to a connection.
    assert client.post("/api/careless").status_code == 200


@pytest.fixture
def bound_by_permissions(program):
    """`woundroll serve`, without root's power to write a read-only file."""
    dropping = [program("setpriv"), "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    return [*dropping, *WOUNDROLL, "serve"]


@pytest.fixture
def crashed(build, own_database, tmp_path):
    """A database file as a crash leaves it, with an army that is only in its log; and that army's address."""
    client = build()
    army, folder = client.post("/api/v1/armies", data=LIST).json["url"], tmp_path / "crashed"
    folder.mkdir()
    for ending in ("", "-wal"):
        shutil.copy(own_database.removeprefix("sqlite:///") + ending, folder / f"odds.sqlite{ending}")
    return folder / "odds.sqlite", army


def serves_odds_and_explains(server, reason):
    does_the_main_job(server)
    refused = server.ask("/api/v1/armies", LIST)
    assert refused.status == 507
    assert reason in refused.json["error"]["message"]


def test_a_server_starts_on_a_read_only_disk_and_saves_once_it_can(crashed, bound_by_permissions):
    file, army = crashed
    for path in (*file.parent.iterdir(), file.parent):
        path.chmod(0o500)
    with Server(f"sqlite:///{file}", bound_by_permissions) as server:
        serves_odds_and_explains(server, "read-only")
        assert "Haruspex" in server.ask(army).text
        for path in (*file.parent.iterdir(), file.parent):
            path.chmod(0o700)
        assert server.ask("/api/v1/armies", LIST).status == 200
        assert "Haruspex" in server.ask(army).text


def test_a_server_starts_on_a_full_disk_even_when_its_catalogue_is_due_for_filling(crashed):
    file, army = crashed
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE stamp SET fingerprint = 'older'")
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    with Server(f"sqlite:///{file}", [sys.executable, "-Bc", f"{no_room}; {WOUNDROLL[-1]}", "serve"]) as server:
        serves_odds_and_explains(server, "disk is full")
        assert "Haruspex" in server.ask(army).text
        assert "Serving from memory" in server.log
