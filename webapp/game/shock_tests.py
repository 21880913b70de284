"""The Battle-shock tests of a game's Command phase."""

from collections.abc import Iterator
from typing import NamedTuple

from webapp.game import choices
from webapp.game.battle_shock import ShockTest, command_test, forced_test
from webapp.game.game import Game
from webapp.game.players import GameUnit
from webapp.game.setups import setup, side
from webapp.game.state import Choice
from webapp.matchup.model import Matchup
from webapp.rules.book import Rule
from webapp.rules.codex import Pick


class ForcedTests(NamedTuple):
    """A rule that makes every enemy test, as Shadow in the Warp does."""

    rule: Rule
    choice: Choice
    used: bool
    fails: dict[GameUnit, tuple[float, float]]
    """Each enemy's chance, and that within 6″ of a Synapse unit."""


def tests_due(game: Game) -> dict[GameUnit, ShockTest]:
    """Those that the active player's units must take."""
    found = {}
    for unit in game.on_table(game.state.turn) if game.state.phase == "command" else ():
        hurt = any(game.state.survivors(member.id) for member in unit.members)
        if hurt or "battle-shocked" in game.states(unit):
            alone = {"edition": game.edition.number, "defender": side(game, "defender", unit, None, "fight")}
            found[unit] = command_test(
                game.calculator.prepare(Matchup().model_copy(update={**alone, "phase": "fight"}))
            )
    return {unit: test for unit, test in found.items() if test.required}


def _forces_tests(rule: Rule) -> bool:
    forces = any("forces-battle-shock" in effect.verbs for effect in rule.exchange)
    return forces and rule.entry.kind == "army" and rule.entry.optional and choices.is_spent(rule)


def forced_tests(game: Game, player: int) -> Iterator[ForcedTests]:
    """Those that the player may call for in this Command phase, or has called for."""
    for rule in filter(_forces_tests, choices.army_rules(game, player)) if game.state.phase == "command" else ():
        choice = Choice(False, player, None, rule.id)
        users = [unit for unit in game.on_table(player) if choices.suits(game, unit, rule)]
        used = choice in game.state.choices
        if users and (used or not choices.refusal(game, player, Pick(rule))):
            user = max(users, key=lambda unit: "synapse" in game.alone(unit).sides["defender"].army.unit.all_keywords)
            fails = {}
            for enemy in game.on_table(1 - player):
                matchup = setup(game, user, enemy, "fight").matchup
                rules = tuple(dict.fromkeys((*matchup.attacker.rules, rule.id)))
                forced = game.calculator.prepare(matchup.with_side("attacker", rules=rules))
                fails[enemy] = forced_test(forced, rule).fails, forced_test(forced, rule, near=True).fails
            yield ForcedTests(rule, choice, used, fails)
