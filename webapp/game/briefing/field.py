"""Where a list is weak across the field: what each kind of enemy unit takes to kill, against its own cost."""

from math import inf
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
    """Of one opponent's units of one kind, that on which my points exceed its own by most."""

    name: str
    ratio: float
    """My points for each of its own. Infinite if it cannot be killed in a turn."""
    matchup: Matchup | None

    @property
    def killed(self) -> bool:
        return self.ratio < inf

    @property
    def heat(self) -> int:
        return sum(self.ratio >= step for step in (1, 1.5, 2, 3, inf))


class Field:
    """Keeps little of each briefing, so that their working can be freed."""

    def __init__(self) -> None:
        self.rows: list[dict[str, Hardest]] = []
        self._mine, self._theirs = dict.fromkeys(KINDS, 0.0), dict.fromkeys(KINDS, 0.0)
        self.out_of_reach = dict.fromkeys(KINDS, 0)

    def add(self, briefing: Briefing) -> None:
        by_kind: dict[str, list[Answer]] = {}
        whole = sum(unit.points for unit in briefing.me.units)
        for answer in (answer for answer in briefing.answers() if answer.target.points):
            kind, copies = kind_of(briefing.game, answer.target), len(briefing.kinds[answer.target])
            by_kind.setdefault(kind, []).append(answer)
            self._mine[kind] += copies * (whole if answer.points is None else answer.points)
            self._theirs[kind] += copies * answer.target.points
            self.out_of_reach[kind] += copies * (answer.points is None)
        self.rows.append({kind: _hardest(briefing, answers) for kind, answers in by_kind.items()})

    @property
    def ratios(self) -> dict[str, float]:
        """For the kinds that the field has, hardest first. A unit that is out of reach takes the whole army."""
        found = {kind: self._mine[kind] / points for kind, points in self._theirs.items() if points}
        return dict(sorted(found.items(), key=lambda each: (-bool(self.out_of_reach[each[0]]), -each[1])))


def _hardest(briefing: Briefing, answers: list[Answer]) -> Hardest:
    def points(answer: Answer) -> float:
        return inf if answer.points is None else answer.points

    worst = max(answers, key=lambda answer: points(answer) - answer.target.points)
    matchup = matchup_of(worst.found.attacks) if worst.found else None
    return Hardest(briefing.name(worst.target), points(worst) / worst.target.points, matchup)
