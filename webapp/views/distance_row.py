"""The row of distances at which the answer changes, and Fight."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from webapp.answer.answer import Answer
from webapp.answer.previews import Previewer, alike
from webapp.matchup.calculator import Calculator
from webapp.matchup.goals import DAMAGE, read_goal
from webapp.matchup.headline import headline_goal, written
from webapp.matchup.ranges import distance_limits, has_guns
from webapp.matchup.setup import Setup
from webapp.rules.resolve.activation import Result

FIGHT, ANY_RANGE = "set:phase=fight", "shoot:"


class Reach(NamedTuple):
    """A distance stands for all from the next nearer one up to itself."""

    edit: str
    label: str
    chosen: bool
    figure: str = ""


def _edit(inches: float | None) -> str:
    return ANY_RANGE if inches is None else f"{ANY_RANGE}{inches:g}"


def _chosen(setup: Setup) -> str:
    return FIGHT if setup.setting.melee else _edit(setup.matchup.distance)


def _label(edit: str) -> str:
    return {FIGHT: "Fight", ANY_RANGE: "Shoot"}.get(edit) or f"{edit.removeprefix(ANY_RANGE)}″"


def _changing(results: dict[float, Result | None]) -> Iterator[float]:
    """The farthest distance of each run with the same odds, but for a last one at which nothing happens."""
    for (inches, near), (_, far) in pairwise(results.items()):
        if not (near and far and alike(near.outcome, far.outcome)):
            yield inches
    for inches, last in list(results.items())[-1:]:
        if not last or DAMAGE.value(last):
            yield inches


def kept_row(setup: Setup, shown: Sequence[str]) -> list[Reach]:
    """The row that the page has, without figures. Empty if it lacks what is now chosen."""
    edits = [edit for edit in shown if edit == FIGHT or edit.startswith(ANY_RANGE)]
    return [Reach(edit, _label(edit), edit == _chosen(setup)) for edit in edits if _chosen(setup) in edits]


def distance_row(calculator: Calculator, answer: Answer, previewer: Previewer) -> list[Reach]:
    """Nearest first. The choices keep their places whichever is chosen, and show chances if any is in reach."""
    setup, chosen = answer.setup, _chosen(answer.setup)
    shooting = calculator.prepare(setup.matchup.model_copy(update={"phase": "shooting"}))
    limits, now = distance_limits(shooting), setup.setting.distance

    def result(edit: str) -> Result | None:
        return answer.result if edit == chosen else previewer.result(edit)

    # Plain weapons reach any distance, so their last choice stands for all that are farther.
    farther = limits[-1:] if setup.matchup.attacker.plain else []
    here = None if now is None else next((at for at in limits if now <= at or at in farther), None)
    distances = list(_changing({at: result(chosen if at == here else _edit(at)) for at in limits}))
    if now is not None:
        # The distance that is set stands in the place of the choice that covers it.
        covering = next((at for at in distances if here and at >= here), None)
        distances = sorted({*distances, now} - {covering} | {now})
    edits = [*map(_edit, distances), *[ANY_RANGE] * (chosen == ANY_RANGE or (not distances and has_guns(shooting)))]
    results = {edit: result(edit) for edit in (*edits, FIGHT)}
    goals = [headline_goal(each, read_goal(answer.setup.matchup.goal)) for each in results.values() if each]
    goal = next((goal for goal in goals if goal.is_chance), answer.headline.goal)
    labels = {_edit(at): f"{at:g}″+" for at in farther} | ({ANY_RANGE: "Any range"} if distances else {})
    return [
        Reach(edit, labels.get(edit) or _label(edit), edit == chosen, written(goal, goal.value(each)) if each else "")
        for edit, each in results.items()
    ]
