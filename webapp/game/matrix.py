"""The matrix: the odds of each attacker against each defender, up to a limit on work."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, product, starmap
from statistics import mode
from typing import NamedTuple

from webapp.engine.outcome import mean_of
from webapp.game import setups as game_setups
from webapp.game.game import PHASES, Game, Phase
from webapp.game.players import GameUnit
from webapp.game.setups import KnownSides
from webapp.game.twins import twins
from webapp.matchup.errors import BadInput
from webapp.matchup.report import Note, Report, gaps, may_have_unknown_ability, role_of
from webapp.matchup.setup import ResolvedSide, Setup
from webapp.rules.not_modelled import Role
from webapp.rules.resolve.activation import Result

MAX_CELLS = 1000
MAX_WORK = 4_000_000_000
"""No cell is begun once the matrix has spent this, in the units of `engine.limits`."""

MEASURES = {"destroyed": "Chance to destroy", "wounds": "Wounds", "points": "Points"}
SITUATIONS: dict[str, Phase] = {
    "half-range": "shooting",
    "stationary": "shooting",
    "cover": "shooting",
    "charged": "fight",
}


class Odds(NamedTuple):
    destroyed: float
    wounds: float
    points: float
    share: float
    """The mean part of the target's remaining wounds that it loses."""


class Total(NamedTuple):
    destroyed: float
    wounds: float
    points: float


class Cell(NamedTuple):
    attacker: GameUnit
    defender: GameUnit
    odds: Odds | None
    problem: str = ""
    distance: float | None = None
    """That of its shooting."""


def situation_in(phases: Sequence[Phase], situation: Iterable[str]) -> tuple[str, ...]:
    """The part of it that counts in those phases."""
    return tuple(name for name in situation if SITUATIONS[name] in phases)


@dataclass
class Matrix:
    """Cells run row by row. Those before `skip` and from `end` on were not worked out.

    Identical units share the row or the column of the first, so `attackers` and `defenders` lose the others.
    """

    game: Game
    attackers: list[GameUnit]
    defenders: list[GameUnit]
    phase: str
    situation: Sequence[str] = ()
    skip: int = 0
    cells: dict[tuple[GameUnit, GameUnit], Cell] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self.every_attacker, self.every_defender = self.attackers, self.defenders
        rows, columns = (
            twins(self.game, self.attackers, self.defenders),
            twins(self.game, self.defenders, self.attackers),
        )
        self.attackers, self.defenders, self.twins = list(rows), list(columns), rows | columns
        self._known: KnownSides = {}
        self._solved: dict[object, Odds | str] = {}
        self._sides: dict[tuple[GameUnit, ResolvedSide], Role] = {}
        self._gaps: dict[ResolvedSide, dict[Note, None]] = {}
        self._exhaustive = True
        calculator = self.game.calculator
        limit = calculator.meter.stop_after(MAX_WORK)
        for attacker, defender in islice(product(self.attackers, self.defenders), self.skip, self.skip + MAX_CELLS):
            if defender is self.defenders[0] and len(self.defenders) > 1:
                calculator.forget()  # Rows share little, and all their working would take six times the memory.
            self.cells[attacker, defender] = self._cell(attacker, defender)
            if calculator.meter.spent >= limit:
                break

    @property
    def size(self) -> int:
        return len(self.attackers) * len(self.defenders)

    @property
    def end(self) -> int:
        return self.skip + len(self.cells)

    def _cell(self, attacker: GameUnit, defender: GameUnit) -> Cell:
        try:
            said = ((each, situation_in([each], self.situation)) for each in PHASES[self.phase])
            setups = [game_setups.setup(self.game, attacker, defender, *each, self._known) for each in said]
        except BadInput as error:
            return Cell(attacker, defender, None, error.message)
        for setup in setups:
            for unit, resolved in ((attacker, setup.sides["attacker"]), (defender, setup.sides["defender"])):
                self._sides[unit, resolved] = role_of(setup, resolved)
        points = tuple(member.points / member.models for member in self.game.living(defender))
        key = points, setups[0].setting, *(resolved for setup in setups for resolved in setup.sides.values())
        if key not in self._solved:
            try:
                self._solved[key] = self._solve(attacker, setups, points)
            except BadInput as error:
                self._solved[key] = error.message
        odds = self._solved[key]
        if isinstance(odds, str):
            return Cell(attacker, defender, None, odds)
        return Cell(attacker, defender, odds, distance=setups[0].setting.distance)

    def _solve(self, unit: GameUnit, setups: list[Setup], points: Sequence[float]) -> Odds:
        """The fight starts from whatever the shooting left."""
        results: list[Result] = []
        for setup in setups:
            before = results[-1].distribution if results else None
            working = may_have_unknown_ability(setup)
            results.append(self.game.calculator.solve(setup, working, before))
            if working:
                notes = [note for note in Report(setup, results[-1]).not_modelled if note.side == "attacker"]
                self._gaps.setdefault(setup.sides["attacker"], {}).update(dict.fromkeys(notes))
            self._exhaustive &= results[-1].outcome.exhaustive
        outcome = results[-1].outcome
        lost = results[-1].distribution.points_lost(points)
        mean = mean_of(outcome.wounds_lost)
        return Odds(outcome.destroyed, mean, lost, mean / outcome.target.wounds)

    @property
    def rows(self) -> list[GameUnit]:
        """The attackers that have a cell."""
        return list(dict.fromkeys(attacker for attacker, _ in self.cells))

    def cell(self, attacker: GameUnit, defender: GameUnit) -> Cell | None:
        """For any of the identical units."""
        return self.cells.get((self._first[attacker], self._first[defender]))

    @cached_property
    def _first(self) -> dict[GameUnit, GameUnit]:
        return {unit: first for first, alike in self.twins.items() for unit in alike}

    def total(self, attackers: Sequence[GameUnit], defenders: Sequence[GameUnit]) -> Total | None:
        """The sum over those pairs, each taken by itself. None unless all were worked out."""
        found = [cell and cell.odds for cell in starmap(self.cell, product(attackers, defenders))]
        odds = list(filter(None, found))
        return Total(*(sum(each[at] for each in odds) for at in range(3))) if len(odds) == len(found) else None

    @staticmethod
    def trade(cell: Cell) -> int:
        """From 0 to 5, which is taking as many points as the attacker costs."""
        taken = cell.odds.points / (cell.attacker.points or 100) if cell.odds else 0
        return sum(taken >= share for share in (0.1, 0.25, 0.45, 0.7, 1))

    def usual_distance(self, attacker: GameUnit) -> float | None:
        """That of most of its cells."""
        return mode([cell.distance for cell in self.cells.values() if cell.attacker is self._first[attacker]] or [None])

    def ranked(self, measure: str) -> list[Cell]:
        """Best first. A chance too small to show is no reason to prefer a target, so wounds settle it."""

        def score(cell: Cell) -> tuple[float, float]:
            return (round(getattr(cell.odds, measure), 3), cell.odds.share) if cell.odds else (-1, 0)

        return sorted(self.cells.values(), key=score, reverse=True)

    @cached_property
    def caveats(self) -> dict[GameUnit, list[str]]:
        """For each unit that has any, what its figures leave out."""
        found: dict[GameUnit, dict[str, None]] = {}
        for (unit, resolved), role in self._sides.items():
            unpriced = [f"{m.sheet.title} has no points, so it counts as 0." for m in unit.members if not m.points]
            unmodelled = [
                f"Not modelled: {note}" for note in self._gaps.get(resolved) or gaps(resolved, frozenset({role}))
            ]
            notes = [*self.game.notes(unit), *unpriced, *unmodelled]
            own_name = f"{unit.members[0].sheet.title}: "
            found.setdefault(unit, {}).update(dict.fromkeys(note.removeprefix(own_name) for note in notes))
        every = ((unit, found.get(self._first[unit])) for unit in (*self.every_attacker, *self.every_defender))
        return {unit: list(notes) for unit, notes in every if notes}

    def footnotes(self) -> dict[str, list[GameUnit]]:
        """Each caveat once, with the units that it is about."""
        found: dict[str, list[GameUnit]] = {}
        for unit, notes in self.caveats.items():
            for note in notes:
                found.setdefault(note, []).append(unit)
        return found

    def assumed(self) -> Iterator[str]:
        """The assumptions behind every cell, in players' words."""
        yield (
            "All that the game has been told counts: losses, states, choices and paid stratagems. "
            "With no distance given, a unit shoots from its usual one."
        )
        if self.phase == "both":
            yield "Both is shooting, and then fighting what is left."
        yield "Points are those of the wounds that the target loses, spread evenly over each model’s Wounds."
        yield "A total adds up its row or column as if each attack were made alone, and counts every identical unit."
        edition = self.game.edition.number
        if any(each.sheet.edition != edition for unit in self.game.units.values() for each in unit.members):
            yield f"These are {edition}th edition rules on 11th edition stat lines."
        rules = [rule for _, resolved in self._sides for rule, _ in resolved.selection.on if rule.all_effects]
        for doubt, said in (("unverified", "are unverified"), ("automatic", "were read automatically")):
            if names := sorted({rule.name for rule in rules if getattr(rule.entry, doubt)}):
                yield f"Rules in play that {said}: {', '.join(names)}."
        if not self._exhaustive:
            yield "Some units have too many weapon orders and profiles to try them all, and show the best found."

    def left_out(self) -> Iterator[str]:
        if len(self.cells) < self.size:
            yield f"Only {len(self.cells):,} of the {self.size:,} matchups are here, to keep the answer quick."
        by_problem: dict[str, list[Cell]] = {}
        for cell in self.cells.values():
            if cell.problem:
                by_problem.setdefault(cell.problem, []).append(cell)
        for problem, (first, *rest) in by_problem.items():
            more = f", and {len(rest)} more" if rest else ""
            yield f"{first.attacker.label} against {first.defender.label}{more}: {problem}"
        for player in self.game.players:
            if player.missing:
                yield f"No datasheet, so not in the game: {', '.join(player.missing)}."
