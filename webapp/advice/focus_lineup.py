"""The attackers of focus fire as they stand in a link or a JSON request, and the edits to them.

In a link the matchup's own attacker is one of them, so the matchup page can edit each in turn.
"""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple
from urllib.parse import parse_qsl

from pydantic import Field, ValidationError

from webapp.advice.focus import MAX_ORDERED
from webapp.matchup import editing
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput, first_mistake
from webapp.matchup.link import VERSION, query_of, read_pairs
from webapp.matchup.model import MAX_FOCUS, Attacker, Defender, Matchup, Value, read_matchup
from webapp.matchup.opening import opening
from webapp.matchup.repair import repaired
from webapp.matchup.setup import Setup
from webapp.rules.units.datasheet import Datasheet

MAX_ATTACKERS = 20
"""A whole army's, since a plan may send one at a single target."""
THIS = "this"
"""The place of the matchup's own attacker among the others."""
SEPARATOR = "|"
MAX_MISTAKES = 10
"""In each of the other attackers. Every mistake costs a search of the whole catalogue."""

_OWN = ("attacker", "phase", "situation", "distance", "choices")
_SHARED = {"edition", "defender", "goal", "pin", "exchange", "command_points", "swapped"}


class Lineup(NamedTuple):
    matchups: tuple[Matchup, ...]
    """One for each attacker, in their order, all with the same defender."""
    current: int = 0

    def link(self, current: int | None = None) -> Matchup:
        """The matchup of one attacker, carrying the others."""
        current = self.current if current is None else current
        parts = [THIS if at == current else _part(matchup) for at, matchup in enumerate(self.matchups)]
        return self.matchups[current].model_copy(update={"focus": SEPARATOR.join(parts) if len(parts) > 1 else ""})

    @property
    def fits_a_link(self) -> bool:
        """Whichever attacker is on view."""
        lengths = sorted(len(_part(each)) + len(SEPARATOR) for each in self.matchups)
        return len(lengths) <= MAX_ATTACKERS and sum(lengths[1:]) + len(THIS) <= MAX_FOCUS

    def reordered(self, order: Sequence[int]) -> "Lineup":
        """Attackers that the order leaves out are dropped."""
        current = order.index(self.current) if self.current in order else 0
        return Lineup(tuple(self.matchups[at] for at in order), current)

    def without(self, at: int) -> "Lineup":
        return self.reordered([other for other in range(len(self.matchups)) if other != at])

    def earlier(self, at: int) -> "Lineup":
        return self.reordered([*range(at - 1), at, at - 1, *range(at + 1, len(self.matchups))])

    def in_phase_order(self) -> "Lineup":
        """After the current attacker has changed phase."""
        return self.without(self.current)._joined(self.matchups[self.current])

    def _joined(self, matchup: Matchup) -> "Lineup":
        """A shooter goes after the last shooter, and a fighter last."""
        shooters = [at + 1 for at, other in enumerate(self.matchups) if other.phase == "shooting"]
        at = max(shooters, default=0) if matchup.phase == "shooting" else len(self.matchups)
        return Lineup((*self.matchups[:at], matchup, *self.matchups[at:]), at)

    def with_unit(self, calculator: Calculator, sheet: Datasheet) -> "Lineup":
        """A unit of the same army takes over the detachments and army-wide choices."""
        setup = calculator.prepare(self.matchups[self.current])
        matchup = editing.with_unit(setup, "attacker", sheet)
        if setup.matchup.attacker.unit != sheet.id:
            situation = tuple(each for each in matchup.situation if each == "cover")
            matchup = opening(calculator, matchup.model_copy(update={"situation": situation}))
        if not (lineup := self._joined(calculator.prepare(matchup).matchup)).fits_a_link:
            limit = f"{MAX_ATTACKERS} attackers, and {MAX_FOCUS:,} characters of a link"
            raise BadInput(("focus",), f"Focus fire is limited to {limit}.")
        return lineup


def _part(matchup: Matchup) -> str:
    own = Matchup().model_copy(update={name: getattr(matchup, name) for name in _OWN})
    return query_of(own).removesuffix(f"&v={VERSION}")


def read_lineup(calculator: Calculator, setup: Setup) -> tuple[Lineup, list[str]]:
    """Forgiving, as links are: there is a notice for whatever had to be left out."""
    own = setup.matchup.model_copy(update={"focus": ""})
    parts = [part for part in setup.matchup.focus.split(SEPARATOR) if part]
    current = parts.index(THIS) if THIS in parts else 0
    others = [part for part in parts if part != THIS]
    notices = [f"Focus fire is limited to {MAX_ATTACKERS} attackers."] * (len(others) >= MAX_ATTACKERS)
    shared = own.model_dump(mode="json", exclude_defaults=True, include=_SHARED)
    matchups: list[Matchup] = []
    before = 0
    for at, part in enumerate(others[: MAX_ATTACKERS - 1]):
        plain, unread = read_pairs([*parse_qsl(part), ("v", VERSION)])
        given = {**{key: plain[key] for key in _OWN if key in plain}, **shared}
        found, mistakes = repaired(calculator, given, MAX_MISTAKES)
        notices += [f"Attacker {at + 1 + (at >= current)}: {notice}" for notice in (*unread, *mistakes)]
        if found.complete:
            matchups.append(found.matchup)
            before += at < current
        else:
            notices.append(f"Attacker {at + 1 + (at >= current)} has no unit, and was left out.")
    return Lineup((*matchups[:before], own, *matchups[before:]), before), notices


class _FocusAttacker(Value):
    attacker: Attacker
    phase: Literal["shooting", "fight"] = "shooting"
    situation: object = ()
    distance: object = None
    choices: object = {}


class FocusRequest(Value):
    edition: object = 11
    defender: Defender
    attackers: Annotated[tuple[_FocusAttacker, ...], Field(min_length=1, max_length=MAX_ORDERED, fail_fast=True)]
    """In the order in which they attack. Each has its own phase, situation, distance and choices."""
    goal: object = None


def read_request(calculator: Calculator, body: object) -> list[Setup]:
    """The setups of a JSON request. Raises BadInput."""
    try:
        asked = FocusRequest.model_validate(body)
    except ValidationError as error:
        raise first_mistake(error, frozenset({*FocusRequest.model_fields, *_FocusAttacker.model_fields})) from None
    setups, shared = [], {"edition": asked.edition, "defender": asked.defender, "goal": asked.goal or ""}
    for at, entry in enumerate(asked.attackers):
        try:
            setup = calculator.prepare(read_matchup({**dict(entry), **shared}))
            calculator.check(setup)
            if "attacker" not in setup.sides:
                raise BadInput(("attacker",), "The attacker needs a unit, or plain weapons.")
        except BadInput as error:
            inside = error.path[:1] in [(name,) for name in _OWN]
            raise BadInput(("attackers", at, *error.path) if inside else error.path, error.message) from None
        setups.append(setup)
    return setups
