"""Host names, forwarded headers, and nginx in front of the server."""

import re
from html import unescape

import pytest
from flask import request

from tests.hosting import LIST, MATCHUP, ROOT, Server, ask, free_port, running
from webapp import create_app
from webapp.settings import Settings

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    server { listen 127.0.0.1:PORT; include woundroll.conf; }
}
"""


def test_a_host_name_may_have_an_underscore(client):
    here = {"Host": "my_pc:8000", "Origin": "http://my_pc:8000"}
    army = client.post("/armies", data={"list": LIST}, headers=here).location.rpartition("/")[2]
    game = client.post("/games", data={"mine": army, "invite": "yes"}, headers=here).location
    assert f"http://my_pc:8000{game}?seat=1" in client.get(game, headers=here).text
    assert (
        client.post("/api/v1/links", json=MATCHUP, headers=here).json["absolute_url"].startswith("http://my_pc:8000/s/")
    )
    assert client.get("/api//v1/units", headers=here).location == "http://my_pc:8000/api/v1/units"
    assert client.post("/armies", headers={**here, "Origin": "http://your_pc:8000"}).status_code == 403
    assert "my_pc" not in client.post("/api/v1/links", json=MATCHUP, headers={"Host": "my_pc/<x>"}).text


@pytest.mark.parametrize(
    ("proxies", "seen"), [(0, "127.0.0.1 http://localhost/odds/seen"), (1, "192.0.2.2 https://club.invalid/odds/seen")]
)
def test_forwarded_headers_count_only_when_configured(own_database, proxies, seen):
    app = create_app(Settings(own_database, None, prefix="/odds", proxies=proxies))
    app.get("/seen")(lambda: f"{request.remote_addr} {request.url}")
    sent = {"For": "192.0.2.1, 192.0.2.2", "Host": "club.invalid", "Proto": "https"}
    headers = {f"X-Forwarded-{name}": value for name, value in sent.items()}
    assert {app.test_client().get(path, headers=headers).text for path in ("/seen", "/odds/seen")} == {seen}


@pytest.fixture
def nginx(program, own_database, tmp_path):
    """The port of an nginx that runs deploy/nginx.conf, in front of `woundroll serve`."""
    command, port = [program("nginx", "/usr/sbin/nginx"), "-p", tmp_path, "-c", "nginx.conf"], free_port()
    with Server(own_database, WOUNDROLL_PREFIX="/woundroll", WOUNDROLL_PROXIES="1") as server:
        shipped = (ROOT / "deploy/nginx.conf").read_text()
        (tmp_path / "woundroll.conf").write_text(shipped.replace(":8000", f":{server.port}"))
        (tmp_path / "nginx.conf").write_text(NGINX.replace("PORT", str(port)))
        assert server.printed.strip().endswith("/woundroll/")
        with running(command, port):
            yield port


def test_everything_stays_under_the_prefix_behind_nginx(nginx):
    link = ask(nginx, "/woundroll/api/v1/odds", MATCHUP).json["url"]
    assert link.startswith("/woundroll/?")
    assert f'data-address="{link}"' in unescape(ask(nginx, link, headers={"HX-Request-Type": "partial"}).text)
    assert ask(nginx, "/woundroll").headers["Location"] == f"http://127.0.0.1:{nginx}/woundroll/"
    assert all(
        ask(nginx, f"/woundroll/{each}").headers["Location"].startswith("/woundroll/")
        for each in ("?do=swap", "?q=boyz", "focus")
    )

    form = {"Content-Type": "application/x-www-form-urlencoded", "Origin": f"http://127.0.0.1:{nginx}"}
    army = ask(nginx, "/woundroll/armies", f"list={LIST}", form).headers["Location"]
    assert ask(nginx, "/woundroll/armies", f"list={LIST}", {**form, "Origin": "http://other.invalid"}).status == 403
    short = ask(nginx, "/woundroll/api/v1/links", MATCHUP).json["url"]
    assert re.match(rf"(http://127\.0\.0\.1:{nginx})?/woundroll/", short)

    pages = [ask(nginx, each).text for each in (link, army, "/woundroll/units/tyranids/haruspex", "/woundroll/none")]
    found = {unescape(each) for each in re.findall(r'\b(?:href|src|action|hx-get|hx-post)="([^"#][^"]*)"', str(pages))}
    own = {each for each in found if not each.startswith("https://")}
    assert not [each for each in own if not each.startswith(("/woundroll/", f"http://127.0.0.1:{nginx}/woundroll/"))]
    assert {ask(nginx, each).status for each in own if "/static/" in each} == {200}

    for address, body, status in (("none", None, 404), ("odds", {}, 422), ("odds", None, 405)):
        answer = ask(nginx, f"/woundroll/api/v1/{address}", body)
        assert (answer.status, list(answer.json)) == (status, ["error"])

    long = f"{link}&padding={'x' * 7800}"
    assert ask(nginx, long, headers={"Referer": long, "HX-Current-URL": long}).status == 200


def test_an_upload_that_is_refused_unread_gets_its_own_answer_through_nginx(nginx):
    body = b"x" * 5_000_000
    for path, status in (("api/v1/armies", 413), ("api/v1/odds", 413), ("nowhere", 404)):
        assert {ask(nginx, f"/woundroll/{path}", body).status for _ in range(10)} == {status}
