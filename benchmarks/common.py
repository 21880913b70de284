"""What the benchmarks share."""

import atexit
import gc
import shutil
import sys
import tempfile
from functools import cache
from statistics import median
from time import perf_counter

from webapp import create_app
from webapp.settings import Settings


@cache
def database_url():
    folder = tempfile.mkdtemp(prefix="woundroll-bench-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return f"sqlite:///{folder}/bench.sqlite"


@cache
def app():
    made = create_app(Settings(database_url=database_url(), rules_folder=None))
    gc.freeze()  # Both as the server does.
    return made


def catalogue():
    return app().extensions["catalogue"]


@cache
def _engine_caches():
    modules = [module for name, module in sys.modules.items() if name.startswith("webapp.engine")]
    return {each for module in modules for each in vars(module).values() if hasattr(each, "cache_clear")}


def milliseconds(work, runs=101):
    """The median time, with every cache of the engine emptied before each run."""
    work()
    times = []
    for _ in range(runs):
        for each in _engine_caches():
            each.cache_clear()
        began = perf_counter()
        work()
        times.append((perf_counter() - began) * 1000)
    return median(times)
