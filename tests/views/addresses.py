"""Seeded matchups of real units, with leaders and detachments."""

import random

from webapp.matchup.link import query_of
from webapp.matchup.model import Matchup


def side_of(catalogue, rng, listings, edition=11):
    sheet = catalogue.datasheet(rng.choice(listings).id, edition)
    side = {"unit": sheet.id, "size": rng.choice([sheet.sizes[0], sheet.sizes[-1]])}
    if leaders := [each for each in catalogue.leaders(sheet.id, edition) if each.faction == sheet.faction]:
        leader = rng.choice(leaders)
        side[leader.role or "leader"] = {"unit": leader.id}
    codex = catalogue.codex(sheet.faction, edition)
    detachments = [key for key, each in codex.detachments.items() if not each.mode]
    return {**side, "detachments": rng.sample(detachments, min(1, len(detachments)))}


def addresses(catalogue, count=200, seed=40000):
    rng = random.Random(seed)
    listings = [listing for listing in catalogue.units(11).listings if not listing.mode]
    matchups = (
        {
            "attacker": side_of(catalogue, rng, listings),
            "defender": side_of(catalogue, rng, listings),
            "phase": rng.choice(["shooting", "fight"]),
        }
        for _ in range(count)
    )
    return [f"/?{query_of(Matchup.model_validate(matchup))}" for matchup in matchups]
