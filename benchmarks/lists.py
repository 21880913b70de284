"""How well and how fast the army lists in ../shared/lists are read.

The checks here share no code with the readers. They go by the layout alone, which the readers trust least.
"""

import gc
import tempfile
import time

from tests.armies.shared_lists import (
    DAMAGE,
    FOLDER,
    Row,
    Sample,
    _row,
    accuracy,
    samples,
)
from webapp.armies.list_parser import read_army
from webapp.catalogue.catalogue import Catalogue
from webapp.sources.startup import open_contents

LIMIT_MS = 200


def forgiveness(catalogue: Catalogue, lists: list[Sample]) -> Row:
    checks = []
    for sample in (each for each in lists if each.name.endswith(".txt") and "handwritten" not in each.name):
        army = read_army(catalogue, sample.data, sample.edition).army
        for name, damage in DAMAGE.items():
            damaged = read_army(catalogue, damage(sample.data.decode()), sample.edition).army
            checks.append((damaged == army, f"{sample.name}: {name}"))
    return _row("Damaged lists that read the same", checks)


def slowest(url: str, lists: list[Sample]) -> tuple[float, str]:
    """In milliseconds of CPU, each list being the first that a freshly opened catalogue reads."""
    times = []
    for sample in lists:
        catalogue = Catalogue(open_contents(url).contents)
        gc.collect()  # Of the catalogues opened before, which a server would not have.
        began = time.process_time()
        read_army(catalogue, sample.data, sample.edition)
        times.append(((time.process_time() - began) * 1000, sample.name))
    return max(times)


def main() -> None:
    if not FOLDER.is_dir():
        print("Army lists: skipped, since they need ../shared/lists")
        return
    with tempfile.TemporaryDirectory() as folder:
        url, lists = f"sqlite:///{folder}/lists.sqlite", samples()
        catalogue = Catalogue(open_contents(url).contents)
        taken, name = slowest(url, lists)
        for row in (*accuracy(catalogue, lists), forgiveness(catalogue, lists)):
            print(f"{row.what:<44} {row.right:>5} of {row.of:<5} target {row.target:.0%} {'' if row.met else 'MISSED'}")
            for miss in row.misses:
                print(f"    {miss}")
        verdict = "" if taken < LIMIT_MS else "MISSED "
        print(
            f"{'Slowest list, with nothing cached':<44} {taken:>5.0f} ms       target {LIMIT_MS} ms {verdict}({name})"
        )


if __name__ == "__main__":
    main()
