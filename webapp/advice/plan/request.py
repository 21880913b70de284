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
from webapp.matchup.model import MAX_COMMAND_POINTS, Inches, Matchup, Value, Whole, read_matchup
from webapp.matchup.setup import Setup

MAX_WORTH = 100_000

_Phase = Literal["shooting", "fight"]
_CommandPoints = Annotated[Whole, Field(ge=0, le=MAX_COMMAND_POINTS)]
_Some = Field(min_length=1, max_length=MAX_UNITS, fail_fast=True)


class _Target(Value):
    defender: Annotated[Whole, Field(ge=0)]
    distance: Inches | None = None
    cover: StrictBool | None = None


_AnyTarget = Annotated[
    _Target, BeforeValidator(lambda given: given if isinstance(given, dict) else {"defender": given})
]


class _Attacker(Value):
    attacker: object
    phase: _Phase | None = None
    situation: object = ()
    distance: object = None
    choices: object = {}
    targets: Annotated[tuple[_AnyTarget, ...], Field(max_length=MAX_UNITS, fail_fast=True)] | None = None


class _Defender(Value):
    defender: object
    worth: Annotated[float, Field(ge=0, le=MAX_WORTH, strict=True)] | None = None
    must_die: StrictBool = False


class _Request(Value):
    edition: object = 11
    phase: _Phase = "shooting"
    goal: PlanGoal = "points"
    split_fire: StrictBool = True
    help: StrictBool = True
    command_points: _CommandPoints = 0
    defender_command_points: _CommandPoints = 2
    attackers: Annotated[tuple[_Attacker, ...], _Some]
    defenders: Annotated[tuple[_Defender, ...], _Some]


_FIELDS = frozenset(name for model in (_Request, _Attacker, _Defender, _Target) for name in model.model_fields)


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


def _enemy(alone: Setup, asked: _Defender) -> Enemy:
    """A `worth` is shared among the living models as their points are, or evenly if some have none."""
    unit = alone.sides["defender"].army.unit
    parts = unit.parts
    points = [(unit.price(part) or 0) / part.size for part in parts]
    if asked.worth is None:
        return Enemy(alone, points, asked.must_die)
    shares = Enemy(alone, points if all(points) else [1] * len(parts))
    return Enemy(alone, [each * asked.worth / shares.worth for each in shares.model_worth], asked.must_die)


def _against(matchup: Matchup, enemy: Enemy, target: _Target) -> Matchup:
    defending = enemy.alone.matchup
    situation = tuple(sorted({*matchup.situation, *defending.situation}))
    matchup = matchup.model_copy(update={"defender": defending.defender, "situation": situation})
    if target.cover is not None:
        matchup = with_facts(matchup, [TableFact("defender", "cover")], target.cover)
    return matchup if target.distance is None else at_distance(matchup, target.distance)


def read_problem(sequences: Sequences, body: object) -> Problem:
    """Raises BadInput."""
    try:
        asked = _Request.model_validate(body)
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
            everyone = (_Target(defender=place) for place in range(len(enemies)))
            for place, target in enumerate(everyone if attacker.targets is None else attacker.targets):
                path: Path = "targets", place
                if target.defender >= len(enemies):
                    raise BadInput(path, f"There is no defender {target.defender}: they are 0 to {len(enemies) - 1}.")
                if (at, target.defender) in setups:
                    raise BadInput(path, f"Defender {target.defender} is among the targets twice.")
                setups[at, target.defender] = sequences.prepare(_against(matchup, enemies[target.defender], target))
    spending = asked.command_points, asked.defender_command_points
    return Problem(setups, enemies, asked.goal, asked.split_fire, asked.help, *spending)
