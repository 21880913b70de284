"""Settings, `woundroll serve`, and nginx in front of it."""

import os
import re
import socket
import subprocess
import sys
from dataclasses import fields
from html import unescape

import pytest
from click.testing import CliRunner
from flask import request

from tests.hosting import LIST, MATCHUP, ROOT, Server, ask, does_the_main_job, free_port, running
from webapp import create_app
from webapp.cli import main, serve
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


def test_the_table_of_settings_names_every_setting_and_nothing_else():
    listed = re.findall(r"^\| `([A-Z_]+)` \|", (ROOT / "docs/hosting.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(each.metadata["variable"] for each in fields(Settings))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("PORT", "http", "PORT must be a whole number from 0 to 65,535"),
        ("WOUNDROLL_WORKERS", "0", "WOUNDROLL_WORKERS must be a whole number from 1"),
        ("WOUNDROLL_PREFIX", "https://club.invalid/odds", "WOUNDROLL_PREFIX must be a path"),
        ("DATABASE_URL", "mysql://player:secret@127.0.0.1/odds", "DATABASE_URL must be sqlite:///PATH or postgresql"),
        ("DATABASE_URL", "odds.sqlite", "DATABASE_URL must be sqlite:///PATH or postgresql"),
        ("DATABASE_URL", "sqlite://", "must name a file"),
        ("DATABASE_URL", f"sqlite:///{ROOT}", "is a folder"),
    ],
)
@pytest.mark.parametrize("command", ["serve", "import list", "backup file"])
def test_a_bad_setting_is_named(command, name, value, message):
    result = CliRunner().invoke(main, command, env={"PORT": "0", name: value})
    assert result.exit_code == 1
    assert message in result.output
    assert "secret" not in result.output


def test_a_busy_port_is_named_before_anything_is_filled(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        env = {"PORT": str(other.getsockname()[1]), "DATABASE_URL": f"sqlite:///{tmp_path}/odds.sqlite"}
        result = CliRunner().invoke(main, "serve", env=env)
    assert result.exit_code == 1
    assert f"127.0.0.1:{env['PORT']}: another program has that port" in result.output
    assert not list(tmp_path.iterdir())


def test_the_help_cuts_no_command_short():
    assert "..." not in "".join(
        CliRunner().invoke(main, each).output.partition("\n")[2] for each in ("-h", "import -h")
    )


def test_only_this_machine_is_served_unless_told_otherwise(monkeypatch):
    monkeypatch.delenv("WOUNDROLL_HOST", raising=False)
    assert serve.gunicorn_options(Settings())["bind"].startswith("127.0.0.1:")


def test_a_qr_code_is_printed_only_for_the_network(capsys, monkeypatch):
    monkeypatch.setattr(serve, "_network_addresses", lambda: ["192.168.1.20"])
    serve.announce("127.0.0.1", 8000, "")
    assert "█" not in capsys.readouterr().out
    serve.announce("0.0.0.0", 8000, "/odds")
    printed = capsys.readouterr().out
    assert "can open http://192.168.1.20:8000/odds/" in printed
    assert "█" in printed


def test_a_server_holds_no_heavy_module_that_it_does_not_need(own_database):
    script = """
import sys
from webapp import create_app
from webapp.cli import main
main.get_command(None, "serve")
assert create_app().test_client().post("/api/v1/odds", json=MATCHUP).status_code == 200
print(*sys.modules)
""".replace("MATCHUP", repr(MATCHUP))
    env = {**os.environ, "DATABASE_URL": own_database}
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=env, text=True).split()
    assert not {"alembic", "wh40kdc", "psycopg", "webapp.sources.importing", "webapp.rule_parser"} & {*loaded}


def test_waitress_serves_where_gunicorn_cannot_be_imported(own_database):
    script = "import sys; sys.modules['gunicorn'] = None; from webapp.cli import main; main()"
    with Server(own_database, [sys.executable, "-c", script, "serve"]) as server:
        does_the_main_job(server)
        assert server.ask("/healthz").headers["Server"] == "waitress"


def test_gunicorn_takes_the_shipped_config_and_believes_no_forwarded_header(own_database):
    with Server(own_database, [sys.executable, "-m", "gunicorn", "wsgi:app"]) as server:
        does_the_main_job(server)
        answer = server.ask("/api/v1/odds", MATCHUP, {"SCRIPT_NAME": "/api", "X-Forwarded-Prefix": "/api"})
        assert answer.json["url"].startswith("/?")
        server.process.terminate()
        assert server.process.wait(30) == 0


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
    assert ask(nginx, link, headers={"HX-Request-Type": "partial"}).headers["HX-Push-Url"] == link
    assert ask(nginx, "/woundroll").headers["Location"] == f"http://127.0.0.1:{nginx}/woundroll/"
    assert ask(nginx, "/woundroll/?was=").headers["Location"].startswith("/woundroll/")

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
