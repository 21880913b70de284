"""A tap's whole fragment, over seeded matchups of real units with leaders and detachments; and unit search."""

import gc
from statistics import median, quantiles
from time import perf_counter
from urllib.parse import urlencode

from benchmarks import verdict
from benchmarks.common import app, catalogue, milliseconds
from tests.views.addresses import addresses
from tests.views.visit import Visit

MATCHUPS = 200
SEARCHES = ("harusp", "terminators", "leman rus", "gazghkull", "tau crisis", "c", "chaos space marine lord")


def as_tapped(client, address):
    """What a browser asks for on that page: the whole form, which costs more to read than a link."""
    return f"/?{urlencode(list(Visit(client, address).fields()))}"


def tap(client, address):
    began = perf_counter()
    response = client.get(address, headers={"HX-Request-Type": "partial"})
    elapsed = (perf_counter() - began) * 1000
    assert 'id="destroyed"' in response.text, address
    return elapsed


def main():
    client, times = app().test_client(), []
    for address in addresses(catalogue(), MATCHUPS):
        # A tap follows a page, which has read the same datasheets. No odds are kept.
        tapped = as_tapped(client, address)
        gc.collect()  # The parsed page is the benchmark's own litter.
        times.append(tap(client, tapped))
    middle, high = median(times), quantiles(times, n=20)[-1]
    print(f"A tap, median of {MATCHUPS}: {middle:.1f} ms  {verdict(middle, 20)}")
    print(f"A tap, 95th percentile: {high:.1f} ms  {verdict(high, 60)}")
    print(f"A tap, slowest: {max(times):.1f} ms  {verdict(max(times), 150)}")
    search = max(milliseconds(lambda text=text: client.get(f"/pick?find.a={text}"), 21) for text in SEARCHES)
    print(f"Unit search, slowest of {len(SEARCHES)}: {search:.1f} ms  {verdict(search, 5)}")
