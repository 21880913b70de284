"""Reads the JSON request for a plan."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StrictBool, ValidationError

from webapp.advice.plan.problem import MAX_UNITS, Enemy, Pair, PlanGoal, Problem
from webapp.advice.sequences import Sequences
from webapp.matchup.distance import at_distance
from webapp.matchup.errors import BadInput, Path, first_mistake
from webapp.matchup.facts import TableFact, with_facts
from webapp.matchup.field_types import Inches, Whole
from webapp.matchup.model import MAX_COMMAND_POINTS, Matchup, Value, read_matchup
from webapp.matchup.setup import Setup

MAX_WORTH = 100_000

_Phase = Literal["shooting", "fight"]
_CommandPoints = Annotated[Whole, Field(ge=0, le=MAX_COMMAND_POINTS)]
_Some = Field(min_length=1, max_length=MAX_UNITS, fail_fast=True)


class _PlanTarget(Value):
    defender: Annotated[Whole, Field(ge=0)]
    """A place in `defenders`, from 0."""
    distance: Inches | None = None
    """Inches to this target, in place of the attacker's own `distance`."""
    cover: StrictBool | None = None
    """Whether this target has cover against this attacker."""


_AnyTarget = Annotated[
    _PlanTarget,
    BeforeValidator(
        lambda given: given if isinstance(given, dict) else {"defender": given},
        json_schema_input_type=Whole | _PlanTarget,
    ),
]


class _PlanAttacker(Value):
    attacker: object
    phase: _Phase | None = None
    """In place of the plan's. All units shoot before any fights."""
    situation: object = ()
    distance: object = None
    choices: object = {}
    targets: Annotated[tuple[_AnyTarget, ...], Field(max_length=MAX_UNITS, fail_fast=True)] | None = None
    """Those that it can attack, each a place in `defenders` or an object. The default is all."""


class _PlanDefender(Value):
    defender: object
    worth: Annotated[float, Field(ge=0, le=MAX_WORTH, strict=True)] | None = None
    """It is shared among the living models as their points are. The default is their points."""
    must_die: StrictBool = False
    """Counts its destruction as ten times the dearest enemy."""


class PlanRequest(Value):
    edition: object = 11
    phase: _Phase = "shooting"
    goal: PlanGoal = "points"
    """The mean worth of the models slain (`points`) or of the units destroyed. Ties go to the most wounds lost."""
    split_fire: StrictBool = True
    """Whether a unit's weapons may have different targets."""
    help: StrictBool = True
    """Whether to assign Observers, marks and other help."""
    command_points: _CommandPoints = 0
    """The CP to place."""
    defender_command_points: _CommandPoints = 2
    """The CP for each step's `reply`."""
    attackers: Annotated[tuple[_PlanAttacker, ...], _Some]
    """The units that may attack."""
    defenders: Annotated[tuple[_PlanDefender, ...], _Some]
    """The units that may be attacked."""


_FIELDS = frozenset(
    name for model in (PlanRequest, _PlanAttacker, _PlanDefender, _PlanTarget) for name in model.model_fields
)


@contextmanager
def _inside(*path: str | int) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadInput(error.path if error.path == ("edition",) else (*path, *error.path), error.message) from None


def _one_side(sequences: Sequences, side: str, plain: dict[str, object]) -> Setup:
    setup = sequences.prepare(read_matchup(plain))
    sequences.calculator.check(setup)
    if side not in setup.sides:
        raise BadInput((side,), f"The {side} needs a unit, or plain {'weapons' if side == 'attacker' else 'models'}.")
    return setup


def _enemy(alone: Setup, asked: _PlanDefender) -> Enemy:
    """A `worth` is shared among the living models as their points are, or evenly if some have none."""
    unit = alone.sides["defender"].army.unit
    parts = unit.parts
    points = [(unit.price(part) or 0) / part.size for part in parts]
    if asked.worth is None:
        return Enemy(alone, points, asked.must_die)
    shares = Enemy(alone, points if all(points) else [1] * len(parts))
    return Enemy(alone, [each * asked.worth / shares.worth for each in shares.model_worth], asked.must_die)


def _against(matchup: Matchup, enemy: Enemy, target: _PlanTarget) -> Matchup:
    defending = enemy.alone.matchup
    situation = tuple(sorted({*matchup.situation, *defending.situation}))
    matchup = matchup.model_copy(update={"defender": defending.defender, "situation": situation})
    if target.cover is not None:
        matchup = with_facts(matchup, [TableFact("defender", "cover")], target.cover)
    return matchup if target.distance is None else at_distance(matchup, target.distance)


def read_problem(sequences: Sequences, body: object) -> Problem:
    """Raises BadInput."""
    try:
        asked = PlanRequest.model_validate(body)
    except ValidationError as error:
        raise first_mistake(error, _FIELDS) from None
    shared, enemies = {"edition": asked.edition, "phase": asked.phase}, []
    for at, defender in enumerate(asked.defenders):
        with _inside("defenders", at):
            enemies.append(
                _enemy(_one_side(sequences, "defender", {**shared, "defender": defender.defender}), defender)
            )
    setups: dict[Pair, Setup] = {}
    for at, attacker in enumerate(asked.attackers):
        with _inside("attackers", at):
            own = {name: value for name, value in attacker if name != "targets" and value is not None}
            matchup = _one_side(sequences, "attacker", {**shared, **own}).matchup
            everyone = (_PlanTarget(defender=place) for place in range(len(enemies)))
            for place, target in enumerate(everyone if attacker.targets is None else attacker.targets):
                path: Path = "targets", place
                if target.defender >= len(enemies):
                    raise BadInput(path, f"There is no defender {target.defender}: they are 0 to {len(enemies) - 1}.")
                if (at, target.defender) in setups:
                    raise BadInput(path, f"Defender {target.defender} is among the targets twice.")
                setups[at, target.defender] = sequences.prepare(_against(matchup, enemies[target.defender], target))
    spending = asked.command_points, asked.defender_command_points
    return Problem(setups, enemies, asked.goal, asked.split_fire, asked.help, *spending)
