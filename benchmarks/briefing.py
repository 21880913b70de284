"""Times the briefing on one opponent, for pairs of the lists in ../shared/lists, in CPU time."""

from random import Random
from statistics import median
from time import process_time

from benchmarks import verdict
from benchmarks.common import app
from benchmarks.matrix import dearest_army, shared_armies

PAIRS = 12
TARGET, FIRST, BOUND = 3000, 500, 10_000


def _timed(mine, theirs):
    """To the first answer, and to the end."""
    began, first = process_time(), None
    response = app().test_client().get(f"/armies/{mine}/briefing?against={theirs}")
    assert response.status_code == 200, response.text
    for part in response.response:
        first = first or (b"<li>" in part and process_time())
    return (first - began) * 1000, (process_time() - began) * 1000


def main():
    if armies := shared_armies():
        rng = Random(23)
        _timed(*armies[:2])
        firsts, wholes = zip(*(_timed(*rng.sample(armies, 2)) for _ in range(PAIRS)), strict=True)
        for name, times, target in (("the first answer", firsts, FIRST), ("one opponent", wholes, TARGET)):
            usual = median(times)
            print(f"{usual:7.0f} ms  {name}, median; {max(times):.0f} ms at most ({verdict(usual, target)})")
    _, took = _timed(dearest_army("adeptus-astartes"), dearest_army("orks"))
    print(f"{took:7.0f} ms  100 units against 100, with the most wargear ({verdict(took, BOUND)})")


if __name__ == "__main__":
    main()
