"""The real Caddy, with deploy/Caddyfile, on loopback and with a certificate of its own."""

import json
import os
import ssl
import subprocess
import time
from contextlib import closing
from http.client import HTTPSConnection

from tests.hosting import MATCHUP, ROOT, Server, free_port, running


def test_caddy_gives_https_with_the_shipped_file(program, own_database, tmp_path):
    port, caddy = free_port(), program("caddy")
    # Only this test is held to loopback, to one port and to local certificates.
    limits = "admin off\n\tdefault_bind 127.0.0.1\n\tlocal_certs\n\tauto_https disable_redirects"
    shipped = (ROOT / "deploy/Caddyfile").read_text()
    assert "\tadmin off\n" in shipped
    assert "\tskip_install_trust\n" in shipped
    (tmp_path / "Caddyfile").write_text(shipped.replace("admin off", limits))
    folders = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(tmp_path))
    with Server(own_database, WOUNDROLL_PROXIES="1") as server:
        env = {"PATH": os.environ["PATH"], **folders, "WOUNDROLL_SITE": f"127.0.0.1:{port}", "PORT": str(server.port)}
        with running([caddy, "run"], port, cwd=tmp_path, env=env, stderr=subprocess.DEVNULL):
            for _ in range(600):
                if list(tmp_path.glob("caddy/certificates/local/*/*.json")):
                    break
                time.sleep(0.05)
            trust = ssl.create_default_context(cafile=tmp_path / "caddy/pki/authorities/local/root.crt")

            def ask(address, body=None, **headers):
                with closing(HTTPSConnection("127.0.0.1", port, context=trust, timeout=60)) as connection:
                    connection.request("POST" if body else "GET", address, body and json.dumps(body), headers)
                    response = connection.getresponse()
                    return response.status, response.headers["X-Woundroll"], response.read()

            site = f"https://127.0.0.1:{port}"
            status, ours, body = ask("/api/v1/links", MATCHUP, Origin=site)
            assert (status, ours) == (200, "1")
            assert json.loads(body)["absolute_url"].startswith(f"{site}/s/")
            assert ask("/api/v1/links", MATCHUP, Origin="https://other.invalid")[0] == 403
            assert [ask(each)[0] for each in ("/worker.js", "/offline", f"/?padding={'x' * 7800}")] == [200] * 3
