"""The ways in which a unit can be used against one defender: from where, and with what stratagem."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Literal, NamedTuple

from webapp.advice.plan.support import cost_of, stratagem_uses, with_picks
from webapp.advice.sequences import Attacks, Sequences
from webapp.advice.spending import StratagemUse
from webapp.engine.outcome import mean_of
from webapp.matchup.distance import at_distance
from webapp.matchup.ranges import distance_limits
from webapp.rules.book import Rule

Phase = Literal["shooting", "fight"]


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
    def rule(self) -> Rule | None:
        return self.stratagem[0].rule if self.stratagem else None

    @property
    def command_points(self) -> int:
        return cost_of([self.stratagem] * bool(self.stratagem))


def wounds_by(sequences: Sequences, option: Option) -> float:
    """On average, alone. 0 if it cannot be solved."""
    result = sequences.try_after(option.setups)
    return round(mean_of(result.outcome.wounds_lost), 9) if result else 0


def options_of(
    sequences: Sequences,
    given: Option,
    command_points: int = 0,
    closer: bool = True,
    allows: Callable[[Rule, Phase], bool] = lambda _rule, _phase: True,
) -> list[Option]:
    """The unit as given, then from each nearer distance that does more, and then with its best stratagem."""
    first, *rest = given.setups
    found: list[Option] = []

    def keep_best(options: Iterable[Option]) -> None:
        best = max([*found[-1:], *options], key=lambda each: wounds_by(sequences, each))
        if best not in found and wounds_by(sequences, best):
            found.append(best)

    keep_best([given])
    for inches in reversed(distance_limits(first)) if closer and given.distance else ():
        if inches < (given.distance or 0):
            keep_best([given._replace(setups=(sequences.prepare(at_distance(first.matchup, inches)), *rest))])
    if found and command_points:
        keep_best(_with_stratagems(sequences, found[-1], command_points, allows))
    return found


def _with_stratagems(
    sequences: Sequences, option: Option, command_points: int, allows: Callable[[Rule, Phase], bool]
) -> Iterator[Option]:
    for setup in option.setups:
        for use in stratagem_uses(setup, "attacker", command_points):
            if allows(use[0].rule, setup.matchup.phase) and (paid := with_picks(sequences, setup, "attacker", use)):
                yield option._replace(
                    setups=tuple(paid if each is setup else each for each in option.setups), stratagem=use
                )
