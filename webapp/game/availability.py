"""What a game knows of the rules that two units may use against each other."""

from weakref import proxy

from webapp.game import choices
from webapp.game.game import Game
from webapp.game.players import GameUnit
from webapp.game.setups import choices_on
from webapp.matchup.availability import Availability
from webapp.rules.book import Rule
from webapp.rules.codex import Pick


class InGame(Availability):
    def __init__(self, game: Game, attacker: GameUnit, defender: GameUnit, phase: str) -> None:
        self._game = proxy(game)  # Its calculator holds this, and a cycle would keep both after the request.
        self._phase, self._units = phase, {"attacker": attacker, "defender": defender}
        pairs = {"attacker": (attacker, defender), "defender": (defender, attacker)}
        on = {side: choices_on(game, *pair, phase).values() for side, pair in pairs.items()}
        self._on = {side: {pick.rule.id for pick in picks} for side, picks in on.items()}
        self._had = {
            side: {*choices.supporters(game, unit.player), *(rule.id for rule in choices.abilities(game, unit))}
            for side, unit in self._units.items()
        }

    def has(self, side: str, rule: Rule) -> bool:
        return rule.id in self._had[side] or not (rule.datasheets or rule.entry.kind == "enhancement")

    def paid(self, side: str, rule: Rule) -> bool:
        return rule.id in self._on[side] and choices.is_stratagem(rule)

    def refusal(self, side: str, pick: Pick) -> str:
        unit = self._units[side]
        if pick.rule.id in self._on[side]:
            return ""
        return choices.refusal(self._game, unit.player, pick, unit, self._phase)
