"""The figure that matters for a result, its at-least strip, and the verdict in words."""

from functools import cached_property
from math import ceil
from typing import NamedTuple

from webapp.matchup.charts import Bar, Chart
from webapp.matchup.figures import figure, percent
from webapp.matchup.goals import DAMAGE, DESTROY, IN_REACH, MODELS, SQUAD, Goal, squad_groups
from webapp.rules.resolve.activation import Result

STRIP_BARS = 6
WIPE_IN_REACH = 0.2
"""Under this chance of destroying a squad, the models slain say more."""
_FEW_SLAIN = 0.75
_SURE, _RARE = 0.97, 0.01


class Leader(NamedTuple):
    name: str
    slain: float

    def __str__(self) -> str:
        return f"{self.name} {percent(self.slain)} slain" if self.slain >= _RARE else f"{self.name} all but safe"


def headline_goal(result: Result, asked: Goal | None = None) -> Goal:
    """The chance to destroy the unit or a leader's squad. Where that is out of reach, the models or wounds.

    A player who has asked for the most damage, or for the whole unit while that is in reach, gets that.
    """
    if asked == DAMAGE or (asked == DESTROY and DESTROY.value(result) >= IN_REACH):
        return asked
    several = result.outcome.target.models > 1
    wipe = SQUAD if squad_groups(result) else DESTROY
    if several and MODELS.value(result) >= _FEW_SLAIN and wipe.value(result) < WIPE_IN_REACH:
        return MODELS
    return wipe if wipe.value(result) >= IN_REACH else DAMAGE


def written(goal: Goal, value: float) -> str:
    return percent(value) if goal.is_chance else figure(value) if value > 1e-12 else "0"


class Headline:
    def __init__(self, result: Result, before: Result | None = None, asked: Goal | None = None) -> None:
        """Mid-roll, `before` is the result before any dice. A chance stays the figure, however far they move it."""
        self.result, self.outcome, self.unit = result, result.outcome, result.defence.force.unit
        earlier = before and headline_goal(before, asked)
        self.goal = earlier if earlier and earlier.is_chance else headline_goal(result, asked)
        self.value = self.goal.value(result)
        self.figure = written(self.goal, self.value)

    @property
    def label(self) -> str:
        """What follows the figure."""
        target = self.outcome.target
        totals = {MODELS: f"of {target.models} slain", DAMAGE: f"of {target.wounds} wounds"}
        return totals.get(self.goal, self.goal.measure)

    @cached_property
    def leaders(self) -> list[Leader]:
        """The characters of a led unit."""
        squad, groups = squad_groups(self.result), [self.unit.model_groups[at] for at in self.result.defence.groups]
        led = (at for at in self.outcome.target.characters if squad and at not in squad)
        return [Leader(groups[at].title, min(1.0, self.outcome.wiped_out([at]))) for at in led]

    @cached_property
    def chart(self) -> Chart:
        if self.goal != DAMAGE and self.outcome.target.models > 1:
            return Chart("Models slain", self.outcome.models_slain)
        return Chart("Wounds lost", self.outcome.wounds_lost)

    @property
    def strip(self) -> list[Bar]:
        """The chance of at least so many, over the counts that are in doubt."""
        tails, most = self.chart.tails, len(self.chart.tails) - 1
        high = max(min(most, 3), *(count for count, tail in enumerate(tails) if tail >= _RARE))
        low = max(count for count, tail in enumerate(tails) if tail >= _SURE)
        low = max(1, min(low, high - 3))
        # Counted down from the top, so that the last bar is the unit's destruction when that is in reach.
        counts = range(high, low - 1, -ceil((high - low + 1) / STRIP_BARS))
        return [Bar("all" if count == most else f"{count}+", tails[count]) for count in reversed(counts)]

    @property
    def verdict(self) -> str:
        return " ".join((self.sentence, *(f"{each}." for each in self.apart)))

    @property
    def sentence(self) -> str:
        """Such as “Kills 2.1 of 5 Terminators on average; 3 or more, 35%.”"""
        if not DAMAGE.rank(self.result):
            return f"Does no damage to {self._name}."
        return self._chance() if self.goal.is_chance else self._count()

    @property
    def apart(self) -> list[str]:
        """For a led unit: the chances of the squad and of each leader, but for the one that is the figure."""
        squad = SQUAD.value(self.result) if self.leaders and self.goal != SQUAD else 0
        return [*[f"Squad {percent(squad)} destroyed"] * (squad >= _RARE), *map(str, self.leaders)]

    @property
    def _name(self) -> str:
        sheet = self.unit.parts[0].sheet
        return sheet.title if sheet.id else "the target"

    @property
    def _models(self) -> str:
        """“Terminator Squad” gives “Terminators”."""
        kind, names = self._name.removesuffix(" Squad"), {group.kind.name for group in self.unit.model_groups}
        if self.leaders or not self.unit.parts[0].sheet.id:
            return "models"
        return kind if kind.endswith(("s", "z")) else f"{kind}s" if kind in names else "models"

    def _chance(self) -> str:
        mean = f"{figure(self.chart.mean)} of {len(self.chart.tails) - 1} {self.chart.title.lower()}"
        return f"Destroys {self._name} {self.figure} of the time; {mean} on average."

    def _count(self) -> str:
        tails = self.chart.tails
        most, usual = len(tails) - 1, max(count for count, tail in enumerate(tails) if tail >= 0.5)
        lucky = next((count for count in range(usual + 1, most + 1) if tails[count] > 0), None)
        more = f"; {f'all {most}' if lucky == most else f'{lucky} or more'}, {percent(tails[lucky])}" if lucky else ""
        if self.goal == MODELS:
            return f"Kills {self.figure} of {most} {self._models} on average{more}."
        return f"Takes {self.figure} of {most} wounds off {self._name} on average{more}."
