"""Runs a command beside the server, such as `woundroll update` for one that has WOUNDROLL_UPDATE=daily."""

import os
import subprocess
import sys
import time
from threading import Thread

from webapp.settings import Settings

DAY = 24 * 3600


def run_in_background(name: str, settings: Settings, daily: bool = False) -> None:
    """It runs at once. Under gunicorn the thread stays in the master, so there is one for all the workers."""
    folder = str(settings.rules_folder or "")
    given = {
        "DATABASE_URL": settings.database_url,
        "WOUNDROLL_RULES": folder,
        "WOUNDROLL_UPDATE_URL": settings.update_url,
        "WOUNDROLL_OFFLINE": str(settings.offline_folder or ""),
    }

    def run() -> None:
        time.sleep(1)  # A worker that is forked just as the command starts would hold its pipe open for ever.
        while True:
            # The command gives back an import's memory when it ends, and writes its outcome to the server's log.
            command = [sys.executable, "-c", "from webapp.cli import main; main()", name]
            subprocess.run(command, env=os.environ | given, stdin=subprocess.DEVNULL, check=False)
            if not daily:
                return
            time.sleep(DAY)

    Thread(target=run, name=name, daemon=True).start()
