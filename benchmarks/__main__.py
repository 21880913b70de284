"""`make bench` runs every benchmark; `python -m benchmarks engine taps` runs some."""

import sys
from importlib import import_module
from pkgutil import iter_modules

import benchmarks

for name in sys.argv[1:] or [module.name for module in iter_modules(benchmarks.__path__) if module.name != "__main__"]:
    if main := getattr(import_module(f"benchmarks.{name}"), "main", None):
        print(f"\n== {name}")
        main()
