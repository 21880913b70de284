"""A stored game: its first state, and the log of moves that has changed it."""

import base64
import hashlib
import json
import re
import secrets
from collections.abc import Callable
from functools import cached_property
from itertools import chain, dropwhile, takewhile

from pydantic import BaseModel

from webapp.armies.store import load_army
from webapp.catalogue.catalogue import NotFound
from webapp.game import losses, payments, results, turns
from webapp.game.game import Game
from webapp.game.moves import play, read_result
from webapp.game.players import army_field
from webapp.game.results import Done, Roll
from webapp.game.state import Changes, GameState
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput, shortened
from webapp.store import Store

MAX_MOVES = 3000
MAX_LOG = 2_000_000
"""In characters."""
MAX_MOVE_LENGTH = 4000
MAX_MOVE_ID = 100

_ID = re.compile("[A-Za-z0-9_-]{16}")
_ENTRY = re.compile(r"(?P<what>(?:result|pay)\.[^@]*)@(?P<when>(?P<turn>.\..)\.\w+)(?:=(?P<wounds>[\d:.]+))?.*")
_NOT_FOUND = "There is no game with that link. Check that it was copied whole."


class Move(BaseModel):
    """A move as the server resolved it."""

    id: str
    do: str
    seat: int | None = None
    """The player on whose phone it was entered."""
    when: str
    """The phase that it left the game in."""
    changes: Changes = {}
    said: str = ""
    player: int | None = None
    roll: Roll | None = None
    paid: tuple[int, int] = (0, 0)
    undoes: str | None = None
    refusal: str = ""

    @property
    def joins(self) -> bool:
        """Whether it brought the second army, which cannot be taken back."""
        return "army.1" in self.changes and not self.changes["army.1"][0]["id"]

    @property
    def took_effect(self) -> bool:
        """For a result. One that repeats another only pays what that left unpaid."""
        return bool(self.roll) or any(field.startswith(("left.", "results.")) for field in self.changes)


def _digest(*parts: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(json.dumps(parts).encode()).digest()[:12]).decode()


def key_of(game_id: str) -> str:
    """What a game is stored under. The key lets anyone read the game's report, and only the id lets them play."""
    return _digest("key", game_id)


def start_game(store: Store, state: GameState, *seed: str) -> str:
    """Returns its id. With a seed, which must be hard to guess, asking again gives the same game."""
    game_id = _digest("id", *seed) if seed else secrets.token_urlsafe(12)
    store.add("game", key_of(game_id), version=1, data=json.dumps(state.fields, separators=(",", ":")))
    return game_id


def moves_after(store: Store, key: str, seen: int, last: str) -> tuple[int, list[str]]:
    """For a phone that has seen so many moves, of which `last`, if given, is the id of the latest.

    Gives the place of the first move that it lacks, and those from there on. That place is 0 if the log no longer
    begins as the phone has it, as after a backup is restored.
    """
    if seen and (found := store.moves(key, seen - 1)) and last in ("", json.loads(found[0])["id"]):
        return seen, found[1:]
    return 0, store.moves(key)


class StoredGame:
    """Use one per request."""

    def __init__(self, calculator: Calculator, store: Store, key: str) -> None:
        """Raises NotFound."""
        row = store.get("game", key) if _ID.fullmatch(key) else None
        if row is None:
            raise NotFound(_NOT_FOUND)
        self._calculator, self._store, self.key = calculator, store, key
        self.state, self._size = GameState(json.loads(row["data"])), 0
        self.log: list[Move] = []
        self._catch_up()

    @cached_property
    def game(self) -> Game:
        return Game(self._calculator, self.state)

    @property
    def last_id(self) -> str:
        return self.log[-1].id if self.log else ""

    def _catch_up(self) -> None:
        for text in self._store.moves(self.key, len(self.log)):
            self._take(Move.model_validate_json(text), len(text))

    def _take(self, move: Move, size: int) -> None:
        self.log.append(move)
        self._size += size
        self._apply(move.changes, 1)

    def _apply(self, changes: Changes, side: int) -> None:
        for field, values in changes.items():
            self.state.set(field, values[side])
        if any(field.startswith("army.") for field in changes):
            self.__dict__.pop("game", None)

    @property
    def standing(self) -> list[Move]:
        """The moves that changed something and have not been undone, oldest first."""
        undone = {move.undoes for move in self.log}
        counted = (move for move in self.log if (move.changes or move.roll) and not move.joins)
        return [move for move in counted if not move.undoes and move.id not in undone]

    def last_of(self, seat: int | None) -> Move | None:
        """What Undo takes back on that player's phone."""
        return next((move for move in reversed(self.standing) if seat in (None, move.seat)), None)

    def make(self, move_id: str, do: str, seat: int | None = None, keep_refusal: bool = False) -> None:
        """A move whose id is known changes nothing. Raises BadInput, and then changes nothing either.

        `keep_refusal` is for a queue, which may send a refused move again after later ones have made it possible.
        """
        for name, text, limit in (("id", move_id, MAX_MOVE_ID), ("do", do, MAX_MOVE_LENGTH)):
            if not 0 < len(text) <= limit or not text.isprintable():
                raise BadInput((name,), f"A move’s “{name}” is text of 1 to {limit:,} characters.")
        # If the other phone's move gets the next place in the log first, this one is resolved again after it.
        while not (made := next((move for move in self.log if move.id == move_id), None)):
            if len(self.log) >= MAX_MOVES or self._size >= MAX_LOG:
                raise BadInput((), f"A game is limited to {MAX_MOVES:,} moves and {MAX_LOG // 10**6} MB of log.")
            try:
                move = self._resolve(move_id, do, seat)
            except BadInput as error:
                if not keep_refusal:
                    raise
                move = Move(id=move_id, do=do, seat=seat, when=self.state.when, refusal=error.message)
            text = move.model_dump_json(exclude_defaults=True)
            if self._store.add_move(self.key, len(self.log), text):
                self._take(Move.model_validate_json(text), len(text))
            else:
                self._catch_up()
        if made.refusal:
            raise BadInput(("do",), made.refusal)

    def _resolve(self, move_id: str, do: str, seat: int | None) -> Move:
        """Leaves the state as it was."""
        before, undone = dict(self.state.fields), None
        try:
            if found := re.fullmatch(r"undo(?:\.(.+))?", do):
                undone = self._to_undo(found[1], seat)
                self._apply(undone.changes if undone else {}, 0)
                done = Done(f"Undone: {undone.said}", undone.player) if undone else Done("")
            else:
                done = self._maker(do)()
            changes, when = self.state.changes_since(before), self.state.when
        finally:
            self._apply(self.state.changes_since(before), 0)
            self.state.fields = before
        undoes = undone.id if undone else None
        return Move(id=move_id, do=do, seat=seat, when=when, changes=changes, undoes=undoes, **done._asdict())

    def _maker(self, do: str) -> Callable[[], Done]:
        if found := re.fullmatch(r"army\.([01])=(.*)", do):
            return lambda: self._set_army(int(found[1]), found[2])
        if do == "rematch":
            return self._rematch
        earlier = self._entered_before(do)
        return (lambda: self._repeat(do, earlier)) if earlier else lambda: play(self.game, do)

    def _entered_before(self, do: str) -> list[Move]:
        """A result or a payment that names its phase counts once, though both players enter it. Oldest first."""
        found: list[Move] = []
        if not (new := _ENTRY.fullmatch(do)):
            return found
        for move in takewhile(lambda each: each.do != "reset", reversed(self.standing)):
            old = _ENTRY.fullmatch(move.do)
            # A result may have moved the game on, so it is the same one throughout its turn.
            if old and old["what"] == new["what"] and new["wounds"] and new["turn"] in (old["turn"], move.when[:3]):
                if old["wounds"] != new["wounds"] and move.took_effect:
                    raise BadInput(("do",), f"That result is already entered. {move.said} Correct it under Losses.")
                found.insert(0, move)
            elif move.do == do:
                found.insert(0, move)
        return list(dropwhile(lambda move: new["wounds"] and not move.took_effect, found))

    def _repeat(self, do: str, earlier: list[Move]) -> Done:
        """Each phone has its own stratagems on trial, so a repeated result may still have some to pay for."""
        if not (entry := _ENTRY.fullmatch(do)) or not entry["wounds"] or "|" not in do:
            return Done("")
        state = GameState(self.state.fields)
        for move in reversed(self.log[self.log.index(earlier[0]) :]):
            for field, (before, _) in move.changes.items():
                state.set(field, before)
        then = Game(self._calculator, state)
        attacks = [read_result(then, each) for each in (do, *(move.do for move in earlier))]
        owed, *settled = (payments.unpaid(then, attack, attack.setups(then)) for attack in attacks)
        paid = {(each.choice, each.phase) for each in chain(*settled)}
        owed = [
            each._replace(user=self.game.unit(each.user.id)) for each in owed if (each.choice, each.phase) not in paid
        ]
        return results.settle(self.game, owed, turns.read_when(self.state, entry["when"]))

    def _to_undo(self, move_id: str | None, seat: int | None) -> Move | None:
        """None for a move that is undone already."""
        standing = self.standing
        move = next((each for each in standing if each.id == move_id), None) if move_id else self.last_of(seat)
        if move is None:
            if move_id and any(each.undoes == move_id for each in self.log):
                return None
            raise BadInput(("do",), f"There is {f'no move “{shortened(move_id)}”' if move_id else 'nothing'} to undo.")
        for later in reversed(standing[standing.index(move) + 1 :]):
            if not later.changes.keys().isdisjoint(move.changes):
                problem = f"“{move.said.rstrip('.')}” cannot be undone, because of “{later.said.rstrip('.')}”."
                raise BadInput(("do",), f"{problem} Undo that first, in the log.")
        return move

    def _set_army(self, player: int, army_id: str) -> Done:
        try:
            army = load_army(self._store, army_id)
        except NotFound as error:
            raise BadInput(("do",), str(error)) from None
        old, members = self.state.fields[f"army.{player}"], self.game.members
        self.state.set(f"army.{player}", army_field(army_id, army, old))
        self.game.field_armies()
        losses.keep_losses(self.game, members)
        return Done("List changed" if old["id"] else f"{self.game.players[player].title} joined", player)

    def _rematch(self) -> Done:
        """Both phones find the new game's id in this one."""
        if "rematch" not in self.state.fields:
            armies = {f"army.{p.number}": army_field(p.army_id, p.army) for p in self.game.players}
            self.state.set("rematch", start_game(self._store, GameState(armies)))
        return Done("Rematch")
