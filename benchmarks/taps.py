"""A tap's two replies, over seeded matchups of real units with leaders and detachments; and unit search."""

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


def reply(client, address, **asked):
    """The milliseconds, and the screen."""
    gc.collect()  # A parsed page is the benchmark's own litter.
    began = perf_counter()
    response = client.get(f"{address}&{urlencode(asked)}", headers={"HX-Request-Type": "partial"})
    elapsed = (perf_counter() - began) * 1000
    assert 'id="figure"' in response.text, address
    return elapsed, Visit(client, response=response).soup.find(id="screen")


def tap(client, address):
    """The milliseconds to the answer and to every preview, asked for as static/js/queue.js does."""
    # A tap follows a page, which has read the same datasheets. No odds are kept.
    _, screen = reply(client, address)
    switch = screen.select_one("#facts button, #stratagems button") or screen.select_one("#distance button")
    first, screen = reply(client, address, part="first", rows=screen["data-rows"], do=switch["value"])
    if not screen.has_attr("data-unfinished"):
        return first, first
    return first, first + reply(client, screen["data-address"], part="rest", rows=screen["data-rows"])[0]


def main():
    client = app().test_client()
    both = zip(*(tap(client, address) for address in addresses(catalogue(), MATCHUPS)), strict=True)
    for name, times in zip(("A tap's answer", "A tap with its previews"), both, strict=True):
        middle, high = median(times), quantiles(times, n=20)[-1]
        print(f"{name}, median of {MATCHUPS}: {middle:.1f} ms  {verdict(middle, 20)}")
        print(f"{name}, 95th percentile: {high:.1f} ms  {verdict(high, 60)}")
        print(f"{name}, slowest: {max(times):.1f} ms  {verdict(max(times), 150)}")
    search = max(milliseconds(lambda text=text: client.get(f"/pick?find={text}"), 21) for text in SEARCHES)
    print(f"Unit search, slowest of {len(SEARCHES)}: {search:.1f} ms  {verdict(search, 5)}")
