"""What the attacker is after. Advice is judged by it."""

import re
from dataclasses import dataclass
from typing import Literal

from webapp.engine.outcome import mean_of
from webapp.matchup.errors import BadInput, shortened
from webapp.rules.resolve.activation import Result

PARAMETER = "goal"
"""In a link or a JSON request: `destroy`, `squad`, `character`, `slay-3`, `models` or `damage`."""

IN_REACH = 0.05
"""Destruction is the usual goal once it has this chance."""

_DIGITS = 9
"""Values that agree to this many places are a tie."""

_WORDS = {
    "destroy": ("Destroy the unit", "destroyed"),
    "squad": ("Destroy the squad", "squad destroyed"),
    "character": ("Slay the character", "character slain"),
    "models": ("Slay the most models", "models slain"),
    "damage": ("Most damage", "wounds lost"),
}


def squad_groups(result: Result) -> list[int]:
    """The defender's groups that are its bodyguard. None if it is not led."""
    defence = result.defence
    return [group for group, place in enumerate(defence.groups) if defence.force.unit.bodyguard >> place & 1]


@dataclass(frozen=True)
class Goal:
    kind: Literal["destroy", "squad", "slay", "character", "models", "damage"] = "destroy"
    models: int = 0
    """For `slay`: at least this many."""

    def __str__(self) -> str:
        return f"slay-{self.models}" if self.kind == "slay" else self.kind

    @property
    def is_chance(self) -> bool:
        """Otherwise the value is a mean number of models slain or wounds lost."""
        return self.kind not in ("models", "damage")

    @property
    def words(self) -> str:
        """As an order: “Destroy the unit”."""
        return f"Slay at least {self.models}" if self.models else _WORDS[self.kind][0]

    @property
    def measure(self) -> str:
        """What follows a value: “31% destroyed”."""
        return f"{self.models} or more slain" if self.models else _WORDS[self.kind][1]

    def value(self, result: Result) -> float:
        """The character is the first one, whom Precision aims at. Without one, that goal's value is 0."""
        outcome = result.outcome
        if self.kind == "damage":
            return mean_of(outcome.wounds_lost)
        if self.kind == "models":
            return mean_of(outcome.models_slain)
        if self.kind == "squad":
            return min(1.0, outcome.wiped_out(squad_groups(result) or range(len(outcome.target.groups))))
        if self.kind == "slay":
            return min(1.0, sum(outcome.models_slain[self.models :]))
        if self.kind == "character":
            characters = outcome.target.characters
            return min(1.0, outcome.wiped_out(characters[:1])) if characters else 0.0
        return outcome.destroyed

    def rank(self, result: Result) -> float:
        """The value without its rounding noise, for comparing."""
        return round(self.value(result), _DIGITS)

    def check(self, result: Result) -> None:
        """Raises BadInput if the goal makes no sense against this defender."""
        target = result.outcome.target
        if self.kind == "character" and not target.characters:
            raise BadInput((PARAMETER,), "The goal is to slay the character, and the defender has none.")
        if self.kind == "squad" and not squad_groups(result):
            raise BadInput((PARAMETER,), "The goal is to destroy a leader’s squad, and the defender is not led.")
        if self.models > target.models:
            raise BadInput((PARAMETER,), f"The goal is to slay {self.models}, and the defender has {target.models}.")


DESTROY, SQUAD, CHARACTER = Goal("destroy"), Goal("squad"), Goal("character")
MODELS, DAMAGE = Goal("models"), Goal("damage")


def read_goal(text: object) -> Goal | None:
    """None if no goal is given. Raises BadInput."""
    if text is None or text == "":
        return None
    name = text.strip().lower() if isinstance(text, str) else ""
    if found := re.fullmatch(r"slay-([1-9][0-9]{0,3})", name):
        return Goal("slay", int(found[1]))
    for goal in (DESTROY, SQUAD, CHARACTER, MODELS, DAMAGE):
        if name == goal.kind:
            return goal
    known = "destroy, squad, character, models, damage or such as slay-3"
    raise BadInput((PARAMETER,), f"The goal is {known}, not “{shortened(text)}”.")


def goals_for(result: Result) -> list[Goal]:
    """Every goal that differs from the others against this defender."""
    target = result.outcome.target
    character = [CHARACTER] if target.characters and target.models > 1 else []
    several = [MODELS, *(Goal("slay", models) for models in range(1, target.models))] if target.models > 1 else []
    return [DESTROY, *[SQUAD] * bool(squad_groups(result)), *character, DAMAGE, *several]


def usual_goal(result: Result) -> Goal:
    """Destruction, or the most damage where that is out of reach."""
    return DESTROY if result.outcome.destroyed >= IN_REACH else DAMAGE
