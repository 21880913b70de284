"""“What can kill that?”: the cheapest sets of units that destroy one defender with given chances.

Cheapest is in points, and then in CP. Marks that are placed count, and no new ones are assigned.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from math import inf
from typing import NamedTuple

from webapp.advice.plan.support import cost_of, stratagem_uses, with_picks
from webapp.advice.sequences import Attacks, Sequences
from webapp.advice.spending import StratagemUse
from webapp.engine.outcome import mean_of
from webapp.matchup.distance import at_distance
from webapp.matchup.ranges import distance_limits
from webapp.rules.book import Rule
from webapp.rules.resolve.activation import Result

CHANCES = (0.5, 0.8, 0.95)
WIDTH = 16
"""How many unfinished sets are kept to grow."""
SEARCH_WORK = 1_500_000_000
"""Past this, in the units of `engine.limits`, only the strongest unfinished set is grown."""
_SLIGHT = 0.005


class Option(NamedTuple):
    """One way to use a unit. A set has at most one for each `unit`."""

    unit: Hashable
    points: float
    setups: Attacks
    """From `Sequences.prepare`: its shooting, its fighting, or one and then the other."""
    stratagem: StratagemUse = ()

    @property
    def distance(self) -> float | None:
        return self.setups[0].setting.distance

    @property
    def command_points(self) -> int:
        return cost_of([self.stratagem] * bool(self.stratagem))


class KillSet(NamedTuple):
    options: tuple[Option, ...]
    """In the order of attack."""
    result: Result

    @property
    def attacks(self) -> Attacks:
        return _attacks(self.options)

    @property
    def destroyed(self) -> float:
        return self.result.outcome.destroyed

    @property
    def points(self) -> float:
        return sum(option.points for option in self.options)

    @property
    def command_points(self) -> int:
        return sum(option.command_points for option in self.options)


class Cheapest(NamedTuple):
    sets: dict[float, KillSet]
    """By chance, for those that can be reached."""
    strongest: KillSet | None
    """The likeliest set found, which says how near the units come where a chance is out of reach."""


def _strength(result: Result | None) -> tuple[float, float]:
    outcome = result and result.outcome
    return (round(mean_of(outcome.wounds_lost), 9), round(outcome.destroyed, 9)) if outcome else (0, 0)


def _attacks(options: Iterable[Option]) -> Attacks:
    """All shoot before any fights."""
    return tuple(sorted((setup for each in options for setup in each.setups), key=lambda setup: setup.setting.melee))


def options_of(
    sequences: Sequences,
    given: Option,
    command_points: int = 0,
    closer: bool = True,
    allows: Callable[[Rule], bool] = lambda _: True,
) -> list[Option]:
    """The unit as given, then from each nearer distance that does more, and then with its best stratagem."""
    first, *rest = given.setups
    found: list[Option] = []

    def keep_best(options: Iterable[Option]) -> None:
        best = max([*found[-1:], *options], key=lambda each: _strength(sequences.try_after(each.setups)))
        if best not in found and _strength(sequences.try_after(best.setups))[0]:
            found.append(best)

    keep_best([given])
    for inches in reversed(distance_limits(first)) if closer and given.distance else ():
        if inches < (given.distance or 0):
            keep_best([given._replace(setups=(sequences.prepare(at_distance(first.matchup, inches)), *rest))])
    if found and command_points:
        keep_best(
            each for each in _with_stratagems(sequences, found[-1], command_points) if allows(each.stratagem[0].rule)
        )
    return found


def _with_stratagems(sequences: Sequences, option: Option, command_points: int) -> Iterator[Option]:
    for setup in option.setups:
        for use in stratagem_uses(setup, "attacker", command_points):
            if paid := with_picks(sequences, setup, "attacker", use):
                yield option._replace(
                    setups=tuple(paid if each is setup else each for each in option.setups), stratagem=use
                )


class SetSolver:
    def __init__(self, sequences: Sequences, options: Sequence[Option], command_points: int, attacks: float = inf):
        self.sequences, self.options, self.command_points, self.attacks = sequences, options, command_points, attacks

    def allows(self, options: tuple[Option, ...]) -> bool:
        rules = [option.stratagem[0].rule for option in options if option.stratagem]
        if len({option.unit for option in options}) < len(options) or len(set(rules)) < len(rules):
            return False
        fits = sum(len(option.setups) for option in options) <= self.attacks
        return fits and sum(option.command_points for option in options) <= self.command_points

    def solved(self, options: tuple[Option, ...]) -> KillSet | None:
        result = self.sequences.try_after(_attacks(options)) if self.allows(options) else None
        return KillSet(options, result) if result else None

    def candidates(self) -> list[Option]:
        """Each unit's strongest option without CP and with. The most damage for the points comes first."""
        strongest = {(option.unit, bool(option.stratagem)): option for option in self.options}

        def key(option: Option) -> float:
            return -_strength(self.sequences.try_after(option.setups))[0] / max(1, option.points)

        return sorted(strongest.values(), key=key)

    def eased(self, found: KillSet, chance: float) -> KillSet:
        """Leaves out units that are not needed, and then takes each one's least demanding option that is enough."""
        for option in sorted(found.options, key=lambda each: -each.points):
            rest = tuple(each for each in found.options if each is not option)
            found = next(self._reaching([rest] * bool(rest), chance), found)
        for at, option in enumerate(found.options):
            easier = (each for each in self.options[: self.options.index(option)] if each.unit == option.unit)
            sets = ((*found.options[:at], each, *found.options[at + 1 :]) for each in easier)
            found = next(self._reaching(sets, chance), found)
        return found

    def _reaching(self, sets: Iterable[tuple[Option, ...]], chance: float) -> Iterator[KillSet]:
        return (found for found in map(self.solved, sets) if found and found.destroyed >= chance)


def _price(found: KillSet) -> tuple[float, int, int, float]:
    return found.points, found.command_points, len(found.options), -round(found.destroyed, 9)


def _promising(sets: list[KillSet], width: int) -> list[KillSet]:
    """Those that do more than every cheaper set with no more CP, thinned evenly."""
    kept: list[KillSet] = []
    for found in sorted(sets, key=_price):
        rivals = (_strength(each.result) for each in kept if each.command_points <= found.command_points)
        wounds, destroyed = _strength(found.result)
        if not any(others >= wounds and chance >= destroyed for others, chance in rivals):
            kept.append(found)
    kept.sort(key=lambda each: _strength(each.result), reverse=True)
    return kept if len(kept) <= width else [kept[at * len(kept) // width] for at in range(width)]


def cheapest_sets(
    sequences: Sequences, options: Sequence[Option], chances: Sequence[float] = CHANCES, command_points: int = 0
) -> Cheapest:
    """Cheapest in points, and then in CP. A unit's options are listed from the least demanding to the strongest.

    Each unit in turn joins the sets kept so far. Every chance is exact, but a cheaper set may have been missed.
    """
    search, meter = SetSolver(sequences, options, command_points), sequences.calculator.meter
    limit, best, strongest, growing = meter.stop_after(SEARCH_WORK), dict[float, KillSet](), None, list[KillSet]()
    for option in search.candidates():
        most = best[max(chances)].points if max(chances) in best else inf
        starts = [each.options for each in growing if each.points + option.points <= most]
        grown = [found for start in ((), *starts) if (found := search.solved((*start, option)))]
        for found in grown:
            for chance in chances:
                if found.destroyed >= chance and (chance not in best or _price(found) < _price(best[chance])):
                    best[chance] = found
            if not strongest or _strength(found.result)[::-1] > _strength(strongest.result)[::-1]:
                strongest = found
        unfinished = [each for each in (*growing, *grown) if each.destroyed < max(chances) and each.points < most]
        growing = _promising(unfinished, WIDTH if meter.spent < limit else 1)
    if strongest and max(chances) not in best and strongest.destroyed > 2 * _SLIGHT:
        strongest = search.eased(strongest, strongest.destroyed - _SLIGHT)
    return Cheapest({chance: search.eased(best[chance], chance) for chance in chances if chance in best}, strongest)
