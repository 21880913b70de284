"""Woundroll: exact Warhammer 40,000 odds."""

import gc
import os
from typing import TYPE_CHECKING

# The matrices are small, and BLAS threads only fight the other workers. This must precede numpy's import.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A plan or a briefing keeps 100,000 objects or more. At Python's usual thresholds, the collector would
# spend a third of its time on walking them. The last number keeps full collections from becoming too rare.
gc.set_threshold(30_000, 10, 1)

if TYPE_CHECKING:
    from flask import Flask

    from webapp.settings import Settings


def create_app(settings: "Settings | None" = None) -> "Flask":
    # Imported here so that using the engine alone loads neither Flask nor the database.
    from webapp.server.app import build_server

    return build_server(settings)
