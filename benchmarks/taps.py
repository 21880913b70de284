"""A tap's whole fragment, over seeded matchups of real units with leaders and detachments; and unit search."""

import gc
import random
from statistics import median, quantiles
from time import perf_counter
from urllib.parse import urlencode

from benchmarks import verdict
from benchmarks.common import app, catalogue, milliseconds
from tests.test_page import Visit
from webapp.matchup.link import query_of
from webapp.matchup.model import Matchup

MATCHUPS = 200
SEARCHES = ("harusp", "terminators", "leman rus", "gazghkull", "tau crisis", "c", "chaos space marine lord")


def side_of(rng, listings, edition=11):
    sheet = catalogue().datasheet(rng.choice(listings).id, edition)
    side = {"unit": sheet.id, "size": rng.choice([sheet.sizes[0], sheet.sizes[-1]])}
    if leaders := [each for each in catalogue().leaders(sheet.id, edition) if each.faction == sheet.faction]:
        leader = rng.choice(leaders)
        side[leader.role or "leader"] = {"unit": leader.id}
    codex = catalogue().codex(sheet.faction, edition)
    detachments = [key for key, each in codex.detachments.items() if not each.mode]
    return {**side, "detachments": rng.sample(detachments, min(1, len(detachments)))}


def addresses(count=MATCHUPS, seed=40000):
    rng = random.Random(seed)
    listings = [listing for listing in catalogue().units(11).listings if not listing.mode]
    matchups = (
        {
            "attacker": side_of(rng, listings),
            "defender": side_of(rng, listings),
            "phase": rng.choice(["shooting", "fight"]),
        }
        for _ in range(count)
    )
    return [f"/?{query_of(Matchup.model_validate(matchup))}" for matchup in matchups]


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
    for address in addresses():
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
