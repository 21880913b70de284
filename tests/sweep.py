"""Solves every datasheet on both sides, in both phases and editions, with each rule that it is offered turned on.

`python -m tests.sweep [FACTION ...]` runs the whole, on every core. tests/rules/test_sweep.py runs a seeded slice.
"""

import math
import sys
from functools import cache
from itertools import product
from multiprocessing import Pool
from typing import NamedTuple

from webapp.catalogue.catalogue import Catalogue
from webapp.matchup.calculator import Calculator
from webapp.matchup.model import SIDES, read_matchup
from webapp.matchup.offers import flip, flip_situation, offers, situations
from webapp.sources.built_in import built_in_contents

ENEMIES = {
    "attacker": {
        "defender": {
            "keywords": ["infantry", "psyker"],
            "models": [
                {"count": 5, "toughness": 4, "save": 3, "wounds": 2},
                {"toughness": 5, "save": 2, "invuln": 4, "wounds": 4, "character": True},
            ],
        }
    },
    "defender": {
        "attacker": {
            "keywords": ["vehicle"],
            "weapons": [
                {"attacks": 4, "skill": 3, "strength": 8, "ap": -1, "damage": "D3", "abilities": ["Devastating Wounds"]}
            ],
        }
    },
}


class Job(NamedTuple):
    unit: str
    edition: int
    side: str
    phase: str


def jobs(catalogue):
    units = ((listing.id, edition) for edition in (11, 10) for listing in catalogue.units(edition).listings)
    return [Job(*unit, *rest) for unit, rest in product(units, product(SIDES, ("shooting", "fight")))]


def _check(calculator, matchup):
    setup = calculator.prepare(matchup)
    chances = calculator.solve(setup, working=False).outcome.wounds_lost
    if not math.isclose(sum(chances), 1, abs_tol=1e-6) or min(chances) < -1e-9:
        raise ArithmeticError(f"the chances sum to {sum(chances)}")
    return setup


def _with_what_it_asks(calculator, matchup, job, offer):
    """The rule on, and with it whatever switches it brings to the page, so that its lines are reached."""
    setup = calculator.prepare(flip(matchup, job.side, offer))
    if reason := setup.sides[job.side].selection.refused.get(offer.pick):
        raise ValueError(f"it is offered, and refused: {reason}")
    named = {name for effect in offer.effects for fact in effect.facts if not fact.negated for name in fact.names}
    matchup = setup.matchup
    for situation in situations(setup) if named else ():
        if situation.asked and not situation.on and situation.fact.name in named:
            matchup = flip_situation(matchup, situation)
    return matchup


def sweep(catalogue, job):
    """(how many matchups were solved, what went wrong)."""
    calculator, solved, failures, seen = Calculator(catalogue), 0, [], set()
    faction = catalogue.datasheet(job.unit, job.edition).faction
    for detachment in ("", *catalogue.codex(faction, job.edition).detachments):
        own = {"unit": job.unit, "detachments": [detachment] if detachment else []}
        request = {"edition": job.edition, "phase": job.phase, job.side: own, **ENEMIES[job.side]}
        offer = None
        try:
            setup = _check(calculator, read_matchup(request))
            solved += 1
            for offer in offers(setup, job.side):
                if offer.pick.id not in seen:
                    seen.add(offer.pick.id)
                    _check(calculator, _with_what_it_asks(calculator, setup.matchup, job, offer))
                    solved += 1
        except Exception as error:
            rule = offer.pick.id if offer else detachment
            failures.append(f"{' '.join(map(str, job))} {rule}: {type(error).__name__}: {error}")
    return solved, failures


@cache
def _catalogue():
    return Catalogue(built_in_contents())


def _work(job):
    return sweep(_catalogue(), job)


def main(factions):
    every = sorted(job for job in jobs(_catalogue()) if not factions or job.unit.partition("/")[0] in factions)
    total, failed = 0, 0
    with Pool() as pool:
        for solved, failures in pool.imap_unordered(_work, every, chunksize=16):
            total, failed = total + solved, failed + len(failures)
            for failure in failures:
                print(failure, flush=True)
    print(f"{len({job.unit for job in every}):,} datasheets, {total:,} matchups solved, {failed:,} failed")
    return int(bool(failed) or not total)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
