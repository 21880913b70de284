"""The JSON requests for several charges, and for the order of fights."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypeVar

from pydantic import BeforeValidator, Field, StrictBool, ValidationError

from webapp.exchange.charges import MAX_CHARGERS, ChargeGoal, Charger, Charges, solve_charges
from webapp.exchange.charging import deep_strike_gap
from webapp.exchange.combats import Fighter
from webapp.exchange.fights import MAX_FIGHTERS, Fights, solve_fights
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput, Path, first_mistake
from webapp.matchup.facts import TableFact, with_facts
from webapp.matchup.field_types import RollModifier, Whole
from webapp.matchup.model import MAX_CHARGE, SIDES, Attacker, Defender, Matchup, Value, read_matchup

MAX_WORTH = 10_000

_Place = Annotated[Whole, Field(ge=0)]
_Worth = Annotated[float, Field(ge=0, le=MAX_WORTH, strict=True)] | None
_DEEP_STRIKE = -1
_GivenGap = Annotated[int, Field(ge=0, le=MAX_CHARGE)] | Literal["deep-strike"]
_Request = TypeVar("_Request", bound=Value)


def _gap(value: object) -> object:
    if value == _DEEP_STRIKE or (isinstance(value, str) and value != "deep-strike"):
        raise ValueError(f"it must be 0 to {MAX_CHARGE} inches, or “deep-strike”")
    return _DEEP_STRIKE if value == "deep-strike" else value


class _AttackerEntry(Value):
    attacker: Attacker
    situation: object = ()
    choices: object = {}
    worth: _Worth = None
    """The unit's points at full strength. The default is its datasheets', or 10 a wound if they have none."""


class _DefenderEntry(Value):
    defender: Defender
    worth: _Worth = None
    """The unit's points at full strength. The default is its datasheets', or 10 a wound if they have none."""


class _Charger(_AttackerEntry):
    gap: Annotated[
        Whole, Field(ge=_DEEP_STRIKE, le=MAX_CHARGE), BeforeValidator(_gap, json_schema_input_type=_GivenGap)
    ]
    """Inches, rounded up. At 0 the unit is in the fight already. `deep-strike` is 9 in 11th and 10 in 10th, which both
    need a 9, and counts as Arrived this turn."""
    charge_modifier: RollModifier = 0
    """Added to the charge roll, on top of the rules' own modifiers."""
    target: _Place = 0
    """A place in `defenders`, from 0."""


class ChargesRequest(Value):
    edition: object = 11
    attackers: Annotated[tuple[_Charger, ...], Field(min_length=1, max_length=MAX_CHARGERS, fail_fast=True)]
    """The chargers, with at most five at one target."""
    defender: Defender | None = None
    """The one target."""
    defenders: Annotated[tuple[_DefenderEntry, ...], Field(max_length=MAX_CHARGERS, fail_fast=True)] = ()
    """Several targets, in place of `defender`."""
    goal: ChargeGoal | None = None
    """What the Command Re-roll is placed for: the mean worth of the targets destroyed (`destroy`), the mean points
    destroyed (`points`), or the chance that a charge lands (`land`). The default is `destroy` if each target has at
    least 50% to die when all its charges land, and otherwise `points`."""


class _FightingAttacker(_AttackerEntry):
    targets: Annotated[tuple[_Place, ...], Field(min_length=1, max_length=MAX_FIGHTERS, fail_fast=True)] | None = None
    """The places in `defenders` that it is engaged with, in 12 pairs at most in all. The default is all."""
    fought: StrictBool = False
    """True if it has fought this phase."""


class _FightingDefender(_DefenderEntry):
    fought: StrictBool = False
    """True if it has fought this phase."""


class FightsRequest(Value):
    edition: object = 11
    attackers: Annotated[tuple[_FightingAttacker, ...], Field(min_length=1, max_length=MAX_FIGHTERS, fail_fast=True)]
    """The units of the player whose turn it is."""
    defenders: Annotated[tuple[_FightingDefender, ...], Field(min_length=1, max_length=MAX_FIGHTERS, fail_fast=True)]
    """The other player's units."""
    last: Literal["attacker", "defender"] | None = None
    """Who fought last. It is needed once both sides have fought."""


def _read(model: type[_Request], body: object, *entries: type[Value]) -> _Request:
    try:
        return model.model_validate(body)
    except ValidationError as error:
        known = frozenset(model.model_fields).union(*(each.model_fields for each in entries))
        raise first_mistake(error, known) from None


def _matchup(
    calculator: Calculator, edition: object, entry: _AttackerEntry, defender: Defender, at: int, defender_at: Path
) -> Matchup:
    """Of one pair. A mistake gets its path in the whole request."""
    try:
        given = {"attacker": entry.attacker, "situation": entry.situation, "choices": entry.choices}
        setup = calculator.prepare(read_matchup({**given, "defender": defender, "edition": edition, "phase": "fight"}))
        calculator.check(setup)
        if not setup.complete:
            calculator.solve(setup)  # It says what is missing.
    except BadInput as error:
        prefix = (
            {"defender": defender_at, "edition": ()}.get(str(error.path[0]), ("attackers", at)) if error.path else ()
        )
        raise BadInput((*prefix, *error.path), error.message) from None
    return setup.matchup


def _check_targets(targets: Sequence[Sequence[int]], defenders: int, field: str) -> None:
    for at, places in enumerate(targets):
        if max(places) >= defenders:
            raise BadInput(("attackers", at, field), f"There is no defender {max(places)}. They count from 0.")
    for at in range(defenders):
        if not any(at in places for places in targets):
            raise BadInput(("defenders", at), f"No attacker has defender {at} as its target.")


def charges_asked(calculator: Calculator, body: object) -> Charges:
    """Raises BadInput."""
    asked = _read(ChargesRequest, body, _Charger, _DefenderEntry)
    if bool(asked.defender) == bool(asked.defenders):
        raise BadInput(("defender",), "Give either one “defender” or a list of “defenders”.")
    defenders = [_DefenderEntry(defender=asked.defender)] if asked.defender else asked.defenders
    _check_targets([[entry.target] for entry in asked.attackers], len(defenders), "target")
    chargers = []
    for at, entry in enumerate(asked.attackers):
        path = () if asked.defender else ("defenders", entry.target)
        matchup, gap = _matchup(calculator, asked.edition, entry, defenders[entry.target].defender, at, path), entry.gap
        if gap == _DEEP_STRIKE:
            gap = deep_strike_gap(calculator.prepare(matchup).setting.edition)
            matchup = with_facts(matchup, [TableFact("attacker", "arrived")])
        chargers.append(Charger(at, len(asked.attackers) + entry.target, matchup, gap, entry.charge_modifier))
    fighters = [Fighter(worth=entry.worth) for entries in (asked.attackers, defenders) for entry in entries]
    return solve_charges(calculator, chargers, dict(enumerate(fighters)), asked.goal)


def fights_asked(calculator: Calculator, body: object) -> Fights:
    """Raises BadInput."""
    asked = _read(FightsRequest, body, _FightingAttacker, _FightingDefender)
    targets = [entry.targets or range(len(asked.defenders)) for entry in asked.attackers]
    _check_targets(targets, len(asked.defenders), "targets")
    matchups = {
        (at, len(asked.attackers) + target): _matchup(
            calculator, asked.edition, entry, asked.defenders[target].defender, at, ("defenders", target)
        )
        for at, entry in enumerate(asked.attackers)
        for target in targets[at]
    }
    sides: tuple[Sequence[_FightingAttacker | _FightingDefender], ...] = asked.attackers, asked.defenders
    begun = [side for side, entries in enumerate(sides) if any(entry.fought for entry in entries)]
    if len(begun) > 1 and not asked.last:
        raise BadInput(("last",), "Units of both sides have fought, so “last” must say which side fought last.")
    last = SIDES.index(asked.last) if asked.last else next(iter(begun), None)
    fighters = [Fighter(entry.fought, entry.worth) for entries in sides for entry in entries]
    return solve_fights(calculator, matchups, dict(enumerate(fighters)), last)
