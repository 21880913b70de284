"""Reads a link with mistakes in it: each is reported and left out, and the rest is kept."""

from copy import deepcopy
from typing import Any

from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput, Path
from webapp.matchup.link import Pairs, Plain, read_pairs
from webapp.matchup.model import Matchup, read_matchup
from webapp.matchup.setup import Setup

MAX_MISTAKES = 40


def _remove(holder: Any, path: Path) -> bool:
    """Removes the deepest value on the path that is there."""
    if not path:
        return False
    head = path[0]
    present = head in holder if isinstance(holder, dict) else isinstance(holder, list) and head in range(len(holder))
    if present and not _remove(holder[head], path[1:]):
        del holder[head]
    return present


def repaired(calculator: Calculator, plain: Plain, most: int = MAX_MISTAKES) -> tuple[Setup, list[str]]:
    notices: list[str] = []
    for _ in range(most + 1):
        try:
            setup = calculator.prepare(read_matchup(plain))
            calculator.check(setup)
        except BadInput as error:
            plain, path = plain if notices else deepcopy(plain), error.path
            # A plain profile with one wrong cell is no profile at all.
            if len(path) > 3 and path[1] in ("weapons", "models"):
                path = path[:3]
            if path[:1] == ("rolled",):  # Any part of the dice without the rest would say something else.
                path = path[:1]
            if path[1:2] == ("passengers",) and path[3:] == ("unit",):
                path = path[:3]
            notices.append(error.in_words + " It was left out." * (not error.message.endswith("?")))
            if not _remove(plain, path):
                break
            for side in (plain.get("attacker"), plain.get("defender")):
                _drop_emptied(side, path)
        else:
            return setup, list(dict.fromkeys(notices))
    return calculator.prepare(Matchup()), [*notices[:5], f"There were too many mistakes to go on: the limit is {most}."]


def read_link(calculator: Calculator, pairs: Pairs) -> tuple[Setup, list[str]]:
    plain, notices = read_pairs(pairs)
    setup, mistakes = repaired(calculator, plain)
    return setup, [*notices, *mistakes]


def _drop_emptied(side: Plain | None, path: Path) -> None:
    """A leader that was not found goes whole, and wargear with no known item left is the default again."""
    for role in ("leader", "support"):
        if side and role in side and not side[role].get("unit"):
            del side[role]
    for squad in filter(None, (side, side.get("leader"), side.get("support"))) if side else ():
        for field in ("wargear", "starting_wargear"):
            if field in path and squad.get(field) == {}:
                del squad[field]
