"""Compare: one result over another, one attacker against the standard targets, one defender against a faction.

The situation, distance, phase and states stay as they are. A ranked unit has its smallest size, default wargear and
standing rules, with the attacker's detachments and army-wide choices if it is of that faction.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, zip_longest
from typing import NamedTuple
from urllib.parse import parse_qsl

from webapp.engine.outcome import Outcome, mean_of
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.link import PREFIXES, pairs_of, query_of, read_pairs
from webapp.matchup.model import ATTACHED, MAX_PIN, Attacker, Defender, Matchup, read_matchup
from webapp.matchup.report import Report
from webapp.matchup.setup import Setup
from webapp.rules.codex import Faction
from webapp.rules.notation.states import ARMY_OF_STATE

COMPARE_WORK = 4_000_000_000
"""What one table may spend, in the units of `engine.limits`."""

STANDARD_TARGETS = {
    "Guardsmen": "astra-militarum/cadian-shock-troops",
    "Marines": "adeptus-astartes/intercessor-squad",
    "Terminators": "adeptus-astartes/terminator-squad",
    "Transport": "adeptus-astartes/rhino",
    "Tank": "astra-militarum/leman-russ-battle-tank",
    "Knight": "imperial-knights/knight-paladin",
}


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


class Differences(NamedTuple):
    gone: list[str]
    added: list[str]


def entry(calculator: Calculator, setup: Setup, name: str = "") -> ComparisonRow:
    """Raises BadInput."""
    report = Report(setup, calculator.solve(setup))
    attacker, defender = (resolved.army.unit for resolved in setup.sides.values())
    costs = [part.sheet.cost(part.size) or 0 for part in attacker.parts]
    gaps = list(dict.fromkeys(note.name for note in report.not_modelled))
    name = name or f"{attacker.name} against {defender.name}"
    return ComparisonRow(name, defender.name, setup.matchup, report.outcome, sum(costs) if all(costs) else None, gaps)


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


def _table(calculator: Calculator, matchups: list[tuple[str, Matchup]]) -> Comparison:
    entries, left_out, exhaustive = [], [], True
    limit = calculator.meter.stop_after(COMPARE_WORK)
    for name, matchup in matchups:
        if calculator.meter.spent >= limit:
            left_out.append((name, "The comparison had reached its limit."))
            exhaustive = False
            continue
        try:
            entries.append(entry(calculator, calculator.prepare(matchup), name))
        except BadInput as error:
            left_out.append((name, error.message))
            exhaustive = False
    return Comparison(entries, left_out, exhaustive)


def _needs(setup: Setup, side: str, plain: str) -> None:
    if side not in setup.sides:
        raise BadInput((side,), f"The {side} needs a unit, or plain {plain}.")


def _states_for_others(states: tuple[str, ...], faction: Faction | None) -> tuple[str, ...]:
    """Those of one unit's states that any unit of that faction could be in."""
    foreign = {state for state, army in ARMY_OF_STATE.items() if not faction or army != faction.id}
    return tuple(state for state in states if state not in {*foreign, "warlord"})


def standard_targets(calculator: Calculator, setup: Setup) -> Comparison:
    """The attacker, the situation and the defender's states stay as they are. Raises BadInput."""
    _needs(setup, "attacker", "weapons")
    state = _states_for_others(setup.matchup.defender.state, None)
    matchups = [
        (name, setup.matchup.model_copy(update={"defender": Defender(unit=unit, state=state), "goal": ""}))
        for name, unit in STANDARD_TARGETS.items()
    ]
    return _table(calculator, matchups)


def faction_ranking(calculator: Calculator, setup: Setup, faction: Faction) -> Comparison:
    """The defender and the situation stay as they are, and so do the attacker's states.

    An attacker of that faction also passes on its detachments and army-wide choices. Raises BadInput.
    """
    _needs(setup, "defender", "models")
    catalogue, matchup = calculator.catalogue, setup.matchup
    own = "attacker" in setup.sides and setup.sides["attacker"].army.codex.faction == faction
    picks = setup.sides["attacker"].picks if own else ()
    army = Attacker(
        faction=faction.id,
        detachments=matchup.attacker.detachments if own else (),
        rules=tuple(pick.id for pick in picks if pick.rule.entry.kind in ("army", "detachment")),
        state=_states_for_others(matchup.attacker.state, faction),
    )
    matchups = [
        (each.name, matchup.model_copy(update={"attacker": army.model_copy(update={"unit": each.id})}))
        for each in catalogue.units(matchup.edition).of(faction)
        if not each.mode and each.faction in (faction.id, faction.family)
    ]
    table = _table(calculator, matchups)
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
