"""The tally: the CP, losses and choices of a game that lives in its address. docs/games.md describes it."""

import re

from webapp.game import choices
from webapp.game.game import Game
from webapp.game.moves import play
from webapp.game.state import Choice, Survivors
from webapp.matchup.errors import BadInput, shortened

MAX_TALLY_LENGTH = 3000

_CP = re.compile(r"cp\.([01])\.([0-9]{1,2})")
_LEFT = re.compile(r"left\.([01])\.([0-9]{1,2})\.([0-9]{1,3})\.([0-9]{1,3})")
_CHOICE = re.compile(r"(on|mark)\.([01])\.(all|[0-9]{1,2})\.([a-z0-9/-]{1,200})")
_MOVE = re.compile(r"(models|wounds|cp|destroy|restore|on|mark)\.[^=]*|reset")


def _check_length(text: str) -> None:
    if len(text) > MAX_TALLY_LENGTH:
        limit = f"A game’s losses and choices are limited to {MAX_TALLY_LENGTH:,} characters of its address."
        raise BadInput(("s",), limit)


def tally_of(game: Game, swapped: bool = False) -> str:
    """`swapped` gives it from the opponent's side."""
    state, players = game.state, (1, 0) if swapped else (0, 1)
    cp = (f"cp.{player ^ swapped}.{state.cp(player)}" for player in players if state.cp(player))
    members = sorted(game.members.values(), key=lambda member: (member.player ^ swapped, member.key))
    hurt = ((member, left) for member in members if (left := state.survivors(member.id)))
    losses = (f"left.{m.player ^ swapped}.{m.key}.{left.models}.{left.wounds_lost}" for m, left in hurt)
    return ",".join((*cp, *losses, *(str(each._replace(player=each.player ^ swapped)) for each in state.choices)))


def _read_losses(game: Game, parts: list[re.Match[str]]) -> list[str]:
    """A model's Wounds can depend on who else lives, so they are checked once all the models are counted."""
    given = {(int(part[1]), int(part[2])): Survivors(int(part[3]), int(part[4])) for part in parts}
    members = {key: game.members.get(f"{key[0]}.{key[1]}") for key in given}
    for key, left in given.items():
        if (member := members[key]) and left.models <= member.models:
            game.set_survivors(member, left)
    notices = []
    for key, left in given.items():
        member = members[key]
        if not member or left.models > member.models or left.wounds_lost >= max(1, game.wounds(member)):
            game.state.set_survivors(f"{key[0]}.{key[1]}", None)
            notices.append(f"The link’s losses for entry {key[1] + 1} do not fit the list, and were left out.")
    return notices


def read_tally(game: Game, text: str) -> list[str]:
    """Enters it into a new game. Returns a notice for each part that is not understood or does not fit."""
    _check_length(text)
    losses, notices = [], []
    for part in filter(None, text.split(",")):
        if found := _CP.fullmatch(part):
            game.state.set_cp(int(found[1]), int(found[2]))
        elif found := _LEFT.fullmatch(part):
            losses.append(found)
        elif not _CHOICE.fullmatch(part):
            notices.append(f"The link’s part “{shortened(part)}” is unknown, and was left out.")
        else:
            try:
                choices.switch_on(game, Choice.read(part))
            except BadInput:
                notices.append(f"The link’s choice “{shortened(part.split('.')[3])}” does not fit, and was left out.")
    return [*notices, *_read_losses(game, losses)]


def play_on_tally(game: Game, move: str) -> None:
    """Takes only the moves whose outcome a tally can hold. Raises BadInput, and then changes nothing."""
    if not _MOVE.fullmatch(move):
        raise BadInput(("do",), f"“{shortened(move)}” is not a move in this game.")
    before = dict(game.state.fields)
    play(game, move)
    try:
        _check_length(tally_of(game))
    except BadInput:
        game.state.fields = before
        raise
