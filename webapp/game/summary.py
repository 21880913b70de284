"""What a game's log adds up to."""

from collections import defaultdict
from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

from webapp.game.game import Game
from webapp.game.log import Move
from webapp.game.players import GameUnit, Player

_NOTABLE = 0.5
"""In standard deviations. Dice nearer to their mean than this ran neither hot nor cold."""


class UnitSummary(NamedTuple):
    unit: GameUnit
    dealt: float
    expected: float
    taken: int
    destroyed: bool


class ArmySummary(NamedTuple):
    player: Player
    units: list[UnitSummary]
    """Those that dealt most first."""
    cp_spent: int
    dealt: int
    expected: float
    luck: float
    """The wounds dealt beyond those expected, in standard deviations."""

    @property
    def dice(self) -> str:
        return "hot" if self.luck >= _NOTABLE else "cold" if self.luck <= -_NOTABLE else "about average"


def _spent(moves: Sequence[Move], player: int) -> int:
    """What was paid for rules, and what was taken off the count by hand."""
    by_hand = (move.changes.get(f"cp.{player}", (0, 0)) for move in moves if move.do.startswith("cp."))
    return sum(move.paid[player] for move in moves) + sum(max(0, (had or 0) - (now or 0)) for had, now in by_hand)


def summaries(game: Game, moves: Sequence[Move]) -> list[ArmySummary]:
    """`moves` are those that stand."""
    moves = moves[max((at for at, move in enumerate(moves) if move.do == "reset"), default=0) :]
    rolls = [move.roll for move in moves if move.roll]
    dealt: dict[str, float] = defaultdict(float)
    expected: dict[str, float] = defaultdict(float)
    for roll in rolls:
        for unit_id, share in roll.shares.items():
            dealt[unit_id] += share * roll.wounds
            expected[unit_id] += share * roll.expected
    found = []
    for player in game.players:
        own = [roll for roll in rolls if not roll.defender.startswith(str(player.number))]
        total, mean = sum(roll.wounds for roll in own), sum(roll.expected for roll in own)
        spread = sqrt(sum(roll.variance for roll in own if roll.possible))
        units = [
            UnitSummary(unit, dealt[unit.id], expected[unit.id], game.starting_wounds(unit) - sum(left), not left)
            for unit in player.units
            for left in [game.wounds_left(unit)]
        ]
        units.sort(key=lambda each: -each.dealt)
        luck = sum(roll.wounds - roll.expected for roll in own if roll.possible) / spread if spread else 0.0
        found.append(ArmySummary(player, units, _spent(moves, player.number), total, mean, luck))
    return found


def verdict(armies: Sequence[ArmySummary]) -> str:
    """Whose dice ran hot."""
    if not any(army.expected for army in armies):
        return "No result was entered, so nothing can be said of the dice."
    if all(army.dice == "about average" for army in armies):
        return "The dice ran about average for both."
    ranked = sorted(armies, key=lambda army: -army.luck)
    return f"The dice ran {', and '.join(f'{army.dice} for {army.player.name}' for army in ranked)}."
