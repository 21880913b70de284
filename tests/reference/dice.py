"""Two sources of dice for the same game: random ones, and every possible sequence. Neither knows any rule."""

import random
import re
from collections import Counter
from functools import cache, wraps


def step(function):
    """Marks a function of (dice, *values) that changes nothing outside itself.

    Enumeration then adds up the sequences of dice that give it the same result, and carries on once from each result.
    """
    return wraps(function)(lambda dice, *values: dice.play(function, values))


@step
def in_turn(dice, action, state, items, *fixed):
    """`for item in items: state = action(dice, state, item, *fixed)`, with each turn a step."""
    if not items:
        return state
    return action(dice, in_turn(dice, action, state, items[:-1], *fixed), items[-1], *fixed)


class RandomDice:
    def __init__(self, seed):
        self.random = random.Random(seed).random
        self.counts = Counter()

    def d6(self):
        return int(self.random() * 6) + 1

    def play(self, function, values):
        return function(self, *values)

    def count(self, name, amount=1):
        self.counts[name] += amount

    def see(self, *what):
        pass


class OneSequence:
    """Follows the given picks, then takes the first way at each fork and leaves the other ways in `untried`."""

    def __init__(self, picks, untried, known):
        self.picks, self.untried, self.known = picks, untried, known
        self.made = 0
        self.chance = 1.0
        self.counts = {}

    def pick(self, ways):
        if self.made == len(self.picks):
            self.untried.extend((*self.picks, other) for other in range(1, len(ways)))
            self.picks = (*self.picks, 0)
        value, chance = ways[self.picks[self.made]]
        self.made += 1
        self.chance *= chance
        return value

    def d6(self):
        return self.pick([(face, 1 / 6) for face in range(1, 7)])

    def play(self, function, values):
        if (found := self.known.get((function, values))) is None:
            chances, means = every_outcome(function, *values, known=self.known)
            found = self.known[function, values] = list(chances.items()), list(means.items())
        ways, means = found
        for name, mean in means:
            self.count(name, mean)
        return self.pick(ways)

    def count(self, name, amount=1):
        self.counts[name] = self.counts.get(name, 0) + amount

    def see(self, *what):
        """Marks a success that a player could count: (weapon, stage, whether it is critical)."""


class Watched(OneSequence):
    """Also tells sequences apart by the plain and critical successes of one weapon at one stage."""

    def __init__(self, picks, untried, known, watch):
        super().__init__(picks, untried, known)
        self.watch, self.seen = watch, [0, 0]

    def see(self, weapon, stage, critical):
        self.seen[critical] += (weapon, stage) == self.watch

    def play(self, function, values):
        if (function, values) not in self.known:
            self.known[function, values] = list(every_count(self.watch, function, *values, known=self.known).items())
        result, seen = self.pick(self.known[function, values])
        self.seen = [so_far + more for so_far, more in zip(self.seen, seen, strict=True)]
        return result


def every_count(watch, game, *values, known=None):
    """The exact chance of each (result, (plain, critical)), where `watch` is the weapon and stage to count."""
    chances, untried, known = Counter(), [()], {} if known is None else known
    while untried:
        dice = Watched(untried.pop(), untried, known, watch)
        result = game(dice, *values)
        chances[result, tuple(dice.seen)] += dice.chance
    return chances


def every_outcome(game, *values, known=None):
    """The exact chance of each result of game(dice, *values), and the mean of everything that it counts."""
    chances, means, untried, known = Counter(), Counter(), [()], {} if known is None else known
    while untried:
        dice = OneSequence(untried.pop(), untried, known)
        result = game(dice, *values)
        chances[result] += dice.chance
        for name, amount in dice.counts.items():
            means[name] += amount * dice.chance
    return chances, means


def many_games(game, *values, games, seed=0):
    """How often each result came up, and the mean of everything that the game counts."""
    dice = RandomDice(seed)
    results = Counter(game(dice, *values) for _ in range(games))
    return Counter({r: n / games for r, n in results.items()}), Counter({k: n / games for k, n in dice.counts.items()})


@cache
def read(expression):
    """'2D6+1' is (2, 6, 1), and 3 is (0, 6, 3)."""
    if found := re.fullmatch(r"(\d*)D([36])(?:\+(\d+))?", str(expression)):
        return int(found[1] or 1), int(found[2]), int(found[3] or 0)
    return 0, 6, int(expression)


def faces(dice, expression):
    return [dice.d6() for _ in range(read(expression)[0])]


def total(expression, rolled):
    """A D3 is a D6 halved and rounded up (01.05)."""
    _, sides, plus = read(expression)
    return plus + sum(face if sides == 6 else (face + 1) // 2 for face in rolled)


@step
def roll(dice, expression):
    return total(expression, faces(dice, expression))
