import gc
import os
import shutil
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright
from werkzeug.serving import make_server

from tests.commands import copy_of
from tests.sources.samples import wahapedia_files
from webapp import create_app
from webapp.settings import Settings
from webapp.sources import startup

SHARED = Path(__file__).parents[2] / "shared"
CLUB = "club.test"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """As a server does. The collector would otherwise walk every module and every test, again and again."""
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"In CI a skip is a failure: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the wording and the army lists in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def program():
    """Finds a program on PATH, or skips."""

    def find(*names):
        return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"needs {names[0]} on PATH")

    return find


@pytest.fixture(scope="session")
def filled_database(tmp_path_factory, pytestconfig):
    """A filled SQLite file, never written to. pytest's cache keeps it, and it is filled again if it is out of date."""
    cache, folder = getattr(pytestconfig, "cache", None), tmp_path_factory.mktemp("filled")
    real, mark = startup.fingerprint, startup.fingerprint(None)
    kept = (cache.mkdir("catalogue") if cache else folder) / f"{mark}.sqlite"
    with pytest.MonkeyPatch.context() as patch:
        # Otherwise an edit during the run would have every copy filled again.
        patch.setattr(startup, "fingerprint", lambda overlay: real(overlay) if overlay else mark)
        with suppress(OSError):
            shutil.copy(kept, folder / "woundroll.sqlite")
        startup.open_contents(f"sqlite:///{folder / 'woundroll.sqlite'}")
        if not kept.exists():
            for old in kept.parent.glob("*.sqlite") if cache else ():
                old.unlink(missing_ok=True)
            os.replace(shutil.copy(folder / "woundroll.sqlite", kept.with_suffix(f".{os.getpid()}")), kept)
        yield folder / "woundroll.sqlite"


@pytest.fixture
def own_database(filled_database, tmp_path):
    """The address of a filled database that this test may change as it likes."""
    return copy_of(filled_database, tmp_path)


@pytest.fixture(scope="session")
def app(filled_database, tmp_path_factory):
    url = copy_of(filled_database, tmp_path_factory.mktemp("app"))
    return create_app(Settings(database_url=url, rules_folder=None, saves_per_minute=0))


@pytest.fixture(scope="session")
def catalogue(app):
    return app.extensions["catalogue"]


@pytest.fixture(scope="session")
def store(app):
    return app.extensions["store"]


@pytest.fixture
def client(app):
    return app.test_client()


@pytest.fixture(scope="session")
def odds(app):
    """Posts an odds request that must succeed."""

    def post(attacker, defender, **rest):
        response = app.test_client().post("/api/v1/odds", json={"attacker": attacker, "defender": defender, **rest})
        assert response.status_code == 200, response.json
        return response.json

    return post


@pytest.fixture(scope="session")
def server(app):
    """The address of the app, served on loopback."""
    httpd = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=httpd.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{httpd.server_port}"
    httpd.shutdown()


@pytest.fixture(scope="session")
def club(server):
    """The same by a host name, as on a club's network. Browsers withhold much from such a page."""
    return server.replace("127.0.0.1", CLUB)


@pytest.fixture(scope="session")
def browser(program):
    """The headless shell is Chromium without its windows, and takes half the CPU."""
    chromium = program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        arguments = ["--disable-quic", "--no-proxy-server", f"--host-resolver-rules=MAP {CLUB} 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=chromium, args=arguments)


@pytest.fixture
def phone(browser, server):
    """Opens a page on a new 360 px phone. A script error or a breach of the security policy fails the test."""
    contexts, problems = [], []

    def open_page(**options):
        size = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True, "base_url": server}
        contexts.append(browser.new_context(**{**size, **options}))
        page = contexts[-1].new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda said: problems.extend([said.text] * ("Content Security Policy" in said.text)))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems


@pytest.fixture
def page(phone):
    return phone()


@pytest.fixture
def mirror(monkeypatch):
    """A loopback server, whose first path segment chooses how it behaves."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    sample, done = wahapedia_files(), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            _, manner, name = self.path.split("/")
            if manner == "silent":
                return done.wait(5)
            body = b"\n<!DOCTYPE html><title>Wait</title>" if manner == "page" else sample[name]
            self.send_response(503 if manner == "error" else 200)
            self.send_header("Content-Length", str(len(body) + 9 * (manner == "short")))
            self.end_headers()
            return self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        done.set()
        server.shutdown()
