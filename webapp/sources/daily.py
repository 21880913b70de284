"""Runs `woundroll update` once a day, for a server that has WOUNDROLL_UPDATE=daily."""

import os
import subprocess
import sys
import time
from threading import Thread

from webapp.settings import Settings

DAY = 24 * 3600


def update_daily(settings: Settings) -> None:
    """The first is at once. Under gunicorn the thread stays in the master, so there is one for all the workers."""
    folder = str(settings.rules_folder or "")
    given = {
        "DATABASE_URL": settings.database_url,
        "WOUNDROLL_RULES": folder,
        "WOUNDROLL_UPDATE_URL": settings.update_url,
    }

    def run() -> None:
        time.sleep(1)  # A worker that is forked just as the command starts would hold its pipe open for ever.
        while True:
            # The command gives back an import's memory when it ends, and writes its outcome to the server's log.
            command = [sys.executable, "-c", "from webapp.cli import main; main()", "update"]
            subprocess.run(command, env=os.environ | given, stdin=subprocess.DEVNULL, check=False)
            time.sleep(DAY)

    Thread(target=run, name="daily update", daemon=True).start()
