"""Where a list is weak across the field: what each kind of enemy unit takes to kill, against its own cost."""

from math import inf
from statistics import fmean
from typing import NamedTuple

from webapp.game.briefing.answers import Answer, matchup_of
from webapp.game.briefing.briefing import Briefing
from webapp.game.game import Game
from webapp.game.players import GameUnit
from webapp.matchup.model import Matchup
from webapp.rules.resolve.hit_roll import BIG

KINDS = ("Light infantry", "Elites", "Tanks and monsters", "Toughness 11+")
HEAVY = 11


def kind_of(game: Game, unit: GameUnit) -> str:
    model = max(unit.members[0].sheet.models, key=lambda model: (not model.character, not model.champion))
    if model.toughness >= HEAVY:
        return KINDS[3]
    if not BIG.isdisjoint(game.alone(unit).sides["defender"].selection.side.unit_keywords):
        return KINDS[2]
    return KINDS[model.wounds > 1]


class Hardest(NamedTuple):
    """Of one opponent's units of one kind, that with the greatest `excess`."""

    name: str
    excess: float
    """The points that it takes to kill, less its own. Infinite if the whole army falls short."""
    matchup: Matchup | None

    @property
    def killed(self) -> bool:
        return self.excess < inf

    @property
    def heat(self) -> int:
        return sum(self.excess >= step for step in (25, 100, 200, 350, inf))


class Weakness(NamedTuple):
    kind: str
    out_of_reach: int
    mine: float
    theirs: float
    """The mean points that it takes to kill one of the others, and that one costs."""


class Field:
    """Keeps little of each briefing, so that their working can be freed."""

    def __init__(self) -> None:
        self.rows: list[dict[str, Hardest]] = []
        self.unknown: list[str] = []
        """The enemy units that the table leaves out, since they were not worked out in full."""
        self._points: dict[str, list[tuple[float | None, int]]] = {}

    def add(self, briefing: Briefing) -> None:
        by_kind: dict[str, list[Answer]] = {}
        answers = list(briefing.answers())
        self.unknown += map(briefing.name, (*(each.target for each in answers if each.unknown), *briefing.unanswered))
        for answer in (each for each in answers if not each.unknown):
            kind, copies = kind_of(briefing.game, answer.target), len(briefing.kinds[answer.target])
            by_kind.setdefault(kind, []).append(answer)
            self._points.setdefault(kind, []).extend([(answer.points, answer.target.points)] * copies)
        self.rows.append({kind: _hardest(briefing, answers) for kind, answers in by_kind.items()})

    def _weakness(self, kind: str) -> Weakness:
        killed = [(mine, theirs) for mine, theirs in self._points[kind] if mine is not None]
        means = map(fmean, zip(*killed or [(0, 0)], strict=True))
        return Weakness(kind, len(self._points[kind]) - len(killed), *means)

    @property
    def weakest(self) -> Weakness | None:
        """By the difference in points. A ratio would blame any army for using a tank on ten Cultists."""
        found = map(self._weakness, self._points)
        return max(found, key=lambda each: (each.out_of_reach, each.mine - each.theirs), default=None)


def _excess(answer: Answer) -> float:
    return inf if answer.points is None else answer.points - answer.target.points


def _hardest(briefing: Briefing, answers: list[Answer]) -> Hardest:
    worst = max(answers, key=_excess)
    matchup = matchup_of(worst.found.attacks) if worst.found else None
    return Hardest(briefing.name(worst.target), _excess(worst), matchup)
