"""`python -m tests.fuzz [SEED [COUNT [TARGET]]]`"""

import argparse
import os
import re
import sys
import tempfile
import traceback

from tests.fuzz.running import PARSER_INPUTS, fuzz, targets
from webapp import create_app
from webapp.settings import Settings


def main():
    parser = argparse.ArgumentParser("python -m tests.fuzz")
    parser.add_argument("seed", nargs="?", type=int, default=1)
    parser.add_argument(
        "count", nargs="?", type=int, default=50, help=f"visits to a route; a parser gets {PARSER_INPUTS} times as many"
    )
    parser.add_argument("target", nargs="?", default="", help="a pattern for names such as 'dice' and 'GET /focus'")
    parser.add_argument("--trace", action="store_true", help="print each cause's traceback")
    asked, total, causes = parser.parse_args(), 0, set()
    with tempfile.TemporaryDirectory() as folder:
        url = f"sqlite:///{os.path.join(folder, 'fuzz.sqlite')}"
        app = create_app(Settings(database_url=url, rules_folder=None, saves_per_minute=0))
        app.logger.disabled = True
        for name, (target, share) in targets(app).items():
            tried, failures = (
                fuzz(name, target, asked.seed, asked.count * share) if re.search(asked.target, name) else (0, [])
            )
            total += tried
            for failure in failures:
                if failure.cause not in causes:
                    causes.add(failure.cause)
                    print(failure, *traceback.format_exception(failure.error)[-6:] * asked.trace, sep="\n", flush=True)
    print(f"Seed {asked.seed}: {total:,} inputs, {len(causes)} causes of failure.")
    return bool(causes) or not total


if __name__ == "__main__":
    sys.exit(main())
