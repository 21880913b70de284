"""Draws the manual's screenshots into docs/screens/. `make screenshots` runs it."""

import io
import logging
import shutil
import sys
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright
from werkzeug.serving import make_server

from webapp import create_app
from webapp.settings import Settings

FOLDER = Path(__file__).parents[1] / "docs" / "screens"
LISTS = (
    "Tyranids\nInvasion Fleet\nHive Tyrant\n20 Termagants\n10 Genestealers\n"
    "3 Zoanthropes\nExocrine\nTyrannofex\nHaruspex",
    "Space Marines\nGladius Task Force\n10 Intercessor Squad\n5 Terminator Squad\n5 Hellblaster Squad\n"
    "Ballistus Dreadnought\nGladiator Lancer\nRhino",
)
MATCHUP = "/?a=tyranids/exocrine&a.detachments=invasion-fleet&d=adeptus-astartes/terminator-squad&distance=36"


def addresses(client):
    armies = [client.post("/api/v1/armies", data=text).json["id"] for text in LISTS]
    game = client.post("/api/v1/games", json={"armies": armies}).json["id"]
    for phase in ("command", "movement"):
        client.post(f"/api/v1/games/{game}/moves", json={"id": phase, "do": "next"})
    rolled = "rolled.weapon=bio-plasmic-cannon&rolled.stage=wounds&rolled.count=3&rolled.out_of=5"
    return {
        "matchup": f"{MATCHUP}&v=1",
        "mid-roll": f"{MATCHUP}&{rolled}&v=1",
        "game": f"/games/{game}?a=0.4",
        "plan": f"/games/{game}?tab=plan",
    }


def main():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        sys.exit("The screenshots need Chromium on PATH.")
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    FOLDER.mkdir(exist_ok=True)
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        app = create_app(Settings(database_url=f"sqlite:///{scratch}/woundroll.sqlite", rules_folder=None))
        server = make_server("127.0.0.1", 0, app, threaded=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=chromium, args=["--no-proxy-server"])
        page = browser.new_page(viewport={"width": 360, "height": 740}, device_scale_factor=1.5, is_mobile=True)
        for name, address in addresses(app.test_client()).items():
            response = page.goto(f"http://127.0.0.1:{server.server_port}{address}", wait_until="networkidle")
            assert response.ok, address
            picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
            picture.quantize(64, Image.Quantize.FASTOCTREE).save(FOLDER / f"{name}.png", optimize=True)
        server.shutdown()


if __name__ == "__main__":
    main()
