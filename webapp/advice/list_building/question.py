"""What a table is asked for: an army's choices, the situation, and the targets."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from webapp.matchup.link import query_of
from webapp.matchup.model import Attacker, Defender, Matchup
from webapp.matchup.setup import Setup
from webapp.rules.codex import Faction
from webapp.rules.notation.states import ARMY_OF_STATE

MAX_TARGETS = 16

STOCK_TARGETS = {
    "Guardsmen": "astra-militarum/cadian-shock-troops",
    "Marines": "adeptus-astartes/intercessor-squad",
    "Terminators": "adeptus-astartes/terminator-squad",
    "Transport": "adeptus-astartes/rhino",
    "Tank": "astra-militarum/leman-russ-battle-tank",
    "Knight": "imperial-knights/knight-paladin",
}

Phase = Literal["shooting", "fight"]
PHASES: tuple[Phase, ...] = ("shooting", "fight")

_NOT_IN = {"shooting": ("charged",), "fight": ("stationary", "advanced", "half-range")}
"""So that one table can have both a unit that stood still to shoot, and one that charged."""


class Target(NamedTuple):
    name: str
    """For a column's heading."""
    defender: Defender


def states_for_others(states: tuple[str, ...], faction: Faction | None) -> tuple[str, ...]:
    """Those of one unit's states that any unit of that faction could be in."""
    foreign = {state for state, army in ARMY_OF_STATE.items() if not faction or army != faction.id}
    return tuple(state for state in states if state not in {*foreign, "warlord"})


def army_of(setup: Setup, faction: Faction) -> Attacker:
    """The attacker's states and, if it is of that faction, its detachments and army-wide choices. It has no unit."""
    side, resolved = setup.matchup.attacker, setup.sides.get("attacker")
    own = resolved if resolved and resolved.army.codex.faction == faction else None
    picks = (pick for pick in (own.picks if own else ()) if pick.rule.entry.kind in ("army", "detachment"))
    return Attacker(
        faction=faction.id,
        detachments=side.detachments if own else (),
        rules=tuple(pick.id for pick in picks),
        state=states_for_others(side.state, faction),
    )


@dataclass(frozen=True, eq=False)
class Question:
    base: Matchup
    """Its attacker is an army's choices, with or without a unit. Of its defender only the states count."""
    targets: tuple[Target, ...]
    largest: bool = False
    """Whether the codex table has each unit at its largest size, and not its smallest."""

    @cached_property
    def key(self) -> str:
        """Equal for questions with the same answer."""
        return repr((query_of(self.base), [each.defender.model_dump_json() for each in self.targets], self.largest))

    @cached_property
    def _matchups(self) -> dict[Phase, list[Matchup]]:
        states = self.base.defender.state
        defenders = [each.model_copy(update={"state": (*each.state, *states)}) for _, each in self.targets]
        return {
            phase: [self.in_phase(phase).model_copy(update={"defender": each}) for each in defenders]
            for phase in PHASES
        }

    def in_phase(self, phase: Phase) -> Matchup:
        situation = tuple(name for name in self.base.situation if name not in _NOT_IN[phase])
        return self.base.model_copy(update={"phase": phase, "situation": situation})

    def matchups(self, attacker: Attacker, phase: Phase) -> list[Matchup]:
        """One for each target."""
        return [each.model_copy(update={"attacker": attacker}) for each in self._matchups[phase]]
