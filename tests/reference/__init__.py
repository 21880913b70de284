"""A plain dice-rolling reference for the attack sequence. It imports nothing from the product.

`activate(dice, matchup, wounds_left)` plays one activation and returns each model's wounds left. `every_outcome` plays
it with every possible sequence of dice, and `many_games` with random ones. Rule numbers are 11th edition's.
"""

from .activation import activate
from .dice import every_count, every_outcome, many_games
from .pieces import Matchup, Model, Rule, Weapon

__all__ = ["Matchup", "Model", "Rule", "Weapon", "activate", "every_count", "every_outcome", "many_games"]
