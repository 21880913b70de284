"""The dice so far in a game. They stay in one phone's address, until the game no longer fits them."""

from contextlib import suppress
from dataclasses import replace
from zlib import crc32

from webapp.advice.dice import COMMAND_REROLL
from webapp.edits.edit import Edit
from webapp.edits.rolled import CLEARED, rolled_under
from webapp.game.attack import Attack, edited
from webapp.game.game import Game
from webapp.matchup.errors import BadInput
from webapp.matchup.link import read_rolled, rolled_query
from webapp.matchup.model import Rolled
from webapp.matchup.rolled.solving import COMMAND_REROLLS
from webapp.views.game_view import GameView

_OPTIONS = {"hits": "/a-hit-roll", "wounds": "/a-wound-roll", "unsaved": "/a-save", "charge": "-charge"}


def _under(view: GameView, attack: Attack) -> str:
    """A checksum of what the dice are rolled under, since either phone may change that. Raises BadInput."""
    game = view.game
    facts = [attack.steps[0][0].id, attack.defender.id, *rolled_under(game.calculator, attack.setups(game)[0])]
    return f"{crc32(repr(facts).encode()):x}"


def with_dice(view: GameView, attack: Attack) -> Attack:
    """Dice that no longer mean what they did are cleared."""
    if not view.dice:
        return attack
    with suppress(BadInput):
        rolling = replace(attack, rolled=read_rolled(view.dice))
        if not view.current and _under(view, rolling) == view.under:
            return rolling
    view.clear_dice()
    view.page.notices.append(CLEARED)
    return attack


def _owing(game: Game, attack: Attack, old: Rolled, new: Rolled) -> Attack:
    """A Command Re-roll that has just been taken is tried like any stratagem, so that the game asks for its CP."""
    for side, name in COMMAND_REROLLS.items():
        if old.stage and name in new.used and name not in old.used:
            rule = COMMAND_REROLL + ("/a-damage-roll" if old.damage else _OPTIONS[old.stage])
            return attack.trying(game, 0, Edit("on", f"{side[0]}.rules", rule))
    return attack


def edit_dice(view: GameView, attack: Attack, text: str) -> None:
    """Raises BadInput."""
    if view.current:
        raise BadInput(("do",), "Dice can be given only for the unit that attacks first.")
    attack = with_dice(view, attack)
    if not (rolled := edited(view.game, attack.setups(view.game)[0], text)[0].matchup.rolled):
        return view.clear_dice()
    attack = replace(_owing(view.game, attack, attack.rolled, rolled) if attack.rolled else attack, rolled=rolled)
    view.tried, view.dice = attack.tried, rolled_query(rolled)
    with suppress(BadInput):  # The checksum then fails, and the player is told.
        view.under = _under(view, attack)
    return None
