"""What the app needs of a place to keep what visitors save."""

from collections.abc import Mapping
from typing import Any, Literal, Protocol

ItemKind = Literal["army", "own_unit", "link", "game"]


class Store(Protocol):
    """Nothing that is stored is ever changed."""

    def add(self, kind: ItemKind, key: str, **fields: object) -> None:
        """Does nothing if that key is taken."""

    def get(self, kind: ItemKind, key: str) -> Mapping[str, Any] | None: ...

    def add_move(self, game: str, number: int, data: str) -> bool:
        """Adds to a game's log. False if it has a move of that number already."""

    def moves(self, game: str, first: int = 0) -> list[str]:
        """A game's log in order, from that number on."""
