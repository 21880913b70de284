"""The order in which to fight that trades the most points. See docs/rules.md.

In 11th, the player whose turn it is picks first among chargers and Fights First units, and the rest follow with whoever
is next. A Fights First unit with no enemy left still takes a pick. In 10th the other player picks first in both steps.
Counter-offensive takes its player's pick, and is solved for each player alone. In 11th it is used only in the
opponent's turn, and not on a unit with another stratagem on. Models that fight on death do so when their unit is
picked, and a charger's mortal wounds go to its first target.

The search first takes one attack at each pick, ranked by a fight of average damage. It then widens to every choice for
the first pick, and to 2, 3 and then all for later ones. It keeps the widest that finishes within `SEARCH_WORK`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from webapp.engine.limits import REQUEST_WORK, TooCostly
from webapp.exchange.combats import Fighter, Melee, Pair
from webapp.exchange.picking import Figures, Position, Result, Search
from webapp.exchange.states import BOTH
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.facts import TableFact, with_facts
from webapp.matchup.model import SIDES, Matchup

MAX_FIGHTERS = 8
"""On each side."""
MAX_PAIRS = 12
WIDTHS = ((3, 1), (MAX_PAIRS, 1), (MAX_PAIRS, 2), (MAX_PAIRS, 3), (MAX_PAIRS, MAX_PAIRS))
"""After an answer from the most urgent attack alone, the search tries so many at the first pick and at later ones."""
SEARCH_WORK = 3_000_000_000

ASSUMED = (
    "Every model is in reach, and a unit puts all its attacks into one enemy that it is engaged with.",
    "Nobody piles in or consolidates into another unit, and Deadly Demise hits only the two units of that attack.",
    "Both players pick for the best trade, knowing which units are destroyed but not the wounds of the rest.",
)


class Step(NamedTuple):
    """One unit's attacks, given that each step before it had its likeliest result."""

    unit: int
    target: int
    destroys: float
    points: float
    """The mean that it destroys."""
    fights_first: bool
    counter: bool


class FightOrder(NamedTuple):
    """How the phase goes with the best picks."""

    traded: float
    """Mean points destroyed less points lost, by the player whose turn it is."""
    figures: Figures
    steps: list[Step]
    first_picks: list[tuple[int, int, float]]
    """The attacks that were tried for the first pick, best first: unit, target and `traded`."""


def _course(search: Search, openings: list[Result]) -> FightOrder:
    search.mean(openings)
    figures, steps, first_picks = search.figures(openings), list[Step](), []
    traded = sum(lost.points * (1 if search.melee.side[unit] else -1) for unit, lost in figures.losses.items())
    for position, pick in search.likeliest(openings):
        if not steps:
            sign, best = (1 if pick.side else -1), search.best[position][0]
            tried = [each for each in search.picks(position) if each.combat]
            first_picks = [(p.unit, p.target, traded - best + search.value_of(p)) for p in tried]
            first_picks.sort(key=lambda each: (each[:2] != (pick.unit, pick.target), round(sign * each[2], 6)))
        assert pick.combat
        destroys = sum(chance for chance, (branch,), _ in search.results(pick) if pick.target in branch.destroyed)
        points = search.melee.points_dealt(pick.combat, pick.unit, pick.target)
        first = pick.combat.status[pick.unit].fights_first
        steps.append(Step(pick.unit, pick.target, destroys, points, first, pick.counter))
    return FightOrder(traded, figures, steps, first_picks)


@dataclass(frozen=True)
class Fights:
    melee: Melee
    course: FightOrder
    """Without Counter-offensive, unless a unit has it on."""
    countered: dict[int, FightOrder]
    """By side, if that player alone may use Counter-offensive. A side that cannot is missing."""
    search: Search

    def gain(self, side: int) -> float:
        """What Counter-offensive is worth to that player, in points."""
        return (self.countered[side].traded - self.course.traded) * (-1 if side else 1)

    @cached_property
    def assumed(self) -> list[str]:
        found, melee = list(ASSUMED), self.melee
        if not self.search.exhaustive:
            first = "every choice" if self.search.first_width == MAX_PAIRS else f"the best {self.search.first_width}"
            found.append(
                "There are too many orders to try them all, so the choices were ranked by average damage. "
                f"The search tried {first} for the first pick, and the best {self.search.width} for each later one."
            )
        if any(t.context.lines_with(t.main, s, "fights-on-death") for t in melee.timelines.values() for s in BOTH):
            found.append("Models that fight on death do so when their unit is picked.")
        if len(melee.side) < 2 * len(melee.setups):
            found.append("A unit’s once-only defences count afresh against each enemy.")
        if self.search.price:
            found.append(f"Counter-offensive is used only where it gains over {self.search.price:g} points.")
        return found + melee.assumed()

    @property
    def warnings(self) -> list[str]:
        return self.melee.warnings

    def _place(self, unit: int) -> int:
        """Among the units of its side."""
        return sum(other < unit and side == self.melee.side[unit] for other, side in self.melee.side.items())

    def _attack(self, unit: int, target: int) -> dict[str, Any]:
        return {"side": SIDES[self.melee.side[unit]], "unit": self._place(unit), "target": self._place(target)}

    def _course_json(self, course: FightOrder) -> dict[str, Any]:
        melee, figures = self.melee, course.figures
        units = {
            f"{name}s": [
                {
                    "name": melee.name(unit),
                    "fights": figures.fights[unit],
                    "counter_offensive": figures.counters[unit],
                    **dict(zip(LOSSES, figures.losses[unit], strict=True)),
                }
                for unit in sorted(melee.side)
                if melee.side[unit] == side
            ]
            for side, name in enumerate(SIDES)
        }
        return {
            "points_traded": course.traded,
            "order": [
                {
                    **self._attack(step.unit, step.target),
                    "destroys": step.destroys,
                    "points": step.points,
                    "fights_first": step.fights_first,
                    "counter_offensive": step.counter,
                }
                for step in course.steps
            ],
            "first_picks": [{**self._attack(*each[:2]), "points_traded": each[2]} for each in course.first_picks],
            **units,
        }

    def to_json(self) -> dict[str, Any]:
        countered = {s: {"gain": self.gain(s), **self._course_json(course)} for s, course in self.countered.items()}
        return {
            **self._course_json(self.course),
            "counter_offensive": {name: countered.get(side) for side, name in enumerate(SIDES)},
            "exhaustive": self.search.exhaustive,
            "positions": len(self.search.best),
            "assumed": self.assumed,
            "not_modelled": self.melee.not_modelled,
            "warnings": self.warnings,
        }


LOSSES = ("destroyed", "wounds_lost", "models_slain", "points_lost")
"""The JSON names of the fields of `Losses`."""


def start_of(melee: Melee, last: int | None = None) -> Position:
    """`last` is the side that fought last, if the phase has begun."""
    if last is None:
        return Position((), int(not melee.edition.active_player_fights_first))
    fighters = [(melee.fighters[unit].fought, melee.status(unit).fights_first) for unit in melee.side]
    first_step = (False, True) in fighters or (True, False) not in fighters
    return Position((), 1 - last, first_step, first_step)


def _may_counter(melee: Melee, side: int) -> bool:
    """It can be used once a phase."""
    units = (unit for unit in melee.side if melee.side[unit] == side)
    used = any(pick.rule.slug == "counter-offensive" for unit in units for pick in melee.resolved(unit).on)
    return not used and (side == 1 or melee.edition.counters_in_own_turn)


def _solved(melee: Melee, start: Position, widths: tuple[int, int], limit: float, price: float) -> Fights:
    search, pairs = Search(melee, *widths, limit, price), list(melee.setups)
    course, countered = _course(search, search.openings(pairs, start)), {}
    for side in BOTH:
        if _may_counter(melee, side):
            countered[side] = _course(search, search.openings(pairs, start._replace(counters=(not side, bool(side)))))
    return Fights(melee, course, countered, search)


def solve_fights(
    calculator: Calculator,
    matchups: Mapping[Pair, Matchup],
    fighters: Mapping[int, Fighter],
    last: int | None = None,
    price: float = 0,
) -> Fights:
    """Each engaged pair has a Fight phase matchup, whose attacker is of the player whose turn it is.

    `last` is the side that fought last. Counter-offensive is used only where it gains over `price` points.
    Raises BadInput.
    """
    if not 1 <= len(matchups) <= MAX_PAIRS:
        raise BadInput(("attackers",), f"The fights can have 1 to {MAX_PAIRS} engaged pairs, not {len(matchups)}.")
    setups = {pair: calculator.prepare(matchup) for pair, matchup in matchups.items()}
    # A unit that one enemy charged has been charged, whichever enemy it fights.
    charged = [(p[s], TableFact(SIDES[s], "was-charged")) for p in setups for s in BOTH]
    charged = [(unit, f) for unit, f in charged if any(unit in p and f in each.facts.on for p, each in setups.items())]
    for pair, setup in setups.items():
        if missing := [fact for unit, fact in charged if unit in pair and fact not in setup.facts.on]:
            setups[pair] = calculator.prepare(with_facts(setup.matchup, missing))
        calculator.check(setups[pair])
    try:
        melee = Melee(calculator, setups, fighters)
        start = start_of(melee, last)
        fights = _solved(melee, start, (1, 1), REQUEST_WORK, price)
    except TooCostly:
        raise BadInput((), "These fights are too large to solve exactly. Leave out a unit or two.") from None
    limit = calculator.meter.stop_after(SEARCH_WORK)
    for widths in WIDTHS:
        if fights.search.exhaustive:
            break
        try:
            fights = _solved(melee, start, widths, limit, price)
        except TooCostly:
            break
    return fights
