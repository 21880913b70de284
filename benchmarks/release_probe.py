"""Run by release.py in this tree and in the release's, so it uses only what both have. Reads links, and prints JSON."""

import gzip
import html
import json
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from statistics import median, quantiles
from time import perf_counter, process_time
from urllib.parse import urlencode

from benchmarks import matrix
from benchmarks.common import app, milliseconds
from benchmarks.engine import cases, engine_alone
from benchmarks.serving import ask, serving

FRAGMENT = {"HX-Request-Type": "partial"}
client = app().test_client()


def timed(address, headers=FRAGMENT):
    """Milliseconds of CPU, and the reply."""
    began = process_time()
    response = client.get(address, headers=headers)
    assert response.status_code == 200, address
    return (process_time() - began) * 1000, response.text


def attribute(page, name):
    return html.unescape(found[1]) if (found := re.search(f'{name}="([^"]*)"', page)) else None


def requests_of(link):
    """Those that a tap on Cover or Charged makes. The release answers with all its previews at once."""
    link = link.replace("&v=1", "&distance=12&v=1") if NEW else link
    fact = "situation=charged" if "phase=fight" in link else "situation=cover"
    if not NEW:
        return [link.replace("&v=1", f"&{fact}&v=1")]
    first = f"{link}&{urlencode({'part': 'first', 'rows': attribute(timed(link)[1], 'data-rows'), 'do': f'on:{fact}'})}"
    page = timed(first)[1]
    rest = f"{attribute(page, 'data-address')}&{urlencode({'part': 'rest', 'rows': attribute(page, 'data-rows')})}"
    return [first, *[rest] * ("data-unfinished" in page)]


def tap_times(taps):
    times = [[timed(address)[0] for address in tap] for tap in taps]
    answers, wholes = [each[0] for each in times], list(map(sum, times))
    for name, each in (("A tap's answer and dice", answers), ("With the previews in view", wholes)):
        yield f"{name}, median (ms)", median(each)
        yield f"{name}, 95th percentile (ms)", quantiles(each, n=20)[-1]


def taps_a_second(taps):
    with tempfile.TemporaryDirectory() as folder, serving(folder) as (_, port, _), ThreadPoolExecutor(8) as clients:
        for name, parts in (("", 2), ("answer only, ", 1), ("with previews, ", 2)):
            began = perf_counter()
            replies = clients.map(lambda tap, parts=parts: [ask(port, each)[0] for each in tap[:parts]], taps * 2)
            assert {status for each in replies for status in each} == {200}
            if name:  # The first round warms both workers.
                yield f"Taps a second, {name}over HTTP", 2 * len(taps) / (perf_counter() - began)


def games():
    stored_army = matrix.stored_army if NEW else matrix._stored

    def game(units):
        armies = (
            ("tyranids", matrix.TYRANIDS, "invasion-fleet"),
            ("adeptus-astartes", matrix.MARINES, "gladius-task-force"),
        )
        ids = (stored_army(name, " ".join(each.split()[:units]), detachments=[one]) for name, each, one in armies)
        return f"/game/{'/'.join(ids)}"

    small, large = game(13), game(20)
    # The release shows them on a page of its own.
    page = f"{small}?a=0.{{}}" if NEW else f"{small}/targets?u=0.{{}}"
    yield (
        "A unit's odds on 13 enemies (ms)",
        median(timed(page.format(at), {})[0] for at in (0, 2, 5, 7, 9, 10, 11) * 2),
    )
    for turn, whose in enumerate(("Tyranids", "Space Marines")):
        times = [timed(f"{large}/matrix?phase=both&turn={turn}", {})[0] for _ in range(3)]
        yield f"A 20 by 20 matrix, both phases, {whose} (ms)", median(times)


def first_visit(link):
    page = timed(link, {})[1]
    files = dict.fromkeys(re.findall(r'(?:src|href)="(/static/[^"]+\.(?:js|css|svg)[^"]*)"', page))
    return sum(len(gzip.compress(each)) for each in (page.encode(), *(client.get(name).data for name in files))) / 1000


NEW = 'id="screen"' in client.get("/").text
links = json.load(sys.stdin)
# The release gives a notice for a unit or detachment that it does not know.
links = links if NEW else [link for link in links if re.search(r'id="notices"[^>]*>\s*</div>', timed(link)[1])]
taps = list(map(requests_of, links))
figures = dict((*tap_times(taps), *taps_a_second(taps), *games()))
figures |= {f"The engine, {each['name'][6:]} (ms)": milliseconds(engine_alone(each["request"])) for each in cases()}
print(json.dumps({**figures, "A first visit (kB)": first_visit(links[0]), "links": links}))
