"""Paying for the stratagems and limited rules that an attack has only tried."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from webapp.game import choices
from webapp.game.attack import Attack
from webapp.game.game import Game
from webapp.game.players import GameUnit
from webapp.game.setups import listed_rules, rules_on
from webapp.game.state import Choice
from webapp.matchup.setup import Setup
from webapp.rules.codex import Pick


class Unpaid(NamedTuple):
    choice: Choice
    pick: Pick
    user: GameUnit
    phase: str
    """That of the attacks that it is for. Empty in Overwatch."""

    def move(self, when: str) -> str:
        enemy, phase = f".{self.choice.unit}" * self.choice.mark, f":{self.phase}" * bool(self.phase)
        return f"pay.{self.user.id}.{self.pick.id}{enemy}{phase}@{when}"


def unpaid(game: Game, attack: Attack, setups: Sequence[Setup]) -> list[Unpaid]:
    """On both sides. A rule that is paid by the phase is there once for each phase in which it counts."""
    found: dict[object, Unpaid] = {}
    for (attacker, phase), setup in zip(attack.steps, setups, strict=True):
        for side, unit, enemy in (("attacker", attacker, attack.defender), ("defender", attack.defender, attacker)):
            listed = listed_rules(game, unit.player, (each for member in unit.members for each in member.squad.rules))
            counted = {*rules_on(game, unit, enemy, phase), *listed}
            for pick in setup.sides[side].on:
                if pick.id not in counted and choices.is_spent(pick.rule):
                    choice = choices.choice_for(pick, unit, enemy)
                    each = Unpaid(choice, pick, unit, "" if attack.mode == "overwatch" else phase)
                    found.setdefault((choice, choices.is_paid_by_the_phase(pick.rule) and phase), each)
    return list(found.values())


def pay(game: Game, owed: Iterable[Unpaid]) -> list[tuple[Unpaid, int]]:
    """Returns each with the CP that it cost. Raises BadInput."""
    return [(each, choices.use(game, each.choice, each.user, each.phase)) for each in owed]
