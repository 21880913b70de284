"""The stratagems that most change a result, among the attacks that a briefing weighs."""

from typing import NamedTuple

from webapp.advice.plan.support import stratagem_uses, with_picks
from webapp.advice.sequences import Sequences
from webapp.advice.spending import StratagemUse
from webapp.game.players import GameUnit
from webapp.matchup.distance import at_distance, reach
from webapp.matchup.goals import DAMAGE, DESTROY, IN_REACH, Goal
from webapp.matchup.ranges import weapons_of
from webapp.matchup.setup import Setup
from webapp.rules.book import Rule
from webapp.rules.resolve.activation import Result

COMMAND_POINTS = 2
"""What one answer may spend."""
SHOWN = 3
"""For each army."""
LEAST_GAIN = 3
"""In points."""
MAX_ATTACKS, MAX_WORK = 4000, 9_000_000_000
"""No stratagem is tried once a briefing has solved so many attacks, or done that work."""
_NEAR = 6
_COMMAND_REROLL = "core/command-re-roll"
_HEAVY_DAMAGE = 3


def _one_die_matters(setup: Setup) -> bool:
    """Command Re-roll is slow to solve, and does little unless one attack can take several wounds."""
    damage = (armed.profile.damage.mean for each in weapons_of(setup, setup.setting.melee) for armed in each.profiles)
    return min(max(damage, default=0), max(setup.wounds_of("defender"))) >= _HEAVY_DAMAGE


class StratagemGain(NamedTuple):
    """One attack without a stratagem and with it."""

    use: StratagemUse
    side: str
    attacker: GameUnit
    defender: GameUnit
    setups: tuple[Setup, Setup]
    results: tuple[Result, Result]

    @property
    def points(self) -> float:
        """What its user gains: the mean of the changes in points lost and in points destroyed outright."""
        each = [member.points / member.models for member in self.defender.members]
        before, after = (
            result.distribution.points_lost(each) + self.defender.points * result.outcome.destroyed
            for result in self.results
        )
        return round((after - before if self.side == "attacker" else before - after) / 2, 9)

    @property
    def goal(self) -> Goal:
        """The measure that shows the change."""
        low, high = sorted(result.outcome.destroyed for result in self.results)
        return DESTROY if low >= IN_REACH and high - low >= IN_REACH else DAMAGE


class StratagemGains:
    def __init__(self, sequences: Sequences) -> None:
        self._sequences, self.cut_short = sequences, False
        self._best: dict[tuple[int, Rule], tuple[float, StratagemGain]] = {}
        self._tried: dict[tuple[Setup, str], list[tuple[StratagemUse, Setup]]] = {}

    def _within(self, setup: Setup, inches: float) -> Setup:
        nearer = inches < (setup.setting.distance or 0)
        return self._sequences.prepare(at_distance(setup.matchup, inches)) if nearer else setup

    def tried(self, unit: GameUnit, target: GameUnit, plain: Setup, side: str) -> list[tuple[StratagemUse, Setup]]:
        """The attack with each stratagem that helps that side. An attacker goes as near as its stratagem needs."""
        sequences, attacks = self._sequences, side == "attacker"
        if (plain, side) in self._tried:
            return self._tried[plain, side]
        found = self._tried[plain, side] = []
        self.cut_short |= sequences.has_spent(MAX_ATTACKS, MAX_WORK)
        nearest = self._within(plain, _NEAR) if attacks else plain
        uses = [] if self.cut_short else stratagem_uses(nearest, side, COMMAND_POINTS)
        uses = uses if _one_die_matters(plain) else [use for use in uses if use[0].rule.id != _COMMAND_REROLL]
        for use in uses:
            without = self._within(plain, reach(use[0].rule)) if attacks else plain
            paid, before = with_picks(sequences, without, side, use), sequences.try_after((without,))
            if paid and before and (after := sequences.try_after((paid,))):
                gain = StratagemGain(use, side, unit, target, (without, paid), (before, after))
                key, points = ((unit if attacks else target).player, use[0].rule), gain.points
                found += [(use, paid)] * (points > 0)
                if points >= LEAST_GAIN and (key not in self._best or points > self._best[key][0]):
                    self._best[key] = points, gain
        return found

    def of(self, player: int) -> list[StratagemGain]:
        """Each stratagem where it does most, the greatest first."""
        own = [found for (user, _), found in self._best.items() if user == player]
        return [gain for _, gain in sorted(own, key=lambda found: -found[0])[:SHOWN]]
