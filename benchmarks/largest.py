"""Exchanges and focus fires between real squads at their largest, and inflated ones near the limits.

`python -m benchmarks.largest SEED EDITION` draws others. It needs `fork`, and fails if a real one is refused.
"""

import gc
import sys
from itertools import product
from math import log2, prod
from random import Random
from statistics import median

from benchmarks import verdict
from benchmarks.common import app, catalogue
from benchmarks.dearest import MEGABYTES, SECONDS, measure
from benchmarks.dearest_matchups import ENEMY_GATES, GATES, ORDINARY, arsenal, models, motley, overarmed, plain
from benchmarks.dearest_requests import own_unit, post
from tests.views.addresses import side_of
from webapp.matchup.calculator import Calculator
from webapp.matchup.model import read_matchup

REAL, INFLATED = 60, 100
REAL_SECONDS = 0.5
MOTLEY, RIVALS = 12, 3
ON_DEATH = {"own_rule": ["fights on death on 4+"]}
HORDES = [
    {"unit": unit, "size": 20, "leader": {"unit": leader}, "support": {"unit": support}, **ON_DEATH}
    for unit, leader, support in (
        ("Crusader Squad", "High Marshal Helbrecht", "Castellan"),
        ("orks/boyz", "orks/warboss", "orks/painboy"),
    )
]
ATTACKING = ["re-roll hits", "re-roll one hit", "+2 attacks", "hazardous", "always hits", *GATES[:2]]
ATTACKING += ["if charged: D3 mortal wounds per 4+ on 10 dice"]
DEFENDING = ["feel no pain 4+", "+2 wounds", "fights on death on 4+", "reanimate D3 wounds", *ENEMY_GATES[:2]]


class Draws(Random):
    def __init__(self, seed, edition=11):
        super().__init__(seed)
        self.edition = edition
        listings = (each for each in catalogue().units(edition).listings if not each.mode)
        led = (each for each in listings if catalogue().leaders(each.id, edition))
        self.squads = [each for each in led if catalogue().datasheet(each.id, edition).sizes[-1] >= 5]

    def exchange(self, attacker, defender, overwatch=False, phase="fight", first=None):
        body = {"edition": self.edition, "phase": phase, "attacker": attacker, "defender": defender, "first": first}
        more = {"charge": 7, "defender": {**defender, "rules": ["Fire Overwatch"]}} if overwatch else {}
        return post("/api/v1/exchange", json=body | more)

    def focus(self, attackers, defender, phase="shooting"):
        entries = [{"attacker": each, "phase": phase} for each in attackers]
        return post("/api/v1/focus", json={"edition": self.edition, "defender": defender, "attackers": entries})

    def number(self, low, high):
        return round(2 ** self.uniform(log2(low), log2(high)))

    def some(self, lines):
        return self.sample(lines, self.randint(0, 3))

    def squad(self):
        """At its largest, with a leader and a support character if it can have them."""
        side = side_of(catalogue(), self, self.squads, self.edition)
        sheet = catalogue().datasheet(side["unit"], self.edition)
        leaders = [each for each in catalogue().leaders(sheet.id, self.edition) if each.faction == sheet.faction]
        side |= {each.role or "leader": {"unit": each.id} for each in self.sample(leaders, len(leaders))}
        return {**side, "size": sheet.sizes[-1]}

    def largest(self, unit):
        """With the leader and the support character that have the most models, and then the most Wounds."""
        side = {"unit": unit, "size": catalogue().datasheet(unit, self.edition).sizes[-1]}
        sheets = [catalogue().datasheet(each.id, self.edition) for each in catalogue().leaders(unit, self.edition)]
        sheets.sort(key=lambda sheet: (sheet.sizes[-1], len(sheet.models), max(kind.wounds for kind in sheet.models)))
        return side | {sheet.role or "leader": {"unit": sheet.id, "size": sheet.sizes[-1]} for sheet in sheets}

    def subsets(self, side):
        """The number of different sets of its models."""
        setup = Calculator(catalogue()).prepare(read_matchup({"edition": self.edition, "attacker": side}))
        return prod(group.models + 1 for group in setup.sides["attacker"].force.unit.model_groups)

    def hardest(self):
        """Lists of requests, by their kind, for the squads with the most kinds of model. Both sides fight on death."""
        motley = sorted((self.largest(each.id) | ON_DEATH for each in self.squads), key=self.subsets)[
            : -MOTLEY - 1 : -1
        ]
        rivals = list(product(motley[1 : 2 * RIVALS : 2], repeat=2))
        return {
            "motley squads charged by hordes": [
                self.exchange(*pair, first="attacker") for pair in product(HORDES, motley)
            ],
            "the same with Overwatch": [self.exchange(*pair, True) for pair in product(HORDES, motley)],
            "motley squads charging through Overwatch, and struck first": [
                self.exchange(*pair, True, first="defender") for pair in product(motley[::2], HORDES)
            ],
            "motley squads against each other, with Overwatch": [self.exchange(*pair, True) for pair in rivals],
            "focus fires of six motley squads": [
                self.focus(motley[::2], each, phase) for each in HORDES for phase in ("shooting", "fight")
            ],
        }

    def armed(self, lines):
        side = self.squad()
        if self.random() < 0.6:
            side = overarmed(catalogue(), side["unit"], self.number(1, 8), self.edition)
        return {**side, "own_rule": self.some(lines)}

    def exploding(self):
        page = app().test_client().post("/own/edit", data=own_unit(self.number(2, 20), self.number(10, 30)))
        return {"unit": page.headers["Location"].removeprefix("/units/")}

    def real(self):
        """Lists of requests, by their kind."""

        def exchanges(overwatch, *lines):
            pairs = ((self.squad(), {**self.squad(), "own_rule": list(lines)}) for _ in range(REAL))
            return [self.exchange(*pair, overwatch) for pair in pairs]

        return {
            "exchanges with Overwatch": exchanges(True),
            "exchanges with fighting on death": exchanges(False, "fights on death on 4+"),
            "exchanges with both": exchanges(True, "fights on death on 4+"),
            "focus fires of five": [self.focus([self.squad() for _ in range(5)], self.squad()) for _ in range(REAL)],
            "focus fires of six": [self.focus([self.squad() for _ in range(6)], self.squad()) for _ in range(REAL)],
        }

    def inflated(self, number):
        kind, odd, attackers = self.random(), number % 2, self.randint(2, 6)
        if kind < 0.3:
            return self.exchange(self.armed(ATTACKING + DEFENDING), self.armed(ATTACKING + DEFENDING), odd)
        if kind < 0.45:
            attacker = self.exploding() if odd else self.armed(ATTACKING)
            defender = self.exploding() if number % 3 else self.armed(DEFENDING)
            return self.exchange(attacker, defender, phase=self.choice(["fight", "shooting"]))
        if kind < 0.65:
            return self.focus([self.armed(ATTACKING) for _ in range(attackers)], self.armed(DEFENDING))
        if kind < 0.75:
            return self.focus([self.exploding()] * attackers, self.exploding(), "fight")
        horde = [models(self.number(10, 48), self.number(1, 3), save, feel_no_pain=5) for save in (3, 5)]
        horde += [models(1, 6, 2, 5, character=True)]
        weapons = arsenal(self.number(1, 30), *self.some(ORDINARY))[: self.number(1, 30)]
        defenders = motley(self.number(1, 4))[: self.number(2, 20)] if odd else horde
        body = plain(weapons, defenders, self.some(ATTACKING), self.some(DEFENDING))
        return self.focus([body["attacker"]] * attackers, body["defender"])


def _report(name, requests, target):
    """Gives the number that were not answered."""
    seconds, megabytes, statuses, _ = zip(*map(measure, requests), strict=True)
    print(f"{len(requests)} {name}: {statuses.count(200)} answered, median {median(seconds):.2f} s,", end=" ")
    print(f"{sum(each > target for each in seconds)} over {target} s, slowest {max(seconds):.2f} s,", end=" ")
    print(f"largest {max(megabytes):.0f} MB ({verdict(max(megabytes), MEGABYTES)})", flush=True)
    return len(requests) - statuses.count(200)


def main(seed=2, edition=11):
    draws = Draws(int(seed), int(edition))
    real, inflated = draws.real() | draws.hardest(), [*map(draws.inflated, range(INFLATED))]
    gc.freeze()
    refused = sum(_report(name, requests, REAL_SECONDS) for name, requests in real.items())
    _report("with inflated wargear, rules and own units", inflated, SECONDS)
    if refused:
        sys.exit(f"{refused} requests of real squads were not answered.")


if __name__ == "__main__":
    main(*sys.argv[1:3])
