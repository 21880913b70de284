"""Compare: one result over another, one attacker against the standard targets, one defender against a faction."""

from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, zip_longest
from typing import NamedTuple
from urllib.parse import parse_qsl

from webapp.advice.list_building.cells import cells_of, points_of
from webapp.advice.list_building.question import STOCK_TARGETS, army_of, states_for_others
from webapp.advice.list_building.rows import unit_entries
from webapp.engine.outcome import Outcome, mean_of
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.link import PREFIXES, pairs_of, query_of, read_pairs
from webapp.matchup.model import ATTACHED, MAX_PIN, Defender, Matchup, read_matchup
from webapp.matchup.report import Report
from webapp.matchup.setup import Setup
from webapp.rules.codex import Faction

MAX_BARS = 12
COMPARE_WORK = 4_000_000_000
"""What one table may spend, in the units of `engine.limits`."""


class ComparisonRow(NamedTuple):
    """One row of a comparison."""

    name: str
    defender: str
    matchup: Matchup
    outcome: Outcome
    points: int | None
    """The attacker's."""
    not_modelled: list[str]

    @property
    def wounds(self) -> float:
        return mean_of(self.outcome.wounds_lost)

    @property
    def slain(self) -> float:
        return mean_of(self.outcome.models_slain)

    @property
    def per_100_points(self) -> float | None:
        return 100 * self.wounds / self.points if self.points else None


@dataclass(frozen=True)
class Comparison:
    entries: list[ComparisonRow]
    left_out: list[tuple[str, str]]
    """Each name that has no row, and why."""
    exhaustive: bool


class Overlay(NamedTuple):
    measure: str
    """`models_slain` or `wounds_lost`."""
    at_least: list[tuple[int, float, float]]
    """For each number from 1: the pinned result's chance of at least that many, and the present one's."""

    @property
    def title(self) -> str:
        return self.measure.replace("_", " ").capitalize()

    @property
    def bars(self) -> list[tuple[int, float, float]]:
        """Those of `at_least` that a chart has room for."""
        likely = [row for row in self.at_least if max(row[1:]) >= 0.005] or self.at_least[:1]
        step = -(-len(likely) // MAX_BARS)
        return likely[step - 1 :: step]


class Differences(NamedTuple):
    gone: list[str]
    added: list[str]


def entry(calculator: Calculator, setup: Setup, name: str = "") -> ComparisonRow:
    """Raises BadInput."""
    report = Report(setup, calculator.solve(setup))
    attacker, defender = (resolved.army.unit for resolved in setup.sides.values())
    gaps = list(dict.fromkeys(note.name for note in report.not_modelled))
    name = name or f"{attacker.name} against {defender.name}"
    return ComparisonRow(name, defender.name, setup.matchup, report.outcome, points_of(setup.sides["attacker"]), gaps)


def pinned(calculator: Calculator, present: Setup) -> ComparisonRow | None:
    """Raises BadInput. No part of a pin is left out, since a comparison with some other matchup would mislead."""
    if not present.matchup.pin:
        return None
    try:
        plain, notices = read_pairs(parse_qsl(present.matchup.pin.rpartition("?")[2]))
        if notices:
            raise BadInput((), notices[0])
        return entry(calculator, calculator.prepare(read_matchup({**plain, "pin": ""})))
    except BadInput as error:
        raise BadInput(("pin",), f"The pinned matchup cannot be used. {error.message}") from None


def pinning(matchup: Matchup) -> Matchup | None:
    """The matchup with itself as its pin, unless that is too long."""
    query = query_of(matchup.model_copy(update={"goal": "", "pin": "", "swapped": ""}))
    return matchup.model_copy(update={"pin": query}) if len(query) <= MAX_PIN else None


def _said(calculator: Calculator, matchup: Matchup) -> list[str]:
    """All that a matchup says: units and rules by their names, and the rest as its link has it."""
    said = []
    for resolved in calculator.prepare(matchup).sides.values():
        said += [resolved.army.unit.name, *(pick.label for pick in resolved.picks)]
    for key, text in pairs_of(matchup):
        whose, _, field = key.rpartition(".")
        if field in ("situation", "state", "detachments"):
            said += text.replace("-", " ").split(",")
        elif field == "distance":
            said.append(f"at {text}″")
        elif field not in (*PREFIXES, *ATTACHED, "rules", "goal", "pin", "v", "swapped"):
            said.append(f"{PREFIXES.get(whose[:1], '')} {field.replace('_', ' ')} {text}".strip())
    return said


def differences(calculator: Calculator, old: Matchup, new: Matchup) -> Differences:
    before, after = Counter(_said(calculator, old)), Counter(_said(calculator, new))
    return Differences(list(before - after), list(after - before))


def overlay(pinned: Outcome, present: Outcome) -> Overlay:
    """Models slain, unless one of the defenders is a single model."""
    measure = "models_slain" if min(pinned.target.models, present.target.models) > 1 else "wounds_lost"
    tails = [list(accumulate(reversed(getattr(outcome, measure)[1:])))[::-1] for outcome in (pinned, present)]
    pairs = zip_longest(*tails, fillvalue=0.0)
    return Overlay(measure, [(count, min(1.0, old), min(1.0, new)) for count, (old, new) in enumerate(pairs, 1)])


def _table(calculator: Calculator, matchups: list[tuple[str, Matchup]], best: bool = False) -> Comparison:
    """With `best`, each attacker gets its best loadout."""
    entries, left_out = [], []
    limit = calculator.meter.stop_after(COMPARE_WORK)
    for name, matchup in matchups:
        spent = calculator.meter.spent >= limit
        [cell] = ["The comparison had reached its limit."] if spent else cells_of(calculator, [matchup], best)
        if isinstance(cell, str):
            left_out.append((name, cell))
        else:
            entries.append(entry(calculator, calculator.prepare(cell.matchup), name))
    return Comparison(entries, left_out, not left_out)


def _needs(setup: Setup, side: str, plain: str) -> None:
    if side not in setup.sides:
        raise BadInput((side,), f"The {side} needs a unit, or plain {plain}.")


def standard_targets(calculator: Calculator, setup: Setup) -> Comparison:
    """The attacker, the situation and the defender's states stay as they are. Raises BadInput."""
    _needs(setup, "attacker", "weapons")
    state = states_for_others(setup.matchup.defender.state, None)
    matchups = [
        (name, setup.matchup.model_copy(update={"defender": Defender(unit=unit, state=state), "goal": ""}))
        for name, unit in STOCK_TARGETS.items()
    ]
    return _table(calculator, matchups)


def faction_ranking(calculator: Calculator, setup: Setup, faction: Faction) -> Comparison:
    """One column of the codex table. The defender, the situation and the attacker's states stay as they are.

    An attacker of that faction also passes on its detachments and army-wide choices. Raises BadInput.
    """
    _needs(setup, "defender", "models")
    matchup = setup.matchup
    units = unit_entries(calculator.catalogue, army_of(setup, faction), matchup.edition)
    matchups = [(each.name, matchup.model_copy(update={"attacker": each.attacker})) for each in units]
    table = _table(calculator, matchups, best=True)
    ranked, left_out = [], table.left_out
    for each in table.entries:
        if not each.wounds:
            left_out.append((each.name, f"It does no damage in the {matchup.phase.title()} phase."))
        elif not each.points:
            left_out.append((each.name, "Its points are not known."))
        else:
            ranked.append(each)
    ranked.sort(key=lambda each: -(each.per_100_points or 0))
    return Comparison(ranked, left_out, table.exhaustive)
