"""Bodies that stall, stop short or run over, sent to a real gunicorn."""

import json
import select
import socket
import time
import tracemalloc
from contextlib import ExitStack, closing
from http.client import HTTPResponse

import pytest

from tests.commands import copy_of, sql
from tests.hosting import LIST, MATCHUP, Server, sending, serve_after
from webapp.views.request import MAX_BODY


@pytest.fixture(scope="module")
def database(filled_database, tmp_path_factory):
    return copy_of(filled_database, tmp_path_factory.mktemp("uploads"))


@pytest.fixture(scope="module")
def gunicorn(database):
    with Server(database, WOUNDROLL_WORKERS="1") as server:
        yield server


def status_of(client):
    with closing(HTTPResponse(client)) as response:
        response.begin()
        return response.status


def stalled(port, stack):
    heads = ("Content-Length: 200\r\n\r\n", "Transfer-Encoding: chunked\r\n\r\nc8\r\n")
    return [stack.enter_context(sending(port, head, LIST.encode())) for head in heads * 6]


def test_twelve_stalled_uploads_stop_nobody(gunicorn):
    with ExitStack() as stack:
        clients = stalled(gunicorn.port, stack)
        assert gunicorn.ask("/api/v1/odds", MATCHUP).status == 200
        assert select.select(clients, [], [], 0)[0] == []


def test_stalled_clients_are_dropped_and_the_main_loop_waits_for_none(database):
    # With this, one wait in the main loop outlasts every client's patience.
    patient = "from gunicorn import util; util.close_graceful.__defaults__ = (600, 65536)"
    command = serve_after(f"from webapp.cli import worker; worker.STALL_SECONDS = 1; {patient}")
    with Server(database, command, WOUNDROLL_WORKERS="1") as server, ExitStack() as stack:
        in_the_headers = stack.enter_context(sending(server.port, "Content-Le"))
        assert {status_of(client) for client in stalled(server.port, stack)} == {400}
        assert in_the_headers.recv(1) == b""
        time.sleep(1.5)  # For the threads to hand their connections back.
        assert server.ask("/healthz").status == 200
    assert sql(database, "SELECT id FROM army") == []


@pytest.mark.parametrize(
    ("path", "head", "body"),
    [
        ("/api/v1/armies", "Content-Length: 200\r\n\r\n", LIST),
        ("/api/v1/armies", "Transfer-Encoding: chunked\r\n\r\nc8\r\n", LIST),
        ("/armies", "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: 200\r\n\r\n", f"list={LIST}"),
    ],
    ids=["bytes", "chunks", "form"],
)
def test_an_upload_that_is_cut_off_is_not_saved(gunicorn, database, path, head, body):
    with sending(gunicorn.port, head, body.encode(), path) as client:
        client.shutdown(socket.SHUT_WR)
        assert status_of(client) == 400
    assert sql(database, "SELECT id FROM army") == []


@pytest.mark.parametrize(("size", "status"), [(MAX_BODY, 200), (MAX_BODY + 1, 413)])
def test_a_chunked_body_has_the_same_limit(gunicorn, size, status):
    assert gunicorn.ask("/api/v1/odds", iter([json.dumps(MATCHUP).ljust(size).encode()])).status == status


@pytest.mark.parametrize("size", [512 * 1024, 4_000_000])
def test_a_form_of_escapes_takes_little_memory(client, size):
    body = "list=" + "%41" * (size // 3 - 2)
    tracemalloc.start()
    answer = client.post("/armies", data=body, content_type="application/x-www-form-urlencoded")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60_000_000
    assert ("limit of 512 kB" if size > 512 * 1024 else "limited to 100,000") in answer.text
