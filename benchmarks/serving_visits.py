"""Prints, as JSON, what the serving benchmark asks for."""

import json

from benchmarks.common import catalogue
from tests.views.addresses import addresses

MATCHUPS = 800
ARMIES, UNITS = 12, 18


def army_list(faction):
    names = [each.name for each in catalogue().units(11).of(faction) if not each.mode][:UNITS]
    return "\n\n".join((faction.name, *(f"{name} (100 points)" for name in names)))


if __name__ == "__main__":
    pages = [f"/api/v1/coverage?edition={edition}" for edition in (10, 11)]
    pages += [f"/units/{listing.id}" for listing in catalogue().units(11).listings[::20]]
    pages += [f"/units?q=hive&edition={edition}" for edition in (10, 11)]
    lists = [army_list(faction) for faction in catalogue().factions.values() if not faction.parent]
    lists = [text for text in lists if "points" in text][:ARMIES]
    print(json.dumps({"taps": list(dict.fromkeys(addresses(catalogue(), MATCHUPS))), "pages": pages, "lists": lists}))
